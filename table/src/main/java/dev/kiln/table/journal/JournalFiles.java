package dev.kiln.table.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.RetainedLog;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.store.TableFiles;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * The files of a table's journals: immutable, gzipped lines. As with parts, a name starts with its writer's id and is
 * never reused, and only vacuum deletes one.
 */
public record JournalFiles(Location directory) implements Serializable {
    static final long MAX_MERGED_BYTES = 32L << 20;

    private static final Pattern NAME = Pattern.compile("([0-9a-f-]{36})_[0-9a-f]{32}\\.gz");

    public static JournalFiles of(StoredTable table) {
        return new JournalFiles(table.root().resolve(TableFiles.JOURNAL_DIRECTORY));
    }

    /** Empty if the name is not one of these files'. */
    public static Optional<String> writerOf(String name) {
        return Optional.of(NAME.matcher(name)).filter(Matcher::matches).map(found -> found.group(1));
    }

    /** The files that any domain names, in a version or a later one. */
    public static Set<String> namedFrom(RetainedLog log, long version) {
        Stream<String> later = log.commits().stream()
                .filter(commit -> commit.summary().version() > version)
                .flatMap(commit -> commit.state().values().stream())
                .flatMap(Optional::stream);
        return Stream.concat(log.at(version).state().values().stream(), later)
                .flatMap(state -> NAME.matcher(state).results())
                .map(java.util.regex.MatchResult::group)
                .collect(Collectors.toSet());
    }

    /** Writes any number of lines, as files of which all but the last are too large to be merged. */
    public List<Journal.Segment> writeAll(String writerId, Iterator<String> lines) {
        List<Journal.Segment> written = new ArrayList<>();
        while (lines.hasNext()) {
            written.add(write(writerId, pack(lines, MAX_MERGED_BYTES / 2)));
        }
        return written;
    }

    /** Takes lines until they come to more than so many bytes. */
    static byte[] pack(Iterator<String> lines, long enough) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream packed = new BufferedOutputStream(new GZIPOutputStream(bytes))) {
            while (bytes.size() <= enough && lines.hasNext()) {
                packed.write((lines.next() + "\n").getBytes(UTF_8));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    Journal.Segment write(String writerId, byte[] bytes) {
        String name = writerId + "_" + UUID.randomUUID().toString().replace("-", "") + ".gz";
        try {
            directory.resolve(name).put(bytes);
        } catch (IOException e) {
            throw ErrorCode.STORAGE_FAILED.error(
                    "Cannot write to " + directory + ": " + e + ". Check that it is writable and has room.", e);
        }
        return new Journal.Segment(name, bytes.length);
    }

    byte[] read(String name) {
        try {
            return directory.resolve(name).read();
        } catch (IOException e) {
            directory.resolve(name).requireNoOutage(e);
            throw damaged(name, e);
        }
    }

    /** Holds the packed file in memory, and so needs no closing. */
    public Stream<String> lines(String name) {
        try {
            return new BufferedReader(
                            new InputStreamReader(new GZIPInputStream(new ByteArrayInputStream(read(name))), UTF_8))
                    .lines();
        } catch (IOException e) {
            throw damaged(name, e);
        }
    }

    private KilnException damaged(String name, IOException cause) {
        return ErrorCode.DAMAGED_LOG.error(
                "Cannot read " + name + " in " + directory + ": " + cause + ". If vacuum has passed the version that"
                        + " was read, read a newer one; otherwise put the file back from a backup. A full load starts the record anew, but keeps only the rows that the source has now.",
                cause);
    }
}

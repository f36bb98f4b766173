package dev.kiln.bridge.cache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.engine.Cancellation;
import dev.kiln.engine.FileTrees;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.table.files.Location;
import dev.kiln.table.files.Uploads;
import dev.kiln.table.log.Json;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.util.functional.FutureIO;

/** A part as three objects, the way Gluten keeps one on HDFS and S3. */
public final class PackedPart {
    public static final String INDEX = "metadata.gluten";
    private static final String DATA = "part_data.gluten";
    private static final String META = "part_meta.gluten";

    /** A file of Kiln's own among the part's. */
    private static final String CHECKSUMS = ".kiln_checksums";

    private static final int CHECKSUMS_VERSION = 1;
    private static final int BUFFER_BYTES = 256 << 10;

    private final Location directory;
    private final List<PackedFile> files;

    /** Takes each file that is fetched. Closing what it opens does not mean that the bytes were right. */
    interface Receiver {
        OutputStream open(PackedFile file) throws IOException;

        /** Follows the file's verification. */
        default void accept(PackedFile file) throws IOException {}
    }

    private PackedPart(Location directory, List<PackedFile> files) {
        this.directory = directory;
        this.files = files;
    }

    /** Stores a local part, its index last, and returns the size of its files. */
    public static long pack(Path part, Location directory) throws IOException {
        // By name, so that the files of a column are fetched in one request.
        Map<Boolean, List<Path>> byKind = FileTrees.list(part).stream()
                .sorted()
                .collect(Collectors.partitioningBy(
                        file -> PackedFile.isData(file.getFileName().toString())));
        List<PackedFile> files = new ArrayList<>();
        List<PackedFile> own = new ArrayList<>();
        Uploads.write(directory.resolve(DATA), out -> append(requireNonNull(byKind.get(true)), DATA, out, files));
        Uploads.write(directory.resolve(META), out -> {
            long end = append(requireNonNull(byKind.get(false)), META, out, files);
            ObjectNode json = Json.versioned(CHECKSUMS_VERSION);
            ObjectNode checksums = json.putObject("crc32c");
            files.forEach(file -> checksums.put(file.name(), file.checksum().orElseThrow()));
            byte[] text = json.toString().getBytes(UTF_8);
            out.write(text);
            own.add(new PackedFile(CHECKSUMS, META, end, text.length, OptionalLong.empty()));
        });
        byte[] index = PackIndex.write(
                Stream.concat(files.stream(), own.stream()).toList(),
                directory.hadoop().toUri().getPath().substring(1));
        Uploads.write(directory.resolve(INDEX), out -> out.write(index));
        return files.stream().mapToLong(PackedFile::size).sum();
    }

    /** Writes out the files of a packed part, and verifies them. */
    public static void unpack(Location directory, Path into) throws IOException {
        Files.createDirectories(into);
        PackedPart part = open(directory, Cancellation.NEVER);
        part.fetch(part.files, file -> Files.newOutputStream(into.resolve(file.name())), Cancellation.NEVER);
    }

    /** Reads the part's index. */
    static PackedPart open(StoredPart part, Cancellation cancellation) {
        PackedPart opened = open(part.directory(), cancellation);
        long bytes = opened.files.stream().mapToLong(PackedFile::size).sum();
        if (bytes != part.bytes()) {
            throw ErrorCode.DAMAGED_PART.error(
                    "Part " + part.directory() + " has " + bytes + " bytes where " + part.bytes() + " were written");
        }
        return opened;
    }

    private static PackedPart open(Location directory, Cancellation cancellation) {
        try {
            return new PackedPart(
                            directory, PackIndex.read(directory.resolve(INDEX).read()))
                    .withChecksums(cancellation);
        } catch (IOException e) {
            throw failure(directory, e);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw ErrorCode.DAMAGED_PART.error("Part " + directory + " has a damaged list of files", e);
        }
    }

    List<PackedFile> files() {
        return files;
    }

    /** Fetches these files and no other bytes, with one request for each run of neighbours. */
    void fetch(List<PackedFile> wanted, Receiver receiver, Cancellation cancellation) {
        Map<String, List<PackedFile>> byObject = wanted.stream()
                .sorted(Comparator.comparingLong(PackedFile::offset).thenComparingLong(PackedFile::size))
                .collect(Collectors.groupingBy(PackedFile::object));
        byObject.forEach((object, inside) -> {
            try (FSDataInputStream in = openForRanges(directory.resolve(object))) {
                for (int index = 0; index < inside.size(); index++) {
                    PackedFile file = inside.get(index);
                    if (file.size() > 0 && (index == 0 || in.getPos() != file.offset())) {
                        in.seek(file.offset());
                    }
                    if (in.hasCapability(StreamCapabilities.READAHEAD)) {
                        in.setReadahead(endOfRun(inside, index) - file.offset());
                    }
                    receive(in, file, receiver, cancellation);
                }
            } catch (IOException e) {
                throw failure(directory, e);
            }
        });
    }

    private PackedPart withChecksums(Cancellation cancellation) {
        Map<Boolean, List<PackedFile>> own = files.stream()
                .collect(Collectors.partitioningBy(file -> file.name().equals(CHECKSUMS)));
        if (requireNonNull(own.get(true)).isEmpty()) {
            return this;
        }
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        fetch(requireNonNull(own.get(true)), file -> text, cancellation);
        JsonNode checksums = Json.parseVersioned(text.toString(UTF_8), CHECKSUMS_VERSION, "Part " + directory)
                .required("crc32c");
        return new PackedPart(
                directory,
                requireNonNull(own.get(false)).stream()
                        .map(file -> file.withChecksum(
                                checksums.required(file.name()).asLong()))
                        .toList());
    }

    private void receive(InputStream in, PackedFile file, Receiver receiver, Cancellation cancellation)
            throws IOException {
        byte[] buffer = new byte[(int) Math.min(BUFFER_BYTES, file.size())];
        CRC32C checksum = new CRC32C();
        try (OutputStream out = new CheckedOutputStream(receiver.open(file), checksum)) {
            for (long left = file.size(); left > 0; left -= buffer.length) {
                if (cancellation.isRequested()) {
                    throw ErrorCode.CANCELLED.error("The query was cancelled.");
                }
                int length = (int) Math.min(buffer.length, left);
                if (in.readNBytes(buffer, 0, length) < length) {
                    throw new EOFException(file.object());
                }
                out.write(buffer, 0, length);
            }
        }
        if (file.checksum().orElse(checksum.getValue()) != checksum.getValue()) {
            throw ErrorCode.DAMAGED_PART.error(
                    "Part " + directory + " has been altered since it was written, in " + file.name());
        }
        receiver.accept(file);
    }

    private static long endOfRun(List<PackedFile> files, int first) {
        int last = first;
        while (last + 1 < files.size()
                && files.get(last + 1).offset() == files.get(last).end()) {
            last++;
        }
        return files.get(last).end();
    }

    /** By default S3A asks for all the rest of an object. The option has a name for each version of Hadoop. */
    private static FSDataInputStream openForRanges(Location object) throws IOException {
        return FutureIO.awaitFuture(object.fileSystem()
                .openFile(object.hadoop())
                .opt("fs.s3a.experimental.input.fadvise", "random")
                .opt("fs.option.openfile.read.policy", "random")
                .build());
    }

    /** Returns the object's length so far. */
    private static long append(List<Path> sources, String object, OutputStream out, List<PackedFile> packed)
            throws IOException {
        long offset = 0;
        for (Path source : sources) {
            CRC32C checksum = new CRC32C();
            long size = Files.copy(source, new CheckedOutputStream(out, checksum));
            packed.add(new PackedFile(
                    source.getFileName().toString(), object, offset, size, OptionalLong.of(checksum.getValue())));
            offset += size;
        }
        return offset;
    }

    private static KilnException failure(Location directory, IOException cause) {
        if (cause instanceof FileNotFoundException || cause instanceof NoSuchFileException) {
            return ErrorCode.DAMAGED_PART.error("Part " + directory + " is missing", cause);
        }
        if (cause instanceof EOFException) {
            return ErrorCode.DAMAGED_PART.error("Part " + directory + " has been cut short", cause);
        }
        return ErrorCode.STORAGE_FAILED.error(
                "Fetching part " + directory + " failed: " + cause
                        + ". Check that the warehouse can be reached, and that the cache's disk has room.",
                cause);
    }
}

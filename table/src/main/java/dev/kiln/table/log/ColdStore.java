package dev.kiln.table.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.table.files.Location;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A directory outside the warehouse that has the parts which one writer has moved. The log names such a part as if it
 * were in the table's {@link #DIRECTORY}, and a pointer there says where the writer's parts really are.
 *
 * <ul>
 *   <li>The pointer is written before any part and deleted after the last, so a clean-up needs no log to find them.
 *   <li>A store that may have parts has a {@link #mark}, by which an empty one is told from a disk that is not mounted.
 *       The pointer says so only after the mark is written, and takes it back before the mark is deleted.
 *   <li>No two writers share a store, so neither do tables or warehouses that share a {@code coldLocation}.
 *   <li>A backup has the parts in the pointer's place, so a restored warehouse depends on no store of the original's.
 * </ul>
 *
 * @param owner tells the table's directory that may delete from the store from copies of it, which may only read
 * @param mayHaveParts false while the store is being made, and once it has been emptied for good
 */
public record ColdStore(Location pointer, String writerId, Location directory, String owner, boolean mayHaveParts) {
    public static final String DIRECTORY = "_kiln_cold";

    /** Follows the table's id in the name of the directory that has its stores. */
    public static final String PARENT_SUFFIX = ".cold";

    private static final int FORMAT_VERSION = 1;
    private static final String SUFFIX = ".json";
    private static final String MARK = "_kiln_store";
    private static final Pattern POINTER = Pattern.compile("([0-9a-f-]{36})\\.json");

    /** By their pointers. Empty where there is none, and the parts themselves have been seen in its place. */
    private static final Cache<Location, Optional<ColdStore>> KNOWN = Caffeine.newBuilder()
            .maximumSize(100_000)
            .expireAfterWrite(Duration.ofMinutes(10))
            .build();

    /** Makes the store of a registered writer, durably, before its tasks write to it. */
    public static void create(Location root, String writerId, String coldLocation) {
        Location parent = parentOfStores(root, coldLocation);
        // What is written to the place of a disk that is not mounted is hidden when the disk comes back.
        allOf(root).stream()
                .filter(earlier ->
                        earlier.mayHaveParts && earlier.isOwnedBy(root) && earlier.isUnder(root, coldLocation))
                .findFirst()
                .ifPresent(earlier -> earlier.entries(root));
        ColdStore store =
                new ColdStore(pointerOf(root, writerId), writerId, parent.resolve(writerId), identityOf(root), false);
        try {
            // A mistyped place gets no pointer.
            store.directory.list();
            store.write();
            store.mark().put(new byte[0]);
            parent.sync();
            parent.parent().sync();
            new ColdStore(store.pointer, writerId, store.directory, store.owner, true).write();
            // A vacuum that took the writer for dead may have deleted it meanwhile.
            store.mark().putIfAbsent(new byte[0]);
        } catch (IOException e) {
            throw ErrorCode.STORAGE_FAILED.error(
                    "Cannot write to the coldLocation " + coldLocation + ": " + e
                            + ". Nothing was moved. Check its address, and the spark.hadoop settings for it.",
                    e);
        }
    }

    /** A table's stores as they are now. */
    public static List<ColdStore> allOf(Location root) {
        Location pointers = root.resolve(DIRECTORY);
        try {
            List<ColdStore> stores = new ArrayList<>();
            for (Location.Entry entry : pointers.list()) {
                Matcher name = POINTER.matcher(entry.location().name());
                if (entry.isFile() && name.matches()) {
                    read(root, name.group(1)).ifPresent(stores::add);
                }
            }
            return stores;
        } catch (IOException e) {
            throw failure(pointers, e);
        }
    }

    /** The store that a writer has made. */
    public static ColdStore of(Location root, String writerId) {
        return of(root, writerId, DIRECTORY + "/" + writerId)
                .orElseThrow(() -> ErrorCode.WRITER_EXPIRED.error("The move was taken for dead, and vacuum has deleted "
                        + pointerOf(root, writerId) + ". Nothing was changed; run it again."));
    }

    /** {@code path} is that of one of the writer's parts. */
    static Optional<ColdStore> of(Location root, String writerId, String path) {
        Location pointer = pointerOf(root, writerId);
        Optional<ColdStore> known = KNOWN.getIfPresent(pointer);
        if (known != null) {
            return known;
        }
        try {
            Optional<ColdStore> found = read(root, writerId);
            if (found.isEmpty() && root.resolve(path).exists()) {
                KNOWN.put(pointer, found);
            }
            return found;
        } catch (IOException e) {
            throw failure(pointer, e);
        }
    }

    /** What is in it now. Throws if its place is absent, unless it is another directory's, whose vacuum may have removed it. */
    public List<Location.Entry> entries(Location root) {
        if (!mayHaveParts) {
            return List.of();
        }
        try {
            List<Location.Entry> entries = directory.list();
            boolean isMarked =
                    entries.stream().anyMatch(entry -> entry.location().name().equals(MARK));
            // The pointer is read again, since another vacuum may have emptied the store meanwhile.
            if (!isMarked
                    && isOwnedBy(root)
                    && afresh(root).filter(ColdStore::mayHaveParts).isPresent()) {
                throw new NoSuchFileException(mark().toString());
            }
            return entries;
        } catch (IOException e) {
            throw ErrorCode.STORAGE_FAILED.error(
                    "Cannot read " + directory + ", where the table has cold parts: " + e
                            + ". Check that it is mounted and can be reached. Only if it is lost for good, delete "
                            + pointer + ".",
                    e);
        }
    }

    /** As its pointer has it now. Empty if that is gone. */
    public Optional<ColdStore> afresh(Location root) {
        try {
            return read(root, writerId);
        } catch (IOException e) {
            throw failure(pointer, e);
        }
    }

    /** For a store whose writer has ended, and in which {@link #entries} has since found no part. It may then be absent. */
    public void recordEmptied() {
        if (mayHaveParts) {
            new ColdStore(pointer, writerId, directory, owner, false).write();
        }
    }

    public Location mark() {
        return directory.resolve(MARK);
    }

    public boolean isOwnedBy(Location root) {
        return owner.equals(identityOf(root));
    }

    public boolean isUnder(Location root, String coldLocation) {
        return directory.parent().equals(parentOfStores(root, coldLocation));
    }

    /** For a table's directory that has taken the place of the former one for good. */
    public void giveTo(Location root) {
        if (!isOwnedBy(root)) {
            new ColdStore(pointer, writerId, directory, identityOf(root), mayHaveParts).write();
        }
    }

    private void write() {
        try {
            pointer.put((Json.versioned(FORMAT_VERSION)
                                    .put("location", directory.toString())
                                    .put("owner", owner)
                                    .put("mayHaveParts", mayHaveParts)
                            + "\n")
                    .getBytes(UTF_8));
            pointer.parent().parent().sync();
        } catch (IOException e) {
            throw failure(pointer, e);
        }
        KNOWN.put(pointer, Optional.of(this));
    }

    private static Optional<ColdStore> read(Location root, String writerId) throws IOException {
        Location pointer = pointerOf(root, writerId);
        try {
            JsonNode json = Json.parseVersioned(new String(pointer.read(), UTF_8), FORMAT_VERSION, pointer.toString());
            Location directory = root.elsewhere(json.required("location").asText());
            if (!directory.name().equals(writerId) || !directory.parent().name().equals(parentName(root))) {
                throw new IllegalArgumentException(directory + " is not a store of this table and writer");
            }
            Optional<ColdStore> store = Optional.of(new ColdStore(
                    pointer,
                    writerId,
                    directory,
                    json.required("owner").asText(),
                    json.required("mayHaveParts").asBoolean(true)));
            KNOWN.put(pointer, store);
            return store;
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IllegalArgumentException e) {
            throw ErrorCode.DAMAGED_PART.error(
                    pointer + ", which says where some cold parts are, is damaged (" + e.getMessage()
                            + "). Copy another of its kind, and correct the last name of its location to " + writerId
                            + ".",
                    e);
        }
    }

    private static Location pointerOf(Location root, String writerId) {
        return root.resolve(DIRECTORY).resolve(writerId + SUFFIX);
    }

    private static Location parentOfStores(Location root, String coldLocation) {
        return root.elsewhere(coldLocation).resolve(parentName(root));
    }

    /** The suffix keeps it from being taken for a table's directory, wherever it is. */
    private static String parentName(Location root) {
        return root.name() + PARENT_SUFFIX;
    }

    /** A local directory keeps its inodes when it is renamed, and a copy has others, even at the same path on another machine. */
    private static String identityOf(Location root) {
        if (!root.isLocal()) {
            return root.qualified();
        }
        try {
            return "inodes " + Files.getAttribute(root.local(), "unix:ino") + " "
                    + Files.getAttribute(root.resolve(LogEntry.DIRECTORY).local(), "unix:ino");
        } catch (IOException e) {
            throw failure(root, e);
        }
    }

    private static KilnException failure(Location place, IOException cause) {
        return ErrorCode.STORAGE_FAILED.error(
                "Cannot use " + place + ": " + cause + ". Check that it can be read and written.", cause);
    }
}

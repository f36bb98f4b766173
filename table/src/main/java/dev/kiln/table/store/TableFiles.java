package dev.kiln.table.store;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.ColdStore;
import dev.kiln.table.log.LogEntry;
import dev.kiln.table.log.LogFiles;
import dev.kiln.table.log.Mask;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.PartPaths;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * What Kiln has put in a table's directory and its cold stores, whether or not a version names it. Other files are not listed, and symbolic
 * links are neither listed nor followed. Anything listed may be gone by now.
 *
 * @param groups the directories of partitions and buckets, each after those inside it
 * @param log by rising version
 * @param journal the files that domains of the log may name
 */
public record TableFiles(
        List<ListedPart> parts,
        List<Location> groups,
        List<LogEntry> log,
        List<Location.Entry> journal,
        List<Location.Entry> masks,
        List<ColdStore> stores) {
    public static final String JOURNAL_DIRECTORY = "_kiln_journal";

    /** {@code path} is relative to the table's directory, as in the log. */
    public record ListedPart(Location.Entry entry, String path, String writerId) {
        public List<Location.Entry> files() {
            return entry.isFile() ? List.of(entry) : filesIn(entry.location());
        }

        public long bytes() {
            return files().stream().mapToLong(Location.Entry::size).sum();
        }
    }

    public static TableFiles list(Location root) {
        for (Location directory : List.of(
                root.parent(),
                root,
                root.resolve(LogEntry.DIRECTORY),
                root.resolve(JOURNAL_DIRECTORY),
                root.resolve(Mask.DIRECTORY),
                root.resolve(ColdStore.DIRECTORY))) {
            if (root.isLocal() && Files.isSymbolicLink(directory.local())) {
                throw ErrorCode.UNSUPPORTED_ENVIRONMENT.error(directory
                        + " is a symbolic link, which may lead out of the warehouse. Put the directory itself there.");
            }
        }
        List<ListedPart> parts = new ArrayList<>();
        List<Location> groups = new ArrayList<>();
        collect(root, root, parts, groups);
        collect(root, root.resolve(ColdStore.DIRECTORY), parts, groups);
        List<ColdStore> stores = ColdStore.allOf(root);
        stores.forEach(store -> parts.addAll(partsIn(root, store)));
        List<LogEntry> log = entries(root.resolve(LogEntry.DIRECTORY)).stream()
                .filter(Location.Entry::isFile)
                .flatMap(file -> LogEntry.of(file).stream())
                .sorted(Comparator.comparingLong(LogEntry::version))
                .toList();
        return new TableFiles(
                List.copyOf(parts),
                List.copyOf(groups),
                log,
                filesIn(root.resolve(JOURNAL_DIRECTORY)),
                filesIn(root.resolve(Mask.DIRECTORY)),
                stores);
    }

    /** By rising version. */
    public List<LogEntry> vacuumMarks() {
        return log.stream()
                .filter(entry -> entry.kind() == LogEntry.Kind.VACUUM_MARK)
                .toList();
    }

    public long logBytes() {
        return Stream.concat(log.stream().map(LogEntry::file), journal.stream())
                .mapToLong(Location.Entry::size)
                .sum();
    }

    /** Whether a part's file is there, or any file of its directory. */
    public static boolean hasPart(Location part) {
        try {
            return PartPaths.isFile(part.name()) ? part.exists() : !part.list().isEmpty();
        } catch (IOException e) {
            throw unreadable(part, e);
        }
    }

    /** Whether a part is in storage, with its mask and any pointer to it. */
    public static boolean hasPart(Location root, Part part) {
        Optional<Location> mask = part.maskFile().map(root::resolve);
        Optional<ColdStore> store = PartPaths.storeOf(root, part.path());
        try {
            return hasPart(part.locatedIn(root))
                    && (mask.isEmpty() || mask.get().exists())
                    && (store.isEmpty() || store.get().pointer().exists());
        } catch (IOException e) {
            throw unreadable(mask.orElse(root), e);
        }
    }

    /** When a commit's file was written, in milliseconds since the epoch by the store's clock. Empty if there is none. */
    public static OptionalLong commitWrittenAt(Location root, long version) {
        Location file = new LogFiles(root).commitFile(version);
        try {
            return file.find().stream()
                    .mapToLong(found -> found.modifiedAt().toEpochMilli())
                    .findFirst();
        } catch (IOException e) {
            throw unreadable(file, e);
        }
    }

    /** Empty for a directory that has gone. */
    public static List<Location.Entry> entries(Location directory) {
        try {
            return directory.list();
        } catch (IOException e) {
            throw unreadable(directory, e);
        }
    }

    private static List<Location.Entry> filesIn(Location directory) {
        return entries(directory).stream().filter(Location.Entry::isFile).toList();
    }

    public static List<ListedPart> partsIn(Location root, ColdStore store) {
        return store.entries(root).stream()
                .filter(entry -> isPart(entry)
                        && PartPaths.writerOf(entry.location().name()).equals(Optional.of(store.writerId())))
                .map(entry -> new ListedPart(
                        entry, PartPaths.pathAt(root, entry.location().toString()), store.writerId()))
                .toList();
    }

    private static boolean isPart(Location.Entry entry) {
        return PartPaths.isFile(entry.location().name()) ? entry.isFile() : entry.isDirectory();
    }

    private static void collect(Location root, Location directory, List<ListedPart> parts, List<Location> groups) {
        for (Location.Entry entry : entries(directory)) {
            Location found = entry.location();
            if (isPart(entry)) {
                PartPaths.writerOf(found.name())
                        .ifPresent(writer -> parts.add(new ListedPart(entry, root.pathTo(found), writer)));
            }
            if (entry.isDirectory() && PartPaths.isGroup(found.name())) {
                collect(root, found, parts, groups);
                groups.add(found);
            }
        }
    }

    private static KilnException unreadable(Location place, IOException cause) {
        return ErrorCode.STORAGE_FAILED.error(
                "Cannot read " + place + ": " + cause + ". Check its permissions.", cause);
    }
}

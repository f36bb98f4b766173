package dev.kiln.maintenance.backup;

import dev.kiln.bridge.parts.PartBytes;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.store.Claim;
import dev.kiln.metadata.store.TableHead;
import dev.kiln.table.files.Location;
import dev.kiln.table.journal.JournalFiles;
import dev.kiln.table.log.ColdStore;
import dev.kiln.table.log.LogEntry;
import dev.kiln.table.log.LogFiles;
import dev.kiln.table.log.Mask;
import dev.kiln.table.log.Masks;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.PartPaths;
import dev.kiln.table.log.RetainedLog;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.store.TableFiles;
import dev.kiln.table.store.Warehouse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Copies the files of one table's readable versions, as a copy of the metastore has them, unless the backup has them. */
final class TableBackup {
    private static final Logger LOG = LoggerFactory.getLogger(TableBackup.class);

    private final Location warehouse;
    private final Location root;
    private final Location backup;
    private final Transfers transfers;
    /** By path, what earlier runs have copied. */
    private final NavigableMap<String, BackupFile> earlier = new TreeMap<>();
    /** By path, the sizes of the files that the backup has now. */
    private final Map<String, Long> sizes;

    /** The paths of the files in cold stores, which the backup has where the log names them. */
    private final Map<Location, String> coldPaths = new HashMap<>();

    /** {@code copied} is those of the {@code files} that this run wrote. */
    record Result(List<BackupFile> files, List<BackupFile> copied) {}

    /** {@code runs} are the directories of earlier runs, complete or not. */
    TableBackup(StoredTable table, Location backup, List<Location> runs, Transfers transfers) throws IOException {
        this.warehouse = table.warehouse().root();
        this.root = table.root();
        this.backup = backup;
        this.transfers = transfers;
        this.sizes = Warehouse.tableRoot(backup, table.id()).listFiles().stream()
                .collect(Collectors.toMap(file -> backup.pathTo(file.location()), Location.Entry::size));
        for (Location run : runs) {
            Location list = Manifest.listOf(run, table.id());
            if (list.exists()) {
                Manifest.readList(list).forEach(file -> earlier.put(file.path(), file));
            }
        }
    }

    /** Throws {@code DAMAGED} if neither the table nor the backup has all that the newest version needs. */
    Result run(TableHead head, List<Claim> unpublished) throws IOException {
        LogFiles log = new LogFiles(root);
        long start = LogFiles.checkpointBefore(head.oldestReadableVersion());
        if (start > 0) {
            // A vacuum that began earlier may be trimming the log up to here.
            log.secureCheckpoint(start);
        }
        RetainedLog retained =
                log.readRange(head.oldestReadableVersion(), head.version(), Claim.bytesByVersion(unpublished));
        NavigableMap<String, Location.Entry> stored = new TreeMap<>();
        root.listFiles().forEach(file -> stored.put(pathOf(file), file));
        for (ColdStore store : storesOf(retained)) {
            for (Location.Entry file : store.directory().listFiles()) {
                String path = warehouse.pathTo(root.resolve(ColdStore.DIRECTORY)
                        .resolve(store.directory().pathTo(file.location())));
                coldPaths.put(file.location(), path);
                stored.put(path, file);
            }
        }

        Set<Mask> liveMasks = retained.masksFrom(retained.newestVersion());
        List<Result> results = new ArrayList<>(transfers.all(
                recordsIn(stored, retained, start, head.publishedVersion()), file -> copyIfNew(List.of(file))));
        results.addAll(transfers.all(
                List.copyOf(retained.masksFrom(retained.oldest().version())),
                mask -> copyMask(mask, stored, liveMasks.contains(mask))));
        Set<String> live = Part.paths(retained.newest().parts());
        results.addAll(transfers.all(
                retained.ownParts(),
                own -> copyPart(
                        own,
                        filesOf(own.part(), stored),
                        live.contains(own.part().path()))));
        List<BackupFile> copied =
                results.stream().flatMap(result -> result.copied().stream()).toList();
        transfers.syncDirectories(backup, copied);
        return new Result(
                results.stream().flatMap(result -> result.files().stream()).toList(), copied);
    }

    /** The log from a checkpoint on, and the journals that it names. The metastore has any later commits. */
    private List<Location.Entry> recordsIn(
            Map<String, Location.Entry> stored, RetainedLog retained, long start, long published) {
        List<Location.Entry> records = new ArrayList<>();
        for (String name : JournalFiles.namedFrom(retained, retained.oldest().version())) {
            Location journal = root.resolve(TableFiles.JOURNAL_DIRECTORY).resolve(name);
            records.add(Optional.ofNullable(stored.get(warehouse.pathTo(journal)))
                    .orElseThrow(() -> ErrorCode.DAMAGED_LOG.error(journal + ", which its log names, is missing.")));
        }
        stored.values().stream()
                .filter(file -> file.location().parent().equals(root.resolve(LogEntry.DIRECTORY)))
                .flatMap(file -> LogEntry.of(file).stream())
                .filter(LogEntry::isCommitOrCheckpoint)
                .filter(entry -> entry.version() >= start && entry.version() <= published)
                .forEach(entry -> records.add(entry.file()));
        return records;
    }

    private Result copyPart(RetainedLog.OwnPart own, Collection<Location.Entry> files, boolean live)
            throws IOException {
        return copyVerified(
                files,
                List.copyOf(filesOf(own.part(), earlier)),
                live,
                () -> PartBytes.fault(root, own.definition(), own.part())
                        .map(fault -> "Its part " + own.part().locatedIn(root) + " is damaged (" + fault + ")."));
    }

    private Result copyMask(Mask mask, Map<String, Location.Entry> stored, boolean live) throws IOException {
        String path = warehouse.pathTo(root.resolve(mask.file().orElseThrow()));
        return copyVerified(
                Stream.ofNullable(stored.get(path)).toList(),
                Stream.ofNullable(earlier.get(path)).toList(),
                live,
                () -> new Masks(root).fault(mask).map(fault -> fault + "."));
    }

    /** Files are verified before they are copied, so that damage neither enters a backup nor replaces a good copy. */
    private Result copyVerified(
            Collection<Location.Entry> files, List<BackupFile> copies, boolean live, Supplier<Optional<String>> verify)
            throws IOException {
        boolean backedUp = !copies.isEmpty() && copies.stream().allMatch(this::isPresent);
        if (backedUp
                && files.size() == copies.size()
                && files.stream().allMatch(file -> copyOf(file).isPresent())) {
            return new Result(copies, List.of());
        }
        Optional<String> damage = verify.get();
        if (damage.isEmpty()) {
            return copyIfNew(files);
        }
        if (live && !backedUp) {
            throw ErrorCode.DAMAGED_PART.error(damage.get());
        }
        LOG.warn(
                "{} {}",
                damage.get(),
                backedUp ? "The backup keeps its earlier copy." : "Only older versions have it, and it is left out.");
        return new Result(backedUp ? copies : List.of(), List.of());
    }

    private Result copyIfNew(Collection<Location.Entry> files) throws IOException {
        List<BackupFile> all = new ArrayList<>();
        List<BackupFile> copied = new ArrayList<>();
        for (Location.Entry file : files) {
            BackupFile copy = copyOf(file).orElse(null);
            if (copy == null) {
                String path = pathOf(file);
                copy = BackupFile.copy(
                        file.location(),
                        backup.resolve(path),
                        path,
                        file.modifiedAt().toEpochMilli());
                copied.add(copy);
            }
            all.add(copy);
        }
        return new Result(all, copied);
    }

    /** Kiln changes no file, but one that was put back by hand can have other bytes under the same name. */
    private Optional<BackupFile> copyOf(Location.Entry file) {
        return Optional.ofNullable(earlier.get(pathOf(file)))
                .filter(copy -> isPresent(copy)
                        && copy.size() == file.size()
                        && copy.modifiedAt() == file.modifiedAt().toEpochMilli());
    }

    private boolean isPresent(BackupFile copy) {
        return sizes.getOrDefault(copy.path(), -1L) == copy.size();
    }

    private String pathOf(Location.Entry file) {
        String cold = coldPaths.get(file.location());
        return cold == null ? warehouse.pathTo(file.location()) : cold;
    }

    private List<ColdStore> storesOf(RetainedLog retained) {
        return retained.ownParts().stream()
                .flatMap(own -> PartPaths.storeOf(root, own.part().path()).stream())
                .distinct()
                .toList();
    }

    private <T> Collection<T> filesOf(Part part, NavigableMap<String, T> byPath) {
        String path = warehouse.pathTo(root.resolve(part.path()));
        return PartPaths.isFile(path)
                ? byPath.subMap(path, true, path, true).values()
                : byPath.subMap(path + "/", path + (char) ('/' + 1)).values();
    }
}

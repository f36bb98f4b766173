package dev.kiln.maintenance.backup;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.kiln.bridge.cache.PackedPart;
import dev.kiln.engine.FileTrees;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.metadata.store.MetastoreCopy;
import dev.kiln.metadata.store.TableEntry;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.ColdStore;
import dev.kiln.table.log.PartPaths;
import dev.kiln.table.store.Warehouse;
import dev.kiln.table.store.WarehouseSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Fills an empty warehouse from a backup, on any kind of storage and metastore. The warehouse cannot be opened until the
 * restore has finished, and one that was stopped can be run again.
 */
public final class BackupRestore {
    private static final int MAX_NAMED = 20;

    private final Location backup;
    private final Location root;
    private final boolean backupIsPacked;
    private final Transfers transfers;
    private final List<String> damaged = Collections.synchronizedList(new ArrayList<>());

    private BackupRestore(Location backup, Location root, boolean backupIsPacked, Transfers transfers) {
        this.backup = backup;
        this.root = root;
        this.backupIsPacked = backupIsPacked;
        this.transfers = transfers;
    }

    /** A damaged file stops only its table: all else is restored, and then {@code DAMAGED} is thrown. */
    public static CopyResult run(Location backup, WarehouseSettings target) {
        try (ScratchMetastore scratch = new ScratchMetastore();
                Transfers transfers = new Transfers()) {
            Manifest manifest = Manifest.in(backup)
                    .orElseThrow(() -> ErrorCode.BACKUP_NOT_FOUND.error(
                            "There is no backup in " + backup + ". Name a directory that kiln backup has written."));
            BackupFile metastore = manifest.metastore();
            if (metastore == null) {
                throw ErrorCode.INVALID_ARGUMENT.error(
                        "The first backup into " + backup + " has not finished, so it cannot be restored."
                                + " Run kiln backup again, or use another backup.");
            }
            if (!metastore.copyOut(backup, scratch.file())) {
                throw ErrorCode.DAMAGED_BACKUP.error(
                        "The backup's " + backup.resolve(metastore.path()) + " is missing or damaged."
                                + " Nothing was restored. If a backup into it is running, wait for that; otherwise use another backup.");
            }
            BackupRestore restore = new BackupRestore(backup, target.root(), manifest.packed(), transfers);
            try (Metastore source = scratch.open();
                    Warehouse warehouse = Warehouse.openToRepair(target)) {
                warehouse.ownership().beginRestore();
                CopyResult result = restore.copyTables(source, backup.resolve(metastore.directory()));
                if (!Manifest.in(backup).equals(Optional.of(manifest))) {
                    throw ErrorCode.CONCURRENT_WRITE.error(
                            "A new backup into " + backup + " ended during the restore. Run the restore again.");
                }
                MetastoreCopy.of(source).writeTo(warehouse.metastore());
                warehouse.takeOver();
                restore.requireNoDamage();
                return result;
            }
        } catch (IOException e) {
            throw ErrorCode.STORAGE_FAILED.error(
                    "The restore from " + backup + " into " + target + " failed: " + e
                            + ". Check that the one can be read,"
                            + " and that the other is writable and has room. Then run it again.",
                    e);
        }
    }

    private CopyResult copyTables(Metastore source, Location run) throws IOException {
        // What an unfinished restore has left may be from another backup.
        for (String id : Warehouse.tableDirectories(root)) {
            Warehouse.tableRoot(root, id).deleteTree();
        }
        CopyResult result = CopyResult.NONE;
        for (TableEntry table : source.tables().all()) {
            List<BackupFile> files = Manifest.readList(Manifest.listOf(run, table.id()));
            Set<String> packedParts = files.stream()
                    .filter(file -> file.path().endsWith("/" + PackedPart.INDEX))
                    .map(BackupFile::directory)
                    .collect(Collectors.toSet());
            Map<Boolean, List<BackupFile>> byWay =
                    files.stream().collect(Collectors.partitioningBy(file -> needsConverting(file, packedParts)));
            List<BackupFile> placed = new ArrayList<>();
            transfers
                    .all(
                            requireNonNull(byWay.get(false)),
                            file -> place(file, root.resolve(file.path())) ? List.of(file) : List.<BackupFile>of())
                    .forEach(placed::addAll);
            transfers
                    .all(
                            requireNonNull(byWay.get(true)).stream()
                                    .collect(Collectors.groupingBy(BackupFile::directory))
                                    .values(),
                            this::convert)
                    .forEach(placed::addAll);
            transfers.syncDirectories(root, placed);
            result = result.plus(table, files, placed);
        }
        return result;
    }

    /** A MergeTree part is packed exactly when it is remote. A cold one comes back into the warehouse, wherever it was. */
    private boolean needsConverting(BackupFile file, Set<String> packedParts) {
        Location part = backup.resolve(file.directory());
        boolean isPacked = part.parent().name().equals(ColdStore.DIRECTORY)
                ? packedParts.contains(file.directory())
                : backupIsPacked;
        return isPacked == root.isLocal() && PartPaths.writerOf(part.name()).isPresent();
    }

    /** Returns the files of the part, or none if one of them is damaged. */
    private List<BackupFile> convert(List<BackupFile> part) throws IOException {
        Location destination = root.resolve(part.get(0).directory());
        Path scratch = Files.createTempDirectory("kiln-restore");
        try {
            for (BackupFile file : part) {
                if (!place(
                        file,
                        Location.of(scratch.resolve(backup.resolve(file.path()).name())))) {
                    return List.of();
                }
            }
            if (root.isLocal()) {
                PackedPart.unpack(Location.of(scratch), destination.local());
                for (Location.Entry file : destination.list()) {
                    file.location().sync();
                }
            } else {
                PackedPart.pack(scratch, destination);
            }
            return part;
        } catch (KilnException e) {
            if (e.kind() != ErrorKind.DAMAGED) {
                throw e;
            }
            damaged.add(part.get(0).directory());
            destination.deleteTree();
            return List.of();
        } finally {
            FileTrees.delete(scratch);
        }
    }

    private boolean place(BackupFile file, Location destination) throws IOException {
        boolean whole = file.copyOut(backup, destination);
        if (!whole) {
            damaged.add(file.path());
        }
        return whole;
    }

    private void requireNoDamage() {
        if (!damaged.isEmpty()) {
            throw ErrorCode.DAMAGED_BACKUP.error("The warehouse " + root + " is restored, but without " + damaged.size()
                    + " files that are missing or damaged in " + backup + ":\n"
                    + damaged.stream()
                            .sorted()
                            .limit(MAX_NAMED)
                            .map(path -> "  " + path + "\n")
                            .collect(joining())
                    + "Their tables fail where they need them, and the others can be used. Copy those files from another"
                    + " backup, or run system.check on their tables for other ways to mend them.");
        }
    }
}

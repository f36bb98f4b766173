package dev.kiln.maintenance.recovery;

import dev.kiln.error.ErrorCode;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.ColdStore;
import dev.kiln.table.store.Ownership;
import dev.kiln.table.store.Warehouse;
import dev.kiln.table.store.WarehouseMarker;
import dev.kiln.table.store.WarehouseSettings;
import java.io.IOException;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Recovers a warehouse that cannot be opened, because its metastore is lost or has it at another place. */
public final class WarehouseRecovery {
    private WarehouseRecovery() {}

    public record Request(boolean moved, boolean dryRun, ZoneId zone) {}

    /** May be repeated, also after it has been killed: the warehouse is given to the metastore last. */
    public static List<RecoveryResult> run(WarehouseSettings settings, Request request) {
        Location root = settings.root();
        try {
            if (WarehouseMarker.in(root).isEmpty()
                    && Warehouse.tableDirectories(root).isEmpty()) {
                throw ErrorCode.WAREHOUSE_NOT_FOUND.error(
                        "There is no warehouse at " + root + " to recover. Check --home, and the catalog's warehouse.");
            }
            try (Warehouse warehouse = Warehouse.openToRepair(settings)) {
                return run(warehouse, request);
            }
        } catch (IOException e) {
            throw ErrorCode.STORAGE_FAILED.error(
                    "Cannot recover the warehouse " + root + ": " + e
                            + ". Check that it can be read and written, and recover again.",
                    e);
        }
    }

    private static List<RecoveryResult> run(Warehouse warehouse, Request request) throws IOException {
        Ownership ownership = warehouse.ownership();
        Recovery recovery = new Recovery(warehouse, request.zone());
        ownership.requireRecoverable();
        Optional<String> former = ownership.otherPlace();
        if (former.isEmpty() || !request.moved()) {
            ownership.requireSamePlace();
        } else if (!request.dryRun()) {
            Map<String, Long> versions = warehouse.metastore().tables().versions();
            recovery.firstGap().ifPresent(gap -> {
                throw ErrorCode.WRONG_WAREHOUSE.error(
                        "The warehouse was not moved, because the new place lacks files of " + gap
                                + " Copy them from " + former.get()
                                + ". If they are lost there too, point metastore.url at an"
                                + " empty database, and run kiln recover without --moved.");
            });
            ownership.moveHere(versions);
        }
        if (request.dryRun()) {
            return recovery.ofWarehouse(true);
        }
        ownership.bind();
        List<RecoveryResult> results = recovery.ofWarehouse(false);
        if (request.moved()) {
            warehouse.tableDirectories().stream()
                    .map(id -> warehouse.table(id).root())
                    .forEach(root -> ColdStore.allOf(root).forEach(store -> store.giveTo(root)));
        }
        warehouse.takeOver();
        return results;
    }
}

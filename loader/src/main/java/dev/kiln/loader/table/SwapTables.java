package dev.kiln.loader.table;

import dev.kiln.catalog.TableTarget;
import dev.kiln.compat.failure.Failures;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.views.refresh.Succession;

/** {@code ALTER TABLE one SWAP WITH other}. */
public record SwapTables(TableTarget one, TableTarget other) {
    public void run() {
        TableDescriptor first = existing(one);
        TableDescriptor second = existing(other);
        if (first.id().equals(second.id())) {
            throw ErrorCode.INVALID_NAME.error(
                    "Cannot swap " + first.tableName() + " with itself. Name another table.");
        }
        new Succession(one.catalog().warehouse()).swap(first, second);
    }

    private static TableDescriptor existing(TableTarget table) {
        PinnedTable pinned = Failures.explaining("Cannot swap " + table + ".", table::pin);
        pinned.stored().requireNameCurrent();
        return pinned.stored()
                .metastore()
                .tables()
                .findById(pinned.stored().id())
                .orElseThrow()
                .descriptor();
    }
}

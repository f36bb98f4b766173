package dev.kiln.bridge.parts;

import dev.kiln.table.condition.Condition;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.Transaction;

/** Removes exactly the rows that pass a condition. A part that has only such rows goes by the log alone. */
public interface Removal {

    /** The cheapest way: by masks, except in a replacing table, whose choice among versions would not heed them. */
    static Removal masking(Transaction transaction, TableDefinition definition, Condition condition) {
        return definition.replacing().isPresent()
                ? new RowRemoval(transaction, definition, condition)
                : new MaskedRemoval(transaction, definition, condition);
    }

    boolean mayTouch(Part part);

    /** Adds the removal to a change that is being worked out from this snapshot. */
    Change addTo(Change change, Snapshot snapshot);
}

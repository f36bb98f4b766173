package dev.kiln.bridge.write;

import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.store.Transaction;

/** What becomes of the parts of a Spark write. Its methods run on the driver. */
public interface WriteTarget {
    TableName tableName();

    TableDefinition definition();

    /** Called when tasks are about to run, and not for a write that is only explained. */
    Transaction begin();

    /** Whether {@link #finish} wants the rows' checksum. */
    default boolean needsChecksum() {
        return false;
    }

    /** False if the rows are known to have no value of a unique key twice, or are checked by the target. */
    default boolean mayRepeatKeys() {
        return true;
    }

    /** Whether the table will have no rows but these, so that they may decide how it is encoded. */
    boolean fillsTable();

    /** The definition is the target's own, or differs from it in the columns chosen for encoding. */
    void finish(WrittenRows rows, TableDefinition writtenAs);

    /** Called after a failed job, and also after a failed {@link #finish}. */
    void abort();
}

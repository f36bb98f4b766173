package dev.kiln.bridge.change;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.write.MergeTreeWrite;
import dev.kiln.bridge.write.SessionRequest;
import dev.kiln.bridge.write.WriteTarget;
import dev.kiln.bridge.write.WrittenRows;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.Writes;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.connector.write.RowLevelOperation;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.jspecify.annotations.Nullable;

/** Takes the rows of a row change that Spark has planned, and commits them in place of the parts that it read. */
final class SwapWrite implements WriteBuilder, WriteTarget {
    private final RunningChange running;
    private final ReadSet readSet;
    private final Supplier<List<Part>> partsRead;
    private final SessionRequest request = SessionRequest.ofActiveSession();
    private @Nullable Transaction transaction;

    /** Which parts were read is known only once the rows have been written. */
    SwapWrite(RunningChange running, ReadSet readSet, Supplier<List<Part>> partsRead) {
        this.running = running;
        this.readSet = readSet;
        this.partsRead = partsRead;
    }

    @Override
    public Write build() {
        return new MergeTreeWrite(this);
    }

    @Override
    public TableName tableName() {
        return readSet.table().name();
    }

    @Override
    public TableDefinition definition() {
        return readSet.table().definition();
    }

    @Override
    public Transaction begin() {
        PinnedTable table = readSet.table();
        transaction = table.begin(running.intent().command().name());
        transaction.announceRewrite();
        return transaction;
    }

    @Override
    public boolean fillsTable() {
        return false;
    }

    @Override
    public boolean mayRepeatKeys() {
        return false;
    }

    @Override
    public void finish(WrittenRows rows, TableDefinition writtenAs) {
        try {
            Writes.run(
                    requireNonNull(transaction),
                    open -> swapFor(open, rows.parts()).commit(open, running.intent(), request));
        } finally {
            running.unpin();
        }
    }

    @Override
    public void abort() {
        requireNonNull(transaction).close();
    }

    /** Spark does not say which rows it only copied, so they can be counted for a {@code DELETE} alone. */
    private PartSwap swapFor(Transaction open, List<Part> written) {
        List<Part> replaced = partsRead.get();
        long rows = Part.totalRows(written);
        boolean asMany = rows == Part.totalRows(replaced);
        RowLevelOperation.Command command = running.intent().command();
        if (command == RowLevelOperation.Command.UPDATE && !asMany) {
            throw open.conflict("a subquery gave different rows each time that Spark ran it");
        }
        if (command != RowLevelOperation.Command.DELETE) {
            return new PartSwap(readSet, replaced, written, 0);
        }
        if (asMany) {
            open.discard(written);
            return new PartSwap(readSet, List.of(), List.of(), 0);
        }
        return new PartSwap(readSet, replaced, written, rows);
    }
}

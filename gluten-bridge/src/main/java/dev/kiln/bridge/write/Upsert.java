package dev.kiln.bridge.write;

import dev.kiln.bridge.parts.SmallParts;
import dev.kiln.bridge.parts.UniqueRows;
import dev.kiln.bridge.scan.NumberedTable;
import dev.kiln.compat.Frames;
import dev.kiln.compat.Trees;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Leaves a write to a table with a unique key one row for each key. Among equal versions the later row wins, so rows
 * that a shuffle or the sort key would mix are first stored as they come, and only the winners are written again.
 */
record Upsert(TableDefinition definition) {

    /** The definition in which tasks write their rows. */
    TableDefinition firstWrittenAs() {
        return keepsOrder() ? definition : TableDefinition.resolve(definition.columns(), List.of(), Map.of());
    }

    /** Takes the parts of the tasks, in order. */
    List<Part> finish(Transaction transaction, List<Part> written) {
        TableDefinition stored = firstWrittenAs();
        List<Part> winners = UniqueRows.of(transaction, definition)
                .orElseThrow()
                .storedAs(stored)
                .distinct(written);
        if (keepsOrder() || winners.isEmpty()) {
            return SmallParts.merge(transaction, definition, winners);
        }
        PinnedTable staged = transaction.pin(stored, winners);
        LogicalPlan rows = NumberedTable.of(staged, winners).plan();
        List<Part> parts = PendingRows.writeDistinct(
                transaction,
                definition,
                Frames.of(
                        SparkSession.active(),
                        Trees.project(
                                Trees.output(rows)
                                        .subList(0, definition.columns().size()),
                                rows)));
        transaction.discard(written);
        return parts;
    }

    /** The engine's sort leaves rows that tie in their order. */
    private boolean keepsOrder() {
        return GroupingFunctions.groupingOf(definition).isEmpty()
                && definition.keys().rowKey().containsAll(definition.keys().orderBy());
    }
}

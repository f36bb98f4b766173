package dev.kiln.bridge.dml;

import dev.kiln.bridge.scan.NumberedTable;
import dev.kiln.bridge.write.PendingRows;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.Trees;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;

/**
 * Brings what the search of a {@code MERGE} needs of its source to the engine. Spark would otherwise read the keys of
 * the whole table in order to join them, and perhaps shuffle them too.
 */
final class SearchSource implements AutoCloseable {
    /** Spark joins so few of the table's rows faster than the source can be stored. */
    private static final long FEW_TARGET_ROWS = 500_000;

    /** So few values become part of the engine's query, and let it skip rows. */
    private static final int FEW_VALUES = 2000;

    private final Transaction transaction;
    private final List<Part> parts = new ArrayList<>();
    private final LogicalPlan rows;

    SearchSource(Transaction transaction, ChangeTarget target, LogicalPlan source, List<Attribute> columns) {
        LogicalPlan needed = Trees.project(columns, source);
        boolean pays = target.table().snapshot().rows() > FEW_TARGET_ROWS
                && !columns.isEmpty()
                && columns.stream().allMatch(column -> StoredTypes.isScalar(column.dataType()))
                && Trees.hasOnlyKnownTypes(needed);
        this.transaction = transaction;
        this.rows = pays ? bring(columns, target.query(needed)) : source;
    }

    /** A plan that has those columns of the source, until this is closed. */
    LogicalPlan rows() {
        return rows;
    }

    @Override
    public void close() {
        transaction.discard(parts);
    }

    private LogicalPlan bring(List<Attribute> columns, Dataset<Row> source) {
        int few = FEW_VALUES / columns.size();
        InternalRow[] first =
                source.limit(few + 1).queryExecution().executedPlan().executeCollect();
        if (first.length <= few) {
            return PlanNodes.rows(columns, List.of(first));
        }
        StructType schema = new StructType();
        for (Attribute column : columns) {
            schema = schema.add("c" + schema.length(), column.dataType(), column.nullable());
        }
        TableDefinition definition = TableDefinition.of(transaction.tableName(), schema, new Transform[0], Map.of());
        parts.addAll(PendingRows.writeDistinct(transaction, definition, source));
        NumberedTable.Rows stored = NumberedTable.of(transaction.pin(definition, parts), parts);
        return Trees.standingFor(columns, stored.columns(definition.columns()), stored.plan());
    }
}

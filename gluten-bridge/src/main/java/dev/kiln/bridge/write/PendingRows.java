package dev.kiln.bridge.write;

import dev.kiln.compat.CommandNodes;
import dev.kiln.compat.Frames;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.Transaction;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.FunctionCatalog;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.SupportsTruncate;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/** Writes rows as parts of a transaction that somebody else commits: a load, or the creation of a table. */
public final class PendingRows implements WriteTarget, SupportsWrite {
    private final Transaction transaction;
    private final boolean needsChecksum;
    private final boolean fillsTable;
    private final boolean mayRepeatKeys;
    private TableDefinition definition;
    private WrittenRows written = WrittenRows.NONE;

    private PendingRows(
            Transaction transaction,
            TableDefinition definition,
            boolean needsChecksum,
            boolean fillsTable,
            boolean mayRepeatKeys) {
        this.mayRepeatKeys = mayRepeatKeys;
        this.transaction = transaction;
        this.definition = definition;
        this.needsChecksum = needsChecksum;
        this.fillsTable = fillsTable;
    }

    /** The first rows of a table. Once they are written, {@link #definition} has the encoding chosen for them. */
    public static PendingRows ofNewTable(Transaction transaction, TableDefinition definition, boolean needsChecksum) {
        return new PendingRows(transaction, definition, needsChecksum, true, true);
    }

    /**
     * Writes rows whose columns are the table's, in order, with the checks and casts of an {@code INSERT}.
     *
     * @param catalog serves {@link GroupingFunctions}
     */
    public static List<Part> write(
            Transaction transaction, TableDefinition definition, FunctionCatalog catalog, Dataset<Row> rows) {
        return new PendingRows(transaction, definition, false, false, true).write(catalog, rows);
    }

    /** As {@link #write}, but keeps every row, even if several have the same unique key. */
    public static List<Part> writeDistinct(Transaction transaction, TableDefinition definition, Dataset<Row> rows) {
        return new PendingRows(transaction, definition, false, false, false).write(GroupingFunctions.catalog(), rows);
    }

    private List<Part> write(FunctionCatalog catalog, Dataset<Row> rows) {
        TableName name = transaction.tableName();
        Identifier identifier = Identifier.of(new String[] {name.project(), name.database()}, name.table());
        DataSourceV2Relation target =
                DataSourceV2Relation.create(this, Option.apply(catalog), Option.apply(identifier));
        LogicalPlan append = CommandNodes.appendByPosition(target, Frames.planOf(rows));
        rows.sparkSession()
                .sessionState()
                .executePlan(append, CommandExecutionMode.ALL())
                .assertCommandExecuted();
        return written.parts();
    }

    public WrittenRows written() {
        return written;
    }

    @Override
    public String name() {
        return transaction.tableName().toString();
    }

    @Override
    @SuppressWarnings("deprecation")
    public StructType schema() {
        return definition.schema();
    }

    @Override
    public Set<TableCapability> capabilities() {
        return Set.of(TableCapability.BATCH_WRITE, TableCapability.TRUNCATE);
    }

    @Override
    public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
        return new SupportsTruncate() {
            /** Spark asks for it in a {@code REPLACE}. The transaction's owner removes the old rows. */
            @Override
            public WriteBuilder truncate() {
                return this;
            }

            @Override
            public Write build() {
                return new MergeTreeWrite(PendingRows.this);
            }
        };
    }

    @Override
    public TableName tableName() {
        return transaction.tableName();
    }

    @Override
    public TableDefinition definition() {
        return definition;
    }

    @Override
    public Transaction begin() {
        return transaction;
    }

    @Override
    public boolean needsChecksum() {
        return needsChecksum;
    }

    @Override
    public boolean fillsTable() {
        return fillsTable;
    }

    @Override
    public boolean mayRepeatKeys() {
        return mayRepeatKeys;
    }

    @Override
    public void finish(WrittenRows rows, TableDefinition writtenAs) {
        definition = writtenAs;
        written = rows;
    }

    /** The transaction's owner closes it. */
    @Override
    public void abort() {}
}

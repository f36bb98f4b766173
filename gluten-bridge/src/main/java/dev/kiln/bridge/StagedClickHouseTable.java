package dev.kiln.bridge;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.write.PendingRows;
import dev.kiln.bridge.write.SessionRequest;
import dev.kiln.bridge.write.WrittenRows;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.ColumnHistory;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.log.Json;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.Warehouse;
import dev.kiln.table.store.WriterRole;
import dev.kiln.table.store.Writes;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A table being created or replaced. Its definition and its first rows appear in one commit, or not at all. */
public final class StagedClickHouseTable implements StagedTable, SupportsWrite {

    private final Transaction transaction;
    private final TableDefinition definition;
    private final @Nullable Snapshot replaced;
    private final SessionRequest request = SessionRequest.ofActiveSession();
    private final PendingRows rows;
    private boolean hasQuery;

    private StagedClickHouseTable(Transaction transaction, TableDefinition definition, @Nullable Snapshot replaced) {
        this.transaction = transaction;
        this.definition = definition;
        this.replaced = replaced;
        this.rows = PendingRows.ofNewTable(transaction, definition, request.isSet());
    }

    public static StagedClickHouseTable creating(Warehouse warehouse, TableName name, TableDefinition definition) {
        Transaction transaction =
                warehouse.table(UUID.randomUUID().toString()).beginCreating(name, "CREATE TABLE", WriterRole.ORDINARY);
        return new StagedClickHouseTable(transaction, definition, null);
    }

    /** The table keeps its id, its directory and its history. */
    public static StagedClickHouseTable replacing(PinnedTable table, TableDefinition definition) {
        requireMergeMode(table.name(), table.definition(), definition);
        return new StagedClickHouseTable(table.begin("REPLACE TABLE"), definition, table.snapshot());
    }

    @Override
    public String name() {
        return rows.name();
    }

    @Override
    @SuppressWarnings("deprecation")
    public StructType schema() {
        return definition.schema();
    }

    @Override
    public Transform[] partitioning() {
        return definition.transforms();
    }

    @Override
    public Set<TableCapability> capabilities() {
        return rows.capabilities();
    }

    @Override
    public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
        Options.requireNoneToWrite(name(), info.options());
        hasQuery = true;
        return rows.newWriteBuilder(info);
    }

    @Override
    public void commitStagedChanges() {
        WrittenRows written = rows.written();
        Change change = Change.of(replaced == null ? "CREATE TABLE" : "REPLACE TABLE", Map.of())
                .adding(written.parts());
        // A statement that writes no rows leaves the session's request id for one that does.
        SessionRequest applicable = hasQuery ? request : SessionRequest.none();
        Writes.run(transaction, open -> {
            if (replaced == null) {
                applicable.create(open, written, requestKind(), rows.definition(), change);
            } else {
                applicable.commit(open, written, requestKind(), newest -> Optional.of(replace(change, newest)));
            }
        });
    }

    @Override
    public void abortStagedChanges() {
        transaction.close();
    }

    /** The same rows under another definition are another request. Who sends it does not matter. */
    private String requestKind() {
        Map<String, String> properties = new TreeMap<>(definition.properties());
        properties.remove(TableProperty.OWNER.key());
        return "CREATE " + definition.schema().json() + Json.of(definition.transformSpecs()) + Json.of(properties);
    }

    private Change replace(Change change, Snapshot newest) {
        transaction.requireUnchanged(requireNonNull(replaced), newest, part -> true);
        requireMergeMode(transaction.tableName(), newest.definition(), definition);
        return change.clearing(newest)
                .withMetadata(
                        newest.metadata().replacedBy(rows.definition().withHistory(ColumnHistory.NONE.inNewLineage())));
    }

    private static void requireMergeMode(TableName name, TableDefinition present, TableDefinition next) {
        if (present.keys().rule().isPresent()
                && next.keys().rule().isEmpty()
                && next.property(TableProperty.MERGE_MODE).isEmpty()) {
            throw ErrorCode.ROWS_AT_RISK.error("Cannot replace " + name
                    + (present.replacing().isPresent() ? ": it is a replacing table" : ": it has a uniqueKey")
                    + " and the new definition has no mergeMode or uniqueKey, so later versions and deletes"
                    + " would become rows of their own. Nothing was changed. Use ALTER TABLE to change a column, and"
                    + " INSERT OVERWRITE to replace the rows. For a new definition, set uniqueKey or set mergeMode to 'replacing', with"
                    + " the other properties that SHOW CREATE TABLE lists, or set mergeMode to 'append'.");
        }
    }
}

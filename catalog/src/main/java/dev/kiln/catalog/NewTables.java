package dev.kiln.catalog;

import dev.kiln.bridge.StagedClickHouseTable;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.Replacing;
import dev.kiln.table.definition.StorageFormat;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.definition.ViewProperties;
import dev.kiln.table.runtime.RunningStatement;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.store.PinnedTable;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTableAsSelectPlan;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;

/** Makes the definitions that {@code CREATE} and {@code REPLACE} state, with what Spark does not tell a catalog. */
final class NewTables {
    private NewTables() {}

    /** Spark makes every column of {@code AS SELECT} nullable, and does not tell a catalog that there is a query. */
    static TableDefinition define(
            TableName name, StructType schema, Transform[] partitions, Map<String, String> properties) {
        ViewProperties.requireNotDefinition(name, properties.keySet());
        boolean fromQuery = RunningStatement.plan()
                .filter(V2CreateTableAsSelectPlan.class::isInstance)
                .isPresent();
        // Spark 3.5 gives the process's user.
        Map<String, String> owned = new HashMap<>(properties);
        KilnSettings.USER.givenIn(SQLConf.get()).ifPresent(user -> owned.put(TableProperty.OWNER.key(), user));
        return TableDefinition.of(
                name, fromQuery ? Replacing.requiringKey(schema, properties) : schema, partitions, owned);
    }

    /** A {@code saveAsTable} that names no format asks for Parquet, which must not convert a table unnoticed. */
    static StagedTable replacing(PinnedTable table, TableDefinition definition) {
        StorageFormat present = table.definition().format();
        boolean fromDataFrame = RunningStatement.plan()
                .filter(plan -> plan instanceof V2CreateTableAsSelectPlan create
                        && create.name().origin().sqlText().isEmpty())
                .isPresent();
        if (fromDataFrame && definition.format() == StorageFormat.PARQUET && present != StorageFormat.PARQUET) {
            throw ErrorCode.UNSUPPORTED_FORMAT.error(
                    "Cannot replace " + table.name() + ": it is stored as " + present.provider()
                            + ", and the DataFrame's format is parquet, which is Spark's default. Say format(\""
                            + present.provider()
                            + "\"), or convert the table with CREATE OR REPLACE TABLE ... USING parquet,"
                            + " stating the layout and the properties that SHOW CREATE TABLE lists.");
        }
        StagedTable staged = StagedClickHouseTable.replacing(table, definition);
        // Spark does not say how the statement ends. If it fails, a mirror's next load is a new copy.
        SourceHolds.installed().release(table.stored().id(), table.definition().properties(), definition.properties());
        return staged;
    }
}

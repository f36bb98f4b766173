package dev.kiln.catalog;

import dev.kiln.bridge.ClickHouseTableV2;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;

/**
 * The table that a DataFrame is written to, until {@link TakeWriteOptions} has seen the write's options. Spark would refuse
 * new columns before any rule of an extension runs, unless the table says that it takes any.
 */
record UncheckedTarget(ClickHouseTableV2 table) implements Table {
    static Table ifAskedByDataFrame(Table table) {
        boolean byDataFrame = table instanceof ClickHouseTableV2
                && PinSnapshots.pinningInSession() == ClickHouseTableV2.Pinning.PER_QUERY
                // Only the nearest of the two counts: a write may run statements, such as the refresh of a view.
                && StackWalker.getInstance()
                        .walk(frames -> frames.map(StackWalker.StackFrame::getClassName)
                                .filter(name -> name.startsWith("org.apache.spark.sql.")
                                        && (name.contains(".DataFrameWriter") || name.endsWith(".SQLExecution$")))
                                .findFirst()
                                .filter(name -> name.contains(".DataFrameWriter"))
                                .isPresent());
        return byDataFrame ? new UncheckedTarget((ClickHouseTableV2) table) : table;
    }

    @Override
    public String name() {
        return table.name();
    }

    @Override
    @SuppressWarnings("deprecation")
    public StructType schema() {
        return table.schema();
    }

    @Override
    public Transform[] partitioning() {
        return table.partitioning();
    }

    @Override
    public Map<String, String> properties() {
        return table.properties();
    }

    @Override
    public Set<TableCapability> capabilities() {
        Set<TableCapability> capabilities = EnumSet.copyOf(table.capabilities());
        capabilities.add(TableCapability.ACCEPT_ANY_SCHEMA);
        return capabilities;
    }
}

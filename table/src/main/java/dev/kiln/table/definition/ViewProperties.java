package dev.kiln.table.definition;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableName;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;

/** What the properties and the layout of a materialized view may be, where that differs from a table's. */
public final class ViewProperties {
    private static final List<TableProperty<?>> OF_VIEWS =
            List.of(TableProperty.FREEZE_AFTER, TableProperty.ALLOW_FULL_REFRESH);
    private static final List<TableProperty<?>> OF_TABLES = List.of(
            TableProperty.SOURCE,
            TableProperty.MERGE_MODE,
            TableProperty.TTL,
            TableProperty.RECOMPRESS_AFTER,
            TableProperty.MOVE_AFTER,
            TableProperty.COLD_LOCATION);

    private static final List<TableProperty<?>> NAMING_COLUMNS = List.of(
            TableProperty.ORDER_BY_KEY,
            TableProperty.PRIMARY_KEY,
            TableProperty.BUCKET_COL,
            TableProperty.LOW_CARD_KEY,
            TableProperty.MINMAX_INDEX_KEY,
            TableProperty.BLOOMFILTER_INDEX_KEY,
            TableProperty.SET_INDEX_KEY,
            TableProperty.TOKEN_INDEX_KEY);

    private ViewProperties() {}

    /** Refuses to let a statement set or unset the property that holds a view's definition. */
    public static void requireNotDefinition(TableName table, Collection<String> keys) {
        if (keys.contains(TableDefinition.VIEW)) {
            throw ErrorCode.INVALID_DEFINITION.error("Cannot set the property " + TableDefinition.VIEW + " of " + table
                    + ": it holds the definition of a materialized view. Use CREATE OR REPLACE MATERIALIZED VIEW.");
        }
    }

    /**
     * Refuses a layout that names a column which the view does not store as it is.
     *
     * @param visible the columns that readers see
     * @param stored the table's own
     */
    public static void requireStored(
            StructType visible, StructType stored, List<Transform> partitioning, Map<String, String> properties) {
        List<String> usable = Arrays.stream(visible.fieldNames())
                .filter(name -> stored.getFieldIndex(name).isDefined())
                .toList();
        BiConsumer<String, String> require = (use, name) -> {
            if (usable.stream().noneMatch(column -> ColumnHistory.key(column).equals(ColumnHistory.key(name)))) {
                boolean computed = Arrays.stream(visible.fieldNames()).anyMatch(name::equalsIgnoreCase);
                throw ErrorCode.INVALID_DEFINITION.error(use + " names the column '" + name + "', which "
                        + (computed
                                ? "is not one of the view's grouping keys, and is computed only when it is read. "
                                : "the view does not have. ")
                        + (usable.isEmpty() ? "Leave it out." : "Choose among " + String.join(", ", usable) + "."));
            }
        };
        partitioning.forEach(transform -> Arrays.stream(transform.references())
                .forEach(column -> require.accept(
                        transform.name().endsWith(TransformSpec.BUCKET) ? "CLUSTERED BY" : "PARTITIONED BY",
                        String.join(".", column.fieldNames()))));
        NAMING_COLUMNS.forEach(property -> property.in(properties)
                .map(ColumnFinder::split)
                .orElse(List.of())
                .forEach(name -> require.accept(property.key(), name)));
        TableProperty.FREEZE_AFTER
                .in(properties)
                .filter(text -> text.contains("+"))
                .ifPresent(text -> ColumnFinder.split(text.substring(0, text.lastIndexOf('+')))
                        .forEach(name -> require.accept(TableProperty.FREEZE_AFTER.key(), name)));
    }

    static void check(List<TableColumn> columns, Map<String, String> properties) {
        boolean view = properties.containsKey(TableDefinition.VIEW);
        for (TableProperty<?> property : view ? OF_TABLES : OF_VIEWS) {
            if (property.in(properties).isPresent()) {
                throw ErrorCode.INVALID_DEFINITION.error(property.key()
                        + (view
                                ? " is not for a materialized view, whose rows follow from its query"
                                : " is only for a materialized view")
                        + ". Leave it out");
            }
        }
        AgeLimit.of(TableProperty.FREEZE_AFTER, columns, properties);
    }
}

package dev.kiln.table.definition;

import static java.util.stream.Collectors.joining;

import dev.kiln.compat.SparkTypes;
import dev.kiln.error.ErrorCode;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.util.QuotingUtils;

/**
 * How a table's rows are sorted and divided, as its definition gives it. Columns have their physical names, so a layout
 * outlasts a rename.
 *
 * @param buckets empty, or one transform
 */
public record Layout(
        List<String> orderBy,
        List<String> primaryKey,
        List<TransformSpec> partitioning,
        List<TransformSpec> buckets,
        List<String> uniqueKey) {
    public static Layout of(TableDefinition table) {
        List<TransformSpec> transforms =
                renamed(table.transformSpecs(), name -> physicalName(table, "the layout", name));
        return new Layout(
                listed(table, TableProperty.ORDER_BY_KEY),
                listed(table, TableProperty.PRIMARY_KEY),
                transforms.stream().filter(transform -> !transform.isBucket()).toList(),
                transforms.stream().filter(TransformSpec::isBucket).toList(),
                listed(table, TableProperty.UNIQUE_KEY));
    }

    /** Takes a list of the table's columns, which may be blank. A primary key that is not a prefix of it goes. */
    public Layout sortedBy(String columns, TableDefinition table) {
        List<String> key = physicalNames(table, "order_by", columns);
        return new Layout(
                key,
                Collections.indexOfSubList(key, primaryKey) == 0 ? primaryKey : List.of(),
                partitioning,
                buckets,
                uniqueKey);
    }

    public Layout partitionedBy(List<TransformSpec> fields, TableDefinition table) {
        return new Layout(
                orderBy,
                primaryKey,
                renamed(fields, name -> physicalName(table, "partition_by", name)),
                buckets,
                uniqueKey);
    }

    public Layout bucketedBy(List<TransformSpec> noneOrOne, TableDefinition table) {
        return new Layout(
                orderBy,
                primaryKey,
                partitioning,
                renamed(noneOrOne, name -> physicalName(table, "bucket_by", name)),
                uniqueKey);
    }

    /** Takes a list of the table's columns, which may be blank. */
    public Layout keyedBy(String columns, TableDefinition table) {
        return new Layout(orderBy, primaryKey, partitioning, buckets, physicalNames(table, "unique_key", columns));
    }

    /** Whether each row is in the same partition and bucket in both. */
    public boolean groupsAs(Layout other) {
        return partitioning.equals(other.partitioning) && buckets.equals(other.buckets);
    }

    /** The definition in this layout, checked as a new table's would be. */
    public TableDefinition applyTo(TableDefinition table) {
        return equals(of(table)) ? table : applyTo(table, table.columns());
    }

    /** The same, with the table's columns in other types. */
    TableDefinition applyTo(TableDefinition table, List<TableColumn> columns) {
        Layout before = of(table);
        boolean converts = table.replacing().isPresent() && !uniqueKey.isEmpty();
        if (converts && !Set.copyOf(uniqueKey).equals(Set.copyOf(before.orderBy))) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "a replacing table keeps its key when it is converted. Give unique_key => '"
                            + table.property(TableProperty.ORDER_BY_KEY).orElseThrow() + "'");
        }
        if (table.replacing().isPresent() && !converts && !Set.copyOf(orderBy).equals(Set.copyOf(before.orderBy))) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "the sort key of a replacing table says which rows are versions of one another, so its columns ("
                            + table.property(TableProperty.ORDER_BY_KEY).orElseThrow()
                            + ") can only change their order. To sort it by others, convert it with unique_key");
        }
        Map<String, String> properties = new TreeMap<>(table.properties());
        if (!orderBy.equals(before.orderBy)) {
            list(orderBy, table, TableProperty.ORDER_BY_KEY, properties);
        }
        if (!uniqueKey.equals(before.uniqueKey)) {
            list(uniqueKey, table, TableProperty.UNIQUE_KEY, properties);
            properties.remove(TableProperty.MERGE_MODE.key());
        }
        if (!primaryKey.equals(before.primaryKey)) {
            list(primaryKey, table, TableProperty.PRIMARY_KEY, properties);
        }
        if (!buckets.equals(before.buckets)) {
            properties.remove(TableProperty.BUCKET_COL.key());
            properties.remove(TableProperty.BUCKET_NUM.key());
        }
        List<TransformSpec> transforms = renamed(
                Stream.concat(partitioning.stream(), buckets.stream()).toList(), name -> visibleName(table, name));
        new DefinitionSize(table.schema(), transforms, properties).requireWithinLimitsOr(DefinitionSize.of(table));
        TableDefinition resolved = TableDefinition.resolve(columns, transforms, properties);
        return resolved.withHistory(table.history())
                .withAutoLowCardinality(Compatibility.counterparts(table.autoLowCardinality(), resolved).stream()
                        .filter(column -> SparkTypes.isString(column.type()))
                        .toList());
    }

    private static List<String> listed(TableDefinition table, TableProperty<?> property) {
        return physicalNames(table, property.key(), table.property(property).orElse(""));
    }

    private static void list(
            List<String> columns, TableDefinition table, TableProperty<?> property, Map<String, String> properties) {
        properties.put(
                property.key(),
                columns.stream()
                        .map(name -> KeyExpression.find(name, underPhysicalNames(table))
                                .map(found -> found.spellingWith(
                                        visibleName(table, found.base().physicalName())))
                                .orElseGet(() -> QuotingUtils.quoteIfNeeded(visibleName(table, name))))
                        .collect(joining(",")));
        properties.remove(property.key(), "");
    }

    private static List<TransformSpec> renamed(List<TransformSpec> transforms, UnaryOperator<String> rename) {
        return transforms.stream()
                .map(transform -> new TransformSpec(
                        transform.name(),
                        transform.columns().stream().map(rename).toList(),
                        transform.number()))
                .toList();
    }

    private static List<String> physicalNames(TableDefinition table, String use, String list) {
        ColumnFinder finder = new ColumnFinder(table.columns());
        return list.isBlank()
                ? List.of()
                : ColumnFinder.split(list).stream()
                        .map(name -> KeyExpression.find(name, table.columns())
                                .map(found -> found.spellingWith(found.base().physicalName()))
                                .orElseGet(() -> finder.findKey(use, name).physicalName()))
                        .toList();
    }

    private static String physicalName(TableDefinition table, String use, String name) {
        return new ColumnFinder(table.columns()).find(use, name).physicalName();
    }

    private static String visibleName(TableDefinition table, String physicalName) {
        return table.columns().stream()
                .filter(column -> column.physicalName().equals(physicalName))
                .findFirst()
                .orElseThrow(() -> ErrorCode.INVALID_DEFINITION.error(
                        "the column " + physicalName + ", which the new layout needs, has been dropped"))
                .name();
    }

    private static List<TableColumn> underPhysicalNames(TableDefinition table) {
        return table.columns().stream()
                .map(column -> column.named(column.physicalName()))
                .toList();
    }
}

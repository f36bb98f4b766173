package dev.kiln.table.definition;

import static java.util.stream.Collectors.joining;

import dev.kiln.compat.SparkTypes;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.types.StoredTypes;
import java.io.Serializable;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.jspecify.annotations.Nullable;

/**
 * How parts are sorted, indexed and encoded.
 *
 * @param orderBy the sort key. An append table's is without the partition columns, which are constant in a part
 * @param primaryKey a prefix of {@code orderBy}; empty means all of it
 * @param replacing null unless it is a replacing table
 */
public record Keys(
        List<TableColumn> orderBy,
        List<TableColumn> primaryKey,
        List<TableColumn> lowCardinality,
        Map<TableShape.IndexKind, List<TableColumn>> indexes,
        @Nullable Replacing replacing,
        @Nullable UniqueKey unique)
        implements Serializable {
    private static final String SCALARS = "columns that are not arrays, maps or structs";

    public static TableProperty<?> propertyOf(TableShape.IndexKind kind) {
        return switch (kind) {
            case MINMAX -> TableProperty.MINMAX_INDEX_KEY;
            case BLOOM_FILTER -> TableProperty.BLOOMFILTER_INDEX_KEY;
            case SET -> TableProperty.SET_INDEX_KEY;
            case TOKEN -> TableProperty.TOKEN_INDEX_KEY;
        };
    }

    /** The columns for which the table has one row. Empty for an append table. */
    public List<TableColumn> rowKey() {
        return unique != null ? unique.columns() : replacing != null ? orderBy : List.of();
    }

    /** How that row is chosen. */
    public Optional<Replacing> rule() {
        return Optional.ofNullable(unique != null ? unique.rule() : replacing);
    }

    /** The sort keys and indexed values that are {@linkplain KeyExpression expressions}. */
    public List<TableColumn> computed() {
        return Stream.concat(orderBy.stream(), indexes.values().stream().flatMap(List::stream))
                .filter(KeyExpression::isComputed)
                .distinct()
                .toList();
    }

    public List<TableColumn> tokenized() {
        return indexes.getOrDefault(TableShape.IndexKind.TOKEN, List.of());
    }

    /** Whether each is a column, with an index that Gluten knows. */
    public boolean arePlain() {
        return computed().isEmpty() && tokenized().isEmpty();
    }

    static Keys resolve(ColumnFinder finder, Map<String, String> properties, List<PartitionField> partitioning) {
        UniqueKey unique = UniqueKey.resolve(finder, properties);
        List<TableColumn> orderBy =
                unique != null && TableProperty.ORDER_BY_KEY.in(properties).isEmpty()
                        ? unique.columns()
                        : listed(finder, properties, TableProperty.ORDER_BY_KEY, StoredTypes::isScalar, SCALARS);
        List<TableColumn> primaryKey =
                listed(finder, properties, TableProperty.PRIMARY_KEY, StoredTypes::isScalar, SCALARS);
        if (Collections.indexOfSubList(orderBy, primaryKey) != 0) {
            throw ErrorCode.INVALID_DEFINITION.error("primaryKey (" + names(primaryKey)
                    + ") must be a prefix of orderByKey (" + names(orderBy) + "). Start orderByKey with those columns");
        }
        List<TableColumn> lowCardinality = listed(
                finder,
                properties,
                TableProperty.LOW_CARD_KEY,
                type -> StoredTypes.isIntegral(type)
                        || SparkTypes.isString(type)
                        || type instanceof BinaryType
                        || type instanceof DateType,
                "string, binary, integer and date columns");
        Map<TableShape.IndexKind, List<TableColumn>> indexes = new EnumMap<>(TableShape.IndexKind.class);
        for (TableShape.IndexKind kind : TableShape.IndexKind.values()) {
            boolean hashed = kind == TableShape.IndexKind.BLOOM_FILTER;
            Predicate<DataType> suits = type -> StoredTypes.isScalar(type)
                    && !(hashed && (type instanceof DecimalType || type instanceof DateType));
            String wanted = hashed ? "columns that are not decimals, dates, arrays, maps or structs" : SCALARS;
            indexes.put(
                    kind,
                    kind == TableShape.IndexKind.TOKEN
                            ? listed(finder, properties, propertyOf(kind), SparkTypes::isString, "strings")
                            : listed(finder, properties, propertyOf(kind), suits, wanted));
        }
        requireNoExpressionAmong(orderBy, properties);
        Replacing replacing = Replacing.resolve(finder, properties, orderBy);
        if (replacing != null && replacing.version() != null && lowCardinality.contains(replacing.version())) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "the versionColumn cannot have a dictionary. Take it out of lowCardKey");
        }
        Predicate<TableColumn> varies =
                column -> replacing != null || !partitioning.contains(new PartitionField.ByValue(column));
        return new Keys(
                orderBy.stream().filter(varies).toList(),
                primaryKey.stream().filter(varies).toList(),
                lowCardinality,
                Collections.unmodifiableMap(indexes),
                replacing,
                unique);
    }

    private static List<TableColumn> listed(
            ColumnFinder finder,
            Map<String, String> properties,
            TableProperty<?> property,
            Predicate<DataType> suits,
            String wanted) {
        List<String> names = property.in(properties).map(ColumnFinder::split).orElse(List.of());
        boolean takesExpressions =
                property != TableProperty.LOW_CARD_KEY && !properties.containsKey(TableDefinition.VIEW);
        return List.copyOf(
                takesExpressions
                        ? finder.findKeys(property.key(), names, suits, wanted)
                        : finder.findAll(property.key(), names, suits, wanted));
    }

    /** Only where the table cannot be sorted by one. */
    private static void requireNoExpressionAmong(List<TableColumn> orderBy, Map<String, String> properties) {
        String expression =
                names(orderBy.stream().filter(KeyExpression::isComputed).toList());
        if (!expression.isEmpty() && StorageFormat.in(properties).isParquet()) {
            throw ErrorCode.UNSUPPORTED_OPTION.error("Parquet parts cannot be sorted by an expression (" + expression
                    + "). Sort by columns, or say USING mergetree");
        }
        if (!expression.isEmpty() && TableProperty.MERGE_MODE.valueIn(properties) == MergeMode.REPLACING) {
            throw ErrorCode.INVALID_DEFINITION.error("the key of a replacing table cannot be an expression ("
                    + expression + "). Identify rows with uniqueKey instead");
        }
    }

    private static String names(List<TableColumn> columns) {
        return columns.stream().map(TableColumn::name).collect(joining(", "));
    }
}

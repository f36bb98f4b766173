package dev.kiln.table.definition;

import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.setting.Durations;
import dev.kiln.table.types.StoredTypes;
import java.io.Serializable;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * How a replacing table, or one with a {@link UniqueKey}, picks one row for each key: the highest version wins, and then the latest write.
 *
 * @param deleted if it is true or not zero in the winning row, the key is hidden
 */
public record Replacing(
        @Nullable TableColumn version, @Nullable TableColumn deleted) implements Serializable {
    private static final List<TableProperty<?>> PROPERTIES =
            List.of(TableProperty.VERSION_COLUMN, TableProperty.DELETED_COLUMN, TableProperty.TOMBSTONE_RETENTION);

    /** Null unless it is a replacing table. */
    static @Nullable Replacing resolve(ColumnFinder finder, Map<String, String> properties, List<TableColumn> key) {
        if (isAskedIn(properties)) {
            return forKey(TableProperty.ORDER_BY_KEY, key, finder, properties);
        }
        if (TableProperty.UNIQUE_KEY.in(properties).isEmpty()) {
            for (TableProperty<?> property : PROPERTIES) {
                if (property.in(properties).isPresent()) {
                    throw ErrorCode.INVALID_DEFINITION.error(
                            property.key()
                                    + " is for replacing tables and those with a uniqueKey. Set uniqueKey or mergeMode = 'replacing', or leave it out");
                }
            }
        }
        return null;
    }

    static Replacing forKey(
            TableProperty<?> keyProperty, List<TableColumn> key, ColumnFinder finder, Map<String, String> properties) {
        checkKey(key, keyProperty == TableProperty.UNIQUE_KEY ? "uniqueKey" : "a replacing table");
        TableColumn version = find(
                finder,
                properties,
                TableProperty.VERSION_COLUMN,
                type -> StoredTypes.isIntegral(type)
                        || type instanceof TimestampType
                        || type instanceof TimestampNTZType,
                "an integer or timestamp column");
        TableColumn deleted = find(
                finder,
                properties,
                TableProperty.DELETED_COLUMN,
                type -> StoredTypes.isIntegral(type) || type instanceof BooleanType,
                "a boolean or integer column");
        if (version != null && version.nullable()) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "the versionColumn " + version.name() + " may be NULL. Declare it NOT NULL");
        }
        List<TableColumn> roles = Stream.of(key.stream(), Stream.ofNullable(version), Stream.ofNullable(deleted))
                .flatMap(some -> some)
                .toList();
        if (Set.copyOf(roles).size() < roles.size()) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    keyProperty.key()
                            + ", versionColumn and deletedColumn must name different columns, because all versions of a row share its key");
        }
        if (TableProperty.TOMBSTONE_RETENTION.givenIn(properties).isPresent() && deleted == null) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "tombstoneRetention is set but deletedColumn is not. Name the column that marks a delete");
        }
        return new Replacing(version, deleted);
    }

    /** Makes the key and the version NOT NULL in the columns of a query or source, where nobody could declare them so. */
    public static StructType requiringKey(StructType derived, Map<String, String> properties) {
        Set<String> required = Stream.of(
                        isAskedIn(properties) ? TableProperty.ORDER_BY_KEY : TableProperty.UNIQUE_KEY,
                        TableProperty.VERSION_COLUMN)
                .flatMap(property -> property.in(properties).stream())
                .flatMap(names -> ColumnFinder.split(names).stream())
                .map(ColumnHistory::key)
                .collect(Collectors.toSet());
        return new StructType(Arrays.stream(derived.fields())
                .map(field -> required.contains(ColumnHistory.key(field.name()))
                        ? new StructField(field.name(), field.dataType(), false, field.metadata())
                        : field)
                .toArray(StructField[]::new));
    }

    static Duration tombstoneRetention(String key, String text) {
        return Durations.parse(text)
                .orElseThrow(() -> ErrorCode.INVALID_DEFINITION.error(
                        key + " cannot be '" + text + "'. Give a duration in days or less, such as '30 days'"));
    }

    /** True or false, never NULL, for each stored row. */
    public Expr isTombstone() {
        return deleted == null
                ? Literals.FALSE
                : Expr.call("ifNull", deleted.reference().infix("!=", Literals.number(0)), Literals.FALSE);
    }

    /** Rows that were partitioned, bucketed or expired by anything but the key could take a key's newest version alone. */
    static void requireInKey(String use, TableColumn column, Keys keys) {
        if (keys.replacing() != null && !keys.orderBy().contains(column)) {
            throw ErrorCode.INVALID_DEFINITION.error(use + " names " + column.name()
                    + ", which is not in orderByKey, so the versions of one row could be parted and an old one come back."
                    + " In a replacing table, use a column of the key");
        }
    }

    private static boolean isAskedIn(Map<String, String> properties) {
        return TableProperty.MERGE_MODE.valueIn(properties) == MergeMode.REPLACING;
    }

    private static void checkKey(List<TableColumn> key, String owner) {
        if (key.isEmpty()) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "a replacing table keeps one row for each value of orderByKey, which is not set. Name the columns that identify a row");
        }
        for (TableColumn column : key) {
            if (column.nullable()) {
                throw ErrorCode.INVALID_DEFINITION.error(
                        "the key column " + column.name() + " of " + owner + " may be NULL. Declare it NOT NULL");
            }
            if (StoredTypes.isFloating(column.type())) {
                throw ErrorCode.INVALID_DEFINITION.error("the key column " + column.name() + " of " + owner
                        + " is floating-point, which has several zeros and NaNs. Use a decimal");
            }
        }
    }

    private static @Nullable TableColumn find(
            ColumnFinder finder,
            Map<String, String> properties,
            TableProperty<?> property,
            Predicate<DataType> suits,
            String wanted) {
        List<String> names = property.in(properties).map(ColumnFinder::split).orElse(List.of());
        if (names.size() > 1) {
            throw ErrorCode.INVALID_DEFINITION.error(property.key() + " names " + names.size() + " columns. Name one");
        }
        return names.isEmpty() ? null : finder.find(property.key(), names.get(0), suits, wanted);
    }
}

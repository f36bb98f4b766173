package dev.kiln.table.definition;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkTypes;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.types.StoredTypes;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.connector.catalog.CatalogV2Util;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.TableChange.ColumnChange;
import org.apache.spark.sql.connector.catalog.TableChange.UpdateColumnType;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/**
 * A change to a column's type, nullability or comment, or to anything inside it.
 *
 * @param obstacle why parts that hold the column as it was cannot be read as it is to be
 */
record ColumnEdit(TableColumn before, TableColumn after, Optional<String> obstacle) {
    static ColumnEdit of(TableColumn column, ColumnChange change, StorageFormat format) {
        StructField field = apply(change, column.field());
        boolean retyped = change instanceof UpdateColumnType
                || !field.dataType().equals(column.field().dataType());
        TableColumn edited =
                new TableColumn(retyped ? TextLengths.withoutRawType(field) : field, column.physicalName());
        requireDistinctFields(edited);
        if (change instanceof UpdateColumnType update
                && StoredTypes.isNested(StoredTypes.erase(update.newDataType()))) {
            return new ColumnEdit(
                    column, edited, Optional.of("the values of " + pathOf(change) + " are stored in its present type"));
        }
        StoredChange.Outcome stored = StoredChange.of(column, erased -> apply(change, erased), pathOf(change), format);
        TableColumn after = TableColumn.of(edited.field(), column.physicalName(), stored.evolution());
        boolean textFits = !(change instanceof UpdateColumnType) || TextLengths.fit(column, after);
        return new ColumnEdit(
                column,
                after,
                stored.obstacle()
                        .or(() -> Optional.of("the values of " + pathOf(change) + " may not have the new length")
                                .filter(reason -> !textFits)));
    }

    private static StructField apply(ColumnChange change, StructField field) {
        try {
            List<String> path = List.of(change.fieldNames());
            List<String> steps = path.subList(1, Math.max(1, path.size() - 1));
            StructType alone = new StructType()
                    .add(path.get(0), opened(field.dataType(), steps), field.nullable(), field.metadata());
            StructField changed = CatalogV2Util.applySchemaChanges(
                            alone, ScalaInterop.<TableChange>seq(List.of(change)), Option.empty(), "ALTER TABLE")
                    .fields()[0];
            return new StructField(
                    field.name(),
                    closed(changed.dataType(), field.dataType(), steps),
                    changed.nullable(),
                    changed.metadata());
        } catch (IllegalArgumentException e) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    pathOf(change) + " cannot be changed (" + e.getMessage() + "). DESCRIBE shows the table's fields",
                    e);
        }
    }

    /** Spark finds no field through two collections in a row, so those on the way are shown to it as structs. */
    private static DataType opened(DataType type, List<String> steps) {
        if (steps.isEmpty() || !StoredTypes.isNested(type)) {
            return type;
        }
        return withMember(asStruct(type), steps.get(0), member -> opened(member, steps.subList(1, steps.size())));
    }

    private static DataType closed(DataType changed, DataType original, List<String> steps) {
        if (steps.isEmpty()) {
            return changed;
        }
        DataType inner = asStruct(original).apply(steps.get(0)).dataType();
        StructType struct = withMember(
                (StructType) changed, steps.get(0), member -> closed(member, inner, steps.subList(1, steps.size())));
        StructField last = struct.fields()[struct.size() - 1];
        if (original instanceof MapType) {
            return new MapType(struct.fields()[0].dataType(), last.dataType(), last.nullable());
        }
        return original instanceof ArrayType ? new ArrayType(last.dataType(), last.nullable()) : struct;
    }

    private static StructType asStruct(DataType nested) {
        if (nested instanceof MapType map) {
            return new StructType()
                    .add("key", map.keyType(), false)
                    .add("value", map.valueType(), map.valueContainsNull());
        }
        return nested instanceof ArrayType array
                ? new StructType().add("element", array.elementType(), array.containsNull())
                : (StructType) nested;
    }

    private static StructType withMember(StructType struct, String name, UnaryOperator<DataType> change) {
        return new StructType(Arrays.stream(struct.fields())
                .map(field -> field.name().equals(name)
                        ? new StructField(name, change.apply(field.dataType()), field.nullable(), field.metadata())
                        : field)
                .toArray(StructField[]::new));
    }

    /** Casts can make two values equal, as those of timestamps and those to floats do. */
    static boolean keepsValuesApart(DataType from, DataType to) {
        return from.equals(to)
                || (SparkTypes.isString(to) && !StoredTypes.isTimestamp(from))
                || (from instanceof NumericType
                        && Cast.canUpCast(from, to)
                        && (to instanceof IntegralType || to instanceof DecimalType));
    }

    private static void requireDistinctFields(TableColumn column) {
        if (StoredTypes.contains(
                column.type(),
                type -> type instanceof StructType struct
                        && Arrays.stream(struct.fieldNames()).distinct().count() < struct.size())) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "two fields in " + column.name() + " would have one name. Choose another name");
        }
    }

    private static String pathOf(ColumnChange change) {
        return String.join(".", change.fieldNames());
    }
}

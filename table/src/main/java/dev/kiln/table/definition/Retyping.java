package dev.kiln.table.definition;

import static java.util.Objects.requireNonNull;

import dev.kiln.error.ErrorCode;
import dev.kiln.table.types.StoredTypes;
import dev.kiln.table.types.Widening;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The types that a rebuild gives some of a table's columns.
 *
 * @param types by physical name
 */
public record Retyping(Map<String, DataType> types) {
    public static final Retyping NONE = new Retyping(Map.of());

    public Retyping {
        types = Map.copyOf(types);
    }

    /** Refuses types that the columns cannot be cast to, and those in which other rows might count. */
    public static Retyping of(StructType asked, TableDefinition table) {
        if (table.isView()) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "the types of a materialized view are those of its query. Change that with CREATE OR REPLACE MATERIALIZED VIEW");
        }
        List<TableColumn> columns = new ColumnFinder(table.columns())
                .findAll("column_types", List.of(asked.fieldNames()), type -> true, "any other column");
        Map<String, DataType> types = new HashMap<>();
        for (TableColumn column : columns) {
            DataType type = asked.fields()[types.size()].dataType();
            requireSafe(column, StoredTypes.erase(type), table);
            types.put(column.physicalName(), type);
        }
        return new Retyping(types);
    }

    /** What has been done to one definition to give the other. */
    public static Retyping between(TableDefinition before, TableDefinition after) {
        Map<String, DataType> had = before.columns().stream()
                .collect(Collectors.toMap(TableColumn::physicalName, TextLengths::declaredType));
        return new Retyping(after.columns().stream()
                .filter(column -> !TextLengths.declaredType(column).equals(had.get(column.physicalName())))
                .collect(Collectors.toMap(TableColumn::physicalName, TextLengths::declaredType)));
    }

    /** Whether a rebuild must convert the rows. It also takes the chance to store altered columns as new ones are. */
    public boolean changes(TableDefinition table) {
        return table.columns().stream()
                .anyMatch(column -> !column.evolution().equals(ColumnEvolution.NONE) || isChanged(column));
    }

    /** The definition in these types and a layout, for parts that are all written anew. */
    public TableDefinition applyTo(TableDefinition table, Layout layout, String lineage) {
        List<TableColumn> columns = table.columns().stream()
                .map(column ->
                        new TableColumn(isChanged(column) ? retyped(column) : column.field(), column.physicalName()))
                .toList();
        TableDefinition.checkColumns(columns);
        columns.forEach(column -> ColumnDefaults.check(column.field()));
        TableDefinition retyped = layout.applyTo(table, columns);
        return retyped.withHistory(new ColumnHistory(
                lineage, table.history().retired(), table.history().formerNames()));
    }

    private boolean isChanged(TableColumn column) {
        DataType type = types.get(column.physicalName());
        return type != null && !type.equals(TextLengths.declaredType(column));
    }

    private StructField retyped(TableColumn column) {
        StructField field = TextLengths.withoutRawType(column.field());
        return new StructField(
                field.name(), requireNonNull(types.get(column.physicalName())), field.nullable(), field.metadata());
    }

    private static void requireSafe(TableColumn column, DataType type, TableDefinition table) {
        if (column.type().equals(type) || Widening.isWider(column.type(), type)) {
            return;
        }
        if (!canConvert(column.type(), type)) {
            throw ErrorCode.UNSUPPORTED_TYPE.error("the column " + column.name() + " cannot be cast from "
                    + column.type().catalogString() + " to " + type.catalogString()
                    + ". Add a column of that type, and fill it with UPDATE");
        }
        if (table.identifiesRowsBy(column) && !ColumnEdit.keepsValuesApart(column.type(), type)) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "two values of the key column " + column.name() + " could become one. " + Alteration.COPY);
        }
        if (table.choosesRowsBy(column)) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    column.name() + " decides which rows count, so it can only be widened. " + Alteration.COPY);
        }
    }

    /** Fields go by name, and one that is new is NULL. */
    private static boolean canConvert(DataType from, DataType to) {
        if (from instanceof StructType old && to instanceof StructType struct) {
            return Arrays.stream(struct.fields())
                    .allMatch(field -> old.getFieldIndex(field.name()).isEmpty()
                            || canConvert(old.apply(field.name()).dataType(), field.dataType()));
        }
        if (from instanceof ArrayType old && to instanceof ArrayType array) {
            return canConvert(old.elementType(), array.elementType());
        }
        if (from instanceof MapType old && to instanceof MapType map) {
            return canConvert(old.keyType(), map.keyType()) && canConvert(old.valueType(), map.valueType());
        }
        return Cast.canAnsiCast(from, to);
    }
}

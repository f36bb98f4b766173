package dev.kiln.table.definition;

import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.table.types.StoredTypes;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The scalar fields of a table's structs, as if they were columns, so that parts can have bounds for them. Their physical
 * names are those of the engine's subcolumns, such as {@code device.f2}.
 */
public final class StructFields {
    /** Statistics are in every log entry. */
    private static final int MOST = 50;

    private final TableColumn column;

    private StructFields(TableColumn column) {
        this.column = column;
    }

    /** The first few, by the names that lead to each. Only MergeTree parts have any. */
    public static Map<List<String>, TableColumn> of(TableDefinition definition) {
        return definition.format().isParquet()
                ? Map.of()
                : definition.columns().stream()
                        .flatMap(StructFields::in)
                        .limit(MOST)
                        .collect(Collectors.toMap(
                                Field::path, Field::column, (first, second) -> first, LinkedHashMap::new));
    }

    /** Those, and any later ones that are keys. */
    public static Map<List<String>, TableColumn> ofScans(TableDefinition definition) {
        List<TableColumn> keys = definition.keys().computed();
        Map<List<String>, TableColumn> fields = new HashMap<>(of(definition));
        if (!keys.isEmpty()) {
            definition.columns().stream()
                    .flatMap(StructFields::in)
                    .filter(field ->
                            keys.contains(field.column()) || keys.contains(KeyExpression.lowerOf(field.column())))
                    .forEach(field -> fields.put(field.path(), field.column()));
        }
        return fields;
    }

    /** @param values the field within the arrays that wrap its structs */
    public record Field(List<String> path, TableColumn column, Expr values) {}

    /** All those of one column. */
    public static Stream<Field> in(TableColumn column) {
        return column.field().dataType() instanceof StructType
                ? new StructFields(column)
                        .in(
                                List.of(column.name()),
                                column.physicalName(),
                                column.reference(),
                                (StructType) column.type(),
                                (StructType) column.storedType(),
                                column.nullable() ? 1 : 0)
                : Stream.empty();
    }

    /** @param wrappers how many of the structs on the way may be NULL, and so are {@linkplain StoredTypes arrays} */
    private Stream<Field> in(
            List<String> names, String physicalName, Expr values, StructType struct, StructType stored, int wrappers) {
        return IntStream.range(0, struct.length()).boxed().flatMap(index -> {
            StructField field = struct.fields()[index];
            StructField twin = stored.fields()[index];
            Expr inner = values instanceof Expr.ColumnRef whole
                    ? whole.subcolumn(twin.name())
                    : Expr.call("tupleElement", values, Literals.number(index + 1L));
            List<String> path =
                    Stream.concat(names.stream(), Stream.of(field.name())).toList();
            String innerName = physicalName + "." + twin.name();
            if (field.dataType() instanceof StructType nested) {
                return in(
                        path,
                        innerName,
                        inner,
                        nested,
                        (StructType) twin.dataType(),
                        wrappers + (field.nullable() ? 1 : 0));
            }
            if (!StoredTypes.isScalar(field.dataType()) || struct.fieldIndex(field.name()) != index) {
                return Stream.empty();
            }
            ColumnEvolution widened = new ColumnEvolution(
                    null,
                    0,
                    column.evolution().widenings().stream()
                            .filter(change ->
                                    innerName.equals(column.physicalName() + "." + String.join(".", change.path())))
                            .toList(),
                    null);
            return Stream.of(new Field(
                    path,
                    new TableColumn(
                            DataTypes.createStructField(String.join(".", path), field.dataType(), true),
                            innerName,
                            field.dataType(),
                            wrappers == 0 ? Expr.call("toNullable", inner) : unwrapped(inner, wrappers),
                            widened),
                    inner));
        });
    }

    private static Expr unwrapped(Expr values, int wrappers) {
        return wrappers == 0
                ? values
                : unwrapped(
                        Expr.call(wrappers == 1 ? "arrayElementOrNull" : "arrayElement", values, Literals.number(1)),
                        wrappers - 1);
    }
}

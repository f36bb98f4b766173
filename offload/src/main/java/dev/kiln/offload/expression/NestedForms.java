package dev.kiln.offload.expression;

import dev.kiln.engine.sql.Expr;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Brings nested values whose types differ in where they may have NULL into one form. */
public final class NestedForms {
    private NestedForms() {}

    /** The values in one form, so that the engine can choose among them or put them together. */
    public static List<Value> alike(List<Value> values) {
        DataType first = values.get(0).type();
        if (!StoredTypes.isNested(first)) {
            return values.stream().map(Value::canonical).toList();
        }
        DataType type = values.stream().allMatch(value -> value.type().equals(first)) ? first : first.asNullable();
        boolean nullable = values.stream().anyMatch(Value::nullable);
        return values.stream().map(value -> conform(value, type, nullable)).toList();
    }

    /** The value as one of a type that has NULLs in at least the same places. */
    public static Value conform(Value value, DataType type, boolean nullable) {
        if (!StoredTypes.isNested(type)) {
            return value.canonical().withNullable(nullable);
        }
        Value inside = Value.of(NestedValues.content(value), value.type(), false);
        Value converted = Value.of(value.expr(), type, value.nullable());
        if (!wrappersOf(value.type()).equals(wrappersOf(type))) {
            converted = NestedValues.nullWith(Value.of(convert(inside, type), type, false), value);
        }
        return nullable ? NestedValues.nullable(converted) : converted;
    }

    private static Expr convert(Value inside, DataType type) {
        if (type instanceof ArrayType array) {
            return NestedValues.map(inside, element -> conform(element, array.elementType(), array.containsNull()))
                    .expr();
        }
        if (type instanceof MapType map) {
            return NestedValues.mapOf(
                            NestedValues.keys(inside),
                            conform(
                                    NestedValues.values(inside),
                                    new ArrayType(map.valueType(), map.valueContainsNull()),
                                    false))
                    .expr();
        }
        StructField[] fields = ((StructType) type).fields();
        return NestedValues.struct(
                        List.of(((StructType) type).fieldNames()),
                        IntStream.range(0, fields.length)
                                .mapToObj(index -> conform(
                                        NestedValues.field(inside, index),
                                        fields[index].dataType(),
                                        fields[index].nullable()))
                                .toList())
                .expr();
    }

    /** For each nested value within the type, whether it has a wrapper. */
    private static List<Boolean> wrappersOf(DataType type) {
        List<Boolean> wrappers = new ArrayList<>();
        for (StructField part : partsOf(type)) {
            if (StoredTypes.isNested(part.dataType())) {
                wrappers.add(part.nullable());
                wrappers.addAll(wrappersOf(part.dataType()));
            }
        }
        return wrappers;
    }

    static StructField[] partsOf(DataType type) {
        StructType none = new StructType();
        if (type instanceof ArrayType array) {
            return none.add("element", array.elementType(), array.containsNull())
                    .fields();
        }
        return (type instanceof MapType map
                        ? none.add("key", map.keyType(), false).add("value", map.valueType(), map.valueContainsNull())
                        : (StructType) type)
                .fields();
    }
}

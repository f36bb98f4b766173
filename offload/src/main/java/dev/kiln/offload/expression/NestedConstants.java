package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;

import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.table.types.StoredTypes;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** Spells constant arrays, maps and structs. */
final class NestedConstants {
    private NestedConstants() {}

    static Value of(@Nullable Object value, DataType type) {
        Declined.unless(
                StoredTypes.canHold(type)
                        && !StoredTypes.contains(
                                type, part -> part instanceof MapType map && !StoredTypes.isScalar(map.keyType())),
                "it has a constant of type " + type.simpleString());
        return Value.of(
                Literals.typed(spell(value, type, value == null), StoredTypes.engineType(type, value == null)),
                type,
                value == null);
    }

    private static Expr spell(@Nullable Object value, DataType type, boolean nullable) {
        if (!StoredTypes.isNested(type)) {
            return Value.constant(value, type).expr();
        }
        if (value == null || (!nullable && value instanceof ArrayData none && none.numElements() == 0)) {
            // Within another array, the engine could not give it its depth.
            return Literals.typed(call("array"), StoredTypes.engineType(type, nullable));
        }
        if (nullable) {
            return call("array", spell(value, type, false));
        }
        StructField[] parts = NestedForms.partsOf(type);
        if (value instanceof MapData map) {
            return new Expr.Call(
                    "map",
                    IntStream.range(0, 2 * map.numElements())
                            .mapToObj(index -> spell(
                                    index % 2 == 0 ? map.keyArray() : map.valueArray(), index / 2, parts[index % 2]))
                            .toList());
        }
        return value instanceof ArrayData array
                ? new Expr.Call(
                        "array",
                        IntStream.range(0, array.numElements())
                                .mapToObj(index -> spell(array, index, parts[0]))
                                .toList())
                : new Expr.Call(
                        "tuple",
                        IntStream.range(0, parts.length)
                                .mapToObj(index -> spell((InternalRow) value, index, parts[index]))
                                .toList());
    }

    private static Expr spell(SpecializedGetters values, int index, StructField part) {
        return spell(
                values.isNullAt(index) ? null : values.get(index, part.dataType()), part.dataType(), part.nullable());
    }
}

package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;
import static java.util.Objects.requireNonNull;

import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Arrays, maps and structs. One that may be NULL is in a wrapper, an array of one element or none: see {@link StoredTypes}.
 * A value's type says which of the values within it have a wrapper.
 */
public final class NestedValues {
    private NestedValues() {}

    /** In the nullable form. */
    public static Value nullable(Value value) {
        return value.nullable() || !StoredTypes.isNested(value.type())
                ? value.withNullable(true)
                : value.withExpr(call("array", value.expr())).withNullable(true);
    }

    /** The value, but NULL wherever one of the sources is. */
    static Value nullWith(Value value, Value... sources) {
        List<Expr> nulls = Stream.of(sources)
                .filter(Value::nullable)
                .map(Value::isNull)
                .distinct()
                .toList();
        return nulls.isEmpty() ? value : nullWhere(value, Expr.or(nulls));
    }

    /** Takes a value of any type, and a condition that is never NULL. */
    static Value nullWhere(Value value, Expr isNull) {
        if (!StoredTypes.isNested(value.type())) {
            return value.withExpr(call("if", isNull, Literals.nullOf(value.engineType()), value.expr()))
                    .withNullable(true);
        }
        Expr present = call("not", isNull);
        return value.nullable()
                ? value.withExpr(call(
                        "arrayResize",
                        value.expr(),
                        call("length", value.expr()).infix("*", present)))
                : value.withExpr(call("arrayResize", call("array", value.expr()), present))
                        .withNullable(true);
    }

    static Expr isNull(Value value) {
        if (!value.nullable()) {
            return Literals.FALSE;
        }
        return isWrapping(value.expr())
                ? value.expr().arguments().get(1).arguments().get(0)
                : call("empty", value.expr());
    }

    /** Without its wrapper. What stands for NULL is unspecified. */
    static Expr content(Value value) {
        return value.nullable() && isWrapping(value.expr())
                ? value.expr().arguments().get(0).arguments().get(0)
                : contentOrEmpty(value);
    }

    /** Without its wrapper, and empty for NULL. */
    static Expr contentOrEmpty(Value value) {
        if (!value.nullable()) {
            return value.expr();
        }
        // Flattening copies nothing, but goes through every level.
        return value.type() instanceof ArrayType array && !StoredTypes.isNested(array.elementType())
                ? call("arrayFlatten", value.expr())
                : call("arrayElement", value.expr(), number(1));
    }

    /** An element of the array, given as the engine holds it. */
    static Value element(Value array, Expr element) {
        ArrayType type = arrayType(array);
        return Value.of(element, type.elementType(), type.containsNull() || type.elementType() instanceof NullType);
    }

    /** The element at a position from 1, or from the end if it is negative. NULL if there is none, as at 0. */
    static Value at(Value array, Expr position) {
        Expr elements = contentOrEmpty(array);
        Value found = element(array, call("arrayElement", elements, position));
        if (!StoredTypes.isNested(found.type())) {
            return found.withExpr(call("arrayElementOrNull", elements, position))
                    .withNullable(true);
        }
        return found.nullable() ? found : nullWhere(found, isBeyond(elements, position));
    }

    static Expr isBeyond(Expr elements, Expr position) {
        return Expr.or(
                List.of(position.infix("=", number(0)), call("abs", position).infix(">", call("length", elements))));
    }

    /** The number of elements of an array or a map. Of a stored column, the engine reads only that. */
    static Expr length(Value collection) {
        if (collection.nullable()
                && isStored(collection.expr())
                && collection.expr() instanceof Expr.ColumnRef column
                && column.path().isEmpty()) {
            return call("arrayElement", column.subcolumn("size1"), number(1));
        }
        return call("length", content(collection));
    }

    /** The indexes of an array's elements, from 0. */
    static Value indexes(Value array) {
        return Value.of(
                call("CAST", call("range", call("length", content(array))), string("Array(Int32)")),
                new ArrayType(DataTypes.IntegerType, false),
                false);
    }

    /** An array, without a wrapper, of elements like this one. */
    static Value arrayOf(Expr elements, Value like) {
        return Value.of(elements, new ArrayType(like.type(), like.nullable()), false);
    }

    /** The array of a function of each element. It is NULL where the array is. */
    static Value map(Value array, UnaryOperator<Value> function) {
        AtomicReference<@Nullable Value> like = new AtomicReference<>();
        Expr mapped = Lambdas.map(content(array), element -> {
            Value result = function.apply(element(array, element));
            like.set(result);
            return member(result);
        });
        return nullWith(arrayOf(mapped, requireNonNull(like.get())), array);
    }

    /** The same array with other elements. */
    static Value withElements(Value array, Expr elements, Value... others) {
        return nullWith(
                Value.of(elements, array.type(), false),
                Stream.concat(Stream.of(array), Stream.of(others)).toArray(Value[]::new));
    }

    public static Value field(Value struct, int index) {
        StructField field = ((StructType) struct.type()).fields()[index];
        boolean mayBeNull = field.nullable() || field.dataType() instanceof NullType;
        Expr values = select(struct.expr(), index);
        if (!struct.nullable()) {
            return Value.of(values, field.dataType(), mayBeNull);
        }
        if (StoredTypes.isNested(field.dataType())) {
            return Value.of(mayBeNull ? call("arrayElement", values, number(1)) : values, field.dataType(), true);
        }
        return Value.of(call("arrayElementOrNull", values, number(1)), field.dataType(), true);
    }

    /** One field of each of an array's structs. */
    static Value fields(Value array, int index) {
        ArrayType type = arrayType(array);
        StructField field = ((StructType) type.elementType()).fields()[index];
        // With the field selected first, no other is read.
        Value narrowed =
                Value.of(select(content(array), index), new ArrayType(field.dataType(), field.nullable()), false);
        if (!type.containsNull()) {
            return nullWith(narrowed, array);
        }
        Expr unwrapped = Lambdas.map(
                narrowed.expr(),
                wrapper -> !StoredTypes.isNested(field.dataType())
                        ? call("arrayElementOrNull", wrapper, number(1))
                        : field.nullable() ? call("arrayElement", wrapper, number(1)) : wrapper);
        return nullWith(Value.of(unwrapped, new ArrayType(field.dataType(), true), false), array);
    }

    public static Value struct(List<String> names, List<Value> fields) {
        Declined.unless(!fields.isEmpty(), "it has a struct with no field");
        StructField[] types = IntStream.range(0, fields.size())
                .mapToObj(index -> DataTypes.createStructField(
                        names.get(index),
                        fields.get(index).type(),
                        fields.get(index).nullable()))
                .toArray(StructField[]::new);
        return Value.of(
                new Expr.Call("tuple", fields.stream().map(NestedValues::member).toList()),
                new StructType(types),
                false);
    }

    static Value keys(Value map) {
        return side(map, 0, "keys", "mapKeys", new ArrayType(((MapType) map.type()).keyType(), false));
    }

    static Value values(Value map) {
        MapType type = (MapType) map.type();
        return side(map, 1, "values", "mapValues", new ArrayType(type.valueType(), type.valueContainsNull()));
    }

    /** A map's keys and values, as an array of structs. */
    static Value entries(Value map) {
        MapType type = (MapType) map.type();
        StructType entry = new StructType()
                .add("key", type.keyType(), false)
                .add("value", type.valueType(), type.valueContainsNull());
        return nullWith(
                Value.of(
                        call("arrayZip", content(keys(map)), content(values(map))), new ArrayType(entry, false), false),
                map);
    }

    /** A map without a wrapper, from the contents of two arrays of one length. No key may be NULL. */
    static Value mapOf(Value keys, Value values) {
        ArrayType ofKeys = arrayType(keys);
        ArrayType ofValues = arrayType(values);
        Expr present = StoredTypes.isNested(ofKeys.elementType())
                ? content(keys)
                : Lambdas.map(content(keys), key -> call("assumeNotNull", key));
        return Value.of(
                call("mapFromArrays", present, content(values)),
                new MapType(ofKeys.elementType(), ofValues.elementType(), ofValues.containsNull()),
                false);
    }

    /** As a part of a nested value, where a scalar has exactly its type and no dictionary. */
    public static Expr member(Value value) {
        if (StoredTypes.isNested(value.type())) {
            return value.expr();
        }
        boolean mayBeNull = value.nullable() || value.type() instanceof NullType;
        return call(
                "CAST",
                mayBeNull ? value.expr() : call("assumeNotNull", value.expr()),
                string(StoredTypes.engineType(value.type(), mayBeNull).sql()));
    }

    static ArrayType arrayType(Value array) {
        if (array.type() instanceof ArrayType type) {
            return type;
        }
        throw new Declined("it works on a value of type " + array.type().simpleString());
    }

    /** A field of the tuples within any number of arrays. Of a stored column, the engine then reads no other. */
    private static Expr select(Expr tuples, int index) {
        if (isStored(tuples)) {
            return ((Expr.ColumnRef) tuples).subcolumn(EngineType.TupleOf.fieldName(index));
        }
        if (isCallOf("arrayElement", tuples)) {
            return call(
                    "arrayElement",
                    select(tuples.arguments().get(0), index),
                    tuples.arguments().get(1));
        }
        return isCallOf("tuple", tuples)
                ? tuples.arguments().get(index)
                : call("tupleElement", tuples, number(index + 1L));
    }

    private static Value side(Value map, int argument, String subcolumn, String function, ArrayType type) {
        if (isStored(map.expr())) {
            return Value.of(((Expr.ColumnRef) map.expr()).subcolumn(subcolumn), type, map.nullable());
        }
        if (map.nullable() && !isWrapping(map.expr())) {
            return Value.of(Lambdas.map(map.expr(), each -> call(function, each)), type, true);
        }
        Expr entries = content(map);
        return nullWith(
                Value.of(
                        isCallOf("mapFromArrays", entries)
                                ? entries.arguments().get(argument)
                                : call(function, entries),
                        type,
                        false),
                map);
    }

    /** The columns of subqueries start with an underscore. */
    private static boolean isStored(Expr expr) {
        return expr instanceof Expr.ColumnRef column && !column.name().startsWith("_");
    }

    private static boolean isWrapping(Expr expr) {
        return isCallOf("arrayResize", expr)
                && isCallOf("array", expr.arguments().get(0))
                && isCallOf("not", expr.arguments().get(1));
    }

    private static boolean isCallOf(String function, Expr expr) {
        return expr instanceof Expr.Call call && call.function().equals(function);
    }
}

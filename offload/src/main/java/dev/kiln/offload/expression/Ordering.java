package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.string;

import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.table.types.StoredTypes;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;

/** Keys that the engine compares and sorts as Spark does their values, in which NULL is the least and NaN the greatest. */
public final class Ordering {
    private Ordering() {}

    /** It is never NULL, and has no NULL or NaN within it. */
    public static Expr key(Value value) {
        return key(value, UnaryOperator.identity());
    }

    /** As {@link #key}, and of one type for any two values of a type, whichever of their parts may be NULL. */
    public static Expr commonKey(Value value) {
        return key(NestedValues.nullable(value), NestedValues::nullable);
    }

    private static Expr key(Value value, UnaryOperator<Value> parts) {
        return value.nullable() ? keyOfNullable(value, parts) : keyOfPresent(value, parts);
    }

    /** As {@link #commonKey}, and unspecified for NULL. */
    public static Expr keyOfPresent(Value value) {
        return keyOfPresent(value, NestedValues::nullable);
    }

    private static Expr keyOfPresent(Value value, UnaryOperator<Value> parts) {
        if (!StoredTypes.isNested(value.type())) {
            return ofScalar(value, call("assumeNotNull", value.canonical().expr()));
        }
        Value inside = Value.of(NestedValues.content(value), value.type(), false);
        if (value.type() instanceof StructType struct) {
            return new Expr.Call(
                    "tuple",
                    IntStream.range(0, struct.length())
                            .mapToObj(index -> key(parts.apply(NestedValues.field(inside, index)), parts))
                            .toList());
        }
        return Lambdas.map(inside.expr(), element -> key(parts.apply(NestedValues.element(inside, element)), parts));
    }

    /** Whether values that the engine finds equal, as it hashes them, are just those that Spark does. */
    public static boolean hashesAlike(DataType type) {
        return !StoredTypes.contains(type, part -> StoredTypes.isFloating(part) || part instanceof MapType);
    }

    private static Expr keyOfNullable(Value value, UnaryOperator<Value> parts) {
        if (StoredTypes.isNested(value.type())) {
            return Lambdas.map(value.expr(), inside -> keyOfPresent(Value.of(inside, value.type(), false), parts));
        }
        Expr scalar = value.canonical().expr();
        Expr zero = call(
                "defaultValueOfTypeName",
                string(StoredTypes.engineType(value.type()).sql()));
        return call("tuple", call("isNotNull", scalar), ofScalar(value, call("ifNull", scalar, zero)));
    }

    private static Expr ofScalar(Value value, Expr present) {
        if (!StoredTypes.isFloating(value.type())) {
            return present;
        }
        Expr isNaN = call("isNaN", present);
        Expr zero = Literals.floating(0, EngineType.Plain.FLOAT64);
        return call("tuple", isNaN, call("if", isNaN, zero, present.infix("+", zero)));
    }
}

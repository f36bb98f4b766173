package dev.kiln.offload.expression;

import static java.util.Objects.requireNonNull;

import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.ValueStats;
import dev.kiln.table.types.ScalarValues;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NullType;
import org.jspecify.annotations.Nullable;

/**
 * An expression for the engine, with what is known of its values. The knowledge starts from the log's statistics, and
 * is what proves that nothing overflows or is NaN.
 *
 * @param type the erased Spark type
 * @param engineType that of {@code type}, except that a decimal may be held in another width
 * @param nullable whether it may be NULL; for a nested type, whether it is in the nullable form
 * @param range always known for exact numbers, dates and timestamps. For floating point it is rough, and known only
 *     when no value is NaN or infinite
 */
public record Value(
        Expr expr,
        DataType type,
        EngineType engineType,
        boolean nullable,
        @Nullable Range range) {
    public Value {
        // The engine keeps a zero in the place of a NULL, and computes with it.
        range = nullable && range != null ? range.union(Range.of(0, 0)) : range;
    }

    /** A value of which only the type is known. */
    public static Value of(Expr expr, DataType type, boolean nullable) {
        return new Value(expr, type, StoredTypes.engineType(type), nullable, Range.ofType(type));
    }

    /** A column of the given parts. */
    public static Value of(TableColumn column, List<Part> parts) {
        Value declared = of(column.reference(), column.type(), column.nullable() || column.type() instanceof NullType);
        ValueStats stats = StoredTypes.isScalar(column.type())
                ? Part.statsOf(column, parts).orElse(null)
                : null;
        if (stats == null) {
            return declared;
        }
        Value counted = declared.withNullable(stats.nulls() > 0);
        if (!isMeasurable(column.type())) {
            return counted;
        }
        return stats.min() != null && stats.max() != null
                ? counted.withRange(Range.between(stats.min(), stats.max()))
                : stats.isAllNull() ? counted.withRange(Range.of(0, 0)) : counted;
    }

    public static Value constant(@Nullable Object value, DataType type) {
        if (StoredTypes.isNested(type)) {
            return NestedConstants.of(value, type);
        }
        Declined.unless(
                StoredTypes.isScalar(type) || type instanceof NullType,
                "it has a constant of type " + type.simpleString());
        Declined.unless(
                !(type instanceof DecimalType decimal && decimal.scale() < 0), "it has a decimal of negative scale");
        if (value == null) {
            Value none = of(Literals.nullOf(StoredTypes.engineType(type)), type, true);
            return isMeasurable(type) ? none.withRange(Range.of(0, 0)) : none;
        }
        Value constant = of(ScalarValues.literal(value, type), type, false);
        boolean finite = !StoredTypes.isFloating(type) || Double.isFinite(((Number) value).doubleValue());
        return isMeasurable(type) && finite ? constant.withRange(Range.between(value, value)) : constant;
    }

    static Value truth(Expr expr, boolean nullable) {
        return of(expr, DataTypes.BooleanType, nullable);
    }

    /** The range that holds all of these, if each has one. */
    public static @Nullable Range rangeOver(List<Value> values) {
        return values.stream().allMatch(value -> value.range != null)
                ? values.stream().map(Value::bounds).reduce(Range::union).orElseThrow()
                : null;
    }

    /** The range of an exact number, a date or a timestamp. */
    public Range bounds() {
        return requireNonNull(range);
    }

    public boolean mayBeNaN() {
        return StoredTypes.isFloating(type) && range == null;
    }

    /** The range of a floating-point number is too rough to tell for the very smallest. */
    boolean mayBeZero() {
        return range == null || range.nearestToZero().floatValue() < Float.MIN_NORMAL;
    }

    boolean isNonZeroConstant() {
        return expr instanceof Expr.Constant && !mayBeZero();
    }

    public Expr isNull() {
        return StoredTypes.isNested(type) ? NestedValues.isNull(this) : Expr.call("isNull", expr);
    }

    /** Declines arrays, maps and structs. */
    public Value scalar() {
        Declined.unless(StoredTypes.isScalar(type), "it works on a value of type " + type.simpleString());
        return this;
    }

    /** The value in exactly the engine's type for its Spark type. */
    public Value canonical() {
        return type instanceof DecimalType decimal
                ? Decimals.inWidth(this, (EngineType.DecimalOf) StoredTypes.engineType(decimal))
                : this;
    }

    /** A function that uses this value many times. If that is long, it is spelt only once. */
    Value sharing(UnaryOperator<Value> function) {
        AtomicReference<@Nullable Value> result = new AtomicReference<>();
        Expr shared = Lambdas.sharing(
                expr,
                same -> requireNonNull(result.updateAndGet(none -> function.apply(withExpr(same))))
                        .expr());
        return requireNonNull(result.get()).withExpr(shared);
    }

    public Value withExpr(Expr other) {
        return new Value(other, type, engineType, nullable, range);
    }

    public Value withNullable(boolean mayBeNull) {
        return new Value(expr, type, engineType, mayBeNull, range);
    }

    public Value withRange(@Nullable Range bounds) {
        return new Value(expr, type, engineType, nullable, bounds);
    }

    private static boolean isMeasurable(DataType type) {
        return Range.ofType(type) != null || StoredTypes.isFloating(type);
    }
}

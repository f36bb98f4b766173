package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;

import dev.kiln.compat.SparkTypes;
import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.FractionalType;

/** Arithmetic on 64-bit integers that keeps track of bounds, and checks its operands where it might overflow. */
record Whole(Expr expr, Range range, boolean nullable) {
    /** Some 27,000 years either side of 1970, which leaves room to compute with their microseconds. */
    private static final long MOST_DAYS = 10_000_000;

    Whole {
        Declined.unless(range.fits(DataTypes.LongType), "the columns' bounds do not rule out an overflow");
    }

    static Whole of(long constant) {
        return new Whole(Literals.integer(constant, EngineType.Plain.INT64), Range.of(constant, constant), false);
    }

    /** An integer, the days of a date, or the microseconds of a timestamp or an interval. */
    static Whole of(Value value) {
        String function = StoredTypes.isTimestamp(value.type()) ? "toUnixTimestamp64Micro" : "toInt64";
        Declined.unless(
                !(value.type() instanceof FractionalType) && value.range() != null,
                "it works on a value of type " + value.type().simpleString());
        Whole whole = new Whole(call(function, value.expr()), value.bounds(), value.nullable());
        if (!SparkTypes.isDatetime(value.type())) {
            return whole;
        }
        return whole.assuming(value.type() instanceof DateType ? MOST_DAYS : MOST_DAYS * Dates.MICROS_PER_DAY);
    }

    long min() {
        return range.min().longValueExact();
    }

    long max() {
        return range.max().longValueExact();
    }

    /** The result of some function of this number. */
    Whole derive(Expr integer, long min, long max) {
        return new Whole(call("toInt64", integer), Range.of(min, max), nullable);
    }

    /** The same number, with bounds that follow from what it means. */
    Whole within(long min, long max) {
        return new Whole(expr, range.clampedTo(Range.of(min, max)), nullable);
    }

    /** See {@link Value#sharing}. */
    Value sharing(Function<Whole, Value> function) {
        return Value.of(expr, DataTypes.LongType, nullable)
                .sharing(same -> function.apply(new Whole(same.expr(), range, nullable)));
    }

    /** The same number, checked to be of at most some magnitude unless its bounds say so. */
    Whole assuming(long magnitude) {
        Range room = Range.of(-magnitude, magnitude);
        if (range.isWithin(room)) {
            return this;
        }
        // Functions further on may throw at other numbers, also under a NULL or in a row that is then dropped.
        Expr clamped = Lambdas.sharing(
                expr,
                number -> new Expr.Check(
                        number.infix("*", call("not", Doubts.outside(number, room))),
                        Doubts.outside(number, room),
                        "a time or a number is extremely large",
                        true,
                        null));
        return new Whole(clamped, range.union(Range.of(0, 0)).clampedTo(room), nullable);
    }

    /** Rounds towards zero. Takes a positive divisor. */
    Whole dividedBy(long divisor) {
        return derive(call("intDiv", expr, of(divisor).expr), min() / divisor, max() / divisor);
    }

    Whole plus(long constant) {
        return constant == 0 ? this : plus(of(constant));
    }

    Whole plus(Whole other) {
        Range sum = range.plus(other.range);
        return sum.fits(DataTypes.LongType)
                ? combine("+", other, sum)
                : assuming(Long.MAX_VALUE / 2).plus(other.assuming(Long.MAX_VALUE / 2));
    }

    Whole minus(Whole other) {
        Range difference = range.plus(other.range.negate());
        return difference.fits(DataTypes.LongType)
                ? combine("-", other, difference)
                : assuming(Long.MAX_VALUE / 2).minus(other.assuming(Long.MAX_VALUE / 2));
    }

    Whole times(long constant) {
        Range factor = Range.of(constant, constant);
        Whole small =
                range.times(factor).fits(DataTypes.LongType) ? this : assuming(Long.MAX_VALUE / 4 / Math.abs(constant));
        return constant == 1 ? this : small.combine("*", of(constant), small.range.times(factor));
    }

    /** Takes a positive divisor. The engine's division rounds towards zero. */
    Whole floorDiv(long divisor) {
        if (divisor == 1) {
            return this;
        }
        Range quotient = Range.of(Math.floorDiv(min(), divisor), Math.floorDiv(max(), divisor));
        Expr by = of(divisor).expr;
        if (min() >= 0) {
            return new Whole(call("intDiv", expr, by), quotient, nullable);
        }
        if (min() > Long.MIN_VALUE / 4 && max() < Long.MAX_VALUE / 4) {
            long least = Math.floorDiv(min(), divisor);
            return plus(-least * divisor).floorDiv(divisor).plus(least);
        }
        return new Whole(
                call("intDiv", expr, by).infix("-", expr.infix("%", by).infix("<", number(0))), quotient, nullable);
    }

    /** Takes a positive divisor. */
    Whole floorMod(long divisor) {
        return min() >= 0 && max() < divisor
                ? this
                : derive(call("positiveModulo", expr, of(divisor).expr), 0, divisor - 1);
    }

    /** Rounds down to a multiple. */
    Whole floorTo(long unit) {
        return floorDiv(unit).times(unit);
    }

    /** The lesser of the two, and NULL if either is. */
    Whole least(Whole other) {
        return extreme("least", other, Range.of(Math.min(min(), other.min()), Math.min(max(), other.max())));
    }

    Whole greatest(Whole other) {
        return extreme("greatest", other, Range.of(Math.max(min(), other.min()), Math.max(max(), other.max())));
    }

    /** This number where the test holds, else the other. */
    Whole where(Expr test, Whole otherwise) {
        return new Whole(
                call("if", test, expr, otherwise.expr), range.union(otherwise.range), nullable || otherwise.nullable);
    }

    /** As an integer, a date or a timestamp. Like Spark's, an integer or a date that does not fit wraps around. */
    Value as(DataType type) {
        if (StoredTypes.isTimestamp(type)) {
            return Value.of(call("fromUnixTimestamp64Micro", expr), type, nullable)
                    .withRange(range);
        }
        if (type instanceof DateType) {
            Value days = as(DataTypes.IntegerType);
            return Value.of(Literals.date(0).infix("+", days.expr()), type, nullable)
                    .withRange(days.range());
        }
        boolean widened = expr instanceof Expr.Call call && call.function().equals("toInt64") && range.fits(type);
        return ArithmeticRules.integer(widened ? expr.arguments().get(0) : expr, type, range, nullable, true);
    }

    private Whole extreme(String function, Whole other, Range bounds) {
        // The engine's functions pass over a NULL.
        Expr extreme = call(function, expr, other.expr);
        for (Whole operand : List.of(this, other)) {
            extreme = operand.nullable ? Guards.nullUnless(call("isNotNull", operand.expr), extreme) : extreme;
        }
        return new Whole(extreme, bounds, nullable || other.nullable);
    }

    private Whole combine(String operator, Whole other, Range bounds) {
        return new Whole(expr.infix(operator, other.expr), bounds, nullable || other.nullable);
    }
}

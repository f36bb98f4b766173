package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;

import dev.kiln.engine.sql.EngineType.DecimalOf;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;

/** Decimal values in the narrowest width that their ranges allow. The engine neither rounds nor reports overflow as Spark does. */
final class Decimals {

    /** The widest is only for steps on the way to a result. */
    private static final List<Integer> PRECISIONS = List.of(Decimal.MAX_LONG_DIGITS(), DecimalType.MAX_PRECISION(), 76);

    private Decimals() {}

    /** The engine's type with this scale that holds every value of the ranges. */
    static DecimalOf holding(int scale, Range... ranges) {
        for (int precision : PRECISIONS) {
            Range room = Range.ofDigits(precision, scale);
            if (scale <= precision && Arrays.stream(ranges).allMatch(range -> range.isWithin(room))) {
                return new DecimalOf(precision, scale);
            }
        }
        throw new Declined("a decimal calculation may need more than 76 digits");
    }

    static int scale(Value value) {
        return value.engineType() instanceof DecimalOf decimal ? decimal.scale() : 0;
    }

    /** Converts an integer or a decimal that is known to fit, cutting off any digits beyond the scale. */
    static Value inWidth(Value value, DecimalOf target) {
        if (value.engineType() instanceof DecimalOf held
                && held.width() == target.width()
                && held.scale() == target.scale()) {
            return value;
        }
        Expr converted = call("toDecimal" + bits(target), value.expr(), number(target.scale()));
        return new Value(converted, value.type(), target, value.nullable(), value.range());
    }

    /** The digits of an integer or a decimal, as an integer as wide as the given type. */
    static Expr unscaled(Value value, DecimalOf wide) {
        if (!(value.engineType() instanceof DecimalOf held)) {
            return call("toInt" + bits(wide), value.expr());
        }
        Expr digits = call("reinterpretAsInt" + bits(held), value.expr());
        return held.width() == wide.width() ? digits : call("toInt" + bits(wide), digits);
    }

    /** The digits at a scale that is no less than the value's own. */
    static Expr unscaled(Value value, DecimalOf wide, int scale) {
        Expr digits = unscaled(value, wide);
        return scale == scale(value)
                ? digits
                : digits.infix("*", Literals.integer(BigInteger.TEN.pow(scale - scale(value)), wide.width()));
    }

    /** Takes an integer as wide as the type. */
    static Value ofUnscaled(Expr digits, DecimalOf held, boolean nullable, Range range) {
        return new Value(
                call("reinterpret", digits, string(held.sql())), DecimalType.SYSTEM_DEFAULT(), held, nullable, range);
    }

    /** An exact value as Spark's type, rounded half up. An overflow is NULL, or else an error. */
    static Value as(Value exact, DecimalType type, boolean nullOnOverflow) {
        Declined.unless(type.scale() >= 0, "it has a decimal of negative scale");
        Value scaled = exact;
        if (!exact.bounds().rounded(type.scale()).fits(type)) {
            scaled = nullBeyond(exact, type);
            if (!nullOnOverflow) {
                scaled = Doubts.raising(scaled, exceeds(exact, roomIn(type, scale(exact))), Doubts.OVERFLOW);
            }
        }
        if (type.scale() < scale(exact)) {
            scaled = rounded(scaled, type.scale(), RoundingMode.HALF_UP);
        }
        Range range = scaled.bounds().rounded(type.scale());
        if (!(scaled.engineType() instanceof DecimalOf held
                && held.scale() == type.scale()
                && held.precision() <= DecimalType.MAX_PRECISION())) {
            scaled = inWidth(scaled, holding(type.scale(), range));
        }
        return new Value(scaled.expr(), type, scaled.engineType(), scaled.nullable(), range);
    }

    /** Rounds to some places, which may be negative, and keeps the scale. */
    static Value rounded(Value exact, int places, RoundingMode mode) {
        String function =
                switch (mode) {
                    case HALF_UP -> "round";
                    case HALF_EVEN -> "roundBankers";
                    case FLOOR -> "floor";
                    case CEILING -> "ceil";
                    default -> throw new IllegalArgumentException("Spark never rounds " + mode);
                };
        Range range = exact.bounds().rounded(places, mode);
        // Rounding up can add a digit, and the engine needs room for the unit to which it rounds.
        Range unit = Range.of(0, 1).movePoint(-places);
        Value roomy = inWidth(exact, holding(scale(exact), exact.bounds(), range, unit));
        return roomy.withExpr(call(function, roomy.expr(), number(places))).withRange(range);
    }

    /** The quotient, cut off after some places; NULL where the divisor is zero. */
    static Value quotient(Value dividend, Value divisor, int places) {
        int dividendScale = Math.max(scale(dividend), places + scale(divisor));
        int divisorScale = dividendScale - places;
        BigDecimal least = divisor.bounds().nearestToZero().max(BigDecimal.ONE.movePointLeft(scale(divisor)));
        Range range = Range.around(dividend.bounds().magnitude().divide(least, places, RoundingMode.DOWN));
        DecimalOf held = holding(
                places,
                dividend.bounds().movePoint(dividendScale - places),
                divisor.bounds().movePoint(divisorScale - places));
        Expr digits = unscaled(dividend, held, dividendScale);
        return divided(
                dividend,
                divisor,
                unscaled(divisor, held, divisorScale),
                by -> call("intDiv", digits, by),
                held,
                range);
    }

    /** The remainder, which has the sign of the dividend; NULL where the divisor is zero. */
    static Value remainder(Value dividend, Value divisor, BinaryOperator<Expr> modulo) {
        int scale = Math.max(scale(dividend), scale(divisor));
        DecimalOf held = holding(scale, dividend.bounds(), divisor.bounds().times(Range.of(2, 2)));
        Declined.unless(
                held.precision() <= DecimalType.MAX_PRECISION(),
                "Spark may fail to take the remainder of so long a decimal");
        Expr digits = unscaled(dividend, held, scale);
        return divided(
                dividend,
                divisor,
                unscaled(divisor, held, scale),
                by -> call("toInt" + bits(held), modulo.apply(digits, by)),
                held,
                Range.around(divisor.bounds().magnitude()));
    }

    private static Value divided(
            Value dividend, Value divisor, Expr by, UnaryOperator<Expr> division, DecimalOf held, Range range) {
        return divisor.isNonZeroConstant()
                ? ofUnscaled(division.apply(by), held, dividend.nullable(), range)
                : ofUnscaled(
                        Guards.dividing(by, division),
                        held,
                        dividend.nullable() || divisor.nullable() || divisor.mayBeZero(),
                        range);
    }

    /** Whether a value is outside a range that is symmetric about zero. */
    static Expr exceeds(Value exact, Range allowed) {
        DecimalOf held = holding(scale(exact), exact.bounds());
        return call("abs", unscaled(exact, held))
                .infix(">", Literals.integer(allowed.max().unscaledValue(), held.width()));
    }

    /** NULL for the values that will not fit the type once they are rounded to it. */
    private static Value nullBeyond(Value exact, DecimalType type) {
        Range allowed = roomIn(type, scale(exact));
        DecimalOf held = holding(scale(exact), exact.bounds());
        return ofUnscaled(
                Guards.nullUnless(call("not", exceeds(exact, allowed)), unscaled(exact, held)),
                held,
                true,
                exact.bounds().clampedTo(allowed));
    }

    /** The values of some scale that fit the type once they are rounded to it. */
    private static Range roomIn(DecimalType type, int scale) {
        BigDecimal firstTooLarge = Range.ofDigits(type.precision(), type.scale())
                .max()
                .add(BigDecimal.valueOf(5, type.scale() + 1))
                .setScale(scale, RoundingMode.CEILING);
        return Range.around(firstTooLarge.subtract(BigDecimal.ONE.movePointLeft(scale)));
    }

    private static int bits(DecimalOf type) {
        return type.width() * Byte.SIZE;
    }
}

package dev.kiln.offload.expression;

import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.engine.sql.EngineType.DecimalOf;
import dev.kiln.engine.sql.Expr;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.CheckOverflow;
import org.apache.spark.sql.catalyst.expressions.CheckOverflowInSum;
import org.apache.spark.sql.catalyst.expressions.DecimalDivideWithOverflowCheck;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.MakeDecimal;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;

/** Arithmetic on decimals. Spark cuts off digits only beyond the one that decides its rounding, so its results are the exact ones, rounded half up. */
public final class DecimalRules {
    static final List<ExpressionRule<?>> ALL = List.of(
            ExpressionRule.unary(UnscaledValue.class, DecimalRules::unscaled),
            rule(MakeDecimal.class, DecimalRules::make),
            rule(
                    CheckOverflow.class,
                    (check, translator) ->
                            Decimals.as(translator.translate(check.child()), check.dataType(), check.nullOnOverflow())),
            rule(
                    CheckOverflowInSum.class,
                    (check, translator) -> Decimals.as(
                            sum(check.child(), check.nullOnOverflow(), translator),
                            check.dataType(),
                            check.nullOnOverflow())),
            rule(
                    DecimalDivideWithOverflowCheck.class,
                    (mean, translator) -> divide(
                            sum(mean.left(), mean.nullOnOverflow(), translator),
                            translator.translate(mean.right()),
                            mean.dataType(),
                            mean.nullOnOverflow())));

    private DecimalRules() {}

    /**
     * Spark's average of decimals; NULL where the count is zero.
     *
     * @param terms the bounds of what was summed, which are also those of the average
     */
    public static Value average(Value sum, Value count, Range terms, DecimalType type, boolean nullOnOverflow) {
        return Decimals.as(
                Decimals.quotient(sum, count, type.scale() + 1).withRange(terms.union(Range.of(0, 0))),
                type,
                nullOnOverflow);
    }

    /** Takes decimals or integers, and gives NULL where the divisor is zero. */
    static Value divide(Value dividend, Value divisor, DecimalType type, boolean nullOnOverflow) {
        Declined.unless(type.scale() >= 0, "it has a decimal of negative scale");
        return Decimals.as(Decimals.quotient(dividend, divisor, type.scale() + 1), type, nullOnOverflow);
    }

    /** A sum, difference or product with all its digits. */
    static Value exact(Value left, String operator, Value right, Range range) {
        int leftScale = Decimals.scale(left);
        int rightScale = Decimals.scale(right);
        DecimalOf result = operator.equals("*")
                ? Decimals.holding(
                        leftScale + rightScale,
                        range,
                        left.bounds().movePoint(-rightScale),
                        right.bounds().movePoint(-leftScale))
                : Decimals.holding(Math.max(leftScale, rightScale), range, left.bounds(), right.bounds());
        Expr expr = Decimals.inWidth(left, new DecimalOf(result.precision(), leftScale))
                .expr()
                .infix(
                        operator,
                        Decimals.inWidth(right, new DecimalOf(result.precision(), rightScale))
                                .expr());
        return new Value(expr, left.type(), result, left.nullable() || right.nullable(), range);
    }

    /** Spark marks a sum that has overflowed with a NULL. */
    private static Value sum(Expression sum, boolean nullOnOverflow, Translator translator) {
        Value value = translator.translate(sum);
        return nullOnOverflow || !value.nullable() ? value : Doubts.raising(value, value.isNull(), Doubts.OVERFLOW);
    }

    private static Value unscaled(Value decimal) {
        int scale = Decimals.scale(decimal);
        return Value.of(
                        Decimals.unscaled(decimal, new DecimalOf(Decimal.MAX_LONG_DIGITS(), scale)),
                        DataTypes.LongType,
                        decimal.nullable())
                .withRange(decimal.bounds().movePoint(scale));
    }

    private static Value make(MakeDecimal make, Translator translator) {
        Value unscaled = translator.translate(make.child());
        Declined.unless(make.scale() >= 0, "it has a decimal of negative scale");
        Range range = unscaled.bounds().movePoint(-make.scale());
        DecimalOf held = Decimals.holding(make.scale(), range);
        Value exact = Decimals.ofUnscaled(Decimals.unscaled(unscaled, held), held, unscaled.nullable(), range);
        return Decimals.as(exact, (DecimalType) make.dataType(), make.nullOnOverflow());
    }
}

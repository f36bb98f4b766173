package dev.kiln.offload.aggregate;

import static dev.kiln.engine.sql.Expr.call;
import static java.util.Objects.requireNonNull;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ExpressionNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.offload.expression.Declined;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetArrayItem;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Size;
import org.apache.spark.sql.catalyst.expressions.SortArray;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.ApproximatePercentile;
import org.apache.spark.sql.catalyst.expressions.aggregate.CollectList;
import org.apache.spark.sql.catalyst.expressions.aggregate.Percentile;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;

/** Percentiles, from the sorted list of a group's values and by Spark's formulas. */
public final class Percentiles {
    static final Literal ONCE = new Literal(1L, DataTypes.LongType);

    private Percentiles() {}

    public static boolean isOne(AggregateFunction function) {
        return function instanceof Percentile || function instanceof ApproximatePercentile;
    }

    static AggregateStates exact(Percentile call) {
        Declined.unless(call.frequencyExpression().equals(ONCE), "percentile with frequencies has no translation");
        Declined.unless(
                call.child().dataType() instanceof NumericType, "the percentile of intervals has no translation");
        return of(call, call.percentageExpression(), !call.reverse(), (sorted, share) -> {
            Expression position = times(plus(sizeOf(sorted), real(-1)), real(share));
            Expression lower = ExpressionNodes.floor(position);
            Expression higher = ExpressionNodes.ceil(position);
            Expression between = plus(
                    times(minus(higher, position), asDouble(at(sorted, lower))),
                    times(minus(position, lower), asDouble(at(sorted, higher))));
            return new If(new EqualTo(at(sorted, lower), at(sorted, higher)), asDouble(at(sorted, lower)), between);
        });
    }

    /** The value that Spark's summary gives while it has dropped none. */
    static AggregateStates nearest(ApproximatePercentile call) {
        Declined.unless(call.accuracyExpression() instanceof Literal, "the accuracy is not a constant");
        double error = 1.0 / ((Number) call.accuracyExpression().eval(null)).doubleValue();
        return of(
                call,
                call.percentageExpression(),
                true,
                (sorted, share) -> at(
                        sorted,
                        share <= error
                                ? real(0)
                                : plus(
                                        share >= 1 - error
                                                ? sizeOf(sorted)
                                                : asDouble(ExpressionNodes.ceil(times(sizeOf(sorted), real(share)))),
                                        real(-1))));
    }

    private static AggregateStates of(
            AggregateFunction call,
            Expression shares,
            boolean ascending,
            BiFunction<Expression, Double, Expression> percentile) {
        Object given = shares instanceof Literal literal ? literal.value() : null;
        Declined.unless(
                given instanceof Double || (given instanceof ArrayData array && array.numElements() > 0),
                "the percentages are not constants");
        return new AggregateStates(List.of(new CollectList(call.children().head())), lists -> {
            Expression sorted = new SortArray(lists.get(0), new Literal(ascending, DataTypes.BooleanType));
            if (!(given instanceof ArrayData array)) {
                return percentile.apply(sorted, (Double) requireNonNull(given));
            }
            List<Expression> all = Arrays.stream(array.toDoubleArray())
                    .mapToObj(share -> percentile.apply(sorted, share))
                    .toList();
            return AggregateStates.onlyIf(
                    new GreaterThan(sizeOf(sorted), real(0)), new CreateArray(ScalaInterop.seq(all)));
        });
    }

    private static Expression at(Expression sorted, Expression index) {
        return new GetArrayItem(sorted, Catalyst.cast(index, DataTypes.IntegerType), false);
    }

    private static Expression sizeOf(Expression sorted) {
        return asDouble(new Size(sorted.children().head(), false));
    }

    private static Expression plus(Expression left, Expression right) {
        return ExpressionNodes.add(asDouble(left), asDouble(right), EvalMode.LEGACY());
    }

    private static Expression minus(Expression left, Expression right) {
        return plus(left, times(right, real(-1)));
    }

    private static Expression times(Expression left, Expression right) {
        return ExpressionNodes.multiply(asDouble(left), asDouble(right), EvalMode.LEGACY());
    }

    private static Expression asDouble(Expression number) {
        return Catalyst.cast(number, DataTypes.DoubleType);
    }

    private static Expression real(double value) {
        return new Literal(value, DataTypes.DoubleType);
    }
}

package dev.kiln.offload.aggregate;

import static dev.kiln.engine.sql.Expr.call;

import dev.kiln.compat.ExpressionNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Offloaded;
import dev.kiln.offload.expression.Ordering;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.MaxBy;
import org.apache.spark.sql.catalyst.expressions.aggregate.Mode;
import org.apache.spark.sql.catalyst.expressions.aggregate.Percentile;
import org.apache.spark.sql.types.BinaryType;

/** Functions that take each value with how often it occurs. The engine counts that in a first aggregate, which can spill. */
public final class Frequencies {
    static final Offloaded ROW = new Offloaded(
            "`mode`",
            "Of one column in a query, and with no `DISTINCT` of another. As in Spark, any of the values that tie may be picked");

    private Frequencies() {}

    /**
     * The call over the groups of a first aggregate.
     *
     * @param keys makes an expression one of that aggregate's keys
     * @param states has that aggregate compute a function
     */
    public static Expression percentile(
            Percentile call, Function<Expression, Expression> keys, Function<AggregateFunction, Attribute> states) {
        Declined.unless(
                call.frequencyExpression().equals(Percentiles.ONCE), "percentile with frequencies has no translation");
        List<Expression> arguments = List.of(
                keys.apply(call.child()),
                call.percentageExpression(),
                states.apply(AggregateStates.count(Percentiles.ONCE)));
        return ((AggregateFunction) call.withNewChildren(ScalaInterop.seq(arguments))).toAggregateExpression();
    }

    /** As {@link #percentile}, where the first aggregate has no further key. */
    public static Expression mode(
            Mode call, Function<Expression, Expression> keys, Function<AggregateFunction, Attribute> states) {
        Declined.unless(!ExpressionNodes.breaksTies(call), "mode with an order has no translation");
        Declined.unless(
                Ordering.hashesAlike(call.dataType())
                        && StoredTypes.isScalar(call.dataType())
                        && !(call.dataType() instanceof BinaryType),
                "the mode of " + call.dataType().simpleString() + " has no translation");
        Expression value = keys.apply(call.child());
        return new MaxBy(
                        value,
                        AggregateStates.onlyIf(
                                new IsNotNull(value), states.apply(AggregateStates.count(Percentiles.ONCE))))
                .toAggregateExpression();
    }
}

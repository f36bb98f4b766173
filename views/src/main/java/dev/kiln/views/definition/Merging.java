package dev.kiln.views.definition;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ExpressionNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.offload.aggregate.AggregateStates;
import dev.kiln.offload.expression.Declined;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.RowOrdering;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.HyperLogLogPlusPlus;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import scala.Option;

/**
 * Computes aggregate calls from stored states.
 *
 * <p>Most states are themselves aggregates, such as the sum and the count of an average. A call that ignores duplicates
 * has its arguments stored instead, as further keys called <i>members</i>: a set that is exact at any size, needs no
 * encoding, and spills like any other group. An approximate count stores {@link StandIns}.
 *
 * @param member gives the column that holds an argument's values
 * @param state gives the column that holds a state's partial values
 */
public record Merging(Function<Expression, Attribute> member, Function<AggregateFunction, Attribute> state) {
    private static final List<Class<?>> SKIPPING_NULLS =
            List.of(Count.class, Sum.class, Average.class, Min.class, Max.class, HyperLogLogPlusPlus.class);

    /** @throws Declined if the call has no states that can be merged */
    public Expression call(AggregateExpression call) {
        AggregateFunction function = call.aggregateFunction();
        Optional<Expression> filter = ScalaInterop.optional(call.filter());
        Declined.unless(!(function instanceof First), "first depends on the order of rows");
        Declined.unless(
                !(function instanceof Sum sum && ExpressionNodes.modeOf(sum).equals(EvalMode.TRY())),
                "try_sum can overflow in part and not in whole");
        if (call.isDistinct() || function instanceof HyperLogLogPlusPlus) {
            Declined.unless(
                    SKIPPING_NULLS.contains(function.getClass())
                            && function.children().forall(argument -> RowOrdering.isOrderable(argument.dataType())),
                    function.prettyName() + " of distinct values has no state that can be merged");
            AggregateFunction filtered = AggregateStates.filtered(function, filter);
            return ((AggregateFunction) filtered.mapChildren(argument -> filtered instanceof HyperLogLogPlusPlus sketch
                            ? standInOrValue(sketch)
                            : member.apply(argument)))
                    .toAggregateExpression(call.isDistinct(), Option.empty());
        }
        AggregateStates states;
        try {
            Declined.unless(!AggregateStates.keepsRows(function), "its state has no fixed size");
            states = AggregateStates.of(function, filter);
        } catch (Declined unknown) {
            throw new Declined(function.prettyName() + " has no state that can be merged");
        }
        return states.finish()
                .apply(states.states().stream().map(this::partials).toList());
    }

    /** An expression with each of its calls computed from states. */
    public Expression callsIn(Expression expression) {
        return Catalyst.replace(
                expression,
                part -> part instanceof AggregateExpression call ? Optional.of(call(call)) : Optional.empty());
    }

    /** Merges a state's partial values into one of the same type. */
    Expression partials(AggregateFunction function) {
        return AggregateStates.merge(function, state);
    }

    /** The values themselves serve too, where they are stored for another reason. */
    private Attribute standInOrValue(HyperLogLogPlusPlus sketch) {
        try {
            return member.apply(StandIns.of(sketch));
        } catch (Declined notStored) {
            return member.apply(sketch.child());
        }
    }
}

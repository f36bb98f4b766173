package dev.kiln.offload.plan;

import dev.kiln.compat.Catalyst;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;

/** Splits the calls of an aggregate into states that an earlier aggregate computes, and what merges those. */
final class PartialStates {
    /** Those whose states are small, and merge in any order. */
    private static final Set<Class<?>> SMALL = Set.of(Count.class, Sum.class, Average.class, Min.class, Max.class);

    private final Map<Expression, Alias> states = new LinkedHashMap<>();

    static boolean hasSmallState(AggregateExpression call) {
        return SMALL.contains(call.aggregateFunction().getClass());
    }

    static boolean canSplit(AggregateExpression call) {
        return hasSmallState(call) && !call.isDistinct() && call.deterministic();
    }

    /** The results of the later aggregate. */
    List<NamedExpression> merging(List<NamedExpression> results) {
        return results.stream()
                .map(result -> Catalyst.rewrite(
                        result,
                        part -> part instanceof AggregateExpression call
                                ? Optional.of(AggregateRule.merged(call, this::state))
                                : Optional.empty()))
                .toList();
    }

    /** The results of the earlier one, other than its keys. */
    List<Alias> columns() {
        return List.copyOf(states.values());
    }

    private Attribute state(AggregateFunction function) {
        return states.computeIfAbsent(
                        function.canonicalized(),
                        same -> Catalyst.alias(function.toAggregateExpression(), function.prettyName()))
                .toAttribute();
    }
}

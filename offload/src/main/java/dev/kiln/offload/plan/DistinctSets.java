package dev.kiln.offload.plan;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.runtime.EngineMemory;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;

/** Counts distinct values in a set for each group, in the same pass as the other functions. */
final class DistinctSets {
    /** More groups than this are quicker with the values as further keys. */
    private static final int MAX_GROUPS = 50_000;

    /** A hash table's slot, at its usual load. */
    private static final int BYTES_PER_VALUE = 24;

    /** The sets may fill one in so many bytes of the engine's memory. */
    private static final int MEMORY_SHARE = 8;

    private DistinctSets() {}

    /** Whether every {@code DISTINCT} is a count of one plain value, and the sets are likely to fit. */
    static boolean suit(Aggregate aggregate, Pipeline input) {
        List<AggregateExpression> calls = AggregateRule.callsIn(aggregate);
        List<AggregateExpression> distinct =
                calls.stream().filter(AggregateExpression::isDistinct).toList();
        if (distinct.isEmpty()
                || !distinct.stream().allMatch(DistinctSets::isPlainCount)
                || !calls.stream().allMatch(PartialStates::hasSmallState)) {
            return false;
        }
        Estimates estimates = new Estimates(input);
        double rows = input.size().likely();
        // A computed key may have as many values as its columns, and a column of which nothing is known one for each
        // row.
        List<Attribute> keys = ScalaInterop.list(
                AttributeSet.apply(aggregate.groupingExpressions()).toSeq());
        double groups =
                keys.stream().allMatch(key -> estimates.distinct(key).isPresent()) ? estimates.groups(keys) : rows;
        double values = distinct.stream()
                .mapToDouble(call -> Math.min(
                        rows, groups * estimates.distinct(argumentOf(call)).orElse(rows)))
                .sum();
        return groups <= MAX_GROUPS
                && values * BYTES_PER_VALUE
                        <= (double) EngineMemory.of(SparkEnv.get().conf()).bytes() / MEMORY_SHARE;
    }

    /** Whether they have different arguments, which only the aggregates that {@link DistinctCopies} gives have. */
    static boolean areSeveral(List<AggregateExpression> calls) {
        return calls.stream()
                        .filter(AggregateExpression::isDistinct)
                        .map(call -> ScalaInterop.list(call.aggregateFunction().children()).stream()
                                .filter(argument -> !argument.foldable())
                                .map(Expression::canonicalized)
                                .collect(Collectors.toSet()))
                        .distinct()
                        .count()
                > 1;
    }

    private static boolean isPlainCount(AggregateExpression call) {
        return call.aggregateFunction() instanceof Count count
                && count.children().size() == 1
                && StoredTypes.isScalar(argumentOf(call).dataType())
                && argumentOf(call).references().nonEmpty();
    }

    private static Expression argumentOf(AggregateExpression call) {
        return call.aggregateFunction().children().head();
    }
}

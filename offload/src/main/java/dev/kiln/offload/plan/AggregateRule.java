package dev.kiln.offload.plan;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.offload.aggregate.AggregateStates;
import dev.kiln.offload.aggregate.EngineAggregates;
import dev.kiln.offload.aggregate.Frequencies;
import dev.kiln.offload.aggregate.Percentiles;
import dev.kiln.offload.aggregate.Sketches;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.placement.Threads;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.ApproximatePercentile;
import org.apache.spark.sql.catalyst.expressions.aggregate.CollectList;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.HyperLogLogPlusPlus;
import org.apache.spark.sql.catalyst.expressions.aggregate.Last;
import org.apache.spark.sql.catalyst.expressions.aggregate.Mode;
import org.apache.spark.sql.catalyst.expressions.aggregate.Percentile;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import scala.Option;

/**
 * Offloads an aggregate. The engine computes plain states, and the results are expressions over them: translated where
 * they can be, and otherwise left to Spark, which then has one row for each group to work on.
 *
 * <p>{@code DISTINCT} arguments become extra keys of a first aggregate, which can spill, unless {@link DistinctSets} suit
 * them. A second aggregate, in the engine or in Spark, merges its groups.
 */
final class AggregateRule implements OperatorRule {
    @Override
    public Optional<LogicalPlan> inputOf(LogicalPlan operator) {
        return operator instanceof Aggregate aggregate ? Optional.of(aggregate.child()) : Optional.empty();
    }

    @Override
    public Step apply(LogicalPlan operator, Pipeline input) {
        Aggregate aggregate = (Aggregate) operator;
        return SessionWindows.areIn(aggregate)
                ? SessionWindows.aggregate(aggregate, input)
                : LogTotals.of(aggregate, input).orElseGet(() -> apply(aggregate, input, List.of()));
    }

    /** @param conditions that the rows must pass first, and that have no translation */
    static Step apply(Aggregate aggregate, Pipeline rows, List<Expression> conditions) {
        List<AggregateExpression> calls = callsIn(aggregate);
        requireNoOrder(aggregate);
        Optional<Step> inSets = conditions.isEmpty() ? inSets(aggregate, rows) : Optional.empty();
        if (inSets.isPresent()) {
            return inSets.get();
        }
        Declined.unless(!DistinctSets.areSeveral(calls), "its DISTINCTs cannot be counted in one pass");
        // A list of a group's values is made only where one task sees all of them.
        Optional<Pipeline> listing = calls.stream().anyMatch(call -> Percentiles.isOne(call.aggregateFunction()))
                ? rows.withThreads(Threads.USEFUL).together(ScalaInterop.list(aggregate.groupingExpressions()))
                : Optional.empty();
        Pipeline input = listing.orElse(rows);
        Aggregation first = new Aggregation(input);
        List<Expression> tests = conditions.stream().map(first::key).toList();
        Aggregate merge = merging(aggregate, first, listing.isPresent());
        Pipeline partial = first.over(input);
        Function<String, Step> endInSpark = reason -> Step.partial(
                partial,
                first::over,
                leaf -> merge.withNewChildren(ScalaInterop.seq(List.of(Trees.filter(Trees.and(tests), leaf)))),
                "Aggregate ends in Spark: " + reason);
        if (first.unknownKey().isPresent()) {
            return endInSpark.apply(first.unknownKey().get());
        }
        if (calls.stream().anyMatch(call -> call.aggregateFunction() instanceof HyperLogLogPlusPlus)) {
            return endInSpark.apply("the engine only finds the values that decide approx_count_distinct");
        }
        // The first aggregate may have more keys than the merging one, whose own decide what must be in one task.
        Pipeline whole =
                partial.together(ScalaInterop.list(merge.groupingExpressions())).orElse(null);
        if (whole == null) {
            return endInSpark.apply(
                    partial.placement().threads() == Threads.HARMFUL
                            ? "it depends on the order of rows, so tasks of one thread each compute a part"
                            : "its groups are spread over tasks");
        }
        if (!tests.isEmpty()) {
            return endInSpark.apply("it follows a condition that Spark applies");
        }
        boolean hasDistinct = calls.stream().anyMatch(AggregateExpression::isDistinct);
        boolean hasMode = hasMode(aggregate);
        if (hasDistinct && hasMode) {
            return endInSpark.apply("it has mode beside a DISTINCT");
        }
        if (!hasDistinct && !hasMode) {
            return inOnePass(aggregate, input.placed(whole.placement()));
        }
        try {
            return inOnePass(merge, whole).after(first::over);
        } catch (Declined declined) {
            return endInSpark.apply(declined.reason());
        }
    }

    private static Optional<Step> inSets(Aggregate aggregate, Pipeline rows) {
        if (!DistinctSets.suit(aggregate, rows)) {
            return Optional.empty();
        }
        try {
            Pipeline input = rows.withThreads(Threads.USEFUL);
            Aggregation functions = new Aggregation(input);
            List<NamedExpression> results = results(
                    aggregate,
                    functions,
                    call -> call.isDistinct()
                            ? functions.distinctCount(filtered(call))
                            : functions.state(filtered(call)));
            return functions
                    .over(input)
                    .together(ScalaInterop.list(aggregate.groupingExpressions()).stream()
                            .map(functions::key)
                            .toList())
                    .filter(groups -> functions.unknownKey().isEmpty())
                    .map(groups -> ProjectRule.project(results, groups))
                    .filter(Step::isComplete);
        } catch (Declined declined) {
            return Optional.empty();
        }
    }

    /** Any {@code DISTINCT} is ignored, so its arguments must be distinct already. */
    private static Step inOnePass(Aggregate aggregate, Pipeline input) {
        try {
            // More is known of a whole function's values than follows from its states' bounds.
            Aggregation functions = new Aggregation(input);
            List<NamedExpression> results = results(aggregate, functions, call -> functions.state(filtered(call)));
            return ProjectRule.project(results, functions.over(input)).after(functions::over);
        } catch (Declined unfinished) {
            Aggregation states = new Aggregation(input);
            List<NamedExpression> results = results(aggregate, states, call -> finished(filtered(call), states::state));
            return ProjectRule.project(results, states.over(input)).after(states::over);
        }
    }

    static AggregateFunction filtered(AggregateExpression call) {
        return AggregateStates.filtered(call.aggregateFunction(), ScalaInterop.optional(call.filter()));
    }

    private static Expression finished(
            AggregateFunction function, Function<AggregateFunction, Expression> valueOfState) {
        AggregateStates states = AggregateStates.of(function, Optional.empty());
        return states.finish().apply(states.states().stream().map(valueOfState).toList());
    }

    /** A call's value, from the columns that hold the partial values of its states. */
    static Expression merged(AggregateExpression call, Function<AggregateFunction, Attribute> partials) {
        return finished(filtered(call), state -> AggregateStates.merge(state, partials));
    }

    /** Fills in the first aggregate, and returns the one that merges its groups. That has no real child yet. */
    private static Aggregate merging(Aggregate aggregate, Aggregation first, boolean listsValues) {
        List<Expression> keys = ScalaInterop.list(aggregate.groupingExpressions()).stream()
                .map(first::key)
                .distinct()
                .toList();
        int ownKeys = first.keyCount();
        List<NamedExpression> results = results(aggregate, first, call -> {
            AggregateFunction function = filtered(call);
            if (function instanceof HyperLogLogPlusPlus sketch) {
                return Sketches.overDecidingValues(sketch, first::key, first::state);
            }
            Declined.unless(
                    listsValues || !(function instanceof ApproximatePercentile),
                    "the groups of percentile_approx are spread over tasks");
            if (call.isDistinct()) {
                Declined.unless(call.filter().isEmpty(), "it has a filtered DISTINCT");
                Declined.unless(
                        EngineAggregates.supported().contains(function.getClass()),
                        function.prettyName() + " has no translation");
                Expression overKeys =
                        function.mapChildren(argument -> argument.foldable() ? argument : first.key(argument));
                Declined.unless(!overKeys.references().isEmpty(), "it has a DISTINCT of constants");
                return ((AggregateFunction) overKeys).toAggregateExpression(true, Option.empty());
            }
            if (function instanceof Mode mode) {
                return Frequencies.mode(mode, first::key, first::state);
            }
            return function instanceof Percentile percentile && !listsValues
                    ? Frequencies.percentile(percentile, first::verbatimKey, first::state)
                    : merged(call, first::state);
        });
        Declined.unless(
                !hasMode(aggregate)
                        || (first.keyCount() <= ownKeys + 1
                                && first.unknownKey().isEmpty()),
                "mode is beside another function that counts values");
        return PlanNodes.aggregate(keys, results, aggregate.child());
    }

    /** The aggregate's results, with its keys and calls replaced. */
    private static List<NamedExpression> results(
            Aggregate aggregate, Aggregation aggregation, Function<AggregateExpression, Expression> calls) {
        Map<Expression, Expression> keys = new HashMap<>();
        for (Expression key : ScalaInterop.list(aggregate.groupingExpressions())) {
            keys.put(key.canonicalized(), aggregation.key(key));
        }
        return ScalaInterop.list(aggregate.aggregateExpressions()).stream()
                .map(result -> Catalyst.rewrite(result, part -> {
                    // A subquery's references to the keys would have to be rewritten too.
                    Declined.unless(
                            !(part instanceof SubqueryExpression)
                                    || part.references().isEmpty(),
                            "it has a correlated subquery");
                    return part instanceof AggregateExpression call
                            ? Optional.of(calls.apply(call))
                            : part.foldable() ? Optional.of(part) : Optional.ofNullable(keys.get(part.canonicalized()));
                }))
                .toList();
    }

    /** Spark's {@code first} and {@code collect_list} follow an order that a sort or a window has left, and users rely on it. */
    private static void requireNoOrder(Aggregate aggregate) {

        LogicalPlan source = aggregate.child();
        while (source instanceof Project
                || source instanceof Filter
                || source instanceof Generate
                || source instanceof Expand
                || source instanceof GlobalLimit
                || source instanceof LocalLimit) {
            source = source.children().head();
        }
        // The engine's threads, and the groups that it has spilled, are merged in no fixed order.
        Declined.unless(
                !followsOrder(aggregate) || !(source instanceof Sort || source instanceof Window),
                "it follows the order of its input");
    }

    static boolean followsOrder(Aggregate aggregate) {
        return callsIn(aggregate).stream()
                .map(AggregateExpression::aggregateFunction)
                .anyMatch(function ->
                        function instanceof First || function instanceof Last || function instanceof CollectList);
    }

    private static boolean hasMode(Aggregate aggregate) {
        return callsIn(aggregate).stream().anyMatch(call -> call.aggregateFunction() instanceof Mode);
    }

    static List<AggregateExpression> callsIn(Aggregate aggregate) {
        return ScalaInterop.list(aggregate.aggregateExpressions()).stream()
                .flatMap(result -> Catalyst.nodes((Expression) result))
                .filter(AggregateExpression.class::isInstance)
                .map(AggregateExpression.class::cast)
                .toList();
    }
}

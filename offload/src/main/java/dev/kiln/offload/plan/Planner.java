package dev.kiln.offload.plan;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.engine.sql.Expr;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Doubts;
import dev.kiln.offload.placement.Modes;
import dev.kiln.offload.placement.Placement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Builds the engine's share of one subtree, from its leaves upwards. */
final class Planner {

    /** How many times more rows a postponed function may be computed for. */
    private static final int MAX_GROWTH = 2;

    private final List<KeyFilter> keyFilters = new ArrayList<>();
    private final List<ScanFilter> scanFilters = new ArrayList<>();
    private final boolean mayCheck;
    /** The operators whose cheaper form the engine cannot take. Trying one again would double the time at each level of nesting. */
    private final Set<LogicalPlan> asWritten = Collections.newSetFromMap(new IdentityHashMap<>());

    /** Inputs that were planned for their sizes. Each is taken once, so that no two scans share a number. */
    private final IdentityHashMap<LogicalPlan, Pipeline> plannedAhead = new IdentityHashMap<>();

    private int inputs;

    /** @param mayCheck whether the engine may check rows as it runs, for which its result must be held until the end */
    Planner(boolean mayCheck) {
        this.mayCheck = mayCheck;
    }

    /**
     * What the engine takes of an operator; nothing unless it takes all of the operator's inputs.
     *
     * @throws Declined if the operator has several inputs or no rule, and so only Spark can run it
     */
    Optional<Share> plan(LogicalPlan operator) {
        return step(operator, false, true).map(step -> shareOf(step, operator, inputOf(operator)));
    }

    /** The same for a join or an aggregate, with the functions below it that have no translation {@link Postponed}. */
    Optional<Share> planPostponing(LogicalPlan operator) {
        Postponed postponed = Postponed.from(operator instanceof Aggregate aggregate ? aggregate.child() : operator);
        if (postponed.reason() == null
                || (operator instanceof Aggregate aggregate && SessionWindows.areIn(aggregate))) {
            return Optional.empty();
        }
        try {
            return whole(postponed.core(), false)
                    .map(rows -> operator instanceof Aggregate aggregate
                            ? AggregateRule.apply(
                                    PlanNodes.aggregate(
                                            ScalaInterop.list(aggregate.groupingExpressions()).stream()
                                                    .map(postponed::overCore)
                                                    .toList(),
                                            ScalaInterop.list(aggregate.aggregateExpressions()).stream()
                                                    .map(result -> Catalyst.rewrite(
                                                            result, whole -> Optional.of(postponed.overCore(whole))))
                                                    .toList(),
                                            postponed.core()),
                                    rows,
                                    postponed.conditions())
                            : Step.partial(
                                    rows,
                                    UnaryOperator.identity(),
                                    leaf -> postponed.finish(Trees.output(operator), leaf),
                                    "Project stays in Spark: " + postponed.reason()))
                    .filter(step ->
                            !step.isComplete() && step.pipeline().size().likely() <= MAX_GROWTH * postponed.rows())
                    // Spark would have dropped some rows before they could raise an error.
                    .filter(step -> postponed.conditions().isEmpty()
                            || !step.pipeline().toQuery().contains(Doubts::isRaisingCheck))
                    .map(step -> shareOf(step, operator, postponed.core()));
        } catch (Declined declined) {
            return Optional.empty();
        }
    }

    private Share shareOf(Step step, LogicalPlan operator, LogicalPlan input) {
        Step.Rest rest = step.rest();
        // The other scans are of plans that were tried and dropped.
        Set<Integer> read = step.pipeline().placement().inputs().keySet();
        return new Share(
                step.pipeline(),
                rest == null ? operator : rest.share().apply(input),
                rest,
                keyFilters.stream()
                        .filter(filter -> read.contains(filter.column().input()))
                        .toList(),
                scanFilters.stream()
                        .filter(filter -> read.contains(filter.input()))
                        .toList());
    }

    private static LogicalPlan inputOf(LogicalPlan operator) {
        return Operators.RULES.stream()
                .flatMap(rule -> rule.inputOf(operator).stream())
                .findFirst()
                .orElse(operator);
    }

    private Optional<Step> step(LogicalPlan subtree, boolean feedsJoin, boolean atTop) {
        LogicalPlan operator =
                UnusedColumns.dropFrom(subtree).or(() -> Inputs.listed(subtree)).orElse(subtree);
        if (operator.children().isEmpty()) {
            return leaf(operator)
                    .map(rows -> Step.complete(rows.placed(rows.placement().feedingJoin(feedsJoin))));
        }
        Optional<Pipeline> cheaper = cheaper(operator, feedsJoin);
        if (cheaper.isPresent()) {
            return cheaper.map(Step::complete);
        }
        for (OperatorRule rule : Operators.RULES) {
            Optional<LogicalPlan> input = rule.inputOf(operator);
            if (input.isPresent()) {
                return whole(input.get(), feedsJoin).map(below -> apply(rule, operator, below));
            }
        }
        try {
            return Optional.of(combine(
                    Operators.COMBINING_RULES.stream()
                            .flatMap(rule -> rule.match(operator).stream())
                            .findFirst()
                            .orElseThrow(() -> new Declined("it has no translation")),
                    feedsJoin));
        } catch (Declined declined) {
            if (atTop) {
                throw declined;
            }
            return Optional.empty();
        }
    }

    private Optional<Pipeline> whole(LogicalPlan operator, boolean feedsJoin) {
        return Optional.ofNullable(plannedAhead.remove(operator))
                .map(rows -> rows.placed(rows.placement().feedingJoin(feedsJoin)))
                .or(() -> step(operator, feedsJoin, false)
                        .filter(Step::isComplete)
                        .map(Step::pipeline));
    }

    /** Plans a cheaper form of the operator, if it has one that runs whole in the engine. */
    private Optional<Pipeline> cheaper(LogicalPlan operator, boolean feedsJoin) {
        if (!(operator instanceof Aggregate) || asWritten.contains(operator)) {
            return Optional.empty();
        }
        Optional<Pipeline> rows = GroupingSets.groupedFirst(operator)
                .or(() -> DistinctCopies.undone(operator))
                .or(() -> EarlyAggregate.of(operator).flatMap(this::ifCheaper))
                .flatMap(plan -> whole(plan, feedsJoin));
        if (rows.isEmpty()) {
            asWritten.add(operator);
        }
        return rows;
    }

    private Optional<LogicalPlan> ifCheaper(EarlyAggregate early) {
        List<Pipeline> pipelines = new ArrayList<>();
        for (LogicalPlan input : early.graph().inputs()) {
            Optional<Pipeline> rows = whole(input, true);
            if (rows.isEmpty()) {
                return Optional.empty();
            }
            pipelines.add(rows.get());
            plannedAhead.put(input, rows.get());
        }
        try {
            return early.ifCheaper(pipelines, asWritten::add);
        } catch (Declined declined) {
            return Optional.empty();
        }
    }

    private Optional<Pipeline> leaf(LogicalPlan leaf) {
        return ConstantRows.fit(leaf)
                ? Optional.of(ConstantRows.of((LocalRelation) leaf))
                : Inputs.of(leaf).map(scan -> Pipeline.of(inputs++, scan, ScalaInterop.list(leaf.output())));
    }

    private Step apply(OperatorRule rule, LogicalPlan operator, Pipeline input) {
        keyFilters.addAll(KeyFilter.in(operator, input));
        ScanFilter.of(operator, input).ifPresent(scanFilters::add);
        try {
            Step step = rule.apply(operator, input);
            Declined.unless(
                    mayCheck || !step.pipeline().toQuery().contains(Expr.Check.class::isInstance),
                    "its result is too large to hold while its rows are checked");
            return step;
        } catch (Declined declined) {
            return Step.leaving(operator, input, declined);
        }
    }

    private Step combine(CombiningRule.Combination combination, boolean feedsJoin) {
        List<Pipeline> pipelines = new ArrayList<>();
        for (LogicalPlan input : combination.inputs()) {
            pipelines.add(whole(input, true)
                    .orElseThrow(() -> new Declined("one of its inputs does not run whole in the engine")));
        }
        Pipeline combined = combination.combine().apply(pipelines);
        Placement placement = combined.placement().feedingJoin(feedsJoin);
        Declined.unless(
                Modes.allows(placement) || Modes.isSmall(placement),
                "its inputs are too large for every task to read, and are not divided alike");
        return Step.complete(combined.placed(placement));
    }
}

package dev.kiln.offload.plan;

import static java.util.Objects.requireNonNull;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkTypes;
import dev.kiln.compat.Trees;
import dev.kiln.offload.expression.Doubts;
import dev.kiln.offload.expression.Ordering;
import dev.kiln.offload.expression.Range;
import dev.kiln.offload.placement.Modes;
import dev.kiln.offload.placement.Threads;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.types.DecimalType;

/**
 * Groups the rows of a join before they meet the tables that only give the groups their labels. So many rows are grouped by a
 * number, and only the groups by the names that it stands for. The labels need not be unique: the second aggregate merges as
 * many copies of a group as the join makes.
 *
 * @param aggregate with any projection below it written into its expressions
 */
record EarlyAggregate(Aggregate aggregate, JoinGraph graph) {
    private static final int MIN_ROWS = 100_000;

    /** Costs are in numbers hashed for a row. */
    private static final int COST_OF_STRING = 3;

    private static final int COST_OF_GROUP = 2;

    /** The guesses are rough, so the gain must be clear. */
    private static final double MAX_SHARE_OF_COST = 0.75;

    private static final double LEAST_SHARE_UNFILTERED = 0.9;

    /** Empty unless the operator groups an inner join, with functions that can be computed in two steps. */
    static Optional<EarlyAggregate> of(LogicalPlan operator) {
        if (!(operator instanceof Aggregate aggregate)
                || aggregate.groupingExpressions().isEmpty()) {
            return Optional.empty();
        }
        LogicalPlan below = aggregate.child() instanceof Project project ? project.child() : aggregate.child();
        if (!(below instanceof Join join && JoinGraph.canReorder(join))
                || !AggregateRule.callsIn(aggregate).stream().allMatch(PartialStates::canSplit)
                || !Stream.of(aggregate, aggregate.child())
                        .flatMap(Trees::expressionsOf)
                        .allMatch(
                                part -> part.deterministic() && !part.containsPattern(TreePattern.PLAN_EXPRESSION()))) {
            return Optional.empty();
        }
        return Optional.of(new EarlyAggregate(directlyOver(join, aggregate), JoinGraph.of(join)))
                .filter(early -> !early.graph.sharesColumns()
                        && early.graph.filters().stream().noneMatch(JoinGraph::isLeftOuter)
                        && !early.labels(relation -> true).isEmpty());
    }

    /**
     * The plan with two aggregates, if it is likely to be cheaper.
     *
     * @param inputs for the graph's
     * @param mark told of each of the two
     */
    Optional<LogicalPlan> ifCheaper(List<Pipeline> inputs, Consumer<LogicalPlan> mark) {
        IdentityHashMap<LogicalPlan, Pipeline> planned = new IdentityHashMap<>();
        for (int index = 0; index < inputs.size(); index++) {
            planned.put(graph.inputs().get(index), inputs.get(index));
        }
        long largest = inputs.stream().mapToLong(Pipeline::rows).max().orElse(0);
        List<LogicalPlan> labels = labels(relation -> isSmallAndWhole(requireNonNull(planned.get(relation)), largest));
        if (labels.isEmpty()) {
            return Optional.empty();
        }
        JoinGraph facts = graph.without(labels);
        List<Expression> later = conjunctsOutside(facts);
        AttributeSet read = Trees.both(AttributeSet.apply(aggregate.groupingExpressions()), Trees.attributes(later));
        List<Attribute> keys = facts.relations().stream()
                .flatMap(relation -> Trees.output(relation).stream())
                .filter(read::contains)
                .toList();
        Pipeline rows = new JoinOrder(
                        facts, facts.inputs().stream().map(planned::get).toList())
                .build(Trees.both(read, aggregate.references()));
        // Grouping would make one of the two zeros.
        if (!keys.stream().allMatch(key -> Ordering.hashesAlike(key.dataType()))
                || !Modes.prefersOneTask(rows.placement().withThreads(Threads.USEFUL))
                || !pays(rows, keys, labels.size())
                || !labels.stream().allMatch(label -> isJoinedByKey(label, later))
                || !keepsMost(rows, inputs)
                || !areSafeToMeasure(rows)) {
            return Optional.empty();
        }
        PartialStates states = new PartialStates();
        List<NamedExpression> results = states.merging(ScalaInterop.list(aggregate.aggregateExpressions()));
        List<NamedExpression> columns = Stream.<NamedExpression>concat(keys.stream(), states.columns().stream())
                .toList();
        LogicalPlan first = Trees.aggregate(keys, columns, facts.toPlan(Trees.both(aggregate.references(), read)));
        JoinGraph labelled =
                new JoinGraph(Stream.concat(Stream.of(first), labels.stream()).toList(), later, List.of());
        LogicalPlan second = Trees.aggregate(
                ScalaInterop.list(aggregate.groupingExpressions()),
                results,
                labelled.toPlan(Trees.both(aggregate.references(), first.outputSet())));
        mark.accept(first);
        mark.accept(second);
        return Optional.of(second);
    }

    /** The relations that give keys and nothing else, and hang on the rest by one other. */
    private List<LogicalPlan> labels(Predicate<LogicalPlan> mayBe) {
        AttributeSet measured = Trees.attributes(AggregateRule.callsIn(aggregate));
        AttributeSet labelling = AttributeSet.apply(aggregate.groupingExpressions());
        List<LogicalPlan> labels = new ArrayList<>();
        while (true) {
            JoinGraph among = graph.without(labels);
            AttributeSet wanted = Trees.both(labelling, Trees.attributes(conjunctsOutside(among)));
            Optional<LogicalPlan> next = among.relations().stream()
                    .filter(relation -> relation.outputSet().exists(wanted::contains)
                            && !relation.outputSet().exists(measured::contains)
                            && among.hangsByOne(relation)
                            && mayBe.test(relation))
                    .findFirst();
            if (next.isEmpty()) {
                return labels;
            }
            labels.add(next.get());
        }
    }

    private List<Expression> conjunctsOutside(JoinGraph part) {
        return graph.conjuncts().stream()
                .filter(conjunct -> !part.conjuncts().contains(conjunct))
                .toList();
    }

    private static boolean isSmallAndWhole(Pipeline relation, long largest) {
        return relation.rows() < largest && relation.size().likely() >= LEAST_SHARE_UNFILTERED * relation.rows();
    }

    private boolean pays(Pipeline facts, List<Attribute> keys, int joins) {
        double rows = facts.size().likely();
        double labelling = costOf(ScalaInterop.list(aggregate.groupingExpressions())) + joins;
        double early = rows * costOf(keys) + new Estimates(facts).groups(keys) * (COST_OF_GROUP + labelling);
        return rows >= MIN_ROWS && !keys.isEmpty() && early <= MAX_SHARE_OF_COST * rows * labelling;
    }

    private static boolean isJoinedByKey(LogicalPlan label, List<Expression> conjuncts) {
        return conjuncts.stream()
                .anyMatch(conjunct ->
                        conjunct instanceof EqualTo && conjunct.references().exists(label.outputSet()::contains));
    }

    /** A table with few of the keys is a filter, which should come first. */
    private boolean keepsMost(Pipeline facts, List<Pipeline> inputs) {
        return new JoinOrder(graph, inputs).build(aggregate.references()).size().likely()
                >= facts.size().likely() / 2;
    }

    /** The first aggregate also sees rows that the join drops, and its sums lack the terms that might cancel them. */
    private boolean areSafeToMeasure(Pipeline facts) {
        return AggregateRule.callsIn(aggregate).stream()
                .flatMap(call -> ScalaInterop.list(AggregateRule.filtered(call).children()).stream())
                .map(facts.translator()::translate)
                .allMatch(term -> !Doubts.mayRaise(term.expr())
                        && (!(term.type() instanceof DecimalType type)
                                || term.bounds()
                                        .times(Range.of(1, facts.rows()))
                                        .fits(new DecimalType(DecimalType.MAX_PRECISION(), type.scale()))));
    }

    private static int costOf(List<? extends Expression> keys) {
        return keys.stream()
                .mapToInt(key -> SparkTypes.isString(key.dataType()) ? COST_OF_STRING : 1)
                .sum();
    }

    private static Aggregate directlyOver(Join join, Aggregate aggregate) {
        Map<ExprId, Expression> computed = new HashMap<>();
        if (aggregate.child() instanceof Project project) {
            ScalaInterop.list(project.projectList()).stream()
                    .filter(Alias.class::isInstance)
                    .forEach(column -> computed.put(column.exprId(), Trees.unaliased((Expression) column)));
        }

        return PlanNodes.aggregate(
                ScalaInterop.list(aggregate.groupingExpressions()).stream()
                        .map(key -> Catalyst.substitute(key, computed))
                        .toList(),
                ScalaInterop.list(aggregate.aggregateExpressions()).stream()
                        .map(result ->
                                Catalyst.rewrite(result, whole -> Optional.of(Catalyst.substitute(whole, computed))))
                        .toList(),
                join);
    }
}

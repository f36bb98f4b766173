package dev.kiln.offload.plan;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.offload.expression.Declined;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.VirtualColumn;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.collection.immutable.Seq;

/** Spark copies each input row once for every set of a {@code ROLLUP} or a {@code CUBE}. It is enough to copy each of the finest groups. */
final class GroupingSets {

    private final Aggregate aggregate;
    private final Expand expand;
    private final List<List<Expression>> copies;
    /** The columns that are the same in every copy, over those of the input. */
    private final Map<ExprId, Expression> shared = new HashMap<>();

    private final Map<Expression, Alias> keys = new LinkedHashMap<>();

    private GroupingSets(Aggregate aggregate, Expand expand) {
        this.aggregate = aggregate;
        this.expand = expand;
        this.copies = ScalaInterop.list(expand.projections()).stream()
                .map(copy -> ScalaInterop.list(copy))
                .toList();
        for (int column = 0; column < expand.output().size(); column++) {
            if (valuesOf(column).map(Expression::canonicalized).distinct().count() == 1) {
                shared.put(expand.output().apply(column).exprId(), copies.get(0).get(column));
            }
        }
    }

    /** The same aggregate over copies of the finest groups, if the operator is one over copies of rows. */
    static Optional<LogicalPlan> groupedFirst(LogicalPlan operator) {
        if (!(operator instanceof Aggregate aggregate && aggregate.child() instanceof Expand expand)
                || expand.child() instanceof Aggregate) {
            return Optional.empty();
        }
        try {
            return new GroupingSets(aggregate, expand).rewritten();
        } catch (Declined declined) {
            return Optional.empty();
        }
    }

    private Optional<LogicalPlan> rewritten() {
        List<AggregateExpression> calls = AggregateRule.callsIn(aggregate);
        // Spark also copies rows for DISTINCT calls. Their arguments together have far more groups than each by itself.
        boolean hasSets = Trees.output(expand).stream()
                        .anyMatch(column -> column.name().equals(VirtualColumn.groupingIdName())
                                && !shared.containsKey(column.exprId()))
                && Trees.output(expand).stream()
                        .noneMatch(column -> column.name().equals("gid"));
        if (!hasSets
                || !calls.stream().allMatch(this::isMergeable)
                || !expand.expressions().forall(Expression::deterministic)) {
            return Optional.empty();
        }
        PartialStates partial = new PartialStates();
        List<NamedExpression> results = partial.merging(ScalaInterop.list(aggregate.aggregateExpressions()));
        List<Alias> states = partial.columns().stream()
                .map(state -> Catalyst.alias(Catalyst.substitute(state.child(), shared), state.name()))
                .toList();
        AttributeSet grouped = AttributeSet.apply(aggregate.groupingExpressions());
        List<Integer> kept = IntStream.range(0, expand.output().size())
                .filter(column -> grouped.contains(expand.output().apply(column)))
                .boxed()
                .toList();
        List<Seq<Expression>> projections = copies.stream()
                .<Seq<Expression>>map(copy -> ScalaInterop.seq(Stream.concat(
                                kept.stream().map(column -> key(copy.get(column))),
                                states.stream().map(Alias::toAttribute))
                        .toList()))
                .toList();
        if (keys.isEmpty()) {
            // A total has a row even if its input has none.
            return Optional.empty();
        }
        LogicalPlan finest = PlanNodes.aggregate(
                keys.values().stream().map(Alias::child).toList(),
                Stream.concat(keys.values().stream(), states.stream()).toList(),
                expand.child());
        List<Attribute> output = Stream.concat(
                        kept.stream().map(column -> expand.output().apply(column)),
                        partial.columns().stream().map(Alias::toAttribute))
                .toList();
        return Optional.of(PlanNodes.aggregate(
                ScalaInterop.list(aggregate.groupingExpressions()),
                results,
                new Expand(ScalaInterop.seq(projections), ScalaInterop.seq(output), finest)));
    }

    private boolean isMergeable(AggregateExpression call) {
        return PartialStates.canSplit(call) && call.references().forall(column -> shared.containsKey(column.exprId()));
    }

    private Expression key(Expression value) {
        return value.foldable()
                ? value
                : keys.computeIfAbsent(value.canonicalized(), same -> Catalyst.alias(value, "key"))
                        .toAttribute();
    }

    private Stream<Expression> valuesOf(int column) {
        return copies.stream().map(copy -> copy.get(column));
    }
}

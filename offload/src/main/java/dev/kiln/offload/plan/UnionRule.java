package dev.kiln.offload.plan;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.NestedForms;
import dev.kiln.offload.expression.Value;
import dev.kiln.offload.placement.Placement;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;

/** Offloads {@code UNION ALL}. Spark plans the other set operations with it, with joins and with aggregates. */
final class UnionRule implements CombiningRule {
    static final int MAX_BRANCHES = 64;

    @Override
    public Optional<Combination> match(LogicalPlan operator) {
        return operator instanceof Union union
                ? Optional.of(new Combination(
                        ScalaInterop.list(union.children()),
                        branches -> union(ScalaInterop.list(union.output()), branches)))
                : Optional.empty();
    }

    private static Pipeline union(List<Attribute> output, List<Pipeline> branches) {
        Declined.unless(branches.size() <= MAX_BRANCHES, "it has more than " + MAX_BRANCHES + " branches");
        List<Value> merged = IntStream.range(0, output.size())
                .mapToObj(column -> merge(branches.stream()
                        .map(branch -> branch.valueOf(branch.output().get(column)))
                        .toList()))
                .toList();
        List<Relation.Subquery> subqueries = branches.stream()
                .map(branch -> branch.toSubquery(IntStream.range(0, output.size())
                        .mapToObj(
                                column -> conform(branch.valueOf(branch.output().get(column)), merged.get(column)))
                        .toList()))
                .toList();
        return new Pipeline(
                Query.from(new Relation.UnionAll(
                        subqueries.stream().map(Query::from).toList())),
                Pipeline.Stage.ROWS,
                Columns.NONE.redefined(output, merged).outside(subqueries.get(0)),
                branches.stream().map(Pipeline::size).reduce(Size::plus).orElseThrow(),
                branches.stream()
                        .map(Pipeline::placement)
                        .reduce(Placement::union)
                        .orElseThrow());
    }

    /** What is known of a column whose values come from any of these. */
    static Value merge(List<Value> values) {
        Value first = NestedForms.alike(values).get(0);
        Declined.unless(
                StoredTypes.isNested(first.type())
                        || values.stream().allMatch(value -> value.type().equals(first.type())),
                "its branches differ in the type of a column");

        return first.withNullable(values.stream().anyMatch(Value::nullable)).withRange(Value.rangeOver(values));
    }

    /** Materialized, because the engine would take a constant in the first branch for the value in all. */
    private static Expr conform(Value value, Value merged) {
        Expr expr = NestedForms.conform(value, merged.type(), merged.nullable()).expr();
        return expr.contains(Expr.ColumnRef.class::isInstance) ? expr : Expr.call("materialize", expr);
    }
}

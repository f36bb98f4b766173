package dev.kiln.offload.plan;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.offload.aggregate.AggregateStates;
import dev.kiln.offload.expression.Declined;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.Option;

/**
 * For several {@code DISTINCT}s, Spark numbers a copy of each row for each of them, and one for the other functions. It groups the
 * copies, and then has each function pick its own by their number. This gives back the aggregate as it was written.
 */
record DistinctCopies(Aggregate outer, Aggregate inner, Expand expand) {
    static Optional<LogicalPlan> undone(LogicalPlan operator) {
        if (!(operator instanceof Aggregate outer
                && outer.child() instanceof Aggregate inner
                && inner.child() instanceof Expand expand
                && expand.expressions().forall(Expression::deterministic))) {
            return Optional.empty();
        }
        try {
            return Optional.of(new DistinctCopies(outer, inner, expand).written());
        } catch (Declined declined) {
            return Optional.empty();
        }
    }

    private LogicalPlan written() {
        List<Expression> keys = ScalaInterop.list(outer.groupingExpressions());
        require(!AggregateRule.callsIn(outer).isEmpty()
                && keys.stream().allMatch(this::isKeyOfAllCopies)
                && inner.groupingExpressions().forall(Attribute.class::isInstance));
        List<NamedExpression> results = ScalaInterop.list(outer.aggregateExpressions()).stream()
                .map(result -> Catalyst.rewrite(result, part -> {
                    require(!(part instanceof SubqueryExpression)
                            || part.references().isEmpty());
                    return part instanceof AggregateExpression call
                            ? Optional.of(written(call))
                            : Optional.of(part)
                                    .filter(Attribute.class::isInstance)
                                    .map(key -> inCopy(0, key));
                }))
                .toList();
        return PlanNodes.aggregate(keys.stream().map(key -> inCopy(0, key)).toList(), results, expand.child());
    }

    private Expression written(AggregateExpression call) {
        int copy = copyPickedBy(call);
        List<Expression> varying = ScalaInterop.list(inner.groupingExpressions()).stream()
                .filter(key -> !outer.groupingExpressions().exists(key::semanticEquals)
                        && !inCopy(copy, key).foldable())
                .toList();
        if (call.aggregateFunction() instanceof First first && varying.isEmpty()) {
            return ScalaInterop.list(inner.aggregateExpressions()).stream()
                    .filter(column -> column.toAttribute().semanticEquals(first.child()))
                    .map(column -> inCopy(copy, Trees.unaliased((Expression) column)))
                    .findFirst()
                    .filter(AggregateExpression.class::isInstance)
                    .orElseThrow(DistinctCopies::otherShape);
        }
        require(call.aggregateFunction() instanceof Count
                && varying.size() == 1
                && ScalaInterop.list(call.aggregateFunction().children()).equals(varying));
        return AggregateStates.count(inCopy(copy, varying.get(0))).toAggregateExpression(true, Option.empty());
    }

    private int copyPickedBy(AggregateExpression call) {
        if (call.isDistinct()
                || !(ScalaInterop.optional(call.filter()).orElse(null) instanceof EqualTo test)
                || !inner.groupingExpressions().exists(test.left()::semanticEquals)
                || !(test.right() instanceof Literal number && number.value() != null)) {
            throw otherShape();
        }
        require(copies().allMatch(copy -> inCopy(copy, test.left()) instanceof Literal));
        int[] picked = copies().filter(copy -> inCopy(copy, test.left()).equals(number))
                .toArray();
        require(picked.length == 1);
        return picked[0];
    }

    private boolean isKeyOfAllCopies(Expression key) {
        return inner.groupingExpressions().exists(key::semanticEquals)
                && copies().allMatch(copy -> inCopy(copy, key).semanticEquals(inCopy(0, key)));
    }

    private IntStream copies() {
        return IntStream.range(0, expand.projections().size());
    }

    /** An expression over the copies, as one over the rows that are copied. */
    private Expression inCopy(int copy, Expression expression) {
        return Catalyst.replace(expression, part -> {
            if (!(part instanceof Attribute)) {
                return Optional.empty();
            }
            int column = Trees.indexOf(Trees.output(expand), part);
            require(column >= 0);
            return Optional.of(expand.projections().apply(copy).apply(column));
        });
    }

    private static void require(boolean condition) {
        if (!condition) {
            throw otherShape();
        }
    }

    private static Declined otherShape() {
        return new Declined("its copies are not those of distinct counts");
    }
}

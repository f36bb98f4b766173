package dev.kiln.views.rewrite;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.offload.expression.Declined;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.Cross$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/**
 * Projections, filters and inner joins as one step: those combinations of the inputs' rows that pass the conditions.
 *
 * @param conditions over the inputs' columns, in normal form, the innermost first
 * @param columns each output column over the inputs' columns
 * @param crosses whether a join was declared to be a cross join
 */
record QueryBlock(
        List<LogicalPlan> inputs, List<Expression> conditions, Map<ExprId, Expression> columns, boolean crosses) {
    /** Each of a chain of projections can double the size of an expression. */
    private static final int MAX_NODES = 20_000;

    /** @throws Declined if it is too large */
    static QueryBlock of(LogicalPlan plan) {
        Map<ExprId, Expression> columns = new HashMap<>();
        if (!spans(plan)) {
            Trees.output(plan).forEach(column -> columns.put(column.exprId(), column));
            return new QueryBlock(List.of(plan), List.of(), columns, false);
        }
        List<QueryBlock> children =
                ScalaInterop.list(plan.children()).stream().map(QueryBlock::of).toList();
        children.forEach(child -> columns.putAll(child.columns));
        List<LogicalPlan> inputs =
                children.stream().flatMap(child -> child.inputs.stream()).toList();
        List<Expression> conditions = new ArrayList<>();
        children.forEach(child -> conditions.addAll(child.conditions));
        boolean crosses = children.stream().anyMatch(QueryBlock::crosses)
                || (plan instanceof Join join && join.joinType().equals(Cross$.MODULE$));
        QueryBlock below = new QueryBlock(inputs, conditions, columns, crosses);
        if (plan instanceof Project project) {
            Map<ExprId, Expression> projected = new HashMap<>();
            ScalaInterop.list(project.projectList())
                    .forEach(column ->
                            projected.put(column.exprId(), below.inlined(Trees.unaliased((Expression) column))));
            return new QueryBlock(inputs, conditions, projected, crosses);
        }
        if (plan instanceof Filter || plan instanceof Join) {
            ScalaInterop.list(plan.expressions())
                    .forEach(condition -> conditions.addAll(NormalForm.conjuncts(below.inlined(condition))));
        }
        List<ExprId> ids = inputs.stream()
                .flatMap(input -> Trees.output(input).stream())
                .map(Attribute::exprId)
                .toList();
        Declined.unless(
                inputs.size() == 1 || Set.copyOf(ids).size() == ids.size(), "the sides of a join cannot be told apart");
        return below;
    }

    /** The inputs that {@link #of} would find, at less cost. */
    static Stream<LogicalPlan> inputsOf(LogicalPlan plan) {
        return spans(plan)
                ? ScalaInterop.list(plan.children()).stream().flatMap(QueryBlock::inputsOf)
                : Stream.of(plan);
    }

    /** Whether a node's expressions can be moved: they do not vary, and no subquery refers to the node's columns. */
    static boolean isMovable(LogicalPlan node) {
        return node.expressions().forall(Expression::deterministic)
                && (!node.containsPattern(TreePattern.PLAN_EXPRESSION())
                        || Trees.expressionsOf(node)
                                .noneMatch(part -> part instanceof SubqueryExpression
                                        && !part.children().isEmpty()));
    }

    static boolean refersOutward(LogicalPlan node) {
        return node.expressions().exists(part -> part.containsPattern(TreePattern.OUTER_REFERENCE()));
    }

    /** The normal form, over the inputs' columns, of an expression over the output. */
    Expression resolve(Expression expression) {
        return NormalForm.of(inlined(expression));
    }

    private static boolean spans(LogicalPlan node) {
        boolean operator = (node instanceof Project && !refersOutward(node))
                || node instanceof Filter
                || (node instanceof Join join
                        && join.joinType() instanceof InnerLike
                        && join.hint().equals(JoinHint.NONE()));
        return node instanceof SubqueryAlias || node instanceof View || (operator && isMovable(node));
    }

    private Expression inlined(Expression expression) {
        Expression inlined = Catalyst.substitute(expression, columns);
        Declined.unless(NormalForm.size(inlined, MAX_NODES) <= MAX_NODES, "an expression is too large to compare");
        return inlined;
    }
}

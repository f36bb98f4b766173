package dev.kiln.offload.plan;

import static java.util.Objects.requireNonNull;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.table.log.Part;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.FullOuter$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.jspecify.annotations.Nullable;

/**
 * A plan without the functions that have no translation, which Spark can as well compute above it. So one of them does not
 * take the joins and the aggregate above it out of the engine.
 *
 * @param columns the columns that the core lacks, over those that it has
 * @param conditions that the core's rows have yet to pass
 * @param reason why the first of them has no translation, or null if there are none
 * @param rows about how many rows Spark would have computed them for
 */
record Postponed(
        LogicalPlan core,
        Map<ExprId, Expression> columns,
        List<Expression> conditions,
        @Nullable String reason,
        double rows) {
    static Postponed from(LogicalPlan plan) {
        boolean isMovable = plan.expressions()
                .forall(expression ->
                        expression.deterministic() && !expression.containsPattern(TreePattern.PYTHON_UDF()));
        if (isMovable && plan instanceof Project project) {
            return from(project.child()).projected(ScalaInterop.list(project.projectList()));
        }
        if (isMovable && plan instanceof Filter filter) {
            return from(filter.child()).filtered(Catalyst.operands(filter.condition(), And.class));
        }
        return isMovable && plan instanceof Join join ? joined(join) : nothingIn(plan);
    }

    /** An expression over the plan's columns, as one over the core's. */
    Expression overCore(Expression expression) {
        return Catalyst.substitute(expression, columns);
    }

    /** The plan, made from the core's rows. */
    LogicalPlan finish(List<Attribute> output, LogicalPlan leaf) {
        return Trees.standingFor(
                output, output.stream().map(this::overCore).toList(), Trees.filter(Trees.and(conditions), leaf));
    }

    private static Postponed nothingIn(LogicalPlan plan) {
        return new Postponed(plan, Map.of(), List.of(), null, Double.MAX_VALUE);
    }

    private Postponed projected(List<NamedExpression> list) {
        KnownParts known = KnownParts.over(Trees.output(core));
        List<NamedExpression> kept = new ArrayList<>();
        Map<ExprId, Expression> later = new HashMap<>();
        for (NamedExpression column : list) {
            Expression value = overCore(Trees.unaliased((Expression) column));
            if (known.knows(value)) {
                kept.add(
                        column instanceof Attribute && value == column
                                ? column
                                : Catalyst.rewrite(column, whole -> Optional.of(value)));
            } else {
                later.put(column.exprId(), known.cut(value));
            }
        }
        List<Expression> tests = conditions.stream().map(known::cut).toList();
        List<NamedExpression> all =
                Stream.concat(kept.stream(), known.parts().stream()).distinct().toList();
        return with(Trees.project(all, core), later, tests, later.isEmpty() ? null : known.reason());
    }

    private Postponed filtered(List<Expression> conjuncts) {
        KnownParts known = KnownParts.over(Trees.output(core));
        Map<Boolean, List<Expression>> byKnown = conjuncts.stream()
                .map(this::overCore)
                .collect(Collectors.partitioningBy(test -> KeyFilter.isOptional(test) || known.knows(test)));
        List<Expression> unknown = requireNonNull(byKnown.get(false));
        return with(
                Trees.filter(Trees.and(requireNonNull(byKnown.get(true))), core),
                columns,
                Stream.concat(conditions.stream(), unknown.stream()).toList(),
                unknown.isEmpty() ? null : known.reason());
    }

    /** A side that may be padded with NULLs, or that only filters the other, stays as it is. */
    private static Postponed joined(Join join) {
        boolean isInner = join.joinType() instanceof InnerLike;
        boolean keepsRight = isInner || join.joinType().equals(RightOuter$.MODULE$);
        boolean keepsLeft =
                !join.joinType().equals(RightOuter$.MODULE$) && !join.joinType().equals(FullOuter$.MODULE$);
        Postponed left = keepsLeft ? from(join.left()) : nothingIn(join.left());
        Postponed right = keepsRight ? from(join.right()) : nothingIn(join.right());
        Map<ExprId, Expression> later = new HashMap<>(left.columns);
        later.putAll(right.columns);
        if (join.references().exists(column -> later.containsKey(column.exprId()))) {
            return nothingIn(join);
        }
        return new Postponed(
                join.withNewChildren(ScalaInterop.seq(List.of(left.core, right.core))),
                later,
                Stream.concat(left.conditions.stream(), right.conditions.stream())
                        .toList(),
                left.reason == null ? right.reason : left.reason,
                Math.min(left.rows, right.rows));
    }

    private Postponed with(
            LogicalPlan changed, Map<ExprId, Expression> later, List<Expression> tests, @Nullable String unknown) {
        double read = ScalaInterop.list(core.collectLeaves()).stream()
                .flatMap(leaf -> Inputs.of(leaf).stream())
                .mapToDouble(input -> Part.totalRows(input.parts()))
                .max()
                .orElse(0);
        return new Postponed(
                changed,
                later,
                tests,
                reason == null ? unknown : reason,
                unknown == null ? rows : Math.min(rows, read));
    }
}

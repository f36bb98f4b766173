package dev.kiln.offload.plan;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.offload.expression.Declined;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;

/** Offloads a projection. */
final class ProjectRule implements OperatorRule {
    @Override
    public Optional<LogicalPlan> inputOf(LogicalPlan operator) {
        return operator instanceof Project project ? Optional.of(project.child()) : Optional.empty();
    }

    @Override
    public Step apply(LogicalPlan operator, Pipeline input) {
        return project(ScalaInterop.list(((Project) operator).projectList()), input);
    }

    static Step project(List<NamedExpression> columns, Pipeline input) {
        try {
            return Step.complete(select(columns, input));
        } catch (Declined declined) {
            KnownParts known = new KnownParts(input.opened().translator());
            List<NamedExpression> rest = columns.stream()
                    .map(column -> column instanceof Alias
                            ? Catalyst.rewrite(
                                    column,
                                    whole -> Optional.of(known.knows(whole) ? known.add(whole) : known.cut(whole)))
                            : known.add((Expression) column))
                    .toList();
            return Step.partial(
                    select(known.parts(), input),
                    below -> Trees.project(known.parts(), below),
                    leaf -> Trees.project(rest, leaf),
                    "Project stays in Spark: " + declined.reason());
        }
    }

    private static Pipeline select(List<NamedExpression> columns, Pipeline input) {
        List<Expression> expressions =
                columns.stream().map(Expression.class::cast).toList();
        // Nesting a limited query would lose its order, and renaming needs no nesting.
        boolean inPlace =
                input.stage() == Pipeline.Stage.LIMITED || expressions.stream().allMatch(ProjectRule::isColumn);
        Pipeline open = inPlace ? input : input.opened();
        return open.selecting(
                columns, expressions.stream().map(open.translator()::translate).toList());
    }

    private static boolean isColumn(Expression expression) {
        return (expression instanceof Alias alias ? alias.child() : expression) instanceof Attribute;
    }
}

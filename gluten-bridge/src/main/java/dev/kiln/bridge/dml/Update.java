package dev.kiln.bridge.dml;

import static java.util.stream.Collectors.joining;

import dev.kiln.bridge.change.Intent;
import dev.kiln.bridge.parts.FoundRows;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.Trees;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Assignment;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.write.RowLevelOperation;

/**
 * {@code UPDATE}.
 *
 * @param assignments one for each column, in order, with Spark's casts and checks
 */
record Update(List<Assignment> assignments, Expression scope) implements RowStatement {
    @Override
    public Intent intent() {
        String set = changes()
                .map(assignment -> ((Attribute) assignment.key()).name() + " = " + Intent.describe(assignment.value()))
                .collect(joining(", "));
        return new Intent(RowLevelOperation.Command.UPDATE, Map.of("set", set, "where", Intent.describe(scope)), "");
    }

    @Override
    public void check(ChangeTarget target) {
        Clauses.checkCondition(target, scope);
        changes().forEach(assignment -> Clauses.checkValue(target, assignment.value()));
        assignments.stream()
                .skip(target.columns().size())
                .filter(Clauses::changes)
                .findFirst()
                .ifPresent(hidden -> {
                    throw Clauses.refusal(
                            target, ((Attribute) hidden.key()).name() + " can only be read. Leave it out of SET");
                });
        target.query(updated(target, target.relation()));
    }

    @Override
    public boolean deletes() {
        return false;
    }

    @Override
    public boolean assigns(List<Attribute> columns) {
        return changes().anyMatch(assignment -> Trees.indexOf(columns, assignment.key()) >= 0);
    }

    @Override
    public Found search(ChangeTarget target, Transaction transaction) {
        Expression differs = changes().allMatch(Update::isComparable)
                ? Clauses.anyOf(changes()
                        .map(assignment ->
                                new Not(new EqualNullSafe(assignment.value(), target.columnFor(assignment)))))
                : Literal.TrueLiteral();
        // A value is computed only for the rows that pass, since it may fail on others.
        FoundRows changed = target.find(
                new Filter(new And(scope, new If(scope, differs, Literal.FalseLiteral())), target.relation()));
        return new Found(
                changed,
                changed.isEmpty() ? Optional.empty() : Optional.of(updated(target, target.rowsOf(changed))),
                Optional.empty());
    }

    private LogicalPlan updated(ChangeTarget target, LogicalPlan changed) {
        return Trees.project(
                assignments.subList(0, target.columns().size()).stream()
                        .map(assignment -> Catalyst.alias(
                                assignment.value(), target.columnFor(assignment).name()))
                        .toList(),
                changed);
    }

    private Stream<Assignment> changes() {
        return assignments.stream().filter(Clauses::changes);
    }

    /** Whether a value that equals the old one is sure to leave the row as it is. The two zeros are equal. */
    private static boolean isComparable(Assignment assignment) {
        Expression value = assignment.value();
        return value.deterministic()
                && !SubqueryExpression.hasSubquery(value)
                && StoredTypes.isScalar(value.dataType())
                && !StoredTypes.isFloating(value.dataType());
    }
}

package dev.kiln.bridge.dml;

import dev.kiln.bridge.change.ChangeRules;
import dev.kiln.bridge.change.Intent;
import dev.kiln.compat.ScalaInterop;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.connector.write.RowLevelOperation;

/** {@code DELETE}. A row for which the condition is NULL stays. */
record Delete(Expression scope) implements RowStatement {
    @Override
    public Intent intent() {
        return new Intent(RowLevelOperation.Command.DELETE, Map.of("where", Intent.describe(scope)), "");
    }

    @Override
    public void check(ChangeTarget target) {
        Clauses.checkCondition(target, scope);
        ChangeRules.requireDeletableBy(target.table(), scope);
    }

    @Override
    public boolean assigns(List<Attribute> columns) {
        return false;
    }

    @Override
    public Optional<LogicalPlan> changed(ChangeTarget target) {
        return Optional.of(new Filter(scope, target.relation()));
    }

    @Override
    public Optional<LogicalPlan> updated(ChangeTarget target, LogicalPlan changed) {
        return Optional.empty();
    }

    /** Those of some rows that stay. */
    LogicalPlan kept(ChangeTarget target, LogicalPlan rows) {
        return new Project(
                ScalaInterop.seq(target.columns()),
                new Filter(new Not(new EqualNullSafe(scope, Literal.TrueLiteral())), rows));
    }
}

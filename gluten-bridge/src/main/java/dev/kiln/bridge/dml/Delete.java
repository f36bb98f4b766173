package dev.kiln.bridge.dml;

import dev.kiln.bridge.change.ChangeRules;
import dev.kiln.bridge.change.Intent;
import dev.kiln.bridge.scan.Reading;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.store.Transaction;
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
    public boolean deletes() {
        return true;
    }

    @Override
    public boolean assigns(List<Attribute> columns) {
        return false;
    }

    /** Tombstones count too, so that a key is forgotten even if only one of those is left. */
    @Override
    public Found search(ChangeTarget target, Transaction transaction) {
        return new Found(
                target.find(new Filter(scope, target.reading(Reading.STORED).relation())),
                Optional.empty(),
                Optional.empty());
    }

    /** Those of some rows that stay. */
    LogicalPlan kept(ChangeTarget target, LogicalPlan rows) {
        return new Project(
                ScalaInterop.seq(target.columns()),
                new Filter(new Not(new EqualNullSafe(scope, Literal.TrueLiteral())), rows));
    }
}

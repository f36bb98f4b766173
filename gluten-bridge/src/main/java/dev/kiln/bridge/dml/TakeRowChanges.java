package dev.kiln.bridge.dml;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.StatementText;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.UpdateTable;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.connector.write.RowLevelOperation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/** Takes a resolved {@code DELETE}, {@code UPDATE} or {@code MERGE} on a Kiln table before Spark would rewrite it. */
public final class TakeRowChanges extends Rule<LogicalPlan> {
    @Override
    public LogicalPlan apply(LogicalPlan plan) {
        Optional<RowLevelOperation.Command> command = commandOf(plan);
        if (command.isEmpty()
                || !(unwrap(plan.children().head()) instanceof DataSourceV2Relation target
                        && target.table() instanceof ClickHouseTableV2 table)) {
            return plan;
        }
        table.requireChangeableBy(command.get());
        List<LogicalPlan> children = new ArrayList<>(ScalaInterop.list(plan.children()));
        children.set(0, target);
        return StatementText.carry(
                plan, new ChangeRowsCommand(new ChangeRows(plan.withNewChildren(ScalaInterop.seq(children)))));
    }

    private static Optional<RowLevelOperation.Command> commandOf(LogicalPlan plan) {
        if (plan instanceof DeleteFromTable && plan.resolved()) {
            return Optional.of(RowLevelOperation.Command.DELETE);
        }
        if (plan instanceof UpdateTable update && plan.resolved() && update.aligned()) {
            return Optional.of(RowLevelOperation.Command.UPDATE);
        }
        return plan instanceof MergeIntoTable merge && plan.resolved() && merge.aligned()
                ? Optional.of(RowLevelOperation.Command.MERGE)
                : Optional.empty();
    }

    /** Leaves out aliases, and the projection with which Spark pads {@code char} columns. They are stored padded. */
    private static LogicalPlan unwrap(LogicalPlan target) {
        if (target instanceof SubqueryAlias alias) {
            return unwrap(alias.child());
        }
        if (target instanceof Project padding && padding.child() instanceof DataSourceV2Relation relation) {
            List<AttributeReference> output = ScalaInterop.list(padding.output()).stream()
                    .map(column -> CharVarcharUtils.cleanAttrMetadata((AttributeReference) column))
                    .toList();
            return PlanNodes.withTable(relation, relation.table(), ScalaInterop.seq(output));
        }
        return target;
    }
}

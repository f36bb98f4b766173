package dev.kiln.bridge.change;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.runtime.RunningStatement;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.StoredTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.LeftAnti$;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceData;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.connector.write.RowLevelOperation;
import org.apache.spark.sql.connector.write.WriteBuilder;

/**
 * The row change that Spark has planned by itself, for want of {@code KilnExtensions}, and is running on this thread.
 * Its API tells a table neither the whole condition nor that an append is a {@code MERGE}, so this looks at the plan.
 */
public final class RunningChange {
    private static final TreeNodeTag<Map<String, Snapshot>> PINS = new TreeNodeTag<>("kiln.pins");

    private final LogicalPlan plan;
    private final RowLevelOperation.Command command;
    private final Expression condition;

    private RunningChange(LogicalPlan plan, RowLevelOperation.Command command, Expression condition) {
        this.plan = plan;
        this.command = command;
        this.condition = condition;
    }

    /** Empty for any other statement, and for one that is only explained. */
    public static Optional<RunningChange> current() {
        return RunningStatement.plan().flatMap(RunningChange::of);
    }

    /** The version that every scan of a table in this statement reads. */
    public Snapshot pin(StoredTable table) {
        if (plan.getTagValue(PINS).isEmpty()) {
            plan.setTagValue(PINS, new HashMap<>());
        }
        return plan.getTagValue(PINS).get().computeIfAbsent(table.id(), id -> table.newest());
    }

    /** The write of a {@code MERGE} that only inserts, which Spark has made an append; empty if this is not one. */
    public Optional<WriteBuilder> insertsInto(PinnedTable table) {
        if (plan instanceof ReplaceData) {
            return Optional.empty();
        }
        ChangeRules.requireAllowed(table, command);
        requireNoUniqueKey(table);
        ReadSet readSet = new ReadSet(ChangeRules.pinForRewrite(table, pin(table.stored())), part -> true);
        return Optional.of(new SwapWrite(this, readSet, List::of));
    }

    /** Spark refills its caches before the statement ends, and they must see what it has written. */
    void unpin() {
        plan.unsetTagValue(PINS);
    }

    Intent intent() {
        return new Intent(
                command,
                Map.of(command == RowLevelOperation.Command.MERGE ? "on" : "where", Intent.describe(condition)),
                Intent.textOf(plan));
    }

    /** Whether a subquery or a source, which could be the table itself, bears on the outcome. */
    boolean readsOtherRows() {
        return command == RowLevelOperation.Command.MERGE
                || !plan.subqueriesAll().isEmpty();
    }

    void requireAllowedOn(PinnedTable table) {
        if (command == RowLevelOperation.Command.DELETE) {
            ChangeRules.requireDeletableBy(table, condition);
        } else {
            requireNoUniqueKey(table);
        }
        // Spark's plan for it writes a row once for each source row that matches it.
        if (plan.exists(node ->
                node instanceof MergeRows merge && merge.matchedInstructions().size() == 1)) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "Cannot merge into " + table.name()
                            + ": WHEN NOT MATCHED BY SOURCE without WHEN MATCHED needs dev.kiln.KilnExtensions. Add it to spark.sql.extensions.");
        }
    }

    /** Spark's plans do not tell updated rows from inserted ones, of which only the latter may replace others. */
    private void requireNoUniqueKey(PinnedTable table) {
        if (table.definition().keys().unique() != null) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(command + " of " + table.name()
                    + ", which has a uniqueKey, needs dev.kiln.KilnExtensions. Add it to spark.sql.extensions.");
        }
    }

    private static Optional<RunningChange> of(LogicalPlan plan) {
        if (plan instanceof ReplaceData replace) {
            return Optional.of(new RunningChange(plan, replace.operation().command(), replace.condition()));
        }
        // Only Spark's own rewrite joins with the very columns that are written; a query gets columns of its own.
        if (plan instanceof V2WriteCommand append
                && append.query().children().size() == 1
                && append.query().children().head() instanceof Join join
                && join.joinType().equals(LeftAnti$.MODULE$)
                && join.right().equals(append.table())) {
            return ScalaInterop.optional(join.condition())
                    .map(on -> new RunningChange(plan, RowLevelOperation.Command.MERGE, on));
        }
        return Optional.empty();
    }
}

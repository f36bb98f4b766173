package dev.kiln.bridge.dml;

import dev.kiln.bridge.change.Intent;
import dev.kiln.bridge.parts.FoundRows;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.store.Transaction;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.UpdateTable;

/** The queries that carry out one kind of statement. */
sealed interface RowStatement permits Delete, Update, Merge {
    static RowStatement of(LogicalPlan statement) {
        if (statement instanceof DeleteFromTable delete) {
            return new Delete(Clauses.condition(delete.condition()));
        }
        if (statement instanceof UpdateTable update) {
            return new Update(ScalaInterop.list(update.assignments()), Clauses.conditionOrTrue(update.condition()));
        }
        return new Merge((MergeIntoTable) statement);
    }

    Intent intent();

    /** Refuses a statement that is wrong whatever rows the table has. */
    void check(ChangeTarget target);

    /** A condition that holds for each of the table's rows that bears on the outcome. */
    Expression scope();

    /** Whether it may delete a row without writing another in its place. */
    boolean deletes();

    /** Whether it may give one of these columns of a row another value. */
    boolean assigns(List<Attribute> columns);

    /** Finds the rows that are updated or deleted, and works out what takes their place. */
    Found search(ChangeTarget target, Transaction transaction);

    /** The plans give rows with the table's columns. */
    record Found(FoundRows changed, Optional<LogicalPlan> updated, Optional<LogicalPlan> inserted) {}
}

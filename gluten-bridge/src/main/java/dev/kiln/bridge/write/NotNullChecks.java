package dev.kiln.bridge.write;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ExpressionNodes;
import dev.kiln.compat.ScalaInterop;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.objects.AssertNotNull;

/**
 * Has Spark's checks of a value to be stored name the table and the {@code NOT NULL} column. By themselves they throw a
 * {@link NullPointerException}, which for a list of values Spark reports as a bug of its own.
 */
public final class NotNullChecks {
    private NotNullChecks() {}

    public static Expression explained(Expression value, String table) {
        return Catalyst.replace(
                value,
                node -> node instanceof AssertNotNull check
                        ? Optional.of(explainedCheck(check, table))
                        : Optional.empty());
    }

    /** The value within a check that has been {@link #explained}, or any other as it is. */
    public static Expression unchecked(Expression value) {
        return value instanceof AssertNotNull check && check.child() instanceof Coalesce orFail
                ? orFail.children().head()
                : value;
    }

    private static Expression explainedCheck(AssertNotNull check, String table) {
        String message = "Cannot write to " + table + ": a row has NULL for "
                + check.walkedTypePath().mkString(".")
                + ", which is NOT NULL. Nothing was changed. Give it a value, or leave the row out.";
        Expression failure = ExpressionNodes.failure(message, check.dataType());
        return new AssertNotNull(
                new Coalesce(ScalaInterop.seq(List.of(explained(check.child(), table), failure))),
                check.walkedTypePath());
    }
}

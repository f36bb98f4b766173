package dev.kiln.bridge.dml;

import dev.kiln.bridge.change.Intent;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Generator;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.WindowExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.Assignment;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.types.NullType;
import scala.Option;

/** The conditions and assignments of a statement. */
final class Clauses {
    private Clauses() {}

    static Expression condition(Expression condition) {
        return condition.dataType() instanceof NullType ? Literal.FalseLiteral() : condition;
    }

    static Expression conditionOrTrue(Option<Expression> condition) {
        return condition.isDefined() ? condition(condition.get()) : Literal.TrueLiteral();
    }

    static Expression anyOf(Stream<Expression> conditions) {
        return conditions.reduce(Or::new).orElse(Literal.FalseLiteral());
    }

    /** Spark gives every column an assignment, and those that the statement leaves out their own value. */
    static boolean changes(Assignment assignment) {
        return !(assignment.value() instanceof Attribute value
                && assignment.key() instanceof Attribute key
                && value.exprId().equals(key.exprId()));
    }

    /** A condition may be evaluated several times for one row. */
    static void checkCondition(ChangeTarget target, Expression condition) {
        checkValue(target, condition);
        if (!SteadyInputs.makesSteady(condition)) {
            throw refusal(
                    target,
                    "the condition " + Intent.describe(condition)
                            + " is not deterministic. Store the keys of the rows first, and name those");
        }
        target.query(new Filter(condition, target.relation()));
    }

    static void checkValue(ChangeTarget target, Expression value) {
        if (value.exists(node ->
                node instanceof AggregateExpression || node instanceof WindowExpression || node instanceof Generator)) {
            throw refusal(
                    target,
                    Intent.describe(value)
                            + " is not a function of one row. Compute it in a subquery, or in the source of a MERGE");
        }
    }

    static KilnException refusal(ChangeTarget target, String cause) {
        return ErrorCode.INVALID_SQL.error(
                "Cannot change the rows of " + target.table().name() + ": " + cause + ".");
    }
}

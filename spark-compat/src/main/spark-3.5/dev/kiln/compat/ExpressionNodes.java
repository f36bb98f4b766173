package dev.kiln.compat;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.BinaryExpression;
import org.apache.spark.sql.catalyst.expressions.Ceil;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Floor;
import org.apache.spark.sql.catalyst.expressions.GetTimestamp;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.RaiseError;
import org.apache.spark.sql.catalyst.expressions.RuntimeReplaceable;
import org.apache.spark.sql.catalyst.expressions.TimeAdd;
import org.apache.spark.sql.catalyst.expressions.aggregate.Mode;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import scala.Enumeration;
import scala.Option;
import scala.collection.Seq;

/** Makes and reads the expressions whose fields or names differ between Spark's lines. A mode is one of {@code EvalMode}. */
public final class ExpressionNodes {
    /** A timestamp plus an interval, which are its left and its right. */
    public static final Class<? extends BinaryExpression> ADD_INTERVAL = TimeAdd.class;

    private ExpressionNodes() {}

    public static Sum sum(Expression value, Enumeration.Value mode) {
        return new Sum(value, mode);
    }

    public static Enumeration.Value modeOf(Sum sum) {
        return sum.evalMode();
    }

    /** Whether it says which of the values that tie it gives. */
    public static boolean breaksTies(Mode mode) {
        return false;
    }

    public static Expression add(Expression left, Expression right, Enumeration.Value mode) {
        return new Add(left, right, mode);
    }

    public static Expression multiply(Expression left, Expression right, Enumeration.Value mode) {
        return new Multiply(left, right, mode);
    }

    public static Expression divide(Expression left, Expression right, Enumeration.Value mode) {
        return new Divide(left, right, mode);
    }

    /** What a function stands for, with each shared value spelled out. */
    public static Expression replacementOf(RuntimeReplaceable function) {
        return function.replacement();
    }

    /** Fails for text that does not fit the pattern. */
    public static Expression parseTime(Expression text, Expression pattern, DataType type, String zone) {
        return new GetTimestamp(text, pattern, type, Option.apply(zone), true);
    }

    /** Stands for a value of a type, and fails when it is evaluated. */
    public static Expression failure(String message, DataType type) {
        return new RaiseError(Literal.create(message, DataTypes.StringType), type);
    }

    /** A call of a static method that never gives NULL, and is not made with one. */
    public static Expression staticCall(
            Class<?> owner, String method, DataType type, List<? extends Expression> arguments) {
        return new StaticInvoke(
                owner, type, method, ScalaInterop.seq(arguments), ScalaInterop.seq(List.of()), true, false, true);
    }

    /** Holds for the values that one of a join's keys has on its other side, if Spark broadcasts that side anyway. */
    public static Expression amongBroadcastKeys(
            Expression value, LogicalPlan side, Seq<Expression> keys, int key, boolean onlyInBroadcast) {
        return new DynamicPruningSubquery(
                value, side, keys, key, onlyInBroadcast, NamedExpression.newExprId(), Option.empty());
    }

    /** As Spark would name a column of it. */
    public static String prettySql(Expression expression) {
        return org.apache.spark.sql.catalyst.util.package$.MODULE$.toPrettySQL(expression);
    }

    public static Expression floor(Expression number) {
        return new Floor(number);
    }

    public static Expression ceil(Expression number) {
        return new Ceil(number);
    }
}

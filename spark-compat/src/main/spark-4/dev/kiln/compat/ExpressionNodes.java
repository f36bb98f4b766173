package dev.kiln.compat;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.BinaryExpression;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetTimestamp;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.NumericEvalContext;
import org.apache.spark.sql.catalyst.expressions.RaiseError;
import org.apache.spark.sql.catalyst.expressions.RuntimeReplaceable;
import org.apache.spark.sql.catalyst.expressions.TimestampAddInterval;
import org.apache.spark.sql.catalyst.expressions.aggregate.Mode;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import scala.Enumeration;
import scala.Option;
import scala.collection.Seq;

/** Makes and reads the expressions whose fields or names differ between Spark's lines. A mode is one of {@code EvalMode}. */
public final class ExpressionNodes {
    /** A timestamp plus an interval, which are its left and its right. */
    public static final Class<? extends BinaryExpression> ADD_INTERVAL = TimestampAddInterval.class;

    private ExpressionNodes() {}

    public static Sum sum(Expression value, Enumeration.Value mode) {
        // A sum does not depend on the setting for decimals, and must equal the same sum of another session.
        return new Sum(value, NumericEvalContext.apply(mode, true));
    }

    public static Enumeration.Value modeOf(Sum sum) {
        return sum.evalContext().evalMode();
    }

    /** Whether it says which of the values that tie it gives. */
    public static boolean breaksTies(Mode mode) {
        return mode.reverseOpt().isDefined();
    }

    public static Expression add(Expression left, Expression right, Enumeration.Value mode) {
        return new Add(left, right, contextOf(mode));
    }

    public static Expression multiply(Expression left, Expression right, Enumeration.Value mode) {
        return new Multiply(left, right, contextOf(mode));
    }

    public static Expression divide(Expression left, Expression right, Enumeration.Value mode) {
        return new Divide(left, right, contextOf(mode));
    }

    /** What a function stands for, with each shared value spelled out. */
    public static Expression replacementOf(RuntimeReplaceable function) {
        return function.replacement().transformUp(new InlineSharedExpressions());
    }

    /** Fails for text that does not fit the pattern. */
    public static Expression parseTime(Expression text, Expression pattern, DataType type, String zone) {
        return new GetTimestamp(text, pattern, type, "try_to_timestamp", Option.apply(zone), true);
    }

    /** Stands for a value of a type, and fails when it is evaluated. */
    public static Expression failure(String message, DataType type) {
        RaiseError untyped = new RaiseError(Literal.create(message, DataTypes.StringType));
        return new RaiseError(untyped.errorClass(), untyped.errorParms(), type);
    }

    /** A call of a static method that never gives NULL, and is not made with one. */
    public static Expression staticCall(
            Class<?> owner, String method, DataType type, List<? extends Expression> arguments) {
        return new StaticInvoke(
                owner,
                type,
                method,
                ScalaInterop.seq(arguments),
                ScalaInterop.seq(List.of()),
                true,
                false,
                true,
                Option.empty());
    }

    /** Holds for the values that one of a join's keys has on its other side, if Spark broadcasts that side anyway. */
    public static Expression amongBroadcastKeys(
            Expression value, LogicalPlan side, Seq<Expression> keys, int key, boolean onlyInBroadcast) {
        return Minor.amongBroadcastKeys(value, side, ScalaInterop.seq(keys), key, onlyInBroadcast);
    }

    /** As Spark would name a column of it. */
    public static String prettySql(Expression expression) {
        return org.apache.spark.sql.catalyst.util.package$.MODULE$.toPrettySQL(expression, false);
    }

    public static Expression floor(Expression number) {
        return Minor.floor(number);
    }

    public static Expression ceil(Expression number) {
        return Minor.ceil(number);
    }

    private static NumericEvalContext contextOf(Enumeration.Value mode) {
        return NumericEvalContext.apply(mode, SQLConf.get().decimalOperationsAllowPrecisionLoss());
    }
}

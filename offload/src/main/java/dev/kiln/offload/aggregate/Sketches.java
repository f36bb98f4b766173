package dev.kiln.offload.aggregate;

import static dev.kiln.engine.sql.Expr.call;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkTypes;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Offloaded;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.ShiftLeft;
import org.apache.spark.sql.catalyst.expressions.ShiftRightUnsigned;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.HyperLogLogPlusPlus;
import org.apache.spark.sql.catalyst.expressions.aggregate.MinBy;
import org.apache.spark.sql.types.DataTypes;

/**
 * {@code approx_count_distinct}. The engine's own sketches would give other numbers. But each register of Spark's depends
 * on one value alone, so the engine finds those, and Spark's function takes them.
 */
public final class Sketches {
    static final Offloaded ROW = new Offloaded(
            "`approx_count_distinct`",
            "Scalar columns. The engine finds the values that decide the estimate, and Spark finishes");

    private Sketches() {}

    /** As {@link Frequencies#percentile}. */
    @SuppressWarnings("ReturnValueIgnored") // The register is a key that no result names.
    public static Expression overDecidingValues(
            HyperLogLogPlusPlus call,
            Function<Expression, Expression> keys,
            Function<AggregateFunction, Attribute> states) {
        Expression value = call.child();
        Declined.unless(!value.foldable(), "it counts the distinct values of a constant");
        Expression deciding;
        // The hash of a string costs the engine more than handing on the distinct ones does.
        if (StoredTypes.isIntegral(value.dataType()) || SparkTypes.isDatetime(value.dataType())) {
            int bits = (int) Math.ceil(2 * Math.log(1.106 / call.relativeSD()) / Math.log(2));
            Expression hash = new XxHash64(ScalaInterop.seq(List.of(value)));
            keys.apply(new ShiftRightUnsigned(hash, integer(Long.SIZE - bits)));
            // The register keeps the most zeros that follow its own number.
            Expression rest = new ShiftRightUnsigned(new ShiftLeft(hash, integer(bits)), integer(bits));
            deciding = states.apply(
                    new MinBy(value, value.nullable() ? AggregateStates.onlyIf(new IsNotNull(value), rest) : rest));
        } else {
            Declined.unless(
                    StoredTypes.isScalar(value.dataType()),
                    "it counts the distinct values of type " + value.dataType().simpleString());
            deciding = keys.apply(value);
        }
        return ((AggregateFunction) call.withNewChildren(ScalaInterop.seq(List.of(deciding)))).toAggregateExpression();
    }

    private static Expression integer(int value) {
        return new Literal(value, DataTypes.IntegerType);
    }
}

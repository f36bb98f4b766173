package dev.kiln.offload.expression;

import dev.kiln.engine.sql.Literals;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.PreciseTimestampConversion;
import org.apache.spark.sql.catalyst.expressions.objects.AssertNotNull;
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero;

/** Expressions that Spark's optimizer wraps around others. */
final class MarkerRules {
    static final List<ExpressionRule<?>> ALL = List.of(
            ExpressionRule.unary(
                    AssertNotNull.class,
                    value -> Doubts.raising(
                            value, value.nullable() ? value.isNull() : Literals.FALSE, "a value is NULL")),
            ExpressionRule.rule(
                    PreciseTimestampConversion.class,
                    (conversion, translator) ->
                            Whole.of(translator.translate(conversion.child())).as(conversion.dataType())),
            ExpressionRule.unary(NormalizeNaNAndZero.class, Floats::normalized));

    private MarkerRules() {}
}

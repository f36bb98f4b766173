package dev.kiln.offload.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.compat.ExpressionNodes;
import dev.kiln.compat.Trees;
import dev.kiln.engine.sql.Expr;
import dev.kiln.testing.spark.LocalSpark;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;

class TranslatorTest {
    private static final Dataset<Row> COLUMNS = LocalSpark.columns("n int, s string, tags array<string>");

    @Test
    void boundsFollowThroughArithmetic() {
        Value sum = translate("n * 2 + 1", Range.of(3, 10));

        assertThat(sum.bounds()).isEqualTo(Range.of(7, 21));
        assertThat(sum.nullable()).isFalse();
    }

    @Test
    void whatSparkMightFailOnIsCheckedUnlessBoundsRuleItOut() {
        Expression n = COLUMNS.queryExecution().analyzed().output().head();
        Expression checked = ExpressionNodes.add(n, new Literal(1, DataTypes.IntegerType), EvalMode.ANSI());

        Value proven = translator(Range.of(0, 5)).translate(checked);
        assertThat(proven.bounds()).isEqualTo(Range.of(1, 6));
        assertThat(Doubts.mayRaise(proven.expr())).isFalse();
        assertThat(Doubts.mayRaise(translator(Range.of(0, Integer.MAX_VALUE))
                        .translate(checked)
                        .expr()))
                .isTrue();
    }

    @Test
    void whatHasNoRuleIsDeclinedByName() {
        assertThatThrownBy(() -> translate("soundex(s)", Range.of(0, 0)))
                .isInstanceOf(Declined.class)
                .hasMessage("soundex has no translation");
    }

    @Test
    void aDeepExpressionIsDeclinedBeforeTheEngineSeesIt() {
        assertThatThrownBy(() -> translate("n" + " ^ n".repeat(70), Range.of(0, 1)))
                .hasMessage("an expression is too deep");
    }

    private static Value translate(String sql, Range ofN) {
        return translator(ofN).translate(LocalSpark.analyse(COLUMNS, sql));
    }

    private static Translator translator(Range ofN) {
        Map<ExprId, Value> inputs = new HashMap<>();
        for (Attribute column : Trees.output(COLUMNS.queryExecution().analyzed())) {
            Value value = Value.of(Expr.call(column.name()), column.dataType(), false);
            inputs.put(column.exprId(), column.name().equals("n") ? value.withRange(ofN) : value);
        }
        return new Translator(inputs);
    }
}

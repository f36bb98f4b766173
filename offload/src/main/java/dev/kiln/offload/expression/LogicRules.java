package dev.kiln.offload.expression;

import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.compat.Catalyst;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.AtLeastNNonNulls;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;

/** {@code AND}, {@code OR}, {@code NOT} and the tests for NULL, which have SQL's three values in both engines. */
public final class LogicRules {
    private static final Offloaded LOGIC = new Offloaded("`AND`, `OR`, `NOT`, `IS NULL`, `IS NOT NULL`", "");

    static final List<ExpressionRule<?>> ALL = List.of(
            rule(
                    And.class,
                    (and, translator) ->
                            connect(and, Expr::and, term -> Expr.call("ifNull", term, Literals.TRUE), translator),
                    LOGIC),
            rule(Or.class, (or, translator) -> connect(or, Expr::or, ConditionalRules::isNotTrue, translator), LOGIC),
            rule(AtLeastNNonNulls.class, LogicRules::atLeast),
            ExpressionRule.unary(Not.class, LogicRules::not, LOGIC),
            ExpressionRule.unary(IsNull.class, LogicRules::isNull, LOGIC),
            ExpressionRule.unary(IsNotNull.class, operand -> not(isNull(operand)), LOGIC));

    private LogicRules() {}

    private static Value connect(
            Expression chain,
            Function<List<Expr>, Expr> connective,
            UnaryOperator<Expr> goesOn,
            Translator translator) {
        List<Value> terms = Catalyst.operands(chain, chain.getClass()).stream()
                .map(translator::translate)
                .toList();
        return Value.truth(
                connective.apply(Doubts.inTurn(terms.stream().map(Value::expr).toList(), goesOn)),
                terms.stream().anyMatch(Value::nullable));
    }

    /** What {@code na.drop} makes. NaN counts as NULL. */
    private static Value atLeast(AtLeastNNonNulls test, Translator translator) {
        Expr present = translator.arguments(test).stream()
                .map(value -> StoredTypes.isFloating(value.type())
                        ? Expr.call("ifNull", Expr.call("isNaN", value.expr()), Literals.TRUE)
                        : value.isNull())
                .map(absent -> Expr.call("not", absent))
                .reduce(Literals.number(0), (sum, next) -> sum.infix("+", next));
        return Value.truth(present.infix(">=", Literals.number(test.n())), false);
    }

    private static Value not(Value operand) {
        if (operand.expr().equals(Literals.FALSE)) {
            return operand.withExpr(Literals.TRUE);
        }
        return operand.withExpr(Expr.call("not", operand.expr()));
    }

    private static Value isNull(Value operand) {
        return Doubts.keeping(Value.truth(operand.nullable() ? operand.isNull() : Literals.FALSE, false), operand);
    }
}

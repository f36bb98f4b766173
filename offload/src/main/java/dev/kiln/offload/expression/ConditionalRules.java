package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.table.condition.Comparison;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Greatest;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Least;
import org.apache.spark.sql.catalyst.expressions.Literal;
import scala.Tuple2;

/** Functions that choose one of their arguments. */
final class ConditionalRules {
    private static final Offloaded CHOICES =
            new Offloaded("`if`, `CASE`, `coalesce`, `nvl`, `nvl2`, `nullif`, `greatest`, `least`", "");

    /** Each doubles the SQL, and more. */
    private static final int MAX_FLOATING_EXTREMES = 5;

    static final List<ExpressionRule<?>> ALL = List.of(
            rule(
                    If.class,
                    (choice, translator) -> choose(
                            List.of(new Tuple2<>(choice.predicate(), choice.trueValue())),
                            choice.falseValue(),
                            translator),
                    CHOICES),
            rule(
                    CaseWhen.class,
                    (choice, translator) -> choose(
                            ScalaInterop.list(choice.branches()),
                            ScalaInterop.optional(choice.elseValue())
                                    .orElseGet(() -> new Literal(null, choice.dataType())),
                            translator),
                    CHOICES),
            rule(Coalesce.class, ConditionalRules::coalesce, CHOICES),
            rule(
                    Greatest.class,
                    (greatest, translator) -> extreme(greatest, "greatest", Comparison.GREATER, translator),
                    CHOICES),
            rule(Least.class, (least, translator) -> extreme(least, "least", Comparison.LESS, translator), CHOICES));

    private ConditionalRules() {}

    static Expr isNotTrue(Expr condition) {
        return call("not", call("ifNull", condition, Literals.FALSE));
    }

    private static Value choose(
            List<Tuple2<Expression, Expression>> branches, Expression otherwise, Translator translator) {
        List<Expr> tests = branches.stream()
                .map(branch -> translator.translate(branch._1()).expr())
                .toList();
        List<Value> outcomes = NestedForms.alike(Stream.concat(branches.stream().map(Tuple2::_2), Stream.of(otherwise))
                .map(translator::translate)
                .toList());
        List<Expr> arguments = new ArrayList<>();
        for (int index = 0; index < outcomes.size(); index++) {
            List<Expr> earlier = tests.subList(0, index);
            Supplier<Expr> reached = () ->
                    Expr.and(earlier.stream().map(ConditionalRules::isNotTrue).toList());
            Expr outcome = Doubts.onlyWhere(reached, outcomes.get(index).expr());
            if (index < tests.size()) {
                Expr test = tests.get(index);
                arguments.add(Doubts.onlyWhere(reached, test));
                outcome = Doubts.onlyWhere(() -> test, outcome);
            }
            arguments.add(outcome);
        }
        return oneOf(
                new Expr.Call(branches.size() == 1 ? "if" : "multiIf", arguments),
                outcomes,
                outcomes.stream().anyMatch(Value::nullable));
    }

    private static Value coalesce(Coalesce coalesce, Translator translator) {
        List<Value> given = translator.arguments(coalesce);
        List<Value> outcomes = NestedForms.alike(given);
        Value first = outcomes.get(0);
        List<Expr> candidates = Doubts.inTurn(
                outcomes.stream().map(Value::expr).toList(),
                earlier -> first.withExpr(earlier).isNull());
        if (!StoredTypes.isNested(first.type())) {
            return oneOf(
                    new Expr.Call("coalesce", candidates),
                    outcomes,
                    outcomes.stream().allMatch(Value::nullable));
        }
        return first.nullable()
                ? first.withExpr(call(
                        "arraySlice", new Expr.Call("arrayConcat", candidates), Literals.number(1), Literals.number(1)))
                : first;
    }

    /** Both engines pass over NULLs, but only Spark has a place for NaN, and takes the first of two zeros. */
    private static Value extreme(Expression call, String function, Comparison beats, Translator translator) {
        List<Value> outcomes = ScalaInterop.list(call.children()).stream()
                .map(child -> outcome(child, translator))
                .toList();
        List<Expr> candidates = outcomes.stream().map(Value::expr).toList();
        boolean nullable = outcomes.stream().allMatch(Value::nullable);
        if (!StoredTypes.isFloating(call.dataType())) {
            return oneOf(new Expr.Call(function, candidates), outcomes, nullable);
        }
        Declined.unless(
                candidates.size() <= MAX_FLOATING_EXTREMES, function + " has too many floating-point arguments");
        Expr best = candidates.get(0);
        for (Expr next : candidates.subList(1, candidates.size())) {
            best = call("if", call("ifNull", beats.ofFloating(next, best), call("isNull", best)), next, best);
        }
        return oneOf(best, outcomes, nullable);
    }

    private static Value outcome(Expression expression, Translator translator) {
        return translator.translate(expression).scalar().canonical();
    }

    private static Value oneOf(Expr expr, List<Value> outcomes, boolean nullable) {
        return Value.of(expr, outcomes.get(0).type(), nullable).withRange(Value.rangeOver(outcomes));
    }
}

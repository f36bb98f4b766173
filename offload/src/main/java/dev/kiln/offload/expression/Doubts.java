package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;

import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Checks that the engine makes as it runs, where nothing proves beforehand that it agrees with Spark. Spark does the work
 * of a query that fails one, so a needless doubt costs time, and never changes an answer.
 */
public final class Doubts {
    static final String OVERFLOW = "a number overflows";

    /** A value for most arguments, and a condition that is true for the others. */
    record Partial(Expr value, Expr doubt) {
        static Partial whole(Expr value) {
            return new Partial(value, Literals.FALSE);
        }
    }

    private Doubts() {}

    /** For the rows at which Spark raises an error, or may. */
    public static Value raising(Value value, Expr doubt, String reason) {
        return doubt.equals(Literals.FALSE)
                ? value
                : value.withExpr(new Expr.Check(value.expr(), doubt, reason, true, null));
    }

    /** For the rows at which Spark has a value, but the translation does not know it. */
    public static Value unsure(Value value, Expr doubt, String reason) {
        return value.withExpr(new Expr.Check(value.expr(), doubt, reason, false, null));
    }

    /** A function of a string, whose value for a few odd strings is left to a referee. */
    static Value refereed(Value text, SparkFunction referee, String reason, Function<Expr, Partial> function) {
        Expr lambda = Lambdas.of(1, variables -> {
            Partial result = function.apply(variables.get(0));
            return call(
                    "tuple",
                    result.value(),
                    text.nullable()
                            ? Expr.and(List.of(result.doubt(), call("isNotNull", variables.get(0))))
                            : result.doubt());
        });
        List<Expr> parts = lambda.arguments().get(1).arguments();
        return Value.of(
                new Expr.Check(
                        parts.get(0),
                        parts.get(1),
                        reason,
                        referee.mayRaise(),
                        new Expr.Check.Appeal(lambda.arguments().get(0), text.expr(), referee)),
                referee.type(),
                true);
    }

    /** For an expression that Spark evaluates only where a condition holds. The engine may evaluate it anywhere. */
    public static Expr onlyWhere(Supplier<Expr> condition, Expr expr) {
        if (!mayRaise(expr)) {
            return expr;
        }
        Expr guard = without(condition.get());
        return guard.equals(Literals.TRUE)
                ? expr
                : expr.transform(node -> node instanceof Expr.Check check && check.mayRaise()
                        ? check.with(check.value(), Expr.and(List.of(check.doubt(), guard)))
                        : node);
    }

    /** Operands that Spark evaluates one after another, for as long as each passes a test. */
    public static List<Expr> inTurn(List<Expr> terms, UnaryOperator<Expr> goesOn) {
        return IntStream.range(0, terms.size())
                .mapToObj(index -> index == 0
                        ? terms.get(0)
                        : onlyWhere(
                                () -> Expr.and(terms.subList(0, index).stream()
                                        .map(goesOn)
                                        .toList()),
                                terms.get(index)))
                .toList();
    }

    /** A result with the checks of an argument that the engine need not evaluate, and Spark does. */
    public static Value keeping(Value result, Value argument) {
        Value checked = result;
        for (Expr node : argument.expr()
                .nodes()
                .filter(Doubts::isRaisingCheck)
                .distinct()
                .toList()) {
            Expr.Check check = (Expr.Check) node;
            if (check.appeal() != null || Lambdas.hasFreeVariable(check.doubt())) {
                // The check cannot stand elsewhere, so the engine is made to compute the whole argument.
                return raising(result, call("sipHash64", argument.expr()).infix("=", number(0)), check.reason());
            }
            checked = raising(checked, check.doubt(), check.reason());
        }
        return checked;
    }

    public static Expr without(Expr expr) {
        return expr.transform(node -> node instanceof Expr.Check check ? check.closed(check.value()) : node);
    }

    public static boolean mayRaise(Expr expr) {
        return expr.contains(Doubts::isRaisingCheck);
    }

    /** Whether the engine can list the arguments for which the check fails. */
    public static boolean canAppeal(Expr.Check check) {
        return check.appeal() != null && !Lambdas.hasFreeVariable(check);
    }

    /** Whether an integer is outside a range. */
    public static Expr outside(Expr integer, Range room) {
        return Expr.or(List.of(
                integer.infix("<", number(room.min().longValueExact())),
                integer.infix(">", number(room.max().longValueExact()))));
    }

    public static boolean isRaisingCheck(Expr node) {
        return node instanceof Expr.Check check && check.mayRaise();
    }
}

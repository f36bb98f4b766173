package dev.kiln.offload.aggregate;

import static dev.kiln.engine.sql.Expr.call;

import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.offload.expression.Doubts;
import dev.kiln.offload.expression.Range;
import dev.kiln.offload.expression.Value;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/**
 * A sum of doubles that is the same in any order, so that threads may share it. Each term is cut into a whole part and
 * two fractions of 62 bits, which are summed as integers.
 */
final class FixedPointSum {
    private static final double UNIT = 0x1p62;

    /** A smaller double may have bits below the second fraction. */
    private static final double SMALLEST = 0x1p-72;

    private FixedPointSum() {}

    static boolean suits(Range terms) {
        return terms.isWithin(Range.of(-(long) (UNIT / 2), (long) (UNIT / 2)));
    }

    /** @param aggregate calls an aggregate function on an argument */
    static Expr of(Value term, BiFunction<String, Expr, Expr> aggregate) {
        Expr x = call("toFloat64", term.expr());
        Expr size = call("abs", x);
        Expr isHuge = size.infix(">=", constant(UNIT));
        Expr isTiny = Expr.and(List.of(size.infix("<", constant(SMALLEST)), size.infix(">", constant(0))));
        Expr isOdd =
                term.mayBeNaN() ? Expr.or(List.of(isTiny, Expr.and(List.of(isHuge, call("isFinite", x))))) : isTiny;
        Expr finite = term.mayBeNaN() ? call("if", Expr.or(List.of(isHuge, call("isNaN", x))), constant(0), x) : x;
        Expr first = finite.infix("-", call("trunc", finite)).infix("*", constant(UNIT));
        Expr second = first.infix("-", call("trunc", first)).infix("*", constant(UNIT));
        Expr checked = Doubts.unsure(term.withExpr(finite), isOdd, "a sum has a huge or a tiny term")
                .expr();
        UnaryOperator<Expr> total = part -> aggregate.apply("sum", call("toInt128", call("toInt64", part)));
        Expr fractions = call("toFloat64", total.apply(first))
                .infix("+", call("toFloat64", total.apply(second)).infix("/", constant(UNIT)));
        Expr sum = call("toFloat64", total.apply(checked)).infix("+", fractions.infix("/", constant(UNIT)));
        // NaN and the infinities give the same in any order.
        return term.mayBeNaN() ? sum.infix("+", aggregate.apply("sum", x.infix("-", finite))) : sum;
    }

    private static Expr constant(double value) {
        return Literals.floating(value, EngineType.Plain.FLOAT64);
    }
}

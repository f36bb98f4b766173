package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Acos;
import org.apache.spark.sql.catalyst.expressions.Asin;
import org.apache.spark.sql.catalyst.expressions.Atan;
import org.apache.spark.sql.catalyst.expressions.Atan2;
import org.apache.spark.sql.catalyst.expressions.BinaryExpression;
import org.apache.spark.sql.catalyst.expressions.Cbrt;
import org.apache.spark.sql.catalyst.expressions.Cos;
import org.apache.spark.sql.catalyst.expressions.Cosh;
import org.apache.spark.sql.catalyst.expressions.Cot;
import org.apache.spark.sql.catalyst.expressions.Csc;
import org.apache.spark.sql.catalyst.expressions.Exp;
import org.apache.spark.sql.catalyst.expressions.Expm1;
import org.apache.spark.sql.catalyst.expressions.Hypot;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Log;
import org.apache.spark.sql.catalyst.expressions.Log10;
import org.apache.spark.sql.catalyst.expressions.Log1p;
import org.apache.spark.sql.catalyst.expressions.Log2;
import org.apache.spark.sql.catalyst.expressions.Logarithm;
import org.apache.spark.sql.catalyst.expressions.Pow;
import org.apache.spark.sql.catalyst.expressions.Rint;
import org.apache.spark.sql.catalyst.expressions.Sec;
import org.apache.spark.sql.catalyst.expressions.Sin;
import org.apache.spark.sql.catalyst.expressions.Sinh;
import org.apache.spark.sql.catalyst.expressions.Tan;
import org.apache.spark.sql.catalyst.expressions.Tanh;
import org.apache.spark.sql.catalyst.expressions.ToDegrees;
import org.apache.spark.sql.catalyst.expressions.ToRadians;
import org.apache.spark.sql.catalyst.expressions.UnaryExpression;
import org.apache.spark.sql.catalyst.expressions.WidthBucket;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DoubleType;

/** Powers, logarithms and trigonometry. Java and the engine each round nearly to the nearest, but not always alike. */
final class RealFunctions {
    private static final Offloaded NEARLY = new Offloaded(
            "`exp`, `expm1`, `ln`, `log`, `log2`, `log10`, `log1p`, `pow`, `cbrt`, `hypot`, `sin`, `cos`, `tan`, `cot`, `sec`, `csc`, `asin`, `acos`, `atan`, `atan2`, `sinh`, `cosh`, `tanh`",
            "Equal to Spark's up to [the last digit](queries.md#rounding)");
    private static final Offloaded EXACT = new Offloaded(
            "`degrees`, `radians`, `rint`, `width_bucket`", "`width_bucket` of numbers, with constant bounds");

    static final List<ExpressionRule<?>> ALL = List.of(
            plain(Exp.class, "exp"),
            plain(Cbrt.class, "cbrt"),
            plain(Sin.class, "sin"),
            plain(Cos.class, "cos"),
            plain(Tan.class, "tan"),
            plain(Asin.class, "asin"),
            plain(Acos.class, "acos"),
            plain(Atan.class, "atan"),
            plain(Sinh.class, "sinh"),
            plain(Cosh.class, "cosh"),
            real(Tanh.class, RealFunctions::tanh, NEARLY),
            real(Expm1.class, RealFunctions::expm1, NEARLY),
            real(Cot.class, x -> number(1).infix("/", call("tan", x)), NEARLY),
            real(Sec.class, x -> number(1).infix("/", call("cos", x)), NEARLY),
            real(Csc.class, x -> number(1).infix("/", call("sin", x)), NEARLY),
            logarithm(Log.class, 0, x -> call("log", x)),
            logarithm(Log10.class, 0, x -> call("log10", x)),
            logarithm(Log2.class, 0, x -> call("log", x).infix("/", Floats.constant(StrictMath.log(2)))),
            logarithm(Log1p.class, -1, x -> call("log1p", x)),
            ExpressionRule.binary(
                    Logarithm.class,
                    (base, x) ->
                            Value.of(call("log", above(0, x)).infix("/", call("log", above(0, base))), x.type(), true),
                    NEARLY),
            ofTwo(Pow.class, RealFunctions::power),
            ofTwo(Hypot.class, (x, y) -> call("hypot", x, y)),
            ofTwo(
                    Atan2.class,
                    (y, x) -> call("atan2", y.infix("+", Floats.constant(0)), x.infix("+", Floats.constant(0)))),
            real(ToDegrees.class, x -> x.infix("*", Floats.constant(Math.toDegrees(1))), EXACT),
            real(ToRadians.class, x -> x.infix("*", Floats.constant(Math.toRadians(1))), EXACT),
            real(Rint.class, x -> call("roundBankers", x), EXACT),
            rule(WidthBucket.class, RealFunctions::bucket, EXACT));

    private RealFunctions() {}

    private static <T extends UnaryExpression> ExpressionRule<T> plain(Class<T> kind, String function) {
        return real(kind, x -> call(function, x), NEARLY);
    }

    private static <T extends UnaryExpression> ExpressionRule<T> real(
            Class<T> kind, UnaryOperator<Expr> function, Offloaded row) {
        return ExpressionRule.unary(kind, x -> Value.of(function.apply(x.expr()), x.type(), x.nullable()), row);
    }

    private static <T extends BinaryExpression> ExpressionRule<T> ofTwo(Class<T> kind, BinaryOperator<Expr> function) {
        return ExpressionRule.binary(
                kind,
                (x, y) -> Value.of(function.apply(x.expr(), y.expr()), x.type(), x.nullable() || y.nullable()),
                NEARLY);
    }

    private static <T extends UnaryExpression> ExpressionRule<T> logarithm(
            Class<T> kind, int asymptote, UnaryOperator<Expr> function) {
        return ExpressionRule.unary(kind, x -> Value.of(function.apply(above(asymptote, x)), x.type(), true), NEARLY);
    }

    /** NULL at or below a bound, and NaN for NaN. */
    private static Expr above(int bound, Value x) {
        return call("if", x.expr().infix("<=", number(bound)), Literals.nullOf(x.engineType()), x.expr());
    }

    /** C has 1 for these powers of 1 and of -1, and Java NaN. */
    private static Expr power(Expr base, Expr exponent) {
        if (exponent.equals(Floats.constant(2))) {
            return base.infix("*", base);
        }
        Expr isUndefined = Expr.and(List.of(
                call("not", call("isFinite", exponent)), call("abs", base).infix("=", number(1))));
        // The engine's result has the wrong sign for some huge exponents.
        Expr isOdd = exponent.infix(
                        "-", call("floor", exponent.infix("/", number(2))).infix("*", number(2)))
                .infix("=", number(1));
        Expr isNegative = Expr.and(List.of(
                isOdd,
                Expr.or(List.of(
                        base.infix("<", number(0)), number(1).infix("/", base).infix("<", number(0))))));
        Expr result = call("abs", call("pow", base, exponent))
                .infix("*", call("if", isNegative, Floats.constant(-1), Floats.constant(1)));
        return call("if", isUndefined, Floats.constant(Double.NaN), result);
    }

    /** The engine's own loses the digits of small numbers. */
    private static Expr tanh(Expr x) {
        return call(
                "if",
                call("abs", x).infix(">", number(20)),
                call("toFloat64", call("sign", x)),
                call("sinh", x).infix("/", call("cosh", x)));
    }

    private static Expr expm1(Expr x) {
        Expr half = x.infix("/", number(2));
        return call(
                "if",
                call("abs", x).infix("<", number(1)),
                call("exp", half).infix("*", call("sinh", half)).infix("*", number(2)),
                call("exp", x).infix("-", number(1)));
    }

    private static Value bucket(WidthBucket call, Translator translator) {
        Value value = translator.translate(call.value());
        if (!(value.type() instanceof DoubleType
                && call.minValue() instanceof Literal from
                && from.value() instanceof Double min
                && call.maxValue() instanceof Literal to
                && to.value() instanceof Double max
                && call.numBucket() instanceof Literal count
                && count.value() instanceof Long buckets
                && buckets > 0
                && buckets < Integer.MAX_VALUE
                && Math.abs(max - min) > 0
                && Math.abs(max - min) < 1e290)) {
            throw new Declined("width_bucket is not of numbers, between constants");
        }
        boolean rises = min < max;
        Expr x = value.expr();
        Expr start = Floats.constant(min);
        Expr isBefore = x.infix(rises ? "<" : ">", start);
        Expr isAfter = x.infix(rises ? ">=" : "<=", Floats.constant(max));
        Expr share = Floats.constant((double) buckets)
                .infix("*", rises ? x.infix("-", start) : start.infix("-", x))
                .infix("/", Floats.constant(Math.abs(max - min)));
        Expr isNaN = call("ifNull", call("isNaN", x), Literals.TRUE);
        Expr bucket = call(
                        "toInt64",
                        call(
                                "multiIf",
                                Expr.or(List.of(isNaN, isBefore)),
                                Floats.constant(-1),
                                isAfter,
                                Floats.constant((double) buckets),
                                share))
                .infix("+", number(1));
        Value found = Value.of(bucket, DataTypes.LongType, value.nullable()).withRange(Range.of(0, buckets + 1));
        return value.mayBeNaN() || value.nullable() ? NestedValues.nullWhere(found, isNaN) : found;
    }
}

package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;

import dev.kiln.engine.sql.Expr;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.BinaryExpression;
import org.apache.spark.sql.catalyst.expressions.BitwiseAnd;
import org.apache.spark.sql.catalyst.expressions.BitwiseCount;
import org.apache.spark.sql.catalyst.expressions.BitwiseNot;
import org.apache.spark.sql.catalyst.expressions.BitwiseOr;
import org.apache.spark.sql.catalyst.expressions.BitwiseXor;
import org.apache.spark.sql.catalyst.expressions.IsNaN;
import org.apache.spark.sql.catalyst.expressions.NaNvl;
import org.apache.spark.sql.catalyst.expressions.ShiftLeft;
import org.apache.spark.sql.catalyst.expressions.ShiftRight;
import org.apache.spark.sql.catalyst.expressions.ShiftRightUnsigned;
import org.apache.spark.sql.catalyst.expressions.Signum;
import org.apache.spark.sql.catalyst.expressions.Sqrt;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DoubleType;

/** Signs, roots and bits. */
final class MathRules {
    private static final Offloaded FLOATING = new Offloaded("`sqrt`, `sign`, `isnan`, `nanvl`", "");
    private static final Offloaded BITS =
            new Offloaded("`&`, `\\|`, `^`, `~`, `shiftleft`, `shiftright`, `shiftrightunsigned`, `bit_count`", "");

    static final List<ExpressionRule<?>> ALL = List.of(
            ExpressionRule.unary(
                    Sqrt.class,
                    number -> Value.of(call("sqrt", number.expr()), number.type(), number.nullable()),
                    FLOATING),
            ExpressionRule.unary(Signum.class, MathRules::sign, FLOATING),
            ExpressionRule.unary(
                    IsNaN.class,
                    number -> Value.truth(call("ifNull", call("isNaN", number.expr()), number(0)), false),
                    FLOATING),
            ExpressionRule.binary(NaNvl.class, MathRules::unlessNaN, FLOATING),
            bitwise(BitwiseAnd.class, "bitAnd"),
            bitwise(BitwiseOr.class, "bitOr"),
            bitwise(BitwiseXor.class, "bitXor"),
            ExpressionRule.unary(
                    BitwiseNot.class,
                    bits -> Value.of(call("bitNot", bits.expr()), bits.type(), bits.nullable()),
                    BITS),
            ExpressionRule.unary(BitwiseCount.class, MathRules::bitCount, BITS),
            shift(ShiftLeft.class, "bitShiftLeft", "UInt"),
            shift(ShiftRight.class, "bitShiftRight", "Int"),
            shift(ShiftRightUnsigned.class, "bitShiftRight", "UInt"));

    private MathRules() {}

    /** NaN and the two zeros are their own signs. */
    private static Value sign(Value number) {
        Declined.unless(number.type() instanceof DoubleType, "the sign of an interval has no translation");
        Expr signed = call("abs", number.expr()).infix(">", number(0));
        return number.withExpr(call("if", signed, call("toFloat64", call("sign", number.expr())), number.expr()))
                .withRange(number.mayBeNaN() ? null : Range.of(-1, 1));
    }

    private static Value unlessNaN(Value number, Value otherwise) {
        Declined.unless(number.type().equals(otherwise.type()), "nanvl has arguments of different types");
        return Value.of(
                call("if", call("isNaN", number.expr()), otherwise.expr(), number.expr()),
                number.type(),
                number.nullable() || otherwise.nullable());
    }

    private static Value bitCount(Value bits) {
        return ArithmeticRules.integer(
                call("bitCount", call("toInt64", bits.expr())),
                DataTypes.IntegerType,
                Range.of(0, Long.SIZE),
                bits.nullable(),
                false);
    }

    private static <T extends BinaryExpression> ExpressionRule<T> bitwise(Class<T> kind, String function) {
        return ExpressionRule.binary(
                kind,
                (left, right) -> Value.of(
                        call(function, left.expr(), right.expr()), left.type(), left.nullable() || right.nullable()),
                BITS);
    }

    /** Java takes only the low bits of the distance. */
    private static <T extends BinaryExpression> ExpressionRule<T> shift(
            Class<T> kind, String function, String signedness) {
        return ExpressionRule.binary(
                kind,
                (bits, distance) -> {
                    int size = bits.type().defaultSize() * Byte.SIZE;
                    Expr by = call("toUInt8", call("bitAnd", distance.expr(), number(size - 1L)));
                    Expr shifted = call(function, call("reinterpretAs" + signedness + size, bits.expr()), by);
                    return Value.of(
                            call("reinterpretAsInt" + size, shifted),
                            bits.type(),
                            bits.nullable() || distance.nullable());
                },
                BITS);
    }
}

package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;
import static dev.kiln.offload.expression.ExpressionRule.rule;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.Expr;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.BitLength;
import org.apache.spark.sql.catalyst.expressions.Concat;
import org.apache.spark.sql.catalyst.expressions.ConcatWs;
import org.apache.spark.sql.catalyst.expressions.Crc32;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Hex;
import org.apache.spark.sql.catalyst.expressions.Md5;
import org.apache.spark.sql.catalyst.expressions.OctetLength;
import org.apache.spark.sql.catalyst.expressions.Sha1;
import org.apache.spark.sql.catalyst.expressions.Sha2;
import org.apache.spark.sql.catalyst.expressions.StringRepeat;
import org.apache.spark.sql.catalyst.expressions.StringReplace;
import org.apache.spark.sql.catalyst.expressions.SubstringIndex;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.LongType;

/** Functions of strings that work on their bytes. */
final class ByteRules {
    private static final Offloaded LENGTHS = new Offloaded("`octet_length`, `bit_length`", "");
    private static final Offloaded DIGESTS = new Offloaded("`hex`, `md5`, `sha1`, `sha2`, `crc32`", "");
    private static final int MAX_REPEATS = 1000;

    static final List<ExpressionRule<?>> ALL = List.of(
            rule(Concat.class, ByteRules::concat, new Offloaded("`concat`, `\\|\\|`", "")),
            rule(ConcatWs.class, ByteRules::join, new Offloaded("`concat_ws`", "A constant separator")),
            rule(
                    StringReplace.class,
                    (replace, translator) -> apply("replaceAll", replace, translator),
                    new Offloaded("`replace`", "")),
            ExpressionRule.binary(
                    StringRepeat.class,
                    ByteRules::repeat,
                    new Offloaded("`repeat`", "Up to " + MAX_REPEATS + " times")),
            rule(
                    SubstringIndex.class,
                    ByteRules::substringIndex,
                    new Offloaded("`substring_index`", "A constant count, and one constant ASCII character")),
            ExpressionRule.unary(OctetLength.class, text -> length(text).as(DataTypes.IntegerType), LENGTHS),
            ExpressionRule.unary(
                    BitLength.class, text -> length(text).times(Byte.SIZE).as(DataTypes.IntegerType), LENGTHS),
            ExpressionRule.unary(Hex.class, ByteRules::hex, DIGESTS),
            ExpressionRule.unary(Md5.class, bytes -> digest("MD5", bytes), DIGESTS),
            ExpressionRule.unary(Sha1.class, bytes -> digest("SHA1", bytes), DIGESTS),
            rule(Sha2.class, ByteRules::sha2, DIGESTS),
            ExpressionRule.unary(
                    Crc32.class,
                    bytes -> ArithmeticRules.integer(
                            call("CRC32", bytes.expr()),
                            DataTypes.LongType,
                            Range.of(0, 1L << Integer.SIZE),
                            bytes.nullable(),
                            false),
                    DIGESTS));

    private ByteRules() {}

    private static Value apply(String function, Expression call, Translator translator) {
        List<Value> arguments = ScalaInterop.list(call.children()).stream()
                .map(argument -> translator.translate(argument).scalar())
                .toList();
        return Value.of(
                new Expr.Call(function, arguments.stream().map(Value::expr).toList()),
                call.dataType(),
                arguments.stream().anyMatch(Value::nullable));
    }

    private static Value concat(Concat concat, Translator translator) {
        if (concat.dataType() instanceof ArrayType) {
            return ArrayRules.concat(translator.arguments(concat));
        }
        return concat.children().size() == 1
                ? translator.translate(concat.children().head())
                : apply("concat", concat, translator);
    }

    /** Both engines leave out the NULLs. */
    private static Value join(ConcatWs join, Translator translator) {
        List<Expression> arguments = ScalaInterop.list(join.children());
        String separator = Constants.text(arguments.get(0), "the separator");
        List<Value> parts =
                arguments.stream().skip(1).map(translator::translate).toList();
        Expr all = parts.stream().noneMatch(part -> part.type() instanceof ArrayType)
                ? new Expr.Call("array", parts.stream().map(Value::expr).toList())
                : new Expr.Call(
                        "arrayConcat",
                        parts.stream()
                                .map(part -> part.type() instanceof ArrayType
                                        ? NestedValues.contentOrEmpty(part)
                                        : call("array", part.expr()))
                                .toList());
        return Value.of(call("arrayStringConcat", all, string(separator)), join.dataType(), false);
    }

    private static Value repeat(Value text, Value times) {
        Declined.unless(
                Whole.of(times).max() <= MAX_REPEATS, "a string may be repeated more than " + MAX_REPEATS + " times");
        return Value.of(call("repeat", text.expr(), times.expr()), text.type(), text.nullable() || times.nullable());
    }

    private static Value substringIndex(SubstringIndex call, Translator translator) {
        Value text = translator.translate(call.strExpr());
        String delimiter = Constants.text(call.delimExpr(), "the delimiter");
        Declined.unless(delimiter.getBytes(UTF_8).length == 1, "the delimiter is not one ASCII character");
        return text.withExpr(call(
                "substringIndex",
                text.expr(),
                string(delimiter),
                number(Constants.integer(call.countExpr(), "the count"))));
    }

    private static Whole length(Value text) {
        return new Whole(call("toInt64", call("length", text.expr())), Range.of(0, Integer.MAX_VALUE), text.nullable());
    }

    private static Value hex(Value value) {
        Expr hex = call("hex", value.expr());
        // The engine writes a number in whole bytes.
        return Value.of(
                value.type() instanceof LongType ? call("replaceRegexpOne", hex, string("\\A0"), string("")) : hex,
                DataTypes.StringType,
                value.nullable());
    }

    private static Value sha2(Sha2 sha, Translator translator) {
        int bits = Constants.integer(sha.right(), "the length of the digest");
        Declined.unless(Set.of(0, 224, 256, 384, 512).contains(bits), "there is no digest of " + bits + " bits");
        return digest("SHA" + (bits == 0 ? 256 : bits), translator.translate(sha.left()));
    }

    private static Value digest(String function, Value bytes) {
        return Value.of(
                call("lower", call("hex", call(function, bytes.expr()))), DataTypes.StringType, bytes.nullable());
    }
}

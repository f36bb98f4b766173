package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;
import static dev.kiln.offload.expression.ExpressionRule.rule;
import static java.util.stream.Collectors.joining;

import dev.kiln.engine.sql.Expr;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.LongFunction;
import org.apache.spark.sql.catalyst.expressions.Ascii;
import org.apache.spark.sql.catalyst.expressions.Length;
import org.apache.spark.sql.catalyst.expressions.Reverse;
import org.apache.spark.sql.catalyst.expressions.String2TrimExpression;
import org.apache.spark.sql.catalyst.expressions.StringInstr;
import org.apache.spark.sql.catalyst.expressions.StringLPad;
import org.apache.spark.sql.catalyst.expressions.StringLocate;
import org.apache.spark.sql.catalyst.expressions.StringRPad;
import org.apache.spark.sql.catalyst.expressions.StringTrim;
import org.apache.spark.sql.catalyst.expressions.StringTrimLeft;
import org.apache.spark.sql.catalyst.expressions.StringTrimRight;
import org.apache.spark.sql.catalyst.expressions.Substring;
import org.apache.spark.sql.catalyst.expressions.TernaryExpression;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.catalyst.util.CharVarcharCodegenUtils;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataTypes;

/** Functions that count the characters of a string. See {@link Utf8} for strings that are not valid. */
final class CharacterRules {
    private static final int MAX_PADDING = 1000;

    /** The most that the engine trims. */
    private static final int MAX_TRIMMED = 16;

    private static final Offloaded POSITIONS = new Offloaded("`instr`, `locate`, `position`", "A constant start");
    private static final Offloaded PADS = new Offloaded(
            "`lpad`, `rpad`, and reading `char(n)`",
            "Strings; constant padding, to a constant length of up to " + MAX_PADDING);
    private static final Offloaded TRIMS =
            new Offloaded("`trim`, `ltrim`, `rtrim`, `btrim`", "Up to " + MAX_TRIMMED + " constant ASCII characters");

    static final List<ExpressionRule<?>> ALL = List.of(
            ExpressionRule.unary(
                    Length.class,
                    text -> length(text).as(DataTypes.IntegerType),
                    new Offloaded("`length`, `char_length`", "")),
            rule(Substring.class, CharacterRules::substring, new Offloaded("`substring`, `left`, `right`", "")),
            ExpressionRule.binary(StringInstr.class, (text, part) -> position(text, part, 1), POSITIONS),
            rule(
                    StringLocate.class,
                    (locate, translator) -> position(
                            translator.translate(locate.str()),
                            translator.translate(locate.substr()),
                            Constants.integer(locate.start(), "the start")),
                    POSITIONS),
            rule(
                    StringLPad.class,
                    (pad, translator) -> pad(pad, translator, (text, padding) -> call("concat", padding, text)),
                    PADS),
            rule(
                    StringRPad.class,
                    (pad, translator) -> pad(pad, translator, (text, padding) -> call("concat", text, padding)),
                    PADS),
            rule(StaticInvoke.class, CharacterRules::padChar, PADS),
            rule(StringTrim.class, (trim, translator) -> trim(trim, "trimBoth", "\\A~|~\\z", translator), TRIMS),
            rule(StringTrimLeft.class, (trim, translator) -> trim(trim, "trimLeft", "\\A~", translator), TRIMS),
            rule(StringTrimRight.class, (trim, translator) -> trim(trim, "trimRight", "~\\z", translator), TRIMS),
            ExpressionRule.unary(Reverse.class, CharacterRules::reverse, new Offloaded("`reverse`", "")),
            ExpressionRule.unary(Ascii.class, CharacterRules::firstCodePoint, new Offloaded("`ascii`", "")));

    private CharacterRules() {}

    private static Whole length(Value text) {
        Expr length = text.type() instanceof BinaryType ? call("length", text.expr()) : Utf8.length(text.expr());
        return new Whole(call("toInt64", length), Range.of(0, Integer.MAX_VALUE), text.nullable());
    }

    private static Value substring(Substring substring, Translator translator) {
        Value text = translator.translate(substring.str());
        Whole position = Whole.of(translator.translate(substring.pos()));
        Whole count = Whole.of(translator.translate(substring.len()));
        if (position.min() >= 0) {
            return slice(text, atLeast(position, 1), atLeast(count, 0));
        }
        Whole fromEnd = length(text).plus(position).plus(1);
        Whole first = position.max() < 0
                ? fromEnd
                : fromEnd.where(position.expr().infix("<", number(0)), atLeast(position, 1));
        // The characters before the start of the string count too.
        return slice(text, atLeast(first, 1), atLeast(count.plus(first.plus(-1).least(Whole.of(0))), 0));
    }

    private static Value position(Value text, Value part, int start) {
        Declined.unless(start >= 1, "the start is not positive");
        // An empty string is found at the first character, wherever the search starts.
        LongFunction<Expr> from = offset ->
                offset == 1 ? number(1) : call("if", call("notEmpty", part.expr()), number(offset), number(1));
        Expr cell = call(
                "position",
                Utf8.cells(text.expr()),
                call("trimRight", Utf8.cells(part.expr())),
                from.apply((start - 1L) * Utf8.CELL + 1));
        Expr position = Utf8.ifValid(
                List.of(text.expr(), part.expr()),
                call("positionUTF8", text.expr(), part.expr(), from.apply(start)),
                call("intDiv", cell.infix("+", number(Utf8.CELL - 1)), number(Utf8.CELL)));
        return ArithmeticRules.integer(
                position,
                DataTypes.IntegerType,
                Range.of(0, Integer.MAX_VALUE),
                text.nullable() || part.nullable(),
                false);
    }

    private static Value pad(TernaryExpression pad, Translator translator, BinaryOperator<Expr> join) {
        Value text = translator.translate(pad.first());
        int length = Math.max(0, Constants.integer(pad.second(), "the length"));
        Expr padding = padding(text, length, Constants.text(pad.third(), "the padding"));
        return text.withExpr(
                join.apply(slice(text, Whole.of(1), Whole.of(length)).expr(), padding));
    }

    private static Value padChar(StaticInvoke invoke, Translator translator) {
        Declined.unless(
                invoke.staticObject() == CharVarcharCodegenUtils.class
                        && invoke.functionName().equals("readSidePadding"),
                invoke.functionName() + " has no translation");
        Value text = translator.translate(invoke.arguments().head());
        return text.withExpr(call(
                "concat",
                text.expr(),
                padding(text, Constants.integer(invoke.arguments().last(), "the length"), " ")));
    }

    /** What the text lacks of a length. */
    private static Expr padding(Value text, int length, String pad) {
        Declined.unless(length <= MAX_PADDING && pad.length() <= MAX_PADDING, "the padding is too long");
        String enough = pad.repeat(length / Math.max(1, pad.codePointCount(0, pad.length())) + 1);
        return call(
                "substringUTF8",
                string(enough),
                number(1),
                call(
                        "greatest",
                        Whole.of(length).minus(length(text)).expr(),
                        Whole.of(0).expr()));
    }

    /** In the pattern of the ends, a tilde stands for a run of trimmed cells. */
    private static Value trim(String2TrimExpression trim, String function, String ends, Translator translator) {
        Value text = translator.translate(trim.srcStr());
        if (trim.trimStr().isEmpty()) {
            return text.withExpr(call(function, text.expr()));
        }
        String characters = Constants.text(trim.trimStr().get(), "what is trimmed");
        Declined.unless(
                !characters.isEmpty()
                        && characters.length() <= MAX_TRIMMED
                        && characters.chars().allMatch(next -> next < 0x80),
                "what is trimmed is not a few ASCII characters");
        String run =
                characters.chars().mapToObj(next -> "%02X".formatted(next)).collect(joining("|", "(?:\\|(?:", ") +)+"));
        Expr cells = call("replaceRegexpAll", Utf8.cells(text.expr()), string(ends.replace("~", run)), string(""));
        return text.withExpr(Utf8.ifValid(
                List.of(text.expr()), call(function, text.expr(), string(characters)), Utf8.ofCells(cells)));
    }

    private static Value reverse(Value text) {
        if (text.type() instanceof ArrayType) {
            return ArrayRules.reverse(text);
        }
        Expr cells = call(
                "splitByChar",
                string("|"),
                call("ifNull", Utf8.cells(text.scalar().expr()), string("")));
        return text.withExpr(Utf8.ifValid(
                List.of(text.expr()),
                call("reverseUTF8", text.expr()),
                Utf8.ofCells(call("arrayStringConcat", call("arrayReverse", cells)))));
    }

    private static Value firstCodePoint(Value text) {
        Expr first = call("substring", text.expr(), number(1), number(1));
        Expr start = Utf8.decoded(call("substring", text.expr(), number(1), number(4)));
        Expr wide = call("reinterpretAsInt32", call("convertCharset", start, string("UTF-8"), string("UTF-32LE")));
        Expr codePoint = call("if", call("not", call("isASCII", first)), wide, call("reinterpretAsInt32", first));
        return ArithmeticRules.integer(
                codePoint, DataTypes.IntegerType, Range.of(0, Character.MAX_CODE_POINT), text.nullable(), false);
    }

    private static Whole atLeast(Whole number, long least) {
        return number.min() >= least ? number : number.greatest(Whole.of(least));
    }

    /** Takes a position from one, and a count from zero. */
    private static Value slice(Value text, Whole first, Whole count) {
        boolean nullable = text.nullable() || first.nullable() || count.nullable();
        // The engine refuses a constant position of zero, which a NULL may hide.
        Whole start = first.nullable()
                ? new Whole(call("ifNull", first.expr(), Whole.of(1).expr()), first.range(), false)
                : first;
        Expr size = first.nullable() ? Guards.nullUnless(call("isNotNull", first.expr()), count.expr()) : count.expr();
        if (text.type() instanceof BinaryType) {
            return Value.of(call("substring", text.expr(), start.expr(), size), text.type(), nullable);
        }
        Expr cells = call(
                "substring",
                Utf8.cells(text.expr()),
                start.plus(-1).times(Utf8.CELL).plus(1).expr(),
                size.infix("*", number(Utf8.CELL)));
        return Value.of(
                Utf8.ifValid(
                        List.of(text.expr()),
                        call("substringUTF8", text.expr(), start.expr(), size),
                        Utf8.ofCells(cells)),
                text.type(),
                nullable);
    }
}

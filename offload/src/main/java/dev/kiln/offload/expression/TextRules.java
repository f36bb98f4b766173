package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;
import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.engine.sql.Expr;
import dev.kiln.offload.expression.Doubts.Partial;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.expressions.Chr;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InitCap;
import org.apache.spark.sql.catalyst.expressions.Levenshtein;
import org.apache.spark.sql.catalyst.expressions.StringSplit;
import org.apache.spark.sql.catalyst.expressions.StringTranslate;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;

/** Functions that cut text into words, or rewrite its letters. */
final class TextRules {
    /** A pattern that stands only for itself: plain characters, or one of punctuation that is escaped or in a class. */
    private static final Pattern PLAIN =
            Pattern.compile("([^\\\\^$.|?*+()\\[\\]{}]+)|\\\\(\\p{Punct})|\\[([.|,;:/_*+?])]");

    static final List<ExpressionRule<?>> ALL = List.of(
            rule(
                    StringSplit.class,
                    (split, translator) -> split(
                            translator.translate(split.str()),
                            split.regex(),
                            Constants.integer(split.limit(), "the limit")),
                    new Offloaded(
                            "`split`, `split_part`",
                            "Constant delimiters and positions. A limit only with a delimiter that is plain text")),
            rule(InitCap.class, TextRules::capitalize, new Offloaded("`initcap`", "")),
            rule(
                    StringTranslate.class,
                    TextRules::translate,
                    new Offloaded("`translate`", "Constant, printable ASCII characters")),
            rule(Levenshtein.class, TextRules::distance, new Offloaded("`levenshtein`", "Without a threshold")),
            ExpressionRule.unary(Chr.class, TextRules::character, new Offloaded("`chr`, `char`", "")));

    private TextRules() {}

    static Value split(Value text, Expression pattern, int limit) {
        Matcher plain = PLAIN.matcher(Constants.text(pattern, "the delimiter"));
        Expr decoded = call("assumeNotNull", Utf8.decoded(text.expr()));
        Expr parts;
        if (plain.matches()) {
            Expr delimiter = string(ObjectUtils.firstNonNull(plain.group(1), plain.group(2), plain.group(3)));
            Expr all = call("splitByString", delimiter, decoded);
            parts = limit <= 0
                    ? all
                    : Lambdas.let(
                            all,
                            same -> call(
                                    "arrayResize",
                                    call(
                                            "arrayPushBack",
                                            call("arrayResize", same, number(limit - 1L)),
                                            call(
                                                    "arrayStringConcat",
                                                    call("arraySlice", same, number(limit)),
                                                    delimiter)),
                                    call("least", call("length", same), number(limit))));
            Declined.unless(limit <= 1000, "the limit is very large");
        } else {
            Declined.unless(limit <= 0, "split by a pattern with a limit has no translation");
            parts = call(
                    "splitByRegexp",
                    string("(?:" + RegexRules.repeatable(pattern).body() + ")"),
                    decoded);
        }
        return NestedValues.nullWith(Value.of(parts, new ArrayType(DataTypes.StringType, false), false), text);
    }

    private static Value capitalize(InitCap call, Translator translator) {
        Declined.unless(
                !Locale.getDefault().getLanguage().matches("tr|az|lt"), "Java's default language has its own cases");
        Value text = translator.translate(call.child());
        return Doubts.refereed(text, SparkFunction.of(call, call.child(), false), "a string is not ASCII", same -> {
            Expr words = Lambdas.map(
                    call("splitByChar", string(" "), call("lower", call("assumeNotNull", same))),
                    word -> call(
                            "concat",
                            call("upper", call("substring", word, number(1), number(1))),
                            call("substring", word, number(2))));
            Value joined = Value.of(call("arrayStringConcat", words, string(" ")), text.type(), false);
            return new Partial(
                    NestedValues.nullWith(joined, text.withExpr(same)).expr(), call("not", call("isASCII", same)));
        });
    }

    private static Value translate(StringTranslate call, Translator translator) {
        String from = Constants.text(call.matchingExpr(), "what is replaced");
        String to = Constants.text(call.replaceExpr(), "the replacement");
        Declined.unless(
                StringUtils.isAsciiPrintable(from + to)
                        && !from.isEmpty()
                        && from.chars().distinct().count() == from.length(),
                "translate is not of distinct, printable ASCII characters");
        Value text = translator.translate(call.srcExpr());
        return text.withExpr(call(
                "translate", Utf8.decoded(text.expr()), string(from), string(StringUtils.left(to, from.length()))));
    }

    private static Value distance(Levenshtein call, Translator translator) {
        List<Value> texts = translator.arguments(call);
        Declined.unless(texts.size() == 2, "levenshtein with a threshold has no translation");
        List<Expr> valid =
                texts.stream().map(text -> call("toValidUTF8", text.expr())).toList();
        // From the empty string, the engine counts bytes.
        Expr longer = new Expr.Call(
                "greatest", valid.stream().map(text -> call("lengthUTF8", text)).toList());
        Expr edits = new Expr.Call("editDistanceUTF8", valid);
        Expr distance = call("if", edits.infix(">", longer), longer, edits);
        return Doubts.unsure(
                ArithmeticRules.integer(
                        distance,
                        DataTypes.IntegerType,
                        Range.of(0, Integer.MAX_VALUE),
                        texts.stream().anyMatch(Value::nullable),
                        false),
                Expr.or(texts.stream().map(text -> Utf8.isInvalid(text.expr())).toList()),
                "a string is not UTF-8");
    }

    private static Value character(Value code) {
        Expr latin = call(
                "convertCharset",
                call("char", call("bitAnd", code.expr(), number(0xFF))),
                string("ISO-8859-1"),
                string("UTF-8"));
        return Value.of(
                call("if", code.expr().infix("<", number(0)), string(""), latin),
                DataTypes.StringType,
                code.nullable());
    }
}

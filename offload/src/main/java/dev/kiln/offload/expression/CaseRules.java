package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;

import dev.kiln.compat.CaseTables;
import dev.kiln.compat.SparkLine;
import dev.kiln.engine.sql.Expr;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.Upper;

/** {@code upper} and {@code lower}, as Java has them, or as ICU has them where Spark 4 uses that. */
final class CaseRules {
    private static final Offloaded CASES = new Offloaded(
            "`upper`, `lower`",
            "Unless Java's default language is Turkish, Azerbaijani or Lithuanian, or on Spark 4 Greek or Armenian");

    static final List<ExpressionRule<?>> ALL = List.of(
            ExpressionRule.unary(Upper.class, text -> convert(text, "upper", CaseRules::upper, IcuCases::upper), CASES),
            ExpressionRule.unary(
                    Lower.class, text -> convert(text, "lower", CaseRules::lower, IcuCases::lower), CASES));

    private static final String NEW_SMALL = Letters.smallUnknownTo(Character::toUpperCase);
    private static final String NEW_CAPITALS = Letters.capitalsUnknownTo(Character::toLowerCase);

    private static final String BEYOND_FFFF = "\\x{10000}-\\x{10ffff}";
    private static final String CASED =
            "\\p{Lu}\\p{Ll}\\p{Lt}\\x{2b0}-\\x{2b8}\\x{2c0}\\x{2c1}\\x{2e0}-\\x{2e4}\\x{345}\\x{37a}\\x{1d2c}-\\x{1d61}\\x{2160}-\\x{217f}";

    private CaseRules() {}

    /** Found by going through all of Unicode, and so only for a query that needs them. */
    private static final class JavaCharacters {
        /** Each ends a word for Java, though the engine may know it as a letter. */
        static final String UNDEFINED = Letters.matching(point -> !Character.isDefined(point));

        static final String CASED_BEYOND_FFFF = Letters.matching(point -> !Character.isBmpCodePoint(point)
                && (Character.getType(point) == Character.UPPERCASE_LETTER
                        || Character.getType(point) == Character.LOWERCASE_LETTER));
    }

    private static Value convert(
            Value text, String asciiFunction, UnaryOperator<Expr> asJava, BiFunction<CaseTables, Expr, Expr> asIcu) {
        Optional<CaseTables> icu = SparkLine.icuCases();
        Declined.unless(
                !Locale.getDefault().getLanguage().matches(icu.isPresent() ? "tr|az|lt|el|hy" : "tr|az|lt"),
                "Java's default language has its own cases");
        Expr beyondAscii = Lambdas.lazily(text.expr(), bytes -> {
            if (icu.isPresent()) {
                return asIcu.apply(icu.get(), Utf8.madeValid(bytes));
            }
            Expr converted = asJava.apply(Utf8.decoded(bytes));
            // Spark 3.5 leaves stray bytes as they are, unless some byte starts a longer character.
            return SparkLine.isAtLeast4()
                    ? converted
                    : call("if", Utf8.hasOnlyStrayBytes(bytes), call(asciiFunction, bytes), converted);
        });
        return text.withExpr(
                call("if", call("not", call("isASCII", text.expr())), beyondAscii, call(asciiFunction, text.expr())));
    }

    private static Expr upper(Expr text) {
        return Letters.converted(text, "upperUTF8", NEW_SMALL);
    }

    private static Expr lower(Expr text) {
        // Java ends a word after each character beyond U+FFFF, unless that starts the text. There another stands in.
        Expr first = call("substringUTF8", text, number(1), number(1));
        Expr standsIn = Letters.has(first, JavaCharacters.CASED_BEYOND_FFFF);
        Expr lowered = Letters.inPieces(
                call("concat", call("if", standsIn, string("a"), first), call("substringUTF8", text, number(2))),
                "[^" + JavaCharacters.UNDEFINED + "]+",
                defined -> Letters.inPieces(
                        defined,
                        "[^" + BEYOND_FFFF + "]+[" + BEYOND_FFFF + "]?",
                        run -> Letters.piecewise(run, word(), NEW_CAPITALS, CaseRules::lowerWord)));
        Expr careful = call(
                "concat",
                call("if", standsIn, call("lowerUTF8", first), string("")),
                call("substring", lowered, call("if", standsIn, number(2), number(1))));
        return call("if", Letters.has(text, NEW_CAPITALS + "Σ"), careful, call("lowerUTF8", text));
    }

    /** A sigma is final if it is the last cased letter of its word and not the first. Java's words are not the engine's. */
    private static Expr lowerWord(Expr word) {
        Expr ended =
                call("replaceRegexpOne", word, string("([" + CASED + "].*)Σ([^" + CASED + "]*)\\z"), string("\\1ς\\2"));
        return call("lowerUTF8", call("replaceAll", ended, string("Σ"), string("σ")));
    }

    /** Letters and digits, with single marks of punctuation among them, as {@link java.text.BreakIterator} has it. */
    private static String word() {
        String japanese =
                "\\x{3005}\\x{4e00}-\\x{9fa5}\\x{f900}-\\x{fa2d}\\x{3041}-\\x{3094}\\x{309d}\\x{309e}\\x{30a1}-\\x{30fa}\\x{30fc}-\\x{30fe}";
        String ignored = "[^\\P{Cf}\\x{ad}]";
        String marks = "(?:[\\p{Mn}\\p{Me}]|" + ignored + ")*";
        String letter = "(?:[^\\PL" + japanese + "]|\\p{Mc})" + marks;
        String letters = letter + "(?:(?:[\\p{Pd}\\p{Pc}\\x{ad}\\x{2027}\"'.]" + ignored + "*)?" + letter + ")*";
        String digits = "\\pN" + marks + "(?:(?:[\"',.\\x{66b}]" + ignored + "*)?\\pN" + marks + ")*";
        return "(?:" + letters + "(?:[\\x{964}\\x{965}]" + digits + ")?|" + digits + ")+";
    }
}

package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;
import static dev.kiln.offload.expression.ExpressionRule.rule;
import static java.util.stream.Collectors.joining;

import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.RLike;
import org.apache.spark.sql.catalyst.expressions.RegExpExtract;
import org.apache.spark.sql.catalyst.expressions.RegExpExtractAll;
import org.apache.spark.sql.catalyst.expressions.RegExpReplace;
import org.apache.spark.sql.catalyst.expressions.StringSplitSQL;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;

/** Regular expressions, and splitting, which Spark does with one. */
final class RegexRules {
    private static final Offloaded REGEX = new Offloaded(
            "`RLIKE`, `regexp_like`, `regexp_extract`, `regexp_replace`, `regexp_extract_all`, `regexp_count`, `regexp_substr`",
            "Constant patterns of characters, classes, groups, `\\|`, greedy and lazy repeats, `^`, a final `$`, and a leading `(?i)` or `(?s)`. "
                    + "No look-around, back references, `\\b` or `\\p`. Where every match counts, patterns that cannot match an empty string");

    static final List<ExpressionRule<?>> ALL = List.of(
            rule(RLike.class, RegexRules::find, REGEX),
            rule(RegExpExtract.class, RegexRules::extract, REGEX),
            rule(RegExpReplace.class, RegexRules::replace, REGEX),
            rule(RegExpExtractAll.class, RegexRules::extractAll, REGEX));

    /** A reference to a group, an escaped character, or any other. */
    private static final Pattern REPLACEMENT = Pattern.compile("\\$([1-9]|0(?![0-9]))|\\\\(.)|.", Pattern.DOTALL);

    private static final int MAX_GROUPS = 8;

    private RegexRules() {}

    private static Value find(RLike like, Translator translator) {
        Value text = translator.translate(like.left());
        Expr inAny = call(
                "match", Utf8.decoded(text.expr()), string(regex(like.right()).whole()));
        Expr inAscii = call(
                "match",
                text.expr(),
                string(forAscii(like.right(), group -> false).whole()));
        return Value.truth(ifAscii(text, inAscii, inAny), text.nullable());
    }

    private static Value extract(RegExpExtract extract, Translator translator) {
        Value text = translator.translate(extract.subject());
        Regex regex = regex(extract.regexp());
        int group = Constants.integer(extract.idx(), "the group");
        Declined.unless(group >= 0 && group <= regex.groups(), "Spark must report a group that the pattern lacks");
        Declined.unless(
                group > 0 || regex.lineEnd().isEmpty() || !regex.hasBranches(),
                "$ in one branch of a pattern has no translation");
        boolean wraps = group == 0 && !regex.lineEnd().isEmpty();
        String pattern = wraps ? "(" + regex.body() + ")" + regex.lineEnd() : regex.whole();
        Regex plain = forAscii(extract.regexp(), other -> other == group);
        return text.withExpr(ifAscii(
                text,
                call(
                        "extract",
                        text.expr(),
                        string(wraps ? "(" + plain.body() + ")" + plain.lineEnd() : plain.whole())),
                call("regexpExtract", Utf8.decoded(text.expr()), string(pattern), number(wraps ? 1 : group))));
    }

    private static Value replace(RegExpReplace replace, Translator translator) {
        Value text = translator.translate(replace.subject());
        Regex regex = regex(replace.regexp());
        Declined.unless(
                Constants.integer(replace.pos(), "the position") == 1, "replacing from a position has no translation");
        Declined.unless(!regex.mayBeEmpty(), "the engine replaces an empty match otherwise than Spark");
        Declined.unless(regex.groups() <= MAX_GROUPS, "the pattern has more than " + MAX_GROUPS + " groups");
        String replacement = REPLACEMENT
                .matcher(Constants.text(replace.rep(), "the replacement"))
                .results()
                .map(token -> replacement(token, regex))
                .collect(joining());
        Declined.unless(
                regex.lineEnd().isEmpty() || !regex.hasBranches(), "$ in one branch of a pattern has no translation");
        // The engine takes a pattern of plain text to have no groups, not even the whole match.
        String form = regex.groups() == 0 && replacement.contains("\\0") ? "(%s)" : "%s";
        String lineEnd = regex.lineEnd().isEmpty() ? "" : "\\" + (regex.groups() + 1);
        Expr by = string(replacement + lineEnd);
        return text.withExpr(ifAscii(
                text,
                call(
                        "replaceRegexpAll",
                        text.expr(),
                        string(form.formatted(
                                forAscii(replace.regexp(), group -> true).whole())),
                        by),
                call("replaceRegexpAll", Utf8.decoded(text.expr()), string(form.formatted(regex.whole())), by)));
    }

    private static String replacement(MatchResult token, Regex regex) {
        if (token.group(1) != null) {
            int group = Integer.parseInt(token.group(1));
            Declined.unless(
                    group <= regex.groups() && (group > 0 || regex.lineEnd().isEmpty()),
                    token.group() + " in the replacement has no translation");
            return "\\" + group;
        }
        String character = token.group(2) != null ? token.group(2) : token.group();
        Declined.unless(
                !character.equals("\\") && !token.group().equals("$"),
                token.group() + " in the replacement has no translation");
        return character;
    }

    private static Value extractAll(RegExpExtractAll extract, Translator translator) {
        Value text = translator.translate(extract.subject());
        Regex regex = repeatable(extract.regexp());
        int group = Constants.integer(extract.idx(), "the group");
        Declined.unless(group >= 0 && group <= regex.groups(), "Spark must report a group that the pattern lacks");
        Expr matches = call(
                "extractAllGroupsVertical",
                call("assumeNotNull", Utf8.decoded(text.expr())),
                string("(" + regex.body() + ")"));
        return NestedValues.nullWith(
                Value.of(
                        Lambdas.map(matches, groups -> call("arrayElement", groups, number(group + 1L))),
                        new ArrayType(DataTypes.StringType, false),
                        false),
                text);
    }

    /** A pattern whose every match the engine finds as Java does. */
    static Regex repeatable(Expression pattern) {
        Regex regex = regex(pattern);
        Declined.unless(
                !regex.mayBeEmpty()
                        && !regex.whole().contains("\\A")
                        && !regex.whole().contains("\\z"),
                "the pattern has an anchor, or may match an empty string");
        return regex;
    }

    static Value splitPart(StringSplitSQL split, Expression part, Translator translator) {
        Value text = translator.translate(split.str());
        String delimiter = Constants.text(split.delimiter(), "the delimiter");
        int position = Constants.integer(part, "the position");
        Declined.unless(
                !delimiter.isEmpty() && position != 0 && position != Integer.MIN_VALUE,
                "split_part has an empty delimiter or a bad position");
        Expr parts = call("splitByString", string(delimiter), call("ifNull", Utf8.decoded(text.expr()), string("")));
        Expr found = call("arrayElement", parts, number(position));
        return text.withExpr(
                text.nullable() ? call("if", text.isNull(), Literals.nullOf(EngineType.Plain.STRING), found) : found);
    }

    private static Regex regex(Expression pattern) {
        return RegexParser.parse(Constants.text(pattern, "the pattern"));
    }

    private static Regex forAscii(Expression pattern, IntPredicate captured) {
        return RegexParser.forAscii(Constants.text(pattern, "the pattern"), captured);
    }

    private static Expr ifAscii(Value text, Expr inAscii, Expr inAny) {
        return call("if", call("isASCII", text.expr()), inAscii, inAny);
    }
}

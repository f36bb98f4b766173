package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;
import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.compat.SparkTypes;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.offload.expression.Doubts.Partial;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.GetTimestamp;
import org.apache.spark.sql.catalyst.expressions.ToTimestamp;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;

/** Reads times that are written in the usual ways, from 1900 to 2299. Other strings are left to Spark. */
final class TimeParsing {
    static final List<ExpressionRule<?>> ALL = List.of(
            rule(
                    GetTimestamp.class,
                    TimeParsing::byPattern,
                    new Offloaded(
                            "`to_timestamp`, `to_date` and their like, with a pattern",
                            "Constant patterns of `yyyy`, `yy`, `M` to `MMM`, `d`, `H`, `m`, `s`, `S` and `XXX`, unless `timeParserPolicy` is `LEGACY`")));

    private static final String REASON = "a string is not a plain time";
    private static final String MONTH_NAMES = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec";
    private static final String OFFSET = "Z|[-+](?:0[0-9]|1[0-7]):[0-5][0-9]";

    /** For each token that always has its own length, the text that it stands for. */
    private static final Map<String, String> FIXED = Map.of(
            "yyyy",
            "(?:19|2[0-2])[0-9]{2}",
            "yy",
            "[0-9]{2}",
            "MM",
            "0[1-9]|1[0-2]",
            "MMM",
            MONTH_NAMES,
            "dd",
            "0[1-9]|[12][0-9]|3[01]",
            "HH",
            "[01][0-9]|2[0-3]",
            "mm",
            "[0-5][0-9]",
            "ss",
            "[0-5][0-9]");

    private static final Map<String, String> VARYING = Map.of(
            "M",
            "0?[1-9]|1[0-2]",
            "d",
            "0?[1-9]|[12][0-9]|3[01]",
            "H",
            "[01]?[0-9]|2[0-3]",
            "m",
            "[0-5]?[0-9]",
            "s",
            "[0-5]?[0-9]",
            "XXX",
            OFFSET);

    private static final Pattern TOKEN = Pattern.compile("([a-zA-Z])\\1*|'[^']+'(?!')|.", Pattern.DOTALL);

    /** The text of each field that a form has, by its letter, and the pattern that the whole must match. */
    private record Form(String regex, Map<Character, Expr> fields) {}

    private TimeParsing() {}

    static Value cast(Value text, Cast cast, SparkFunction referee) {
        return Doubts.refereed(text, referee, REASON, same -> {
            Partial plain = iso(same, Zone.of(cast, cast.dataType()), cast.dataType());
            return referee.mayRaise() ? plain : unlessHopeless(plain, same);
        });
    }

    /** A date, perhaps with a time, a fraction and an offset. The value is NULL where there is a doubt. */
    static Partial iso(Expr text, Zone zone, DataType type) {
        Form form = formOf("yyyy-MM-dd HH:mm:ss", text);
        Expr rest = call("substring", text, number("yyyy-MM-dd HH:mm:ss".length() + 1L));
        Expr offset = call("trimLeft", rest, string(".0123456789"));
        Map<Character, Expr> fields = new HashMap<>(form.fields());
        fields.put(
                'S',
                call(
                        "substring",
                        rest,
                        number(2),
                        call(
                                "greatest",
                                call("length", rest)
                                        .infix("-", call("length", offset))
                                        .infix("-", number(1)),
                                number(0))));
        if (type instanceof TimestampType) {
            fields.put('X', offset);
        }
        String regex = form.regex().replace(" ", "(?:[ T]") + "(?:\\.[0-9]{1,9})?(?:" + OFFSET + ")?)?";
        return read(text, new Form(regex, fields), zone, micros -> micros.as(type));
    }

    static Value byPattern(ToTimestamp call, Translator translator) {
        Declined.unless(SparkTypes.isString(call.left().dataType()), "a pattern is given for what is no string");
        TimeFormats.requireModernCalendar();
        String pattern = Constants.text(call.right(), "the pattern");
        DataType type = call.dataType();
        Declined.unless(
                !(type instanceof TimestampNTZType && pattern.contains("X")), "a time without a zone has an offset");
        // Spark may also raise an error for a string that its earlier versions would have read.
        return Doubts.refereed(
                translator.translate(call.left()), SparkFunction.of(call, call.left(), true), REASON, text -> {
                    Partial plain = read(
                            text,
                            formOf(pattern, text),
                            Zone.of(call, type),
                            micros -> (type instanceof LongType ? micros.dividedBy(Dates.MICROS_PER_SECOND) : micros)
                                    .as(type));
                    return call.failOnError() || pattern.contains("MMM") ? plain : unlessHopeless(plain, text);
                });
    }

    /** Text without a digit is no time. */
    private static Partial unlessHopeless(Partial plain, Expr text) {
        Expr mayBeTime =
                Expr.or(List.of(call("not", call("isASCII", text)), call("match", text, string("[0-9]|^\\W*T"))));
        return new Partial(plain.value(), Expr.and(List.of(plain.doubt(), mayBeTime)));
    }

    private static Form formOf(String pattern, Expr text) {
        StringBuilder regex = new StringBuilder();
        Map<Character, Expr> fields = new HashMap<>();
        List<String> tokens =
                TOKEN.matcher(pattern).results().map(MatchResult::group).toList();
        List<String> named = new ArrayList<>();
        Map<String, Integer> positions = new HashMap<>();
        int position = 1;
        for (int index = 0; index < tokens.size(); index++) {
            String token = tokens.get(index);
            if (!Character.isLetter(token.charAt(0))) {
                String literal = token.length() > 2 ? token.substring(1, token.length() - 1) : token;
                Declined.unless(
                        StringUtils.isAsciiPrintable(literal)
                                && !token.matches("[]\\['{}#]")
                                && !literal.matches(".*[0-9].*"),
                        token + " in a pattern has no translation");
                literal.chars().forEach(each -> regex.append(CodePoints.literal(each)));
                position += position > 0 ? literal.length() : 0;
                continue;
            }
            boolean isFixed = FIXED.containsKey(token);
            String field = token.matches("S{1,9}")
                    ? "[0-9]{1," + token.length() + "}"
                    : FIXED.getOrDefault(token, VARYING.get(token));
            boolean touchesNumber = Stream.of(index - 1, index + 1)
                    .anyMatch(other -> other >= 0
                            && other < tokens.size()
                            && tokens.get(other).matches("(?!XXX)[a-zA-Z]+"));
            Declined.unless(
                    field != null
                            && (isFixed || token.equals("XXX") || !touchesNumber)
                            && named.stream().noneMatch(earlier -> earlier.charAt(0) == token.charAt(0)),
                    token + " in a pattern has no translation");
            regex.append('(').append(field).append(')');
            named.add(token);
            if (isFixed && position > 0) {
                positions.put(token, position);
            }
            position = isFixed && position > 0 ? position + token.length() : 0;
        }
        Declined.unless(!named.isEmpty() && pattern.matches(".*[yMd].*"), "the pattern has no date");
        for (String token : named) {
            Integer start = positions.get(token);
            // Cutting by position is several times faster than by groups.
            Expr field = start != null
                    ? call("substring", text, number(start), number(token.length()))
                    : call(
                            "arrayElement",
                            call("extractGroups", call("assumeNotNull", text), string("\\A" + regex + "\\z")),
                            number(named.indexOf(token) + 1L));
            fields.put(
                    token.charAt(0),
                    token.equals("yy")
                            ? call("concat", string("20"), field)
                            : token.equals("MMM")
                                    ? call(
                                            "toString",
                                            call(
                                                    "intDiv",
                                                    call("position", string(MONTH_NAMES), field)
                                                            .infix("+", number(3)),
                                                    number(4)))
                                    : field);
        }
        return new Form(regex.toString(), fields);
    }

    private static Partial read(Expr text, Form form, Zone zone, Function<Whole, Value> result) {
        Map<Character, Expr> fields = form.fields();
        Expr date = call("makeDate32", digits(fields, 'y', 1970), digits(fields, 'M', 1), digits(fields, 'd', 1));
        Whole days = new Whole(
                call("toInt64", date), Range.of(Literals.FIRST_CALENDAR_DAY, Literals.LAST_CALENDAR_DAY), false);
        Whole local = days.times(24)
                .plus(small(digits(fields, 'H', 0)))
                .times(60)
                .plus(small(digits(fields, 'm', 0)))
                .times(60)
                .plus(small(digits(fields, 's', 0)))
                .times(Dates.MICROS_PER_SECOND);
        Expr fraction = fields.get('S');
        if (fraction != null) {
            local = local.plus(new Whole(
                    integer(call("substring", call("concat", fraction, string("000000")), number(1), number(6))),
                    Range.of(-99_999, 999_999),
                    false));
        }
        Expr offset = fields.get('X');
        Value value = local.sharing(same -> result.apply(
                offset == null
                        ? zone.instant(same)
                        : zone.instant(same).where(call("empty", offset), same.minus(micros(offset)))));
        Expr isPlain = Expr.and(List.of(
                call("match", text, string("\\A" + form.regex().replaceAll("\\((?!\\?)", "(?:") + "\\z")),
                call("toDayOfMonth", date).infix("=", digits(fields, 'd', 1))));
        Expr isOdd = ConditionalRules.isNotTrue(isPlain);
        return new Partial(NestedValues.nullWhere(value, isOdd).expr(), isOdd);
    }

    private static Whole micros(Expr offset) {
        Whole minutes = small(integer(call("substring", offset, number(2), number(2))))
                .times(60)
                .plus(small(integer(call("substring", offset, number(5), number(2)))));
        return Whole.of(0)
                .minus(minutes)
                .where(call("startsWith", offset, string("-")), minutes)
                .times(Dates.MICROS_PER_MINUTE);
    }

    private static Expr digits(Map<Character, Expr> fields, char letter, int otherwise) {
        Expr text = fields.get(letter);
        return text == null ? Whole.of(otherwise).expr() : integer(text);
    }

    private static Expr integer(Expr digits) {
        return call("toInt64OrZero", call("assumeNotNull", digits));
    }

    private static Whole small(Expr twoDigits) {
        return new Whole(twoDigits, Range.of(-9, 99), false);
    }
}

package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;

import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.offload.expression.Doubts.Partial;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;

/** Casts from strings, which give NULL where Spark's parser fails. Text in the plainest form takes a fast path. */
final class Parsing {
    /** What Spark trims. */
    private static final String BLANK = "[\\x00-\\x20\\x7f]*";

    private Parsing() {}

    static Value bool(Value text) {
        Expr word = call("lower", extract(text.expr(), "([a-zA-Z01]+)", 1));
        Expr isTrue = word.in(
                Stream.of("t", "true", "y", "yes", "1").map(Literals::string).toList());
        Expr isFalse = word.in(
                Stream.of("f", "false", "n", "no", "0").map(Literals::string).toList());
        return Value.truth(
                call("if", Expr.or(List.of(isTrue, isFalse)), isTrue, Literals.nullOf(EngineType.Plain.UINT8)), true);
    }

    /** A fraction, if it is allowed, is cut off. */
    static Value integer(Value text, DataType type, boolean allowsFraction) {
        Expr plain = call("toInt64OrZero", text.expr());
        Expr isPlain = call("toString", plain).infix("=", text.expr());
        Expr loose = Lambdas.lazily(text.expr(), odd -> looseInteger(text.withExpr(odd), type, allowsFraction));
        return Value.of(
                call(
                        "if",
                        call("ifNull", isPlain, Literals.TRUE),
                        CastRules.nullUnlessFits(plain, type).expr(),
                        loose),
                type,
                true);
    }

    private static Expr looseInteger(Value text, DataType type, boolean allowsFraction) {
        String fraction = allowsFraction ? "(?:\\.[0-9]*)?" : "";
        Expr sign = extract(text.expr(), "([+-]?)(?:[0-9]+" + fraction + (allowsFraction ? "|\\.[0-9]*)" : ")"), 1);
        Expr valid = matches(text.expr(), "[+-]?(?:0*[0-9]{1,19}" + fraction + (allowsFraction ? "|\\.[0-9]*)" : ")"));
        Expr digits = extract(text.expr(), "[+-]?0*([0-9]{0,19})" + fraction, 1);
        Expr loose = Guards.nullUnless(valid, call("toInt128OrZero", call("concat", sign, digits)));
        return CastRules.nullUnlessFits(loose, type).expr();
    }

    static Value date(Value text) {
        Expr plain = call("toDate32OrZero", text.expr());
        String form = "([+-]?[0-9]{4,7})(?:-([0-9]{1,2})(?:-([0-9]{1,2})(?:[ T]\\C*)?)?)?";
        Whole year = field(extract(text.expr(), form, 1), -9_999_999, 9_999_999);
        Whole month = field(orOne(extract(text.expr(), form, 2)), 0, 99);
        Whole day = field(orOne(extract(text.expr(), form, 3)), 0, 99);
        Whole months = year.times(12).plus(month);
        Whole days = Dates.firstDayOf(months.plus(-1)).plus(day).plus(-1);
        Expr valid = Expr.and(List.of(
                matches(text.expr(), form),
                month.expr().infix(">=", number(1)),
                month.expr().infix("<=", number(12)),
                day.expr().infix(">=", number(1)),
                days.expr().infix("<", Dates.firstDayOf(months).expr())));
        Expr parsed = call(
                "if",
                call("toString", plain).infix("=", text.expr()),
                call("toInt64", plain),
                Guards.nullUnless(valid, days.expr()));
        return Whole.of(CastRules.nullUnlessFits(parsed, DataTypes.IntegerType)).as(DataTypes.DateType);
    }

    /**
     * A floating-point number or a decimal. Java and Spark know further spellings, such as {@code 0x1p3} and {@code inf}.
     *
     * @param raises whether text that is no number is an error
     */
    static Partial fraction(Expr text, DataType type, boolean raises) {
        Expr trimmed = call("trimBoth", text);
        Expr isPlain;
        Value parsed;
        if (type instanceof DecimalType decimal) {
            Declined.unless(decimal.scale() >= 0, "it has a decimal of negative scale");
            int digits = Math.max(1, decimal.precision() - decimal.scale());
            isPlain = call(
                    "match",
                    text,
                    string("\\A *[-+]?[0-9]{1," + digits + "}(?:\\.[0-9]{0," + (DecimalType.MAX_PRECISION() - digits)
                            + "})? *\\z"));
            int places = decimal.scale() + 1;
            Range range = Range.ofDigits(digits + places, places);
            EngineType.DecimalOf held = Decimals.holding(places, range);
            Expr exact = call(
                    "toDecimal" + held.width() * Byte.SIZE + "OrNull",
                    call("if", isPlain, trimmed, string("")),
                    number(places));
            parsed = Decimals.as(new Value(exact, type, held, true, range), decimal, true);
        } else {
            isPlain = call(
                    "match",
                    text,
                    string("\\A *[-+]?(?:[0-9]{1,40}(?:\\.[0-9]{0,40})?|\\.[0-9]{1,40})(?:[eE][-+]?[0-9]{1,2})? *\\z"));
            parsed = Value.of(
                    call(
                            "to" + StoredTypes.engineType(type).sql() + "OrNull",
                            call("if", isPlain, trimmed, string(""))),
                    type,
                    true);
        }
        // BigDecimal takes the digits of any script.
        Expr mayBeNumber = Expr.or(List.of(
                call("not", call("isASCII", text)),
                matches(text, "(?i:[-+]?(?:nan|inf|infinity)|[-+.0-9a-fxp]*[0-9][-+.0-9a-fxp]*)")));
        return new Partial(
                parsed.canonical().expr(),
                raises ? parsed.isNull() : Expr.and(List.of(call("not", isPlain), mayBeNumber)));
    }

    private static Whole field(Expr digits, long min, long max) {
        return new Whole(call("toInt64OrZero", digits), Range.of(min, max), false);
    }

    private static Expr orOne(Expr digits) {
        return call("if", call("empty", digits), string("1"), digits);
    }

    private static Expr matches(Expr text, String form) {
        return call("match", text, whole(form));
    }

    private static Expr extract(Expr text, String form, int group) {
        return call("regexpExtract", text, whole(form), number(group));
    }

    private static Expr whole(String form) {
        return string("\\A" + BLANK + form + BLANK + "\\z");
    }
}

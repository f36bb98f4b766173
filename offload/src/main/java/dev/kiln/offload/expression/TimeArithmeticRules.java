package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.compat.ExpressionNodes;
import dev.kiln.compat.SparkTypes;
import dev.kiln.table.types.StoredTypes;
import java.time.DateTimeException;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.AddMonths;
import org.apache.spark.sql.catalyst.expressions.BinaryExpression;
import org.apache.spark.sql.catalyst.expressions.DateAdd;
import org.apache.spark.sql.catalyst.expressions.DateAddYMInterval;
import org.apache.spark.sql.catalyst.expressions.DateDiff;
import org.apache.spark.sql.catalyst.expressions.DateFromUnixDate;
import org.apache.spark.sql.catalyst.expressions.DateSub;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.FromUTCTimestamp;
import org.apache.spark.sql.catalyst.expressions.LastDay;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MicrosToTimestamp;
import org.apache.spark.sql.catalyst.expressions.MillisToTimestamp;
import org.apache.spark.sql.catalyst.expressions.SecondsToTimestamp;
import org.apache.spark.sql.catalyst.expressions.TimeZoneAwareExpression;
import org.apache.spark.sql.catalyst.expressions.TimestampAddYMInterval;
import org.apache.spark.sql.catalyst.expressions.ToUTCTimestamp;
import org.apache.spark.sql.catalyst.expressions.ToUnixTimestamp;
import org.apache.spark.sql.catalyst.expressions.TruncDate;
import org.apache.spark.sql.catalyst.expressions.TruncTimestamp;
import org.apache.spark.sql.catalyst.expressions.UnaryExpression;
import org.apache.spark.sql.catalyst.expressions.UnixDate;
import org.apache.spark.sql.catalyst.expressions.UnixMicros;
import org.apache.spark.sql.catalyst.expressions.UnixMillis;
import org.apache.spark.sql.catalyst.expressions.UnixSeconds;
import org.apache.spark.sql.catalyst.expressions.UnixTime;
import org.apache.spark.sql.catalyst.expressions.UnixTimestamp;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.unsafe.types.CalendarInterval;

/** Functions that make one date or time from another, or from a count since 1970. */
final class TimeArithmeticRules {
    private static final Offloaded DAYS =
            new Offloaded("`date_add`, `date_sub`, `datediff`, `add_months`, `last_day`", "");
    private static final Offloaded INTERVALS = new Offloaded(
            "A date or a timestamp `+` or `-` an interval",
            "Of the legacy intervals, such as those of `make_interval`, only constants without months");
    private static final Offloaded TRUNCATION = new Offloaded("`trunc`, `date_trunc`", "Constant units");
    private static final Offloaded TO_EPOCH =
            new Offloaded("`unix_timestamp`, `to_unix_timestamp`", "For strings, as `to_timestamp`");
    private static final Offloaded COUNTS = new Offloaded(
            "`unix_date`, `unix_seconds`, `unix_millis`, `unix_micros`, `date_from_unix_date`, `timestamp_seconds`, `timestamp_millis`, `timestamp_micros`",
            "Whole numbers");
    private static final Offloaded ZONES = new Offloaded("`from_utc_timestamp`, `to_utc_timestamp`", "Constant zones");

    static final List<ExpressionRule<?>> ALL = List.of(
            ExpressionRule.binary(
                    DateAdd.class,
                    (date, days) -> Whole.of(date).plus(Whole.of(days)).as(date.type()),
                    DAYS),
            ExpressionRule.binary(
                    DateSub.class,
                    (date, days) -> Whole.of(date).minus(Whole.of(days)).as(date.type()),
                    DAYS),
            ExpressionRule.binary(
                    DateDiff.class,
                    (end, start) -> Whole.of(end).minus(Whole.of(start)).as(DataTypes.IntegerType),
                    DAYS),
            ExpressionRule.binary(
                    AddMonths.class, (date, months) -> Dates.exactly(Dates.plusMonths(date, Whole.of(months))), DAYS),
            ExpressionRule.unary(
                    LastDay.class,
                    date -> Dates.firstDayOf(Dates.months(date).plus(1))
                            .plus(-1)
                            .as(date.type()),
                    DAYS),
            rule(
                    DateAddYMInterval.class,
                    (add, translator) -> Dates.exactly(Dates.plusMonths(
                            translator.translate(add.left()), Whole.of(translator.translate(add.right())))),
                    INTERVALS),
            rule(TimestampAddYMInterval.class, TimeArithmeticRules::addMonths, INTERVALS),
            rule(ExpressionNodes.ADD_INTERVAL, TimeArithmeticRules::addTime, INTERVALS),
            rule(
                    TruncDate.class,
                    (trunc, translator) ->
                            Dates.exactly(startOf(translator.translate(trunc.date()), unit(trunc.format()))),
                    TRUNCATION),
            rule(TruncTimestamp.class, TimeArithmeticRules::truncate, TRUNCATION),
            rule(UnixTimestamp.class, TimeArithmeticRules::epochSeconds, TO_EPOCH),
            rule(ToUnixTimestamp.class, TimeArithmeticRules::epochSeconds, TO_EPOCH),
            count(UnixDate.class, days -> days),
            count(UnixSeconds.class, micros -> micros.floorDiv(Dates.MICROS_PER_SECOND)),
            count(UnixMillis.class, micros -> micros.floorDiv(1000)),
            count(UnixMicros.class, micros -> micros),
            count(DateFromUnixDate.class, days -> days),
            count(SecondsToTimestamp.class, seconds -> seconds.times(Dates.MICROS_PER_SECOND)),
            count(MillisToTimestamp.class, millis -> millis.times(1000)),
            count(MicrosToTimestamp.class, micros -> micros),
            shift(FromUTCTimestamp.class, Zone::local),
            shift(ToUTCTimestamp.class, Zone::instant));

    private TimeArithmeticRules() {}

    private static <T extends UnaryExpression> ExpressionRule<T> count(Class<T> kind, UnaryOperator<Whole> conversion) {
        return rule(
                kind,
                (call, translator) -> conversion
                        .apply(Whole.of(translator.translate(call.child())))
                        .as(call.dataType()),
                COUNTS);
    }

    private static <T extends BinaryExpression> ExpressionRule<T> shift(
            Class<T> kind, BiFunction<Zone, Whole, Whole> conversion) {
        return rule(
                kind,
                (call, translator) -> conversion
                        .apply(zone(call.right()), Whole.of(translator.translate(call.left())))
                        .as(call.dataType()),
                ZONES);
    }

    private static Zone zone(Expression name) {
        try {
            return new Zone(DateTimeUtils.getZoneId(Constants.text(name, "the time zone"))
                    .getRules());
        } catch (DateTimeException e) {
            throw new Declined("Spark must report an unknown time zone");
        }
    }

    private static Value addMonths(TimestampAddYMInterval add, Translator translator) {
        Value start = translator.translate(add.left());
        return plusMonths(Whole.of(start), Whole.of(translator.translate(add.right())), Zone.of(add, start.type()))
                .as(start.type());
    }

    static Whole plusMonths(Whole instant, Whole months, Zone zone) {
        return zone.adjust(
                instant,
                local -> Dates.plusMonths(Dates.ofMicros(local), months)
                        .times(Dates.MICROS_PER_DAY)
                        .plus(local.floorMod(Dates.MICROS_PER_DAY)));
    }

    /** Whole days are added on the clock, and the rest to the instant. */
    private static Value addTime(BinaryExpression add, Translator translator) {
        Value start = translator.translate(add.left());
        Declined.unless(
                StoredTypes.isTimestamp(start.type()),
                "it adds an interval to a value of type " + start.type().simpleString());
        Zone zone = Zone.of((TimeZoneAwareExpression) add, start.type());
        if (add.right() instanceof Literal literal
                && literal.value() instanceof CalendarInterval constant
                && constant.months == 0) {
            Whole instant = Whole.of(start);
            return (constant.days == 0
                            ? instant
                            : zone.adjust(
                                    instant,
                                    local -> local.plus(Whole.of(constant.days).times(Dates.MICROS_PER_DAY))))
                    .plus(constant.microseconds)
                    .as(start.type());
        }
        Whole interval = Whole.of(translator.translate(add.right()));
        Whole days = interval.dividedBy(Dates.MICROS_PER_DAY).times(Dates.MICROS_PER_DAY);
        if (zone.rules().isFixedOffset() || (days.min() == 0 && days.max() == 0)) {
            return Whole.of(start).plus(interval).as(start.type());
        }
        return Whole.of(start)
                .sharing(instant -> zone.adjust(instant, local -> local.plus(days))
                        .plus(interval.minus(days))
                        .as(start.type()));
    }

    private static String unit(Expression unit) {
        return Constants.text(unit, "the unit").toUpperCase(Locale.ROOT);
    }

    private static Whole startOf(Value date, String unit) {
        return switch (unit) {
            case "WEEK" -> Dates.startOfWeek(date);
            case "MONTH", "MON", "MM" -> Dates.startOfMonth(date);
            case "QUARTER" -> Dates.startOfQuarter(date);
            case "YEAR", "YYYY", "YY" -> Dates.startOfYear(date);
            default -> throw new Declined("truncating to " + unit + " has no translation");
        };
    }

    private static Value truncate(TruncTimestamp trunc, Translator translator) {
        Whole instant = Whole.of(translator.translate(trunc.timestamp()));
        Zone zone = Zone.of(trunc, trunc.dataType());
        String unit = unit(trunc.format());
        Whole start =
                switch (unit) {
                    case "MICROSECOND" -> instant;
                    case "MILLISECOND" -> instant.floorTo(1000);
                    case "SECOND" -> instant.floorTo(Dates.MICROS_PER_SECOND);
                    case "MINUTE" -> zone.adjust(instant, local -> local.floorTo(Dates.MICROS_PER_MINUTE));
                    case "HOUR" -> zone.adjust(instant, local -> local.floorTo(Dates.MICROS_PER_HOUR));
                    case "DAY", "DD" -> zone.adjust(instant, local -> local.floorTo(Dates.MICROS_PER_DAY));
                    default -> zone.startOfDay(startOf(Dates.ofMicros(zone.local(instant)), unit));
                };
        return start.as(trunc.dataType());
    }

    private static Value epochSeconds(UnixTime call, Translator translator) {
        if (SparkTypes.isString(call.left().dataType())) {
            return TimeParsing.byPattern(call, translator);
        }
        Value time = translator.translate(call.left());
        // Spark's compiled code gives NULL for a NULL pattern, which it does not use otherwise.
        Declined.unless(
                call.right() instanceof Literal pattern && pattern.value() != null, "the pattern is not a constant");
        Whole micros = time.type() instanceof DateType
                ? Zone.of(call, time.type()).startOfDay(Whole.of(time))
                : Whole.of(time);
        return micros.dividedBy(Dates.MICROS_PER_SECOND).as(DataTypes.LongType);
    }
}

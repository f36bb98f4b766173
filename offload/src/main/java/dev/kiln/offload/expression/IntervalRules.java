package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.engine.sql.Expr;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExtractANSIIntervalDays;
import org.apache.spark.sql.catalyst.expressions.ExtractANSIIntervalHours;
import org.apache.spark.sql.catalyst.expressions.ExtractANSIIntervalMinutes;
import org.apache.spark.sql.catalyst.expressions.ExtractANSIIntervalMonths;
import org.apache.spark.sql.catalyst.expressions.ExtractANSIIntervalYears;
import org.apache.spark.sql.catalyst.expressions.MakeDate;
import org.apache.spark.sql.catalyst.expressions.MonthsBetween;
import org.apache.spark.sql.catalyst.expressions.MultiplyDTInterval;
import org.apache.spark.sql.catalyst.expressions.NextDay;
import org.apache.spark.sql.catalyst.expressions.SubtractDates;
import org.apache.spark.sql.catalyst.expressions.SubtractTimestamps;
import org.apache.spark.sql.catalyst.expressions.TimestampAdd;
import org.apache.spark.sql.catalyst.expressions.TimestampDiff;
import org.apache.spark.sql.catalyst.expressions.UnaryExpression;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.YearMonthIntervalType;

/** The distances between dates and times, and the parts of intervals. */
final class IntervalRules {
    private static final Offloaded DISTANCES = new Offloaded(
            "`timestampdiff`, `timestampadd`, `months_between`, `next_day`, `make_date`, and one date or timestamp `-` another",
            "");
    private static final Offloaded PARTS = new Offloaded(
            "`extract` of an interval's years, months, days, hours or minutes; an interval of days and time `*` an integer",
            "");

    private static final Map<String, Long> MICROS = Map.of(
            "MICROSECOND",
            1L,
            "MILLISECOND",
            1000L,
            "SECOND",
            Dates.MICROS_PER_SECOND,
            "MINUTE",
            Dates.MICROS_PER_MINUTE,
            "HOUR",
            Dates.MICROS_PER_HOUR,
            "DAY",
            Dates.MICROS_PER_DAY,
            "WEEK",
            7 * Dates.MICROS_PER_DAY);
    private static final Map<String, Integer> MONTHS = Map.of("MONTH", 1, "QUARTER", 3, "YEAR", 12);

    /** By the number that Spark gives each field of an interval. */
    private static final List<Long> FIELD_MICROS =
            List.of(Dates.MICROS_PER_DAY, Dates.MICROS_PER_HOUR, Dates.MICROS_PER_MINUTE, Dates.MICROS_PER_SECOND);

    static final List<ExpressionRule<?>> ALL = List.of(
            rule(TimestampDiff.class, IntervalRules::difference, DISTANCES),
            rule(TimestampAdd.class, IntervalRules::add, DISTANCES),
            rule(MonthsBetween.class, IntervalRules::monthsBetween, DISTANCES),
            rule(NextDay.class, IntervalRules::nextDay, DISTANCES),
            rule(MakeDate.class, IntervalRules::makeDate, DISTANCES),
            rule(
                    SubtractTimestamps.class,
                    (call, translator) -> CalendarRules.local(translator.translate(call.left()), call)
                            .minus(CalendarRules.local(translator.translate(call.right()), call))
                            .as(modern(call)),
                    DISTANCES),
            rule(
                    SubtractDates.class,
                    (call, translator) -> Whole.of(translator.translate(call.left()))
                            .minus(Whole.of(translator.translate(call.right())))
                            .times(Dates.MICROS_PER_DAY)
                            .as(modern(call)),
                    DISTANCES),
            part(ExtractANSIIntervalYears.class, 12, Integer.MAX_VALUE),
            part(ExtractANSIIntervalMonths.class, 1, 12),
            part(ExtractANSIIntervalDays.class, Dates.MICROS_PER_DAY, Integer.MAX_VALUE),
            part(ExtractANSIIntervalHours.class, Dates.MICROS_PER_HOUR, 24),
            part(ExtractANSIIntervalMinutes.class, Dates.MICROS_PER_MINUTE, 60),
            rule(MultiplyDTInterval.class, IntervalRules::multiply, PARTS));

    private IntervalRules() {}

    /** Empty if the cast has no translation. */
    static Optional<Value> cast(Value from, DataType target) {
        if (from.type() instanceof DayTimeIntervalType && target instanceof DayTimeIntervalType type) {
            long unit = type.endField() == DayTimeIntervalType.SECOND() ? 1 : FIELD_MICROS.get(type.endField());
            Whole units = Whole.of(from).dividedBy(unit);
            return Optional.of(units.times(unit).as(target));
        }
        if (!StoredTypes.isIntegral(target)) {
            return Optional.empty();
        }
        Whole units = Whole.of(from)
                .dividedBy(
                        from.type() instanceof DayTimeIntervalType type
                                ? FIELD_MICROS.get(type.endField())
                                : ((YearMonthIntervalType) from.type()).endField() == YearMonthIntervalType.YEAR()
                                        ? 12
                                        : 1);
        return Optional.of(ArithmeticRules.integer(units.expr(), target, units.range(), units.nullable(), false));
    }

    private static DataType modern(Expression difference) {
        Declined.unless(difference.dataType() instanceof DayTimeIntervalType, "legacy intervals have no translation");
        return difference.dataType();
    }

    private static <T extends UnaryExpression> ExpressionRule<T> part(Class<T> kind, long unit, int count) {
        return rule(
                kind,
                (call, translator) -> {
                    Whole units = Whole.of(translator.translate(call.child())).dividedBy(unit);
                    return units.derive(units.expr().infix("%", Whole.of(count).expr()), 1L - count, count - 1L)
                            .as(call.dataType());
                },
                PARTS);
    }

    private static Value multiply(MultiplyDTInterval call, Translator translator) {
        Whole interval = Whole.of(translator.translate(call.left()));
        Whole factor = Whole.of(translator.translate(call.right()));
        return ArithmeticRules.integer(
                call("toInt128", interval.expr()).infix("*", factor.expr()),
                call.dataType(),
                interval.range().times(factor.range()),
                interval.nullable() || factor.nullable(),
                false);
    }

    private static Value difference(TimestampDiff call, Translator translator) {
        Whole start = CalendarRules.local(translator.translate(call.left()), call);
        Whole end = CalendarRules.local(translator.translate(call.right()), call);
        String unit = call.unit().toUpperCase(Locale.ROOT);
        Long micros = MICROS.get(unit);
        if (micros != null) {
            return end.minus(start).dividedBy(micros).as(DataTypes.LongType);
        }
        int months = monthsIn(unit);
        return start.sharing(from ->
                end.sharing(to -> wholeMonths(from, to).dividedBy(months).as(DataTypes.LongType)));
    }

    /** As Java counts: a last day that is not complete is left out, and then the days of the month are compared. */
    private static Whole wholeMonths(Whole start, Whole end) {
        Whole firstDay = start.floorDiv(Dates.MICROS_PER_DAY);
        Whole lastDay = end.floorDiv(Dates.MICROS_PER_DAY);
        Expr forwards = call("sign", lastDay.minus(firstDay).expr());
        Expr later = call(
                "sign",
                end.floorMod(Dates.MICROS_PER_DAY)
                        .minus(start.floorMod(Dates.MICROS_PER_DAY))
                        .expr());
        Whole adjusted = lastDay.minus(start.plus(end)
                .derive(forwards.infix("*", forwards.infix("*", later).infix("<", number(0))), -1, 1));
        return Whole.of(adjusted.sharing(IntervalRules::packed))
                .minus(Whole.of(firstDay.sharing(IntervalRules::packed)))
                .dividedBy(32);
    }

    private static Value packed(Whole days) {
        Value date = days.as(DataTypes.DateType);
        return Dates.months(date).times(32).plus(Dates.dayOfMonth(date)).as(DataTypes.LongType);
    }

    private static int monthsIn(String unit) {
        return Optional.ofNullable(MONTHS.get(unit))
                .orElseThrow(() -> new Declined("the unit " + unit + " has no translation"));
    }

    private static Value add(TimestampAdd call, Translator translator) {
        Whole count = Whole.of(translator.translate(call.left()));
        Value start = translator.translate(call.right());
        Zone zone = Zone.of(call, start.type());
        String unit = call.unit().toUpperCase(Locale.ROOT).replace("DAYOFYEAR", "DAY");
        Long micros = MICROS.get(unit);
        if (micros == null) {
            return Whole.of(start)
                    .sharing(instant -> TimeArithmeticRules.plusMonths(instant, count.times(monthsIn(unit)), zone)
                            .as(start.type()));
        }
        Whole distance = count.times(micros);
        return Whole.of(start)
                .sharing(instant -> (micros < Dates.MICROS_PER_DAY
                                ? instant.plus(distance)
                                : zone.adjust(instant, local -> local.plus(distance)))
                        .as(start.type()));
    }

    private static Value monthsBetween(MonthsBetween call, Translator translator) {
        Zone zone = Zone.of(call, DataTypes.TimestampType);
        Value later = placeInMonth(Whole.of(translator.translate(call.date1())), zone);
        Value earlier = placeInMonth(Whole.of(translator.translate(call.date2())), zone);
        boolean rounds = Constants.flag(call.roundOff(), "whether to round");
        return later.sharing(first -> earlier.sharing(second -> {
            IntFunction<Expr> apart = field -> NestedValues.field(first, field)
                    .expr()
                    .infix("-", NestedValues.field(second, field).expr());
            Expr months = call("toFloat64", apart.apply(0));
            Expr isSameDay = Expr.or(List.of(
                    apart.apply(1).infix("=", number(0)),
                    Expr.and(List.of(
                            NestedValues.field(first, 2).expr(),
                            NestedValues.field(second, 2).expr()))));
            Expr seconds = apart.apply(1).infix("*", number(86_400)).infix("+", apart.apply(3));
            Expr exact = months.infix("+", seconds.infix("/", Floats.constant(31 * 86_400.0)));
            Expr rounded = call("floor", exact.infix("*", Floats.constant(1e8)).infix("+", Floats.constant(0.5)))
                    .infix("/", Floats.constant(1e8));
            return Value.of(call("if", isSameDay, months, rounds ? rounded : exact), DataTypes.DoubleType, true)
                    .withRange(Range.of(-10_000_000, 10_000_000));
        }));
    }

    /** A struct of an instant's month, its day, whether that is the month's last, and the seconds since the day began. */
    private static Value placeInMonth(Whole time, Zone zone) {
        return time.sharing(instant -> zone.local(instant)
                .floorDiv(Dates.MICROS_PER_DAY)
                .sharing(days -> {
                    Value date = days.as(DataTypes.DateType);
                    Whole tomorrow = Dates.dayOfMonth(days.plus(1).as(DataTypes.DateType));
                    return NestedValues.struct(
                            List.of("month", "day", "last", "seconds"),
                            List.of(
                                    Dates.months(date).as(DataTypes.LongType),
                                    Dates.dayOfMonth(date).as(DataTypes.LongType),
                                    Value.truth(tomorrow.expr().infix("=", number(1)), days.nullable()),
                                    instant.minus(zone.startOfDay(days))
                                            .dividedBy(Dates.MICROS_PER_SECOND)
                                            .as(DataTypes.LongType)));
                }));
    }

    private static Value nextDay(NextDay call, Translator translator) {
        String name = Constants.text(call.right(), "the day of the week").toUpperCase(Locale.ROOT);
        int wanted = Stream.of(java.time.DayOfWeek.values())
                        .filter(day -> day.name().equals(name)
                                || ((name.length() == 2 || name.length() == 3)
                                        && day.name().startsWith(name)))
                        .findFirst()
                        .orElseThrow(() -> new Declined("there is no day " + name))
                        .getValue()
                - 1;
        Value date = translator.translate(call.left());
        return Whole.of(date)
                .plus(Whole.of(wanted - 1L).minus(Dates.weekday(date)).floorMod(7))
                .plus(1)
                .as(DataTypes.DateType);
    }

    private static Value makeDate(MakeDate call, Translator translator) {
        List<Whole> fields = translator.arguments(call).stream().map(Whole::of).toList();
        Whole month = fields.get(1);
        Whole day = fields.get(2);
        Whole months = fields.get(0)
                .assuming(10_000)
                .times(12)
                .plus(month.greatest(Whole.of(1)).least(Whole.of(12)))
                .plus(-1);
        Value date = months.sharing(same -> {
            Whole days = Dates.firstDayOf(same).plus(day).plus(-1);
            Expr isValid = Expr.and(List.of(
                    call("not", Doubts.outside(month.expr(), Range.of(1, 12))),
                    day.expr().infix(">", number(0)),
                    days.expr().infix("<", Dates.firstDayOf(same.plus(1)).expr())));
            return new Whole(
                            Guards.nullUnless(isValid, days.expr()),
                            Dates.firstDayOf(same).range().plus(Range.of(0, 31)).union(Range.of(0, 0)),
                            true)
                    .as(DataTypes.DateType);
        });
        Expr isGiven = Expr.and(
                fields.stream().map(field -> call("isNotNull", field.expr())).toList());
        return call.failOnError()
                ? Doubts.raising(date, Expr.and(List.of(date.isNull(), isGiven)), "there is no such date")
                : date;
    }
}

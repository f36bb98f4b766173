package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;

import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import java.time.LocalDate;
import org.apache.spark.sql.types.DataTypes;

/** The calendar for every year. The engine's has only 400, so other dates are moved into it by whole cycles. */
final class Dates {
    static final long MICROS_PER_SECOND = 1_000_000;
    static final long MICROS_PER_MINUTE = 60 * MICROS_PER_SECOND;
    static final long MICROS_PER_HOUR = 60 * MICROS_PER_MINUTE;
    static final long MICROS_PER_DAY = 24 * MICROS_PER_HOUR;

    /** The Gregorian calendar repeats after this many days, which are exactly those from 1900 to 2299. */
    static final long DAYS_PER_CYCLE = 146_097;

    private static final long YEARS_PER_CYCLE = 400;
    private static final long FIRST_YEAR = 1900;

    private static final long MOST_MONTHS = 1_000_000;

    /** 1970 to 2149. Outside these days, the engine's indexes misjudge where a field such as the month wraps around. */
    private static final Range CALENDAR = Range.of(0, 65_535);

    private Dates() {}

    static Value ofMicros(Whole local) {
        return local.floorDiv(MICROS_PER_DAY).as(DataTypes.DateType);
    }

    static Whole year(Value date) {
        Whole days = Whole.of(date);
        Whole year = days.derive(call("toYear", inCalendar(date)), 0, 0);
        if (!date.bounds().isWithin(CALENDAR)) {
            year = year.plus(days.plus(-Literals.FIRST_CALENDAR_DAY)
                    .floorDiv(DAYS_PER_CYCLE)
                    .times(YEARS_PER_CYCLE));
        }
        return new Whole(
                year.expr(),
                Range.of(
                        LocalDate.ofEpochDay(days.min()).getYear(),
                        LocalDate.ofEpochDay(days.max()).getYear()),
                date.nullable());
    }

    static Whole quarter(Value date) {
        return field(date, "toQuarter", 4);
    }

    static Whole month(Value date) {
        return field(date, "toMonth", 12);
    }

    static Whole dayOfMonth(Value date) {
        return field(date, "toDayOfMonth", 31);
    }

    /** The engine's own function is wrong on the last day of its calendar. */
    static Whole dayOfYear(Value date) {
        return daysSince(date, number(1)).plus(1);
    }

    /** Monday is zero. */
    static Whole weekday(Value date) {
        return Whole.of(date).plus(3).floorMod(7);
    }

    static Whole startOfWeek(Value date) {
        return Whole.of(date).plus(3).floorTo(7).plus(-3);
    }

    /** A week is in the year of its Thursday. */
    static Whole weekOfYear(Value date) {
        return dayOfYear(exactly(startOfWeek(date).plus(3))).plus(6).floorDiv(7);
    }

    static Whole startOfMonth(Value date) {
        return Whole.of(date).minus(dayOfMonth(date)).plus(1);
    }

    static Whole startOfQuarter(Value date) {
        return Whole.of(date)
                .minus(daysSince(date, quarter(date).times(3).plus(-2).expr()));
    }

    static Whole startOfYear(Value date) {
        return Whole.of(date).minus(daysSince(date, number(1)));
    }

    /** Counts from January of year zero. */
    static Whole months(Value date) {
        return year(date).times(12).plus(month(date)).plus(-1);
    }

    /** The first day of a month that is counted as by {@link #months}. */
    static Whole firstDayOf(Whole months) {
        Whole sinceStart = months.plus(-12 * FIRST_YEAR);
        Whole year = sinceStart.floorMod(12 * YEARS_PER_CYCLE).floorDiv(12).plus(FIRST_YEAR);
        Whole day = months.derive(
                call("makeDate32", year.expr(), months.floorMod(12).plus(1).expr(), number(1)), 0, 0);
        if (sinceStart.min() < 0 || sinceStart.max() >= 12 * YEARS_PER_CYCLE) {
            day = day.plus(sinceStart.floorDiv(12 * YEARS_PER_CYCLE).times(DAYS_PER_CYCLE));
        }
        LocalDate zero = LocalDate.of(0, 1, 1);
        return new Whole(
                day.expr(),
                Range.of(
                        zero.plusMonths(months.min()).toEpochDay(),
                        zero.plusMonths(months.max()).toEpochDay()),
                months.nullable());
    }

    /** A day that the new month lacks becomes its last. */
    static Whole plusMonths(Value date, Whole count) {
        Whole months = months(date).plus(count.assuming(MOST_MONTHS));
        Whole sameDay = firstDayOf(months).plus(dayOfMonth(date));
        Whole next = firstDayOf(months.plus(1));
        return sameDay.derive(call("least", sameDay.expr(), next.expr()), sameDay.min(), next.max())
                .plus(-1);
    }

    /** For a result at whose overflow Spark would fail. */
    static Value exactly(Whole days) {
        return days.assuming(Integer.MAX_VALUE).as(DataTypes.DateType);
    }

    private static Whole field(Value date, String function, int max) {
        return Whole.of(date).derive(call(function, inCalendar(date)), 1, max);
    }

    /** The days since a month of the same year began. */
    private static Whole daysSince(Value date, Expr month) {
        Expr start = call("makeDate32", call("toYear", inCalendar(date)), month, number(1));
        return Whole.of(date).derive(call("toInt32", inCalendar(date)).infix("-", call("toInt32", start)), 0, 365);
    }

    private static Expr inCalendar(Value date) {
        if (date.bounds().isWithin(CALENDAR)) {
            return date.expr();
        }
        Expr sinceStart = Whole.of(date).plus(-Literals.FIRST_CALENDAR_DAY).expr();
        return Literals.date(Literals.FIRST_CALENDAR_DAY)
                .infix(
                        "+",
                        call(
                                "positiveModulo",
                                sinceStart,
                                Whole.of(DAYS_PER_CYCLE).expr()));
    }
}

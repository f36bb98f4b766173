package dev.kiln.offload.aggregate;

import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Offloaded;
import dev.kiln.table.types.StoredTypes;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.CurrentRow$;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.RowFrame$;
import org.apache.spark.sql.catalyst.expressions.SpecialFrameBoundary;
import org.apache.spark.sql.catalyst.expressions.SpecifiedWindowFrame;
import org.apache.spark.sql.catalyst.expressions.WindowSpecDefinition;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.Decimal;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a window's partition that a function sees. The ends are offsets from the current row, in rows or in
 * units of the sort key, and null where there is no bound.
 */
record Frame(boolean byRows, @Nullable Long start, @Nullable Long end) {
    static final Offloaded ROW = new Offloaded(
            "`ROWS` and `RANGE` frames",
            "`RANGE` offsets in integers, dates, decimals of up to 18 digits, and timestamps up to 203 days. A timestamp with a zone that changes its offset, below one day");

    static final Frame PARTITION = new Frame(true, null, null);
    static final Frame UP_TO_ROW = new Frame(true, null, 0L);
    static final Frame UP_TO_PEERS = new Frame(false, null, 0L);

    /** The engine takes offsets that fit in an int. */
    private static final long MAX_OFFSET = 2_000_000_000;

    Frame {
        Declined.unless(start == null || end == null || start <= end, "a frame ends before it starts");
    }

    static Frame of(WindowSpecDefinition window) {
        SpecifiedWindowFrame frame = (SpecifiedWindowFrame) window.frameSpecification();
        Frame given =
                new Frame(frame.frameType().equals(RowFrame$.MODULE$), offset(frame.lower()), offset(frame.upper()));
        boolean hasIntervals = frame.children().exists(bound -> bound.dataType() instanceof DayTimeIntervalType);
        return hasIntervals && window.orderSpec().head().dataType() instanceof DateType
                ? given.inUnitsOf(TimeUnit.DAYS.toMicros(1))
                : given;
    }

    /** The least power of two in units of which the engine can take the offsets. */
    long unit() {
        long unit = 1;
        while (reach() / unit > MAX_OFFSET) {
            unit *= 2;
        }
        return unit;
    }

    Frame inUnitsOf(long unit) {
        Declined.unless(
                Stream.of(start, end).allMatch(offset -> offset == null || offset % unit == 0)
                        && (unit == 1 || !byRows),
                "a frame reaches further than the engine's can");
        return new Frame(byRows, start == null ? null : start / unit, end == null ? null : end / unit);
    }

    /** The greater distance of the two ends that are bounded. */
    long reach() {
        return Math.max(start == null ? 0 : Math.abs(start), end == null ? 0 : Math.abs(end));
    }

    boolean mayBeEmpty() {
        return (start != null && start > 0) || (end != null && end < 0);
    }

    long maxRows(long inPartition) {
        return byRows && start != null && end != null ? Math.min(inPartition, end - start + 1) : inPartition;
    }

    String sql() {
        return (byRows ? "ROWS" : "RANGE") + " BETWEEN " + (start == null ? "UNBOUNDED PRECEDING" : sql(start))
                + " AND " + (end == null ? "UNBOUNDED FOLLOWING" : sql(end));
    }

    private static String sql(long offset) {
        return offset == 0 ? "CURRENT ROW" : Math.abs(offset) + (offset < 0 ? " PRECEDING" : " FOLLOWING");
    }

    /** A decimal counts in units of its last digit, and a day-time interval in microseconds. */
    private static @Nullable Long offset(Expression bound) {
        if (bound instanceof SpecialFrameBoundary) {
            return bound.equals(CurrentRow$.MODULE$) ? Long.valueOf(0) : null;
        }
        Object offset = bound instanceof Literal literal ? literal.value() : null;
        if (offset instanceof Decimal decimal
                && decimal.toJavaBigDecimal().unscaledValue().bitLength() < Long.SIZE - 1) {
            return decimal.toJavaBigDecimal().unscaledValue().longValue();
        }
        if (offset instanceof Number number
                && number.longValue() != Long.MIN_VALUE
                && (StoredTypes.isIntegral(bound.dataType()) || bound.dataType() instanceof DayTimeIntervalType)) {
            return number.longValue();
        }
        throw new Declined("a frame's offset of type " + bound.dataType().simpleString() + " has no translation");
    }
}

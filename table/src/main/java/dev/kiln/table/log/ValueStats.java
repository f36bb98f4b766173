package dev.kiln.table.log;

import dev.kiln.table.types.ScalarValues;
import dev.kiln.table.types.Widening;
import java.io.Serializable;
import java.util.OptionalDouble;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a column over some rows. The bounds are both null when unknown or when every value is NULL. They
 * may be wider than the values, and floating-point columns have them only when every value is finite.
 *
 * @param distinct about how many different values there are, or 0 if that is unknown. It only guides plans
 */
public record ValueStats(
        long rows,
        long nulls,
        @Nullable Object min,
        @Nullable Object max,
        long distinct) implements Serializable {
    public static final ValueStats NO_ROWS = new ValueStats(0, 0, null, null);

    public ValueStats(long rows, long nulls, @Nullable Object min, @Nullable Object max) {
        this(rows, nulls, min, max, 0);
    }

    public ValueStats withDistinct(long count) {
        return new ValueStats(rows, nulls, min, max, Math.min(count, rows - nulls));
    }

    /** With bounds of a type that the column has had before or since. They are unknown if it has no such values. */
    ValueStats as(DataType type) {
        if (min == null || max == null || Widening.isOfType(min, type)) {
            return this;
        }
        Object low = Widening.convert(min, type);
        Object high = Widening.convert(max, type);
        return low == null || high == null
                ? new ValueStats(rows, nulls, null, null, distinct)
                : new ValueStats(rows, nulls, low, high, distinct);
    }

    public boolean isAllNull() {
        return nulls == rows;
    }

    public boolean hasBounds() {
        return min != null && max != null;
    }

    /** How many values there is room for between the bounds of an integer, date or time column. */
    public OptionalDouble span() {
        return min instanceof Number low
                        && max instanceof Number high
                        && !(low instanceof Double || low instanceof Float)
                ? OptionalDouble.of(high.doubleValue() - low.doubleValue() + 1)
                : OptionalDouble.empty();
    }

    public ValueStats plus(ValueStats other) {
        long allRows = rows + other.rows;
        long allNulls = nulls + other.nulls;
        if (isAllNull() || other.isAllNull()) {
            ValueStats valued = isAllNull() ? other : this;
            return new ValueStats(allRows, allNulls, valued.min, valued.max, valued.distinct);
        }
        if (min == null || max == null || other.min == null || other.max == null) {
            return new ValueStats(allRows, allNulls, null, null, distinctWith(other, false));
        }
        return new ValueStats(
                allRows,
                allNulls,
                ScalarValues.compare(min, other.min) <= 0 ? min : other.min,
                ScalarValues.compare(max, other.max) >= 0 ? max : other.max,
                distinctWith(
                        other, ScalarValues.compare(max, other.min) < 0 || ScalarValues.compare(other.max, min) < 0));
    }

    /**
     * Unless the bounds keep them apart, both are taken to be drawn from the same values. The more often the values of the
     * one have repeated, the fewer of the other's are new.
     */
    private long distinctWith(ValueStats other, boolean apart) {
        if (distinct == 0 || other.distinct == 0) {
            return 0;
        }
        ValueStats more = distinct >= other.distinct ? this : other;
        double unrepeated = apart ? 1 : (double) more.distinct / (more.rows - more.nulls);
        return more.distinct + Math.round(Math.min(distinct, other.distinct) * unrepeated * unrepeated);
    }
}

package dev.kiln.sources.cursor;

import static org.apache.spark.sql.functions.lit;

import dev.kiln.compat.Frames;
import dev.kiln.compat.SparkTypes;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import dev.kiln.sources.convert.Conversions;
import dev.kiln.table.definition.PropertyChecks;
import dev.kiln.table.setting.Durations;
import dev.kiln.table.types.ScalarValues;
import dev.kiln.table.types.StoredTypes;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * The column that a cursor follows. Its values are as Spark holds them, since the classes of {@code java.sql} would move
 * old dates and times. An empty bound lies below every value.
 *
 * @param name as users know it
 * @param field the column of the rows that has its values
 */
public record CursorColumn(String name, StructField field, Optional<String> lookback) {
    private static final long MICROS_PER_DAY = 86_400_000_000L;

    /** Refuses a column or a lookback that a cursor cannot have. */
    public static CursorColumn in(StructType columns, String name, Optional<String> lookback) {
        StructField field = Arrays.stream(columns.fields())
                .filter(found -> Names.key(found.name()).equals(Names.key(name.strip())))
                .findFirst()
                .orElseThrow(() -> ErrorCode.INVALID_SOURCE.error("cursorColumn is " + name
                        + ", which the source does not have. Did you mean "
                        + PropertyChecks.nearest(name, List.of(columns.fieldNames())) + "?"));
        DataType type = field.dataType();
        boolean isTime = SparkTypes.isDatetime(type);
        if (!isTime && !StoredTypes.isIntegral(type) && !(type instanceof DecimalType)) {
            throw ErrorCode.INVALID_SOURCE.error("The cursorColumn " + name + " is " + type.catalogString()
                    + ". Name a column of integers, decimals, dates or timestamps.");
        }
        if (lookback.isPresent() && isTime == lookback.get().strip().matches("\\d+")) {
            throw ErrorCode.INVALID_SOURCE.error(
                    "cursorLookback is '" + lookback.get() + "', but the cursorColumn " + name
                            + " is " + type.catalogString() + ". Give "
                            + (isTime ? "a duration such as '10 minutes'." : "a whole number."));
        }
        return new CursorColumn(field.name(), field, lookback.map(String::strip));
    }

    /** The same cursor, with its values in another column of the rows. */
    public CursorColumn readFrom(StructField other) {
        return new CursorColumn(name, other, lookback);
    }

    DataType type() {
        return field.dataType();
    }

    Column column() {
        return functions.col(QuotingUtils.quoteIfNeeded(field.name()));
    }

    /** Positions store it, so it is the same in every session, as a cast of an instant or of a small decimal is not. */
    Column asText() {
        if (type() instanceof DecimalType decimal && decimal.scale() > 0) {
            return functions.to_json(functions.array(column()));
        }
        return (type().equals(DataTypes.TimestampType) ? functions.unix_micros(column()) : column())
                .cast(DataTypes.StringType);
    }

    Column above(Optional<Object> bound) {
        return bound.map(value -> column().gt(literal(value))).orElseGet(column()::isNotNull);
    }

    Column atLeast(Optional<Object> bound) {
        return bound.map(value -> column().geq(literal(value))).orElseGet(column()::isNotNull);
    }

    Column below(Optional<Object> bound) {
        return bound.map(value -> column().lt(literal(value))).orElse(lit(false));
    }

    /** From the first bound, and below the second. */
    Column between(Optional<Object> start, Optional<Object> end) {
        return compare(start, end) < 0 ? atLeast(start).and(below(end)) : lit(false);
    }

    /** This value, or NULL. */
    Column tiesWith(Optional<Object> value) {
        return value.map(found -> column().isNull().or(column().equalTo(literal(found))))
                .orElseGet(column()::isNull);
    }

    /** So far below a value as the lookback reaches. */
    Optional<Object> lookingBackFrom(Optional<Object> bound) {
        if (lookback.isEmpty()) {
            return bound;
        }
        return SparkTypes.isDatetime(type())
                ? earlier(bound, Durations.parseExactly(lookback.get()).orElseThrow())
                : bound.flatMap(value -> less(value, new BigDecimal(lookback.get())));
    }

    /** Empty also for numbers, which do not say when they were given out. */
    Optional<Object> earlier(Optional<Object> bound, Duration duration) {
        if (bound.isEmpty() || !SparkTypes.isDatetime(type())) {
            return Optional.empty();
        }
        long micros = TimeUnit.MICROSECONDS.convert(duration);
        try {
            return bound.get() instanceof Integer days
                    ? Optional.of(Math.toIntExact(days + Math.floorDiv(-micros, MICROS_PER_DAY)))
                    : Optional.of(Math.subtractExact((Long) bound.get(), micros));
        } catch (ArithmeticException e) {
            return Optional.empty();
        }
    }

    String format(Object value) {
        return ScalarValues.format(value, type());
    }

    /** Also takes what a narrower type has spelt. */
    Object parse(String text) {
        return SparkTypes.isDatetime(type())
                ? ScalarValues.parse(text, type())
                : Conversions.iso("UTC")
                        .between(DataTypes.StringType, type())
                        .orElseThrow()
                        .apply(UTF8String.fromString(text));
    }

    static int compare(Optional<Object> left, Optional<Object> right) {
        return left.isPresent() && right.isPresent()
                ? ScalarValues.compare(left.get(), right.get())
                : Boolean.compare(left.isPresent(), right.isPresent());
    }

    static Optional<Object> lower(Optional<Object> left, Optional<Object> right) {
        return compare(left, right) <= 0 ? left : right;
    }

    static Optional<Object> higher(Optional<Object> left, Optional<Object> right) {
        return compare(left, right) >= 0 ? left : right;
    }

    private Optional<Object> less(Object value, BigDecimal amount) {
        try {
            return Optional.of(
                    parse(new BigDecimal(value.toString()).subtract(amount).toPlainString()));
        } catch (ArithmeticException e) {
            return Optional.empty();
        }
    }

    private Column literal(Object value) {
        return Frames.column(new Literal(value, type()));
    }
}

package dev.kiln.sources.jdbc;

import dev.kiln.compat.SparkTypes;
import dev.kiln.sources.convert.ColumnMatcher;
import dev.kiln.sources.convert.NumberConversions;
import dev.kiln.sources.jdbc.JdbcColumn.Form;
import dev.kiln.table.types.StoredTypes;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Reads a database's values as Spark's, unchanged or not at all. */
final class JdbcValues {
    private static final String ZERO_TIME = "0000-00-00 00:00:00";
    private static final int MICROS_DIGITS = 6;

    /** Stands for a value that the column's type does not have. */
    record Misfit(JdbcColumn column, String text) {
        /** Whether {@link JdbcColumn#noTime} finds it. */
        boolean isNoTime() {
            return text.matches("-?infinity|0000-00-00.*");
        }

        String describe() {
            DataType type = column.type();
            String other = type instanceof ArrayType
                    ? "give the table's column the type string, "
                    : type instanceof DecimalType ? "give the table's column the type double or string, " : "";
            return "The source's column " + column.label() + " has the value " + ColumnMatcher.quote(text)
                    + ", which is no " + type.catalogString() + ". Correct it, " + other
                    + "or convert it in the database: a jdbc source may be '(SELECT ...) t'.";
        }
    }

    private JdbcValues() {}

    /** A value of the column's type, or a {@link Misfit}. */
    static @Nullable Object read(JdbcColumn column, ResultSet rows, int index) throws SQLException {
        try {
            return switch (column.form()) {
                case SHOWN -> scalar(column.type(), rows, index);
                case INSTANT -> instant(rows.getBigDecimal(index));
                case UNROUNDED -> unrounded(rows, index);
                case DIGITS -> digits(rows.getString(index));
                case NEAREST -> nearest(column.type(), rows.getString(index));
                case ARRAY -> array(((ArrayType) column.type()).elementType(), rows, index);
            };
        } catch (ArithmeticException | DateTimeException | NumberFormatException | SQLException e) {
            // The row has arrived, so a driver fails only on what is in it, or else fails here again.
            String text = text(column, rows, index);
            if (text == null) {
                throw e;
            }
            return new Misfit(column, text);
        }
    }

    static @Nullable String text(JdbcColumn column, ResultSet rows, int index) throws SQLException {
        String text = rows.getString(index);
        if (text == null || column.form() != Form.INSTANT) {
            return text;
        }
        long micros = new BigDecimal(text).movePointRight(MICROS_DIGITS).longValue();
        return micros == 0 ? ZERO_TIME : DateTimeUtils.microsToInstant(micros).toString();
    }

    private static @Nullable Object scalar(DataType type, ResultSet rows, int index) throws SQLException {
        if (SparkTypes.isDatetime(type)) {
            Object time = time(type, rows, index);
            // MariaDB's driver gives 0000-00-00 as NULL.
            require(time != null || rows.getString(index) == null);
            return time;
        }
        if (type instanceof DecimalType decimal) {
            String text = rows.getString(index);
            return text == null ? null : NumberConversions.toDecimal(new BigDecimal(text.strip()), decimal);
        }
        Object value =
                switch (type.typeName()) {
                    case "boolean" -> rows.getBoolean(index);
                    case "integer" -> Math.toIntExact(rows.getLong(index));
                    case "long" -> rows.getLong(index);
                    case "float" -> rows.getFloat(index);
                    case "double" -> rows.getDouble(index);
                    case "binary" -> rows.getBytes(index);
                    default -> UTF8String.fromString(rows.getString(index));
                };
        return rows.wasNull() ? null : value;
    }

    private static @Nullable Object time(DataType type, ResultSet rows, int index) throws SQLException {
        if (type instanceof DateType) {
            LocalDate date = rows.getObject(index, LocalDate.class);
            return date == null ? null : Math.toIntExact(date.toEpochDay());
        }
        if (type instanceof TimestampType) {
            OffsetDateTime time = rows.getObject(index, OffsetDateTime.class);
            return time == null ? null : micros(time.toInstant());
        }
        LocalDateTime time = rows.getObject(index, LocalDateTime.class);
        return time == null ? null : micros(time.toInstant(ZoneOffset.UTC));
    }

    private static long micros(Instant time) {
        require(time.truncatedTo(ChronoUnit.MICROS).equals(time));
        return DateTimeUtils.instantToMicros(time);
    }

    static @Nullable Long instant(@Nullable BigDecimal seconds) {
        if (seconds == null) {
            return null;
        }
        require(seconds.signum() != 0);
        return seconds.movePointRight(MICROS_DIGITS).longValueExact();
    }

    private static @Nullable Float unrounded(ResultSet rows, int index) throws SQLException {
        double value = rows.getDouble(index);
        return rows.wasNull() ? null : (float) value;
    }

    /** A number that fits Spark's decimal is spelt as that is. */
    static @Nullable UTF8String digits(@Nullable String text) {
        if (text == null) {
            return null;
        }
        try {
            DecimalType usual = DecimalType.SYSTEM_DEFAULT();
            return UTF8String.fromString(NumberConversions.toDecimal(new BigDecimal(text.strip()), usual)
                    .toPlainString());
        } catch (ArithmeticException | NumberFormatException e) {
            return UTF8String.fromString(text);
        }
    }

    static @Nullable Object nearest(DataType type, @Nullable String text) {
        if (text == null) {
            return null;
        }
        Number value = type instanceof FloatType ? (Number) Float.valueOf(text) : (Number) Double.valueOf(text);
        require(Double.isFinite(value.doubleValue()) || !Character.isDigit(text.charAt(text.length() - 1)));
        require(value.doubleValue() != 0 || new BigDecimal(text).signum() == 0);
        return value;
    }

    private static @Nullable Object array(DataType type, ResultSet rows, int index) throws SQLException {
        String text = rows.getString(index);
        if (text == null) {
            return null;
        }
        // Any array of PostgreSQL's may have more dimensions, or start at another index than 1.
        require(text.startsWith("{") && !text.startsWith("{{"));
        List<@Nullable Object> values = new ArrayList<>();
        try (ResultSet elements = rows.getArray(index).getResultSet()) {
            while (elements.next()) {
                values.add(
                        StoredTypes.isFloating(type)
                                ? nearest(type, elements.getString(2))
                                : scalar(type, elements, 2));
            }
        }
        return new GenericArrayData(values.toArray());
    }

    static void require(boolean fits) {
        if (!fits) {
            throw new ArithmeticException("the value would change");
        }
    }
}

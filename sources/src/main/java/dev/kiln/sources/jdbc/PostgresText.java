package dev.kiln.sources.jdbc;

import static dev.kiln.sources.jdbc.JdbcValues.require;

import dev.kiln.compat.SparkTypes;
import dev.kiln.error.ErrorCode;
import dev.kiln.sources.convert.NumberConversions;
import dev.kiln.sources.jdbc.JdbcValues.Misfit;
import java.io.ByteArrayOutputStream;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Reads a column's values as PostgreSQL prints them, to the same values that {@link JdbcValues} gives. */
public final class PostgresText implements Serializable {
    private static final long serialVersionUID = 1L;

    /** The driver has every session print in the ISO style. */
    private static final Pattern TIME =
            Pattern.compile("(\\d{4,})-(\\d\\d)-(\\d\\d)(?: ([\\d:.]+)([-+][\\d:]+)?)?( BC)?");

    private final JdbcColumn column;

    private PostgresText(JdbcColumn column) {
        this.column = column;
    }

    public static PostgresText of(ColumnForms forms, String label) {
        return new PostgresText(forms.columns().stream()
                .filter(column -> column.label().equals(label))
                .findFirst()
                .orElseThrow());
    }

    public DataType type() {
        return column.type();
    }

    /** Throws {@code BAD_INPUT} for a value that the type does not have. */
    public @Nullable Object read(UTF8String text) {
        try {
            return switch (column.form()) {
                case DIGITS -> JdbcValues.digits(text.toString());
                case NEAREST -> JdbcValues.nearest(type(), text.toString());
                case ARRAY -> array(((ArrayType) type()).elementType(), text.toString());
                default -> SparkTypes.isString(type()) ? text.copy() : scalar(type(), text.toString());
            };
        } catch (ArithmeticException | DateTimeException | NumberFormatException e) {
            throw ErrorCode.BAD_INPUT.error(new Misfit(column, text.toString()).describe(), e);
        }
    }

    private static @Nullable Object scalar(DataType type, String text) {
        if (SparkTypes.isDatetime(type)) {
            return time(type, text);
        }
        if (type instanceof DecimalType decimal) {
            return NumberConversions.toDecimal(new BigDecimal(text), decimal);
        }
        return switch (type.typeName()) {
            case "boolean" -> text.equals("t") || text.equals("1");
            case "integer" -> Integer.valueOf(text);
            case "long" -> Long.valueOf(text);
            case "float", "double" -> JdbcValues.nearest(type, text);
            case "binary" -> bytes(text);
            default -> UTF8String.fromString(text);
        };
    }

    private static Object time(DataType type, String text) {
        Matcher parts = TIME.matcher(text);
        require(parts.matches());
        int year = Integer.parseInt(parts.group(1));
        LocalDate day = LocalDate.of(
                parts.group(6) == null ? year : 1 - year,
                Integer.parseInt(parts.group(2)),
                Integer.parseInt(parts.group(3)));
        if (type instanceof DateType) {
            return Math.toIntExact(day.toEpochDay());
        }
        require(parts.group(4) != null);
        ZoneOffset offset = parts.group(5) == null ? ZoneOffset.UTC : ZoneOffset.of(parts.group(5));
        return DateTimeUtils.instantToMicros(
                day.atTime(LocalTime.parse(parts.group(4))).toInstant(offset));
    }

    /** In either setting of {@code bytea_output}. */
    private static byte[] bytes(String text) {
        if (text.startsWith("\\x")) {
            return HexFormat.of().parseHex(text, 2, text.length());
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        int index = 0;
        while (index < text.length()) {
            char next = text.charAt(index);
            boolean octal = next == '\\' && text.charAt(index + 1) != '\\';
            bytes.write(octal ? Integer.parseInt(text, index + 1, index + 4, 8) : next);
            index += octal ? 4 : next == '\\' ? 2 : 1;
        }
        return bytes.toByteArray();
    }

    private Object array(DataType type, String text) {
        require(text.startsWith("{") && !text.startsWith("{{"));
        char delimiter = column.typeName().equals("_box") ? ';' : ',';
        List<@Nullable Object> items = new ArrayList<>();
        int end = text.length() - 1;
        int index = 1;
        while (index < end) {
            boolean quoted = text.charAt(index) == '"';
            StringBuilder item = new StringBuilder();
            index += quoted ? 1 : 0;
            while (index < end && text.charAt(index) != (quoted ? '"' : delimiter)) {
                index += text.charAt(index) == '\\' ? 1 : 0;
                item.append(text.charAt(index++));
            }
            index += quoted ? 2 : 1;
            String value = item.toString();
            items.add(!quoted && value.equals("NULL") ? null : scalar(type, value));
        }
        return new GenericArrayData(items.toArray());
    }
}

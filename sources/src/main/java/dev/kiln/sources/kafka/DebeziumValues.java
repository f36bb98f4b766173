package dev.kiln.sources.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.kiln.compat.SparkTypes;
import dev.kiln.error.ErrorCode;
import dev.kiln.sources.convert.ColumnMatcher;
import dev.kiln.table.log.Json;
import dev.kiln.table.types.StoredTypes;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NumericType;

/**
 * Spells out the values that Debezium encodes, so that they decode as those of any JSON message do. A message's schema
 * says how a value is encoded. Without one, the column's type and the options do, and nothing is guessed.
 */
final class DebeziumValues implements Serializable {
    private static final long serialVersionUID = 1L;

    private static final String DEBEZIUM = "io.debezium.time.";
    private static final String CONNECT = "org.apache.kafka.connect.data.";
    private static final Pattern BASE64 = Pattern.compile("(?!Infinity$)[A-Za-z0-9+/]+={0,2}");
    private static final LocalDateTime EPOCH = LocalDate.EPOCH.atStartOfDay();

    /** More than any database has, and few enough to print. */
    private static final int MAX_SCALE = 200_000;

    private final DebeziumOptions options;
    private final Set<String> placeholders;

    DebeziumValues(DebeziumOptions options) {
        this.options = options;
        this.placeholders = placeholders(options.unavailableValue());
    }

    boolean isUnavailable(JsonNode value) {
        return (value.isTextual() || value.isContainerNode()) && placeholders.contains(value.toString());
    }

    /**
     * Throws a {@link KilnException} whose message is a clause that says what is wrong.
     *
     * @param schema the field's, or a missing node
     * @param type the column's, or {@code NullType} if the table has none
     */
    JsonNode plain(String field, JsonNode value, JsonNode schema, DataType type) {
        if (value.isArray()) {
            DataType item = type instanceof ArrayType array ? array.elementType() : DataTypes.NullType;
            ArrayNode items = JsonNodeFactory.instance.arrayNode();
            value.forEach(each -> items.add(plain(field, each, schema.path("items"), item)));
            return items;
        }
        try {
            return (schema.isObject() ? bySchema(value, schema, type) : byType(field, value, type))
                    .<JsonNode>map(TextNode::valueOf)
                    .orElse(value);
        } catch (ArithmeticException | DateTimeException | IllegalArgumentException e) {
            throw ErrorCode.BAD_INPUT.error(
                    "its field " + field + " has " + ColumnMatcher.quote(value) + ", which cannot be decoded", e);
        }
    }

    private static Optional<String> bySchema(JsonNode value, JsonNode schema, DataType type) {
        String name = schema.path("name").asText();
        if (name.equals(CONNECT + "Decimal") && value.isTextual()) {
            return Optional.of(decimal(
                    value,
                    Integer.parseInt(schema.path("parameters").path("scale").asText())));
        }
        if (name.equals("io.debezium.data.VariableScaleDecimal") && value.isObject()) {
            return Optional.of(variableDecimal(value));
        }
        // A column of integers takes a time's number as it is.
        if (!value.isIntegralNumber() || StoredTypes.isIntegral(type)) {
            return Optional.empty();
        }
        return switch (name) {
            case DEBEZIUM + "Date", CONNECT + "Date" -> Optional.of(date(value));
            case DEBEZIUM + "Timestamp", CONNECT + "Timestamp" -> Optional.of(timestamp(value, ChronoUnit.MILLIS));
            case DEBEZIUM + "MicroTimestamp" -> Optional.of(timestamp(value, ChronoUnit.MICROS));
            case DEBEZIUM + "NanoTimestamp" -> Optional.of(timestamp(value, ChronoUnit.NANOS));
            case DEBEZIUM + "Time", CONNECT + "Time" -> Optional.of(time(value, ChronoUnit.MILLIS));
            case DEBEZIUM + "MicroTime" -> Optional.of(time(value, ChronoUnit.MICROS));
            case DEBEZIUM + "NanoTime" -> Optional.of(time(value, ChronoUnit.NANOS));
            default -> Optional.empty();
        };
    }

    private Optional<String> byType(String field, JsonNode value, DataType type) {
        if (SparkTypes.isDatetime(type) && value.isIntegralNumber()) {
            return Optional.of(type instanceof DateType ? date(value) : timestamp(value, unitOf(field)));
        }
        if (!(type instanceof NumericType)) {
            return Optional.empty();
        }
        if (value.has("scale")) {
            return Optional.of(variableDecimal(value));
        }
        String text = value.isTextual() ? value.textValue() : "";
        if (text.length() % 4 != 0
                || !BASE64.matcher(text).matches()
                || options.decimalHandling().equals("string")) {
            return Optional.empty();
        }
        if (!options.decimalHandling().equals(DebeziumOptions.PRECISE) || StoredTypes.isFloating(type)) {
            throw ErrorCode.BAD_INPUT.error("it has no schema to say what " + ColumnMatcher.quote(text)
                    + " means in its field " + field + ". Set source.decimalHandling to the connector's"
                    + " decimal.handling.mode; for 'precise', the column must be a decimal of the source's scale");
        }
        return Optional.of(decimal(value, type instanceof DecimalType decimal ? decimal.scale() : 0));
    }

    private ChronoUnit unitOf(String field) {
        return options.unitOf(field)
                .orElseThrow(() -> ErrorCode.BAD_INPUT.error("it has no schema to give the unit of its field " + field
                        + ". Set source.timestampUnit, or 'source.timestampUnit." + field
                        + "', to millis, micros or nanos"));
    }

    private static String date(JsonNode days) {
        return LocalDate.ofEpochDay(whole(days)).toString();
    }

    /** The number counts from 1970 on the source's own clock, and so is no instant. */
    private static String timestamp(JsonNode count, ChronoUnit unit) {
        return EPOCH.plus(whole(count), unit).format(DateTimeFormatter.ISO_LOCAL_DATE_TIME);
    }

    /** MySQL's may be negative, or longer than a day. */
    private static String time(JsonNode count, ChronoUnit unit) {
        Duration signed = Duration.of(whole(count), unit);
        Duration time = signed.abs();
        String fraction = BigDecimal.valueOf(time.toNanosPart(), 9)
                .stripTrailingZeros()
                .toPlainString()
                .substring(1);
        return String.format(
                Locale.ROOT,
                "%s%02d:%02d:%02d%s",
                signed.isNegative() ? "-" : "",
                time.toHours(),
                time.toMinutesPart(),
                time.toSecondsPart(),
                fraction);
    }

    private static long whole(JsonNode number) {
        return number.bigIntegerValue().longValueExact();
    }

    private static String variableDecimal(JsonNode value) {
        return decimal(value.path("value"), Integer.parseInt(value.path("scale").asText()));
    }

    private static String decimal(JsonNode unscaled, int scale) {
        if (scale > MAX_SCALE || scale < -MAX_SCALE) {
            throw new ArithmeticException("the scale is out of range");
        }
        return new BigDecimal(new BigInteger(Base64.getDecoder().decode(unscaled.asText())), scale).toPlainString();
    }

    /** Debezium gives the placeholder the column's type: text, bytes, an array of those, of numbers or of UUIDs, or a map. */
    private static Set<String> placeholders(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        String binary = Base64.getEncoder().encodeToString(bytes);
        return Stream.of(
                        text,
                        binary,
                        List.of(text),
                        List.of(binary),
                        List.of(UUID.nameUUIDFromBytes(bytes).toString()),
                        IntStream.range(0, bytes.length)
                                .mapToObj(index -> (int) bytes[index])
                                .toList(),
                        Map.of(text, text),
                        Json.of(Map.of(text, text)).toString())
                .map(value -> Json.of(value).toString())
                .collect(Collectors.toSet());
    }
}

package dev.kiln.sources.kafka;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import java.io.Serializable;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/**
 * What a table says of its connector's settings, where the messages do not.
 *
 * @param timestampUnits by the keys of columns' names, and under "" for all others
 * @param decimalHandling {@code precise}, {@code string}, or empty text if it is not known
 * @param unavailableValue what stands for a large value that an update left alone
 */
public record DebeziumOptions(Map<String, ChronoUnit> timestampUnits, String decimalHandling, String unavailableValue)
        implements Serializable {
    static final String PRECISE = "precise";

    private static final String TIMESTAMP_UNIT = "timestampunit";
    private static final String DECIMAL_HANDLING = "decimalhandling";
    private static final String UNAVAILABLE_VALUE = "unavailablevalue";

    /** The options have keys in lower case. */
    public static DebeziumOptions of(Map<String, String> options) {
        Map<String, ChronoUnit> units = new HashMap<>();
        options.keySet().stream()
                .filter(DebeziumOptions::isUnit)
                .forEach(key -> units.put(
                        StringUtils.substringAfter(key, "."),
                        ChronoUnit.valueOf(choice(options, key, List.of("millis", "micros", "nanos"))
                                .toUpperCase(Locale.ROOT))));
        return new DebeziumOptions(
                units,
                options.containsKey(DECIMAL_HANDLING)
                        ? choice(options, DECIMAL_HANDLING, List.of(PRECISE, "string"))
                        : "",
                options.getOrDefault(UNAVAILABLE_VALUE, "__debezium_unavailable_value"));
    }

    /** The options that are not its own. */
    public static Map<String, String> others(Map<String, String> options) {
        Map<String, String> others = new HashMap<>(options);
        others.keySet().removeIf(key -> isUnit(key) || key.equals(DECIMAL_HANDLING) || key.equals(UNAVAILABLE_VALUE));
        return others;
    }

    Optional<ChronoUnit> unitOf(String column) {
        return Optional.ofNullable(timestampUnits.getOrDefault(Names.key(column), timestampUnits.get("")));
    }

    private static boolean isUnit(String key) {
        return key.equals(TIMESTAMP_UNIT) || key.startsWith(TIMESTAMP_UNIT + ".");
    }

    private static String choice(Map<String, String> options, String key, List<String> choices) {
        String value = options.getOrDefault(key, "").strip().toLowerCase(Locale.ROOT);
        if (!choices.contains(value)) {
            throw ErrorCode.UNSUPPORTED_OPTION.error(
                    "source." + key + " = '" + value + "' is not supported. Use " + String.join(" or ", choices) + ".");
        }
        return value;
    }
}

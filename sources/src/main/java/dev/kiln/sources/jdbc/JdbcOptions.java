package dev.kiln.sources.jdbc;

import dev.kiln.error.ErrorCode;
import dev.kiln.sources.cursor.Updates;
import dev.kiln.table.setting.Durations;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.ObjectUtils;

/** A JDBC source's options, checked. */
public record JdbcOptions(
        Access access,
        int fetchSize,
        Optional<Integer> numPartitions,
        Optional<String> partitionColumn,
        Optional<String> moved) {
    private static final List<String> NAMES = List.of(
            "url",
            "user",
            "password",
            "driver",
            "fetchSize",
            "partitionColumn",
            "numPartitions",
            "lockTimeout",
            "timeout",
            "moved",
            Updates.OPTION);
    private static final int DEFAULT_FETCH_SIZE = 10_000;
    private static final Duration DEFAULT_LOCK_TIMEOUT = Duration.ofMinutes(1);
    private static final Duration DEFAULT_TIMEOUT = Duration.ofHours(1);

    /** PostgreSQL counts its timeouts in milliseconds, in an int. */
    private static final Duration LONGEST_TIMEOUT = Duration.ofDays(24);

    /**
     * What it takes to open a {@link Session}.
     *
     * @param timeout the longest wait for any one answer
     */
    public record Access(JdbcEndpoint endpoint, Duration lockTimeout, Duration timeout) implements Serializable {
        /** With no wait longer than this. */
        public Access within(Duration limit) {
            return new Access(endpoint, ObjectUtils.min(lockTimeout, limit), ObjectUtils.min(timeout, limit));
        }
    }

    /** The options have keys in lower case, and secrets in full. */
    public static JdbcOptions of(Map<String, String> options) {
        for (String key : options.keySet()) {
            if (NAMES.stream().noneMatch(key::equalsIgnoreCase)) {
                throw ErrorCode.UNSUPPORTED_OPTION.error(
                        "A JDBC source has no option " + key + ". It takes " + String.join(", ", NAMES)
                                + ", finds the bounds of partitionColumn itself, and leaves the driver's own options to the URL.");
            }
        }
        return new JdbcOptions(
                new Access(
                        new JdbcEndpoint(options),
                        duration(options, "lockTimeout").orElse(DEFAULT_LOCK_TIMEOUT),
                        duration(options, "timeout").orElse(DEFAULT_TIMEOUT)),
                number(options, "fetchSize").orElse(DEFAULT_FETCH_SIZE),
                number(options, "numPartitions"),
                text(options, "partitionColumn"),
                text(options, "moved"));
    }

    public Duration lockTimeout() {
        return access.lockTimeout();
    }

    private static Optional<Integer> number(Map<String, String> options, String key) {
        return text(options, key).map(text -> {
            if (!text.matches("[1-9]\\d{0,5}")) {
                throw ErrorCode.INVALID_SOURCE.error(
                        "source." + key + " cannot be '" + text + "'. Give a number from 1 to 999999.");
            }
            return Integer.valueOf(text);
        });
    }

    private static Optional<Duration> duration(Map<String, String> options, String key) {
        return text(options, key)
                .map(text -> Durations.parse(text)
                        .filter(found -> found.toSeconds() >= 1 && found.compareTo(LONGEST_TIMEOUT) <= 0)
                        .orElseThrow(() -> ErrorCode.INVALID_SOURCE.error("source." + key + " cannot be '" + text
                                + "'. Give a duration from '1 second' to '24 days'.")));
    }

    private static Optional<String> text(Map<String, String> options, String key) {
        return Optional.ofNullable(options.get(key.toLowerCase(Locale.ROOT))).map(String::strip);
    }
}

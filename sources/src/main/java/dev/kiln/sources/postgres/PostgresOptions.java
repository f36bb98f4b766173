package dev.kiln.sources.postgres;

import dev.kiln.error.ErrorCode;
import dev.kiln.sources.jdbc.JdbcOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The options of a source that is followed by replication, checked.
 *
 * @param publication the name of one that the user has made
 */
public record PostgresOptions(JdbcOptions jdbc, Optional<String> publication) {
    private static final String PUBLICATION = "publication";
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
            PUBLICATION);

    /** The options have keys in lower case, and secrets in full. */
    public static PostgresOptions of(Map<String, String> options) {
        for (String key : options.keySet()) {
            if (NAMES.stream().noneMatch(key::equalsIgnoreCase)) {
                throw ErrorCode.UNSUPPORTED_OPTION.error("A postgres source has no option " + key + ". It takes "
                        + String.join(", ", NAMES) + ", and leaves the driver's own options to the URL.");
            }
        }
        if (!options.getOrDefault("url", "").startsWith("jdbc:postgresql:")) {
            throw ErrorCode.INVALID_SOURCE.error("A postgres source needs a source.url of PostgreSQL's, such as"
                    + " 'jdbc:postgresql://db/shop'. For another database, use sourceFormat = 'jdbc'.");
        }
        Map<String, String> others = new HashMap<>(options);
        Optional<String> publication = Optional.ofNullable(others.remove(PUBLICATION));
        return new PostgresOptions(JdbcOptions.of(others), publication);
    }

    /** Only those that it takes to connect, so that a mistake in another cannot keep a slot from being released. */
    public static PostgresOptions toConnect(Map<String, String> options) {
        Map<String, String> needed = new HashMap<>(options);
        needed.keySet().retainAll(List.of("url", "user", "password", "driver"));
        return of(needed);
    }
}

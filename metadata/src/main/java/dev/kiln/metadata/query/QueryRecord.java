package dev.kiln.metadata.query;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A query in the log. Its texts hold no secret.
 *
 * @param elapsed so far, if it is running. It includes {@code waited}, the wait for a slot
 */
public record QueryRecord(
        String id,
        QueryOrigin origin,
        String text,
        QueryState state,
        Instant startedAt,
        Duration elapsed,
        Duration waited,
        QueryUsage usage,
        @Nullable String error) {
    private static final String ERASED = "[erased by system.purge]";

    /** Where a string, a number or a comment may start. A digit within a name does not count. */
    private static final Pattern VALUE = Pattern.compile("['\"$]|--|/\\*|(?<![\\w`])\\d");

    /** Without anything that may be a value of a row. Any word of a statement that failed may be one. */
    public QueryRecord withoutValues() {
        String start = (state == QueryState.FAILED ? text.strip().split("\\s", 2)[0] + " " : text);
        Matcher value = VALUE.matcher(start);
        String kept = value.find()
                ? start.substring(0, value.start()) + ERASED
                : state == QueryState.FAILED ? start + ERASED : text;
        return new QueryRecord(
                id,
                origin,
                kept,
                state,
                startedAt,
                elapsed,
                waited,
                new QueryUsage(usage.rowsRead(), usage.bytesRead(), usage.peakBytes(), usage.views(), List.of()),
                error == null ? null : ERASED);
    }
}

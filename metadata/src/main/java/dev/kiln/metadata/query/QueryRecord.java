package dev.kiln.metadata.query;

import java.time.Duration;
import java.time.Instant;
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
        @Nullable String error) {}

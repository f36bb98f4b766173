package dev.kiln.metadata.store;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** An API token, without its secret. It has no end if {@code expiresAt} is null. */
public record TokenRecord(
        String user,
        String name,
        Instant createdAt,
        @Nullable Instant expiresAt) {}

package dev.kiln.metadata.query;

import org.jspecify.annotations.Nullable;

/**
 * Who sent a query, and how.
 *
 * @param client {@code spark}, {@code http} or {@code sql}
 * @param workload its class, if a server ran it
 * @param namespace the current project and database, which complete its names
 */
public record QueryOrigin(
        String user, String client, @Nullable String workload, String namespace) {}

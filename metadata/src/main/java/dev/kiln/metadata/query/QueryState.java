package dev.kiln.metadata.query;

import java.util.Locale;

public enum QueryState {
    RUNNING,
    FINISHED,
    FAILED,
    CANCELLED;

    /** As the metastore and {@code system.queries} spell it. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

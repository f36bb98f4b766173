package dev.kiln.sources.postgres;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Backlog} held.
 *
 * @param end where the next one starts
 * @param truncatedIn the segment in which the table was last truncated, or -1
 * @param deletes whether any key was deleted
 * @param unchangedColumns those for which some row lacks its value
 * @param obstacle a clause that says why the changes cannot be applied, if they cannot
 */
record BacklogSummary(
        Lsn end,
        long changes,
        int segments,
        int truncatedIn,
        boolean deletes,
        List<String> unchangedColumns,
        @Nullable String obstacle)
        implements Serializable {

    static BacklogSummary blockedBy(String obstacle, Lsn start) {
        return new BacklogSummary(start, 0, 0, -1, false, List.of(), obstacle);
    }

    boolean truncates() {
        return truncatedIn >= 0;
    }
}

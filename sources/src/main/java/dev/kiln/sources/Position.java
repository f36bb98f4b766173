package dev.kiln.sources;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.table.journal.BulkLines;
import dev.kiln.table.log.Json;
import java.util.List;

/**
 * How far a source has been read, in the source's own terms.
 *
 * @param summary small, since every commit repeats it and {@code $history} shows it. Give it a version of its own
 * @param entries any number of lines, which are kept outside the log when they are many. Storing them is cheapest when
 *     those of the previous position come first
 * @param archive lines that only executors can hold
 */
public record Position(JsonNode summary, List<String> entries, BulkLines archive) {
    public Position {
        // As it will be read back, so that positions can be compared.
        summary = Json.parse(summary.toString());
        entries = List.copyOf(entries);
    }

    public Position(JsonNode summary, List<String> entries) {
        this(summary, entries, BulkLines.EMPTY);
    }

    public static Position of(JsonNode summary) {
        return new Position(summary, List.of());
    }
}

package dev.kiln.sources.cursor;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.table.journal.BulkLines;
import dev.kiln.table.log.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Lists the loaded rows below the {@link Floor}. No load reads there again, so a row that it lacks was never loaded. A
 * line has a row's value of the cursor and the hash of its columns.
 *
 * @param columns those that are hashed
 * @param restUntil before when the source is not compared with it again, if that was slow
 */
record Ledger(List<String> columns, BulkLines archive, Optional<Instant> restUntil) {
    private static final Duration SLOW = Duration.ofSeconds(5);

    /** Keeps comparing to a hundredth of the source's time. */
    private static final int REST_PER_CHECK = 100;

    static Optional<Ledger> in(JsonNode summary, BulkLines lines) {
        return Optional.ofNullable(summary.get("ledger"))
                .map(json -> new Ledger(
                        Mark.texts(json.required("columns")),
                        lines,
                        Optional.ofNullable(json.get("checkAfter")).map(time -> Instant.parse(time.asText()))));
    }

    void addTo(ObjectNode summary) {
        ObjectNode json = summary.putObject("ledger").set("columns", Json.of(columns));
        restUntil.ifPresent(time -> json.put("checkAfter", time.toString()));
    }

    boolean isResting() {
        return restUntil.filter(Instant.now()::isBefore).isPresent();
    }

    Ledger checkedIn(Duration taken) {
        return new Ledger(
                columns,
                archive,
                Optional.of(Instant.now().plus(taken.multipliedBy(REST_PER_CHECK)))
                        .filter(time -> taken.compareTo(SLOW) > 0));
    }

    Ledger with(BulkLines lines) {
        return new Ledger(columns, lines, restUntil);
    }
}

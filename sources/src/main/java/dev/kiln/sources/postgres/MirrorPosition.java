package dev.kiln.sources.postgres;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.sources.Position;
import dev.kiln.table.log.Json;
import java.util.List;

/**
 * How far a mirror has come.
 *
 * @param lsn it has the transactions whose commits start before this
 */
record MirrorPosition(Lsn lsn, Provenance provenance) {
    private static final int FORMAT_VERSION = 1;

    static MirrorPosition parse(Position position) {
        JsonNode summary =
                Json.parseVersioned(position.summary().toString(), FORMAT_VERSION, "The position in PostgreSQL's log");
        return new MirrorPosition(
                Lsn.parse(summary.required("lsn").asText()),
                Provenance.parse(Json.parse(position.entries().get(0))));
    }

    Position toPosition() {
        return new Position(
                Json.versioned(FORMAT_VERSION).put("lsn", lsn.toString()),
                List.of(provenance.toJson().toString()));
    }
}

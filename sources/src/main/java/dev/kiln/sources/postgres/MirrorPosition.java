package dev.kiln.sources.postgres;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.table.log.Json;
import java.util.List;

/**
 * How far a mirror has come.
 *
 * @param lsn it has the transactions whose commits start before this
 */
public record MirrorPosition(Lsn lsn, Provenance provenance) {
    private static final int FORMAT_VERSION = 1;

    public static MirrorPosition parse(JsonNode summary, List<String> entries) {
        JsonNode json = Json.parseVersioned(summary.toString(), FORMAT_VERSION, "The position in PostgreSQL's log");
        return new MirrorPosition(
                Lsn.parse(json.required("lsn").asText()), Provenance.parse(Json.parse(entries.get(0))));
    }

    public JsonNode summary() {
        return Json.versioned(FORMAT_VERSION).put("lsn", lsn.toString());
    }

    public List<String> entries() {
        return List.of(provenance.toJson().toString());
    }
}

package dev.kiln.metadata.store;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.metadata.query.QueryOrigin;
import dev.kiln.metadata.query.QueryRecord;
import dev.kiln.metadata.query.QueryState;
import dev.kiln.metadata.query.QueryUsage;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.StreamSupport;

/** What a row of {@code kiln_queries} holds of a query beside the columns that it is searched by. */
final class QueryJson {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int FORMAT_VERSION = 1;

    private QueryJson() {}

    static String write(QueryRecord query) {
        QueryUsage usage = query.usage();
        ObjectNode json = JSON.createObjectNode()
                .put("formatVersion", FORMAT_VERSION)
                .put("user", query.origin().user())
                .put("client", query.origin().client())
                .put("workload", query.origin().workload())
                .put("namespace", query.origin().namespace())
                .put("text", query.text())
                .put("micros", TimeUnit.MICROSECONDS.convert(query.elapsed()))
                .put("waitedMicros", TimeUnit.MICROSECONDS.convert(query.waited()))
                .put("rowsRead", usage.rowsRead())
                .put("bytesRead", usage.bytesRead())
                .put("peakBytes", usage.peakBytes())
                .put("error", query.error());
        usage.views().forEach(json.putArray("views")::add);
        usage.inSpark().forEach(json.putArray("inSpark")::add);
        return json.toString();
    }

    /** Empty for one that is damaged or of a later format, which must not hide the others. */
    static Optional<QueryRecord> read(String id, QueryState state, Instant startedAt, String content) {
        JsonNode json;
        try {
            json = JSON.readTree(content);
        } catch (JsonProcessingException e) {
            return Optional.empty();
        }
        if (json.path("formatVersion").asInt() != FORMAT_VERSION) {
            return Optional.empty();
        }
        return Optional.of(new QueryRecord(
                id,
                new QueryOrigin(
                        json.path("user").asText(),
                        json.path("client").asText(),
                        json.path("workload").textValue(),
                        json.path("namespace").asText()),
                json.path("text").asText(),
                state,
                startedAt,
                Duration.of(json.path("micros").asLong(), ChronoUnit.MICROS),
                Duration.of(json.path("waitedMicros").asLong(), ChronoUnit.MICROS),
                new QueryUsage(
                        json.path("rowsRead").asLong(),
                        json.path("bytesRead").asLong(),
                        json.path("peakBytes").asLong(),
                        texts(json.path("views")),
                        texts(json.path("inSpark"))),
                json.path("error").textValue()));
    }

    private static List<String> texts(JsonNode array) {
        return StreamSupport.stream(array.spliterator(), false)
                .map(JsonNode::asText)
                .toList();
    }
}

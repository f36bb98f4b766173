package dev.kiln.table.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.files.Location;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A commit as the lines of a Delta log's JSON file. */
public final class CommitJson {
    /** How many lines the commit has, by which a file cut short at a line's end is told from a whole one. */
    private static final String ACTION_COUNT = "kilnActionCount";

    private static final String DIGEST = "kilnSnapshotDigest";
    private static final String DATA_CHANGE = "dataChange";

    private CommitJson() {}

    /** {@code after} is the snapshot that the commit makes. */
    public static byte[] write(Commit commit, Snapshot after, Location root) {
        TableDefinition definition = after.definition();
        List<JsonNode> actions = new ArrayList<>();
        ObjectNode info = info(commit.summary());
        actions.add(action("commitInfo", info));
        LogMetadata metadata = commit.metadata();
        if (metadata != null) {
            actions.add(action("protocol", MetadataActions.protocol(metadata)));
            actions.add(action("metaData", MetadataActions.metaData(metadata)));
        }
        commit.state()
                .forEach((domain, value) -> actions.add(action(
                        "domainMetadata",
                        Json.object()
                                .put("domain", domain)
                                .put("configuration", value.orElse(""))
                                .put("removed", value.isEmpty()))));

        Predicate<String> changesRows = path -> !commit.rearranged().contains(path);
        for (String path : commit.removedPaths()) {
            actions.add(action(
                    "remove",
                    PartActions.remove(path, commit.removedMasks().get(path))
                            .put(DATA_CHANGE, changesRows.test(path))));
        }
        for (Part part : commit.added()) {
            actions.add(action(
                    "add", PartActions.add(part, definition, root).put(DATA_CHANGE, changesRows.test(part.path()))));
        }
        info.put(ACTION_COUNT, actions.size());
        if (LogFiles.mayHaveCheckpoint(after.version())) {
            info.put(DIGEST, SnapshotDigest.of(after));
        }
        return CommitChecksum.seal(
                after.version(), actions.stream().map(action -> action + "\n").collect(joining()));
    }

    /** {@code before} is the table's definition before the commit. Malformed text raises a runtime exception. */
    static Commit read(long version, byte[] bytes, @Nullable TableDefinition before) {
        List<JsonNode> actions =
                new String(bytes, UTF_8).lines().map(Json::parse).toList();
        JsonNode info = actions.isEmpty() ? Json.object() : actions.get(0).required("commitInfo");
        if (info.required(ACTION_COUNT).asInt() != actions.size()) {
            throw new IllegalArgumentException(
                    "it has " + actions.size() + " of its " + info.get(ACTION_COUNT) + " lines");
        }
        Set<TableFeature> features = Set.of();
        LogMetadata metadata = null;
        List<Part> added = new ArrayList<>();
        List<String> removed = new ArrayList<>();
        Map<String, Mask> removedMasks = new HashMap<>();
        Set<String> rearranged = new HashSet<>();
        Map<String, Optional<String>> state = new HashMap<>();
        for (JsonNode line : actions.subList(1, actions.size())) {
            String kind = line.fieldNames().next();
            JsonNode action = line.get(kind);
            if (!action.path(DATA_CHANGE).asBoolean(true)) {
                rearranged.add(PartActions.path(action));
            }
            switch (kind) {
                case "protocol" -> features = TableFeature.in(action);
                case "metaData" -> metadata = MetadataActions.read(action, features);
                case "add" ->
                    added.add(PartActions.read(
                            action, metadata == null ? requireNonNull(before) : metadata.definition()));
                case "remove" -> {
                    removed.add(PartActions.path(action));
                    removedMasks.compute(PartActions.path(action), (path, none) -> PartActions.mask(action));
                }
                case "domainMetadata" ->
                    state.put(
                            action.required("domain").asText(),
                            action.required("removed").asBoolean()
                                    ? Optional.empty()
                                    : Optional.of(
                                            action.required("configuration").asText()));
                default -> throw new IllegalArgumentException("it has the unknown action " + kind);
            }
        }
        return new Commit(summary(version, info), metadata, added, removed, state, rearranged, removedMasks);
    }

    /** Reads only the first line. */
    static CommitSummary readSummary(long version, byte[] bytes) {
        return summary(version, readInfo(bytes));
    }

    /** The {@link SnapshotDigest} in a commit that may have a checkpoint. */
    static String readDigest(byte[] bytes) {
        return readInfo(bytes).required(DIGEST).asText();
    }

    private static JsonNode readInfo(byte[] bytes) {
        return Json.parse(new String(bytes, UTF_8).lines().findFirst().orElse("{}"))
                .required("commitInfo");
    }

    private static JsonNode action(String kind, ObjectNode body) {
        return Json.object().set(kind, body);
    }

    private static ObjectNode info(CommitSummary summary) {
        ObjectNode info = Json.object()
                .put("timestamp", summary.committedAt())
                .put("operation", summary.operation())
                .put("engineInfo", "Kiln")
                .put("txnId", summary.commitId());
        info.set("operationParameters", Json.of(summary.parameters()));
        info.putObject("operationMetrics")
                .put("numAddedRows", Long.toString(summary.rowsAdded()))
                .put("numRemovedRows", Long.toString(summary.rowsRemoved()))
                .put("numAddedFiles", Integer.toString(summary.partsAdded()))
                .put("numRemovedFiles", Integer.toString(summary.partsRemoved()));
        return info;
    }

    private static CommitSummary summary(long version, JsonNode info) {
        JsonNode metrics = info.required("operationMetrics");
        return new CommitSummary(
                version,
                info.required("txnId").asText(),
                info.required("timestamp").asLong(),
                info.required("operation").asText(),
                Json.strings(info.required("operationParameters")),
                metrics.required("numAddedRows").asLong(),
                metrics.required("numRemovedRows").asLong(),
                metrics.required("numAddedFiles").asInt(),
                metrics.required("numRemovedFiles").asInt());
    }
}

package dev.kiln.sources.postgres;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.sources.postgres.PublishedTable.Attribute;
import dev.kiln.sources.postgres.PublishedTable.Leaf;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * What a mirror's rows are a copy of. Replication says nothing of a change to the table's definition, and some of those
 * change rows, so each load compares this with what the last one recorded.
 *
 * @param server differs between clusters, their timelines and their databases
 * @param publication its {@link Publication#version}
 * @param attributes how many columns the table has ever had
 * @param columns those that the mirror takes
 * @param files of the table or its partitions, by their ids
 */
record Provenance(
        String server,
        long table,
        String publication,
        int attributes,
        List<Copied> columns,
        Map<String, String> files,
        Map<String, String> types) {

    /** @param into the physical name of the mirror's column, which is empty if the load is only adding it */
    record Copied(int number, String name, long type, String version, String into) {}

    static Provenance of(
            String server, PublishedTable table, String publication, List<String> used, TableDefinition mirror) {
        return new Provenance(
                server,
                table.oid(),
                publication,
                table.attributes().size(),
                table.published().stream()
                        .filter(column -> used.contains(column.name()))
                        .map(column -> new Copied(
                                column.number(),
                                column.name(),
                                column.type(),
                                column.version(),
                                mirror.findColumn(column.name())
                                        .map(TableColumn::physicalName)
                                        .orElse("")))
                        .toList(),
                table.leaves().stream().collect(Collectors.toMap(leaf -> Long.toString(leaf.oid()), Leaf::file)),
                table.types());
    }

    static Provenance parse(JsonNode json) {
        List<Copied> columns = new ArrayList<>();
        json.required("columns")
                .forEach(column -> columns.add(new Copied(
                        column.required("number").asInt(),
                        column.required("name").asText(),
                        column.required("type").asLong(),
                        column.required("version").asText(),
                        column.required("into").asText())));
        return new Provenance(
                json.required("server").asText(),
                json.required("table").asLong(),
                json.required("publication").asText(),
                json.required("attributes").asInt(),
                columns,
                Json.strings(json.required("files")),
                Json.strings(json.required("types")));
    }

    JsonNode toJson() {
        ObjectNode json = Json.object()
                .put("server", server)
                .put("table", table)
                .put("publication", publication)
                .put("attributes", attributes);
        ArrayNode copied = json.putArray("columns");
        columns.forEach(column -> copied.addObject()
                .put("number", column.number())
                .put("name", column.name())
                .put("type", column.type())
                .put("version", column.version())
                .put("into", column.into()));
        json.set("files", Json.of(new TreeMap<>(files)));
        json.set("types", Json.of(new TreeMap<>(types)));
        return json;
    }

    /** The ids of the table and its partitions, as the log has them. */
    Set<Integer> relations() {
        return files.keySet().stream().map(Integer::parseUnsignedInt).collect(Collectors.toSet());
    }

    /** For a load that stops short of the log's end, and so cannot know that the newer partitions had no changes. */
    Provenance withPartitionsOf(Provenance earlier) {
        Map<String, String> known = new TreeMap<>(files);
        known.keySet().retainAll(earlier.files.keySet());
        return new Provenance(server, table, publication, attributes, columns, known, types);
    }

    /**
     * A clause that says why the changes since {@code earlier} would not bring its rows up to date, if they would not.
     *
     * @param source the table that this describes
     */
    Optional<String> breakSince(
            Provenance earlier, PublishedTable source, TableDefinition mirror, Predicate<Leaf> hasRows) {
        if (!server.equals(earlier.server)) {
            return Optional.of("it is on another server, timeline or database than at the last load");
        }
        if (table != earlier.table) {
            return Optional.of("it is another table than at the last load");
        }
        if (!publication.equals(earlier.publication)) {
            return Optional.of("its publication was dropped or altered");
        }
        // What is new may have been used and then renamed, which the catalog does not show.
        if (!earlier.types.entrySet().containsAll(types.entrySet())) {
            return Optional.of("an enumeration or a composite type in its columns is new or was altered");
        }
        boolean rewritten = !files.entrySet().containsAll(earlier.files.entrySet());
        if (source.partitioned() && rewritten) {
            return Optional.of("a partition was dropped, detached, truncated or rewritten");
        }
        return source.leaves().stream()
                .filter(leaf -> !earlier.files.containsKey(Long.toString(leaf.oid())) && hasRows.test(leaf))
                .map(leaf -> "the new partition " + leaf.name() + " may have come with rows")
                .findFirst()
                .or(() -> columns.stream()
                        .flatMap(column -> earlier.breakIn(column, source, mirror, rewritten).stream())
                        .findFirst());
    }

    private Optional<String> breakIn(Copied now, PublishedTable source, TableDefinition mirror, boolean rewritten) {
        Optional<Copied> then = columns.stream()
                .filter(column -> column.number() == now.number())
                .findFirst();
        if (then.isPresent()) {
            boolean converted = then.get().type() != now.type()
                    || (rewritten && !then.get().version().equals(now.version()));
            // The column that the last load added may have been dropped, and another given its name.
            boolean mayBeAnother =
                    then.get().into().isEmpty() && mirror.history().hadColumnNamed(now.name());
            return converted
                    ? Optional.of("its column " + now.name() + " changed its type")
                    : lacksValues(now, mayBeAnother || !fill(then.get(), now));
        }
        Attribute added = source.attributes().get(now.number() - 1);
        boolean mayHaveNamesake =
                source.attributes().stream().anyMatch(column -> column.dropped() && column.number() > attributes);
        return lacksValues(
                now,
                now.number() <= attributes
                        || added.backfilled()
                        || mirror.findColumn(now.name())
                                .flatMap(TableColumn::initialValue)
                                .isPresent()
                        || rewritten
                        || mayHaveNamesake
                        || columns.stream().anyMatch(column -> fill(column, now)));
    }

    /** Whether both go into the same column of the mirror. */
    private static boolean fill(Copied then, Copied now) {
        return then.into().isEmpty()
                ? then.name().equals(now.name()) && !now.into().isEmpty()
                : then.into().equals(now.into());
    }

    private static Optional<String> lacksValues(Copied column, boolean lacks) {
        return lacks
                ? Optional.of("the table lacks the values that older rows have in " + column.name())
                : Optional.empty();
    }
}

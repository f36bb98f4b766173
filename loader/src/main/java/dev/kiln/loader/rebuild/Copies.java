package dev.kiln.loader.rebuild;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.bridge.scan.Portion;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.log.Json;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/**
 * Which parts of a table's shadow were made from which of its live parts.
 *
 * <p>In a replacing table a copy takes the highest sequence of its inputs. So that ties keep their winner, the inputs
 * either share one sequence, or are all that their groups have from the lowest to the highest.
 */
final class Copies {
    /** {@code rows} is less than the inputs have only if there is one, whose earlier rows other copies hold. */
    record Copy(List<String> inputs, long rows, List<String> outputs) {
        static Copy of(Portion portion, List<Part> outputs) {
            return new Copy(
                    portion.parts().stream().map(Part::identity).toList(),
                    portion.rows(),
                    outputs.stream().map(Part::path).toList());
        }
    }

    private final Shadow shadow;
    /** By the number that each was given when it was recorded. */
    private final Map<Integer, Copy> copies = new LinkedHashMap<>();

    private int recorded;

    Copies(Shadow shadow) {
        this.shadow = shadow;
        shadow.cursors().forEach(this::apply);
    }

    void add(Map<Portion, List<Part>> made) {
        ObjectNode cursor = Json.object();
        ArrayNode added = cursor.putArray("copies");
        made.forEach((portion, outputs) -> {
            Copy copy = Copy.of(portion, outputs);
            ObjectNode json = added.addObject().put("rows", copy.rows());
            json.set("inputs", Json.of(copy.inputs()));
            json.set("outputs", Json.of(copy.outputs()));
        });
        shadow.record(made.values().stream().flatMap(List::stream).toList(), Set.of(), Map.of(), cursor);
        apply(cursor);
    }

    /** Drops the copies that cannot stand for their inputs in a snapshot. */
    void keepOnlyThoseOf(Snapshot snapshot) {
        Map<String, Part> live = snapshot.parts().stream().collect(Collectors.toMap(Part::identity, part -> part));
        Map<PartGroup, List<Part>> versionsByGroup =
                snapshot.definition().replacing().isEmpty()
                        ? Map.of()
                        : snapshot.parts().stream().collect(groupingBy(Part::group));
        Map<Integer, Copy> fallen = new LinkedHashMap<>(copies);
        fallen.values()
                .removeIf(copy -> live.keySet().containsAll(copy.inputs())
                        && (versionsByGroup.isEmpty()
                                || areNeighbours(
                                        copy.inputs().stream()
                                                .map(path -> requireNonNull(live.get(path)))
                                                .toList(),
                                        versionsByGroup)));
        if (!fallen.isEmpty()) {
            ObjectNode cursor = Json.object().set("dropped", Json.of(fallen.keySet()));
            shadow.record(
                    List.of(),
                    fallen.values().stream()
                            .flatMap(copy -> copy.outputs().stream())
                            .collect(Collectors.toSet()),
                    Map.of(),
                    cursor);
            apply(cursor);
        }
    }

    /** Says for a live part how many of its first rows have been copied. */
    ToLongFunction<Part> rowsCopied() {
        Map<String, Long> rows = new HashMap<>();
        copies.values().forEach(copy -> copy.inputs().forEach(path -> rows.merge(path, copy.rows(), Long::sum)));
        return part -> Math.min(part.storedRows(), rows.getOrDefault(part.identity(), 0L));
    }

    /** A restore may have put a part between them. */
    private static boolean areNeighbours(List<Part> inputs, Map<PartGroup, List<Part>> groups) {
        long first = inputs.stream().mapToLong(Part::sequence).min().orElseThrow();
        long last = Part.highestSequence(inputs);
        return first == last
                || inputs.stream()
                                .map(Part::group)
                                .distinct()
                                .flatMap(group -> groups.getOrDefault(group, List.of()).stream())
                                .filter(part -> part.sequence() >= first && part.sequence() <= last)
                                .count()
                        == inputs.size();
    }

    private void apply(JsonNode cursor) {
        cursor.path("dropped").forEach(number -> copies.remove(number.asInt()));
        cursor.path("copies")
                .forEach(json -> copies.put(
                        recorded++,
                        new Copy(
                                paths(json.required("inputs")),
                                json.required("rows").asLong(),
                                paths(json.required("outputs")))));
    }

    private static List<String> paths(JsonNode array) {
        return Json.texts(array).stream().map(Objects::requireNonNull).toList();
    }
}

package dev.kiln.loader.rebuild;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.bridge.parts.UniqueRows;
import dev.kiln.bridge.scan.Portion;
import dev.kiln.table.definition.Layout;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.log.Json;
import dev.kiln.table.log.Masks;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Which parts of a table's shadow were made from which of its live parts.
 *
 * <p>In a replacing table a copy takes the highest sequence of its inputs. So that ties keep their winner, the inputs
 * either share one sequence, or are all that their groups have from the lowest to the highest.
 */
final class Copies {
    /** The inputs are {@linkplain Part#identity identities}. {@code rows} is less than the inputs have only if there is one, whose earlier rows other copies hold. */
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

    /** By a copy's number, the snapshot that it was found to be exact for. Only this process knows it. */
    private final Map<Integer, Snapshot> exactFor = new HashMap<>();

    private int recorded;

    Copies(Shadow shadow) {
        this.shadow = shadow;
        shadow.cursors().forEach(this::apply);
    }

    void add(Map<Portion, List<Part>> made, Snapshot from) {
        int first = recorded;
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
        IntStream.range(first, recorded).forEach(number -> exactFor.put(number, from));
    }

    /** Drops the copies that cannot stand for their inputs in a snapshot. */
    void keepOnlyThoseOf(Snapshot snapshot) {
        Map<String, Part> live = snapshot.parts().stream().collect(Collectors.toMap(Part::identity, part -> part));
        Map<PartGroup, List<Part>> versionsByGroup =
                snapshot.definition().replacing().isEmpty()
                        ? Map.of()
                        : snapshot.parts().stream().collect(groupingBy(Part::group));
        Map<Integer, Copy> fallen = new LinkedHashMap<>(copies);
        fallen.keySet().removeAll(carriedTo(snapshot));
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
        exactFor.keySet().retainAll(copies.keySet());
        copies.keySet().forEach(number -> exactFor.putIfAbsent(number, snapshot));
    }

    /** The shadow's parts, less the rows that their inputs have lost since they were copied. */
    List<Part> partsFor(Snapshot live) {
        List<Part> parts = shadow.parts();
        if (!carriesDeletes(live)) {
            return parts;
        }
        UniqueRows unique =
                UniqueRows.of(shadow.transaction(), shadow.targetOver(live)).orElseThrow();
        Map<String, Part> now = byPath(live.parts());
        Map<String, Part> outputs = byPath(parts);
        List<Part> kept = new ArrayList<>();
        // The copies of one snapshot have no key twice, so one search serves them all.
        for (List<Integer> alike : copies.keySet().stream()
                .collect(groupingBy(
                        number -> requireNonNull(exactFor.get(number)).version()))
                .values()) {
            List<Part> then = inputsOf(alike);
            List<Part> lost = masks().onlyIn(
                            then,
                            then.stream()
                                    .map(part -> requireNonNull(now.get(part.path())))
                                    .toList());
            kept.addAll(unique.without(
                    alike.stream()
                            .flatMap(number -> requireNonNull(copies.get(number)).outputs().stream())
                            .map(path -> requireNonNull(outputs.get(path)))
                            .toList(),
                    live.definition(),
                    lost));
        }
        return kept;
    }

    /** With a unique key, a copy stands while its inputs only lose rows, since those can be found in it by their keys. */
    private boolean carriesDeletes(Snapshot live) {
        List<String> key = Layout.of(live.definition()).uniqueKey();
        return !key.isEmpty()
                && !shadow.blueprint().convertsRows()
                && key.equals(Layout.of(shadow.blueprint().target()).uniqueKey());
    }

    private List<Integer> carriedTo(Snapshot live) {
        if (!carriesDeletes(live)) {
            return List.of();
        }
        Map<String, Part> now = byPath(live.parts());
        Map<String, Boolean> onlyLost = new HashMap<>();
        Predicate<Part> stands = then -> onlyLost.computeIfAbsent(then.identity(), identity -> {
            Part part = now.get(then.path());
            return part != null
                    && (part.identity().equals(identity)
                            || masks().onlyIn(List.of(part), List.of(then)).isEmpty());
        });
        return exactFor.keySet().stream()
                .filter(number -> inputsOf(List.of(number)).stream().allMatch(stands))
                .toList();
    }

    /** Takes copies that are exact for one snapshot. */
    private List<Part> inputsOf(List<Integer> numbers) {
        Set<String> inputs = numbers.stream()
                .flatMap(number -> requireNonNull(copies.get(number)).inputs().stream())
                .collect(Collectors.toSet());
        return requireNonNull(exactFor.get(numbers.get(0))).parts().stream()
                .filter(part -> inputs.contains(part.identity()))
                .toList();
    }

    private Masks masks() {
        return shadow.transaction().table().masks();
    }

    private static Map<String, Part> byPath(List<Part> parts) {
        return parts.stream().collect(Collectors.toMap(Part::path, part -> part));
    }

    /** Says for a live part how many of its first rows have been copied. */
    ToLongFunction<Part> rowsCopied() {
        Map<String, Long> rows = new HashMap<>();
        copies.values()
                .forEach(
                        copy -> copy.inputs().forEach(input -> rows.merge(Part.pathIn(input), copy.rows(), Long::sum)));
        return part -> Math.min(part.storedRows(), rows.getOrDefault(part.path(), 0L));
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

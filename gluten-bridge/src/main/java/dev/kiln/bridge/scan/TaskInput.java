package dev.kiln.bridge.scan;

import dev.kiln.bridge.cache.Affinity;
import dev.kiln.bridge.cache.StoredPart;
import dev.kiln.engine.sql.Expr;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.sql.connector.read.InputPartition;

/** What one task reads of each of a {@link Fragment}'s inputs. */
public record TaskInput(Map<Integer, Slice> slices, List<String> locations) implements InputPartition {
    public TaskInput {
        slices = Map.copyOf(slices);
        locations = List.copyOf(locations);
    }

    public TaskInput(Map<Integer, Slice> slices) {
        this(slices, List.of());
    }

    /** The same tasks, each preferring the executor whose cache should have its parts. */
    public static List<TaskInput> nearTheirParts(List<TaskInput> tasks) {
        Affinity affinity =
                tasks.stream().anyMatch(TaskInput::hasPackedParts) ? Affinity.now() : new Affinity(List.of());
        if (affinity.executors().isEmpty()) {
            return tasks;
        }
        List<Affinity.Home> homes =
                affinity.place(tasks.stream().map(TaskInput::packedParts).toList());
        return IntStream.range(0, tasks.size())
                .mapToObj(index -> new TaskInput(
                        tasks.get(index).slices, List.of(homes.get(index).location())))
                .toList();
    }

    @Override
    public String[] preferredLocations() {
        return locations.toArray(String[]::new);
    }

    private List<StoredPart> packedParts() {
        return new TreeMap<>(slices)
                .values().stream()
                        .filter(Slice::isPacked)
                        .flatMap(slice -> slice.parts().stream())
                        .toList();
    }

    /** The rows of the parts, before any condition. */
    public long rows() {
        return slices.values().stream()
                .flatMap(slice -> slice.parts().stream())
                .mapToLong(StoredPart::rows)
                .sum();
    }

    public boolean hasPackedParts() {
        return slices.values().stream().anyMatch(Slice::isPacked);
    }

    /** Only the rows that also pass the conditions for their input. */
    public TaskInput where(Map<Integer, List<Expr>> conditions) {
        Map<Integer, Slice> narrowed = new HashMap<>(slices);
        narrowed.replaceAll((input, slice) -> slice.where(conditions.getOrDefault(input, List.of())));
        return new TaskInput(narrowed, locations);
    }
}

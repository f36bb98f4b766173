package dev.kiln.bridge.scan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.sql.Query;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.table.runtime.TaskEngine;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** A task's inputs, which the engine can read until this is closed. */
final class MountedInputs implements AutoCloseable {
    private record Mounted(String table, InputTable.Opened parts) {}

    private final Map<Integer, Mounted> inputs = new TreeMap<>();

    MountedInputs(Fragment fragment, TaskInput task, int threads, Cancellation cancellation) {
        Set<String> named = task.hasPackedParts() ? fragment.query().columnNames() : Set.of();
        fragment.inputs().forEach((number, table) -> {
            Slice slice = requireNonNull(task.slices().get(number));
            try {
                inputs.put(
                        number, new Mounted(table.title(), table.open(slice, threads, named::contains, cancellation)));
            } catch (RuntimeException e) {
                close();
                throw e instanceof KilnException known ? TaskEngine.explain(known, "read", table.title()) : e;
            }
        });
    }

    Query rows(int number) {
        return requireNonNull(inputs.get(number)).parts().rows();
    }

    /** Puts a failure in terms of the tables, and for damage, of the stored part. */
    KilnException explain(KilnException failure) {
        KilnException named = failure;
        List<Mounted> suspects = List.copyOf(inputs.values());
        if (failure.kind() == ErrorKind.DAMAGED) {
            List<Mounted> blamed = suspects.stream()
                    .filter(input -> input.parts().isNamedIn(failure))
                    .toList();
            suspects = blamed.isEmpty() ? suspects : blamed;
            for (Mounted suspect : suspects) {
                KilnException renamed = suspect.parts().discardAfter(failure);
                named = inputs.size() == 1 || !blamed.isEmpty() ? renamed : named;
            }
        }
        return TaskEngine.explain(
                named, "read", suspects.stream().map(Mounted::table).distinct().collect(joining(" and ")));
    }

    @Override
    public void close() {
        inputs.values().forEach(input -> input.parts().close());
    }
}

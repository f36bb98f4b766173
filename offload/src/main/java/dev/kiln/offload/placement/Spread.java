package dev.kiln.offload.placement;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.table.definition.Bucketing;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A way to run a query as many tasks whose results together are its result: some inputs are cut, and every task reads
 * all of the others.
 *
 * @param keys for each column by which the cut goes, the result's columns that equal it. Rows that agree in one of
 *     each are in the same task
 */
record Spread(Cut cut, Set<Integer> inputs, List<Set<Origin>> keys) {
    static List<Spread> of(int input, EngineInput scan, int tasks) {
        List<Spread> spreads = new ArrayList<>(List.of(new Spread(new Cut.Anywhere(), Set.of(input), List.of())));
        Bucketing bucketing = scan.bucketing();
        // Equal floating-point values can hash differently.
        if (bucketing != null && bucketing.types().stream().noneMatch(StoredTypes::isFloating)) {
            spreads.add(keyed(new Cut.ByBucket(bucketing.count()), input, bucketing.columns()));
        }
        KeyRanges.keyOf(scan, tasks).ifPresent(key -> spreads.add(keyed(new Cut.ByRange(), input, List.of(key))));
        return spreads;
    }

    private static Spread keyed(Cut cut, int input, List<TableColumn> columns) {
        return new Spread(
                cut,
                Set.of(input),
                columns.stream()
                        .map(column -> Set.of(new Origin(input, column)))
                        .toList());
    }

    /** Whether rows that agree in these columns are in the same task. */
    boolean keepsTogether(Set<Origin> columns) {
        return !keys.isEmpty() && keys.stream().noneMatch(equal -> Collections.disjoint(equal, columns));
    }

    /** The spread of a join that cuts both sides, if rows that match are then in the same task. */
    Optional<Spread> alongside(Spread right, JoinShape join) {
        boolean aligned = cut.equals(right.cut)
                && !keys.isEmpty()
                && keys.size() == right.keys.size()
                && IntStream.range(0, keys.size()).allMatch(key -> join.equates(keys.get(key), right.keys.get(key)));
        if (!aligned) {
            return Optional.empty();
        }
        // The NULLs that stand for a missing row turn up in any task.
        List<Set<Origin>> kept = IntStream.range(0, keys.size())
                .mapToObj(key -> union(
                        join.keepsUnmatchedRight() ? Set.of() : keys.get(key),
                        join.keepsUnmatchedLeft() ? Set.<Origin>of() : right.keys.get(key)))
                .toList();
        return Optional.of(new Spread(cut, union(inputs, right.inputs), kept));
    }

    /** After an inner join, a column that was matched with a key is as good as the key. */
    Spread through(JoinShape join) {
        return join.keepsUnmatchedLeft() || join.keepsUnmatchedRight()
                ? this
                : new Spread(
                        cut,
                        inputs,
                        keys.stream()
                                .map(equal -> union(equal, join.matchedWith(equal)))
                                .toList());
    }

    static <T> Set<T> union(Set<T> first, Set<T> second) {
        return Stream.concat(first.stream(), second.stream()).collect(Collectors.toUnmodifiableSet());
    }
}

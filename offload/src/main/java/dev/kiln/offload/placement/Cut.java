package dev.kiln.offload.placement;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.bridge.scan.Slice;
import java.util.List;
import java.util.stream.IntStream;

/** How tables are divided between tasks. Tables that are cut alike put equal keys in the same task. */
sealed interface Cut {
    /** Returns at most {@code tasks} lists, each with a slice of every scan. */
    List<List<Slice>> divide(List<EngineInput> scans, int tasks);

    /** Into pieces of about equal size, whatever they hold. */
    record Anywhere() implements Cut {
        @Override
        public List<List<Slice>> divide(List<EngineInput> scans, int tasks) {
            List<List<Slice>> byScan =
                    scans.stream().map(scan -> scan.slices(tasks)).toList();
            return IntStream.range(0, byScan.stream().mapToInt(List::size).max().orElse(0))
                    .mapToObj(task -> byScan.stream()
                            .map(slices -> task < slices.size() ? slices.get(task) : Slice.EMPTY)
                            .toList())
                    .toList();
        }
    }

    record ByBucket(int count) implements Cut {
        @Override
        public List<List<Slice>> divide(List<EngineInput> scans, int tasks) {
            int used = Math.min(tasks, count);
            return IntStream.range(0, used)
                    .mapToObj(task -> scans.stream()
                            .map(scan -> scan.sliceOf(part -> part.group().bucket() % used == task))
                            .toList())
                    .toList();
        }
    }

    /** By ranges of the first sort column, each of which the primary key finds without reading the others. */
    record ByRange() implements Cut {
        @Override
        public List<List<Slice>> divide(List<EngineInput> scans, int tasks) {
            return KeyRanges.divide(scans, tasks);
        }
    }
}

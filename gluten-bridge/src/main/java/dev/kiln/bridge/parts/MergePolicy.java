package dev.kiln.bridge.parts;

import static java.util.stream.Collectors.groupingBy;

import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Chooses parts to merge, by size. No merge is taken of which one input is most, so each leaves a row in a part larger by
 * some factor, and the number of times that it is written grows with the logarithm of the table's size.
 *
 * <p>A replacing table's merges take neighbours in sequence, so that ties between versions keep their winner.
 */
public enum MergePolicy {
    /** What a write does on its way: seldom, and never for long. */
    AFTER_WRITES(10, 1 / 4.0, 128L << 20, 1 / 2.0),
    TIERED(2, 2 / 3.0, 1L << 30, 1 / 50.0),
    /** As few parts as there can be, all with today's columns and indexes. */
    FULL(1, 1, 1L << 30, 0);

    private static final int MAX_RUNS = 1000;

    /** Fewer deleted rows cost queries too little for a write to stop for them. */
    private static final int MIN_ROWS_TO_FOLD = 100_000;

    private final int minRuns;
    private final double maxShareOfOne;
    private final long maxBytes;
    private final double minDeletedShare;

    MergePolicy(int minRuns, double maxShareOfOne, long maxBytes, double minDeletedShare) {
        this.minDeletedShare = minDeletedShare;
        this.minRuns = minRuns;
        this.maxShareOfOne = maxShareOfOne;
        this.maxBytes = maxBytes;
    }

    /** Takes parts oldest first, and returns the inputs of each merge likewise. */
    public List<List<Part>> choose(TableDefinition definition, List<Part> parts) {
        boolean replacing = definition.replacing().isPresent();
        // Only a group that is one run can be read without choosing among versions, however large it is.
        long limit = replacing && this != AFTER_WRITES ? Long.MAX_VALUE : maxBytes;
        long shape = definition.shape().checksum();
        List<List<Part>> merges = Part.byGroup(parts).stream()
                .flatMap(group -> windows(replacing ? bySequence(group) : largestFirst(group), limit).stream())
                .filter(merge -> merge.size() > 1
                        || merge.get(0).shapeChecksum() != shape
                        || (replacing && !merge.get(0).distinctKeys()))
                .toList();
        Set<String> merged = Part.paths(merges.stream().flatMap(List::stream).toList());
        return Stream.concat(
                        merges.stream(),
                        parts.stream()
                                .filter(part -> isWorthFolding(part) && !merged.contains(part.path()))
                                .map(List::of))
                .toList();
    }

    /** Whether to rewrite a part only to be rid of its deleted rows. */
    private boolean isWorthFolding(Part part) {
        boolean small = part.bytes() <= AFTER_WRITES.maxBytes;
        boolean wasteful = (double) part.deletedRows() >= minDeletedShare * (double) part.storedRows();
        return part.isMasked()
                && (this == AFTER_WRITES
                        ? small && wasteful && part.deletedRows() >= MIN_ROWS_TO_FOLD
                        : small || wasteful);
    }

    /** A run is one part, or those that were made together from others. */
    private List<List<Part>> windows(List<List<Part>> runs, long limit) {
        long[] sizes = runs.stream().mapToLong(Part::totalBytes).toArray();
        List<List<Part>> merges = new ArrayList<>();
        int start = 0;
        while (start < runs.size()) {
            int end = endOfLongestWindow(sizes, start, limit);
            if (end > start) {
                merges.add(runs.subList(start, end).stream()
                        .flatMap(List::stream)
                        .sorted(Part.OLDEST_FIRST)
                        .toList());
            }
            start = Math.max(end, start + 1);
        }
        return merges;
    }

    private int endOfLongestWindow(long[] sizes, int start, long limit) {
        int best = start;
        long total = 0;
        long largest = 0;
        for (int next = start; next < Math.min(sizes.length, start + MAX_RUNS); next++) {
            total += sizes[next];
            largest = Math.max(largest, sizes[next]);
            if (total > limit && next > start) {
                break;
            }
            if (next + 1 - start >= minRuns && (double) largest <= maxShareOfOne * (double) total) {
                best = next + 1;
            }
        }
        return best;
    }

    private static List<List<Part>> bySequence(List<Part> group) {
        return List.copyOf(group.stream()
                .collect(groupingBy(Part::sequence, TreeMap::new, Collectors.toList()))
                .values());
    }

    private static List<List<Part>> largestFirst(List<Part> group) {
        return group.stream()
                .sorted(Comparator.comparingLong(Part::bytes).reversed())
                .map(List::of)
                .toList();
    }
}

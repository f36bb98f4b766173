package dev.kiln.bridge.scan;

import dev.kiln.engine.part.MountedParts;
import dev.kiln.table.log.Part;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;

/** Divides parts into slices of about equal size, as Spark divides files. */
final class Slicer {
    /** What a part costs to open, as bytes read. */
    private static final long PART_COST = 64L << 10;

    private static final long GRANULE_ROWS = 8192;

    private Slicer() {}

    static List<Slice> slice(
            Function<List<Part>, Slice> sliceOf, List<Part> parts, long minBytes, long maxBytes, int parallelism) {
        long total = Part.totalBytes(parts) + PART_COST * parts.size();
        long target = Math.max(1, Math.min(maxBytes, Math.max(minBytes, total / parallelism)));
        List<Slice> slices = new ArrayList<>();
        List<Part> packed = new ArrayList<>();
        long packedBytes = 0;
        for (Part part : parts) {
            long pieces = Math.round((double) part.bytes() / target);
            if (pieces > 1) {
                slices.addAll(split(sliceOf, part, pieces));
                continue;
            }
            long cost = part.bytes() + PART_COST;
            if (!packed.isEmpty() && packedBytes + cost / 2 > target) {
                slices.add(sliceOf.apply(packed));
                packed.clear();
                packedBytes = 0;
            }
            packed.add(part);
            packedBytes += cost;
        }
        if (!packed.isEmpty()) {
            slices.add(sliceOf.apply(packed));
        }
        return slices;
    }

    private static List<Slice> split(Function<List<Part>, Slice> sliceOf, Part part, long pieces) {
        long step = (part.storedRows() / pieces / GRANULE_ROWS + 1) * GRANULE_ROWS;
        Slice whole = sliceOf.apply(List.of(part));
        return LongStream.iterate(0, from -> from < part.storedRows(), from -> from + step)
                .mapToObj(from -> whole.where(MountedParts.rowsBetween(from, Math.min(from + step, part.storedRows()))))
                .toList();
    }
}

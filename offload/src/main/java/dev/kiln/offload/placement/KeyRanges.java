package dev.kiln.offload.placement;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.bridge.scan.Slice;
import dev.kiln.table.condition.Comparison;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.ConditionSql;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.ValueStats;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;

/** Divides tables by ranges of their first sort column, an integer or a date, going by the bounds of their parts. */
final class KeyRanges {
    /** With fewer values than this for each task, a few heavy ones would leave most tasks idle. */
    private static final int VALUES_PER_TASK = 16;

    /** A part's rows, taken to be spread evenly over its bounds. */
    private record Extent(double min, double max, long rows) {
        double rowsBelow(double key) {
            return rows * Math.max(0, Math.min(1, (key - min) / (max - min + 1)));
        }
    }

    private KeyRanges() {}

    static Optional<TableColumn> keyOf(EngineInput scan, int tasks) {
        return scan.firstSortColumn()
                .filter(key -> key.type() instanceof IntegerType
                        || key.type() instanceof LongType
                        || key.type() instanceof DateType)
                .filter(key -> scan.span(key).orElse(0) >= (double) VALUES_PER_TASK * tasks);
    }

    static List<List<Slice>> divide(List<EngineInput> scans, int tasks) {
        List<Extent> extents = scans.stream()
                .flatMap(scan -> scan.parts().stream().flatMap(part -> extent(part, key(scan)).stream()))
                .toList();
        List<Long> starts = extents.isEmpty()
                ? List.of()
                : IntStream.range(1, tasks)
                        .mapToObj(task -> quantile(extents, (double) task / tasks))
                        .distinct()
                        .sorted()
                        .toList();
        return IntStream.rangeClosed(0, starts.size())
                .mapToObj(range ->
                        scans.stream().map(scan -> slice(scan, starts, range)).toList())
                .toList();
    }

    /** The first and the last range are open, and NULL is in the first. */
    private static Slice slice(EngineInput scan, List<Long> starts, int range) {
        TableColumn key = key(scan);
        List<Condition> bounds = new ArrayList<>();
        if (range > 0) {
            bounds.add(compare(key, Comparison.GREATER_OR_EQUAL, starts.get(range - 1)));
        }
        if (range < starts.size()) {
            Condition below = compare(key, Comparison.LESS, starts.get(range));
            boolean noNulls = Part.statsOf(key, scan.parts())
                    .filter(stats -> stats.nulls() == 0)
                    .isPresent();
            bounds.add(
                    range > 0 || noNulls ? below : new Condition.Any(List.of(below, new Condition.IsNull(key, true))));
        }
        Condition inRange = new Condition.All(bounds);
        return scan.narrowedTo(inRange)
                .wholeSlice()
                .where(List.of(ConditionSql.forEngine(inRange, scan.parts())))
                .where(scan.hints(inRange));
    }

    private static Condition compare(TableColumn key, Comparison comparison, long value) {
        return new Condition.Compare(
                key, comparison, key.type() instanceof LongType ? (Object) value : (Object) Math.toIntExact(value));
    }

    private static long quantile(List<Extent> extents, double fraction) {
        double wanted = fraction * extents.stream().mapToLong(Extent::rows).sum();
        double low = extents.stream().mapToDouble(Extent::min).min().orElseThrow();
        double high = extents.stream().mapToDouble(Extent::max).max().orElseThrow();
        for (int halvings = 0; halvings < Long.SIZE && high - low > 1; halvings++) {
            double middle = (low + high) / 2;
            if (extents.stream().mapToDouble(extent -> extent.rowsBelow(middle)).sum() < wanted) {
                low = middle;
            } else {
                high = middle;
            }
        }
        return (long) high;
    }

    private static Optional<Extent> extent(Part part, TableColumn key) {
        ValueStats stats = part.stats().getOrDefault(key.physicalName(), ValueStats.NO_ROWS);
        return stats.min() instanceof Number min && stats.max() instanceof Number max
                ? Optional.of(new Extent(min.doubleValue(), max.doubleValue(), part.rows()))
                : Optional.empty();
    }

    private static TableColumn key(EngineInput scan) {
        return scan.firstSortColumn().orElseThrow();
    }
}

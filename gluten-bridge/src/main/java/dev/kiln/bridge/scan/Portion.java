package dev.kiln.bridge.scan;

import dev.kiln.engine.part.MountedParts;
import dev.kiln.table.log.Part;
import java.io.Serializable;
import java.util.List;
import java.util.stream.LongStream;

/** Some of a table's stored rows: whole parts, or the rows {@code [from, to)} of a single one. Masks apply as they are read. */
public record Portion(List<Part> parts, long from, long to) implements Serializable {
    /** A smaller range is not worth a task of its own. */
    private static final long MIN_TASK_ROWS = 65_536;

    public Portion {
        parts = List.copyOf(parts);
        long all = Part.totalStoredRows(parts);
        if (from < 0 || to < from || to > all || (parts.size() > 1 && to - from < all)) {
            throw new IllegalArgumentException(
                    "Not a portion of " + parts.size() + " parts: rows " + from + " to " + to);
        }
    }

    public static Portion of(List<Part> parts) {
        return new Portion(parts, 0, Part.totalStoredRows(parts));
    }

    /** The next portion, of at most {@code maxRows}, once so many rows of the first of some parts have been taken. */
    public static Portion next(List<Part> parts, long taken, long maxRows) {
        Part first = parts.get(0);
        if (taken > 0 || first.storedRows() > maxRows) {
            return new Portion(List.of(first), taken, taken + Math.min(maxRows, first.storedRows() - taken));
        }
        int count = 0;
        for (long rows = 0; count < parts.size() && parts.get(count).storedRows() <= maxRows - rows; count++) {
            rows += parts.get(count).storedRows();
        }
        return of(parts.subList(0, count));
    }

    public long rows() {
        return to - from;
    }

    public boolean isRange() {
        return rows() < Part.totalStoredRows(parts);
    }

    /** Narrows a slice of these parts. */
    public Slice narrow(Slice slice) {
        return isRange() && !slice.parts().isEmpty() ? slice.where(MountedParts.rowsBetween(from, to)) : slice;
    }

    /** Divides a range between at most so many tasks. */
    public List<Portion> split(int tasks) {
        long step = Math.max(MIN_TASK_ROWS, rows() / tasks + 1);
        return LongStream.iterate(from, start -> start < to, start -> start + step)
                .mapToObj(start -> new Portion(parts, start, Math.min(start + step, to)))
                .toList();
    }
}

package dev.kiln.sources.cursor;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.compat.SparkTypes;
import dev.kiln.sources.cursor.RowHashes.Take;
import dev.kiln.table.log.Json;
import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * The loaded rows from a cursor's floor to just below its highest value, among which later ones may appear.
 *
 * @param columns those that were hashed
 * @param byCount whether the columns are all that the rows have, for want of a key, so that an updated row is an unknown one
 */
record Window(List<String> columns, boolean byCount, List<Entry> entries) implements Serializable {
    static final Window NONE = new Window(List.of(), false, List.of());

    /** Hashes of a row's value of the cursor, and of its {@link #columns}. */
    record Entry(long value, long row) implements Serializable {
        static Entry of(InternalRow hashes) {
            return new Entry(hashes.getLong(0), hashes.getLong(1));
        }
    }

    /** Empty if they are more than {@code most}. */
    static Optional<Window> among(
            Dataset<Row> rows, CursorColumn cursor, List<String> columns, boolean byCount, int most) {
        return RowHashes.collect(
                        rows, most, RowHashes.of(rows, List.of(cursor.field().name())), RowHashes.of(rows, columns))
                .map(hashes -> of(columns, byCount, hashes.stream().map(Entry::of)));
    }

    static boolean isHeading(String line) {
        return line.startsWith("{");
    }

    static Window fromLines(List<String> lines) {
        if (lines.isEmpty()) {
            return NONE;
        }
        JsonNode heading = Json.parse(lines.get(0));
        return of(
                Mark.texts(heading.required("columns")),
                heading.required("byCount").asBoolean(),
                lines.stream()
                        .skip(1)
                        .map(line -> new Entry(
                                RowHashes.parse(StringUtils.substringBefore(line, " ")),
                                RowHashes.parse(StringUtils.substringAfter(line, " ")))));
    }

    List<String> toLines() {
        if (entries.isEmpty()) {
            return List.of();
        }
        JsonNode heading = Json.object().put("byCount", byCount).set("columns", Json.of(columns));
        return Stream.concat(
                        Stream.of(heading.toString()),
                        entries.stream()
                                .map(entry -> RowHashes.format(entry.value()) + " " + RowHashes.format(entry.row())))
                .toList();
    }

    /** These, and the earlier ones at values that the source lacks for now, as it does while it is filled again. */
    Window keeping(Window earlier, int most) {
        if (entries.isEmpty()) {
            return earlier;
        }
        Set<Long> values = entries.stream().map(Entry::value).collect(Collectors.toSet());
        Window both = of(
                columns,
                byCount,
                Stream.concat(
                        entries.stream(), earlier.entries.stream().filter(entry -> !values.contains(entry.value()))));
        return both.entries.size() <= most && columns.equals(earlier.columns) ? both : this;
    }

    Dataset<Row> pick(Dataset<Row> rows, CursorColumn cursor, Updates updates, Take take) {
        if (entries.isEmpty()) {
            return take == Take.NEW ? rows : rows.limit(0);
        }
        Updates assumed = !byCount
                ? Updates.RAISE_CURSOR
                : updates == Updates.UNKNOWN && isNumberedBy(cursor) ? Updates.KEEP_CURSOR : updates;
        String name = cursor.name();
        return RowHashes.sift(
                rows,
                List.of(RowHashes.of(rows, List.of(cursor.field().name())), RowHashes.of(rows, columns)),
                all -> new Matching(entries, name, assumed, take).apply(all));
    }

    /** Numbers that no two rows share are as good as a key. Times are not, since the next row may have the same. */
    private boolean isNumberedBy(CursorColumn cursor) {
        return !SparkTypes.isDatetime(cursor.type())
                && entries.stream().map(Entry::value).distinct().count() == entries.size();
    }

    private static Window of(List<String> columns, boolean byCount, Stream<Entry> entries) {
        List<Entry> sorted = entries.sorted(
                        Comparator.comparingLong(Entry::value).thenComparingLong(Entry::row))
                .toList();
        return sorted.isEmpty() ? NONE : new Window(List.copyOf(columns), byCount, sorted);
    }
}

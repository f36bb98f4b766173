package dev.kiln.sources.csv;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.sources.text.Lines;
import dev.kiln.sources.text.Split;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.commons.io.IOUtils;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** The records of a split that are data: not the title, the header or the footer, nor a spreadsheet's empty rows. */
final class CsvRows implements Closeable {
    /** An empty field is null. */
    @SuppressWarnings("ArrayRecordComponent")
    record Row(long line, UTF8String text, @Nullable UTF8String[] fields) {}

    private final Lines lines;
    private final CsvReader reader;
    private final Split split;
    private final int width;
    private final boolean skipsBare;
    private final boolean refusesBare;
    private final int footer;
    private final Deque<Row> ahead = new ArrayDeque<>();
    private boolean spansLines;
    private @Nullable Row last;

    CsvRows(CsvDialect dialect, int width, Split split) throws IOException {
        this.lines = split.lines(dialect.lineEnd());
        this.reader = new CsvReader(dialect, lines);
        this.split = split;
        this.width = width;
        // In a file of one column, a line of spaces is a value.
        this.skipsBare = width > 1 && !dialect.keepsEmptyRows().orElse(false);
        this.refusesBare = dialect.keepsEmptyRows().isEmpty();
        this.footer = dialect.skipFooter().orElse(0);
        try {
            boolean isPastHeader = !split.isFirst()
                    || (skipTitle(dialect, lines) && (!dialect.parsing().headerFlag() || reader.next() != null));
            if (!isPastHeader && split.end() != Long.MAX_VALUE) {
                throw ErrorCode.BAD_INPUT.error("The header of " + split.file().path() + " is beyond its first split.");
            }
        } catch (IOException | RuntimeException e) {
            IOUtils.closeQuietly(lines);
            throw e;
        }
    }

    /** False if the lines end first. */
    static boolean skipTitle(CsvDialect dialect, Lines lines) throws IOException {
        int left = dialect.skipRows().orElse(0);
        while (left > 0 && lines.next()) {
            left--;
        }
        return left == 0;
    }

    /** Null at the end. */
    @Nullable
    Row next() throws IOException {
        while (ahead.size() <= footer) {
            @Nullable UTF8String[] fields = reader.next();
            if (fields == null) {
                return null;
            }
            spansLines |= lines.spansLines();
            if (!skipsBare || !reader.isBare()) {
                ahead.add(new Row(lines.number(), reader.text(), fields));
            } else if (refusesBare && fields.length == width) {
                throw ambiguousRow();
            }
        }
        last = ahead.remove();

        return last;
    }

    private KilnException ambiguousRow() {
        return ErrorCode.AMBIGUOUS_INPUT.error(
                "A row of only separators is ambiguous: a spreadsheet writes an empty row so,"
                        + " and Spark or a database a row of NULLs. Set the option keepEmptyRows to false to skip such"
                        + " rows, or to true to load them. It is in " + split.placeOf(lines.number()) + ".");
    }

    boolean mayEndInTotals() {
        return last != null && CsvMargins.mayBeTotals(last);
    }

    /** As far as the records so far show. */
    boolean isSplittable() {
        return lines.isSplittable() && !spansLines && footer == 0;
    }

    @Override
    public void close() throws IOException {
        lines.close();
    }
}

package dev.kiln.sources.cursor;

import static org.apache.spark.sql.functions.max;

import dev.kiln.error.ErrorCode;
import dev.kiln.sources.cursor.RowHashes.Take;
import dev.kiln.table.setting.KilnSettings;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * Reads a table by a column that increases. A load takes every row that is committed, up to the highest value. An open
 * transaction may commit lower ones later, so the next load starts again from a {@link Floor}, and drops the rows that
 * the {@link Mark} remembers. A {@link Ledger} tells of rows that appear even lower.
 *
 * <p>The source may change during a load. So the rows that are remembered are read once, and loaded from that copy.
 */
public final class Cursor {

    /** Every load reads them again while nothing says whether a transaction is open. */
    private static final int MOST_ON_A_GUESS = 100_000;

    /** Read again although no transaction is open, since clocks differ and sequences hand out values in advance. */
    private static final int MARGIN_ROWS = 10_000;

    /** A transaction's age is rounded, and a statement reads the clock before the transaction is listed. */
    private static final Duration AGE_MARGIN = Duration.ofMinutes(1);

    private final Dataset<Row> source;
    private final boolean isFixed;
    private final CursorColumn column;
    private final RowIdentity identity;
    private final Spools spools;
    private final int limit;

    /**
     * What one load takes.
     *
     * @param rows empty if there are none
     * @param heldBack whether it stops early, because too many rows lie above what an open transaction may commit
     */
    public record Step(Optional<Dataset<Row>> rows, Mark end, boolean heldBack) {}

    /**
     * The rows of its steps last as long as the spools.
     *
     * @param isFixed whether every read of the source gives the same rows
     */
    public Cursor(Dataset<Row> source, boolean isFixed, CursorColumn column, RowIdentity identity, Spools spools) {
        this.source = source;
        this.isFixed = isFixed;
        this.column = column;
        this.identity = identity;
        this.spools = spools;
        this.limit = KilnSettings.MAX_CURSOR_ROWS.in(source.sparkSession());
    }

    /** What is new. A row whose value rises meanwhile may be left to the next load. */
    public Step after(Mark from, CommitHorizon horizon, OptionalLong maxRows) {
        requireSameTypes(from);
        return advance(source, from, horizon, maxRows);
    }

    /** Everything, from a single read, so that no row is left out for having moved. */
    public Step allAtOnce(CommitHorizon horizon) {
        return advance(isKey() ? source : spools.keep(source), Mark.START, horizon, OptionalLong.empty());
    }

    /** Leaves out what the next incremental load will add, unless the table keeps one row for each key anyway. */
    public Dataset<Row> upTo(Mark mark) {
        requireSameTypes(mark);
        Optional<Object> floor = mark.floor().value();
        return identity.replacing()
                ? source
                : source.filter(column.below(floor)).union(pick(source, mark, floor, Take.LOADED));
    }

    private Step advance(Dataset<Row> rows, Mark from, CommitHorizon horizon, OptionalLong maxRows) {
        Optional<Object> high =
                highest(rows.filter(column.above(from.high())), maxRows).or(from::high);
        // A lookback says how late rows can be, which is better than a guess, but not than transactions that were seen.
        boolean told = horizon instanceof CommitHorizon.Unknown
                && column.lookback().isPresent()
                && from.floor().next().flatMap(Floor.Rise::awaited).isEmpty();
        Floor floor = from.floor()
                .after(told ? new CommitHorizon.InOrder() : horizon, high)
                .atMost(high);
        if (horizon instanceof CommitHorizon.Unknown) {
            floor = floor.atLeast(startOfLatest(rows, floor, high, MOST_ON_A_GUESS));
        }
        if (horizon instanceof CommitHorizon.Known known && overflows(rows, floor, high)) {
            floor = floor.atLeast(known.oldest().flatMap(age -> column.earlier(known.highest(), age.plus(AGE_MARGIN))))
                    .atMost(high);
            if (!identity.replacing() && overflows(rows, floor, high)) {
                return holdBack(rows, from, floor);
            }
        }
        if (column.lookback().isEmpty()) {
            floor = floor.atMost(startOfLatest(rows, from.floor(), high, MARGIN_ROWS));
        }
        return take(rows, from, floor, high);
    }

    /** Goes only so far past the floor as the rows can be remembered. */
    private Step holdBack(Dataset<Row> rows, Mark from, Floor floor) {
        Optional<Object> high = highest(rows.filter(column.atLeast(floor.value())), OptionalLong.of(limit + 1L));
        if (CursorColumn.compare(high, from.high()) < 0) {
            // Nothing is loaded, so the floor must not rise past what has been committed since.
            Floor kept = new Floor(from.floor().value(), floor.next());
            return new Step(Optional.empty(), from.readingFrom(kept), true);
        }
        Step part = take(rows, from, floor, high);
        return new Step(part.rows(), part.end(), true);
    }

    private Step take(Dataset<Row> rows, Mark from, Floor settled, Optional<Object> high) {
        Floor floor = settled.atMost(column.lookingBackFrom(high));
        Column inWindow = column.between(floor.value(), high);
        Dataset<Row> recent = spools.keep(rows.filter(inWindow.or(column.tiesWith(high))));
        Optional<Ties> ties = tiesIn(recent, high);
        Optional<Window> window = CursorColumn.compare(floor.value(), high) < 0
                ? windowOf(recent.filter(inWindow))
                : Optional.of(Window.NONE);
        Mark end = new Mark(high, ties.orElse(Ties.NONE), floor, window.orElse(Window.NONE));
        if (!identity.replacing() && high.equals(from.high())) {
            // The former self of an updated row would leave a place for a new row to be mistaken in.
            boolean updated =
                    identity.withoutKey() == Updates.KEEP_CURSOR && !from.ties().covers(end.ties());
            end = new Mark(
                    high,
                    updated ? end.ties() : end.ties().keeping(from.ties(), limit),
                    floor,
                    floor.value().equals(high) ? Window.NONE : end.window().keeping(from.window(), limit));
        }
        Dataset<Row> passing = passing(rows, from, floor);
        end = end.with(
                new OlderRows(rows, column, identity, spools, limit).ledgerAfter(from, floor.value(), passing),
                HashedTypes.of(rows.schema(), identity.hashed()));
        if (ties.isPresent() && window.isPresent() && end.hasSameRowsAs(from)) {
            return new Step(Optional.empty(), end, false);
        }
        ties.ifPresent(found -> requireSteady(found, high));
        return new Step(Optional.of(newAmong(passing.union(recent), from)), end, false);
    }

    /** What the load reads below its new floor. The ledger must list just the rows that are loaded. */
    private Dataset<Row> passing(Dataset<Row> rows, Mark from, Floor floor) {
        if (column.lookback().isPresent()) {
            return rows.filter(column.below(floor.value()));
        }
        Dataset<Row> passing = rows.filter(column.between(from.floor().value(), floor.value()));
        return isFixed || !rows.equals(source) ? passing : spools.keep(passing);
    }

    /** A replacing table would only take its remembered rows again. */
    private void requireSameTypes(Mark mark) {
        if (!identity.replacing() || mark.ledger().isPresent()) {
            mark.types().requireIn(source.schema());
        }
    }

    private Dataset<Row> newAmong(Dataset<Row> rows, Mark from) {
        // An append table has forgotten the rows below its floor, whatever its lookback has become since.
        Optional<Object> start = identity.replacing()
                ? CursorColumn.lower(from.floor().value(), column.lookingBackFrom(from.high()))
                : from.floor().value();
        return rows.filter(column.above(from.high())).union(pick(rows, from, start, Take.NEW));
    }

    /** Of the rows from a start to the mark's highest value, and those with NULL. */
    private Dataset<Row> pick(Dataset<Row> rows, Mark mark, Optional<Object> start, Take take) {
        Dataset<Row> ties =
                mark.ties().pick(rows.filter(column.tiesWith(mark.high())), column, identity.withoutKey(), take);
        return CursorColumn.compare(start, mark.high()) < 0
                ? ties.union(mark.window()
                        .pick(rows.filter(column.between(start, mark.high())), column, identity.withoutKey(), take))
                : ties;
    }

    /** Empty if they are too many, which only a replacing table can bear. */
    private Optional<Ties> tiesIn(Dataset<Row> rows, Optional<Object> high) {

        Optional<Ties> ties = Ties.among(rows.filter(column.tiesWith(high)), identity.hashed(), limit);
        if (ties.isEmpty() && !identity.replacing()) {
            throw ErrorCode.LIMIT_EXCEEDED.error("More than " + limit + " rows have NULL or the highest value in "
                    + column.name()
                    + ", which is too many to tell later ones from. Name a finer cursorColumn, or raise "
                    + KilnSettings.MAX_CURSOR_ROWS.key() + ".");
        }
        return ties;
    }

    /** As {@link #tiesIn}. */
    private Optional<Window> windowOf(Dataset<Row> rows) {
        boolean byCount = !identity.replacing() && identity.key().isEmpty();
        Optional<Window> window = Window.among(rows, column, identity.hashed(), byCount, limit);
        if (window.isEmpty() && !identity.replacing()) {
            throw ErrorCode.LIMIT_EXCEEDED.error("More than " + limit + " rows are so near the highest value in "
                    + column.name() + " that they are read again, which is too many to tell later ones from."
                    + " Shorten cursorLookback, or raise " + KilnSettings.MAX_CURSOR_ROWS.key() + ".");
        }
        return window;
    }

    /** Rows that never read the same would be added by every load. */
    private void requireSteady(Ties ties, Optional<Object> high) {
        if (!identity.replacing()
                && !identity.isByKey()
                && ties.contradicts(tiesIn(source, high).orElseThrow())) {
            throw ErrorCode.SOURCE_BUSY.error("The source's rows at the cursor differed when they were read twice, so"
                    + " nothing was loaded. If they were being updated, load again. If a column changes at each read, as"
                    + " now() does, compute it in sourceQuery instead.");
        }
    }

    private boolean isKey() {
        return identity.key().equals(List.of(column.field().name()));
    }

    private boolean overflows(Dataset<Row> rows, Floor floor, Optional<Object> high) {
        return CursorColumn.compare(floor.value(), high) < 0
                && rows.filter(column.between(floor.value(), high))
                                .limit(limit + 1)
                                .count()
                        > limit;
    }

    /** The lowest value from which the rows below the highest are at most so many. It is not below the floor. */
    private Optional<Object> startOfLatest(Dataset<Row> rows, Floor floor, Optional<Object> high, int count) {
        if (CursorColumn.compare(floor.value(), high) >= 0) {
            return floor.value();
        }
        int most = Math.min(limit, count);
        List<Optional<Object>> latest = values(rows.filter(column.between(floor.value(), high))
                .select(column.column())
                .orderBy(column.column().desc())
                .limit(most + 1));
        return latest.size() <= most
                ? floor.value()
                : latest.stream()
                        .filter(value -> !value.equals(latest.get(most)))
                        .reduce(high, CursorColumn::lower);
    }

    private Optional<Object> highest(Dataset<Row> candidates, OptionalLong maxRows) {
        Dataset<Row> values = candidates.select(column.column());
        Dataset<Row> first = maxRows.isPresent() && maxRows.getAsLong() < Integer.MAX_VALUE
                ? values.orderBy(column.column()).limit((int) maxRows.getAsLong())
                : values;
        return values(first.agg(max(column.column()))).get(0);
    }

    private List<Optional<Object>> values(Dataset<Row> oneColumn) {
        InternalRow[] found = oneColumn.queryExecution().executedPlan().executeCollect();
        return Arrays.stream(found)
                .map(row -> Optional.ofNullable(row.get(0, column.type())))
                .toList();
    }
}

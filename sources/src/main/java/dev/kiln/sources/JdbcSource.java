package dev.kiln.sources;

import dev.kiln.compat.failure.Advice;
import dev.kiln.error.ErrorCode;
import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.cursor.CommitHorizon;
import dev.kiln.sources.cursor.Cursor;
import dev.kiln.sources.cursor.CursorColumn;
import dev.kiln.sources.cursor.Mark;
import dev.kiln.sources.cursor.Spools;
import dev.kiln.sources.jdbc.JdbcOptions;
import dev.kiln.sources.jdbc.JdbcScan;
import dev.kiln.sources.jdbc.JdbcTable;
import dev.kiln.sources.jdbc.SharedSnapshot;
import dev.kiln.sources.jdbc.TransactionWatch;
import dev.kiln.table.job.Job;
import dev.kiln.table.setting.KilnSettings;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.slf4j.LoggerFactory;

/**
 * A table in a database. With a {@link Cursor}, loads of it can continue. The order matters: the open transactions are
 * listed first, so that the snapshot has the rows of all that were not.
 */
final class JdbcSource implements Source {
    private static final String DATABASE = "database";

    /** Spares most loads the remembering of rows. */
    private static final Duration SHORT_WAIT = Duration.ofSeconds(1);

    private final SparkSession spark;
    private final SourceSpec spec;
    private final CursorSpec cursorSpec;
    private final Spools spools = new Spools();
    private Optional<SharedSnapshot> snapshot = Optional.empty();

    private record Opened(JdbcTable table, JdbcScan scan, Optional<CursorColumn> shownCursor) {
        CursorColumn cursor() {
            return shownCursor.orElseThrow().readFrom(scan.cursorField());
        }

        CommitHorizon horizon(Mark from, Duration patience) {
            return TransactionWatch.horizon(table, cursor().name(), from.high(), patience);
        }

        Extract extract(Cursor.Step step) {
            Position end = new Position(
                    step.end().summary(cursor()).put(DATABASE, table.database()),
                    step.end().entries(),
                    step.end().archive());
            return new Extract(step.rows().map(scan::chosen), Optional.of(end));
        }
    }

    JdbcSource(SparkSession spark, SourceSpec spec) {
        this.spark = spark;
        this.spec = spec;
        this.cursorSpec = new CursorSpec(spec);
    }

    @Override
    public Optional<Dataset<Row>> peek(Typing typing) {
        JdbcScan scan = open(typing).scan();
        return Optional.of(scan.chosen(scan.rows(spark, Optional.empty())));
    }

    @Override
    public Optional<Dataset<Row>> readAsItStands(Typing typing) {
        Opened opened = open(typing);
        return Optional.of(opened.scan().chosen(rowsNow(opened)));
    }

    @Override
    public Extract readAll(Typing typing) {
        Opened opened = open(typing);
        if (opened.shownCursor().isEmpty()) {
            return new Extract(Optional.of(opened.scan().chosen(rowsNow(opened))), Optional.empty());
        }
        CommitHorizon horizon = new CommitHorizon.InOrder();
        for (Duration patience : List.of(SHORT_WAIT, opened.table().options().lockTimeout())) {
            close();
            horizon = opened.horizon(Mark.START, patience);
            Cursor cursor = cursorNow(opened);
            Cursor.Step step = snapshot.isPresent()
                    ? cursor.after(Mark.START, horizon, OptionalLong.empty())
                    : cursor.allAtOnce(horizon);
            if (!step.heldBack()) {
                return opened.extract(step);
            }
        }
        throw ErrorCode.SOURCE_BUSY.error("Nothing was loaded from " + spec.location() + ". " + describeHoldUp(horizon)
                + " Load again when they have ended, raise source.lockTimeout to wait longer, or raise "
                + KilnSettings.MAX_CURSOR_ROWS.key()
                + ".");
    }

    @Override
    public Extract readAfter(Typing typing, Optional<Position> position, OptionalLong maxRows) {
        Opened opened = open(typing);
        Mark from = position.map(found -> markIn(found, opened)).orElse(Mark.START);
        CommitHorizon horizon = opened.horizon(from, SHORT_WAIT);
        Cursor.Step step = cursorNow(opened).after(from, horizon, maxRows);
        if (step.heldBack()) {
            String warning =
                    "Some rows of " + spec.location() + " are left to a later load. " + describeHoldUp(horizon);
            LoggerFactory.getLogger(JdbcSource.class).warn(warning);
            Job.log(warning);
        }
        return opened.extract(step);
    }

    @Override
    public Extract readAgain(Typing typing, Position position) {
        Opened opened = open(typing);
        Mark mark = markIn(position, opened);
        return new Extract(Optional.of(opened.scan().chosen(cursorNow(opened).upTo(mark))), Optional.of(position));
    }

    /** The position says which database it is in, since it takes a connection to tell. */
    @Override
    public String identity() {
        return cursorSpec.sourceIdentity();
    }

    @Override
    public void close() {
        snapshot.ifPresent(SharedSnapshot::close);
        snapshot = Optional.empty();
        spools.close();
    }

    private Opened open(Typing typing) {
        JdbcTable table = JdbcTable.open(spec.location(), JdbcOptions.of(spec.optionsWithSecrets(spark)));
        Optional<CursorColumn> cursor = cursorSpec.columnIn(table.schema());
        ColumnUse use = ColumnUse.of(spark, table, typing, spec.query());
        JdbcScan scan =
                new JdbcScan(table, use.choice(), cursor.map(CursorColumn::name), use.isUsed(), spec.quarantines());
        return new Opened(table, scan, cursor);
    }

    private Dataset<Row> rowsNow(Opened opened) {
        snapshot = SharedSnapshot.export(opened.table());
        return opened.scan().rows(spark, snapshot);
    }

    private Cursor cursorNow(Opened opened) {
        JdbcScan scan = opened.scan();
        Dataset<Row> rows = rowsNow(opened);
        return new Cursor(
                rows,
                snapshot.isPresent(),
                opened.cursor(),
                cursorSpec.rowIdentity(scan.valueNames(), scan.keyNames()),
                spools);
    }

    private static Mark markIn(Position position, Opened opened) {
        boolean byClock = Mark.typeIn(position.summary()).equals(DataTypes.TimestampNTZType)
                && !opened.cursor().equals(opened.shownCursor().orElseThrow());
        requireSameDatabase(position, opened.table());
        if (!byClock) {
            return Mark.parse(position.summary(), position.entries(), position.archive(), opened.cursor());
        }
        // The position has the time that MySQL showed for a TIMESTAMP, and needs the instant.
        Mark shown = Mark.parse(
                position.summary(),
                position.entries(),
                position.archive(),
                opened.shownCursor().orElseThrow());
        return shown.respelt(shown.high()
                .map(time -> opened.table()
                        .instantOf((Long) time)
                        .filter(instant -> !shown.hasWindow())
                        .orElseThrow(() ->
                                ErrorCode.SOURCE_POSITION_LOST.error("Its position is a time of the database's clock, "
                                        + position.summary().path("cursor").asText()
                                        + ", which does not say at which instant the last load ended. "
                                        + Advice.FULL_LOAD))));
    }

    /** Leave is given for one move, so that it cannot later let another pass. */
    private static void requireSameDatabase(Position position, JdbcTable table) {
        String earlier = position.summary().path(DATABASE).asText(table.database());
        String move = earlier + " to " + table.database();
        if (!earlier.equals(table.database()) && !table.options().moved().equals(Optional.of(move))) {
            throw ErrorCode.SOURCE_POSITION_LOST.error(
                    "source.url now leads to another server, database or schema than at the last"
                            + " load, so the position may not be in its data. " + Advice.FULL_LOAD
                            + " Only if the same data has moved there, keep the position with ALTER TABLE ... SET TBLPROPERTIES"
                            + " (source.moved = '" + move + "').");
        }
    }

    private static String describeHoldUp(CommitHorizon horizon) {
        List<String> names = horizon instanceof CommitHorizon.Known known
                ? Stream.concat(known.awaited().started().stream(), known.awaited().continued().stream())
                        .limit(10)
                        .toList()
                : List.of();
        return "Open transactions (" + String.join(", ", names) + ") may still commit rows below the cursor, and more"
                + " rows lie above those than can be remembered.";
    }
}

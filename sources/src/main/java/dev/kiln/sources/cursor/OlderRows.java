package dev.kiln.sources.cursor;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.when;

import dev.kiln.compat.failure.Advice;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.table.journal.BulkLines;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** Keeps a cursor's {@link Ledger} through one load, which fails if the source has an old row that is not listed. */
final class OlderRows {
    private final Dataset<Row> source;
    private final CursorColumn column;
    private final RowIdentity identity;
    private final Spools spools;
    private final Mark from;
    private final Mark end;

    OlderRows(Dataset<Row> source, CursorColumn column, RowIdentity identity, Spools spools, Mark from, Mark end) {
        this.source = source;
        this.column = column;
        this.identity = identity;
        this.spools = spools;
        this.from = from;
        this.end = end;
    }

    Optional<Ledger> ledgerAtEnd() {
        Optional<Object> start = from.floor().value();
        Optional<Object> floor = end.floor().value();
        if (floor.isEmpty() || column.lookback().isPresent()) {
            return Optional.empty();
        }
        if (from.ledger().isEmpty()) {
            List<String> columns = (identity.key().isEmpty() ? identity.values() : identity.key())
                    .stream()
                            .filter(name -> !name.equals(column.field().name()))
                            .toList();
            return Optional.of(plus(new Ledger(columns, BulkLines.EMPTY, Optional.empty()), column.below(floor)));
        }
        Ledger earlier = from.ledger().get();
        Ledger checked = earlier.isResting() ? earlier : checked(earlier, start);
        return Optional.of(start.equals(floor) ? checked : plus(checked, column.between(start, floor)));
    }

    private Ledger plus(Ledger ledger, Column passed) {
        return ledger.with(ledger.archive().plus(lines(found(ledger, passed))));
    }

    private Ledger checked(Ledger ledger, Optional<Object> start) {
        long begun = System.nanoTime();
        Dataset<Row> found = found(ledger, column.below(start));
        boolean mostAreGone = requireListed(found, ledger);
        Ledger checked = ledger.checkedIn(Duration.ofNanos(System.nanoTime() - begun));
        // A source that lacks even its latest rows may be being filled again.
        if (!mostAreGone || source.filter(column.atLeast(from.high())).isEmpty()) {
            return checked;
        }
        Dataset<Row> remaining = spools.keep(found);
        requireListed(remaining, ledger);
        return checked.with(BulkLines.EMPTY.plus(lines(remaining)));
    }

    /** Returns whether most of the listed rows have gone. */
    private boolean requireListed(Dataset<Row> found, Ledger ledger) {
        Dataset<Row> listed = listed(ledger);
        Row totals = compare(found, isHashed(ledger) ? listed : listed.withColumn("hash", lit("")));
        if (totals.getLong(0) > 0) {
            throw unlisted(totals, isHashed(ledger) && identity.key().isEmpty());
        }
        return totals.getLong(3) > 2 * totals.getLong(4);
    }

    /** How many rows are not listed, their lowest and highest value, and how many are listed and found. */
    private Row compare(Dataset<Row> found, Dataset<Row> listed) {
        Column surplus = col("found").minus(col("listed"));
        Column late = col("unlisted").gt(0);
        Column shown = when(late, col("cursor"));
        return found.withColumn("found", lit(1))
                .unionByName(listed.withColumn("found", lit(0)), true)
                .repartition(col("value"))
                .groupBy("value", "hash")
                .agg(
                        sum("found").as("found"),
                        sum(lit(1).minus(col("found"))).as("listed"),
                        max("cursor").as("cursor"))
                .groupBy("value")
                .agg(
                        sum(when(surplus.gt(0).or(col("hash").equalTo("")), surplus))
                                .as("unlisted"),
                        sum("listed").as("listed"),
                        sum("found").as("found"),
                        max("cursor").as("cursor"))
                .agg(
                        total(when(late, col("unlisted"))),
                        min(shown).cast(DataTypes.StringType),
                        max(shown).cast(DataTypes.StringType),
                        total(col("listed")),
                        total(col("found")))
                .head();
    }

    private KilnException unlisted(Row totals, boolean mayBeUpdates) {
        return ErrorCode.SOURCE_POSITION_LOST.error(
                "The source has rows that were never loaded, further back than loads read: "
                        + totals.getLong(0) + " with " + column.name() + " from " + totals.getString(1) + " to "
                        + totals.getString(2) + ". So nothing was loaded. " + Advice.FULL_LOAD
                        + " Or load the range that has those rows, and set cursorLookback, which lets incremental loads"
                        + " pass over rows that are later than it says."
                        + (mayBeUpdates
                                ? " If they are loaded rows that were updated in place, set source." + Updates.OPTION
                                        + " = 'false', and they stay as they were loaded."
                                : ""));
    }

    /** Without a key, only where a row that has another's value of the cursor is not known to be that row. */
    private boolean isHashed(Ledger ledger) {
        Updates updates = identity.updates();
        boolean inPlace = updates == Updates.KEEP_CURSOR
                || (updates == Updates.UNKNOWN && end.window().isNumberedBy(column));
        return !ledger.columns().isEmpty() && (!identity.key().isEmpty() || !inPlace);
    }

    private Dataset<Row> found(Ledger ledger, Column condition) {
        Column hash = isHashed(ledger) ? functions.hex(RowHashes.of(source, ledger.columns())) : lit("");
        return source.filter(condition)
                .select(
                        column.asText().as("value"),
                        hash.as("hash"),
                        column.column().as("cursor"));
    }

    private Dataset<Row> listed(Ledger ledger) {
        Column line = col("value");
        return ledger.archive()
                .lines(source.sparkSession())
                .select(
                        functions.substring_index(line, ",", 1).as("value"),
                        functions.substring_index(line, ",", -1).as("hash"));
    }

    private static Dataset<String> lines(Dataset<Row> rows) {
        return rows.select(functions.concat(col("value"), lit(","), col("hash")).as("value"))
                .as(Encoders.STRING());
    }

    private static Column total(Column values) {
        return functions.coalesce(sum(values), lit(0L));
    }
}

package dev.kiln.sources.cursor;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.when;

import dev.kiln.compat.SparkTypes;
import dev.kiln.compat.failure.Advice;
import dev.kiln.error.ErrorCode;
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

/**
 * Keeps a cursor's {@link Ledger} through one load, which fails if the source has an old row that is not listed.
 *
 * @param slack how many rows may have left the source before they are worth striking off
 */
record OlderRows(Dataset<Row> source, CursorColumn column, RowIdentity identity, Spools spools, int slack) {
    /** @param lowest of the unlisted rows' values, as is the highest */
    private record Comparison(long unlisted, String lowest, String highest, long listed, long found) {}

    /** @param passing the rows from the floor of {@code from} to the new one, as they are loaded */
    Optional<Ledger> ledgerAfter(Mark from, Optional<Object> floor, Dataset<Row> passing) {
        Optional<Object> start = from.floor().value();
        if (floor.isEmpty() || column.lookback().isPresent()) {
            return Optional.empty();
        }
        Ledger ledger = from.ledger()
                .map(earlier -> earlier.isResting() ? earlier : checked(earlier, from))
                .orElseGet(() -> plus(newLedger(), source.filter(column.below(start))));
        return Optional.of(start.equals(floor) ? ledger : plus(ledger, passing));
    }

    private Ledger newLedger() {
        List<String> columns = (identity.key().isEmpty() ? identity.values() : identity.key())
                .stream().filter(name -> !name.equals(column.field().name())).toList();
        return new Ledger(columns, BulkLines.EMPTY, Optional.empty());
    }

    private Ledger plus(Ledger ledger, Dataset<Row> rows) {
        return ledger.with(ledger.archive().plus(lines(entries(rows, ledger))));
    }

    private Ledger checked(Ledger ledger, Mark from) {
        long begun = System.nanoTime();
        Dataset<Row> found = entries(source.filter(column.below(from.floor().value())), ledger);
        Comparison comparison = compare(found, ledger);
        requireListed(comparison, ledger);
        Ledger checked = ledger.checkedIn(Duration.ofNanos(System.nanoTime() - begun));
        boolean mostAreGone = comparison.listed() - comparison.found() > Math.max(slack, comparison.found());
        // A source that lacks even its latest rows may be being filled again.
        if (!mostAreGone || source.filter(column.atLeast(from.high())).isEmpty()) {
            return checked;
        }
        Dataset<Row> remaining = spools.keep(found);
        requireListed(compare(remaining, ledger), ledger);
        return checked.with(BulkLines.EMPTY.plus(lines(remaining)));
    }

    private Comparison compare(Dataset<Row> found, Ledger ledger) {
        Column surplus = col("found").minus(col("listed"));
        Column unlisted = when(areUpdatedInPlace(), surplus).otherwise(col("unknown"));
        Column late = when(unlisted.gt(0), col("cursor"));
        Row totals = found.withColumn("found", lit(1))
                .unionByName(entriesOf(ledger).withColumn("listed", lit(1)), true)
                .repartition(col("value"))
                .groupBy("value", "hash")
                .agg(
                        total(col("found")).as("found"),
                        total(col("listed")).as("listed"),
                        max("cursor").as("cursor"))
                .groupBy("value")
                .agg(
                        total(when(surplus.gt(0), surplus)).as("unknown"),
                        sum("listed").as("listed"),
                        sum("found").as("found"),
                        max("cursor").as("cursor"))
                .agg(
                        total(when(unlisted.gt(0), unlisted)),
                        functions.concat_ws("", min(late).cast(DataTypes.StringType)),
                        functions.concat_ws("", max(late).cast(DataTypes.StringType)),
                        total(col("listed")),
                        total(col("found")))
                .head();
        return new Comparison(
                totals.getLong(0), totals.getString(1), totals.getString(2), totals.getLong(3), totals.getLong(4));
    }

    /** Whether unknown rows of one value stand for listed ones. A number that only one row has is as good as a key. */
    private Column areUpdatedInPlace() {
        if (!identity.key().isEmpty()) {
            return lit(false);
        }
        return identity.updates() == Updates.UNKNOWN && !SparkTypes.isDatetime(column.type())
                ? col("listed").equalTo(1)
                : lit(identity.updates() == Updates.KEEP_CURSOR);
    }

    private void requireListed(Comparison comparison, Ledger ledger) {
        if (comparison.unlisted() == 0) {
            return;
        }
        boolean mayBeUpdates =
                identity.key().isEmpty() && !ledger.columns().isEmpty() && identity.updates() != Updates.KEEP_CURSOR;
        throw ErrorCode.SOURCE_POSITION_LOST.error(
                "The source has rows that no incremental load has seen, further back than loads read: "
                        + comparison.unlisted() + " with " + column.name() + " from " + comparison.lowest() + " to "
                        + comparison.highest() + ". So nothing was loaded. " + Advice.FULL_LOAD
                        + " Or INSERT those that the table lacks, and set cursorLookback, which lets incremental loads"
                        + " pass over rows that are later than it says."
                        + (mayBeUpdates
                                ? " If they are loaded rows that were updated in place, set source." + Updates.OPTION
                                        + " = 'false', and they stay as they were loaded."
                                : ""));
    }

    private Dataset<Row> entries(Dataset<Row> rows, Ledger ledger) {
        Column hash = ledger.columns().isEmpty() ? lit("") : functions.hex(RowHashes.of(rows, ledger.columns()));
        return rows.select(
                column.asText().as("value"), hash.as("hash"), column.column().as("cursor"));
    }

    private Dataset<Row> entriesOf(Ledger ledger) {
        Column line = col("value");
        return ledger.archive()
                .lines(source.sparkSession())
                .select(
                        functions.substring_index(line, ",", 1).as("value"),
                        functions.substring_index(line, ",", -1).as("hash"));
    }

    private static Dataset<String> lines(Dataset<Row> entries) {
        return entries.select(
                        functions.concat(col("value"), lit(","), col("hash")).as("value"))
                .as(Encoders.STRING());
    }

    private static Column total(Column values) {
        return functions.coalesce(sum(values), lit(0L));
    }
}

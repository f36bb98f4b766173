package dev.kiln.sources.kafka;

import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.to_json;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.sources.convert.ColumnMatcher;
import dev.kiln.sources.convert.Trace;
import dev.kiln.sources.cursor.Spools;
import dev.kiln.table.definition.Replacing;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;

/**
 * Guards a replacing table whose version is the offset. Offsets start again in another partition or topic, so a key's
 * latest message may have a lower one than an earlier message had, and would be ignored.
 */
public final class OffsetVersions {
    static final String WAY_OUT =
            "To keep the rows, copy them with CREATE TABLE ... AS SELECT into a table that has the"
                    + " same properties but no versionColumn and no source.startingOffsets, where the latest message wins, and"
                    + " load that one.";

    private static final String HIGHEST = "_kiln_highest";
    private static final String LATEST = "_kiln_latest";
    private static final long MOST_BROADCAST = 1_000_000;

    private final List<String> keyNames;
    private final Column[] key;
    private final Column version;

    public OffsetVersions(TableDefinition table) {
        this.keyNames = table.keys().rowKey().stream().map(TableColumn::name).toList();
        this.key = LatestMessages.columns(table.keys().rowKey().stream());
        this.version = functions.col(
                table.keys().rule().map(Replacing::version).orElseThrow().quotedName());
    }

    /**
     * As {@link LatestMessages#of}, but fails if a key's latest message would lose to an earlier one.
     *
     * @param stored the table's rows, if it has any that stay
     */
    public Dataset<Row> latest(Dataset<Row> rows, Optional<Dataset<Row>> stored) {
        Dataset<Row> latest = latestAmong(rows);
        stored.ifPresent(earlier -> requireNoneLosesTo(earlier, latest));
        return latest;
    }

    /** The rows fail when they are read if a key's latest has not its highest version. */
    private Dataset<Row> latestAmong(Dataset<Row> rows) {
        if (!List.of(rows.columns()).contains(Trace.ORDER)) {
            return rows;
        }
        Dataset<Row> latest = LatestMessages.latest(
                rows.withColumn(HIGHEST, max(version).over(Window.partitionBy(key))), Window.partitionBy(key));
        Column loser = functions.when(version.lt(functions.col(HIGHEST)), to_json(struct(key)));
        return LatestMessages.refusing(latest, loser, found -> {
                    throw refusal(found);
                })
                .drop(HIGHEST);
    }

    /** Reads a load's rows, and those of the table that have a higher version than any one of them. */
    private void requireNoneLosesTo(Dataset<Row> stored, Dataset<Row> rows) {
        try (Spools spools = new Spools()) {
            Dataset<Row> latest = spools.keep(rows.groupBy(key).agg(max(version).as(LATEST)));
            Row extent = latest.agg(count(lit(1)), min(LATEST)).first();
            List<Row> losers = stored.filter(version.gt(lit(extent.get(1))))
                    .join(
                            extent.getLong(0) <= MOST_BROADCAST ? functions.broadcast(latest) : latest,
                            ScalaInterop.seq(keyNames))
                    .filter(version.gt(functions.col(LATEST)))
                    .select(to_json(struct(key)))
                    .takeAsList(1);
            if (!losers.isEmpty()) {
                throw refusal(losers.get(0).get(0));
            }
        }
    }

    private static KilnException refusal(Object key) {
        return ErrorCode.SOURCE_POSITION_LOST.error(
                "The table's versionColumn is the offset, and the latest message for the key "
                        + ColumnMatcher.quote(key)
                        + " would lose to an earlier one, as when a key moves to another partition"
                        + " or the topic is created again. Nothing was changed. " + WAY_OUT
                        + " To let the higher offset win, "
                        + TopicReader.ACCEPT_LOSS + ".");
    }
}

package dev.kiln.bridge.stream;

import dev.kiln.compat.SparkLine;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.store.PinnedTable;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.SupportsTruncate;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.internal.connector.SupportsStreamingUpdateAsAppend;

/** Learns a stream's output mode from Spark, which asks for a write for each micro-batch. */
public class StreamSink implements SupportsTruncate {
    /** Spark passes on the options that are meant for itself. */
    private static final List<String> SPARKS_OPTIONS = List.of("checkpointLocation", "queryName");

    private final PinnedTable pinned;
    private final String queryId;
    private final StreamColumns columns;

    private StreamSink(PinnedTable pinned, String queryId, StreamColumns columns) {
        this.pinned = pinned;
        this.queryId = queryId;
        this.columns = columns;
    }

    /** Only a micro-batch's write has the id of the query whose thread this is. One in {@code foreachBatch} has not. */
    public static boolean isAskedFor(LogicalWriteInfo info) {
        return info.queryId().equals(SparkSession.active().sparkContext().getLocalProperty(SparkLine.STREAM_ID));
    }

    /** @param table Spark's view of {@code pinned} */
    public static WriteBuilder of(Table table, PinnedTable pinned, LogicalWriteInfo info) {
        for (String option : info.options().asCaseSensitiveMap().keySet()) {
            if (SPARKS_OPTIONS.stream().noneMatch(option::equalsIgnoreCase)) {
                throw ErrorCode.UNSUPPORTED_OPTION.error(
                        "Cannot stream to " + table.name() + ": the option " + option
                                + " is not supported. Leave it out; a table's properties are set with CREATE TABLE or ALTER TABLE.");
            }
        }
        StreamColumns columns = StreamColumns.match(info.schema(), table, pinned.definition());
        return pinned.definition().keys().rule().isPresent()
                ? new Upserting(pinned, info.queryId(), columns)
                : new StreamSink(pinned, info.queryId(), columns);
    }

    @Override
    public WriteBuilder truncate() {
        return new WriteBuilder() {
            @Override
            public Write build() {
                return new MicroBatchWrite(queryId, columns, new EpochCommit(pinned, true));
            }
        };
    }

    @Override
    public Write build() {
        return new MicroBatchWrite(queryId, columns, new EpochCommit(pinned, false));
    }

    /** To append to a table with one row for each key is to update it. Spark refuses the update mode for any other. */
    private static final class Upserting extends StreamSink implements SupportsStreamingUpdateAsAppend {
        Upserting(PinnedTable pinned, String queryId, StreamColumns columns) {
            super(pinned, queryId, columns);
        }
    }
}

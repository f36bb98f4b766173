package dev.kiln.sources.postgres;

import dev.kiln.compat.Frames;
import dev.kiln.sources.cursor.Spools;
import dev.kiln.sources.jdbc.Session;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The task that reads a {@link Backlog}. Its last row has only the {@link BacklogSummary}, which therefore always
 * belongs to the same attempt as the changes.
 *
 * @param maxChanges after which it ends with the transaction
 */
record BacklogRead(
        ReplicationSlot slot,
        String publication,
        TupleLayout layout,
        Set<Integer> relations,
        Lsn start,
        Lsn end,
        long maxChanges)
        implements FlatMapFunction<Integer, InternalRow> {
    private static final String SUMMARY = "_kiln_summary";

    /** @param rows with the columns of {@link Backlog#schema} */
    record Result(Dataset<Row> rows, BacklogSummary summary) {}

    /** Reads the changes now, into an executor's memory or onto its disk. */
    Result run(SparkSession spark, Spools spools) {
        JavaRDD<InternalRow> read = JavaSparkContext.fromSparkContext(spark.sparkContext())
                .parallelize(List.of(0), 1)
                .flatMap(this);
        Dataset<Row> rows =
                spools.keep(Frames.of(spark, read.rdd(), Backlog.schema(layout).add(SUMMARY, DataTypes.BinaryType)));
        byte[] summary = rows.filter(rows.col(SUMMARY).isNotNull())
                .select(SUMMARY)
                .collectAsList()
                .get(0)
                .getAs(0);
        return new Result(
                rows.filter(rows.col(SUMMARY).isNull()).drop(SUMMARY),
                Utils.deserialize(summary, BacklogRead.class.getClassLoader()));
    }

    @Override
    public Iterator<InternalRow> call(Integer task) {
        Optional<WalStream> opened = slot.stream(publication, start, end);
        if (opened.isEmpty()) {
            return List.of(rowOf(BacklogSummary.blockedBy(ReplicationSlot.MOVED_ON, start)))
                    .iterator();
        }
        TaskContext.get().addTaskCompletionListener((TaskCompletionListener)
                done -> opened.get().close());
        return new Segments(opened.get());
    }

    private InternalRow rowOf(BacklogSummary summary) {
        @Nullable Object[] values = new Object[Backlog.schema(layout).size() + 1];
        values[values.length - 1] = SerializationUtils.serialize(summary);
        return new GenericInternalRow(values);
    }

    private final class Segments implements Iterator<InternalRow> {
        private final WalStream stream;
        private final Backlog backlog = new Backlog(layout, relations);
        private Iterator<@Nullable Object[]> segment = Collections.emptyIterator();
        private boolean read;
        private boolean summarized;

        Segments(WalStream stream) {
            this.stream = stream;
        }

        @Override
        public boolean hasNext() {
            return !summarized;
        }

        @Override
        public InternalRow next() {
            while (!segment.hasNext() && !read) {
                readSegment();
            }
            if (segment.hasNext()) {
                @Nullable Object[] values = segment.next();
                return new GenericInternalRow(Arrays.copyOf(values, values.length + 1));
            }
            summarized = true;
            return rowOf(backlog.summary(stream.position()));
        }

        private void readSegment() {
            try {
                while (!read && !backlog.isFull()) {
                    ByteBuffer message = stream.next();
                    if (message != null) {
                        backlog.add(message);
                    }
                    read = message == null || backlog.isBlocked();
                    if (backlog.changes() >= maxChanges) {
                        stream.endEarly();
                    }
                }
            } catch (SQLException e) {
                throw Session.failure(slot.table(), e);
            }
            if (read) {
                stream.close();
            }
            segment = backlog.takeSegment();
        }
    }
}

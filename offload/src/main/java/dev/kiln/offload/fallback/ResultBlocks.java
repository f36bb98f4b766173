package dev.kiln.offload.fallback;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.vector.BlockBatch;
import dev.kiln.error.KilnException;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.util.CollectionAccumulator;
import org.jspecify.annotations.Nullable;
import scala.collection.AbstractIterator;
import scala.reflect.ClassTag;

/**
 * The engine's result as the bytes of its blocks. A task whose engine stops does not fail, since Spark would try it again: it
 * reports why, and ends in a block of no bytes.
 */
final class ResultBlocks extends RDD<byte[]> {
    private static final long serialVersionUID = 1L;

    private final RDD<ColumnarBatch> batches;
    private final CollectionAccumulator<Stop> stops;

    ResultBlocks(RDD<ColumnarBatch> batches, CollectionAccumulator<Stop> stops) {
        super(batches, ClassTag.apply(byte[].class));
        this.batches = batches;
        this.stops = stops;
    }

    @Override
    public Partition[] getPartitions() {
        return batches.partitions();
    }

    @Override
    public scala.collection.Iterator<byte[]> compute(Partition partition, TaskContext task) {
        return new AbstractIterator<>() {
            private scala.collection.@Nullable Iterator<ColumnarBatch> read;
            private byte @Nullable [] ahead;
            private boolean stopped;

            @Override
            public boolean hasNext() {
                if (ahead == null && !stopped) {
                    try {
                        read = read == null ? batches.iterator(partition, task) : read;
                        ahead = read.hasNext()
                                ? ((BlockBatch) read.next()).block().copy()
                                : null;
                    } catch (KilnException e) {
                        stops.add(Stop.after(e).orElseThrow(() -> e));
                        stopped = true;
                        ahead = new byte[0];
                    }
                }
                return ahead != null;
            }

            @Override
            public byte[] next() {
                byte[] block = requireNonNull(hasNext() ? ahead : null);
                ahead = null;
                return block;
            }
        };
    }
}

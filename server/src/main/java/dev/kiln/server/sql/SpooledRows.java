package dev.kiln.server.sql;

import dev.kiln.compat.ScalaInterop;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.CollectLimitExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;

/**
 * A result of any size, computed by one parallel job. Tasks send small outputs straight back and leave large ones in
 * Spark's block store, from which the driver reads a chunk at a time.
 */
final class SpooledRows implements Rows {
    private static final long MOST_CARRIED_BYTES = 32 << 20;
    private static final long MOST_CARRIED_FOR_OTHERS = 2 << 20;

    private final ChunkWriter writer;
    private final List<Chunk> chunks;
    private final int fieldCount;
    private final long offset;
    private final long end;

    private SpooledRows(SparkPlan plan, long offset, long limit, long mostCarried, long mostStored) {
        JavaRDD<InternalRow> rows = plan.execute().toJavaRDD();
        writer = new ChunkWriter(rows.id(), limit, mostCarried / Math.max(1, rows.getNumPartitions()), mostStored);
        try {
            chunks = rows.mapPartitions(writer).collect();
        } catch (Exception e) {
            removeBlocks(writer);
            throw e;
        }
        this.fieldCount = plan.output().size();
        this.offset = offset;
        this.end = Math.min(limit, chunks.stream().mapToLong(Chunk::rowCount).sum());
    }

    static Rows of(SparkPlan plan) {
        return of(rootOf(plan), MOST_CARRIED_BYTES, Long.MAX_VALUE);
    }

    /** Takes what {@link #rootOf} gave. See {@link Rows#fetchWithin}. */
    static Rows within(SparkPlan root, long mostBytes) {
        return of(root, MOST_CARRIED_FOR_OTHERS, mostBytes);
    }

    /** Runs all of an adaptive plan but its last stage. */
    static SparkPlan rootOf(SparkPlan plan) {
        return plan instanceof AdaptiveSparkPlanExec adaptive ? adaptive.finalPhysicalPlan() : plan;
    }

    private static Rows of(SparkPlan root, long mostCarried, long mostStored) {
        // Run as a job, a final LIMIT or OFFSET would shuffle its input and could lose the order.
        return root instanceof CollectLimitExec last
                ? new SpooledRows(
                        last.child(),
                        last.offset(),
                        last.limit() < 0 ? Long.MAX_VALUE : last.limit(),
                        mostCarried,
                        mostStored)
                : new SpooledRows(root, 0, Long.MAX_VALUE, mostCarried, mostStored);
    }

    @Override
    public long count() {
        return Math.max(0, end - offset);
    }

    @Override
    public Iterable<InternalRow> inOrder() {
        return Cursor::new;
    }

    @Override
    public void close() {
        if (chunks.stream().anyMatch(Chunk::isStored)) {
            removeBlocks(writer);
        }
    }

    private static void removeBlocks(ChunkWriter writer) {
        // Asking the block store waits, which a cancelled statement's thread would refuse to do.
        boolean interrupted = Thread.interrupted();
        BlockManager blocks = SparkEnv.get().blockManager();
        for (BlockId block : ScalaInterop.asJava(blocks.master().getMatchingBlockIds(writer::wrote, false))) {
            // The master would start a thread for each.
            if (blocks.getStatus(block).isDefined()) {
                blocks.removeBlock(block, true);
            } else {
                blocks.master().removeBlock(block);
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private final class Cursor implements Iterator<InternalRow> {
        private final Iterator<Chunk> remaining = chunks.iterator();
        private Iterator<InternalRow> current = Collections.emptyIterator();
        private long position;

        @Override
        public boolean hasNext() {
            return Math.max(position, offset) < end;
        }

        @Override
        public InternalRow next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            while (position < offset) {
                advance();
            }
            return advance();
        }

        private InternalRow advance() {
            if (!current.hasNext()) {
                current = remaining.next().rows(fieldCount).iterator();
            }
            position++;
            return current.next();
        }
    }
}

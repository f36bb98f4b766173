package dev.kiln.server.sql;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kiln.error.ErrorCode;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.StreamBlockId;
import org.apache.spark.util.Utils;

/**
 * Packs a task's rows into chunks.
 *
 * @param resultId marks the blocks of this result
 * @param mostRows how many of a task's rows can be wanted
 * @param mostCarriedBytes how much a task may send straight to the driver
 * @param mostStoredBytes how much the tasks of one executor may store together
 *
 */
record ChunkWriter(int resultId, long mostRows, long mostCarriedBytes, long mostStoredBytes)
        implements FlatMapFunction<Iterator<InternalRow>, Chunk> {
    private static final int CHUNK_BYTES = 1 << 20;

    /** How much this executor has stored of each recent result. */
    private static final Cache<Integer, AtomicLong> STORED =
            Caffeine.newBuilder().maximumSize(1000).build();

    @Override
    public Iterator<Chunk> call(Iterator<InternalRow> rows) throws IOException {
        List<Chunk> chunks = new ArrayList<>();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        byte[] scratch = new byte[4096];
        int rowCount = 0;
        for (long taken = 0; taken < mostRows && rows.hasNext(); taken++) {
            UnsafeRow row = (UnsafeRow) rows.next();
            // A long keeps the rows aligned.
            out.writeLong(row.getSizeInBytes());
            row.writeToStream(out, scratch);
            rowCount++;
            if (bytes.size() >= CHUNK_BYTES) {
                count(bytes.size());
                chunks.add(Chunk.stored(rowCount, bytes.toByteArray(), block(chunks.size())));
                bytes.reset();
                rowCount = 0;
            }
        }
        if (rowCount > 0) {
            BlockId block = block(chunks.size());
            chunks.add(
                    bytes.size() <= mostCarriedBytes
                            ? Chunk.carried(rowCount, bytes.toByteArray(), block)
                            : Chunk.stored(rowCount, bytes.toByteArray(), block));
        }
        return chunks.iterator();
    }

    boolean wrote(BlockId block) {
        return block instanceof StreamBlockId stream && stream.streamId() == resultId;
    }

    private void count(int bytes) {
        if (STORED.get(resultId, id -> new AtomicLong()).addAndGet(bytes) > mostStoredBytes) {
            throw ErrorCode.LIMIT_EXCEEDED.error(
                    "The result is larger than " + Utils.bytesToString(mostStoredBytes)
                            + ", the most that the server holds for one query. Select fewer rows or shorter values, or write them to a table.");
        }
    }

    /** Named by attempt, so that a retried task never meets the blocks of an earlier one. */
    private BlockId block(int index) {
        return new StreamBlockId(resultId, (TaskContext.get().taskAttemptId() << 32) | index);
    }
}

package dev.kiln.server.sql;

import dev.kiln.error.ErrorCode;
import dev.kiln.table.runtime.HeldBlocks;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockResult;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.Iterator;
import scala.reflect.ClassTag;

/** Consecutive rows of a result, each as its length and its bytes: carried along, or left on an executor's disk. */
final class Chunk implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final ClassTag<byte[]> BYTES = ClassTag.apply(byte[].class);

    private final int rowCount;
    private final byte @Nullable [] bytes;
    private final BlockId block;

    private Chunk(int rowCount, byte @Nullable [] bytes, BlockId block) {
        this.rowCount = rowCount;
        this.bytes = bytes;
        this.block = block;
    }

    static Chunk carried(int rowCount, byte[] bytes, BlockId block) {
        return new Chunk(rowCount, bytes, block);
    }

    static Chunk stored(int rowCount, byte[] bytes, BlockId block) {
        if (!HeldBlocks.store(
                () -> SparkEnv.get().blockManager().putSingle(block, bytes, StorageLevel.DISK_ONLY(), true, BYTES))) {
            throw ErrorCode.STORAGE_FAILED.error("Cannot keep the result on disk. Check the space in spark.local.dir.");
        }
        return new Chunk(rowCount, null, block);
    }

    int rowCount() {
        return rowCount;
    }

    boolean isStored() {
        return bytes == null;
    }

    List<InternalRow> rows(int fieldCount) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes == null ? fetch() : bytes);
        List<InternalRow> rows = new ArrayList<>(rowCount);
        while (buffer.hasRemaining()) {
            int size = (int) buffer.getLong();
            UnsafeRow row = new UnsafeRow(fieldCount);
            row.pointTo(buffer.array(), (long) Platform.BYTE_ARRAY_OFFSET + buffer.position(), size);
            buffer.position(buffer.position() + size);
            rows.add(row);
        }
        return rows;
    }

    private byte[] fetch() {
        BlockManager blocks = SparkEnv.get().blockManager();
        Option<BlockResult> found = blocks.get(block, BYTES);
        if (found.isEmpty()) {
            throw ErrorCode.OPERATION_FAILED.error(
                    "A part of the result was lost with its executor. Run the query again.");
        }
        // The block stays locked until its iterator is exhausted.
        Iterator<Object> values = found.get().data();
        return (byte[]) values.toList().head();
    }
}

package dev.kiln.bridge.vector;

import dev.kiln.engine.wire.Block;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** A batch that reads one of the engine's blocks in place. */
public final class BlockBatch extends ColumnarBatch {
    private final Block block;

    BlockBatch(ColumnVector[] vectors, Block block) {
        super(vectors, block.rows());
        this.block = block;
    }

    public Block block() {
        return block;
    }
}

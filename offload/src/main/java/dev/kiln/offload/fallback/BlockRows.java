package dev.kiln.offload.fallback;

import dev.kiln.bridge.vector.BlockVectors;
import dev.kiln.bridge.vector.ResultColumn;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.wire.BlockReader;
import dev.kiln.error.ErrorCode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.IntStream;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InterpretedUnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag;

/** Blocks as rows, or as batches, which Spark passes off as rows. */
final class BlockRows extends RDD<InternalRow> {
    private static final long serialVersionUID = 1L;

    /** Generating code would take longer than copying a result of this size without. */
    private static final int MOST_BYTES_INTERPRETED = 64 << 10;

    private final RDD<byte[]> blocks;
    private final ResultColumn[] columns;
    private final boolean columnar;

    BlockRows(RDD<byte[]> blocks, List<ResultColumn> columns, boolean columnar) {
        super(blocks, ClassTag.apply(columnar ? ColumnarBatch.class : InternalRow.class));
        this.blocks = blocks;
        this.columns = columns.toArray(ResultColumn[]::new);
        this.columnar = columnar;
    }

    static List<InternalRow> rowsOf(List<byte[]> blocks, List<ResultColumn> columns) {
        UnsafeProjection copy = blocks.stream().mapToLong(block -> block.length).sum() <= MOST_BYTES_INTERPRETED
                ? InterpretedUnsafeProjection.createProjection(fields(columns))
                : UnsafeProjection.create(fields(columns));
        List<InternalRow> rows = new ArrayList<>();
        rowsOf(blocks.iterator(), columns, copy).forEachRemaining(row -> rows.add(row.copy()));
        return rows;
    }

    private static Seq<Expression> fields(List<ResultColumn> columns) {
        return ScalaInterop.<Expression>seq(IntStream.range(0, columns.size())
                .mapToObj(index -> new BoundReference(index, columns.get(index).type(), true))
                .toList());
    }

    /** Each row is valid until the next. */
    private static Iterator<InternalRow> rowsOf(
            Iterator<byte[]> blocks, List<ResultColumn> columns, UnsafeProjection copy) {
        return new Iterator<>() {
            private Iterator<InternalRow> rows = Collections.emptyIterator();

            @Override
            public boolean hasNext() {
                while (!rows.hasNext() && blocks.hasNext()) {
                    rows = batchOf(blocks.next(), columns).rowIterator();
                }
                return rows.hasNext();
            }

            @Override
            public InternalRow next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                return copy.apply(rows.next());
            }
        };
    }

    @Override
    public Partition[] getPartitions() {
        return blocks.partitions();
    }

    @Override
    @SuppressWarnings("unchecked")
    public scala.collection.Iterator<InternalRow> compute(Partition partition, TaskContext task) {
        scala.collection.Iterator<byte[]> read = blocks.iterator(partition, task);
        List<ResultColumn> all = List.of(columns);
        if (columnar) {
            return (scala.collection.Iterator<InternalRow>) (Object) read.map(block -> batchOf(block, all));
        }
        return ScalaInterop.asScala(rowsOf(ScalaInterop.asJava(read), all, UnsafeProjection.create(fields(all))));
    }

    private static ColumnarBatch batchOf(byte[] block, List<ResultColumn> columns) {
        if (block.length == 0) {
            throw ErrorCode.ENGINE_FAILED.error(
                    "The engine could not compute again a result that it had finished and that is no longer held. Run the query again.");
        }
        return BlockVectors.batch(new BlockReader(block, block.length).next(), columns);
    }
}

package dev.kiln.bridge.scan;

import dev.kiln.bridge.vector.ResultColumn;
import java.io.IOException;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Turns batches into rows: for small results, and for user-defined types, which Spark's own conversion cannot compile. */
final class RowReader implements PartitionReader<InternalRow> {
    private final PartitionReader<ColumnarBatch> batches;
    private final UnsafeProjection copy;

    private Iterator<InternalRow> rows = Collections.emptyIterator();
    private InternalRow row = InternalRow.empty();

    RowReader(PartitionReader<ColumnarBatch> batches, List<ResultColumn> columns) {

        this.batches = batches;
        this.copy =
                UnsafeProjection.create(columns.stream().map(ResultColumn::type).toArray(DataType[]::new));
    }

    @Override
    public boolean next() throws IOException {
        while (!rows.hasNext()) {
            if (!batches.next()) {
                return false;
            }
            rows = batches.get().rowIterator();
        }
        row = copy.apply(rows.next());
        return true;
    }

    @Override
    public InternalRow get() {
        return row;
    }

    @Override
    public CustomTaskMetric[] currentMetricsValues() {
        return batches.currentMetricsValues();
    }

    @Override
    public void close() throws IOException {
        batches.close();
    }
}

package dev.kiln.bridge.scan;

import dev.kiln.bridge.vector.ResultColumn;
import dev.kiln.engine.Cancellation;
import dev.kiln.engine.sql.ColumnShape;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.table.runtime.TaskEngine;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * A query that each task runs in the engine over its {@link TaskInput}.
 *
 * @param multiThreaded whether the task may use the executor's idle cores too
 * @param fewRows whether the result is likely to be small
 */
public record Fragment(
        Map<Integer, InputTable> inputs,
        Query query,
        List<ResultColumn> columns,
        boolean multiThreaded,
        boolean fewRows)
        implements PartitionReaderFactory {
    /** The most rows that count as a small result. */
    public static final int FEW_ROWS = 10_000;

    public Fragment running(Query other) {
        return new Fragment(inputs, other, columns, multiThreaded, fewRows);
    }

    @Override
    public boolean supportColumnarReads(InputPartition task) {
        return true;
    }

    @Override
    public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition task) {
        return reader((TaskInput) task, TaskEngine.cancellation());
    }

    public PartitionReader<ColumnarBatch> reader(TaskInput input, Cancellation cancellation) {
        return input.hasPackedParts()
                ? new SecondChanceReader(
                        () -> new FragmentReader(running(query.mapQueries(this::namingAColumn)), input, cancellation))
                : new FragmentReader(this, input, cancellation);
    }

    /** The engine's account of the steps of one task, for which it runs the task. */
    public String profile(TaskInput input) {
        Fragment named = input.hasPackedParts() ? running(query.mapQueries(this::namingAColumn)) : this;
        try (FragmentReader reader = new FragmentReader(named, input, TaskEngine.cancellation())) {
            return reader.profile();
        }
    }

    @Override
    public PartitionReader<InternalRow> createReader(InputPartition task) {
        return new RowReader(createColumnarReader(task), columns);
    }

    /** Where a scan names no column the engine picks one to count rows by, which the cache would not have fetched. */
    private Query namingAColumn(Query scan) {
        if (!(scan.from() instanceof Relation.Input input)
                || scan.select().isEmpty()
                || !(inputs.get(input.number()) instanceof MergeTreeTable table)) {
            return scan;
        }
        TableShape shape = table.shape();
        List<String> names = shape.columns().stream().map(ColumnShape::name).toList();
        if (!Collections.disjoint(scan.columnNames(), names)) {
            return scan;
        }
        String chosen =
                shape.orderBy().stream().filter(names::contains).findFirst().orElse(names.get(0));
        return scan.where(List.of(Expr.call("not", Expr.call("ignore", Expr.column(chosen)))));
    }
}

package dev.kiln.offload.fallback;

import dev.kiln.bridge.vector.ResultColumn;
import dev.kiln.compat.Frames;
import dev.kiln.engine.sql.ColumnShape;
import dev.kiln.engine.wire.BlockWriter;
import dev.kiln.engine.wire.ValueBuffer;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.types.RowEncoder;
import dev.kiln.table.types.StoredTypes;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The engine's share of a query, done by Spark. The engine then only scans.
 *
 * @param isOnePartition whether the operators above have been promised one partition, and perhaps an order
 */
public record SparkWork(SparkSession session, LogicalPlan plan, boolean isOnePartition) {
    private static final int BLOCK_ROWS = 65_536;

    List<InternalRow> collect() {
        return List.of(run(execution -> execution.executedPlan().executeCollect()));
    }

    RDD<InternalRow> rows(boolean columnar) {
        RDD<InternalRow> spread = run(QueryExecution::toRdd);
        RDD<InternalRow> rows = isOnePartition ? new OnePartition(spread) : spread;
        if (!columnar) {
            return rows;
        }
        StructType schema = plan.schema().asNullable();
        List<ResultColumn> columns = Stream.of(schema.fields())
                .map(field -> new ResultColumn(field.dataType(), true))
                .toList();
        return new BlockRows(
                rows.toJavaRDD().mapPartitions(all -> blocksOf(all, schema)).rdd(), columns, true);
    }

    private <T> T run(Function<QueryExecution, T> action) {
        SparkSession plain = Frames.copyOf(session);
        plain.conf().set(KilnSettings.OFFLOAD_ENABLED.key(), false);
        // Adaptive execution plans a hidden plan afresh after each stage, and only this has it find the stages that are
        // done.
        plain.conf().set(SQLConf.EXCHANGE_REUSE_ENABLED().key(), true);
        // The thread may have been given settings that come before any session's, as it is for a view.
        return plain.withActive(() -> SQLConf.withExistingConf(
                plain.sessionState().conf(),
                () -> action.apply(Frames.of(plain, new OptimizedPlan(plan)).queryExecution())));
    }

    private static Iterator<byte[]> blocksOf(Iterator<InternalRow> rows, StructType schema) {
        BlockWriter block = new BlockWriter(Stream.of(schema.fields())
                .map(field -> new ColumnShape("", StoredTypes.engineType(field.dataType(), true)))
                .toList());
        RowEncoder encoder = new RowEncoder(schema, block);
        return new Iterator<>() {
            /** Raised only if the rows before it are not enough, as it would be without blocks. */
            private @Nullable Exception failure;

            @Override
            public boolean hasNext() {
                return failure == null ? rows.hasNext() : ExceptionUtils.<Boolean>rethrow(failure);
            }

            @Override
            public byte[] next() {
                encoder.put(rows.next());
                for (int count = 1; count < BLOCK_ROWS && !block.isFull(); count++) {
                    InternalRow row;
                    try {
                        if (!rows.hasNext()) {
                            break;
                        }
                        row = rows.next();
                    } catch (Exception e) {
                        failure = e;
                        break;
                    }
                    encoder.put(row);
                }
                ValueBuffer bytes = block.drain();
                return Arrays.copyOf(bytes.array(), bytes.size());
            }
        };
    }
}

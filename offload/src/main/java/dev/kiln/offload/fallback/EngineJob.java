package dev.kiln.offload.fallback;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.scan.Fragment;
import dev.kiln.bridge.scan.TaskInput;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.runtime.HeldBlocks;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.FutureAction;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.util.CollectionAccumulator;
import org.apache.spark.util.ThreadUtils;
import org.jspecify.annotations.Nullable;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** Runs a fragment's tasks to their end before any of their rows is handed on. */
public record EngineJob(
        SparkContext spark,
        Fragment fragment,
        List<TaskInput> tasks,
        scala.collection.immutable.Map<String, SQLMetric> metrics) {
    /** The result, unless the engine has stopped. It has neither if the result is larger than was asked for. */
    record Outcome<T>(@Nullable T result, @Nullable Stop stop) {
        boolean isTooLarge() {
            return result == null && stop == null;
        }
    }

    EngineJob running(Fragment other) {
        return new EngineJob(spark, other, tasks, metrics);
    }

    /** Brings the rows to the driver. */
    Outcome<List<InternalRow>> collect() {
        return rowsOf(ResultCache.of(
                this,
                () -> DirectRun.of(this)
                        .filter(direct -> !direct.isTooLarge())
                        .orElseGet(() -> fetch(Long.MAX_VALUE))));
    }

    /** As {@link #collect}, unless they prove to be many. */
    Outcome<List<InternalRow>> collectIfSmall() {
        return rowsOf(ResultCache.of(
                this, () -> DirectRun.of(this).orElseGet(() -> fetch(DirectRun.MAX_RESULT_BYTES))));
    }

    private Outcome<List<InternalRow>> rowsOf(Outcome<List<byte[]>> outcome) {
        List<byte[]> blocks = outcome.result();
        return new Outcome<>(blocks == null ? null : BlockRows.rowsOf(blocks, fragment.columns()), outcome.stop());
    }

    /** Adds to metrics, by their names, from the driver. */
    void report(Map<String, Long> counts) {
        counts.forEach((name, count) -> metrics.apply(name).add(count));
        SQLMetrics.postDriverMetricUpdates(
                spark,
                spark.getLocalProperty(SQLExecution.EXECUTION_ID_KEY()),
                ScalaInterop.seq(counts.keySet().stream().map(metrics::apply).toList()));
    }

    private Outcome<List<byte[]>> fetch(long mostBytes) {
        CollectionAccumulator<Stop> stops = spark.collectionAccumulator();
        SortedMap<Integer, byte[][]> byTask = run(blocks(stops), stops, mostBytes);
        if (!stops.isZero()) {
            return new Outcome<>(null, stops.value().get(0));
        }
        List<byte[]> blocks = byTask.values().stream().flatMap(Stream::of).toList();
        return new Outcome<>(blocks.stream().mapToLong(block -> block.length).sum() < mostBytes ? blocks : null, null);
    }

    /** Keeps the rows on the executors' disks, as a shuffle would. */
    Outcome<RDD<InternalRow>> hold(boolean columnar) {
        CollectionAccumulator<Stop> stops = spark.collectionAccumulator();
        RDD<byte[]> held = blocks(stops).persist(StorageLevel.DISK_ONLY());
        boolean finished = false;
        try {
            HeldBlocks.store(() -> run(held, stops, 0));
            finished = stops.isZero();
        } finally {
            if (!finished) {
                spark.unpersistRDD(held.id(), false);
            }
        }
        if (!finished) {
            return new Outcome<>(null, stops.value().get(0));
        }
        RDD<InternalRow> rows = new BlockRows(held, fragment.columns(), columnar);
        HeldResult.releaseAfterUse(held, rows);
        return new Outcome<>(rows, null);
    }

    @SuppressWarnings("unchecked")
    private RDD<byte[]> blocks(CollectionAccumulator<Stop> stops) {
        return new ResultBlocks(
                (RDD<ColumnarBatch>) (RDD<?>) PlanNodes.readInTasks(spark, tasks, fragment, true, metrics), stops);
    }

    /** The first task that stops ends the others. Spark has added a task's report before it hands over its result. */
    private SortedMap<Integer, byte[][]> run(RDD<byte[]> blocks, CollectionAccumulator<Stop> stops, long mostBytes) {
        SortedMap<Integer, byte[][]> byTask = new ConcurrentSkipListMap<>();
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        FutureAction<Boolean> job = spark.submitJob(
                blocks,
                new Fetch(mostBytes),
                ScalaInterop.<Object>seq(
                        IntStream.range(0, tasks.size()).boxed().toList()),
                (task, fetched) -> {
                    byTask.put((Integer) task, fetched);
                    if (!stops.isZero()) {
                        ended.complete(false);
                    }
                    return BoxedUnit.UNIT;
                },
                () -> true);
        job.onComplete(
                done -> done.isSuccess()
                        ? ended.complete(true)
                        : ended.completeExceptionally(done.failed().get()),
                ThreadUtils.sameThread());
        try {
            ended.get();
            return byTask;
        } catch (InterruptedException e) {
            return ExceptionUtils.rethrow(e);
        } catch (ExecutionException e) {
            return ExceptionUtils.rethrow(requireNonNull(e.getCause()));
        } finally {
            if (byTask.size() < tasks.size() && !job.isCompleted()) {
                job.cancel();
            }
        }
    }

    /** A class rather than a lambda, whose bytecode Spark would parse for every job. */
    private static final class Fetch extends AbstractFunction1<scala.collection.Iterator<byte[]>, byte[][]>
            implements Serializable {
        private static final long serialVersionUID = 1L;

        private final long mostBytes;

        Fetch(long mostBytes) {
            this.mostBytes = mostBytes;
        }

        @Override
        public byte[][] apply(scala.collection.Iterator<byte[]> blocks) {
            List<byte[]> all = new ArrayList<>();
            for (long bytes = 0; bytes < mostBytes && blocks.hasNext(); ) {
                byte[] block = blocks.next();
                all.add(block);
                bytes += block.length;
            }
            return all.toArray(byte[][]::new);
        }
    }
}

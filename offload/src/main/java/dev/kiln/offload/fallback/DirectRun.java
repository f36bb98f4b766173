package dev.kiln.offload.fallback;

import dev.kiln.bridge.vector.BlockBatch;
import dev.kiln.engine.Cancellation;
import dev.kiln.error.KilnException;
import dev.kiln.table.runtime.TaskEngine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Runs a short task on the calling thread, in local mode, since a job would take as long as the task. */
final class DirectRun {
    /** A larger query may need much of the engine's memory, and so waits for one of Spark's slots. */
    private static final long MAX_ROWS = 20_000_000;

    /** A larger result is subject to Spark's own limit. */
    static final long MAX_RESULT_BYTES = 8L << 20;

    private static final long WAIT_MILLIS = 50;

    private DirectRun() {}

    /** Empty if it is to run as a job. */
    static Optional<EngineJob.Outcome<List<byte[]>>> of(EngineJob job) {
        if (!job.spark().isLocal() || !isShort(job) || TaskContext.get() != null || !takePlace()) {
            return Optional.empty();
        }
        try (StandInJob standIn = new StandInJob(job.spark())) {
            try {
                return Optional.of(new EngineJob.Outcome<>(blocks(job, standIn).orElse(null), null));
            } catch (KilnException e) {
                standIn.failure().ifPresent(ExceptionUtils::rethrow);
                return Optional.of(new EngineJob.Outcome<>(null, Stop.after(e).orElseThrow(() -> e)));
            }
        } finally {
            TaskEngine.cores().placesWithoutTask().release();
        }
    }

    private static boolean isShort(EngineJob job) {
        return job.tasks().size() == 1
                && job.fragment().fewRows()
                && !job.tasks().get(0).hasPackedParts()
                && (job.tasks().get(0).rows() <= MAX_ROWS
                        || !job.fragment().query().holdsRows());
    }

    private static boolean takePlace() {
        try {
            return TaskEngine.cores().placesWithoutTask().tryAcquire(WAIT_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            return ExceptionUtils.<Boolean>rethrow(e);
        }
    }

    private static Optional<List<byte[]>> blocks(EngineJob job, Cancellation cancellation) {
        List<byte[]> blocks = new ArrayList<>();
        try (PartitionReader<ColumnarBatch> reader =
                job.fragment().reader(job.tasks().get(0), cancellation)) {
            long bytes = 0;
            while (reader.next()) {
                byte[] block = ((BlockBatch) reader.get()).block().copy();
                blocks.add(block);
                bytes += block.length;
                if (bytes > MAX_RESULT_BYTES) {
                    return Optional.empty();
                }
            }
            job.report(Stream.of(reader.currentMetricsValues())
                    .collect(Collectors.toMap(CustomTaskMetric::name, CustomTaskMetric::value)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Optional.of(blocks);
    }
}

package dev.kiln.bridge.scan;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.vector.BlockVectors;
import dev.kiln.engine.Cancellation;
import dev.kiln.engine.ResultStream;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.wire.Block;
import dev.kiln.error.KilnException;
import dev.kiln.table.runtime.Allowance;
import dev.kiln.table.runtime.Cores;
import dev.kiln.table.runtime.TaskEngine;
import java.util.Optional;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a fragment over a slice. */
final class FragmentReader implements PartitionReader<ColumnarBatch> {
    private static final Logger LOG = LoggerFactory.getLogger(FragmentReader.class);

    private final Fragment fragment;
    private final Cancellation cancellation;
    private final MountedInputs mounted;
    private final Cores.Grant cores;
    private final Query query;
    private ResultStream results;
    private boolean restarted;
    private @Nullable ColumnarBatch batch;
    private long nanos;
    private long rows;
    private boolean closed;

    FragmentReader(Fragment fragment, TaskInput task, Cancellation cancellation) {
        this.fragment = fragment;
        this.cancellation = cancellation;
        cores = TaskEngine.cores().take(fragment.multiThreaded() ? task.rows() : 0, Allowance.current(), cancellation);
        MountedInputs inputs = null;
        try {
            int threads = cores.threads();
            inputs = new MountedInputs(fragment, task, threads, cancellation);
            query = fragment.query().bind(inputs::rows);
            results = TaskEngine.engine()
                    .read(query, cores.resources(), fragment.fewRows(), isCached(fragment), cancellation);
        } catch (RuntimeException e) {
            cores.close();
            if (inputs != null) {
                inputs.close();
            }
            throw e;
        }
        mounted = inputs;
    }

    @Override
    public boolean next() {
        long started = System.nanoTime();
        try {
            batch = nextBlock()
                    .map(block -> BlockVectors.batch(block, fragment.columns()))
                    .orElse(null);
        } catch (KilnException e) {
            throw mounted.explain(e);
        }
        nanos += System.nanoTime() - started;
        rows += batch == null ? 0 : batch.numRows();
        cores.keepOnlyOne();
        if (batch == null) {
            close();
        }
        return batch != null;
    }

    /**
     * Other statements, and pages that are freed but not yet purged, may hold memory that the query counted on. With one
     * thread it spills at the share of one core, and the failure has had the engine purge.
     */
    private Optional<Block> nextBlock() {
        try {
            return results.next();
        } catch (KilnException e) {
            if (restarted || !results.canRunAgainAfter(e)) {
                throw e;
            }
            LOG.info("Running a query again on one thread: {}", e.getMessage());
            restarted = true;
            results = TaskEngine.engine()
                    .read(query, cores.resources().onOneCore(), fragment.fewRows(), false, cancellation);
            return results.next();
        }
    }

    /** Runs the query for the engine's account of its steps, in place of its rows. */
    String profile() {
        try {
            return TaskEngine.engine().profile(query, cores.resources(), isCached(fragment), cancellation);
        } catch (KilnException e) {
            throw mounted.explain(e);
        }
    }

    private static boolean isCached(Fragment fragment) {
        return fragment.inputs().values().stream().anyMatch(InputTable::isImmutable);
    }

    @Override
    public ColumnarBatch get() {
        return requireNonNull(batch);
    }

    @Override
    public CustomTaskMetric[] currentMetricsValues() {
        return ScanMetrics.values(results.progress(), rows, nanos);
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;

        try (mounted;
                cores) {
            results.close();
        }
        TaskContext task = TaskContext.get();
        if (task != null) {
            task.taskMetrics().inputMetrics().incBytesRead(results.progress().bytes());
            task.taskMetrics().incPeakExecutionMemory(results.progress().peakMemory());
        }
    }
}

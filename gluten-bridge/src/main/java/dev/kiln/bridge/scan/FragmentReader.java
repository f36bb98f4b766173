package dev.kiln.bridge.scan;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.vector.BlockVectors;
import dev.kiln.engine.Cancellation;
import dev.kiln.engine.Engine;
import dev.kiln.engine.ResultStream;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.wire.Block;
import dev.kiln.error.KilnException;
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
    private boolean closed;

    FragmentReader(Fragment fragment, TaskInput task, Cancellation cancellation) {
        this.fragment = fragment;
        this.cancellation = cancellation;
        cores = TaskEngine.cores().take(fragment.multiThreaded() ? task.rows() : 0, cancellation);
        MountedInputs inputs = null;
        try {
            int threads = cores.threads();
            inputs = new MountedInputs(fragment, task, threads, cancellation);
            query = fragment.query().bind(inputs::rows);
            results = fragment.inputs().values().stream().anyMatch(InputTable::isImmutable)
                    ? TaskEngine.engine().read(query, threads, fragment.fewRows(), cancellation)
                    : uncached(fragment, query, threads, cancellation);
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
        try {
            batch = nextBlock()
                    .map(block -> BlockVectors.batch(block, fragment.columns()))
                    .orElse(null);
        } catch (KilnException e) {
            throw mounted.explain(e);
        }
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
            results = uncached(fragment, query, 1, cancellation);
            return results.next();
        }
    }

    private static ResultStream uncached(Fragment fragment, Query query, int threads, Cancellation cancellation) {
        Engine engine = TaskEngine.engine();
        return fragment.fewRows()
                ? engine.fetch(query, threads, cancellation)
                : engine.stream(query, threads, cancellation);
    }

    @Override
    public ColumnarBatch get() {
        return requireNonNull(batch);
    }

    @Override
    public CustomTaskMetric[] currentMetricsValues() {
        return ScanMetrics.values(results.progress().rows(), results.progress().bytes());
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
        }
    }
}

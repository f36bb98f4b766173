package dev.kiln.offload.plan;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.compat.Frames;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Query;
import dev.kiln.offload.expression.Doubts;
import dev.kiln.offload.placement.Placement;
import dev.kiln.offload.placement.Threads;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;

/**
 * The engine's share of a subtree.
 *
 * @param equivalent the same work as a plan for Spark, whose output has at least the pipeline's columns
 * @param rest null if the engine takes all of the subtree
 * @param keyFilters those that were met on the way, as were the scan filters
 */
record Share(
        Pipeline pipeline,
        LogicalPlan equivalent,
        Step.@Nullable Rest rest,
        List<KeyFilter> keyFilters,
        List<ScanFilter> scanFilters) {
    /** For each core, about what a shuffle would write to its executor's disk without anyone noticing. */
    private static final long MAX_HELD_BYTES = 1L << 30;

    /** Whether only checks would have a large result held, which Spark would pass on as it came. */
    boolean isTooLargeToCheck() {
        Query query = pipeline.toQuery();
        double bytes = pipeline.size().likely()
                * pipeline.output().stream()
                        .mapToInt(column -> column.dataType().defaultSize())
                        .sum();
        return bytes > (double) MAX_HELD_BYTES * Frames.parallelism(SparkSession.active())
                && !query.holdsRows()
                && query.contains(Expr.Check.class::isInstance);
    }

    /** Spark's own reader does as well for Parquet that is only filtered and projected, and divides large files. */
    boolean isWorthwhile() {
        Placement placement = pipeline.placement();
        return placement.threads() != Threads.NEEDLESS
                || !placement.inputs().values().stream().allMatch(EngineInput::mayBeRefused);
    }

    boolean hasRaisingColumn() {
        return pipeline.output().stream()
                .anyMatch(column -> Doubts.mayRaise(pipeline.valueOf(column).expr()));
    }
}

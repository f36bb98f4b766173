package dev.kiln.catalog.queries;

import dev.kiln.bridge.scan.ScanMetrics;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.metadata.query.QueryUsage;
import dev.kiln.offload.plan.MergeTreeExec;
import dev.kiln.views.rewrite.AnswerFromViews;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;

/** Reads what a query took off the plan that Spark has executed. */
final class PlanUsage {
    private PlanUsage() {}

    /** Asking for the plan of one that failed in planning would plan it again. */
    static boolean isPlanned(QueryExecution execution) {
        return execution.tracker().phases().contains(QueryPlanningTracker.PLANNING());
    }

    static QueryUsage of(QueryExecution execution) {
        if (!isPlanned(execution)) {
            return QueryUsage.NONE;
        }
        return Stream.concat(Stream.of(execution.executedPlan()), dropped(execution.executedPlan()).stream())
                .flatMap(PlanUsage::steps)
                .map(PlanUsage::of)
                .reduce(
                        new QueryUsage(0, 0, 0, AnswerFromViews.viewsIn(execution.normalized()), List.of()),
                        QueryUsage::plus);
    }

    /** The steps that feed this one, as they were run. One that is reused is found only where it ran. */
    static List<SparkPlan> inputs(SparkPlan step) {
        if (step instanceof AdaptiveSparkPlanExec adaptive) {
            return List.of(adaptive.executedPlan());
        }
        if (step instanceof QueryStageExec stage) {
            return List.of(stage.plan());
        }
        return Stream.concat(ScalaInterop.list(step.children()).stream(), ScalaInterop.list(step.subqueries()).stream())
                .toList();
    }

    /** The stages that adaptive execution has run and then taken out of the plan, as it does with the sides of an empty join. */
    static List<SparkPlan> dropped(SparkPlan plan) {
        if (!(plan instanceof AdaptiveSparkPlanExec adaptive)) {
            return List.of();
        }
        List<SparkPlan> stages =
                List.copyOf(ScalaInterop.asJava(adaptive.context().stageCache()).values());
        Set<SparkPlan> shown = Collections.newSetFromMap(new IdentityHashMap<>());
        steps(plan).forEach(shown::add);
        stages.forEach(stage -> steps(stage).skip(2).forEach(shown::add));
        return stages.stream()
                .filter(stage -> !shown.contains(inputs(stage).get(0)))
                .toList();
    }

    private static Stream<SparkPlan> steps(SparkPlan step) {
        return Stream.concat(Stream.of(step), inputs(step).stream().flatMap(PlanUsage::steps));
    }

    private static QueryUsage of(SparkPlan step) {
        if (step instanceof MergeTreeExec engine) {
            return new QueryUsage(
                    metric(step, ScanMetrics.ROWS_READ),
                    metric(step, ScanMetrics.BYTES_READ),
                    // The metric is a sum, and each of several tasks reports its own.
                    engine.work().tasks() == 1 ? metric(step, ScanMetrics.PEAK_MEMORY) : 0,
                    List.of(),
                    Stream.concat(
                                    engine.work().reason().stream(),
                                    engine.fallback().map(reason -> "Spark did the engine's work: " + reason).stream())
                            .toList());
        }
        if (!(step instanceof BatchScanExec || step instanceof FileSourceScanExec)) {
            return QueryUsage.NONE;
        }
        return new QueryUsage(
                Math.max(metric(step, ScanMetrics.ROWS_READ), metric(step, "numOutputRows")),
                Math.max(metric(step, ScanMetrics.BYTES_READ), metric(step, "filesSize")),
                0,
                List.of(),
                List.of());
    }

    private static long metric(SparkPlan step, String name) {
        return ScalaInterop.optional(step.metrics().get(name))
                .map(metric -> Math.max(0, metric.value()))
                .orElse(0L);
    }
}

package dev.kiln.catalog.queries;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.query.QueryUsage;
import dev.kiln.offload.plan.MergeTreeExec;
import dev.kiln.table.runtime.RunningStatement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoDir;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ParsedStatement;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.InputAdapter;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.util.Utils;
import scala.Option;

/** {@code EXPLAIN ANALYZE}: runs a query, throws its rows away, and gives the rows and the time of each step. */
public final class QueryProfile {
    private static final String INDENT = "  ";

    private final List<String> lines = new ArrayList<>();

    private QueryProfile() {}

    public static String of(SparkSession spark, LogicalPlan parsed) {
        if (Catalyst.nodes(parsed)
                .anyMatch(node ->
                        node instanceof Command || node instanceof ParsedStatement || node instanceof InsertIntoDir)) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "EXPLAIN ANALYZE runs its statement, so it takes only a query. Give it the SELECT alone, or use EXPLAIN.");
        }
        long started = System.nanoTime();
        QueryExecution query = spark.sessionState().executePlan(parsed, CommandExecutionMode.SKIP());
        SparkPlan plan = RunningStatement.asQuery(spark, query::executedPlan);
        long planned = System.nanoTime();
        long rows = SQLExecution.withNewExecutionId(
                query, Option.apply("count"), () -> query.toRdd().count());
        long ended = System.nanoTime();
        QueryUsage usage = PlanUsage.of(query);
        QueryProfile profile = new QueryProfile();
        profile.lines.add(String.format(
                Locale.ROOT,
                "Result: %,d rows; planning: %s; execution: %s; rows read: %,d; bytes read: %s",
                rows,
                millis(planned - started),
                millis(ended - planned),
                usage.rowsRead(),
                Utils.bytesToString(usage.bytesRead())));
        usage.views().forEach(view -> profile.lines.add("Answered from the view " + view));
        profile.lines.add("");
        profile.describe(plan, "");
        for (SparkPlan stage : PlanUsage.dropped(plan)) {
            profile.lines.add("\nRun, and then not needed:");
            profile.describe(stage, "");
        }
        return String.join("\n", profile.lines) + "\n";
    }

    private void describe(SparkPlan step, String indent) {
        boolean onlyWraps =
                step instanceof AdaptiveSparkPlanExec || step instanceof QueryStageExec || step instanceof InputAdapter;
        if (!onlyWraps) {
            lines.add(indent + step.nodeName() + measures(step));
        }
        if (step instanceof MergeTreeExec engine) {
            engine.profile().lines().forEach(line -> lines.add((indent + INDENT + "| " + line).stripTrailing()));
        }
        PlanUsage.inputs(step).forEach(input -> describe(input, onlyWraps ? indent : indent + INDENT));
    }

    /** A time is the sum over the step's tasks. */
    private static String measures(SparkPlan step) {
        List<String> measures = ScalaInterop.asJava(step.metrics()).values().stream()
                .filter(metric -> metric.name().isDefined()
                        && (metric.value() > 0 || metric.name().get().contains("rows")))
                .flatMap(metric -> valueOf(metric).map(value -> metric.name().get() + ": " + value).stream())
                .sorted()
                .toList();
        return measures.isEmpty() ? "" : " (" + String.join("; ", measures) + ")";
    }

    private static Optional<String> valueOf(SQLMetric metric) {
        long value = Math.max(0, metric.value());
        return switch (metric.metricType()) {
            case "timing" -> Optional.of(value + " ms");
            case "nsTiming" -> Optional.of(millis(value));
            case "size" -> Optional.of(Utils.bytesToString(value));
            case "average" -> Optional.empty();
            default -> Optional.of(String.format(Locale.ROOT, "%,d", value));
        };
    }

    private static String millis(long nanos) {
        return String.format(Locale.ROOT, "%.1f ms", nanos / 1e6);
    }
}

package dev.kiln.it.offload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.offload.plan.MergeTreeExec;
import dev.kiln.table.setting.KilnSettings;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;

/** Looks inside the physical plans of queries. */
public final class Plans {
    private Plans() {}

    static List<SparkPlan> nodes(Dataset<Row> query) {
        return flatten(query.queryExecution().executedPlan()).toList();
    }

    static MergeTreeExec engineNode(Dataset<Row> query) {
        List<SparkPlan> found =
                nodes(query).stream().filter(MergeTreeExec.class::isInstance).toList();
        assertThat(found).as(query.queryExecution().executedPlan().toString()).hasSize(1);
        return (MergeTreeExec) found.get(0);
    }

    /** The operators that Spark runs, leaving out those that only pass rows on. */
    static List<String> sparkOperators(Dataset<Row> query) {
        return nodes(query).stream()
                .map(SparkPlan::nodeName)
                .filter(name -> !name.matches("MergeTreeExec|ColumnarToRow|InputAdapter|WholeStageCodegen.*"))
                .toList();
    }

    /** Why Spark did work that was meant for the engine, in a query that has run. */
    static List<String> fallbacks(Dataset<Row> query) {
        return nodes(query).stream()
                .flatMap(node -> node instanceof MergeTreeExec engine ? engine.fallback().stream() : Stream.empty())
                .toList();
    }

    /** Those of the optimized plan's operators and expressions. */
    static Set<Class<?>> classesIn(Dataset<Row> query) {
        return Catalyst.nodes(query.queryExecution().optimizedPlan())
                .flatMap(operator -> Stream.<Object>concat(
                        Stream.of(operator),
                        ScalaInterop.list(operator.expressions()).stream().flatMap(Catalyst::nodes)))
                .map(Object::getClass)
                .collect(Collectors.toSet());
    }

    /** Runs the query, with the result cache off from now on, and returns a metric of its scan, offloaded or not. */
    public static long metric(Dataset<Row> query, String name) {
        query.sparkSession().conf().set(KilnSettings.RESULT_CACHE_ENABLED.key(), false);
        query.collectAsList();
        return metricOf(query, name);
    }

    /** Of a query that has run. */
    public static long metricOf(Dataset<Row> query, String name) {
        return nodes(query).stream()
                .filter(node -> node.metrics().contains(name))
                .mapToLong(node -> node.metrics().apply(name).value())
                .sum();
    }

    private static Stream<SparkPlan> flatten(SparkPlan plan) {
        if (plan instanceof AdaptiveSparkPlanExec adaptive) {
            return flatten(adaptive.executedPlan());
        }
        if (plan instanceof QueryStageExec stage) {
            return flatten(stage.plan());
        }
        return Stream.concat(
                Stream.of(plan), ScalaInterop.list(plan.children()).stream().flatMap(Plans::flatten));
    }
}

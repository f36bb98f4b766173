package dev.kiln.offload.plan;

import dev.kiln.bridge.scan.MergeTreeScan;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.setting.KilnSettings;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;

/**
 * Gives the same columns to the scans of the same rows in scalar subqueries. Spark then merges those that differ only in their
 * aggregates, so that the rows are read once.
 */
public final class AlignSubqueryScans extends Rule<LogicalPlan> {
    private record Rows(TableRead read, Condition condition) {}

    /** @param first lends the others its table, since Spark compares even the numbers of that one's columns */
    private record Scans(DataSourceV2ScanRelation first, Map<TableColumn, AttributeReference> columns) {}

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
        if (!plan.containsPattern(TreePattern.SCALAR_SUBQUERY()) || !KilnSettings.OFFLOAD_ENABLED.get()) {
            return plan;
        }
        Map<Rows, Scans> read = new HashMap<>();
        Trees.nodes(plan)
                .flatMap(Trees::expressionsOf)
                .flatMap(expression -> scanOf(expression).stream())
                .forEach(relation -> columnsOf(relation)
                        .forEach(read.computeIfAbsent(
                                        rowsOf(relation), rows -> new Scans(relation, new LinkedHashMap<>()))
                                .columns()::putIfAbsent));
        return read.isEmpty()
                ? plan
                : Trees.mapUp(
                        plan,
                        node -> node.mapExpressions(expression -> Catalyst.replace(
                                expression,
                                part -> scanOf(part).map(scan -> widened((ScalarSubquery) part, scan, read)))));
    }

    /** Of a total over one scan. */
    private static Optional<DataSourceV2ScanRelation> scanOf(Expression expression) {
        if (!(expression instanceof ScalarSubquery subquery
                && subquery.children().isEmpty()
                && subquery.plan() instanceof Aggregate total
                && total.groupingExpressions().isEmpty())) {
            return Optional.empty();
        }
        LogicalPlan below = total.child();
        while (below instanceof Project || below instanceof Filter) {
            below = below.children().head();
        }
        return below instanceof DataSourceV2ScanRelation relation && relation.scan() instanceof MergeTreeScan
                ? Optional.of(relation)
                : Optional.empty();
    }

    private static Expression widened(
            ScalarSubquery subquery, DataSourceV2ScanRelation relation, Map<Rows, Scans> read) {
        Map<TableColumn, AttributeReference> own = columnsOf(relation);
        Scans alike = read.getOrDefault(rowsOf(relation), new Scans(relation, own));
        Map<TableColumn, AttributeReference> all = alike.columns();
        MergeTreeScan scan = (MergeTreeScan) relation.scan();
        LogicalPlan wide = PlanNodes.withScan(
                alike.first(),
                new MergeTreeScan(scan.read(), List.copyOf(all.keySet()), scan.condition(), scan.parts()),
                ScalaInterop.seq(all.entrySet().stream()
                        .map(column -> own.getOrDefault(
                                column.getKey(), column.getValue().newInstance()))
                        .toList()));
        return subquery.withNewPlan(Trees.mapUp(subquery.plan(), node -> node == relation ? wide : node));
    }

    private static Rows rowsOf(DataSourceV2ScanRelation relation) {
        MergeTreeScan scan = (MergeTreeScan) relation.scan();
        return new Rows(scan.read(), scan.condition());
    }

    private static Map<TableColumn, AttributeReference> columnsOf(DataSourceV2ScanRelation relation) {
        List<TableColumn> columns = ((MergeTreeScan) relation.scan()).columns();
        Map<TableColumn, AttributeReference> attributes = new LinkedHashMap<>();
        for (int index = 0; index < columns.size(); index++) {
            attributes.put(columns.get(index), relation.output().apply(index));
        }
        return attributes;
    }
}

package dev.kiln.bridge.dml;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.Frames;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.runtime.HeldBlocks;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.StoredTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Exists;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.optimizer.ComputeCurrentTime;
import org.apache.spark.sql.catalyst.plans.logical.Distinct;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.ResolvedHint;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.runtime.AbstractPartialFunction;

/**
 * Makes a statement give the same rows to each of its queries. Kiln's tables and the clock are fixed, and a source or an
 * uncorrelated subquery that could vary is run once and kept until this is closed.
 */
final class SteadyInputs implements AutoCloseable {
    private static final List<Class<? extends LogicalPlan>> STEADY_OPERATORS = List.of(
            Project.class,
            Filter.class,
            Join.class,
            Union.class,
            Distinct.class,
            SubqueryAlias.class,
            View.class,
            ResolvedHint.class,
            LocalRelation.class,
            OneRowRelation.class,
            Range.class);

    private final SparkSession spark;
    private final List<LogicalRDD> kept = new ArrayList<>();

    SteadyInputs(SparkSession spark) {
        this.spark = spark;
    }

    static DataSourceV2Relation fix(DataSourceV2Relation relation, TableRead read) {
        return PlanNodes.withTable(relation, new ClickHouseTableV2(read, ClickHouseTableV2.Pinning.FIXED));
    }

    /** In how many places a statement reads the newest version of a table. */
    static long timesRead(LogicalPlan statement, PinnedTable table) {
        return nodesWithSubqueries(statement)
                .flatMap(node -> tableOf(node).stream())
                .filter(read -> !read.isFixed()
                        && read.pinned().stored().id().equals(table.stored().id()))
                .count();
    }

    /** Whether an expression is deterministic once its subqueries have been kept. */
    static boolean makesSteady(Expression expression) {
        return Catalyst.replace(
                        expression, node -> keepable(node).map(subquery -> subquery.withNewPlan(new OneRowRelation())))
                .deterministic();
    }

    LogicalPlan steady(LogicalPlan statement, PinnedTable target) {
        LogicalPlan fixed = ComputeCurrentTime.apply(withTablesFixed(statement, target))
                .mapExpressions(expression -> Catalyst.replace(expression, this::steadySubquery));
        return fixed instanceof MergeIntoTable merge
                ? merge.withNewChildren(ScalaInterop.seq(List.of(merge.targetTable(), steadyRows(merge.sourceTable()))))
                : fixed;
    }

    @Override
    public void close() {
        // The RDD's own method would warn that the rows cannot be computed again.
        kept.forEach(rows -> spark.sparkContext().unpersistRDD(rows.rdd().id(), false));
    }

    private Optional<Expression> steadySubquery(Expression expression) {
        return keepable(expression).map(subquery -> subquery.withNewPlan(steadyRows(subquery.plan())));
    }

    private static Optional<SubqueryExpression> keepable(Expression expression) {
        return expression instanceof SubqueryExpression subquery
                        && !(subquery instanceof Exists)
                        && subquery.children().isEmpty()
                ? Optional.of(subquery)
                : Optional.empty();
    }

    private LogicalPlan steadyRows(LogicalPlan rows) {
        if (rows.deterministic() && nodesWithSubqueries(rows).allMatch(SteadyInputs::isSteady)) {
            return rows;
        }
        LogicalRDD copy = (LogicalRDD) Frames.planOf(HeldBlocks.store(Frames.of(spark, rows)::localCheckpoint));
        kept.add(copy);
        return copy;
    }

    private static boolean isSteady(LogicalPlan node) {
        return tableOf(node).isPresent() || STEADY_OPERATORS.contains(node.getClass());
    }

    private static LogicalPlan withTablesFixed(LogicalPlan statement, PinnedTable target) {
        Map<String, Snapshot> pins = new HashMap<>(Map.of(target.stored().id(), target.snapshot()));
        return statement.transformUpWithSubqueries(new AbstractPartialFunction<>() {
            @Override
            public boolean isDefinedAt(LogicalPlan node) {
                return tableOf(node).filter(table -> !table.isFixed()).isPresent();
            }

            @Override
            public LogicalPlan apply(LogicalPlan node) {
                ClickHouseTableV2 table = tableOf(node).orElseThrow();
                StoredTable stored = table.pinned().stored();
                Snapshot pin = pins.computeIfAbsent(stored.id(), id -> stored.newest());
                DataSourceV2Relation relation = (DataSourceV2Relation) node;
                return PlanNodes.withTable(relation, table.fixedAt(pin));
            }
        });
    }

    private static Stream<LogicalPlan> nodesWithSubqueries(LogicalPlan plan) {
        return Stream.concat(Stream.of(plan), ScalaInterop.list(plan.subqueriesAll()).stream())
                .flatMap(Catalyst::nodes);
    }

    private static Optional<ClickHouseTableV2> tableOf(LogicalPlan node) {
        return node instanceof DataSourceV2Relation relation && relation.table() instanceof ClickHouseTableV2 table
                ? Optional.of(table)
                : Optional.empty();
    }
}

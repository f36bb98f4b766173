package dev.kiln.views.rewrite;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.Statements;
import dev.kiln.compat.Trees;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.views.definition.VisibleProjects;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.command.DataWritingCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/** Answers parts of a query from the materialized views that give the same result. It runs once tables are pinned, and before views are read. */
public final class AnswerFromViews extends Rule<LogicalPlan> {
    static final String NOTE = "answered from the view ";

    private final SparkSession spark;

    public AnswerFromViews(SparkSession spark) {
        this.spark = spark;
    }

    /** The names of the views that this rule has put into a plan. */
    public static List<String> viewsIn(LogicalPlan plan) {
        return Trees.nodes(plan)
                .flatMap(node -> node instanceof DataSourceV2Relation relation
                                && relation.table() instanceof ClickHouseTableV2 table
                                && table.read().note().startsWith(NOTE)
                        ? Stream.of(table.name())
                        : Stream.empty())
                .distinct()
                .toList();
    }

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
        boolean onlyAddsRows = (plan instanceof V2WriteCommand && !(plan instanceof RowLevelWrite))
                || plan instanceof DataWritingCommand;
        if ((plan instanceof Command && !onlyAddsRows) || plan.isStreaming()) {
            return plan;
        }
        List<LogicalPlan> leaves =
                Trees.nodes(plan).filter(DataSourceV2Relation.class::isInstance).toList();
        List<QueriedTable> tables =
                leaves.stream().flatMap(leaf -> QueriedTable.at(leaf).stream()).toList();
        // The queries of one row change must agree with each other to the last digit.
        if (tables.isEmpty() || leaves.stream().anyMatch(QueriedTable::namesParts)) {
            return plan;
        }
        return spark.withActive(() -> KilnSettings.REWRITE_ENABLED.get() ? rewrite(plan, tables) : plan);
    }

    private LogicalPlan rewrite(LogicalPlan plan, List<QueriedTable> tables) {
        Map<String, List<Candidate>> candidates = new HashMap<>();
        VisibleProjects visible = VisibleProjects.in(spark);
        tables.forEach(table -> candidates.computeIfAbsent(table.id(), id -> Candidate.of(table.table(), visible)));
        if (candidates.values().stream().allMatch(List::isEmpty) || !Trees.hasOnlyKnownTypes(plan)) {
            return plan;
        }
        return Statements.keepingNotNull(
                new Rewriter(candidates, new SessionFit(spark)).rewrite(PlanNodes.inlineCtes(plan, false)));
    }
}

package dev.kiln.offload.plan;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.bridge.scan.MergeTreeScan;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ExpressionNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.offload.parquet.PlainFilesInput;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningExpression;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation;
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.UserDefinedType;
import scala.collection.Seq;

/**
 * Where a Kiln table is joined with rows from elsewhere, asks for a {@link KeyFilter} on it. Spark answers from the
 * join's broadcast if there is one, and otherwise drops the request, so that only small files are ever read twice.
 */
public final class PruneByJoinKeys extends Rule<LogicalPlan> {
    private final SparkSession session;

    public PruneByJoinKeys(SparkSession session) {
        this.session = session;
    }

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
        boolean wanted = plan.containsPattern(TreePattern.JOIN())
                && conf().dynamicPartitionPruningEnabled()
                && plan.exists(PruneByJoinKeys::isKiln);
        return wanted && KilnSettings.OFFLOAD_ENABLED.get() ? rewrite(plan) : plan;
    }

    private LogicalPlan rewrite(LogicalPlan plan) {
        LogicalPlan rewritten = plan.mapChildren(this::rewrite);
        if (!(rewritten instanceof Join join)) {
            return rewritten;
        }
        return ScalaInterop.optional(ExtractEquiJoinKeys.unapply(join))
                .map(keys -> {
                    boolean either = join.joinType() instanceof InnerLike
                            || join.joinType().equals(LeftSemi$.MODULE$);
                    boolean left = either || join.joinType().equals(RightOuter$.MODULE$);
                    boolean right = either || join.joinType().equals(LeftOuter$.MODULE$);
                    return join.withNewChildren(ScalaInterop.seq(List.of(
                            left ? pruned(join.left(), keys._2(), join.right(), keys._3()) : join.left(),
                            right ? pruned(join.right(), keys._3(), join.left(), keys._2()) : join.right())));
                })
                .orElse(join);
    }

    private LogicalPlan pruned(
            LogicalPlan side, Seq<Expression> keys, LogicalPlan otherSide, Seq<Expression> otherKeys) {
        LogicalPlan other = isScanFromElsewhere(otherSide) ? ConvertToLocalRelation.apply(otherSide) : otherSide;
        LogicalPlan pruned = side;
        for (int index = 0; index < keys.size(); index++) {
            Expression key = keys.apply(index);
            if (KeyFilter.columnOf(key)
                    .filter(column -> isStoredInKiln(column, side))
                    .isEmpty()) {
                continue;
            }
            if (ConstantRows.fit(other)
                    && KeyFilter.columnOf(otherKeys.apply(index)).isPresent()) {
                pruned = new Filter(
                        new DynamicPruningExpression(
                                new InSet(key, valuesOf(otherKeys.apply(index), (LocalRelation) other))),
                        pruned);
            } else if (isScanFromElsewhere(other)) {
                pruned = new Filter(
                        ExpressionNodes.amongBroadcastKeys(
                                key, withScanChosen(other), otherKeys, index, !isSmallInFiles(other)),
                        pruned);
            }
        }
        return pruned;
    }

    /** The optimizer does not visit the copy in the request, so that must need none of its later rules but these. */
    private LogicalPlan withScanChosen(LogicalPlan plan) {
        LogicalPlan chosen = plan;
        for (Rule<LogicalPlan> rule :
                ScalaInterop.list(session.sessionState().optimizer().earlyScanPushDownRules())) {
            chosen = rule.apply(chosen);
        }
        return chosen;
    }

    private static boolean isScanFromElsewhere(LogicalPlan plan) {
        boolean needsLaterRules = Stream.of(
                        TreePattern.PLAN_EXPRESSION(),
                        TreePattern.PYTHON_UDF(),
                        TreePattern.OUTER_REFERENCE(),
                        TreePattern.CTE())
                .anyMatch(plan::containsPattern);
        return !needsLaterRules
                && plan.deterministic()
                && !plan.isStreaming()
                && !plan.exists(node -> isKiln(node)
                        || !(node instanceof Project
                                || node instanceof Filter
                                || node.children().isEmpty()));
    }

    /** The engine does a join with such files itself, so that there is no broadcast. */
    private boolean isSmallInFiles(LogicalPlan plan) {
        return plan.collectLeaves()
                .forall(leaf -> PlainFilesInput.fits(leaf)
                        && ((LogicalRelation) leaf).relation().sizeInBytes() <= conf().autoBroadcastJoinThreshold());
    }

    private static boolean isStoredInKiln(Expression column, LogicalPlan side) {
        return side.exists(node -> isKiln(node) && node.outputSet().contains((Attribute) column));
    }

    /** Spark has not made scans yet, except in subqueries. One of a user-defined type would not be offloaded. */
    private static boolean isKiln(LogicalPlan node) {
        return Inputs.of(node).filter(MergeTreeScan.class::isInstance).isPresent()
                || (node instanceof DataSourceV2Relation relation
                        && relation.table() instanceof ClickHouseTableV2 table
                        && !table.pinned().definition().format().isParquet()
                        && !StoredTypes.contains(relation.schema(), UserDefinedType.class::isInstance));
    }

    private static scala.collection.immutable.Set<Object> valuesOf(Expression key, LocalRelation rows) {
        Expression bound = Catalyst.replace(
                key,
                part -> part instanceof Attribute column
                        ? Optional.of(new BoundReference(
                                rows.output().indexWhere(column::semanticEquals), column.dataType(), true))
                        : Optional.empty());
        return ScalaInterop.seq(ScalaInterop.list(rows.data()).stream()
                        .map(bound::eval)
                        .filter(Objects::nonNull)
                        .toList())
                .toSet();
    }
}

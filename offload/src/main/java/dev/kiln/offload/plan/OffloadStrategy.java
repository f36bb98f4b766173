package dev.kiln.offload.plan;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.fallback.OptimizedPlan;
import dev.kiln.table.runtime.QueryTimeouts;
import dev.kiln.table.setting.KilnSettings;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.ReturnAnswer;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import scala.collection.immutable.Seq;

/**
 * Plans the largest subtrees over Kiln's tables that the engine can run, as {@link MergeTreeExec} nodes. It depends
 * only on the optimized plan, the versions pinned in it and the session's settings.
 */
public final class OffloadStrategy extends SparkStrategy {
    /** Why the operator above a node stays in Spark. It is on the node because Spark plans that by itself, later. */
    private static final TreeNodeTag<String> REASON = new TreeNodeTag<>("kiln.reason");

    @Override
    public Seq<SparkPlan> apply(LogicalPlan plan) {
        if (plan instanceof EngineResult result) {
            return ScalaInterop.seq(List.of(result.exec()));
        }
        if (plan instanceof OptimizedPlan optimized) {
            return ScalaInterop.seq(List.of(planLater(optimized.plan())));
        }
        // Spark plans a limit at the root together with this marker, so the limit would never come here alone.
        boolean atRoot = plan instanceof ReturnAnswer;
        if (atRoot) {
            QueryTimeouts.watch();
        }
        return ScalaInterop.seq(
                offload(atRoot ? plan.children().head() : plan, atRoot).stream().toList());
    }

    private Optional<SparkPlan> offload(LogicalPlan operator, boolean atRoot) {
        boolean combines = operator instanceof Join || operator instanceof Union;
        if (!(combines ? operator.children().exists(Inputs::fit) : Inputs.fit(operator))) {
            return Optional.empty();
        }
        KilnSettings.QUERY_TIMEOUT.requireValid();
        // A key filter that was asked for before offload was turned off can be planned nowhere else.
        if (!KilnSettings.OFFLOAD_ENABLED.get() && !KeyFilter.isAskedFor(operator)) {
            return UnusedColumns.dropFrom(operator).map(this::planLater);
        }
        Optional<Share> share;
        try {
            share = new Planner(true)
                    .plan(operator)
                    .flatMap(found ->
                            found.isTooLargeToCheck() ? new Planner(false).plan(operator) : Optional.of(found));
        } catch (Declined declined) {
            ScalaInterop.list(operator.children())
                    .forEach(child -> child.setTagValue(REASON, Step.reason(operator, declined)));
            share = Optional.empty();
        }
        if (share.isEmpty() && (operator instanceof Join || operator instanceof Aggregate)) {
            share = new Planner(true).planPostponing(operator);
        }
        // Spark's joins compute such a column only for the rows that match, and so may never meet its error.
        boolean isDeferred =
                operator instanceof Project && operator.getTagValue(REASON).isDefined();
        return share.filter(Share::isWorthwhile)
                .filter(found -> !(isDeferred && found.hasRaisingColumn()))
                .map(found -> physical(found, operator, atRoot))
                .or(() -> overLaterPlan(operator));
    }

    /** Spark would plan projections and filters together with the scan under them, offloading nothing. */
    private Optional<SparkPlan> overLaterPlan(LogicalPlan operator) {
        if (operator instanceof Project project) {
            return Optional.of(new ProjectExec(project.projectList(), planLater(project.child())));
        }
        return operator instanceof Filter filter
                ? Optional.of(new FilterExec(filter.condition(), planLater(filter.child())))
                : Optional.empty();
    }

    private static SparkPlan physical(Share share, LogicalPlan operator, boolean atRoot) {
        Step.Rest left = share.rest();
        String reason = Optional.ofNullable(left)
                .map(Step.Rest::reason)
                .or(() -> ScalaInterop.optional(operator.getTagValue(REASON)))
                .orElse(null);
        EngineWork work = EngineWork.of(share, reason, atRoot && left == null);
        if (left == null) {
            return MergeTreeExec.of(ScalaInterop.seq(operator.output()), work);
        }
        LogicalPlan rest = left.remainder()
                .apply(new EngineResult(ScalaInterop.seq(share.pipeline().output()), work));
        SparkPlan planned = SparkSession.active()
                .sessionState()
                .planner()
                .plan(atRoot ? new ReturnAnswer(rest) : rest)
                .next();
        // Adaptive execution finds a stage's place in the optimized plan by these links, and the remainder is not in
        // it.
        Catalyst.nodes(planned).forEach(node -> {
            node.unsetTagValue(SparkPlan.LOGICAL_PLAN_TAG());
            node.unsetTagValue(SparkPlan.LOGICAL_PLAN_INHERITED_TAG());
        });
        return planned;
    }
}

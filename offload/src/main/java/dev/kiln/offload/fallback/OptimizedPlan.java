package dev.kiln.offload.fallback;

import dev.kiln.compat.LeafPlan;
import dev.kiln.compat.ScalaInterop;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import scala.collection.immutable.Seq;

/** Hides a plan from Spark's analyzer and optimizer, which have been over it already. */
public final class OptimizedPlan extends LeafPlan {
    private final LogicalPlan plan;

    public OptimizedPlan(LogicalPlan plan) {
        this.plan = plan;
    }

    public LogicalPlan plan() {
        return plan;
    }

    @Override
    public Seq<Attribute> output() {
        return ScalaInterop.seq(plan.output());
    }

    @Override
    public Statistics computeStats() {
        return plan.stats();
    }

    @Override
    protected List<Object> constructorArguments() {
        return List.of(plan);
    }
}

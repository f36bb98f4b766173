package dev.kiln.offload.fallback;

import dev.kiln.compat.ExpressionNodes;
import dev.kiln.compat.ScalaInterop;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec;
import org.apache.spark.sql.execution.joins.CartesianProductExec;
import org.apache.spark.sql.types.DataTypes;
import scala.runtime.AbstractPartialFunction;

/**
 * Has the joins that Spark does by nested loops look for a cancellation at each outer row. Spark looks only when a task reads
 * more input, which after one batch of a cross join may be hours away.
 */
public final class StoppableJoins extends ColumnarRule {
    /** Called by generated code. */
    public static boolean isWanted() {
        TaskContext task = TaskContext.get();
        if (task != null) {
            task.killTaskIfInterrupted();
        }
        return true;
    }

    /** By now Gluten and its like have taken the joins that they want. */
    @Override
    public Rule<SparkPlan> postColumnarTransitions() {
        return new Rule<>() {
            @Override
            public SparkPlan apply(SparkPlan plan) {
                return plan.transformUp(new AbstractPartialFunction<>() {
                    @Override
                    public boolean isDefinedAt(SparkPlan node) {
                        return node instanceof BroadcastNestedLoopJoinExec || node instanceof CartesianProductExec;
                    }

                    @Override
                    public SparkPlan apply(SparkPlan join) {
                        int outer = join instanceof BroadcastNestedLoopJoinExec loop
                                        && loop.buildSide().toString().equals("BuildLeft")
                                ? 1
                                : 0;
                        List<SparkPlan> sides = new ArrayList<>(ScalaInterop.list(join.children()));
                        sides.set(outer, checked(sides.get(outer)));
                        return join.withNewChildren(ScalaInterop.seq(sides));
                    }
                });
            }
        };
    }

    private static SparkPlan checked(SparkPlan rows) {
        Expression check =
                ExpressionNodes.staticCall(StoppableJoins.class, "isWanted", DataTypes.BooleanType, List.of());
        return rows instanceof FilterExec filter && filter.condition().equals(check)
                ? rows
                : new FilterExec(check, rows);
    }
}

package dev.kiln.offload.plan;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.offload.aggregate.WindowFunctions;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Value;
import dev.kiln.offload.placement.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.CumeDist;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.RankLike;
import org.apache.spark.sql.catalyst.expressions.RowFrame$;
import org.apache.spark.sql.catalyst.expressions.SpecifiedWindowFrame;
import org.apache.spark.sql.catalyst.expressions.WindowExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.Collect;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.Last;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.plans.logical.WindowGroupLimit;

/** Offloads window functions, where each partition of the window is within one task. */
final class WindowRule implements OperatorRule {
    @Override
    public Optional<LogicalPlan> inputOf(LogicalPlan operator) {
        return operator instanceof Window window ? Optional.of(withoutEarlyLimit(window.child())) : Optional.empty();
    }

    @Override
    public Step apply(LogicalPlan operator, Pipeline input) {
        Window window = (Window) operator;
        // Spark's optimizer wraps some calls in a conversion to a decimal.
        List<Alias> calls = new ArrayList<>();
        List<NamedExpression> results =
                new ArrayList<>(ScalaInterop.list(window.child().output()));
        for (NamedExpression column : ScalaInterop.list(window.windowExpressions())) {
            results.add(Catalyst.rewrite(column, part -> {
                if (!(part instanceof WindowExpression)) {
                    return Optional.empty();
                }
                calls.add(Catalyst.alias(part, column.name()));
                return Optional.of(calls.get(calls.size() - 1).toAttribute());
            }));
        }
        return Step.complete(
                ProjectRule.project(results, adding(calls, ScalaInterop.list(window.partitionSpec()), input))
                        .whole());
    }

    /** The input with a further column for each call. */
    static Pipeline adding(List<Alias> calls, List<Expression> partition, Pipeline input) {
        Pipeline open = input.withThreads(Threads.USEFUL)
                .together(partition)
                .orElseThrow(() -> new Declined("its partitions are spread over tasks"))
                .opened();
        WindowFunctions functions = new WindowFunctions(open.translator(), open.rows());
        List<Value> values = calls.stream()
                .map(call -> functions.translate((WindowExpression) call.child()))
                .toList();
        boolean breaksTies = calls.stream().anyMatch(call -> tellsPeersApart((WindowExpression) call.child()));
        return (breaksTies ? open.choosingArbitrarily() : open)
                .with(open.query(), Pipeline.Stage.WINDOWED, open.size())
                .selecting(open.columns().plus(Columns.NONE.redefined(calls, values)));
    }

    private static boolean tellsPeersApart(WindowExpression call) {
        if (!(call.windowFunction() instanceof AggregateExpression aggregate)) {
            return !(call.windowFunction() instanceof RankLike || call.windowFunction() instanceof CumeDist);
        }
        return aggregate.aggregateFunction() instanceof First
                || aggregate.aggregateFunction() instanceof Last
                || aggregate.aggregateFunction() instanceof Collect<?>
                || (call.windowSpec().frameSpecification() instanceof SpecifiedWindowFrame frame
                        && frame.frameType().equals(RowFrame$.MODULE$)
                        && !frame.isUnbounded());
    }

    /** That only drops early some of the rows which a filter on the rank drops later. */
    private static LogicalPlan withoutEarlyLimit(LogicalPlan child) {
        return child instanceof WindowGroupLimit limit ? limit.child() : child;
    }
}

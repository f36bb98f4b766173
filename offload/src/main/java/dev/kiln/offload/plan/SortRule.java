package dev.kiln.offload.plan;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.Query;
import dev.kiln.offload.aggregate.SortKeys;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.placement.Modes;
import dev.kiln.offload.placement.Threads;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sort;

/** Offloads {@code ORDER BY} with no limit, where one task is to make the result. */
final class SortRule implements OperatorRule {
    @Override
    public Optional<LogicalPlan> inputOf(LogicalPlan operator) {
        return operator instanceof Sort sort && sort.global() ? Optional.of(sort.child()) : Optional.empty();
    }

    @Override
    public Step apply(LogicalPlan operator, Pipeline input) {
        Declined.unless(
                input.placement().isWhole()
                        || !Modes.areTooManyForOneTask(input.size().likely()),
                "its many rows are better spread over tasks");
        Pipeline open = input.withThreads(Threads.USEFUL)
                .together(List.of())
                .orElseThrow(() -> new Declined("its rows are spread over tasks"))
                .opened();
        Query sorted =
                open.query().orderBy(SortKeys.of(ScalaInterop.list(((Sort) operator).order()), open.translator()));
        return Step.complete(open.with(sorted, Pipeline.Stage.LIMITED, open.size()));
    }
}

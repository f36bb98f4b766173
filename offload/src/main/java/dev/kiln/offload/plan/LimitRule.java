package dev.kiln.offload.plan;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.offload.aggregate.SortKeys;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.placement.Threads;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** Offloads {@code LIMIT}, with the {@code ORDER BY} under it if there is one. */
final class LimitRule implements OperatorRule {
    /**
     * Spark's shape for it: a limit and an optional offset, over an optional projection, over an optional sort.
     *
     * @param rows with those that are skipped
     */
    private record Shape(
            int rows,
            int skipped,
            @Nullable Project project,
            @Nullable Sort sort,
            LogicalPlan input) {
        static Optional<Shape> of(LogicalPlan operator) {
            if (!(operator instanceof GlobalLimit global)) {
                return Optional.empty();
            }
            Offset offset = global.child() instanceof Offset found ? found : null;
            int kept = countIn(global.limitExpr());
            int skipped = offset == null ? 0 : countIn(offset.offsetExpr());
            if (!((offset == null ? global.child() : offset.child()) instanceof LocalLimit local)
                    || Math.min(kept, skipped) < 0
                    || countIn(local.limitExpr()) != (long) kept + skipped) {
                return Optional.empty();
            }
            Project project = local.child() instanceof Project found ? found : null;
            LogicalPlan below = project == null ? local.child() : project.child();
            Sort sort = below instanceof Sort found && found.global() ? found : null;
            return Optional.of(new Shape(kept + skipped, skipped, project, sort, sort == null ? below : sort.child()));
        }

        /** Negative unless it is a constant. */
        private static int countIn(Expression count) {
            return count instanceof Literal literal && literal.value() instanceof Integer rows ? rows : -1;
        }

        /** What a task can do of it. */
        Shape inEachTask() {
            return new Shape(rows, 0, null, sort, input);
        }

        Shape unprojected() {
            return new Shape(rows, skipped, null, sort, input);
        }

        LogicalPlan over(LogicalPlan leaf) {
            LogicalPlan sorted = sort == null ? leaf : PlanNodes.sort(sort.order(), leaf);
            LogicalPlan first = new LocalLimit(
                    new Literal(rows, DataTypes.IntegerType),
                    project == null ? sorted : new Project(project.projectList(), sorted));
            return new GlobalLimit(
                    new Literal(rows - skipped, DataTypes.IntegerType),
                    skipped == 0 ? first : new Offset(new Literal(skipped, DataTypes.IntegerType), first));
        }
    }

    @Override
    public Optional<LogicalPlan> inputOf(LogicalPlan operator) {
        return Shape.of(operator).map(Shape::input);
    }

    @Override
    public Step apply(LogicalPlan operator, Pipeline input) {
        Shape shape = Shape.of(operator).orElseThrow();
        Pipeline limited;
        try {
            limited =
                    shape.sort() == null ? first(shape.rows(), input) : top(shape.rows(), shape.sort(), input.opened());
        } catch (Declined declined) {
            return Step.partial(
                    input, UnaryOperator.identity(), shape::over, "Sort stays in Spark: " + declined.reason());
        }
        Pipeline whole = limited.together(List.of())
                .map(rows -> rows.with(
                        rows.query().skipping(shape.skipped()),
                        rows.stage(),
                        rows.size().atMost(shape.rows() - shape.skipped())))
                .orElse(null);
        if (whole == null) {
            return Step.partial(limited, shape.inEachTask()::over, shape::over, null);
        }
        return shape.project() == null
                ? Step.complete(whole)
                : ProjectRule.project(ScalaInterop.list(shape.project().projectList()), whole)
                        .after(shape.unprojected()::over);
    }

    private static Pipeline first(int rows, Pipeline input) {
        Pipeline open = input.stage() == Pipeline.Stage.LIMITED ? input : input.opened();
        if (open.query().from() instanceof Relation.Input table && open.query().equals(Query.from(table))) {
            EngineInput scan = requireNonNull(open.placement().inputs().get(table.number()));
            open = open.placed(open.placement().reading(table.number(), scan.coveringRows(rows)));
        }
        return limit(rows, open, open.query());
    }

    private static Pipeline top(int rows, Sort sort, Pipeline open) {
        List<Query.Order> keys = SortKeys.of(ScalaInterop.list(sort.order()), open.translator());
        return limit(rows, open.withThreads(Threads.USEFUL), open.query().orderBy(keys));
    }

    private static Pipeline limit(int rows, Pipeline open, Query query) {
        return open.with(query.limit(rows), Pipeline.Stage.LIMITED, open.size().atMost(rows))
                .choosingArbitrarily();
    }
}

package dev.kiln.loader.rebuild;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.scan.Portion;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.table.derived.ViewDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.views.definition.SourceStub;
import dev.kiln.views.definition.ViewPlan;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.jspecify.annotations.Nullable;

/**
 * One of the plans whose rows together are those of a view's plan, over pinned sources. If it has a driver, then the
 * rows that it gives for all of that table are the sum of those that it gives for each portion.
 *
 * @param rows takes what to read in place of the driver
 */
record BackfillPlan(@Nullable PinnedTable driver, Function<Optional<Portion>, LogicalPlan> rows) {
    /** The same for the same plan and versions, in any process, because a cursor counts through them. */
    static List<BackfillPlan> of(ViewPlan plan, Map<String, PinnedTable> sources) {
        return plan.whyAlwaysFull() == null ? of(plan.rows(), sources) : List.of(whole(plan.rows(), sources));
    }

    /** What it takes up of the cursor's range. */
    long size() {
        return driver == null ? 1 : Part.totalStoredRows(driver.snapshot().parts());
    }

    /** The driver's next rows after so many; empty if there is no driver. */
    Optional<Portion> portionAt(long position, long maxRows) {
        return Optional.ofNullable(driver).map(table -> {
            List<Part> parts = table.snapshot().parts();
            int first = 0;
            long taken = position;
            while (taken >= parts.get(first).storedRows()) {
                taken -= parts.get(first++).storedRows();
            }
            return Portion.next(parts.subList(first, parts.size()), taken, maxRows);
        });
    }

    private static List<BackfillPlan> of(LogicalPlan plan, Map<String, PinnedTable> sources) {
        if (divisibleRows(plan, sources).isEmpty()) {
            return List.of(whole(plan, sources));
        }
        Optional<SourceStub> stub = SourceStub.in(plan);
        if (stub.isPresent()) {
            PinnedTable table = tableOf(stub.get(), sources);
            TableRead whole = TableRead.of(table);
            return List.of(new BackfillPlan(
                    table,
                    portion ->
                            stub.get().read(plan, portion.map(whole::within).orElse(whole), UnaryOperator.identity())));
        }
        if (plan instanceof Join join) {
            boolean byRight = join.joinType().equals(RightOuter$.MODULE$)
                    || (join.joinType() instanceof InnerLike
                            && divisibleRows(join.right(), sources).orElse(-1L)
                                    > divisibleRows(join.left(), sources).orElse(-1L));
            return of(byRight ? join.right() : join.left(), sources).stream()
                    .map(below -> below.under(rows -> join.withNewChildren(ScalaInterop.seq(
                            byRight
                                    ? List.of(bound(join.left(), sources), rows)
                                    : List.of(rows, bound(join.right(), sources))))))
                    .toList();
        }
        return ScalaInterop.list(plan.children()).stream()
                .flatMap(child -> of(child, sources).stream())
                .map(below -> below.under(rows -> plan instanceof Union
                        ? Trees.standingFor(Trees.output(plan), Trees.output(rows), rows)
                        : plan.withNewChildren(ScalaInterop.seq(List.of(rows)))))
                .toList();
    }

    private BackfillPlan under(UnaryOperator<LogicalPlan> operator) {
        return new BackfillPlan(driver, rows.andThen(operator));
    }

    private static BackfillPlan whole(LogicalPlan plan, Map<String, PinnedTable> sources) {
        return new BackfillPlan(null, none -> bound(plan, sources));
    }

    private static LogicalPlan bound(LogicalPlan plan, Map<String, PinnedTable> sources) {
        return SourceStub.bind(plan, (stub, node) -> stub.read(node, tableOf(stub, sources)));
    }

    /** Empty if the plan reads no table that can be divided. A view's states cannot: a group needs all of its own. */
    private static Optional<Long> divisibleRows(LogicalPlan plan, Map<String, PinnedTable> sources) {
        return Catalyst.nodes(plan)
                .flatMap(node -> SourceStub.in(node).stream())
                .map(stub -> tableOf(stub, sources))
                .filter(table -> ViewDefinition.of(table.definition())
                        .filter(ViewDefinition::storesStates)
                        .isEmpty())
                .map(table -> table.snapshot().rows())
                .reduce(Long::sum);
    }

    private static PinnedTable tableOf(SourceStub stub, Map<String, PinnedTable> sources) {
        return requireNonNull(sources.get(stub.source().tableId()));
    }
}

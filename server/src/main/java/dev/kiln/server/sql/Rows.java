package dev.kiln.server.sql;

import dev.kiln.offload.plan.MergeTreeExec;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.CommandResult;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.execution.LocalTableScanExec;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import scala.Option;

/** The rows of a query that has run to its end, once. They can be read any number of times until closed. */
public interface Rows extends AutoCloseable {
    /** A query that cannot return more than this is collected, which spares many plans a job or a shuffle. */
    int MOST_COLLECTED = 50_000;

    /** How many values of a fixed width a server collects. */
    int MOST_COLLECTED_VALUES = 100_000;

    static Rows fetch(QueryExecution query) {
        if (query.commandExecuted() instanceof CommandResult) {
            return new Collected(List.of(query.executedPlan().executeCollect()));
        }
        return SQLExecution.withNewExecutionId(
                query,
                Option.apply("collect"),
                () -> hasAtMost(MOST_COLLECTED, query.optimizedPlan())
                        ? new Collected(List.of(query.executedPlan().executeCollect()))
                        : SpooledRows.of(query.executedPlan()));
    }

    /**
     * As {@link #fetch}, for a process that serves others: whatever the values are, only a few megabytes of them reach its heap.
     *
     * @param mostBytes how much of each executor's disk the result may take
     */
    static Rows fetchWithin(QueryExecution query, long mostBytes) {
        if (query.commandExecuted() instanceof CommandResult) {
            return fetch(query);
        }
        return SQLExecution.withNewExecutionId(query, Option.apply("collect"), () -> {
            SparkPlan plan = query.executedPlan();
            boolean isShort =
                    hasAtMost(MOST_COLLECTED_VALUES / Math.max(2, plan.output().size()), query.optimizedPlan())
                            && plan.output().forall(column -> UnsafeRow.isFixedLength(column.dataType()));
            if (isShort || plan instanceof LocalTableScanExec) {
                return new Collected(List.of(plan.executeCollect()));
            }
            SparkPlan root = SpooledRows.rootOf(plan);
            return (root instanceof MergeTreeExec engine ? engine.collectIfSmall() : Optional.<InternalRow[]>empty())
                    .<Rows>map(rows -> new Collected(List.of(rows)))
                    .orElseGet(() -> SpooledRows.within(root, mostBytes));
        });
    }

    private static boolean hasAtMost(int most, LogicalPlan plan) {
        if (plan.maxRows().exists(rows -> (Long) rows <= most)) {
            return true;
        }
        if (plan instanceof DataSourceV2ScanRelation scan) {
            return scan.stats().rowCount().exists(rows -> rows.doubleValue() <= most);
        }
        boolean addsNoRows = plan instanceof Project
                || plan instanceof Filter
                || plan instanceof Aggregate
                || plan instanceof Sort
                || plan instanceof Window;
        return addsNoRows && hasAtMost(most, plan.children().head());
    }

    long count();

    Iterable<InternalRow> inOrder();

    @Override
    void close();

    record Collected(List<InternalRow> inOrder) implements Rows {
        @Override
        public long count() {
            return inOrder.size();
        }

        @Override
        public void close() {}
    }
}

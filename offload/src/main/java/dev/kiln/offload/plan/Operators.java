package dev.kiln.offload.plan;

import dev.kiln.offload.expression.Offloaded;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.Window;

/** The rules for operators, each with the class of operator that it takes and what the manual says of it. */
public final class Operators {
    private record Entry<R>(R rule, Class<? extends LogicalPlan> kind, String names, String limits) {}

    private static final List<Entry<OperatorRule>> WITH_ONE_INPUT = List.of(
            new Entry<>(
                    new FilterRule(),
                    Filter.class,
                    "`WHERE`, `HAVING`",
                    "Spark applies the conditions that have no translation"),
            new Entry<>(
                    new ProjectRule(),
                    Project.class,
                    "`SELECT`",
                    "Spark computes the functions that have no translation. Not from a scan of a user-defined type"),
            new Entry<>(
                    new AggregateRule(),
                    Aggregate.class,
                    "`GROUP BY`, `DISTINCT`, `window`, `session_window`",
                    "`session_window` when the rows of each key are within one task"),
            new Entry<>(
                    new ExpandRule(),
                    Expand.class,
                    "`ROLLUP`, `CUBE`, `GROUPING SETS`",
                    "Up to " + ExpandRule.MAX_COPIES + " sets"),
            new Entry<>(
                    new WindowRule(), Window.class, "`OVER`", "When each partition of the window is within one task"),
            new Entry<>(
                    new GenerateRule(),
                    Generate.class,
                    "`LATERAL VIEW`, `explode`, `posexplode`, `inline`, `stack` and their outer forms",
                    ""),
            new Entry<>(new SortRule(), Sort.class, "`ORDER BY`", "When one task makes the result"),
            new Entry<>(
                    new LimitRule(), GlobalLimit.class, "`LIMIT`, `ORDER BY ... LIMIT`", "`OFFSET` with a `LIMIT`"));
    private static final List<Entry<CombiningRule>> WITH_SEVERAL_INPUTS = List.of(
            new Entry<>(
                    new JoinRule(),
                    Join.class,
                    "Inner, cross, outer, semi and anti joins; `IN`, `NOT IN`, `EXISTS` and scalar subqueries; `INTERSECT`, `EXCEPT`",
                    "Between Kiln's tables and `VALUES`, up to " + JoinOrder.MAX_INPUTS
                            + " at a time. An uncorrelated scalar subquery may read anything. `NOT IN`, except on floating point"),
            new Entry<>(
                    new UnionRule(),
                    Union.class,
                    "`UNION`, `UNION ALL`",
                    "Up to " + UnionRule.MAX_BRANCHES + " branches, whose rows come in no fixed order"));

    static final List<OperatorRule> RULES =
            WITH_ONE_INPUT.stream().map(Entry::rule).toList();
    static final List<CombiningRule> COMBINING_RULES =
            WITH_SEVERAL_INPUTS.stream().map(Entry::rule).toList();

    private Operators() {}

    /** The classes of operator that have a rule. */
    public static List<Class<?>> supported() {
        return entries().<Class<?>>map(Entry::kind).toList();
    }

    public static List<Offloaded> coverage() {
        return entries()
                .map(entry -> new Offloaded(entry.names(), entry.limits()))
                .toList();
    }

    private static Stream<Entry<?>> entries() {
        return Stream.concat(WITH_ONE_INPUT.stream(), WITH_SEVERAL_INPUTS.stream());
    }
}

package dev.kiln.offload.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.Trees;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.engine.sql.Sql;
import dev.kiln.offload.expression.Parameters;
import dev.kiln.offload.placement.Placement;
import dev.kiln.offload.placement.Threads;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;

/** What a {@link MergeTreeExec} runs. Two are equal when they give the same rows: same tables, versions, parts and SQL. */
public final class EngineWork implements Serializable {
    private static final long serialVersionUID = 1L;

    private final String description;
    private final String sql;
    private final String notes;
    private final @Nullable String reason;
    private final int tasks;
    private final boolean brief;
    private final boolean mayStop;
    private final long maxRows;
    private final transient List<Object> identity;
    /** Spark sends plans to executors along with generated code, where this is not needed. */
    private final transient Launch launch;

    private final transient Share share;

    private EngineWork(Share share, Launch launch, @Nullable String reason, boolean isAnswer) {
        Pipeline pipeline = share.pipeline();
        this.share = share;
        Map<Integer, EngineInput> inputs = pipeline.placement().inputs();
        this.launch = launch;
        this.tasks = launch.planned().size();
        Query query = launch.fragment().query();
        boolean isSmallAnswer = isAnswer && tasks == 1 && launch.fragment().fewRows();
        // To hold a small answer costs nothing.
        this.mayStop = mayStop(query, pipeline.placement())
                || (isSmallAnswer && pipeline.placement().threads() != Threads.NEEDLESS);
        this.brief = tasks == 1 && (launch.fragment().fewRows() || (mayStop && isAnswer));
        this.maxRows = pipeline.rows();
        this.sql = Sql.of(launch.fragment().query());
        this.reason = reason;
        this.notes = inputs.values().stream()
                .map(scan -> scan.source().note())
                .filter(note -> !note.isEmpty())
                .distinct()
                .map(note -> " -- " + note)
                .collect(joining());
        this.description = inputs.entrySet().stream()
                        .map(input -> input.getValue().describeParts()
                                + (tasks > 1 && launch.division().replicates(input.getKey()) ? " in every task" : ""))
                        .collect(joining("; "))
                + ", "
                + (tasks == 1 ? "1 task" : tasks + " tasks" + launch.division().describe());
        // The conditions and the SQL between them decide which parts are read. The SQL does not tell tables of one name
        // apart, so they are listed in its order.
        this.identity = List.of(
                launch.fragment()
                        .query()
                        .withInner()
                        .flatMap(inner -> inner.from() instanceof Relation.Input input
                                ? Stream.of(requireNonNull(inputs.get(input.number())))
                                : Stream.empty())
                        .map(scan -> List.of(scan.source().identity(), scan.condition()))
                        .toList(),
                sql,
                description);
    }

    /** @param isAnswer whether its rows are the result of the query */
    static EngineWork of(Share share, @Nullable String reason, boolean isAnswer) {
        return new EngineWork(share, Launch.of(share), reason, isAnswer);
    }

    private static boolean mayStop(Query query, Placement placement) {
        boolean mayOutgrowMemory = query.holdsRows()
                && (query.joins() > 0
                        || !query.maySpill()
                        || query.contains(Expr.Over.class::isInstance)
                        || placement.isLarge());
        return mayOutgrowMemory
                || query.contains(Expr.Check.class::isInstance)
                || placement.inputs().values().stream().anyMatch(EngineInput::mayBeRefused);
    }

    public String sql() {
        return sql;
    }

    public int tasks() {
        return tasks;
    }

    /** Why the operator above stays in Spark. */
    public Optional<String> reason() {
        return Optional.ofNullable(reason);
    }

    /** Whether this is one task whose result is small or goes to the driver, for which batches and generated code cost more than they save. */
    boolean isBrief() {
        return brief;
    }

    /** Whether it may fail a check or meet the memory cap, so that Spark must be able to take over. */
    boolean mayStop() {
        return mayStop;
    }

    /** What the tables are called where their earlier queries are remembered. */
    List<String> tableIds() {
        return share.pipeline().placement().inputs().values().stream()
                .map(scan -> scan.source().id())
                .distinct()
                .sorted()
                .toList();
    }

    /** The same work for Spark, given the results of the subqueries. It prunes by no keys. */
    LogicalPlan forSpark(List<Expression> executed) {
        Map<Expr, Literal> results = launch.results(executed);
        LogicalPlan plain = Trees.mapUp(
                share.equivalent(),
                node -> node.mapExpressions(expression -> Catalyst.replace(
                        expression,
                        part -> KeyFilter.isOptional(part)
                                ? Optional.of(Literal.TrueLiteral())
                                : Parameters.of(part).map(results::get))));
        return Trees.project(share.pipeline().output(), plain);
    }

    String description() {
        return description + notes;
    }

    long maxRows() {
        return maxRows;
    }

    Launch launch() {
        return launch;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof EngineWork that && identity != null && identity.equals(that.identity));
    }

    @Override
    public int hashCode() {
        return sql.hashCode();
    }

    @Override
    public String toString() {
        return description + ": " + sql + notes
                + reason().map(text -> " -- " + text).orElse("");
    }
}

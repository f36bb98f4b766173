package dev.kiln.offload.plan;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Translator;
import dev.kiln.offload.expression.Value;
import dev.kiln.offload.placement.Placement;
import dev.kiln.offload.placement.Threads;
import dev.kiln.table.log.Part;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;

/**
 * The engine's query for a part of a plan, while it is being built from the scans upwards.
 *
 * @param query everything but the select list, which {@code columns} gives
 */
record Pipeline(Query query, Stage stage, Columns columns, Size size, Placement placement) {
    private static final int MAX_NESTING = 64;

    /** The last clause that the outermost {@code SELECT} has. */
    enum Stage {
        ROWS,
        GROUPED,
        /** Aggregated with no keys, to one row. */
        TOTALLED,
        /** With window functions, which a condition added here would come before. */
        WINDOWED,
        /** Sorted or limited. */
        LIMITED
    }

    static Pipeline of(int input, EngineInput scan, List<Attribute> output) {
        return new Pipeline(
                Query.from(scan.input(input)),
                Stage.ROWS,
                Columns.ofScan(input, scan, output),
                Size.exactly(Part.totalRows(scan.parts())),
                Placement.ofScan(input, scan));
    }

    List<Attribute> output() {
        return columns.output();
    }

    Translator translator() {
        return new Translator(columns.values());
    }

    Value valueOf(Attribute attribute) {
        return columns.valueOf(attribute);
    }

    /** At most how many rows there are. */
    long rows() {
        return size.max();
    }

    boolean isOrdered() {
        return !query.orderBy().isEmpty();
    }

    /** The same rows with other columns. */
    Pipeline selecting(Columns others) {
        return new Pipeline(query, stage, others, size, placement);
    }

    Pipeline selecting(List<? extends NamedExpression> definitions, List<Value> computed) {
        return selecting(columns.redefined(definitions, computed));
    }

    Pipeline keeping(AttributeSet needed) {
        return selecting(columns.keeping(needed));
    }

    Pipeline with(Query changed, Stage reached, Size rows) {
        return new Pipeline(changed, reached, columns, rows, placement);
    }

    Pipeline placed(Placement other) {
        return new Pipeline(query, stage, columns, size, other);
    }

    Pipeline withThreads(Threads verdict) {
        return placed(placement.withThreads(verdict));
    }

    Pipeline choosingArbitrarily() {
        return placed(placement.choosingArbitrarily());
    }

    /** Has rows with equal keys, or with no keys all rows, run in the same task; empty if the mode rules that out. */
    Optional<Pipeline> together(List<? extends Expression> keys) {
        return placement
                .together(keys.stream()
                        .flatMap(key -> columns.originOf(key).stream())
                        .collect(Collectors.toSet()))
                .map(this::placed);
    }

    /** The same rows as bare columns to which any clause can be added, by nesting the query if need be. */
    Pipeline opened() {
        return stage == Stage.ROWS
                        && columns.values().values().stream()
                                .allMatch(value -> value.expr().isTrivial())
                ? this
                : nested();
    }

    Pipeline nested() {
        Relation.Subquery inner = toSubquery();
        return new Pipeline(Query.from(inner), Stage.ROWS, columns.outside(inner), size, placement);
    }

    Relation.Subquery toSubquery() {
        return toSubquery(selectList());
    }

    Relation.Subquery toSubquery(List<Expr> select) {
        Relation.Subquery subquery = new Relation.Subquery(toQuery(select));
        Declined.unless(subquery.depth() <= MAX_NESTING, "the plan is too deep");
        return subquery;
    }

    Query toQuery() {
        return toQuery(selectList());
    }

    private List<Expr> selectList() {
        return output().stream().map(attribute -> valueOf(attribute).expr()).toList();
    }

    /** Selecting nothing would mean every column, and a total without an aggregate would mean every row. */
    private Query toQuery(List<Expr> select) {
        return query.select(
                select.isEmpty() ? List.of(stage == Stage.TOTALLED ? Expr.call("count") : Literals.TRUE) : select);
    }
}

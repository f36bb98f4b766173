package dev.kiln.engine.sql;

import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One {@code SELECT}. An empty {@code select} means every column; {@code where} holds conjuncts. */
public record Query(
        Relation from,
        List<Expr> select,
        List<Expr> where,
        List<Expr> groupBy,
        List<Order> orderBy,
        @Nullable Long limit,
        long offset)
        implements Serializable {
    public Query {
        select = List.copyOf(select);
        where = List.copyOf(where);
        groupBy = List.copyOf(groupBy);
        orderBy = List.copyOf(orderBy);
    }

    public record Order(Expr key, boolean ascending, boolean nullsFirst) implements Serializable {
        Order mapKey(UnaryOperator<Expr> rewrite) {
            return new Order(rewrite.apply(key), ascending, nullsFirst);
        }
    }

    public static Query from(Relation source) {
        return new Query(source, List.of(), List.of(), List.of(), List.of(), null, 0);
    }

    Query reading(Relation source) {
        return new Query(source, select, where, groupBy, orderBy, limit, offset);
    }

    public Query select(List<Expr> columns) {
        return new Query(from, columns, where, groupBy, orderBy, limit, offset);
    }

    /** Adds conditions to those already there. */
    public Query where(List<Expr> conjuncts) {
        List<Expr> all = Stream.concat(where.stream(), conjuncts.stream()).toList();
        return new Query(from, select, all, groupBy, orderBy, limit, offset);
    }

    public Query groupBy(List<Expr> keys) {
        return new Query(from, select, where, keys, orderBy, limit, offset);
    }

    public Query orderBy(List<Order> keys) {
        return new Query(from, select, where, groupBy, keys, limit, offset);
    }

    public Query limit(long rows) {
        return new Query(from, select, where, groupBy, orderBy, limit == null ? rows : Math.min(limit, rows), offset);
    }

    /** Without the first rows of those that its limit leaves. */
    public Query skipping(long rows) {
        long left = Objects.requireNonNull(limit) - rows;
        return new Query(from, select, where, groupBy, orderBy, Math.max(0, left), offset + rows);
    }

    /** Replaces each {@link Relation.Input} by the source and the conditions of the query for its number. */
    public Query bind(IntFunction<Query> inputs) {
        return mapQueries(query -> {
            if (!(query.from instanceof Relation.Input input)) {
                return query;
            }
            Query rows = inputs.apply(input.number());
            return query.reading(rows.from).where(rows.where).withHintsOnTables();
        });
    }

    /** The engine moves a filter into the branches of a union, but not a hint. */
    Query withHintsOnTables() {
        if (!(from instanceof Relation.UnionAll union)) {
            return this;
        }
        List<Expr> hints = where.stream().filter(Expr.Hint.class::isInstance).toList();
        List<Expr> filters =
                where.stream().filter(term -> !(term instanceof Expr.Hint)).toList();
        return new Query(
                union.mapQueries(branch -> branch.where(hints)), select, filters, groupBy, orderBy, limit, offset);
    }

    /** Rewrites this query and all those within it, the innermost first. */
    public Query mapQueries(UnaryOperator<Query> change) {
        return rewrite(leaf -> leaf, change);
    }

    /** Replaces leaves of expressions, such as parameters, at every depth. */
    public Query replace(Map<Expr, Expr> replacements) {
        return rewrite(
                node -> node.arguments().isEmpty() ? replacements.getOrDefault(node, node) : node, query -> query);
    }

    /** Rewrites every node of every expression, at any depth, from the leaves upwards. */
    public Query transform(UnaryOperator<Expr> change) {
        return rewrite(change, query -> query);
    }

    /** This query and all those within it. */
    public Stream<Query> withInner() {
        Stream<Query> inner =
                Stream.concat(from.queries().stream(), expressions().flatMap(Query::nestedIn));
        return Stream.concat(Stream.of(this), inner.flatMap(Query::withInner));
    }

    public long joins() {
        return withInner().filter(inner -> inner.from instanceof Relation.Join).count();
    }

    /** Whether the engine may write to temporary files while it runs this. */
    public boolean maySpill() {
        return joins() > 0
                || withInner().anyMatch(inner -> !inner.groupBy.isEmpty() || !inner.orderBy.isEmpty())
                || contains(expr -> expr instanceof Expr.Over);
    }

    /** Whether the memory that it needs grows with its input. */
    public boolean holdsRows() {
        return maySpill()
                || contains(expr ->
                        expr instanceof Expr.Call call && call.function().matches("group(Uniq)?Array.*|uniqExact"));
    }

    /** Whether the test holds for any part of an expression, at any depth. */
    public boolean contains(Predicate<Expr> test) {
        return withInner().flatMap(Query::expressions).anyMatch(expr -> expr.contains(test));
    }

    /** The names of the columns and aliases that are used, at any depth. */
    public Set<String> columnNames() {
        return withInner().flatMap(Query::expressions).flatMap(Query::namesIn).collect(Collectors.toSet());
    }

    private static Stream<String> namesIn(Expr expr) {
        return expr instanceof Expr.ColumnRef column
                ? Stream.of(column.name())
                : expr.arguments().stream().flatMap(Query::namesIn);
    }

    /** Those of this query itself, and not of the queries within it. */
    public Stream<Expr> expressions() {
        Stream<Expr> on = from instanceof Relation.Join join ? Stream.of(join.on()) : Stream.empty();
        return Stream.of(
                        select.stream(),
                        on,
                        where.stream(),
                        groupBy.stream(),
                        orderBy.stream().map(Order::key))
                .flatMap(some -> some);
    }

    private static Stream<Query> nestedIn(Expr expr) {
        if (expr instanceof Expr.Hint hint) {
            return nestedIn(hint.condition());
        }
        return expr instanceof Expr.Nested nested
                ? Stream.of(nested.query())
                : expr.arguments().stream().flatMap(Query::nestedIn);
    }

    /** Rewrites the nodes of expressions and then each query, from the innermost outwards. */
    private Query rewrite(UnaryOperator<Expr> nodes, UnaryOperator<Query> queries) {
        UnaryOperator<Expr> each = expr -> rewrite(expr, nodes, queries);
        Relation source = from.mapQueries(inner -> inner.rewrite(nodes, queries));
        return queries.apply(new Query(
                source instanceof Relation.Join join
                        ? new Relation.Join(
                                join.kind(), join.probe(), join.build(), each.apply(join.on()), join.likelyBuildRows())
                        : source,
                select.stream().map(each).toList(),
                where.stream().map(each).toList(),
                groupBy.stream().map(each).toList(),
                orderBy.stream().map(order -> order.mapKey(each)).toList(),
                limit,
                offset));
    }

    private static Expr rewrite(Expr expr, UnaryOperator<Expr> nodes, UnaryOperator<Query> queries) {
        if (expr instanceof Expr.Nested nested) {
            return new Expr.Nested(nested.query().rewrite(nodes, queries));
        }
        if (expr instanceof Expr.Hint hint) {
            // Only the queries in it may change.
            return nodes.apply(new Expr.Hint(hint.condition()
                    .transform(part -> part instanceof Expr.Nested ? rewrite(part, nodes, queries) : part)));
        }
        return nodes.apply(expr.mapArguments(argument -> rewrite(argument, nodes, queries)));
    }
}

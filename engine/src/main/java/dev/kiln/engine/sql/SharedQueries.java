package dev.kiln.engine.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds the aggregates that a query has several times, as it has a CTE once Spark has written it into each use. The engine
 * fails where one such query reads another, or a condition does, so those stay as they are.
 *
 * @param shared in the order of their numbers
 */
record SharedQueries(List<Query> shared, Query main) {
    private static final Set<JoinKind> FILTERING =
            Set.of(JoinKind.INNER, JoinKind.RIGHT, JoinKind.LEFT_SEMI, JoinKind.RIGHT_SEMI, JoinKind.RIGHT_ANTI);

    static SharedQueries in(Query query) {
        Map<Query, Long> uses =
                subqueries(query).filter(inner -> !inner.groupBy().isEmpty()).count() < 2
                        ? Map.of()
                        : subqueries(query)
                                .filter(SharedQueries::isWorthHolding)
                                .collect(Collectors.groupingBy(inner -> inner, Collectors.counting()));
        List<Query> shared = new ArrayList<>();
        Query main = uses.values().stream().allMatch(count -> count == 1) ? query : sharing(query, uses, shared);
        return new SharedQueries(shared, main);
    }

    private static Query sharing(Query query, Map<Query, Long> uses, List<Query> shared) {
        if (uses.getOrDefault(query, 0L) < 2) {
            return query.reading(query.from()
                    .mapQueries(inner -> isFilteredByKeys(inner, query.from()) ? inner : sharing(inner, uses, shared)));
        }
        if (!shared.contains(query)) {
            shared.add(query);
        }
        Relation.Subquery body = new Relation.Subquery(query);
        return Query.from(new Relation.Shared(shared.indexOf(query)))
                .select(IntStream.range(0, query.select().size())
                        .mapToObj(body::column)
                        .toList());
    }

    /** Its rows are no more than the groups that it held anyway. */
    private static boolean isWorthHolding(Query query) {
        return !query.select().isEmpty()
                && query.withInner().allMatch(inner -> inner.orderBy().isEmpty())
                && isOfGroups(query);
    }

    private static boolean isOfGroups(Query query) {
        return !query.groupBy().isEmpty()
                || (query.from() instanceof Relation.Subquery inner && isOfGroups(inner.query()));
    }

    private static Stream<Query> subqueries(Query query) {
        return query.from().queries().stream()
                .filter(inner -> !isFilteredByKeys(inner, query.from()))
                .flatMap(inner -> Stream.concat(Stream.of(inner), subqueries(inner)));
    }

    /** The engine applies the other side's keys below such an aggregate, which saves more than sharing it would. */
    private static boolean isFilteredByKeys(Query side, Relation source) {
        return source instanceof Relation.Join join
                && side.equals(join.probe().query())
                && FILTERING.contains(join.kind())
                && isOfGroups(side)
                && !side.contains(Expr.Over.class::isInstance);
    }
}

package dev.kiln.offload.fallback;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.scan.Fragment;
import dev.kiln.bridge.vector.ResultColumn;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.engine.sql.Sql;
import dev.kiln.offload.expression.Doubts;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * Strings for which checks fail, by the reason of the check. Spark reads these few, and the query gets their values as
 * constants, so that one malformed document does not take all the others out of the engine.
 */
record OddValues(Map<String, Set<UTF8String>> byReason) {
    static final OddValues NONE = new OddValues(Map.of());

    private static final int MAX_VALUES = 10_000;
    private static final int MAX_BYTES = 2 << 20;

    /** The checks of one argument in a query, which one pass over its rows serves. */
    private record Search(Query query, Expr argument) {}

    int count() {
        return byReason.values().stream().mapToInt(Set::size).sum();
    }

    long bytes() {
        return byReason.values().stream()
                .flatMap(Set::stream)
                .mapToLong(UTF8String::numBytes)
                .sum();
    }

    /** Whether they are few enough to spell out in a query. */
    boolean areFew() {
        return count() <= MAX_VALUES && bytes() <= MAX_BYTES;
    }

    OddValues plus(OddValues others) {
        Map<String, Set<UTF8String>> all = new HashMap<>(byReason);
        others.byReason.forEach((reason, values) -> all.merge(
                reason,
                values,
                (ours, theirs) -> Stream.concat(ours.stream(), theirs.stream()).collect(Collectors.toSet())));
        return new OddValues(all);
    }

    /** The query, with a value in the place of each check's doubt about these strings. */
    Query settle(Query query) {
        return byReason.isEmpty()
                ? query
                : query.transform(node -> node instanceof Expr.Check check && check.appeal() != null
                        ? settle(check, check.appeal())
                        : node);
    }

    /** Finds the strings that fail the checks of a reason. Empty if the engine cannot, or they are many. */
    static Optional<OddValues> search(EngineJob job, String reason) {
        Map<Search, List<Expr>> doubts = new LinkedHashMap<>();
        job.fragment()
                .query()
                .withInner()
                .forEach(query -> query.expressions().flatMap(Expr::nodes).forEach(node -> {
                    if (node instanceof Expr.Check check && check.reason().equals(reason) && Doubts.canAppeal(check)) {
                        doubts.computeIfAbsent(
                                        new Search(
                                                query,
                                                requireNonNull(check.appeal()).argument()),
                                        search -> new ArrayList<>())
                                .add(check.closed(check.doubt()));
                    }
                }));
        OddValues found = NONE;
        for (Map.Entry<Search, List<Expr>> each : doubts.entrySet()) {
            List<InternalRow> rows = job.running(finding(each.getKey(), each.getValue(), job.fragment()))
                    .collect()
                    .result();
            if (rows == null) {
                return Optional.empty();
            }
            found = found.plus(new OddValues(Map.of(
                    reason,
                    rows.stream()
                            .filter(row -> !row.isNullAt(0))
                            .map(row -> row.getUTF8String(0))
                            .collect(Collectors.toSet()))));
            if (!found.areFew()) {
                return Optional.empty();
            }
        }
        return Optional.of(found);
    }

    private static Fragment finding(Search search, List<Expr> doubts, Fragment fragment) {
        // A longer string would be too much anyway, and is never found by its start.
        Expr text = Expr.call("substring", search.argument(), Literals.number(1), Literals.number(MAX_BYTES + 1L));
        List<Expr> conditions = search.query().where().stream()
                .filter(term -> !term.contains(Expr.Check.class::isInstance))
                .toList();
        Relation.Subquery doubtful =
                new Relation.Subquery(Query.from(search.query().from())
                        .where(conditions)
                        .where(List.of(Expr.or(doubts.stream().distinct().toList())))
                        .select(List.of(text)));
        Query distinct = Query.from(doubtful)
                .select(List.of(doubtful.column(0)))
                .groupBy(List.of(doubtful.column(0)))
                .limit(MAX_VALUES + 1L);
        return new Fragment(
                fragment.inputs(),
                distinct.transform(node -> node instanceof Expr.Check check ? check.closed(check.value()) : node),
                List.of(new ResultColumn(DataTypes.StringType, true)),
                true,
                false);
    }

    private Expr settle(Expr.Check check, Expr.Check.Appeal appeal) {
        List<Expr> strings = new ArrayList<>();
        List<Expr> values = new ArrayList<>();
        for (UTF8String string : new TreeSet<>(byReason.getOrDefault(check.reason(), Set.of()))) {
            appeal.referee().valueFor(string.getBytes()).ifPresent(value -> {
                strings.add(Literals.string(string.getBytes()));
                values.add(value);
            });
        }
        if (strings.isEmpty()) {
            return check;
        }
        Expr positions = Expr.call("range", Literals.number(1), Literals.number(strings.size() + 1L));
        Expr position = Expr.call(
                        "transform",
                        Expr.call("assumeNotNull", appeal.variable()),
                        constant(strings),
                        positions,
                        Literals.number(0))
                .infix("*", Expr.call("isNotNull", appeal.variable()));
        Expr isOrdinary = position.infix("=", Literals.number(0));
        // In a branch, what the value and the doubt have in common would be computed twice.
        Expr both = Expr.call("array", Expr.call("arrayElement", constant(values), position), check.value());
        return check.with(
                Expr.call("arrayElement", both, isOrdinary.infix("+", Literals.number(1))),
                Expr.call("bitAnd", Expr.call("ifNull", check.doubt(), Literals.FALSE), isOrdinary));
    }

    private static Expr constant(List<Expr> elements) {
        return new Expr.Constant(Sql.of(new Expr.Call("array", elements)));
    }
}

package dev.kiln.engine.sql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.partitioningBy;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Hides conditions from the engine's index analysis, which is wrong about some of what it takes to be monotonic or
 * constant. It sees only {@link Expr.Hint}s. The rest goes inside {@code identity}, one conjunct at a time, so that the
 * engine can still move each to {@code PREWHERE}.
 */
final class Conditions {
    private static final String OPAQUE = "identity";

    /** A list is a call with no name. */
    private static final Set<String> PLAIN_IN_HINTS = Set.of("", OPAQUE, "isNull", "isNotNull");

    private Conditions() {}

    /** The conjuncts of a {@code WHERE}. One that is also a hint is spelt once, and serves as both. */
    static List<Expr> where(List<Expr> conjuncts, Relation from) {
        Set<Expr> hints = conjuncts.stream()
                .flatMap(term -> term instanceof Expr.Hint hint ? adapted(hint, from).stream() : Stream.empty())
                .collect(toCollection(LinkedHashSet::new));
        List<Expr> terms = new ArrayList<>();
        conjuncts.stream()
                .filter(term -> !(term instanceof Expr.Hint))
                .flatMap(Conditions::conjunctsOf)
                .forEachOrdered(term -> terms.add(hints.remove(term) ? term : opaque(term)));
        // Within indexHint, the engine does not know a key that is an expression. Every row that is wanted passes a
        // hint.
        List<Expr> ofExpressions = hints.stream()
                .filter(hint -> hint.contains(Conditions::isComputedKey))
                .toList();
        terms.addAll(ofExpressions);
        ofExpressions.forEach(hints::remove);
        if (!hints.isEmpty()) {
            terms.add(Expr.call("indexHint", Expr.and(List.copyOf(hints))));
        }
        return terms;
    }

    /** The engine must see how the sides are compared, but would turn a test of one side into a filter of its scan. */
    static Expr on(Relation.Join join) {
        Set<Expr> ofProbe = columnsOf(join.probe());
        Set<Expr> ofBuild = columnsOf(join.build());
        return Expr.and(conjunctsOf(join.on())
                .map(term -> names(term, ofProbe) && names(term, ofBuild) ? term : opaque(term))
                .toList());
    }

    /** The engine's reader of Parquet applies each conjunct in a step of its own, and loses what two of them share. */
    static List<Expr> inOneStep(List<Expr> conjuncts) {
        Map<Boolean, List<Expr>> byOpacity = conjuncts.stream()
                .collect(partitioningBy(term ->
                        term instanceof Expr.Call call && call.function().equals(OPAQUE)));
        List<Expr> hidden = requireNonNull(byOpacity.get(true));
        return hidden.size() < 2
                ? conjuncts
                : Stream.concat(requireNonNull(byOpacity.get(false)).stream(), Stream.of(opaque(Expr.and(hidden))))
                        .toList();
    }

    private static Optional<Expr> adapted(Expr.Hint hint, Relation from) {
        Optional<Expr> condition = Optional.of(hint.condition());
        if (from instanceof Relation.EngineTable table) {
            for (FormerType former : table.formerTypes()) {
                condition = condition.flatMap(former::respell);
            }
        }
        return condition;
    }

    private static boolean isComputedKey(Expr part) {
        return part instanceof Expr.Call call && !PLAIN_IN_HINTS.contains(call.function());
    }

    private static Expr opaque(Expr condition) {
        return Expr.call(OPAQUE, condition);
    }

    private static Stream<Expr> conjunctsOf(Expr condition) {
        return condition instanceof Expr.Infix infix && infix.operator().equals("AND")
                ? infix.arguments().stream().flatMap(Conditions::conjunctsOf)
                : Stream.of(condition).filter(term -> !term.equals(Literals.TRUE));
    }

    private static boolean names(Expr term, Set<Expr> columns) {
        return term.contains(part -> part instanceof Expr.ColumnRef && columns.contains(part));
    }

    private static Set<Expr> columnsOf(Relation.Subquery side) {
        return IntStream.range(0, side.query().select().size())
                .mapToObj(side::column)
                .collect(toSet());
    }
}

package dev.kiln.table.condition;

import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.TableShape.IndexKind;
import dev.kiln.table.definition.Keys;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.ValueStats;
import dev.kiln.table.types.ScalarValues;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Vets a condition for the engine's index analysis. What is left compares indexed columns with constants of their own
 * type, and has no function, negation, NULL, NaN or constant branch. Every row that passes the condition passes it.
 */
public final class Hints {
    private static final int MAX_COMPARISONS = 5_000;
    private static final int MAX_DEPTH = 100;

    private final Map<TableColumn, Expr> indexed;
    private final Function<TableColumn, Optional<ValueStats>> measure;
    private final Map<TableColumn, Optional<ValueStats>> stats = new HashMap<>();

    private Hints(Map<TableColumn, Expr> indexed, Function<TableColumn, Optional<ValueStats>> measure) {
        this.indexed = indexed;
        this.measure = measure;
    }

    /** Conjuncts for a read of these parts, whose rows will be filtered by the condition. */
    public static List<Expr> forParts(Condition condition, Keys keys, List<Part> parts) {
        Map<TableColumn, Expr> bare = references(keys.orderBy());
        Map<TableColumn, Expr> ofSets = new HashMap<>();
        keys.indexes()
                .forEach((kind, columns) -> columns.stream()
                        .filter(column -> kind != IndexKind.TOKEN)
                        .forEach(column -> (kind == IndexKind.SET ? ofSets : bare)
                                .put(column, kind.keyForHints(column.reference()))));
        Stream<Expr> comparisons = Stream.of(bare, ofSets)
                .filter(indexed -> !indexed.isEmpty())
                .flatMap(indexed -> new Hints(indexed, column -> Part.statsOf(column, parts)).of(condition));
        return Stream.concat(
                        comparisons,
                        new TokenHints(keys.tokenized()).of(condition).<Expr>map(Expr.Hint::new))
                .toList();
    }

    /** The same for files that have bounds of their own for these columns. */
    public static List<Expr> forFiles(Condition condition, Collection<TableColumn> columns) {
        return new Hints(references(columns), column -> Optional.empty())
                .of(condition)
                .toList();
    }

    private static Map<TableColumn, Expr> references(Collection<TableColumn> columns) {
        Map<TableColumn, Expr> references = new HashMap<>();
        columns.forEach(column -> references.put(column, column.reference()));
        return references;
    }

    private Stream<Expr> of(Condition condition) {
        Expr hint = spell(condition, 0);
        if (hint.equals(Literals.FALSE)) {
            return Stream.of(hint);
        }
        return operands(hint, "AND")
                .filter(term -> !term.equals(Literals.TRUE) && comparisonsIn(term) <= MAX_COMPARISONS)
                .limit(MAX_COMPARISONS)
                .map(Expr.Hint::new);
    }

    /** What cannot be vetted becomes {@code true}. */
    private Expr spell(Condition condition, int depth) {
        if (depth > MAX_DEPTH) {
            return Literals.TRUE;
        }
        if (condition instanceof Condition.All all) {
            List<Expr> terms = spell(all.terms(), depth, "AND", Literals.TRUE);
            return terms.contains(Literals.FALSE) ? Literals.FALSE : Expr.and(terms);
        }
        if (condition instanceof Condition.Any any) {
            return list(any).orElseGet(() -> {
                List<Expr> terms = spell(any.terms(), depth, "OR", Literals.FALSE);
                return terms.contains(Literals.TRUE) ? Literals.TRUE : Expr.or(terms);
            });
        }
        if (condition instanceof Condition.IsNull test) {
            return nullTest(test);
        }
        return condition instanceof Condition.Compare compare ? comparison(compare) : Literals.TRUE;
    }

    private List<Expr> spell(List<Condition> terms, int depth, String connective, Expr neutral) {
        return terms.stream()
                .flatMap(term -> operands(spell(term, depth + 1), connective))
                .filter(term -> !term.equals(neutral))
                .toList();
    }

    /** Alternative values of one column, as {@code IN}. */
    private Optional<Expr> list(Condition.Any any) {
        if (any.terms().size() < 2 || !(any.terms().get(0) instanceof Condition.Compare first)) {
            return Optional.empty();
        }
        TableColumn column = first.column();
        Expr key = indexed.get(column);
        if (key == null || StoredTypes.isFloating(column.type())) {
            return Optional.empty();
        }
        List<Object> values = new ArrayList<>();
        for (Condition term : any.terms()) {
            if (!(term instanceof Condition.Compare compare
                    && compare.comparison() == Comparison.EQUAL
                    && compare.column().equals(column))) {
                return Optional.empty();
            }
            values.add(compare.value());
        }
        return Optional.of(
                ScalarValues.areTooLongToSpell(values.stream())
                        ? Literals.TRUE
                        : key.in(values.stream()
                                .map(value -> ScalarValues.literal(value, column.type()))
                                .toList()));
    }

    private Expr nullTest(Condition.IsNull test) {
        TableColumn column = test.column();
        Expr key = indexed.get(column);
        if (key == null) {
            return Literals.TRUE;
        }
        if (!column.nullable()
                || statsOf(column).filter(known -> known.nulls() == 0).isPresent()) {
            return test.wanted() ? Literals.FALSE : Literals.TRUE;
        }
        return Expr.call(test.wanted() ? "isNull" : "isNotNull", key);
    }

    private Expr comparison(Condition.Compare compare) {
        TableColumn column = compare.column();
        Expr key = indexed.get(column);
        if (key == null || ScalarValues.areTooLongToSpell(Stream.of(compare.value()))) {
            return Literals.TRUE;
        }
        Expr constant = ScalarValues.literal(compare.value(), column.type());
        if (StoredTypes.isFloating(column.type())) {
            double number = ((Number) compare.value()).doubleValue();
            // The engine's bounds leave NaN out, and the log has bounds only where there is none.
            if (Double.isNaN(number)
                    || statsOf(column).filter(ValueStats::hasBounds).isEmpty()) {
                return Literals.TRUE;
            }
            // A Bloom filter tells the two zeros apart.
            if (number == 0 && compare.comparison() == Comparison.EQUAL) {
                return Expr.and(List.of(
                        Comparison.GREATER_OR_EQUAL.of(key, constant), Comparison.LESS_OR_EQUAL.of(key, constant)));
            }
        }
        return compare.comparison().of(key, constant);
    }

    private Optional<ValueStats> statsOf(TableColumn column) {
        return stats.computeIfAbsent(column, measure);
    }

    private static Stream<Expr> operands(Expr expr, String connective) {
        return isJoinedBy(expr, connective) ? expr.arguments().stream() : Stream.of(expr);
    }

    private static int comparisonsIn(Expr expr) {
        return isJoinedBy(expr, "AND") || isJoinedBy(expr, "OR")
                ? expr.arguments().stream().mapToInt(Hints::comparisonsIn).sum()
                : 1;
    }

    private static boolean isJoinedBy(Expr expr, String connective) {
        return expr instanceof Expr.Infix infix && infix.operator().equals(connective);
    }
}

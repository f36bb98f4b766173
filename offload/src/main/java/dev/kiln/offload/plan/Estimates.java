package dev.kiln.offload.plan;

import dev.kiln.compat.Catalyst;
import dev.kiln.offload.placement.Origin;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.ValueStats;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.RLike;
import org.apache.spark.sql.catalyst.expressions.StringPredicate;
import org.apache.spark.sql.types.Decimal;
import org.jspecify.annotations.Nullable;

/** Guesses at numbers of rows, from the log's counts and bounds. A wrong guess costs time, never rows. */
record Estimates(Pipeline pipeline) {
    private static final double MATCHES_A_VALUE = 0.1;
    private static final double PASSES_A_TEST = 0.5;
    private static final double WITHIN_UNKNOWN_RANGE = 0.3;
    private static final int MAX_DEPTH = 8;
    /** In a table this small, a text that is looked for is taken to name one row. */
    private static final int LOOKUP_TABLE_ROWS = 1_000;

    /** The share of rows that pass. Bounds on one column are taken together, and other conjuncts as independent. */
    double selectivity(List<Expression> conjuncts) {
        return ofAll(conjuncts, 0);
    }

    /** How many groups there are. The keys from one table have no more combinations than that has rows. */
    double groups(List<? extends Expression> keys) {
        double rows = pipeline.size().likely();
        double combinations = keys.stream().collect(Collectors.groupingBy(this::inputOf)).values().stream()
                .mapToDouble(ofTable -> combinations(ofTable, Math.sqrt(rows)))
                .reduce(1, (a, b) -> a * b);
        return -combinations * Math.expm1(-rows / Math.max(1, combinations));
    }

    /**
     * How many values the keys of a join are drawn from. The values of the table that has fewer are taken to be among
     * the other's, and a filter of that other to pick from those first, as one of a calendar does.
     */
    static double keyDomain(Pipeline left, Pipeline right, List<JoinKey> keys) {
        Estimates ofLeft = new Estimates(left);
        Estimates ofRight = new Estimates(right);
        Map<List<Integer>, List<JoinKey>> byTables = keys.stream()
                .collect(Collectors.groupingBy(
                        key -> List.of(ofLeft.inputOf(key.left()), ofRight.inputOf(key.right()))));
        double domain = 1;
        for (List<JoinKey> between : byTables.values()) {
            // A key of which nothing is known is taken to be unique.
            double onLeft =
                    ofLeft.combinations(between.stream().map(JoinKey::left).toList(), Double.MAX_VALUE);
            double onRight =
                    ofRight.combinations(between.stream().map(JoinKey::right).toList(), Double.MAX_VALUE);
            double present = Math.max(
                    Math.min(onLeft, left.size().likely()),
                    Math.min(onRight, right.size().likely()));
            double values = Math.max(Math.min(onLeft, onRight), present);
            // Several keys together are seldom independent: they are likely to name a row of the smaller table.
            JoinKey any = between.get(0);
            domain *= Math.max(
                    1,
                    between.size() == 1
                            ? values
                            : Math.min(values, Math.min(ofLeft.tableRows(any.left()), ofRight.tableRows(any.right()))));
        }
        return domain;
    }

    /** Of columns of one table, in all of its rows. */
    private double combinations(List<? extends Expression> columns, double valuesIfUnknown) {
        return Math.min(
                tableRows(columns.get(0)),
                columns.stream()
                        .mapToDouble(column -> distinct(column).orElse(valuesIfUnknown))
                        .reduce(1, (a, b) -> a * b));
    }

    private double ofAll(List<Expression> conjuncts, int depth) {
        Map<Origin, Double> withinBounds = new HashMap<>();
        double share = 1;
        for (Expression conjunct : conjuncts) {
            Optional<Map.Entry<Origin, Double>> bounded = bound(conjunct);
            if (bounded.isPresent()) {
                withinBounds.merge(
                        bounded.get().getKey(), bounded.get().getValue(), (a, b) -> Math.max(a + b - 1, a * b / 100));
            } else {
                share *= ofOne(conjunct, depth);
            }
        }
        return withinBounds.values().stream().reduce(share, (a, b) -> a * b);
    }

    private double ofOne(Expression test, int depth) {
        if (depth > MAX_DEPTH) {
            return PASSES_A_TEST;
        }
        if (test instanceof Or) {
            return Math.min(
                    1,
                    Catalyst.operands(test, Or.class).stream()
                            .mapToDouble(term -> ofAll(Catalyst.operands(term, And.class), depth + 1))
                            .sum());
        }
        if (test instanceof Not not) {
            return Math.max(MATCHES_A_VALUE, 1 - ofAll(Catalyst.operands(not.child(), And.class), depth + 1));
        }
        if (test instanceof EqualTo || test instanceof EqualNullSafe) {
            return matching(
                    test.children().head().foldable()
                            ? test.children().last()
                            : test.children().head(),
                    1);
        }
        if (test instanceof In in) {
            return matching(in.value(), in.list().size());
        }
        if (test instanceof InSet in) {
            return matching(in.child(), in.hset().size());
        }
        if (test instanceof IsNull
                || test instanceof StringPredicate
                || test instanceof Like
                || test instanceof RLike) {
            return MATCHES_A_VALUE;
        }
        if (test instanceof BinaryComparison) {
            // A bound on a computed column, as in HAVING, usually picks outliers.
            boolean computed = test.children().head() instanceof Attribute column
                    && originOf(column).isEmpty();
            return computed ? MATCHES_A_VALUE : WITHIN_UNKNOWN_RANGE;
        }
        return test instanceof IsNotNull ? 1 : PASSES_A_TEST;
    }

    private double matching(Expression column, int values) {
        double rows = Math.max(1, tableRows(column));
        double distinct = distinct(column).orElse(rows <= LOOKUP_TABLE_ROWS ? rows : 1 / MATCHES_A_VALUE);
        return Math.min(1, values / Math.min(distinct, rows));
    }

    /** The share of a column's range on the right side of a constant. */
    private Optional<Map.Entry<Origin, Double>> bound(Expression test) {
        boolean less = test instanceof LessThan || test instanceof LessThanOrEqual;
        if (!(less || test instanceof GreaterThan || test instanceof GreaterThanOrEqual)
                || !(test.children().last() instanceof Literal constant)) {
            return Optional.empty();
        }
        return pipeline.columns().originOf(test.children().head()).flatMap(origin -> {
            ValueStats stats = Part.statsOf(
                            origin.column(), pipeline.placement().scanOf(origin).parts())
                    .orElse(ValueStats.NO_ROWS);
            double below =
                    (number(constant.value()) - number(stats.min())) / (number(stats.max()) - number(stats.min()));
            return Double.isFinite(below)
                    ? Optional.of(Map.entry(origin, Math.max(1e-6, Math.min(1, less ? below : 1 - below))))
                    : Optional.empty();
        });
    }

    OptionalDouble distinct(Expression column) {
        return originOf(column)
                .map(origin -> pipeline.placement().scanOf(origin).distinct(origin.column()))
                .orElseGet(OptionalDouble::empty);
    }

    private double tableRows(Expression column) {
        return originOf(column)
                .map(origin -> (double) pipeline.placement().scanOf(origin).sourceRows())
                .orElse(pipeline.size().likely());
    }

    private int inputOf(Expression column) {
        return originOf(column).map(Origin::input).orElse(-1);
    }

    private Optional<Origin> originOf(Expression column) {
        return pipeline.columns().originOf(column instanceof Cast cast ? cast.child() : column);
    }

    private static double number(@Nullable Object value) {
        return value instanceof Number number
                ? number.doubleValue()
                : value instanceof Decimal decimal ? decimal.toDouble() : Double.NaN;
    }
}

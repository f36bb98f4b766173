package dev.kiln.views.rewrite;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.condition.Comparison;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.PartMatcher;
import dev.kiln.table.definition.Keys;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.ValueStats;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Guesses from the log how many rows a scan reads, after its conditions have pruned parts and granules. A wrong guess costs time, never rows. */
final class RowsToRead {
    /** The least that the engine reads of a part. */
    static final int GRANULE = 8192;

    /** Of a column whose bounds do not say how many values it has. */
    private static final double GUESSED_VALUES = 100;

    private static final double GUESSED_SHARE_OF_RANGE = 0.5;
    private static final double GUESSED_SHARE_BY_INDEX = 0.1;

    private final TableDefinition definition;
    private final AttributeSet columns;

    private RowsToRead(TableDefinition definition, AttributeSet columns) {
        this.definition = definition;
        this.columns = columns;
    }

    /** {@code conditions} are in normal form. Those that are not on the relation's columns count for nothing. */
    static double of(PinnedTable table, LogicalPlan relation, List<Expression> conditions) {
        RowsToRead guess = new RowsToRead(table.definition(), relation.outputSet());
        Condition.All all =
                new Condition.All(conditions.stream().map(guess::condition).toList());
        PartMatcher matcher = new PartMatcher(table.definition(), all);
        return table.snapshot().parts().stream()
                .filter(matcher::mayMatch)
                .mapToDouble(part -> Math.min(
                        (double) part.rows(), Math.max(GRANULE, (double) part.rows() * guess.shareOf(part, all))))
                .sum();
    }

    private double shareOf(Part part, Condition.All condition) {
        double share = 1;
        Keys keys = definition.keys();
        for (TableColumn column : keys.primaryKey().isEmpty() ? keys.orderBy() : keys.primaryKey()) {
            ValueStats stats = Objects.requireNonNullElse(part.statsOf(column), ValueStats.NO_ROWS);
            Optional<Integer> picked =
                    PartMatcher.possibleValues(condition, column).map(List::size);
            if (picked.isEmpty()) {
                share *= shareOfRange(column, stats, condition);
                break;
            }
            share *= Math.min(1, picked.get() / stats.span().orElse(GUESSED_VALUES));
        }
        boolean indexed = keys.indexes().values().stream()
                .flatMap(List::stream)
                .anyMatch(
                        column -> PartMatcher.possibleValues(condition, column).isPresent());
        return indexed ? Math.min(share, GUESSED_SHARE_BY_INDEX) : share;
    }

    private static double shareOfRange(TableColumn column, ValueStats stats, Condition.All condition) {
        double from = 0;
        double to = 1;
        double guessed = 1;
        for (Condition term : condition.terms()) {
            if (!(term instanceof Condition.Compare compare && compare.column().equals(column))) {
                continue;
            }
            if (stats.min() instanceof Number min
                    && stats.max() instanceof Number max
                    && compare.value() instanceof Number limit
                    && min.doubleValue() < max.doubleValue()
                    && Double.isFinite(limit.doubleValue())) {
                double at = (limit.doubleValue() - min.doubleValue()) / (max.doubleValue() - min.doubleValue());
                boolean lower = compare.comparison() == Comparison.GREATER
                        || compare.comparison() == Comparison.GREATER_OR_EQUAL;
                from = lower ? Math.max(from, at) : from;
                to = lower ? to : Math.min(to, at);
            } else {
                guessed *= GUESSED_SHARE_OF_RANGE;
            }
        }
        return Math.max(0, to - from) * guessed;
    }

    private Condition condition(Expression test) {
        if (test instanceof And || test instanceof Or) {
            List<Condition> terms = ScalaInterop.list(test.children()).stream()
                    .map(this::condition)
                    .toList();
            return test instanceof And ? new Condition.All(terms) : new Condition.Any(terms);
        }
        if (test instanceof In list) {
            return new Condition.Any(ScalaInterop.list(list.list()).stream()
                    .map(item -> condition(new EqualTo(list.value(), item)))
                    .toList());
        }
        Optional<Condition> known = Optional.empty();
        if (test instanceof IsNull || test instanceof IsNotNull) {
            known = column(test.children().head()).map(column -> new Condition.IsNull(column, test instanceof IsNull));
        } else if (test instanceof BinaryComparison comparison
                && comparison.right() instanceof Literal limit
                && limit.value() != null) {
            known = column(comparison.left())
                    .filter(column -> column.type().equals(limit.dataType()))
                    .flatMap(column -> Comparison.ofSymbol(comparison.symbol())
                            .map(kind -> new Condition.Compare(column, kind, limit.value())));
        }
        return known.orElseGet(Condition.Unknown::new);
    }

    private Optional<TableColumn> column(Expression operand) {
        return operand instanceof Attribute column && columns.contains(column)
                ? definition.findColumn(column.name()).filter(found -> StoredTypes.isScalar(found.type()))
                : Optional.empty();
    }
}

package dev.kiln.offload.plan;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.offload.placement.Origin;
import dev.kiln.table.condition.Comparison;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.ConditionSql;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.types.ScalarValues;
import dev.kiln.table.types.StoredTypes;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.DynamicPruning;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningExpression;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.InSubqueryExec;
import org.apache.spark.sql.types.DataType;

/**
 * The keys that the other side of a join in Spark turns out to have, which are known before the scan starts. Rows
 * with other keys would not match, so the scan may leave them out.
 */
record KeyFilter(Origin column, Expression source) {
    private static final int MAX_KEYS_FOR_PARTS = 1_000;
    private static final int MAX_KEYS_FOR_ROWS = 100_000;

    /** Whether a conjunct only spares a join some work, so that it may be left out. */
    static boolean isOptional(Expression conjunct) {
        return conjunct instanceof DynamicPruning || conjunct instanceof BloomFilterMightContain;
    }

    static boolean isAskedFor(LogicalPlan operator) {
        return operator.containsPattern(TreePattern.DYNAMIC_PRUNING_SUBQUERY())
                || operator.containsPattern(TreePattern.DYNAMIC_PRUNING_EXPRESSION());
    }

    /** Those of a filter that stands directly on a scan. */
    static List<KeyFilter> in(LogicalPlan operator, Pipeline input) {
        return ScanFilter.of(operator, input).stream()
                .flatMap(filter -> filter.conjuncts().stream())
                .filter(DynamicPruning.class::isInstance)
                .flatMap(source -> keyOf(source)
                        .flatMap(KeyFilter::columnOf)
                        .flatMap(input.columns()::originOf)
                        .map(column -> new KeyFilter(column, source))
                        .stream())
                .toList();
    }

    /** The column behind a key that is one, or is one widened. */
    static Optional<Expression> columnOf(Expression key) {
        boolean widened = key instanceof Cast cast
                && StoredTypes.isIntegral(key.dataType())
                && StoredTypes.isIntegral(cast.child().dataType())
                && key.dataType().defaultSize() >= cast.child().dataType().defaultSize();
        Expression column = widened ? key.children().head() : key;
        return column instanceof Attribute
                        && StoredTypes.isScalar(key.dataType())
                        && !StoredTypes.isFloating(key.dataType())
                ? Optional.of(column)
                : Optional.empty();
    }

    private static Optional<Expression> keyOf(Expression source) {
        Expression test = source instanceof DynamicPruningExpression wrapper ? wrapper.child() : source;
        return ScalaInterop.optional(test.children().headOption());
    }

    /** Takes {@link #source} as Spark has planned and run it. Empty if Spark found the keys not worth fetching. */
    Optional<Keys> keysIn(Expression executed) {
        Expression test = executed instanceof DynamicPruningExpression wrapper ? wrapper.child() : executed;
        Stream<?> found;
        if (test instanceof InSet known) {
            found = ScalaInterop.asJava(known.hset()).stream();
        } else if (test instanceof InSubqueryExec subquery && subquery.values().isDefined()) {
            found = Arrays.stream(subquery.values().get());
        } else {
            return Optional.empty();
        }
        DataType type = column.column().type();
        List<Object> values = found.filter(Objects::nonNull)
                // A key beyond the column's type becomes one that is within it, which only lets more rows pass.
                .map(value -> Catalyst.cast(
                                new Literal(value, test.children().head().dataType()), type)
                        .eval(null))
                .sorted(ScalarValues::compare)
                .toList();
        return Optional.of(new Keys(column.column(), values));
    }

    /** The values are in order. */
    record Keys(TableColumn column, List<Object> values) {
        Condition forParts() {
            return values.size() <= MAX_KEYS_FOR_PARTS ? each() : bounds();
        }

        /** The conjuncts for the scan's rows, with their hints. */
        List<Expr> forRows(EngineInput scan) {
            if (values.isEmpty()) {
                return List.of(Literals.FALSE);
            }
            boolean listed = values.size() <= MAX_KEYS_FOR_ROWS && !ScalarValues.areTooLongToSpell(values.stream());
            Expr filter = listed
                    ? column.reference()
                            .in(values.stream()
                                    .map(value -> ScalarValues.literal(value, column.type()))
                                    .toList())
                    : ConditionSql.forEngine(bounds(), List.of());
            return Stream.concat(Stream.of(filter), scan.hints(listed ? each() : bounds()).stream())
                    .toList();
        }

        private Condition each() {
            return new Condition.Any(values.stream()
                    .map(value -> Condition.equalTo(column, value))
                    .toList());
        }

        private Condition bounds() {
            return new Condition.All(List.of(
                    new Condition.Compare(column, Comparison.GREATER_OR_EQUAL, values.get(0)),
                    new Condition.Compare(column, Comparison.LESS_OR_EQUAL, values.get(values.size() - 1))));
        }
    }
}

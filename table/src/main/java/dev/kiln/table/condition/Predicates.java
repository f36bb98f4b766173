package dev.kiln.table.condition;

import dev.kiln.table.definition.KeyExpression;
import dev.kiln.table.definition.StructFields;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.types.StoredTypes;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.GeneralScalarExpression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Reads the predicates that Spark pushes to a table. */
public final class Predicates {
    private static final Condition UNKNOWN = new Condition.Unknown();

    private final TableDefinition definition;

    private final Map<List<String>, TableColumn> fields;
    private final boolean forScan;

    public Predicates(TableDefinition definition) {
        this(definition, Map.of(), false);
    }

    private Predicates(TableDefinition definition, Map<List<String>, TableColumn> fields, boolean forScan) {
        this.forScan = forScan;
        this.definition = definition;
        this.fields = fields;
    }

    /** Also reads tests of {@link StructFields} and of keys that are expressions, which only the engine and the log's bounds can apply. */
    public static Predicates forScans(TableDefinition definition) {
        return new Predicates(definition, StructFields.ofScans(definition), true);
    }

    public Condition allOf(Predicate... predicates) {
        return new Condition.All(Arrays.stream(predicates)
                .map(predicate -> convert(predicate, true))
                .toList());
    }

    /** The rows for which the expression has the value {@code wanted}, as against the other or NULL. */
    private Condition convert(Expression expression, boolean wanted) {
        if (!(expression instanceof Predicate predicate)) {
            return UNKNOWN;
        }
        List<Expression> children = List.of(predicate.children());
        return switch (predicate.name()) {
            case "ALWAYS_TRUE" -> Condition.always(wanted);
            case "ALWAYS_FALSE" -> Condition.always(!wanted);
            case "NOT" -> convert(children.get(0), !wanted);
            case "AND", "OR" ->
                join(predicate.name().equals("AND") == wanted, children.stream().map(child -> convert(child, wanted)));
            case "IS_NULL", "IS_NOT_NULL" ->
                column(children.get(0))
                        .<Condition>map(column ->
                                new Condition.IsNull(column, predicate.name().equals("IS_NULL") == wanted))
                        .orElse(UNKNOWN);
            case "IN" ->
                join(
                        !wanted,
                        children.stream()
                                .skip(1)
                                .map(item -> compare(children.get(0), Comparison.EQUAL, item, wanted)));
            case "<=>" -> equalOrBothNull(children.get(0), children.get(1), wanted);
            case "STARTS_WITH" -> wanted ? startsWith(children.get(0), children.get(1)) : UNKNOWN;
            case "ENDS_WITH" -> wanted ? resembles(children.get(0), children.get(1), "") : UNKNOWN;
            case "CONTAINS" ->
                wanted ? resembles(children.get(0), children.get(1), Condition.Resembles.ANYTHING) : UNKNOWN;
            default ->
                Comparison.ofSymbol(predicate.name())
                        .map(comparison -> compare(children.get(0), comparison, children.get(1), wanted))
                        .orElse(UNKNOWN);
        };
    }

    private Condition compare(Expression left, Comparison comparison, Expression right, boolean wanted) {
        if (left instanceof Literal && !(right instanceof Literal)) {
            return compare(right, comparison.mirrored(), left, wanted);
        }
        return withConstant(
                left,
                right,
                (column, value) -> value == null
                        ? Condition.always(false)
                        : new Condition.Compare(column, wanted ? comparison : comparison.negated(), value));
    }

    private Condition equalOrBothNull(Expression left, Expression right, boolean wanted) {
        if (left instanceof Literal && !(right instanceof Literal)) {
            return equalOrBothNull(right, left, wanted);
        }
        return withConstant(left, right, (column, value) -> {
            if (wanted) {
                return Condition.equalTo(column, value);
            }
            return value == null
                    ? new Condition.IsNull(column, false)
                    : new Condition.Any(List.of(
                            new Condition.IsNull(column, true),
                            new Condition.Compare(column, Comparison.NOT_EQUAL, value)));
        });
    }

    private Condition startsWith(Expression left, Expression right) {
        return withConstant(left, right, (column, value) -> {
            if (!(value instanceof UTF8String prefix)) {
                return UNKNOWN;
            }
            Condition range = Condition.startsWith(column, prefix);
            return isTokenized(column)
                    ? new Condition.All(
                            List.of(range, new Condition.Resembles(column, prefix + Condition.Resembles.ANYTHING)))
                    : range;
        });
    }

    /** For a string that has the constant after any characters, and then {@code rest}. */
    private Condition resembles(Expression left, Expression right, String rest) {
        TableColumn column = column(left).filter(this::isTokenized).orElse(null);
        if (column == null
                || !(right instanceof Literal<?> constant
                        && constant.value() instanceof UTF8String text
                        && constant.dataType().equals(column.type()))) {
            return UNKNOWN;
        }
        String pattern = Condition.Resembles.ANYTHING + text + rest;
        return isLower(left) ? Condition.Resembles.lowered(column, pattern) : new Condition.Resembles(column, pattern);
    }

    private boolean isTokenized(TableColumn column) {
        return forScan && definition.keys().tokenized().contains(column);
    }

    private static boolean isLower(Expression expression) {
        return expression instanceof GeneralScalarExpression call && call.name().equals("LOWER");
    }

    private static boolean isAscii(@Nullable Object value) {
        return value == null || value.toString().matches("\\p{ASCII}*");
    }

    private Condition withConstant(
            Expression left, Expression right, BiFunction<TableColumn, @Nullable Object, Condition> test) {
        Optional<TableColumn> column = column(left);
        return column.isPresent()
                        && right instanceof Literal<?> constant
                        && constant.dataType().equals(column.get().type())
                        && (!isLower(left) || isAscii(constant.value()))
                ? test.apply(column.get(), constant.value())
                : UNKNOWN;
    }

    private Optional<TableColumn> column(Expression expression) {
        if (isLower(expression) && forScan && KeyExpression.lowerIsPlain()) {
            return column(expression.children()[0])
                    .map(KeyExpression::lowerOf)
                    .filter(definition.keys().computed()::contains);
        }
        if (!(expression instanceof NamedReference reference)) {
            return Optional.empty();
        }
        String[] path = reference.fieldNames();
        return path.length == 1
                ? definition.findColumn(path[0]).filter(column -> StoredTypes.isScalar(column.type()))
                : Optional.ofNullable(fields.get(List.of(path)));
    }

    private static Condition join(boolean all, Stream<Condition> terms) {
        return all ? new Condition.All(terms.toList()) : new Condition.Any(terms.toList());
    }
}

package dev.kiln.offload.implication;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkTypes;
import dev.kiln.offload.expression.Declined;
import dev.kiln.table.condition.Comparison;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.definition.KeyExpression;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.ValueStats;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Finds a condition on stored columns that every row passes if it passes a filter. Others may pass it too. */
public final class Implications {
    private static final Condition UNKNOWN = new Condition.Unknown();
    private static final int MAX_DEPTH = 64;

    /** A longer {@code NOT IN} costs more to analyze than it is likely to save. */
    private static final int MAX_EXCLUDED = 32;

    private final Function<Attribute, Optional<TableColumn>> columns;
    private final Function<TableColumn, Optional<ValueStats>> stats;

    /**
     * @param columns the stored column behind an attribute, with the same values, if anything is to be said of it
     * @param stats bounds on the rows in question, as {@link Part#statsOf} gives them
     */
    public Implications(
            Function<Attribute, Optional<TableColumn>> columns, Function<TableColumn, Optional<ValueStats>> stats) {
        this.columns = columns;
        this.stats = stats;
    }

    public Condition of(List<Expression> conjuncts) {
        return new Condition.All(
                conjuncts.stream().map(term -> where(term, true, 0)).toList());
    }

    /** For the rows where the test has the value {@code wanted}, as against the other or NULL. */
    private Condition where(Expression test, boolean wanted, int depth) {
        if (depth > MAX_DEPTH) {
            return UNKNOWN;
        }
        if (test instanceof Not not) {
            return where(not.child(), !wanted, depth + 1);
        }
        if (test instanceof And || test instanceof Or) {
            List<Condition> terms = Catalyst.operands(test, test.getClass()).stream()
                    .map(term -> where(term, wanted, depth + 1))
                    .toList();
            return (test instanceof And) == wanted ? new Condition.All(terms) : new Condition.Any(terms);
        }
        return orUnknown(() -> atom(test, wanted));
    }

    private Condition atom(Expression test, boolean wanted) {
        if (!SparkTypes.areKnownIn(test)) {
            return UNKNOWN;
        }
        if (test.foldable()) {
            return Condition.always(Evaluation.ofConstant(test).equals(Optional.of(wanted)));
        }
        if (test instanceof Attribute) {
            return Condition.equalTo(column(test), wanted);
        }
        if (test instanceof IsNull || test instanceof IsNotNull) {
            return new Condition.IsNull(column(test.children().head()), (test instanceof IsNull) == wanted);
        }
        if (test instanceof BinaryComparison comparison) {
            return comparing(comparison, wanted);
        }
        if (test instanceof In in) {
            return among(
                    in.value(), ScalaInterop.list(in.list()).stream().map(item -> constant(item, in.value())), wanted);
        }
        if (test instanceof InSet in) {
            return among(in.child(), ScalaInterop.asJava(in.hset()).stream(), wanted);
        }
        if (wanted && test instanceof Like like) {
            return new Condition.All(List.of(orUnknown(() -> startingWith(like)), orUnknown(() -> resembling(like))));
        }
        return wanted && test instanceof StartsWith ? startingWith(test) : UNKNOWN;
    }

    private static Condition orUnknown(Supplier<Condition> proof) {
        try {
            return proof.get();
        } catch (Declined unproved) {
            return UNKNOWN;
        }
    }

    /** An escaped character is taken for any, too. */
    private Condition resembling(Like like) {
        String pattern = String.valueOf(constant(like.right(), like.left()));
        String form = pattern.replaceAll(
                "(?s)" + Pattern.quote(String.valueOf(like.escapeChar())) + ".|[%_]", Condition.Resembles.ANYTHING);
        return like.left() instanceof Lower lower && KeyExpression.lowerIsPlain()
                ? Condition.Resembles.lowered(KeyExpression.lowerOf(column(lower.child())), form)
                : new Condition.Resembles(column(like.left()), form);
    }

    private Condition comparing(BinaryComparison test, boolean wanted) {
        boolean mirrored = test.left().foldable();
        Expression operand = mirrored ? test.right() : test.left();
        Object constant = constant(mirrored ? test.left() : test.right(), operand);
        if (test instanceof EqualNullSafe) {
            if (constant == null) {
                return new Condition.IsNull(column(operand), wanted);
            }
            return wanted ? compare(operand, Comparison.EQUAL, List.of(constant)) : UNKNOWN;
        }
        Comparison written = Comparison.ofSymbol(test.symbol()).orElseThrow(() -> new Declined("it is no comparison"));
        Comparison comparison = mirrored ? written.mirrored() : written;
        return constant == null
                ? Condition.always(false)
                : compare(operand, wanted ? comparison : comparison.negated(), List.of(constant));
    }

    private Condition among(Expression operand, Stream<@Nullable Object> items, boolean wanted) {
        List<Object> constants = items.filter(Objects::nonNull).toList();
        if (wanted) {
            return compare(operand, Comparison.EQUAL, constants);
        }
        // Spark's long lists tell the two zeros apart.
        return constants.size() > MAX_EXCLUDED || StoredTypes.isFloating(operand.dataType())
                ? UNKNOWN
                : new Condition.All(constants.stream()
                        .map(constant -> compare(operand, Comparison.NOT_EQUAL, List.of(constant)))
                        .toList());
    }

    /** For an operand that compares so with any of the constants. */
    private Condition compare(Expression operand, Comparison comparison, List<Object> constants) {
        if (operand instanceof Attribute) {
            TableColumn column = column(operand);
            List<Condition> terms = constants.stream()
                    .<Condition>map(constant -> new Condition.Compare(column, comparison, constant))
                    .toList();
            return terms.size() == 1 ? terms.get(0) : new Condition.Any(terms);
        }
        return inverseOf(operand, 0)
                .where(
                        comparison,
                        constants.stream()
                                .map(constant -> Ordinals.of(constant, operand.dataType()))
                                .toList());
    }

    private Inverse inverseOf(Expression value, int depth) {
        Declined.unless(Ordinals.existFor(value.dataType()) && depth < MAX_DEPTH, "it has no inverse");
        if (value instanceof Attribute) {
            TableColumn column = column(value);
            ValueStats known = stats.apply(column).orElse(ValueStats.NO_ROWS);
            if (known.min() == null || known.max() == null) {
                throw new Declined(column.name() + " has no bounds");
            }
            return Inverse.of(
                    column,
                    new OrdinalRange(Ordinals.of(known.min(), column.type()), Ordinals.of(known.max(), column.type())));
        }
        List<Expression> arguments = ScalaInterop.list(value.children());
        int[] varying = IntStream.range(0, arguments.size())
                .filter(index -> !arguments.get(index).foldable())
                .toArray();
        Declined.unless(varying.length == 1, "it is not a function of one column");
        Inverse inner = inverseOf(arguments.get(varying[0]), depth + 1);
        return inner.through(MonotonicRules.prove(value, varying[0], inner.image()));
    }

    private Condition startingWith(Expression test) {
        Expression operand = test.children().head();
        if (!(constant(test.children().last(), operand) instanceof UTF8String pattern)) {
            return UNKNOWN;
        }
        return Condition.startsWith(column(operand), test instanceof Like like ? prefixOf(pattern, like) : pattern);
    }

    /** The replacement character matches bytes that are not UTF-8 too. */
    private static UTF8String prefixOf(UTF8String pattern, Like like) {
        String text = pattern.toString();
        String special = "%_\uFFFD" + like.escapeChar();
        int length = 0;
        while (length < text.length() && special.indexOf(text.charAt(length)) < 0) {
            length++;
        }
        Declined.unless(length > 0, "the pattern has no prefix");
        return UTF8String.fromString(text.substring(0, length));
    }

    private static @Nullable Object constant(Expression constant, Expression operand) {
        Declined.unless(
                constant.foldable() && constant.dataType().equals(operand.dataType()),
                "it is not compared with a constant of its type");
        return Evaluation.ofConstant(constant).orElse(null);
    }

    private TableColumn column(Expression operand) {
        return (operand instanceof Attribute attribute ? columns.apply(attribute) : Optional.<TableColumn>empty())
                .filter(column -> StoredTypes.isScalar(operand.dataType()))
                .orElseThrow(() -> new Declined("it is not a stored column"));
    }
}

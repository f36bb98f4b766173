package dev.kiln.offload.expression;

import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.table.condition.Comparison;
import dev.kiln.table.types.ScalarValues;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.jspecify.annotations.Nullable;

/** Comparisons and {@code IN}. */
final class ComparisonRules {
    private static final Offloaded COMPARISONS = new Offloaded("`=`, `<>`, `<`, `<=`, `>`, `>=`, `<=>`, `BETWEEN`", "");
    private static final Offloaded IN = new Offloaded("`IN`", "For floating point, up to 10 values");

    static final List<ExpressionRule<?>> ALL = List.of(
            comparison(EqualTo.class, Comparison.EQUAL),
            comparison(LessThan.class, Comparison.LESS),
            comparison(LessThanOrEqual.class, Comparison.LESS_OR_EQUAL),
            comparison(GreaterThan.class, Comparison.GREATER),
            comparison(GreaterThanOrEqual.class, Comparison.GREATER_OR_EQUAL),
            rule(EqualNullSafe.class, ComparisonRules::equalOrBothNull, COMPARISONS),
            rule(In.class, ComparisonRules::in, IN),
            rule(InSet.class, ComparisonRules::inSet, IN));

    private ComparisonRules() {}

    private static <T extends BinaryComparison> ExpressionRule<T> comparison(Class<T> kind, Comparison comparison) {
        return ExpressionRule.binary(kind, (left, right) -> compare(left, comparison, right), COMPARISONS);
    }

    static Value compare(Value left, Comparison comparison, Value right) {
        if (StoredTypes.isNested(left.type())) {
            Expr keys = comparison.of(Ordering.keyOfPresent(left), Ordering.keyOfPresent(right));
            return NestedValues.nullWith(Value.truth(keys, false), left, right);
        }
        Declined.unless(left.scalar().type().equals(right.type()), "it compares values of different types");
        boolean careful = StoredTypes.isFloating(left.type())
                && (left.mayBeNaN()
                        || right.mayBeNaN()
                        || (comparison == Comparison.EQUAL && (isZero(left) || isZero(right))));
        return Value.truth(
                careful ? comparison.ofFloating(left.expr(), right.expr()) : comparison.of(left.expr(), right.expr()),
                left.nullable() || right.nullable());
    }

    private static boolean isZero(Value value) {
        return value.bounds().isWithin(Range.of(0, 0));
    }

    private static Value equalOrBothNull(EqualNullSafe test, Translator translator) {
        Value left = translator.translate(test.left());
        Value right = translator.translate(test.right());
        Value equal = compare(left, Comparison.EQUAL, right);
        Expr bothNull = Expr.and(List.of(left.isNull(), right.isNull()));
        return equal.nullable() ? Value.truth(Expr.call("ifNull", equal.expr(), bothNull), false) : equal;
    }

    private static Value in(In test, Translator translator) {
        Value operand = translator.translate(test.value()).scalar();
        List<Expression> items = ScalaInterop.list(test.list());
        Declined.unless(!items.isEmpty(), "it has an empty IN list");
        if (!StoredTypes.isFloating(operand.type()) && items.stream().allMatch(Literal.class::isInstance)) {
            return among(
                    operand,
                    items.stream().map(item -> ((Literal) item).value()).toList());
        }
        List<Value> tests = items.stream()
                .map(item -> compare(operand, Comparison.EQUAL, translator.translate(item)))
                .toList();
        return Value.truth(
                Expr.or(tests.stream().map(Value::expr).toList()),
                tests.stream().anyMatch(Value::nullable));
    }

    private static Value inSet(InSet test, Translator translator) {
        Value operand = translator.translate(test.child()).scalar();
        Declined.unless(!StoredTypes.isFloating(operand.type()), "Spark's long IN lists tell the two zeros apart");
        Declined.unless(test.hset().nonEmpty(), "it has an empty IN list");
        return among(operand, new ArrayList<>(ScalaInterop.asJava(test.hset())));
    }

    /** The engine ignores a NULL in the list, where SQL makes every miss NULL. */
    private static Value among(Value operand, List<@Nullable Object> constants) {
        Declined.unless(!ScalarValues.areTooLongToSpell(constants.stream()), "an IN list is too long");
        List<Expr> present = constants.stream()
                .filter(Objects::nonNull)
                .map(constant -> ScalarValues.literal(constant, operand.type()))
                .toList();
        List<Expr> tests = new ArrayList<>();
        if (!present.isEmpty()) {
            tests.add(operand.canonical().expr().in(present));
        }
        boolean hasNull = present.size() < constants.size();
        if (hasNull) {
            tests.add(Literals.nullOf(EngineType.Plain.BOOL));
        }
        return Value.truth(Expr.or(tests), hasNull || operand.nullable());
    }
}

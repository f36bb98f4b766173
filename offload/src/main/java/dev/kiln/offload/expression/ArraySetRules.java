package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;

import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.table.condition.Comparison;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.ArrayContains;
import org.apache.spark.sql.catalyst.expressions.ArrayDistinct;
import org.apache.spark.sql.catalyst.expressions.ArrayExcept;
import org.apache.spark.sql.catalyst.expressions.ArrayIntersect;
import org.apache.spark.sql.catalyst.expressions.ArrayPosition;
import org.apache.spark.sql.catalyst.expressions.ArrayRemove;
import org.apache.spark.sql.catalyst.expressions.ArrayUnion;
import org.apache.spark.sql.catalyst.expressions.ArraysOverlap;
import org.apache.spark.sql.types.DataTypes;

/** Functions of arrays that go by which elements are equal. */
final class ArraySetRules {
    private static final Offloaded SEARCHES = new Offloaded("`array_contains`, `array_position`, `array_remove`", "");
    private static final Offloaded SETS = new Offloaded(
            "`array_distinct`, `array_union`, `array_intersect`, `array_except`, `arrays_overlap`",
            "Not of floating point");

    static final List<ExpressionRule<?>> ALL = List.of(
            ExpressionRule.binary(ArrayContains.class, ArraySetRules::contains, SEARCHES),
            ExpressionRule.binary(
                    ArrayPosition.class,
                    (array, wanted) -> NestedValues.nullWith(
                            Value.of(call("toInt64", position(array, wanted)), DataTypes.LongType, false)
                                    .withRange(Range.of(0, Integer.MAX_VALUE)),
                            array,
                            wanted),
                    SEARCHES),
            ExpressionRule.binary(
                    ArrayRemove.class,
                    (array, unwanted) -> NestedValues.withElements(
                            array,
                            Lambdas.over(
                                    "arrayFilter",
                                    NestedValues.content(array),
                                    element -> ConditionalRules.isNotTrue(equal(array, element, unwanted))),
                            unwanted),
                    SEARCHES),
            ExpressionRule.unary(ArrayDistinct.class, ArraySetRules::distinct, SETS),
            ExpressionRule.binary(
                    ArrayUnion.class, (left, right) -> distinct(ArrayRules.concat(List.of(left, right))), SETS),
            ExpressionRule.binary(
                    ArrayIntersect.class, (left, right) -> distinct(those(left, right, shared -> shared)), SETS),
            ExpressionRule.binary(
                    ArrayExcept.class,
                    (left, right) -> distinct(those(left, right, shared -> call("not", shared))),
                    SETS),
            ExpressionRule.binary(ArraysOverlap.class, ArraySetRules::overlap, SETS));

    private ArraySetRules() {}

    /** From 1, or 0 if there is none. Unspecified for NULL. */
    static Expr position(Value array, Value wanted) {
        Expr elements = NestedValues.content(array);
        return StoredTypes.isScalar(wanted.type()) && Ordering.hashesAlike(wanted.type())
                ? call("indexOf", elements, NestedValues.member(wanted))
                : Lambdas.over(
                        "arrayFirstIndex",
                        elements,
                        element -> call("ifNull", equal(array, element, wanted), Literals.FALSE));
    }

    private static Expr equal(Value array, Expr element, Value other) {
        return ComparisonRules.compare(NestedValues.element(array, element), Comparison.EQUAL, other)
                .expr();
    }

    private static Value contains(Value array, Value wanted) {
        return trueOrUnknown(position(array, wanted).infix(">", number(0)), ArrayRules.hasNull(array), array, wanted);
    }

    /** True where something is found, and otherwise NULL if a NULL might have been it. */
    static Value trueOrUnknown(Expr found, Expr metNull, Value... sources) {
        Value truth = Value.truth(found, false);
        return NestedValues.nullWith(
                metNull.equals(Literals.FALSE)
                        ? truth
                        : NestedValues.nullWhere(truth, Expr.and(List.of(metNull, call("not", found)))),
                sources);
    }

    private static Value distinct(Value array) {
        Expr firsts = call("arrayEnumerateUniq", keys(array));
        return NestedValues.withElements(
                array,
                Lambdas.over(
                        "arrayFilter",
                        NestedValues.content(array),
                        firsts,
                        (element, turn) -> turn.infix("=", number(1))));
    }

    /** The elements on the left that pass a test of whether the right has them too. NULL counts as a value. */
    private static Value those(Value left, Value right, UnaryOperator<Expr> test) {
        Expr others = keys(right);
        return NestedValues.withElements(
                left,
                Lambdas.over(
                        "arrayFilter",
                        NestedValues.content(left),
                        keys(left),
                        (element, key) -> test.apply(call("has", others, key))),
                right);
    }

    private static Value overlap(Value left, Value right) {
        Value shared = ArrayRules.unwrapped(those(left, right, found -> found));
        Expr found = Lambdas.over(
                "arrayExists",
                shared.expr(),
                element -> call("not", NestedValues.element(shared, element).isNull()));
        Expr metNull = Expr.and(List.of(
                call("notEmpty", NestedValues.content(left)),
                call("notEmpty", NestedValues.content(right)),
                Expr.or(List.of(ArrayRules.hasNull(left), ArrayRules.hasNull(right)))));
        return trueOrUnknown(found, metNull, left, right);
    }

    private static Expr keys(Value array) {
        Declined.unless(Ordering.hashesAlike(array.type()), "Spark's sets may tell the two zeros apart");
        return Lambdas.map(
                NestedValues.content(array), element -> Ordering.commonKey(NestedValues.element(array, element)));
    }
}

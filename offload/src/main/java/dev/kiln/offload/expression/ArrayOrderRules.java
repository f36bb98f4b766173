package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;
import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.engine.sql.Expr;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.ArrayMax;
import org.apache.spark.sql.catalyst.expressions.ArrayMin;
import org.apache.spark.sql.catalyst.expressions.ArraySort;
import org.apache.spark.sql.catalyst.expressions.ArraySort$;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.SortArray;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;

/** Functions that sort the elements of an array. */
final class ArrayOrderRules {
    private static final Offloaded ORDER =
            new Offloaded("`sort_array`, `array_sort`, `array_min`, `array_max`", "Without a comparator");

    static final List<ExpressionRule<?>> ALL = List.of(
            rule(SortArray.class, ArrayOrderRules::sort, ORDER),
            rule(ArraySort.class, ArrayOrderRules::sortNullsLast, ORDER),
            ExpressionRule.unary(ArrayMin.class, array -> extreme(array, "minOrNull", 1), ORDER),
            ExpressionRule.unary(ArrayMax.class, array -> extreme(array, "maxOrNull", -1), ORDER));

    private ArrayOrderRules() {}

    private static Value sort(SortArray sort, Translator translator) {
        Value array = translator.translate(sort.base());
        Expr ascending = sorted(array, Ordering::key);
        return NestedValues.withElements(
                array,
                Constants.flag(sort.ascendingOrder(), "the order") ? ascending : call("arrayReverse", ascending));
    }

    private static Value sortNullsLast(ArraySort sort, Translator translator) {
        LambdaFunction comparator = (LambdaFunction) sort.function();
        Declined.unless(isNatural(comparator), "array_sort with a comparator has no translation");
        Value array = translator.translate(sort.argument());
        return NestedValues.withElements(
                array, sorted(array, element -> call("tuple", element.isNull(), Ordering.key(element))));
    }

    /** Spark's optimizer takes the tests for NULL out of its own comparator where they are needless. */
    private static boolean isNatural(LambdaFunction comparator) {
        Expression left = (Expression) comparator.arguments().head();
        Expression right = (Expression) comparator.arguments().last();
        List<Expression> branches = new ArrayList<>(List.of(ArraySort$.MODULE$.comparator(left, right)));
        while (!left.nullable() && branches.size() < 4) {
            branches.add(((If) branches.get(branches.size() - 1)).falseValue());
        }
        return branches.stream().anyMatch(comparator.function()::semanticEquals);
    }

    private static Expr sorted(Value array, Function<Value, Expr> key) {
        ArrayType type = NestedValues.arrayType(array);
        Expr elements = NestedValues.content(array);
        return StoredTypes.isScalar(type.elementType()) && !type.containsNull()
                ? call("arraySort", elements)
                : Lambdas.over("arraySort", elements, element -> key.apply(NestedValues.element(array, element)));
    }

    private static Value extreme(Value array, String function, int end) {
        DataType type = NestedValues.arrayType(array).elementType();
        Value all = Value.of(NestedValues.contentOrEmpty(array), array.type(), false);
        if (StoredTypes.isScalar(type) && !StoredTypes.isFloating(type)) {
            return Value.of(call("arrayReduce", string(function), all.expr()), type, true);
        }
        Value present = all.withExpr(Lambdas.over(
                "arrayFilter",
                all.expr(),
                element -> call("not", NestedValues.element(all, element).isNull())));
        // Of equal elements, such as the two zeros, Spark takes the first.
        Expr order = Lambdas.over(
                "arraySort",
                present.expr(),
                call("arrayEnumerate", present.expr()),
                (element, position) -> call(
                        "tuple",
                        Ordering.keyOfPresent(NestedValues.element(all, element)),
                        call("toInt64", position).infix("*", number(end))));
        return NestedValues.at(present.withExpr(order), number(end));
    }
}

package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.string;
import static dev.kiln.offload.expression.ExpressionRule.rule;
import static java.util.Objects.requireNonNull;

import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.ArrayAggregate;
import org.apache.spark.sql.catalyst.expressions.ArrayExists;
import org.apache.spark.sql.catalyst.expressions.ArrayFilter;
import org.apache.spark.sql.catalyst.expressions.ArrayForAll;
import org.apache.spark.sql.catalyst.expressions.ArrayTransform;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.MapFilter;
import org.apache.spark.sql.catalyst.expressions.SimpleHigherOrderFunction;
import org.apache.spark.sql.catalyst.expressions.TransformKeys;
import org.apache.spark.sql.catalyst.expressions.TransformValues;
import org.apache.spark.sql.catalyst.expressions.ZipWith;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** Functions that take a lambda. */
final class LambdaRules {
    private static final Offloaded OF_ARRAYS = new Offloaded(
            "`transform`, `filter`, `exists`, `forall`, `aggregate`, `reduce`, `zip_with`, `array_compact`", "");
    private static final Offloaded OF_MAPS = new Offloaded(
            "`transform_keys`, `transform_values`, `map_filter`", "Keys that are scalar and not floating point");

    static final List<ExpressionRule<?>> ALL = List.of(
            rule(ArrayTransform.class, (call, translator) -> each(call, translator), OF_ARRAYS),
            rule(
                    ArrayFilter.class,
                    (call, translator) -> kept(translator.translate(call.argument()), each(call, translator)),
                    OF_ARRAYS),
            rule(
                    ArrayExists.class,
                    (call, translator) -> exists(each(call, translator), call.followThreeValuedLogic()),
                    OF_ARRAYS),
            rule(ArrayForAll.class, LambdaRules::forAll, OF_ARRAYS),
            rule(ArrayAggregate.class, LambdaRules::aggregate, OF_ARRAYS),
            rule(ZipWith.class, LambdaRules::zip, OF_ARRAYS),
            rule(
                    TransformKeys.class,
                    (call, translator) -> MapRules.of(
                            eachEntry(call, translator), NestedValues.values(translator.translate(call.argument()))),
                    OF_MAPS),
            rule(
                    TransformValues.class,
                    (call, translator) -> {
                        Value map = translator.translate(call.argument());
                        return NestedValues.nullWith(
                                NestedValues.mapOf(NestedValues.keys(map), eachEntry(call, translator)), map);
                    },
                    OF_MAPS),
            rule(
                    MapFilter.class,
                    (call, translator) -> {
                        Value map = translator.translate(call.argument());
                        Value tests = eachEntry(call, translator);
                        return NestedValues.nullWith(
                                NestedValues.mapOf(
                                        kept(NestedValues.keys(map), tests), kept(NestedValues.values(map), tests)),
                                map);
                    },
                    OF_MAPS));

    private LambdaRules() {}

    /** The lambda's value for each element, which it may take with its index. */
    private static Value each(SimpleHigherOrderFunction call, Translator translator) {
        Value array = translator.translate(call.argument());
        if (((LambdaFunction) call.function()).arguments().size() == 1) {
            return NestedValues.map(array, element -> translator.apply(call.function(), element));
        }
        return pairwise(array, NestedValues.indexes(array), call.function(), translator);
    }

    private static Value eachEntry(SimpleHigherOrderFunction call, Translator translator) {
        Value map = translator.translate(call.argument());
        return pairwise(NestedValues.keys(map), NestedValues.values(map), call.function(), translator);
    }

    /** Takes arrays of one length, and is NULL where the first is. */
    private static Value pairwise(Value left, Value right, Expression function, Translator translator) {
        AtomicReference<@Nullable Value> like = new AtomicReference<>();
        Expr results =
                Lambdas.over("arrayMap", NestedValues.content(left), NestedValues.content(right), (first, second) -> {
                    Value result = translator.apply(
                            function, NestedValues.element(left, first), NestedValues.element(right, second));
                    like.set(result);
                    return NestedValues.member(result);
                });
        return NestedValues.nullWith(NestedValues.arrayOf(results, requireNonNull(like.get())), left);
    }

    private static Value kept(Value array, Value tests) {
        return NestedValues.withElements(
                array,
                Lambdas.over(
                        "arrayFilter",
                        NestedValues.content(array),
                        NestedValues.content(tests),
                        (element, test) -> call("ifNull", test, Literals.FALSE)));
    }

    private static Value exists(Value tests, boolean nullIsUnknown) {
        Expr found =
                Lambdas.over("arrayExists", NestedValues.content(tests), test -> call("ifNull", test, Literals.FALSE));
        return ArraySetRules.trueOrUnknown(found, nullIsUnknown ? ArrayRules.hasNull(tests) : Literals.FALSE, tests);
    }

    private static Value forAll(ArrayForAll call, Translator translator) {
        Value fails =
                exists(NestedValues.map(each(call, translator), test -> test.withExpr(call("not", test.expr()))), true);
        return fails.withExpr(call("not", fails.expr()));
    }

    private static Value aggregate(ArrayAggregate call, Translator translator) {
        Value array = translator.translate(call.argument());
        Value start = translator.translate(call.zero());
        DataType type = start.type().asNullable();
        Expr exactType = string(StoredTypes.engineType(type, true).sql());
        Function<Value, Expr> exact =
                total -> call("CAST", NestedForms.conform(total, type, true).expr(), exactType);
        Expr folded = Lambdas.fold(
                NestedValues.content(array),
                exact.apply(start),
                (total, element) -> exact.apply(translator.apply(
                        call.merge(), Value.of(total, type, true), NestedValues.element(array, element))));
        return NestedValues.nullWith(
                Value.of(folded, type, true).sharing(total -> translator.apply(call.finish(), total)), array);
    }

    private static Value zip(ZipWith call, Translator translator) {
        Value left = translator.translate(call.left());
        Value right = translator.translate(call.right());
        List<Value> padded = ArrayRules.padded(List.of(left, right));
        return NestedValues.nullWith(pairwise(padded.get(0), padded.get(1), call.function(), translator), left, right);
    }
}

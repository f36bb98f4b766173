package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;
import static dev.kiln.engine.sql.Literals.number;
import static dev.kiln.engine.sql.Literals.string;
import static dev.kiln.offload.expression.ExpressionRule.rule;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.ArrayAppend;
import org.apache.spark.sql.catalyst.expressions.ArrayInsert;
import org.apache.spark.sql.catalyst.expressions.ArrayJoin;
import org.apache.spark.sql.catalyst.expressions.ArrayRepeat;
import org.apache.spark.sql.catalyst.expressions.ArraysZip;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.ElementAt;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Flatten;
import org.apache.spark.sql.catalyst.expressions.GetArrayItem;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Sequence;
import org.apache.spark.sql.catalyst.expressions.Size;
import org.apache.spark.sql.catalyst.expressions.Slice;
import org.apache.spark.sql.catalyst.expressions.StringSplitSQL;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.YearMonthIntervalType;

/** Functions of arrays that go by position. */
final class ArrayRules {
    private static final int MAX_MADE = 1_000_000;

    private static final Offloaded ACCESS = new Offloaded(
            "`array[i]`, `map[key]`, `get`, `element_at`, `try_element_at`, `size`, `array_size`, `slice`",
            "Maps whose keys are scalar and not floating point");
    private static final Offloaded MAKING = new Offloaded(
            "`array`, `concat`, `reverse`, `flatten`, `array_append`, `array_prepend`, `array_repeat`, `arrays_zip`",
            "");

    static final List<ExpressionRule<?>> ALL = List.of(
            rule(GetArrayItem.class, ArrayRules::item, ACCESS),
            rule(ElementAt.class, ArrayRules::elementAt, ACCESS),
            rule(Size.class, ArrayRules::size, ACCESS),
            rule(Slice.class, ArrayRules::slice, ACCESS),
            rule(
                    CreateArray.class,
                    (array, translator) -> array.children().isEmpty()
                            ? Value.constant(array.eval(null), array.dataType())
                            : of(translator.arguments(array)),
                    MAKING),
            ExpressionRule.unary(Flatten.class, ArrayRules::flatten, MAKING),
            rule(
                    ArrayAppend.class,
                    (append, translator) ->
                            extended(translator.translate(append.left()), translator.translate(append.right()), true),
                    MAKING),
            rule(ArrayInsert.class, ArrayRules::insert, MAKING),
            ExpressionRule.binary(ArrayRepeat.class, ArrayRules::repeat, MAKING),
            rule(ArraysZip.class, ArrayRules::zip, MAKING),
            rule(
                    Sequence.class,
                    ArrayRules::sequence,
                    new Offloaded("`sequence`", "Integers and dates, by a constant number of them")),
            rule(ArrayJoin.class, ArrayRules::join, new Offloaded("`array_join`", "Constant separators")));

    private ArrayRules() {}

    static Value of(List<Value> elements) {
        List<Value> alike = NestedForms.alike(elements);
        return NestedValues.arrayOf(
                new Expr.Call("array", alike.stream().map(NestedValues::member).toList()),
                alike.get(0).withNullable(alike.stream().anyMatch(Value::nullable)));
    }

    static Value concat(List<Value> arrays) {
        List<Value> contents =
                NestedForms.alike(arrays.stream().map(ArrayRules::unwrapped).toList());
        Value all = contents.get(0)
                .withExpr(new Expr.Call(
                        "arrayConcat", contents.stream().map(Value::expr).toList()));
        return NestedValues.nullWith(all, arrays.toArray(Value[]::new));
    }

    static Value reverse(Value array) {
        return NestedValues.withElements(array, call("arrayReverse", NestedValues.content(array)));
    }

    static Value unwrapped(Value nested) {
        return Value.of(NestedValues.content(nested), nested.type(), false);
    }

    /** An integer that may be an argument of the engine's functions of arrays, which take no NULL. */
    private static Expr orZero(Value integer) {
        return call("toInt64", call("ifNull", integer.expr(), number(0)));
    }

    private static Expr arePresent(Value... values) {
        return Expr.and(Stream.of(values)
                .filter(Value::nullable)
                .map(value -> call("not", value.isNull()))
                .toList());
    }

    private static Value item(GetArrayItem item, Translator translator) {
        Value index = translator.translate(item.ordinal());
        Expr position = call(
                "greatest",
                call("ifNull", call("toInt64", index.expr()), number(-1)).infix("+", number(1)),
                Whole.of(0).expr());
        Value array = translator.translate(item.child());
        return unlessPromised(at(array, index, position, item.failOnError()), item, array, index);
    }

    private static Value elementAt(ElementAt element, Translator translator) {
        if (element.left() instanceof StringSplitSQL split) {
            return RegexRules.splitPart(split, element.right(), translator);
        }
        Declined.unless(element.defaultValueOutOfBound().isEmpty(), "element_at with a default has no translation");
        Value collection = translator.translate(element.left());
        Value index = translator.translate(element.right());
        if (collection.type() instanceof MapType) {
            return MapRules.valueOf(collection, index);
        }
        Value found =
                unlessPromised(at(collection, index, orZero(index), element.failOnError()), element, collection, index);
        return index.mayBeZero()
                ? Doubts.raising(
                        found,
                        Expr.and(List.of(index.expr().infix("=", number(0)), arePresent(collection))),
                        "an array has no element 0")
                : found;
    }

    private static Value at(Value array, Value index, Expr position, boolean mustExist) {
        Value found = NestedValues.at(array, position);
        Expr isMissing = Expr.and(
                List.of(NestedValues.isBeyond(NestedValues.content(array), position), arePresent(array, index)));
        return mustExist ? Doubts.raising(found, isMissing, "an index is beyond its array") : found;
    }

    /** In ANSI mode Spark may take an element never to be NULL, though the array or the index is, and then fails. */
    private static Value unlessPromised(Value found, Expression call, Value array, Value index) {
        Expr arePresent = arePresent(array, index);
        return call.nullable() || arePresent.equals(Literals.TRUE)
                ? found
                : Doubts.raising(found, call("not", arePresent), "an array or its index is NULL");
    }

    private static Value size(Size size, Translator translator) {
        Value collection = translator.translate(size.child());

        Value length = Value.of(call("toInt32", NestedValues.length(collection)), DataTypes.IntegerType, false)
                .withRange(Range.of(0, Integer.MAX_VALUE));
        if (collection.nullable() && size.legacySizeOfNull()) {
            return length.withExpr(call(
                            "if", collection.isNull(), Literals.integer(-1, EngineType.Plain.INT32), length.expr()))
                    .withRange(Range.of(-1, Integer.MAX_VALUE));
        }
        return NestedValues.nullWith(length, collection);
    }

    private static Value slice(Slice slice, Translator translator) {
        Value array = translator.translate(slice.x());
        Value start = translator.translate(slice.start());
        Value count = translator.translate(slice.length());
        Expr elements = NestedValues.content(array);
        // The engine would count from before the start, where Spark gives nothing.
        Expr taken = start.bounds().min().signum() >= 0
                ? orZero(count)
                : orZero(count).infix("*", call("not", NestedValues.isBeyond(elements, orZero(start))));
        Value part = NestedValues.withElements(array, call("arraySlice", elements, orZero(start), taken), start, count);
        if (!start.mayBeZero()
                && count.bounds().min().signum() >= 0
                && start.bounds().plus(count.bounds()).fits(DataTypes.IntegerType)) {
            return part;
        }
        Expr isBad = Expr.or(List.of(
                start.expr().infix("=", number(0)), Doubts.outside(orZero(count), Range.of(0, Integer.MAX_VALUE / 2))));
        return Doubts.raising(
                part, Expr.and(List.of(isBad, arePresent(array, start, count))), "a slice has a bad start or length");
    }

    private static Value flatten(Value arrays) {
        Value inner = NestedValues.element(arrays, Literals.FALSE);
        Expr contents =
                NestedValues.map(unwrapped(arrays), ArrayRules::unwrapped).expr();
        // The engine's own function would go through every level, and does not look into a tuple.
        Expr flat = call(
                "tupleElement",
                call(
                        "arrayFlatten",
                        Lambdas.map(contents, each -> Lambdas.map(each, element -> call("tuple", element)))),
                number(1));
        Value all = Value.of(
                StoredTypes.isNested(NestedValues.arrayType(inner).elementType())
                        ? flat
                        : call("arrayFlatten", contents),
                inner.type(),
                false);
        return inner.nullable()
                ? NestedValues.nullWhere(all, Expr.or(List.of(arrays.isNull(), hasNull(arrays))))
                : NestedValues.nullWith(all, arrays);
    }

    static Expr hasNull(Value array) {
        return NestedValues.arrayType(array).containsNull()
                ? Lambdas.over(
                        "arrayExists",
                        NestedValues.content(array),
                        element -> NestedValues.element(array, element).isNull())
                : Literals.FALSE;
    }

    private static Value insert(ArrayInsert insert, Translator translator) {
        int position = Constants.integer(insert.posExpr(), "the position");
        Declined.unless(
                position == 1 || (position == -1 && !insert.legacyNegativeIndex()),
                "array_insert is translated only at the ends");
        return extended(
                translator.translate(insert.srcArrayExpr()), translator.translate(insert.itemExpr()), position < 0);
    }

    private static Value extended(Value array, Value element, boolean atEnd) {
        Value single = of(List.of(element));
        return concat(atEnd ? List.of(array, single) : List.of(single, array));
    }

    private static Value repeat(Value element, Value count) {
        Expr times = call("least", call("greatest", orZero(count), number(0)), number(MAX_MADE));
        Value repeated = NestedValues.nullWith(
                NestedValues.arrayOf(call("arrayWithConstant", times, NestedValues.member(element)), element), count);
        return Doubts.raising(
                repeated,
                Whole.of(count).max() <= MAX_MADE
                        ? Literals.FALSE
                        : count.expr().infix(">", number(MAX_MADE)),
                "an array is very long");
    }

    private static Value zip(ArraysZip zip, Translator translator) {
        List<Value> arrays = translator.arguments(zip);
        Declined.unless(!arrays.isEmpty(), "arrays_zip has no argument");
        List<Value> padded = padded(arrays);
        StructField[] fields = ((StructType) ((ArrayType) zip.dataType()).elementType()).fields();
        StructType entry = new StructType();
        for (int index = 0; index < fields.length; index++) {
            entry = entry.add(
                    fields[index].name(),
                    NestedValues.arrayType(padded.get(index)).elementType());
        }
        return NestedValues.nullWith(
                Value.of(
                        new Expr.Call(
                                "arrayZip", padded.stream().map(Value::expr).toList()),
                        new ArrayType(entry, false),
                        false),
                arrays.toArray(Value[]::new));
    }

    /** The arrays' contents, filled up with NULLs to one length. */
    static List<Value> padded(List<Value> arrays) {
        Expr longest = new Expr.Call(
                "greatest",
                arrays.stream()
                        .map(array -> call("length", NestedValues.content(array)))
                        .toList());
        return arrays.stream()
                .map(array -> NestedValues.map(unwrapped(array), NestedValues::nullable))
                .map(array -> array.withExpr(call("arrayResize", array.expr(), longest)))
                .toList();
    }

    private static Value sequence(Sequence sequence, Translator translator) {
        Value first = translator.translate(sequence.start());
        Value last = translator.translate(sequence.stop());
        boolean ofDates = first.type() instanceof DateType;
        Declined.unless(ofDates || StoredTypes.isIntegral(first.type()), "a sequence of timestamps has no translation");
        Whole start = Whole.of(first);
        Whole distance = Whole.of(last).minus(start);
        Expr step = ScalaInterop.optional(sequence.stepOpt())
                .map(given -> Whole.of(stepOf(given, ofDates ? Dates.MICROS_PER_DAY : 1))
                        .expr())
                .orElseGet(() -> call("if", distance.expr().infix("<", number(0)), number(-1), number(1)));
        Expr span = call("ifNull", distance.expr(), number(0));
        Expr steps = call("intDiv", span, step);
        Expr isBad = Expr.or(List.of(
                call("sign", span).infix("*", call("sign", step)).infix("<", number(0)),
                steps.infix(">", number(MAX_MADE))));
        Expr numbers = call("range", call("toUInt64", call("if", isBad, number(0), steps.infix("+", number(1)))));
        Value like = Value.of(Literals.FALSE, first.type(), false);
        Expr elements = Lambdas.map(
                numbers,
                index -> NestedValues.member(new Whole(
                                start.expr().infix("+", call("toInt64", index).infix("*", step)),
                                first.bounds().union(last.bounds()),
                                false)
                        .as(first.type())));
        return Doubts.raising(
                NestedValues.nullWith(NestedValues.arrayOf(elements, like), first, last),
                isBad,
                "a sequence is very long, or runs the wrong way");
    }

    private static long stepOf(Expression step, long unit) {
        if (step instanceof Literal literal
                && literal.value() instanceof Number length
                && !(step.dataType() instanceof YearMonthIntervalType)
                && length.longValue() != 0
                && length.longValue() % unit == 0) {
            return length.longValue() / unit;
        }
        throw new Declined("the step of a sequence is not a constant number, or of days");
    }

    private static Value join(ArrayJoin join, Translator translator) {
        Value array = translator.translate(join.array());
        Expr parts = ScalaInterop.optional(join.nullReplacement())
                .map(given -> string(Constants.text(given, "what stands for NULL")))
                .map(other -> Lambdas.map(NestedValues.content(array), part -> call("ifNull", part, other)))
                .orElseGet(() -> NestedValues.content(array));
        return NestedValues.nullWith(
                Value.of(
                        call("arrayStringConcat", parts, string(Constants.text(join.delimiter(), "the separator"))),
                        DataTypes.StringType,
                        false),
                array);
    }
}

package dev.kiln.offload.expression;

import static dev.kiln.engine.sql.Expr.call;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.Expr;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Explode;
import org.apache.spark.sql.catalyst.expressions.ExplodeBase;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Inline;
import org.apache.spark.sql.catalyst.expressions.JsonTuple;
import org.apache.spark.sql.catalyst.expressions.PosExplode;
import org.apache.spark.sql.catalyst.expressions.Stack;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Functions that give rows. */
public final class Generators {

    /**
     * @param row an expression with as many values for each row of the input as the function gives rows
     * @param columns makes the function's columns from such a value
     */
    public record Rows(Value row, Function<Value, List<Value>> columns) {}

    private Generators() {}

    public static Set<Class<?>> supported() {
        return Set.of(Explode.class, PosExplode.class, Inline.class, Stack.class, JsonTuple.class);
    }

    /** The columns of a function that gives one row for each row, if it is one. */
    public static Optional<List<Value>> ofOneRow(Expression generator, Translator translator) {
        return generator instanceof JsonTuple tuple
                ? Optional.of(JsonRules.tuple(tuple, translator))
                : Optional.empty();
    }

    /** @param outer whether it gives a row of NULLs where it would give none */
    public static Rows of(Expression generator, boolean outer, Translator translator) {
        Declined.unless(supported().contains(generator.getClass()), generator.prettyName() + " has no translation");
        Value collection = generator instanceof Stack stack
                ? stacked(stack, translator)
                : translator.translate(generator.children().head());
        boolean hasFields = !(generator instanceof ExplodeBase) || collection.type() instanceof MapType;
        Value elements = collection.type() instanceof MapType
                ? NestedValues.entries(NestedValues.mapOf(
                        orEmpty(NestedValues.keys(collection)), orEmpty(NestedValues.values(collection))))
                : orEmpty(collection);
        Function<Value, List<Value>> columns = element -> hasFields ? fieldsOf(element) : List.of(element);
        if (!(generator instanceof PosExplode)) {
            return new Rows(each(elements, outer), columns);
        }
        // Padding gives each field its default, so the fields must be nullable, and the pair need not be.
        UnaryOperator<Value> padding = array -> outer ? NestedValues.map(array, NestedValues::nullable) : array;
        Value padded = padding.apply(elements);
        ArrayType type = NestedValues.arrayType(padded);
        StructType numbered = new StructType()
                .add("position", DataTypes.IntegerType, outer)
                .add("element", type.elementType(), type.containsNull());
        Expr pairs =
                call("arrayZip", padding.apply(NestedValues.indexes(elements)).expr(), padded.expr());
        return new Rows(
                Value.of(call("arrayJoin", outer ? call("emptyArrayToSingle", pairs) : pairs), numbered, false),
                pair -> Stream.concat(
                                Stream.of(NestedValues.field(pair, 0).withRange(Range.of(0, Integer.MAX_VALUE))),
                                columns.apply(NestedValues.field(pair, 1)).stream())
                        .toList());
    }

    private static Value each(Value array, boolean outer) {
        if (!outer) {
            return NestedValues.element(array, call("arrayJoin", array.expr()));
        }
        Value padded = NestedValues.map(array, NestedValues::nullable);
        return NestedValues.element(padded, call("arrayJoin", call("emptyArrayToSingle", padded.expr())));
    }

    private static Value orEmpty(Value array) {
        return Value.of(NestedValues.contentOrEmpty(array), array.type(), false);
    }

    private static List<Value> fieldsOf(Value struct) {
        return IntStream.range(0, ((StructType) struct.type()).length())
                .mapToObj(index -> NestedValues.field(struct, index))
                .toList();
    }

    private static Value stacked(Stack stack, Translator translator) {
        List<Expression> arguments = ScalaInterop.list(stack.children());
        StructField[] fields = stack.elementSchema().fields();
        List<String> names = List.of(stack.elementSchema().fieldNames());
        return ArrayRules.of(IntStream.range(0, Constants.integer(arguments.get(0), "the number of rows"))
                .mapToObj(row -> NestedValues.struct(
                        names,
                        IntStream.range(0, fields.length)
                                .mapToObj(column -> {
                                    int index = 1 + row * fields.length + column;
                                    return index < arguments.size()
                                            ? translator.translate(arguments.get(index))
                                            : Value.constant(null, fields[column].dataType());
                                })
                                .toList()))
                .toList());
    }
}

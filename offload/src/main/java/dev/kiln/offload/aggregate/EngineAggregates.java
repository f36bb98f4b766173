package dev.kiln.offload.aggregate;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ExpressionNodes;
import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.offload.expression.ArithmeticRules;
import dev.kiln.offload.expression.DecimalRules;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Doubts;
import dev.kiln.offload.expression.NestedValues;
import dev.kiln.offload.expression.Offloaded;
import dev.kiln.offload.expression.Ordering;
import dev.kiln.offload.expression.Range;
import dev.kiln.offload.expression.Translator;
import dev.kiln.offload.expression.Value;
import dev.kiln.table.runtime.Cores;
import dev.kiln.table.types.StoredTypes;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.CheckOverflow;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.MaxMinBy;
import org.apache.spark.sql.catalyst.expressions.aggregate.RegrSXY;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.optimizer.NormalizeFloatingNumbers$;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.MapType;

/** Translates aggregate functions, over groups or over the frames of a window, and grouping keys. */
public final class EngineAggregates {
    private static final Range EXACT_AS_DOUBLE = Range.of(-(1L << 53), 1L << 53);

    /** Sums and moments of such numbers stay finite. */
    private static final Range MODERATE = new Range(new BigDecimal("-1e37"), new BigDecimal("1e37"));

    /** Allows for any rounding of a floating-point sum. */
    private static final Range ROUGHLY = Range.of(0, 2);

    /** Merging moments holds three numbers for each row of a group, and one group cannot spill. */
    private static final long MAX_MERGED_MOMENTS = 10_000_000;

    private final Translator translator;
    private final long maxRows;

    /** For no rows the engine would give zeros rather than NULL. */
    private final boolean mayBeEmpty;

    private final boolean mayUseThreads;

    /** Applies a call to a window's frame, if there is one. */
    private final UnaryOperator<Expr> over;

    /** The translator's columns have at most {@code maxRows} rows, and are {@code grouped} if there are keys. */
    public EngineAggregates(Translator translator, long maxRows, boolean grouped) {
        this(translator, maxRows, !grouped, maxRows >= Cores.FEWEST_ROWS_FOR_THREADS, UnaryOperator.identity());
    }

    EngineAggregates(
            Translator translator, long maxRows, boolean mayBeEmpty, boolean mayUseThreads, UnaryOperator<Expr> over) {
        this.mayUseThreads = mayUseThreads;
        this.translator = translator;
        this.maxRows = Math.max(1, maxRows);
        this.mayBeEmpty = mayBeEmpty;
        this.over = over;
    }

    /** The classes of Spark's aggregate functions that have a translation. */
    public static Set<Class<?>> supported() {
        return AggregateKind.ALL.stream()
                .map(AggregateKind::type)
                .filter(type -> type != MergedMoment.class)
                .collect(Collectors.toUnmodifiableSet());
    }

    /** What the manual lists. */
    public static List<Offloaded> coverage() {
        return Stream.concat(
                        AggregateKind.ALL.stream().map(AggregateKind::row),
                        Stream.of(Frequencies.ROW, Sketches.ROW, AggregateKind.MODIFIERS))
                .distinct()
                .toList();
    }

    /** Spark puts all NaNs in one group, and both zeros in another. */
    public Value key(Expression expression) {
        Value key = translator.translate(expression);
        if (StoredTypes.isNested(key.type())) {
            Declined.unless(!StoredTypes.contains(key.type(), MapType.class::isInstance), "it groups by a map");
            return Ordering.hashesAlike(key.type())
                    ? key
                    : translator.translate(NormalizeFloatingNumbers$.MODULE$.normalize(expression));
        }
        if (!StoredTypes.isFloating(key.type())) {
            return key;
        }
        Expr zero = floating(0, key);
        Expr plain = Expr.call("if", key.expr().infix("=", zero), zero, key.expr());
        return key.withExpr(
                key.mayBeNaN()
                        ? Expr.call("if", Expr.call("isNaN", key.expr()), floating(Double.NaN, key), plain)
                        : plain);
    }

    /** Takes one of the {@link AggregateStates}, or a whole function, which is declined unless the engine can also finish it. */
    public Value state(AggregateFunction state) {
        return AggregateKind.of(state).translate(state, this);
    }

    /** Whether the order of the rows decides how the value is rounded. */
    public boolean roundsByOrder(AggregateFunction function) {
        return AggregateKind.of(function).states(function).states().stream()
                .anyMatch(state -> (state instanceof RegrSXY moment
                                && smallIntegers(moment).isEmpty())
                        || state instanceof MergedMoment
                        || (state instanceof Sum sum
                                && sum.dataType() instanceof DoubleType
                                && wholeNumbers(sum.child()).isEmpty()
                                && !sumsExactly(translator.translate(sum.child()))));
    }

    Value finished(AggregateStates states) {
        Map<ExprId, Value> values = new HashMap<>();
        List<Expression> columns = new ArrayList<>();
        for (AggregateFunction state : states.states()) {
            Attribute column = Catalyst.alias(state, state.prettyName()).toAttribute();
            values.put(column.exprId(), state(state));
            columns.add(column);
        }
        return new Translator(values).translate(states.finish().apply(columns));
    }

    Value count(Count count) {
        List<Value> arguments = translator.arguments(count);
        List<Expr> nulls =
                arguments.stream().filter(Value::nullable).map(Value::isNull).toList();
        Value present = Value.of(
                nulls.isEmpty() ? Literals.TRUE : Expr.call("not", Expr.or(nulls)), DataTypes.BooleanType, false);
        Expr test = arguments.stream().reduce(present, Doubts::keeping).expr();
        Expr rows = test.equals(Literals.TRUE) ? plain("count") : plain("countIf", test);
        return Value.of(Expr.call("toInt64", rows), DataTypes.LongType, false)
                .withRange(Range.of(mayBeEmpty || !nulls.isEmpty() ? 0 : 1, maxRows));
    }

    Value sum(Sum sum) {
        DataType type = sum.dataType();
        Value term = translator.translate(sum.child());
        if (type instanceof DoubleType) {
            Expr total = wholeNumbers(sum.child())
                    .map(this::exactSum)
                    .orElseGet(() ->
                            sumsExactly(term) ? FixedPointSum.of(term, this::orNull) : orNull("sum", term.expr()));
            return Value.of(total, type, mayBeNull(term))
                    .withRange(isModerate(term) ? sums(term).times(ROUGHLY) : null);
        }
        if (type instanceof DecimalType decimal) {
            return decimalSum(term, decimal, !ExpressionNodes.modeOf(sum).equals(EvalMode.ANSI()));
        }
        Range range = sums(term);
        if (type instanceof LongType
                && (range.fits(type) || ExpressionNodes.modeOf(sum).equals(EvalMode.LEGACY()))) {
            Value total = Value.of(orNull("sum", term.expr()), type, mayBeNull(term));
            return range.fits(type) ? total.withRange(range) : total;
        }
        return ArithmeticRules.integer(
                orNull("sum", Expr.call("toInt128", term.expr())), type, range, mayBeNull(term), false);
    }

    Value average(Average average) {
        Value term = translator.translate(average.child());
        if (average.dataType() instanceof DecimalType type) {
            Value count = count(AggregateStates.count(average.child()));
            return DecimalRules.average(
                    sum(AggregateStates.sumOf(average)),
                    count,
                    term.bounds(),
                    type,
                    !average.evalMode().equals(EvalMode.ANSI()));
        }
        return finished(AggregateStates.ofAverage(average))
                .withNullable(mayBeNull(term))
                .withRange(isModerate(term) ? term.bounds().times(ROUGHLY) : null);
    }

    /** NaN is the greatest value in Spark, and has no order in the engine. */
    Value extreme(String function, Expression child) {
        Value argument = translator.translate(child);
        if (StoredTypes.isNested(argument.type())) {
            return picked(function.equals("max") ? "argMax" : "argMin", argument, argument);
        }
        if (!argument.mayBeNaN()) {
            return oneOf(function, child);
        }
        Expr isNaN = Expr.call("isNaN", argument.expr());
        Expr ofNumbers = plain(function + "OrNullIf", argument.expr(), Expr.call("not", isNaN));
        Expr anyNaN = plain("countIf", isNaN).infix(">", Literals.number(0));
        Expr resultIsNaN = function.equals("max") ? anyNaN : Expr.and(List.of(anyNaN, Expr.call("isNull", ofNumbers)));
        return argument.withExpr(Expr.call("if", resultIsNaN, floating(Double.NaN, argument), ofNumbers))
                .withNullable(mayBeNull(argument));
    }

    /** For a function that gives one of its argument's values, and skips NULLs. */
    Value oneOf(String function, Expression child) {
        Value argument = translator.translate(child).scalar();
        return argument.withExpr(orNull(function, argument.expr())).withNullable(mayBeNull(argument));
    }

    Value bits(String function, Expression child) {
        return oneOf(function, child).withRange(Range.ofType(child.dataType()));
    }

    /** The engine would skip the rows whose value is NULL. */
    Value picked(String function, MaxMinBy call) {
        return picked(function, translator.translate(call.valueExpr()), translator.translate(call.orderingExpr()));
    }

    /** The first or the last value, which unless they are skipped may be NULL. */
    Value pick(String function, Expression child, boolean skipsNulls) {
        Value value = translator.translate(child);
        if (StoredTypes.isNested(value.type())) {
            Value wrapped = NestedValues.nullable(value);
            return wrapped.withExpr(
                    skipsNulls
                            ? plain(function + "If", wrapped.expr(), Expr.call("not", value.isNull()))
                            : plain(function, wrapped.expr()));
        }
        return skipsNulls || !value.nullable()
                ? oneOf(function, child)
                : value.withExpr(plain(function + "RespectNulls", Expr.call("toNullable", value.expr())));
    }

    /** The values that are not NULL, as an array. */
    Value collect(String function, Expression child) {
        Value value = translator.translate(child);
        if (function.equals("groupUniqArray") && !Ordering.hashesAlike(value.type())) {
            Declined.unless(StoredTypes.isFloating(value.type()), "Spark's sets may tell the two zeros apart");
            Expr isOdd = Expr.or(List.of(
                    Expr.call("isNaN", value.expr()),
                    Literals.number(1).infix("/", value.expr()).infix("=", floating(Double.NEGATIVE_INFINITY, value))));
            value = Doubts.unsure(value, isOdd, "a set has NaN or -0.0");
        }
        Expr all = !StoredTypes.isNested(value.type())
                ? plain(function, value.canonical().expr())
                : plain(value.nullable() ? function + "Array" : function, value.expr());
        return Value.of(all, new ArrayType(value.type(), false), false);
    }

    private Value picked(String function, Value value, Value key) {
        if (StoredTypes.isNested(value.type()) || StoredTypes.isNested(key.type())) {
            Value wrapped = NestedValues.nullable(value);
            Expr held = StoredTypes.isNested(value.type()) ? wrapped.expr() : NestedValues.member(wrapped);
            Expr found = plain(
                    function + "If",
                    Expr.call("tuple", held),
                    Ordering.keyOfPresent(key),
                    Expr.call("not", key.isNull()));
            return Value.of(Expr.call("tupleElement", found, Literals.number(1)), value.type(), true);
        }
        if (!value.nullable() && !key.mayBeNaN()) {
            return value.withExpr(orNull(function, value.expr(), key.expr())).withNullable(mayBeNull(key));
        }
        Expr order = Expr.call("assumeNotNull", key.expr());
        if (key.mayBeNaN()) {
            Expr isNaN = Expr.call("isNaN", order);
            order = Expr.call("tuple", isNaN, Expr.call("if", isNaN, floating(0, key), order));
        }
        // Both calls meet the rows in one order, and so pick the same.
        Expr rank = order;
        UnaryOperator<Expr> pick = part -> key.nullable()
                ? plain(function + "If", part, rank, Expr.call("isNotNull", key.expr()))
                : plain(function, part, rank);
        Expr found = pick.apply(Expr.call("assumeNotNull", value.expr()));
        return value.withExpr(Expr.call(
                        "if",
                        pick.apply(Expr.call("isNotNull", value.expr())),
                        found,
                        Literals.nullOf(value.engineType())))
                .withNullable(value.nullable() || mayBeNull(key));
    }

    /** See {@link Moments}. The engine's stable functions update running means, as Spark's do. */
    Value moment(RegrSXY call) {
        Optional<Value> integers = smallIntegers(call);
        if (integers.isPresent()) {
            Expr each = Expr.call("toInt64", integers.get().expr());
            Expr rows = plain("count", each);
            Expr sum = Expr.call("toInt256", orNull("sum", Expr.call("toInt128", each)));
            Expr squares = Expr.call("toInt256", orNull("sum", Expr.call("toInt128", each.infix("*", each))));
            return Value.of(
                    Expr.call("toFloat64", squares.infix("*", rows).infix("-", sum.infix("*", sum)))
                            .infix("/", rows),
                    DataTypes.DoubleType,
                    mayBeNull(integers.get()));
        }
        Value x = translator.translate(Moments.paired(call.left(), call.right()));
        Value y = translator.translate(Moments.paired(call.right(), call.left()));
        Expr n = plain("count", x.expr());
        Expr mean = x.equals(y) ? orNull("varPopStable", x.expr()) : orNull("covarPopStable", x.expr(), y.expr());
        // Merging the engine's own partial results can leave a constant with a tiny variance.
        Expr constant = Expr.or(Stream.of(x.expr(), y.expr())
                .distinct()
                .map(each -> plain("min", each).infix("=", plain("max", each)))
                .toList());
        Expr moment = mean.infix("*", Expr.call("if", constant, Literals.number(0), n))
                .infix("+", floating(0, x));
        if (!isModerate(x) || !isModerate(y)) {
            // Spark ends by merging into an empty buffer, which gives NaN unless this product of the means is finite.
            Expr product =
                    plain("avg", x.expr()).infix("*", plain("avg", y.expr()).infix("/", n));
            moment = moment.infix("+", product.infix("*", floating(0, x)));
        }
        return Value.of(moment, DataTypes.DoubleType, mayBeNull(x) || y.nullable());
    }

    /**
     * The engine has no weighted covariance, and sums of squares would cancel. So this makes two passes over a group:
     * one for its means, and one for the parts' deviations from those.
     */
    Value mergedMoment(MergedMoment call) {
        Declined.unless(
                maxRows <= MAX_MERGED_MOMENTS,
                "there are too many states of a variance to merge in the engine's memory");
        List<Expr> given = Stream.of(call.rows(), call.meanOfX(), call.meanOfY(), call.moment())
                .map(part -> translator.translate(part).expr())
                .toList();
        Expr hasRows = Expr.call("isNotNull", given.get(3));
        List<Expr> values =
                given.stream().map(value -> Expr.call("assumeNotNull", value)).toList();
        Expr n = values.get(0);
        Expr parts = plain("groupArrayIf", Expr.call("tuple", n, values.get(1), values.get(2)), hasRows);
        UnaryOperator<Expr> repeatedMean = mean -> Expr.call(
                "arrayWithConstant",
                Expr.call("length", parts),
                plain("sumIf", n.infix("*", mean), hasRows).infix("/", plain("sumIf", n, hasRows)));
        IntFunction<Expr> ofPart =
                position -> Expr.call("tupleElement", new Expr.Constant("moment_part"), Literals.number(position));
        Expr deviation = ofPart.apply(1)
                .infix("*", ofPart.apply(2).infix("-", new Expr.Constant("moment_x")))
                .infix("*", ofPart.apply(3).infix("-", new Expr.Constant("moment_y")));
        Expr between = Expr.call(
                "arraySum",
                new Expr.Constant("(moment_part, moment_x, moment_y)").infix("->", deviation),
                parts,
                repeatedMean.apply(values.get(1)),
                repeatedMean.apply(values.get(2)));
        return Value.of(plain("sumOrNullIf", values.get(3), hasRows).infix("+", between), DataTypes.DoubleType, true);
    }

    static boolean isModerate(Value number) {
        return !number.mayBeNaN() && number.bounds().isWithin(MODERATE);
    }

    /** Adds up in a width that cannot wrap around, and then checks the total if the bounds do not prove that it fits. */
    private Value decimalSum(Value term, DecimalType type, boolean nullOnOverflow) {
        Range range = sums(term);
        boolean wide = !range.fits(new DecimalType(DecimalType.MAX_PRECISION(), type.scale()));
        Expr terms = wide ? Expr.call("toDecimal256", term.expr(), Literals.number(type.scale())) : term.expr();
        EngineType held = new EngineType.DecimalOf((wide ? 2 : 1) * DecimalType.MAX_PRECISION(), type.scale());
        Attribute total = Catalyst.alias(new Literal(null, type), "sum").toAttribute();
        return new Translator(
                        Map.of(total.exprId(), new Value(orNull("sum", terms), type, held, mayBeNull(term), range)))
                .translate(new CheckOverflow(total, type, nullOnOverflow));
    }

    /** The integers that were cast to these doubles, if nothing was lost. Their sum is exact in any order. */
    private Optional<Value> wholeNumbers(Expression doubles) {
        return doubles instanceof Cast cast
                        && StoredTypes.isIntegral(cast.child().dataType())
                ? Optional.of(translator.translate(cast.child()))
                        .filter(whole -> whole.bounds().isWithin(EXACT_AS_DOUBLE))
                : Optional.empty();
    }

    private Expr exactSum(Value whole) {
        Expr term = sums(whole).fits(DataTypes.LongType) ? whole.expr() : Expr.call("toInt128", whole.expr());
        return Expr.call("toFloat64", orNull("sum", term));
    }

    /** The integers of a variance, if their squares fit a long. It is then exact in any order. */
    private Optional<Value> smallIntegers(RegrSXY call) {
        return mayUseThreads && call.left().semanticEquals(call.right())
                ? wholeNumbers(call.left()).filter(whole -> whole.bounds().fits(DataTypes.IntegerType))
                : Optional.empty();
    }

    /** Fewer rows are summed by one thread, and so in one order. */
    private boolean sumsExactly(Value term) {
        return mayUseThreads && (term.mayBeNaN() || FixedPointSum.suits(term.bounds()));
    }

    private Range sums(Value term) {
        return term.bounds().times(Range.of(1, maxRows));
    }

    private boolean mayBeNull(Value argument) {
        return mayBeEmpty || argument.nullable();
    }

    private Expr orNull(String function, Expr... arguments) {
        return plain(mayBeEmpty ? function + "OrNull" : function, arguments);
    }

    private Expr plain(String function, Expr... arguments) {
        return over.apply(Expr.call(function, arguments));
    }

    private static Expr floating(double constant, Value like) {
        return Literals.floating(constant, (EngineType.Plain) like.engineType());
    }
}

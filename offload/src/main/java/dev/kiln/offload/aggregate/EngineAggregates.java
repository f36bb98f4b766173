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
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.CheckOverflow;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.RegrSXY;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.optimizer.NormalizeFloatingNumbers$;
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

    /** Holds each group's values in a set, which cannot spill. */
    public Value distinctCount(Expression argument) {
        return Value.of(Expr.call("toInt64", plain("uniqExact", key(argument).expr())), DataTypes.LongType, false)
                .withRange(Range.of(0, maxRows));
    }

    /** Whether the order of the rows decides how the value is rounded. */
    public boolean roundsByOrder(AggregateFunction function) {
        return AggregateKind.of(function).states(function).states().stream()
                .anyMatch(state -> (state instanceof RegrSXY moment
                                && moments().smallIntegers(moment).isEmpty())
                        || state instanceof MergedMoment
                        || (state instanceof Sum sum
                                && sum.dataType() instanceof DoubleType
                                && wholeNumbers(sum.child()).isEmpty()
                                && !sumsExactly(translator.translate(sum.child()))));
    }

    EnginePicks picks() {
        return new EnginePicks(this);
    }

    EngineMoments moments() {
        return new EngineMoments(this);
    }

    Translator translator() {
        return translator;
    }

    long maxRows() {
        return maxRows;
    }

    boolean mayUseThreads() {
        return mayUseThreads;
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
        // Spark spells count_if so.
        if (count.children().size() == 1
                && count.children().head() instanceof If choice
                && choice.predicate().semanticEquals(new Not(choice.falseValue()))
                && choice.trueValue() instanceof Literal none
                && none.value() == null) {
            return rowsWhere(
                    Expr.call(
                            "ifNull", translator.translate(choice.falseValue()).expr(), Literals.FALSE),
                    true);
        }
        List<Value> arguments = translator.arguments(count);
        List<Expr> nulls =
                arguments.stream().filter(Value::nullable).map(Value::isNull).toList();
        Value present = Value.of(
                nulls.isEmpty() ? Literals.TRUE : Expr.call("not", Expr.or(nulls)), DataTypes.BooleanType, false);
        return rowsWhere(arguments.stream().reduce(present, Doubts::keeping).expr(), !nulls.isEmpty());
    }

    private Value rowsWhere(Expr test, boolean mayBeNone) {
        Expr rows = test.equals(Literals.TRUE) ? plain("count") : plain("countIf", test);
        return Value.of(Expr.call("toInt64", rows), DataTypes.LongType, false)
                .withRange(Range.of(mayBeEmpty || mayBeNone ? 0 : 1, maxRows));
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
            Value total = Value.of(
                    shiftedSum(sum.child()).orElseGet(() -> orNull("sum", term.expr())), type, mayBeNull(term));
            return range.fits(type) ? total.withRange(range) : total;
        }
        return ArithmeticRules.integer(
                orNull("sum", Expr.call("toInt128", term.expr())), type, range, mayBeNull(term), false);
    }

    /** Sums of one value plus different constants need only one pass over it. */
    private Optional<Expr> shiftedSum(Expression term) {
        if (!(term instanceof Add add
                && add.right() instanceof Literal constant
                && constant.value() instanceof Number shift)) {
            return Optional.empty();
        }
        Value base = translator.translate(add.left());
        return base.bounds()
                        .plus(Range.of(shift.longValue(), shift.longValue()))
                        .fits(add.dataType())
                ? Optional.of(orNull("sum", base.expr())
                        .infix(
                                "+",
                                count(AggregateStates.count(add.left()))
                                        .expr()
                                        .infix("*", Expr.call("toInt64", Literals.number(shift.longValue())))))
                : Optional.empty();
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
    Optional<Value> wholeNumbers(Expression doubles) {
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

    /** Fewer rows are summed by one thread, and so in one order. */
    private boolean sumsExactly(Value term) {
        return mayUseThreads && (term.mayBeNaN() || FixedPointSum.suits(term.bounds()));
    }

    private Range sums(Value term) {
        return term.bounds().times(Range.of(1, maxRows));
    }

    boolean mayBeNull(Value argument) {
        return mayBeEmpty || argument.nullable();
    }

    Expr orNull(String function, Expr... arguments) {
        return plain(mayBeEmpty ? function + "OrNull" : function, arguments);
    }

    Expr plain(String function, Expr... arguments) {
        return over.apply(Expr.call(function, arguments));
    }

    static Expr floating(double constant, Value like) {
        return Literals.floating(constant, (EngineType.Plain) like.engineType());
    }
}

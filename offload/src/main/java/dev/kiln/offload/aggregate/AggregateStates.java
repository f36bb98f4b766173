package dev.kiln.offload.aggregate;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ExpressionNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Ordering;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.ArrayDistinct;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.CheckOverflow;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Flatten;
import org.apache.spark.sql.catalyst.expressions.GetArrayItem;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.ApproximatePercentile;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Collect;
import org.apache.spark.sql.catalyst.expressions.aggregate.CollectList;
import org.apache.spark.sql.catalyst.expressions.aggregate.CollectSet;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.Last;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.MaxBy;
import org.apache.spark.sql.catalyst.expressions.aggregate.MaxMinBy;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Percentile;
import org.apache.spark.sql.catalyst.expressions.aggregate.PivotFirst;
import org.apache.spark.sql.catalyst.expressions.aggregate.RegrSXY;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.FractionalType;
import org.apache.spark.sql.types.NumericType;
import org.jspecify.annotations.Nullable;

/**
 * An aggregate function as states that can be computed in parts and merged. Each state is itself one of Spark's
 * aggregate functions, so its value is a plain typed column.
 *
 * @param finish gives the function's value from the states' values, by Spark's own formula
 */
public record AggregateStates(List<AggregateFunction> states, Function<List<Expression>, Expression> finish) {
    /** The digits that a sum can gain, as rows are counted in a long. */
    private static final int ROW_DIGITS = 19;

    public static AggregateStates of(AggregateFunction function, Optional<Expression> filter) {
        AggregateFunction filtered = filtered(function, filter);
        return AggregateKind.of(filtered).states(filtered);
    }

    /** A {@code FILTER} becomes NULL arguments, which every state skips. */
    public static AggregateFunction filtered(AggregateFunction function, Optional<Expression> filter) {
        Declined.unless(
                filter.isEmpty()
                        || !((function instanceof First first && !first.ignoreNulls())
                                || (function instanceof Last last && !last.ignoreNulls())),
                function.prettyName() + " has a FILTER, and does not skip NULLs");
        if (filter.isPresent() && (function instanceof Percentile || function instanceof ApproximatePercentile)) {
            return (AggregateFunction) function.mapChildren(
                    child -> child == function.children().head() ? onlyIf(filter.get(), child) : child);
        }
        return filter.isEmpty()
                ? function
                : (AggregateFunction) function.mapChildren(child -> onlyIf(filter.get(), child));
    }

    /**
     * Aggregates a state's partial values into its value.
     *
     * @param partials gives the column that holds a state's partial values. It is also asked for the states on which
     *     this one depends
     */
    public static Expression merge(AggregateFunction state, Function<AggregateFunction, Attribute> partials) {
        Attribute partial = partials.apply(state);
        if (state instanceof Count) {
            return new Coalesce(ScalaInterop.seq(List.of(total(partial), new Literal(0L, DataTypes.LongType))));
        }
        if (state instanceof Sum sum) {
            if (mayOverflowToNull(sum)) {
                return unlessOverflowed(partial, partials.apply(count(sum.child())), total(partial));
            }
            // A part of try_sum that has overflowed is NULL.
            if (ExpressionNodes.modeOf(sum).equals(EvalMode.TRY()) && !(sum.dataType() instanceof FractionalType)) {
                return unlessOverflowed(
                        partial,
                        partials.apply(count(sum.child())),
                        ExpressionNodes.sum(partial, EvalMode.TRY()).toAggregateExpression());
            }
            return ExpressionNodes.sum(
                            partial,
                            ExpressionNodes.modeOf(sum).equals(EvalMode.ANSI()) ? EvalMode.ANSI() : EvalMode.LEGACY())
                    .toAggregateExpression();
        }
        if (state instanceof Collect<?>) {
            Expression all = new Flatten(new CollectList(partial).toAggregateExpression());
            return state instanceof CollectSet ? new ArrayDistinct(all) : all;
        }
        if (state instanceof MergedMoment moment) {
            return Moments.merge(moment, partials);
        }
        if (state instanceof RegrSXY moment) {
            return Moments.merge(moment, partials);
        }
        List<Expression> arguments = state instanceof MaxMinBy picked
                ? List.of(partial, partials.apply(extremeOf(picked)))
                : List.of(partial);
        return ((AggregateFunction) state.withNewChildren(ScalaInterop.seq(arguments))).toAggregateExpression();
    }

    static AggregateStates itself(AggregateFunction function) {
        return new AggregateStates(List.of(function), values -> values.get(0));
    }

    /** Whether the function's value depends on the order of rows, or on their number so that no state of a fixed size has it. */
    public static boolean keepsRows(AggregateFunction function) {
        return AggregateKind.of(function).states(function).states().stream()
                .anyMatch(state -> state instanceof First || state instanceof Last || state instanceof Collect<?>);
    }

    /** A NULL that counts is put in an array, since a part with no rows gives NULL too. */
    static AggregateStates ofPick(
            AggregateFunction function, boolean skipsNulls, Function<Expression, AggregateFunction> skipping) {
        Expression value = function.children().head();
        if (skipsNulls || !value.nullable()) {
            return itself(skipping.apply(value));
        }
        return new AggregateStates(
                List.of(skipping.apply(new CreateArray(ScalaInterop.seq(List.of(value))))),
                values -> new GetArrayItem(values.get(0), new Literal(0, DataTypes.IntegerType), false));
    }

    /** Its input has one row for each value of the pivot in a group. */
    static AggregateStates ofPivot(PivotFirst pivot) {
        Expression column = pivot.pivotColumn();
        Declined.unless(
                Ordering.hashesAlike(column.dataType()) && !(column.dataType() instanceof BinaryType),
                "it pivots on a value of type " + column.dataType().simpleString());
        List<@Nullable Object> values = ScalaInterop.asJava(pivot.pivotColumnValues());
        Declined.unless(new HashSet<>(values).size() == values.size(), "a pivot has a value twice");
        return new AggregateStates(
                values.stream()
                        .<AggregateFunction>map(value -> new First(
                                onlyIf(
                                        new EqualNullSafe(column, new Literal(value, column.dataType())),
                                        pivot.valueColumn()),
                                true))
                        .toList(),
                cells -> new CreateArray(ScalaInterop.seq(cells)));
    }

    /** Decimals are summed with all the digits there are, so that only the whole need fit Spark's type. */
    static AggregateStates ofSum(Sum sum) {
        if (!(sum.dataType() instanceof DecimalType type)) {
            return itself(ExpressionNodes.sum(sum.child(), ExpressionNodes.modeOf(sum)));
        }
        DecimalType widest = new DecimalType(DecimalType.MAX_PRECISION(), type.scale());
        Sum state = ExpressionNodes.sum(Catalyst.cast(sum.child(), widest), ExpressionNodes.modeOf(sum));
        boolean nullOnOverflow = !ExpressionNodes.modeOf(sum).equals(EvalMode.ANSI());
        return new AggregateStates(
                List.of(state),
                values -> type.equals(widest) ? values.get(0) : new CheckOverflow(values.get(0), type, nullOnOverflow));
    }

    static AggregateStates ofAverage(Average average) {
        AggregateStates sum = ofSum(sumOf(average));
        return new AggregateStates(
                List.of(sum.states().get(0), count(average.child())),
                values -> evaluate(average, List.of(sum.finish().apply(values), values.get(1))));
    }

    static Sum sumOf(Average average) {
        Expression term = average.child();
        Declined.unless(term.dataType() instanceof NumericType, "the average of intervals has no translation");
        return ExpressionNodes.sum(
                term.dataType() instanceof DecimalType ? term : Catalyst.cast(term, DataTypes.DoubleType),
                average.evalMode());
    }

    /** Spark's formula for a function's value, with these expressions in the place of its buffer. */
    static Expression evaluate(DeclarativeAggregate function, List<Expression> buffer) {
        List<AttributeReference> slots = ScalaInterop.list(function.aggBufferAttributes());
        return Catalyst.replace(
                function.evaluateExpression(),
                part -> part instanceof AttributeReference slot
                        ? Optional.of(buffer.get(slots.indexOf(slot)))
                        : Optional.empty());
    }

    public static Count count(Expression counted) {
        return new Count(ScalaInterop.seq(List.of(counted)));
    }

    static Expression onlyIf(Expression condition, Expression value) {
        return new If(condition, value, new Literal(null, value.dataType()));
    }

    private static AggregateFunction extremeOf(MaxMinBy picked) {
        return picked instanceof MaxBy ? new Max(picked.orderingExpr()) : new Min(picked.orderingExpr());
    }

    private static boolean mayOverflowToNull(Sum sum) {
        Expression term =
                sum.child() instanceof Cast cast && Cast.canUpCast(cast.child().dataType(), cast.dataType())
                        ? cast.child()
                        : sum.child();
        return !ExpressionNodes.modeOf(sum).equals(EvalMode.ANSI())
                && sum.dataType() instanceof DecimalType total
                && !(term.dataType() instanceof DecimalType terms
                        && terms.precision() - terms.scale() + ROW_DIGITS <= total.precision() - total.scale());
    }

    /** A partial sum that is NULL although it had terms has overflowed. */
    private static Expression unlessOverflowed(Attribute sum, Attribute terms, Expression total) {
        Expression fits = new Or(new IsNotNull(sum), new EqualTo(terms, new Literal(0L, DataTypes.LongType)));
        return onlyIf(new Min(fits).toAggregateExpression(), total);
    }

    private static Expression total(Attribute partial) {
        return ExpressionNodes.sum(partial, EvalMode.LEGACY()).toAggregateExpression();
    }
}

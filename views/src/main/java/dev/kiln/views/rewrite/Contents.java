package dev.kiln.views.rewrite;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ExpressionNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.offload.expression.Declined;
import dev.kiln.table.derived.ViewSource;
import dev.kiln.views.definition.Grouping;
import dev.kiln.views.definition.SourceStub;
import dev.kiln.views.definition.View;
import dev.kiln.views.definition.ViewPlan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;

/**
 * What a view's stored rows hold, in terms of the columns of its sources.
 *
 * @param sources the relations of {@link SourceStub}s
 * @param conditions what the sources' rows have passed
 */
record Contents(List<LogicalPlan> sources, List<Expression> conditions, List<Column> columns, Shape shape) {
    /** A decimal of up to this many digits can be summed over any number of rows. */
    private static final int SAFE_DIGITS = 19;

    enum Shape {
        /** A stored row for each row. */
        ROWS,
        /** Each stored row stands for one or more rows. */
        GROUPS,
        /** A stored row may stand for no rows. */
        TOTALS
    }

    enum Role {
        /** Has this value in all the rows that a stored row stands for. */
        KEY,
        /** Has each value that occurs in a group in some stored row of it, and may have further NULLs. */
        VALUES,
        STATE
    }

    /** A stored column, by its position. */
    record Column(int position, Expression meaning, Role role) {}

    /** @throws Declined if the view does more than filter, project, join and aggregate */
    static Contents of(View view) {
        ViewPlan plan = view.plan();
        QueryBlock block = QueryBlock.of(plan.rows());
        for (LogicalPlan input : block.inputs()) {
            Declined.unless(
                    SourceStub.in(input).isPresent(),
                    "its query has an operator that is not matched: " + input.nodeName());
        }
        // The rows that merge_state marks add nothing to any state, but do add NULLs to members.
        Map<ExprId, Expression> marks = new HashMap<>();
        block.inputs().stream()
                .filter(input -> !stub(input).exposedStates().columns().isEmpty())
                .forEach(input -> marks.put(
                        input.output().last().exprId(),
                        Trees.nullOf(input.output().last())));
        Grouping grouping = plan.grouping();
        List<Column> columns = new ArrayList<>();
        BiConsumer<Expression, Role> add = (meaning, role) ->
                columns.add(new Column(columns.size(), substitute(block.resolve(meaning), marks), role));
        plan.keys().forEach(key -> add.accept(key, Role.KEY));
        if (grouping == null) {
            return new Contents(block.inputs(), block.conditions(), columns, Shape.ROWS);
        }
        grouping.members().forEach(member -> add.accept(member, marks.isEmpty() ? Role.KEY : Role.VALUES));
        grouping.states().forEach(state -> add.accept(state, Role.STATE));
        return new Contents(
                block.inputs(),
                block.conditions(),
                columns,
                grouping.storedKeys().isEmpty() ? Shape.TOTALS : Shape.GROUPS);
    }

    static SourceStub stub(LogicalPlan source) {
        return SourceStub.in(source).orElseThrow();
    }

    /** Every expression that went into the stored rows. */
    Stream<Expression> expressions() {
        return Stream.concat(conditions.stream(), columns.stream().map(Column::meaning))
                .flatMap(Catalyst::nodes);
    }

    /** The same in terms of a query's tables, one for each source. What a table lacks is left as it is, and so matches nothing. */
    Contents boundTo(List<QueriedTable> tables) {
        Map<ExprId, Expression> bound = new HashMap<>();
        for (int index = 0; index < tables.size(); index++) {
            Map<String, Attribute> found = tables.get(index).columns();
            visibleOf(sources.get(index))
                    .forEach((name, column) -> Optional.ofNullable(found.get(name))
                            .filter(same -> DataType.equalsIgnoreNullability(same.dataType(), column.dataType()))
                            .ifPresent(same -> bound.put(column.exprId(), same)));
        }
        return new Contents(sources, conditionsWith(bound), columnsWith(bound).toList(), shape);
    }

    /**
     * For a view that reads only another, the same in terms of that one's sources.
     *
     * @param fewRows whether those are too few for a sum of decimals to outgrow its type
     */
    Contents through(View view, Contents below, boolean fewRows) {
        Declined.unless(sources.size() == 1, "it joins the view below it");
        Grouping grouping = view.grouping().orElse(null);
        Declined.unless(
                grouping == null || (shape != Shape.ROWS && !grouping.keys().isEmpty()),
                "it does not roll up the view below it");
        Declined.unless(
                grouping == null || grouping.having().equals(Literal.TrueLiteral()), "the view below it has HAVING");
        Map<ExprId, Expression> keys = new HashMap<>();
        Map<Expression, Column> merged = new HashMap<>();
        visibleOf(sources.get(0))
                .forEach((name, column) -> ScalaInterop.optional(
                                view.definition().schema().getFieldIndex(name))
                        .map(Integer.class::cast)
                        .ifPresent(index -> {
                            if (grouping == null) {
                                below.at(index).ifPresent(found -> keys.put(column.exprId(), found.meaning()));
                            } else if (grouping.outputs().get(index) instanceof AggregateExpression call) {
                                AggregateFunction function = call.aggregateFunction();
                                if (!call.isDistinct()
                                        && (function instanceof Sum
                                                || function instanceof Count
                                                || function instanceof Min
                                                || function instanceof Max)) {
                                    below.at(grouping.storedBehind(index).get(0))
                                            .ifPresent(found -> merged.put(column, found));
                                }
                            } else {
                                below.overKeys(grouping.outputs().get(index), grouping)
                                        .ifPresent(meaning -> keys.put(column.exprId(), meaning));
                            }
                        }));
        SourceStub stub = stub(sources.get(0));
        List<Integer> exposed =
                grouping == null ? List.of() : stub.exposedStates().positionsIn(view);
        for (int index = 0; index < exposed.size(); index++) {
            Attribute hidden =
                    sources.get(0).output().apply(stub.source().columns().size() + index);
            below.at(exposed.get(index)).ifPresent(found -> merged.put(hidden, found));
        }
        return new Contents(
                below.sources,
                Stream.concat(below.conditions.stream(), conditionsWith(keys).stream())
                        .toList(),
                columnsWith(keys)
                        .flatMap(column ->
                                grouping == null ? Stream.of(column) : rolledUp(column, merged, fewRows).stream())
                        .toList(),
                shape);
    }

    /** {@code merged} has the columns of the view below that give a state or the values of a member. */
    private static Optional<Column> rolledUp(Column column, Map<Expression, Column> merged, boolean fewRows) {
        if (column.role() != Role.STATE) {
            Column member = merged.get(column.meaning());
            return Optional.of(
                    member == null || member.role() == Role.STATE
                            ? column
                            : new Column(column.position(), member.meaning(), Role.VALUES));
        }
        Expression argument = column.meaning().children().head();
        return Optional.ofNullable(merged.get(
                        argument instanceof Cast cast && NormalForm.isLossless(cast) ? cast.child() : argument))
                .filter(state -> state.role() == Role.STATE && merges(column.meaning(), state.meaning(), fewRows))
                .map(state -> new Column(column.position(), state.meaning(), Role.STATE));
    }

    private static boolean merges(Expression upper, Expression state, boolean fewRows) {
        if (!(upper instanceof Sum total)) {
            return (upper instanceof Min || upper instanceof Max) && upper.getClass() == state.getClass();
        }
        if (!(state instanceof Sum sum)) {
            return state instanceof Count;
        }
        // A group whose sum has overflowed to NULL would be skipped.
        Expression term = sum.child() instanceof Cast cast && NormalForm.isLossless(cast) ? cast.child() : sum.child();
        boolean neverNull = !(sum.dataType() instanceof DecimalType)
                || ExpressionNodes.modeOf(sum).equals(EvalMode.ANSI())
                || (fewRows && term.dataType() instanceof DecimalType type && type.precision() <= SAFE_DIGITS);
        return neverNull && ExpressionNodes.modeOf(total).equals(ExpressionNodes.modeOf(sum));
    }

    private Optional<Column> at(int position) {
        return columns.stream().filter(column -> column.position() == position).findFirst();
    }

    /** The meaning of a visible column that is made of keys alone. Floating-point keys have lost the sign of their zeros. */
    private Optional<Expression> overKeys(Expression output, Grouping grouping) {
        try {
            return Optional.of(Catalyst.replace(output, part -> {
                Optional<Expression> key = at(Trees.indexOf(grouping.keys(), part))
                        .map(Column::meaning)
                        .filter(meaning -> !NormalForm.hasFloats(meaning));
                Declined.unless(
                        key.isPresent() || !(part instanceof Attribute || part instanceof AggregateExpression),
                        "it is not a key");
                return key;
            }));
        } catch (Declined notOfKeys) {
            return Optional.empty();
        }
    }

    private List<Expression> conditionsWith(Map<ExprId, Expression> values) {
        return conditions.stream()
                .flatMap(condition -> NormalForm.conjuncts(substitute(condition, values)).stream())
                .toList();
    }

    private Stream<Column> columnsWith(Map<ExprId, Expression> values) {
        return columns.stream()
                .map(column -> new Column(column.position(), substitute(column.meaning(), values), column.role()));
    }

    /** A source's columns that the view uses, by physical name. */
    private static Map<String, Attribute> visibleOf(LogicalPlan source) {
        ViewSource read = stub(source).source();
        List<Attribute> output = Trees.output(source);
        Map<String, Attribute> visible = new HashMap<>();
        for (int index = 0; index < read.columns().size(); index++) {
            visible.put(read.columns().get(index).physicalName(), output.get(index));
        }
        visible.keySet().retainAll(read.used());
        return visible;
    }

    private static Expression substitute(Expression expression, Map<ExprId, Expression> values) {
        return NormalForm.of(Catalyst.substitute(expression, values));
    }
}

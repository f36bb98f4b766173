package dev.kiln.offload.plan;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.Trees;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Query;
import dev.kiln.offload.aggregate.AggregateStates;
import dev.kiln.offload.aggregate.EngineAggregates;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Ordering;
import dev.kiln.offload.expression.Value;
import dev.kiln.offload.placement.Threads;
import dev.kiln.table.types.StoredTypes;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.MaxMinBy;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.jspecify.annotations.Nullable;

/** An aggregate's distinct keys and states, each named, so that its results can be rewritten over them. */
final class Aggregation {
    private final Map<Expression, Alias> keys = new LinkedHashMap<>();
    private final Map<Expression, Alias> verbatimKeys = new LinkedHashMap<>();
    private final Map<Expression, Alias> states = new LinkedHashMap<>();

    private final Map<Expression, Alias> distinctCounts = new LinkedHashMap<>();
    private final KnownParts known;
    private @Nullable String unknown;

    Aggregation(Pipeline input) {
        this.known = new KnownParts(input.opened().translator());
    }

    /** Of a key that has no translation, the parts that have one become keys, and Spark must compute the rest. */
    Expression key(Expression expression) {
        if (known.knows(expression)) {
            return wholeKey(expression);
        }
        Declined.unless(
                expression.deterministic()
                        && expression.references().nonEmpty()
                        && !expression.containsPattern(TreePattern.PLAN_EXPRESSION()),
                known.reason());
        unknown = known.reason();
        Expression overParts = known.cut(expression);
        Map<ExprId, Attribute> asKeys = new HashMap<>();
        for (NamedExpression part : known.parts()) {
            Expression value = Trees.unaliased((Expression) part);
            // Grouping would make one of the two zeros, or of two maps.
            Declined.unless(Ordering.hashesAlike(value.dataType()), known.reason());
            asKeys.put(part.exprId(), wholeKey(value));
        }
        return Catalyst.substitute(overParts, asKeys);
    }

    /** Why Spark must compute some of the keys, if it must. */
    Optional<String> unknownKey() {
        return Optional.ofNullable(unknown);
    }

    int keyCount() {
        return keys.size() + verbatimKeys.size();
    }

    /** The same for Spark to do. */
    LogicalPlan over(LogicalPlan input) {
        List<Alias> allKeys = allKeys();
        Stream<NamedExpression> calls = states.values().stream()
                .map(state -> Catalyst.rewrite(
                        state, function -> Optional.of(((AggregateFunction) function).toAggregateExpression())));
        return PlanNodes.aggregate(
                allKeys.stream().map(Alias::child).toList(),
                Stream.concat(allKeys.stream(), calls).toList(),
                input);
    }

    private Attribute wholeKey(Expression expression) {
        return keys.computeIfAbsent(expression.canonicalized(), same -> Catalyst.alias(expression, "key"))
                .toAttribute();
    }

    /** A key that keeps the two zeros apart. */
    Expression verbatimKey(Expression expression) {
        return StoredTypes.isFloating(expression.dataType())
                ? verbatimKeys
                        .computeIfAbsent(expression.canonicalized(), same -> Catalyst.alias(expression, "value"))
                        .toAttribute()
                : key(expression);
    }

    Attribute state(AggregateFunction function) {
        return states.computeIfAbsent(function.canonicalized(), same -> Catalyst.alias(function, function.prettyName()))
                .toAttribute();
    }

    /** Only for an aggregate that the engine finishes. */
    Attribute distinctCount(AggregateFunction count) {
        return distinctCounts
                .computeIfAbsent(count.canonicalized(), same -> Catalyst.alias(count, "distinct"))
                .toAttribute();
    }

    /** Has the engine group its input by the keys and compute the states. */
    Pipeline over(Pipeline input) {
        boolean breaksTies = states.values().stream()
                .anyMatch(state -> state.child() instanceof MaxMinBy
                        || AggregateStates.keepsRows((AggregateFunction) state.child()));
        List<AggregateFunction> given = states.values().stream()
                .map(state -> (AggregateFunction) state.child())
                .toList();
        LongArguments arguments = LongArguments.of(given, (breaksTies ? input.choosingArbitrarily() : input).opened());
        List<AggregateFunction> functions = given.stream().map(arguments::over).toList();
        Pipeline open = arguments.input();
        List<Alias> allKeys = allKeys();
        EngineAggregates engine = new EngineAggregates(open.translator(), open.rows(), !allKeys.isEmpty());
        List<Value> grouping = Stream.concat(
                        keys.values().stream().map(key -> engine.key(key.child())),
                        verbatimKeys.values().stream().map(open.translator()::translate))
                .toList();
        Stream<Value> computed = Stream.concat(
                functions.stream().map(engine::state),
                distinctCounts.values().stream()
                        .map(count ->
                                engine.distinctCount(count.child().children().head())));
        boolean rounds = functions.stream().anyMatch(engine::roundsByOrder);
        Query query = open.query()
                .groupBy(deciding(grouping.stream().map(Value::expr).distinct().toList()));
        Size groups = open.size()
                .likely(new Estimates(open)
                        .groups(allKeys.stream().map(Alias::child).toList()));
        return (allKeys.isEmpty()
                        ? open.with(query, Pipeline.Stage.TOTALLED, Size.exactly(1))
                        : open.with(query, Pipeline.Stage.GROUPED, groups))
                .withThreads(rounds ? Threads.HARMFUL : Threads.USEFUL)
                .selecting(
                        Stream.of(allKeys, states.values(), distinctCounts.values())
                                .flatMap(Collection::stream)
                                .toList(),
                        Stream.concat(grouping.stream(), computed).toList());
    }

    private List<Alias> allKeys() {
        return Stream.concat(keys.values().stream(), verbatimKeys.values().stream())
                .toList();
    }

    /** Without the keys that are computed from others, which the engine then computes once for each group. */
    private static List<Expr> deciding(List<Expr> keys) {
        return keys.stream()
                .filter(key -> key instanceof Expr.ColumnRef
                        || !key.contains(Expr.ColumnRef.class::isInstance)
                        || key.contains(part -> part instanceof Expr.Variable
                                || part instanceof Expr.Check
                                || (part instanceof Expr.ColumnRef && !keys.contains(part))))
                .toList();
    }
}

package dev.kiln.offload.plan;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.bridge.scan.Fragment;
import dev.kiln.bridge.scan.InputTable;
import dev.kiln.bridge.scan.TaskInput;
import dev.kiln.bridge.vector.ResultColumn;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Query;
import dev.kiln.offload.expression.Parameters;
import dev.kiln.offload.expression.Value;
import dev.kiln.offload.placement.Division;
import dev.kiln.offload.placement.Modes;
import dev.kiln.offload.placement.Placement;
import dev.kiln.offload.placement.Threads;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/**
 * Turns a planned query into tasks, once Spark has run the subqueries that it waits for.
 *
 * @param parameters scalar subqueries
 * @param planned the tasks as they are if no subquery narrows them
 */
record Launch(
        Fragment fragment,
        Placement placement,
        Division division,
        List<TaskInput> planned,
        List<Expression> parameters,
        List<KeyFilter> keyFilters,
        List<ScanFilter> scanFilters) {

    static Launch of(Share share) {
        Pipeline pipeline = share.pipeline();
        Placement placement = pipeline.placement();
        Division division = Modes.divide(placement, pipeline.size().likely());
        List<TaskInput> tasks = division.tasks(placement);
        Query query = FieldReads.narrowIn(NullChecks.removeFrom(pipeline.toQuery(), placement), placement);
        Map<Integer, InputTable> tables = new HashMap<>();
        placement.inputs().forEach((number, scan) -> tables.put(number, scan.inputTable()));
        boolean isLookup = tables.size() == 1
                && query.groupBy().isEmpty()
                && placement.inputs().values().stream().allMatch(EngineInput::picksKeys);
        Fragment fragment = new Fragment(
                tables,
                query,
                pipeline.output().stream()
                        .map(pipeline::valueOf)
                        .map(value -> new ResultColumn(value.type(), value.nullable()))
                        .toList(),
                tasks.size() == 1 && placement.threads() == Threads.USEFUL,
                pipeline.rows() <= Fragment.FEW_ROWS || isLookup);
        // A plan that has promised Spark one partition must keep to that.
        return new Launch(
                fragment,
                placement,
                tasks.size() == 1 ? Division.ONE_TASK : division,
                tasks,
                parametersOf(query, share.equivalent()),
                share.keyFilters(),
                share.scanFilters());
    }

    /** What Spark must plan and run first: the parameters, and then the key filters. */
    List<Expression> subqueries() {
        return Stream.concat(parameters.stream(), keyFilters.stream().map(KeyFilter::source))
                .toList();
    }

    /** Takes the {@link #subqueries} once they have run. */
    Fragment fragment(List<Expression> executed) {
        Map<Expr, Expr> constants = new HashMap<>();
        results(executed)
                .forEach((parameter, result) -> constants.put(
                        parameter,
                        Value.constant(result.value(), result.dataType()).expr()));
        return constants.isEmpty()
                ? fragment
                : fragment.running(fragment.query().replace(constants));
    }

    List<TaskInput> tasks(List<Expression> executed) {
        Placement pruned = placement;
        Map<Integer, List<Expr>> conditions = new HashMap<>();
        for (int index = 0; index < keyFilters.size(); index++) {
            KeyFilter filter = keyFilters.get(index);
            KeyFilter.Keys keys =
                    filter.keysIn(executed.get(parameters.size() + index)).orElse(null);
            if (keys != null) {
                pruned = pruned.reading(
                        filter.column().input(), pruned.scanOf(filter.column()).narrowedTo(keys.forParts()));
                conditions
                        .computeIfAbsent(filter.column().input(), input -> new ArrayList<>())
                        .addAll(keys.forRows(placement.scanOf(filter.column())));
            }
        }
        Map<Expr, Literal> results = results(executed);
        for (ScanFilter filter : scanFilters) {
            filter.hintsGiven(results)
                    .forEach(hint -> conditions
                            .computeIfAbsent(filter.input(), input -> new ArrayList<>())
                            .add(hint));
        }
        return conditions.isEmpty()
                ? planned
                : (keyFilters.isEmpty() ? planned : division.tasks(pruned))
                        .stream().map(task -> task.where(conditions)).toList();
    }

    /** The value of each parameter. */
    Map<Expr, Literal> results(List<Expression> executed) {
        Map<Expr, Literal> results = new HashMap<>();
        for (int index = 0; index < parameters.size(); index++) {
            Expression result = executed.get(index);
            results.put(
                    Parameters.of(parameters.get(index)).orElseThrow(),
                    new Literal(result.eval(null), result.dataType()));
        }
        return results;
    }

    private static List<Expression> parametersOf(Query query, LogicalPlan operator) {
        if (!operator.containsPattern(TreePattern.SCALAR_SUBQUERY())) {
            return List.of();
        }
        return Catalyst.nodes(operator)
                .flatMap(node -> ScalaInterop.list(node.expressions()).stream())
                .flatMap(Catalyst::nodes)
                .filter(expression -> Parameters.of(expression)
                        .filter(parameter -> query.contains(parameter::equals))
                        .isPresent())
                .distinct()
                .toList();
    }
}

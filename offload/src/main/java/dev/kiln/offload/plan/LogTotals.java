package dev.kiln.offload.plan;

import dev.kiln.bridge.scan.MergeTreeScan;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.offload.expression.Value;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.ValueStats;
import dev.kiln.table.types.StoredTypes;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;

/** Takes the counts and extremes of a whole table from its log, so that no part is opened. */
final class LogTotals {
    private LogTotals() {}

    /** Empty unless the log has every one of the aggregate's calls. */
    static Optional<Step> of(Aggregate aggregate, Pipeline input) {
        if (aggregate.groupingExpressions().nonEmpty()
                || input.stage() != Pipeline.Stage.ROWS
                || !(input.query().from() instanceof Relation.Input table
                        && input.query().equals(Query.from(table)))
                || !(input.placement().inputs().get(table.number()) instanceof MergeTreeScan scan
                        && isAllInLog(scan))) {
            return Optional.empty();
        }
        Map<Expression, Alias> totals = new LinkedHashMap<>();
        for (AggregateExpression call : AggregateRule.callsIn(aggregate)) {
            Optional<Literal> total = call.isDistinct() || call.filter().isDefined()
                    ? Optional.empty()
                    : total(call.aggregateFunction(), input.columns(), scan.parts());
            if (total.isEmpty()) {
                return Optional.empty();
            }
            totals.put(call, Catalyst.alias(total.get(), "total"));
        }
        List<Value> values = totals.values().stream()
                .map(total -> input.translator().translate(total.child()))
                .map(value -> value.withExpr(Expr.call("materialize", value.expr())))
                .toList();
        Pipeline row = new Pipeline(
                Query.from(Relation.EngineTable.ONE_ROW),
                Pipeline.Stage.ROWS,
                Columns.NONE.redefined(List.copyOf(totals.values()), values),
                Size.exactly(1),
                input.placement().reading(table.number(), scan.coveringRows(0)).whole());
        List<NamedExpression> results = ScalaInterop.list(aggregate.aggregateExpressions()).stream()
                .map(result -> Catalyst.rewrite(
                        result, part -> Optional.ofNullable(totals.get(part)).map(Alias::toAttribute)))
                .toList();
        return Optional.of(ProjectRule.project(results, row)).filter(Step::isComplete);
    }

    /** Only Kiln's own writer is known to record the very least and greatest values. */
    private static boolean isAllInLog(MergeTreeScan scan) {
        return scan.read().givesLoggedRows() && !scan.table().definition().isLink();
    }

    private static Optional<Literal> total(AggregateFunction function, Columns columns, List<Part> parts) {
        if (!(function instanceof Count || function instanceof Min || function instanceof Max)
                || function.children().size() != 1) {
            return Optional.empty();
        }
        Expression argument = function.children().head();
        if (function instanceof Count && argument instanceof Literal constant && constant.value() != null) {
            return Optional.of(new Literal(Part.totalRows(parts), DataTypes.LongType));
        }
        // Statistics count the deleted rows too.
        Optional<ValueStats> known = columns.originOf(argument)
                .filter(origin -> !Part.anyMasked(parts))
                .flatMap(origin -> Part.statsOf(origin.column(), parts));
        if (function instanceof Count) {
            return known.map(stats -> new Literal(stats.rows() - stats.nulls(), DataTypes.LongType));
        }
        DataType type = argument.dataType();
        return known.filter(stats -> stats.hasBounds() && (StoredTypes.isIntegral(type) || type instanceof DateType))
                .map(stats -> new Literal(function instanceof Min ? stats.min() : stats.max(), type));
    }
}

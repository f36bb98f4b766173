package dev.kiln.offload.plan;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.compat.Catalyst;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Relation;
import dev.kiln.offload.expression.Parameters;
import dev.kiln.offload.implication.Implications;
import dev.kiln.offload.placement.Origin;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.log.Part;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/** A filter that stands directly on a scan, and so gives it hints, whether the engine or Spark applies it. */
record ScanFilter(int input, EngineInput scan, Columns columns, List<Expression> conjuncts) {
    static Optional<ScanFilter> of(LogicalPlan operator, Pipeline below) {
        if (!(operator instanceof Filter filter
                && below.query().from() instanceof Relation.Input table
                && below.stage() == Pipeline.Stage.ROWS)) {
            return Optional.empty();
        }
        return Optional.of(new ScanFilter(
                table.number(),
                requireNonNull(below.placement().inputs().get(table.number())),
                below.columns(),
                Catalyst.operands(filter.condition(), And.class)));
    }

    /** Those that are known while planning. */
    List<Expr> hints() {
        return hintsFrom(conjuncts);
    }

    /** The further ones that follow from the results of scalar subqueries. */
    List<Expr> hintsGiven(Map<Expr, Literal> results) {
        return hintsFrom(conjuncts.stream()
                .filter(conjunct -> conjunct.containsPattern(TreePattern.SCALAR_SUBQUERY()))
                .map(conjunct ->
                        Catalyst.replace(conjunct, part -> Parameters.of(part).map(results::get)))
                .toList());
    }

    private List<Expr> hintsFrom(List<Expression> tests) {
        Condition implied = new Implications(
                        attribute ->
                                columns.originOf(attribute).map(Origin::column).filter(scan::isIndexed),
                        column -> Part.statsOf(column, scan.parts()))
                .of(tests);
        return scan.hints(implied);
    }
}

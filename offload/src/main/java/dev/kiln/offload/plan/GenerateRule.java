package dev.kiln.offload.plan;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Generators;
import dev.kiln.offload.expression.Value;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Offloads {@code LATERAL VIEW}, and the functions that give rows. */
final class GenerateRule implements OperatorRule {
    private static final int LIKELY_ELEMENTS = 3;

    @Override
    public Optional<LogicalPlan> inputOf(LogicalPlan operator) {
        return operator instanceof Generate generate ? Optional.of(generate.child()) : Optional.empty();
    }

    @Override
    public Step apply(LogicalPlan operator, Pipeline input) {
        Generate generate = (Generate) operator;
        Declined.unless(!input.isOrdered(), "it must keep its input's order");
        Expression generator = (Expression) generate.generator();
        List<Attribute> made = ScalaInterop.list(generate.qualifiedGeneratorOutput());
        Pipeline open = input.opened();
        Columns kept = open.columns().keeping(generate.outputSet());
        Optional<List<Value>> single = Generators.ofOneRow(generator, open.translator());
        if (single.isPresent()) {
            return Step.complete(open.selecting(kept.plus(Columns.NONE.redefined(made, single.get()))));
        }
        Generators.Rows rows = Generators.of(generator, generate.outer(), open.translator());
        // Nested, so that the rows are made even if no column of theirs is used.
        Attribute row = Trees.attribute("row", rows.row().type());
        Size size = Size.of(Double.MAX_VALUE, open.size().likely() * LIKELY_ELEMENTS);
        Pipeline repeated = open.with(open.query(), Pipeline.Stage.ROWS, size)
                .selecting(kept.plus(Columns.NONE.redefined(List.of(row), List.of(rows.row()))))
                .nested();
        return Step.complete(repeated.selecting(repeated.columns()
                .keeping(generate.outputSet())
                .plus(Columns.NONE.redefined(made, rows.columns().apply(repeated.valueOf(row))))));
    }
}

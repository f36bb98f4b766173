package dev.kiln.offload.plan;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.offload.expression.Declined;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.WindowGroupLimit;
import org.jspecify.annotations.Nullable;

/**
 * How much of an operator the engine takes.
 *
 * @param rest null when the engine takes all of it
 */
record Step(Pipeline pipeline, @Nullable Rest rest) {
    /**
     * What is left to Spark.
     *
     * @param share builds the engine's part for Spark to do in its place, on the operator's input
     * @param remainder builds what Spark runs on the engine's result
     * @param reason why there is a remainder, unless it only takes the first rows of the tasks' results
     */
    record Rest(
            UnaryOperator<LogicalPlan> share,
            UnaryOperator<LogicalPlan> remainder,
            @Nullable String reason) {}

    static Step complete(Pipeline pipeline) {
        return new Step(pipeline, null);
    }

    static Step partial(
            Pipeline pipeline,
            UnaryOperator<LogicalPlan> share,
            UnaryOperator<LogicalPlan> remainder,
            @Nullable String reason) {
        return new Step(pipeline, new Rest(share, remainder, reason));
    }

    /** Leaves a whole operator to Spark. */
    static Step leaving(LogicalPlan operator, Pipeline input, Declined cause) {
        LogicalPlan child = operator.children().head();
        AttributeSet needed = Trees.both(operator.references(), operator.outputSet());
        UnaryOperator<LogicalPlan> over = leaf ->
                child instanceof WindowGroupLimit ? child.withNewChildren(ScalaInterop.seq(List.of(leaf))) : leaf;
        // A generator knows its input's columns by position.
        return partial(
                operator instanceof Generate ? input : input.keeping(needed),
                UnaryOperator.identity(),
                leaf -> operator.withNewChildren(ScalaInterop.seq(List.of(over.apply(leaf)))),
                reason(operator, cause));
    }

    static String reason(LogicalPlan operator, Declined cause) {
        return operator.nodeName() + " stays in Spark: " + cause.reason();
    }

    boolean isComplete() {
        return rest == null;
    }

    /** For a step whose input is not the operator's, but is made from that. */
    Step after(UnaryOperator<LogicalPlan> earlier) {
        return rest == null
                ? this
                : partial(pipeline, input -> rest.share().apply(earlier.apply(input)), rest.remainder(), rest.reason());
    }

    /** Throws unless the engine takes all of it. */
    Pipeline whole() {
        if (rest != null) {
            throw new Declined(StringUtils.substringAfter(String.valueOf(rest.reason()), "Spark: "));
        }
        return pipeline;
    }
}

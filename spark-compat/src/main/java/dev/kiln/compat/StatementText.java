package dev.kiln.compat;

import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;

/** The SQL that a plan came from. Spark keeps it with the nodes that its own parser makes. */
public final class StatementText {
    private static final TreeNodeTag<String> TAG = new TreeNodeTag<>("kiln.statementText");

    private StatementText() {}

    /** For a node that Kiln's parser has made. */
    public static LogicalPlan attach(LogicalPlan plan, String text) {
        plan.setTagValue(TAG, text);
        return plan;
    }

    /** For a command that a rule has put in the place of a statement. */
    public static LogicalPlan carry(LogicalPlan statement, LogicalPlan command) {
        return statement == command
                ? command
                : of(statement).map(text -> attach(command, text)).orElse(command);
    }

    public static Optional<String> of(LogicalPlan plan) {
        return Catalyst.nodes(plan)
                .flatMap(
                        node -> ScalaInterop.optional(node.getTagValue(TAG))
                                .or(() -> ScalaInterop.optional(node.origin().sqlText()))
                                .stream())
                .findFirst();
    }
}

package dev.kiln.compat;

import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.AliasIdentifier;
import org.apache.spark.sql.catalyst.analysis.CTESubstitution;
import org.apache.spark.sql.catalyst.analysis.RelationTimeTravel;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;

/** The tables that a parsed query names. */
public final class Relations {
    private Relations() {}

    /**
     * Replaces each node that names a table, given its name. Spark's own rule says which names are those of CTEs. The target of an
     * {@code INSERT} is not such a node.
     */
    public static LogicalPlan replace(LogicalPlan parsed, BiFunction<List<String>, LogicalPlan, LogicalPlan> change) {
        return Trees.mapUp(
                CTESubstitution.apply(parsed),
                node -> tableOf(node)
                        .map(table -> change.apply(ScalaInterop.list(table.multipartIdentifier()), node))
                        .orElse(node));
    }

    /** The same read of a table by its full name, which starts with a catalog. */
    public static LogicalPlan renamed(LogicalPlan node, List<String> fullName) {
        UnresolvedRelation table = tableOf(node).orElseThrow();
        LogicalPlan named = Statements.withName(table, fullName);
        LogicalPlan read = node instanceof RelationTimeTravel travel ? Statements.withTable(travel, named) : named;
        List<String> spelling = ScalaInterop.list(table.multipartIdentifier());
        return endsWith(fullName, spelling) ? read : aliased(spelling, fullName, read);
    }

    /** Lets columns be qualified as their table was spelt, also where that is not the end of its full name. */
    public static LogicalPlan aliased(List<String> spelling, List<String> fullName, LogicalPlan rows) {
        List<String> name = endsWith(fullName, spelling) ? fullName : spelling;
        int last = name.size() - 1;
        return new SubqueryAlias(new AliasIdentifier(name.get(last), ScalaInterop.seq(name.subList(0, last))), rows);
    }

    private static Optional<UnresolvedRelation> tableOf(LogicalPlan node) {
        LogicalPlan read = node instanceof RelationTimeTravel travel ? travel.relation() : node;
        return read instanceof UnresolvedRelation table ? Optional.of(table) : Optional.empty();
    }

    private static boolean endsWith(List<String> fullName, List<String> spelling) {
        int start = fullName.size() - spelling.size();
        return start >= 0
                && IntStream.range(0, spelling.size())
                        .allMatch(index -> fullName.get(start + index).equalsIgnoreCase(spelling.get(index)));
    }
}

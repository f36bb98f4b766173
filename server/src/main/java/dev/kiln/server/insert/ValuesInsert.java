package dev.kiln.server.insert;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.bridge.write.SmallInsert;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkTypes;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/** Recognises an {@code INSERT ... VALUES} that is small enough to share a commit. */
public final class ValuesInsert {
    /** By name, since not every line of Spark has each. */
    private static final Set<String> NODES = Set.of("Project", "SubqueryAlias", "LocalRelation", "ResolvedInlineTable");

    /** What Spark adds to fit values to a table. None of it waits for a rule of the optimizer, as a cast of 'today' does. */
    private static final Set<String> CASTS =
            Set.of("AttributeReference", "Alias", "Cast", "CheckOverflowInTableInsert");

    private ValuesInsert() {}

    /**
     * Works out the rows under the settings of the session, which must be the active one, and throws what the statement
     * would for a bad value.
     */
    public static Optional<SmallInsert> of(SparkSession spark, LogicalPlan analysed, Optional<String> requestId) {
        if (!(analysed instanceof AppendData append
                && append.writeOptions().isEmpty()
                && append.table() instanceof DataSourceV2Relation relation
                && relation.table() instanceof ClickHouseTableV2 table
                && table.capabilities().contains(TableCapability.BATCH_WRITE)
                && !table.isFixed()
                && Catalyst.nodes(append.query())
                        .allMatch(node -> NODES.contains(node.nodeName())
                                && node.subqueries().isEmpty()))) {
            return Optional.empty();
        }
        return evaluated(spark, append.query()) instanceof LocalRelation values
                ? SmallInsert.of(
                        table.pinned(), ScalaInterop.list(values.data()).iterator(), requestId)
                : Optional.empty();
    }

    /** The whole optimizer would cost about as much as the rest of the statement. */
    static LogicalPlan evaluated(SparkSession spark, LogicalPlan rows) {
        boolean onlyCasts = Catalyst.nodes(rows)
                .flatMap(node -> ScalaInterop.list(node.expressions()).stream())
                .flatMap(Catalyst::nodes)
                .allMatch(part -> CASTS.contains(part.nodeName())
                        || (part instanceof Literal constant
                                && (constant.value() == null || !SparkTypes.isString(constant.dataType()))));
        return onlyCasts && ConvertToLocalRelation.apply(rows) instanceof LocalRelation values
                ? values
                : spark.sessionState()
                        .executePlan(rows, CommandExecutionMode.SKIP())
                        .optimizedPlan();
    }
}

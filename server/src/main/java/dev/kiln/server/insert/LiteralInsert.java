package dev.kiln.server.insert;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.definition.ColumnDefaults;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.setting.KilnSettings;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.ResolveInlineTables;
import org.apache.spark.sql.catalyst.analysis.UnresolvedInlineTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;

/** A parsed {@code INSERT ... VALUES} of nothing but literals, as its rows and all else about it. */
record LiteralInsert(Form form, Identifier table, List<InternalRow> rows) {
    /** All that its analysis depends on, but for the table's definition. */
    record Form(LogicalPlan withoutValues, StructType types, Map<String, String> settings) {}

    /** Takes a statement whose table is named in full, with its catalog. */
    static Optional<LiteralInsert> of(LogicalPlan parsed, SQLConf session) {
        if (!(parsed instanceof InsertIntoStatement insert
                && !insert.overwrite()
                && insert.partitionSpec().isEmpty()
                && insert.table() instanceof UnresolvedRelation target
                && typed(insert.query()) instanceof LocalRelation values)) {
            return Optional.empty();
        }
        Map<String, String> settings = new HashMap<>(ScalaInterop.asJava(session.getAllConfs()));
        settings.remove(KilnSettings.REQUEST_ID.key());
        List<String> name = ScalaInterop.list(target.multipartIdentifier());
        return Optional.of(new LiteralInsert(
                new Form(parsed.mapChildren(query -> new OneRowRelation()), values.schema(), settings),
                Identifier.of(name.subList(1, name.size() - 1).toArray(String[]::new), name.get(name.size() - 1)),
                ScalaInterop.list(values.data())));
    }

    /** Whether its analysed rows would serve for other literals. Analysis may put the time in the place of a column's default. */
    boolean isAllThatVariesIn(LogicalPlan analysed, TableDefinition definition) {
        boolean mayTakeDefaults = form.types.length() < definition.schema().length()
                && Arrays.stream(definition.schema().fields())
                        .anyMatch(column -> ColumnDefaults.sqlOf(column).isPresent());
        return !mayTakeDefaults
                && analysed.collectLeaves().head() instanceof LocalRelation values
                && values.schema().equals(form.types)
                && ScalaInterop.list(values.data()).equals(rows);
    }

    /** Gives each column its common type, by Spark's own rule. The parser of Spark 4 has done so already. */
    private static LogicalPlan typed(LogicalPlan query) {
        return query instanceof UnresolvedInlineTable table
                        && ScalaInterop.list(table.expressions()).stream().allMatch(Literal.class::isInstance)
                ? ResolveInlineTables.apply(table)
                : query;
    }
}

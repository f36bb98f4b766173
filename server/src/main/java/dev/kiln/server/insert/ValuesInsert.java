package dev.kiln.server.insert;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.bridge.write.SmallInsert;
import dev.kiln.catalog.InternalCatalog;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkTypes;
import dev.kiln.compat.Statements;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.store.PinnedTable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * Recognises a session's {@code INSERT ... VALUES} that is small enough to share a commit. Analysis costs more than all the
 * rest of one, so statements that differ only in their literals are analysed once while their table's definition stays.
 */
public final class ValuesInsert {
    /** By name, since not every line of Spark has each. */
    private static final Set<String> NODES = Set.of("Project", "SubqueryAlias", "LocalRelation", "ResolvedInlineTable");

    /** What Spark adds to fit values to a table. None of it waits for a rule of the optimizer, as a cast of 'today' does. */
    private static final Set<String> CASTS =
            Set.of("AttributeReference", "Alias", "Cast", "CheckOverflowInTableInsert");

    private static final int MAX_FITS = 32;

    private final SparkSession spark;
    private final InternalCatalog catalog;
    private final Cache<LiteralInsert.Form, Fit> fits =
            Caffeine.newBuilder().maximumSize(MAX_FITS).build();

    /** The plan by which Spark has fitted values to a table, with the values taken out. */
    private record Fit(TableDefinition definition, LogicalPlan rows) {}

    public ValuesInsert(SparkSession spark, InternalCatalog catalog) {
        this.spark = spark;
        this.catalog = catalog;
    }

    /**
     * Works out the rows under the settings of the session, which must be the active one, and throws what the statement
     * would for a bad value. The statement's access must have been checked, and its table named in full.
     */
    public Optional<SmallInsert> of(QueryExecution statement, Optional<String> requestId) {
        Optional<LiteralInsert> literals =
                LiteralInsert.of(statement.logical(), spark.sessionState().conf());
        return literals.flatMap(insert -> byKnownFit(insert, requestId))
                .or(() -> byAnalysis(statement.analyzed(), literals, requestId));
    }

    private Optional<SmallInsert> byKnownFit(LiteralInsert insert, Optional<String> requestId) {
        Fit fit = fits.getIfPresent(insert.form());
        if (fit == null) {
            return Optional.empty();
        }
        try {
            return writable(catalog.loadTable(insert.table()))
                    .filter(table -> table.definition().equals(fit.definition()))
                    .flatMap(table -> insertOf(table, withValues(fit.rows(), insert.rows()), requestId));
        } catch (Exception e) {
            // Spark's error would quote the statement that was analysed, so this one is left to fail by itself.
            return e instanceof SparkThrowable ? Optional.empty() : ExceptionUtils.rethrow(e);
        }
    }

    private Optional<SmallInsert> byAnalysis(
            LogicalPlan analysed, Optional<LiteralInsert> literals, Optional<String> requestId) {
        if (!(analysed instanceof AppendData append
                && append.writeOptions().isEmpty()
                && append.table() instanceof DataSourceV2Relation relation
                && Catalyst.nodes(append.query())
                        .allMatch(node -> NODES.contains(node.nodeName())
                                && node.subqueries().isEmpty()))) {
            return Optional.empty();
        }
        LogicalPlan rows = append.query();
        Optional<SmallInsert> found = writable(relation.table()).flatMap(table -> insertOf(table, rows, requestId));
        found.map(insert -> insert.table().definition())
                .ifPresent(definition -> literals.filter(insert -> insert.isAllThatVariesIn(rows, definition))
                        .ifPresent(insert ->
                                fits.put(insert.form(), new Fit(definition, withValues(rows, List.of())))));
        return found;
    }

    private Optional<SmallInsert> insertOf(PinnedTable table, LogicalPlan rows, Optional<String> requestId) {
        return evaluated(spark, rows) instanceof LocalRelation values
                ? SmallInsert.of(table, ScalaInterop.list(values.data()).iterator(), requestId)
                : Optional.empty();
    }

    private static Optional<PinnedTable> writable(Table found) {
        return found instanceof ClickHouseTableV2 table
                        && table.capabilities().contains(TableCapability.BATCH_WRITE)
                        && !table.isFixed()
                ? Optional.of(table.pinned())
                : Optional.empty();
    }

    private static LogicalPlan withValues(LogicalPlan rows, List<InternalRow> values) {
        return rows instanceof LocalRelation leaf
                ? Statements.withRows(leaf, values)
                : rows.mapChildren(child -> withValues(child, values));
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

package dev.kiln.catalog;

import dev.kiln.bridge.Options;
import dev.kiln.compat.Relations;
import dev.kiln.compat.Trees;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableName;
import dev.kiln.table.derived.PlainViewDefinition.BoundName;
import dev.kiln.views.definition.PlainView;
import dev.kiln.views.definition.PlainViewTable;
import dev.kiln.views.definition.VisibleProjects;
import java.util.List;
import java.util.function.BiFunction;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.runtime.AbstractPartialFunction;

/** Puts each plain view's query in its place, so that all later rules see the tables that it reads. */
public final class ExpandPlainViews extends Rule<LogicalPlan> {
    private final SparkSession spark;

    public ExpandPlainViews(SparkSession spark) {
        this.spark = spark;
    }

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
        return plan.resolveOperatorsUp(new AbstractPartialFunction<>() {
            @Override
            public boolean isDefinedAt(LogicalPlan node) {
                return node instanceof DataSourceV2Relation relation && relation.table() instanceof PlainViewTable;
            }

            @Override
            public LogicalPlan apply(LogicalPlan node) {
                DataSourceV2Relation relation = (DataSourceV2Relation) node;
                PlainView view = ((PlainViewTable) relation.table()).view();
                Options.requireNoneToRead(view.name().toString(), relation.options());
                LogicalPlan rows = view.rows(
                        spark, tablesOf((InternalCatalog) relation.catalog().get(), view, List.of()));
                return Trees.standingFor(Trees.output(relation), Trees.output(rows), rows);
            }
        });
    }

    /** The query of a view that need not be stored yet. */
    public LogicalPlan queryOf(InternalCatalog catalog, PlainView view) {
        return view.query(spark, tablesOf(catalog, view, List.of()));
    }

    private BiFunction<BoundName, LogicalPlan, LogicalPlan> tablesOf(
            InternalCatalog catalog, PlainView view, List<TableName> within) {
        List<TableName> path = view.below(within);
        return (table, node) -> {
            requireReadable(view, table);
            List<String> fullName = table.fullName(catalog.name());
            // The view that is being made is among the path, whether or not an earlier one has its name.
            table.internal()
                    .filter(path::contains)
                    .ifPresent(name -> new PlainView(name, view.definition()).below(path));
            return table.internal()
                    .filter(name -> node instanceof UnresolvedRelation)
                    .flatMap(name -> PlainView.find(catalog.warehouse().metastore(), name))
                    .map(inner -> Relations.aliased(
                            table.spelling(), fullName, inner.rows(spark, tablesOf(catalog, inner, path))))
                    .orElseGet(() -> Relations.renamed(node, fullName));
        };
    }

    /** A view gives a server's user no right that they lack. */
    private void requireReadable(PlainView view, BoundName table) {
        VisibleProjects visible = VisibleProjects.toUserOf(spark);
        boolean isReadable = table.internal()
                .map(visible::include)
                .orElseGet(() -> table.inOwnCatalog() && SystemTables.isOpenToAll(table.name()));
        if (!isReadable && !visible.areAll()) {
            throw ErrorCode.INVALID_VIEW.error(
                    "The view " + view.name()
                            + " reads a table outside your projects. Ask for a role there, or for a materialized view, which needs none.");
        }
    }
}

package dev.kiln.loader.sql;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.TableTarget;
import dev.kiln.compat.StatementText;
import dev.kiln.loader.view.ViewText;
import dev.kiln.table.store.ViewGuard;
import dev.kiln.views.definition.PlainViewTable;
import dev.kiln.views.definition.ViewTable;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.analysis.EliminateSubqueryAliases;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.ShowCreateTable;
import org.apache.spark.sql.catalyst.plans.logical.TruncateTable;
import org.apache.spark.sql.catalyst.plans.logical.UpdateTable;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;

/** Takes Spark's statements about tables where they name a view: refuses writes, and shows its definition. */
public final class ResolveViewStatements extends Rule<LogicalPlan> {
    private static final StructType SHOWN = StructType.fromDDL("createtab_stmt string");

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
        if (plan instanceof ShowCreateTable show && show.child() instanceof ResolvedTable table) {
            if (table.table() instanceof ViewTable view) {
                return StatementText.carry(
                        plan, showing(table, () -> ViewText.of(table.catalog().name(), view)));
            }
            if (table.table() instanceof PlainViewTable view) {
                return StatementText.carry(
                        plan, showing(table, () -> ViewText.of(table.catalog().name(), view.view())));
            }
        }
        if (plan instanceof TruncateTable truncate
                && truncate.table() instanceof ResolvedTable table
                && table.table() instanceof PlainViewTable view) {
            throw view.refusalToWrite();
        }
        if (plan instanceof V2WriteCommand write) {
            refuseView((LogicalPlan) write.table());
        } else if (plan instanceof DeleteFromTable || plan instanceof UpdateTable || plan instanceof MergeIntoTable) {
            refuseView(EliminateSubqueryAliases.apply(plan.children().head()));
        }
        return plan;
    }

    private static LogicalPlan showing(ResolvedTable view, Supplier<String> text) {
        return new StatementCommand(new KilnStatement(
                "SHOW CREATE TABLE " + view.table().name(),
                SHOWN,
                Footprint.reading(new TableTarget((InternalCatalog) view.catalog(), view.identifier())),
                spark -> List.of(RowFactory.create(text.get()))));
    }

    private static void refuseView(LogicalPlan target) {
        if (target instanceof DataSourceV2Relation relation && relation.table() instanceof ViewTable view) {
            throw ViewGuard.refusal(view.pinned().name());
        }
        if (target instanceof DataSourceV2Relation relation && relation.table() instanceof PlainViewTable view) {
            throw view.refusalToWrite();
        }
    }
}

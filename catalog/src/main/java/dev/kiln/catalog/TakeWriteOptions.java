package dev.kiln.catalog;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.Statements;
import dev.kiln.error.ErrorCode;
import java.util.Optional;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression;
import org.apache.spark.sql.catalyst.plans.logical.OverwritePartitionsDynamic;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTableAsSelectPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.internal.SQLConf;

/** Hands the writes that have {@link DeltaOptions} to an {@link OptionedWrite}, and gives the others their own table back. */
public final class TakeWriteOptions extends Rule<LogicalPlan> {
    @Override
    public LogicalPlan apply(LogicalPlan plan) {
        if (plan instanceof V2WriteCommand write
                && write.table() instanceof DataSourceV2Relation relation
                && relation.table() instanceof UncheckedTarget target) {
            V2WriteCommand plain = write.withNewTable(PlanNodes.withTable(relation, target.table()));
            return take(plain, relation, target.table()).orElse((LogicalPlan) plain);
        }
        if (plan instanceof V2CreateTableAsSelectPlan create
                && create.name() instanceof ResolvedIdentifier name
                && name.catalog() instanceof InternalCatalog catalog) {
            return DeltaOptions.in(Statements.writeOptionsOf(plan))
                    .map(options -> take(plan, create.query(), new TableTarget(catalog, name.identifier()), options))
                    .orElse(plan);
        }
        return plan;
    }

    private static Optional<LogicalPlan> take(
            V2WriteCommand write, DataSourceV2Relation relation, ClickHouseTableV2 table) {
        TableTarget target = TableTarget.of(
                (InternalCatalog) relation.catalog().get(), table.pinned().name());
        return DeltaOptions.in(Statements.writeOptionsOf((LogicalPlan) write)).map(options -> {
            if (options.overwriteSchema()) {
                throw ErrorCode.UNSUPPORTED_OPTION.error("Cannot write to " + table.name()
                        + ": overwriteSchema is for saveAsTable in the mode overwrite. Use that, or mergeSchema.");
            }
            OptionedWrite.Replaced replaced = write instanceof OverwriteByExpression overwrite
                    ? new OptionedWrite.Matching(byNames(overwrite.deleteExpr()))
                    : write instanceof OverwritePartitionsDynamic
                            ? OptionedWrite.Plain.PARTITIONS
                            : OptionedWrite.Plain.NOTHING;
            return new OptionedWrite.Command(
                    new OptionedWrite(target, write.query(), write.isByName(), replaced, options));
        });
    }

    /** A table that is made by the write has no rows to replace, and no columns to add to. */
    private static LogicalPlan take(LogicalPlan plan, LogicalPlan rows, TableTarget target, DeltaOptions options) {
        if (plan instanceof ReplaceTableAsSelect
                && options.keepsTable()
                && target.descriptor().isPresent()) {
            boolean isDynamic = options.dynamic()
                    .orElse(SQLConf.get()
                            .getConfString(SQLConf.PARTITION_OVERWRITE_MODE().key())
                            .equalsIgnoreCase("dynamic"));
            OptionedWrite.Replaced replaced =
                    isDynamic ? OptionedWrite.Plain.PARTITIONS : new OptionedWrite.Matching(Literal.TrueLiteral());
            return new OptionedWrite.Command(new OptionedWrite(target, rows, true, replaced, options));
        }
        // A table that appears meanwhile must not be replaced whole.
        return plan instanceof ReplaceTableAsSelect replace && options.keepsTable()
                ? Statements.onlyCreating(replace)
                : Statements.withoutWriteOptions(plan);
    }

    /** The condition will be put to the table again, which may have more columns by then. */
    private static Expression byNames(Expression condition) {
        return Catalyst.replace(
                condition,
                part -> part instanceof AttributeReference column
                        ? Optional.of(UnresolvedAttribute.quoted(column.name()))
                        : Optional.empty());
    }
}

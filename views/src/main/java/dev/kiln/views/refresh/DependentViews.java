package dev.kiln.views.refresh;

import dev.kiln.error.ErrorCode;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.derived.RefreshPolicy;
import dev.kiln.table.derived.ViewDefinition;
import dev.kiln.table.derived.ViewSource;
import dev.kiln.table.store.CommitCheck;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Proposal;
import dev.kiln.table.store.StoredTable;
import dev.kiln.views.definition.Rebinding;
import dev.kiln.views.definition.View;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.spark.sql.types.DataType;

/** Refuses a change of a table's columns that would break a view that reads it, or that the view could not follow. */
public final class DependentViews implements CommitCheck {
    private static final String REPLACEMENT = "REPLACE TABLE";

    @Override
    public void check(Proposal proposal) {
        if (proposal.change().metadata() != null && proposal.before().version() >= 0) {
            PinnedTable before = new PinnedTable(proposal.name(), proposal.table(), proposal.before());
            requireIntact(
                    before,
                    before.at(proposal.after()),
                    !proposal.change().operation().equals(REPLACEMENT));
        }
    }

    public static void requireIntact(PinnedTable before, PinnedTable after) {
        requireIntact(before, after, true);
    }

    /** Views follow a column into another type, unless a new definition of its table or view merely reuses its name. */
    private static void requireIntact(PinnedTable before, PinnedTable after, boolean isAltered) {
        boolean mayFollow = isAltered && queryOf(before).equals(queryOf(after));
        StoredTable table = before.stored();
        for (String id : table.metastore().dependencies().viewsOf(table.id())) {
            View view = View.of(table.warehouse().pin(id)).orElseThrow();
            for (ViewSource source : view.definition().sources()) {
                if (source.tableId().equals(table.id())) {
                    boolean follows = mayFollow && source.isRetypedIn(after.definition());
                    requireIntact(view, source, before, after, follows);
                    if (follows && !typesOf(before).equals(typesOf(after))) {
                        Succession.require(
                                "change the columns of " + after.name(),
                                Rebinding.of(view).over(after));
                    }
                }
            }
        }
    }

    private static Optional<String> queryOf(PinnedTable table) {
        return ViewDefinition.of(table.definition()).map(ViewDefinition::query);
    }

    private static Map<String, DataType> typesOf(PinnedTable table) {
        return ViewDefinition.visibleColumns(table.definition()).stream()
                .collect(Collectors.toMap(TableColumn::physicalName, TableColumn::type));
    }

    private static void requireIntact(
            View view, ViewSource source, PinnedTable before, PinnedTable after, boolean follows) {
        // One that is not made anew at once would meanwhile be read as if it had merged the new states.
        boolean isRemadeAtOnce = follows && view.definition().refresh().trigger() == RefreshPolicy.Trigger.ON_COMMIT;
        List<TableColumn> remaining = ViewDefinition.visibleColumns(after.definition());
        boolean replaced = before.snapshot().metadata().createdAt()
                != after.snapshot().metadata().createdAt();
        for (TableColumn column : source.columns()) {
            String name = ViewDefinition.visibleColumns(before.definition()).stream()
                    .filter(now -> now.physicalName().equals(column.physicalName()))
                    .findFirst()
                    .orElse(column)
                    .name();
            // A replacement gives out physical names anew, so after renames one may stand for another column.
            boolean displaced = replaced
                    && remaining.stream()
                            .anyMatch(now -> now.name().equals(name)
                                    && !now.physicalName().equals(column.physicalName()));
            boolean kept = !displaced
                    && remaining.stream()
                            .anyMatch(now -> now.physicalName().equals(column.physicalName())
                                    && (follows || DataType.equalsIgnoreNullability(now.type(), column.type())));
            boolean mergesAlike = !source.merged().contains(column.name())
                    || !kept
                    || isRemadeAtOnce
                    || View.of(before)
                            .flatMap(old -> old.mergeFormula(column.name()))
                            .equals(View.of(after).flatMap(next -> next.mergeFormula(column.name())));
            if (source.used().contains(column.physicalName()) && !(kept && mergesAlike)) {
                throw ErrorCode.NEEDED_BY_VIEW.error(
                        "Cannot change " + after.name() + ": the materialized view " + view.name()
                                + " needs its column " + name + (kept ? " to have the same states" : " as it is")
                                + ". Nothing was changed. Replace or drop the view first, after copying any groups that it has frozen.");
            }
        }
    }
}

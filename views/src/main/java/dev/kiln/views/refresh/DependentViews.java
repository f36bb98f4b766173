package dev.kiln.views.refresh;

import dev.kiln.error.ErrorCode;
import dev.kiln.table.definition.TableColumn;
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
import java.util.stream.Stream;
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

        StoredTable table = before.stored();
        for (String id : table.metastore().dependencies().viewsOf(table.id())) {
            View view = View.of(table.warehouse().pin(id)).orElseThrow();
            for (ViewSource source : view.definition().sources()) {
                if (!source.tableId().equals(table.id())) {
                    continue;
                }
                boolean mayFollow = isAltered && queryOf(before).equals(queryOf(after));
                boolean retypes = !typesOf(before).equals(typesOf(after));
                requireIntact(view, source, before, after, mayFollow, retypes);
                if (mayFollow
                        && retypes
                        && (source.isRetypedIn(after.definition())
                                || !source.merged().isEmpty())) {
                    Succession.requireToFollow(
                            "change the columns of " + after.name(),
                            Rebinding.of(view).over(after));
                }
            }
        }
    }

    private static Optional<String> queryOf(PinnedTable table) {
        return ViewDefinition.of(table.definition()).map(ViewDefinition::query);
    }

    /** Of the visible columns, and of the stored ones. */
    private static List<Map<String, DataType>> typesOf(PinnedTable table) {
        return Stream.of(
                        ViewDefinition.visibleColumns(table.definition()),
                        table.definition().columns())
                .map(columns ->
                        columns.stream().collect(Collectors.toMap(TableColumn::physicalName, TableColumn::type)))
                .toList();
    }

    private static void requireIntact(
            View view, ViewSource source, PinnedTable before, PinnedTable after, boolean mayFollow, boolean retypes) {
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
                                    && (mayFollow || DataType.equalsIgnoreNullability(now.type(), column.type())));
            boolean mergesAlike = !source.merged().contains(column.name())
                    || !kept
                    || (mayFollow && retypes)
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

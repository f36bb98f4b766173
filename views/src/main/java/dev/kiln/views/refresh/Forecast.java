package dev.kiln.views.refresh;

import dev.kiln.metadata.TableName;
import dev.kiln.offload.expression.Declined;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.derived.RefreshMode;
import dev.kiln.table.log.CommitSummary;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.RowChanges;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.views.definition.View;
import dev.kiln.views.definition.ViewSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** How a view would be refreshed after one kind of change to one source. It reads no rows. */
public record Forecast(TableName source, String change, RefreshMode mode, String reason) {
    /** Stands for what a write would add or remove. Plans over it are built, and never run. */
    private static final Part SOME_PART =
            new Part("", new PartGroup(List.of(), PartGroup.NO_BUCKET), 1, 1, 1, 0, 0, Map.of(), 1, false, 0, null);

    /** An append and a delete for each source. The view need not have been created. */
    public static List<Forecast> of(View view) {
        Map<String, PinnedTable> sources = view.newestSources();
        return ViewSettings.applying(
                view.definition().settings(),
                session -> sources.values().stream()
                        .flatMap(source -> Stream.of(
                                after("append", source, List.of(SOME_PART), List.of(), view, sources),
                                after("delete", source, List.of(), List.of(SOME_PART), view, sources)))
                        .toList());
    }

    private static Forecast after(
            String change,
            PinnedTable source,
            List<Part> added,
            List<Part> removed,
            View view,
            Map<String, PinnedTable> sources) {
        Map<String, SourceChange> changes = new HashMap<>();
        sources.forEach((id, table) -> changes.put(id, new SourceChange(table, table, List.of())));
        RowChanges commit =
                new RowChanges(new CommitSummary(0, "", 0, change, Map.of(), 0, 0, 0, 0), added, removed, null);
        changes.put(source.stored().id(), new SourceChange(source, source, List.of(commit)));
        String whyFull = view.plan().whyAlwaysFull();
        if (whyFull == null) {
            try {
                new Deltas(SparkSession.active(), changes).appended(view.plan().rows());
                return new Forecast(source.name(), change, RefreshMode.INCREMENTAL, RefreshStep.ONLY_ADDED);
            } catch (Declined declined) {
                if (AffectedGroups.canNarrow(
                        view.table().definition(), view.plan().regionKeys().size())) {
                    return new Forecast(source.name(), change, RefreshMode.PARTIAL, declined.reason());
                }
                whyFull = declined.reason() + RefreshStep.NO_KEY;
            }
        }
        boolean fails = !view.table().definition().value(TableProperty.ALLOW_FULL_REFRESH);
        return new Forecast(
                source.name(),
                change,
                RefreshMode.FULL,
                whyFull + (fails ? "; the refresh will fail, as allowFullRefresh is false" : ""));
    }
}

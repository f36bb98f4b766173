package dev.kiln.views.refresh;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.bridge.parts.InlineMerges;
import dev.kiln.bridge.parts.MergePolicy;
import dev.kiln.bridge.parts.Merges;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.views.definition.Grouping;
import dev.kiln.views.definition.View;
import dev.kiln.views.definition.ViewSettings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Merges parts of a table. Where they hold a view's states, the rows of each group and member become one. */
public final class Compaction {
    private Compaction() {}

    /** What keeps the parts of a view few, in the commit of a refresh. */
    public static InlineMerges mergesOf(Transaction transaction, View view) {
        return new InlineMerges(
                transaction, (snapshot, inputs) -> run(transaction, view.table().at(snapshot), inputs));
    }

    /** Takes the inputs of each merge, as {@link MergePolicy#choose} gives them. */
    public static Merges run(Transaction transaction, PinnedTable table, List<List<Part>> inputs) {
        return View.of(table)
                .filter(view -> view.definition().storesStates() && !inputs.isEmpty())
                .map(view -> mergeStates(
                        transaction, view, inputs.stream().flatMap(List::stream).toList()))
                .orElseGet(() -> Merges.run(transaction, table.definition(), inputs));
    }

    /** One query does all merges, so those of one partition and bucket become a single one. */
    private static Merges mergeStates(Transaction transaction, View view, List<Part> parts) {
        TableDefinition definition = view.table().definition();
        Grouping grouping = view.grouping().orElseThrow();
        List<Part> written = ViewSettings.applying(
                view.definition().settings(),
                session -> new StateWriter(session, transaction, definition)
                        .write(grouping.compact(
                                ClickHouseTableV2.relationOf(view.table().only(parts)))));
        Map<PartGroup, List<Part>> before = parts.stream().collect(groupingBy(Part::group));
        Map<PartGroup, List<Part>> after = written.stream().collect(groupingBy(Part::group));
        if (!before.keySet().equals(after.keySet())) {
            throw new IllegalStateException("Merging the states of " + view.name() + " moved rows between partitions");
        }
        Map<List<Part>, List<Part>> merges = new LinkedHashMap<>();
        before.forEach((group, inputs) -> {
            List<Part> outputs = requireNonNull(after.get(group));
            if (outputs.size() < inputs.size()
                    || Part.totalRows(outputs) < Part.totalRows(inputs)
                    || Part.anyMasked(inputs)
                    || inputs.stream()
                            .anyMatch(part ->
                                    part.shapeChecksum() != definition.shape().checksum())) {
                merges.put(inputs, outputs);
            } else {
                transaction.discard(outputs);
            }
        });
        return Merges.finished(transaction, definition, merges);
    }
}

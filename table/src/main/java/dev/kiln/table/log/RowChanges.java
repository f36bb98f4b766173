package dev.kiln.table.log;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one commit did to a table's rows, leaving out the parts that it only rearranged. A row that survived the rewrite of
 * its part is in both lists.
 *
 * @param metadata null if the commit left the definition as it was
 */
public record RowChanges(
        CommitSummary summary,
        List<Part> added,
        List<Part> removed,
        @Nullable LogMetadata metadata) {
    /** One for each of the commits that follow a snapshot. */
    public static List<RowChanges> after(Snapshot start, List<Commit> commits) {
        Map<String, Part> known = new HashMap<>();
        start.parts().forEach(part -> known.put(part.path(), part));
        List<RowChanges> changes = new ArrayList<>();
        for (Commit commit : commits) {
            Predicate<Part> changesRows = part -> !commit.rearranged().contains(part.path());
            changes.add(new RowChanges(
                    commit.summary(),
                    commit.added().stream().filter(changesRows).toList(),
                    commit.removedPaths().stream()
                            .map(path -> requireNonNull(known.get(path)))
                            .filter(changesRows)
                            .toList(),
                    commit.metadata()));
            commit.added().forEach(part -> known.put(part.path(), part));
        }
        return changes;
    }

    public RowChanges with(CommitSummary other) {
        return new RowChanges(other, added, removed, metadata);
    }

    public boolean touches(Predicate<Part> chosen) {
        return added.stream().anyMatch(chosen) || removed.stream().anyMatch(chosen);
    }

    /** The same, where each part whose mask changed shows only the rows that it gained, or lost, by that. */
    public RowChanges net(Masks masks) {
        return new RowChanges(summary, masks.onlyIn(added, removed), masks.onlyIn(removed, added), metadata);
    }
}

package dev.kiln.table.log;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One version's entry in the log.
 *
 * @param state the {@code kiln.*} domains that it sets, or removes where the value is empty
 * @param rearranged the paths, added or removed, that between them leave the table's rows as they were
 * @param removedMasks by path, of those removed parts that had one. A part whose mask changes is removed and added
 */
public record Commit(
        CommitSummary summary,
        @Nullable LogMetadata metadata,
        List<Part> added,
        List<String> removedPaths,
        Map<String, Optional<String>> state,
        Set<String> rearranged,
        Map<String, Mask> removedMasks) {

    /** The parts that it removes for good, and does not add again with another mask. */
    public List<String> droppedPaths() {
        Set<String> again = Part.paths(added);
        return removedPaths.stream().filter(path -> !again.contains(path)).toList();
    }

    /** The parts that it adds, other than with another mask. */
    public List<Part> newParts() {
        Set<String> earlier = Set.copyOf(removedPaths);
        return added.stream().filter(part -> !earlier.contains(part.path())).toList();
    }
}

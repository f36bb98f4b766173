package dev.kiln.table.store;

import static java.util.Objects.requireNonNull;

import dev.kiln.table.log.Commit;
import dev.kiln.table.log.CommitSummary;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.log.TableFeature;
import dev.kiln.table.log.Tier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one commit does to the snapshot from which it was worked out.
 *
 * @param metadata null to leave the definition as it is
 * @param state the {@code kiln.*} domains to set, or to remove where the value is empty
 * @param loadedRanges for the descriptor, as Kylin spells them; null to leave them
 * @param rowsMoved rows that are in both {@code removed} and {@code added}, because their part was rewritten or masked
 * @param rearranged the paths of the parts in {@code removed} and {@code added} that between them change no row
 */
public record Change(
        String operation,
        Map<String, String> parameters,
        @Nullable LogMetadata metadata,
        List<Part> added,
        List<Part> removed,
        long rowsMoved,
        Map<String, Optional<String>> state,
        @Nullable List<List<String>> loadedRanges,
        Set<String> rearranged) {

    /** A change that does nothing yet. {@code $history} shows the operation and its parameters. */
    public static Change of(String operation, Map<String, String> parameters) {
        return new Change(operation, Map.copyOf(parameters), null, List.of(), List.of(), 0, Map.of(), null, Set.of());
    }

    public Change adding(List<Part> parts) {
        return new Change(
                operation,
                parameters,
                metadata,
                concat(added, parts),
                removed,
                rowsMoved,
                state,
                loadedRanges,
                rearranged);
    }

    public Change removing(List<Part> parts) {
        return new Change(
                operation,
                parameters,
                metadata,
                added,
                concat(removed, parts),
                rowsMoved,
                state,
                loadedRanges,
                rearranged);
    }

    /** Replaces parts by others that hold some of their rows. */
    public Change rewriting(List<Part> parts, List<Part> survivors) {
        long moved = rowsMoved + Part.totalRows(survivors);
        return new Change(
                operation,
                parameters,
                metadata,
                concat(added, survivors),
                concat(removed, parts),
                moved,
                state,
                loadedRanges,
                rearranged);
    }

    /** The parts of the snapshot that it was worked out from as it leaves them, with those that it adds. */
    public List<Part> partsAfter(Snapshot base) {
        Set<String> gone = Part.paths(removed);
        return concat(
                base.parts().stream()
                        .filter(part -> !gone.contains(part.path()))
                        .toList(),
                added);
    }

    /** The parts of that snapshot which it leaves, with the masks that it gives them. */
    public List<Part> partsLeftOf(Snapshot base) {
        Set<String> earlier = Part.paths(base.parts());
        return partsAfter(base).stream()
                .filter(part -> earlier.contains(part.path()))
                .sorted(Part.OLDEST_FIRST)
                .toList();
    }

    /**
     * Replaces parts that it leaves by themselves with larger masks, or by others with their rows. It may have added them
     * itself, or masked them already.
     */
    public Change narrowing(List<Part> parts, List<Part> survivors) {
        Set<String> narrowed = Part.paths(parts);
        Set<String> own = Part.paths(added);
        Predicate<Part> isNew = part -> part.sequence() == Part.UNCOMMITTED;
        long moved = rowsMoved
                - Part.totalRows(parts.stream()
                        .filter(part -> own.contains(part.path()) && !isNew.test(part))
                        .toList())
                + Part.totalRows(survivors.stream().filter(isNew.negate()).toList());
        return new Change(
                operation,
                parameters,
                metadata,
                concat(
                        added.stream()
                                .filter(part -> !narrowed.contains(part.path()))
                                .toList(),
                        survivors),
                concat(
                        removed,
                        parts.stream()
                                .filter(part -> !own.contains(part.path()))
                                .toList()),
                moved,
                state,
                loadedRanges,
                rearranged);
    }

    /** Notes that so many more rows are in both the removed and the added parts. */
    public Change moving(long rows) {
        return new Change(
                operation, parameters, metadata, added, removed, rowsMoved + rows, state, loadedRanges, rearranged);
    }

    /** Replaces parts by others from which a reader gets the same rows. */
    public Change rearranging(List<Part> parts, List<Part> merged) {
        Set<String> paths = new HashSet<>(rearranged);
        paths.addAll(Part.paths(concat(parts, merged)));
        return new Change(
                operation,
                parameters,
                metadata,
                concat(added, merged),
                concat(removed, parts),
                rowsMoved,
                state,
                loadedRanges,
                Set.copyOf(paths));
    }

    /** Removes every part, and with them all state that describes them. */
    public Change clearing(Snapshot snapshot) {
        Map<String, Optional<String>> cleared = new TreeMap<>();
        snapshot.state().keySet().forEach(key -> cleared.put(key, Optional.empty()));
        cleared.putAll(state);
        return new Change(
                operation, parameters, metadata, added, snapshot.parts(), rowsMoved, cleared, List.of(), rearranged);
    }

    /** Makes the snapshot's state exactly this, listing only the domains that differ. */
    public Change replacingState(Snapshot snapshot, Map<String, String> wanted) {
        Map<String, Optional<String>> changed = new TreeMap<>();
        snapshot.state().keySet().forEach(key -> changed.put(key, Optional.empty()));
        wanted.forEach((key, value) -> changed.put(key, Optional.of(value)));
        changed.entrySet()
                .removeIf(entry -> entry.getValue()
                        .equals(Optional.ofNullable(snapshot.state().get(entry.getKey()))));
        return new Change(
                operation, parameters, metadata, added, removed, rowsMoved, changed, loadedRanges, rearranged);
    }

    public Change withMetadata(LogMetadata changed) {
        return new Change(operation, parameters, changed, added, removed, rowsMoved, state, loadedRanges, rearranged);
    }

    public Change withState(String key, String value) {
        return withState(key, Optional.of(value));
    }

    public Change withoutState(String key) {
        return withState(key, Optional.empty());
    }

    public Change withLoadedRanges(List<List<String>> ranges) {
        return new Change(
                operation, parameters, metadata, added, removed, rowsMoved, state, List.copyOf(ranges), rearranged);
    }

    /** Makes this count as a change of rows, whatever its parts. */
    public Change changingRows() {
        return withoutState(Snapshot.ROWS_CHANGED);
    }

    public boolean changesRows() {
        return state.containsKey(Snapshot.ROWS_CHANGED)
                || Stream.concat(added.stream(), removed.stream()).anyMatch(part -> !rearranged.contains(part.path()));
    }

    public long rowsAdded() {
        return changedRows(added);
    }

    public long rowsRemoved() {
        return changedRows(removed);
    }

    /** Dates the new parts, since the clocks of the tasks that wrote them may be wrong. */
    Change writtenAt(long time) {
        Set<String> remasked = Part.paths(removed);
        List<Part> dated = added.stream()
                .map(part -> remasked.contains(part.path()) ? part : part.withWrittenAt(time))
                .toList();
        return new Change(operation, parameters, metadata, dated, removed, rowsMoved, state, loadedRanges, rearranged);
    }

    Commit toCommitAfter(Snapshot base, long time) {
        CommitSummary summary = new CommitSummary(
                base.version() + 1,
                UUID.randomUUID().toString(),
                time,
                operation,
                parameters,
                rowsAdded(),
                rowsRemoved(),
                added.size(),
                removed.size());
        return new Commit(
                summary,
                metadataAfter(base),
                addedInSequenceAfter(base),
                removed.stream().map(Part::path).toList(),
                (changesRows() ? withState(Snapshot.ROWS_CHANGED, Snapshot.rowsChangedIn(summary.version())) : this)
                        .state,
                rearranged,
                removed.stream()
                        .filter(Part::isMasked)
                        .collect(Collectors.toMap(Part::path, part -> requireNonNull(part.mask()))));
    }

    private @Nullable LogMetadata metadataAfter(Snapshot base) {
        Optional<LogMetadata> changed = Optional.ofNullable(metadata).or(base.metadata()::upgraded);
        Set<TableFeature> needed = new HashSet<>();
        if (Part.anyMasked(added)) {
            needed.add(TableFeature.DELETION_VECTORS);
        }
        if (added.stream().anyMatch(part -> Tier.of(part).cold())) {
            needed.add(TableFeature.COLD_PARTS);
        }
        return changed.orElse(base.metadata())
                .allowing(needed)
                .or(() -> changed)
                .orElse(null);
    }

    private List<Part> addedInSequenceAfter(Snapshot base) {
        long sequence = Math.max(Part.highestSequence(base.parts()), Part.highestSequence(added));
        List<Part> numbered = new ArrayList<>();
        for (Part part : added) {
            numbered.add(part.sequence() == Part.UNCOMMITTED ? part.withSequence(++sequence) : part);
        }
        return numbered;
    }

    private long changedRows(List<Part> parts) {
        return Part.totalRows(parts.stream()
                        .filter(part -> !rearranged.contains(part.path()))
                        .toList())
                - rowsMoved;
    }

    private Change withState(String key, Optional<String> value) {
        Map<String, Optional<String>> changed = new TreeMap<>(state);
        changed.put(key, value);
        return new Change(
                operation, parameters, metadata, added, removed, rowsMoved, changed, loadedRanges, rearranged);
    }

    private static List<Part> concat(List<Part> first, List<Part> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}

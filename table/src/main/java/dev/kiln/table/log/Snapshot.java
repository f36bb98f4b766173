package dev.kiln.table.log;

import dev.kiln.table.definition.TableDefinition;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * A table at one version.
 *
 * @param parts the live parts, oldest first
 * @param state the {@code kiln.*} domains: whatever must change in the same commit as the data
 */
public record Snapshot(
        long version, long committedAt, LogMetadata metadata, List<Part> parts, Map<String, String> state) {
    public Snapshot {
        parts = parts.stream().sorted(Part.OLDEST_FIRST).toList();
        state = Map.copyOf(state);
    }

    public static final String ROWS_CHANGED = "kiln.rowsChanged";
    private static final int ROWS_CHANGED_FORMAT = 1;

    /** The value of the domain {@link #ROWS_CHANGED} in a commit that changes rows. */
    public static String rowsChangedIn(long version) {
        return Json.versioned(ROWS_CHANGED_FORMAT).put("version", version).toString();
    }

    /** What version 0 is applied to. */
    public static Snapshot beforeCreation(LogMetadata metadata) {
        return new Snapshot(-1, 0, metadata, List.of(), Map.of());
    }

    public TableDefinition definition() {
        return metadata.definition();
    }

    public long rows() {
        return Part.totalRows(parts);
    }

    /** Whether both say the same, leaving aside the parts' statistics, which the log may spell differently. */
    public boolean agreesWith(Snapshot other) {
        return facts().equals(other.facts());
    }

    /** The oldest version from which on the rows are known to have stayed as they are. */
    public long rowsChangedAt() {
        String recorded = state.get(ROWS_CHANGED);
        if (recorded == null) {
            return parts.isEmpty() ? 0 : version;
        }
        return Json.parseVersioned(recorded, ROWS_CHANGED_FORMAT, "The record of the last change")
                .required("version")
                .asLong();
    }

    /** Applies the commits of the next versions. */
    public Snapshot after(List<Commit> commits) {
        Map<String, Part> live = new LinkedHashMap<>();
        parts.forEach(part -> live.put(part.path(), part));
        Map<String, String> domains = new HashMap<>(state);
        LogMetadata newest = metadata;
        long time = committedAt;
        for (Commit commit : commits) {
            commit.removedPaths().forEach(live::remove);
            commit.added().forEach(part -> live.put(part.path(), part));
            commit.state().forEach((key, value) -> domains.compute(key, (same, old) -> value.orElse(null)));
            newest = Objects.requireNonNullElse(commit.metadata(), newest);
            time = commit.summary().committedAt();
        }
        return new Snapshot(version + commits.size(), time, newest, List.copyOf(live.values()), domains);
    }

    private List<Object> facts() {
        return List.of(
                version,
                MetadataActions.metaData(metadata),
                state,
                parts.stream()
                        .map(part -> List.of(
                                part.identity(),
                                part.group(),
                                part.rows(),
                                part.bytes(),
                                part.textChecksum(),
                                part.sequence(),
                                part.distinctKeys()))
                        .toList());
    }
}

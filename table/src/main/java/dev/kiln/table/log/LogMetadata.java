package dev.kiln.table.log;

import dev.kiln.table.definition.TableDefinition;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What the log's {@code protocol} and {@code metaData} actions say.
 *
 * @param createdAt changes when the table is replaced, because Gluten's caches depend on it
 * @param features stay once they are there, because a log's protocol never goes down
 */
public record LogMetadata(String tableId, TableDefinition definition, long createdAt, Set<TableFeature> features) {
    public LogMetadata {
        features = Set.copyOf(features);
    }

    public static LogMetadata of(String tableId, TableDefinition definition, long createdAt) {
        return new LogMetadata(tableId, definition, createdAt, Set.of()).withDefinition(definition, createdAt);
    }

    public LogMetadata withDefinition(TableDefinition changed, long changedCreatedAt) {
        Set<TableFeature> needed = Arrays.stream(TableFeature.values())
                .filter(feature -> features.contains(feature) || feature.isNeededBy(changed))
                .collect(Collectors.toSet());
        return new LogMetadata(tableId, changed, changedCreatedAt, needed);
    }

    /** The same with today's protocol. Empty if it has that already. */
    public Optional<LogMetadata> upgraded() {
        return features.contains(TableFeature.KILN_MANAGED)
                ? Optional.empty()
                : Optional.of(withDefinition(definition, createdAt));
    }

    /** The same with features that the table's parts need. Empty if it has them already. */
    public Optional<LogMetadata> allowing(Set<TableFeature> needed) {
        Set<TableFeature> more = new HashSet<>(features);
        return more.addAll(needed)
                ? Optional.of(
                        new LogMetadata(tableId, definition, createdAt, more).withDefinition(definition, createdAt))
                : Optional.empty();
    }

    /** For a commit that leaves no part of the earlier definition. */
    public LogMetadata replacedBy(TableDefinition changed) {
        return withDefinition(changed, Math.max(System.currentTimeMillis(), createdAt + 1));
    }

    /** Whether the log's schema has the visible names, with the physical ones beside them. */
    boolean mapsColumns() {
        return features.contains(TableFeature.COLUMN_MAPPING) && TableFeature.isForDeltaReaders(definition);
    }
}

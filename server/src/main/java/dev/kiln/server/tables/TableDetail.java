package dev.kiln.server.tables;

import dev.kiln.metadata.TableName;
import dev.kiln.server.session.Backend;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.derived.ViewDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.LastLoad;
import dev.kiln.table.store.PinnedTable;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A table or view at one version. */
public record TableDetail(
        String project,
        String database,
        String table,
        TableKind kind,
        String sqlName,
        @Nullable String comment,
        long rows,
        long bytes,
        int parts,
        long version,
        Instant changedAt,
        @Nullable Instant lastLoadAt,
        List<ColumnDetail> columns,
        List<Partitioning> partitioning,
        @Nullable Buckets buckets,
        List<String> orderBy,
        List<String> primaryKey,
        @Nullable String source,
        Map<String, String> properties,
        Schedules schedules,
        @Nullable Timeline timeline,
        boolean rebuilding) {

    public record Schedules(
            @Nullable String loadEvery,
            @Nullable String maintainEvery,
            @Nullable String rebuildEvery) {}

    /** Throws {@code NOT_FOUND}. */
    public static TableDetail of(Backend backend, TableName asked) {
        PinnedTable pinned = backend.pin(asked);
        TableName name = pinned.name();
        Snapshot snapshot = pinned.snapshot();
        TableDefinition definition = pinned.definition();
        Map<String, String> properties = new TreeMap<>(definition.properties());
        properties.remove(TableDefinition.VIEW);
        List<String> orderBy = keyIn(TableProperty.ORDER_BY_KEY, definition);
        List<String> primaryKey = keyIn(TableProperty.PRIMARY_KEY, definition);
        return new TableDetail(
                name.project(),
                name.database(),
                name.table(),
                TableKind.of(definition.properties()),
                SqlNames.qualified(name.project(), name.database(), name.table()),
                definition.property(TableProperty.COMMENT).orElse(null),
                snapshot.rows(),
                Part.totalBytes(snapshot.parts()),
                snapshot.parts().size(),
                snapshot.version(),
                Instant.ofEpochMilli(snapshot.committedAt()),
                LastLoad.of(snapshot).orElse(null),
                ColumnDetail.of(ViewDefinition.of(definition)
                        .map(ViewDefinition::schema)
                        .orElseGet(definition::schema)),
                definition.partitioning().stream().map(Partitioning::of).toList(),
                Optional.ofNullable(definition.bucketing()).map(Buckets::of).orElse(null),
                orderBy,
                primaryKey.isEmpty() ? orderBy : primaryKey,
                definition.property(TableProperty.SOURCE).orElse(null),
                properties,
                new Schedules(
                        definition.property(TableProperty.LOAD_EVERY).orElse(null),
                        definition.property(TableProperty.MAINTAIN_EVERY).orElse(null),
                        definition.property(TableProperty.REBUILD_EVERY).orElse(null)),
                definition.isView()
                        ? null
                        : Timeline.of(snapshot, backend.zone()).orElse(null),
                backend.metastore().shadows().exists(pinned.stored().id()));
    }

    /** The key as it was declared, less the columns in which a view keeps its states. */
    private static List<String> keyIn(TableProperty<?> key, TableDefinition definition) {
        List<String> visible = List.of(ViewDefinition.of(definition)
                .map(ViewDefinition::schema)
                .orElseGet(definition::schema)
                .fieldNames());
        return definition.namesIn(key).stream()
                .filter(name -> !definition.isView() || visible.contains(name))
                .toList();
    }
}

package dev.kiln.catalog;

import dev.kiln.error.KilnException;
import dev.kiln.metadata.store.Hold;
import dev.kiln.metadata.store.NameRevision;
import dev.kiln.metadata.store.TableEntry;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.RetainedLog;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.LastLoad;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.store.TableFiles;
import dev.kiln.table.store.TableFiles.ListedPart;
import dev.kiln.table.store.Warehouse;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** {@code system.tables}: where each table's bytes are, and what holds them. A table that cannot be read has its error. */
final class TablesTable implements SystemTable {
    private static final StructType SCHEMA = StructType.fromDDL("name string, rows bigint, last_load_at timestamp,"
            + " live_bytes bigint, history_bytes bigint, shadow_bytes bigint, held_by string, other_bytes bigint,"
            + " log_bytes bigint, parts bigint, version bigint, oldest_version bigint, dropped_at timestamp,"
            + " location string, error string");

    @Override
    public String name() {
        return "tables";
    }

    @Override
    public StructType schema() {
        return SCHEMA;
    }

    @Override
    public Stream<Row> rows(Request request) {
        Warehouse warehouse = request.warehouse();
        return warehouse.metastore().tables().all().stream()
                .map(entry -> row(entry, warehouse.table(entry.id())))
                .sorted(Comparator.comparing(row -> row.getString(0)));
    }

    private static Row row(TableEntry entry, StoredTable table) {
        Map<String, @Nullable Object> values = new HashMap<>();
        String suffix = entry.droppedAt() == null ? "" : " (dropped)";
        values.put("name", entry.name() + suffix);
        values.put("dropped_at", entry.droppedAt());
        values.put("location", table.root().toString());
        try {
            table.metastore()
                    .tables()
                    .findById(entry.id())
                    .ifPresent(found -> values.put("name", found.descriptor().tableName() + suffix));
            values.put(
                    "held_by",
                    Hold.describe(table.metastore()
                                    .horizons()
                                    .current(entry.id())
                                    .holds())
                            .orElse(null));
            if (entry.droppedAt() == null) {
                describeLive(table, values);
            } else {
                describeDropped(table, values);
            }
        } catch (KilnException e) {
            values.put("error", e.getMessage());
        }
        return RowFactory.create(
                Arrays.stream(SCHEMA.fieldNames()).map(values::get).toArray());
    }

    private static void describeLive(StoredTable table, Map<String, @Nullable Object> values) {
        RetainedLog log = table.readAfresh();
        Snapshot newest = log.newest();
        Map<String, Part> retained = log.partsFrom(log.oldest().version());
        long live = Part.totalBytes(newest.parts());
        values.put("rows", newest.rows());
        values.put("parts", (long) newest.parts().size());
        values.put("version", newest.version());
        values.put("oldest_version", log.oldest().version());
        values.put("last_load_at", LastLoad.of(newest).orElse(null));
        values.put("live_bytes", live);
        values.put("history_bytes", Part.totalBytes(retained.values()) - live);
        Map<String, Long> shadow = table.metastore().shadows().parts(table.id());
        values.put(
                "shadow_bytes",
                shadow.values().stream().mapToLong(Long::longValue).sum());

        TableFiles files = TableFiles.list(table.root());
        values.put(
                "other_bytes",
                files.parts().stream()
                        .filter(part -> !retained.containsKey(part.path()) && !shadow.containsKey(part.path()))
                        .mapToLong(ListedPart::bytes)
                        .sum());
        values.put("log_bytes", files.logBytes() + nameBytes(table));
    }

    private static void describeDropped(StoredTable table, Map<String, @Nullable Object> values) {
        TableFiles files = TableFiles.list(table.root());
        List.of("rows", "parts", "live_bytes", "shadow_bytes", "other_bytes").forEach(column -> values.put(column, 0L));
        values.put(
                "history_bytes",
                files.parts().stream().mapToLong(ListedPart::bytes).sum());
        values.put("log_bytes", files.logBytes() + nameBytes(table));
    }

    private static long nameBytes(StoredTable table) {
        return table.warehouse().nameFiles().files(NameRevision.Subject.TABLE, table.id()).stream()
                .mapToLong(Location.Entry::size)
                .sum();
    }
}

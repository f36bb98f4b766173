package dev.kiln.catalog;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.bridge.ClickHouseTableV2.Pinning;
import dev.kiln.bridge.scan.Reading;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.definition.PartitionField;
import dev.kiln.table.journal.JournalFiles;
import dev.kiln.table.log.CommitSummary;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.StoredTable;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** {@code t$parts}, {@code t$partitions} and {@code t$history}, which are answered from the log, and {@code t$versions} and {@code t$rejects}. */
final class MetadataTables {
    private static final StructType PARTS = StructType.fromDDL(
            "path string, partition string, bucket int, rows bigint, bytes bigint, marks bigint, written_at timestamp, deleted_rows bigint");
    private static final StructType PARTITIONS =
            StructType.fromDDL("partition string, rows bigint, bytes bigint, parts int");
    private static final StructType HISTORY =
            StructType.fromDDL("version bigint, committed_at timestamp, operation string,"
                    + " parameters map<string, string>, rows_added bigint, rows_removed bigint, parts_added int, parts_removed int,"
                    + " commit_id string");

    private MetadataTables() {}

    static Optional<Table> named(String name, Pinning pinning, Function<String, Optional<PinnedTable>> tables) {
        int mark = name.indexOf('$');
        return mark < 0
                ? Optional.empty()
                : tables.apply(name.substring(0, mark))
                        .map(table ->
                                of(table, pinning, name.substring(mark + 1).toLowerCase(Locale.ROOT)));
    }

    private static Table of(PinnedTable table, Pinning pinning, String kind) {
        String name = table.name() + "$" + kind;
        StoredTable stored = table.stored();
        long last = pinning == Pinning.FIXED ? table.snapshot().version() : Long.MAX_VALUE;
        Supplier<Snapshot> snapshot = () -> {
            if (pinning != Pinning.FIXED) {
                return stored.newest();
            }
            stored.requireReadable(last);
            return table.snapshot();
        };
        return switch (kind) {
            case "versions" -> versions(table, pinning);
            case "rejects" -> new RejectsTable(name, JournalFiles.of(stored), snapshot);
            case "parts" -> new LocalTable(name, PARTS, () -> parts(snapshot.get()));
            case "partitions" -> new LocalTable(name, PARTITIONS, () -> partitions(snapshot.get()));
            case "history" ->
                new LocalTable(
                        name,
                        HISTORY,
                        () -> stored.history().stream()
                                .filter(commit -> commit.version() <= last)
                                .map(MetadataTables::commit));
            default ->
                throw ErrorCode.TABLE_NOT_FOUND.error("There is no metadata table " + name
                        + ". A table has $parts, $partitions, $history and $rejects, and a replacing table $versions.");
        };
    }

    private static Table versions(PinnedTable table, Pinning pinning) {
        if (table.definition().keys().rule().isEmpty()) {
            throw ErrorCode.TABLE_NOT_FOUND.error(
                    table.name()
                            + " has no $versions, because it is not a replacing table. Query the table itself for all its rows.");
        }
        return new ClickHouseTableV2(TableRead.of(table, Reading.STORED), pinning);
    }

    private static Stream<Row> parts(Snapshot snapshot) {
        return snapshot.parts().stream()
                .map(part -> RowFactory.create(
                        part.path(),
                        partitionName(snapshot, part.group().partition()),
                        part.group().bucket() == PartGroup.NO_BUCKET
                                ? null
                                : part.group().bucket(),
                        part.rows(),
                        part.bytes(),
                        part.marks(),
                        Instant.ofEpochMilli(part.writtenAt()),
                        part.deletedRows()));
    }

    private static Stream<Row> partitions(Snapshot snapshot) {
        return snapshot.parts().stream()
                .collect(groupingBy(part -> part.group().partition(), LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(partition -> RowFactory.create(
                        partitionName(snapshot, partition.getKey()),
                        Part.totalRows(partition.getValue()),
                        Part.totalBytes(partition.getValue()),
                        partition.getValue().size()));
    }

    private static Row commit(CommitSummary commit) {
        return RowFactory.create(
                commit.version(),
                Instant.ofEpochMilli(commit.committedAt()),
                commit.operation(),
                commit.parameters(),
                commit.rowsAdded(),
                commit.rowsRemoved(),
                commit.partsAdded(),
                commit.partsRemoved(),
                commit.commitId());
    }

    /** Such as {@code day=2025-03-01/region=north}, with NULL spelt as Hive spells it; null if not partitioned. */
    private static @Nullable String partitionName(Snapshot snapshot, List<@Nullable String> labels) {
        List<PartitionField> fields = snapshot.definition().partitioning();
        return fields.isEmpty()
                ? null
                : IntStream.range(0, fields.size())
                        .mapToObj(level -> fields.get(level).name() + "="
                                + Objects.requireNonNullElse(
                                        labels.get(level),
                                        org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils
                                                .DEFAULT_PARTITION_NAME()))
                        .collect(joining("/"));
    }
}

package dev.kiln.table.log;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.definition.PartitionField;
import dev.kiln.table.definition.StructFields;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.files.Location;
import dev.kiln.table.types.ScalarValues;
import java.math.BigDecimal;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.types.AnsiIntervalType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.jspecify.annotations.Nullable;

/** Writes and reads the {@code add} and {@code remove} actions of parts. */
final class PartActions {
    private static final String DELETION_VECTOR = "deletionVector";
    private static final String PARTITION = "kiln.partition";
    private static final String TEXT_CHECKSUM = "kiln.textChecksum";
    private static final String FILE_CHECKSUM = "kiln.fileChecksum";
    private static final String BLOCK_CHECKSUMS = "kiln.blockChecksums";
    private static final String DISTINCT_COUNT = "kiln.distinctCount";
    private static final String SEQUENCE = "kiln.sequence";
    private static final String DISTINCT_KEYS = "kiln.distinctKeys";
    private static final String SHAPE_CHECKSUM = "kiln.shapeChecksum";

    /** Gluten's planner fails unless these are present and parse, though it does not use them. */
    private static final List<String> UNUSED_NUMBERS = List.of(
            "dataCompressedBytes", "dataUncompressedBytes", "minBlockNumber", "maxBlockNumber", "dataVersion", "level");

    private PartActions() {}

    static ObjectNode add(Part part, TableDefinition definition, Location root) {
        ObjectNode action = Json.object().put("path", encode(part.path()));
        ObjectNode values = action.putObject("partitionValues");
        for (PartitionField field : MetadataActions.declaredPartitions(definition)) {
            String label =
                    part.group().partition().get(definition.partitioning().indexOf(field));
            values.put(field.column().physicalName(), partitionValue(label, field.column()));
        }
        action.put("size", part.bytes()).put("modificationTime", part.writtenAt());
        action.put("stats", stats(part, definition).toString());
        action.set("tags", tags(part, definition, root));
        return withMask(action, part.mask());
    }

    /**
     * With a {@code deletionTimestamp}, Delta Kernel would keep the action in checkpoints even after a restore had added
     * the part again, and Delta's Spark reader would lose the part.
     */
    static ObjectNode remove(String path, @Nullable Mask mask) {
        return withMask(Json.object().put("path", encode(path)), mask);
    }

    static @Nullable Mask mask(JsonNode action) {
        return action.hasNonNull(DELETION_VECTOR) ? Mask.fromJson(action.get(DELETION_VECTOR)) : null;
    }

    static String path(JsonNode action) {
        return URI.create(action.required("path").asText()).getPath();
    }

    static Part read(JsonNode action, TableDefinition definition) {
        JsonNode tags = action.required("tags");
        String bucket = tags.required("bucketNum").asText();
        PartGroup group = new PartGroup(
                Json.texts(Json.parse(tags.required(PARTITION).asText())),
                bucket.isEmpty() ? PartGroup.NO_BUCKET : Integer.parseInt(bucket));
        JsonNode stats = Json.parse(action.required("stats").asText());
        long rows = stats.required("numRecords").asLong();
        Map<String, ValueStats> columns = new HashMap<>();
        for (TableColumn column : measurable(definition)) {
            JsonNode nulls = stats.path("nullCount").path(column.physicalName());
            if (nulls.isNumber()) {
                columns.put(
                        column.physicalName(),
                        new ValueStats(
                                rows,
                                nulls.asLong(),
                                bound(stats.path("minValues"), column, Math::min),
                                bound(stats.path("maxValues"), column, Math::max),
                                stats.path(DISTINCT_COUNT)
                                        .path(column.physicalName())
                                        .asLong()));
            }
        }
        return new Part(
                path(action),
                group,
                rows,
                action.required("size").asLong(),
                Long.parseLong(tags.path("marks").asText("0")),
                Long.parseLong(tags.required(tags.has(FILE_CHECKSUM) ? FILE_CHECKSUM : TEXT_CHECKSUM)
                        .asText()),
                action.required("modificationTime").asLong(),
                columns,
                Long.parseLong(tags.path(SEQUENCE).asText("1")),
                tags.path(DISTINCT_KEYS).asBoolean(),
                tags.path(SHAPE_CHECKSUM).asLong(),
                tags.has(BLOCK_CHECKSUMS)
                        ? BlockChecksums.parse(tags.get(BLOCK_CHECKSUMS).asText())
                        : null,
                mask(action));
    }

    private static ObjectNode withMask(ObjectNode action, @Nullable Mask mask) {
        return mask == null ? action : action.set(DELETION_VECTOR, mask.toJson());
    }

    /** Delta has no empty partition value, and spells a time without a zone with a space. */
    private static @Nullable String partitionValue(@Nullable String label, TableColumn column) {
        if (label == null || label.isEmpty()) {
            return null;
        }
        return column.type() instanceof TimestampNTZType ? label.replace('T', ' ') : label;
    }

    private static ObjectNode glutenTags(Part part, Location root) {
        String path = root.hadoop().toUri().getPath();

        ObjectNode tags = Json.object()
                .put("dirName", root.qualified())
                .put("marks", Long.toString(part.marks()))
                .put("path", path)
                .put("database", "clickhouse_db")
                .put("table", path)
                .put("rows", Long.toString(part.storedRows()))
                .put("bytesOnDisk", Long.toString(part.bytes()))
                .put("modificationTime", Long.toString(part.writtenAt()))
                .put("engine", "MergeTree")
                .put("targetNode", "")
                .put("defaultCompressionCodec", "LZ4")
                .put("uuid", "")
                .put("partition", "")
                .put("partitionId", "");
        UNUSED_NUMBERS.forEach(name -> tags.put(name, "-1"));
        return tags;
    }

    private static ObjectNode tags(Part part, TableDefinition definition, Location root) {
        String checksum = Long.toString(part.textChecksum());
        ObjectNode tags =
                switch (definition.format()) {
                    case MERGETREE -> glutenTags(part, root).put(TEXT_CHECKSUM, checksum);
                    case PARQUET, DELTA -> Json.object().put(FILE_CHECKSUM, checksum);
                };
        int bucket = part.group().bucket();
        tags.put("bucketNum", bucket == PartGroup.NO_BUCKET ? "" : PartPaths.bucketName(bucket));
        tags.put(SEQUENCE, Long.toString(part.sequence()));
        tags.put(SHAPE_CHECKSUM, Long.toString(part.shapeChecksum()));
        if (part.blocks() != null) {
            tags.put(BLOCK_CHECKSUMS, part.blocks().toString());
        }
        if (part.distinctKeys()) {
            tags.put(DISTINCT_KEYS, "true");
        }
        return tags.put(PARTITION, Json.of(part.group().partition()).toString());
    }

    private static ObjectNode stats(Part part, TableDefinition definition) {
        ObjectNode stats = Json.object().put("numRecords", part.storedRows());
        if (part.isMasked()) {
            stats.put("tightBounds", false);
        }
        ObjectNode minValues = stats.putObject("minValues");
        ObjectNode maxValues = stats.putObject("maxValues");
        ObjectNode nullCount = stats.putObject("nullCount");
        ObjectNode distinctCount = stats.putObject(DISTINCT_COUNT);
        for (TableColumn column : measurable(definition)) {
            ValueStats values = part.statsOf(column);
            if (values != null) {
                putBound(minValues, column, values.min());
                putBound(maxValues, column, values.max());
                nullCount.put(column.physicalName(), values.nulls());
                if (values.distinct() > 0) {
                    distinctCount.put(column.physicalName(), values.distinct());
                }
            }
        }
        return stats;
    }

    private static List<TableColumn> measurable(TableDefinition definition) {
        return Stream.of(
                        definition.columns(),
                        StructFields.of(definition).values(),
                        definition.keys().computed())
                .flatMap(Collection::stream)
                .toList();
    }

    private static void putBound(ObjectNode bounds, TableColumn column, @Nullable Object value) {
        if (value == null) {
            return;
        }
        DataType type = column.type();
        String text = ScalarValues.format(value instanceof Float number ? (Object) number.doubleValue() : value, type);
        if (value instanceof Boolean truth) {
            bounds.put(column.physicalName(), truth);
        } else if (type instanceof NumericType || type instanceof AnsiIntervalType) {
            bounds.put(column.physicalName(), new BigDecimal(text));
        } else {
            bounds.put(column.physicalName(), text);
        }
    }

    /** The short spelling of a float, which earlier releases wrote, is a slightly different number as a double. */
    private static @Nullable Object bound(JsonNode bounds, TableColumn column, DoubleBinaryOperator outer) {
        JsonNode value = bounds.get(column.physicalName());
        Object bound = value == null ? null : ScalarValues.parse(value.asText(), column.type());
        return bound instanceof Double number && column.evolution().wasFloat() && Float.isFinite(number.floatValue())
                ? (Object) outer.applyAsDouble(
                        number, Float.parseFloat(requireNonNull(value).asText()))
                : bound;
    }

    private static String encode(String path) {
        try {
            return new URI(null, null, "/" + path, null).toASCIIString().substring(1);
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException("Not a part's path: " + path, e);
        }
    }
}

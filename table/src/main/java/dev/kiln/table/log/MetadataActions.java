package dev.kiln.table.log;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.compat.SparkLine;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.definition.AgeRules;
import dev.kiln.table.definition.Bucketing;
import dev.kiln.table.definition.ColumnDefaults;
import dev.kiln.table.definition.ColumnEvolution;
import dev.kiln.table.definition.ColumnHistory;
import dev.kiln.table.definition.KeyExpression;
import dev.kiln.table.definition.Keys;
import dev.kiln.table.definition.PartitionField;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.definition.TransformSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Writes and reads the {@code protocol} and {@code metaData} actions. */
final class MetadataActions {
    private static final int MERGETREE_VERSION = 1;

    /** Keeps a release that knows only MergeTree from writing its parts into a table of another format. */
    private static final int PARQUET_VERSION = 2;

    /** Has a column with a variant. */
    private static final int VARIANT_VERSION = 3;

    /** Has something that an earlier release would misread or ignore: see {@link #needsVersion4}. */
    private static final int EVOLVED_VERSION = 4;

    private static final String HAS_VARIANT = "hasVariant";
    private static final String DEFINITION = "kiln.definition";
    private static final String AUTO_LOW_CARDINALITY = "autoLowCardinality";
    private static final String LINEAGE = "lineage";
    private static final String RETIRED = "retired";
    private static final String FORMER_NAMES = "formerNames";

    /** Every log has these. */
    private static final List<String> WRITER_FEATURES =
            List.of("materializePartitionColumns", "domainMetadata", "invariants");

    private MetadataActions() {}

    static ObjectNode protocol(LogMetadata metadata) {
        List<TableFeature> features = metadata.features().stream().sorted().toList();
        ObjectNode protocol = Json.object()
                .put("minReaderVersion", features.stream().anyMatch(TableFeature::bindsReaders) ? 3 : 1)
                .put("minWriterVersion", 7);
        ArrayNode writerFeatures = protocol.putArray("writerFeatures");
        WRITER_FEATURES.forEach(writerFeatures::add);
        for (TableFeature feature : features) {
            writerFeatures.add(feature.deltaName());
            if (feature.bindsReaders()) {
                protocol.withArray("readerFeatures").add(feature.deltaName());
            }
        }
        return protocol;
    }

    static ObjectNode metaData(LogMetadata metadata) {
        TableDefinition definition = metadata.definition();
        ObjectNode action = Json.object().put("id", metadata.tableId());
        action.putObject("format").put("provider", "parquet").putObject("options");
        LogSchema schema = new LogSchema(metadata);
        action.put("schemaString", schema.json());
        ArrayNode partitionColumns = action.putArray("partitionColumns");
        declaredPartitions(definition)
                .forEach(field -> partitionColumns.add(field.column().physicalName()));
        ObjectNode configuration = definition.format().isParquet()
                ? Json.object().put("delta.dataSkippingNumIndexedCols", "-1")
                : glutenConfiguration(definition);
        schema.configuration().forEach(configuration::put);
        configuration
                .put("delta.enableExpiredLogCleanup", "false")
                .put(DEFINITION, stored(metadata).toString());
        action.set("configuration", configuration);
        return action.put("createdTime", metadata.createdAt());
    }

    /**
     * The partitioning that other readers are told of. Delta would take the values of such columns from the log, where
     * the empty string is NULL, so Parquet parts declare none and are pruned by their bounds.
     */
    static List<PartitionField> declaredPartitions(TableDefinition definition) {
        return definition.format().isParquet()
                ? List.of()
                : definition.partitioning().stream()
                        .filter(PartitionField.ByValue.class::isInstance)
                        .toList();
    }

    static LogMetadata read(JsonNode action, Set<TableFeature> features) {
        JsonNode stored = Json.parseVersioned(
                action.required("configuration").required(DEFINITION).asText(), EVOLVED_VERSION, "The table's log");
        boolean hasVariant = stored.required("formatVersion").asInt() == VARIANT_VERSION || stored.has(HAS_VARIANT);
        if (hasVariant && !SparkLine.isAtLeast4()) {
            throw ErrorCode.NEWER_FORMAT.error("The table's log has a column of type VARIANT, which Spark "
                    + SparkLine.NAME + " lacks. Use Spark 4 for this table.");
        }
        Map<String, String> properties = Json.strings(stored.required("properties"));
        List<TransformSpec> transforms = new ArrayList<>();
        for (JsonNode transform : stored.required("transforms")) {
            transforms.add(new TransformSpec(
                    transform.required("name").asText(),
                    Json.texts(transform.required("columns")),
                    transform.required("number").asInt()));
        }
        TableDefinition definition = TableDefinition.resolve(
                        LogSchema.read(action.required("schemaString").asText()),
                        transforms,
                        // In format version 1, only the link itself says what a link's parts are.
                        Link.in(properties)
                                .map(link -> link.format().recordedIn(properties))
                                .orElse(properties))
                .withHistory(new ColumnHistory(
                        stored.path(LINEAGE).asText(),
                        Set.copyOf(Json.texts(stored.path(RETIRED))),
                        Set.copyOf(Json.texts(stored.path(FORMER_NAMES)))));
        List<String> chosen = Json.texts(stored.path(AUTO_LOW_CARDINALITY));
        return new LogMetadata(
                action.required("id").asText(),
                definition.withAutoLowCardinality(definition.columns().stream()
                        .filter(column -> chosen.contains(column.physicalName()))
                        .toList()),
                action.required("createdTime").asLong(),
                features);
    }

    private static ObjectNode glutenConfiguration(TableDefinition definition) {
        ObjectNode configuration = Json.object()
                .put("engine", "mergetree")
                .put("storage_policy", "default")
                .put("metadata_path", "_delta_log")
                .put("sampling_key", "")
                .put("is_distribute", "true");
        Keys keys = definition.keys();
        putColumns(configuration, TableProperty.ORDER_BY_KEY.key(), keys.orderBy());
        putColumns(configuration, TableProperty.PRIMARY_KEY.key(), keys.primaryKey());
        putColumns(configuration, TableProperty.LOW_CARD_KEY.key(), definition.lowCardinality());
        keys.indexes()
                .forEach((kind, columns) ->
                        putColumns(configuration, Keys.propertyOf(kind).key(), columns));
        Bucketing bucketing = definition.bucketing();
        if (bucketing != null) {
            configuration.put("numBuckets", Integer.toString(bucketing.count()));
            putColumns(configuration, "bucketColumnNames", bucketing.columns());
        }
        return configuration;
    }

    private static ObjectNode stored(LogMetadata metadata) {
        TableDefinition definition = metadata.definition();
        int version = metadata.features().contains(TableFeature.COLD_PARTS) ? EVOLVED_VERSION : versionOf(definition);
        ObjectNode stored = Json.versioned(version);
        if (version > VARIANT_VERSION && definition.hasVariant()) {
            stored.put(HAS_VARIANT, true);
        }
        ArrayNode transforms = stored.putArray("transforms");
        for (TransformSpec transform : definition.transformSpecs()) {
            transforms
                    .addObject()
                    .put("name", transform.name())
                    .put("number", transform.number())
                    .set("columns", Json.of(transform.columns()));
        }
        stored.set("properties", Json.of(definition.properties()));
        if (!definition.autoLowCardinality().isEmpty()) {
            stored.set(AUTO_LOW_CARDINALITY, Json.of(TableDefinition.physicalNames(definition.autoLowCardinality())));
        }
        ColumnHistory history = definition.history();
        if (!history.equals(ColumnHistory.NONE)) {
            stored.put(LINEAGE, history.lineage());
            stored.set(RETIRED, Json.of(history.retired()));
            stored.set(FORMER_NAMES, Json.of(history.formerNames()));
        }
        return stored;
    }

    private static int versionOf(TableDefinition definition) {
        if (needsVersion4(definition)) {
            return EVOLVED_VERSION;
        }
        return definition.hasVariant()
                ? VARIANT_VERSION
                : definition.format().isParquet() ? PARQUET_VERSION : MERGETREE_VERSION;
    }

    private static boolean needsVersion4(TableDefinition definition) {
        return definition.keys().unique() != null
                || !definition.keys().arePlain()
                || AgeRules.of(definition).columns().findAny().isPresent()
                || definition.columns().stream()
                        .anyMatch(column -> !column.evolution().equals(ColumnEvolution.NONE)
                                || ColumnDefaults.sqlOf(column.field()).isPresent());
    }

    private static void putColumns(ObjectNode configuration, String key, List<TableColumn> columns) {
        if (!columns.isEmpty() && columns.stream().noneMatch(KeyExpression::isComputed)) {
            configuration.put(key, String.join(",", TableDefinition.physicalNames(columns)));
        }
    }
}

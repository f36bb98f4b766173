package dev.kiln.table.definition;

import static java.util.stream.Collectors.joining;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkTypes;
import dev.kiln.engine.sql.ColumnShape;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.table.types.StoredTypes;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.expressions.SortedBucketTransform;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Everything that {@code CREATE TABLE} says of a table, checked.
 *
 * @param autoLowCardinality the columns that a write chose to encode, in a table without {@code lowCardKey}
 */
public record TableDefinition(
        List<TableColumn> columns,
        List<PartitionField> partitioning,
        @Nullable Bucketing bucketing,
        Keys keys,
        Map<String, String> properties,
        List<TableColumn> autoLowCardinality,
        ColumnHistory history)
        implements Serializable {

    /** The property that holds a materialized view's definition. */
    public static final String VIEW = "kiln.view";

    /** The property that says whose files a linked table reads. */
    public static final String LINK = "kiln.link";

    /** The table that stores a materialized view. */
    public static TableDefinition ofView(
            TableName view,
            StructType schema,
            Transform[] partitions,
            Map<String, String> properties,
            String definition) {
        Map<String, String> all = new TreeMap<>(properties);
        all.put(VIEW, definition);
        return of(view, schema, partitions, all);
    }

    /** Validates a new definition whole. */
    public static TableDefinition of(
            TableName table, StructType schema, Transform[] partitions, Map<String, String> properties) {
        try {
            List<TransformSpec> transforms =
                    Arrays.stream(partitions).map(TransformSpec::of).toList();
            Map<String, String> all = new TreeMap<>(properties);
            Arrays.stream(partitions).forEach(transform -> takeSortOrder(transform, all));
            new DefinitionSize(schema, transforms, all).requireWithinLimits();
            Map<String, String> checked = PropertyChecks.check(all);
            List<TableColumn> columns = PhysicalNames.assign(ColumnDefaults.asStored(
                    TableProperty.UNIQUE_KEY.in(checked).isPresent()
                            ? Replacing.requiringKey(schema, checked)
                            : schema));
            checkColumns(columns);
            columns.forEach(column -> ColumnDefaults.check(column.field()));
            return resolve(columns, transforms, checked);
        } catch (KilnException e) {
            throw naming(table, e);
        }
    }

    /**
     * Binds transforms and properties to columns whose physical names are settled. Stored definitions are read through
     * this too, so its rules may only loosen: a stricter rule for new tables belongs in {@link #of}.
     */
    public static TableDefinition resolve(
            List<TableColumn> columns, List<TransformSpec> transforms, Map<String, String> properties) {
        ColumnFinder finder = new ColumnFinder(columns);
        List<PartitionField> partitioning = transforms.stream()
                .filter(transform -> !transform.name().equals(TransformSpec.BUCKET))
                .map(transform -> transform.toPartitionField(finder))
                .toList();
        if (Set.copyOf(partitioning).size() < partitioning.size()) {
            throw ErrorCode.INVALID_DEFINITION.error("PARTITIONED BY has the same item twice. Name it once");
        }
        List<Bucketing> bucketings = Stream.concat(transforms.stream(), bucketsIn(properties).stream())
                .filter(transform -> transform.name().equals(TransformSpec.BUCKET))
                .map(transform -> transform.toBucketing(finder))
                .distinct()
                .toList();
        if (bucketings.size() > 1) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "a table has one set of buckets. Give one CLUSTERED BY, or bucketCol and bucketNum");
        }
        Keys keys = Keys.resolve(finder, properties, partitioning);
        partitioning.forEach(field -> Replacing.requireInKey("PARTITIONED BY", field.column(), keys));
        bucketings.forEach(
                buckets -> buckets.columns().forEach(column -> Replacing.requireInKey("CLUSTERED BY", column, keys)));
        ViewProperties.check(columns, properties);
        StorageFormat.in(properties).requireSupported(columns);
        AgeRules.of(columns, properties);
        AgeLimit.of(TableProperty.TTL, columns, properties)
                .ifPresent(ttl -> Replacing.requireInKey("ttl", ttl.column(), keys));
        return new TableDefinition(
                List.copyOf(columns),
                partitioning,
                bucketings.isEmpty() ? null : bucketings.get(0),
                keys,
                Collections.unmodifiableMap(new TreeMap<>(properties)),
                List.of(),
                ColumnHistory.NONE);
    }

    /** This earlier definition as a restore brings it back, with the physical names used since then retired. */
    public TableDefinition restoredAfter(TableDefinition current) {
        ColumnHistory restored = history.restoredAfter(current, columns);
        boolean bringsBackFields = columns.stream()
                .anyMatch(column -> StoredTypes.isNested(column.type()) && current.history.hasRetired(column));
        // A field that is added from here on may take the stored name of one that a running write has.
        return new TableDefinition(
                columns,
                partitioning,
                bucketing,
                keys,
                AgeRules.withLocationOf(current.properties, properties),
                autoLowCardinality,
                Compatibility.storeAlike(this, current) && !bringsBackFields ? restored : restored.inNewLineage());
    }

    /** For parts that are all written anew, so that none differs from the columns. */
    public TableDefinition rewritten() {
        TableDefinition plain = resolve(
                columns.stream()
                        .map(column -> new TableColumn(column.field(), column.physicalName()))
                        .toList(),
                transformSpecs(),
                properties);
        return plain.withHistory(history).withAutoLowCardinality(Compatibility.counterparts(autoLowCardinality, plain));
    }

    public TableDefinition withHistory(ColumnHistory changed) {
        return new TableDefinition(columns, partitioning, bucketing, keys, properties, autoLowCardinality, changed);
    }

    public TableDefinition withAutoLowCardinality(List<TableColumn> chosen) {
        return new TableDefinition(columns, partitioning, bucketing, keys, properties, List.copyOf(chosen), history);
    }

    /** The columns that are stored with a dictionary, whoever chose them. */
    public List<TableColumn> lowCardinality() {
        return keys.lowCardinality().isEmpty() ? autoLowCardinality : keys.lowCardinality();
    }

    /** Whether format, columns, partitions, buckets and keys are the same in every detail. {@link Compatibility} allows more. */
    public boolean hasLayoutOf(TableDefinition other) {
        return format() == other.format()
                && columns.equals(other.columns)
                && partitioning.equals(other.partitioning)
                && Objects.equals(bucketing, other.bucketing)
                && keys.equals(other.keys);
    }

    public StorageFormat format() {
        return StorageFormat.in(properties);
    }

    public boolean isView() {
        return properties.containsKey(VIEW);
    }

    public boolean isLink() {
        return properties.containsKey(LINK);
    }

    public boolean hasVariant() {
        return columns.stream().anyMatch(column -> StoredTypes.contains(column.type(), SparkTypes::isVariant));
    }

    /** Empty for an append table. */
    public Optional<Replacing> replacing() {
        return Optional.ofNullable(keys.replacing());
    }

    /** Whether the column is in the key of which the table has one row for each value. */
    boolean identifiesRowsBy(TableColumn column) {
        return physicalNames(keys.rowKey()).contains(column.physicalName());
    }

    /** Whether it is the {@code versionColumn} or the {@code deletedColumn}. */
    boolean choosesRowsBy(TableColumn column) {
        return Stream.of(TableProperty.VERSION_COLUMN, TableProperty.DELETED_COLUMN)
                .anyMatch(role -> columnsIn(role).contains(column));
    }

    public Optional<AgeLimit> ttl() {
        return AgeLimit.of(TableProperty.TTL, columns, properties);
    }

    public StructType schema() {
        return new StructType(columns.stream().map(TableColumn::field).toArray(StructField[]::new));
    }

    public Optional<TableColumn> findColumn(String name) {
        // The rule by which names are unique; equalsIgnoreCase takes more names for equal.
        String key = name.toLowerCase(Locale.ROOT);
        return columns.stream()
                .filter(column -> column.name().toLowerCase(Locale.ROOT).equals(key))
                .findFirst();
    }

    /** As {@link #findColumn}, for finding many. */
    public Function<String, Optional<TableColumn>> columnLookup() {
        Map<String, TableColumn> byName = new HashMap<>();
        columns.forEach(column -> byName.put(column.name().toLowerCase(Locale.ROOT), column));
        return name -> Optional.ofNullable(byName.get(name.toLowerCase(Locale.ROOT)));
    }

    /** The value of a property that has a default. */
    public <T> T value(TableProperty<T> property) {
        return property.valueIn(properties);
    }

    public Optional<String> property(TableProperty<?> property) {
        return property.in(properties);
    }

    /** The columns that a property such as {@code orderByKey} lists. */
    public List<TableColumn> columnsIn(TableProperty<?> list) {
        return property(list).map(ColumnFinder::split).orElse(List.of()).stream()
                .flatMap(name -> findColumn(name).stream())
                .toList();
    }

    /** The same by name, with the {@linkplain KeyExpression expressions} that it lists. */
    public List<String> namesIn(TableProperty<?> list) {
        return property(list).map(ColumnFinder::split).orElse(List.of()).stream()
                .map(text -> findColumn(text).map(TableColumn::name).orElse(text))
                .toList();
    }

    /** The partition fields, then the buckets. */
    public Transform[] transforms() {
        return Stream.concat(
                        partitioning.stream().map(PartitionField::transform),
                        Stream.ofNullable(bucketing).map(Bucketing::transform))
                .toArray(Transform[]::new);
    }

    public List<TransformSpec> transformSpecs() {
        return Arrays.stream(transforms()).map(TransformSpec::of).toList();
    }

    public TableShape shape() {
        Set<TableColumn> withDictionary = Set.copyOf(lowCardinality());
        List<ColumnShape> shapes = columns.stream()
                .map(column -> column.shape(withDictionary.contains(column)))
                .toList();
        List<TableShape.SkipIndex> indexes = new ArrayList<>();
        keys.indexes()
                .forEach((kind, indexed) -> indexed.forEach(key -> indexes.add(new TableShape.SkipIndex(
                        kind, KeyExpression.indexNameOf(key), kind.keyOver(key.reference())))));
        return new TableShape(
                shapes,
                physicalNames(keys.orderBy()),
                physicalNames(keys.primaryKey()),
                indexes,
                replacing()
                        .map(rule -> new TableShape.Versions(
                                rule.version() == null ? null : rule.version().physicalName()))
                        .orElse(null),
                keys.orderBy().stream()
                        .filter(KeyExpression::isComputed)
                        .collect(Collectors.toMap(TableColumn::physicalName, TableColumn::reference)));
    }

    public static List<String> physicalNames(List<TableColumn> columns) {
        return columns.stream().map(TableColumn::physicalName).toList();
    }

    static void checkColumns(List<TableColumn> columns) {
        if (columns.isEmpty()) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "it has no columns. List them, or name a source to take them from");
        }
        for (TableColumn column : columns) {
            try {
                StoredTypes.engineType(column.type());
            } catch (KilnException e) {
                throw e.code().error("in column " + column.name() + ", " + e.getMessage() + ". Cast it to another", e);
            }
        }
    }

    /** {@code SORTED BY} is another way to give {@code orderByKey}. */
    private static void takeSortOrder(Transform transform, Map<String, String> properties) {
        if (transform instanceof SortedBucketTransform sorted) {
            if (TableProperty.ORDER_BY_KEY.in(properties).isPresent()) {
                throw ErrorCode.INVALID_DEFINITION.error("SORTED BY and orderByKey both give the sort order. Keep one");
            }
            properties.put(
                    TableProperty.ORDER_BY_KEY.key(),
                    TransformSpec.names(ScalaInterop.list(sorted.sortedColumns())).stream()
                            .map(name -> org.apache.spark.sql.catalyst.util.QuotingUtils.quoteIfNeeded(name))
                            .collect(joining(",")));
        }
    }

    /** Kylin's clients send {@code bucketNum = 1} with no column, meaning no buckets. */
    private static Optional<TransformSpec> bucketsIn(Map<String, String> properties) {
        String count = TableProperty.BUCKET_NUM.in(properties).orElse("").strip();
        Optional<String> columns = TableProperty.BUCKET_COL.in(properties);
        if (columns.isEmpty() && !count.isEmpty() && !count.equals("1")) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "bucketNum is set but bucketCol is not. Name the columns to bucket by");
        }
        int number = count.matches("[0-9]{1,9}") ? Integer.parseInt(count) : 0;
        return columns.map(list -> new TransformSpec(TransformSpec.BUCKET, ColumnFinder.split(list), number));
    }

    private static KilnException naming(TableName table, KilnException fault) {
        String cause = fault.getMessage();
        return fault.code().error("Cannot define table " + table + ": " + cause + (cause.endsWith("?") ? "" : "."));
    }
}

package dev.kiln.sources;

import dev.kiln.catalog.SourceNames;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Names;
import dev.kiln.sources.change.Destination;
import dev.kiln.sources.convert.Conversions;
import dev.kiln.sources.spelling.SourceForm;
import dev.kiln.table.definition.InferredColumns;
import dev.kiln.table.definition.MergeMode;
import dev.kiln.table.definition.OnError;
import dev.kiln.table.definition.PropertyChecks;
import dev.kiln.table.definition.SourceChecks;
import dev.kiln.table.definition.SourceFormat;
import dev.kiln.table.definition.TableProperty;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;

/**
 * Where rows come from, as a table's properties say it.
 *
 * @param location a table's name, or with a format a path
 * @param options for the reader, with keys in lower case and secrets by reference
 * @param settings the other properties that say how to read it
 * @param form what the table has learnt of its text files
 */
public record SourceSpec(
        String location,
        Optional<SourceFormat> format,
        Map<String, String> options,
        Optional<String> query,
        Map<String, String> settings,
        SourceForm form) {
    private static final List<TableProperty<?>> SETTINGS = List.of(
            TableProperty.ON_ERROR,
            TableProperty.INFERRED_COLUMNS,
            TableProperty.CURSOR_COLUMN,
            TableProperty.CURSOR_LOOKBACK,
            TableProperty.SOURCE_VALUE_FORMAT,
            TableProperty.SOURCE_SCHEMA,
            TableProperty.MERGE_MODE,
            TableProperty.UNIQUE_KEY,
            TableProperty.VERSION_COLUMN,
            TableProperty.DELETED_COLUMN);

    public SourceSpec(
            String location, Optional<SourceFormat> format, Map<String, String> options, Optional<String> query) {
        this(location, format, options, query, Map.of(), SourceForm.NONE);
    }

    public SourceSpec {
        settings = Map.copyOf(settings);
        Map<String, String> lowered = new TreeMap<>();
        options.forEach((key, value) -> lowered.put(key.toLowerCase(Locale.ROOT), value));
        options = Collections.unmodifiableMap(lowered);
    }

    public static Optional<SourceSpec> in(Map<String, String> properties) {
        Map<String, String> options = new TreeMap<>();
        properties.forEach((key, value) -> {
            if (key.startsWith(TableProperty.SOURCE_OPTION_PREFIX)) {
                options.put(key.substring(TableProperty.SOURCE_OPTION_PREFIX.length()), value);
            }
        });
        return TableProperty.SOURCE
                .in(properties)
                .map(location -> new SourceSpec(
                        location,
                        TableProperty.SOURCE_FORMAT.in(properties).map(SourceFormat::named),
                        options,
                        TableProperty.SOURCE_QUERY.in(properties),
                        settingsIn(properties),
                        SourceForm.in(properties)));
    }

    private static Map<String, String> settingsIn(Map<String, String> properties) {
        Map<String, String> settings = new HashMap<>();
        SETTINGS.forEach(property -> property.in(properties).ifPresent(value -> settings.put(property.key(), value)));
        return settings;
    }

    public Optional<String> setting(TableProperty<?> property) {
        return property.in(settings);
    }

    <T> T value(TableProperty<T> property) {
        return property.valueIn(settings);
    }

    /** The same source, with the form, the inferred columns and the {@code onError} of a table. */
    public SourceSpec forTable(Map<String, String> properties) {
        Map<String, String> changed = new HashMap<>(settings);
        changed.remove(TableProperty.INFERRED_COLUMNS.key());
        for (TableProperty<?> property : List.of(TableProperty.ON_ERROR, TableProperty.INFERRED_COLUMNS)) {
            property.in(properties).ifPresent(value -> changed.put(property.key(), value));
        }
        return new SourceSpec(location, format, options, query, changed, SourceForm.in(properties));
    }

    SourceSpec withForm(SourceForm settled) {
        return new SourceSpec(location, format, options, query, settings, settled);
    }

    /** Without what loads themselves record. */
    public SourceSpec asDefined() {
        return forTable(Map.of());
    }

    public boolean quarantines() {
        return value(TableProperty.ON_ERROR) == OnError.QUARANTINE;
    }

    /** Whether its table keeps one row for each key. */
    boolean fillsKeyedTable() {
        return value(TableProperty.MERGE_MODE) == MergeMode.REPLACING
                || setting(TableProperty.UNIQUE_KEY).isPresent();
    }

    public boolean isFiles() {
        return format.filter(SourceFormat::isFiles).isPresent();
    }

    public boolean isText() {
        return format.filter(SourceFormat::isText).isPresent();
    }

    public boolean isStream() {
        return format.filter(SourceFormat::isStream).isPresent();
    }

    /** Whether it is followed by replication. */
    public boolean isMirrored() {
        return format.equals(Optional.of(SourceFormat.POSTGRES));
    }

    /** Whether it says which rows were updated and deleted, and not only which there are. */
    public boolean givesChanges() {
        return SourceChecks.givesChanges(toProperties());
    }

    /** Makes no connection yet. Only a source that has a destination can be loaded from. */
    Source open(SparkSession spark, Optional<Destination> destination) {
        if (format.isEmpty()) {
            return new TableSource(spark, this);
        }
        return switch (format.get()) {
            case PARQUET, ORC, CSV, JSON -> new FileSource(spark, this);
            case JDBC -> new JdbcSource(spark, this);
            case KAFKA -> givesChanges() ? new DebeziumSource(spark, this, destination) : new KafkaSource(spark, this);
            case POSTGRES -> new PostgresSource(spark, this, destination);
        };
    }

    /** The options with each reference replaced by its secret. They are for connecting, and nothing else. */
    Map<String, String> optionsWithSecrets(SparkSession spark) {
        return SourceSecrets.resolve(spark, options);
    }

    /** Runs work that connects to the source, and masks the source's secrets in its failure. */
    public <T> T hidingSecrets(SparkSession spark, Supplier<T> work) {
        return SourceSecrets.hiding(spark, options, work);
    }

    /** Those of its properties whose names start with {@code source}. */
    public Map<String, String> toProperties() {
        Map<String, String> properties = new TreeMap<>();
        properties.put(TableProperty.SOURCE.key(), location);
        format.ifPresent(found -> properties.put(TableProperty.SOURCE_FORMAT.key(), found.sparkName()));
        query.ifPresent(text -> properties.put(TableProperty.SOURCE_QUERY.key(), text));
        options.forEach((key, value) -> properties.put(TableProperty.SOURCE_OPTION_PREFIX + key, value));
        settings.forEach((key, value) -> {
            if (key.startsWith(TableProperty.SOURCE.key())) {
                properties.put(key, value);
            }
        });
        return properties;
    }

    /** Refuses what a table could not store, such as a secret. Call it first, so that no later error quotes one. */
    public void check() {
        try {
            PropertyChecks.check(toProperties());
        } catch (KilnException e) {
            throw e.code().error(StringUtils.capitalize(e.getMessage()) + ".", e);
        }
    }

    /** The same source, named so that it means the same in every session. */
    public SourceSpec qualified(SparkSession spark) {
        SourceNames names = new SourceNames(spark);
        return new SourceSpec(
                format.isEmpty() ? names.table(location) : isFiles() ? names.path(location) : location,
                format,
                options,
                query.map(text -> SourceQuery.qualify(text, names)),
                settings,
                form);
    }

    Conversions conversions(SparkSession spark) {
        String timestamps = options.getOrDefault("timestampformat", options.get("timestampntzformat"));
        return new Conversions(
                options.getOrDefault("timezone", spark.sessionState().conf().sessionLocalTimeZone()),
                options.get("dateformat"),
                timestamps,
                isText(),
                setting(TableProperty.INFERRED_COLUMNS).stream()
                        .flatMap(names -> InferredColumns.named(names).stream())
                        .map(Names::key)
                        .collect(Collectors.toSet()),
                false);
    }
}

package dev.kiln.table.definition;

import dev.kiln.compat.SparkTypes;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.StorageType;
import dev.kiln.table.types.StoredTypes;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.spark.sql.connector.catalog.TableCatalog;

/** What a table's parts are, as {@code USING} says. The log, the commits and the engine's sorting are the same for all. */
public enum StorageFormat {
    MERGETREE(StorageType.GLUTEN, "mergetree", "clickhouse", "gluten"),
    PARQUET(StorageType.PARQUET, "parquet"),
    /** Stored just as {@link #PARQUET} is. Kylin's records tell the two apart. */
    DELTA(StorageType.DELTALAKE, "delta", "deltalake");

    private static final List<TableProperty<?>> ONLY_FOR_MERGETREE = List.of(
            TableProperty.LOW_CARD_KEY,
            TableProperty.MINMAX_INDEX_KEY,
            TableProperty.BLOOMFILTER_INDEX_KEY,
            TableProperty.SET_INDEX_KEY,
            TableProperty.TOKEN_INDEX_KEY,
            TableProperty.DELETED_COLUMN);

    /** Of the switches, the values that ask for what only MergeTree has. */
    private static final List<Choice<?>> CHOICES_ONLY_FOR_MERGETREE = List.of(
            new Choice<>(TableProperty.AUTO_LOW_CARD, true),
            new Choice<>(TableProperty.PRELOADED_CACHE, true),
            new Choice<>(TableProperty.MERGE_MODE, MergeMode.REPLACING));

    private record Choice<T>(TableProperty<T> property, T value) {
        boolean isMadeIn(Map<String, String> properties) {
            return property.givenIn(properties).equals(Optional.of(value));
        }
    }

    private final StorageType recorded;

    @SuppressWarnings("ImmutableEnumChecker")
    private final List<String> spellings;

    StorageFormat(StorageType recorded, String... spellings) {
        this.recorded = recorded;
        this.spellings = List.of(spellings);
    }

    /** The format that the property {@code provider} names. MergeTree tables are stored without it. */
    public static StorageFormat in(Map<String, String> properties) {
        String provider = properties.get(TableCatalog.PROP_PROVIDER);
        if (provider == null) {
            return MERGETREE;
        }
        return Arrays.stream(values())
                .filter(format -> format.spellings.contains(provider.toLowerCase(Locale.ROOT)))
                .findFirst()
                .orElseThrow(() -> ErrorCode.UNSUPPORTED_FORMAT.error("the storage type " + provider
                        + " is not supported. Say USING mergetree, parquet or delta, or leave USING out"));
    }

    /** The properties as a table of this format stores them. */
    public Map<String, String> recordedIn(Map<String, String> properties) {
        Map<String, String> stored = new TreeMap<>(properties);
        stored.compute(TableCatalog.PROP_PROVIDER, (key, given) -> this == MERGETREE ? null : provider());
        return stored;
    }

    public String provider() {
        return spellings.get(0);
    }

    /** How a descriptor spells it. */
    public StorageType storageType() {
        return recorded;
    }

    /** Whether each part is one Parquet file, which Spark reads and the engine cannot mount. */
    public boolean isParquet() {
        return this != MERGETREE;
    }

    void requireSupported(Map<String, String> properties) {
        if (this == MERGETREE) {
            return;
        }
        if (properties.containsKey(TableDefinition.VIEW)) {
            throw ErrorCode.UNSUPPORTED_OPTION.error("a materialized view cannot be stored USING " + provider()
                    + ". Leave USING out; its sources may be of any storage type");
        }
        for (TableProperty<?> property : ONLY_FOR_MERGETREE) {
            if (property.in(properties).isPresent()) {
                throw lacks(property.key());
            }
        }
        for (Choice<?> choice : CHOICES_ONLY_FOR_MERGETREE) {
            if (choice.isMadeIn(properties)) {
                throw lacks(choice.property().key() + " = '"
                        + choice.property().in(properties).orElseThrow() + "'");
            }
        }
    }

    void requireSupported(List<TableColumn> columns) {
        for (TableColumn column : columns) {
            if (isParquet() && StoredTypes.contains(column.type(), SparkTypes::isVariant)) {
                throw lacks("the VARIANT in " + column.name());
            }
        }
    }

    private KilnException lacks(String feature) {
        return ErrorCode.UNSUPPORTED_OPTION.error(
                feature + " is not supported with USING " + provider() + ". Leave it out, or say USING mergetree");
    }
}

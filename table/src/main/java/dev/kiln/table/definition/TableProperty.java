package dev.kiln.table.definition;

import dev.kiln.error.ErrorCode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A table property that Kiln acts on. The manual's list is generated from these. Keys are case-sensitive. One that names
 * columns is text here, and is checked against the columns by {@link TableDefinition}.
 */
public final class TableProperty<T> {
    /** Starts the keys of the options with which the source is read. */
    public static final String SOURCE_OPTION_PREFIX = "source.";

    private static final List<TableProperty<?>> DECLARED = new ArrayList<>();

    public static final TableProperty<String> ORDER_BY_KEY = text(
            "orderByKey",
            "The columns or [expressions](#keys-that-are-expressions) by which each part is sorted. It makes rows unique only in a replacing table");

    public static final TableProperty<String> PRIMARY_KEY = text(
            "primaryKey", "The prefix of `orderByKey` that has a sparse index. Unless it is set, that is all of it");

    public static final TableProperty<String> LOW_CARD_KEY = text(
            "lowCardKey",
            "The columns that are stored with a dictionary. Unless it is set, Kiln [chooses](#dictionaries)");

    public static final TableProperty<Boolean> AUTO_LOW_CARD =
            choice("autoLowCard", List.of(true, false), "true", "Whether Kiln makes that choice");

    public static final TableProperty<String> MINMAX_INDEX_KEY =
            text("minmaxIndexKey", "The columns that each get a skip index of least and greatest values");

    public static final TableProperty<String> BLOOMFILTER_INDEX_KEY =
            text("bloomfilterIndexKey", "The columns that each get a Bloom filter as a skip index");

    public static final TableProperty<String> SET_INDEX_KEY =
            text("setIndexKey", "The columns that each get a skip index of distinct values");

    public static final TableProperty<String> TOKEN_INDEX_KEY =
            text("tokenIndexKey", "The strings that each get an [index of their words](#searching-text)");

    public static final TableProperty<String> BUCKET_COL =
            text("bucketCol", "The columns of `CLUSTERED BY`, in Kylin's spelling");

    public static final TableProperty<String> BUCKET_NUM = text("bucketNum", "The number of those buckets");

    public static final TableProperty<String> SOURCE =
            text("source", "The table, path or topic that the table is [loaded](loading.md) from");

    public static final TableProperty<SourceFormat> SOURCE_FORMAT = choice(
            "sourceFormat",
            List.of(SourceFormat.values()),
            null,
            "The kind of [source](sources.md), unless it is one of Spark's tables");

    public static final TableProperty<String> SOURCE_VALUE_FORMAT =
            choice("sourceValueFormat", List.of("json", "debezium"), null, "How Kafka's messages are decoded");

    public static final TableProperty<String> SOURCE_SCHEMA = text("sourceSchema", "The fields of those messages");

    public static final TableProperty<String> SOURCE_QUERY =
            text("sourceQuery", "A query that makes the table's rows of the source's");

    public static final TableProperty<String> DATE_PARTITION_FORMAT = parsed(
            "datePartitionFormat",
            PropertyChecks::dateFormat,
            null,
            "How a partition column of text or numbers spells its dates");

    public static final TableProperty<OnSchemaChange> ON_SCHEMA_CHANGE = choice(
            "onSchemaChange",
            List.of(OnSchemaChange.values()),
            "fail",
            "What a load does about a column that the source has gained");

    public static final TableProperty<OnError> ON_ERROR = choice(
            "onError", List.of(OnError.values()), "fail", "What a load does about [bad input](loading.md#bad-input)");

    public static final TableProperty<String> INFERRED_COLUMNS = text(
            "inferredColumns",
            "The columns whose types the table has [learnt from its text files](files.md#the-form-of-a-tables-files)");

    public static final TableProperty<String> CURSOR_COLUMN =
            text("cursorColumn", "The column by which a load finds a source table's [new rows](databases.md#cursors)");

    public static final TableProperty<String> CURSOR_LOOKBACK =
            text("cursorLookback", "How far below its highest value a load reads again");

    public static final TableProperty<MergeMode> MERGE_MODE = choice(
            "mergeMode",
            List.of(MergeMode.values()),
            "append",
            "Whether the table keeps every row, or [one for each `orderByKey`](replacing.md)");

    public static final TableProperty<String> UNIQUE_KEY = text(
            "uniqueKey",
            "The columns that [identify a row](unique-keys.md). An insert replaces the earlier row with its key");
    public static final TableProperty<String> VERSION_COLUMN =
            text("versionColumn", "With a `uniqueKey` or in a replacing table, the column that says which row wins");

    public static final TableProperty<String> DELETED_COLUMN =
            text("deletedColumn", "In such a table, the column that marks a delete");

    public static final TableProperty<Duration> TOMBSTONE_RETENTION = parsed(
            "tombstoneRetention",
            Replacing::tombstoneRetention,
            null,
            "How long such deletes are remembered. Unless it is set, that is for ever");

    public static final TableProperty<String> TTL = text(
            "ttl",
            "The age, such as `'ts + 90 days'`, at which `optimize` [removes rows](maintenance.md#expiring-rows)");

    public static final TableProperty<String> RECOMPRESS_AFTER =
            text("recompressAfter", "The age at which `optimize` [rewrites a part with a denser codec](ageing.md)");
    public static final TableProperty<String> MOVE_AFTER =
            text("moveAfter", "The age at which `optimize` [moves a part](ageing.md) to `coldLocation`");
    public static final TableProperty<String> COLD_LOCATION =
            parsed("coldLocation", AgeRules::location, null, "The directory or URL under which moved parts are kept");
    public static final TableProperty<Boolean> AUTO_OPTIMIZE = choice(
            "autoOptimize",
            List.of(true, false),
            "true",
            "Whether writes [merge small parts](maintenance.md#merges-inside-writes)");

    public static final TableProperty<Duration> RETAIN_HOURS = parsed(
            "retainHours",
            Retention::ofHours,
            "168",
            "For how many hours a replaced version [stays readable](maintenance.md#vacuum)");

    public static final TableProperty<Schedule> LOAD_EVERY =
            parsed("loadEvery", Schedule::parse, null, "The [schedule](jobs.md#schedules) of loads");

    public static final TableProperty<ScheduledLoad> SCHEDULED_LOAD = choice(
            "scheduledLoad",
            List.of(ScheduledLoad.values()),
            null,
            "What those loads take. Unless it is set, they load as the last one did");

    public static final TableProperty<Schedule> MAINTAIN_EVERY =
            parsed("maintainEvery", Schedule::parse, null, "The schedule of maintenance");

    public static final TableProperty<Schedule> REBUILD_EVERY =
            parsed("rebuildEvery", Schedule::parse, null, "The schedule of rebuilds");

    public static final TableProperty<String> FREEZE_AFTER = text(
            "freezeAfter",
            "In a materialized view, the age, as `'<key column> + <n> <unit>'`, at which a group [is final](views.md#freezeafter)");

    public static final TableProperty<Boolean> ALLOW_FULL_REFRESH = choice(
            "allowFullRefresh",
            List.of(true, false),
            "true",
            "Whether a view's [refresh](views.md#refresh-modes) may recompute everything, or fails instead");

    public static final TableProperty<Boolean> PRELOADED_CACHE = choice(
            "preloadedCache",
            List.of(true, false),
            "false",
            "Whether each commit [warms the executors' caches](remote-storage.md#warming) with the parts that it adds");

    public static final TableProperty<String> COMMENT = text("comment", "Spark's own, which it sets from `COMMENT`");

    public static final TableProperty<String> OWNER = text("owner", "Spark's own, which it sets to the user's name");

    public static final TableProperty<Boolean> SORT_BY_PARTITION =
            choice("sortByPartition", List.of(true, false), null, "It is kept for Kylin, and has no effect");

    private final String key;
    private final BiFunction<String, String, T> parser;
    private final List<String> choices;
    private final @Nullable String byDefault;
    private final String help;

    private TableProperty(
            String key,
            BiFunction<String, String, T> parser,
            List<String> choices,
            @Nullable String byDefault,
            String help) {
        this.key = key;
        this.parser = parser;
        this.choices = choices;
        this.byDefault = byDefault;
        this.help = help;
    }

    public static List<TableProperty<?>> all() {
        return List.copyOf(DECLARED);
    }

    public String key() {
        return key;
    }

    /** The values allowed, ignoring case; empty unless there is a fixed set. */
    public List<String> choices() {
        return choices;
    }

    public Optional<String> byDefault() {
        return Optional.ofNullable(byDefault);
    }

    /** Markdown for the manual, without a full stop at its end. */
    public String help() {
        return help;
    }

    /** Its text, in lower case if it is a choice. Empty text counts as absent, as in Kylin. */
    public Optional<String> in(Map<String, String> properties) {
        return Optional.ofNullable(properties.get(key))
                .filter(text -> !text.isBlank())
                .map(text -> choices.isEmpty() ? text : text.strip().toLowerCase(Locale.ROOT));
    }

    /** Its value if it is set, whatever its default. The error for a bad one has no full stop. */
    public Optional<T> givenIn(Map<String, String> properties) {
        return in(properties).map(text -> parser.apply(key, text));
    }

    /** Its value, for a property that has a default. */
    public T valueIn(Map<String, String> properties) {
        return givenIn(properties).orElseGet(() -> parser.apply(key, byDefault().orElseThrow()));
    }

    @Override
    public String toString() {
        return key;
    }

    private static TableProperty<String> text(String key, String help) {
        return parsed(key, (name, text) -> text, null, help);
    }

    /** The parser is given the key and the text, and throws for a bad value. */
    private static <T> TableProperty<T> parsed(
            String key, BiFunction<String, String, T> parser, @Nullable String byDefault, String help) {
        return declare(new TableProperty<>(key, parser, List.of(), byDefault, help));
    }

    private static <T> TableProperty<T> choice(String key, List<T> values, @Nullable String byDefault, String help) {
        List<String> names = values.stream()
                .map(value -> value.toString().toLowerCase(Locale.ROOT))
                .toList();
        BiFunction<String, String, T> parser = (name, text) -> {
            if (!names.contains(text)) {
                throw ErrorCode.UNSUPPORTED_OPTION.error(
                        name + " = '" + text + "' is not supported. Use " + String.join(" or ", names));
            }
            return values.get(names.indexOf(text));
        };
        return declare(new TableProperty<>(key, parser, names, byDefault, help));
    }

    private static <T> TableProperty<T> declare(TableProperty<T> property) {
        DECLARED.add(property);
        return property;
    }
}

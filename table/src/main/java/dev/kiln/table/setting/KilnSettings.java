package dev.kiln.table.setting;

import java.time.Duration;
import java.util.List;
import org.apache.spark.sql.SparkSession;

/** The {@code spark.kiln.*} settings, from which the manual's page of them is generated. */
public final class KilnSettings {
    /** Followed by a name, it is the key of a secret that sources can refer to. */
    public static final String SECRET_PREFIX = "spark.kiln.secret.";

    public static final Setting<Boolean> OFFLOAD_ENABLED = new Setting<>(
            "spark.kiln.offload.enabled",
            ValueType.flag(),
            "true",
            "When `false`, the engine only scans and filters, and loads read Parquet through Spark");

    public static final Setting<OffloadMode> OFFLOAD_MODE = new Setting<>(
            "spark.kiln.offload.mode",
            ValueType.choice(List.of(OffloadMode.values())),
            "auto",
            "How a query is [divided into tasks](queries.md#modes)");

    public static final Setting<Long> MAX_REPLICATED = new Setting<>(
            "spark.kiln.offload.maxReplicatedBytes",
            ValueType.size(0, Long.MAX_VALUE, "Give a size, such as 1g."),
            "1g",
            "The most that each task of a fragment may read of the tables that it needs whole");

    public static final Setting<Boolean> RESULT_CACHE_ENABLED = new Setting<>(
            "spark.kiln.resultCache.enabled",
            ValueType.flag(),
            "true",
            "Whether the engine's [small results are kept](queries.md#caches) for the same query of the same parts");

    public static final Setting<Boolean> REWRITE_ENABLED = new Setting<>(
            "spark.kiln.rewrite.enabled",
            ValueType.flag(),
            "true",
            "Whether queries are [answered from materialized views](rewrite.md)");

    public static final Setting<String> VISIBLE_PROJECTS = new Setting<>(
            "spark.kiln.rewrite.visibleProjects",
            ValueType.text(),
            "*",
            "The projects that listings, plans and errors may name, and whose views may answer queries: `*`, or URL-encoded names between commas. A server sets it to those that each user may read, and to none for jobs");

    public static final Setting<String> USER = new Setting<>(
            "spark.kiln.user",
            ValueType.text(),
            null,
            "The user in the [query log](query-log.md) and in jobs, in place of Spark's. A server sets it to its caller");
    public static final Setting<Boolean> QUERY_LOG_ENABLED = new Setting<>(
            "spark.kiln.queryLog.enabled",
            ValueType.flag(),
            "true",
            "Whether the session's statements go into the [query log](query-log.md)");
    public static final Setting<Boolean> ROUTING_ENABLED = new Setting<>(
            "spark.kiln.routing.enabled",
            ValueType.flag(),
            null,
            "Whether queries on source tables are [routed to internal tables](routing.md#switching-it-on). Unless it is set, each project decides");

    public static final Setting<Boolean> GLUTEN_ENABLED = new Setting<>(
            "spark.kiln.gluten.enabled",
            ValueType.flag(),
            "false",
            "Whether tables are [handed to Gluten](gluten.md), in a session that runs it");

    public static final Setting<Duration> QUERY_TIMEOUT = new Setting<>(
            "spark.kiln.query.timeout",
            ValueType.duration("Give a duration, such as 30s or 10 minutes, or 0 for no limit."),
            "0",
            "Cancels any statement of the session, loads included, that long after its first job starts. `0` is no limit");

    public static final Setting<String> REQUEST_ID = new Setting<>(
            "spark.kiln.write.requestId",
            ValueType.text(),
            null,
            "Makes the next write or load [safe to repeat](tables.md#writes)");

    public static final Setting<Boolean> ALTER_REWRITES_ROWS = new Setting<>(
            "spark.kiln.alter.rewriteRows",
            ValueType.flag(),
            "false",
            "Whether `ALTER TABLE` may [rewrite every row](tables.md#changes-that-rewrite-the-rows) for a change that needs it");

    public static final Setting<Duration> LOCK_TIMEOUT = new Setting<>(
            "spark.kiln.load.lockTimeout",
            ValueType.duration("Give a duration such as '10 minutes' or '0 seconds'."),
            "10 minutes",
            "How long a load waits for [one that it overlaps](loading.md#loads-at-the-same-time)");

    public static final Setting<Integer> MAX_REJECTS = new Setting<>(
            "spark.kiln.load.maxRejects",
            ValueType.count(0, Integer.MAX_VALUE, "Give a number of rows."),
            "100000",
            "The most rows that one load may [quarantine](loading.md#bad-input)");

    public static final Setting<Integer> MAX_CURSOR_ROWS = new Setting<>(
            "spark.kiln.load.maxCursorRows",
            ValueType.count(1, Integer.MAX_VALUE, "Give a number of rows above 0."),
            "1000000",
            "The most rows of each kind that a cursor [remembers](databases.md#remembered-rows)");

    public static final Setting<Duration> MAX_WRITER_WAIT = new Setting<>(
            "spark.kiln.rebuild.maxWriterWait",
            ValueType.duration("Give a duration, such as '15 seconds'."),
            "15 seconds",
            "How long a commit waits for a [rebuild's last round](rebuilding.md#the-protocol)");

    public static final Setting<Long> ENGINE_MEMORY = new Setting<>(
            "spark.kiln.engine.memory",
            ValueType.size(512L << 20, Long.MAX_VALUE, "Give a size of at least 512m, such as 4g."),
            "4g",
            "The cap on the engine in each process, beside the Java heap. It is at least `512m`. On a cluster the default comes [from the overhead](stock-spark.md#memory)");

    public static final Setting<String> ENGINE_LIBRARY = new Setting<>(
            "spark.kiln.engine.library",
            ValueType.text(),
            null,
            "The path of libchdb. Unless it is set, Kiln takes `$KILN_LIBCHDB`, or else the native jar's");

    public static final Setting<String> ENGINE_UNPACK_DIR = new Setting<>(
            "spark.kiln.engine.unpackDir",
            ValueType.text(),
            null,
            "Where [the native jar is unpacked](stock-spark.md#executors), in place of `java.io.tmpdir`");

    public static final Setting<Long> CACHE_MAX_BYTES = new Setting<>(
            "spark.kiln.cache.maxBytes",
            ValueType.size(0, Long.MAX_VALUE, "Give a size, such as 10g."),
            "10g",
            "The size of each executor's [cache](remote-storage.md#the-cache) of remote parts");

    public static final Setting<String> CACHE_DIR = new Setting<>(
            "spark.kiln.cache.dir",
            ValueType.text(),
            null,
            "A local directory for that cache, which outlasts executors. Unless it is set, the cache lies in the engine's scratch directory and goes with the process");

    public static final Setting<Integer> JOB_WORKERS = new Setting<>(
            "spark.kiln.jobs.workers",
            ValueType.count(0, 256, "Give a number from 0 to 256."),
            "2",
            "How many [queued jobs](jobs.md) a server runs at once");

    public static final Setting<Duration> JOB_TIME_SLICE = new Setting<>(
            "spark.kiln.jobs.timeSlice",
            ValueType.duration("Give a duration, such as '5 minutes'."),
            "5 minutes",
            "After this, a queued rebuild goes to the back of the queue with its batches kept");

    public static final Setting<Long> MAX_RESULT_BYTES = new Setting<>(
            "spark.kiln.server.maxResultBytes",
            ValueType.size(0, Long.MAX_VALUE, "Give a size, such as 10g."),
            "10g",
            "How much of each executor's disk a server lets one query's [result](sql-endpoint.md#limits) take");

    /** Those that {@code SET} changes. */
    public static final List<Setting<?>> OF_SESSION = List.of(
            OFFLOAD_ENABLED,
            OFFLOAD_MODE,
            MAX_REPLICATED,
            RESULT_CACHE_ENABLED,
            REWRITE_ENABLED,
            VISIBLE_PROJECTS,
            USER,
            QUERY_LOG_ENABLED,
            ROUTING_ENABLED,
            GLUTEN_ENABLED,
            QUERY_TIMEOUT,
            REQUEST_ID,
            ALTER_REWRITES_ROWS,
            LOCK_TIMEOUT,
            MAX_REJECTS,
            MAX_CURSOR_ROWS,
            MAX_WRITER_WAIT);

    /** Those that are read at start-up. */
    public static final List<Setting<?>> OF_PROCESS = List.of(
            ENGINE_MEMORY,
            ENGINE_LIBRARY,
            ENGINE_UNPACK_DIR,
            CACHE_MAX_BYTES,
            CACHE_DIR,
            JOB_WORKERS,
            JOB_TIME_SLICE,
            MAX_RESULT_BYTES);

    /** How an offloaded plan is divided into tasks. */
    public enum OffloadMode {
        AUTO,
        DISTRIBUTED,
        SINGLE
    }

    private KilnSettings() {}

    /** Whom the session works for. */
    public static String userOf(SparkSession spark) {
        return USER.givenIn(spark.sessionState().conf()).orElseGet(spark.sparkContext()::sparkUser);
    }
}

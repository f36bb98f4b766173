package dev.kiln.benchmarks;

import dev.kiln.table.setting.KilnSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** Who runs a workload. Each has 10 GB in all, divided between the heap and native memory as suits it. */
enum Contender {
    SPARK("Spark", 10),
    COMET("Comet", 4),
    KILN("Kiln", 4),
    CTAS("Kiln by CTAS", 4),
    DISTRIBUTED("Kiln distributed", 6),
    NO_OFFLOAD("Kiln, offload off", 8),
    PARQUET("Kiln on Parquet", 4),
    ENGINE("Bare engine", 1),
    DUCKDB("DuckDB", 1),
    REMOTE("Kiln on S3", 4),
    CLUSTER_SPARK("Spark, cluster", 2),
    CLUSTER_KILN("Kiln on S3, cluster", 2);

    /** Those that run unless others are chosen. */
    static final List<Contender> USUAL = List.of(SPARK, KILN, DUCKDB);

    /** Those that need no other process. */
    static final List<Contender> SELF_CONTAINED =
            List.of(SPARK, COMET, KILN, CTAS, DISTRIBUTED, NO_OFFLOAD, PARQUET, ENGINE, DUCKDB);

    private static final int GIGABYTES = 10;

    private final String title;
    private final int heapGigabytes;

    Contender(String title, int heapGigabytes) {
        this.title = title;
        this.heapGigabytes = heapGigabytes;
    }

    String title() {
        return title;
    }

    int heapGigabytes() {
        return heapGigabytes;
    }

    int nativeGigabytes() {
        return GIGABYTES - heapGigabytes;
    }

    boolean isKiln() {
        return this == KILN
                || this == CTAS
                || this == DISTRIBUTED
                || this == NO_OFFLOAD
                || this == PARQUET
                || this == REMOTE
                || this == CLUSTER_KILN;
    }

    boolean isOnCluster() {
        return this == CLUSTER_SPARK || this == CLUSTER_KILN;
    }

    /** Whether it divides and averages decimals by other rules than Spark's. */
    boolean roundsOtherwise() {
        return this == ENGINE || this == DUCKDB;
    }

    SparkSession session(Peers peers) {
        return isKiln() ? peers.kiln() : peers.spark();
    }

    Map<String, String> settings() {
        Map<String, String> settings = new HashMap<>();
        settings.put("spark.sql.adaptive.enabled", "true");
        settings.put("spark.sql.session.timeZone", "UTC");
        settings.put(
                "spark.sql.shuffle.partitions",
                Integer.toString(2 * Runtime.getRuntime().availableProcessors()));
        if (isOnCluster()) {
            // Each of two executors has 5 GB and the JVM's overhead. The driver's heap comes on top for both.
            settings.put("spark.executor.memory", isKiln() ? "2g" : "5g");
            settings.put("spark.executor.memoryOverhead", isKiln() ? "3456m" : "384m");
            settings.put(KilnSettings.ENGINE_MEMORY.key(), "3g");
        } else if (isKiln()) {
            settings.put(KilnSettings.ENGINE_MEMORY.key(), nativeGigabytes() + "g");
            settings.put(KilnSettings.OFFLOAD_MODE.key(), this == DISTRIBUTED ? "distributed" : "auto");
            settings.put(KilnSettings.OFFLOAD_ENABLED.key(), Boolean.toString(this != NO_OFFLOAD));
        } else if (this == COMET) {
            settings.put("spark.plugins", "org.apache.spark.CometPlugin");
            settings.put("spark.shuffle.manager", "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager");
            settings.put("spark.memory.offHeap.enabled", "true");
            settings.put("spark.memory.offHeap.size", nativeGigabytes() + "g");
            settings.put("spark.comet.exec.forceShuffledHashJoin", "true");
        }
        return settings;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}

package dev.kiln.benchmarks;

import dev.kiln.KilnExtensions;
import dev.kiln.catalog.InternalCatalog;
import dev.kiln.table.setting.KilnSettings;
import io.delta.sql.DeltaSparkSessionExtension;
import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import scala.Function1;
import scala.runtime.BoxedUnit;

/** Three sessions on the same cores, each with only its own extension: plain Spark, Kiln and delta-spark. */
final class Peers implements AutoCloseable {
    static final String ENGINE_MEMORY = "4g";
    static final String WAREHOUSE = "spark.sql.catalog.kiln.warehouse";

    private final Path home;
    private final Map<String, String> settings;

    Peers(Path home, Map<String, String> settings) {
        this.settings = Map.copyOf(settings);
        this.home = home;
    }

    Path home() {
        return home;
    }

    SparkSession spark() {
        return session(builder());
    }

    SparkSession kiln() {
        return session(withExtension(new KilnExtensions())
                .config("spark.sql.catalog.kiln", InternalCatalog.class.getName())
                .config(
                        WAREHOUSE,
                        settings.getOrDefault(WAREHOUSE, home.resolve("kiln").toString())));
    }

    /** Delta's default of 50 tasks for its log would be unfair to it on one machine. */
    SparkSession delta() {
        return session(withExtension(new DeltaSparkSessionExtension())
                .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
                .config("spark.databricks.delta.snapshotPartitions", 1));
    }

    @Override
    public void close() {
        spark().stop();
    }

    private SparkSession.Builder withExtension(Function1<SparkSessionExtensions, BoxedUnit> extension) {
        return builder().withExtensions(extension);
    }

    private SparkSession.Builder builder() {
        return SparkSession.builder()
                .master("local[*]")
                .config("spark.ui.enabled", false)
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.sql.shuffle.partitions", Runtime.getRuntime().availableProcessors())
                .config("spark.sql.datetime.java8API.enabled", true)
                .config("spark.sql.warehouse.dir", home.resolve("spark").toString())
                .config(KilnSettings.ENGINE_MEMORY.key(), ENGINE_MEMORY)
                .config(KilnSettings.RESULT_CACHE_ENABLED.key(), false)
                .config(Map.<String, Object>copyOf(settings));
    }

    private static SparkSession session(SparkSession.Builder builder) {
        SparkSession.clearActiveSession();
        SparkSession.clearDefaultSession();
        return builder.getOrCreate();
    }
}

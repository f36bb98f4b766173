package dev.kiln.table.runtime;

import dev.kiln.engine.EngineSettings;
import dev.kiln.engine.library.PackedLibrary;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.setting.KilnSettings;
import java.nio.file.Path;
import java.util.Objects;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext$;
import org.apache.spark.util.Utils;

/** Works out from Spark's configuration how a process starts its engine. */
final class EngineSetup {
    private EngineSetup() {}

    static EngineSettings settingsIn(SparkConf conf) {
        long memory = EngineMemory.of(conf).bytes();
        // A cluster manager gives each executor directories of its own, and removes them after it.
        String scratch = isLocal(conf)
                ? conf.get("spark.local.dir", System.getProperty("java.io.tmpdir"))
                        .split(",", -1)[0]
                : Utils.getLocalDir(conf);
        return new EngineSettings(
                library(conf), memory, Path.of(scratch), executorCores(conf), BackgroundTasks.isIn(conf));
    }

    private static Path library(SparkConf conf) {
        String named = KilnSettings.ENGINE_LIBRARY
                .givenIn(conf)
                .orElse(Objects.requireNonNullElse(System.getenv("KILN_LIBCHDB"), ""));
        if (!named.isEmpty()) {
            return Path.of(named);
        }
        return PackedLibrary.in(EngineSetup.class.getClassLoader())
                .or(() -> PackedLibrary.in(Utils.getContextOrSparkClassLoader()))
                .orElseThrow(() ->
                        ErrorCode.INVALID_SETTING.error("Kiln does not know where libchdb, the embedded ClickHouse, is."
                                + " Add a kiln-native.jar for this platform to --jars, as kiln spark-conf does, or name the library in "
                                + KilnSettings.ENGINE_LIBRARY.key() + " or the environment variable KILN_LIBCHDB."))
                .unpackInto(Path.of(
                        KilnSettings.ENGINE_UNPACK_DIR.givenIn(conf).orElse(System.getProperty("java.io.tmpdir"))));
    }

    /** The cores of one executor, which in local mode is this process. */
    private static int executorCores(SparkConf conf) {
        return isLocal(conf)
                ? SparkContext$.MODULE$.numDriverCores(conf.get("spark.master"), conf)
                : conf.getInt(
                        "spark.executor.cores",
                        isInContainers(conf) ? 1 : Runtime.getRuntime().availableProcessors());
    }

    static boolean isLocal(SparkConf conf) {
        return Utils.isLocalMaster(conf);
    }

    /** YARN and Kubernetes hold an executor to its memory, and give it one core unless it asks for more. */
    static boolean isInContainers(SparkConf conf) {
        return conf.get("spark.master", "").matches("yarn|k8s:.*");
    }
}

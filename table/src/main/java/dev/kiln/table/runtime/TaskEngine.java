package dev.kiln.table.runtime;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.Engine;
import dev.kiln.engine.part.Mounts;
import dev.kiln.engine.part.RowFilters;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.table.log.ColdStore;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/** This executor's engine and mounts. Tasks need nothing else: they never reach the metastore. */
public final class TaskEngine {
    private static final int MAX_MOUNTS = 256;
    private static final int MAX_MOUNTED_PARTS = 20_000;

    private static @Nullable Mounts mounts;

    private static @Nullable RowFilters rowFilters;
    private static @Nullable Cores cores;

    private TaskEngine() {}

    public static Engine engine() {
        return Engine.start(() -> EngineSetup.settingsIn(SparkEnv.get().conf()));
    }

    /** For a process that does not start Spark. */
    public static void startAlone(SparkConf conf) {
        Engine.start(() -> EngineSetup.settingsIn(conf.clone().setMaster("local[*]")));
    }

    public static synchronized Mounts mounts() {
        if (mounts == null) {
            mounts = new Mounts(engine(), MAX_MOUNTS, MAX_MOUNTED_PARTS);
        }
        return mounts;
    }

    public static synchronized RowFilters rowFilters() {
        if (rowFilters == null) {
            rowFilters = new RowFilters(engine());
        }
        return rowFilters;
    }

    public static synchronized Cores cores() {
        if (cores == null) {
            cores = new Cores(engine().settings().concurrency());
        }
        return cores;
    }

    /** Follows the kill of the calling thread's task. */
    public static Cancellation cancellation() {
        TaskContext task = TaskContext.get();
        return task == null ? Cancellation.NEVER : task::isInterrupted;
    }

    /** Puts an engine's error in terms of the table. A killed task ends as Spark expects, not as a failure. */
    public static KilnException explain(KilnException failure, String action, String table) {
        TaskContext task = TaskContext.get();
        if (task != null) {
            task.killTaskIfInterrupted();
        }
        String wayOut = failure.kind() == ErrorKind.DAMAGED
                ? (failure.getMessage().contains(ColdStore.PARENT_SUFFIX + "/")
                                ? ". Check that the table's coldLocation is mounted"
                                : "")
                        + ". If vacuum has removed the version that the statement began on, run it again, or raise retainHours. Otherwise CALL system.check, which names every damaged part and the way out."
                : "";
        return failure.code().error("Cannot " + action + " " + table + ". " + failure.getMessage() + wayOut);
    }
}

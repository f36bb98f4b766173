package dev.kiln.table.runtime;

import dev.kiln.engine.Background;
import org.apache.spark.SparkConf;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/** A plugin of Spark's that has every task run in the {@link Background}, for a process that also answers short queries. */
public final class BackgroundTasks implements SparkPlugin {
    public static final String PLUGINS = "spark.plugins";

    static boolean isIn(SparkConf conf) {
        return conf.get(PLUGINS, "").contains(BackgroundTasks.class.getName());
    }

    @Override
    public DriverPlugin driverPlugin() {
        return new DriverPlugin() {};
    }

    @Override
    public ExecutorPlugin executorPlugin() {
        return new ExecutorPlugin() {
            @Override
            public void onTaskStart() {
                Background.enter();
            }
        };
    }
}

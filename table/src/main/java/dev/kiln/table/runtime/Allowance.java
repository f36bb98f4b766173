package dev.kiln.table.runtime;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;

/**
 * What a server lets a session's queries use of each executor's engine. It travels to tasks as a setting.
 *
 * @param group whose queries share the cores
 * @param cores the fraction of the machine's that they may have together, though each has one
 * @param memory the fraction of the engine's that each may hold
 */
public record Allowance(String group, double cores, double memory) {
    public static final String KEY = "spark.kiln.allowance";
    public static final Allowance ALL = new Allowance("", 1, 1);

    /** That of the active session, or of the task that it has started. */
    public static Allowance current() {
        String[] parts = SQLConf.get().getConfString(KEY, "").split(",", 3);
        return parts.length < 3
                ? ALL
                : new Allowance(parts[2], Double.parseDouble(parts[0]), Double.parseDouble(parts[1]));
    }

    public void applyTo(SparkSession session) {
        session.conf().set(KEY, cores + "," + memory + "," + group);
    }

    /** How many threads the group may run on an executor that has so many slots. */
    int threadsOf(int slots) {
        return equals(ALL)
                ? Integer.MAX_VALUE
                : (int) Math.round(cores * Math.min(slots, Runtime.getRuntime().availableProcessors()));
    }
}

package dev.kiln.server.session;

import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.Pool;
import org.apache.spark.scheduler.SchedulingMode;

/** Spark's fair scheduler shares slots between pools, not within one, and never forgets a pool. So requests take turns at a few. */
public final class SchedulerPools {
    private static final String POOL = "spark.scheduler.pool";
    private static final int POOLS = 128;
    private static final AtomicInteger ENTERED = new AtomicInteger();

    private SchedulerPools() {}

    /** For the jobs that the current thread starts. */
    static void enterNext(SparkContext context) {
        context.setLocalProperty(POOL, "kiln-request-" + Math.floorMod(ENTERED.getAndIncrement(), POOLS));
    }

    public static boolean areFair(SparkContext context) {
        return context.getSchedulingMode().equals(SchedulingMode.FAIR());
    }

    /** Has the current thread's jobs share a pool with those of the same group. When pools compete, each gets slots by its weight. */
    public static void enter(SparkContext context, String group, double weight) {
        context.setLocalProperty(POOL, define(context, "kiln " + group, weight));
    }

    /** Makes a pool, unless there is one of this name, and returns the name. The weight is at most 1. */
    public static synchronized String define(SparkContext context, String name, double weight) {
        if (areFair(context) && context.getPoolForName(name).isEmpty()) {
            context.taskScheduler().rootPool().addSchedulable(new Pool(name, SchedulingMode.FAIR(), 0, (int)
                    Math.ceil(100 * weight)));
        }
        return name;
    }

    static void leave(SparkContext context) {
        context.setLocalProperty(POOL, null);
    }
}

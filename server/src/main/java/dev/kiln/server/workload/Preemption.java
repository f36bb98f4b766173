package dev.kiln.server.workload;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.server.session.SchedulerPools;
import dev.kiln.table.runtime.RunningStatement;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.TaskSetManager;
import org.apache.spark.util.ThreadUtils;

/**
 * Frees a slot of Spark's for a pool whose tasks wait while it runs none. Spark never takes a slot back itself, and one user's tasks
 * may hold them all for hours. It stops the youngest task of the pool that runs the most, which Spark starts again later.
 */
public final class Preemption implements AutoCloseable {
    private static final Duration INTERVAL = Duration.ofMillis(50);

    /** How long a task has to stop before another is asked to. */
    private static final Duration GRACE = Duration.ofSeconds(1);

    private final SparkContext spark;
    private final ScheduledExecutorService thread =
            ThreadUtils.newDaemonSingleThreadScheduledExecutor("kiln-preemption");

    private Set<TaskSetManager> starvedBefore = Set.of();
    private long stopping = -1;
    private long stoppedAt;

    /** On a cluster, a task may also be waiting for the executor that has its data, so this does nothing there. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public Preemption(SparkContext spark) {
        this.spark = spark;
        if (spark.isLocal()
                && SchedulerPools.areFair(spark)
                && spark.taskScheduler() instanceof TaskSchedulerImpl scheduler) {
            thread.scheduleWithFixedDelay(
                    () -> victimIn(scheduler).ifPresent(this::stop),
                    INTERVAL.toMillis(),
                    INTERVAL.toMillis(),
                    TimeUnit.MILLISECONDS);
        }
    }

    /** For the jobs that the current thread starts. Only a task that writes nothing may be stopped. */
    public static void allow(SparkContext spark, boolean allowed) {
        spark.setLocalProperty(RunningStatement.PREEMPTIBLE, allowed ? "true" : null);
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    private Optional<Long> victimIn(TaskSchedulerImpl scheduler) {
        synchronized (scheduler) {
            List<TaskSetManager> stages = ScalaInterop.list(scheduler.rootPool().getSortedTaskSetQueue());
            Set<TaskSetManager> starved = stages.stream()
                    .filter(stage -> !stage.isZombie() && stage.parent().runningTasks() == 0)
                    .collect(Collectors.toSet());
            boolean hasWaited = !Collections.disjoint(starved, starvedBefore);
            starvedBefore = starved;
            if (!hasWaited
                    || (scheduler.taskIdToTaskSetManager().containsKey(stopping)
                            && System.nanoTime() - stoppedAt < GRACE.toNanos())) {
                return Optional.empty();
            }
            return stages.stream()
                    .filter(stage -> stage.parent().runningTasks() > 1
                            && stage.taskSet().properties() != null
                            && stage.taskSet().properties().getProperty(RunningStatement.PREEMPTIBLE) != null)
                    .flatMap(stage -> ScalaInterop.asJava(stage.runningTasksSet()).stream()
                            .map(task -> Map.entry(stage.parent().runningTasks(), (Long) task)))
                    .filter(task -> task.getValue() != stopping)
                    .max(Map.Entry.<Integer, Long>comparingByKey().thenComparing(Map.Entry.comparingByValue()))
                    .map(Map.Entry::getValue);
        }
    }

    private void stop(long task) {
        stopping = task;
        stoppedAt = System.nanoTime();
        spark.killTaskAttempt(task, true, "another user's query needs its slot");
    }
}

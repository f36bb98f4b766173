package dev.kiln.offload.fallback;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.Cancellation;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.apache.spark.FutureAction;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.jspecify.annotations.Nullable;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/**
 * Lets Spark cancel work that runs outside any job. Once that has taken a while, this starts a job whose task only waits for
 * it, and the end of that job is the request to stop. It works only where the driver is the executor.
 */
final class StandInJob implements Cancellation, AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMillis(100);

    /** By the id of the job's RDD. */
    private static final Map<Integer, CountDownLatch> AWAITED = new ConcurrentHashMap<>();

    private final SparkContext spark;
    private final long begun = System.nanoTime();
    private @Nullable Started started;

    private record Started(int id, FutureAction<Boolean> job) {}

    StandInJob(SparkContext spark) {
        this.spark = spark;
    }

    /** Only for the thread that does the work, whose job group and settings the job gets. */
    @Override
    public boolean isRequested() {
        if (started == null && System.nanoTime() - begun > PATIENCE.toNanos()) {
            started = start();
        }
        return started != null && started.job().isCompleted();
    }

    /** Spark's own account of why it has ended the job, if it has. */
    Optional<Throwable> failure() {
        return Optional.ofNullable(started)
                .flatMap(running -> ScalaInterop.optional(running.job().value()))
                .filter(outcome -> outcome.isFailure())
                .map(outcome -> outcome.failed().get());
    }

    @Override
    public void close() {
        CountDownLatch work = started == null ? null : AWAITED.remove(started.id());
        if (work != null) {
            work.countDown();
        }
    }

    private Started start() {
        RDD<Boolean> one = JavaSparkContext.fromSparkContext(spark)
                .parallelize(List.of(true), 1)
                .rdd();
        AWAITED.put(one.id(), new CountDownLatch(1));
        return new Started(
                one.id(),
                spark.submitJob(
                        one,
                        new Await(one.id()),
                        ScalaInterop.<Object>seq(List.of(0)),
                        (task, result) -> BoxedUnit.UNIT,
                        () -> true));
    }

    private static final class Await extends AbstractFunction1<scala.collection.Iterator<Boolean>, Boolean>
            implements Serializable {
        private static final long serialVersionUID = 1L;
        private final int id;

        Await(int id) {
            this.id = id;
        }

        @Override
        public Boolean apply(scala.collection.Iterator<Boolean> unused) {
            CountDownLatch work = AWAITED.get(id);
            try {
                if (work != null) {
                    work.await();
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            return true;
        }
    }
}

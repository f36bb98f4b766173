package dev.kiln.loader.queue;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.queries.QueryWatcher;
import dev.kiln.compat.failure.Failure;
import dev.kiln.error.ErrorKind;
import dev.kiln.metadata.store.JobRun;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.table.setting.KilnSettings;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.lang3.concurrent.BasicThreadFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a server does in the background: it runs queued jobs, queues scheduled ones, and takes over those of dead processes. */
public final class Daemon implements AutoCloseable {

    /** The scheduler's pool that jobs run in. */
    public static final String POOL = "kiln-jobs";

    private static final Logger LOG = LoggerFactory.getLogger(Daemon.class);
    private static final long POLL_MILLIS = 200;
    private static final long TICK_MILLIS = 500;
    private static final long HEARTBEAT_MILLIS = 5000;
    private static final long STOP_SECONDS = 20;

    private final String id = UUID.randomUUID().toString();
    private final Instant startedAt = Instant.now();
    private final SparkSession spark;
    private final String catalog;
    private final Metastore metastore;
    private final Duration slice;
    private final ScheduledExecutorService threads;
    private final Set<JobRun> running = ConcurrentHashMap.newKeySet();

    private Daemon(SparkSession spark, InternalCatalog catalog, int workers) {
        this.spark = spark;
        this.catalog = catalog.name();
        this.metastore = catalog.warehouse().metastore();
        this.slice = KilnSettings.JOB_TIME_SLICE.in(spark);
        this.threads = Executors.newScheduledThreadPool(
                workers + 2,
                new BasicThreadFactory.Builder()
                        .namingPattern("kiln-daemon-%d")
                        .daemon(true)
                        .build());
    }

    /** Each job runs in a copy of the session. */
    public static Daemon start(SparkSession spark, InternalCatalog catalog) {
        int workers = KilnSettings.JOB_WORKERS.in(spark);
        Daemon daemon = new Daemon(spark, catalog, workers);
        Scheduler scheduler = new Scheduler(daemon.metastore);
        ZoneId zone = DateTimeUtils.getZoneId(spark.sessionState().conf().sessionLocalTimeZone());
        daemon.repeat(
                "The server's heartbeat",
                HEARTBEAT_MILLIS,
                () -> daemon.metastore.servers().beat(daemon.id));
        daemon.repeat("The scheduler", TICK_MILLIS, () -> {
            daemon.metastore.jobs().recover();
            scheduler.tick(daemon.metastore.clock().instant().atZone(zone));
        });
        for (int worker = 0; worker < workers; worker++) {
            daemon.repeat("A job worker", POLL_MILLIS, daemon::drainQueue);
        }
        return daemon;
    }

    /** Gives the running jobs back to the queue, for the next server. */
    @Override
    public void close() {
        threads.shutdown();
        try {
            long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(STOP_SECONDS);
            do {
                running.forEach(run -> run.release("Its server was stopped."));
            } while (!threads.awaitTermination(POLL_MILLIS, TimeUnit.MILLISECONDS) && System.nanoTime() - deadline < 0);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        metastore.servers().leave(id, startedAt);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task logs its own failures and ends with the executor.
    private void repeat(String name, long pauseMillis, Runnable work) {
        AtomicBoolean failing = new AtomicBoolean();
        threads.scheduleWithFixedDelay(
                () -> {
                    try {
                        work.run();
                        failing.set(false);
                    } catch (Throwable thrown) {
                        // Anything that escaped would end the schedule for good.
                        if (!failing.getAndSet(true)) {
                            LOG.warn(
                                    "{} failed, and keeps trying. {}",
                                    name,
                                    Failure.of(thrown, "").message());
                        }
                    }
                },
                0,
                pauseMillis,
                TimeUnit.MILLISECONDS);
    }

    private void drainQueue() {
        while (!threads.isShutdown()) {
            Optional<JobRun> claimed = metastore.jobs().claim();
            if (claimed.isEmpty()) {
                return;
            }
            carryOut(claimed.get());
        }
    }

    private void carryOut(JobRun run) {
        running.add(run);
        try {
            // Under Spark's fair scheduler, jobs then share the cores with queries.
            spark.sparkContext().setLocalProperty("spark.scheduler.pool", POOL);
            spark.sparkContext().addJobTag(QueryWatcher.UNLOGGED);
            new QueuedJob(spark, catalog, run, slice).carryOut();
        } catch (Exception e) {
            Failure failure = Failure.of(e, "");
            if (failure.kind() != ErrorKind.CANCELLED) {
                LOG.warn("The {} failed. {}", run.record(), failure.message());
            }
        } finally {
            running.remove(run);
        }
    }
}

package dev.kiln.server.insert;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.write.SharedCommit;
import dev.kiln.bridge.write.SmallInsert;
import dev.kiln.compat.Frames;
import dev.kiln.error.ErrorCode;
import dev.kiln.server.session.Backend;
import dev.kiln.server.session.SchedulerPools;
import dev.kiln.table.setting.KilnSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;

/**
 * Holds each table's small inserts while its last commit is being made, and then writes them together. An insert into
 * an idle table is written at once.
 */
public final class InsertQueue {
    private static final long TABLE_BYTES = 16L << 20;
    private static final long SERVER_BYTES = 64L << 20;
    private static final Duration LONGEST_LINGER = Duration.ofMillis(200);

    private final Backend backend;
    private final SparkSession spark;

    /** They inherit nothing from the client that starts them, whose cancellation must not reach the others' rows. */
    private final ExecutorService threads = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(null, work, "kiln-insert", 0, false);
        thread.setDaemon(true);
        return thread;
    });

    /** By table id. A table has a lane for as long as a thread is writing to it. */
    private final Map<String, Lane> lanes = new HashMap<>();

    private long bytesHeld;

    /** Its answer makes it equal only to itself. */
    private record Waiting(CompletableFuture<SharedCommit.Receipt> answer, SmallInsert insert) {
        void answerWith(CompletableFuture<SharedCommit.Receipt> finished) {
            try {
                answer.complete(finished.join());
            } catch (CompletionException e) {
                answer.completeExceptionally(requireNonNull(e.getCause()));
            }
        }
    }

    private static final class Lane {
        private final List<Waiting> waiting = new ArrayList<>();
        private long bytesHeld;

        /** How many inserts its thread is waiting for, if it is. */
        private int expected;
    }

    public InsertQueue(Backend backend) {
        this.backend = backend;
        this.spark = Frames.copyOf(backend.spark());
        spark.conf().unset(KilnSettings.QUERY_TIMEOUT.key());
        spark.conf().set(KilnSettings.QUERY_LOG_ENABLED.key(), false);
    }

    /**
     * Returns once the insert is durable, or at once and empty if too much is waiting already. An interrupt withdraws
     * it unless its commit has begun, in which case the outcome is still awaited.
     *
     * @param whenQueued runs before the wait
     */
    public Optional<SharedCommit.Receipt> write(SmallInsert insert, Runnable whenQueued) {
        Waiting entry = new Waiting(new CompletableFuture<>(), insert);
        if (!offer(entry)) {
            return Optional.empty();
        }
        whenQueued.run();
        try {
            try {
                return Optional.of(entry.answer().get());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                withdraw(entry);
                return Optional.of(entry.answer().join());
            }
        } catch (ExecutionException | CompletionException e) {
            return ExceptionUtils.rethrow(requireNonNull(e.getCause()));
        }
    }

    /** How many inserts into a table are waiting for their commit to begin. */
    public synchronized int waitingFor(String tableId) {
        Lane lane = lanes.get(tableId);
        return lane == null ? 0 : lane.waiting.size();
    }

    private synchronized boolean offer(Waiting entry) {
        String table = entry.insert().table().stored().id();
        long bytes = entry.insert().bytes();
        Lane lane = lanes.getOrDefault(table, new Lane());
        if (lane.bytesHeld + bytes > TABLE_BYTES || bytesHeld + bytes > SERVER_BYTES) {
            return false;
        }
        if (!lanes.containsKey(table)) {
            threads.execute(() -> drain(table, lane));
            lanes.put(table, lane);
        }
        lane.waiting.add(entry);
        hold(lane, bytes);
        if (lane.waiting.size() == lane.expected) {
            notifyAll();
        }
        return true;
    }

    private synchronized void withdraw(Waiting entry) {
        Lane lane = lanes.get(entry.insert().table().stored().id());
        if (lane != null && lane.waiting.remove(entry)) {
            hold(lane, -entry.insert().bytes());
            throw ErrorCode.CANCELLED.error(
                    "The insert into " + entry.insert().table().name() + " was cancelled. Nothing was changed.");
        }
    }

    private void drain(String table, Lane lane) {
        for (List<Waiting> batch = take(table, lane); !batch.isEmpty(); batch = take(table, lane)) {
            long started = System.nanoTime();
            List<CompletableFuture<SharedCommit.Receipt>> outcomes = commit(batch);
            // Clients are counted before they are answered, or one that is back already would count twice.
            int clients = release(lane, batch);
            for (int index = 0; index < batch.size(); index++) {
                batch.get(index).answerWith(outcomes.get(index));
            }
            linger(lane, clients, Math.min(System.nanoTime() - started, LONGEST_LINGER.toNanos()));
        }
    }

    /** Ends the lane if nothing is waiting. */
    private synchronized List<Waiting> take(String table, Lane lane) {
        List<Waiting> batch = List.copyOf(lane.waiting);
        lane.waiting.clear();
        if (batch.isEmpty()) {
            lanes.remove(table);
        }
        return batch;
    }

    private List<CompletableFuture<SharedCommit.Receipt>> commit(List<Waiting> batch) {
        try {
            SchedulerPools.enter(spark.sparkContext(), "shared inserts", 1);
            return spark.withActive(() -> new SharedCommit(spark, backend.catalog())
                    .write(batch.stream().map(Waiting::insert).toList()));
        } catch (RuntimeException | VirtualMachineError | LinkageError | AssertionError e) {
            return Collections.nCopies(batch.size(), CompletableFuture.failedFuture(e));
        }
    }

    /** Returns how many clients the lane has, counting those of the batch. */
    private synchronized int release(Lane lane, List<Waiting> batch) {
        batch.forEach(entry -> hold(lane, -entry.insert().bytes()));
        return batch.size() + lane.waiting.size();
    }

    /**
     * Gives the clients that have just been answered a moment to send their next inserts. They would otherwise fall into
     * two groups that take turns, with twice the commits. A lone client is never waited for once it is back.
     */
    private synchronized void linger(Lane lane, int clients, long nanos) {
        long end = System.nanoTime() + nanos;
        lane.expected = clients;
        try {
            for (long left = nanos; left > 0 && lane.waiting.size() < clients; left = end - System.nanoTime()) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        lane.expected = 0;
    }

    private synchronized void hold(Lane lane, long bytes) {
        lane.bytesHeld += bytes;
        bytesHeld += bytes;
    }
}

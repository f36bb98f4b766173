package dev.kiln.table.runtime;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.Resources;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Shares an executor's cores between the queries in its engine, which does not limit its threads itself. Each query
 * has its task's core, and gets more only from those that no other holds.
 */
public final class Cores {
    /** Fewer rows than this are not worth another thread. */
    private static final long ROWS_PER_THREAD = 100_000;

    public static final long FEWEST_ROWS_FOR_THREADS = 2 * ROWS_PER_THREAD;
    /** Roughly what one thread joins and aggregates. */
    private static final long ROWS_PER_MILLISECOND = 20_000;

    private static final long POLL_MILLIS = 25;

    private final int total;
    private final Semaphore placesWithoutTask;
    private final Map<String, Integer> threadsByGroup = new HashMap<>();
    private int held;

    public Cores(int total) {
        this.total = total;
        this.placesWithoutTask = new Semaphore(total, true);
    }

    /** Limits the queries that run outside Spark's slots to as many again. */
    public Semaphore placesWithoutTask() {
        return placesWithoutTask;
    }

    /**
     * Takes the cores for a query that could spread so many rows over threads. A query keeps the number of threads it
     * starts with, so it waits for half of those it wants, but no longer than it would take with one.
     */
    public synchronized Grant take(long rows, Allowance allowance, Cancellation cancellation) {
        int wanted = (int) Math.max(1, Math.min(total, rows / ROWS_PER_THREAD));
        long start = System.nanoTime();
        try {
            while (wanted > 1
                    && 2 * (total - held) < wanted
                    && TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start) < rows / ROWS_PER_MILLISECOND
                    && !cancellation.isRequested()) {
                wait(POLL_MILLIS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        int cores = Math.max(1, Math.min(wanted, total - held));
        int left = allowance.threadsOf(total) - threadsByGroup.getOrDefault(allowance.group(), 0);
        Grant grant = new Grant(
                allowance.group(), new Resources(cores, Math.max(1, Math.min(cores, left)), allowance.memory()));
        held += cores;
        threadsByGroup.merge(allowance.group(), grant.threads(), Integer::sum);
        return grant;
    }

    /** The cores that one query holds. */
    public final class Grant implements AutoCloseable {
        private final String group;
        private final Resources resources;
        private int cores;
        private int threads;

        private Grant(String group, Resources resources) {
            this.group = group;
            this.resources = resources;
            this.cores = resources.cores();
            this.threads = resources.threads();
        }

        /** What it started with. */
        public Resources resources() {
            return resources;
        }

        public int threads() {
            return threads;
        }

        /** For when the first rows have come, after which the query goes at the pace of the task that reads them. */
        public void keepOnlyOne() {
            shrinkTo(Math.min(1, cores));
        }

        @Override
        public void close() {
            shrinkTo(0);
        }

        private void shrinkTo(int kept) {
            if (kept < cores) {
                synchronized (Cores.this) {
                    held -= cores - kept;
                    threadsByGroup.merge(group, kept - threads, Integer::sum);
                    cores = kept;
                    threads = kept;
                    Cores.this.notifyAll();
                }
            }
        }
    }
}

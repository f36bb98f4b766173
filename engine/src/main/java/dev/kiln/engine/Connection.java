package dev.kiln.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Pointer;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One connection, which runs one statement at a time on a thread of its own. The thread has a large stack, because
 * a native stack overflow ends the JVM; and it leaves the caller free to notice a cancellation.
 */
final class Connection {
    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);
    private static final long STACK_BYTES = 16L << 20;
    private static final long POLL_MILLIS = 25;
    private static final int POLLS_TO_FIRST_SAMPLE = 4;
    private static final int POLLS_PER_SAMPLE = 12;
    private static final int MAX_POLLS_FOR_MEMORY = 200;
    private static final AtomicInteger NUMBERS = new AtomicInteger();

    private final String tag = "kiln-engine-" + NUMBERS.incrementAndGet();
    private final LibChdb library;
    private final @Nullable Connection controller;
    private final boolean favoursShort;
    private final ExecutorService thread;
    private final Pointer holder;
    private final Pointer handle;

    /** Frees the stream that is open on this connection. Touched only on the connection's thread. */
    private @Nullable Runnable streamCleanUp;

    private volatile boolean inBackground;
    private volatile boolean closed;
    private volatile boolean closing;
    private volatile boolean unfinished;
    private volatile boolean ranOutOfMemory;

    /** {@code controller} is the connection that watches and stops this one's statements. */
    Connection(
            LibChdb library,
            List<String> arguments,
            List<String> settings,
            @Nullable Connection controller,
            boolean favoursShort) {
        this.favoursShort = favoursShort;
        this.inBackground = favoursShort && Background.hasCurrentThread();
        this.library = library;
        this.controller = controller;
        thread = Executors.newSingleThreadExecutor(work -> {
            Thread worker = new Thread(null, work, tag, STACK_BYTES);
            worker.setDaemon(true);
            return worker;
        });
        Pointer connected = CompletableFuture.supplyAsync(
                        () -> library.chdb_connect(arguments.size(), arguments.toArray(String[]::new)), thread)
                .join();
        if (connected == null) {
            thread.shutdown();
            throw ErrorCode.ENGINE_FAILED.error("The engine did not start with " + arguments
                    + ". Check that its directory, which spark.local.dir sets, is writable and has room.");
        }
        holder = connected;
        handle = connected.getPointer(0);
        // SET refuses a bad setting, where an argument to chdb_connect would be ignored.
        String set = "SET " + String.join(", ", settings) + ", log_comment = '" + tag + "'";
        try {
            callToEnd(() -> text(set));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    LibChdb library() {
        return library;
    }

    Pointer handle() {
        return handle;
    }

    boolean isInBackground() {
        return inBackground;
    }

    <T> T call(Supplier<T> work, Cancellation cancellation) {
        return call(work, cancellation, null);
    }

    /**
     * Runs native calls on the connection's thread. Once cancelled, it throws whatever the engine went on to say.
     *
     * @param watcher told now and then, on the calling thread, how far a slow statement has read
     */
    <T> T call(Supplier<T> work, Cancellation cancellation, @Nullable Consumer<ReadProgress> watcher) {
        BooleanSupplier unwanted = () ->
                closing || cancellation.isRequested() || Thread.currentThread().isInterrupted();
        if (unwanted.getAsBoolean()) {
            throw EngineErrors.cancelled();
        }
        CompletableFuture<T> result = submit(work);
        for (int polls = 1; ; polls++) {
            boolean ended = endsSoon(result);
            if (unwanted.getAsBoolean()) {
                unfinished = true;
                killUntilEnded(result);
                throw EngineErrors.cancelled();
            }
            if (ended) {
                return outcome(result);
            }
            if (watcher != null && (polls == POLLS_TO_FIRST_SAMPLE || polls % POLLS_PER_SAMPLE == 0)) {
                sample(watcher);
                giveWay();
            }
        }
    }

    /** Runs native calls that must happen even in a cancelled task. */
    <T> T callToEnd(Supplier<T> work) {
        return outcome(submit(work));
    }

    /** Runs a statement and returns its tab-separated result. Only for the connection's thread. */
    String text(String sql) {
        return consume(library.chdb_query(handle, sql, "TabSeparatedRaw"), result -> {
            int length = Math.toIntExact(library.chdb_result_length(result));
            return length == 0
                    ? ""
                    : new String(library.chdb_result_buffer(result).getByteArray(0, length), UTF_8);
        });
    }

    /** Reads a result, or throws its error, and frees it. Only for the connection's thread. */
    <T> T consume(Pointer result, Function<Pointer, T> reader) {
        try {
            EngineErrors.throwIfPresent(library.chdb_result_error(result));
            return reader.apply(result);
        } finally {
            library.chdb_destroy_query_result(result);
        }
    }

    /** Notes how to free the stream just opened. Only for the connection's thread. */
    void onStreamEnd(Runnable cleanUp) {
        streamCleanUp = cleanUp;
    }

    /** Stops and frees whatever the last user left, so that the connection can serve another. */
    void reset() {
        killUntilEnded(submit(this::endStream));
        if (ranOutOfMemory) {
            ranOutOfMemory = false;
            callToEnd(this::reclaimMemory);
        }
        if (unfinished) {
            callToEnd(this::drain);
        }
    }

    /**
     * Freed pages count against the cap until they are purged and the engine has next measured itself, so statements that
     * follow a failure would fail too. So may these, and are then tried again. Only for the connection's thread.
     */
    private boolean reclaimMemory() {
        long purgedAt = -1;
        for (int polls = 0; polls < MAX_POLLS_FOR_MEMORY && !closing; polls++) {
            try {
                if (purgedAt < 0) {
                    drain();
                    text("SYSTEM JEMALLOC PURGE");
                    purgedAt = measurements();
                } else if (measurements() > purgedAt + 1) {
                    return true;
                }
            } catch (KilnException e) {
                if (!EngineErrors.isOutOfMemory(e.getMessage())) {
                    throw e;
                }
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS));
        }
        return false;
    }

    private long measurements() {
        return Long.parseLong(text("SELECT sum(value) FROM system.events WHERE event = 'MemoryWorkerRun'")
                .strip());
    }

    void noteUnfinished() {
        unfinished = true;
    }

    /**
     * A statement that did not finish holds its memory and its tables until the connection runs another, and the rows
     * that it had produced come out as the start of that one's result. Only for the connection's thread.
     */
    boolean drain() {
        consume(library.chdb_query(handle, "SELECT 1", "TabSeparatedRaw"), leftOver -> true);
        unfinished = false;
        return true;
    }

    void close() {
        closing = true;
        killUntilEnded(submit(() -> {
            thread.shutdown();
            endStream();
            library.chdb_close_conn(holder);
            closed = true;
            return true;
        }));
    }

    private boolean endStream() {
        Runnable cleanUp = streamCleanUp;
        streamCleanUp = null;
        if (cleanUp != null) {
            cleanUp.run();
        }
        return true;
    }

    private <T> CompletableFuture<T> submit(Supplier<T> work) {
        try {
            return CompletableFuture.supplyAsync(
                    () -> {
                        if (closed) {
                            throw EngineErrors.stopped();
                        }
                        return work.get();
                    },
                    thread);
        } catch (RejectedExecutionException e) {
            return CompletableFuture.failedFuture(EngineErrors.stopped());
        }
    }

    private <T> T outcome(CompletableFuture<T> result) {
        try {
            return result.join();
        } catch (CompletionException e) {
            unfinished = true;
            ranOutOfMemory = EngineErrors.isOutOfMemory(e.getMessage());
            throw e.getCause() instanceof KilnException cause ? cause.code().error(cause.getMessage()) : e;
        }
    }

    /** The kill is repeated, because one that arrives before the statement has started finds nothing. */
    private void killUntilEnded(CompletableFuture<?> result) {
        boolean interrupted = Thread.interrupted();
        while (!endsSoon(result)) {
            interrupted |= Thread.interrupted();
            control("KILL QUERY WHERE " + ownStatement() + " ASYNC");
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void sample(Consumer<ReadProgress> watcher) {
        control("SELECT read_rows, read_bytes, peak_memory_usage FROM system.processes WHERE " + ownStatement())
                .lines()
                .map(line -> line.split("\t", -1))
                .forEach(read -> watcher.accept(
                        new ReadProgress(Long.parseLong(read[0]), Long.parseLong(read[1]), Long.parseLong(read[2]))));
    }

    /** The engine lists this connection's thread among those of its statement. */
    private void giveWay() {
        if (favoursShort && !inBackground) {
            for (String id : control("SELECT arrayJoin(thread_ids) FROM system.processes WHERE " + ownStatement())
                    .lines()
                    .toList()) {
                inBackground = true;
                Background.send(Integer.parseInt(id));
            }
        }
    }

    private String ownStatement() {
        return "Settings['log_comment'] = '" + tag + "'";
    }

    /** Runs a statement about this connection on another. It may fail when memory is short, and is then empty. */
    private String control(String sql) {
        Connection other = controller;
        try {
            return other == null ? "" : other.callToEnd(() -> other.text(sql));
        } catch (KilnException e) {
            LOG.debug("Could not run {}", sql, e);
            return "";
        }
    }

    private static boolean endsSoon(CompletableFuture<?> result) {
        try {
            result.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            return result.isDone();
        }
        return result.isDone();
    }
}

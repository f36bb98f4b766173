package dev.kiln.server.query;

import static java.util.Objects.requireNonNull;

import dev.kiln.catalog.queries.LoggedQuery;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.server.access.Refusal;
import dev.kiln.server.workload.Slots;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * A statement that the server has accepted. A query that is cancelled ends for its caller at once, even if it will not stop.
 * A write ends only when it has, since it may commit all the same.
 */
public final class RunningQuery<T> {
    private static final Duration POLL = Duration.ofMillis(100);

    private final LoggedQuery logged;
    private final CompletableFuture<T> outcome = new CompletableFuture<>();
    private @Nullable KilnException cancellation;
    private boolean writes;
    private Slots.@Nullable Ticket slot;

    RunningQuery(LoggedQuery logged) {
        this.logged = logged;
        logged.onCancel(() -> cancel(cancelled()));
    }

    /** Its id in the query log. */
    public String id() {
        return logged.id();
    }

    public void cancel() {
        logged.cancel();
    }

    /** Cancels it for a reason, which its caller is told, unless it has ended or been cancelled already. */
    public void cancel(KilnException reason) {
        synchronized (this) {
            if (cancellation != null) {
                return;
            }
            cancellation = reason;
            if (!writes) {
                fail(reason);
            }
        }
        logged.cancel();
    }

    /** Whether it has ended, after waiting for that for a time. */
    public boolean endsWithin(Duration time) throws InterruptedException {
        try {
            outcome.get(time.toMillis(), TimeUnit.MILLISECONDS);
            return true;
        } catch (ExecutionException e) {
            return true;
        } catch (TimeoutException e) {
            return false;
        }
    }

    /** Waits for its end, and cancels it if its client goes or the thread is interrupted. */
    public void await(BooleanSupplier clientIsGone) throws InterruptedException {
        try {
            while (!endsWithin(POLL)) {
                if (clientIsGone.getAsBoolean()) {
                    cancel(ErrorCode.CANCELLED.error("The query was cancelled, because its client has gone."));
                }
            }
        } catch (InterruptedException e) {
            cancel();
            throw e;
        }
    }

    /** For one that has ended. Throws a {@link Refusal} or a {@link KilnException} if it has failed. */
    public T result() {
        try {
            return outcome.join();
        } catch (CompletionException e) {
            return ExceptionUtils.rethrow(requireNonNull(e.getCause()));
        }
    }

    /** Hands over the result whenever there is one. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void onResult(Consumer<T> action) {
        outcome.thenAccept(action);
    }

    /** Comes before a statement that may write is run. Throws if it has been cancelled. */
    synchronized void beginWriting() {
        if (cancellation != null) {
            throw cancellation;
        }
        writes = true;
    }

    synchronized void holds(Slots.Ticket ticket) {
        slot = ticket;
    }

    /** For a statement that has nothing left to do but wait. */
    synchronized void giveUpSlot() {
        requireNonNull(slot).close();
    }

    /** Returns false if the caller has been told of a cancellation instead. */
    synchronized boolean succeed(T result) {
        logged.end(Optional.empty());
        return outcome.complete(result);
    }

    /** Kiln's own error wins over a cancellation, unless it only reports that: it may say that a commit's fate is unknown. */
    synchronized void fail(Throwable thrown, String sql) {
        boolean isItsEcho = KilnException.causing(thrown)
                .map(known -> known.kind() == ErrorKind.CANCELLED)
                .orElse(true);
        boolean wasCancelled = cancellation != null || logged.isCancelled();
        fail(
                wasCancelled && isItsEcho
                        ? Objects.requireNonNullElseGet(cancellation, RunningQuery::cancelled)
                        : QueryErrors.explain(thrown, sql));
    }

    /** Cancels it after a time, unless that is zero. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void limitTo(Duration time, Supplier<KilnException> reason) {
        if (!time.isZero()) {
            CompletableFuture<Boolean> expiry =
                    new CompletableFuture<Boolean>().completeOnTimeout(true, time.toMillis(), TimeUnit.MILLISECONDS);
            expiry.thenRun(() -> cancel(reason.get()));
            outcome.whenComplete((result, failure) -> expiry.cancel(false));
        }
    }

    private void fail(RuntimeException explained) {
        logged.end(Optional.of(
                explained instanceof Refusal
                        ? ErrorCode.INVALID_SQL.error(String.valueOf(explained.getMessage()))
                        : explained));
        outcome.completeExceptionally(explained);
    }

    private static KilnException cancelled() {
        return ErrorCode.CANCELLED.error("The query was cancelled.");
    }
}

package dev.kiln.catalog.queries;

import dev.kiln.compat.failure.Failure;
import dev.kiln.compat.failure.Secrets;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.query.QueryOrigin;
import dev.kiln.metadata.query.QueryRecord;
import dev.kiln.metadata.query.QueryState;
import dev.kiln.metadata.query.QueryUsage;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** A query of this process, from when it arrives until the log has its end. Any thread may use it. */
public final class LoggedQuery {
    static final String TAG_PREFIX = "kiln-query-";
    private static final int MAX_TEXT = 20_000;
    private static final int MAX_ERROR = 2_000;

    private final String id = UUID.randomUUID().toString();
    private final QueryOrigin origin;
    private final String text;

    private final Instant startedAt;
    private final boolean isKept;
    private final CompletableFuture<Boolean> cancellation = new CompletableFuture<>();

    private Duration waited = Duration.ZERO;
    private QueryUsage usage = QueryUsage.NONE;
    private QueryState state = QueryState.RUNNING;
    private @Nullable Instant endedAt;
    private @Nullable String shown;
    private @Nullable String error;
    private boolean isSaved;

    LoggedQuery(QueryOrigin origin, String text, Instant startedAt, boolean isKept) {
        this.origin = origin;
        // A secret is told by what stands on both sides of it, so more is held than will be shown.
        this.text = StringUtils.left(text, 2 * MAX_TEXT);

        this.startedAt = startedAt;
        this.isKept = isKept;
    }

    public String id() {
        return id;
    }

    /** What Spark does under this job tag counts towards the query. */
    public String tag() {
        return TAG_PREFIX + id;
    }

    /** Runs the action at once if the query has been cancelled already. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void onCancel(Runnable stop) {
        cancellation.thenRun(stop);
    }

    public void cancel() {
        cancellation.complete(true);
    }

    public boolean isCancelled() {
        return cancellation.isDone();
    }

    /** Ends its wait for a slot. */
    public synchronized void admit() {
        waited = Duration.between(startedAt, Instant.now());
    }

    /** Only the first end counts. */
    public void end(Optional<Throwable> failure) {
        end(failure, Instant.now());
    }

    synchronized void end(Optional<Throwable> failure, Instant at) {
        if (endedAt == null) {
            endedAt = at;
            isSaved = false;
            state = failure.map(this::stateAfter).orElse(QueryState.FINISHED);
            error = failure.map(thrown ->
                            StringUtils.abbreviate(Failure.of(thrown, text).message(), MAX_ERROR))
                    .orElse(null);
        }
    }

    /** Spark reports what was used a moment after the end. */
    synchronized void add(QueryUsage more) {
        usage = usage.plus(more);
        isSaved = false;
    }

    synchronized QueryState state() {
        return state;
    }

    String user() {
        return origin.user();
    }

    synchronized boolean endedBefore(Instant time) {
        return endedAt != null && endedAt.isBefore(time);
    }

    /** Empty if the log has all that there is to say. One that is running is saved each time, as its heartbeat. */
    synchronized Optional<QueryRecord> takeUnsaved() {
        if (!isKept || (isSaved && endedAt != null)) {
            return Optional.empty();
        }
        isSaved = true;
        if (shown == null) {
            shown = StringUtils.abbreviate(Secrets.hideIn(text), MAX_TEXT);
        }
        return Optional.of(new QueryRecord(
                id,
                origin,
                shown,
                state,
                startedAt,
                Duration.between(startedAt, Objects.requireNonNullElseGet(endedAt, Instant::now)),
                waited,
                usage,
                error));
    }

    synchronized void markUnsaved() {
        isSaved = false;
    }

    /** Spark tells a job that was cancelled from one that failed only by its message. */
    private QueryState stateAfter(Throwable failure) {
        boolean wasStopped = isCancelled()
                || KilnException.causing(failure)
                        .map(known -> known.kind() == ErrorKind.CANCELLED)
                        .orElseGet(() -> failure instanceof InterruptedException
                                || String.valueOf(failure.getMessage())
                                        .matches("(?s)(\\[\\w+] )?Job \\d+ cancelled.*"));
        return wasStopped ? QueryState.CANCELLED : QueryState.FAILED;
    }
}

package dev.kiln.views.refresh;

import dev.kiln.bridge.parts.InlineMerges;
import dev.kiln.compat.failure.Failures;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.metadata.job.JobState;
import dev.kiln.metadata.store.Dependencies;
import dev.kiln.retry.Retry;
import dev.kiln.table.derived.ViewState;
import dev.kiln.table.job.Job;
import dev.kiln.table.job.Results;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.WriterRole;
import dev.kiln.table.store.Writes;
import dev.kiln.views.definition.Rebinding;
import dev.kiln.views.definition.View;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;

/**
 * Brings a view up to its sources' newest versions in one commit. That commit is made only on the state from which it was
 * worked out, so of two refreshers one wins, and the other finds its work done or starts again.
 */
public final class Refresh {
    /** The description of a refresh's writer. */
    static final String WRITER = "refresh";

    private static final int MAX_ATTEMPTS = 50;

    /**
     * @param committed false if the view was found at the versions wanted
     * @param work empty if no source's rows had changed
     */
    public record Result(TableName view, long version, boolean committed, Optional<ViewState.LastRefresh> work) {
        public static final StructType SCHEMA =
                StructType.fromDDL("view string, version bigint, mode string, reason string, rows_read bigint");

        public Row toRow() {
            return RowFactory.create(
                    view.toString(),
                    version,
                    work.map(done -> done.mode().toString()).orElse("none"),
                    work.map(ViewState.LastRefresh::reason).orElse("it was fresh"),
                    work.map(ViewState.LastRefresh::rowsRead).orElse(0L));
        }
    }

    private static final String KEEPS_MODE =
            "A view keeps the ANSI mode that it was made in, so correct the row, or replace the view.";

    private Refresh() {}

    /** Refreshes the views that this one reads, from the bottom up, and then this one. */
    public static List<Result> withThoseBelow(View view, boolean full) {
        Map<String, Result> results = new LinkedHashMap<>();
        freshenBelow(view, results);
        results.put(view.table().stored().id(), alone(view, full));
        return List.copyOf(results.values());
    }

    /**
     * Makes anew those of some tables, and of all below them, that are views and must be. That has the views above them
     * follow, so it must come before one of those is leased. Returns whether there were any.
     */
    public static boolean remakeAmong(Collection<PinnedTable> tables) {
        boolean any = false;
        for (PinnedTable table : tables) {
            View view = View.of(table).orElse(null);
            if (view != null) {
                any |= remakeAmong(view.newestSources().values());
                if (Rebinding.of(newest(view)).isDue()) {
                    Succession.remade(newest(view));
                    any = true;
                }
            }
        }
        return any;
    }

    /** A failure is recorded for {@code system.views}, and thrown. */
    public static Result alone(View view, boolean full) {
        return recordingFailure(view, () -> {
            if (!Rebinding.of(view).isDue()) {
                return untilDone(view, full);
            }
            View remade = Succession.remade(view);
            return remade.state().isEmpty()
                    ? untilDone(remade, full)
                    : new Result(
                            view.name(),
                            remade.table().snapshot().version(),
                            true,
                            remade.state().map(ViewState::lastRefresh));
        });
    }

    /** As {@link #alone}, from the sources that the view has, whatever its names have come to mean. */
    public static Result asBound(View view) {
        return recordingFailure(view, () -> untilDone(view, false));
    }

    private static Result recordingFailure(View view, Supplier<Result> refresh) {
        try {
            return Failures.explaining("Cannot refresh " + view.name() + ".", refresh);
        } catch (Exception e) {
            dependencies(view).recordFailure(view.table().stored().id(), describe(e));
            throw e;
        }
    }

    public static String describe(Exception failure) {
        String text = KilnException.causing(failure)
                .map(KilnException::getMessage)
                .orElseGet(() -> ExceptionUtils.getRootCauseMessage(failure)
                        .lines()
                        .findFirst()
                        .orElse(""));
        return text.contains(SQLConf.ANSI_ENABLED().key()) && !text.contains(KEEPS_MODE)
                ? text + " " + KEEPS_MODE
                : text;
    }

    public static Map<String, Long> versionsOf(Map<String, PinnedTable> tables) {
        return tables.entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, table -> table.getValue().snapshot().version()));
    }

    private static void freshenBelow(View view, Map<String, Result> results) {
        view.newestSources()
                .forEach((id, source) -> View.of(source)
                        .filter(below -> !results.containsKey(id))
                        .ifPresent(below -> {
                            freshenBelow(below, results);
                            results.put(id, alone(below, false));
                        }));
    }

    private static Result untilDone(View asked, boolean full) {
        Map<String, Long> wanted = new HashMap<>(versionsOf(asked.newestSources()));
        return Retry.times(MAX_ATTEMPTS)
                .untilPresent(() -> advance(asked, wanted, full))
                .orElseThrow(() -> ErrorCode.CONCURRENT_WRITE.error("Cannot refresh " + asked.name()
                        + ": other refreshes committed first " + MAX_ATTEMPTS + " times. Run the statement again."));
    }

    /** Commits step after step until the view has the versions wanted. Empty if another refresh came first. */
    private static Optional<Result> advance(View asked, Map<String, Long> wanted, boolean full) {
        while (true) {
            View view = newest(asked);
            if (!wanted.keySet().containsAll(view.definition().sourceIds())) {
                versionsOf(view.newestSources()).forEach(wanted::putIfAbsent);
            }
            if (hasReached(view, wanted) && !full) {
                return Optional.of(
                        new Result(view.name(), view.table().snapshot().version(), false, Optional.empty()));
            }
            Optional<Result> result = attemptAsJob(view, full);
            if (result.isPresent() && view.state().isEmpty()) {
                // Those who wrote to its sources meanwhile found it unfilled, and left it alone.
                ViewKeeper.catchUp(newest(view));
                return result;
            }
            if (result.isEmpty() || hasReached(newest(view), wanted)) {
                return result;
            }
        }
    }

    static boolean hasReached(View view, Map<String, Long> wanted) {
        return !view.isFrozenEarly()
                && view.state()
                        .filter(state -> state.sourceVersions().entrySet().stream()
                                .allMatch(source -> source.getValue() >= wanted.getOrDefault(source.getKey(), 0L)))
                        .isPresent();
    }

    private static Optional<Result> attemptAsJob(View view, boolean full) {
        StoredTable stored = view.table().stored();
        if (Job.isRunning(JobKind.REFRESH, stored.id())) {
            return attempt(view, full);
        }
        return Job.run(
                stored.metastore(),
                Job.spec(
                        SparkSession.active(),
                        JobKind.REFRESH,
                        view.name(),
                        stored.id(),
                        Optional.of(Map.of("full", full))),
                () -> attempt(view, full),
                result -> Results.of(
                        JobState.SUCCEEDED,
                        Result.SCHEMA,
                        result.stream().map(Result::toRow).toList()));
    }

    /** Empty if another refresh, or a new definition, came first. */
    private static Optional<Result> attempt(View view, boolean full) {
        try {
            return Optional.of(Writes.call(
                    view.table().begin(WRITER, WriterRole.VIEW_KEEPER),
                    transaction -> commitStep(transaction, view, full)));
        } catch (Exception e) {
            // Once another has moved on, vacuum may have taken what this one was reading.
            if (isAsItWas(view, newest(view))) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private static Result commitStep(Transaction transaction, View view, boolean full) {
        Job.step("Compute");
        Map<String, PinnedTable> sources = Freeze.nextStop(view);
        RefreshStep step = full
                ? RefreshStep.inFull(transaction, view, sources, "it was asked for")
                : RefreshStep.following(transaction, view, sources);
        Change blank = Change.of(
                "REFRESH",
                step.work()
                        .map(work -> Map.of("mode", work.mode().toString(), "reason", work.reason()))
                        .orElse(Map.of()));
        step.work().ifPresent(work -> Job.log("The refresh is " + work.mode() + ": " + work.reason() + "."));
        Job.step(Job.COMMIT);
        InlineMerges merges = Compaction.mergesOf(transaction, view);
        Snapshot made = transaction.commit(newest -> {
            if (!isAsItWas(view, view.at(newest))) {
                throw transaction.conflict("another refresh committed first");
            }
            return Optional.of(merges.addTo(step.addTo(blank, newest), newest));
        });
        dependencies(view).advance(view.table().stored().id(), versionsOf(sources));
        return new Result(view.name(), made.version(), true, step.work());
    }

    private static boolean isAsItWas(View then, View now) {
        return now.state().equals(then.state())
                && now.table().snapshot().metadata().createdAt()
                        == then.table().snapshot().metadata().createdAt()
                && now.definition().equals(then.definition());
    }

    static View newest(View view) {
        return view.at(view.table().stored().newest());
    }

    private static Dependencies dependencies(View view) {
        return view.table().stored().metastore().dependencies();
    }
}

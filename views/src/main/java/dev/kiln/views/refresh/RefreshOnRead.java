package dev.kiln.views.refresh;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.store.Writers;
import dev.kiln.retry.Retry;
import dev.kiln.table.derived.RefreshPolicy;
import dev.kiln.table.derived.ViewState;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.runtime.RunningStatement;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.StoredTable;
import dev.kiln.views.definition.Rebinding;
import dev.kiln.views.definition.View;
import dev.kiln.views.definition.VisibleProjects;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;

/**
 * Refreshes an {@code ON COMMIT} view that a query finds behind, as it is after a failed refresh or the death of a
 * writer. So the query gets current rows or an error.
 */
public final class RefreshOnRead {
    /** How long to wait for a refresh that is under way. One whose process has died looks alive for longer. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private static final Duration POLL = Duration.ofMillis(20);

    private RefreshOnRead() {}

    /** Makes sure that the view reflects the rows that its sources have now, or throws. */
    public static void catchUp(PinnedTable view) {
        catchUp(view, view, new HashSet<>());
    }

    /** Goes from the bottom up. A view that is refreshed in another way, or was never filled, is read as it is. */
    private static void catchUp(PinnedTable read, PinnedTable table, Set<String> seen) {
        View view = View.of(table.at(table.stored().newest())).orElseThrow();
        Optional<ViewState> state = view.state();
        if (state.isEmpty() || view.definition().refresh().trigger() != RefreshPolicy.Trigger.ON_COMMIT) {
            return;
        }
        if (Rebinding.of(view).isDue()) {
            refreshing(read, view, () -> Refresh.alone(view, false));
            catchUp(read, table, seen);
            return;
        }
        boolean behind = view.isFrozenEarly();
        for (String id : view.definition().sourceIds()) {
            StoredTable stored = table.stored().warehouse().table(id);
            Snapshot source = stored.newest();
            if (source.definition().isView() && seen.add(id)) {
                catchUp(read, table.stored().warehouse().pin(id), seen);
                source = stored.newest();
            }
            behind |= !state.get().reflects(source);
        }
        if (behind) {
            refreshing(read, view, () -> refresh(view));
        }
    }

    private static void refreshing(PinnedTable read, View view, Runnable work) {
        try {
            RunningStatement.writing(SparkSession.active(), work);
        } catch (Exception e) {
            throw refusal(read, view, e);
        }
    }

    private static void refresh(View view) {
        Map<String, Long> wanted = Refresh.versionsOf(view.newestSources());
        Retry.within(PATIENCE)
                .pausing(POLL, () -> "The query was cancelled while it waited for a refresh.")
                .until(() -> !isBeingRefreshed(view) || Refresh.hasReached(Refresh.newest(view), wanted));
        if (!Refresh.hasReached(Refresh.newest(view), wanted)) {
            Refresh.alone(view, false);
        }
    }

    private static boolean isBeingRefreshed(View view) {
        StoredTable stored = view.table().stored();
        Instant liveSince = view.now().minus(Writers.LIVE_FOR);
        return stored.metastore().writers().live(stored.id()).stream()
                .anyMatch(writer -> writer.description().equals(Refresh.WRITER)
                        && writer.heartbeatAt().isAfter(liveSince));
    }

    private static KilnException refusal(PinnedTable read, View behind, Exception failure) {
        if (!VisibleProjects.in(SparkSession.active()).include(behind.name())) {
            return ErrorCode.OPERATION_FAILED.error(
                    "Cannot read " + read.name() + ": a materialized view that it reads, in a project"
                            + " that you may not read, is behind its sources and could not be refreshed. Ask an admin to look at it.");
        }
        return KilnException.causing(failure)
                .map(KilnException::code)
                .orElse(ErrorCode.OPERATION_FAILED)
                .error(
                        "Cannot read " + read.name() + ": the materialized view " + behind.name()
                                + " is behind its sources, and could not be refreshed. Mend the cause, or read the older rows with VERSION AS OF "
                                + read.stored().newest().version() + ". " + Refresh.describe(failure),
                        failure);
    }
}

package dev.kiln.loader.rebuild;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.metadata.job.JobOutcome;
import dev.kiln.metadata.store.Writers;
import dev.kiln.retry.Retry;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.job.Job;
import dev.kiln.table.store.StoredTable;
import dev.kiln.views.definition.Rebinding;
import dev.kiln.views.definition.View;
import dev.kiln.views.definition.ViewDraft;
import dev.kiln.views.refresh.Remaker;
import java.time.Duration;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;

/** Has a view follow its names as {@code CREATE OR REPLACE} with its own text would. */
public final class ViewRemaker implements Remaker {
    private static final Duration PATIENCE = Duration.ofMinutes(10);
    private static final Duration POLL = Duration.ofMillis(50);

    @Override
    public void check(Rebinding rebinding) {
        View view = rebinding.view();
        Rebuild.blueprintFor(view, draftOf(rebinding), view.state().isPresent());
    }

    @Override
    public void remake(View view) {
        Retry patiently = Retry.within(PATIENCE)
                .pausing(POLL, () -> "It was cancelled while it waited for a rebuild of " + view.name() + ".");
        patiently.despite(
                failure -> failure instanceof KilnException known && known.code() == ErrorCode.ALREADY_RUNNING, () -> {
                    patiently.until(() -> !isDue(view) || !isBeingRebuilt(view));
                    return isDue(view) ? rebuild(view) : JobOutcome.DONE;
                });
    }

    private static JobOutcome rebuild(View view) {
        StoredTable stored = view.table().stored();
        SparkSession spark = SparkSession.active();
        return Job.run(
                stored.metastore(),
                Job.spec(spark, JobKind.REBUILD, view.name(), stored.id(), Optional.empty()),
                () -> {
                    Rebuild.redefine(
                            spark,
                            view,
                            live -> Optional.of(Rebinding.of(live))
                                    .filter(Rebinding::isDue)
                                    .map(ViewRemaker::draftOf));
                    return JobOutcome.DONE;
                },
                outcome -> outcome);
    }

    private static ViewDraft draftOf(Rebinding rebinding) {
        if (!TableProperty.ALLOW_FULL_REFRESH.valueIn(
                rebinding.view().table().definition().properties())) {
            throw ErrorCode.FULL_REFRESH_NEEDED.error("It would be computed anew, which its allowFullRefresh forbids.");
        }
        return rebinding.draft();
    }

    private static boolean isDue(View view) {
        return Rebinding.of(view.at(view.table().stored().newest())).isDue();
    }

    private static boolean isBeingRebuilt(View view) {
        StoredTable stored = view.table().stored();
        return stored.metastore()
                .shadows()
                .leaseHolder(stored.id())
                .filter(holder -> holder.heartbeatAt().isAfter(view.now().minus(Writers.LIVE_FOR)))
                .isPresent();
    }
}

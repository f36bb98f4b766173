package dev.kiln.views.refresh;

import dev.kiln.table.derived.RefreshPolicy;
import dev.kiln.table.store.Committed;
import dev.kiln.table.store.FollowUp;
import dev.kiln.table.store.StoredTable;
import dev.kiln.views.definition.View;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Refreshes the views that follow each commit. */
public final class ViewKeeper implements FollowUp {
    private static final Logger LOG = LoggerFactory.getLogger(ViewKeeper.class);

    /** A refresh commits too, and so reaches the views above it. */
    @Override
    public void after(Committed commit) {
        followAbove(commit.table());
    }

    /** Does for the views above a table what a commit to it would. */
    public static void followAbove(StoredTable table) {
        warningOnFailure(() -> {
            for (String id : table.metastore().dependencies().viewsOf(table.id())) {
                warningOnFailure(() -> View.of(table.warehouse().pin(id)).ifPresent(ViewKeeper::follow));
            }
        });
    }

    /** Does for one view what a commit to its sources would. */
    public static void catchUp(View view) {
        warningOnFailure(() -> follow(view));
    }

    private static void follow(View view) {
        if (view.state().isEmpty()) {
            // It will be filled from whatever is newest then, so it need hold nothing.
            view.table()
                    .stored()
                    .metastore()
                    .dependencies()
                    .advance(view.table().stored().id(), Refresh.versionsOf(view.newestSources()));
        } else if (view.definition().refresh().trigger() == RefreshPolicy.Trigger.ON_COMMIT
                || view.hasOutdatedStates()) {
            warningOnFailure("the materialized view " + view.name(), () -> {
                // Whoever else has refreshed it may not have reached the views above it yet.
                if (!Refresh.alone(view, false).committed()) {
                    followAbove(view.table().stored());
                }
            });
        }
    }

    private static void warningOnFailure(Runnable work) {
        warningOnFailure("a materialized view", work);
    }

    private static void warningOnFailure(String view, Runnable work) {
        try {
            work.run();
        } catch (Exception e) {
            LOG.warn("The statement has succeeded, but left {} stale. {}", view, Refresh.describe(e));
        }
    }
}

package dev.kiln.views.rewrite;

import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.offload.expression.Declined;
import dev.kiln.table.definition.AgeLimit;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.derived.ViewState;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.views.definition.View;
import dev.kiln.views.definition.VisibleProjects;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A view that reads a queried table, directly or through other views.
 *
 * @param view null if it cannot be read
 * @param below the view through which it does
 */
record Candidate(
        String id,
        String name,
        @Nullable View view,
        @Nullable Candidate below) {
    private static final Logger LOG = LoggerFactory.getLogger(Candidate.class);

    /** Costs one read of the metastore if there are none. */
    static List<Candidate> of(PinnedTable table, VisibleProjects visible) {
        List<Candidate> found = new ArrayList<>();
        try {
            collect(table, null, visible, found);
        } catch (KilnException e) {
            LOG.warn(
                    "Not all views of {} could be listed, so a query may not use them: {}",
                    table.name(),
                    e.getMessage());
        }
        return found;
    }

    /** Equal for a view that was found from two of its sources. */
    String path() {
        return below == null ? id : below.path() + "/" + id;
    }

    View readable() {
        if (view == null) {
            throw new Declined("it cannot be read");
        }
        return view;
    }

    /** The ids of the tables at the bottom. */
    List<String> sourceIds() {
        return below == null ? readable().definition().sourceIds() : below.sourceIds();
    }

    /** Whether its rows come from just the rows that one of those tables has in a query. */
    boolean reflects(PinnedTable table) {
        ViewState state = readable().state().orElseThrow(() -> new Declined("it has never been filled"));
        // A dependency is recorded before the definition that has it.
        PinnedTable source = below == null ? table : below.readable().table();
        return state.sourceVersions().containsKey(source.stored().id())
                && state.reflects(source.snapshot())
                && (below == null || below.reflects(table));
    }

    /** In terms of the tables at the bottom. */
    Contents contents(SessionFit session, boolean fewRows) {
        Contents own = Contents.of(readable());
        session.require(readable(), own);
        if (below == null) {
            return own;
        }
        Declined.unless(below.freezing().isEmpty(), "the view below it has freezeAfter");
        return own.through(below.readable(), below.contents(session, fewRows), fewRows);
    }

    Optional<AgeLimit> freezing() {
        TableDefinition table = readable().table().definition();
        return AgeLimit.of(TableProperty.FREEZE_AFTER, table.columns(), table.properties());
    }

    private static void collect(
            PinnedTable table, @Nullable Candidate below, VisibleProjects visible, List<Candidate> found) {
        for (String id :
                table.stored().metastore().dependencies().viewsOf(table.stored().id())) {
            if (below != null && below.path().contains(id)) {
                continue;
            }
            read(id, table, below, visible).ifPresent(candidate -> {
                found.add(candidate);
                if (candidate.view != null) {
                    collect(candidate.view.table(), candidate, visible, found);
                }
            });
        }
    }

    /** Empty if the view is hidden from the query's user. */
    private static Optional<Candidate> read(
            String id, PinnedTable source, @Nullable Candidate below, VisibleProjects visible) {
        try {
            View view = View.of(source.stored().warehouse().pin(id)).orElseThrow();
            return Optional.of(view.name())
                    .filter(visible::include)
                    .map(name -> new Candidate(id, name.toString(), view, below));
        } catch (RuntimeException e) {
            Optional<TableName> known = source.stored()
                    .metastore()
                    .tables()
                    .findById(id)
                    .map(table -> table.descriptor().tableName());
            LOG.warn(
                    "The materialized view {} cannot be read, so no query is answered from it: {}",
                    known.map(TableName::toString).orElse(id),
                    e.toString());
            return known.filter(visible::include).map(name -> new Candidate(id, name.toString(), null, below));
        }
    }
}

package dev.kiln.views.refresh;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.parts.Removal;
import dev.kiln.bridge.parts.RowRemoval;
import dev.kiln.error.ErrorCode;
import dev.kiln.offload.expression.Declined;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.derived.RefreshMode;
import dev.kiln.table.derived.ViewState;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.views.definition.SourceStub;
import dev.kiln.views.definition.View;
import dev.kiln.views.definition.ViewPlan;
import dev.kiln.views.definition.ViewSettings;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The work that takes a view's rows from the source versions that they reflect to later ones. Once made, its parts are
 * written, and it can be committed on any snapshot of the view that reflects the same versions.
 */
public final class RefreshStep {
    static final String ONLY_ADDED = "rows were only added";
    static final String NO_KEY = ", and the view has no key by which to find their groups";

    private static final Logger LOG = LoggerFactory.getLogger(RefreshStep.class);

    private final View view;
    private final ViewPlan plan;
    private final Transaction transaction;
    private final Map<String, PinnedTable> sources;
    private final SparkSession session;
    private final StateWriter writer;
    private final List<Part> added = new ArrayList<>();
    private Instant frozenAt;
    private @Nullable Condition recomputed;

    private ViewState.@Nullable LastRefresh done;

    private RefreshStep(SparkSession session, Transaction transaction, View view, Map<String, PinnedTable> sources) {
        this.session = session;
        this.transaction = transaction;
        this.view = view;
        this.plan = view.planToCompute();
        this.sources = sources;
        this.writer = new StateWriter(session, transaction, view.table().definition());
        this.frozenAt = view.frozenAt();
    }

    /**
     * Does as little as it can.
     *
     * @param view its snapshot gives the versions to start from; its parts are not read
     * @param sources by id, at the versions to reach
     */
    public static RefreshStep following(Transaction transaction, View view, Map<String, PinnedTable> sources) {
        return ViewSettings.applying(view.definition().settings(), session -> {
            RefreshStep step = new RefreshStep(session, transaction, view, sources);
            step.follow();
            return step;
        });
    }

    /** Computes everything that is not frozen. */
    public static RefreshStep inFull(
            Transaction transaction, View view, Map<String, PinnedTable> sources, String reason) {
        return ViewSettings.applying(view.definition().settings(), session -> {
            RefreshStep step = new RefreshStep(session, transaction, view, sources);
            step.recomputeAll(reason);
            return step;
        });
    }

    /** Empty if no source's rows had changed. */
    public Optional<ViewState.LastRefresh> work() {
        return Optional.ofNullable(done);
    }

    public ViewState state() {
        Map<String, Long> versions = new HashMap<>();
        sources.forEach((id, source) -> versions.put(id, source.snapshot().version()));
        return new ViewState(
                versions, work().orElseGet(() -> view.state().orElseThrow().lastRefresh()), frozenAt);
    }

    /** Adds the parts and the new state to a change of this snapshot of the view. */
    public Change addTo(Change change, Snapshot snapshot) {
        return addTo(
                change,
                snapshot,
                stale -> Removal.masking(transaction, view.table().definition(), stale));
    }

    /** The same for a shadow, which keeps no masks. */
    public Change addToShadow(Change change, Snapshot snapshot) {
        return addTo(
                change,
                snapshot,
                stale -> new RowRemoval(transaction, view.table().definition(), stale));
    }

    private Change addTo(Change change, Snapshot snapshot, Function<Condition, Removal> removal) {
        Change rows = (recomputed == null ? change : removal.apply(recomputed).addTo(change, snapshot)).adding(added);
        // A view with no keys gains its one row even from no parts.
        return state().recordIn(view.state().isPresent() ? rows : rows.changingRows());
    }

    private void follow() {
        Optional<ViewState> state = view.state();
        if (state.isEmpty()) {
            recomputeAll("it had no data");
            return;
        }
        boolean thaws = view.isFrozenEarly();
        if (!thaws && sources.values().stream().allMatch(source -> state.get().reflects(source.snapshot()))) {
            return;
        }
        try {
            Declined.unless(!thaws, "a wrong clock had frozen groups early");
            Declined.unless(plan.whyAlwaysFull() == null, String.valueOf(plan.whyAlwaysFull()));
            Map<String, SourceChange> changes = new HashMap<>();
            sources.forEach((id, source) ->
                    changes.put(id, SourceChange.since(state.get().versionOf(id), source)));
            view.definition()
                    .sources()
                    .forEach(source ->
                            requireNonNull(changes.get(source.tableId())).requireSameFields(source));
            changes.values().stream()
                    .flatMap(change -> SourceChange.freezingTime(change.commits()).stream())
                    .forEach(this::freezeUpTo);
            follow(new Deltas(session, changes));
        } catch (Declined declined) {
            if (!view.table().definition().value(TableProperty.ALLOW_FULL_REFRESH)) {
                throw ErrorCode.FULL_REFRESH_NEEDED.error("It needs a full refresh, because " + declined.reason()
                        + ", and allowFullRefresh is false. Run REFRESH MATERIALIZED VIEW " + view.name()
                        + " FULL, or system.rebuild.");
            }
            recomputeAll(declined.reason());
        }
    }

    private void follow(Deltas deltas) {
        List<LogicalPlan> appended;
        try {
            appended = deltas.appended(plan.rows());
        } catch (Declined declined) {
            AffectedGroups region = regionOf(deltas);
            Declined.unless(!region.isEverything(), declined.reason() + NO_KEY);
            recompute(region, RefreshMode.PARTIAL, declined.reason());
            return;
        }
        Expression thawed = Freeze.of(view, frozenAt).onKeys().apply(plan.keys());
        appended.forEach(rows -> added.addAll(writer.write(plan, thawed, rows)));
        finish(RefreshMode.INCREMENTAL, ONLY_ADDED);
    }

    /** The search looks at rows that the view's own query never sees, and an expression may fail on one of those. */
    private AffectedGroups regionOf(Deltas deltas) {
        try {
            return AffectedGroups.of(
                    session,
                    view.table().definition(),
                    rows -> plan.regionKeys(),
                    plan.regionKeys().size(),
                    deltas.touched(plan.rows()));
        } catch (Exception e) {
            if (!StateWriter.failedOnRow(e)) {
                throw e;
            }
            LOG.info("Could not find the changed groups of {}", view.name(), e);
            throw new Declined("the changed groups could not be found");
        }
    }

    private void recomputeAll(String reason) {
        view.state().ifPresent(state -> freezeUpTo(freezingTimeAfter(state)));
        recompute(AffectedGroups.EVERYTHING, RefreshMode.FULL, reason);
    }

    /** Groups that were open when the sources changed must get those changes, however late the refresh comes. */
    private Instant freezingTimeAfter(ViewState state) {
        if (view.isFrozenEarly()
                || view.table()
                        .definition()
                        .property(TableProperty.FREEZE_AFTER)
                        .isEmpty()) {
            return view.now();
        }
        try {
            return sources.entrySet().stream()
                    .map(source -> SourceChange.rowChangesSince(state.versionOf(source.getKey()), source.getValue()))
                    .flatMap(commits -> SourceChange.freezingTime(commits).stream())
                    .max(Comparator.naturalOrder())
                    .orElseGet(view::now);
        } catch (Declined vacuumed) {
            return view.now();
        }
    }

    private void recompute(AffectedGroups region, RefreshMode mode, String reason) {
        Freeze freeze = view.state().isPresent() ? Freeze.of(view, frozenAt) : Freeze.NOTHING;
        if (!region.isEmpty()) {
            LogicalPlan rows = SourceStub.bind(
                    plan.rows(),
                    (stub, node) -> stub.read(
                            node, requireNonNull(sources.get(stub.source().tableId()))));
            added.addAll(writer.write(
                    plan, new And(freeze.onKeys().apply(plan.keys()), region.on(plan.regionKeys())), rows));
            recomputed = new Condition.All(List.of(region.onStoredRows(), freeze.onStoredRows()));
        }
        finish(mode, reason);
    }

    private void finish(RefreshMode mode, String reason) {
        done = new ViewState.LastRefresh(mode, reason, writer.rowsRead(), view.timeOfRefresh(frozenAt));
    }

    private void freezeUpTo(Instant time) {
        frozenAt = time.isAfter(frozenAt) ? time : frozenAt;
    }
}

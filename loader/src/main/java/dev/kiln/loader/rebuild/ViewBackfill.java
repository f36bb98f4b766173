package dev.kiln.loader.rebuild;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.bridge.scan.Portion;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.derived.RefreshMode;
import dev.kiln.table.derived.ViewState;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.views.definition.Grouping;
import dev.kiln.views.definition.SourceStub;
import dev.kiln.views.definition.View;
import dev.kiln.views.definition.ViewPlan;
import dev.kiln.views.definition.ViewSettings;
import dev.kiln.views.refresh.Freeze;
import dev.kiln.views.refresh.Refresh;
import dev.kiln.views.refresh.RefreshStep;
import dev.kiln.views.refresh.StateWriter;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.spark.sql.connector.read.Batch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Computes a view from the source versions that its shadow has pinned, a portion at a time. From then on the shadow is
 * a view like any other, and catches up as a refresh would. The two never overlap, so no row is counted twice.
 */
final class ViewBackfill implements Backfill {
    private static final Logger LOG = LoggerFactory.getLogger(ViewBackfill.class);

    private final Shadow shadow;
    private final View live;
    /** With no rows and no state. */
    private final View blank;

    private final List<BackfillPlan> plans;
    private ViewCursor cursor;

    ViewBackfill(Shadow shadow, View live) {
        this.shadow = shadow;
        this.live = live;
        this.blank = blank(live, shadow.blueprint().target());
        Map<String, PinnedTable> pinned = new HashMap<>();
        blank.newestSources()
                .forEach((id, source) -> pinned.put(
                        id,
                        source.at(
                                source.stored().at(requireNonNull(shadow.pins().get(id))))));
        this.plans = BackfillPlan.of(blank.planToCompute(), pinned);
        List<JsonNode> cursors = shadow.cursors();
        this.cursor = cursors.isEmpty() ? start() : ViewCursor.fromJson(cursors.get(cursors.size() - 1));
    }

    /** A view that has another's identity and this definition. Its refreshes may be full, since a rebuild was asked for. */
    static View blank(View live, TableDefinition target) {
        Map<String, String> properties = new TreeMap<>(target.properties());
        properties.remove(TableProperty.ALLOW_FULL_REFRESH.key());
        TableDefinition unrestricted = new TableDefinition(
                target.columns(),
                target.partitioning(),
                target.bucketing(),
                target.keys(),
                properties,
                target.autoLowCardinality(),
                target.history());
        Snapshot base = live.table().snapshot();
        return live.at(new Snapshot(
                base.version(),
                base.committedAt(),
                base.metadata().withDefinition(unrestricted, base.metadata().createdAt()),
                List.of(),
                Map.of()));
    }

    @Override
    public Optional<Batch> next(long maxRows) {
        if (cursor.position() == cursor.size()) {
            return Optional.empty();
        }
        long position = cursor.position();
        int index = 0;
        while (position >= plans.get(index).size()) {
            position -= plans.get(index++).size();
        }
        BackfillPlan next = plans.get(index);
        Optional<Portion> portion = next.portionAt(position, maxRows);
        long rows = portion.map(Portion::rows).orElse(next.size());
        return Optional.of(new Batch(rows, portion.isPresent(), () -> {
            ViewPlan plan = blank.plan();
            Freeze freeze = cursor.carriesFrozen() ? Freeze.of(blank, cursor.frozenAt()) : Freeze.NOTHING;
            List<Part> parts = write(writer -> writer.write(
                    plan, freeze.onKeys().apply(plan.keys()), next.rows().apply(portion)));
            return () -> record(parts, List.of(), shadow.pins(), cursor.after(rows));
        }));
    }

    @Override
    public double progress() {
        return cursor.size() == 0 ? 1 : (double) cursor.position() / (double) cursor.size();
    }

    @Override
    public void prepareToSwap() {
        mergeStates();
        if (cursor.carriesFrozen()) {
            freshenLiveView();
        }
    }

    @Override
    public boolean catchUp() {
        Map<String, PinnedTable> sources = blank.newestSources();
        Map<String, Long> versions = Refresh.versionsOf(sources);
        if (versions.equals(shadow.pins())) {
            return false;
        }
        View view = asView();
        RefreshStep step = following(view, sources);
        Change change =
                step.addToShadow(Change.of("REBUILD", Map.of()), view.table().snapshot());
        record(
                change.added(),
                change.removed(),
                versions,
                cursor.frozenUpTo(step.state().frozenAt()));
        return step.work().isPresent();
    }

    @Override
    public void reach(Snapshot newest) {
        Map<String, Long> reflected =
                ViewState.of(newest).map(ViewState::sourceVersions).orElse(Map.of());
        if (shadow.pins().entrySet().stream()
                .anyMatch(pin -> pin.getValue() < reflected.getOrDefault(pin.getKey(), 0L))) {
            catchUp();
        }
    }

    @Override
    public Change swap(Change change, Snapshot newest) {
        // A table that only the new definition reads has had nothing to protect its columns.
        Map<String, PinnedTable> sources = blank.newestSources();
        SourceStub.bind(
                blank.plan().query(),
                (stub, node) ->
                        stub.read(node, requireNonNull(sources.get(stub.source().tableId()))));
        Change removal = cursor.carriesFrozen() ? keepingFrozen(change, live.at(newest)) : change.clearing(newest);
        long rowsRead = sources.values().stream()
                .mapToLong(source -> source.snapshot().rows())
                .sum();
        return state(rowsRead).recordIn(removal.adding(shadow.parts()).changingRows());
    }

    private ViewCursor start() {
        boolean carries =
                FrozenGroups.mustBeCarried(live, blank, shadow.blueprint().kind());
        return new ViewCursor(
                0,
                plans.stream().mapToLong(BackfillPlan::size).sum(),
                0,
                carries ? FrozenGroups.timeFor(live, live.now()) : Instant.EPOCH,
                carries);
    }

    /** What is too much to follow in one step would only grow, so the shadow is given up. */
    private RefreshStep following(View view, Map<String, PinnedTable> sources) {
        try {
            return RefreshStep.following(shadow.transaction(), view, sources);
        } catch (Exception e) {
            if (!Batches.ranOutOfMemory(e)) {
                throw e;
            }
            shadow.discard();
            throw ErrorCode.OUT_OF_MEMORY.error(
                    "Cannot rebuild " + live.name()
                            + ": there is too little memory to follow what its sources did meanwhile."
                            + " Run the statement again, which starts from their newest versions. "
                            + Refresh.describe(e),
                    e);
        }
    }

    private Change keepingFrozen(Change change, View newest) {
        Instant time = FrozenGroups.timeFor(newest, cursor.frozenAt());
        Change removal = FrozenGroups.removalFrom(asView(), time, shadow.transaction());
        record(removal.added(), removal.removed(), shadow.pins(), cursor.frozenUpTo(time));
        return FrozenGroups.keepOnly(change, newest, blank, time, shadow.transaction());
    }

    /** Each batch has left a row for each of its groups. More than a batch of those is left to {@code optimize}. */
    private void mergeStates() {
        List<Part> parts = shadow.parts();
        Optional<Grouping> grouping = blank.grouping();
        if (grouping.isEmpty()
                || cursor.unmerged() < 2
                || parts.isEmpty()
                || Part.totalRows(parts) > Math.min(shadow.maxBatchRows(), RebuildLimits.DEFAULT.batchRows())) {
            return;
        }
        try {
            record(
                    write(writer -> writer.write(grouping.get().compact(asView().storedRows()))),
                    parts,
                    shadow.pins(),
                    cursor.merged());
        } catch (Exception e) {
            if (!Batches.ranOutOfMemory(e)) {
                throw e;
            }
            LOG.warn(
                    "There is too little memory to merge the rebuilt states of {}, which stay as they are",
                    live.name());
        }
    }

    /** Otherwise groups would be frozen without the changes that they had while they were open. */
    private void freshenLiveView() {
        try {
            Refresh.asBound(live.at(live.table().stored().newest()));
        } catch (Exception e) {
            LOG.warn("The frozen groups of {} are carried over as they are. {}", live.name(), Refresh.describe(e));
        }
    }

    private List<Part> write(Function<StateWriter, List<Part>> work) {
        return ViewSettings.applying(
                blank.definition().settings(),
                session -> work.apply(new StateWriter(
                        session, shadow.transaction(), blank.table().definition())));
    }

    private void record(List<Part> added, List<Part> removed, Map<String, Long> pins, ViewCursor next) {
        shadow.record(added, Part.paths(removed), pins, next.toJson());
        cursor = next;
    }

    private ViewState state(long rowsRead) {
        String reason =
                shadow.blueprint().kind() == Blueprint.Kind.REBUILD ? "it was rebuilt" : "its definition was replaced";
        return new ViewState(
                shadow.pins(),
                new ViewState.LastRefresh(RefreshMode.FULL, reason, rowsRead, blank.timeOfRefresh(cursor.frozenAt())),
                cursor.frozenAt());
    }

    private View asView() {
        Snapshot empty = blank.table().snapshot();
        Map<String, String> domains = new HashMap<>();
        state(0).recordIn(Change.of("REBUILD", Map.of()))
                .state()
                .forEach((key, value) -> domains.put(key, value.orElseThrow()));
        return blank.at(new Snapshot(empty.version(), empty.committedAt(), empty.metadata(), shadow.parts(), domains));
    }
}

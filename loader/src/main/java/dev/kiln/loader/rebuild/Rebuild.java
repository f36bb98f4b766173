package dev.kiln.loader.rebuild;

import dev.kiln.catalog.TableTarget;
import dev.kiln.compat.failure.Failures;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.store.Lease;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.metadata.store.MetastoreClock;
import dev.kiln.metadata.store.TableRecord;
import dev.kiln.table.definition.ColumnHistory;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.store.LinkGuard;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.WriterRole;
import dev.kiln.table.store.Writes;
import dev.kiln.views.definition.Rebinding;
import dev.kiln.views.definition.View;
import dev.kiln.views.definition.ViewDraft;
import dev.kiln.views.refresh.DependentViews;
import dev.kiln.views.refresh.Refresh;
import dev.kiln.views.refresh.ViewKeeper;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;

/** Starts, resumes or gives up the {@link ShadowSwap} of a table or a view. */
public final class Rebuild {
    private static final String STARTED = "started";
    private static final String RESUMED = "resumed";
    private static final Set<ErrorKind> PASSING =
            EnumSet.of(ErrorKind.CONFLICT, ErrorKind.CANCELLED, ErrorKind.COMMIT_UNKNOWN, ErrorKind.FAILED);

    private final Transaction transaction;
    private final RebuildListener listener;
    private final Duration writerWait;
    private final Lease lease;
    private final PinnedTable live;

    private Rebuild(SparkSession spark, Transaction transaction, PinnedTable table, RebuildListener listener) {
        this.transaction = transaction;
        this.listener = listener;
        this.writerWait = KilnSettings.MAX_WRITER_WAIT.in(spark);
        this.lease = RebuildLease.take(transaction);
        transaction.announceRewrite();
        this.live = table.at(table.stored().newest());
    }

    public static RebuildResult run(SparkSession spark, RebuildRequest request, RebuildListener listener) {
        return spark.withActive(() -> Failures.explaining(
                "Cannot rebuild " + request.table() + ".",
                () -> leased(
                        spark, request.table().pin(), "rebuild", listener, rebuild -> rebuild.startOrResume(request))));
    }

    /** Refuses a table that does not exist, or a layout that it cannot have. */
    public static void check(RebuildRequest request) {
        Failures.explaining(
                "Cannot rebuild " + request.table() + ".",
                () -> request.layout().applyTo(request.table().pin().definition()));
    }

    /** Gives a view a new definition. A paused rebuild is given up, unless it is that of the same statement. */
    public static RebuildResult replace(
            SparkSession spark, View view, ViewDraft draft, boolean withData, RebuildListener listener) {
        return spark.withActive(() -> leased(
                spark, view.table(), "CREATE OR REPLACE", listener, rebuild -> rebuild.replaceBy(draft, withData)));
    }

    /** Stops a running rebuild too. Only the metastore is asked, so that it works whatever is damaged. */
    public static RebuildResult abort(TableTarget target) {
        Metastore metastore = target.catalog().warehouse().metastore();
        TableRecord table = target.name()
                .flatMap(metastore.tables()::find)
                .orElseThrow(() -> ErrorCode.TABLE_NOT_FOUND.error(
                        "Cannot abort the rebuild of " + target + ": the table does not exist. Check its name."));
        return metastore.shadows().abort(table.descriptor().id())
                ? RebuildResult.without(RebuildResult.State.ABORTED, "the next vacuum deletes its parts")
                : RebuildResult.without(RebuildResult.State.SKIPPED, "no rebuild was under way");
    }

    private static RebuildResult leased(
            SparkSession spark,
            PinnedTable table,
            String description,
            RebuildListener listener,
            Function<Rebuild, RebuildResult> work) {
        LinkGuard.requireOwned(table.name(), table.definition());
        View.of(table)
                .ifPresent(view -> Refresh.remakeAmong(view.newestSources().values()));
        RebuildResult result = Writes.call(
                table.begin(description, WriterRole.VIEW_KEEPER),
                transaction -> work.apply(new Rebuild(spark, transaction, table, listener)));
        if (result.state() == RebuildResult.State.SWAPPED && table.definition().isView()) {
            // Those who wrote to a new source meanwhile did not know of the view.
            View.of(table)
                    .ifPresent(view -> ViewKeeper.catchUp(view.at(table.stored().newest())));
        }
        return result;
    }

    private RebuildResult startOrResume(RebuildRequest request) {
        if (View.of(live).map(Rebinding::of).filter(Rebinding::isDue).isPresent()) {
            throw ErrorCode.INVALID_VIEW.error(
                    "A name in its query has come to mean something else, or has another type. Run REFRESH MATERIALIZED VIEW first.");
        }
        LogMetadata metadata = live.snapshot().metadata();
        Optional<Shadow> found = Shadow.find(transaction, lease);
        Optional<Shadow> paused = found.filter(shadow -> shadow.blueprint().kind() == Blueprint.Kind.REBUILD
                && shadow.blueprint().isFor(metadata));
        TableDefinition target = paused.map(shadow -> targetOf(shadow, request.layout()))
                .orElseGet(() -> request.layout().applyTo(live.definition()));
        if (paused.isPresent() && paused.get().blueprint().fits(metadata)) {
            return carryOn(paused.get(), request.limits(), RESUMED);
        }
        MetastoreClock clock = live.stored().metastore().clock();
        Instant last = LastRebuild.of(live.snapshot());
        boolean unfilled = View.of(live).filter(view -> view.state().isEmpty()).isPresent();
        if (found.isEmpty()
                && !unfilled
                && target.equals(live.definition())
                && request.ifOlderThan()
                        .filter(age -> !clock.isFuture(last)
                                && Duration.between(last, clock.instant()).compareTo(age) < 0)
                        .isPresent()) {
            return RebuildResult.without(RebuildResult.State.SKIPPED, "it was last built at " + last);
        }
        return carryOn(
                open(new Blueprint(Blueprint.Kind.REBUILD, metadata, target)),
                request.limits(),
                found.isEmpty() ? STARTED : "restarted, because the paused rebuild was of another definition");
    }

    private TableDefinition targetOf(Shadow paused, LayoutChange asked) {
        String wayOut = " Nothing was changed. Give it up with abort => true";
        TableDefinition target;
        try {
            target = paused.blueprint().targetOver(live.snapshot().metadata());
        } catch (KilnException e) {
            throw e.code().error("Its paused rebuild cannot go on: " + e.getMessage() + "." + wayOut + ".", e);
        }
        if (!asked.applyTo(target).equals(target)) {
            throw ErrorCode.INVALID_ARGUMENT.error("It has a paused rebuild into another layout." + wayOut
                    + ", or leave out order_by, partition_by, bucket_by and column_types to resume it.");
        }
        return target;
    }

    /** As {@link #replace}, with a definition that is worked out once no other rebuild can change the view. */
    static RebuildResult redefine(SparkSession spark, View view, Function<View, Optional<ViewDraft>> definition) {
        return leased(spark, view.table(), "CREATE OR REPLACE", RebuildListener.REPORTING, rebuild -> {
            View live = View.of(rebuild.live).orElseThrow();
            return definition
                    .apply(live)
                    .map(draft -> rebuild.replaceBy(draft, live.state().isPresent()))
                    .orElseGet(() -> RebuildResult.without(RebuildResult.State.SKIPPED, "another has rebuilt it"));
        });
    }

    /** What the swap would be refused for is refused here, before any work is done, or any thrown away. */
    static Blueprint blueprintFor(View view, ViewDraft draft, boolean withData) {
        PinnedTable live = view.table();
        Blueprint blueprint = new Blueprint(
                withData ? Blueprint.Kind.REPLACE : Blueprint.Kind.REPLACE_WITH_NO_DATA,
                live.snapshot().metadata(),
                draft.table().withHistory(ColumnHistory.NONE.inNewLineage()));
        View next = ViewBackfill.blank(view, blueprint.target());
        live.stored()
                .metastore()
                .dependencies()
                .requireNoCycle(live.stored().id(), draft.definition().sourceIds());
        DependentViews.requireIntact(live, live.at(next.table().snapshot()));
        FrozenGroups.mustBeCarried(view, next, blueprint.kind());
        return blueprint;
    }

    private RebuildResult replaceBy(ViewDraft draft, boolean withData) {
        Blueprint blueprint = blueprintFor(View.of(live).orElseThrow(), draft, withData);
        Optional<Shadow> same = Shadow.find(transaction, lease)
                .filter(shadow -> shadow.blueprint().replacesAs(blueprint)
                        && shadow.blueprint().fits(blueprint.basis()));
        return carryOn(
                same.orElseGet(() -> open(blueprint)), RebuildLimits.DEFAULT, same.isPresent() ? RESUMED : STARTED);
    }

    private Shadow open(Blueprint blueprint) {
        Optional<View> view = View.of(live).map(found -> ViewBackfill.blank(found, blueprint.target()));
        if (view.isPresent() && blueprint.kind() != Blueprint.Kind.REPLACE_WITH_NO_DATA) {
            view.get()
                    .newestSources()
                    .values()
                    .forEach(source -> View.of(source).ifPresent(below -> Refresh.withThoseBelow(below, false)));
        }
        return Shadow.open(
                transaction,
                lease,
                blueprint,
                view.map(View::newestSources).map(Refresh::versionsOf).orElse(Map.of()));
    }

    private RebuildResult carryOn(Shadow shadow, RebuildLimits limits, String note) {
        try {
            Backfill backfill = shadow.blueprint().kind() == Blueprint.Kind.REPLACE_WITH_NO_DATA
                    ? new NoData()
                    : View.of(live)
                            .<Backfill>map(view -> new ViewBackfill(shadow, view))
                            .orElseGet(() -> new TableBackfill(shadow, live));
            return new ShadowSwap(shadow, backfill, limits, writerWait, listener).run(note);
        } catch (Exception e) {
            if (shadow.blueprint().kind() != Blueprint.Kind.REBUILD || !mayPass(e)) {
                discardAfter(e, shadow);
            }
            throw e;
        }
    }

    /** A fault in the rows would come back for ever, because the shadow stays on the versions that have them. */
    private static boolean mayPass(Exception failure) {
        return KilnException.causing(failure)
                .map(known -> PASSING.contains(known.kind()))
                .orElseGet(() -> !(ExceptionUtils.getRootCause(failure) instanceof RuntimeException));
    }

    /** Refused if the lease is lost, since the shadow is then another's. */
    private static void discardAfter(Exception failure, Shadow shadow) {
        try {
            shadow.discard();
        } catch (KilnException e) {
            failure.addSuppressed(e);
        }
    }
}

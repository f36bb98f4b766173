package dev.kiln.maintenance;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.cache.ExecutorCache;
import dev.kiln.catalog.TableTarget;
import dev.kiln.catalog.queries.QueryLog;
import dev.kiln.compat.failure.Failures;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.store.Dependencies;
import dev.kiln.metadata.store.Hold;
import dev.kiln.retry.Retry;
import dev.kiln.table.condition.PartMatcher;
import dev.kiln.table.derived.ViewDefinition;
import dev.kiln.table.log.ColdStore;
import dev.kiln.table.log.RetainedLog;
import dev.kiln.table.store.LinkGuard;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Warehouse;
import dev.kiln.views.definition.View;
import dev.kiln.views.refresh.Freeze;
import dev.kiln.views.refresh.Refresh;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/**
 * Erases the deleted rows of a table from its files, from those of the materialized views above it, and from the
 * metastore. It succeeds only once all of that is done, and each step may be repeated.
 */
public final class Purge {
    /** How long it waits for the writes that were running, which hold earlier versions. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private static final Duration POLL = Duration.ofMillis(200);
    private static final VacuumRequest NO_RETENTION = new VacuumRequest(Optional.of(Duration.ZERO), false);

    /** What became of the table, or of one view. */
    public record Result(String table, long oldestVersion, long partsRewritten, long bytesFreed) {}

    private final SparkSession spark;
    private final Warehouse warehouse;
    private final Dependencies dependencies;

    private Purge(SparkSession spark, Warehouse warehouse) {
        this.spark = spark;
        this.warehouse = warehouse;
        this.dependencies = warehouse.metastore().dependencies();
    }

    public static List<Result> run(SparkSession spark, TableTarget target) {
        return spark.withActive(() -> Failures.explaining(
                "Cannot purge " + target + ".",
                () -> new Purge(spark, target.catalog().warehouse()).run(target.pin())));
    }

    private List<Result> run(PinnedTable table) {
        Instant began = Instant.now();
        LinkGuard.requireOwned(table.name(), table.definition());
        Set<String> ids = new LinkedHashSet<>();
        readersEver(table.stored().id()).forEach(id -> addWithViews(id, ids));
        boolean isCached = !warehouse.root().isLocal()
                || ids.stream()
                        .flatMap(id -> ColdStore.allOf(warehouse.table(id).root()).stream())
                        .anyMatch(store -> !store.directory().isLocal());
        Map<String, Long> clean = new HashMap<>();
        Map<String, Scrub> scrubs = new HashMap<>();
        for (String id : ids) {
            View.of(warehouse.pin(id)).ifPresent(this::catchUp);
            Scrub scrub = new Scrub(warehouse.pin(id));
            clean.put(id, scrub.run());
            scrubs.put(id, scrub);
        }
        List<Result> results = new ArrayList<>();
        for (String id : ids) {
            results.add(vacuum(id, requireNonNull(clean.get(id)), requireNonNull(scrubs.get(id))));
        }
        Set<String> erased = new LinkedHashSet<>(ids);
        ids.forEach(id -> addDroppedViews(id, erased));
        erased.stream().filter(id -> !ids.contains(id)).forEach(this::removeDropped);
        if (isCached) {
            ExecutorCache.clearAll(spark);
        }
        QueryLog.of(warehouse).eraseValues(spark, began);
        warehouse.metastore().erase(erased);
        ids.forEach(id -> View.of(warehouse.pin(id)).ifPresent(Purge::requireNothingFrozen));
        return results;
    }

    /** The table, and the views whose retained versions were computed from it, perhaps by an earlier query or through others. */
    private List<String> readersEver(String tableId) {
        Map<String, Set<String>> sources = new LinkedHashMap<>();
        dependencies
                .views()
                .forEach(view ->
                        sources.put(view, sourcesEver(warehouse.table(view).readAfresh())));
        List<String> readers = new ArrayList<>(List.of(tableId));
        for (int next = 0; next < readers.size(); next++) {
            String source = readers.get(next);
            sources.forEach((view, read) -> {
                if (read.contains(source) && !readers.contains(view)) {
                    readers.add(view);
                }
            });
        }
        return readers;
    }

    private static Set<String> sourcesEver(RetainedLog log) {
        return Stream.concat(
                        Stream.of(log.oldest().metadata()),
                        log.commits().stream().flatMap(commit -> Stream.ofNullable(commit.metadata())))
                .flatMap(metadata -> ViewDefinition.of(metadata.definition()).stream())
                .flatMap(view -> view.sourceIds().stream())
                .collect(Collectors.toSet());
    }

    /** Leaves each view after all that it reads. */
    private void addWithViews(String id, Set<String> ids) {
        ids.remove(id);
        ids.add(id);
        dependencies.viewsOf(id).forEach(view -> addWithViews(view, ids));
    }

    private void addDroppedViews(String id, Set<String> ids) {
        dependencies.droppedViewsOf(id).stream().filter(ids::add).forEachOrdered(view -> addDroppedViews(view, ids));
    }

    private void catchUp(View view) {
        if (view.state().isPresent()) {
            Refresh.alone(view, false);
        } else {
            dependencies.advance(view.table().stored().id(), Refresh.versionsOf(view.newestSources()));
        }
    }

    private Result vacuum(String id, long clean, Scrub scrub) {
        List<VacuumResult> runs = new ArrayList<>();
        boolean reached = Retry.within(PATIENCE)
                .pausing(POLL, () -> "The purge was cancelled. It is not complete; run it again.")
                .until(() -> {
                    VacuumResult run = vacuumOnce(id);
                    runs.add(run);
                    return Objects.requireNonNullElse(run.oldestVersion(), clean) >= clean;
                });
        VacuumResult last = runs.get(runs.size() - 1);
        if (!reached) {
            throw held(last);
        }
        return new Result(
                last.table(),
                Objects.requireNonNullElse(last.oldestVersion(), clean),
                scrub.partsRewritten(),
                runs.stream().mapToLong(VacuumResult::bytesFreed).sum());
    }

    private void removeDropped(String id) {
        VacuumResult result = vacuumOnce(id);
        if (result.state() != VacuumResult.State.REMOVED) {
            throw held(result);
        }
    }

    private VacuumResult vacuumOnce(String id) {
        VacuumResult result = warehouse.metastore().tables().all().stream()
                .filter(table -> table.id().equals(id))
                .findFirst()
                .map(table -> TableVacuum.ofTable(warehouse, table, NO_RETENTION))
                .orElseGet(() -> TableVacuum.ofDirectory(warehouse, id, NO_RETENTION));
        KilnException failure = result.failure();
        if (failure != null) {
            throw failure.code()
                    .error(
                            "The purge is not complete, because " + result.table() + " could not be vacuumed. "
                                    + failure.getMessage(),
                            failure);
        }
        return result;
    }

    private static KilnException held(VacuumResult result) {
        return ErrorCode.CONCURRENT_WRITE.error("Earlier versions of " + result.table() + " are still in use: "
                + Hold.describe(result.holds()).orElse("it has changed meanwhile")
                + ". The purge is not complete; run it again when that has ended.");
    }

    private static void requireNothingFrozen(View view) {
        PartMatcher open = new PartMatcher(
                view.table().definition(), Freeze.of(view, view.frozenAt()).onStoredRows());
        if (view.table().snapshot().parts().stream().anyMatch(part -> open.match(part) != PartMatcher.Match.ALL)) {
            throw ErrorCode.NEEDED_BY_VIEW.error("The materialized view " + view.name()
                    + " has frozen groups, which no delete reaches and which may have values of the deleted rows. All else is erased."
                    + " If they can have such values, copy the groups that you need, drop the view and purge again.");
        }
    }
}

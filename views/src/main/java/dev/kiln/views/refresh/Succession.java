package dev.kiln.views.refresh;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.retry.Retry;
import dev.kiln.table.derived.ViewDefinition;
import dev.kiln.table.store.Warehouse;
import dev.kiln.views.definition.PlainView;
import dev.kiln.views.definition.Rebinding;
import dev.kiln.views.definition.View;
import dev.kiln.views.definition.VisibleProjects;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has materialized views follow their names when those come to mean other tables or queries. Each change is first checked
 * against the views. It then lands with a mark by which they are stale, so that any refresh finishes what a crash has cut short.
 */
public final class Succession {
    private static final Logger LOG = LoggerFactory.getLogger(Succession.class);

    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration POLL = Duration.ofMillis(100);

    private final Warehouse warehouse;
    private final Metastore metastore;

    public Succession(Warehouse warehouse) {
        this.warehouse = warehouse;
        this.metastore = warehouse.metastore();
    }

    /** Refused unless every view of either table can read the other. */
    public void swap(TableDescriptor one, TableDescriptor other) {
        Map<String, String> exchange = Map.of(one.id(), other.id(), other.id(), one.id());
        for (String id : metastore.dependencies().viewsOver(one.id(), other.id())) {
            require(
                    "swap " + one.tableName() + " with " + other.tableName(),
                    Rebinding.of(view(id)).after(exchange));
        }
        afterRebuilds(() -> metastore.tables().swap(one.tableName(), other.tableName()));
        metastore.dependencies().viewsOver(one.id(), other.id()).forEach(this::follow);
    }

    /** The views of the table that last had the new name go over to this one. One that cannot stays as it is. */
    public void rename(TableDescriptor table, TableName to) {
        Map<String, String> followers = new HashMap<>();
        for (String former : metastore.tables().lastNamed(to)) {
            for (String id : metastore.dependencies().viewsOf(former)) {
                if (!former.equals(table.id()) && followsName(id, former, table, to)) {
                    followers.put(id, former);
                }
            }
        }
        afterRebuilds(() -> metastore.tables().rename(table.tableName(), to, followers));
        followers.keySet().forEach(this::follow);
    }

    /** Has {@code store} give a plain view its definition, unless a materialized view above it could not follow. */
    public void redefine(PlainView plain, Runnable store) {
        List<View> above = above(plain.name());
        above.forEach(view ->
                require("replace the view " + plain.name(), Rebinding.of(view).with(plain)));
        store.run();
        above.forEach(view -> follow(view.table().stored().id()));
    }

    /** Refuses to take a plain view's name away while a materialized view reads it. */
    public void requireUnused(TableName plain) {
        List<View> above = above(plain);
        if (!above.isEmpty()) {
            throw ErrorCode.NEEDED_BY_VIEW.error(
                    "Cannot do without the view " + plain + ", which these materialized views read: "
                            + above.stream()
                                    .map(view -> isVisible(view) ? view.name().toString() : "one of another project")
                                    .distinct()
                                    .collect(Collectors.joining(", "))
                            + ". Nothing was changed. Replace or drop them first.");
        }
    }

    /** The view as it is once it has followed its names. */
    static View remade(View view) {
        remaker().remake(view);
        return Refresh.newest(view);
    }

    private boolean followsName(String viewId, String former, TableDescriptor table, TableName name) {
        try {
            View view = view(viewId);
            TableName present = metastore.tables().naming(former).name();
            // One that was made since the other table was renamed never knew it by this name.
            if (view.definition().sources().stream()
                    .anyMatch(source ->
                            source.tableId().equals(former) && source.name().equals(present))) {
                return false;
            }
            remaker().check(Rebinding.of(view).after(Map.of(former, table.id())));
            return true;
        } catch (KilnException e) {
            metastore
                    .dependencies()
                    .recordFailure(viewId, "It stays on the table that was called " + name + ". " + e.getMessage());
            LOG.warn(
                    "The materialized view {} stays on the table that was called {}. {}",
                    metastore.tables().naming(viewId).name(),
                    name,
                    e.getMessage());
            return false;
        }
    }

    private static void require(String action, Rebinding rebinding) {
        if (rebinding.isDue()) {
            requireToFollow(action, rebinding);
        }
    }

    static void requireToFollow(String action, Rebinding rebinding) {
        try {
            remaker().check(rebinding);
        } catch (KilnException e) {
            if (!isVisible(rebinding.view())) {
                throw ErrorCode.NEEDED_BY_VIEW.error(
                        "Cannot " + action
                                + ": a materialized view of another project could not follow. Nothing was changed. Ask an admin to look at it.");
            }
            throw ErrorCode.NEEDED_BY_VIEW.error(
                    "Cannot " + action + ": the materialized view "
                            + rebinding.view().name() + " could not follow. " + e.getMessage()
                            + "\nNothing was changed. Replace or drop that view first.",
                    e);
        }
    }

    private static void afterRebuilds(Runnable change) {
        Retry.within(PATIENCE)
                .pausing(POLL, () -> "It was cancelled while it waited for the rebuild of a view. Nothing was changed.")
                .despite(
                        failure -> failure instanceof KilnException known && known.code() == ErrorCode.CONCURRENT_WRITE,
                        () -> {
                            change.run();
                            return true;
                        });
    }

    private void follow(String viewId) {
        try {
            remade(view(viewId));
        } catch (Exception e) {
            metastore.dependencies().recordFailure(viewId, Refresh.describe(e));
            LOG.warn(
                    "The statement has succeeded, but left the materialized view {} stale. {}",
                    metastore.tables().naming(viewId).name(),
                    Refresh.describe(e));
        }
    }

    private List<View> above(TableName plain) {
        return metastore.dependencies().views().stream()
                .filter(id -> metastore
                        .tables()
                        .findById(id)
                        .flatMap(table -> ViewDefinition.in(table.descriptor().properties()))
                        .filter(view -> view.inlined().stream()
                                .anyMatch(inlined -> inlined.name().equals(plain)))
                        .isPresent())
                .map(this::view)
                .toList();
    }

    private View view(String id) {
        return View.of(warehouse.pin(id)).orElseThrow();
    }

    private static boolean isVisible(View view) {
        return VisibleProjects.toUserOf(SparkSession.active()).include(view.name());
    }

    private static Remaker remaker() {
        return ServiceLoader.load(Remaker.class, Remaker.class.getClassLoader())
                .findFirst()
                .orElseThrow();
    }
}

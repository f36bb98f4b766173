package dev.kiln.catalog;

import dev.kiln.catalog.queries.QueryLog;
import dev.kiln.table.store.CommitHooks;
import dev.kiln.table.store.FollowUp;
import dev.kiln.table.store.ProtocolUpgrade;
import dev.kiln.table.store.Warehouse;
import dev.kiln.table.store.WarehouseSettings;
import dev.kiln.views.refresh.DependentViews;
import dev.kiln.views.refresh.ViewKeeper;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.util.ShutdownHookManager;

/** Opens each warehouse once for the process, since Spark makes a catalog for each session and closes none. */
public final class SharedWarehouses {
    private static final Map<WarehouseSettings, Warehouse> OPEN = new ConcurrentHashMap<>();

    /** Views are refreshed first. The other follow-ups are maintenance's, which lies above this module. */
    private static final CommitHooks HOOKS = new CommitHooks(
            List.of(new DependentViews()),
            Stream.<FollowUp>concat(
                            Stream.of(new ViewKeeper()),
                            ServiceLoader.load(FollowUp.class, FollowUp.class.getClassLoader()).stream()
                                    .map(ServiceLoader.Provider::get))
                    .toList());

    private SharedWarehouses() {}

    public static synchronized Warehouse open(WarehouseSettings settings) {
        Warehouse warehouse = OPEN.get(settings);
        if (warehouse == null || warehouse.isGone()) {
            warehouse = Warehouse.open(settings, HOOKS);
            if (OPEN.isEmpty() && !ShutdownHookManager.get().isShutdownInProgress()) {
                ShutdownHookManager.get()
                        .addShutdownHook(SharedWarehouses::flush, FileSystem.SHUTDOWN_HOOK_PRIORITY - 1);
            }
            OPEN.put(settings, warehouse);
            ProtocolUpgrade.ofWarehouse(warehouse);
        }
        return warehouse;
    }

    private static void flush() {
        QueryLog.saveAll();
        OPEN.values().stream()
                .filter(open -> !open.isClosed())
                .forEach(open -> open.metastore().flush());
    }
}

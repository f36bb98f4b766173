package dev.kiln.catalog;

import dev.kiln.annotation.Internal;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.store.PinnedTable;
import java.util.Map;
import java.util.ServiceLoader;

/** What tables hold in their sources, such as replication slots. Sources lie above the catalog, so it finds this as a service. */
@Internal
public interface SourceHolds {
    /**
     * Gives up what a table held by one set of properties and does not need by another, which is empty if it has been
     * dropped. It must not throw, since the table has changed either way.
     */
    void release(String tableId, Map<String, String> before, Map<String, String> after);

    static SourceHolds installed() {
        return (tableId, before, after) -> ServiceLoader.load(SourceHolds.class, SourceHolds.class.getClassLoader())
                .forEach(holds -> holds.release(tableId, before, after));
    }

    /** After a commit that may have changed the table's properties from those of this version. */
    static void releaseUnneeded(PinnedTable before) {
        if (TableProperty.SOURCE.in(before.definition().properties()).isPresent()) {
            installed()
                    .release(
                            before.stored().id(),
                            before.definition().properties(),
                            before.stored().newest().definition().properties());
        }
    }
}

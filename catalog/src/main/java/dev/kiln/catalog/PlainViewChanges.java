package dev.kiln.catalog;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.PlainViewRecord;
import dev.kiln.metadata.store.PlainViews;
import dev.kiln.table.derived.PlainViewDefinition;
import dev.kiln.table.store.Warehouse;
import dev.kiln.views.definition.PlainView;
import dev.kiln.views.definition.ViewTable;
import dev.kiln.views.refresh.Succession;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.CatalogV2Util;
import org.apache.spark.sql.connector.catalog.TableChange;

/** Changes the plain views of a warehouse, with regard for the materialized views that read them. */
public final class PlainViewChanges {
    private final PlainViews stored;
    private final Succession succession;

    public PlainViewChanges(Warehouse warehouse) {
        this.stored = warehouse.metastore().plainViews();
        this.succession = new Succession(warehouse);
    }

    /** Throws {@code ALREADY_EXISTS} if a table has the name, or a view that is not to be replaced. */
    public void create(PlainView view, boolean replace) {
        requireOwn(view.name(), view.definition().properties().keySet());
        Runnable store = () -> stored.create(view.name(), view.definition().toJson(), replace);
        if (replace) {
            succession.redefine(view, store);
        } else {
            store.run();
        }
    }

    public void drop(TableName name) {
        succession.requireUnused(name);
        stored.drop(name);
    }

    void rename(TableName from, TableName to) {
        succession.requireUnused(from);
        stored.rename(from, to);
    }

    void alter(TableName name, List<TableChange> changes) {
        if (!changes.stream()
                .allMatch(change ->
                        change instanceof TableChange.SetProperty || change instanceof TableChange.RemoveProperty)) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error("Cannot alter the columns of the view " + name
                    + ", which come from its query. Make it anew with CREATE OR REPLACE VIEW.");
        }
        stored.update(name, text -> {
            PlainViewDefinition view = PlainViewDefinition.of(new PlainViewRecord(name, text));
            Map<String, String> changed =
                    CatalogV2Util.applyPropertiesChanges(view.properties(), ScalaInterop.seq(changes));
            requireOwn(name, changed.keySet());
            return view.withProperties(changed).toJson();
        });
    }

    private static void requireOwn(TableName view, Set<String> properties) {
        if (properties.stream().anyMatch(ViewTable.QUERY::equalsIgnoreCase)) {
            throw ErrorCode.INVALID_DEFINITION.error("The property " + ViewTable.QUERY + " of " + view
                    + " only shows its query. Change that with ALTER VIEW ... AS.");
        }
    }
}

package dev.kiln.views.definition;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.derived.ViewDefinition;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.ViewGuard;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.SupportsRowLevelOperations;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TruncatableTable;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.RowLevelOperationBuilder;
import org.apache.spark.sql.connector.write.RowLevelOperationInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** A materialized view as Spark sees it: its visible columns, which can only be read. */
public final class ViewTable implements SupportsRead, SupportsWrite, SupportsRowLevelOperations, TruncatableTable {

    /** Properties that show the definition, and are not stored. */
    public static final String QUERY = "view.query";

    public static final String REFRESH = "view.refresh";

    private final ClickHouseTableV2 storage;
    private final ViewDefinition definition;
    private final Consumer<PinnedTable> refresher;

    private ViewTable(ClickHouseTableV2 storage, ViewDefinition definition, Consumer<PinnedTable> refresher) {
        this.refresher = refresher;
        this.storage = storage;
        this.definition = definition;
    }

    /** A view or an ordinary table, whichever this is. The refresher brings a view up to date for a read. */
    public static Table orPlain(
            PinnedTable pinned, ClickHouseTableV2.Pinning pinning, Consumer<PinnedTable> refresher) {
        ClickHouseTableV2 table = new ClickHouseTableV2(pinned, pinning);
        return ViewDefinition.of(pinned.definition())
                .<Table>map(view -> new ViewTable(table, view, refresher))
                .orElse(table);
    }

    public PinnedTable pinned() {
        return storage.pinned();
    }

    TableRead read() {
        return storage.read();
    }

    /** See {@link ClickHouseTableV2#noting}. */
    public ViewTable noting(String note) {
        return new ViewTable(storage.noting(note), definition, refresher);
    }

    public boolean isFixed() {
        return storage.isFixed();
    }

    /** Has the view refreshed if it is behind, unless a query has asked for one version of it. */
    public void catchUp() {
        if (!isFixed()) {
            refresher.accept(pinned());
        }
    }

    /** The view at a newer version, which must still have the columns that a plan was analysed with. */
    public ViewTable at(Snapshot newest) {
        if (newest.version() == pinned().snapshot().version()) {
            return this;
        }
        ViewDefinition now = ViewDefinition.of(newest.definition()).orElseThrow();
        if (!List.of(now.schema().fields()).containsAll(List.of(schema().fields()))) {
            throw ErrorCode.DEFINITION_CHANGED.error(
                    "The columns of " + name()
                            + " have changed since this query was analysed. Run it again from its text, or make its DataFrame or temporary view again.");
        }
        return new ViewTable(
                new ClickHouseTableV2(storage.read().at(newest), ClickHouseTableV2.Pinning.PER_QUERY), now, refresher);
    }

    @Override
    public String name() {
        return storage.name();
    }

    @Override
    @SuppressWarnings("deprecation")
    public StructType schema() {
        return definition.schema();
    }

    @Override
    public Transform[] partitioning() {
        return storage.partitioning();
    }

    @Override
    public Map<String, String> properties() {
        Map<String, String> properties = new TreeMap<>(storage.properties());
        properties.remove(TableDefinition.VIEW);
        properties.put(QUERY, definition.query());
        properties.put(REFRESH, definition.refresh().toString());
        return Collections.unmodifiableMap(properties);
    }

    /** Writes are claimed so that they get this class's reason for refusing them. */
    @Override
    public Set<TableCapability> capabilities() {
        return storage.capabilities();
    }

    /** Reached only without the extension, which replaces a view by a plan over its stored rows. */
    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
        if (definition.storesStates()) {
            return new ExtensionNeeded("materialized view " + name(), schema());
        }
        catchUp();
        return storage.newScanBuilder(options);
    }

    @Override
    public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
        throw ViewGuard.refusal(pinned().name());
    }

    @Override
    public RowLevelOperationBuilder newRowLevelOperationBuilder(RowLevelOperationInfo info) {
        throw ViewGuard.refusal(pinned().name());
    }

    @Override
    public boolean truncateTable() {
        throw ViewGuard.refusal(pinned().name());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ViewTable that && storage.equals(that.storage);
    }

    @Override
    public int hashCode() {
        return storage.hashCode();
    }

    @Override
    public String toString() {
        return storage.toString();
    }
}

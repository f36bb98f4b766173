package dev.kiln.catalog;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.metadata.store.PlainViewRecord;
import dev.kiln.metadata.store.TableRecord;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.store.Warehouse;
import dev.kiln.views.definition.PlainView;
import dev.kiln.views.definition.PlainViewTable;
import dev.kiln.views.definition.ViewTable;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.util.StringUtils;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.types.StructField;

/** The tables and views of a catalog, as tools that browse it are shown them. One that is damaged does not hide the others. */
public record Listing(Warehouse warehouse) {
    public enum Kind {
        TABLE,
        VIEW,
        MATERIALIZED_VIEW
    }

    /** {@code table} reads its log, and is empty if that fails or the table has been dropped. */
    public record Entry(TableName name, Kind kind, Map<String, String> properties, Supplier<Optional<Table>> table) {
        public Optional<String> comment() {
            return TableProperty.COMMENT.in(properties);
        }

        @SuppressWarnings("deprecation")
        public List<StructField> columns() {
            return table.get().map(found -> List.of(found.schema().fields())).orElse(List.of());
        }
    }

    /** The pattern is that of {@code SHOW TABLES}. */
    public static boolean matches(String name, String pattern) {
        return StringUtils.filterPattern(ScalaInterop.seq(List.of(name)), pattern)
                .nonEmpty();
    }

    /** By name. None if the database does not exist. */
    public List<Entry> in(Namespace database) {
        Metastore metastore = warehouse.metastore();
        if (metastore.namespaces().find(database).isEmpty()) {
            return List.of();
        }
        return Stream.concat(
                        metastore.tables().list(database).stream().map(this::table),
                        metastore.plainViews().list(database).stream().map(Listing::view))
                .sorted(Comparator.comparing(entry -> Names.key(entry.name().table())))
                .toList();
    }

    /** As {@link #in}, for a database that exists, and without reading any definition. */
    List<TableName> namesIn(Namespace database) {
        Metastore metastore = warehouse.metastore();
        return Stream.concat(
                        metastore.tables().list(database).stream(),
                        metastore.plainViews().list(database).stream().map(PlainViewRecord::name))
                .sorted(Comparator.comparing(name -> Names.key(name.table())))
                .toList();
    }

    private Entry table(TableName name) {
        Optional<TableDescriptor> descriptor =
                ifReadable(() -> warehouse.metastore().tables().find(name).map(TableRecord::descriptor));
        Map<String, String> properties =
                descriptor.map(TableDescriptor::properties).orElse(Map.of());
        return new Entry(
                name,
                properties.containsKey(TableDefinition.VIEW) ? Kind.MATERIALIZED_VIEW : Kind.TABLE,
                properties,
                () -> ifReadable(() -> descriptor.map(found ->
                        ViewTable.orPlain(warehouse.pin(found.id()), ClickHouseTableV2.Pinning.FIXED, view -> {}))));
    }

    private static Entry view(PlainViewRecord stored) {
        Optional<Table> table = ifReadable(() -> Optional.of(new PlainViewTable(PlainView.of(stored))));
        return new Entry(stored.name(), Kind.VIEW, table.map(Table::properties).orElse(Map.of()), () -> table);
    }

    private static <T> Optional<T> ifReadable(Supplier<Optional<T>> read) {
        try {
            return read.get();
        } catch (KilnException e) {
            if (e.code() == ErrorCode.METASTORE_FAILED) {
                throw e;
            }
            return Optional.empty();
        }
    }
}

package dev.kiln.catalog;

import static java.util.Objects.requireNonNull;

import dev.kiln.annotation.Internal;
import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.bridge.ClickHouseTableV2.Pinning;
import dev.kiln.bridge.StagedClickHouseTable;
import dev.kiln.bridge.write.GroupingFunctions;
import dev.kiln.compat.CatalogWithProcedures;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.PlainViewRecord;
import dev.kiln.metadata.store.TableRecord;
import dev.kiln.metadata.store.Tables;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.StoredTable;
import dev.kiln.views.definition.PlainView;
import dev.kiln.views.definition.PlainViewTable;
import dev.kiln.views.definition.ViewTable;
import dev.kiln.views.refresh.RefreshOnRead;
import dev.kiln.views.refresh.Succession;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.analysis.NoSuchFunctionException;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.connector.catalog.FunctionCatalog;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.StagingTableCatalog;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalogCapability;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.TableWritePrivilege;
import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;

/** The Spark catalog of Kiln's internal tables, which it names {@code <project>.<database>.<table>}. */
@SuppressWarnings("deprecation")
public final class InternalCatalog extends NamespaceCatalog
        implements StagingTableCatalog, FunctionCatalog, CatalogWithProcedures {
    @Override
    public Set<TableCatalogCapability> capabilities() {
        return Set.of(TableCatalogCapability.SUPPORT_COLUMN_DEFAULT_VALUE);
    }

    @Override
    public Identifier[] listTables(String[] namespace) throws NoSuchNamespaceException {
        List<SystemTable> builtIn = SystemTables.in(namespace, this);
        if (!builtIn.isEmpty() && !namespaceExists(namespace)) {
            return builtIn.stream()
                    .map(table -> Identifier.of(namespace, table.name()))
                    .toArray(Identifier[]::new);
        }
        return databasesIn(namespace).stream()
                .flatMap(database -> new Listing(warehouse()).namesIn(database).stream())
                .map(CatalogNames::identifier)
                .toArray(Identifier[]::new);
    }

    @Override
    public boolean tableExists(Identifier identifier) {
        return find(identifier).isPresent() || plainViewAt(identifier).isPresent();
    }

    @Override
    public Table loadTable(Identifier identifier) throws NoSuchTableException {
        Optional<Table> system = SystemTables.named(identifier, this);
        return system.isPresent()
                ? system.get()
                : load(identifier, PinSnapshots.pinningInSession(), StoredTable::newest);
    }

    /** Spark 3.5.3 and later ask in this way for a table that is to be written to. */
    @Override
    public Table loadTable(Identifier identifier, Set<TableWritePrivilege> privileges) throws NoSuchTableException {
        return UncheckedTarget.ifAskedByDataFrame(loadTable(identifier));
    }

    @Override
    public Table loadTable(Identifier identifier, String version) throws NoSuchTableException {
        return load(identifier, Pinning.FIXED, stored -> stored.at(version));
    }

    @Override
    public Table loadTable(Identifier identifier, long timestamp) throws NoSuchTableException {
        return load(identifier, Pinning.FIXED, stored -> stored.asOf(DateTimeUtils.microsToInstant(timestamp)));
    }

    /** Completes an identifier with the session's current project and database. The table need not exist. */
    @Internal
    public Identifier qualify(Identifier identifier) {
        return SystemTables.named(identifier, this).isPresent()
                ? identifier
                : names().table(identifier).map(CatalogNames::identifier).orElse(identifier);
    }

    /** The table at its newest version, under its stored name. */
    @Internal
    public Optional<PinnedTable> pin(Identifier identifier) {
        return pin(identifier, StoredTable::newest);
    }

    @Override
    public Table createTable(
            Identifier identifier, StructType schema, Transform[] partitions, Map<String, String> properties)
            throws TableAlreadyExistsException, NoSuchNamespaceException {
        StagedTable staged = stageCreate(identifier, schema, partitions, properties);
        try {
            staged.commitStagedChanges();
        } catch (KilnException e) {
            // Spark needs its own exception to honour IF NOT EXISTS in a race.
            if (e.kind() == ErrorKind.ALREADY_EXISTS) {
                throw new TableAlreadyExistsException(identifier);
            }
            throw e;
        }
        return pin(identifier)
                .<Table>map(table -> new ClickHouseTableV2(table, PinSnapshots.pinningInSession()))
                .orElse(staged);
    }

    @Override
    public StagedTable stageCreate(
            Identifier identifier, StructType schema, Transform[] partitions, Map<String, String> properties)
            throws TableAlreadyExistsException, NoSuchNamespaceException {
        TableName name = creatableName(identifier);
        if (tableExists(identifier)) {
            throw new TableAlreadyExistsException(identifier);
        }
        return StagedClickHouseTable.creating(
                warehouse(), name, NewTables.define(name, schema, partitions, properties));
    }

    @Override
    public StagedTable stageReplace(
            Identifier identifier, StructType schema, Transform[] partitions, Map<String, String> properties)
            throws NoSuchTableException {
        requireNoPlainView(identifier, "Drop it with DROP VIEW first.");
        PinnedTable table = pinExisting(identifier);
        table.requireWritable();
        return NewTables.replacing(table, NewTables.define(table.name(), schema, partitions, properties));
    }

    @Override
    public StagedTable stageCreateOrReplace(
            Identifier identifier, StructType schema, Transform[] partitions, Map<String, String> properties)
            throws NoSuchNamespaceException {
        requireNoPlainView(identifier, "Drop it with DROP VIEW first.");
        Optional<PinnedTable> table = pin(identifier);
        TableName name = table.isPresent() ? table.get().name() : creatableName(identifier);
        table.ifPresent(PinnedTable::requireWritable);
        TableDefinition definition = NewTables.define(name, schema, partitions, properties);
        return table.isPresent()
                ? NewTables.replacing(table.get(), definition)
                : StagedClickHouseTable.creating(warehouse(), name, definition);
    }

    @Override
    public Table alterTable(Identifier identifier, TableChange... changes) throws NoSuchTableException {
        Optional<TableName> view = plainViewAt(identifier);
        if (view.isPresent()) {
            new PlainViewChanges(warehouse()).alter(view.get(), List.of(changes));
        } else {
            PinnedTable table = pinExisting(identifier);
            AlterTable.apply(table, List.of(changes));
            SourceHolds.releaseUnneeded(table);
        }
        return loadTable(identifier);
    }

    /** Frees the name. The files stay until a vacuum, so that running queries finish. */
    @Override
    public boolean dropTable(Identifier identifier) {
        requireNoPlainView(identifier, "Drop it with DROP VIEW.");
        Optional<TableDescriptor> table = find(identifier);
        table.ifPresent(this::requireNameCurrent);
        boolean dropped = names().table(identifier)
                .map(name -> warehouse().reserve().spendIfFull(() -> tables().drop(name)))
                .orElse(false);
        table.ifPresent(this::releaseIfDropped);
        return dropped;
    }

    @Override
    public boolean purgeTable(Identifier identifier) {
        throw ErrorCode.UNSUPPORTED_OPERATION.error(
                "DROP TABLE " + identifier + " PURGE is not supported, because running queries"
                        + " may still need the table's files. Leave out PURGE; then system.vacuum, with the table's name and"
                        + " retain_hours => 0, deletes them at once.");
    }

    @Override
    public void renameTable(Identifier from, Identifier to) throws NoSuchTableException, TableAlreadyExistsException {
        String[] given = to.namespace();
        boolean namesCatalog = given.length == 2
                && given[0].equalsIgnoreCase(name())
                && !schemas().isProject(given[0]);
        TableName target = names().table(namesCatalog ? Identifier.of(new String[] {given[1]}, to.name()) : to)
                .orElseThrow(() -> ErrorCode.INVALID_NAME.error(
                        "Cannot rename " + from + " to " + to + ": a table's name is project.database.table."));
        try {
            Optional<TableName> view = plainViewAt(from);
            if (view.isPresent()) {
                new PlainViewChanges(warehouse()).rename(view.get(), target);
                return;
            }
            TableDescriptor table = find(from).orElseThrow(() -> new NoSuchTableException(from));
            requireNameCurrent(table);
            new Succession(warehouse()).rename(table, target);
        } catch (KilnException e) {
            if (e.kind() == ErrorKind.ALREADY_EXISTS) {
                throw new TableAlreadyExistsException(to);
            }
            throw e;
        }
    }

    @Override
    public Identifier[] listFunctions(String[] namespace) {
        return new Identifier[0];
    }

    /** Serves only Spark's planning of writes, which asks with an empty namespace. */
    @Override
    public UnboundFunction loadFunction(Identifier identifier) throws NoSuchFunctionException {
        return GroupingFunctions.find(identifier.name())
                .filter(function -> identifier.namespace().length == 0)
                .orElseThrow(() -> new NoSuchFunctionException(identifier));
    }

    private Optional<TableDescriptor> find(Identifier identifier) {
        return names().table(identifier).flatMap(tables()::find).map(TableRecord::descriptor);
    }

    private Optional<TableName> plainViewAt(Identifier identifier) {
        return names().table(identifier)
                .flatMap(warehouse().metastore().plainViews()::find)
                .map(PlainViewRecord::name);
    }

    private void requireNameCurrent(TableDescriptor table) {
        warehouse().table(table.id()).requireNameCurrent();
    }

    private void requireNoPlainView(Identifier identifier, String wayOut) {
        plainViewAt(identifier).ifPresent(view -> {
            throw ErrorCode.INVALID_SQL.error(view + " is a view, not a table. " + wayOut);
        });
    }

    private PinnedTable pinExisting(Identifier identifier) throws NoSuchTableException {
        return pin(identifier).orElseThrow(() -> new NoSuchTableException(identifier));
    }

    /** The name that a new table would have, in a database that exists. */
    @Internal
    public TableName creatableName(Identifier identifier) throws NoSuchNamespaceException {
        TableName asked =
                names().table(identifier).orElseThrow(() -> new NoSuchNamespaceException(identifier.namespace()));
        asked.requireCreatable();
        if (asked.namespace().isDefault()) {
            Namespace project = existing(new String[] {asked.project()}).name();
            return new TableName(project.project(), requireNonNull(Namespace.DEFAULT.database()), asked.table());
        }
        Namespace database = existing(CatalogNames.parts(asked.namespace())).name();
        return new TableName(database.project(), requireNonNull(database.database()), asked.table());
    }

    private Table load(Identifier identifier, Pinning pinning, Function<StoredTable, Snapshot> version)
            throws NoSuchTableException {
        return MetadataTables.named(
                        identifier.name(), pinning, table -> pin(Identifier.of(identifier.namespace(), table), version))
                .or(() -> pin(identifier, version)
                        .map(table -> ViewTable.orPlain(table, pinning, RefreshOnRead::catchUp)))
                .or(() -> plainView(identifier, pinning))
                .orElseThrow(() -> new NoSuchTableException(identifier));
    }

    private Optional<Table> plainView(Identifier identifier, Pinning pinning) {
        Optional<PlainView> view = names().table(identifier)
                .flatMap(name -> PlainView.find(warehouse().metastore(), name));
        if (view.isPresent() && pinning == Pinning.FIXED) {
            throw ErrorCode.INVALID_VERSION.error("The view " + view.get().name()
                    + " stores no rows, so it has no versions. Say AS OF of its tables.");
        }
        return view.map(PlainViewTable::new);
    }

    private Optional<PinnedTable> pin(Identifier identifier, Function<StoredTable, Snapshot> version) {
        return find(identifier).map(descriptor -> {
            StoredTable stored = warehouse().table(descriptor.id());
            return new PinnedTable(descriptor.tableName(), stored, version.apply(stored));
        });
    }

    private Tables tables() {
        return warehouse().metastore().tables();
    }
}

package dev.kiln.catalog;

import static java.util.Objects.requireNonNull;

import dev.kiln.annotation.Internal;
import dev.kiln.catalog.queries.QueryWatcher;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkLine;
import dev.kiln.compat.SparkVersions;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.store.NamespaceRecord;
import dev.kiln.metadata.store.Namespaces;
import dev.kiln.table.definition.SourceFormat;
import dev.kiln.table.runtime.EngineMemory;
import dev.kiln.table.store.Warehouse;
import dev.kiln.table.store.WarehouseSettings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NamespaceAlreadyExistsException;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NonEmptyNamespaceException;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.CatalogV2Util;
import org.apache.spark.sql.connector.catalog.NamespaceChange;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** The half of the catalog that opens the warehouse and manages projects and databases. */
abstract class NamespaceCatalog implements SupportsNamespaces {
    private @Nullable Opened opened;

    private record Opened(String name, Warehouse warehouse, CatalogNames names) {}

    @Override
    public void initialize(String name, CaseInsensitiveStringMap options) {
        SparkVersions.requireOwnLine();
        WarehouseSettings settings = WarehouseSettings.of(name, options, Warehouse::sessionHadoopSettings);
        EngineMemory.checkOnDriver();
        Warehouse warehouse = SharedWarehouses.open(settings);
        ScalaInterop.optional(SparkSession.getActiveSession())
                .ifPresent(spark -> QueryWatcher.watch(spark.sparkContext(), NamespaceCatalog::warehouseOf));
        opened = new Opened(
                name, warehouse, new CatalogNames(name, warehouse.metastore().namespaces()));
    }

    @Override
    public String name() {
        return opened().name();
    }

    @Internal
    public Warehouse warehouse() {
        return opened().warehouse();
    }

    CatalogNames names() {
        return opened().names();
    }

    /** What short names mean in the active session. */
    @Internal
    public Schemas schemas() {
        return names().schemas();
    }

    @Override
    public String[] defaultNamespace() {
        return CatalogNames.parts(Namespace.DEFAULT);
    }

    @Override
    public String[][] listNamespaces() {
        return namespaces().projects().stream().map(CatalogNames::parts).toArray(String[][]::new);
    }

    @Override
    public String[][] listNamespaces(String[] parts) throws NoSuchNamespaceException {
        if (parts.length == 0) {
            return listNamespaces();
        }
        Namespace parent = existing(parts).name();
        return parent.isProject()
                ? namespaces().databases(parent.project()).stream()
                        .map(CatalogNames::parts)
                        .toArray(String[][]::new)
                : new String[0][];
    }

    @Override
    public boolean namespaceExists(String[] parts) {
        return CatalogNames.namespace(parts).flatMap(namespaces()::find).isPresent();
    }

    @Override
    public Map<String, String> loadNamespaceMetadata(String[] parts) throws NoSuchNamespaceException {
        return existing(parts).properties();
    }

    @Override
    public void createNamespace(String[] parts, Map<String, String> properties) throws NamespaceAlreadyExistsException {
        Namespace namespace = CatalogNames.namespace(parts)
                .orElseThrow(() -> ErrorCode.INVALID_NAME.error("Cannot create namespace " + String.join(".", parts)
                        + ": a namespace is a project, or a database written as project.database."));
        requireNoLocation(namespace, properties);
        requireNoCollation(namespace, properties);
        try {
            namespaces().create(namespace, properties);
        } catch (KilnException e) {
            if (e.kind() == ErrorKind.ALREADY_EXISTS) {
                throw new NamespaceAlreadyExistsException(parts);
            }
            throw e;
        }
    }

    @Override
    public void alterNamespace(String[] parts, NamespaceChange... changes) throws NoSuchNamespaceException {
        Namespace namespace = existing(parts).name();
        namespaces().updateProperties(namespace, properties -> {
            Map<String, String> changed =
                    CatalogV2Util.applyNamespaceChanges(properties, ScalaInterop.seq(List.of(changes)));
            requireNoLocation(namespace, changed);
            requireNoCollation(namespace, changed);
            return changed;
        });
    }

    @Override
    public boolean dropNamespace(String[] parts, boolean cascade)
            throws NoSuchNamespaceException, NonEmptyNamespaceException {
        Namespace namespace = existing(parts).name();
        if (!cascade && !namespaces().isEmpty(namespace)) {
            throw new NonEmptyNamespaceException(parts);
        }
        if (!cascade) {
            return namespaces().drop(namespace);
        }
        List<TableDescriptor> mirrors =
                warehouse().metastore().tables().mentioning(List.of(SourceFormat.POSTGRES.sparkName()));
        boolean dropped = namespaces().dropCascade(namespace);
        mirrors.forEach(this::releaseIfDropped);
        return dropped;
    }

    void releaseIfDropped(TableDescriptor table) {
        if (warehouse().metastore().tables().findById(table.id()).stream()
                .allMatch(found -> found.head().dropped())) {
            SourceHolds.installed().release(table.id(), table.properties(), Map.of());
        }
    }

    NamespaceRecord existing(String[] parts) throws NoSuchNamespaceException {
        return CatalogNames.namespace(parts)
                .flatMap(namespaces()::find)
                .orElseThrow(() -> new NoSuchNamespaceException(parts));
    }

    /** The name of a project lists all its databases, unless it is the current namespace or also the name of a database. */
    List<Namespace> databasesIn(String[] namespace) throws NoSuchNamespaceException {
        Namespaces namespaces = namespaces();
        Optional<Namespace> database = names().database(namespace)
                .filter(name -> namespaces.find(name).isPresent())
                .filter(name -> namespace.length != 1
                        || !name.isDefault()
                        || !namespaceExists(namespace)
                        || namespace[0].equalsIgnoreCase(name.database())
                        || schemas().current().equals(List.of(namespace)));
        return database.isPresent()
                ? List.of(database.get())
                : namespaces.databases(existing(namespace).name().project());
    }

    private static void requireNoLocation(Namespace namespace, Map<String, String> properties) {
        if (properties.containsKey(PROP_LOCATION)) {
            throw ErrorCode.UNSUPPORTED_OPTION.error(
                    "Namespace " + namespace + " cannot have a LOCATION: all tables live in the catalog's warehouse.");
        }
    }

    private Namespaces namespaces() {
        return warehouse().metastore().namespaces();
    }

    private Opened opened() {
        return requireNonNull(opened, "Spark has not initialized the catalog");
    }

    private static Optional<Warehouse> warehouseOf(CatalogPlugin catalog) {
        return catalog instanceof NamespaceCatalog kiln ? Optional.of(kiln.warehouse()) : Optional.empty();
    }

    /** On Spark 3.5 the property means nothing. */
    private static void requireNoCollation(Namespace namespace, Map<String, String> properties) {
        if (SparkLine.isAtLeast4() && properties.containsKey("collation")) {
            throw ErrorCode.UNSUPPORTED_TYPE.error("The namespace " + namespace
                    + " cannot have a default collation. Leave it out, and use COLLATE in queries.");
        }
    }
}

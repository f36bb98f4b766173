package dev.kiln.loader.view;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.Listing;
import dev.kiln.catalog.Schemas;
import dev.kiln.catalog.TableTarget;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.TableRecord;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.views.definition.View;
import dev.kiln.views.definition.VisibleProjects;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.types.StructType;

/** {@code SHOW MATERIALIZED VIEWS}. The namespace and the pattern mean what they do in {@code SHOW TABLES}. */
public record ShowViews(InternalCatalog catalog, List<String> namespace, String pattern) {
    public static final StructType OUTPUT =
            StructType.fromDDL("namespace string, name string, fresh boolean, refresh string");

    /** The project or the database that is listed. */
    public Namespace listed() {
        Schemas schemas = catalog.schemas();
        Namespace database = schemas.database(namespace);
        return namespace.size() == 1 && !schemas.exists(database) ? Namespace.ofProject(namespace.get(0)) : database;
    }

    public List<Row> run(SparkSession spark) {
        Identifier[] tables;
        try {
            tables = catalog.listTables(namespace.toArray(String[]::new));
        } catch (NoSuchNamespaceException e) {
            throw ErrorCode.NAMESPACE_NOT_FOUND.error(
                    "Cannot show the materialized views in " + String.join(".", namespace)
                            + ": there is no such database or project. SHOW NAMESPACES lists those that there are.",
                    e);
        }
        return Arrays.stream(tables)
                .filter(table -> Listing.matches(table.name(), pattern))
                .flatMap(table -> new TableTarget(catalog, table)
                        .name().flatMap(catalog.warehouse().metastore().tables()::find).stream())
                .map(TableRecord::descriptor)
                .filter(table -> table.properties().containsKey(TableDefinition.VIEW))
                .filter(table -> VisibleProjects.toUserOf(spark).include(table.tableName()))
                .map(this::row)
                .toList();
    }

    private Row row(TableDescriptor descriptor) {
        TableName name = descriptor.tableName();
        try {
            View view = View.of(catalog.warehouse().pin(descriptor.id())).orElseThrow();
            return RowFactory.create(
                    name.namespace().toString(),
                    name.table(),
                    view.staleSince().isEmpty(),
                    view.definition().refresh().toString());
        } catch (KilnException unreadable) {
            // It must not hide the others. system.views gives the error.
            return RowFactory.create(name.namespace().toString(), name.table(), false, null);
        }
    }
}

package dev.kiln.catalog;

import static java.util.Objects.requireNonNull;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.Namespaces;
import dev.kiln.views.definition.VisibleProjects;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.AnalysisContext;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.Identifier;

/**
 * Completes the names that Spark passes to the catalog. In table calls a one-part namespace is read by
 * {@link Schemas}; in namespace calls it is a project.
 */
final class CatalogNames {

    private final String catalog;
    private final Namespaces namespaces;

    CatalogNames(String catalog, Namespaces namespaces) {
        this.catalog = catalog;
        this.namespaces = namespaces;
    }

    static Optional<Namespace> namespace(String[] parts) {
        return parts.length == 1 || parts.length == 2
                ? Optional.of(new Namespace(parts[0], parts.length == 2 ? parts[1] : null))
                : Optional.empty();
    }

    static String[] parts(Namespace namespace) {
        return Stream.concat(Stream.of(namespace.project()), Stream.ofNullable(namespace.database()))
                .toArray(String[]::new);
    }

    static Identifier identifier(TableName table) {
        return Identifier.of(parts(table.namespace()), table.table());
    }

    Optional<TableName> table(Identifier identifier) {
        return database(identifier.namespace())
                .map(database ->
                        new TableName(database.project(), requireNonNull(database.database()), identifier.name()));
    }

    Optional<Namespace> database(String[] parts) {
        // Spark leaves the catalog's name on the target of a rename.
        if (parts.length == 3 && parts[0].equalsIgnoreCase(catalog)) {
            return namespace(Arrays.copyOfRange(parts, 1, 3));
        }
        return parts.length >= 2 ? namespace(parts) : Optional.of(schemas().database(List.of(parts)));
    }

    Schemas schemas() {
        Optional<SparkSession> session = ScalaInterop.optional(SparkSession.getActiveSession())
                .or(() -> ScalaInterop.optional(SparkSession.getDefaultSession()));
        return new Schemas(
                namespaces, session.map(VisibleProjects::in).orElse(VisibleProjects.ALL), currentNamespace(session));
    }

    /** Inside a view, names mean what they did where it was defined. */
    private List<String> currentNamespace(Optional<SparkSession> session) {
        List<String> current = ScalaInterop.list(AnalysisContext.get().catalogAndNamespace());
        if (current.isEmpty() && session.isPresent()) {
            CatalogManager manager = session.get().sessionState().catalogManager();
            current = Stream.concat(
                            Stream.of(manager.currentCatalog().name()), Arrays.stream(manager.currentNamespace()))
                    .toList();
        }
        return !current.isEmpty() && current.get(0).equalsIgnoreCase(catalog)
                ? current.subList(1, current.size())
                : List.of();
    }
}

package dev.kiln.catalog;

import dev.kiln.annotation.Internal;
import dev.kiln.metadata.Names;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;

/** The databases {@code system} and {@code information_schema}, which are the same from every project. */
@Internal
public final class SystemTables {
    private static final Map<String, List<SystemTable>> BY_DATABASE = Map.of(
            "system",
            List.of(new TablesTable(), new ViewsTable(), new JobsTable(), new JobLogTable(), new QueriesTable()),
            InformationSchema.NAME,
            InformationSchema.TABLES);

    private SystemTables() {}

    /** Takes a database and a table. */
    public static boolean isOpenToAll(List<String> name) {
        return name.size() == 2
                && BY_DATABASE.getOrDefault(Names.key(name.get(0)), List.of()).stream()
                        .anyMatch(table -> table.name().equalsIgnoreCase(name.get(1)) && table.isOpenToAll());
    }

    /** Whether a schema's name means one of these databases. A user's own {@code information_schema} comes first. */
    public static boolean isBuiltIn(String schema, Schemas schemas) {
        return BY_DATABASE.containsKey(Names.key(schema))
                && (!schema.equalsIgnoreCase(InformationSchema.NAME) || !schemas.exists(schemas.database(schema)));
    }

    static List<SystemTable> in(String[] namespace, InternalCatalog catalog) {
        return namespace.length == 1
                        && BY_DATABASE.containsKey(Names.key(namespace[0]))
                        && isBuiltIn(namespace[0], catalog.schemas())
                ? BY_DATABASE.getOrDefault(Names.key(namespace[0]), List.of())
                : List.of();
    }

    static Optional<Table> named(Identifier identifier, InternalCatalog catalog) {
        return in(identifier.namespace(), catalog).stream()
                .filter(table -> table.name().equalsIgnoreCase(identifier.name()))
                .findFirst()
                .map(table -> new LocalTable(
                        Names.key(identifier.namespace()[0]) + "." + table.name(),
                        table.schema(),
                        equalities -> table.rows(new SystemTable.Request(catalog, SparkSession.active(), equalities))));
    }
}

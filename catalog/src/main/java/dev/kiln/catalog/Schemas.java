package dev.kiln.catalog;

import static java.util.Objects.requireNonNull;

import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.store.Namespaces;
import dev.kiln.views.definition.VisibleProjects;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads the one part that stands before a table's name. It is the first of these that exists: a database of the current project; a
 * project, for its default database; and {@code project.database} in one pair of quotes, as tools write a schema that has a dot.
 *
 * @param current the current project and database, either of which may be missing
 */
public record Schemas(Namespaces namespaces, VisibleProjects visible, List<String> current) {
    private static final String DEFAULT = Namespace.DEFAULT.project();

    public String currentProject() {
        return current.isEmpty() ? DEFAULT : current.get(0);
    }

    /** Where a table's name alone is looked up. */
    public Namespace currentDatabase() {
        return current.size() == 1
                ? database(currentProject())
                : new Namespace(currentProject(), current.size() == 2 ? current.get(1) : DEFAULT);
    }

    /** The database that a schema's name means. It need not exist. */
    public Namespace database(String schema) {
        Namespace own = new Namespace(currentProject(), schema);
        if (own.isDefault() || namespaces.find(own).isPresent()) {
            return own;
        }
        // After USE of a project alone, Spark passes a bare table name with that project as its namespace.
        if (current.equals(List.of(schema)) || isProject(schema)) {
            return Namespace.defaultOf(schema);
        }
        int dot = schema.indexOf('.');
        return dot > 0 && isProject(schema.substring(0, dot))
                ? new Namespace(schema.substring(0, dot), schema.substring(dot + 1))
                : own;
    }

    /** Takes up to two parts. */
    public Namespace database(List<String> parts) {
        return switch (parts.size()) {
            case 0 -> currentDatabase();
            case 1 -> database(parts.get(0));
            default -> new Namespace(parts.get(0), parts.get(1));
        };
    }

    /** A project's default database exists with the project, though it is stored only once it holds something. */
    public boolean exists(Namespace database) {
        return namespaces
                .find(database.isDefault() ? Namespace.ofProject(database.project()) : database)
                .isPresent();
    }

    public boolean isProject(String name) {
        return visible.include(name)
                && namespaces.find(Namespace.ofProject(name)).isPresent();
    }

    /** The shortest name that means this database. */
    public String nameOf(Namespace database) {
        String name = requireNonNull(database.database());
        String dotted = database.project() + "." + name;
        return Stream.of(database.isDefault() ? database.project() : name, name)
                .filter(candidate -> database(candidate).equals(database))
                .findFirst()
                .orElse(dotted);
    }

    /** The databases of the visible projects. A project that has none is listed with its default one. */
    public List<Namespace> all() {
        List<Namespace> all = namespaces.all().stream()
                .filter(found -> visible.include(found.project()))
                .toList();
        Set<String> withDatabases = all.stream()
                .filter(found -> !found.isProject())
                .map(Namespace::project)
                .collect(Collectors.toSet());
        return all.stream()
                .filter(found -> !found.isProject() || !withDatabases.contains(found.project()))
                .map(found -> found.isProject() ? Namespace.defaultOf(found.project()) : found)
                .toList();
    }
}

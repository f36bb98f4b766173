package dev.kiln.loader.sql;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.SystemTables;
import dev.kiln.catalog.TableTarget;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableName;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What one of Kiln's own statements touches, so that a server can check its user's rights before it runs.
 *
 * @param queries SQL that it runs or stores
 * @param properties the keys of the table properties that it sets
 */
public record Footprint(List<Project> read, List<Project> changed, List<String> queries, Set<String> properties) {
    /** The name is empty if what was named is in no project. */
    public record Project(InternalCatalog catalog, String name) {
        static Project of(TableTarget table) {
            return new Project(
                    table.catalog(), table.name().map(TableName::project).orElse(""));
        }
    }

    static Footprint reading(TableTarget table) {
        boolean isOpen = table.name().isEmpty()
                && SystemTables.isOpenToAll(List.of(
                        String.join(".", table.identifier().namespace()),
                        table.identifier().name()));
        return new Footprint(isOpen ? List.of() : List.of(Project.of(table)), List.of(), List.of(), Set.of());
    }

    static Footprint listing(InternalCatalog catalog, Namespace namespace) {
        return new Footprint(List.of(new Project(catalog, namespace.project())), List.of(), List.of(), Set.of());
    }

    static Footprint changing(TableTarget... tables) {
        return new Footprint(List.of(), Stream.of(tables).map(Project::of).toList(), List.of(), Set.of());
    }

    Footprint running(String query) {
        return new Footprint(read, changed, List.of(query), properties);
    }

    Footprint setting(Set<String> keys) {
        return new Footprint(read, changed, queries, Set.copyOf(keys));
    }
}

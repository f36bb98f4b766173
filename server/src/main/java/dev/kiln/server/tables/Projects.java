package dev.kiln.server.tables;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.Role;
import dev.kiln.metadata.store.NamespaceRecord;
import dev.kiln.metadata.store.Namespaces;
import dev.kiln.server.access.Caller;
import dev.kiln.server.session.Backend;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Projects, their databases and their routing switch. */
public final class Projects {
    /** The role is the caller's. */
    public record Project(String name, Role role, List<String> databases, boolean routingEnabled) {}

    private final Namespaces namespaces;

    public Projects(Backend backend) {
        this.namespaces = backend.metastore().namespaces();
    }

    /** The names of those that the caller may read, in order. */
    public List<String> readableBy(Caller caller) {
        return namespaces.projects().stream()
                .map(Namespace::project)
                .filter(caller::mayRead)
                .toList();
    }

    /** The stored spelling of a project's name. Throws {@code NOT_FOUND}. */
    public String require(String name) {
        return record(name).name().project();
    }

    /** For a caller who may read it. */
    public Project describe(String name, Caller caller) {
        NamespaceRecord project = record(name);
        return new Project(
                project.name().project(),
                caller.roleIn(name).orElseThrow(),
                namespaces.databases(name).stream()
                        .map(database -> Objects.requireNonNull(database.database()))
                        .toList(),
                project.routingEnabled());
    }

    public void create(String name) {
        namespaces.create(Namespace.ofProject(name), Map.of());
        namespaces.createIfMissing(new Namespace(name, Namespace.DEFAULT.database()));
    }

    public void createDatabase(Namespace database, Caller caller) {
        caller.requireMayCreate(database, namespaces);
        namespaces.create(database, Map.of());
    }

    public void setRouting(String name, boolean enabled) {
        namespaces.updateProperties(Namespace.ofProject(name), properties -> {
            properties.put(NamespaceRecord.ROUTING, Boolean.toString(enabled));
            return properties;
        });
    }

    private NamespaceRecord record(String name) {
        Namespace project = Namespace.ofProject(name);
        return namespaces
                .find(project)
                .orElseThrow(() -> ErrorCode.NAMESPACE_NOT_FOUND.error(
                        "The project " + project + " does not exist. Check its name, or create it."));
    }
}

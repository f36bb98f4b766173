package dev.kiln.server.access;

import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.Role;
import dev.kiln.metadata.store.Namespaces;
import dev.kiln.metadata.store.UserRecord;
import dev.kiln.views.definition.VisibleProjects;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * An authenticated user, with the roles that they had when the request began.
 *
 * @param admin a global admin has every role in every project
 */
public record Caller(String name, boolean admin, Map<Namespace, Role> grants) {
    public Caller {
        grants = Map.copyOf(grants);
    }

    public static Caller of(UserRecord user) {
        return new Caller(user.name(), user.admin(), user.grants());
    }

    public Optional<Role> roleIn(String project) {
        return admin ? Optional.of(Role.ADMIN) : Optional.ofNullable(grants.get(Namespace.ofProject(project)));
    }

    public boolean has(Role role, String project) {
        return roleIn(project).filter(held -> held.includes(role)).isPresent();
    }

    public boolean mayRead(String project) {
        return has(Role.READER, project);
    }

    public VisibleProjects visibleProjects() {
        return admin
                ? VisibleProjects.ALL
                : VisibleProjects.ofProjects(grants.keySet().stream()
                        .filter(project -> mayRead(project.project()))
                        .collect(Collectors.toSet()));
    }

    /** The refusal does not tell whether the project exists. */
    public void require(Role role, String project) {
        if (!has(role, project)) {
            throw Refusal.Reason.FORBIDDEN.because("The user " + name + " lacks the role " + role + " in the project "
                    + Namespace.ofProject(project) + ". It is given with 'kiln user grant'.");
        }
    }

    /** A new database that has the name of another project would take over what {@code project.table} means from its own project. */
    public void requireMayCreate(Namespace database, Namespaces namespaces) {
        require(Role.MANAGER, database.project());
        Namespace hidden = Namespace.defaultOf(Objects.requireNonNull(database.database()));
        if (!database.isDefault()
                && namespaces.find(database).isEmpty()
                && namespaces.find(hidden).isPresent()
                && !has(Role.MANAGER, hidden.project())) {
            requireAdmin("give a database the name " + hidden.project() + ", which is taken by a project");
        }
    }

    /** The action completes "Only a global admin may". */
    public void requireAdmin(String action) {
        if (!admin) {
            throw Refusal.Reason.FORBIDDEN.because(
                    "Only a global admin may " + action + ", and " + name + " is not one.");
        }
    }
}

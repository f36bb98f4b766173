package dev.kiln.server.api;

import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.Role;
import dev.kiln.server.access.Caller;
import dev.kiln.server.http.Access;
import dev.kiln.server.http.Call;
import dev.kiln.server.http.JsonValue;
import dev.kiln.server.http.Routes;
import dev.kiln.server.session.Backend;
import dev.kiln.server.tables.Projects;
import java.util.Map;

/** Projects and their databases. */
final class ProjectRoutes {
    private final Projects projects;

    ProjectRoutes(Backend backend) {
        this.projects = new Projects(backend);
    }

    void addTo(Routes routes) {
        routes.get("/projects", Access.USER, this::list);
        routes.post("/projects", Access.GLOBAL_ADMIN, this::create);
        routes.patch("/project", Requests.inQuery(Role.ADMIN), this::change);
        routes.post("/databases", Requests.inBody(Role.MANAGER), this::createDatabase);
    }

    private void list(Call call) {
        Caller caller = call.caller();
        call.reply(Map.of(
                "items",
                projects.readableBy(caller).stream()
                        .map(name -> projects.describe(name, caller))
                        .toList()));
    }

    private void create(Call call) {
        String name = call.body().only("name").field("name").text();
        projects.create(name);
        call.reply(201, projects.describe(name, call.caller()));
    }

    private void change(Call call) {
        String name = call.parameter(Requests.PROJECT);
        projects.setRouting(
                name,
                call.body().only("routing_enabled").field("routing_enabled").flag());
        call.reply(projects.describe(name, call.caller()));
    }

    private void createDatabase(Call call) {
        JsonValue body = call.body().only(Requests.PROJECT, "name");
        String project = body.field(Requests.PROJECT).text();
        projects.createDatabase(new Namespace(project, body.field("name").text()), call.caller());
        call.reply(201, projects.describe(project, call.caller()));
    }
}

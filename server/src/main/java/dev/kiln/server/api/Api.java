package dev.kiln.server.api;

import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.Role;
import dev.kiln.server.http.Access;
import dev.kiln.server.http.Call;
import dev.kiln.server.http.Problem;
import dev.kiln.server.http.Routes;
import dev.kiln.server.insert.RowsRoute;
import dev.kiln.server.query.QueryEngine;
import dev.kiln.server.query.QueryRoute;
import dev.kiln.server.session.Backend;
import java.io.InputStream;
import java.util.Map;
import java.util.Objects;

/** Assembles {@code /api/v1}. */
public final class Api {
    private static final String DOCUMENT = "/dev/kiln/server/openapi.json";

    private Api() {}

    public static Routes routes(Backend backend, Metrics metrics, QueryEngine queries) {
        Routes routes = new Routes("/api/v1", Routes.CookieProof.TOKEN, Api::replyError);
        routes.get("/health", Access.ANYONE, call -> {
            backend.metastore().namespaces().find(Namespace.DEFAULT);
            call.reply(Map.of("status", "up"));
        });
        routes.get("/metrics", Access.USER, metrics::scrape);
        routes.get("/openapi.json", Access.ANYONE, call -> {
            try (InputStream document = Objects.requireNonNull(Api.class.getResourceAsStream(DOCUMENT), DOCUMENT)) {
                call.context().contentType("application/json").result(document.readAllBytes());
            }
        });
        new SessionRoutes(backend).addTo(routes);
        new TokenRoutes(backend).addTo(routes);
        new ProjectRoutes(backend).addTo(routes);
        new TableRoutes(backend).addTo(routes);
        RowsRoute rows = new RowsRoute(backend, queries.inserts());
        routes.post("/table/rows", Requests.inQuery(Role.MANAGER), call -> rows.insert(call, Requests.table(call)));
        new SourceRoutes(backend).addTo(routes);
        new JobRoutes(backend).addTo(routes);
        QueryRoute.addTo(routes, queries);
        return routes;
    }

    private static void replyError(Call call, Problem problem) {
        call.reply(
                problem.code().status(),
                Map.of("error", new ErrorBody(problem.code(), problem.reason(), problem.message())));
    }

    record ErrorBody(Problem.Code code, String reason, String message) {}
}

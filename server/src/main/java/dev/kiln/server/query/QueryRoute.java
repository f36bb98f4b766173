package dev.kiln.server.query;

import dev.kiln.metadata.Namespace;
import dev.kiln.server.http.Access;
import dev.kiln.server.http.JsonValue;
import dev.kiln.server.http.Routes;

/** {@code POST /query}. */
public final class QueryRoute {
    private static final int DEFAULT_ROWS = 1000;
    private static final int MAX_ROWS = 10_000;

    private QueryRoute() {}

    public static void addTo(Routes routes, QueryEngine engine) {
        routes.post(
                "/query",
                Access.USER,
                call -> call.reply(engine.run(call.caller(), read(call.body()), call::clientIsGone)));
    }

    private static QueryRequest read(JsonValue body) {
        body.only("sql", "project", "database", "limit", "plan");
        String unnamed = Namespace.DEFAULT.project();
        return new QueryRequest(
                body.field("sql").text(),
                body.optional("project").map(JsonValue::text).orElse(unnamed),
                body.optional("database").map(JsonValue::text).orElse(unnamed),
                body.optional("limit").map(limit -> limit.integer(1, MAX_ROWS)).orElse(DEFAULT_ROWS),
                body.optional("plan").map(JsonValue::flag).orElse(false));
    }
}

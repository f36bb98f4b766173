package dev.kiln.it.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Holds the routes, their access and their answers to the OpenAPI document. */
class ApiContractTest extends ApiFixture {
    /** The kinds of access, and of caller, from the least to the most. */
    private static final List<String> LEVELS = List.of("anyone", "user", "reader", "manager", "admin", "global-admin");

    private final Set<String> walked = new TreeSet<>();
    private Contract contract;
    private String job = "";

    @BeforeEach
    void readDocument() {
        contract = new Contract(
                new Client(server().url(), Map.of()).get(API + "/openapi.json").expect(200));
    }

    @Test
    void theDocumentHasExactlyTheRoutesAndTheirAccess() {
        assertThat(server().routes().stream()
                        .filter(route -> route.path().startsWith(API))
                        .map(route -> route.method() + " " + route.path() + " " + route.access()))
                .containsExactlyInAnyOrderElementsOf(contract.operations().entrySet().stream()
                        .map(operation -> operation.getKey() + " "
                                + operation.getValue().get("x-access").asText())
                        .toList());
    }

    @Test
    void eachRouteRefusesThoseBelowItsAccessAndAnswersAsDocumented() throws IOException {
        String inProject = Client.query("project", project);
        walk("GET", "/health", "", "");
        walk("GET", "/openapi.json", "", "");
        walk("POST", "/session", "", "{'user': '" + userName("reader") + "', 'password': '" + PASSWORD + "'}");
        walk("GET", "/session", "", "");
        walk("DELETE", "/session", "", "");
        walk("POST", "/tokens", "", "{'name': 'script', 'days': 7}");
        walk("GET", "/tokens", "", "");
        walk("DELETE", "/tokens", Client.query("name", "script"), "");
        walk("POST", "/projects", "", "{'name': '" + project + "_new'}");
        walk("PATCH", "/project", inProject, "{'routing_enabled': true}");
        walk("POST", "/databases", "", "{'project': '" + project + "', 'name': 'more'}");
        walk("GET", "/projects", "", "");
        walk("GET", "/sources", inProject, "");
        walk(
                "POST",
                "/sources/preview",
                "",
                "{'project': '" + project + "', 'source': {'name': '" + SALES + "'}, 'limit': 3}");
        walk(
                "POST",
                "/tables",
                "",
                about(
                        "t",
                        "'source': {'name': '" + SALES + "'}, 'order_by': ['amount'], 'comment': 'c',"
                                + " 'partitioning': [{'column': 'day', 'transform': 'months'}, {'column': 'amount', 'transform': 'truncate', 'width': 5}]"));
        job = walk("POST", "/jobs", "", about("t", "'kind': 'optimize', 'arguments': {'full': true}"))
                .json()
                .get("id")
                .asText();
        walk("POST", "/jobs/{id}/pause", "", "");
        walk("POST", "/jobs/{id}/resume", "", "");
        walk("POST", "/jobs/{id}/cancel", "", "");
        job = run("t", "load", "").get("id").asText();
        walk("GET", "/jobs", "", "");
        walk("GET", "/jobs/{id}", "", "");
        walk("GET", "/jobs/{id}/log", "", "");
        sql(
                "CREATE VIEW plain AS TABLE t",
                "CREATE MATERIALIZED VIEW v AS SELECT region, sum(amount) AS total FROM plain GROUP BY 1");
        walk("PATCH", "/table", at("t"), "{'schedules': {'maintain_every': '2 hours'}}");
        walk("GET", "/tables", "", "");
        walk("GET", "/table", at("v"), "");
        walk("GET", "/table/partitions", at("t"), "");
        walk("GET", "/table/history", at("t"), "");
        walk("POST", "/table/rows", at("t"), "{'rows': [{'day': '2025-04-01', 'amount': 1}], 'request_id': 'once'}");
        walk("GET", "/views", "", "");
        JsonNode views = reader.get(API + "/views").expect(200);
        assertThat(List.of(
                        views.at("/items/0/reads/0/kind"),
                        views.at("/plain_views/0/reads/0/table"),
                        views.at("/items/0/sources/0/table")))
                .map(JsonNode::asText)
                .containsExactly("plain_view", "t", "t");
        walk("POST", "/query", "", "{'sql': 'SELECT 1', 'plan': true}");
        assertThat(walk("GET", "/metrics", "", "").text())
                .containsPattern(
                        "kiln_http_request_duration_seconds_count\\{method=\"GET\",route=\"/api/v1/jobs/\\{id}\",status=\"403\"} [1-9]")
                .containsPattern("kiln_jobs\\{state=\"cancelled\"} [1-9]")
                .containsPattern("(?m)^kiln_stale_views \\d")
                .containsPattern("(?m)^kiln_scheduler_heartbeat_age_seconds \\d");
        walk("DELETE", "/table", at("v"), "");
        walk("POST", "/table/drop-partitions", at("t"), "{'partitions': ['2025-01']}");
        walk("POST", "/table/truncate", at("t"), "");
        assertThat(walked).isEqualTo(contract.operations().keySet());
    }

    /** A request that changes something can succeed only once, so the callers above the least then need only be let in. */
    private Reply walk(String method, String path, String query, String body) throws IOException {
        JsonNode operation = contract.operations().get(method + " " + API + path);
        walked.add(method + " " + API + path);
        contract.checkRequest(operation, json(body));
        int least = LEVELS.indexOf(operation.get("x-access").asText());
        List<Reply> replies = Stream.of(nobody, stranger, reader, manager, projectAdmin, admin)
                .map(caller -> caller.send(method, API + path.replace("{id}", job) + query, json(body)))
                .toList();
        for (int level = 0; level < replies.size(); level++) {
            Reply reply = replies.get(level);
            contract.checkReply(operation, reply);
            if (level < least) {
                reply.expectError(level == 0 ? 401 : 403);
            } else if (level == least || method.equals("GET")) {
                assertThat(reply.status()).as("%s", reply).isBetween(200, 204);
            } else {
                assertThat(reply.status()).as("%s", reply).isIn(200, 201, 202, 204, 404, 409);
            }
        }
        return replies.get(least);
    }
}

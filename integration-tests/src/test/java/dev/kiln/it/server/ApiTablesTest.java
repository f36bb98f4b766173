package dev.kiln.it.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ApiTablesTest extends ApiFixture {
    @Test
    void loadsRangesAndShowsThemWithTheirGaps() {
        create("t", ", 'partitioning': [{'column': 'day', 'transform': 'months'}]");
        submit("t", "load", "'start_date': '2025-01-01', 'end_date': '2025-02-01'");
        JsonNode job = run("t", "load", "'partitions': ['2025-03']");
        each(reader.get(API + "/jobs" + at("t")).expect(200), "id").forEach(this::awaitJob);
        assertThat(job.at("/result/rows_added").asText()).isEqualTo("1");
        assertThat(job.get("submitted_by").asText()).isEqualTo(userName("manager"));
        assertThat(job.get("steps").findValuesAsText("state")).isNotEmpty().containsOnly("succeeded");
        String log = API + "/jobs/" + job.get("id").asText() + "/log";
        assertThat(reader.get(log + "?after=1").expect(200).get("lines"))
                .hasSize(reader.get(log).json().get("lines").size() - 1);

        assertThat(reader.get(API + "/table" + at("T")).expect(200).at("/timeline/loaded"))
                .isEqualTo(
                        tree(
                                "[{'start': '2025-01-01T00:00:00', 'end': '2025-02-01T00:00:00'}, {'start': '2025-03-01T00:00:00', 'end': '2025-04-01T00:00:00'}]"));
        assertThat(each(reader.get(API + "/table/partitions" + at("t")).json(), "value"))
                .containsExactly("2025-01", "2025-03");
        assertThat(each(reader.get(API + "/tables").json(), "rows")).containsExactly("2");

        String drop = API + "/table/drop-partitions" + at("t");
        manager.post(drop, json("{'partitions': ['2025-01', '2025-02']}"))
                .expectError(404, "2025-02", "nothing was dropped");
        assertThat(manager.post(drop, json("{'partitions': ['2025-01']}"))
                        .expect(200)
                        .get("rows_removed")
                        .asInt())
                .isOne();
        assertThat(rows("SELECT * FROM t")).containsExactly("2025-03-05|NULL|100");
        assertThat(manager.post(API + "/table/truncate" + at("t"), "").expect(200))
                .isEqualTo(tree("{'version': 4, 'rows_removed': 1}"));
        JsonNode history = reader.get(API + "/table/history" + at("t") + "&offset=1&limit=2")
                .expect(200);
        assertThat(each(history, "operation")).containsExactly("DROP PARTITIONS", "LOAD");
        assertThat(history.get("total").asInt()).isEqualTo(5);
    }

    @Test
    void namesStayTextThroughCreatingEditingAndRebuilding() {
        String name = "../<b>`a`.b/%2F?&'; DROP TABLE 港";
        String column = "x`,) <i>.y";
        String query = "SELECT amount AS `" + column.replace("`", "``") + "`, region FROM source";
        String where = Client.query("project", project, "database", "..", "table", name);
        JsonNode created = admin.post(
                        API + "/tables",
                        Map.of(
                                "project",
                                project,
                                "database",
                                "..",
                                "table",
                                name,
                                "source",
                                Map.of("name", SALES, "query", query),
                                "order_by",
                                List.of(column, "region"),
                                "buckets",
                                Map.of("columns", List.of(column), "count", 2)))
                .expect(201);
        assertThat(created.at("/order_by/0").asText()).isEqualTo(column);
        assertThat(created.at("/buckets/columns/0").asText()).isEqualTo(column);

        assertEditedAsText(where, name, column);
        assertRebuiltAsText(where, name, column, created.get("sql_name").asText());
    }

    private void assertEditedAsText(String where, String name, String column) {

        JsonNode changed = manager.patch(
                        API + "/table" + where,
                        Map.of(
                                "comment",
                                name,
                                "column_comments",
                                Map.of(column, name),
                                "schedules",
                                Map.of("rebuild_every", "7 days")))
                .expect(200);
        assertThat(List.of(
                        changed.get("comment").asText(),
                        changed.at("/columns/0/comment").asText()))
                .containsOnly(name);
        assertThat(changed.at("/properties/rebuildEvery").asText()).isEqualTo("7 days");
        JsonNode cleared = manager.patch(
                        API + "/table" + where, json("{'comment': null, 'schedules': {'rebuild_every': null}}"))
                .expect(200);
        assertThat(cleared.get("properties").fieldNames())
                .toIterable()
                .doesNotContain("comment", "rebuildEvery")
                .contains("sourceQuery");
    }

    private void assertRebuiltAsText(String where, String name, String column, String sqlName) {
        sql("INSERT INTO " + sqlName + " VALUES (100, 'a'), (9, 'b'), (NULL, 'c')");
        Map<String, Object> layout = new HashMap<>(Map.of(
                "order_by",
                List.of("region", column),
                "partitioning",
                List.of(Map.of("column", column, "transform", "truncate", "width", 3))));
        layout.put("buckets", null);
        JsonNode job = manager.post(
                        API + "/jobs",
                        Map.of(
                                "project",
                                project,
                                "database",
                                "..",
                                "table",
                                name,
                                "kind",
                                "rebuild",
                                "arguments",
                                layout))
                .expect(202);
        assertThat(awaitJob(job.get("id").asText()).get("error")).isEqualTo(tree("null"));
        assertThat(reader.get(API + "/table" + where).expect(200).get("buckets").isNull())
                .isTrue();
        assertThat(each(reader.get(API + "/table/partitions" + where).json(), "value"))
                .containsExactly("9", "99", "null");
        assertThat(each(
                        reader.get(API + "/tables" + Client.query("search", "<B>`"))
                                .json(),
                        "table"))
                .containsExactly(name);
        assertThat(manager.delete(API + "/table" + where).status()).isEqualTo(204);
        reader.get(API + "/table" + where).expectError(404, "does not exist");
    }

    @Test
    void listsShowOnlyWhatTheCallerMayRead() {
        String other = project + "_other";
        sql(
                "CREATE NAMESPACE " + other,
                "CREATE NAMESPACE " + other + ".db",
                "CREATE TABLE " + other + ".db.hidden (n int)",
                "CREATE TABLE t (n int)",
                "CREATE MATERIALIZED VIEW v REFRESH MANUAL AS SELECT n FROM t UNION ALL SELECT n FROM " + other
                        + ".db.hidden WITH NO DATA",
                "CALL system.optimize(table => '" + other + ".db.hidden')");
        String own = submit("v", "refresh", "");

        assertThat(each(reader.get(API + "/projects").json(), "name")).containsExactly(project);
        assertThat(reader.get(API + "/session").json().get("roles")).isEqualTo(tree("{'" + project + "': 'reader'}"));
        assertThat(each(reader.get(API + "/tables").json(), "table")).containsExactly("t", "v");
        assertThat(each(reader.get(API + "/tables?kind=view").json(), "table")).containsExactly("v");
        assertThat(each(reader.get(API + "/tables?offset=1&database=DB").json(), "table"))
                .containsExactly("v");
        assertThat(each(reader.get(API + "/jobs?state=pending").json(), "id")).containsExactly(own);
        assertThat(reader.get(API + "/jobs?kind=optimize").json().get("total").asInt())
                .isZero();
        JsonNode view = reader.get(API + "/views").json().at("/items/0");
        assertThat(view.get("fresh").asBoolean()).isFalse();
        assertThat(view.get("sources").findValuesAsText("table")).containsExactly("t");
        for (String list : List.of("/projects", "/tables", "/views", "/jobs")) {
            assertThat(stranger.get(API + list).expect(200).get("items"))
                    .as(list)
                    .isEmpty();
        }
        for (String list : List.of("/tables", "/views", "/jobs")) {
            manager.get(API + list + "?project=" + other).expectError(403, "reader");
        }
        manager.get(API + "/jobs/"
                        + each(admin.get(API + "/jobs?project=" + other).json(), "id")
                                .get(0))
                .expectError(403);

        assertThat(awaitJob(own).get("state").asText()).isEqualTo("succeeded");
        assertThat(reader.get(API + "/views?project=" + project.toUpperCase(Locale.ROOT))
                        .json()
                        .at("/items/0/fresh")
                        .asBoolean())
                .isTrue();
        manager.delete(API + "/table" + at("t")).expectError(400, project + ".db.v");
        manager.post(API + "/table/truncate" + at("v"), "").expectError(400, "materialized view");
    }

    @Test
    void onlyAGlobalAdminNamesMoreThanATable(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("in.csv"), "n\n7\n");
        sql("CREATE TABLE mine (n int)", "CREATE TABLE default.default." + project + " (n int)");
        Map<String, Integer> refused = Map.of(
                "'name': '" + file + "', 'format': 'csv'",
                403,
                "'name': '" + file + "'",
                403,
                "'name': 'csv.`" + file + "`'",
                403,
                "'name': 'spark_catalog.delta.`" + directory + "`'",
                403,
                "'name': '" + SALES + "', 'options': {'path': '" + file + "'}",
                403,
                "'name': '" + SALES + "', 'query': 'SELECT 1 AS n FROM source'",
                403,
                "'name': '" + CATALOG + ".default.default." + project + "'",
                403,
                "'name': '" + CATALOG + "." + project + ".system.tables'",
                404,
                "'name': 'csv.relative'",
                404);
        refused.forEach((source, status) -> {
            projectAdmin
                    .post(API + "/tables", about("t", "'source': {" + source + "}"))
                    .expectError(status);
            projectAdmin
                    .post(API + "/sources/preview", json("{'project': '" + project + "', 'source': {" + source + "}}"))
                    .expectError(status);
        });
        manager.post(
                        API + "/tables",
                        about("t", "'source': {'name': '" + SALES + "'}, 'properties': {'sourceFormat': 'csv'}"))
                .expectError(403, "global admin");
        assertThat(create("t", "").get("source").asText()).isEqualTo("spark_catalog." + SALES);
        for (String property : List.of(
                "'sourceFormat': 'csv'",
                "'source.path': 'x'",
                "'sourceQuery': 'SELECT * FROM source'",
                "'source': 'csv.`" + file + "`'")) {
            manager.patch(API + "/table" + at("t"), json("{'properties': {" + property + "}}"))
                    .expectError(403, "global admin");
        }
        manager.patch(
                        API + "/table" + at("t"),
                        json("{'properties': {'source': '" + CATALOG + "." + database + ".mine'}}"))
                .expect(200);
        manager.patch(
                        API + "/table" + at("t"),
                        json("{'properties': {'source': '" + CATALOG + "." + database + ".t'}}"))
                .expectError(400, "its own source");

        String files = "'source': {'name': '" + file + "', 'format': 'csv'}";
        assertThat(admin.post(API + "/sources/preview", json("{'project': '" + project + "', " + files + "}"))
                        .expect(200))
                .isEqualTo(
                        tree(
                                "{'columns': [{'name': 'n', 'type': 'bigint', 'nullable': true, 'comment': null}], 'rows': [['7']]}"));
        admin.post(API + "/tables", about("files", files)).expect(201);
        manager.patch(API + "/table" + at("files"), json("{'properties': {'onError': 'quarantine'}}"))
                .expectError(403, "global admin");
        manager.patch(API + "/table" + at("files"), json("{'properties': {'source': '" + SALES + "'}}"))
                .expectError(403, "global admin");
        manager.patch(
                        API + "/table" + at("files"),
                        json("{'properties': {'source': '" + file + "', 'retainHours': '1'}}"))
                .expect(200);
        assertThat(each(
                        manager.get(API + "/sources?search=API_SOURCES.&project=" + project)
                                .json(),
                        "sql_name"))
                .containsExactly("spark_catalog." + SALES);
    }

    @Test
    void badRequestsAreNamedAndChangeNothing() {
        String source = "'source': {'name': '" + SALES + "'}";
        create("t", "");
        manager.post(API + "/tables", about("T", source)).expectError(409, "already exists");
        manager.post(
                        API + "/tables",
                        about("u", source + ", 'order_by': ['amont']").replace("\"db\"", "\"fresh\""))
                .expectError(400, "Did you mean amount");
        manager.post(API + "/tables", about("u", source + ", 'orderBy': []")).expectError(400, "no field orderBy");
        manager.post(API + "/tables", about("u", source + ", 'order_by': [1]"))
                .expectError(400, "order_by[0] must be a string");
        manager.post(API + "/tables", about("u", source + ", 'properties': {'location': '/x'}"))
                .expectError(400, "LOCATION");
        manager.post(API + "/tables", about("u", source + ", 'project': 'default'"))
                .expectError(400, "each field once");
        manager.post(API + "/tables", "").expectError(400, "must be an object");
        manager.patch(API + "/table" + at("t"), json("{'comment': 'c', 'schedules': {'load_every': 'often'}}"))
                .expectError(400, "often");
        manager.patch(API + "/table" + at("t"), json("{'column_comments': {'nope': 'c'}}"))
                .expectError(400, "nope");
        manager.post(API + "/jobs", about("t", "'kind': 'load', 'arguments': {'start_date': '2025-01-01'}"))
                .expectError(400, "end_date");
        manager.post(API + "/jobs", about("t", "'kind': 'load', 'arguments': {'partitions': null}"))
                .expectError(400, "must be an array");
        manager.post(API + "/jobs", about("t", "'kind': 'load', 'arguments': {'incremental': true, 'max_rows': 5}"))
                .expectError(400, "cursorColumn");
        manager.post(API + "/jobs", about("t", "'kind': 'load', 'arguments': {'changed': true}"))
                .expectError(400, "not files");
        manager.post(API + "/jobs", about("t", "'kind': 'check', 'arguments': {'full': true}"))
                .expectError(400, "arguments.full");
        manager.post(API + "/jobs", about("u", "'kind': 'load'")).expectError(404, "does not exist");
        reader.get(API + "/jobs/none").expectError(404, "none");
        reader.get(API + "/tables?limit=0").expectError(400, "from 1 to 1000");
        reader.get(API + "/table?project=" + project).expectError(400, "database is missing");

        assertThat(reader.get(API + "/projects").json().at("/items/0/databases"))
                .isEqualTo(tree("['db']"));
        assertThat(each(reader.get(API + "/tables").json(), "table")).containsExactly("t");
        assertThat(table("t").snapshot().version()).isZero();
        assertThat(reader.get(API + "/jobs").json().get("items")).isEmpty();
    }

    @Test
    void onlyAGlobalAdminNamesAColdLocation(@TempDir Path cold) {
        String properties = "'properties': {'coldLocation': '" + cold + "'}";
        projectAdmin
                .post(API + "/tables", about("t", "'source': {'name': '" + SALES + "'}, " + properties))
                .expectError(403, "coldLocation");
        create("t", "");
        projectAdmin
                .patch(API + "/table" + at("t"), json("{" + properties + "}"))
                .expectError(403, "coldLocation");
        admin.patch(API + "/table" + at("t"), json("{" + properties + "}")).expect(200);
        manager.patch(API + "/table" + at("t"), json("{'properties': {'moveAfter': 'day + 1 day'}}"))
                .expect(200);
    }
}

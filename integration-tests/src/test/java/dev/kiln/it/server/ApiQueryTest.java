package dev.kiln.it.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.engine.Cancellation;
import dev.kiln.metadata.Role;
import dev.kiln.metadata.store.Users;
import dev.kiln.server.access.Caller;
import dev.kiln.server.access.Refusal;
import dev.kiln.server.query.QueryEngine;
import dev.kiln.server.query.QueryLimits;
import dev.kiln.server.query.QueryRequest;
import dev.kiln.server.query.QueryResult;
import dev.kiln.table.log.Json;
import dev.kiln.table.runtime.TaskEngine;
import dev.kiln.table.setting.KilnSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ApiQueryTest extends ApiFixture {
    private static final String ENDLESS = "SELECT sum(a.id % 7 * (b.id % 5) * (c.id % 3)) FROM many a, many b, many c";
    private static final String MANY = "CREATE TABLE many AS SELECT id FROM range(0, 100000, 1, 1)";

    private Reply ask(Client client, String query) {
        return client.post(API + "/query", Map.of("sql", query, "project", project, "database", "db", "plan", true));
    }

    private void createTable() {
        sql("CREATE TABLE t AS SELECT * FROM VALUES (1, 'a'), (2, 'b'), (3, NULL) AS v(n, s)");
    }

    @Test
    void aQueryGetsWhatSparkGives() {
        createTable();
        sql(
                "CREATE MATERIALIZED VIEW v AS SELECT s, avg(n) AS mean FROM t GROUP BY s",
                "CREATE TABLE c (code char(2))");
        for (String query : List.of(
                "/* c */ WITH t AS (SELECT n + 1 AS n FROM t) SELECT /*+ BROADCAST(u) */ t.n FROM t JOIN db.t u USING (n);",
                "SELECT n, sum(n) OVER w FROM " + database
                        + ".t VERSION AS OF 0 WHERE n IN (SELECT max(n) FROM t) WINDOW w AS (ORDER BY n)",
                "SELECT s, count(*), grouping_id() FROM " + CATALOG + ".db.t GROUP BY ROLLUP (s) HAVING count(*) > 1",
                "SELECT a, b FROM t PIVOT (sum(n) FOR s IN ('a', 'b')) EXCEPT VALUES (7, 7)",
                "SELECT x, nvl(s, '-'), transform(array(n), v -> v * 2)[0] FROM t LATERAL VIEW explode(array(n)) AS x",
                "SELECT merge_state(mean), (SELECT count(code) FROM c), (SELECT max(version) FROM `t$history`) FROM v")) {
            List<String> found = new ArrayList<>();
            ask(reader, query)
                    .expect(200)
                    .get("rows")
                    .forEach(row -> found.add(Json.texts(row).stream()
                            .map(value -> value == null ? "NULL" : value)
                            .collect(Collectors.joining("|"))));
            assertThat(found).as(query).isNotEmpty().containsExactlyInAnyOrderElementsOf(rows(query));
        }

        JsonNode first = reader.post(
                        API + "/query",
                        Map.of(
                                "limit",
                                2,
                                "sql",
                                "SELECT n / 2 AS half, array(s) AS s, '${system:user.dir}' AS text FROM " + database
                                        + ".t ORDER BY n DESC"))
                .expect(200);
        assertThat(first.get("columns").get(1)).isEqualTo(tree("{'name': 's', 'type': 'array<string>'}"));
        assertThat(first.get("rows"))
                .isEqualTo(tree("[['1.5', '[null]', '${system:user.dir}'], ['1.0', '[b]', '${system:user.dir}']]"));
        assertThat(first.get("truncated").asBoolean()).isTrue();
        assertThat(first.get("plan").isNull()).isTrue();
        assertThat(ask(reader, "SELECT max(n) FROM t WHERE s > ''")
                        .expect(200)
                        .get("plan")
                        .asText())
                .contains("MergeTreeExec");

        ask(reader, "SELECT nope FROM t").expectError(400, "nope");
        ask(reader, "SELECT uper(s) FROM t").expectError(400, "no built-in function uper");
        ask(reader, "SELECT to_number(s, '9') FROM t").expectError(400);
        ask(reader, "SELECT 1; SELECT 2").expectError(400, "more than one statement");
        ask(reader, " -- nothing").expectError(400, "empty");
        ask(reader, "SELECT " + "(".repeat(20_000) + "1" + ")".repeat(20_000)).expectError(400, "nested");
    }

    @Test
    void whatIsMoreThanReadingIsRefusedWhereverItStands(@TempDir Path directory) {
        createTable();
        String reflect = "reflect('java.lang.Math', 'abs', 1)";
        Map<String, List<String>> refused = Map.of(
                "that starts with",
                        List.of(
                                "DROP TABLE t",
                                "SET a = b",
                                "CALL system.optimize(table => 't')",
                                "INSERT INTO t TABLE t"),
                "that writes",
                        List.of(
                                "WITH w AS (TABLE t) INSERT INTO t TABLE w",
                                "FROM t INSERT INTO t SELECT * INSERT INTO t SELECT *",
                                "WITH w AS (TABLE t) DELETE FROM t",
                                "WITH w AS (TABLE t) INSERT OVERWRITE DIRECTORY '" + directory + "' USING csv TABLE w"),
                "TRANSFORM", List.of("SELECT TRANSFORM(n) USING 'cat' FROM t"),
                "table-valued", List.of("SELECT * FROM range(1)", "SELECT * FROM t, LATERAL explode(array(n)) e(x)"),
                "IDENTIFIER", List.of("SELECT * FROM IDENTIFIER(lower('t'))", "SELECT IDENTIFIER(lower('abs'))(1)"),
                "the hint", List.of("SELECT /*+ REPARTITION(3) */ * FROM t"),
                "function reflect",
                        List.of(
                                "VALUES (" + reflect + ")",
                                "WITH unused AS (SELECT " + reflect + ") SELECT 1",
                                "SELECT rank() OVER w FROM t WINDOW w AS (ORDER BY " + reflect + ")",
                                "SELECT * FROM t TIMESTAMP AS OF " + reflect,
                                "SELECT (SELECT max(1) FILTER (WHERE " + reflect + " = '1'))",
                                "SELECT 1 FROM t LATERAL VIEW " + reflect + " AS x"),
                "the function",
                        List.of(
                                "SELECT JAVA_METHOD('java.lang.Math', 'abs', 1)", "SELECT xpath_string('<a/>', 'a')",
                                "SELECT input_file_name() FROM t", "SELECT spark_catalog.default.abs(1)"),
                "current_user", List.of("SELECT current_user"));
        refused.forEach(
                (words, queries) -> queries.forEach(query -> ask(admin, query).expectError(403, words)));
        assertThat(row("SELECT count(*) FROM t")).isEqualTo("3");
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aUserReadsOnlyTheInternalTablesOfTheirProjects(@TempDir Path directory) throws IOException {
        createTable();
        String other = project + "_other";
        sql(
                "CREATE NAMESPACE " + other,
                "CREATE NAMESPACE " + other + ".db",
                "CREATE MATERIALIZED VIEW " + other + ".db.hidden AS SELECT s, sum(n) AS total FROM t GROUP BY s",
                "CREATE GLOBAL TEMPORARY VIEW " + project + " AS SELECT 1");
        for (String query : List.of(
                "TABLE %s",
                "SELECT (SELECT count(*) FROM " + CATALOG + ".%s)",
                "WITH unused AS (TABLE %s) SELECT 1",
                "WITH t AS (TABLE %s) TABLE t",
                "SELECT * FROM %s VERSION AS OF 99")) {
            Reply existing = ask(reader, query.formatted(other + ".db.hidden"));
            existing.expectError(403, "lacks the role reader");
            assertThat(ask(reader, query.formatted(other + ".db.missing")).text())
                    .isEqualTo(existing.text());
        }
        ask(
                        reader,
                        "SELECT rank() OVER w FROM t WINDOW w AS (ORDER BY (SELECT max(total) FROM " + other
                                + ".db.hidden))")
                .expectError(403);
        ask(reader, "TABLE " + other + ".db.`hidden$history`").expectError(403);
        ask(stranger, "TABLE t").expectError(403);
        ask(projectAdmin, "TABLE system.tables").expectError(403, "global admin");
        ask(admin, "SELECT name FROM system.views LIMIT 1").expect(200);

        Path file = Files.writeString(directory.resolve("rows.csv"), "1\n");
        for (String name : List.of("csv.`" + file + "`", "spark_catalog." + SALES, "global_temp." + project)) {
            ask(admin, "TABLE " + name).expectError(400, "TABLE_OR_VIEW_NOT_FOUND");
        }

        for (String query : List.of("SELECT sum(n) FROM t", "SELECT min(n) FROM t")) {
            assertThat(ask(admin, query).text()).contains(other + ".db.hidden");
            assertThat(ask(reader, query).expect(200).toString()).doesNotContain("hidden");
        }
    }

    @Test
    void theResultCacheGivesEachUserOnlyWhatTheyMayReadNow() {
        createTable();
        String other = project + "_other";
        sql("CREATE NAMESPACE " + other, "CREATE NAMESPACE " + other + ".db");
        String query = "SELECT sum(n) FROM t WHERE s > ''";
        Users users = backend().metastore().users();
        List<Runnable> changes = List.of(
                () -> sql("INSERT INTO t (n, s) VALUES (10, 'c')"),
                () -> sql("CREATE MATERIALIZED VIEW " + other
                        + ".db.v REFRESH MANUAL AS SELECT s, sum(n) AS n FROM t GROUP BY s"),
                () -> sql("ALTER TABLE t ADD COLUMN extra int"),
                () -> sql("DELETE FROM t WHERE n = 1"));
        for (Runnable change : changes) {
            change.run();
            spark.conf().set(KilnSettings.RESULT_CACHE_ENABLED.key(), false);
            String expected = row(query);
            for (Client user : List.of(admin, reader, admin, reader)) {
                assertThat(ask(user, query).expect(200).at("/rows/0/0").asText())
                        .isEqualTo(expected);
                ask(stranger, query).expectError(403);
            }
            users.revoke(userName("reader"), project);
            ask(reader, query).expectError(403);
            users.grant(userName("reader"), project, Role.READER);
        }
    }

    @Test
    void aResultIsCutAtItsSizeAndAQueryAtItsTime() throws InterruptedException {
        try (QueryEngine engine = engine(Duration.ZERO, 0)) {
            QueryResult cut = run(engine, "SELECT repeat('é', 20) FROM VALUES 1, 2, 3");
            assertThat(cut.rows()).hasSize(2);
            assertThat(cut.truncated()).isTrue();
        }
        sql(MANY);
        try (QueryEngine engine = engine(Duration.ofMillis(700), 0)) {
            assertThatThrownBy(() -> run(engine, ENDLESS)).hasMessageContaining("cancelled after 0.7 seconds");
            awaitNoTask();
        }
    }

    @Test
    void queriesTakeTurnsAndAreRefusedWhenTooManyWait() throws Exception {
        sql(MANY);
        ExecutorService callers = Executors.newCachedThreadPool();
        try (QueryEngine engine = engine(Duration.ZERO, 1)) {
            Future<QueryResult> endless = callers.submit(() -> run(engine, ENDLESS));
            await().atMost(Duration.ofMinutes(2))
                    .until(() -> TaskEngine.engine()
                            .execute(
                                    "SELECT count() FROM system.processes WHERE query LIKE 'SELECT sum%'",
                                    Cancellation.NEVER)
                            .strip()
                            .equals("1"));
            CompletionService<QueryResult> others = new ExecutorCompletionService<>(callers);
            others.submit(() -> run(engine, "SELECT 1"));
            others.submit(() -> run(engine, "SELECT 1"));
            assertThatThrownBy(others.take()::get)
                    .hasCauseInstanceOf(Refusal.class)
                    .hasMessageContaining("Send it again later");

            endless.cancel(true);
            assertThat(others.take().get().rows()).containsExactly(List.of("1"));
            awaitNoTask();
        } finally {
            callers.shutdownNow();
        }
    }

    private static QueryEngine engine(Duration time, int waiting) {
        return new QueryEngine(
                backend(), new QueryLimits(Optional.of(time), 100, 1 << 20, 1, waiting, Duration.ofMinutes(2)));
    }

    private QueryResult run(QueryEngine engine, String query) throws InterruptedException {
        return engine.run(
                new Caller("root", true, Map.of()), new QueryRequest(query, project, "db", 10, false), () -> false);
    }
}

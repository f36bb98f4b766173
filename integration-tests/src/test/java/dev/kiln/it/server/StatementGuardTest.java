package dev.kiln.it.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.metadata.Role;
import dev.kiln.metadata.store.Users;
import dev.kiln.server.access.Caller;
import dev.kiln.server.access.Refusal;
import dev.kiln.server.query.QueryEngine;
import dev.kiln.server.query.QueryLimits;
import dev.kiln.server.query.RunningQuery;
import dev.kiln.server.query.TypedRows;
import dev.kiln.server.query.UserSession;
import dev.kiln.server.sql.RowText;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What each role may do in a session of the SQL endpoint. */
class StatementGuardTest extends ServerFixture {
    private QueryEngine engine;
    private String other;

    @BeforeEach
    void createTables() {
        engine = new QueryEngine(backend(), QueryLimits.of(shared()));
        other = project + "_other";
        sql(
                "CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id % 2 AS p FROM range(4)",
                "CREATE VIEW v AS SELECT id FROM t");
        sql(
                "CREATE SCHEMA " + other,
                "CREATE TABLE " + other + ".t PARTITIONED BY (p) AS SELECT 42L AS id, 0L AS p",
                "CREATE VIEW " + other + ".v AS SELECT 42 AS id");
    }

    @AfterEach
    void closeEngine() {
        engine.close();
    }

    private UserSession open(String user) {
        UserSession session =
                engine.open(() -> Caller.of(backend().metastore().users().require(userName(user))));
        session.use(database);
        return session;
    }

    private static List<String> run(UserSession session, String sql) throws InterruptedException {
        RunningQuery<TypedRows> query = session.submit(sql, Duration.ZERO);
        query.await(() -> false);
        try (TypedRows result = query.result()) {
            List<String> rows = new ArrayList<>();
            RowText.result(result.rows(), result.schema(), "UTC")
                    .rows()
                    .forEach(row -> rows.add(String.join("|", row)));
            return rows;
        }
    }

    private static void assertForbidden(UserSession session, String sql) {
        assertThatThrownBy(() -> run(session, sql)).as(sql).isInstanceOf(Refusal.class);
    }

    /** In an order in which they can all be run. */
    private static List<String> changesIn(String database) {
        return Stream.of(
                        "INSERT INTO ?.t VALUES (7, 1)",
                        "WITH c AS (SELECT 8L, 1L) INSERT OVERWRITE ?.t TABLE c",
                        "UPDATE ?.t SET id = 9 WHERE id % 2 = 0",
                        "MERGE INTO ?.t d USING (SELECT 1L AS id, 0L AS p) s ON d.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
                        "WITH c AS (SELECT 5 AS id) DELETE FROM ?.t WHERE id IN (TABLE c)",
                        "ALTER TABLE ?.t DROP PARTITION (p = 0)",
                        "ALTER TABLE ?.t ADD COLUMNS (s string COMMENT 'c' AFTER id)",
                        "ALTER TABLE ?.t ALTER COLUMN s COMMENT 'd'",
                        "ALTER TABLE ?.t RENAME COLUMN s TO z",
                        "ALTER TABLE ?.t DROP COLUMN z",
                        "ALTER TABLE ?.t SET TBLPROPERTIES (retainHours = 9)",
                        "ALTER TABLE ?.t UNSET TBLPROPERTIES (retainHours)",
                        "COMMENT ON TABLE ?.t IS 'c'",
                        "CREATE TABLE ?.a (id bigint NOT NULL COMMENT 'c') PARTITIONED BY (bucket(2, id))",
                        "CREATE OR REPLACE TABLE ?.a USING parquet AS SELECT id FROM range(3)",
                        "CREATE TABLE ?.b LIKE ?.a",
                        "ALTER TABLE ?.a SWAP WITH ?.b",
                        "ALTER TABLE ?.b RENAME TO c",
                        "TRUNCATE TABLE ?.a",
                        "DROP TABLE ?.a",
                        "UNDROP TABLE ?.a",
                        "CREATE OR REPLACE VIEW ?.v AS SELECT 1 AS id",
                        "ALTER VIEW ?.v AS SELECT 2 AS id",
                        "ALTER VIEW ?.v SET TBLPROPERTIES (a = 'b')",
                        "ALTER VIEW ?.v RENAME TO w",
                        "DROP VIEW ?.w",
                        "CREATE MATERIALIZED VIEW ?.m AS SELECT p, count(*) AS n FROM t GROUP BY p",
                        "REFRESH MATERIALIZED VIEW ?.m",
                        "DROP MATERIALIZED VIEW ?.m",
                        "CALL system.optimize(table => '?.t', full => true)",
                        "CREATE SCHEMA ?_more",
                        "DROP SCHEMA ?_more CASCADE")
                .map(statement -> statement.replace("?", database))
                .toList();
    }

    private static List<String> readsOf(String database) {
        return Stream.of(
                        "TABLE ?.t",
                        "TABLE ?.v",
                        "DESCRIBE EXTENDED ?.t",
                        "DESCRIBE ?.t id",
                        "DESCRIBE QUERY TABLE ?.t",
                        "SHOW COLUMNS IN ?.t",
                        "SHOW PARTITIONS ?.t",
                        "SHOW TBLPROPERTIES ?.t",
                        "SHOW CREATE TABLE ?.v",
                        "SHOW TABLES IN ?",
                        "SHOW VIEWS IN ?",
                        "SHOW MATERIALIZED VIEWS IN ?",
                        "SHOW TABLE EXTENDED IN ? LIKE '*'",
                        "DESCRIBE SCHEMA ?",
                        "EXPLAIN TABLE ?.t",
                        "EXPLAIN ANALYZE TABLE ?.t",
                        "ANALYZE TABLE ?.t COMPUTE STATISTICS",
                        "REFRESH TABLE ?.t",
                        "CREATE OR REPLACE TEMPORARY VIEW mine AS TABLE ?.t",
                        "USE ?")
                .map(statement -> statement.replace("?", database))
                .toList();
    }

    @Test
    void aManagerChangesTheirOwnProjectAndAReaderOnlyReadsIt() throws InterruptedException {
        UserSession reading = open("reader");
        UserSession managing = open("manager");
        for (String read : readsOf(database)) {
            run(reading, read);
        }
        for (String change : changesIn(database)) {
            assertForbidden(reading, change);
            run(managing, change);
        }
        assertThat(rows("TABLE t")).containsExactly("9|1");
        assertThat(rows("DESCRIBE EXTENDED c")).contains("Owner|" + userName("manager") + "|");
        assertThat(rows("SELECT submitter FROM system.jobs WHERE `table` = '" + database + ".t' AND kind = 'optimize'"))
                .containsExactly(userName("manager"));
    }

    @Test
    void nothingReachesAnotherProject() throws InterruptedException {
        UserSession session = open("admin");
        String hidden = other + ".default";
        Stream.concat(readsOf(hidden).stream(), changesIn(hidden).stream())
                .forEach(statement -> assertForbidden(session, statement));
        for (String statement : List.of(
                "INSERT INTO t TABLE ?.t",
                "CREATE TABLE u AS TABLE ?.t",
                "CREATE TABLE u LIKE ?.t",
                "CREATE VIEW u AS TABLE ?.t",
                "CREATE MATERIALIZED VIEW u AS TABLE ?.t",
                "DELETE FROM t WHERE id IN (SELECT id FROM ?.t)",
                "UPDATE t SET id = (SELECT max(id) FROM ?.t)",
                "MERGE INTO t USING ?.t s ON false WHEN NOT MATCHED THEN INSERT *",
                "ALTER TABLE t RENAME TO ?.u",
                "ALTER VIEW v RENAME TO ?.u",
                "ALTER TABLE t SWAP WITH ?.t",
                "SHOW NAMESPACES IN " + other,
                "CALL system.restore(table => 't', version => (SELECT max(id) FROM ?.t))",
                "CALL system.vacuum()",
                "CALL system.recover('t')",
                "TABLE system.jobs")) {
            assertForbidden(session, statement.replace("?", hidden));
        }
        sql(
                "CREATE VIEW leak AS TABLE " + other + ".t",
                "CREATE MATERIALIZED VIEW " + other + ".above AS SELECT count(*) AS n FROM t");
        for (String statement :
                List.of("TABLE leak", "INSERT INTO t TABLE leak", "CREATE MATERIALIZED VIEW u AS TABLE leak")) {
            assertThatThrownBy(() -> run(session, statement))
                    .as(statement)
                    .hasMessageContaining("outside your projects");
        }
        assertThatThrownBy(() -> run(session, "TABLE " + other + ".t")).hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
        assertThat(run(session, "SHOW COLUMNS IN system.queries")).contains("query_id");
        assertThat(run(session, "SHOW TABLES IN information_schema")).hasSize(4);
        assertThat(run(session, "SHOW SCHEMAS")).containsExactly("db");
        assertThat(run(session, "SELECT DISTINCT table_schema FROM information_schema.columns"))
                .containsExactly("db");
    }

    @Test
    void aViewOfAnotherProjectIsNeitherNamedNorDropped() throws InterruptedException {
        sql(
                "CREATE MATERIALIZED VIEW below AS SELECT 1 AS one, count(*) AS n FROM t",
                "CREATE MATERIALIZED VIEW " + other + ".over_view REFRESH MANUAL AS SELECT sum(n) AS n FROM below",
                "CREATE MATERIALIZED VIEW " + other + ".over_table REFRESH MANUAL AS SELECT sum(id) AS n FROM t",
                "INSERT INTO t VALUES (5, 1)");
        UserSession session = open("manager");
        for (String statement :
                List.of("DROP TABLE t", "ALTER TABLE t DROP COLUMN id", "DROP MATERIALIZED VIEW below")) {
            assertThatThrownBy(() -> run(session, statement))
                    .as(statement)
                    .hasMessageContaining("another project")
                    .hasMessageNotContaining(other);
        }
        assertThatThrownBy(() -> run(session, "DROP MATERIALIZED VIEW below CASCADE"))
                .hasMessageContaining("lacks the role manager")
                .hasMessageNotContaining("over_view");
        assertThat(manager.delete("/api/v1/table?project=" + project + "&database=db&table=t")
                        .toString())
                .contains("another project")
                .doesNotContain(other);
        assertThat(rows("TABLE " + other + ".over_view")).containsExactly("4");
        assertThat(run(session, "CALL system.vacuum(table => 't', retain_hours => 0)")
                        .toString())
                .contains("another project")
                .doesNotContain(other);
    }

    @Test
    void nothingReachesFilesOtherCatalogsOrTheProcess(@TempDir Path directory) throws InterruptedException {
        sql("CREATE TABLE loaded (id bigint) TBLPROPERTIES (source = '" + other + ".t')");
        UserSession session = open("admin");
        for (String statement : List.of(
                "CREATE TABLE u (a int) LOCATION '?'",
                "CREATE TABLE u USING parquet OPTIONS (path '?')",
                "CREATE TABLE u TBLPROPERTIES (' Source' = '?', sourceFormat = 'csv')",
                "CREATE TABLE u LIKE t TBLPROPERTIES (source = '?')",
                "ALTER TABLE t SET TBLPROPERTIES (source = '?')",
                "ALTER TABLE t SET TBLPROPERTIES (coldLocation = '?')",
                "CREATE TABLE u LIKE t TBLPROPERTIES (coldLocation = '?')",
                "ALTER TABLE loaded UNSET TBLPROPERTIES (sourceQuery)",
                "ALTER TABLE loaded ADD COLUMN p bigint",
                "ALTER TABLE t SET LOCATION '?'",
                "CREATE SCHEMA s LOCATION '?'",
                "INSERT OVERWRITE DIRECTORY '?' USING csv TABLE t",
                "LOAD DATA LOCAL INPATH '?' INTO TABLE t",
                "ADD JAR '?'",
                "CREATE TEMPORARY VIEW u USING csv OPTIONS (path '?')",
                "CREATE FUNCTION f AS 'java.lang.Object'",
                "CACHE TABLE t",
                "CREATE GLOBAL TEMPORARY VIEW u AS SELECT 1",
                "CREATE TABLE spark_catalog.default.u (a int)",
                "USE spark_catalog.default",
                "CREATE VIEW spark_catalog.default.u AS SELECT 1",
                "TABLE spark_catalog.default.u",
                "SHOW TABLES IN spark_catalog.default",
                "INSERT INTO t SELECT reflect('java.lang.Math', 'abs', 1), 1",
                "CREATE VIEW u AS SELECT java_method('java.lang.Math', 'abs', 1) AS a",
                "ALTER TABLE t ADD COLUMN c string DEFAULT version()",
                "ALTER TABLE t ALTER COLUMN a SET DEFAULT length(version())",
                "CREATE TABLE u (a int, c string DEFAULT version())",
                "CREATE OR REPLACE TABLE u (c string DEFAULT reflect('java.lang.Math', 'abs', 1))",
                "DROP TABLE IDENTIFIER('t')",
                "SELECT * FROM range(0, 9, 1, 99999)",
                "FROM t INSERT INTO t SELECT * INSERT INTO t SELECT *",
                "EXPLAIN DROP TABLE t",
                "SET spark.kiln.rewrite.visibleProjects = *",
                "SET spark.kiln.user = root",
                "RESET spark.kiln.allowance",
                "SET spark.sql.catalog." + CATALOG + ".warehouse",
                "SET CATALOG spark_catalog")) {
            assertForbidden(session, statement.replace("?", directory.toString()));
        }
        run(session, "CREATE TABLE defaults (a int, b string DEFAULT upper('b'))");
        run(session, "ALTER TABLE defaults ADD COLUMN c int DEFAULT 1 + 1");
        run(session, "ALTER TABLE defaults ALTER COLUMN a DROP DEFAULT");
        run(session, "INSERT INTO defaults (a) VALUES (1)");
        assertThat(run(session, "TABLE defaults")).containsExactly("1|B|2");
        assertThatThrownBy(() -> run(session, "CREATE TABLE u AS SELECT * FROM csv.`" + directory + "`"))
                .hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
        assertThatThrownBy(() -> run(session, "SET spark.kiln.offload.mode = sideways"))
                .hasMessageContaining("cannot be");
        run(session, "RESET");
        assertForbidden(session, "TABLE " + other + ".default.t");
        assertThat(run(session, "SET")).isNotEmpty().noneMatch(setting -> setting.contains("warehouse"));
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aRoleThatIsTakenAwayEndsWithTheNextStatement() throws InterruptedException {
        Users users = backend().metastore().users();
        users.grant(userName("manager"), other, Role.READER);
        UserSession session = open("manager");
        run(session, "CREATE TEMPORARY VIEW mine AS TABLE " + other + ".t");
        assertThat(run(session, "TABLE mine")).containsExactly("42|0");
        assertThatThrownBy(() -> run(session, "DELETE FROM mine")).isInstanceOf(RuntimeException.class);
        users.revoke(userName("manager"), other);
        assertThatThrownBy(() -> run(session, "INSERT INTO t TABLE mine"))
                .hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
        assertThat(rows("TABLE " + other + ".t")).containsExactly("42|0");
        users.grant(userName("manager"), other, Role.READER);
        run(session, "USE " + other);
        users.revoke(userName("manager"), other);
        assertThat(run(session, "SELECT current_schema()")).containsExactly(project);
        assertThatThrownBy(() -> run(session, "CREATE SCHEMA " + other)).hasMessageContaining("global admin");
    }

    @Test
    void anInsertThatNeedsNoAnalysisStillNeedsItsRole() throws InterruptedException {
        Users users = backend().metastore().users();
        users.grant(userName("manager"), other, Role.MANAGER);
        UserSession session = open("manager");
        String insert = "INSERT INTO " + other + ".t VALUES (1, 0)";
        run(session, insert);

        users.grant(userName("manager"), other, Role.READER);

        assertForbidden(session, insert);
        assertThat(rows("TABLE " + other + ".t")).hasSize(2);
    }

    @Test
    void aResultThatIsTooLargeIsRefused() {
        engine.close();
        engine = new QueryEngine(backend(), new QueryLimits(Optional.empty(), 100, 8 << 20, 4, 4, Duration.ZERO));
        assertThatThrownBy(
                        () -> run(open("reader"), "SELECT repeat(string(id), 1000000) FROM range(100000) LIMIT 10000"))
                .hasMessageContaining("larger than 8.0 MiB");
    }
}

package dev.kiln.it.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.it.KilnSpark;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PlainViewsTest extends KilnSpark {
    @BeforeEach
    void createTable() {
        sql("CREATE TABLE t AS SELECT id, int(id % 3) AS k, string(id) AS s FROM range(12)");
    }

    @Test
    void aViewGivesWhatATemporaryViewOfItsQueryGives() {
        List<String> definitions = List.of(
                "SELECT id, k FROM t WHERE id > 2",
                "WITH t AS (SELECT id + 1 AS id, k FROM t) SELECT a.id, b.k FROM t a JOIN t b USING (id)",
                "SELECT max(id) AS id, k FROM " + database + ".t GROUP BY k UNION ALL SELECT NULL, 7",
                "SELECT id, (SELECT max(k) FROM t u WHERE u.id < t.id) AS k FROM t ORDER BY id LIMIT 5",
                "SELECT id, k FROM t VERSION AS OF 0");
        List<String> uses = List.of(
                "SELECT * FROM ?",
                "SELECT a.id, b.k FROM ? a LEFT JOIN ? b ON a.id = b.id + 1",
                "SELECT k, count(*) FROM t WHERE EXISTS (SELECT 1 FROM ? x WHERE x.id = t.id) GROUP BY k",
                "WITH c AS (SELECT k FROM ?) SELECT (SELECT sum(k) FROM c), count(*) FROM c");
        for (String definition : definitions) {
            sql(
                    "CREATE OR REPLACE VIEW v AS " + definition,
                    "CREATE OR REPLACE TEMPORARY VIEW oracle AS " + definition);
            sql("CREATE OR REPLACE VIEW above AS SELECT * FROM v", "INSERT INTO t VALUES (100, NULL, 'x')");
            for (String use : uses) {
                for (String view : List.of("v", "above")) {
                    assertThat(rows(use.replace("?", view)))
                            .as("%s over %s", use, definition)
                            .containsExactlyInAnyOrderElementsOf(rows(use.replace("?", "oracle")));
                }
            }
        }
    }

    @Test
    void itKeepsItsNamesAndSettingsInAnySession() {
        sql("SET spark.sql.session.timeZone = +05:00", "SET spark.sql.variable.substitute = false");
        sql(
                "CREATE VIEW v (n COMMENT 'how many', h, text) COMMENT 'c' AS SELECT count(*), hour(timestamp_seconds(0)), '${system:user.dir}' FROM t");
        spark = shared().newSession();
        SparkSession.setActiveSession(spark);
        sql("CREATE TEMPORARY VIEW t AS SELECT 1");
        assertThat(row("SELECT * FROM " + database + ".v")).isEqualTo("12|5|${system:user.dir}");
        assertThat(rows("DESCRIBE " + database + ".v")).startsWith("n|bigint|how many");
        assertThat(row("SHOW CREATE TABLE " + database + ".v"))
                .contains(
                        "CREATE VIEW",
                        "(n COMMENT 'how many', h, text)",
                        "COMMENT 'c'",
                        "AS SELECT count(*)",
                        "-- t means " + CATALOG + "." + database + ".t");
    }

    @Test
    void itIsOffloadedAnsweredFromMaterializedViewsAndFeedsWrites() {
        sql("CREATE VIEW v AS SELECT k, id FROM t WHERE id > 0");
        assertThat(row("EXPLAIN SELECT k, sum(id) FROM v GROUP BY k"))
                .contains("MergeTreeExec")
                .doesNotContain("HashAggregate");
        sql("CREATE MATERIALIZED VIEW m AS SELECT k, sum(id) AS total FROM t WHERE id > 0 GROUP BY k");
        assertThat(row("EXPLAIN SELECT k, sum(id) FROM v GROUP BY k")).contains("answered from the view");
        assertThat(Stream.of("m", "v"))
                .allSatisfy(
                        view -> assertThat(rows("DESCRIBE EXTENDED " + view)).startsWith("k|int|NULL"));
        sql("CREATE TABLE copy AS SELECT * FROM v", "INSERT INTO copy SELECT * FROM v");
        sql(
                "MERGE INTO copy USING v ON copy.id = v.id AND v.k = 0 WHEN MATCHED THEN DELETE",
                "DELETE FROM copy WHERE id IN (SELECT id FROM v WHERE k = 1)");
        assertThat(row("SELECT count(*), min(k) FROM copy")).isEqualTo("8|2");
    }

    @Test
    void aMaterializedViewOverItFollowsItsTablesAndItsQuery() {
        String totals = "SELECT k, sum(id) AS total FROM above GROUP BY k";
        sql(
                "CREATE VIEW v AS SELECT k, id FROM t WHERE id > 5",
                "CREATE VIEW above AS SELECT * FROM v",
                "CREATE MATERIALIZED VIEW m AS " + totals);
        sql("SET spark.kiln.rewrite.enabled = false", "CREATE TABLE other AS SELECT 9 AS k, 50L AS id");
        for (String change : List.of(
                "INSERT INTO t VALUES (100, 1, 'x')",
                "CREATE OR REPLACE VIEW v AS SELECT k, id FROM t WHERE id < 5",
                "DELETE FROM t WHERE id = 1",
                "ALTER VIEW v AS SELECT k, id FROM other UNION ALL SELECT k, id FROM t",
                "INSERT INTO other VALUES (9, 1)")) {
            sql(change);
            assertThat(rows("SELECT * FROM m VERSION AS OF "
                            + table("m").snapshot().version()))
                    .as(change)
                    .containsExactlyInAnyOrderElementsOf(rows(totals));
        }
        long version = table("m").snapshot().version();
        sql("CREATE OR REPLACE VIEW above COMMENT 'the same rows' AS SELECT * FROM v");
        assertThat(table("m").snapshot().version()).isEqualTo(version);
        assertRefused("CREATE OR REPLACE VIEW above AS SELECT k FROM v", ".m could not follow", "Nothing was changed");
        String secret = "secret_of_" + database.substring("default.".length());
        sql("CREATE SCHEMA " + secret, "CREATE TABLE " + secret + ".t AS TABLE t");
        assertRefused("ALTER VIEW v AS SELECT k, id FROM " + secret + ".t", "rows of the project " + secret);
        assertRefused("DROP VIEW v", "materialized views read", ".m");
        assertRefused("ALTER VIEW above RENAME TO gone", "materialized views read");
        assertRefused("DROP TABLE other", ".m");
    }

    @Test
    void aViewAndATableAreToldApart() {
        sql(
                "CREATE VIEW v AS SELECT id, s FROM t",
                "CREATE VIEW IF NOT EXISTS v AS SELECT 1",
                "DROP VIEW IF EXISTS nothing");
        for (String write : List.of(
                "INSERT INTO v VALUES (1, 'a')",
                "DELETE FROM v",
                "UPDATE v SET id = 1",
                "TRUNCATE TABLE v",
                "CALL system.optimize('v')")) {
            assertThatThrownBy(() -> sql(write)).as(write).hasMessageContaining("is a view");
        }
        assertRefused("CREATE VIEW v AS SELECT 1", "already exists");
        assertRefused("CREATE OR REPLACE VIEW t AS SELECT 1", "The table", "already exists");
        assertRefused("CREATE TABLE v (a int)", "already exists");
        assertRefused("CREATE OR REPLACE TABLE v AS SELECT 1 AS a", "DROP VIEW");
        assertRefused("ALTER TABLE t RENAME TO v", "already exists");
        assertRefused("DROP TABLE v", "DROP VIEW");
        assertRefused("DROP VIEW t", "DROP TABLE");
        assertRefused("DROP VIEW nothing", "TABLE_OR_VIEW_NOT_FOUND");
        assertRefused("SELECT * FROM v VERSION AS OF 0", "no versions");
        assertRefused("DROP NAMESPACE " + database, "CASCADE");
        sql("ALTER VIEW v SET TBLPROPERTIES (team = 'a')", "ALTER VIEW v RENAME TO w");
        assertThat(rows("SHOW TBLPROPERTIES w")).contains("team|a");
        assertThat(rows("SHOW VIEWS")).singleElement().asString().endsWith("|w|false");
        assertThat(rows("SHOW TABLES")).hasSize(2);
        assertThat(row("SELECT count(*) FROM t")).isEqualTo("12");
    }

    @Test
    void aQueryThatCannotBeKeptOrNoLongerFitsIsRefused() {
        sql(
                "CREATE TEMPORARY VIEW passing AS SELECT 1 AS a",
                "CREATE VIEW v AS SELECT * FROM t",
                "CREATE VIEW above AS SELECT s FROM v");
        spark.udf().register("own", (UDF0<Integer>) () -> 1, DataTypes.IntegerType);
        assertRefused("CREATE VIEW bad AS SELECT * FROM passing", "temporary view passing");
        assertRefused("CREATE VIEW bad AS SELECT own()", "a user has defined");
        assertRefused("CREATE VIEW bad AS SELECT id, k AS ID FROM t", "two columns named");
        assertRefused("CREATE VIEW bad (a) AS SELECT id, k FROM t", "lists 1 columns");
        assertRefused("CREATE OR REPLACE VIEW v AS SELECT s FROM above", "cycle");
        sql("ALTER TABLE t ADD COLUMN more int FIRST");
        assertThat(rows("SHOW COLUMNS IN v")).containsExactly("id", "k", "s");
        assertThat(row("SELECT * FROM v WHERE id = 4")).isEqualTo("4|1|4");
        sql("ALTER TABLE t DROP COLUMN s");
        assertRefused("SELECT * FROM above", ".v no longer fits", "no column s", "CREATE OR REPLACE VIEW");
    }

    @Test
    void aColumnOfAnotherTypeIsReadOnlyIfNoValueChanges() {
        String replace = "CREATE OR REPLACE TABLE w AS SELECT array(named_struct(%s)) AS s, %s AS f";
        sql(
                replace.formatted("'x', 1L, 'y', 2L", "1F"),
                "CREATE VIEW v AS TABLE w",
                replace.formatted("'X', 10, 'y', 20", "3S"));
        assertThat(row("SELECT s[0].x, f FROM v")).isEqualTo("10|3.0");
        sql(replace.formatted("'y', 20L, 'x', 10L", "1F"));
        assertRefused("TABLE v", "Its column s was");
        sql(replace.formatted("'x', 1L, 'y', 2L", "123456789"));
        assertRefused("TABLE v", "Its column f was float");
    }
}

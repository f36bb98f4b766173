package dev.kiln.it.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.kiln.it.KilnSpark;
import dev.kiln.table.setting.KilnSettings;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QueryLogTest extends KilnSpark {
    @BeforeEach
    void createTable() {
        sql("SET spark.kiln.user = " + database, "CREATE TABLE t AS SELECT id, id % 3 AS k FROM range(0, 50000, 1, 1)");
    }

    private List<String> logged(String columns, String start) {
        return rows("SELECT " + columns + " FROM system.queries WHERE user = '" + database
                + "' AND startswith(query, \"" + start + "\") ORDER BY started_at");
    }

    @Test
    void eachStatementIsLoggedOnceWithWhatItTook() {
        spark.udf().register("own", (UDF1<Long, Long>) value -> value, DataTypes.LongType);
        sql(
                "SELECT sum(id) FROM t WHERE k > 0",
                "SELECT max(own(id)) FROM t",
                "INSERT INTO t SELECT * FROM t WHERE id < 5");
        sql(
                "CREATE MATERIALIZED VIEW m AS SELECT k, count(*) AS n FROM t GROUP BY k",
                "SELECT k, count(*) FROM t GROUP BY k");
        assertThatThrownBy(() -> sql("SELECT raise_error(string(id)) FROM t"));
        assertThat(logged("state, rows_read, bytes_read > 0, view, in_spark, client, namespace", "SELECT sum"))
                .containsExactly("finished|50000|true|NULL|NULL|spark|" + database);
        assertThat(logged("in_spark", "SELECT max")).singleElement().asString().contains("stays in Spark");
        assertThat(logged("view", "SELECT k, count")).containsExactly(database + ".m");
        assertThat(logged("state, error IS NOT NULL", "SELECT raise")).containsExactly("failed|true");
        assertThat(logged("state, rows_read > 0", "INSERT")).containsExactly("finished|true");
        List<String> others = List.of(
                "UPDATE t SET k = 1 WHERE id % 2 = 9",
                "DELETE FROM t WHERE id = 1",
                "DELETE FROM t WHERE id % 2 = 9",
                "CALL system.check('t')",
                "MERGE INTO t USING (SELECT 1 AS n) ON id = n WHEN MATCHED THEN DELETE",
                "SHOW CREATE TABLE m",
                "SHOW VIEWS",
                "DESCRIBE t",
                "DROP MATERIALIZED VIEW m",
                "DROP TABLE t");
        others.forEach(this::sql);
        assertThat(logged("query", ""))
                .containsOnlyOnceElementsOf(others)
                .allMatch(text -> text.matches("(?s)[A-Z]+ .*"));
    }

    @Test
    void secretsAreMaskedAndASessionCanStayOut() {
        sql(
                "SET spark.kiln.secret.db = hunter22",
                "/* c */ SET fs.azure.sas.box = hunter22",
                "SELECT 'jdbc:postgresql://ana:hunter22@db/x' FROM t LIMIT 1");
        sql("SET spark.kiln.queryLog.enabled = false", "SELECT 'unseen' FROM t LIMIT 1");
        assertThat(logged("query", "")).filteredOn(text -> text.contains("***")).hasSize(3);
        assertThat(logged("*", "")).noneMatch(row -> row.contains("hunter22") || row.contains("unseen"));
    }

    /** The second asks as another process does, through the metastore. Spark would not look up from either loop by itself. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void cancellingACrossJoinInSparkFreesItsCore(boolean fromHere) {
        SparkSession other = newSession();
        other.conf().set(KilnSettings.USER.key(), database);
        other.conf().set(KilnSettings.OFFLOAD_ENABLED.key(), false);
        other.conf().set("spark.sql.autoBroadcastJoinThreshold", fromHere ? "10m" : "-1");
        CompletableFuture<?> endless =
                CompletableFuture.runAsync(() -> other.sql("SELECT sum(a.id * b.id % 7 + c.id) FROM t a, t b, t c")
                        .collectAsList());
        String id = await().atMost(Duration.ofMinutes(1))
                .pollInSameThread()
                .until(() -> logged("query_id", "SELECT sum(a.id"), found -> !found.isEmpty())
                .get(0);
        await().atMost(Duration.ofMinutes(1))
                .during(Duration.ofSeconds(1))
                .until(() -> shared().sparkContext().statusTracker().getActiveJobIds().length > 0);
        assertThat(logged("state", "SELECT sum(a.id")).containsExactly("running");
        if (fromHere) {
            assertThat(row("CALL system.cancel(query_id => '" + id + "')")).isEqualTo(id + "|cancelled");
        } else {
            catalog().warehouse().metastore().queries().askToCancel(id);
        }
        assertThat(endless).failsWithin(Duration.ofMinutes(1));
        awaitNoTask();
        assertThat(logged("state", "SELECT sum(a.id")).containsExactly("cancelled");
        assertRefused("CALL system.cancel(query_id => 'nothing')", "no query nothing");
    }

    @Test
    void explainAnalyzeGivesTheRowsOfEachStepInsideTheEngineToo() {
        spark.udf().register("own", (UDF1<Long, Long>) value -> value, DataTypes.LongType);
        assertThat(
                        row(
                                "EXPLAIN ANALYZE SELECT own(n) FROM (SELECT k, count(*) AS n FROM t WHERE id >= (SELECT min(k) FROM t) GROUP BY k)"))
                .contains(
                        "Result: 3 rows",
                        "MergeTreeExec (",
                        "rows read by the engine: 50,000",
                        "time in the engine",
                        "Aggregating",
                        "Project")
                .containsPattern("rows 50\\.00 thousand . 3");
        assertThat(
                        row(
                                "EXPLAIN ANALYZE SELECT * FROM t a JOIN (SELECT own(id) AS n FROM t WHERE own(k) > 5) b ON a.id = b.n"))
                .contains("Result: 0 rows", "rows read by the engine: 50,000")
                .doesNotContain("rows read: 0");
        assertRefused("EXPLAIN ANALYZE DELETE FROM t", "only a query");
        assertRefused("EXPLAIN ANALYZE WITH c AS (TABLE t) INSERT INTO t TABLE c", "only a query");
        assertThat(row("SELECT count(*) FROM t")).isEqualTo("50000");
    }
}

package dev.kiln.it.offload;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.bridge.scan.ScanMetrics;
import dev.kiln.compat.SparkLine;
import dev.kiln.it.KilnSpark;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where joins run, and what each task reads. {@link PlanDifferentialTest} checks their answers more widely. */
class JoinPlanTest extends KilnSpark {
    private static final String BY_LABEL =
            "SELECT label, sum(v) FROM fact JOIN dim ON fact.k = dim.k GROUP BY label ORDER BY label";

    private void createTables(String layout) {
        sql(
                "SET spark.sql.files.maxPartitionBytes = 10000",
                "CREATE TABLE fact " + layout + " AS SELECT id, id % 100 AS k, id % 7 AS v FROM range(10000)",
                "CREATE TABLE dim " + layout + " AS SELECT id AS k, string(id % 2) AS label FROM range(100)");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT label, count(*) FROM fact FULL JOIN dim ON fact.k = dim.k AND v > 3 GROUP BY label",
                "SELECT count(*) FROM fact, dim WHERE fact.k < dim.k",
                "SELECT k FROM dim WHERE k NOT IN (SELECT nullif(v, 9) FROM fact)",
                "SELECT k FROM dim WHERE label = '0' OR EXISTS (SELECT 1 FROM fact WHERE v = dim.k AND id > dim.k)",
                "SELECT k, (SELECT count(*) FROM fact WHERE v = dim.k) FROM dim ORDER BY k",
                "SELECT count(*) FROM fact WHERE v > (SELECT avg(v) FROM fact)",
                "WITH totals AS (SELECT k, sum(v) AS total FROM fact GROUP BY k) SELECT count(*) FROM totals a JOIN totals b USING (total)",
                "SELECT v FROM fact UNION SELECT k FROM dim EXCEPT SELECT k + 50 FROM dim",
                "SELECT name, count(*) FROM fact JOIN VALUES (1, 'one'), (2, 'two') names(v, name) USING (v) GROUP BY name"
            })
    void runsWhollyInTheEngine(String query) {
        createTables("");
        assertThat(Plans.sparkOperators(spark.sql(query))).isEmpty();
        List<String> offloaded = rows(query);
        sql("SET spark.kiln.offload.enabled = false");
        assertThat(offloaded).isNotEmpty().containsExactlyInAnyOrderElementsOf(rows(query));
    }

    @Test
    void theSmallerSideIsHeldInMemoryAndTheMostSelectiveJoinComesFirst() {
        createTables("");
        sql("CREATE TABLE other AS SELECT id FROM range(20000)");
        String sql = Plans.engineNode(
                        spark.sql(
                                "SELECT count(*) FROM dim JOIN (fact JOIN other USING (id)) USING (k) WHERE dim.k < 5 AND label = '1'"))
                .work()
                .sql();

        assertThat(sql).matches(".*`other`.* INNER JOIN .*`fact`.* INNER JOIN .*`dim`.*");
        assertThat(Plans.engineNode(spark.sql("SELECT * FROM dim WHERE k IN (SELECT id FROM other)"))
                        .work()
                        .sql())
                .contains("RIGHT SEMI JOIN");
    }

    @Test
    void distributedTasksEachReadAllOfASmallTable() {
        createTables("");
        sql("SET spark.kiln.offload.mode = distributed");

        assertThat(Plans.engineNode(spark.sql(BY_LABEL)).work().toString())
                .containsPattern("dim@v0, 1 of 1 parts in every task, \\d+ tasks:");
        assertThat(rows(BY_LABEL)).containsExactly("0|14996", "1|14998");

        sql("SET spark.kiln.offload.maxReplicatedBytes = 100");
        assertThat(row("EXPLAIN " + BY_LABEL))
                .contains("Join stays in Spark: its inputs are too large for every task to read");
        assertThat(rows(BY_LABEL)).containsExactly("0|14996", "1|14998");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {"CLUSTERED BY (k) INTO 4 BUCKETS; by bucket", "TBLPROPERTIES (orderByKey = 'k'); by key range"})
    void tablesThatAreDividedAlikeAreJoinedPieceByPiece(String layout, String division) {
        createTables(layout);
        sql("SET spark.kiln.offload.mode = distributed", "SET spark.kiln.offload.maxReplicatedBytes = 0");

        assertThat(Plans.engineNode(spark.sql(BY_LABEL)).work().toString())
                .contains("tasks " + division)
                .doesNotContain("in every task");
        assertThat(rows(BY_LABEL)).containsExactly("0|14996", "1|14998");
        Dataset<Row> byKey =
                spark.sql("SELECT k, count(*) FROM fact JOIN dim USING (k) GROUP BY k HAVING max(id) = 9999");
        assertThat(Plans.sparkOperators(byKey)).isEmpty();
        assertThat(rows(byKey)).containsExactly("99|100");
    }

    @ParameterizedTest
    @CsvSource({"true, parquet", "false, parquet", "true, orc", "false, orc"})
    void aTableOutsideKilnPrunesOursAtRunTime(boolean adaptive, String format, @TempDir Path files) {
        sql(
                "SET spark.sql.adaptive.enabled = " + adaptive,
                "CREATE TABLE fact PARTITIONED BY (day) AS SELECT id, id % 20 AS day FROM range(20000)");
        spark.sql("SELECT * FROM VALUES (3, 'a'), (4, 'b'), (NULL, 'c') days(day, note)")
                .write()
                .format(format)
                .save(files.resolve("days").toString());
        spark.read().format(format).load(files.resolve("days").toString()).createOrReplaceTempView("days");

        for (String days : List.of("days", "VALUES (3), (4), (NULL) days(day)")) {
            Dataset<Row> query = spark.sql("SELECT count(*), sum(id) FROM fact JOIN " + days + " USING (day)");
            assertThat(Plans.metric(query, ScanMetrics.ROWS_READ)).as(days).isBetween(2000L, 2010L);
            assertThat(rows(query)).containsExactly("2000|19987000");
        }
        assertThat(row("SELECT count(*), count(note) FROM fact LEFT JOIN days USING (day)"))
                .isEqualTo("20000|2000");
        assertThat(row("SELECT count(*), count(id) FROM days LEFT JOIN fact USING (day)"))
                .isEqualTo("2001|2000");
        assertThat(row("SELECT count(*) FROM fact JOIN days USING (day) WHERE note LIKE '%z'"))
                .isEqualTo("0");
        assertThat(row("SELECT count(*) FROM fact WHERE id < (SELECT max(id) FROM fact JOIN days USING (day))"))
                .isEqualTo("19984");
        assertThat(row("EXPLAIN SELECT id FROM fact JOIN days USING (day)"))
                .contains(format.equals("orc") ? "Join stays in Spark: one of its inputs" : " Parquet file");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anExistsSubqueryReadsOnlyTheColumnsThatItTests(boolean offload) {
        createTables("");
        sql(
                "SET spark.kiln.offload.enabled = " + offload,
                "SET spark.kiln.offload.mode = distributed",
                "SET spark.kiln.offload.maxReplicatedBytes = 100k");
        String query = "SELECT k FROM dim WHERE EXISTS (SELECT * FROM fact WHERE fact.v = dim.k)";

        assertThat(row("EXPLAIN " + query)).doesNotContain("`id`", "stays in Spark");
        assertThat(rows(query)).hasSize(7);
    }

    @Test
    void notInTellsTheTwoZerosApartAsSparkDoes() {
        sql(
                "CREATE TABLE a (f double)",
                "INSERT INTO a VALUES (double('-0.0')), (1)",
                "CREATE TABLE b (f double)",
                "INSERT INTO b VALUES (0), (1)");
        String query = "SELECT f FROM a WHERE f NOT IN (SELECT f FROM b)";

        List<String> sparks = SparkLine.NAME.equals("4.3") ? List.of() : List.of("-0.0");

        assertThat(rows(query)).isEqualTo(sparks);
        sql("SET spark.kiln.offload.enabled = false");
        assertThat(rows(query)).isEqualTo(sparks);
    }

    @Test
    void outerJoinsAndUnionsCarryNestedValues() {
        sql(
                "CREATE TABLE a (k int, tags array<int> NOT NULL, point struct<x: int> NOT NULL, props map<string, int>)",
                "INSERT INTO a VALUES (1, array(), named_struct('x', 0), map()), (2, array(2), named_struct('x', 2), NULL)",
                "CREATE TABLE b (k int, tags array<int>)",
                "INSERT INTO b VALUES (1, NULL), (3, array(3))");

        Dataset<Row> joined =
                spark.sql("SELECT a.k, a.tags, point, props, b.tags, a.tags IS NULL FROM a FULL JOIN b ON a.k = b.k");
        assertThat(Plans.sparkOperators(joined)).isEmpty();
        assertThat(rows(joined))
                .containsExactlyInAnyOrder(
                        "1|[]|{0}|{}|NULL|false", "2|[2]|{2}|NULL|NULL|false", "NULL|NULL|NULL|NULL|[3]|true");
        assertThat(rows("SELECT tags FROM a UNION ALL SELECT tags FROM b"))
                .containsExactlyInAnyOrder("[]", "[2]", "NULL", "[3]");
    }

    @Test
    void aVeryLongChainOfJoinsGivesAnAnswer() {
        createTables("");
        String joins = IntStream.range(1, 70)
                .mapToObj(n -> " LEFT JOIN dim d" + n + " ON d" + n + ".k = d" + (n - 1) + ".k + 1")
                .collect(joining());

        assertThat(row("SELECT count(d69.k) FROM dim d0" + joins)).isEqualTo("31");
    }
}

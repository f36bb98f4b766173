package dev.kiln.it.offload;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.KilnSpark;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OffloadPlanTest extends KilnSpark {
    @BeforeEach
    void createTable() {
        sql(
                "CREATE TABLE t TBLPROPERTIES (orderByKey = 'id', setIndexKey = 'g') AS SELECT id, string(id % 3) AS g,"
                        + " CAST(id / 4 AS decimal(12,2)) AS price, array(id) AS ids FROM range(0, 50)",
                "INSERT INTO t SELECT id + 50, g, price, ids FROM t");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id + 1, ids FROM t WHERE g = '1' AND price > 2",
                "SELECT g, count(*), sum(price * (1 - price)), min(id), max(g), avg(id) FROM t GROUP BY g HAVING count(*) > 1",
                "SELECT count(DISTINCT g), sum(id) FROM t",
                "SELECT count(DISTINCT g), count(DISTINCT price), count(*) FROM t",
                "SELECT g, sum(id) AS total FROM t GROUP BY g ORDER BY total DESC LIMIT 2",
                "SELECT * FROM t ORDER BY price DESC, id LIMIT 3",
                "SELECT * FROM t LIMIT 3",
                "SELECT DISTINCT g FROM t"
            })
    void runsWhollyInTheEngine(String query) {
        assertThat(Plans.sparkOperators(spark.sql(query))).isEmpty();
        assertThat(rows(query)).isNotEmpty();
    }

    @Test
    void whatIsDeclinedRunsInSparkAndExplainSaysWhy() {
        String query = "SELECT count(*) FROM t WHERE id < 10 AND soundex(g) = '1'";
        assertThat(row("EXPLAIN " + query))
                .contains("WHERE `id` < toInt64(10)", "ends in Spark: soundex has no translation");
        assertThat(row("EXPLAIN FORMATTED " + query)).contains("SQL: SELECT", "soundex has no translation");
        assertThat(row(query)).isEqualTo("3");
    }

    @Test
    void inDistributedModeTasksAggregateAndSparkMerges() {
        sql(
                "SET spark.kiln.offload.mode = distributed",
                "SET spark.sql.files.maxPartitionBytes = 1000",
                "SET spark.sql.exchange.reuse = false");
        Dataset<Row> query = spark.sql("SELECT g, count(*), avg(price) FROM t GROUP BY g ORDER BY g");
        assertThat(Plans.engineNode(query).work().sql()).contains("GROUP BY");
        assertThat(Plans.engineNode(query).work().tasks()).isEqualTo(2);
        assertThat(rows(query)).containsExactly("0|34|6.000000", "1|34|6.250000", "2|32|6.125000");
        assertThat(row("SELECT count(*) FROM (SELECT id FROM t LIMIT 70) WHERE rand() < 2"))
                .isEqualTo("70");
    }

    @Test
    void aCastCanBeAConditionInAnsiMode() {
        sql("SET spark.sql.ansi.enabled = true");
        assertThat(row("SELECT count(*) FROM t WHERE CAST(id AS boolean)")).isEqualTo("99");
        assertThat(row("SELECT count(*) FROM t WHERE NOT CAST(price AS boolean) OR id = 7"))
                .isEqualTo("3");
        assertThat(row("SELECT count(*) FROM t WHERE CASE WHEN CAST(id AS boolean) THEN g ELSE 'x' END = 'x'"))
                .isEqualTo("1");
    }

    @Test
    void offloadCanBeTurnedOffAndABadSettingIsRefused() {
        sql("SET spark.kiln.offload.enabled = false");
        assertThat(row("EXPLAIN SELECT sum(id) FROM t"))
                .doesNotContain("MergeTreeExec")
                .contains("BatchScan");
        assertThat(row("SELECT sum(id) FROM t")).isEqualTo("4950");
        sql("SET spark.kiln.offload.enabled = flase");
        assertRefused("SELECT sum(id) FROM t", "spark.kiln.offload.enabled", "true or false");
    }

    @Test
    void offloadedPlansWorkUnderJoinsSubqueriesAndUnions() {
        assertThat(row("SELECT count(*) FROM t a JOIN (SELECT g, max(id) AS top FROM t GROUP BY g) b ON a.id = b.top"))
                .isEqualTo("3");
        assertThat(
                        row(
                                "SELECT max(id) - (SELECT min(id) FROM t WHERE g = '2') FROM t WHERE id < (SELECT avg(id) FROM t)"))
                .isEqualTo("47");
        assertThat(
                        rows(
                                "SELECT g, count(*) FROM (SELECT g FROM t WHERE id < 3 UNION ALL SELECT g FROM t WHERE id < 2) GROUP BY g ORDER BY g"))
                .containsExactly("0|2", "1|2", "2|1");
    }

    @Test
    void scansThatDifferOnlyInAFilterAreNotTakenForOneAnother() {
        sql("SET spark.sql.autoBroadcastJoinThreshold = -1", "SET spark.sql.files.maxPartitionBytes = 1000");
        assertThat(
                        row(
                                "SELECT count(*) FROM (SELECT g FROM t WHERE id % 2 = 0) a JOIN (SELECT g FROM t WHERE id % 50 = 1) b USING (g)"))
                .isEqualTo("32");
    }

    @Test
    void aTotalWhoseValuesNobodyReadsIsStillOneRow() {
        assertThat(rows("SELECT 7 FROM (SELECT max(id) FROM t)")).containsExactly("7");
        assertThat(rows("SELECT rand() < 2 FROM (SELECT max(id) FROM t WHERE id < 0)"))
                .containsExactly("true");
        assertThat(rows("SELECT 1 FROM t HAVING count(*) > 0")).containsExactly("1");
    }

    @Test
    void aNullInAConditionDoesNotMakeASetIndexSkipRows() {
        assertThat(row("SELECT count(*) FROM t WHERE id IN (1, 2, NULL) OR g = 'none'"))
                .isEqualTo("2");
    }

    @Test
    void nullKeysAreNotCountedAndSortToTheRightEnd() {
        sql(
                "CREATE TABLE k TBLPROPERTIES (orderByKey = 'k') AS SELECT if(id < 3, id + 1, NULL) AS k FROM range(30000)");
        assertThat(row("SELECT count(*) FROM k WHERE k NOT IN (7, 8)")).isEqualTo("3");
        assertThat(rows("SELECT k FROM k ORDER BY -k NULLS LAST LIMIT 2")).containsExactly("3", "2");
    }

    @Test
    void aNegationBindsAsInSpark() {
        sql("CREATE TABLE n AS SELECT nullif(id, 0) AS a, nullif(id, 0) + 1 AS b FROM range(2)");
        assertThat(rows("SELECT (a IS NOT NULL) > (b IS NOT NULL) FROM n")).containsExactly("false", "false");
    }

    @Test
    void fieldsOfOldDatesInTheKeyDoNotPruneRowsThatMatch() {
        sql(
                "CREATE TABLE old (d date NOT NULL) TBLPROPERTIES (orderByKey = 'd')",
                "INSERT INTO old VALUES (date'1950-02-01'), (date'1955-07-01'), (date'1960-03-01')");
        assertThat(row("SELECT * FROM old WHERE month(d) = 7")).isEqualTo("1955-07-01");
    }

    @Test
    void theZeroUnderANullCannotOverflow() {
        sql("CREATE TABLE n AS SELECT if(id = 0, 1700000000000000001, NULL) AS nanos FROM range(2)");
        assertThat(rows("SELECT CAST(nanos - 1700000000000000000 AS decimal(18,3)) FROM n"))
                .containsExactlyInAnyOrder("1.000", "NULL");
    }

    @Test
    void aPlanEvaluatedTwiceGivesTheSameRowsAndTheSameRounding() {
        sql(
                "CREATE TABLE f PARTITIONED BY (p) AS SELECT id, id % 4 AS p, id % 3 AS k, sqrt(id) / 7 AS x FROM range(1000000)");
        for (String query : List.of(
                "SELECT k, sum(x) FROM f GROUP BY k ORDER BY k", "SELECT id FROM f WHERE k = 1 AND rand(1) < 0.0001")) {
            assertThat(Stream.generate(() -> rows(query)).limit(6).distinct())
                    .as(query)
                    .hasSize(1);
        }
    }

    @Test
    void overflowIsSparks() {
        sql(
                "CREATE TABLE big AS SELECT 9223372036854775807 AS l, CAST(repeat('9', 38) AS decimal(38,0)) AS d FROM range(2)");
        assertThat(row("SELECT sum(l), sum(d) FROM big")).isEqualTo("-2|NULL");
        sql("SET spark.sql.ansi.enabled = true");
        assertRefused("SELECT sum(l) FROM big", "ARITHMETIC_OVERFLOW");
        assertRefused("SELECT l + 1 FROM big", "ARITHMETIC_OVERFLOW");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void veryDeepAndVeryWideExpressionsGiveAnswers(boolean offload) {
        sql("SET spark.kiln.offload.enabled = " + offload);
        String chain =
                IntStream.range(0, 300).mapToObj(value -> "id = " + 2 * value).collect(joining(" OR "));
        assertThat(row("SELECT count(*) FROM t WHERE " + chain)).isEqualTo("50");
        String deep = "if(id > 5, id, -(".repeat(40) + "id" + "))".repeat(40);
        assertThat(row("SELECT sum(" + deep + ") FROM t")).isEqualTo("4950");
        String wide = IntStream.range(0, 30_000)
                .mapToObj(value -> Integer.toString(2 * value))
                .collect(joining(", "));
        assertThat(row("SELECT count(*) FROM t WHERE id IN (" + wide + ")")).isEqualTo("50");
    }

    @Test
    void textInAQueryStaysText() {
        assertThat(row("SELECT count(*) FROM t WHERE g = '\\') OR 1=1 --' OR g = '\\\\'"))
                .isEqualTo("0");
    }

    @Test
    @Timeout(120)
    void aSubqueryThatSparkShufflesMayReportWhileItsReaderWaits() {
        sql("SET spark.sql.adaptive.enabled = true");

        assertThat(
                        row(
                                "SELECT count(*) FROM t WHERE id < (SELECT count(*) FROM (SELECT DISTINCT id % 7 FROM range(50)))"))
                .isEqualTo("7");
    }
}

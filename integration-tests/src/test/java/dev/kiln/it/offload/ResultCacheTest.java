package dev.kiln.it.offload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.bridge.scan.ScanMetrics;
import dev.kiln.it.KilnSpark;
import dev.kiln.offload.fallback.CheckedRun;
import java.util.List;
import java.util.Random;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A repeated query gives what it would without the cache, whatever has happened in between. */
class ResultCacheTest extends KilnSpark {
    private static final List<String> QUERIES = List.of(
            "SELECT k % 3, count(*), sum(v) FROM t GROUP BY 1 ORDER BY 1",
            "SELECT * FROM t WHERE k = 4 ORDER BY v",
            "SELECT k, v FROM t WHERE v = (SELECT max(n) FROM other) ORDER BY k",
            "SELECT count(*), sum(v) FROM t JOIN other ON k = n",
            "SELECT max(hour(timestamp_seconds(v * 3600))) FROM t");

    @ParameterizedTest
    @ValueSource(strings = {"append", "replacing"})
    void isNeverStale(String mode) {
        String create = "CREATE OR REPLACE TABLE t TBLPROPERTIES (orderByKey = 'k', mergeMode = '" + mode
                + "') AS SELECT id AS k, int(id + ?) AS v FROM range(9)";
        List<String> changes = List.of(
                "INSERT INTO t (k, v) VALUES (4, ?), (?, 1)",
                "DELETE FROM t WHERE k = ?",
                "INSERT INTO t (k, v) SELECT k, v + 1 FROM t WHERE k > ?",
                "INSERT OVERWRITE other VALUES (?)",
                "ALTER TABLE t ADD COLUMN c# int",
                "ALTER TABLE t ALTER COLUMN v TYPE bigint",
                "CALL system.optimize('t')",
                "SET spark.sql.session.timeZone = +0?:00",
                create);
        sql(create.replace("?", "0"), "CREATE TABLE other AS SELECT 3 AS n", "SET spark.kiln.alter.rewriteRows = true");
        Random random = new Random(mode.hashCode());
        long hits = 0;
        for (int round = 0; round < 2 * changes.size(); round++) {
            sql(changes.get(round < changes.size() ? round : random.nextInt(changes.size()))
                    .replace("?", String.valueOf(random.nextInt(9)))
                    .replace("#", String.valueOf(round)));
            for (String query : QUERIES) {
                sql("SET spark.kiln.resultCache.enabled = false");
                List<Row> expected = spark.sql(query).collectAsList();
                sql("SET spark.kiln.resultCache.enabled = true");
                Dataset<Row> cached = spark.sql(query);
                assertThat(cached.collectAsList())
                        .as("%s in round %d", query, round)
                        .isEqualTo(expected);
                hits += Plans.metricOf(cached, CheckedRun.CACHED_RESULTS);
            }
        }
        assertThat(hits).isPositive();
    }

    @Test
    void aRepeatedQueryReadsNothingUntilItsPartsChange() {
        sql("CREATE TABLE t PARTITIONED BY (p) AS SELECT id % 2 AS p, id FROM range(10)");
        assertThat(rowsReadFor("20")).isEqualTo(5);
        assertThat(rowsReadFor("20")).isZero();
        sql("INSERT INTO t VALUES (1, 100)");
        assertThat(rowsReadFor("20")).isZero();
        sql("INSERT INTO t VALUES (0, 100)");
        assertThat(rowsReadFor("120")).isEqualTo(6);
    }

    private long rowsReadFor(String answer) {
        Dataset<Row> total = spark.sql("SELECT sum(id) FROM t WHERE p = 0");

        assertThat(total.collectAsList()).extracting(row -> row.mkString()).containsExactly(answer);
        return Plans.metricOf(total, ScanMetrics.ROWS_READ);
    }
}

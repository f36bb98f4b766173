package dev.kiln.it.offload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.compat.SparkLine;
import dev.kiln.it.KilnSpark;
import java.util.List;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AggregateEdgesTest extends KilnSpark {
    private static final String NINES = "99999999999999999999999999999999999999";

    @ParameterizedTest
    @ValueSource(strings = {"single", "distributed"})
    void statisticsAreExactForConstantsAndStableFarFromZero(String mode) {
        createInTwoTasks(
                mode,
                "SELECT 0.1D AS c, 1e12 + id % 2 AS x FROM range(50)",
                "SELECT 0.1D, 1e12 + id % 2 FROM range(98)");
        assertThat(
                        row(
                                "SELECT var_pop(c), covar_samp(c, x), corr(c, x), regr_slope(x, c), round(var_pop(x), 3) FROM t"))
                .isEqualTo("0.0|0.0|NULL|NULL|0.25");
        sql("SET spark.sql.ansi.enabled = true");
        if (SparkLine.NAME.equals("4.3")) {
            assertThat(row("SELECT corr(c, x) FROM t")).isEqualTo(row("SELECT corr(0.1D, id) FROM range(2)"));
        } else {
            assertRefused("SELECT corr(c, x) FROM t", "DIVIDE_BY_ZERO");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"single", "distributed"})
    void statisticsOfNoRowOrOneFollowSparksSetting(String mode) {
        createInTwoTasks(mode, "SELECT 1 AS k, 2D AS x", "VALUES (2, NULL), (3, double('inf'))");
        String query = "SELECT k, var_pop(x), stddev(x), covar_samp(x, k), corr(x, k) FROM t GROUP BY k ORDER BY k";
        assertThat(rows(query))
                .containsExactly("1|0.0|NULL|NULL|NULL", "2|NULL|NULL|NULL|NULL", "3|NaN|NULL|NULL|NULL");
        sql("SET spark.sql.legacy.statisticalAggregate = true");
        assertThat(rows(query)).containsExactly("1|0.0|NaN|NaN|NaN", "2|NULL|NULL|NULL|NULL", "3|NaN|NaN|NaN|NaN");
    }

    @ParameterizedTest
    @ValueSource(strings = {"single", "distributed"})
    void totalsOfNoRowsAreNull(String mode) {
        createInTwoTasks(mode, "SELECT 1 AS k, 1.5 AS m, 'a' AS s", "VALUES (3, 2.5, 'b')");
        String totals =
                "SELECT count(s), sum(m), avg(m), avg(k), max(s), bit_and(k), max_by(s, k), var_pop(k), regr_sxy(k, m)";
        for (String none : List.of(" FROM t WHERE k % 2 = 0", " FROM t WHERE k > 5")) {
            assertThat(row(totals + none)).isEqualTo("0" + "|NULL".repeat(8));
            assertThat(row("SELECT median(k)" + none)).isEqualTo("NULL");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"single", "distributed"})
    void aDecimalSumThatOverflowsIsNullOrAnError(String mode) {
        createInTwoTasks(
                mode,
                "SELECT * FROM VALUES (1, " + NINES + "), (1, " + NINES + "), (2, " + NINES + "), (3, " + NINES
                        + "), (4, NULL) AS v(k, w)",
                "VALUES (1, 1), (2, 1), (3, -" + NINES + "), (4, 7)");
        assertThat(rows("SELECT k, sum(w) FROM t GROUP BY k ORDER BY k"))
                .containsExactly("1|NULL", "2|NULL", "3|0", "4|7");
        assertThat(rows("SELECT k, avg(w) FROM t GROUP BY k ORDER BY k"))
                .containsExactly("1|NULL", "2|NULL", "3|0.0000", "4|7.0000");
        assertThat(Plans.engineNode(spark.sql("SELECT k, sum(w) FROM t GROUP BY k"))
                        .work()
                        .sql())
                .contains("GROUP BY");
        sql("SET spark.sql.ansi.enabled = true");
        assertThatThrownBy(() -> rows("SELECT k, sum(w) FROM t GROUP BY k"))
                .hasMessageMatching("(?s).*(ARITHMETIC_OVERFLOW|NUMERIC_VALUE_OUT_OF_RANGE).*");
    }

    @Test
    void decimalSumsStayInTheEngineWhenJoinsLeaveNoUsefulBoundOnRows() {
        sql("CREATE TABLE t AS SELECT id, CAST(9999999999 - id AS decimal(12,2)) AS price FROM range(3000)");
        String query =
                "SELECT sum(a.price), avg(a.price) FROM t a JOIN t b USING (id) JOIN t c USING (id) JOIN t d USING (id)";
        assertThat(Plans.sparkOperators(spark.sql(query))).isEmpty();
        assertThat(row(query)).isEqualTo("29999995498500.00|9999998499.500000");
        sql("SET spark.sql.ansi.enabled = true");
        assertThat(Plans.sparkOperators(spark.sql(query))).isEmpty();
        assertThat(row(query)).isEqualTo("29999995498500.00|9999998499.500000");
    }

    @ParameterizedTest
    @ValueSource(strings = {"single", "distributed"})
    void theEngineCountsTheValuesOfAPercentile(String mode) {
        createInTwoTasks(mode, "SELECT id % 3 AS k, double('-0.0') AS x FROM range(10)", "VALUES (9, 1D)");
        String query = "SELECT median(x), percentile(k, 0.95), count(DISTINCT k) FROM t";
        assertThat(Plans.engineNode(spark.sql(query)).work().sql()).contains("GROUP BY");
        assertThat(row(query)).isEqualTo("-0.0|5.5|4");
        assertThat(row("SELECT percentile_cont(0.25) WITHIN GROUP (ORDER BY k DESC) FROM t"))
                .isEqualTo("2.0");
    }

    @Test
    void anApproximateCountIsSparksOwnOfTheEnginesDistinctValues() {
        sql(
                "CREATE TABLE t AS SELECT id % 3 AS k, id % 5000 AS n, string(id % 7001) AS s, double(id % 2 - 0.5) * 0 AS zero FROM range(20000)");
        String query =
                "SELECT k, approx_count_distinct(n), approx_count_distinct(s, 0.02) FILTER (WHERE n > 9), approx_count_distinct(zero), count(DISTINCT n), sum(n) FROM t GROUP BY k ORDER BY k";
        assertThat(row("EXPLAIN " + query)).contains("only finds the values that decide");
        List<String> offloaded = rows(query);
        sql("SET spark.kiln.offload.enabled = false");
        assertThat(offloaded).isEqualTo(rows(query));
    }

    @Test
    void otherFunctionsAreDeclinedByName() {
        sql("CREATE TABLE t AS SELECT id FROM range(3)");
        for (String function : List.of("kurtosis", "skewness")) {
            assertThat(row("EXPLAIN SELECT " + function + "(id) FROM t")).contains(function + " has no translation");
        }
        assertThat(row("EXPLAIN SELECT collect_list(id) FROM (SELECT id FROM t ORDER BY id DESC)"))
                .contains("it follows the order of its input");
    }

    @Test
    void modeLeavesADistinctKeyDistinct() {
        sql("CREATE TABLE t AS SELECT * FROM VALUES (5, 1), (5, 2), (5, 2), (5, 3) AS v(k, x)");

        assertThat(row("SELECT k, mode(x), count(DISTINCT k), sum(DISTINCT k) FROM t GROUP BY k"))
                .isEqualTo("5|2|1|5");
    }

    @Test
    void aKeyOfNoColumnMakesNoGroupOfNoRows() {
        sql("CREATE TABLE t AS SELECT id FROM range(3)");
        spark.udf().register("same", (UDF1<String, String>) text -> text, DataTypes.StringType);

        assertThat(rows("SELECT same('a'), count(*) FROM t WHERE id % 2 = 7 GROUP BY 1"))
                .isEmpty();
        assertThat(row("SELECT same('a'), count(*) FROM t GROUP BY 1")).isEqualTo("a|3");
    }

    @Test
    void aSessionsRowsComeInTheOrderOfTime() {
        sql("CREATE TABLE t AS SELECT 1 AS k, timestamp_seconds(9 - id) AS ts, id FROM range(4)");
        String query = "SELECT collect_list(id) FROM t GROUP BY k, session_window(ts, '5 minutes')";

        assertThat(row("EXPLAIN " + query)).contains("it follows the order of time");
        assertThat(row(query)).isEqualTo("[3, 2, 1, 0]");
    }

    private void createInTwoTasks(String mode, String first, String second) {
        sql(
                "CREATE TABLE t AS " + first,
                "INSERT INTO t " + second,
                "SET spark.kiln.offload.mode = " + mode,
                "SET spark.sql.files.maxPartitionBytes = 1000");
    }
}

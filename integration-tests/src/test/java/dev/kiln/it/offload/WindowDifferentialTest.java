package dev.kiln.it.offload;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.offload.aggregate.WindowFunctions;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.RegrSlope;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.plans.logical.WindowGroupLimit;
import org.junit.jupiter.api.Test;

class WindowDifferentialTest extends Differential {
    private static final List<String> EVERY_RULE = List.of(
            "SELECT id, rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w FROM $t WINDOW w AS (PARTITION BY r ORDER BY f DESC)",
            "SELECT id, row_number() OVER w, ntile(7) OVER w, lag(c, 2, s) OVER w, lead(m, -1, 0) OVER w FROM $t WINDOW w AS (PARTITION BY b ORDER BY f, id)",
            "SELECT id, first(c) OVER w, last(c) OVER w, nth_value(d, 2) IGNORE NULLS OVER w, sum(n) OVER w, avg(y) OVER w, max(f) OVER w"
                    + " FROM $t WINDOW w AS (ORDER BY id ROWS BETWEEN 4 PRECEDING AND 1 PRECEDING)",
            "SELECT id, stddev(y) OVER w, regr_slope(y, id) OVER w FROM $t WINDOW w AS (ORDER BY id ROWS 3 PRECEDING)"
                    + Rounding.MARK);

    @Test
    void everyRuleHasACase() {
        assertThat(compareInBothModes(EVERY_RULE))
                .containsAll(WindowFunctions.supported())
                .contains(Sum.class, Average.class, Max.class, RegrSlope.class);
    }

    @Test
    void offsetsInTheKeyFindSparksFramesWhereverNullsSort() {
        String calls = Stream.of("", "DESC", "NULLS LAST", "DESC NULLS FIRST")
                .flatMap(direction -> Stream.of("1 PRECEDING AND 1 FOLLOWING", "1 FOLLOWING AND UNBOUNDED FOLLOWING")
                        .map(frame -> "count(*) OVER (ORDER BY int(y) " + direction + " RANGE BETWEEN " + frame + ")"))
                .collect(joining(", "));
        assertThat(compareInBothModes(List.of("SELECT id, " + calls + " FROM $t")))
                .contains(Window.class);
    }

    @Test
    void offsetsThatOverflowTheKeyAreLeftToSpark() {
        String query = "SELECT id, count(*) OVER (ORDER BY y RANGE 1 PRECEDING) FROM $t";
        compareInBothModes(List.of(query));

        sql("SET spark.kiln.offload.mode = single");
        Dataset<Row> result = spark.sql(query.replace("$t", "subject"));
        result.collectAsList();
        assertThat(Plans.fallbacks(result)).singleElement().asString().contains("frame");
    }

    @Test
    void aFilterOnTheRankRunsInTheEngine() {
        String query =
                "SELECT id FROM (SELECT id, f, rank() OVER (PARTITION BY f ORDER BY t DESC) AS place FROM $t) WHERE place <= 2 AND f <> 8";
        assertThat(compareInBothModes(List.of(query))).contains(WindowGroupLimit.class);
    }

    @Test
    void partitionsAndFramesSpanTheEnginesBlocks() {
        String query = """
                SELECT k % 50, sum(near), sum(place), sum(before), count(before), sum(peers) FROM (
                  SELECT k, count(*) OVER (ORDER BY gaps NULLS LAST RANGE BETWEEN 2 PRECEDING AND 3 FOLLOWING) AS near,
                    ntile(7) OVER (ORDER BY k) AS place, lag(gaps, 70000) OVER (ORDER BY k) AS before,
                    count(*) OVER (PARTITION BY f) AS peers
                  FROM (SELECT a.id * 300 + b.id AS k, if(a.b, a.id * 300 + b.id, NULL) AS gaps, b.f FROM $t a, $t b))
                GROUP BY 1""";
        assertThat(compareInBothModes(List.of(query))).contains(Window.class);
    }

    @Test
    void randomWindowsGiveSparksAnswers() {
        assertThat(compareWithSpark(RandomWindows::new, RandomWindows::windowQuery, 10))
                .contains(Window.class);
    }
}

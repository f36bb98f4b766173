package dev.kiln.it.offload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.offload.aggregate.EngineAggregates;
import java.util.List;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.junit.jupiter.api.Test;

class AggregateDifferentialTest extends Differential {
    private static final List<String> EVERY_RULE = List.of(
            "SELECT y, count(f), sum(n), avg(i), min(f), max(s), min_by(s, id), max_by(f + 1, f), bit_and(i), bit_or(l), bit_xor(y) FROM $t GROUP BY y",
            "SELECT count(DISTINCT y), sum(DISTINCT i), max(d) FROM $t",
            "SELECT y, c, first(c), last(c, true), any_value(y), sort_array(collect_list(d)), sort_array(collect_set(s)) FROM $t GROUP BY y, c",
            "SELECT y, percentile(m, 0.3), median(i), percentile_approx(d, array(0.1, 0.5), 100000), percentile_approx(n, 0.9) FROM $t GROUP BY y",
            "SELECT * FROM (SELECT y, c, m FROM $t) PIVOT (sum(m), count(m) AS n FOR c IN ('a', 'north', 'none', NULL))",
            "SELECT id % 97, var_pop(f), var_samp(f), covar_pop(y, f), covar_samp(y, f), regr_slope(y, f + id), regr_intercept(y, f + id), regr_sxx(y, f), regr_sxy(y, f) FROM $t GROUP BY 1"
                    + Rounding.MARK,
            "SELECT id % 97, stddev_pop(y), stddev_samp(f), corr(y + id, f + id), regr_r2(y + id, f + id) FROM $t GROUP BY 1"
                    + Rounding.MARK);

    @Test
    void everyRuleHasACase() {
        assertThat(compareInBothModes(EVERY_RULE))
                .containsAll(EngineAggregates.supported())
                .contains(Expand.class);
    }

    @Test
    void groupingSetsRunInTheEngine() {
        assertThat(
                        compareInBothModes(
                                List.of(
                                        "SELECT c, f, grouping(f), grouping_id(), count(DISTINCT y), sum(m) FROM $t GROUP BY CUBE (c, f)")))
                .contains(Expand.class);
    }

    @Test
    void randomAggregatesGiveSparksAnswers() {
        assertThat(compareWithSpark(RandomAggregates::new, RandomAggregates::aggregateQuery, 6))
                .contains(Aggregate.class);
    }
}

package dev.kiln.it.offload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.offload.plan.Operators;
import dev.kiln.table.setting.KilnSettings;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.junit.jupiter.api.Test;

class PlanDifferentialTest extends Differential {
    @Override
    boolean needsSecondTable() {
        return true;
    }

    @Test
    void randomPlansGiveSparksAnswersAndCoverEveryOperator() {
        compareWithSpark(RandomPlans::new, RandomPlans::planQuery, 18);
        compareLimitsInOneTask();

        assertThat(outcome()).containsAll(Operators.supported()).contains(LocalRelation.class, ScalarSubquery.class);
    }

    /** Few of the random plans have a limit, and only in one task does the engine run the whole of it. */
    private void compareLimitsInOneTask() {
        sql(
                "SET " + KilnSettings.OFFLOAD_ENABLED.key() + " = true",
                "SET " + KilnSettings.OFFLOAD_MODE.key() + " = single");
        RandomPlans generator = new RandomPlans(seeds(1)[0]);
        for (int round = 0; round < 3; round++) {
            compare(generator.firstRows(), "the last seed's tables, in one task");
        }
        compare("SELECT id, explode(array(y, i)) FROM $t", "the last seed's tables, in one task");
    }
}

package dev.kiln.it.offload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.KilnSpark;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Acos;
import org.apache.spark.sql.catalyst.expressions.Asin;
import org.apache.spark.sql.catalyst.expressions.Atan;
import org.apache.spark.sql.catalyst.expressions.Atan2;
import org.apache.spark.sql.catalyst.expressions.Cbrt;
import org.apache.spark.sql.catalyst.expressions.Cos;
import org.apache.spark.sql.catalyst.expressions.Cosh;
import org.apache.spark.sql.catalyst.expressions.Cot;
import org.apache.spark.sql.catalyst.expressions.Csc;
import org.apache.spark.sql.catalyst.expressions.Exp;
import org.apache.spark.sql.catalyst.expressions.Expm1;
import org.apache.spark.sql.catalyst.expressions.Hypot;
import org.apache.spark.sql.catalyst.expressions.Log;
import org.apache.spark.sql.catalyst.expressions.Log10;
import org.apache.spark.sql.catalyst.expressions.Log1p;
import org.apache.spark.sql.catalyst.expressions.Log2;
import org.apache.spark.sql.catalyst.expressions.Logarithm;
import org.apache.spark.sql.catalyst.expressions.Pow;
import org.apache.spark.sql.catalyst.expressions.Sec;
import org.apache.spark.sql.catalyst.expressions.Sin;
import org.apache.spark.sql.catalyst.expressions.Sinh;
import org.apache.spark.sql.catalyst.expressions.Tan;
import org.apache.spark.sql.catalyst.expressions.Tanh;
import org.junit.jupiter.api.Test;

/** The functions whose last digit may differ from Java's. */
class RealFunctionsTest extends KilnSpark {

    /** In units of the last place, as the manual says. */
    private static final int MAX_DISTANCE = 5;

    private static final List<String> CALLS = List.of(
            "exp(x)",
            "expm1(x)",
            "ln(x)",
            "log2(x)",
            "log10(x)",
            "log1p(x)",
            "log(y, x)",
            "pow(x, y)",
            "pow(x, 2)",
            "pow(x, 3)",
            "cbrt(x)",
            "hypot(x, y)",
            "sin(x)",
            "cos(x)",
            "tan(x)",
            "cot(x)",
            "sec(x)",
            "csc(x)",
            "asin(x)",
            "acos(x)",
            "atan(x)",
            "atan2(x, y)",
            "sinh(x)",
            "cosh(x)",
            "tanh(x)");

    private static final String EDGES =
            "explode(array(0D, -0D, 1D, -1D, 2D, -2D, 0.5D, 8D, 10D, 1000D, 3D, -3D, 10000000001D, 1e18D, 710D, -745D, 1e300D, 4.9e-324D, double('inf'), double('-inf'), double('NaN'), NULL))";

    static final Set<Class<?>> RULES = Set.of(
            Exp.class,
            Expm1.class,
            Log.class,
            Log2.class,
            Log10.class,
            Log1p.class,
            Logarithm.class,
            Pow.class,
            Cbrt.class,
            Hypot.class,
            Sin.class,
            Cos.class,
            Tan.class,
            Cot.class,
            Sec.class,
            Csc.class,
            Asin.class,
            Acos.class,
            Atan.class,
            Atan2.class,
            Sinh.class,
            Cosh.class,
            Tanh.class);

    @Test
    void theyAreWithinAFewUnitsOfTheLastPlace() {
        sql(
                "CREATE TABLE t AS SELECT (rand(1) - 0.3) * pow(10, id % 14 - 8) AS x, (rand(2) - 0.3) * pow(10, id % 3 - 1) AS y FROM range(0, 50000, 1, 1)"
                        + " UNION ALL SELECT * FROM (SELECT " + EDGES + "), (SELECT " + EDGES + ")");
        sql("CREATE TABLE ours AS SELECT x, y, array(" + String.join(", ", CALLS) + ") AS results FROM t");
        assertThat(Plans.sparkOperators(spark.sql("SELECT array(" + String.join(", ", CALLS) + ") FROM t")))
                .isEmpty();

        sql("SET spark.kiln.offload.enabled = false");
        List<Row> rows = spark.sql("SELECT results, array(" + String.join(", ", CALLS) + "), x, y FROM ours")
                .collectAsList();

        Map<String, Double> worst = new TreeMap<>();
        for (Row row : rows) {
            List<Double> ours = row.getList(0);
            List<Double> sparks = row.getList(1);
            IntStream.range(0, CALLS.size())
                    .forEach(index ->
                            worst.merge(CALLS.get(index), distance(ours.get(index), sparks.get(index)), Math::max));
        }
        assertThat(worst)
                .hasSameSizeAs(CALLS)
                .allSatisfy((call, distance) -> assertThat(distance).as(call).isLessThanOrEqualTo(MAX_DISTANCE));
    }

    /** People round these down to make buckets. */
    @Test
    void wholePowersOfTwoAndTenAndTheirLogarithmsAreExactlySparks() {
        sql(
                "CREATE TABLE t AS SELECT double(base) AS base, double(id) AS n, pow(base, id) AS x FROM range(64), VALUES (2), (10) AS v(base) WHERE pow(base, id) < 1e19");
        String query =
                "SELECT base, n, pow(base, n), floor(log2(x)), ceil(log2(x)), floor(log10(x)), ceil(log10(x)), floor(log(base, x)), ceil(log(base, x)), floor(ln(x) / ln(base)), floor(cbrt(x)) FROM t ORDER BY 1, 2";
        assertThat(Plans.sparkOperators(spark.sql(query))).isEmpty();
        List<String> ours = rows(query);

        sql("SET spark.kiln.offload.enabled = false");
        assertThat(ours).containsExactlyElementsOf(rows(query));
    }

    /** NULL, NaN, an infinity and a zero must be the same. */
    private static double distance(Double ours, Double sparks) {
        if (Objects.equals(ours, sparks)) {
            return 0;
        }
        return ours == null || sparks == null || !Double.isFinite(ours - sparks) || ours - sparks == 0
                ? Double.MAX_VALUE
                : Math.abs(ours - sparks) / Math.ulp(sparks);
    }
}

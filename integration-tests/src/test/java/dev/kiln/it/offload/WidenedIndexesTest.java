package dev.kiln.it.offload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.KilnSpark;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random conditions on keys and indexes of several granules that parts hold in three types, against plain Spark. */
class WidenedIndexesTest extends KilnSpark {
    private static final String ROWS =
            "SELECT int(id div 300) AS k, smallint(id div 900) AS b, float(id div 500 / 10) AS f,"
                    + " CAST(id div 700 / 10 AS decimal(5,1)) AS d, tinyint(id div 4000) AS s, id FROM range(0, 30000, 1, 1)";
    private static final List<String> COLUMNS = List.of("k", "b", "f", "d", "s");
    private static final List<String> CONSTANTS =
            List.of("0", "3", "5", "27", "99", "-1", "2.7", "0.3F", "2.75", "4294967299", "-4294967293", "65539");

    private final Random random = new Random(Integer.getInteger("kiln.firstSeed", 1));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "orderByKey = 'k,d', minmaxIndexKey = 'f,d', bloomfilterIndexKey = 'b', setIndexKey = 's,d'",
                "orderByKey = 'b,f', lowCardKey = 'b,s', minmaxIndexKey = 'k', bloomfilterIndexKey = 's,f', setIndexKey = 's,k'"
            })
    void noRowIsLost(String keys) {
        String late =
                "SELECT * FROM VALUES (4294967299, 65539, 1e300, 2.75, NULL, -1), (NULL, NULL, NULL, NULL, 3, -2)";
        sql(
                "CREATE TABLE t (k int NOT NULL, b smallint NOT NULL, f float NOT NULL, d decimal(5,1) NOT NULL, s tinyint NOT NULL, id bigint)"
                        + " TBLPROPERTIES (autoOptimize = false, " + keys + ")",
                "INSERT INTO t " + ROWS);
        COLUMNS.forEach(column -> sql("ALTER TABLE t ALTER COLUMN " + column + " DROP NOT NULL"));
        sql("INSERT INTO t " + ROWS);
        Stream.of("k TYPE bigint", "b TYPE int", "f TYPE double", "d TYPE decimal(20,2)", "s TYPE bigint")
                .forEach(change -> sql("ALTER TABLE t ALTER COLUMN " + change));
        sql("INSERT INTO t " + late);
        List<String> conditions = Stream.generate(() -> condition(2))
                .limit(Integer.getInteger("kiln.steps", 25))
                .toList();

        List<String> expected = List.of(row(conditions.stream()
                        .map(condition -> "sum(id + 1) FILTER (WHERE " + condition + ")")
                        .collect(Collectors.joining(
                                ", ", "SELECT ", " FROM (" + ROWS + " UNION ALL " + ROWS + " UNION ALL " + late + ")")))
                .split("\\|", -1));

        for (int index = 0; index < conditions.size(); index++) {
            Dataset<Row> query = spark.sql("SELECT sum(id + 1) FROM t WHERE " + conditions.get(index));
            assertThat(rows(query)).as(conditions.get(index)).containsExactly(expected.get(index));
            assertThat(Plans.fallbacks(query)).as(conditions.get(index)).isEmpty();
        }
    }

    private String condition(int depth) {
        if (depth > 0 && random.nextInt(3) > 0) {
            return "(" + condition(depth - 1) + pick(List.of(" OR ", " OR ", " AND ")) + condition(depth - 1) + ")";
        }
        return pick(COLUMNS)
                + pick(List.of(
                                " = %s",
                                " = %s",
                                " < %s",
                                " >= %s",
                                " > %s",
                                " != %s",
                                " IN (%s, %s, %s)",
                                " IS NULL",
                                " IS NOT NULL"))
                        .formatted(pick(CONSTANTS), pick(CONSTANTS), pick(CONSTANTS));
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}

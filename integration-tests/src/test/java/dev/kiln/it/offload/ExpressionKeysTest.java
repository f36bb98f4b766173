package dev.kiln.it.offload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.bridge.scan.ScanMetrics;
import dev.kiln.it.KilnSpark;
import dev.kiln.table.log.LogFiles;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Sort keys and skip indexes that are expressions, and the token index. */
class ExpressionKeysTest extends KilnSpark {
    private static final int GRANULE = 8192;
    private static final String ROWS = """
        SELECT id, named_struct('model', 1, 'os', format_string('os%03d', id div 1000)) AS device,
          format_string('User%06d@Example.org', id) AS email, format_string('GET /item_%d failed: Error%06d', id, id) AS line
        FROM range(0, 100000, 1, 1)""";
    private static final List<String> PIECES = List.of(
            "a",
            "K",
            "k",
            "\u212A",
            "I",
            "i",
            "\u0130",
            "\u0307",
            "É",
            "é",
            "Σ",
            " ",
            "_",
            "-",
            "—",
            "%",
            "word",
            "WORD",
            "words",
            "wor\u212A",
            "1234",
            "\u007f");

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        orderByKey          | device.os    | device.os = 'os077'
        orderByKey          | lower(email) | lower(email) LIKE 'user0777%'
        minmaxIndexKey      | lower(email) | lower(email) > 'user099'
        bloomfilterIndexKey | lower(email) | lower(email) IN ('user077777@example.org', 'nobody')
        setIndexKey         | device.os    | device.os = 'os077'
        tokenIndexKey       | line         | line LIKE '%ror077777%'
        tokenIndexKey       | line         | line LIKE 'GET%_77777 failed%'
        tokenIndexKey       | line         | contains(line, '_777 ') OR endswith(line, ' Error000778')
        tokenIndexKey       | lower(line)  | line ILIKE '%ERROR077777%'
        """)
    void aConditionOnTheExpressionSkipsGranules(String property, String key, String condition) {
        sql("CREATE TABLE t TBLPROPERTIES (" + property + " = '" + key + "') AS " + ROWS);
        String query = "SELECT count(*), sum(id) FROM $t WHERE " + condition;
        String expected = row(query.replace("$t", "(" + ROWS + ")"));
        assertThat(expected).doesNotStartWith("0|");
        assertThat(row(query.replace("$t", "t"))).isEqualTo(expected);
        assertThat(Plans.metric(spark.sql(query.replace("$t", "t")), ScanMetrics.ROWS_READ))
                .as(() -> row("EXPLAIN " + query.replace("$t", "t")))
                .isBetween(1L, 3L * GRANULE);
    }

    @Test
    void keysFollowTheirColumnsAndFields() {
        sql(
                "CREATE TABLE t TBLPROPERTIES (orderByKey = 'device.os, id', minmaxIndexKey = 'device.model', tokenIndexKey = 'LOWER( line ),email') AS "
                        + ROWS);
        Dataset<Row> earlier = spark.table("t");
        sql(
                "ALTER TABLE t RENAME COLUMN device TO `my, device`",
                "ALTER TABLE t RENAME COLUMN `my, device`.os TO `the os`",
                "ALTER TABLE t ALTER COLUMN `my, device`.model TYPE bigint",
                "ALTER TABLE t ADD COLUMN `my, device`.ver int FIRST",
                "ALTER TABLE t DROP COLUMN email",
                "ALTER TABLE t RENAME COLUMN line TO text",
                "INSERT INTO t VALUES (-1, struct(1, 5000000000, 'os077'), 'new Word')");
        assertThat(table("t").definition().properties())
                .containsEntry("orderByKey", "`my, device`.`the os`,id")
                .containsEntry("tokenIndexKey", "lower(text)");
        assertThat(earlier.where("line LIKE '%Word%'").select("id").count()).isOne();
        assertRefused("ALTER TABLE t DROP COLUMN `my, device`.`the os`", "sort key", "system.rebuild");
        assertRefused("ALTER TABLE t DROP COLUMN `my, device`", "sort key", "system.rebuild");
        for (String step : List.of("check('t')", "optimize(table => 't', full => true)", "rebuild('t')")) {
            sql("CALL system." + step);
            String lookup = "SELECT count(*) FROM t WHERE `my, device`.`the os` = 'os077'";
            assertThat(row(lookup)).isEqualTo("1001");
            assertThat(Plans.metric(spark.sql(lookup), ScanMetrics.ROWS_READ))
                    .as(step)
                    .isBetween(1L, 3L * GRANULE);
            assertThat(row("SELECT count(*) FROM t WHERE `my, device`.model = 1"))
                    .isEqualTo("100000");
            assertThat(rows("SELECT id FROM t WHERE text ILIKE '%word%' OR text ILIKE '%error000005%'"))
                    .containsExactlyInAnyOrder("-1", "5");
        }
        sql(
                "ALTER TABLE t DROP COLUMN `my, device`.model",
                "CALL system.rebuild(table => 't', order_by => 'lower(text)')");
        assertThat(table("t").definition().properties())
                .containsEntry("orderByKey", "lower(text)")
                .doesNotContainKey("minmaxIndexKey");
        assertThat(new LogFiles(table("t").stored().root())
                        .read(table("t").snapshot().version(), null, Map.of())
                        .definition())
                .isEqualTo(table("t").definition());
    }

    @ParameterizedTest
    @ValueSource(strings = {"orderByKey = 'id'", "orderByKey = 'id', mergeMode = 'replacing'", "uniqueKey = 'id'"})
    void wordsAreFoundInPartsFromBeforeAndAfterTheIndexAndInTheirMerge(String keys) {
        sql(
                "CREATE TABLE t (id bigint NOT NULL, line string NOT NULL) TBLPROPERTIES (" + keys + ")",
                "INSERT INTO t SELECT id * 3, concat('old word', id) FROM range(0, 20000, 1, 1)",
                "ALTER TABLE t SET TBLPROPERTIES (tokenIndexKey = 'line')",
                "INSERT INTO t SELECT id * 3 + 1, concat('new word', id) FROM range(0, 20000, 1, 1)",
                "ALTER TABLE t ALTER COLUMN line DROP NOT NULL",
                "INSERT INTO t VALUES (2, 'last word12345'), (5, NULL)",
                "DELETE FROM t WHERE id = 1",
                "DELETE FROM t WHERE id = 4",
                "INSERT INTO t VALUES (4, 'changed word12345')");
        for (int round = 0; round < 2; round++) {
            assertThat(rows("SELECT id FROM t WHERE line LIKE '%ord12345%'"))
                    .containsExactlyInAnyOrder("37035", "37036", "2", "4");
            assertThat(row("SELECT count(*) FROM t WHERE line LIKE 'new %'")).isEqualTo("19998");
            assertThat(rows("SELECT id FROM t WHERE line IN ('old word0', 'new word0', 'new word1')"))
                    .containsExactly("0");
            sql("CALL system.optimize(table => 't', full => true)", "CALL system.check('t')");
        }
    }

    @Test
    void whatCouldNotPruneIsRefusedByName() {
        String create = "CREATE TABLE t (id int NOT NULL, s struct<a: int, l: array<int>>, e string NOT NULL) ";
        for (String key : List.of("upper(e)", "lower(id)", "s.l", "s.nope", "id + 1", "lower(lower(e))")) {
            assertRefused(create + "TBLPROPERTIES (orderByKey = '" + key + "')", "orderByKey names", key);
        }
        assertRefused(create + "TBLPROPERTIES (tokenIndexKey = 's.a')", "tokenIndexKey", "strings");
        assertRefused(create + "TBLPROPERTIES (orderByKey = 'lower(e)', mergeMode = 'replacing')", "uniqueKey");
        assertRefused(create + "USING parquet TBLPROPERTIES (orderByKey = 's.a')", "Parquet");
        sql(
                create + "TBLPROPERTIES (orderByKey = 's.a', uniqueKey = 'id')",
                "INSERT INTO t VALUES (1, (1, NULL), 'a')",
                "INSERT INTO t VALUES (1, (2, NULL), 'b')");
        assertThat(rows("SELECT e FROM t WHERE s.a > 0")).containsExactly("b");
        assertRefused("ALTER TABLE t ALTER COLUMN s.a TYPE bigint", "sorted by s.a", "column_types");
    }

    @Test
    void onlyTwoCharactersBeyondAsciiHaveAsciiInTheirSmallForms() {
        assertThat(IntStream.rangeClosed(0x80, Character.MAX_CODE_POINT)
                        .filter(point -> Character.toString(point)
                                .toLowerCase(Locale.ROOT)
                                .chars()
                                .anyMatch(unit -> unit < 0x80)))
                .containsExactly(0x130, 0x212A);
    }

    /** Each row is a part by itself, so an index that misjudges one loses it.  */
    @ParameterizedTest
    @ValueSource(
            strings = {"tokenIndexKey = 's,lower(s)'", "orderByKey = 'lower(s)', bloomfilterIndexKey = 'lower(s)'"})
    void awkwardTextIsFoundAsSparkFindsIt(String keys) {
        Random random = new Random(Integer.getInteger("kiln.firstSeed", 1));
        Supplier<String> text = () -> Stream.generate(() -> PIECES.get(random.nextInt(PIECES.size())))
                .limit(1 + random.nextInt(4))
                .collect(Collectors.joining());
        List<String> texts = Stream.generate(text).limit(40).toList();
        sql(
                "CREATE TEMP VIEW oracle AS SELECT pos AS id, col AS s FROM (SELECT posexplode(array(NULL, '', string(X'E2776F7264FF'), string(X'E2E284AA'), '"
                        + String.join("', '", texts) + "')))",
                "CREATE TABLE t PARTITIONED BY (id) TBLPROPERTIES (" + keys + ") AS SELECT * FROM oracle",
                "SET spark.sql.codegen.wholeStage = false");
        for (int round = 0; round < Integer.getInteger("kiln.steps", 25); round++) {
            String whole = texts.get(random.nextInt(texts.size()));
            boolean lower = random.nextBoolean() || keys.startsWith("order");
            String sought = random.nextBoolean() ? whole : whole.substring(random.nextInt(whole.length()));
            String condition = List.of(
                            "%s = '%s'",
                            "contains(%s, '%s')",
                            "startswith(%s, '%s')",
                            "endswith(%s, '%s')",
                            "%s LIKE '%%%s_%%'",
                            "%s <= '%s'")
                    .get(random.nextInt(6))
                    .formatted(lower ? "lower(s)" : "s", lower ? sought.toLowerCase(Locale.ROOT) : sought);
            assertThat(rows("SELECT id FROM t WHERE " + condition))
                    .as(condition)
                    .containsExactlyInAnyOrderElementsOf(rows("SELECT id FROM oracle WHERE " + condition));
        }
    }
}

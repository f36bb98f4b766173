package dev.kiln.it.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.bridge.scan.ScanMetrics;
import dev.kiln.compat.SparkLine;
import dev.kiln.it.KilnSpark;
import dev.kiln.it.offload.Plans;
import dev.kiln.it.storage.Held;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.PartMatcher;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.derived.RefreshMode;
import dev.kiln.table.log.DetachedActions;
import dev.kiln.table.log.Json;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.views.definition.View;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.SparkException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes of type, fields and defaults that rewrite no part. {@link EvolutionModelTest} has their values. */
class EvolutionTest extends KilnSpark {
    private static final int GRANULE = 8192;

    @AfterEach
    void release() {
        Held.releaseAll();
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
        orderByKey;          int;          bigint
        orderByKey;          decimal(9,2); decimal(30,4)
        minmaxIndexKey;      float;        double
        bloomfilterIndexKey; smallint;     bigint
        setIndexKey;         int;          bigint
        """)
    void anIndexOfTheOldTypeStillSkipsGranules(String index, String narrow, String wide) {
        sql(
                "SET spark.kiln.resultCache.enabled = false",
                "CREATE TABLE t (n " + narrow + " NOT NULL, id bigint) TBLPROPERTIES (" + index + " = 'n')",
                "INSERT INTO t SELECT id div 100, id FROM range(0, 100000, 1, 1)",
                "ALTER TABLE t ALTER COLUMN n TYPE " + wide,
                "ALTER TABLE t ALTER COLUMN n DROP NOT NULL",
                "INSERT INTO t SELECT /*+ COALESCE(1) */ * FROM VALUES (700, -1), (4294967996, -2), (NULL, -3)");
        Dataset<Row> lookup = spark.sql("SELECT count(*), min(id) FROM t WHERE n = 700");
        assertThat(rows(lookup)).containsExactly("101|-1");
        assertThat(rowsReadBy(lookup)).isBetween(101L, 3L * GRANULE);
        assertThat(row("SELECT count(*) FROM t WHERE n < 4294967297")).isEqualTo("100001");
        assertThat(row("SELECT count(*) FROM t WHERE n IN (5, 4294967996) OR n IS NULL"))
                .isEqualTo("102");
        assertThat(rows("SELECT id FROM t ORDER BY n DESC NULLS FIRST LIMIT 2")).containsExactly("-3", "-2");
        sql("CALL system.check('t')", "CALL system.optimize(table => 't', full => true)");
        assertThat(row("SELECT count(*) FROM t WHERE n = 700")).isEqualTo("101");
    }

    @Test
    void largePartsAreReadAndMergedWithOtherFields() {
        sql(
                "CREATE TABLE t AS SELECT id, repeat('x', 60) AS pad, if(id % 2 = 0, NULL, named_struct('a', 1, 'b', 2)) AS s,"
                        + " map('k', array(named_struct('a', 1))) AS m FROM range(0, 200000, 1, 1)",
                "ALTER TABLE t DROP COLUMN s.a",
                "ALTER TABLE t ADD COLUMNS (s.a int, m.value.element.b int)",
                "ALTER TABLE t ALTER COLUMN s.b TYPE bigint",
                "INSERT INTO t VALUES (-1, '', struct(5000000000, 3), map('k', array(struct(1, 4))))");
        for (int round = 0; round < 2; round++) {
            assertThat(row("SELECT count(s), sum(s.a), sum(s.b), sum(m['k'][0].a), sum(m['k'][0].b) FROM t"))
                    .isEqualTo("100001|3|5000200000|200001|4");
            assertThat(row("SELECT count(*) FROM t WHERE s.a IS NULL AND s IS NOT NULL"))
                    .isEqualTo("100000");
            sql("CALL system.optimize(table => 't', full => true)");
        }
    }

    @Test
    void aFieldThatEveryPartHasIsStillReadByItself() {
        sql(
                "CREATE TABLE t AS SELECT named_struct('pad', repeat(md5(string(id)), 4), 'n', int(id)) AS s FROM range(0, 100000, 1, 1)",
                "ALTER TABLE t ADD COLUMN s.first int FIRST",
                "ALTER TABLE t ALTER COLUMN s.n TYPE bigint");
        assertThat(row("SELECT sum(s.n) FROM t")).isEqualTo("4999950000");
        assertThat(Plans.metric(spark.sql("SELECT sum(s.n) FROM t"), ScanMetrics.BYTES_READ))
                .isLessThan(Plans.metric(spark.sql("SELECT max(s.pad) FROM t"), ScanMetrics.BYTES_READ) / 4);
    }

    @Test
    void theShortBoundsOfAFloatLoseNoRowOfADouble() {
        sql("CREATE TABLE t (f float)", "INSERT INTO t VALUES (0.1)", "ALTER TABLE t ALTER COLUMN f TYPE double");
        PinnedTable table = table("t");
        TableColumn column = table.definition().columns().get(0);
        String written = DetachedActions.of(
                        table.snapshot().parts().get(0),
                        table.definition(),
                        table.stored().root())
                .toString();
        assertThat(written).contains("0.10000000149011612");

        Part earlier =
                DetachedActions.part(Json.parse(written.replace("0.10000000149011612", "0.1")), table.definition());

        assertThat(new PartMatcher(table.definition(), Condition.equalTo(column, (double) 0.1f)).match(earlier))
                .isEqualTo(PartMatcher.Match.SOME);
    }

    @Test
    void partitionsAndBucketsStayWhereTheirNamesDo() {
        sql(
                "CREATE TABLE t (p int, b tinyint, d decimal(5,1)) PARTITIONED BY (p, d) CLUSTERED BY (b) INTO 8 BUCKETS",
                "INSERT INTO t VALUES (1, -3, 1.5)",
                "ALTER TABLE t ALTER COLUMN p TYPE bigint",
                "ALTER TABLE t ALTER COLUMN b TYPE int",
                "ALTER TABLE t ALTER COLUMN d TYPE decimal(20,1)",
                "INSERT INTO t VALUES (1, -3, 1.5)");
        assertThat(Part.byGroup(table("t").snapshot().parts())).hasSize(1);
        assertRefused("ALTER TABLE t ALTER COLUMN b TYPE bigint", "bucket", "column_types");
        assertRefused("ALTER TABLE t ALTER COLUMN d TYPE decimal(21,2)", "partitions", "column_types");

        sql(
                "CALL system.rebuild(table => 't', column_types => 'b bigint, d decimal(21,2)')",
                "INSERT INTO t VALUES (1, -3, 1.5)");

        assertThat(Part.byGroup(table("t").snapshot().parts())).hasSize(1);
        assertThat(row("SELECT count(*) FROM t WHERE p = 1 AND b = -3 AND d = 1.5"))
                .isEqualTo("3");
    }

    @Test
    void aUniqueKeyIsWidenedAndStillFindsItsRows() {
        sql(
                "CREATE TABLE t (id int, v smallint, name string) TBLPROPERTIES (uniqueKey = 'id', versionColumn = 'v')",
                "INSERT INTO t VALUES (1, 5, 'a'), (2, 5, 'b'), (3, 5, 'c')",
                "ALTER TABLE t ALTER COLUMN id TYPE bigint",
                "ALTER TABLE t ALTER COLUMN v TYPE bigint",
                "INSERT INTO t VALUES (1, 5000000000, 'new'), (2, 4, 'late'), (4294967299, 9, 'far')");
        assertThat(rows("SELECT id, name FROM t")).containsExactlyInAnyOrder("1|new", "2|b", "3|c", "4294967299|far");
        assertRefused("ALTER TABLE t DROP COLUMN id", "uniqueKey");
        assertRefused("ALTER TABLE t ALTER COLUMN id DROP NOT NULL", "NOT NULL");
        assertRefused("ALTER TABLE t UNSET TBLPROPERTIES (uniqueKey, versionColumn)", "uniqueKey decides");
        assertRefused("CALL system.rebuild(table => 't', column_types => 'id int')", "could become one");
        assertRefused("CALL system.rebuild(table => 't', column_types => 'v timestamp')", "only be widened");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mergetree", "parquet"})
    void earlierRowsKeepTheDefaultThatAColumnWasAddedWith(String format) {
        sql(
                "SET spark.sql.session.timeZone = Asia/Tokyo",
                "CREATE TABLE t (id int, state string DEFAULT 'open') USING " + format,
                "INSERT INTO t (id) VALUES (1)",
                "ALTER TABLE t ADD COLUMNS (n int NOT NULL DEFAULT 2 + 3, at timestamp DEFAULT timestamp'2025-01-01 09:00:00', b binary DEFAULT X'FF00')",
                "SET spark.sql.session.timeZone = UTC",
                "ALTER TABLE t ALTER COLUMN n SET DEFAULT 6",
                "ALTER TABLE t ALTER COLUMN at DROP DEFAULT",
                "ALTER TABLE t ALTER COLUMN state SET DEFAULT 'it''s'",
                "INSERT INTO t BY NAME SELECT 2 AS id",
                "INSERT INTO t VALUES (3, NULL, DEFAULT, DEFAULT, NULL)",
                "MERGE INTO t USING (SELECT 4 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, state) VALUES (s.id, 'merged')",
                "UPDATE t SET state = 'x', b = DEFAULT WHERE id = 3");
        for (int round = 0; round < 2; round++) {
            assertThat(rows("SELECT id, left(state, 2), n, string(at), b FROM t"))
                    .containsExactlyInAnyOrder(
                            "1|op|5|2025-01-01 00:00:00|ff00",
                            "2|it|6|NULL|ff00",
                            "3|x|6|NULL|ff00",
                            "4|me|6|NULL|ff00");
            assertThat(row("SELECT sum(id), count(at) FROM t WHERE n = 5")).isEqualTo("1|1");
            assertThat(row("SELECT count(*) FROM t WHERE at IS NULL")).isEqualTo("3");
            sql("CALL system.optimize(table => 't', full => true)");
        }
        assertThat(row("SHOW CREATE TABLE t")).contains("n INT NOT NULL DEFAULT 6");
        assertThat(row(
                        "SELECT column_default FROM information_schema.columns WHERE column_name = 'n' AND table_schema = '"
                                + table("t").name().database() + "'"))
                .isEqualTo("6");
        assertRefused("ALTER TABLE t ALTER COLUMN n SET DEFAULT NULL", "NULL");
        assertThatThrownBy(() -> sql("ALTER TABLE t ALTER COLUMN n SET DEFAULT int(rand() * 9)"))
                .hasMessageFindingMatch("(?i)default");
    }

    @Test
    void aLoadGivesItsDefaultToAColumnThatTheSourceLacks(@TempDir Path files) throws IOException {
        Files.writeString(Files.createDirectory(files.resolve("csv")).resolve("a.csv"), "id\n1\n");
        Files.writeString(Files.createDirectory(files.resolve("json")).resolve("a.json"), "{\"id\": 1}\n");
        sql(
                "CREATE TABLE src AS SELECT 1 AS id",
                "CREATE TABLE t (id int, state string NOT NULL DEFAULT 'open') TBLPROPERTIES (source = 'src')",
                "CREATE TABLE u (id int, state string DEFAULT 'open') TBLPROPERTIES (sourceFormat = 'csv', source = '"
                        + files.resolve("csv") + "')",
                "CREATE TABLE v (id int, state string DEFAULT 'open') TBLPROPERTIES (sourceFormat = 'json', source = '"
                        + files.resolve("json") + "')",
                "CALL system.load('t')",
                "CALL system.load('u')");
        assertThat(rows("SELECT * FROM t UNION ALL SELECT * FROM u")).containsExactly("1|open", "1|open");
        assertRefused("CALL system.load('v')", "no column state", "sourceQuery");
        sql("ALTER TABLE v SET TBLPROPERTIES (sourceQuery = 'SELECT id FROM source')", "CALL system.load('v')");
        assertThat(rows("SELECT * FROM v")).containsExactly("1|open");
    }

    @Test
    void chainsOfViewsFollowATypeThereAndBack() {
        sql(
                "CREATE TABLE t (k int, amount decimal(5,2), other int)",
                "INSERT INTO t VALUES (1, 1.5, 0), (2, 2, 0)",
                "CREATE MATERIALIZED VIEW sums AS SELECT k, sum(amount) AS amount FROM t GROUP BY k",
                "CREATE MATERIALIZED VIEW total AS SELECT merge_state(amount) AS amount FROM sums",
                "CREATE MATERIALIZED VIEW manual REFRESH MANUAL AS SELECT max(amount) AS most FROM t",
                "ALTER TABLE t ALTER COLUMN other TYPE bigint",
                "INSERT INTO t VALUES (3, 0, 5000000000)");
        assertThat(View.of(table("sums"))
                        .orElseThrow()
                        .state()
                        .orElseThrow()
                        .lastRefresh()
                        .mode())
                .isEqualTo(RefreshMode.INCREMENTAL);

        sql("ALTER TABLE t ALTER COLUMN amount TYPE decimal(18,3)", "INSERT INTO t VALUES (1, 100000.001, 0)");

        assertThat(row("SELECT amount, typeof(amount) FROM total"))
                .isEqualTo(row("SELECT sum(amount), typeof(sum(amount)) FROM t"))
                .startsWith("100003.501|");
        assertThat(row("SELECT * FROM manual")).isEqualTo("2.00");
        assertThat(row("SELECT max(amount) FROM t")).isEqualTo("100000.001");
        sql("REFRESH MATERIALIZED VIEW manual");
        assertThat(row("SELECT * FROM manual")).isEqualTo("100000.001");

        sql("CALL system.restore(table => 't', version => 1)", "CALL system.check('sums')");
        assertThat(row("SELECT * FROM total")).isEqualTo("3.50");
    }

    @Test
    void viewsFollowInAnyOrderAndWhereOnlyTheStatesBelowChange() {
        sql(
                "CREATE TABLE t AS SELECT 1 AS k, 2 AS n",
                "CREATE MATERIALIZED VIEW lower REFRESH MANUAL AS SELECT k, max(n) AS most, count(DISTINCT n) AS kinds FROM t GROUP BY k",
                "CREATE MATERIALIZED VIEW beside AS SELECT n, most FROM t JOIN lower USING (k)",
                "CREATE MATERIALIZED VIEW merged REFRESH MANUAL AS SELECT merge_state(kinds) AS kinds FROM lower",
                "ALTER TABLE t ALTER COLUMN n TYPE bigint");
        assertThat(row("SELECT typeof(n), typeof(most) FROM beside")).isEqualTo("bigint|bigint");
        assertThat(row("SELECT * FROM merged")).isEqualTo("1");

        sql(
                "DROP MATERIALIZED VIEW beside",
                "INSERT INTO t VALUES (2, 4294967298)",
                "ALTER TABLE t ALTER COLUMN k TYPE bigint",
                "CREATE MATERIALIZED VIEW later AS SELECT k FROM lower",
                "REFRESH MATERIALIZED VIEW merged");

        assertThat(rows("SELECT k, typeof(k) FROM later")).containsExactlyInAnyOrder("1|bigint", "2|bigint");
        assertThat(row("SELECT * FROM merged")).isEqualTo("2");
    }

    @Test
    void aViewLosesTheValuesOfAFieldThatIsAddedAgain() {
        sql(
                "CREATE TABLE t AS SELECT named_struct('a', 1, 'b', 2) AS s",
                "CREATE MATERIALIZED VIEW v REFRESH MANUAL AS SELECT sum(s.a) AS a, count(s.b) AS b FROM t",
                "CREATE MATERIALIZED VIEW w REFRESH MANUAL AS SELECT s FROM t");
        assertRefused("ALTER TABLE t DROP COLUMN s.b", ".v could not follow", "Nothing was changed");

        sql(
                "DROP MATERIALIZED VIEW v",
                "ALTER TABLE t DROP COLUMN s.b",
                "ALTER TABLE t ADD COLUMN s.b int",
                "REFRESH MATERIALIZED VIEW w");

        assertThat(row("SELECT * FROM w")).isEqualTo("{1, NULL}");
    }

    @Test
    void aRebuildCastsRowsAndKeepsAllElse() {
        sql(
                "SET spark.sql.session.timeZone = Asia/Tokyo",
                "CREATE TABLE t (id int NOT NULL COMMENT 'key', at string, s struct<a: int, b: int>, bad string) PARTITIONED BY (truncate(10, id))"
                        + " TBLPROPERTIES (orderByKey = 'id', my.team = 'sales')",
                "INSERT INTO t VALUES (1, '2025-01-01 09:00:00', (1, 2), 'x'), (11, '2025-01-01 09:00:00', NULL, '1')",
                "CREATE MATERIALIZED VIEW v AS SELECT max(at) AS at FROM t");
        String before = row("SHOW CREATE TABLE t");
        assertRefused("CALL system.rebuild(table => 't', column_types => 'bad int')", "'x'");
        assertRefused("CALL system.rebuild(table => 't', column_types => 's int')", "cannot be cast");
        assertRefused("CALL system.rebuild(table => 't', column_types => 'idd int')", "Did you mean id?");
        assertRefused("CALL system.rebuild(table => 't', column_types => 'id')", "names and types");

        assertThat(
                        row(
                                "CALL system.rebuild(table => 't', column_types => 'id smallint, at timestamp, s struct<b: string>', batch_rows => 1, max_batches => 1)"))
                .startsWith("paused");
        sql(
                "INSERT INTO t VALUES (2, NULL, (3, 4), NULL)",
                "SET spark.sql.session.timeZone = UTC",
                "CALL system.rebuild('t')");

        assertThat(row("SHOW CREATE TABLE t"))
                .isEqualTo(before.replace("id INT", "id SMALLINT")
                        .replace("at STRING", "at TIMESTAMP")
                        .replace("a: INT, b: INT", "b: STRING"));
        assertThat(rows("SELECT id, string(at), s FROM t"))
                .containsExactlyInAnyOrder("1|2025-01-01 00:00:00|{2}", "11|2025-01-01 00:00:00|NULL", "2|NULL|{4}");
        assertThat(row("SELECT typeof(at) FROM v")).isEqualTo("timestamp");
    }

    @Test
    void anInsertThatRacesWithAChangeLandsAsIfItHadComeFirst() {
        sql(
                "CREATE TABLE t (id int NOT NULL, s struct<a: int, b: int>) TBLPROPERTIES (orderByKey = 'id')",
                "INSERT INTO t VALUES (1, (1, 1))");
        Held insert = new Held(newSession(), "INSERT INTO t SELECT int(hold(id)), struct(2, 3) FROM range(2, 3, 1, 1)");

        sql(
                "ALTER TABLE t ALTER COLUMN id TYPE bigint",
                "ALTER TABLE t DROP COLUMN s.a",
                "ALTER TABLE t ADD COLUMNS (s.a int, n int NOT NULL DEFAULT 7)");

        insert.finish();
        assertThat(rows("SELECT * FROM t WHERE id > 1")).containsExactly("2|{3, NULL}|7");
    }

    @Test
    void anEarlierDataFrameFailsOnlyForAColumnThatHasChanged() {
        sql("CREATE TABLE t AS SELECT 1 AS a, 2 AS b");
        Dataset<Row> earlier = spark.table("t");
        sql("ALTER TABLE t ALTER COLUMN a TYPE bigint");
        assertThat(rows(earlier.select("b"))).containsExactly("2");
        assertThatThrownBy(() -> rows(earlier.select("a"))).hasMessageContaining("have changed since");
    }

    @Test
    void stockDeltaReadsParquetPartsRightlyOrFails() {
        sql(
                "CREATE TABLE t (n tinyint, s struct<a: int, b: smallint>) USING delta",
                "INSERT INTO t VALUES (1, (2, 3))",
                "ALTER TABLE t ALTER COLUMN n TYPE int",
                "ALTER TABLE t ALTER COLUMN s.b TYPE int",
                "ALTER TABLE t DROP COLUMN s.a",
                "ALTER TABLE t ADD COLUMN s.a int",
                "INSERT INTO t VALUES (1000, (100000, 4))");
        assertThat(throughDelta()).containsExactlyInAnyOrder("1|{3, NULL}", "1000|{100000, 4}");

        sql("ALTER TABLE t ADD COLUMN d int DEFAULT 7");
        if (!SparkLine.isAtLeast4()) {
            // Its tasks cannot work out the value, and must not give NULL instead.
            assertThatThrownBy(this::throughDelta).isInstanceOf(SparkException.class);
        }

        sql(
                "ALTER TABLE t ALTER COLUMN n TYPE bigint",
                "COMMENT ON TABLE t IS 'a'",
                "COMMENT ON TABLE t IS 'b'",
                "CALL system.vacuum('t', retain_hours => 0)");
        assertThat(table("t")
                        .stored()
                        .root()
                        .resolve("_delta_log/00000000000000000009.json")
                        .local())
                .doesNotExist();
        if (!SparkLine.isAtLeast4()) {
            assertThatThrownBy(this::throughDelta).hasMessageFindingMatch("(?i)type change");
            sql("CALL system.rebuild('t')");
        }
        assertThat(throughDelta()).containsExactlyInAnyOrder("1|{3, NULL}|7", "1000|{100000, 4}|7");
    }

    private List<String> throughDelta() {
        String path = "delta.`" + table("t").stored().root() + "`";
        DeltaLog.clearCache();
        SparkSession delta = deltaSession();
        SparkSession.setActiveSession(delta);
        try {
            return rows(delta.sql("SELECT * FROM " + path));
        } finally {
            SparkSession.setActiveSession(spark);
        }
    }

    private static long rowsReadBy(Dataset<Row> query) {
        return Plans.metricOf(query, ScanMetrics.ROWS_READ);
    }
}

package dev.kiln.it.change;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.kiln.bridge.parts.Merges;
import dev.kiln.it.KilnSpark;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Writes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UniqueKeyTest extends KilnSpark {

    private void create(String clauses, String properties) {
        sql("CREATE TABLE t (id bigint NOT NULL, day int, x string, v bigint NOT NULL, gone boolean) " + clauses
                + " TBLPROPERTIES (uniqueKey = 'id'" + properties + ")");
    }

    private List<String> contents() {
        return rows("SELECT id, x FROM t ORDER BY id");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "USING parquet", "PARTITIONED BY (day)", "USING parquet PARTITIONED BY (day, bucket(3, x))"})
    void theLastRowOfAKeyWinsWhereverTheEarlierOnesLie(String clauses) {
        create(clauses, clauses.isEmpty() ? "" : ", orderByKey = 'x'");
        sql(
                "INSERT INTO t VALUES (1, 9, 'z', 0, NULL), (2, 1, 'b', 0, NULL), (1, 5, 'y', 0, NULL), (1, 1, 'a', 0, NULL)");
        assertThat(contents()).containsExactly("1|a", "2|b");
        sql("INSERT INTO t VALUES (2, 7, 'c', 0, NULL), (3, 7, 'd', 0, NULL)");
        assertThat(contents()).containsExactly("1|a", "2|c", "3|d");
        assertThat(row("SELECT rows_added, rows_removed FROM `t$history` WHERE version = 2"))
                .isEqualTo("2|1");
        assertThat(row("SELECT count(*) FROM t WHERE day = 1")).isEqualTo("1");
        assertThat(row("EXPLAIN SELECT max(x) FROM t"))
                .contains("MergeTreeExec")
                .doesNotContain("latest versions");
        sql("INSERT INTO t SELECT id % 1000, -id % 3, id, 0, NULL FROM range(0, 20000, 1, 4)");
        assertThat(row("SELECT count(*), min(int(x)) FROM t")).isEqualTo("1000|19000");
    }

    @Test
    void aTombstoneHidesItsKeyAndOutranksLateVersionsUntilItIsPurged() {
        create("", ", versionColumn = 'v', deletedColumn = 'gone'");
        sql(
                "CREATE MATERIALIZED VIEW n AS SELECT day, count(*) AS n FROM t GROUP BY day",
                "INSERT INTO t VALUES (1, 1, 'a', 1, false), (2, 1, 'b', 1, NULL)",
                "INSERT INTO t VALUES (1, 2, NULL, 5, true)",
                "CALL system.optimize(table => 't', full => true)",
                "INSERT INTO t VALUES (1, 1, 'late', 4, false), (2, 1, 'late', 0, false)");
        assertThat(contents()).containsExactly("2|b");
        assertThat(row("SELECT count(*), max(v) FROM t")).isEqualTo("1|1");
        assertThat(rows("SELECT id FROM t LIMIT 1")).containsExactly("2");
        assertThat(rows("TABLE n")).containsExactly("1|1");
        assertThat(row("SELECT count(*) FROM `t$versions`")).isEqualTo("2");
        sql("ALTER TABLE t SET TBLPROPERTIES (tombstoneRetention = '1 day')", "CALL system.optimize('t')");
        assertThat(row("SELECT count(*) FROM `t$versions`")).isEqualTo("2");
        sql("ALTER TABLE t SET TBLPROPERTIES (tombstoneRetention = '0 seconds')");
        await().untilAsserted(() -> {
            sql("CALL system.optimize('t')");
            assertThat(row("SELECT count(*) FROM `t$versions`")).isEqualTo("1");
        });
        sql("INSERT INTO t VALUES (1, 1, 'anew', 0, false)");
        assertThat(contents()).containsExactly("1|anew", "2|b");
    }

    @Test
    void anUpdateMayChangeAKeyButNeverLosesARowByIt() {
        create("PARTITIONED BY (day)", "");
        sql("INSERT INTO t SELECT id, id, id, 0, NULL FROM range(1, 4)", "UPDATE t SET id = id + 1");
        assertRefused("UPDATE t SET id = 3 WHERE id = 2", "same uniqueKey (id)", "Nothing was changed");
        assertRefused("UPDATE t SET id = 9 WHERE id > 2", "same uniqueKey (id)");
        assertRefused(
                "MERGE INTO t USING (SELECT '1' AS x) s ON t.x = s.x WHEN MATCHED THEN UPDATE SET id = 4",
                "same uniqueKey");
        assertThat(contents()).containsExactly("2|1", "3|2", "4|3");
        sql("MERGE INTO t USING (VALUES ('1'), ('new') AS s(x)) s ON t.x = s.x WHEN MATCHED THEN UPDATE SET x = 'one'"
                + " WHEN NOT MATCHED THEN INSERT (id, day, x, v, gone) VALUES (4, 0, s.x, 0, NULL)");
        assertThat(contents()).containsExactly("2|one", "3|2", "4|new");
    }

    @Test
    void everyKindOfWriteKeepsKeysUnique() {
        sql(
                "CREATE TABLE t PARTITIONED BY (day) TBLPROPERTIES (uniqueKey = 'id') AS SELECT id % 3 AS id, id AS day, 'made' AS x FROM range(6)",
                "INSERT OVERWRITE t PARTITION (day = 3) VALUES (1, 'static'), (7, 'static')");
        assertThat(contents()).containsExactly("1|static", "2|made", "7|static");
        sql("SET spark.sql.sources.partitionOverwriteMode = dynamic", "INSERT OVERWRITE t VALUES (7, 5, 'dynamic')");
        assertThat(contents()).containsExactly("1|static", "7|dynamic");
        assertRefused("CREATE OR REPLACE TABLE t AS SELECT 1 AS id", "it has a uniqueKey");
    }

    @Test
    void racingInsertsOfTheSameKeysLeaveEachOnce() {
        create("", ", versionColumn = 'v'");
        IntStream.range(0, 4)
                .mapToObj(writer -> {
                    SparkSession session = newSession();
                    return CompletableFuture.runAsync(
                            () -> IntStream.range(0, 3)
                                    .forEach(round -> session.sql("INSERT INTO t SELECT id, 0, 'x', "
                                            + (4 * round + writer) + ", NULL FROM range(50)")),
                            work -> new Thread(work).start());
                })
                .toList()
                .forEach(CompletableFuture::join);
        assertThat(row("SELECT count(*), min(v) FROM t")).isEqualTo("50|11");
    }

    @Test
    void fewKeysAreLookedUpInALargeTable() {
        sql(
                "CREATE TABLE t TBLPROPERTIES (uniqueKey = 'a,b') AS SELECT id % 1000 AS a, string(id div 1000) AS b, 0 AS x FROM range(250000)",
                "INSERT INTO t VALUES (5, '7', 1), (6, '8', 1), (5, 'new', 1)");
        assertThat(row("SELECT count(*), sum(x) FROM t")).isEqualTo("250001|3");
    }

    @Test
    void rowsThatAreRewrittenAndThenReplacedAreCountedOnce() {
        create("", "");
        sql(
                "INSERT INTO t SELECT id, id, 'a', 0, NULL FROM range(1, 4, 1, 1)",
                "INSERT INTO t REPLACE WHERE day = 1 VALUES (2, 1, 'b', 0, NULL)");
        assertThat(contents()).containsExactly("2|b", "3|a");
        assertThat(row("SELECT rows_added, rows_removed FROM `t$history` WHERE version = 2"))
                .isEqualTo("1|2");
    }

    @Test
    void withoutTheExtensionADeleteKeepsTheTombstonesOfOtherKeys() {
        create("", ", versionColumn = 'v', deletedColumn = 'gone'");
        sql("INSERT INTO t SELECT id, 0, 'a', 5, id = 1 FROM range(1, 4, 1, 1)");
        SparkSession plain = sessionWith(new SparkSessionExtensions());
        String name = CATALOG + "." + database + ".t";
        plain.sql("DELETE FROM " + name + " WHERE id % 10 = 2");
        assertThatThrownBy(() -> plain.sql("UPDATE " + name + " SET id = 3"))
                .hasMessageContaining("needs dev.kiln.KilnExtensions");
        sql("INSERT INTO t VALUES (1, 0, 'late', 1, false)");
        assertThat(contents()).containsExactly("3|a");
    }

    @Test
    void partsStayFewThoughEveryWriteMasksEachOfThem() {
        create("", "");
        sql("CREATE MATERIALIZED VIEW n AS SELECT day, count(*) AS n FROM t GROUP BY day");
        for (int round = 0; round < 12; round++) {
            sql("INSERT INTO t SELECT id, " + round + ", 'x', 0, NULL FROM range(" + 20 * (round + 1) + ") WHERE id >= "
                    + 20 * round + " OR id % 20 = " + round);
        }
        assertThat(table("t").snapshot().parts()).hasSizeLessThan(5);
        assertThat(row("SELECT sum(rows_added), sum(rows_removed) FROM `t$history`"))
                .isEqualTo("306|66");
        assertThat(row("SELECT count(*), count(DISTINCT id) FROM t")).isEqualTo("240|240");
        sql("CALL system.check('n')");
    }

    @Test
    void keysOfTypeCharAreEqualAsTheyAreInQueries() {
        sql(
                "CREATE TABLE t (id char(4), x varchar(4)) TBLPROPERTIES (uniqueKey = 'id', orderByKey = 'x')",
                "INSERT INTO t VALUES ('a', '1'), ('b', '1'), ('a ', '2'), ('c', '1'), ('d', '1')",
                "INSERT INTO t VALUES ('b  ', '3'), ('e', '3')",
                "DELETE FROM t WHERE id = 'c'",
                "UPDATE t SET x = '4' WHERE id = 'd'",
                "MERGE INTO t USING (VALUES ('e'), ('f') AS s(id)) s ON t.id = rpad(s.id, 4) WHEN MATCHED THEN UPDATE SET x = '5' WHEN NOT MATCHED THEN INSERT (id, x) VALUES (s.id, '6')");
        assertThat(contents()).containsExactly("a   |2", "b   |3", "d   |4", "e   |5", "f   |6");
    }

    @Test
    void aReplacingTableConvertsByARebuild() {
        sql(
                "CREATE TABLE t (id bigint NOT NULL, day int, x string, v bigint NOT NULL, gone boolean)"
                        + " TBLPROPERTIES (orderByKey = 'id', mergeMode = 'replacing', versionColumn = 'v', deletedColumn = 'gone')",
                "INSERT INTO t SELECT id, 1, 'first', 2, false FROM range(5)",
                "INSERT INTO t VALUES (0, 2, 'tie', 2, false), (1, 2, 'old', 1, false), (2, 2, 'gone', 3, true)",
                "CREATE MATERIALIZED VIEW n AS SELECT x, count(*) AS n FROM t GROUP BY x");
        assertRefused("CALL system.rebuild('t', unique_key => 'v')", "unique_key => 'id'");
        sql(
                "CALL system.rebuild('t', unique_key => 'id', order_by => 'x', partition_by => 'day', batch_rows => 2, max_batches => 3)",
                "INSERT INTO t VALUES (3, 3, 'meanwhile', 2, false)",
                "CALL system.rebuild('t', batch_rows => 2)",
                "INSERT INTO t VALUES (2, 1, 'late', 2, false)",
                "UPDATE t SET x = 'updated' WHERE id = 4");
        assertThat(contents()).containsExactly("0|tie", "1|first", "3|meanwhile", "4|updated");
        assertThat(rows("SELECT x FROM n WHERE n = 1")).hasSize(4);
        assertThat(row("SHOW CREATE TABLE t")).contains("uniqueKey").doesNotContain("mergeMode");
    }

    @Test
    void anAppendTableGetsAKeyOnlyIfItsRowsHaveOne() {
        sql("CREATE TABLE t (id int NOT NULL, x string)", "INSERT INTO t VALUES (1, 'a'), (1, 'b')");
        assertRefused("ALTER TABLE t SET TBLPROPERTIES (uniqueKey = 'id')", "the table has rows");
        assertRefused("CALL system.rebuild('t', unique_key => 'id')", "Several rows have the same (id)");
        sql(
                "DELETE FROM t WHERE x = 'a'",
                "CALL system.rebuild('t', unique_key => 'id')",
                "INSERT INTO t VALUES (1, 'c')");
        assertThat(contents()).containsExactly("1|c");
    }

    @Test
    void aMergeOfPartsKeepsTheDeletesThatRacedWithIt() {
        create("", "");
        sql(
                "INSERT INTO t SELECT id, 0, 'a', 0, NULL FROM range(0, 3)",
                "INSERT INTO t SELECT id, 0, 'a', 0, NULL FROM range(3, 6)");
        PinnedTable table = table("t");
        Writes.run(table.begin("optimize"), transaction -> {
            Merges merges = Merges.run(
                    transaction, table.definition(), List.of(table.snapshot().parts()));
            sql("DELETE FROM t WHERE id = 1", "INSERT INTO t VALUES (4, 0, 'b', 0, NULL)");
            transaction.commit(newest -> Optional.of(merges.addTo(Change.of("OPTIMIZE", Map.of()), newest)));
        });
        assertThat(contents()).containsExactly("0|a", "2|a", "3|a", "4|b", "5|a");
        assertThat(rows("SELECT rows, deleted_rows FROM `t$parts`")).containsExactlyInAnyOrder("4|2", "1|0");
    }

    @Test
    void whatCannotWorkIsRefused() {
        assertRefused("CREATE TABLE u (a double NOT NULL) TBLPROPERTIES (uniqueKey = 'a')", "floating-point");
        assertRefused("CREATE TABLE u (a int NOT NULL) TBLPROPERTIES (uniqueKey = 'b')", "uniqueKey", "b");
        assertRefused(
                "CREATE TABLE u (a int NOT NULL) TBLPROPERTIES (uniqueKey = 'a', orderByKey = 'a', mergeMode = 'replacing')",
                "Keep one");
        assertRefused(
                "CREATE TABLE u (a int NOT NULL, d boolean) USING parquet TBLPROPERTIES (uniqueKey = 'a', deletedColumn = 'd')",
                "deletedColumn is not supported with USING parquet");
        create("", "");
        assertRefused("INSERT INTO t VALUES (NULL, 1, 'a', 1, NULL)", "NULL");
        assertRefused("ALTER TABLE t DROP COLUMN id", "uniqueKey");
    }
}

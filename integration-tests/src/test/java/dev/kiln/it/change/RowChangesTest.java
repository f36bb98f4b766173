package dev.kiln.it.change;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.kiln.engine.FileTrees;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.util.QueryExecutionListener;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowChangesTest extends RowChangesFixture {
    private static final String UPSERT =
            "MERGE INTO t USING (VALUES (3, 7), (9, 9) AS v(id, x)) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *";

    /** Two parts whose bounds overlap, so that only reading them tells which has a row. */
    private void createTable() {
        sql(
                "CREATE TABLE t (id int, x int) TBLPROPERTIES (orderByKey = 'id')",
                "INSERT INTO t VALUES (1, 1), (3, 3), (5, NULL)",
                "INSERT INTO t VALUES (2, 2), (4, 4)");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onlyThePartsWithAMatchAreChanged(boolean extension) {
        useExtension(extension);
        createTable();
        String untouched = row("SELECT _part FROM t WHERE id = 2");
        sql("UPDATE t SET x = x + 10 WHERE id = 3");
        assertThat(lastCommit()).isEqualTo(extension ? "UPDATE|1|1|1" : "UPDATE|3|3|1");
        sql("UPDATE t SET x = 0 WHERE id IN (SELECT max(id) FROM t)", UPSERT);
        assertThat(lastCommit()).isEqualTo(extension ? "MERGE|2|1|1" : "MERGE|4|3|1");
        sql("DELETE FROM t WHERE id * x = 1");
        assertThat(lastCommit()).isEqualTo("DELETE|0|1|1");
        sql("DELETE FROM t WHERE id = 3");
        assertThat(lastCommit()).isEqualTo("DELETE|0|1|1");
        assertThat(contents()).containsExactly("2|2", "4|4", "5|0", "9|9");
        assertThat(rows("SELECT path FROM `t$parts`")).contains(untouched);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStatementThatMatchesNothingMakesNoVersion(boolean extension) {
        useExtension(extension);
        createTable();
        sql(
                "DELETE FROM t WHERE id = 2 AND x = 4",
                "DELETE FROM t WHERE id + x = 5",
                "DELETE FROM t WHERE x = NULL",
                "DELETE FROM t WHERE CAST(NULL AS boolean)",
                "DELETE FROM t WHERE id NOT IN (SELECT x FROM t)",
                "UPDATE t SET x = 0 WHERE id + x = 5",
                "UPDATE t SET x = 0 WHERE false",
                "MERGE INTO t USING (SELECT * FROM range(7, 9)) s ON t.id = s.id WHEN MATCHED THEN DELETE",
                "MERGE INTO t USING (SELECT * FROM range(1, 3)) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id, x) VALUES (s.id, 0)");
        assertThat(version()).isEqualTo(2);
    }

    @Test
    void partsWhoseRowsMatchButDoNotChangeStay() {
        createTable();
        sql("UPDATE t SET x = id WHERE id < 5", "UPDATE t SET x = x");
        assertThat(version()).isEqualTo(2);
        sql(
                "MERGE INTO t USING (VALUES (1, 0), (2, 8), (6, 6) AS v(id, x)) s ON t.id = s.id WHEN MATCHED AND s.x > t.x THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
        assertThat(lastCommit()).isEqualTo("MERGE|2|1|1");
        assertThat(row("SELECT parameters FROM `t$history` WHERE version = 3"))
                .isEqualTo("{matched -> UPDATE IF (s.x > t.x), notMatched -> INSERT, on -> (t.id = s.id)}");
        sql(
                "MERGE INTO t USING (VALUES 1, 1, 2, 3, 4, 6 AS v(id)) s ON t.id = s.id WHEN NOT MATCHED BY SOURCE THEN DELETE");
        assertThat(lastCommit()).isEqualTo("MERGE|0|1|1");
        assertThat(contents()).containsExactly("1|1", "2|8", "3|3", "4|4", "6|6");
        sql("UPDATE t SET x = 2L WHERE id = 1");
        assertThat(row("SELECT parameters FROM `t$history` WHERE version = 5"))
                .startsWith("{set -> x = ")
                .endsWith("where -> (t.id = 1)}")
                .doesNotContain(" AS x");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDeleteOfWholePartsReadsNoFile(boolean extension) throws IOException {
        useExtension(extension);
        sql("CREATE TABLE t PARTITIONED BY (p) AS SELECT id, id % 2 AS p FROM range(4)");
        for (String path : rows("SELECT path FROM `t$parts`")) {
            FileTrees.delete(table("t").stored().root().local().resolve(path));
        }
        sql("DELETE FROM t WHERE p = 1");
        assertThat(lastCommit()).isEqualTo("DELETE|0|2|1");
        sql("DELETE FROM t");
        assertThat(contents()).isEmpty();
    }

    @Test
    void theSearchRunsInTheEngine() {
        createTable();
        sql("CREATE TABLE s AS SELECT 3 AS id, 0 AS x");
        List<String> plans = new CopyOnWriteArrayList<>();
        spark.listenerManager().register(new QueryExecutionListener() {
            @Override
            public void onSuccess(String action, QueryExecution query, long nanos) {
                plans.add(query.executedPlan().toString());
            }

            @Override
            public void onFailure(String action, QueryExecution query, Exception failure) {}
        });
        sql("MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *");
        await().untilAsserted(() ->
                assertThat(plans).anySatisfy(plan -> assertThat(plan).contains("MergeTreeExec", "SEMI JOIN")));
        assertThat(row("EXPLAIN DELETE FROM t WHERE id = 1")).contains("ChangeRowsCommand DELETE");
        assertThat(contents()).hasSize(5);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void rowsMoveToTheirNewPartitionAndBucket(boolean extension) {
        useExtension(extension);
        sql(
                "CREATE TABLE t (id int, _part string) PARTITIONED BY (_part, bucket(4, id))",
                "INSERT INTO t VALUES (1, 'a'), (2, 'a')",
                "UPDATE t SET id = 77, _part = 'b' WHERE id = 1");
        assertThat(rows("SELECT * FROM t WHERE id = 77 AND _part = 'b'")).containsExactly("77|b");
        assertThat(rows("SELECT partition FROM `t$partitions`")).containsExactlyInAnyOrder("_part=a", "_part=b");
        assertThat(rows("SELECT __part FROM t"))
                .containsExactlyInAnyOrderElementsOf(rows("SELECT path FROM `t$parts`"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void assignmentsAreCheckedAsSparkChecksThem(boolean extension) {
        useExtension(extension);
        sql(
                "CREATE TABLE t (id int NOT NULL, c char(3), v varchar(2), s struct<a: int, b: array<int>>)",
                "INSERT INTO t VALUES (1, 'a', 'x', struct(1, array(1))), (2, 'b', 'y', NULL)",
                "UPDATE t SET c = 'q', s.a = 5 WHERE id = 1",
                "MERGE INTO t USING (SELECT 1 AS id) n ON t.id = n.id WHEN MATCHED THEN UPDATE SET s.b = array(7, 8)");
        assertThatThrownBy(() -> sql("UPDATE t SET id = nullif(id, 2)"))
                .hasStackTraceContaining(extension ? "a row has NULL for id" : "value appeared in non-nullable");
        assertThatThrownBy(() -> sql("UPDATE t SET v = concat(v, 'long')"))
                .hasStackTraceContaining("length limitation");
        assertThatThrownBy(
                        () -> sql(
                                "MERGE INTO t USING (VALUES 1, 1 AS v(id)) n ON t.id = n.id WHEN MATCHED THEN UPDATE SET v = 'z'"))
                .hasStackTraceContaining("MERGE_CARDINALITY_VIOLATION");
        assertThat(contents()).containsExactly("1|q  |x|{5, [7, 8]}", "2|b  |y|NULL");
    }

    @Test
    void charColumnsCompareWithTheirPadding() {
        sql(
                "CREATE TABLE t (id int, c char(3))",
                "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')",
                "DELETE FROM t WHERE c = 'a'",
                "DELETE FROM t WHERE c = 'b' AND id % 2 = 0",
                "UPDATE t SET id = 0 WHERE c = 'c'",
                "MERGE INTO t USING (SELECT * FROM range(1)) s ON t.c = 'd' WHEN MATCHED THEN UPDATE SET id = 9");
        assertThat(contents()).containsExactly("0|c  ", "9|d  ");
    }

    @Test
    void anEarlierVersionCanBeTheSource() {
        createTable();
        sql(
                "UPDATE t SET x = 0",
                "DELETE FROM t WHERE id > 2",
                "MERGE INTO t USING (SELECT * FROM t VERSION AS OF 1) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
        assertThat(contents()).containsExactly("1|1", "2|0", "3|3", "5|NULL");
    }

    @Test
    void inputsThatVaryAreReadOnce() {
        createTable();
        sql(
                "WITH s AS (SELECT CAST(rand() * 2 AS int) + 2 * CAST(id AS int) AS id, -1 AS x FROM range(6)) MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
        assertThat(row("SELECT count_if(x = -1), count(*) - count(DISTINCT id) FROM t"))
                .isEqualTo("6|0");
        sql("UPDATE t SET x = 100 + rand() WHERE id IN (SELECT id FROM t ORDER BY uuid() LIMIT 3)");
        assertThat(row("SELECT count_if(x = 100) FROM t")).isEqualTo("3");
    }

    @Test
    void wrongStatementsAreRefusedWhateverTheRows() {
        sql("CREATE TABLE t (id int, x int)");
        assertRefused("DELETE FROM t WHERE rand() < 0.5", "not deterministic");
        assertRefused("DELETE FROM t WHERE id", "FILTER_NOT_BOOLEAN");
        assertRefused("DELETE FROM t WHERE y = 1", "UNRESOLVED_COLUMN");
        assertRefused("MERGE INTO t USING t s ON t.id = s.id WHEN MATCHED THEN UPDATE SET x = rand()", "in the source");
        assertRefused("UPDATE t SET x = max(x)", "not a function of one row");
        assertRefused("UPDATE t SET x = rank() OVER (ORDER BY id)", "not a function of one row");
        assertRefused(
                "MERGE INTO t USING (SELECT * FROM range(1)) s ON t.id IN (SELECT 1) WHEN MATCHED THEN DELETE",
                "Subqueries are not allowed");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRequestIdMakesAChangeSafeToRepeat(boolean extension) {
        useExtension(extension);
        createTable();
        List<String> statements = List.of(
                "UPDATE t SET x = x + 1",
                "DELETE FROM t WHERE id = 9",
                "DELETE FROM t WHERE id + x = 18",
                "MERGE INTO t USING (VALUES 1 AS v(id)) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET x = t.x * 10");
        for (int round = 0; round < 2; round++) {
            for (int index = 0; index < statements.size(); index++) {
                sql("SET spark.kiln.write.requestId = r" + index, statements.get(index));
                assertThat(spark.conf().contains("spark.kiln.write.requestId")).isFalse();
            }
            sql("INSERT INTO t VALUES (9, 9)");
        }
        assertThat(contents()).containsExactly("1|20", "2|3", "3|4", "4|5", "5|NULL", "9|9", "9|9");
        sql("SET spark.kiln.write.requestId = r0");
        assertRefused("UPDATE t SET x = x + 2", "different write");
        sql("SET spark.kiln.write.requestId = r3");
        assertRefused(statements.get(3).replace("VALUES 1", "VALUES 2"), "different write");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCachedTableShowsTheChange(boolean extension) {
        useExtension(extension);
        createTable();
        sql("CREATE TEMP VIEW v AS SELECT * FROM t", "CACHE TABLE t", UPSERT, "DELETE FROM t WHERE id < 3");
        assertThat(rows("SELECT * FROM v ORDER BY id"))
                .containsExactly("3|7", "4|4", "5|NULL", "9|9")
                .isEqualTo(contents());
        sql("CLEAR CACHE");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aReplacingTableForgetsKeysAndRefusesTheRest(boolean extension) {
        useExtension(extension);
        sql(
                "CREATE TABLE t (id int NOT NULL, x int NOT NULL, del boolean) TBLPROPERTIES (orderByKey = 'id', mergeMode = 'replacing', versionColumn = 'x', deletedColumn = 'del')",
                "INSERT INTO t SELECT id, 1, false FROM range(1, 7)",
                "INSERT INTO t VALUES (1, 2, false), (2, 2, true), (3, 2, true), (4, 2, true)",
                "DELETE FROM t WHERE id = 1",
                "DELETE FROM t WHERE id * id = 4",
                "DELETE FROM t WHERE id IN (SELECT id + 5 FROM range(1))");
        assertThat(rows("SELECT * FROM `t$versions`")).containsExactlyInAnyOrder("3|2|true", "4|2|true", "6|1|false");
        sql("INSERT INTO t VALUES (2, 0, false), (3, 0, false)");
        assertRefused("DELETE FROM t WHERE x = 1", "only by a condition on its key (id)");
        assertRefused("DELETE FROM t WHERE id + x = 7", "only by a condition on its key (id)");
        assertRefused(
                "DELETE FROM t WHERE EXISTS (SELECT 1 FROM range(3) r WHERE r.id = t.x)",
                "only by a condition on its key (id)");
        assertRefused("UPDATE t SET del = true", "UPDATE is not supported", "INSERT a newer version");
        assertRefused("MERGE INTO t USING t s ON t.id = s.id WHEN MATCHED THEN DELETE", "INSERT a newer version");
        assertRefused("MERGE INTO t USING t s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *", "INSERT a newer version");
        assertRefused("DELETE FROM `t$versions` WHERE id = 3", "can only be read");
        assertRefused("DELETE FROM `t$versions`", "can only be read");
        assertThat(contents()).containsExactly("2|0|false", "6|1|false");
    }

    @Test
    void sparksPlanThatWouldDoubleRowsIsRefused() {
        useExtension(false);
        createTable();
        assertRefused(
                "MERGE INTO t USING (VALUES 1, 1 AS v(id)) s ON t.id = s.id WHEN NOT MATCHED BY SOURCE THEN DELETE",
                "needs dev.kiln.KilnExtensions");
        assertThat(row("EXPLAIN UPDATE t SET x = 0 WHERE id = 1")).contains("ReplaceData", "1 of 2 parts");
    }
}

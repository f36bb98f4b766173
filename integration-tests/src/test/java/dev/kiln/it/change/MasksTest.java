package dev.kiln.it.change;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.KilnSpark;
import dev.kiln.table.files.Location;
import dev.kiln.table.store.TableFiles;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MasksTest extends KilnSpark {
    private static final String TOTALS = "SELECT count(*), count(x), min(id), max(id), sum(id) FROM ";

    private void create(String format) {
        sql(
                "CREATE TABLE t USING " + format
                        + " TBLPROPERTIES (orderByKey = 'id', autoOptimize = false) AS SELECT id, nullif(id % 5, 0) AS x FROM range(0, 30000, 1, 1)",
                "INSERT INTO t SELECT id, nullif(id % 5, 0) FROM range(30000, 50000, 1, 1)");
    }

    private void assertHasRowsWhere(String table, String condition) {
        String oracle = "(SELECT id, nullif(id % 5, 0) AS x FROM range(50000) WHERE " + condition + ")";
        for (boolean offload : List.of(false, true)) {
            sql("SET spark.kiln.offload.enabled = " + offload);
            assertThat(row(TOTALS + table)).isEqualTo(row(TOTALS + oracle));
            assertThat(row("SELECT min(id), count(x) FROM " + table))
                    .isEqualTo(row("SELECT min(id), count(x) FROM " + oracle));
            assertThat(row(TOTALS + table + " WHERE id BETWEEN 20000 AND 40000"))
                    .isEqualTo(row(TOTALS + oracle + " WHERE id BETWEEN 20000 AND 40000"));
        }
    }

    private List<Location> maskFiles() {
        return TableFiles.list(table("t").stored().root()).masks().stream()
                .map(Location.Entry::location)
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"mergetree", "parquet"})
    void deletedRowsAreHiddenUntilOptimizeFoldsThemIn(String format) {
        create(format);
        List<String> parts = rows("SELECT path, written_at FROM `t$parts`");
        sql("DELETE FROM t WHERE id = 0", "DELETE FROM t WHERE id % 7 = 0");
        assertHasRowsWhere("t", "id % 7 != 0");
        assertThat(row("EXPLAIN SELECT sum(x) FROM t")).contains("MergeTreeExec", "masked");
        sql("DELETE FROM t WHERE id % 10 != 1");
        assertHasRowsWhere("t", "id % 7 != 0 AND id % 10 = 1");
        sql("DELETE FROM t WHERE id % 1000 != 1");
        assertHasRowsWhere("t", "id % 7 != 0 AND id % 1000 = 1");
        assertThat(rows("SELECT path, written_at FROM `t$parts`")).isEqualTo(parts);
        assertThat(row("SELECT sum(rows + deleted_rows) FROM `t$parts`")).isEqualTo("50000");
        assertHasRowsWhere("t VERSION AS OF 2", "id != 0");

        sql("CALL system.restore('t', version => 3)");
        assertThat(row("SELECT rows_removed FROM `t$history` WHERE version = 6"))
                .isEqualTo("0");
        sql("CALL system.vacuum('t', retain_hours => 0)", "CALL system.check('t')");
        assertThat(maskFiles()).hasSize(2);
        assertHasRowsWhere("t", "id % 7 != 0");
        sql("CALL system.optimize('t')", "CALL system.vacuum('t', retain_hours => 0)");
        assertThat(row("SELECT sum(deleted_rows) FROM `t$parts`")).isEqualTo("0");
        assertThat(maskFiles()).isEmpty();
        assertHasRowsWhere("t", "id % 7 != 0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mergetree", "parquet"})
    void aRebuildInBatchesCopiesOnlyLiveRows(String format) {
        create(format);
        sql(
                "DELETE FROM t WHERE id % 3 = 0",
                "CALL system.rebuild('t', order_by => 'x', batch_rows => 20000, max_batches => 2)",
                "DELETE FROM t WHERE id = 1",
                "CALL system.rebuild('t', batch_rows => 20000)");
        assertHasRowsWhere("t", "id % 3 != 0 AND id != 1");
    }

    @Test
    void deltaReadsTheMasksOfAParquetTableFromCommitsAndCheckpoints() {
        create("parquet");
        sql("DELETE FROM t WHERE id % 7 = 0 AND id < 30000");
        String delta = TOTALS + "delta.`" + table("t").stored().root() + "`";
        for (int round = 0; round < 10; round++) {
            sql("DELETE FROM t WHERE id = " + (40000 + round));
        }
        assertThat(rows(deltaSession().sql(delta))).containsExactly(row(TOTALS + "t"));
        assertThat(rows(deltaSession().sql(delta + " VERSION AS OF 4")))
                .containsExactly(row(TOTALS + "t VERSION AS OF 4"));
        sql("CALL system.vacuum('t', retain_hours => 0)", "CALL system.check('t')");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mergetree", "parquet"})
    void aDamagedMaskBringsNoRowBack(String format) throws IOException {
        create(format);
        sql("DELETE FROM t WHERE id % 7 = 0 AND id < 30000");
        Location file = maskFiles().get(0);
        byte[] bytes = file.read();
        bytes[bytes.length / 2] ^= 1;
        file.put(bytes);
        assertRefused("SELECT sum(id) FROM t", file.name(), "is damaged");
        assertRefused("CALL system.check('t')", file.name());
        assertRefused("CALL system.vacuum('t', retain_hours => 0)", "VERSION AS OF 1");
        assertHasRowsWhere("t VERSION AS OF 1", "true");
        file.delete();
        assertRefused("SELECT sum(id) FROM t", file.name(), "is missing");
    }

    @Test
    void racingChangesOfDifferentRowsInOnePartAllTakeEffect() {
        create("mergetree");
        IntStream.range(0, 4)
                .mapToObj(writer -> {
                    SparkSession session = newSession();
                    return CompletableFuture.runAsync(
                            () -> IntStream.range(0, 3).forEach(round -> {
                                session.sql("UPDATE t SET x = x + 100 WHERE id = " + (1 + 5 * writer));
                                session.sql("DELETE FROM t WHERE id = " + (100 + 4 * round + writer));
                            }),
                            work -> new Thread(work).start());
                })
                .toList()
                .forEach(CompletableFuture::join);
        assertThat(row("SELECT count(*), count_if(x = 301) FROM t")).isEqualTo("49988|4");
    }

    @Test
    void noRowChangeGoesByTheNumbersOfRows() {
        create("mergetree");
        assertThat(row("SELECT _kiln_row FROM t WHERE id = 30001")).isEqualTo("30001");
        assertRefused("UPDATE t SET x = _kiln_row WHERE id = 30001", "_kiln_row does not stay the same");
        assertRefused(
                "MERGE INTO t USING (SELECT 1L AS id) s ON t._kiln_row = s.id WHEN MATCHED THEN UPDATE SET x = 1",
                "_kiln_row does not stay the same");
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 3000})
    void aMergeIntoALargeTableFindsItsRowsWhateverItsSource(int keys) {
        sql("CREATE TABLE t AS SELECT id, 0L AS x FROM range(600000)");
        String merge = "MERGE INTO t USING (SELECT 600000 + " + keys / 2 + " - id AS id, id % 2 + 1 AS x FROM range(1, "
                + (keys + 1) + ")) s ON t.id = s.id";
        sql(merge + " WHEN MATCHED AND s.x = 1 THEN UPDATE SET * WHEN NOT MATCHED AND s.x = 1 THEN INSERT *");
        assertThat(row("SELECT sum(x) FROM t")).isEqualTo("" + keys / 2);
        sql(
                merge
                        + " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE AND t.id = 0 THEN DELETE");
        assertThat(row("SELECT count(*), sum(x) FROM t")).isEqualTo((599999 + keys / 2) + "|" + 3 * keys / 2);
    }

    @Test
    void aViewOfDistinctValuesKeepsItsPartsWhenARowGoes() {
        create("mergetree");
        sql(
                "CREATE MATERIALIZED VIEW users AS SELECT count(DISTINCT id) AS n FROM t",
                "CREATE MATERIALIZED VIEW by_x AS SELECT x, count(DISTINCT id) AS n FROM t GROUP BY x");
        sql("DELETE FROM t WHERE id = 7");
        assertThat(row("TABLE users")).isEqualTo("49999");
        assertThat(row("SELECT n FROM by_x WHERE x = 2")).isEqualTo("9999");
        for (String view : List.of("users", "by_x")) {
            assertThat(row("SELECT rows_added, rows_removed FROM `" + view + "$history` ORDER BY version DESC LIMIT 1"))
                    .isEqualTo("0|1");
            assertThat(row("SELECT sum(deleted_rows) FROM `" + view + "$parts`"))
                    .isEqualTo("1");
        }
    }
}

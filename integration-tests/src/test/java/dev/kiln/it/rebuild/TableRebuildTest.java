package dev.kiln.it.rebuild;

import static dev.kiln.engine.sql.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.error.KilnException;
import dev.kiln.it.storage.Held;
import dev.kiln.loader.rebuild.LayoutChange;
import dev.kiln.loader.rebuild.RebuildListener;
import dev.kiln.loader.rebuild.RebuildListener.Step;
import dev.kiln.loader.rebuild.RebuildResult;
import dev.kiln.sources.region.LoadedRanges;
import dev.kiln.table.definition.TransformSpec;
import dev.kiln.table.store.PinnedTable;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableRebuildTest extends RebuildFixture {
    private static final String EVENTS =
            "SELECT id, date_add(date'2025-01-01', int(id * 7)) AS day, string(id % 3) AS `a b`, array(id, NULL) AS list FROM range(12)";

    @AfterEach
    void releaseTasks() {
        Held.releaseAll();
    }

    @Test
    void eachPartOfTheLayoutChangesAloneAndViewsDoNoWork() throws IOException {
        sql(
                "CREATE TABLE t TBLPROPERTIES (orderByKey = 'id,day', primaryKey = 'id', bucketCol = 'id', bucketNum = 2) AS "
                        + EVENTS,
                "CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM t");
        sql(call("t", "order_by => '`a b`, id', batch_rows => 5"));
        assertThat(table("t").definition().properties())
                .containsEntry("orderByKey", "`a b`,id")
                .containsEntry("bucketNum", "2")
                .doesNotContainKey("primaryKey");
        assertGives("t", EVENTS);
        sql(call("t", "partition_by => 'months(day)', bucket_by => '', batch_rows => 5"));
        assertThat(rows("SELECT `rows` FROM `t$partitions` ORDER BY partition")).containsExactly("5", "4", "3");
        assertThat(table("t").definition().bucketing()).isNull();
        sql(call("t", "partition_by => '', bucket_by => '(`a b`) INTO 4 BUCKETS'"));
        assertThat(table("t").definition().transformSpecs())
                .containsExactly(new TransformSpec("bucket", List.of("a b"), 4));
        assertGives("t", EVENTS);
        assertThat(rows("SELECT id FROM t WHERE `a b` = '1'")).containsExactlyInAnyOrder("1", "4", "7", "10");
        assertGives("t VERSION AS OF 0", EVENTS);
        assertThat(status("v", "fresh, last_refresh_reason")).isEqualTo("true|it was created");

        sql("INSERT INTO t VALUES (99, NULL, NULL, NULL)", "CALL system.check('t')");
        assertThat(status("v", "last_refresh_mode, last_refresh_rows_read")).isEqualTo("incremental|1");
        assertRefused("ALTER TABLE t SET TBLPROPERTIES (orderByKey = 'day')", "system.rebuild");
        assertVacuumLeavesOnly(List.of("t", "v"));
    }

    @Test
    void aPausedLayoutIsResumedAcrossChangesOfColumnsAndNeverMixedWithAnother() {
        sql(
                "CREATE TABLE t AS " + EVENTS,
                call("t", "partition_by => 'years(day)', batch_rows => 2, max_batches => 1"));
        assertRefused(call("t", "partition_by => 'months(day)'"), "paused rebuild into another layout", "abort");
        sql("ALTER TABLE t RENAME COLUMN day TO born");
        assertThat(noteOf("t", "batch_rows => 2, max_batches => 1")).isEqualTo("paused|resumed");
        sql("ALTER TABLE t ADD COLUMN extra int", "UPDATE t SET extra = 1 WHERE id = 11");
        assertThat(noteOf("t", "")).startsWith("swapped|restarted");
        assertThat(table("t").definition().transformSpecs())
                .containsExactly(new TransformSpec("years", List.of("born"), 0));
        assertThat(row("SELECT count(*), sum(id), sum(extra) FROM t")).isEqualTo("12|66|1");

        sql(call("t", "order_by => 'extra', batch_rows => 2, max_batches => 1"), "ALTER TABLE t DROP COLUMN extra");
        assertRefused(call("t", ""), "extra", "has been dropped", "abort");
        sql("CREATE OR REPLACE TABLE t AS SELECT 1 AS extra");
        assertThat(noteOf("t", "")).startsWith("swapped|restarted");
        assertThat(table("t").definition().keys().orderBy()).isEmpty();
    }

    @Test
    void aWriteThatSpansTheSwapIsRefusedAsRetryableOnlyInANewLayoutAndAScanFinishes() {
        createPayments();
        String insert = "INSERT INTO pay SELECT 5, 5, int(hold(id)) FROM range(100, 101, 1, 1)";
        Held sameLayout = new Held(newSession(), insert);
        sql(call("pay", ""));
        sameLayout.finish();

        Held oldLayout = new Held(newSession(), insert);
        sql(call("pay", "partition_by => ''"));
        assertThatThrownBy(oldLayout::finish)
                .satisfies(
                        e -> assertThat(KilnException.causing(e).orElseThrow().isSafeToRetry())
                                .isTrue());
        assertThat(row("SELECT * FROM paid")).isEqualTo("140|5");

        Held scan = new Held(
                newSession(),
                "CREATE TABLE seen AS SELECT hold(bigint(amt)) AS amt FROM (SELECT /*+ COALESCE(1) */ amt FROM pay)");
        sql(call("pay", "order_by => 'amt'"), "CALL system.vacuum('pay')");
        scan.finish();
        assertThat(row("SELECT sum(amt) FROM seen")).isEqualTo("140");
    }

    @Test
    void aBatchIsNeverAnsweredFromAViewOfTheWholeTable() {
        sql("CREATE TABLE t AS " + EVENTS, "CREATE MATERIALIZED VIEW twin AS SELECT * FROM t");
        sql(call("t", "partition_by => 'years(day)', batch_rows => 5"));
        assertThat(plainly("SELECT count(*), sum(id) FROM t")).containsExactly("12|66");
    }

    @Test
    void loadedRangesOutliveANewGrainAndNotAnotherColumn() {
        sql(
                "CREATE TABLE src AS SELECT day, date_add(day, 9) AS due FROM (" + EVENTS + ")",
                "CREATE TABLE t (day date, due date) PARTITIONED BY (day) TBLPROPERTIES (source = 'src')",
                "CALL system.load(table => 't', start_date => '2025-01-01', end_date => '2025-01-10')",
                call("t", "partition_by => 'months(day)'"));
        assertThat(loadedRanges()).containsExactly(List.of("2025-01-01", "2025-01-10"));
        sql(call("t", "partition_by => 'due'"));
        assertThat(loadedRanges()).isEmpty();
        sql(call("t", "partition_by => 'day'"));
        assertThat(loadedRanges()).isEmpty();
    }

    @Test
    void aReplacingTableKeepsItsKeyAndItsTombstones() {
        sql(
                "CREATE TABLE t (a int NOT NULL, b int NOT NULL, ver int NOT NULL, del boolean) TBLPROPERTIES (orderByKey = 'a,b', mergeMode = 'replacing', versionColumn = 'ver', deletedColumn = 'del')",
                "INSERT INTO t VALUES (1, 1, 1, false), (2, 2, 1, false)",
                "INSERT INTO t VALUES (1, 1, 5, true)");
        assertRefused(call("t", "order_by => 'a'"), "can only change their order");
        assertRefused(call("t", "partition_by => 'ver'"), "not in orderByKey");
        sql(call("t", "order_by => 'b,a'"), call("t", "partition_by => 'b'"), "INSERT INTO t VALUES (1, 1, 4, false)");
        assertThat(rows("SELECT a FROM t")).containsExactly("2");
    }

    /** A map is the model. With no version column, every two versions of a key tie. */
    @ParameterizedTest
    @CsvSource({"1, true", "3, false"})
    void randomChangesBesideARebuildAreAllFollowed(long seed, boolean replacing) throws IOException {
        Random random = new Random(seed);
        Map<Integer, Integer> model = new TreeMap<>();
        sql(
                "CREATE TABLE t (p int NOT NULL, id int NOT NULL, n int) PARTITIONED BY (p) TBLPROPERTIES (orderByKey = 'p,id'"
                        + (replacing ? ", mergeMode = 'replacing')" : ")"));
        holdNoWriters();
        List<LayoutChange> layouts = List.of(
                new LayoutChange(Optional.of("id,p"), Optional.empty(), Optional.empty()),
                new LayoutChange(Optional.empty(), Optional.of(""), Optional.of("bucket(2, id)")),
                partitionedBy("truncate(6, id)"));
        for (LayoutChange layout : layouts) {
            for (int writes = 0; writes < 3; writes++) {
                insert(random, model, replacing);
            }
            Set<Step> seen = EnumSet.noneOf(Step.class);
            rebuild("t", layout, 3 + random.nextInt(12), (step, progress) -> {
                if (seen.add(step) && step != Step.SWAPPED) {
                    change(random, model, replacing);
                }
            });
            assertThat(rows("SELECT id, n FROM t"))
                    .containsExactlyInAnyOrderElementsOf(model.entrySet().stream()
                            .map(row -> row.getKey() + "|" + row.getValue())
                            .toList());
        }
        assertVacuumLeavesOnly(List.of("t"));
    }

    private void change(Random random, Map<Integer, Integer> model, boolean replacing) {
        int id = random.nextInt(12);
        switch (random.nextInt(5)) {
            case 0 -> {
                sql("DELETE FROM t WHERE id = " + id);
                model.remove(id);
            }
            case 1 -> sql("CALL system.optimize('t')");
            case 2 -> {
                long version = table("t").snapshot().version();
                sql("DELETE FROM t WHERE id <= " + id, "CALL system.restore('t', " + version + ")");
            }
            default -> insert(random, model, replacing);
        }
    }

    private void insert(Random random, Map<Integer, Integer> model, boolean replacing) {
        List<String> values = new ArrayList<>();
        for (int id : random.ints(0, replacing ? 12 : 100)
                .filter(key -> replacing || !model.containsKey(key))
                .distinct()
                .limit(replacing ? 5 : 2)
                .toArray()) {
            model.put(id, random.nextInt(1000));
            values.add("(" + id % 2 + ", " + id + ", " + model.get(id) + ")");
        }
        sql("INSERT INTO t VALUES " + String.join(", ", values));
    }

    private List<List<String>> loadedRanges() {
        PinnedTable table = table("t");
        List<List<String>> described = table.stored()
                .metastore()
                .tables()
                .findById(table.stored().id())
                .orElseThrow()
                .descriptor()
                .loadedRanges();
        assertThat(LoadedRanges.of(table.snapshot(), ZoneOffset.UTC)
                        .orElseThrow()
                        .spelt())
                .isEqualTo(described);
        return described;
    }

    @Test
    void withAUniqueKeyNoPartIsCopiedAgainForTheRowsThatItLoses() {
        holdNoWriters();
        sql(
                "CREATE TABLE t TBLPROPERTIES (uniqueKey = 'id', autoOptimize = false) AS SELECT id, 0 AS x FROM range(0, 100, 1, 1)");
        RebuildListener early = at(
                Step.BATCH_RECORDED, () -> sql("INSERT INTO t VALUES (1, 1), (2, 1)", "DELETE FROM t WHERE id = 99"));
        RebuildListener late = at(Step.HOLDING_WRITERS, () -> sql("UPDATE t SET x = 2 WHERE id IN (2, 3)"));

        RebuildResult result = rebuild("t", partitionedBy("x"), 25, (step, progress) -> {
            early.reached(step, progress);
            late.reached(step, progress);
        });

        assertThat(result.batches()).isEqualTo(4 + 2);
        assertThat(rows("SELECT x, count(*), sum(id) FROM t GROUP BY x ORDER BY x"))
                .containsExactly("0|96|4845", "1|1|1", "2|2|5");
    }
}

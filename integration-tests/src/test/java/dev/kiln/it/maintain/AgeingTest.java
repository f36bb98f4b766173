package dev.kiln.it.maintain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.bridge.parts.Ageing;
import dev.kiln.bridge.parts.MergePolicy;
import dev.kiln.bridge.parts.Merges;
import dev.kiln.it.KilnSpark;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.ColdStore;
import dev.kiln.table.log.CommitSummary;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.PartPaths;
import dev.kiln.table.log.TableFeature;
import dev.kiln.table.log.Tier;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.TableFiles;
import dev.kiln.table.store.Writes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code recompressAfter} and {@code moveAfter}, against the same rows in a table of plain Spark's. */
class AgeingTest extends KilnSpark {
    /** The first two of three days are old. */
    static final String ROWS =
            "SELECT id, date_add(if(id % 3 = 2, date'2999-01-01', date'2001-01-01'), int(id % 3)) AS day,"
                    + " concat('a note about ', id * 7919 % 1000, ' and ', id % 17) AS note FROM range(6000)";

    private static final String TOTALS = "SELECT day, count(*), sum(id), max(note) FROM %s GROUP BY day ORDER BY day";
    private static final String VACUUM = "CALL system.vacuum(table => 't', retain_hours => 0)";
    private static final String OPTIMIZE = "CALL system.optimize('t')";

    @TempDir
    Path cold;

    /** The cold location goes with the test, and other tests vacuum the same warehouse. */
    @AfterEach
    void deleteColdParts() {
        sql("DROP MATERIALIZED VIEW IF EXISTS v");
        for (String name : List.of("t", "neighbour")) {
            if (spark.catalog().tableExists(name)) {
                sql("DROP TABLE " + name, "CALL system.vacuum('" + name + "', 0)");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mergetree", "parquet"})
    void oldPartsAreRecompressedOnce(String format) {
        create(format, "recompressAfter = 'day + 30 days'");
        List<Part> before = parts();

        sql(OPTIMIZE, OPTIMIZE, "CALL system.optimize('t', full => true)");

        assertThat(operations()).containsExactly("AGE");
        assertThat(tiers()).containsExactly("dense", "dense", "");
        assertThat(parts().get(0).bytes()).isLessThan(before.get(0).bytes() * 4 / 5);
        assertThat(table("t").snapshot().metadata().features()).doesNotContain(TableFeature.COLD_PARTS);
        assertRows("true");
        sql("ALTER TABLE t RENAME COLUMN day TO d");
        assertThat(table("t").definition().properties()).containsEntry("recompressAfter", "d + 30 days");
        sql("DELETE FROM t WHERE d < '2002-01-01'", VACUUM);
        assertThat(TableFiles.list(table("t").stored().root()).parts()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mergetree", "parquet"})
    void movedPartsAreReadChangedRestoredAndCleanedUp(String format) throws IOException {
        create(format, moving(cold) + ", recompressAfter = 'day + 1 year'");
        sql(
                "CREATE MATERIALIZED VIEW v AS SELECT day, count(*) AS n FROM t GROUP BY day",
                "DELETE FROM t WHERE id % 10 = 0",
                OPTIMIZE,
                VACUUM);
        long moved = table("t").snapshot().version();

        assertThat(tiers()).containsExactly("dense cold", "dense cold", "");
        assertThat(parts()).noneMatch(Part::isMasked);
        assertThat(partsUnder(table("t").stored().root().local())).isEqualTo(1);
        assertThat(partsUnder(cold)).isEqualTo(2);
        assertThat(table("t").snapshot().metadata().features()).contains(TableFeature.COLD_PARTS);
        assertThat(row("EXPLAIN SELECT sum(id) FROM t WHERE id > 5")).contains("MergeTreeExec");
        assertRows("id % 10 != 0");

        sql("DELETE FROM t WHERE id % 10 = 1", "UPDATE t SET note = note WHERE id % 10 = 2");
        assertRows("id % 10 > 1");
        sql(OPTIMIZE, "CALL system.check('t')");
        assertThat(tiers()).containsExactly("dense cold", "dense cold", "");
        assertRows("id % 10 > 1");
        assertThat(row("SELECT sum(n) FROM v")).isEqualTo("4800");
        assertThat(row("SELECT count(*) FROM t VERSION AS OF " + moved)).isEqualTo("5400");

        sql("CALL system.restore('t', " + moved + ")", VACUUM);
        assertRows("id % 10 != 0");
        assertThat(partsUnder(cold)).isEqualTo(2);

        sql("DROP MATERIALIZED VIEW v");
        Path root = table("t").stored().root().local();
        sql("DROP TABLE t", VACUUM);
        assertThat(cold).isEmptyDirectory();
        assertThat(root).doesNotExist();
    }

    @Test
    void partsFollowAChangedLocationAndComeBackWhenAsked(@TempDir Path other) throws IOException {
        create("mergetree", moving(cold));
        sql(
                "CREATE TABLE neighbour LIKE t TBLPROPERTIES (coldLocation = '" + cold + "')",
                "INSERT INTO neighbour " + ROWS,
                "CALL system.optimize('neighbour')",
                OPTIMIZE);

        sql("ALTER TABLE t SET TBLPROPERTIES (coldLocation = '" + other.toUri() + "')");
        assertRows("true");
        sql(OPTIMIZE, VACUUM);
        assertThat(List.of(partsUnder(cold), partsUnder(other))).containsExactly(2L, 2L);

        sql("ALTER TABLE t UNSET TBLPROPERTIES (moveAfter, coldLocation)", OPTIMIZE, VACUUM);
        assertThat(tiers()).containsExactly("cold", "cold", "");
        assertRows("true");

        sql("CALL system.optimize('t', full => true)", VACUUM);
        assertThat(other).isEmptyDirectory();
        assertRows("true");
        assertThat(rows(TOTALS.formatted("neighbour"))).isEqualTo(rows(TOTALS.formatted("t")));
    }

    @Test
    void aPartWithAYoungRowOrANullStaysAndIsNotMergedWithOldOnes() {
        sql(
                "CREATE TABLE t (day date) TBLPROPERTIES (" + moving(cold) + ")",
                "INSERT INTO t VALUES (date'2001-01-01')",
                "INSERT INTO t VALUES (date'2001-01-02')",
                "INSERT INTO t VALUES (date'2001-01-03'), (date'2999-01-01')",
                "INSERT INTO t VALUES (date'2001-01-04'), (NULL)",
                OPTIMIZE);

        assertThat(table("t").snapshot().parts())
                .map(part -> part.rows() + " " + Tier.of(part).cold())
                .containsExactly("2 true", "4 false");
    }

    @Test
    void aLogWithMovedPartsIsTrimmedToACheckpoint() {
        create("parquet", moving(cold));
        sql(OPTIMIZE, "ALTER TABLE t UNSET TBLPROPERTIES (moveAfter, coldLocation)");
        for (int version = 3; version <= 20; version++) {
            sql("ALTER TABLE t SET TBLPROPERTIES (my.count = " + version + ")");
        }
        sql(VACUUM, "CALL system.check('t')");

        assertThat(TableFiles.list(table("t").stored().root()).log())
                .allMatch(entry -> entry.version() == 20 || !entry.isCommitOrCheckpoint());
        assertThat(table("t")
                        .stored()
                        .root()
                        .resolve("_delta_log/00000000000000000020.json")
                        .local())
                .content()
                .contains("\\\"formatVersion\\\":4");
        assertRows("true");
    }

    @Test
    void aReplacingTableKeepsItsWinnersAndItsWritesLeaveColdPartsAlone() {
        sql(
                "CREATE TABLE t (id int NOT NULL, day date, n int) TBLPROPERTIES (orderByKey = 'id', mergeMode = 'replacing', "
                        + moving(cold) + ")",
                "INSERT INTO t VALUES (1, date'2001-01-01', 0), (2, date'2001-01-01', 0)",
                OPTIMIZE);
        Part moved = parts().get(0);
        for (int n = 1; n <= 11; n++) {
            sql("INSERT INTO t VALUES (1, date'2001-01-01', " + n + ")");
        }

        assertThat(parts()).hasSize(3).contains(moved);
        assertThat(rows("SELECT id, n FROM t ORDER BY id")).containsExactly("1|11", "2|0");
        sql("CALL system.optimize('t', full => true)");
        assertThat(tiers()).containsExactly("cold");
        assertThat(rows("SELECT id, n FROM t ORDER BY id")).containsExactly("1|11", "2|0");
    }

    @Test
    void coldPartsTakeUpsertsWiderTypesARebuildAndAPurge() throws IOException {
        sql(
                "CREATE TABLE t (id int, day date, n int) PARTITIONED BY (day) TBLPROPERTIES (uniqueKey = 'id', "
                        + moving(cold) + ")",
                "INSERT INTO t SELECT int(id), date'2001-01-01', 1 FROM range(4)",
                OPTIMIZE,
                "ALTER TABLE t ALTER COLUMN n TYPE bigint",
                "INSERT INTO t VALUES (0, date'2999-01-01', 5000000000)",
                "DELETE FROM t WHERE id = 1");
        assertThat(rows("SELECT id, n FROM t ORDER BY id")).containsExactly("0|5000000000", "2|1", "3|1");
        Path withDeletedRows =
                parts().get(0).locatedIn(table("t").stored().root()).local();

        sql("CALL system.purge('t')");
        assertThat(withDeletedRows).doesNotExist();
        assertThat(tiers()).containsExactly("cold", "");

        sql("CALL system.rebuild(table => 't', order_by => 'n')", OPTIMIZE, VACUUM);
        assertThat(partsUnder(cold)).isEqualTo(1);
        assertThat(rows("SELECT id, n FROM t ORDER BY id")).containsExactly("0|5000000000", "2|1", "3|1");
    }

    @Test
    void aDeleteOrAVacuumDuringAMoveLosesNothing() throws IOException {
        create("mergetree", moving(cold));
        Writes.run(table("t").begin("move"), transaction -> {
            Ageing ageing = new Ageing(table("t"), MergePolicy.TIERED, ZonedDateTime.now(ZoneOffset.UTC));
            Merges moves = ageing.run(transaction, ageing.ageingMerges(parts()));
            sql("DELETE FROM t WHERE id = 3", VACUUM);
            transaction.commit(newest -> Optional.of(moves.addTo(Change.of("AGE", Map.of()), newest)));
        });

        assertThat(tiers()).containsExactly("", "cold", "");
        assertThat(partsUnder(cold)).isEqualTo(1);
        assertRows("id != 3");
    }

    @Test
    void aMoveThatFailsOrIsDamagedLeavesTheOriginals() throws IOException {
        create("parquet", moving(Files.createFile(cold.resolve("file"))));
        assertRefused(OPTIMIZE, cold.toString());
        assertRows("true");

        sql(VACUUM, "ALTER TABLE t SET TBLPROPERTIES (coldLocation = '" + cold + "')", OPTIMIZE);
        long before = table("t").snapshot().version() - 1;
        Files.delete(parts().get(0).locatedIn(table("t").stored().root()).local());

        assertRefused("CALL system.check('t')", "_kiln_cold/", "missing");
        assertRefused(VACUUM, "damaged");
        sql("CALL system.restore('t', " + before + ")");
        assertRows("true");
    }

    @Test
    void nothingIsCleanedUpOrMovedWhileTheLocationIsNotMounted() throws IOException {
        Path mounted = cold.resolve("disk");
        Path away = cold.resolve("away");
        create("parquet", moving(mounted));
        sql(OPTIMIZE, VACUUM, "DELETE FROM t WHERE day < '2002-01-01'");
        Location root = table("t").stored().root();

        Files.move(mounted, away);
        Files.createDirectory(mounted);
        assertRefused(VACUUM, "mounted");
        assertRefused("CALL system.purge('t')", "mounted");
        sql("INSERT INTO t VALUES (1, date'2001-01-01', 'old')");
        assertRefused(OPTIMIZE, "mounted");
        sql("DROP TABLE t");
        assertRefused(VACUUM, "mounted");
        assertThat(ColdStore.allOf(root)).hasSize(1);

        Files.delete(mounted);
        Files.move(away, mounted);
        sql(VACUUM);
        assertThat(mounted).isEmptyDirectory();
        assertThat(root.local()).doesNotExist();
    }

    /** A writer that is killed before its store has parts leaves the same as a vacuum that is killed after emptying one. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStoreThatWasNeverFinishedOrIsEmptiedHoldsUpNoVacuum(boolean isThere) throws IOException {
        sql("CREATE TABLE t (day date)");
        Location root = table("t").stored().root();
        ColdStore.create(root, UUID.randomUUID().toString(), cold.toString());
        ColdStore store = ColdStore.allOf(root).get(0);
        store.recordEmptied();
        if (!isThere) {
            store.directory().parent().deleteTree();
        }

        sql(VACUUM);

        assertThat(ColdStore.allOf(root)).isEmpty();
        assertThat(cold).isEmptyDirectory();
        // As another vacuum would, which had read the pointer before.
        assertThat(store.entries(root)).isEmpty();
    }

    @Test
    void aPointerLeadsOnlyToAStoreOfItsOwnTable() throws IOException {
        create("parquet", moving(cold));
        sql(OPTIMIZE);
        Location root = table("t").stored().root();
        Path pointer = ColdStore.allOf(root).get(0).pointer().local();
        String sound = Files.readString(pointer);

        Files.writeString(pointer, sound.replace(root.name(), "another"));
        assertRefused(VACUUM, "not a store of this table");
        Files.writeString(pointer, sound);
    }

    @Test
    void neitherACopyNorARestoreTakesOverALocation() {
        sql(
                "CREATE TABLE t (day date) TBLPROPERTIES (" + moving(cold.resolve("first")) + ")",
                "CREATE TABLE neighbour LIKE t",
                "ALTER TABLE t SET TBLPROPERTIES (moveAfter = 'day + 1 year', coldLocation = '" + cold + "')",
                "CALL system.restore('t', 0)");
        assertThat(table("neighbour").definition().properties()).doesNotContainKeys("coldLocation", "moveAfter");
        assertThat(table("t").definition().properties())
                .containsEntry("coldLocation", cold.toString())
                .containsEntry("moveAfter", "day + 30 days");

        sql("ALTER TABLE t UNSET TBLPROPERTIES (moveAfter, coldLocation)", "CALL system.restore('t', 0)");
        assertThat(table("t").definition().properties()).doesNotContainKeys("coldLocation", "moveAfter");
    }

    @Test
    void badPropertiesAreRefused() {
        String create = "CREATE TABLE t (id int, day date) TBLPROPERTIES (";
        assertRefused(create + "moveAfter = 'day + 1 day')", "coldLocation is not");
        assertRefused(create + "recompressAfter = 'id + 1 day')", "recompressAfter", "date or timestamp");
        assertRefused(create + "coldLocation = 'cold')", "absolute");
        assertThatThrownBy(() -> sql(create + "coldLocation = 's3a://key:sesame/x@bucket/cold')"))
                .hasMessageContaining("credentials")
                .hasMessageNotContaining("sesame");
        sql(create + moving(cold) + ")");
        assertRefused("ALTER TABLE t DROP COLUMN day", "Unset moveAfter first");
        assertRefused(
                "CREATE MATERIALIZED VIEW v TBLPROPERTIES (recompressAfter = 'day + 1 day') AS SELECT day FROM t",
                "not for a materialized view");
    }

    private static String moving(Path to) {
        return "moveAfter = 'day + 30 days', coldLocation = '" + to + "'";
    }

    private void create(String format, String properties) {
        sql("CREATE TABLE t USING " + format + " PARTITIONED BY (day) TBLPROPERTIES (orderByKey = 'id', " + properties
                + ") AS " + ROWS);
    }

    private void assertRows(String condition) {
        assertThat(rows(TOTALS.formatted("(SELECT * FROM t WHERE note != '')")))
                .isEqualTo(rows(TOTALS.formatted("(SELECT * FROM (" + ROWS + ") WHERE " + condition + ")")));
    }

    /** By partition. */
    private List<Part> parts() {
        return table("t").snapshot().parts().stream()
                .sorted(Comparator.comparing(part -> part.group().partition().toString()))
                .toList();
    }

    private List<String> tiers() {
        return parts().stream()
                .map(Tier::of)
                .map(tier -> ((tier.dense() ? "dense" : "") + (tier.cold() ? " cold" : "")).strip())
                .toList();
    }

    private List<String> operations() {
        return table("t").stored().history().stream()
                .skip(1)
                .map(CommitSummary::operation)
                .toList();
    }

    private static long partsUnder(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.filter(file ->
                            PartPaths.writerOf(file.getFileName().toString()).isPresent())
                    .count();
        }
    }
}

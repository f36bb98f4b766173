package dev.kiln.it.maintain;

import static dev.kiln.engine.sql.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.kiln.engine.FileTrees;
import dev.kiln.error.ErrorCode;
import dev.kiln.it.storage.Held;
import dev.kiln.maintenance.Vacuum;
import dev.kiln.maintenance.VacuumRequest;
import dev.kiln.maintenance.VacuumResult;
import dev.kiln.metadata.store.Writer;
import dev.kiln.table.runtime.TaskEngine;
import dev.kiln.table.store.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class VacuumTest extends MaintenanceFixture {
    private static final String VACUUM_ALL_NOW = "CALL system.vacuum(retain_hours => 0)";

    @BeforeEach
    void createTable() {
        sql("CREATE TABLE t PARTITIONED BY (p) AS SELECT 1L AS id, 'a' AS p", "INSERT OVERWRITE t VALUES (2, 'b')");
    }

    @Test
    void aCancellationIsNotTakenForADamagedCheckpoint() {
        sql(VACUUM_ALL_NOW);
        for (int hours = 100; hours < 110; hours++) {
            sql("ALTER TABLE t SET TBLPROPERTIES (retainHours = " + hours + ")");
        }
        Warehouse shared = catalog().warehouse();

        Thread.currentThread().interrupt();
        Throwable failure =
                catchThrowable(() -> Vacuum.ofWarehouse(shared, new VacuumRequest(Optional.of(Duration.ZERO), false)));

        assertThat(Thread.interrupted()).isTrue();
        assertThat(failure).hasMessageContaining("The vacuum was cancelled");
        assertThat(call(VACUUM_ALL_NOW, "oldest_version, error")).containsExactly("11|NULL");
    }

    @Test
    void aVersionIsKeptForItsRetentionAfterItWasReplaced() throws IOException {
        sql("INSERT OVERWRITE t VALUES (3, 'c')");
        backdate(0, Duration.ofDays(30));
        backdate(1, Duration.ofDays(6));
        assertThat(call("CALL system.vacuum('t')", "oldest_version, parts_deleted"))
                .containsExactly("0|0");
        assertThat(rows("SELECT id FROM t VERSION AS OF 0")).containsExactly("1");

        sql("ALTER TABLE t SET TBLPROPERTIES (retainHours = 24)");
        assertThat(call("CALL system.vacuum('t', 200)", "oldest_version, parts_deleted"))
                .containsExactly("0|0");
        assertThat(call("CALL system.vacuum('t')", "oldest_version, parts_deleted"))
                .containsExactly("1|1");
        assertThat(rows("SELECT id FROM t VERSION AS OF 1")).containsExactly("2");
        assertThat(stored().root().local().resolve("p=a")).doesNotExist();
    }

    @Test
    void aDryRunChangesNothingAndReportsWhatTheRealOneDoes() throws IOException {
        commitUpTo(11);
        sql("CREATE TABLE gone AS SELECT 1 AS id", "DROP TABLE gone");
        halfPart(
                warehouse.resolve("tables/" + UUID.randomUUID()),
                UUID.randomUUID().toString());
        Map<Path, Long> before = files();

        List<String> foreseen = rows("CALL system.vacuum(retain_hours => 0, dry_run => true)");
        assertThat(files()).isEqualTo(before);
        assertThat(rows("SELECT id FROM t VERSION AS OF 0")).containsExactly("1");

        Dataset<Row> done = spark.sql(VACUUM_ALL_NOW);
        assertThat(rows(done)).isEqualTo(foreseen);
        assertThat(rows(done.select("state", "parts_deleted", "log_files_deleted")))
                .containsExactly("removed|1|1", "live|1|10", "uncommitted|1|0");
        assertThat(rows(done.selectExpr("sum(bytes_freed)")))
                .containsExactly(Long.toString(bytes(before) - bytes(files())));
        assertThat(FileTrees.list(warehouse.resolve("tables")))
                .containsExactly(stored().root().local());
        assertThat(rows("SELECT name FROM system.tables")).containsExactly("default.default.t");
    }

    @Test
    void aReaderOfAVacuumedVersionIsToldSo() {
        Dataset<Row> old = spark.sql("SELECT * FROM t VERSION AS OF 0");
        Dataset<Row> planned = spark.sql("SELECT * FROM t VERSION AS OF 0");
        assertThat(rows(planned)).containsExactly("1|a");
        sql(VACUUM_NOW);

        assertRefused("SELECT * FROM t VERSION AS OF 0", "removed by vacuum", "versions are 1 to 1");
        assertRefused("SELECT * FROM t TIMESTAMP AS OF '2020-01-01'", "vacuum has removed", "versions are 1 to 1");
        assertThatThrownBy(() -> rows(old)).hasMessageContaining("removed by vacuum");
        sql("SET spark.kiln.resultCache.enabled = false");
        TaskEngine.engine().executeToEnd("SYSTEM DROP UNCOMPRESSED CACHE");
        assertThatThrownBy(() -> rows(planned)).hasMessageContaining("If vacuum has removed the version");
        assertThat(rows("SELECT version FROM `t$history`")).containsExactly("1");
    }

    @Test
    void aRegisteredWriterKeepsItsPartsAndItsVersionUntilItIsDead() throws Exception {
        Writer writer = stored().metastore().writers().register(stored().id(), "slow load");
        Path part = halfPart(stored().root().local().resolve("p=z"), writer.id());
        sql("INSERT OVERWRITE t VALUES (3, 'c')");

        assertThat(call(VACUUM_NOW, "oldest_version, parts_deleted")).containsExactly("1|1");
        assertThat(row("SELECT held_by FROM system.tables")).contains("slow load", "holds version 1");
        assertThat(part).exists();

        // As if its process had been killed: the row stays, and no heartbeat comes.
        writer.close();
        inMetastore("INSERT INTO kiln_writers VALUES ('" + writer.id() + "', '" + stored().id()
                + "', 0, 0, 'killed', 1, 0, NULL)");
        assertThat(call(VACUUM_NOW, "oldest_version, parts_deleted, held_by")).containsExactly("2|2|NULL");
        assertThat(partsOnDisk()).isEqualTo(liveParts());
    }

    @Test
    void theWriterOfACreationThatWasKilledBeforeItsFirstPartIsExpired() throws SQLException {
        inMetastore("INSERT INTO kiln_writers VALUES ('w', '" + UUID.randomUUID() + "', 0, 0, 'killed', 0, 0, NULL)");
        sql("CALL system.vacuum()");

        assertThat(stored().metastore().writers().tableIds()).isEmpty();
    }

    @Test
    void aCreationInProgressSurvives() {
        Held held = new Held(
                newSession(), "CREATE TABLE u AS SELECT if(id = 1, hold(id), id) AS id FROM range(0, 2, 1, 2)");
        await().atMost(Duration.ofMinutes(2))
                .until(() -> catalog().warehouse().tableDirectories().size() == 2);
        sql(VACUUM_ALL_NOW);
        held.finish();

        assertThat(rows("SELECT id FROM u ORDER BY id")).containsExactly("0", "1");
    }

    @Test
    void writersLoseNothingToTwoVacuumsThatNeverPause() throws IOException {
        Warehouse shared = catalog().warehouse();
        AtomicBoolean writing = new AtomicBoolean(true);
        Runnable vacuum = () -> {
            while (writing.get()) {
                assertThat(Vacuum.ofWarehouse(shared, new VacuumRequest(Optional.of(Duration.ZERO), false)))
                        .extracting(VacuumResult::failure)
                        .containsOnlyNulls();
            }
        };
        List<CompletableFuture<Void>> vacuums = Stream.of(vacuum, vacuum)
                .map(work -> CompletableFuture.runAsync(work, task -> new Thread(task).start()))
                .toList();
        try {
            for (int id = 3; id <= 24; id++) {
                sql("INSERT INTO t VALUES (" + id + ", 'p" + id % 2 + "')");
                assertThat(readAfresh(stored().id()).rows()).isEqualTo(id - 1);
            }
        } finally {
            writing.set(false);
        }
        vacuums.forEach(CompletableFuture::join);

        sql(VACUUM_NOW, "CALL system.check('t')");
        assertThat(ids()).hasSize(23).doesNotHaveDuplicates();
        assertThat(partsOnDisk()).containsExactlyInAnyOrderElementsOf(liveParts());
    }

    @Test
    void theLogIsTrimmedToACheckpointFromWhichEveryProcessCatchesUp() throws IOException {
        Path root = stored().root().local();
        try (Warehouse other = Warehouse.open(warehouse.toString(), null, Map.of())) {
            assertThat(other.table(stored().id()).newest().version()).isEqualTo(1);
            commitUpTo(21);
            Files.delete(logFile(root, 20, "checkpoint.parquet"));
            Path oldDraft = Files.createFile(root.resolve("_delta_log/." + UUID.randomUUID() + ".tmp"));
            Files.setLastModifiedTime(oldDraft, FileTime.fromMillis(0));
            Path newDraft = Files.createFile(root.resolve("_delta_log/." + UUID.randomUUID() + ".tmp"));
            byte[] second = Files.readAllBytes(logFile(root, 2, "json"));
            sql(VACUUM_NOW);

            assertThat(FileTrees.list(root.resolve("_delta_log")))
                    .filteredOn(file -> !file.toString().contains("_last_checkpoint"))
                    .containsExactlyInAnyOrder(
                            newDraft,
                            root.resolve("_delta_log/_kiln_vacuumed.00000000000000000021"),
                            logFile(root, 20, "checkpoint.parquet"),
                            logFile(root, 20, "json"),
                            logFile(root, 21, "json"));
            // A stalled publisher may put an old commit back.
            Files.write(logFile(root, 2, "json"), second);
            assertThat(other.table(stored().id()).newest().agreesWith(table("t").snapshot()))
                    .isTrue();
        }
        assertThat(readAfresh(stored().id()).agreesWith(table("t").snapshot())).isTrue();
    }

    @Test
    void aDamagedCheckpointKeepsTheLogBeforeIt() throws IOException {
        commitUpTo(10);
        Path checkpoint = logFile(stored().root().local(), 10, "checkpoint.parquet");
        for (String content : List.of("", "not Parquet")) {
            Files.writeString(checkpoint, content);
            assertRefused(VACUUM_NOW, checkpoint.toString(), "the log before it was kept");
            assertThat(readAfresh(stored().id()).rows()).isEqualTo(1);
        }
        Files.delete(checkpoint);
        assertThat(call(VACUUM_NOW, "log_files_deleted")).containsExactly("10");
    }

    @Test
    void aTableWithADamagedLogLosesNothingAndHoldsUpNoOther() throws IOException {
        Path root = stored().root().local();
        sql("CREATE TABLE u AS SELECT 1 AS id", "TRUNCATE TABLE u");
        Files.writeString(logFile(root, 0, "json"), "{}");

        assertRefused(VACUUM_NOW, "Cannot vacuum default.default.t", "missing or damaged");
        assertThat(call(VACUUM_ALL_NOW, "table, parts_deleted, error IS NULL"))
                .containsExactly("default.default.t|0|false", "default.default.u|1|true");
        assertThat(rows("SELECT name, error IS NULL FROM system.tables"))
                .containsExactly("default.default.t|false", "default.default.u|true");
        assertThat(partsOnDisk()).hasSize(2);

        sql("DROP TABLE t", VACUUM_NOW);
        assertThat(root).doesNotExist();
    }

    @Test
    void commitsThatTheMetastoreHasLostAreNotTakenForAbandoned() throws Exception {
        Map<Path, Long> before = files();
        for (String loss : List.of("UPDATE kiln_tables SET version = 0", "DELETE FROM kiln_tables")) {
            inMetastore(loss);
            assertThat(call(VACUUM_ALL_NOW, "error"))
                    .singleElement()
                    .asString()
                    .contains("which the metastore does not know");
            assertThat(files()).isEqualTo(before);
        }
    }

    @Test
    void aDroppedTableIsKeptForItsRetentionFromTheDrop() throws Exception {
        Path root = stored().root().local();
        commitUpTo(10);
        sql("DROP TABLE t", "CREATE TABLE t AS SELECT 5 AS id");
        assertThat(call("CALL system.vacuum('t')", "state, bytes_freed")).containsExactly("live|0", "dropped|0");
        assertThat(row("SELECT name, live_bytes, history_bytes > 0 FROM system.tables WHERE dropped_at IS NOT NULL"))
                .isEqualTo("default.default.t (dropped)|0|true");

        inMetastore("UPDATE kiln_tables SET dropped_at = dropped_at - "
                + Duration.ofHours(169).toMillis());
        assertThat(call("CALL system.vacuum('t')", "state, parts_deleted")).containsExactly("live|0", "removed|2");
        assertThat(root).doesNotExist();
        assertThat(stored().metastore().tables().all()).hasSize(1);
        assertThat(ids()).containsExactly("5");
    }

    @Test
    void linksAndOtherPeoplesFilesAreLeftAlone() throws IOException {
        Path root = stored().root().local();
        String writer = UUID.randomUUID().toString();
        Path outside = halfPart(directory.resolve("outside"), writer);
        List<Path> kept = List.of(
                outside.resolve("count.txt"),
                Files.createSymbolicLink(root.resolve("p=link"), outside.getParent()),
                Files.createSymbolicLink(root.resolve(outside.getFileName()), outside),
                Files.createSymbolicLink(halfPart(root.resolve("p=c"), writer).resolve("data.bin"), outside),
                Files.createSymbolicLink(root.resolveSibling(UUID.randomUUID().toString()), outside.getParent()),
                halfPart(root.resolve("backup"), writer).resolve("count.txt"),
                halfPart(root.resolveSibling("mine"), writer).resolve("count.txt"),
                Files.writeString(root.resolve("p=a/notes.txt"), "mine"),
                Files.writeString(root.resolve("_delta_log/notes.json"), "mine"));

        sql(VACUUM_ALL_NOW, "DROP TABLE t", VACUUM_ALL_NOW);

        assertThat(kept).allSatisfy(path -> assertThat(path).exists());
        assertThat(root.resolve("p=b")).doesNotExist();
    }

    @Test
    void aMetastoreThatCannotBeWrittenCostsTheReserveAndNoPart() throws Exception {
        Path reserve = warehouse.resolve("vacuum.reserve");
        assertThat(reserve).isNotEmptyFile();
        assertThat(catalog().warehouse().reserve().spendOn(() -> {
                    if (Files.exists(reserve)) {
                        throw ErrorCode.STORAGE_FAILED.error("disk full");
                    }
                    return "written";
                }))
                .isEqualTo("written");

        inMetastore("CREATE TRIGGER no_room BEFORE UPDATE ON kiln_tables BEGIN SELECT RAISE(ABORT, 'disk full'); END");
        assertRefused(VACUUM_NOW, "disk full");
        assertThat(partsOnDisk()).hasSize(2);
        assertThat(reserve).isNotEmptyFile();
    }

    @Test
    void badArgumentsAreRefused() {
        assertRefused("CALL system.vacuum('missing')", "missing", "does not exist");
        assertRefused("CALL system.vacuum(retain_hours => -1)", "retain_hours", "from 0 to");
        assertRefused("CALL system.vacuum(retain_hours => 0.5)", "retain_hours", "whole number");
        assertRefused("CALL system.vacuum(table => NULL, retain_hours => 0)", "table", "is NULL");
        assertRefused("ALTER TABLE t SET TBLPROPERTIES (retainHours = '1 day')", "retainHours", "whole number");
        assertThat(rows("SELECT id FROM t VERSION AS OF 0")).containsExactly("1");
    }

    private static long bytes(Map<Path, Long> files) {
        return files.values().stream().mapToLong(Long::longValue).sum();
    }
}

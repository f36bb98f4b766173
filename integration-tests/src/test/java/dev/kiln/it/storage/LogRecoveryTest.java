package dev.kiln.it.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.error.KilnException;
import dev.kiln.table.log.LogFiles;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.Request;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.Warehouse;
import dev.kiln.table.store.WriterRole;
import dev.kiln.testing.FileSizeLimit;
import dev.kiln.testing.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LogRecoveryTest extends OwnWarehouse {
    private StoredTable stored;

    @BeforeEach
    void createTable() {
        sql("CREATE TABLE t PARTITIONED BY (p, months(ts)) CLUSTERED BY (id) INTO 2 BUCKETS AS SELECT * FROM VALUES"
                + " (1, '', timestamp_ntz'2025-01-01', array(1)), (2, NULL, NULL, NULL), (3, 'é/%', NULL, NULL)"
                + " v(id, p, ts, `a b`)");
        stored = table("t").stored();
    }

    @Test
    void aCheckpointGivesTheSameSnapshotAsTheCommits() throws IOException {
        sql("INSERT OVERWRITE t PARTITION (p = '') VALUES (4, NULL, NULL)");
        commit(change -> change.withState("kiln.kept", "{\"é\":1}").withState("kiln.gone", "x"));
        commitUpTo(12);
        commit(change -> change.withoutState("kiln.gone"));
        sql("INSERT INTO t VALUES (5, 'x', NULL, NULL)", "ALTER TABLE t SET TBLPROPERTIES ('my.note' = 'x')");
        commitUpTo(22);
        Snapshot replayed = readAfresh(stored.id());

        deleteCommitsBefore(20);
        assertSame(readAfresh(stored.id()), replayed);
        assertThat(replayed.state()).containsOnlyKeys("kiln.kept", Snapshot.ROWS_CHANGED);
    }

    @Test
    void aDamagedCheckpointIsPassedOver() throws IOException {
        commitUpTo(20);
        Snapshot replayed = readAfresh(stored.id());
        deleteCommitsBefore(10);
        Path checkpoint = logFile(stored.root().local(), 20, "checkpoint.parquet");
        byte[] whole = Files.readAllBytes(checkpoint);

        Files.write(checkpoint, new byte[0]);
        assertSame(readAfresh(stored.id()), replayed);
        for (int position = 4; position < whole.length; position += whole.length / 40) {
            byte[] altered = whole.clone();
            altered[position] ^= 1;
            Files.write(checkpoint, altered);
            assertSame(new LogFiles(stored.root()).read(20, null, Map.of()), replayed);
        }

        Files.delete(checkpoint);
        commitUpTo(30);
        Files.delete(logFile(stored.root().local(), 25, "json"));
        assertSame(readAfresh(stored.id()), stored.newest());
    }

    @Test
    void aCheckpointThatFindsNoRoomLeavesNoFileAndSparesAWholeOne() throws IOException, InterruptedException {
        Services.requireProgram("prlimit");
        commitUpTo(10);
        Path checkpoint = logFile(stored.root().local(), 10, "checkpoint.parquet");
        byte[] whole = Files.readAllBytes(checkpoint);
        for (int room : List.of(0, 4, 300, 4000, whole.length - 1)) {
            checkpointWithRoomFor(room);
            assertThat(checkpoint).hasBinaryContent(whole);
            Files.delete(checkpoint);
            checkpointWithRoomFor(room);
            assertThat(checkpoint).doesNotExist();
            Files.write(checkpoint, whole);
        }
    }

    @Test
    void aCheckpointMadeFromAShortenedCommitIsNotBelieved() throws IOException {
        sql("INSERT INTO t VALUES (5, 'x', NULL, NULL)");
        dropLastLine(1);
        commitUpTo(10);
        deleteCommitsBefore(1);
        assertUnreadable("missing or damaged");
    }

    @Test
    void aShortenedOrMissingCommitIsAnErrorAndTheTableCanBeDropped() throws IOException {
        sql("INSERT INTO t VALUES (5, 'x', NULL, NULL)");
        Path commit = logFile(stored.root().local(), 1, "json");
        dropLastLine(1);
        assertUnreadable(commit.toString(), "2 of its 3 lines");
        Files.writeString(commit, "{\"commitInfo\":{");
        assertUnreadable(commit.toString(), "not JSON");
        Files.writeString(commit, "");
        assertUnreadable(commit.toString(), "missing or damaged");
        Files.delete(commit);
        assertUnreadable(commit.toString(), "missing or damaged");

        move();
        assertRefused("SELECT * FROM t", "missing or damaged");
        sql("DROP TABLE t", "CREATE TABLE t (id int)");
    }

    @Test
    void noFlippedBitInACommitChangesWhatItSays() throws IOException {
        sql("INSERT OVERWRITE t PARTITION (p = '') VALUES (4, NULL, NULL)");
        Snapshot right = readAfresh(stored.id());
        LogFiles log = new LogFiles(stored.root());
        for (long version = 0; version <= 1; version++) {
            byte[] whole = Files.readAllBytes(logFile(stored.root().local(), version, "json"));
            for (int position = 0; position < whole.length; position++) {
                byte[] altered = whole.clone();
                altered[position] ^= 1;
                try {
                    assertThat(log.read(1, null, Map.of(version, altered)))
                            .as("byte %d", position)
                            .isEqualTo(right);
                    assertThat(position)
                            .as("a flip that goes unnoticed is in the checksum's key")
                            .isLessThan(30);
                } catch (KilnException e) {
                    assertThat(e).hasMessageContaining(version + ".json");
                }
            }
        }
    }

    @Test
    void anAlteredCommitIsNotCheckpointedAndOneWithoutAChecksumIsRead() throws IOException {
        Path commit = logFile(stored.root().local(), 0, "json");
        String earlierForm = withoutChecksum(commit);
        Files.writeString(commit, Files.readString(commit).replace("\\\"id\\\":3", "\\\"id\\\":2"));
        commitUpTo(10);
        assertThat(logFile(stored.root().local(), 10, "checkpoint.parquet")).doesNotExist();
        assertUnreadable(commit.toString(), "does not match its checksum");

        Files.writeString(commit, earlierForm);
        assertThat(earlierForm).doesNotContain("kilnChecksum");
        assertSame(readAfresh(stored.id()), stored.newest());
    }

    @Test
    void newerFormatsAreRefused() throws IOException {
        Path commit = logFile(stored.root().local(), 0, "json");
        String written = Files.readString(commit);
        Files.writeString(commit, written.replace("formatVersion\\\":1", "formatVersion\\\":99"));
        assertUnreadable("format version 99", "Upgrade Kiln");
        Files.writeString(commit, written.replace("\"readerFeatures\":[", "\"readerFeatures\":[\"v2Checkpoint\","));
        assertUnreadable("v2Checkpoint", "Upgrade Kiln");

        Path marker = warehouse.resolve("warehouse.json");
        Files.writeString(marker, Files.readString(marker).replace("\"formatVersion\":1", "\"formatVersion\":2"));
        assertUnreadable("The warehouse", "format version 2");
        Files.writeString(marker, "{}");
        assertUnreadable("warehouse.json", "damaged");
    }

    @Test
    void aMovedWarehouseIsReadAndWritten() throws IOException {
        commitUpTo(10);
        move();
        sql("INSERT INTO t VALUES (4, '', NULL, NULL)");
        assertThat(row("SELECT sum(id) FROM t")).isEqualTo("10");
    }

    @Test
    void aWarehouseRefusesAnotherMetastore() {
        String other = "jdbc:sqlite:" + directory.resolve("other.db");
        assertThatThrownBy(() -> Warehouse.open(warehouse.toString(), other, Map.of()))
                .hasMessageContaining(
                        "belongs to metastore " + stored.metastore().id());
    }

    @Test
    void aMetastoreThatHasTablesRefusesAnotherWarehouse() {
        String own = "jdbc:sqlite:" + warehouse.resolve("metastore.db").toUri();
        assertThatThrownBy(() -> Warehouse.open(directory.resolve("second").toString(), own, Map.of()))
                .hasMessageContaining("is not its warehouse");
    }

    @Test
    void requestIdsStayBounded() {
        try (Transaction transaction = stored.begin(table("t").name(), "test", WriterRole.ORDINARY)) {
            Change none = Change.of("INSERT", Map.of());
            String record = new Request("id", "rows")
                    .recordIn(none, stored.newest(), transaction)
                    .state()
                    .get("kiln.request.id")
                    .orElseThrow();
            sql("SET spark.kiln.write.requestId = oldest", "INSERT INTO t VALUES (5, 'x', NULL, NULL)");
            Change many = none;
            for (int number = 1; number < Request.REMEMBERED; number++) {
                many = many.withState("kiln.request." + number, record.replace("\"version\":1", "\"version\":2"));
            }
            Change filling = many;
            transaction.commit(newest -> Optional.of(filling));
        }
        sql("SET spark.kiln.write.requestId = newest", "INSERT INTO t VALUES (6, 'x', NULL, NULL)");

        assertThat(readAfresh(stored.id()).state().keySet())
                .filteredOn(key -> key.startsWith("kiln.request."))
                .hasSize(Request.REMEMBERED)
                .contains("kiln.request.newest")
                .doesNotContain("kiln.request.oldest");
    }

    private void checkpointWithRoomFor(int bytes) throws IOException, InterruptedException {
        Snapshot newest = stored.newest();
        FileSizeLimit.set("" + bytes);
        try {
            new LogFiles(stored.root()).checkpointIfDue(newest);
        } finally {
            FileSizeLimit.set(FileSizeLimit.NONE);
        }
    }

    private void move() throws IOException {
        catalog().warehouse().close();
        use(Files.move(warehouse, directory.resolve("moved")));
    }

    private void commit(UnaryOperator<Change> edit) {
        try (Transaction transaction = stored.begin(table("t").name(), "test", WriterRole.ORDINARY)) {
            transaction.commit(newest -> Optional.of(edit.apply(Change.of("TEST", Map.of()))));
        }
    }

    private void commitUpTo(long version) {
        while (stored.newest().version() < version) {
            commit(change -> change);
        }
    }

    private void deleteCommitsBefore(long version) throws IOException {
        for (long early = 0; early < version; early++) {
            Files.delete(logFile(stored.root().local(), early, "json"));
        }
    }

    private void dropLastLine(long version) throws IOException {
        Path commit = logFile(stored.root().local(), version, "json");
        List<String> lines = withoutChecksum(commit).lines().toList();
        Files.write(commit, lines.subList(0, lines.size() - 1));
    }

    private void assertUnreadable(String... fragments) {
        assertThatThrownBy(() -> readAfresh(stored.id()))
                .isInstanceOf(KilnException.class)
                .hasMessageContainingAll(fragments);
    }

    /** A checkpoint does not keep the order of parts. */
    private static void assertSame(Snapshot actual, Snapshot expected) {
        assertThat(actual.parts()).containsExactlyInAnyOrderElementsOf(expected.parts());
        assertThat(new Snapshot(
                        actual.version(), actual.committedAt(), actual.metadata(), expected.parts(), actual.state()))
                .isEqualTo(expected);
    }
}

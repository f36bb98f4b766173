package dev.kiln.it.maintain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.kiln.bridge.parts.Merges;
import dev.kiln.it.storage.OwnWarehouse;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.Writes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PurgeTest extends OwnWarehouse {
    private static final String GONE = "zz-gone-4711";

    private List<String> traces() throws IOException {
        sql("TABLE system.queries");
        return Traces.of(GONE, warehouse);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "TBLPROPERTIES (orderByKey = 'email', lowCardKey = 'email', setIndexKey = 'email', minmaxIndexKey = 'email')",
                "USING parquet PARTITIONED BY (bucket(2, id)) TBLPROPERTIES (uniqueKey = 'id')",
                "PARTITIONED BY (email)"
            })
    void aDeletedValueIsInNoByteOfTheWarehouseOrTheMetastore(String layout) throws IOException {
        Path file = Files.writeString(
                directory.resolve("people.csv"), "id,email\n1," + GONE + "\n2,kept\nx," + GONE + "\n");
        sql(
                "CREATE TABLE t (id int NOT NULL, email string) " + layout,
                "ALTER TABLE t SET TBLPROPERTIES (source = '" + file
                        + "', sourceFormat = 'csv', onError = 'quarantine')",
                "CALL system.load('t')",
                "INSERT INTO t SELECT id, if(id % 2 = 0, '" + GONE + "', 'kept') FROM range(10, 20)",
                "CREATE MATERIALIZED VIEW counts REFRESH MANUAL AS SELECT email, count(*) AS n FROM t GROUP BY email",
                "CREATE MATERIALIZED VIEW last AS SELECT max(email) AS email FROM counts",
                "CREATE MATERIALIZED VIEW dropped AS SELECT email FROM t",
                "DROP MATERIALIZED VIEW dropped",
                "CREATE TABLE other (email string)",
                "CREATE MATERIALIZED VIEW former AS SELECT email FROM t",
                "CREATE OR REPLACE MATERIALIZED VIEW former AS SELECT email FROM other",
                "CALL system.rebuild('t', batch_rows => 1, max_batches => 2)",
                "DELETE FROM t WHERE email = '" + GONE + "'");
        assertRefused("SELECT * FROM t WHERE `" + GONE + "` = 1", GONE);
        assertThat(String.join(" ", traces()))
                .contains("metastore.db", "_delta_log", ".gz")
                .containsPattern("data.bin|\\d\\d_\\d+\\.parquet|_\\d+\\.parquet");

        assertThat(rows("CALL system.purge(table => 't')")).hasSize(4);

        assertThat(traces()).isEmpty();
        assertThat(rows("SELECT email, count(*) FROM t GROUP BY email")).containsExactly("kept|6");
        assertThat(rows("TABLE last")).containsExactly("kept");
        sql("INSERT INTO t VALUES (30, 'new')", "CALL system.check('t')", "CALL system.check('last')");
    }

    @ParameterizedTest
    @ValueSource(strings = {"uniqueKey = 'id'", "mergeMode = 'replacing', orderByKey = 'id'"})
    void soAreOlderVersionsTombstonesAndDroppedColumns(String key) throws IOException {
        sql(
                "CREATE TABLE t (id int NOT NULL, email string, note string, gone boolean) TBLPROPERTIES (" + key
                        + ", deletedColumn = 'gone')",
                "INSERT INTO t VALUES (1, '" + GONE + "', '', false), (2, '" + GONE
                        + "', '', false), (3, 'c', '', false)",
                "INSERT INTO t VALUES (4, 'd', '" + GONE + "', false)",
                "INSERT INTO t VALUES (1, 'a', '', false), (2, '" + GONE + "', '', true)",
                "ALTER TABLE t DROP COLUMN note",
                "CALL system.purge('t')");
        assertThat(traces()).isEmpty();
        assertThat(rows("SELECT email FROM t ORDER BY id")).containsExactly("a", "c", "d");
    }

    /** The merge began before the delete, so its part has the row. Whether it commits before the purge's own or not, that goes. */
    @ParameterizedTest
    @ValueSource(strings = {"uniqueKey = 'email'", "mergeMode = 'replacing', orderByKey = 'email'"})
    void aMergeThatRacesWithItKeepsNothing(String key) throws IOException {
        sql(
                "CREATE TABLE t (email string NOT NULL, gone boolean) TBLPROPERTIES (" + key
                        + ", deletedColumn = 'gone')",
                "INSERT INTO t SELECT if(id = 5, '" + GONE + "', id), false FROM range(0, 100000, 1, 1)",
                "INSERT INTO t VALUES ('" + GONE + "', true), ('other', false)");
        PinnedTable table = table("t");
        Transaction optimize = table.begin("optimize");
        Merges merges = Merges.run(
                optimize, table.definition(), List.of(table.snapshot().parts()));
        sql(key.startsWith("unique") ? "DELETE FROM t WHERE email = '" + GONE + "'" : "TABLE t");
        CompletableFuture<Void> raced = CompletableFuture.runAsync(() -> spark.withActive(() -> {
            await().atMost(Duration.ofMinutes(2))
                    .pollInterval(Duration.ofMillis(1))
                    .pollDelay(Duration.ZERO)
                    .until(() -> !table.stored()
                                    .metastore()
                                    .writers()
                                    .rewritingBeside(optimize.writer())
                                    .isEmpty()
                            || table.stored().newest().version() >= 10);
            return Writes.call(
                    optimize,
                    open -> open.commit(newest -> Optional.of(merges.addTo(Change.of("OPTIMIZE", Map.of()), newest))));
        }));

        sql("CALL system.purge('t')");

        raced.join();
        assertThat(traces()).isEmpty();
    }

    @Test
    void aViewWithFrozenGroupsIsNamed() {
        sql(
                "CREATE TABLE t AS SELECT date'2001-01-01' AS day, 'x' AS email",
                "CREATE MATERIALIZED VIEW v TBLPROPERTIES (freezeAfter = 'day + 1 day') AS SELECT day, max(email) AS email FROM t GROUP BY day",
                "DELETE FROM t");
        assertRefused("CALL system.purge('t')", "v has frozen groups", "drop the view");
    }
}

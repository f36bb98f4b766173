package dev.kiln.it.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.kiln.loader.queue.MirrorStatus;
import dev.kiln.loader.queue.Status;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a mirror holds in its source. */
class MirrorSlotTest extends MirrorFixture {
    @BeforeEach
    void mirrorOrders() throws SQLException {
        execute("CREATE TABLE orders (id int PRIMARY KEY)", "INSERT INTO orders VALUES (1), (2)");
        mirror("");
    }

    @Test
    void aSlotThatLacksChangesLeadsToANewCopy() throws SQLException {
        load();
        long copied = table("t").snapshot().version();

        execute("DELETE FROM orders WHERE id = 1");
        await().ignoreExceptions().untilAsserted(() -> execute("SELECT pg_drop_replication_slot('" + slot() + "')"));
        assertThat(problems(Duration.ofDays(1))).containsExactly("lost slot");
        assertThat(follow()).contains("replication slot");

        execute(
                "INSERT INTO orders VALUES (3)",
                "SELECT pg_replication_slot_advance('" + slot() + "', pg_current_wal_lsn())");
        assertThat(follow()).contains("replication slot");

        sql("CALL system.restore(table => 't', version => " + copied + ")");
        assertThat(follow()).contains("replication slot");

        execute("DROP PUBLICATION " + slot(), "INSERT INTO orders VALUES (4)");
        assertThat(follow()).contains("publication");

        execute("INSERT INTO orders VALUES (5)");
        assertThat(follow()).isEmpty();
    }

    @Test
    void statusTellsOfChangesThatWait() throws SQLException {
        load();
        execute("CREATE TABLE others AS SELECT 1 AS id");
        assertThat(problems(Duration.ZERO)).isEmpty();

        execute("INSERT INTO orders VALUES (3)");
        assertThat(problems(Duration.ZERO)).containsExactly("lagging mirror");
        assertThat(problems(Duration.ofDays(1))).isEmpty();

        assertThat(load()).isEqualTo("loaded|1|0");
        assertThat(problems(Duration.ZERO)).isEmpty();
    }

    @Test
    void statusTellsOfASlotThatCouldNotBeReleased() throws SQLException {
        load();
        readFrom(url.replaceFirst("password=.*", "password=wrong"));
        assertThat(problems(Duration.ZERO)).containsExactly("unchecked mirror");
        sql("DROP TABLE t");

        readFrom(url);
        assertThat(problems(Duration.ZERO)).containsExactly("leftover slot");
        sql("UNDROP TABLE t", "DROP TABLE t");
        assertThat(problems(Duration.ZERO)).isEmpty();
    }

    @Test
    void statusTellsOfASlotThatNoPositionNeeds() throws SQLException {
        assertThat(problems(Duration.ZERO)).isEmpty();
        execute("SELECT pg_create_logical_replication_slot('" + slot() + "', 'pgoutput')");
        assertThat(problems(Duration.ofDays(1))).containsExactly("leftover slot");
        load("full => true");
        assertThat(problems(Duration.ZERO)).isEmpty();

        sql("TRUNCATE TABLE t");
        assertThat(problems(Duration.ofDays(1))).containsExactly("leftover slot");
    }

    @Test
    void aPublicationMustNameTheTable() throws SQLException {
        sql("ALTER TABLE t SET TBLPROPERTIES (source.publication = 'wide')");
        for (String tables : List.of("ALL TABLES", "TABLES IN SCHEMA " + schema)) {
            execute("CREATE PUBLICATION wide FOR " + tables);
            try {
                assertRefused(call(), "by its name", "FOR TABLE");
            } finally {
                execute("DROP PUBLICATION wide");
            }
            assertThat(slots()).isEmpty();
        }
    }

    @Test
    void anIdleMirrorLetsTheLogGo() throws SQLException {
        load();
        execute(
                "CREATE TABLE others AS SELECT 1 AS id",
                "SELECT pg_logical_emit_message(true, '', repeat('x', 17000000))");
        String end = select("SELECT pg_current_wal_flush_lsn()").get(0);

        assertThat(load()).isEqualTo("no_change|0|0");
        assertThat(select("SELECT confirmed_flush_lsn >= '" + end + "' FROM pg_replication_slots WHERE slot_name = '"
                        + slot() + "'"))
                .containsExactly("t");
    }

    @Test
    void aTableThatStopsMirroringReleasesWhatItHeld() throws SQLException {
        for (String ending : List.of(
                "DROP TABLE t",
                "ALTER TABLE t SET TBLPROPERTIES (sourceFormat = 'jdbc')",
                "CREATE OR REPLACE TABLE t (id int) TBLPROPERTIES (mergeMode = 'append')")) {
            mirror("");
            load();
            spark.conf().set("spark.kiln.secret.same", url + "&loginTimeout=60");
            sql("ALTER TABLE t SET TBLPROPERTIES (source.url = 'secret:same')");
            assertThat(slots()).containsExactly(slot(), slot());
            sql(ending);
            assertThat(slots()).as(ending).isEmpty();
        }

        long plain = table("t").snapshot().version();
        mirror("");
        load();
        sql("CALL system.restore(table => 't', version => " + plain + ")");
        assertThat(slots()).isEmpty();

        mirror("");
        load();
        sql(
                "ALTER TABLE t SET TBLPROPERTIES (source.timeout = 'oops')",
                "DROP TABLE t",
                "UNDROP TABLE t",
                "ALTER TABLE t UNSET TBLPROPERTIES (source.timeout)");
        execute("DELETE FROM orders WHERE id = 1");
        assertThat(follow()).contains("replication slot");
    }

    @Test
    void aCopyWaitsForOpenTransactionsOnlySoLong() throws SQLException {
        sql("ALTER TABLE t SET TBLPROPERTIES (source.lockTimeout = '1 second')");
        Connection open = begin("INSERT INTO orders VALUES (3)");
        assertRefused(call(), "open transactions", "source.lockTimeout");
        open.commit();
        sql("ALTER TABLE t UNSET TBLPROPERTIES (source.lockTimeout)");
        assertThat(load()).isEqualTo("loaded|3|0");
    }

    @Test
    void tablesMayShareAPublicationThatTheirOwnerHasMade() throws SQLException {
        execute("CREATE TABLE others (id int PRIMARY KEY)");
        readWithoutPrivileges();
        assertRefused(call(), "must own the table", "source.publication");
        execute("CREATE PUBLICATION \"it's\" FOR TABLE orders, others WITH (publish = 'insert')");
        try {
            sql("ALTER TABLE t SET TBLPROPERTIES (source.publication = \"it's\")");
            assertRefused(call(), "does not publish every change");
            execute("ALTER PUBLICATION \"it's\" SET (publish = 'insert, update, delete, truncate')");
            assertRefused(call(), "REPLICATION");
            execute("ALTER ROLE reader_" + schema + " REPLICATION", "GRANT SELECT ON others TO reader_" + schema);
            sql("CREATE TABLE u TBLPROPERTIES (" + MIRROR.replace("orders", "others")
                    + ", source.publication = \"it's\")");
            load();
            sql("CALL system.load(table => 'u')");

            execute("INSERT INTO others VALUES (7)", "TRUNCATE others", "INSERT INTO others VALUES (8)");
            execute("DELETE FROM orders WHERE id = 1");
            assertThat(follow()).isEmpty();
            sql("CALL system.load(table => 'u')");
            assertThat(rows("SELECT * FROM u")).containsExactly("8");

            execute("ALTER TABLE orders ENABLE ROW LEVEL SECURITY");
            assertRefused(call(), "row security");
            sql("DROP TABLE t", "DROP TABLE u");
        } finally {
            execute("DROP PUBLICATION \"it's\"");
        }
    }

    private List<String> problems(Duration maxLag) {
        return MirrorStatus.of(spark, catalog().warehouse(), Optional.of(maxLag)).stream()
                .filter(problem -> problem.subject().equals(database + ".t"))
                .map(Status.Problem::kind)
                .toList();
    }
}

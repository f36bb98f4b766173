package dev.kiln.it.load;

import static dev.kiln.it.load.DatabaseFixture.Database.MARIADB;
import static dev.kiln.it.load.DatabaseFixture.Database.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.lang3.function.Failable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SlowTransactionTest extends DatabaseFixture {
    private static final String INSERT = "INSERT INTO orders (note) VALUES ('new')";

    @ParameterizedTest
    @CsvSource({
        "POSTGRESQL, id, append, false",
        "POSTGRESQL, made, replacing, true",
        "MARIADB, id, append, true",
        "MARIADB, made, append, false",
        "CONNECTOR_J, made, append, true"
    })
    void aRowThatCommitsLateIsLoadedOnce(Database database, String cursor, String mode, boolean privileged)
            throws SQLException {
        createOrders(database);
        if (!privileged) {
            readWithoutPrivileges();
        }
        create("", "cursorColumn = '" + cursor + "'", "mergeMode = '" + mode + "'", "orderByKey = 'id'");
        Connection slow = begin(INSERT);
        execute(INSERT, INSERT);
        assertThat(load()).isEqualTo("loaded|2|0");

        execute("UPDATE orders SET note = 'changed' WHERE id = 2", INSERT);
        slow.commit();
        assertThat(load(INCREMENTAL)).isEqualTo(mode.equals("append") ? "loaded|2|0" : "loaded|3|0");
        assertHasEachRowOnce();
        // Only a user of MariaDB needs a privilege to learn that nothing is open any more.
        assertThat(position().contains("next")).isEqualTo(database == MARIADB && !privileged);
    }

    @ParameterizedTest
    @CsvSource({"POSTGRESQL, append", "MARIADB, replacing"})
    void aBackdatedRowIsNotHiddenByOldOnesThatGo(Database database, String mode) throws SQLException {
        connect(database);
        sql("SET spark.kiln.load.maxCursorRows = 2");
        execute(
                "CREATE TABLE orders (id int PRIMARY KEY, at int, note text)",
                "INSERT INTO orders (id, at) VALUES (1, 1), (2, 1), (3, 2), (4, 3), (5, 4), (6, 5), (7, 6), (8, 7)");
        create("", "cursorColumn = 'at'", "mergeMode = '" + mode + "'", "orderByKey = 'id'");
        load();
        execute("UPDATE orders SET at = 8 WHERE id = 3", "UPDATE orders SET note = 'in place' WHERE id = 1");
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1|0");
        sql("CALL system.vacuum(table => 't', retain_hours => 0)");
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");

        execute("DELETE FROM orders WHERE id IN (2, 4)", "INSERT INTO orders (id, at) VALUES (9, 1)");
        assertRefused(call(INCREMENTAL), "1 with at from 1 to 1", "full load");
        load("full => true");
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        assertThat(rows("SELECT id FROM t")).containsExactlyInAnyOrderElementsOf(select("SELECT id FROM orders"));
    }

    @ParameterizedTest
    @CsvSource({"POSTGRESQL, made, '(SELECT * FROM orders) o'", "MARIADB, id, orders"})
    void anyOrderOfCommitsAndLoadsGivesEachRowOnce(Database database, String cursor, String source)
            throws SQLException {
        createOrders(database);
        create("", "cursorColumn = '" + cursor + "'");
        sql("ALTER TABLE t SET TBLPROPERTIES (source = '" + source + "')");
        Random random = new Random(cursor.hashCode());
        List<Connection> open = new ArrayList<>();
        for (int round = 0; round < 4; round++) {
            open.add(begin(INSERT));
            run(open.get(random.nextInt(open.size())), INSERT);
            execute(INSERT, INSERT);
            if (round > 0) {
                open.remove(random.nextInt(open.size())).commit();
            }
            load(INCREMENTAL, "max_rows => " + (1 + random.nextInt(5)));
        }
        open.get(0).commit();
        load(INCREMENTAL);
        assertHasEachRowOnce();
    }

    @Test
    void aTransactionIsAwaitedBeforeItWritesAndAfterItIsPrepared() throws SQLException {
        createOrders(POSTGRESQL);
        create("", "cursorColumn = 'made'");
        Connection slow = begin("SELECT 1");
        execute(INSERT);
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1|0");
        run(slow, INSERT, "PREPARE TRANSACTION '" + schema + "'");
        try {
            assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        } finally {
            execute("COMMIT PREPARED '" + schema + "'");
        }
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1|0");
    }

    @Test
    void aStatementIsAwaitedBeforeItHasATransaction() throws SQLException {
        createOrders(MARIADB);
        execute("CREATE TABLE gate (n int)", "INSERT INTO gate VALUES (1)");
        create("", "cursorColumn = 'made'");
        Connection gate = begin("LOCK TABLES gate WRITE");
        Connection slow = begin();
        CompletableFuture<Void> insert = CompletableFuture.runAsync(
                () -> Failable.run(() -> run(slow, "INSERT INTO orders (note) SELECT 'slow' FROM gate")),
                task -> new Thread(task).start());
        await().atMost(Duration.ofMinutes(1))
                .until(() -> !select("SELECT id FROM information_schema.processlist WHERE state LIKE '%metadata lock'")
                        .isEmpty());
        execute(INSERT);
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1|0");
        gate.close();
        insert.join();
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        slow.commit();
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1|0");
    }

    @ParameterizedTest
    @CsvSource({"POSTGRESQL, made", "POSTGRESQL, id", "MARIADB, made"})
    void aRowThatIsLateWithNoTransactionOpenIsLoadedOnce(Database database, String cursor) throws SQLException {
        createOrders(database);
        String insert = "INSERT INTO orders (id, made) VALUES (%d, '2025-03-01 10:00:0%<d')";
        execute(insert.formatted(1), insert.formatted(5));
        create("", "cursorColumn = '" + cursor + "'");
        load();
        execute(insert.formatted(3), insert.formatted(7));
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|2|0");
        execute(insert.formatted(0));
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1|0");
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        assertHasEachRowOnce();
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRESQL", "MARIADB"})
    void rowsThatCannotBeRememberedWaitForTheTransaction(Database database) throws SQLException {
        createOrders(database);
        create("", "cursorColumn = 'id'", "source.lockTimeout = '1 second'");
        sql("SET spark.kiln.load.maxCursorRows = 2");
        Connection slow = begin(INSERT);
        execute(INSERT, INSERT, INSERT, INSERT, INSERT);
        assertRefused(call(), "Open transactions", "Load again");
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|3|0");
        slow.commit();
        // One that only reads is given no number.
        begin("SELECT * FROM orders");
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|3|0");
        assertHasEachRowOnce();
    }

    @Test
    void rowsThatAreOlderThanEveryTransactionNeedNotBeRemembered() throws SQLException {
        createOrders(POSTGRESQL);
        execute("INSERT INTO orders (made) SELECT now() - n * interval '1 day' FROM generate_series(1, 9) n");
        create("", "cursorColumn = 'made'");
        sql("SET spark.kiln.load.maxCursorRows = 2");
        Connection slow = begin(INSERT);
        execute(INSERT);
        assertThat(load()).isEqualTo("loaded|10|0");
        slow.commit();
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1|0");
    }

    @Test
    void aReplicaCannotTellWhatIsOpenAndIsReadBack() throws SQLException {
        createOrders(MARIADB);
        execute(INSERT, "INSERT INTO orders (id) VALUES (3)", "SET GLOBAL read_only = ON");
        try {
            create("", "cursorColumn = 'id'");
            assertThat(load()).isEqualTo("loaded|2|0");
        } finally {
            execute("SET GLOBAL read_only = OFF");
        }
        execute("INSERT INTO orders (id) VALUES (2)");
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1|0");
    }

    private void createOrders(Database database) throws SQLException {
        connect(database);
        execute(
                database == POSTGRESQL
                        ? "CREATE TABLE orders (id serial PRIMARY KEY, made timestamptz DEFAULT now(), note text)"
                        : "CREATE TABLE orders (id int AUTO_INCREMENT PRIMARY KEY,"
                                + " made timestamp(6) DEFAULT CURRENT_TIMESTAMP(6), note text)");
    }

    private void assertHasEachRowOnce() throws SQLException {
        assertThat(rows("SELECT id FROM t ORDER BY id")).isEqualTo(select("SELECT id FROM orders ORDER BY id"));
    }

    private String position() {
        return row("SELECT parameters.to_position FROM `t$history` ORDER BY version DESC LIMIT 1");
    }
}

package dev.kiln.it.load;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MirrorTest extends MirrorFixture {
    @Test
    void copiesAndThenAppliesEachKindOfChange() throws SQLException {
        execute(
                "CREATE TABLE orders (id int PRIMARY KEY, note text)",
                "INSERT INTO orders SELECT n, 'n' || n FROM generate_series(1, 5) n");
        mirror("");
        assertThat(load("dry_run => true")).isEqualTo("dry_run|5|0");
        assertThat(slots()).isEmpty();
        assertThat(load()).isEqualTo("loaded|5|0");
        long copied = table("t").snapshot().version();
        assertThat(load()).isEqualTo("no_change|0|0");
        assertThat(table("t").snapshot().version()).isEqualTo(copied);

        execute(
                "INSERT INTO orders VALUES (6, NULL), (7, 'brief')",
                "UPDATE orders SET note = 'changed' WHERE id = 1",
                "UPDATE orders SET id = 20 WHERE id = 2",
                "DELETE FROM orders WHERE id IN (3, 7)");
        begin("DELETE FROM orders WHERE id = 4").rollback();
        load("dry_run => true");
        assertThat(load()).isEqualTo("loaded|3|3");
        assertThat(rows("SELECT * FROM t ORDER BY id")).containsExactly("1|changed", "4|n4", "5|n5", "6|NULL", "20|n2");

        execute("DELETE FROM orders WHERE id = 4");
        assertThat(load()).isEqualTo("loaded|0|1");
        execute("INSERT INTO orders VALUES (8, 'lost')", "TRUNCATE orders", "INSERT INTO orders VALUES (9, 'anew')");
        assertThat(follow()).isEmpty();
        execute("TRUNCATE orders");
        assertThat(load()).isEqualTo("loaded|0|1");
    }

    @Test
    void aTransactionIsInOneCommitAndTheSlotFollowsThat() throws SQLException {
        execute("CREATE TABLE orders (id int PRIMARY KEY, note text)");
        mirror("");
        load();
        Connection slow = begin("INSERT INTO orders SELECT n, repeat('x', 100) FROM generate_series(100, 399) n");
        execute("INSERT INTO orders VALUES (1), (2), (3)", "INSERT INTO orders VALUES (4)");

        assertThat(load("max_rows => 2")).isEqualTo("loaded|3|0");
        assertThat(select("SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE slot_name = '" + slot() + "'"))
                .containsExactly(row("SELECT get_json_object(parameters.to_position, '$.lsn') FROM `t$history`"
                        + " ORDER BY version DESC LIMIT 1"));
        assertThat(load()).isEqualTo("loaded|1|0");
        slow.commit();
        assertThat(load("max_rows => 1")).isEqualTo("loaded|300|0");
    }

    @Test
    void aLoadThatFailsConfirmsNothing() throws SQLException {
        execute("CREATE TABLE orders (id int PRIMARY KEY, day date)", "INSERT INTO orders VALUES (1, 'infinity')");
        mirror("");
        assertRefused(call(), "column day", "'infinity'");
        assertThat(slots()).isEmpty();
        execute("UPDATE orders SET day = '2025-01-01'");
        load();

        execute("INSERT INTO orders VALUES (2, '2025-01-02'), (3, '-infinity')");
        assertRefused(call(), "column day", "'-infinity'");
        execute("UPDATE orders SET day = NULL WHERE id = 3");
        assertThat(follow()).isEmpty();

        sql("ALTER TABLE t SET TBLPROPERTIES (onError = 'quarantine')");
        execute("UPDATE orders SET day = 'infinity' WHERE id = 1");
        assertThat(follow()).isEmpty();
        assertThat(row("SELECT error FROM `t$rejects`")).contains("'infinity'");
    }

    @Test
    void whatDoesNotFitTheMirrorDoesNotStopIt() throws SQLException {
        execute(
                "CREATE TABLE orders (id bigint, code text, n int, body text, PRIMARY KEY (id, code))",
                "INSERT INTO orders VALUES (1, 'ab', 0, '1')");
        mirror("(id int NOT NULL, code char(2) NOT NULL, n int, body varchar(9700))");
        load();

        execute("INSERT INTO orders VALUES (5000000000, 'ab'), (1, 'abc')");
        assertRefused(call(), "does not fit");
        execute("DELETE FROM orders WHERE n IS NULL");
        assertThat(follow()).isEmpty();

        sql("ALTER TABLE t SET TBLPROPERTIES (onError = 'quarantine')");
        execute("INSERT INTO orders SELECT id, 'ab', 0, %s FROM unnest('{2,3,5000000000}'::bigint[]) id"
                .formatted(LARGE.formatted("id")));
        assertThat(follow()).isEmpty();
        execute("UPDATE orders SET n = 1 WHERE id = 2", "UPDATE orders SET body = body || body WHERE id = 3");
        assertThat(follow()).isEmpty();
        assertThat(rows("SELECT id FROM t")).containsExactlyInAnyOrder("1", "2");
        assertThat(rows("SELECT error FROM `t$rejects`")).hasSize(2).allMatch(error -> error.contains("does not fit"));

        execute("UPDATE orders SET id = 4 WHERE id > 4");
        assertThat(follow()).contains("a row that the table does not have");
    }

    @Test
    void aKeyThatCannotBeReadMayBeCorrected() throws SQLException {
        execute(
                "CREATE TABLE orders (day date PRIMARY KEY, body text)",
                "INSERT INTO orders VALUES ('infinity', %s)".formatted(LARGE.formatted("1")));
        mirror("", "onError = 'quarantine'");
        load();

        execute("UPDATE orders SET day = '2025-01-01'");
        assertThat(follow()).contains("a row that the table does not have");
    }

    @ParameterizedTest
    @ValueSource(strings = {"DEFAULT", "FULL"})
    void largeValuesOutlastUpdatesThatLeaveThemAlone(String identity) throws SQLException {
        execute(
                "CREATE TABLE orders (id int PRIMARY KEY, n int, \"the.body\" text NOT NULL, tags text[])",
                "ALTER TABLE orders REPLICA IDENTITY " + identity,
                "INSERT INTO orders SELECT id, 0, %s, ARRAY[%s] FROM generate_series(1, 5) id"
                        .formatted(LARGE.formatted("id"), LARGE.formatted("-id")));
        mirror("(id bigint NOT NULL, n int, `the.body` string NOT NULL, tags array<string>)");
        load();

        execute(
                "UPDATE orders SET n = 1 WHERE id < 3",
                "UPDATE orders SET tags = NULL WHERE id = 2",
                "UPDATE orders SET id = 30 WHERE id = 3",
                "UPDATE orders SET id = 3 WHERE id = 4",
                "UPDATE orders SET id = 4, n = 2 WHERE id = 30",
                "INSERT INTO orders VALUES (6, 0, %s)".formatted(LARGE.formatted("6")),
                "UPDATE orders SET id = 7 WHERE id = 6");
        assertThat(follow()).isEmpty();

        sql("DELETE FROM t WHERE id = 5");
        execute("UPDATE orders SET n = 3 WHERE id = 5");
        assertThat(follow()).matches(identity.equals("FULL") ? "" : ".*a row that the table does not have");
    }

    @Test
    void aBacklogMayBeLargerThanWhatIsHeldInMemory() throws SQLException {
        String bulk = "UPDATE orders SET filler = repeat('x', 1000000) WHERE id > 10";
        execute(
                "CREATE TABLE orders (id int PRIMARY KEY, n int, body text, filler text)",
                "INSERT INTO orders SELECT id, 0, %s FROM generate_series(1, 50) id".formatted(LARGE.formatted("id")));
        mirror("(id int NOT NULL, n int, body string)");
        load();

        execute(
                "UPDATE orders SET body = %s WHERE id = 1".formatted(LARGE.formatted("'new'")),
                "UPDATE orders SET id = 0 WHERE id = 2",
                "DELETE FROM orders WHERE id = 3",
                "UPDATE orders SET n = 1 WHERE id = 4",
                bulk,
                "INSERT INTO orders VALUES (3, 3, 'back')",
                "DELETE FROM orders WHERE id = 4",
                "UPDATE orders SET n = 2 WHERE id < 6");
        assertThat(follow()).isEmpty();

        execute(bulk, "UPDATE orders SET id = 2 WHERE id = 0");
        assertThat(follow()).contains("new keys to rows that have large values");

        execute(bulk, "TRUNCATE orders", "INSERT INTO orders VALUES (1, 1, 'alone')");
        assertThat(follow()).isEmpty();
    }

    @Test
    void changesHaveTheValuesThatACopyHas() throws SQLException {
        execute("CREATE TYPE mood AS ENUM ('calm')", "CREATE DOMAIN amount AS numeric(6, 2)", """
                CREATE TABLE orders (
                  id int PRIMARY KEY, flag bool, one bit, bits varbit, small smallint, big bigint, f real, d float8,
                  exact numeric(12, 3), wide numeric, near numeric, digits numeric, price amount, cash money,
                  letters char(4), words text, bytes bytea, day date, clock timestamp, instant timestamptz,
                  noon time, span interval, period tstzrange, u uuid, doc jsonb, feeling mood, place inet,
                  ints int[], texts text[], flags bool[], floats float8[], decimals numeric(5, 2)[], days date[],
                  instants timestamptz[], blobs bytea[], boxes box[], grid int[])""");
        mirror("");
        String columns = spark.table("t")
                .schema()
                .toDDL()
                .replace("near DECIMAL(38,18)", "near double")
                .replace("digits DECIMAL(38,18)", "digits string")
                .replace("grid ARRAY<INT>", "grid string");
        mirror("(" + columns + ")");
        load();

        execute("INSERT INTO orders (id) VALUES (0)", """
                INSERT INTO orders VALUES
                (1, true, '1', '101', -32768, 9223372036854775807, 1.1, 0.1, -1.5, 1e19, 1 / 3.0, 1e-30, 12.5, 3.5,
                 'ab', E'é\\n"\\\\ 😀', '\\x00ff5c', '2024-02-29', '1999-12-31 23:59:59.999999', '2025-03-30 01:30+05:45',
                 '12:00:01.5', '1 year 2 days 00:00:03', '[2025-01-01, 2025-01-02)', md5('')::uuid, '{"a": [1]}', 'calm',
                 '::1', '{1,NULL,-3}', ARRAY['', 'NULL', NULL, 'a,b', '{"\\ }', ' é'], '{t,f}', '{NaN,-Infinity,1e-300}',
                 '{1.25}', '{2025-01-01}', '{"1883-01-01 00:00:00+00"}', ARRAY['\\x5c22'::bytea],
                 '{(1,1),(0,0);(2,2),(1,1)}', '{{1,2},{3,4}}'),
                (2, false, '0', '', 0, 0, 'NaN', '-Infinity', 0, 0, 'NaN', 'NaN', 0, 0, '', '', '', '1900-01-01',
                 '1900-01-01', '1900-01-01 00:00Z', '24:00', '0', 'empty', NULL, 'null', NULL, NULL,
                 '{}', '{}', '{}', '{}', '{}', '{}', '{}', '{}', '{}', '[0:0]={1}')""");

        assertThat(follow()).isEmpty();
        assertThat(row("SELECT count(*) FROM t")).isEqualTo("3");
    }

    @Test
    void aMirrorGoesOnAfterItIsRebuiltAndMaintained() throws SQLException {
        execute(
                "CREATE TABLE orders (id text PRIMARY KEY, n int, body text)",
                "INSERT INTO orders SELECT id, id, %s FROM generate_series(1, 4) id".formatted(LARGE.formatted("id")));
        mirror("(id char(3), n int, body string) USING parquet");
        load();
        execute("DELETE FROM orders WHERE id = '1'", "UPDATE orders SET n = 0 WHERE id = '2'");
        assertThat(follow()).isEmpty();

        execute("DELETE FROM orders WHERE id = '2'", "UPDATE orders SET n = 0 WHERE id = '3'");
        sql(
                "CALL system.rebuild(table => 't', order_by => 'n')",
                "ALTER TABLE t ALTER COLUMN n TYPE bigint",
                "CALL system.purge(table => 't')");
        assertThat(follow()).isEmpty();
    }

    @Test
    void randomChangesEndAsTheSourceHasThem() throws SQLException {
        execute(
                "CREATE TABLE orders (id int, shop text, n int, body text, PRIMARY KEY (shop, id))",
                "CREATE TABLE others (id int PRIMARY KEY)");
        mirror("PARTITIONED BY (n)", "orderByKey = 'n'");
        load();
        Random random = new Random(18);
        for (int round = 0; round < 4; round++) {
            execute(Stream.generate(() -> randomChange(random)).limit(40).toArray(String[]::new));
            assertThat(follow()).as("round %d", round).isEmpty();
        }
    }

    private static String randomChange(Random random) {
        int id = random.nextInt(6);
        int other = random.nextInt(6);
        return switch (random.nextInt(7)) {
            case 0, 1 ->
                "INSERT INTO orders VALUES (%d, '%s', 0, %s) ON CONFLICT DO NOTHING"
                        .formatted(id, other % 2, LARGE.formatted(random.nextInt(100)));
            case 2 -> "DELETE FROM orders WHERE id = %d AND shop = '%d'".formatted(id, other % 2);
            case 3 -> "UPDATE orders SET n = %d WHERE id <= %d".formatted(other % 3, id);
            case 4 -> "UPDATE orders SET body = %s WHERE id = %d".formatted(LARGE.formatted(random.nextInt(100)), id);
            case 5 -> "INSERT INTO others VALUES (%d) ON CONFLICT DO NOTHING".formatted(id);
            default ->
                "UPDATE orders SET id = %2$d WHERE id = %1$d AND NOT EXISTS (SELECT FROM orders WHERE id = %2$d)"
                        .formatted(id, other);
        };
    }
}

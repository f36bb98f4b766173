package dev.kiln.it.load;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Changes to the source's definition, of which replication says nothing. */
class MirrorSchemaTest extends MirrorFixture {
    @Test
    void addedColumnsFollowOnSchemaChange() throws SQLException {
        execute("CREATE TABLE orders (id int PRIMARY KEY, spare int)", "INSERT INTO orders VALUES (1, 1), (2, 2)");
        mirror("(id int NOT NULL)");
        load();

        execute(
                "INSERT INTO orders VALUES (3, 3)",
                "ALTER TABLE orders ADD note text",
                "INSERT INTO orders VALUES (4, 4, 'a')");
        assertRefused(call(), "gained columns", "note");
        sql("ALTER TABLE t SET TBLPROPERTIES (onSchemaChange = 'add')");
        assertThat(follow()).isEmpty();
        assertThat(spark.table("t").columns()).containsExactly("id", "note");

        execute("ALTER TABLE orders ADD rank int DEFAULT 7");
        assertThat(follow()).isEqualTo("the table lacks the values that older rows have in rank");

        sql("ALTER TABLE t ADD COLUMN spare int");
        assertThat(follow()).endsWith("in spare");
        execute("ALTER TABLE orders ADD late int", "UPDATE orders SET late = 1");
        load();
        sql("ALTER TABLE t DROP COLUMN late", "ALTER TABLE t ADD COLUMN late int");
        assertThat(follow()).endsWith("in late");
        sql("ALTER TABLE t DROP COLUMN spare", "ALTER TABLE t ADD COLUMN spare int");
        assertThat(follow()).endsWith("in spare");
    }

    @Test
    void whatChangesRowsUnannouncedLeadsToANewCopy() throws SQLException {
        execute(
                "CREATE TYPE mood AS ENUM ('calm')",
                "CREATE TABLE orders (id int PRIMARY KEY, spare int, n int, feeling mood)",
                "INSERT INTO orders VALUES (1, 1, 1, 'calm')");
        mirror("(id int NOT NULL, n bigint, feeling string)");
        load();

        execute("UPDATE orders SET n = 2", "ALTER TABLE orders DROP spare", "VACUUM FULL orders");

        assertThat(follow()).isEmpty();
        execute("ALTER TABLE orders ALTER n TYPE int USING n * 10");
        assertThat(follow()).isEqualTo("its column n changed its type");
        execute("ALTER TYPE mood RENAME VALUE 'calm' TO 'quiet'");
        assertThat(follow()).contains("enumeration");
        execute(
                "ALTER TYPE mood ADD VALUE 'gald'",
                "UPDATE orders SET feeling = 'gald'",
                "ALTER TYPE mood RENAME VALUE 'gald' TO 'glad'");
        assertThat(follow()).contains("enumeration");
        execute("ALTER TABLE orders DROP n", "ALTER TABLE orders ADD n int");
        assertThat(follow()).endsWith("in n");

        execute("UPDATE orders SET n = 3", "ALTER TABLE orders RENAME n TO m");
        assertRefused(call(), "no column n", "RENAME COLUMN");
        sql("ALTER TABLE t RENAME COLUMN n TO m");
        assertThat(follow()).contains("its columns");

        execute("ALTER TABLE orders RENAME TO old", "CREATE TABLE orders (LIKE old INCLUDING ALL)");
        assertRefused(call(), "allow_empty");
        execute("INSERT INTO orders (id) VALUES (5)");
        assertThat(follow()).isNotEmpty();
    }

    @Test
    void aPartitionedTableIsOneSource() throws SQLException {
        execute(
                "CREATE TABLE orders (id int PRIMARY KEY, note text) PARTITION BY RANGE (id)",
                "CREATE TABLE low PARTITION OF orders FOR VALUES FROM (0) TO (10)",
                "INSERT INTO orders VALUES (1, 'a'), (2, 'b')");
        mirror("");
        load();
        execute("CREATE TABLE middle PARTITION OF orders FOR VALUES FROM (10) TO (20)");
        assertThat(follow()).isEmpty();
        execute("UPDATE orders SET id = 11 WHERE id = 1");
        assertThat(follow()).isEmpty();

        execute(
                "CREATE TABLE high (note text, id int PRIMARY KEY)",
                "INSERT INTO high VALUES ('c', 21)",
                "ALTER TABLE orders ATTACH PARTITION high FOR VALUES FROM (20) TO (30)");
        assertThat(follow()).contains("new partition");
        execute("UPDATE orders SET note = 'd'");
        assertThat(follow()).isEmpty();
        execute("TRUNCATE low");
        assertThat(follow()).contains("truncated");
    }

    @Test
    void aDefaultOfTheMirrorIsNotTakenForTheSourcesValue() throws SQLException {
        execute("CREATE TABLE orders (id int PRIMARY KEY)", "INSERT INTO orders VALUES (1)");
        mirror("");
        load();

        execute("ALTER TABLE orders ADD note text");
        sql("ALTER TABLE t ADD COLUMN note string DEFAULT 'new'");
        assertThat(follow()).endsWith("in note");
        assertThat(load()).isEqualTo("no_change|0|0");
    }

    @Test
    void aTypeThatIsAlteredAtAnyDepthLeadsToANewCopy() throws SQLException {
        execute(
                "CREATE TYPE mood AS ENUM ('calm')",
                "CREATE TYPE moods AS RANGE (subtype = mood)",
                "CREATE TYPE part AS (n int, feelings moods_multirange)",
                "CREATE DOMAIN parts AS part[]",
                "CREATE TYPE whole AS (parts parts)",
                "CREATE TABLE orders (id int PRIMARY KEY, item whole)",
                "INSERT INTO orders VALUES (1, ROW(ARRAY[(1, '{[calm,calm]}')::part]))");
        mirror("");
        load();

        for (String change :
                List.of("part ADD ATTRIBUTE m int", "part DROP ATTRIBUTE n", "mood RENAME VALUE 'calm' TO 'quiet'")) {
            execute("ALTER TYPE " + change);
            assertThat(follow()).as(change).contains("composite type");
        }
        execute("ALTER TYPE part RENAME ATTRIBUTE m TO k");
        assertThat(load()).isEqualTo("no_change|0|0");
    }

    @Test
    void partitionsThatComeAndGoBetweenLoadsAreNoticed() throws SQLException {
        execute(
                "CREATE TABLE orders (id int PRIMARY KEY) PARTITION BY RANGE (id)",
                "CREATE TABLE low PARTITION OF orders FOR VALUES FROM (0) TO (10)",
                "INSERT INTO orders VALUES (1), (2)");
        mirror("");
        load();

        execute(
                "ALTER TABLE orders DETACH PARTITION low",
                "DELETE FROM low WHERE id = 1",
                "ALTER TABLE orders ATTACH PARTITION low FOR VALUES FROM (0) TO (10)");
        assertThat(follow()).contains("detached");

        String high = "CREATE TABLE high PARTITION OF orders FOR VALUES FROM (10) TO (20)";
        execute(high, "INSERT INTO orders VALUES (3), (11)", "DROP TABLE high");
        assertThat(follow()).contains("was not there at the last load");

        execute("INSERT INTO orders VALUES (4)", high, "INSERT INTO orders VALUES (12)", "TRUNCATE high");
        assertThat(load("max_rows => 1")).isEqualTo("loaded|1|0");
        assertThat(follow()).contains("was not there at the last load");
    }

    @Test
    void aTableThatCannotBeMirroredIsLeftAsItWas() throws SQLException {
        Map<String, String> refusals = Map.of(
                "CREATE TABLE orders (id int, n int)", "no primary key",
                "CREATE TABLE orders (id int PRIMARY KEY DEFERRABLE, n int)", "deferrable",
                "CREATE TABLE orders (id int NOT NULL UNIQUE, n int)", "no replica identity",
                "CREATE TABLE orders (id int PRIMARY KEY, n int); ALTER TABLE orders REPLICA IDENTITY NOTHING",
                        "would refuse its updates",
                "CREATE TABLE orders (id int, n int PRIMARY KEY)", "uniqueKey = 'n'",
                "CREATE UNLOGGED TABLE orders (id int PRIMARY KEY, n int)", "unlogged",
                "CREATE TABLE orders (id int PRIMARY KEY, n int); CREATE TABLE heir () INHERITS (orders)", "inherit",
                "CREATE TABLE orders (id int PRIMARY KEY, n int GENERATED ALWAYS AS (id) STORED)", "n is generated");
        mirror("(id int NOT NULL, n int)", "uniqueKey = 'id'");
        assertRefused(call(), "has no table orders");
        for (Map.Entry<String, String> refusal : refusals.entrySet()) {
            execute(refusal.getKey());
            assertRefused(call(), "cannot be mirrored", refusal.getValue());
            assertThat(slots()).isEmpty();
            execute("UPDATE orders SET id = 1", "DROP TABLE orders CASCADE");
        }
        assertRefused("ALTER TABLE t SET TBLPROPERTIES (sourceQuery = 'SELECT * FROM source')", "sourceQuery", "view");
        sql("ALTER TABLE t SET TBLPROPERTIES (source.moved = 'a to b')");
        assertRefused(call(), "no option moved");
    }
}

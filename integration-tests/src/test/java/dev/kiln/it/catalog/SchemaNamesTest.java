package dev.kiln.it.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.KilnSpark;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Names of two levels, and the statements by which tools browse them. */
class SchemaNamesTest extends KilnSpark {
    private String schema;

    @BeforeEach
    void createSchema() {
        schema = "schema_of_" + database.substring(database.indexOf('.') + 1);
        sql("CREATE SCHEMA " + schema);
    }

    @Test
    void aProjectStandsForItsDefaultDatabaseUnlessADatabaseHasItsName() {
        assertThat(rows("SHOW TABLE EXTENDED IN " + schema + " LIKE '*'")).isEmpty();
        sql(
                "CREATE TABLE " + schema + ".t AS SELECT 1 AS n",
                "CREATE VIEW " + schema + ".v AS SELECT " + schema + ".t.n FROM " + schema + ".t");
        assertThat(row("SELECT * FROM " + schema + ".default.t, `" + schema + ".default`.v"))
                .isEqualTo("1|1");
        sql("CREATE NAMESPACE default." + schema, "CREATE TABLE " + schema + ".t AS SELECT 2 AS n");
        assertThat(row("SELECT * FROM " + schema + ".t, " + schema + ".default.v"))
                .isEqualTo("2|1");
        assertThat(rows(
                        "SELECT table_schema FROM information_schema.tables WHERE table_name = 't' AND table_schema LIKE '"
                                + schema + "%'"))
                .containsExactlyInAnyOrder(schema, schema + ".default");
    }

    @Test
    void aSchemaIsUsedAndDroppedByOnePart() {
        sql(
                "USE " + schema,
                "CREATE TABLE t (n int)",
                "ALTER TABLE t RENAME TO " + CATALOG + "." + schema + ".u",
                "USE " + database);
        assertRefused("DROP SCHEMA " + schema, "CASCADE");
        sql(
                "DROP TABLE " + schema + ".u",
                "DROP SCHEMA " + schema,
                "USE default",
                "USE " + database.substring("default.".length()));
        assertThat(row("SELECT current_schema()")).isEqualTo(database);
        assertRefused("SHOW VIEWS IN " + schema, "SCHEMA_NOT_FOUND");
    }

    @Test
    void theInformationSchemaDescribesTablesAndViews() {
        sql(
                "USE " + schema,
                "CREATE TABLE t (id bigint NOT NULL COMMENT 'the key', price decimal(9, 2), code varchar(5), at timestamp) COMMENT 'c'",
                "CREATE VIEW v AS SELECT id FROM t",
                "CREATE MATERIALIZED VIEW m AS SELECT id, avg(price) AS mean FROM t GROUP BY id");
        String here = " WHERE table_schema = '" + schema + "'";
        assertThat(rows("SELECT table_name, table_type, comment FROM information_schema.tables" + here))
                .containsExactly("m|MATERIALIZED VIEW|NULL", "t|BASE TABLE|c", "v|VIEW|NULL");
        assertThat(rows(
                        "SELECT column_name, ordinal_position, is_nullable, data_type, character_maximum_length, numeric_precision,"
                                + " numeric_scale, comment FROM information_schema.columns" + here
                                + " AND table_name = 't'"))
                .containsExactly(
                        "id|1|NO|bigint|NULL|19|0|the key",
                        "price|2|YES|decimal(9,2)|NULL|9|2|NULL",
                        "code|3|YES|varchar(5)|5|NULL|NULL|NULL",
                        "at|4|YES|timestamp|NULL|NULL|NULL|NULL");
        assertThat(rows("SELECT column_name FROM information_schema.columns" + here + " AND table_name = 'm'"))
                .containsExactly("id", "mean");
        assertThat(rows("SELECT view_definition FROM information_schema.views" + here + " AND is_materialized = 'NO'"))
                .containsExactly("SELECT id FROM t");
        assertThat(rows("SELECT schema_name FROM information_schema.schemata WHERE project = '" + schema + "'"))
                .containsExactly(schema);
        assertThat(rows("SHOW TABLE EXTENDED LIKE 't|v'"))
                .satisfiesExactly(
                        table -> assertThat(table)
                                .startsWith(schema + "|t|false|")
                                .contains(
                                        "Type: MANAGED",
                                        "Statistics: 0 bytes, 0 rows",
                                        " |-- id: long (nullable = false)"),
                        view -> assertThat(view).contains("Type: VIEW"));
        sql(
                "CREATE NAMESPACE " + schema + ".information_schema",
                "CREATE TABLE information_schema.tables AS SELECT 'mine' AS whose");
        assertThat(row("TABLE information_schema.tables")).isEqualTo("mine");
    }

    @Test
    void partitionsAreListedAndDropped() {
        sql("CREATE TABLE t PARTITIONED BY (day, region) AS SELECT date_add(date'2025-01-01', int(id % 3)) AS day,"
                + " element_at(array('a/b', NULL), int(id % 2) + 1) AS region, id FROM range(6)");
        assertThat(rows("SHOW PARTITIONS t PARTITION (day = '2025-1-2')"))
                .containsExactly("day=2025-01-02/region=__HIVE_DEFAULT_PARTITION__", "day=2025-01-02/region=a%2Fb");
        assertRefused(
                "ALTER TABLE t DROP PARTITION (day = '2025-01-01'), PARTITION (day = '2030-01-01')",
                "no partition",
                "nothing was dropped");
        assertRefused("ALTER TABLE t DROP PARTITION (id = 1)", "no partition field id");
        assertRefused("ALTER TABLE t DROP PARTITION (day = 'soon')", "not a value");
        sql("ALTER TABLE t DROP IF EXISTS PARTITION (day = '2025-01-01'), PARTITION (day = '2030-01-01')");
        sql(
                "ALTER TABLE t DROP PARTITION (day = '2025-01-02', region = NULL), PARTITION (region = 'a/b', day = '2025-01-03')");
        assertThat(rows("SELECT id FROM t ORDER BY id")).containsExactly("4", "5");
        sql("CREATE TABLE months PARTITIONED BY (months(day)) AS SELECT day FROM t");
        assertThat(rows("SHOW PARTITIONS months")).containsExactly("day_month=2025-01");
        sql("ALTER TABLE months DROP PARTITION (day_month = '2025-01')");
        assertThat(rows("SHOW PARTITIONS months")).isEmpty();
    }

    @Test
    void aTimeMeansThePartitionThatItDoesInTheSession() {
        sql(
                "SET TIME ZONE 'Asia/Tokyo'",
                "CREATE TABLE t PARTITIONED BY (at) AS SELECT id, timestamp'2025-02-01 00:30:00' + make_dt_interval(0, int(9 * id)) AS at FROM range(3)");
        sql("ALTER TABLE t DROP PARTITION (at = '2025-02-01 09:30:00')");
        assertThat(rows("SELECT id FROM t ORDER BY id")).containsExactly("0", "2");
    }

    @Test
    void aTableIsMadeLikeAnotherWithoutItsRowsOrItsSource() {
        sql("CREATE TABLE origin AS SELECT 1L AS id, date'2025-01-01' AS day, 'a' AS s");
        sql(
                "CREATE TABLE t (id bigint NOT NULL, day date NOT NULL, s string COMMENT 'c') PARTITIONED BY (months(day))"
                        + " TBLPROPERTIES (orderByKey = 'id,day', mergeMode = 'replacing', source = 'origin', loadEvery = '1 hour')",
                "CALL system.load('t')");
        sql(
                "CREATE TABLE " + schema + ".twin LIKE t TBLPROPERTIES (retainHours = 5)",
                "CREATE TABLE IF NOT EXISTS t LIKE origin");
        assertThat(rows("DESCRIBE " + schema + ".twin")).isEqualTo(rows("DESCRIBE t"));
        assertThat(rows("SHOW TBLPROPERTIES " + schema + ".twin"))
                .contains("mergeMode|replacing", "orderByKey|id,day", "retainHours|5")
                .noneMatch(row -> row.matches("(source|load).*"));
        assertThat(rows("TABLE " + schema + ".twin")).isEmpty();
        assertRefused("CREATE TABLE t LIKE origin", "already exists");
        assertRefused("CREATE TABLE u LIKE t LOCATION '/in'", "takes only");
        sql("ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS id, S", "ANALYZE TABLES COMPUTE STATISTICS");
        assertRefused("ANALYZE TABLE t COMPUTE STATISTICS FOR COLUMNS nope", "no column nope");
    }
}

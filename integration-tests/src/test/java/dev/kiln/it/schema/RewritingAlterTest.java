package dev.kiln.it.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.kiln.it.KilnSpark;
import dev.kiln.it.storage.Held;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes of a definition that its stored rows do not fit. */
class RewritingAlterTest extends KilnSpark {
    private static final Pattern ADVICE = Pattern.compile("run (SET .*) and repeat the statement");
    private static final String ALLOW = "SET spark.kiln.alter.rewriteRows = true";

    @AfterEach
    void release() {
        Held.releaseAll();
    }

    @Test
    void theAdviceForANewTypeKeepsAllElseAboutAReplacingTable() {
        createChanges();
        sql(
                "INSERT INTO cdc VALUES (1, date'2025-01-01', 'open', 1, false), (2, date'2025-01-01', 'open', 1, false)",
                "INSERT INTO cdc VALUES (1, date'2025-01-01', 'tied', 1, false), (2, date'2025-01-01', NULL, 3, true)",
                "CREATE MATERIALIZED VIEW states AS SELECT state, count(*) AS n FROM cdc GROUP BY state");
        String before = row("SHOW CREATE TABLE cdc");

        followAdviceOf("ALTER TABLE cdc ALTER COLUMN id TYPE bigint");

        assertThat(row("SHOW CREATE TABLE cdc"))
                .contains("id BIGINT NOT NULL COMMENT 'key'", "months(day)", "ttl", "my.team")
                .isEqualTo(before.replace("id INT", "id BIGINT"));
        sql(
                "INSERT INTO cdc VALUES (2, date'2025-01-01', 'late', 2, false), (5000000000, date'2025-01-01', 'open', 1, false)");
        assertThat(rows("SELECT id, state FROM cdc")).containsExactlyInAnyOrder("1|tied", "5000000000|open");
        assertThat(rows("SELECT * FROM states")).containsExactlyInAnyOrder("tied|1", "open|1");
        assertThat(rows("SELECT id, state FROM cdc VERSION AS OF 2")).containsExactly("1|tied");
        sql("CALL system.check('cdc')", "CALL system.check('states')");
    }

    @Test
    void aLoadAndARequestAreNotTakenTwiceAfterIt() {
        sql(
                "CREATE TABLE src AS SELECT int(id) AS id, int(id) AS n FROM range(3)",
                "CREATE TABLE t TBLPROPERTIES (source = 'src', cursorColumn = 'id')",
                "CALL system.load(table => 't', incremental => true)",
                "SET spark.kiln.write.requestId = once",
                "INSERT INTO t VALUES (-1, -1)");

        followAdviceOf("ALTER TABLE t ALTER COLUMN n TYPE string");

        sql("INSERT INTO src VALUES (3, 3)", "CALL system.load(table => 't', incremental => true)");
        assertThat(rows("SELECT n FROM t ORDER BY n")).containsExactly("-1", "0", "1", "2", "3");
        assertThat(table("t").snapshot().state()).containsKey("kiln.request.once");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', quoteCharacter = '"', textBlock = """
        mergetree; ALTER COLUMN k TYPE float;             1.0|x |{2, 3}|[{4}, NULL]|{5 -> {6}}
        mergetree; ALTER COLUMN l.element.a TYPE float;   1|x |{2, 3}|[{4.0}, NULL]|{5 -> {6}}
        mergetree; ALTER COLUMN m.value.a TYPE float;     1|x |{2, 3}|[{4}, NULL]|{5 -> {6.0}}
        mergetree; ADD COLUMNS (s.c int FIRST, d array<int> DEFAULT array(7)); 1|x |{NULL, 2, 3}|[{4}, NULL]|{5 -> {6}}|[7]
        mergetree; SET TBLPROPERTIES (lowCardKey = 'c');  1|x |{2, 3}|[{4}, NULL]|{5 -> {6}}
        mergetree; SET TBLPROPERTIES (orderByKey = 'c');  1|x |{2, 3}|[{4}, NULL]|{5 -> {6}}
        parquet;   ALTER COLUMN s.b TYPE float;           1|x |{2, 3.0}|[{4}, NULL]|{5 -> {6}}
        """)
    void theAdviceKeepsEachValueUnderItsName(String format, String change, String expected) {
        sql(
                "CREATE TABLE t (k int NOT NULL, c char(2), s struct<a: int, b: int>, l array<struct<a: int>>,"
                        + " m map<int, struct<a: int>>) USING " + format + " TBLPROPERTIES (orderByKey = 'k')",
                "INSERT INTO t VALUES (1, 'x', (2, 3), array(struct(4), NULL), map(5, struct(6))),"
                        + " (9, NULL, NULL, NULL, NULL)");

        followAdviceOf("ALTER TABLE t " + change);

        assertThat(rows("SELECT * FROM t WHERE k = 1")).containsExactly(expected);
        assertThat(rows("SELECT c, s, l, m FROM t WHERE k > 1")).containsExactly("NULL|NULL|NULL|NULL");
        sql("CALL system.check('t')");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET TBLPROPERTIES (versionColumn = '')",
                "SET TBLPROPERTIES (deletedColumn = '')",
                "SET TBLPROPERTIES (mergeMode = 'append', versionColumn = '', deletedColumn = '')",
                "ALTER COLUMN day TYPE timestamp",
                "DROP COLUMN v"
            })
    void noRewriteChangesWhichRowsCount(String change) {
        createChanges();
        sql("INSERT INTO cdc VALUES (1, date'2025-01-01', 'open', 1, false)", ALLOW);
        assertRefused("ALTER TABLE cdc " + change, "Create another table");
        assertThat(table("cdc").snapshot().version()).isOne();
    }

    @Test
    void norDoesOneMakeTwoKeysEqual() {
        sql(
                "CREATE TABLE keyed (k bigint NOT NULL) TBLPROPERTIES (orderByKey = 'k', mergeMode = 'replacing')",
                "INSERT INTO keyed VALUES (16777216), (16777217)",
                ALLOW);
        assertRefused("ALTER TABLE keyed ALTER COLUMN k TYPE float", "could become one");
    }

    @Test
    void anInsertOfTheOldTypeCannotCommitAfterARewrite() {
        sql("CREATE TABLE t (id int)", "INSERT INTO t VALUES (1)", ALLOW);
        Held insert = new Held(newSession(), "INSERT INTO t SELECT int(hold(id)) FROM range(2, 3, 1, 1)");

        sql("ALTER TABLE t ALTER COLUMN id TYPE string");

        assertThatThrownBy(insert::finish).hasMessageContaining("changed meanwhile");
        assertThat(rows("SELECT * FROM t")).containsExactly("1");
    }

    @Test
    void aReplacementMustSayThatItGivesUpMergeMode() {
        createChanges();
        sql("INSERT INTO cdc VALUES (1, date'2025-01-01', 'open', 1, false)");
        Dataset<Row> rows = spark.table("cdc");

        assertRefused("CREATE OR REPLACE TABLE cdc AS SELECT * FROM cdc", ".cdc", "no mergeMode");
        assertRefused("REPLACE TABLE cdc (id int) TBLPROPERTIES (mergeMode = '')", "no mergeMode");
        assertThatThrownBy(() -> rows.writeTo("cdc").replace()).hasMessageContaining("no mergeMode");
        assertThatThrownBy(() -> rows.writeTo("cdc").createOrReplace()).hasMessageContaining("no mergeMode");
        assertThatThrownBy(
                        () -> rows.write().format("mergetree").mode("overwrite").saveAsTable("cdc"))
                .hasMessageContaining("no mergeMode");
        rows.write().mode("overwrite").insertInto("cdc");
        assertThat(table("cdc").definition().replacing()).isPresent();

        sql("CREATE OR REPLACE TABLE cdc TBLPROPERTIES (mergeMode = 'append') AS SELECT id FROM cdc");
        sql("INSERT INTO cdc VALUES (1)");
        assertThat(rows("SELECT * FROM cdc")).containsExactly("1", "1");
    }

    private void createChanges() {
        sql("""
            CREATE TABLE cdc (id int NOT NULL COMMENT 'key', day date NOT NULL, state string, v int NOT NULL, gone boolean)
            PARTITIONED BY (months(day)) CLUSTERED BY (id) INTO 2 BUCKETS
            TBLPROPERTIES (orderByKey = 'id,day', mergeMode = 'replacing', versionColumn = 'v', deletedColumn = 'gone',
              ttl = 'day + 100 years', bloomfilterIndexKey = 'state', my.team = 'sales')""");
    }

    private void followAdviceOf(String statement) {
        String message = catchThrowable(() -> sql(statement)).getMessage();
        Matcher advice = ADVICE.matcher(message);
        assertThat(advice.find()).as(message).isTrue();
        sql(advice.group(1), statement);
    }
}

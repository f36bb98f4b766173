package dev.kiln.it.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sources.cursor.CommitHorizon;
import dev.kiln.sources.cursor.Cursor;
import dev.kiln.sources.cursor.CursorColumn;
import dev.kiln.sources.cursor.Mark;
import dev.kiln.sources.cursor.RowIdentity;
import dev.kiln.sources.cursor.Spools;
import dev.kiln.sources.cursor.Updates;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

class CursorTest extends LoadFixture {
    @Test
    void tiesAndNullsAreEachLoadedOnce() {
        String first = "(1, 'a'), (2, 'b'), (NULL, 'c')";
        source("SELECT * FROM VALUES " + first + " v(n, s)");
        createOnView("(n bigint, s string) PARTITIONED BY (s)", "cursorColumn = 'N'");
        assertThat(load()).isEqualTo("loaded|3|0");

        // The cursor is widened and a column is added, neither of which makes old rows new.
        sql("ALTER TABLE t SET TBLPROPERTIES (onSchemaChange = 'ignore')");
        source("SELECT *, 0 AS more FROM VALUES " + first + ", (2, 'b'), (NULL, 'd'), (3L, 'b'), (4, 'e') v(n, s)");
        assertThat(load("partitions => array('b')")).isEqualTo("loaded|1|1");
        assertThat(load(INCREMENTAL, "max_rows => 1")).isEqualTo("loaded|3|0");
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1|0");
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        assertThat(rows("SELECT * FROM t")).containsExactlyInAnyOrderElementsOf(rows("SELECT n, s FROM src"));
        assertThat(row("SELECT parameters.from_position FROM `t$history` ORDER BY version DESC LIMIT 1"))
                .contains("\"cursor\":\"3\"");
    }

    @Test
    void aTableWithAUniqueKeyTakesAgainARowThatChangedAtTheCursor() {
        source("SELECT * FROM VALUES (1, 5, 'a'), (2, 5, 'b') v(id, n, s)");
        createOnView("(id int NOT NULL, n int, s string)", "cursorColumn = 'n'", "uniqueKey = 'id'");
        sql("INSERT INTO t VALUES (1, 0, 'earlier')");
        load(INCREMENTAL);

        source("SELECT * FROM VALUES (1, 5, 'a'), (2, 5, 'changed') v(id, n, s)");
        load(INCREMENTAL);
        assertThat(rows("SELECT id, s FROM t ORDER BY id")).containsExactly("1|a", "2|changed");
    }

    @Test
    void aSourceThatIsRefilledAddsNothingAndOneThatNeverReadsTheSameIsRefused() {
        String all = "SELECT * FROM VALUES (1, 'a'), (NULL, 'b') v(n, s)";
        source(all);
        createOnView("(n int, s string)", "cursorColumn = 'n'");
        load();
        source(all + " WHERE false");
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        source(all);
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");

        source("SELECT n, string(now()) AS s FROM (" + all + ")");
        assertRefused(call(), "read twice", "sourceQuery");
    }

    @Test
    void aLookbackAddsLateRowsToAnAppendTableAndNoRowThatWasOnlyUpdated() {
        source("SELECT * FROM VALUES (1, 'a', 0), (6, 'a', 0), (7, 'a', 0), (9, 'a', 0) v(n, s, p)");
        createOnView("(n int, s string, p int) PARTITIONED BY (p)", "cursorColumn = 'n'", "cursorLookback = '5'");
        assertThat(load()).isEqualTo("loaded|4|0");
        String later = "SELECT *, 0 AS p FROM VALUES (1, 'a'), (5, 'late'), (6, 'updated'), (7, 'a'), (7, 'a'),"
                + " (7, 'late'), (9, 'a') v(n, s)";
        source(later);
        assertThat(load("partitions => array(0)")).isEqualTo("loaded|4|4");
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|3|0");
        source(later + " WHERE n = 5");
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        source(later);
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        assertThat(rows("SELECT * FROM t")).containsExactlyInAnyOrderElementsOf(rows("SELECT * FROM src"));

        sql("SET spark.kiln.load.maxCursorRows = 4");
        assertRefused(call(INCREMENTAL), "Shorten cursorLookback");
    }

    @Test
    void aLateRowIsFoundWithoutALookbackAndNeverTakenForAnUpdateUnasked() {
        String rows = "SELECT date_from_unix_date(n) AS day, s FROM VALUES (9, 'last'), %s v(n, s)";
        source(rows.formatted("(1, 'a'), (2, 'b')"));
        createOnView("", "cursorColumn = 'day'");
        load();
        source(rows.formatted("(1, 'a'), (1, 'late'), (2, 'b')"));
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1|0");

        source(rows.formatted("(1, 'a'), (1, 'late'), (2, 'later'), (10, 'b')"));
        assertRefused(call(INCREMENTAL), "no key", "source.updatesRaiseCursor");
        sql("ALTER TABLE t SET TBLPROPERTIES (source.updatesRaiseCursor = 'true')");
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|2|0");

        source(rows.formatted("(1, 'updated'), (1, 'late'), (2, 'later'), (10, 'b')"));
        sql("ALTER TABLE t SET TBLPROPERTIES (source.updatesRaiseCursor = 'false')");
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        assertThat(rows("SELECT s FROM t ORDER BY day, s")).containsExactly("a", "late", "b", "later", "last", "b");
    }

    @Test
    void anUpdateOfTheLatestRowIsNotAddedUnasked() {
        source("SELECT 1 AS n, 'a' AS s");
        createOnView("", "cursorColumn = 'n'");
        load();
        source("SELECT 1 AS n, 'updated' AS s");
        assertRefused(call(INCREMENTAL), "source.updatesRaiseCursor");
        sql("ALTER TABLE t SET TBLPROPERTIES (source.updatesRaiseCursor = 'false')");
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        source("SELECT * FROM VALUES (1, 'updated'), (1, 'new') v(n, s)");
        load(INCREMENTAL);
        assertThat(rows("SELECT s FROM t ORDER BY s")).containsExactly("a", "new");
    }

    @Test
    void aRowFurtherBackThanLoadsReadIsNotPassedOverUnasked() {
        String even = "SELECT id * 2 AS n FROM range(%d, %d)";
        sql("SET spark.kiln.load.maxCursorRows = 5");
        source(even.formatted(0, 20));
        createOnView("", "cursorColumn = 'n'");
        load();
        source(even.formatted(0, 0));
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        source(even.formatted(0, 30));
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|10|0");
        // The source's oldest rows are purged, which must leave no room for late ones.
        source(even.formatted(5, 31));
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1|0");
        source(even.formatted(10, 31));
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");

        source(even.formatted(10, 32) + " UNION ALL VALUES (3), (41)");
        assertRefused(call(INCREMENTAL), "2 with n from 3 to 41", "full load", "cursorLookback");
        assertThat(load("full => true")).isEqualTo("loaded|24|31");
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");

        source(even.formatted(10, 33) + " UNION ALL VALUES (3), (5), (41)");
        assertRefused(call(INCREMENTAL), "further back than loads read");
        sql("ALTER TABLE t SET TBLPROPERTIES (cursorLookback = '4')");
        assertThat(load(INCREMENTAL)).isEqualTo("loaded|1|0");
    }

    @Test
    void anOldRowWithoutAKeyIsTakenForAnUpdateOnlyIfThatIsSaidOrItsNumberTells() {
        String rows = "SELECT %s AS at, if(id = 3, '%s', 'a') AS s FROM range(20)";
        sql("SET spark.kiln.load.maxCursorRows = 5");
        source(rows.formatted("id", "a"));
        createOnView("", "cursorColumn = 'at'");
        load();
        source(rows.formatted("id", "updated"));
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");

        sql("DROP TABLE t");
        source(rows.formatted("timestamp_seconds(id)", "a"));
        createOnView("", "cursorColumn = 'at'");
        load();
        sql("SET spark.sql.session.timeZone = Asia/Kathmandu");
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        source(rows.formatted("timestamp_seconds(id)", "another"));
        assertRefused(call(INCREMENTAL), "1 with at from 1970-01-01 05:30:03", "source.updatesRaiseCursor");
        sql("ALTER TABLE t SET TBLPROPERTIES (source.updatesRaiseCursor = 'false')");
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
    }

    @Test
    void whateverComesAndGoesALoadTakesEveryNewRowOrFails() {
        Random random = new Random(13);
        List<String> present = new ArrayList<>(List.of("(0, 0)"));
        List<String> expected = new ArrayList<>(List.of("0"));
        Runnable publish = () -> source("SELECT * FROM VALUES " + String.join(", ", present) + " v(n, id)");
        sql("SET spark.kiln.load.maxCursorRows = 4");
        publish.run();
        createOnView("", "cursorColumn = 'n'", "source.updatesRaiseCursor = 'true'");
        int id = 0;
        for (int round = 1; round <= 8; round++) {
            for (int added = 0; added < 8; added++) {
                present.add("(%d, %d)".formatted(++id / 2, id));
                expected.add(String.valueOf(id));
            }
            publish.run();
            load(INCREMENTAL);
            assertThat(rows("SELECT id FROM t")).containsExactlyInAnyOrderElementsOf(expected);

            // The late row has the value of one that goes.
            String replaced = present.remove(0);
            for (int gone = random.nextInt(7); gone > 0 && present.size() > 1; gone--) {
                present.remove(random.nextInt(present.size() - 1));
            }
            present.add(replaced.replaceFirst(" ", " 1000"));
            publish.run();
            assertRefused(call(INCREMENTAL), "further back than loads read: 1 with n");
            present.remove(present.size() - 1);
        }
    }

    @Test
    void aCursorThatGainsDecimalPlacesIsRefused() {
        source("SELECT CAST(id AS decimal(5, 1)) AS n FROM range(3)");
        createOnView("(n decimal(9, 3))", "cursorColumn = 'n'");
        load();
        source("SELECT CAST(id AS decimal(9, 3)) AS n FROM range(3)");
        assertRefused(call(INCREMENTAL), "decimal(5,1)", "full load");
    }

    @Test
    void aRowThatLeftABatchLeavesNoPlaceForAnother() {
        String rows = "SELECT greatest(id - 20, 0) AS batch, id FROM range(%d, 24)";
        sql("SET spark.kiln.load.maxCursorRows = 5");
        source(rows.formatted(0));
        createOnView("", "cursorColumn = 'batch'");
        load();
        source(rows.formatted(1));
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        source(rows.formatted(1) + " UNION ALL VALUES (0, 99)");
        assertRefused(call(INCREMENTAL), "1 with batch from 0 to 0");
    }

    @Test
    void remembersRowsAlikeInEverySessionAndRefusesATypeThatWouldMakeThemLookNew() {
        String rows = "SELECT CAST(id AS decimal(38, 18)) AS n, CAST(id AS %s) AS k FROM range(9)";
        sql("SET spark.kiln.load.maxCursorRows = 5");
        source(rows.formatted("int"));
        createOnView("(n decimal(38, 18), k decimal(30, 2))", "cursorColumn = 'n'");
        sql("SET spark.sql.ansi.enabled = false");
        load();
        sql("SET spark.sql.ansi.enabled = true");
        source(rows.formatted("decimal(20, 0)"));
        assertThat(load(INCREMENTAL)).isEqualTo("no_change|0|0");
        source(rows.formatted("decimal(22, 2)"));
        assertRefused(call(INCREMENTAL), "k was decimal(20,0)", "full load");
    }

    @Test
    void whereTransactionsAreUnknownMoreRowsAreReadBackForAnHour() {
        Dataset<Row> rows = spark.range(100_010).toDF();
        CursorColumn column = CursorColumn.in(rows.schema(), "id", Optional.empty());
        try (Spools spools = new Spools()) {
            Cursor cursor = new Cursor(
                    rows, true, column, new RowIdentity(List.of("id"), List.of(), false, Updates.UNKNOWN), spools);
            Mark mark = Mark.START;
            List<String> floors = new ArrayList<>();
            for (int minutes : List.of(0, 59, 61)) {
                CommitHorizon horizon = new CommitHorizon.Unknown(Instant.EPOCH.plus(Duration.ofMinutes(minutes)));
                Mark end = cursor.after(mark, horizon, OptionalLong.empty()).end();
                mark = Mark.parse(end.summary(column), end.entries(), end.archive(), column);
                floors.add(mark.summary(column).at("/window/from").asText("none"));
            }
            assertThat(floors).containsExactly("9", "9", "90009");
        }
    }

    @Test
    void aWrongCursorIsRefused() {
        source("SELECT 1 AS n, 'a' AS s");
        String create = "CREATE TABLE t TBLPROPERTIES (source = 'src', ";
        assertRefused(create + "cursorColumn = 'm')", "Did you mean n?");
        assertRefused(create + "cursorColumn = 's')", "s is string");
        assertRefused(create + "cursorLookback = '5')", "needs a cursorColumn");
        assertRefused(
                create + "cursorColumn = 'n', cursorLookback = '1 hour', mergeMode = 'replacing', orderByKey = 'n')",
                "a whole number");
        assertRefused(
                "CREATE TABLE t (n int) TBLPROPERTIES (source = '/in', cursorColumn = 'n', sourceFormat = 'csv')",
                "for a source that is a table");
        assertRefused(create + "scheduledLoad = 'incremental')", "needs a cursorColumn");
    }
}

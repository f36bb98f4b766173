package dev.kiln.it.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.catalog.TableTarget;
import dev.kiln.loader.load.FileImport;
import dev.kiln.loader.load.Load;
import dev.kiln.loader.load.LoadListener;
import dev.kiln.loader.load.LoadSpec;
import dev.kiln.sources.SourceSpec;
import dev.kiln.sources.region.Selection;
import dev.kiln.table.definition.TableDefinition;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The statements about views, and what those about tables do with one. */
final class ViewStatementsTest extends ViewFixture {
    private static final String TOTALS = "SELECT k, sum(amt) AS total FROM t GROUP BY k";

    @BeforeEach
    void createSource() {
        sql("CREATE TABLE t (k int, usr string, amt int)", "INSERT INTO t VALUES (1, 'a', 10), (2, 'b', 5)");
    }

    @Test
    void explainCreatesNothingAndSaysWhatRefreshesThenDo() {
        sql(
                "CREATE TABLE r (id int NOT NULL, region string) TBLPROPERTIES (orderByKey = 'id', mergeMode = 'replacing')",
                "CREATE TABLE u (id int, region string)",
                "CREATE MATERIALIZED VIEW below AS " + TOTALS);
        List<String> queries = List.of(
                "SELECT sum(amt) AS total FROM t",
                "SELECT k, median(amt) AS middle FROM t GROUP BY k",
                "SELECT k, total FROM below",
                "SELECT region, sum(amt) AS total FROM t LEFT JOIN u ON k = id GROUP BY region",
                "SELECT region FROM r");
        Map<String, String> forecasts = new TreeMap<>();
        int directories = catalog().warehouse().tableDirectories().size();
        for (int index = 0; index < queries.size(); index++) {
            for (Row row : spark.sql("EXPLAIN CREATE MATERIALIZED VIEW v AS " + queries.get(index))
                    .collectAsList()) {
                String source =
                        row.getString(0).substring(database.length() + 1).replace("below", "t");
                forecasts.put(
                        source + " " + row.getString(1) + " v" + index, row.getString(2) + "|" + row.getString(3));
            }
        }
        assertThat(catalog().warehouse().tableDirectories()).hasSize(directories);
        assertThat(forecasts).hasSize(12).containsEntry("t append v0", "incremental|rows were only added");
        IntStream.range(0, queries.size())
                .forEach(index -> sql("CREATE MATERIALIZED VIEW v" + index + " AS " + queries.get(index)));
        for (String source : List.of("t", "u", "r")) {
            for (String change : List.of("append", "delete")) {
                boolean first = source.equals("t");
                sql(
                        change.equals("append")
                                ? "INSERT INTO " + source + " VALUES " + (first ? "(3, 'c', 1)" : "(1, 'north')")
                                : "DELETE FROM " + source + (first ? " WHERE k = 3" : " WHERE id = 1"));
                forecasts.forEach((key, forecast) -> {
                    if (key.startsWith(source + " " + change)) {
                        assertThat(status(key.substring(key.length() - 2), "last_refresh_mode, last_refresh_reason"))
                                .as(key)
                                .isEqualTo(forecast);
                    }
                });
            }
        }
    }

    @Test
    void showListsTheViewsOfADatabase() {
        sql(
                "CREATE MATERIALIZED VIEW Daily AS " + TOTALS,
                "CREATE MATERIALIZED VIEW later REFRESH MANUAL AS " + TOTALS + " WITH NO DATA");
        String daily = database + "|Daily|true|ON COMMIT";
        assertThat(rows("SHOW MATERIALIZED VIEWS")).containsExactly(daily, database + "|later|false|MANUAL");
        assertThat(rows("SHOW TABLES")).hasSize(3);
        sql("USE default.default");
        assertThat(rows("show materialized views in " + database + " like 'da*|x';"))
                .containsExactly(daily);
        assertThat(rows("SHOW MATERIALIZED VIEWS FROM " + CATALOG + "." + database + " 'daily'"))
                .containsExactly(daily);
        assertRefused("SHOW MATERIALIZED VIEWS IN nowhere", "nowhere", "no such database");
        assertRefused("SHOW MATERIALIZED VIEWS LIKE daily", "a pattern in quotes");
    }

    @Test
    void aViewIsDescribedByItsVisibleColumnsAndItsDefinition() {
        sql(
                "CREATE MATERIALIZED VIEW v COMMENT 'it\\'s' PARTITIONED BY (k) CLUSTERED BY (k) INTO 2 BUCKETS TBLPROPERTIES (retainHours = 3) REFRESH EVERY 2 HOURS AS "
                        + TOTALS + ", usr");
        assertThat(rows("DESCRIBE v"))
                .startsWith("k|int|NULL", "total|bigint|NULL")
                .noneMatch(line -> line.contains("_sum"));
        assertThat(rows("SHOW TBLPROPERTIES v"))
                .contains("view.query|" + TOTALS + ", usr", "view.refresh|EVERY 7200 SECONDS")
                .noneMatch(line -> line.contains("kiln.view"));
        String statement = row("SHOW CREATE TABLE v");
        assertThat(statement).startsWith("CREATE MATERIALIZED VIEW").doesNotContain("_key");
        TableDefinition before = table("v").definition();
        sql("DROP MATERIALIZED VIEW v", statement);
        assertThat(table("v").definition()).isEqualTo(before);
    }

    @Test
    void aViewHasVersionsAndCanBeCachedRenamedAndDropped() {
        sql("CREATE MATERIALIZED VIEW v AS " + TOTALS, "CACHE TABLE v");
        assertThat(row("EXPLAIN SELECT * FROM v")).contains("InMemoryRelation");
        sql("UNCACHE TABLE v");
        assertThat(spark.catalog().isCached("v")).isFalse();
        sql("CACHE TABLE v");
        sql("INSERT INTO t VALUES (1, 'a', 1)");
        assertThat(rows("SELECT * FROM v ORDER BY k")).containsExactly("1|11", "2|5");
        assertThat(rows("SELECT * FROM v VERSION AS OF 0 ORDER BY k")).containsExactly("1|10", "2|5");
        assertThat(rows("SELECT operation, parameters.mode FROM `v$history` ORDER BY version"))
                .containsExactly("CREATE MATERIALIZED VIEW|NULL", "REFRESH|incremental");
        spark.catalog().clearCache();
        sql(
                "CREATE MATERIALIZED VIEW above AS SELECT sum(total) AS total FROM v",
                "ALTER TABLE v RENAME TO w",
                "ALTER TABLE w SET TBLPROPERTIES (retainHours = 1, bloomfilterIndexKey = 'k', 'team.name' = 'x')",
                "COMMENT ON TABLE w IS 'totals'",
                "INSERT INTO t VALUES (1, 'a', 1)");
        assertThat(row("SELECT * FROM above")).isEqualTo("17");
        assertRefused("DROP TABLE w", database + ".above");
        assertRefused("DROP MATERIALIZED VIEW w", database + ".above", "CASCADE");
        assertRefused("DROP MATERIALIZED VIEW t", "it is a table");
        sql("DROP TABLE above", "DROP MATERIALIZED VIEW IF EXISTS above", "DROP MATERIALIZED VIEW w", "DROP TABLE t");
    }

    @Test
    void aDatabaseGoesWithItsViewsUnlessOneElsewhereReadsIt() {
        String other = database + "_other";
        sql(
                "CREATE MATERIALIZED VIEW v AS " + TOTALS,
                "CREATE NAMESPACE " + other,
                "CREATE MATERIALIZED VIEW " + other + ".above AS SELECT k FROM v");
        assertRefused("DROP NAMESPACE " + database + " CASCADE", other + ".above");
        assertThat(rows("SELECT * FROM v")).hasSize(2);
        sql("DROP NAMESPACE " + other + " CASCADE", "DROP NAMESPACE " + database + " CASCADE");
        assertThat(rows("SELECT name FROM system.views WHERE project || '.' || database IN ('" + database + "', '"
                        + other + "')"))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {TOTALS, "SELECT k, amt AS total FROM t"})
    void everyWriteIsRefused(String query, @TempDir Path files) {
        sql("CREATE MATERIALIZED VIEW v PARTITIONED BY (k) AS " + query);
        for (String statement : List.of(
                "INSERT INTO v VALUES (1, 1)",
                "INSERT OVERWRITE v VALUES (1, 1)",
                "INSERT OVERWRITE v PARTITION (k = 1) VALUES (1)",
                "DELETE FROM v",
                "DELETE FROM v WHERE k = 1",
                "UPDATE v SET total = 0",
                "MERGE INTO v USING t ON v.k = t.k WHEN MATCHED THEN DELETE",
                "MERGE INTO v USING t ON v.k = t.k WHEN NOT MATCHED THEN INSERT (k, total) VALUES (1, 1)",
                "TRUNCATE TABLE v",
                "REPLACE TABLE v (k int)",
                "CREATE OR REPLACE TABLE v AS SELECT raise_error('ran') IS NULL AS k",
                "CALL system.load('v')",
                "CALL system.drop_partitions('v', array('1'))",
                "CALL system.restore('v', 0)",
                "ALTER TABLE v ADD COLUMN more int",
                "ALTER TABLE v DROP COLUMN total",
                "ALTER TABLE v RENAME COLUMN total TO other",
                "ALTER TABLE v ALTER COLUMN total COMMENT 'x'")) {
            assertRefused(statement, database + ".v: it is a materialized view");
        }
        spark.table("v").write().mode("overwrite").parquet(files.toString());
        FileImport from = new FileImport(
                SourceSpec.in(Map.of("source", files.toString(), "sourceFormat", "parquet"))
                        .orElseThrow(),
                FileImport.ExistingRows.KEEP,
                new StructType(),
                List.of(),
                Optional.empty());
        LoadSpec request = new LoadSpec(
                TableTarget.of(spark, "v"),
                new Selection.Everything(),
                Optional.of(from),
                Optional.empty(),
                false,
                false);
        assertThatThrownBy(() -> Load.run(spark, request, LoadListener.LOGGING))
                .hasMessageContaining("it is a materialized view");
        for (String statement : List.of(
                "ALTER TABLE v SET TBLPROPERTIES ('kiln.view' = '{}')",
                "ALTER TABLE v UNSET TBLPROPERTIES IF EXISTS ('kiln.view')",
                "ALTER TABLE t SET TBLPROPERTIES ('kiln.view' = '{}')",
                "CREATE TABLE x (k int) TBLPROPERTIES ('kiln.view' = '{}')",
                "REPLACE TABLE t (k int) TBLPROPERTIES ('kiln.view' = '{}')",
                "CREATE MATERIALIZED VIEW x TBLPROPERTIES ('kiln.view' = '{}') AS " + query)) {
            assertRefused(statement, "Cannot set the property kiln.view");
        }
        for (String property : List.of("orderByKey", "freezeAfter", "view.query")) {
            assertRefused(
                    "ALTER TABLE v SET TBLPROPERTIES ('" + property + "' = 'k')",
                    property,
                    "CREATE OR REPLACE MATERIALIZED VIEW");
        }
        assertRefused("ALTER TABLE v SET TBLPROPERTIES (ttl = 'k + 1 day')", "not for a materialized view");
        assertThat(table("v").snapshot().version()).isZero();
    }

    @Test
    void aFailedCreateSaysWhyAndLeavesNothing() {
        sql("CREATE MATERIALIZED VIEW below AS " + TOTALS, "CREATE TEMPORARY VIEW passing AS SELECT 1 AS k");
        int directories = catalog().warehouse().tableDirectories().size();
        List<List<String>> mistakes = List.of(
                List.of("AS SELECT k FROM t WHERE GROUP BY", "Its query cannot be read"),
                List.of("AS SELECT amount FROM t", "Its query is not valid", "`amt`"),
                List.of("AS SELECT usr, sum(amt) FROM t GROUP BY k", "Its query is not valid", "usr"),
                List.of("AS SELECT k, amt AS K FROM t", "two columns named K"),
                List.of("PARTITIONED (k) AS " + TOTALS, "clauses after"),
                List.of(
                        "PARTITIONED BY (total) AS " + TOTALS,
                        "not one of the view's grouping keys",
                        "Choose among k."),
                List.of("TBLPROPERTIES (orderByKey = 'sum_2') AS " + TOTALS, "does not have", "Choose among k."),
                List.of("TBLPROPERTIES (orderByKey = '_sum_2') AS " + TOTALS, "does not have"),
                List.of("CLUSTERED BY (total) INTO 2 BUCKETS AS " + TOTALS, "CLUSTERED BY", "grouping keys"),
                List.of(
                        "TBLPROPERTIES (freezeAfter = 'last + 1 day') AS SELECT max(date(usr)) AS last FROM t",
                        "freezeAfter",
                        "grouping keys"),
                List.of("TBLPROPERTIES (orderBykey = 'k') AS " + TOTALS, "Did you mean orderByKey"),
                List.of("REFRESH EVERY 0 SECONDS AS " + TOTALS, "cannot be refreshed every"),
                List.of("AS SELECT k, rand() AS r FROM t", "determin", "rand"),
                List.of("AS SELECT k FROM t WHERE date(usr) < current_date", "determin", "current_date"),
                List.of("AS SELECT k, now() AS at FROM t", "determin"),
                List.of("AS SELECT k, unix_timestamp() AS at FROM t", "determin"),
                List.of("AS SELECT k, current_user() AS who FROM t", "determin"),
                List.of("AS SELECT k, current_database() AS db FROM t", "determin"),
                List.of("AS SELECT k, current_timezone() AS zone FROM t", "determin"),
                List.of("AS SELECT k, input_file_name() AS file FROM t", "determin"),
                List.of("AS SELECT k, date'today' AS day FROM t", "determin"),
                List.of("AS SELECT k FROM t WHERE k IN (SELECT k FROM t WHERE uuid() > usr)", "determin", "uuid"),
                List.of("AS SELECT k FROM t LIMIT 1", "determin"),
                List.of("AS SELECT first(k) AS k FROM t", "determin"),
                List.of("AS SELECT k FROM passing", "passing", "not an internal table"),
                List.of("AS SELECT k FROM spark_catalog.default.t", "not an internal table"),
                List.of("AS SELECT k FROM missing", "missing", "no table"),
                List.of("AS SELECT rows FROM `t$parts`", "t$parts"),
                List.of("AS SELECT 1 AS k", "reads no internal table"),
                List.of("AS SELECT k FROM t VERSION AS OF 1", "AS OF"),
                List.of("AS SELECT merge_state(amt) AS m FROM t", "merge_state", "not a materialized view"),
                List.of("AS SELECT merge_state(k) AS m FROM below", "merge_state", "aggregates alone"),
                List.of("AS SELECT merge_state(total + 1) AS m FROM below", "merge_state", "plain column"),
                List.of("AS SELECT merge_state(total, k) AS m FROM below", "merge_state", "2 arguments"),
                List.of("AS SELECT k, assert_true(k < 2, 'too large') IS NULL AS fits FROM t", "too large"));
        org.assertj.core.api.SoftAssertions.assertSoftly(softly -> mistakes.forEach(
                mistake -> softly.assertThatThrownBy(() -> sql("CREATE MATERIALIZED VIEW v " + mistake.get(0)))
                        .as(mistake.get(0))
                        .hasMessageContainingAll(
                                mistake.subList(1, mistake.size()).toArray(String[]::new))));
        awaitNoTask();
        assertThat(catalog().warehouse().tableDirectories()).hasSize(directories);
        assertRefused("CREATE MATERIALIZED VIEW t AS " + TOTALS, "already exists");
        sql(
                "CREATE MATERIALIZED VIEW v AS SELECT k, sum(amt) FROM t GROUP BY k",
                "CREATE MATERIALIZED VIEW IF NOT EXISTS v AS SELECT 1");
        assertThat(row("SELECT `sum(amt)` FROM v WHERE k = 1")).isEqualTo("10");
        sql("DROP MATERIALIZED VIEW v", "DROP MATERIALIZED VIEW below", "DROP TABLE t");
    }

    @Test
    void aViewFollowsRenamesOfItsSourceAndOfItsColumns() {
        sql(
                "CREATE MATERIALIZED VIEW v AS " + TOTALS,
                "CREATE MATERIALIZED VIEW star AS SELECT * FROM t",
                "ALTER TABLE t RENAME TO events",
                "CREATE TABLE t (k int, amt int)",
                "INSERT INTO t VALUES (1, 1000)",
                "ALTER TABLE events RENAME COLUMN amt TO amount",
                "ALTER TABLE events ADD COLUMN amt int FIRST",
                "INSERT INTO events VALUES (500, 1, 'c', 1)");
        assertThat(status("v", "last_refresh_mode, sources")).isEqualTo("incremental|[" + database + ".events]");
        sql("DELETE FROM events WHERE k = 2", "CALL system.check('v')");
        assertThat(rows("SELECT * FROM v")).containsExactly("1|11");
        assertThat(rows("SELECT k, usr, amt FROM star ORDER BY amt")).containsExactly("1|c|1", "1|a|10");
    }

    @Test
    void aChangeThatWouldBreakAViewIsRefusedNamingIt() {
        sql(
                "ALTER TABLE t ADD COLUMN tip int",
                "CREATE MATERIALIZED VIEW v AS SELECT k, count(tip) AS tips FROM t WHERE amt > 0 GROUP BY k");
        for (String statement : List.of(
                "DROP TABLE t",
                "ALTER TABLE t DROP COLUMN amt",
                "CALL system.restore('t', 1)",
                "REPLACE TABLE t (k int, amt int)",
                "CREATE OR REPLACE TABLE t AS SELECT k, string(amt) AS amt, tip FROM t")) {
            assertRefused(statement, database + ".v");
        }
        sql("ALTER TABLE t DROP COLUMN usr", "CREATE OR REPLACE TABLE t AS SELECT 7 AS k, 1 AS tip, 1 AS amt");
        assertThat(row("SELECT * FROM v")).isEqualTo("7|1");
        sql("CALL system.restore('t', 2)");
        assertThat(rows("SELECT * FROM v ORDER BY k")).containsExactly("1|0", "2|0");
    }

    @Test
    void aNameOfTwoPartsIsInTheCurrentProject() {
        String db = database.replace("default.", "");
        String project = "other_" + db;
        sql(
                "CREATE TABLE twin AS SELECT 1 AS n",
                "CREATE NAMESPACE " + project,
                "CREATE NAMESPACE " + project + "." + db,
                "USE " + project + "." + db,
                "CREATE TABLE twin AS SELECT 2 AS n",
                "CREATE MATERIALIZED VIEW v AS SELECT sum(n) AS total FROM " + db + ".twin");
        assertThat(row("SELECT total FROM v")).isEqualTo("2");
        sql("DROP NAMESPACE " + project + " CASCADE");
    }
}

package dev.kiln.it.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.KilnSpark;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.metadata.job.JobOutcome;
import dev.kiln.metadata.job.JobSpec;
import dev.kiln.metadata.store.JobRun;
import dev.kiln.table.job.Job;
import dev.kiln.table.store.PinnedTable;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A materialized view follows the names in its query. */
class SwapTest extends KilnSpark {
    private static final String TOTALS = "SELECT shop, sum(n) AS total FROM orders GROUP BY shop";

    @BeforeEach
    void createTables() {
        sql(
                "CREATE TABLE orders AS SELECT id % 2 AS shop, id AS n FROM range(4)",
                "CREATE TABLE next AS SELECT 100L AS n, 'more' AS extra, 7L AS shop",
                "CREATE MATERIALIZED VIEW totals AS " + TOTALS,
                "CREATE MATERIALIZED VIEW overall AS SELECT sum(total) AS total FROM totals",
                "SET spark.kiln.rewrite.enabled = false");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE orders SWAP WITH next; DROP TABLE next",
                "ALTER TABLE orders RENAME TO backup; ALTER TABLE next RENAME TO orders; DROP TABLE backup"
            })
    void viewsGoOverToTheTableThatTakesTheName(String statements) {
        sql(
                "CREATE MATERIALIZED VIEW by_hand REFRESH MANUAL AS " + TOTALS,
                "CREATE MATERIALIZED VIEW unfilled AS " + TOTALS + " WITH NO DATA");
        sql(statements.split(";", -1));
        assertThat(rows("SELECT * FROM by_hand")).containsExactly("7|100");
        sql("INSERT INTO orders VALUES (5, '', 7)", "REFRESH MATERIALIZED VIEW unfilled");
        assertThat(rows("SELECT * FROM totals")).isEqualTo(rows(TOTALS)).isEqualTo(rows("TABLE unfilled"));
        assertThat(row("TABLE overall")).isEqualTo("105");
    }

    @Test
    void viewsOfBothTablesChangePlacesAndKeepTheirNamesForColumns() {
        sql("ALTER TABLE orders RENAME COLUMN n TO amount", "ALTER TABLE next RENAME COLUMN n TO amount");
        sql("CREATE MATERIALIZED VIEW apart AS SELECT max(o.amount) - max(x.amount) AS d FROM orders o, next x");
        sql("ALTER TABLE orders SWAP WITH next");
        assertThat(row("SELECT * FROM totals, apart")).isEqualTo("7|100|97");
        sql("ALTER TABLE next SWAP WITH orders");
        assertThat(row("SELECT * FROM overall, apart")).isEqualTo("6|-97");
    }

    @Test
    void aSwapThatWasCutShortLeavesStaleViewsThatTheNextReadMends() {
        catalog()
                .warehouse()
                .metastore()
                .tables()
                .swap(table("orders").name(), table("next").name());
        assertThat(rows("SHOW MATERIALIZED VIEWS")).allMatch(view -> view.contains("|false|"));
        assertRefused("DROP TABLE orders", "totals");
        assertRefused("CALL system.rebuild('totals')", "REFRESH MATERIALIZED VIEW");
        assertThat(row("TABLE overall")).isEqualTo("100");
        assertThat(rows("SHOW MATERIALIZED VIEWS")).allMatch(view -> view.contains("|true|"));
    }

    @Test
    void aPausedRebuildOverTheOldTableIsGivenUp() {
        assertThat(row("CALL system.rebuild(table => 'totals', batch_rows => 1, max_batches => 1)"))
                .contains("paused");
        sql("ALTER TABLE orders SWAP WITH next", "CALL system.rebuild('totals')");
        assertThat(row("TABLE totals")).isEqualTo("7|100");
    }

    @Test
    void aViewThatCannotFollowStopsASwapAndStaysBehindARename() {
        sql("CREATE TABLE narrow AS SELECT 1L AS shop");
        assertRefused(
                "ALTER TABLE orders SWAP WITH narrow", "totals could not follow", "column n", "Nothing was changed");
        assertRefused("ALTER TABLE orders SWAP WITH totals", "could not follow");
        assertRefused("ALTER TABLE orders SWAP WITH orders", "itself");
        assertRefused("ALTER TABLE orders SWAP WITH nothing", "does not exist");
        assertRefused("ALTER TABLE orders SWAP next", "SWAP WITH");
        sql("ALTER TABLE totals SET TBLPROPERTIES (allowFullRefresh = false)");
        assertRefused("ALTER TABLE orders SWAP WITH next", "allowFullRefresh");
        sql(
                "ALTER TABLE orders RENAME TO archive",
                "ALTER TABLE next RENAME TO orders",
                "INSERT INTO archive VALUES (0, 1)");
        assertThat(row("TABLE overall")).isEqualTo("7");
    }

    @Test
    void aViewStaysWithATableThatWasOnlyRenamed() {
        sql(
                "ALTER TABLE orders RENAME TO archive",
                "CREATE MATERIALIZED VIEW of_archive AS SELECT count(*) AS n FROM archive");
        sql("CREATE TABLE orders AS SELECT 1L AS shop, 1L AS n");
        assertThat(row("TABLE overall")).isEqualTo("6");
        sql("DROP TABLE orders", "ALTER TABLE next RENAME TO orders");
        assertThat(row("SELECT * FROM overall, of_archive")).isEqualTo("100|4");
    }

    @Test
    void aReaderAlwaysFindsBothNamesAndAViewOfOneOfTheTables() throws Exception {
        SparkSession reader = newSession();
        AtomicBoolean isDone = new AtomicBoolean();
        CompletableFuture<Set<String>> seen = CompletableFuture.supplyAsync(() -> {
            Set<String> answers = new HashSet<>();
            do {
                answers.addAll(rows(reader.sql("SELECT sum(total) FROM totals UNION ALL SELECT sum(n) FROM orders")));
            } while (!isDone.get());
            return answers;
        });
        for (int round = 0; round < 4; round++) {
            sql("ALTER TABLE orders SWAP WITH next");
        }
        isDone.set(true);
        assertThat(seen.get()).isSubsetOf("6", "100");
        assertThat(row("TABLE overall")).isEqualTo("6");
    }

    @Test
    void aSwapDoesNotStopARebuildThatIsAboutToStartOrHasSwapped() {
        PinnedTable view = table("totals");
        JobSpec spec =
                Job.spec(spark, JobKind.REBUILD, view.name(), view.stored().id(), Optional.empty());
        JobRun run = view.stored().metastore().jobs().start(spec);
        view.stored()
                .metastore()
                .tables()
                .swap(table("orders").name(), table("next").name());
        assertThat(run.finish(JobOutcome.DONE)).isTrue();
        assertThat(row("TABLE overall")).isEqualTo("100");
    }
}

package dev.kiln.it.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.KilnExtensions;
import dev.kiln.catalog.InternalCatalog;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.it.KilnSpark;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;

/** The process of {@link FullDiskTest}. One small disk has the warehouse with its metastore, and another {@code spark.local.dir}. */
final class FullDiskRun {
    private static final String CATALOG = "spark.sql.catalog.kiln";
    private static final String NOISE = " SELECT id, sha2(string(id), 256) AS s FROM range(0, 60000, 1, 1)";

    private final SmallDisk data;
    private final SmallDisk scratch;
    private final SparkSession base;
    private SparkSession spark;
    private int fillers;
    private int inserted = 2;

    private FullDiskRun(Path directory) {
        data = new SmallDisk(directory.resolve("data"));
        scratch = new SmallDisk(directory.resolve("scratch"));
        base = SparkSession.builder()
                .master("local[1]")
                .config("spark.ui.enabled", false)
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.local.dir", scratch.root().toString())
                .config("spark.sql.shuffle.partitions", 1)
                .config("spark.sql.codegen.wholeStage", false)
                .config("spark.sql.extensions", KilnExtensions.class.getName())
                .config("spark.sql.defaultCatalog", "kiln")
                .config(CATALOG, InternalCatalog.class.getName())
                .config(CATALOG + ".warehouse", data.root().resolve("warehouse").toString())
                .getOrCreate();
        spark = base.newSession();
    }

    /** Takes the directory with both disks, and the KiB to leave free in each round, with commas between. */
    public static void main(String[] arguments) {
        try {
            FullDiskRun run = new FullDiskRun(Path.of(arguments[0]));
            run.startTheEngineWithNoRoom();
            run.createTables();
            run.holdRowsWithNoRoom();
            for (String kib : arguments[1].split(",", -1)) {
                run.workOn(run.data, Long.parseLong(kib) << 10);
                run.workOn(run.scratch, Long.parseLong(kib) << 10);
            }
            List<String> ids = run.sql("SELECT id FROM t");
            run.vacuumOnAFullDisk(false);
            run.dropOnAFullDisk("TABLE big");
            run.dropOnAFullDisk("MATERIALIZED VIEW total");
            run.vacuumOnAFullDisk(true);
            run.assertRows("t", ids);
            System.exit(0);
        } catch (Throwable failure) {
            System.out.println(ExceptionUtils.getStackTrace(failure));
            System.exit(1);
        }
    }

    private void startTheEngineWithNoRoom() throws IOException {
        sql("CREATE TABLE t (id int)");
        for (long kib : List.of(0, 4, 8, 12, 16)) {
            scratch.fill(kib << 10);
            assertThat(succeeds("INSERT INTO t VALUES (-1)")).isFalse();
        }
        scratch.empty();
    }

    private void createTables() {
        sql("CREATE TABLE copy (id int) USING parquet TBLPROPERTIES (source = 'kiln.default.default.t')");
        sql("INSERT INTO t VALUES (0)");
        sql("CREATE MATERIALIZED VIEW total REFRESH MANUAL AS SELECT count(*) AS n FROM t");
    }

    private void holdRowsWithNoRoom() throws IOException {
        sql("CREATE TABLE big AS SELECT id, sha2(string(id), 256) AS s FROM range(0, 200000, 1, 1)");
        scratch.fill(1 << 20);
        assertThatThrownBy(() -> sql("SELECT max(soundex(s)) FROM (SELECT s FROM big GROUP BY s HAVING count(*) = 1)"))
                .hasMessageContaining("no room for the statement's intermediate rows");
        scratch.empty();
        sql("DROP TABLE big");
        sql("CALL system.vacuum(retain_hours => 0)");
    }

    /** Each statement succeeds or says that there is no room. What it acknowledged is there, then and later, and no more. */
    private void workOn(SmallDisk disk, long free) throws IOException {
        sql("INSERT INTO t VALUES (" + inserted++ + ")");
        List<String> ids = new ArrayList<>(sql("SELECT id FROM t"));
        List<String> copied = sql("SELECT id FROM copy");
        List<String> total = sql("SELECT n FROM total");

        disk.fill(free);
        if (succeeds("INSERT INTO t VALUES (" + inserted + ")")) {
            assertThat(free).as("the room in which an insert succeeded").isPositive();
            ids.add("" + inserted++);
        }
        copied = succeeds("CALL system.load(table => 'copy')") ? ids : copied;
        total = succeeds("REFRESH MATERIALIZED VIEW total") ? List.of("" + ids.size()) : total;
        succeeds("CALL system.optimize(table => 't', full => true)");
        succeeds("CALL system.rebuild(table => 't')");
        succeeds("CALL system.check(table => 't')");
        if (disk.equals(scratch)) {
            assertThat(sql("CALL system.vacuum()")).allMatch(row -> row.endsWith("|NULL"));
        }
        Map<String, List<String>> expected = Map.of("t", ids, "copy", copied, "total", total);
        expected.forEach((table, rows) -> {
            // Reading needs scratch space, but none in the warehouse.
            if (disk.equals(data) || succeeds("SELECT * FROM " + table)) {
                assertRows(table, rows);
            }
        });

        disk.empty();
        expected.forEach(this::assertRows);
        sql("CALL system.check(table => 't')");
    }

    private void dropOnAFullDisk(String what) throws IOException {
        sql("CREATE OR REPLACE TABLE big AS" + NOISE);
        sql("TRUNCATE TABLE big");
        data.fill(0);
        exhaustTheMetastore();
        sql("DROP " + what);
        assertVacuumMakesRoom();
    }

    private void vacuumOnAFullDisk(boolean asNewProcess) throws IOException {
        sql("CREATE OR REPLACE TABLE big AS" + NOISE);
        sql("TRUNCATE TABLE big");
        if (asNewProcess) {
            reopenLater();
        }
        data.fill(0);
        if (!asNewProcess) {
            exhaustTheMetastore();
        }
        assertVacuumMakesRoom();
    }

    private void assertVacuumMakesRoom() throws IOException {
        assertThat(sql("CALL system.vacuum(retain_hours => 0)")).allMatch(row -> row.endsWith("|NULL"));

        assertThat(data.root().resolve("warehouse/vacuum.reserve")).isNotEmptyFile();
        assertThat(data.free()).isGreaterThan(500_000);
        data.empty();
    }

    /** SQLite can go on for a while within the room that its write-ahead log already has. */
    private void exhaustTheMetastore() {
        while (succeeds("CREATE NAMESPACE default.filler" + fillers)) {
            assertThat(++fillers).isLessThan(2000);
        }
    }

    /** The next statement opens the warehouse as a new process would, with no write-ahead log and no shared memory. */
    private void reopenLater() {
        ((InternalCatalog) spark.sessionState().catalogManager().catalog("kiln"))
                .warehouse()
                .close();
        spark = base.newSession();
        spark.conf().set(CATALOG + ".metastore.busy_timeout", 60_000);
    }

    private boolean succeeds(String statement) {
        try {
            sql(statement);
            return true;
        } catch (Exception e) {
            Optional<KilnException> ours = KilnException.causing(e);
            String trace = ExceptionUtils.getStackTrace(e);
            if (ours.isPresent()) {
                assertThat(ours.get().kind()).as(trace).isIn(ErrorKind.FAILED, ErrorKind.CONFLICT);
                assertThat(ours.get()).as(trace).hasMessageContaining("room");
            } else {
                assertThat(trace).contains("No space left on device", "org.apache.spark.shuffle.");
            }
            return false;
        }
    }

    private void assertRows(String table, List<String> rows) {
        assertThat(sql("SELECT * FROM " + table)).as(table).containsExactlyInAnyOrderElementsOf(rows);
    }

    private List<String> sql(String statement) {
        return KilnSpark.rows(spark.sql(statement));
    }
}

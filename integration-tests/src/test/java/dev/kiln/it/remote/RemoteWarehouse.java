package dev.kiln.it.remote;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.KilnSpark;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.TableFiles;
import dev.kiln.table.store.Warehouse;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.apache.hadoop.fs.FileSystem;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a warehouse must do on any file system. Its settings are only in the session, so tasks must get them from there. */
abstract class RemoteWarehouse extends KilnSpark {
    static final String ROWS =
            "SELECT id, concat('é ', id % 2) AS p, nullif(id % 7, 0) AS v, array(id) AS a FROM range(100)";

    @TempDir
    Path directory;

    String warehouse;

    abstract String newDirectory();

    abstract Map<String, String> hadoopSettings();

    @BeforeEach
    void useRemoteWarehouse() {
        warehouse = newDirectory() + "/a b";
        spark = shared().newSession();
        hadoopSettings().forEach(spark.conf()::set);
        spark.conf().set("spark.sql.catalog." + CATALOG + ".warehouse", warehouse);
        spark.conf().set("spark.sql.catalog." + CATALOG + ".metastore.url", metastore());
        SparkSession.setActiveSession(spark);
        database = "default.default";
    }

    @AfterEach
    void closeWarehouse() {
        closeOwnWarehouse();
    }

    @Test
    void keepsATableThroughItsWholeLife() throws IOException {
        sql(
                "CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES (orderByKey = 'id') AS " + ROWS,
                "CREATE MATERIALIZED VIEW totals AS SELECT p, sum(v) AS total FROM t GROUP BY p",
                "INSERT INTO t " + ROWS,
                "DELETE FROM t WHERE id < 10",
                "UPDATE t SET v = -1 WHERE id = 50");
        String expected = "(SELECT id, p, if(id = 50, -1, v) AS v, a FROM (" + ROWS
                + ") CROSS JOIN (VALUES 1, 2) WHERE id >= 10)";
        assertThat(rows("SELECT * FROM t")).containsExactlyInAnyOrderElementsOf(rows("SELECT * FROM " + expected));
        assertThat(rows("SELECT * FROM totals"))
                .containsExactlyInAnyOrderElementsOf(rows("SELECT p, sum(v) FROM " + expected + " GROUP BY p"));

        sql("CALL system.optimize('t', true)", "CALL system.restore('t', 0)");
        while (table("t").snapshot().version() < 11) {
            sql("ALTER TABLE t SET TBLPROPERTIES ('my.version' = '"
                    + table("t").snapshot().version() + "')");
        }
        sql("CALL system.vacuum('t', 0)", "CALL system.check('t')");

        PinnedTable table = table("t");
        Location root = table.stored().root();
        TableFiles files = TableFiles.list(root);
        assertThat(files.parts())
                .map(TableFiles.ListedPart::path)
                .containsExactlyInAnyOrderElementsOf(Part.paths(table.snapshot().parts()));
        assertThat(files.parts().get(0).files())
                .map(file -> file.location().name())
                .containsExactlyInAnyOrder("part_data.gluten", "part_meta.gluten", "metadata.gluten");
        assertThat(files.log())
                .map(entry -> entry.file().location().name())
                .contains("00000000000000000010.checkpoint.parquet")
                .doesNotContain("00000000000000000009.json");
        assertThat(root.qualified()).startsWith(warehouse + "/tables/");
        try (Warehouse fresh = Warehouse.open(warehouse, metastore(), Map.of())) {
            assertThat(fresh.table(table.stored().id()).newest().agreesWith(table.snapshot()))
                    .isTrue();
        }
        assertThat(rows("SELECT * FROM t")).containsExactlyInAnyOrderElementsOf(rows(ROWS));

        sql("DROP MATERIALIZED VIEW totals", "DROP TABLE t", "CALL system.vacuum(retain_hours => 0)");
        assertThat(root.parent().list()).isEmpty();
    }

    @Test
    void readsLargePartsFromBeforeAChangeOfColumns() {
        sql(
                "CREATE TABLE t TBLPROPERTIES (orderByKey = 's.k, id', tokenIndexKey = 'line') AS SELECT int(id) AS id, named_struct('k', id % 3, 'a', 1) AS s,"
                        + " concat(repeat('x', 100), ' word', id % 1000) AS line FROM range(0, 120000, 1, 1)",
                "ALTER TABLE t ALTER COLUMN id TYPE bigint", "ALTER TABLE t ADD COLUMNS (s.b int, n int DEFAULT 7)");
        assertThat(row("SELECT sum(n) FROM t")).isEqualTo("840000");
        assertThat(row("SELECT count(*) FROM t WHERE s.k = 1 AND id < 10")).isEqualTo("3");
        assertThat(row("SELECT count(*), count(s.b) FROM t WHERE line LIKE '% word777'"))
                .isEqualTo("120|0");
    }

    @Test
    void keepsParquetParts() {
        sql(
                "CREATE TABLE t USING parquet PARTITIONED BY (p) AS " + ROWS,
                "DELETE FROM t WHERE id < 10",
                "CALL system.restore('t', 0)",
                "CALL system.vacuum('t', 0)",
                "CALL system.check('t')");
        assertThat(rows("SELECT * FROM t")).containsExactlyInAnyOrderElementsOf(rows(ROWS));
        assertThat(TableFiles.list(table("t").stored().root()).parts())
                .map(TableFiles.ListedPart::path)
                .containsExactlyInAnyOrderElementsOf(
                        Part.paths(table("t").snapshot().parts()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"mergetree", "parquet"})
    void aDamagedMergeIsNotReadAndKeepsItsInputs(String format) throws IOException {
        sql(
                "CREATE TABLE t USING " + format + " AS " + ROWS,
                "INSERT INTO t " + ROWS,
                "CALL system.optimize('t', true)");
        Location part = table("t")
                .stored()
                .root()
                .resolve(table("t").snapshot().parts().get(0).path());
        Location file = format.equals("parquet") ? part : part.resolve("part_data.gluten");
        byte[] bytes = file.read();
        bytes[bytes.length - 20] ^= 1;
        file.delete();
        file.put(bytes);

        assertRefused("SELECT * FROM t", part.name());
        assertRefused("CALL system.vacuum('t', 0)", part.name(), "VERSION AS OF 1");
        assertThat(rows("SELECT * FROM t VERSION AS OF 1")).hasSize(200);
    }

    String metastore() {
        return "jdbc:sqlite:" + directory.resolve("metastore.db");
    }

    /** The bytes that this process has read from this kind of file system. */
    long bytesRead() {
        String scheme = warehouse.substring(0, warehouse.indexOf(':'));
        return FileSystem.getAllStatistics().stream()
                .filter(kind -> kind.getScheme().equals(scheme))
                .mapToLong(FileSystem.Statistics::getBytesRead)
                .sum();
    }
}

package dev.kiln.it.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.KilnSpark;
import dev.kiln.it.MetastoreImage;
import dev.kiln.it.ObjectStore;
import dev.kiln.maintenance.recovery.WarehouseRecovery;
import dev.kiln.table.store.WarehouseSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Sessions on warehouses of the test's own, which it may copy, lose and put back. */
abstract class RecoveryFixture extends KilnSpark {
    @TempDir
    Path directory;

    WarehouseSettings settings;

    @AfterEach
    void closeWarehouse() {
        spark = settings == null ? shared() : spark;
        closeOwnWarehouse();
    }

    /** Goes on as a new process would. */
    void use(WarehouseSettings next) {
        stop();
        spark = open(next);
        SparkSession.setActiveSession(spark);
        catalog();
        settings = next;
        database = "default.default";
    }

    void stop() {
        if (settings != null) {
            closeOwnWarehouse();
            settings = null;
        }
    }

    SparkSession open(WarehouseSettings next) {
        return sessionOn(next);
    }

    static SparkSession sessionOn(WarehouseSettings settings) {
        SparkSession session = shared().newSession();
        if (!settings.root().isLocal()) {
            ObjectStore.shared().hadoopSettings().forEach(session.conf()::set);
        }
        session.conf()
                .set(
                        "spark.sql.catalog." + CATALOG + ".warehouse",
                        settings.root().toString());
        session.conf().set("spark.sql.catalog." + CATALOG + ".metastore.url", settings.metastoreUrl());
        return session;
    }

    MetastoreImage image() {
        return MetastoreImage.of(settings.metastoreUrl(), directory);
    }

    static List<String> recover(WarehouseSettings warehouse, boolean moved, boolean dryRun) {
        return WarehouseRecovery.run(warehouse, new WarehouseRecovery.Request(moved, dryRun, ZoneOffset.UTC)).stream()
                .map(result -> result.name() + "|" + result.change() + "|" + result.error())
                .toList();
    }

    String ids(String table) {
        return String.join(",", rows("SELECT id FROM " + table + " ORDER BY id"));
    }

    void insert(String table, int... ids) {
        for (int id : ids) {
            sql("INSERT INTO " + table + " VALUES (" + id + ")");
        }
    }

    /** Something of each kind that a warehouse holds. */
    void fill() throws IOException {
        Path drop = Files.createDirectories(directory.resolve("drop"));
        Files.writeString(drop.resolve("a.csv"), "id,day\n1,2025-03-01\n2,2025-03-02\nx,2025-03-03\n");
        sql(
                "CREATE NAMESPACE Shop",
                "CREATE NAMESPACE shop.`é/Sales` WITH PROPERTIES (team = 'a')",
                "CREATE TABLE first (id int) TBLPROPERTIES (orderByKey = 'id', retainHours = '500')",
                "INSERT INTO first VALUES (1), (2)",
                "ALTER TABLE first RENAME TO shop.`é/Sales`.Orders",
                "CREATE MATERIALIZED VIEW total AS SELECT sum(id) AS id FROM shop.`é/Sales`.orders",
                "DELETE FROM shop.`é/Sales`.orders WHERE id = 1",
                "CREATE TABLE files (id int, day date) USING parquet PARTITIONED BY (day) TBLPROPERTIES (source = '"
                        + drop + "', sourceFormat = 'csv', onError = 'quarantine')",
                "CALL system.load(table => 'files', incremental => true)",
                "CREATE TABLE gone AS SELECT 7 AS id",
                "DROP TABLE gone");
    }

    /** What users can see of {@link #fill}. */
    List<List<String>> contents() {
        return Stream.of(
                        "SHOW NAMESPACES IN shop",
                        "DESCRIBE NAMESPACE EXTENDED shop.`é/sales`",
                        "SELECT name, rows, parts, version, oldest_version, dropped_at FROM system.tables ORDER BY name",
                        "SHOW TBLPROPERTIES shop.`é/Sales`.orders",
                        "SELECT * FROM shop.`é/Sales`.`orders$history`",
                        "SELECT * FROM shop.`é/Sales`.orders VERSION AS OF 1 ORDER BY id",
                        "SELECT * FROM total",
                        "SELECT * FROM files ORDER BY id",
                        "SELECT raw FROM `files$rejects`")
                .map(this::rows)
                .toList();
    }

    void assertWorksOnAfterFill() {
        insert("shop.`é/Sales`.orders", 10);
        sql("CALL system.load(table => 'files', incremental => true)", "UNDROP TABLE gone");
        sql("CALL system.vacuum(retain_hours => 0)", "CALL system.check('total')");
        assertThat(List.of(ids("total"), ids("files"), ids("gone"))).containsExactly("12", "1,2", "7");
        assertRefused("DROP TABLE shop.`é/Sales`.orders", "default.default.total");
        assertThat(rows("CALL system.recover()")).isEmpty();
    }
}

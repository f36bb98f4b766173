package dev.kiln.it.recovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.ObjectStore;
import dev.kiln.maintenance.backup.Backup;
import dev.kiln.maintenance.backup.BackupRestore;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.ColdStore;
import dev.kiln.table.log.Tier;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.store.WarehouseSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Backups, copies and recoveries of warehouses that have moved parts elsewhere. */
class ColdPartsTest extends RecoveryFixture {
    private static final List<String> TABLES = List.of("mergetree", "parquet");
    private static final String VACUUM = "CALL system.vacuum(retain_hours => 0)";

    private boolean usesS3;

    @ParameterizedTest
    @CsvSource({"LOCAL_SQLITE, S3_SQLITE, LOCAL_SQLITE", "S3_SQLITE, LOCAL_SQLITE, S3_SQLITE"})
    void aRestoredWarehouseNeedsNothingOfTheOriginals(Deployment hot, Deployment coldOn, Deployment restoredOn)
            throws IOException {
        usesS3 = true;
        WarehouseSettings original = hot.create(directory);
        Location cold = coldOn.newDirectory(directory);
        Location backup = Location.of(directory.resolve("backup"));
        use(original);
        fillAndMove(cold);
        assertThat(row("EXPLAIN SELECT sum(id) FROM mergetree WHERE id > 0")).contains("MergeTreeExec");
        TABLES.forEach(table -> sql("DELETE FROM " + table + " WHERE id % 2 = 0 AND id < 3"));
        assertWhole("1,3,4");

        Backup.run(withS3(original), backup);
        assertThat(Backup.run(withS3(original), backup).filesCopied()).isZero();
        WarehouseSettings restored = restoredOn.create(directory);
        BackupRestore.run(backup, restored);
        TABLES.forEach(table -> sql("DROP TABLE " + table));
        sql(VACUUM);
        assertThat(cold.listFiles()).isEmpty();

        use(restored);
        assertWhole("1,3,4");
        optimizeAndVacuum();
        assertWhole("1,3,4");
        assertThat(cold.listFiles()).isNotEmpty();
        assertThat(table("mergetree")
                        .stored()
                        .root()
                        .resolve(ColdStore.DIRECTORY)
                        .listFiles())
                .hasSize(1);
    }

    @Test
    void aLargePartOnS3IsPreloadedReadBesideALocalOneAndPurged() throws IOException {
        usesS3 = true;
        use(Deployment.LOCAL_SQLITE.create(directory));
        String rows =
                "SELECT id, if(id < 100, date'2999-01-01', date'2001-01-01') AS day, repeat(string(id), 40) AS note FROM range(0, 60000, 1, 1)";
        sql(
                "CREATE TABLE t PARTITIONED BY (day) TBLPROPERTIES (orderByKey = 'id', moveAfter = 'day + 1 day', recompressAfter = 'day + 1 day', coldLocation = '"
                        + Deployment.S3_SQLITE.newDirectory(directory) + "') AS " + rows,
                "CALL system.optimize('t')",
                VACUUM,
                "DELETE FROM t WHERE id % 7 = 0");
        long ofOneColumn = Long.parseLong(row("CALL system.preload(table => 't', columns => array('note'))")
                .replaceFirst(".*\\|", ""));

        for (String mode : List.of("single", "distributed")) {
            spark.conf().set(KilnSettings.OFFLOAD_MODE.key(), mode);
            String totals = "SELECT sum(id), max(note), count(DISTINCT day) FROM ";
            assertThat(row(totals + "t")).isEqualTo(row(totals + "(" + rows + ") WHERE id % 7 != 0"));
        }
        assertThat(ofOneColumn).isPositive();

        Location withDeletedRows = coldPart();
        sql("CALL system.purge('t')", "CALL system.check('t')");
        assertThat(withDeletedRows.listFiles()).isEmpty();
        assertThat(coldPart().isLocal()).isFalse();
        assertThat(row("SELECT count(*) FROM t WHERE id % 7 >= 0")).isEqualTo("51428");
    }

    @Test
    void aCopyOfAWarehouseNeverDeletesTheOriginalsParts() throws IOException {
        WarehouseSettings original = Deployment.LOCAL_SQLITE.create(directory);
        use(original);
        fillAndMove(Location.of(directory.resolve("cold")));
        WarehouseSettings copy = copyOf(original);

        use(copy);
        assertWhole("1,2,3,4");
        sql("DROP TABLE parquet", "CALL system.optimize('mergetree')", VACUUM);
        use(original);
        assertWhole("1,2,3,4");

        TABLES.forEach(table -> sql("DROP TABLE " + table));
        sql(VACUUM);
        use(copy);
        assertThat(ids("mergetree")).isEqualTo("1,2,3,4");
    }

    @Test
    void aWarehouseThatHasMovedAndLostItsMetastoreKeepsItsColdParts() throws IOException {
        WarehouseSettings original = Deployment.LOCAL_SQLITE.create(directory);
        Path cold = directory.resolve("cold");
        use(original);
        fillAndMove(Location.of(cold));
        WarehouseSettings moved = new WarehouseSettings(
                copyOf(original).root(), Deployment.LOCAL_SQLITE.newMetastore(directory), Map.of());
        original.root().deleteTree();

        assertThat(recover(moved, true, false)).isNotEmpty().allMatch(result -> result.endsWith("|null"));

        use(moved);
        assertWhole("1,2,3,4");
        TABLES.forEach(table -> sql("DROP TABLE " + table));
        sql(VACUUM);
        assertThat(cold).isEmptyDirectory();
    }

    @Override
    SparkSession open(WarehouseSettings next) {
        SparkSession session = super.open(next);
        if (usesS3) {
            ObjectStore.shared().hadoopSettings().forEach(session.conf()::set);
        }
        return session;
    }

    private static WarehouseSettings withS3(WarehouseSettings settings) {
        Configuration hadoop = new Configuration();
        ObjectStore.shared().hadoopSettings().forEach(hadoop::set);
        return new WarehouseSettings(settings.root().reaching(() -> hadoop), settings.metastoreUrl(), Map.of());
    }

    private WarehouseSettings copyOf(WarehouseSettings original) throws IOException {
        stop();
        Location copy = Location.of(directory.resolve("copy"));
        FileUtils.copyDirectory(original.root().local().toFile(), copy.local().toFile());
        return new WarehouseSettings(copy, "jdbc:sqlite:" + copy.resolve("metastore.db"), Map.of());
    }

    private void fillAndMove(Location cold) {
        TABLES.forEach(table -> sql("CREATE TABLE " + table + " USING " + table + " PARTITIONED BY (day) TBLPROPERTIES"
                + " (moveAfter = 'day + 1 day', recompressAfter = 'day + 1 day', coldLocation = '" + cold
                + "') AS SELECT id,"
                + " if(id < 4, date'2001-01-01', date'2999-01-01') AS day FROM range(1, 5)"));
        optimizeAndVacuum();
    }

    private void optimizeAndVacuum() {
        TABLES.forEach(table -> sql("CALL system.optimize('" + table + "')"));
        sql(VACUUM);
    }

    private Location coldPart() {
        return table("t").snapshot().parts().stream()
                .filter(part -> Tier.of(part).cold())
                .findFirst()
                .orElseThrow()
                .locatedIn(table("t").stored().root());
    }

    private void assertWhole(String ids) {
        for (String table : TABLES) {
            assertThat(ids(table)).isEqualTo(ids);
            assertThat(table(table).snapshot().parts())
                    .filteredOn(part -> Tier.of(part).cold())
                    .hasSize(1);
            sql("CALL system.check('" + table + "')");
        }
        assertThat(rows("CALL system.recover()")).isEmpty();
    }
}

package dev.kiln.it.recovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.it.MetastoreImage;
import dev.kiln.loader.queue.Status;
import dev.kiln.maintenance.backup.Backup;
import dev.kiln.maintenance.backup.BackupRestore;
import dev.kiln.table.files.Location;
import dev.kiln.table.store.Warehouse;
import dev.kiln.table.store.WarehouseSettings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A metastore that goes back or is lost, on each kind of storage and database. */
class RecoveryTest extends RecoveryFixture {
    @ParameterizedTest
    @EnumSource(Deployment.class)
    void anOldMetastoreStopsTheTablesThatItLacksUntilItHasAdoptedThem(Deployment deployment) {
        use(deployment.create(directory));
        sql(
                "CREATE TABLE t AS SELECT 0 AS id",
                "CREATE TABLE idle AS SELECT 5 AS id",
                "CREATE MATERIALIZED VIEW total AS SELECT sum(id) AS id FROM t");
        MetastoreImage old = image();
        insert("t", 1, 2, 3);
        sql("CREATE NAMESPACE default.later", "CREATE TABLE later.made AS SELECT 9 AS id");

        old.putBack();

        for (String statement : List.of(
                "SELECT * FROM t",
                "SELECT * FROM total",
                "INSERT INTO t VALUES (4)",
                "CALL system.check('t')",
                "CALL system.vacuum('t', 0)")) {
            assertRefused(statement, "which the metastore does not know", "CALL system.recover()");
        }
        assertThat(Status.of(catalog().warehouse(), Optional.empty()))
                .map(Status.Problem::kind)
                .startsWith("lost table", "stopped table", "stopped table");
        assertThat(ids("idle")).isEqualTo("5");
        sql("CALL system.vacuum(retain_hours => 0)");
        List<String> expected = List.of(
                "default.default.t|0|3|adopted commits|NULL",
                "default.default.total|0|3|adopted commits|NULL",
                "default.later|NULL|NULL|added|NULL",
                "default.later.made|NULL|0|added|NULL");
        assertThat(rows("CALL system.recover(dry_run => true)")).isEqualTo(expected);
        assertRefused("SELECT * FROM t", "CALL system.recover()");

        assertThat(rows("CALL system.recover()")).isEqualTo(expected);

        insert("t", 4);
        sql("CALL system.vacuum(retain_hours => 0)", "CALL system.check('t')", "CALL system.check('total')");
        use(settings);
        assertThat(List.of(ids("t"), ids("total"), ids("later.made"))).containsExactly("0,1,2,3,4", "10", "9");
        assertThat(rows("CALL system.recover()")).isEmpty();
    }

    @Test
    void plainViewsComeBackFromTheFilesAndFromABackup() {
        use(Deployment.LOCAL_SQLITE.create(directory));
        sql(
                "CREATE TABLE t AS SELECT 1 AS id",
                "CREATE VIEW changed AS SELECT 2 AS id",
                "CREATE VIEW gave_way AS SELECT 3 AS id");
        MetastoreImage old = image();
        sql(
                "ALTER VIEW changed AS SELECT id + 3 AS id FROM t",
                "DROP VIEW gave_way",
                "ALTER TABLE t RENAME TO gave_way",
                "CREATE VIEW t AS SELECT 5 AS id",
                "CREATE SCHEMA later",
                "CREATE VIEW later.made AS SELECT 6 AS id");
        old.putBack();

        assertThat(rows("CALL system.recover()"))
                .contains(
                        "default.default.changed|NULL|NULL|adopted its definition|NULL",
                        "later.default.made|NULL|NULL|added|NULL");
        assertThat(Stream.of("gave_way", "changed", "later.made").map(this::ids))
                .containsExactly("1", "8", "6");
        assertThat(rows("CALL system.recover()")).isEmpty();

        Location backup = Deployment.LOCAL_SQLITE.newDirectory(directory);
        Backup.run(settings, backup);
        WarehouseSettings target = Deployment.LOCAL_SQLITE.create(directory);
        BackupRestore.run(backup, target);
        use(target);
        assertThat(Stream.of("gave_way", "changed", "later.made").map(this::ids))
                .containsExactly("1", "8", "6");
    }

    @ParameterizedTest
    @EnumSource(Deployment.class)
    void aLostMetastoreIsRebuiltFromTheWarehouse(Deployment deployment) throws IOException {
        use(deployment.create(directory));
        fill();
        List<List<String>> before = contents();
        WarehouseSettings former = settings;
        stop();
        boolean wasInside = former.root().resolve("metastore.db").delete();
        WarehouseSettings rebuilt =
                wasInside ? former : new WarehouseSettings(former.root(), deployment.newMetastore(directory), Map.of());
        assertThatThrownBy(() -> Warehouse.open(rebuilt)).hasMessageContaining("run kiln recover");

        List<String> foreseen = recover(rebuilt, false, true);
        assertThatThrownBy(() -> Warehouse.open(rebuilt)).hasMessageContaining("run kiln recover");
        assertThat(recover(rebuilt, false, false))
                .isEqualTo(foreseen)
                .contains("Shop.`é/Sales`.Orders|added|null", "default.default.gone|added, as dropped|null");

        use(rebuilt);
        assertThat(contents()).isEqualTo(before);
        assertWorksOnAfterFill();
        if (!wasInside) {
            assertThatThrownBy(() -> Warehouse.open(former)).hasMessageContaining("belongs to metastore");
        }
    }
}

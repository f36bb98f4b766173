package dev.kiln.it.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.engine.FileTrees;
import dev.kiln.maintenance.backup.Backup;
import dev.kiln.maintenance.backup.BackupRestore;
import dev.kiln.maintenance.recovery.WarehouseRecovery;
import dev.kiln.table.files.Location;
import dev.kiln.table.store.WarehouseSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** If this fails, a stored format has changed without a migration. Correct the code, never the kept warehouse. */
class OlderWarehousesTest {
    @BeforeAll
    static void keepThisReleaseIfAsked() throws IOException, InterruptedException {
        String name = System.getProperty("kiln.keepWarehouse");
        if (name != null) {
            KeepWarehouse.of(name);
        }
    }

    static Stream<String> releases() throws IOException {
        return FileTrees.list(KeptWarehouse.RELEASES).stream()
                .filter(Files::isDirectory)
                .map(release -> release.getFileName().toString())
                .sorted();
    }

    @ParameterizedTest
    @MethodSource("releases")
    void opensAtAnotherPathAndGivesTheRecordedAnswers(String name, @TempDir Path directory)
            throws IOException, InterruptedException {
        Path release = KeptWarehouse.RELEASES.resolve(name);
        KeptWarehouse.unpack(release, directory);
        List<Step> steps = Step.readAll(release.resolve(KeptWarehouse.ANSWERS));
        assertThat(steps).anyMatch(step -> !step.answer().isEmpty());
        try (KeptWarehouse warehouse = new KeptWarehouse(directory)) {
            for (Step step : steps) {
                assertThat(warehouse.run(step.text()))
                        .as("%s: %s", name, step.text())
                        .isEqualTo(step.answer());
            }
        }
    }

    @ParameterizedTest
    @MethodSource("releases")
    void itsColumnsWidenUnderItsViews(String name, @TempDir Path directory) throws IOException, InterruptedException {
        KeptWarehouse.unpack(KeptWarehouse.RELEASES.resolve(name), directory);
        try (KeptWarehouse warehouse = new KeptWarehouse(directory)) {
            warehouse.run("USE shop.sales");
            String events =
                    "SELECT id, qty, decimal(price * 100), weight FROM events WHERE qty > 1 OR price < 5 ORDER BY ALL";
            List<String> before = warehouse.rows(events);

            warehouse.run("ALTER TABLE events ALTER COLUMN qty TYPE bigint");
            warehouse.run("ALTER TABLE events ALTER COLUMN price TYPE decimal(20,3)");
            warehouse.run("ALTER TABLE events ADD COLUMN state string DEFAULT 'kept'");

            assertThat(warehouse.rows(events)).isNotEmpty().isEqualTo(before);
            assertThat(warehouse.rows("SELECT DISTINCT state FROM events")).containsExactly("kept");
            warehouse.run("REFRESH MATERIALIZED VIEW totals");
            assertThat(warehouse.rows("SELECT sizes FROM totals"))
                    .isEqualTo(warehouse.rows("SELECT count(DISTINCT qty) FROM events"));
            assertThat(warehouse.rows("SELECT mean_price FROM by_month ORDER BY month"))
                    .isEqualTo(warehouse.rows("SELECT avg(price) FROM events GROUP BY month(ts) ORDER BY month(ts)"));
        }
    }

    @ParameterizedTest
    @MethodSource("releases")
    void onceOpenedItCanBeBackedUpAndCanLoseItsMetastore(String name, @TempDir Path directory)
            throws IOException, InterruptedException {
        KeptWarehouse.unpack(KeptWarehouse.RELEASES.resolve(name), directory.resolve("kept"));
        List<String> before = contentsOf(directory.resolve("kept"));
        Location backup = Location.of(directory.resolve("backup"));
        WarehouseSettings restored = settingsOf(directory.resolve("restored"));
        WarehouseSettings kept = settingsOf(directory.resolve("kept"));

        Backup.run(kept, backup);
        BackupRestore.run(backup, restored);
        kept.root().resolve("metastore.db").delete();
        assertThat(WarehouseRecovery.run(kept, new WarehouseRecovery.Request(false, false, ZoneOffset.UTC)))
                .isNotEmpty()
                .allMatch(result -> result.failure() == null);

        assertThat(contentsOf(directory.resolve("restored"))).isEqualTo(before);
        assertThat(contentsOf(directory.resolve("kept"))).isEqualTo(before);
    }

    @ParameterizedTest
    @MethodSource("releases")
    void itsTablesTakeMasksWiderTypesAKeyAndAPurge(String name, @TempDir Path directory)
            throws IOException, InterruptedException {
        KeptWarehouse.unpack(KeptWarehouse.RELEASES.resolve(name), directory);
        try (KeptWarehouse warehouse = new KeptWarehouse(directory)) {
            warehouse.run("USE shop.sales");
            List<String> events = warehouse.run("SELECT id, if(id = 9, 99, qty) FROM events WHERE id != 8 ORDER BY id");
            List<String> orders = warehouse.run("SELECT * FROM orders ORDER BY id");
            Stream.of(
                            "DELETE FROM events WHERE id = 8",
                            "UPDATE events SET qty = 99 WHERE id = 9",
                            "CALL system.rebuild('orders', unique_key => 'id')",
                            "ALTER TABLE orders ALTER COLUMN id TYPE bigint",
                            "INSERT INTO orders VALUES (2, 'late', 4, false)",
                            "CALL system.purge('events')")
                    .forEach(warehouse::rows);
            assertThat(warehouse.run("SELECT id, qty FROM events ORDER BY id")).isEqualTo(events);
            assertThat(warehouse.run("SELECT * FROM orders ORDER BY id")).isEqualTo(orders);
            warehouse.run("\\check events orders by_shop by_month totals");
        }
    }

    private static WarehouseSettings settingsOf(Path directory) {
        return new WarehouseSettings(Location.of(KeptWarehouse.rootIn(directory)), null, Map.of());
    }

    private static List<String> contentsOf(Path directory) throws IOException {
        try (KeptWarehouse warehouse = new KeptWarehouse(directory)) {
            return Stream.of(
                            "SELECT name, rows, live_bytes, history_bytes, version, dropped_at, error FROM system.tables ORDER BY name",
                            "SELECT name, fresh FROM system.views ORDER BY name",
                            "SELECT * FROM shop.sales.events ORDER BY ALL")
                    .flatMap(query -> warehouse.rows(query).stream())
                    .toList();
        }
    }
}

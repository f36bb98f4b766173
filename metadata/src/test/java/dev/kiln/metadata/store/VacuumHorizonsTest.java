package dev.kiln.metadata.store;

import static dev.kiln.metadata.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.error.ErrorKind;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class VacuumHorizonsTest extends MetastoreFixture {
    private static final Duration SILENCE = Duration.ofMinutes(1);

    @Test
    void theOldestVersionPassesNeitherAWriterNorTheLogAndNeverFalls() {
        String table = createTable(ORDERS);
        commitUpTo(table, 2);
        Writer writer = store.writers().register(table, "load");
        commitUpTo(table, 4);
        assertThat(store.horizons().advance(table, 4, SILENCE).oldestVersion()).isZero();

        store.commits().markPublished(claim(table, 3));
        assertThat(store.horizons().advance(table, 4, SILENCE).oldestVersion()).isEqualTo(2);

        VacuumHorizons later = after(61).horizons();
        assertThat(later.preview(table, 4, SILENCE).oldestVersion()).isEqualTo(4);
        assertThat(later.current(table).writerIds()).containsExactly(writer.id());
        assertThat(later.advance(table, 4, SILENCE).writerIds()).isEmpty();
        assertThat(later.advance(table, 1, SILENCE).oldestVersion()).isEqualTo(3);
        assertRefused(ErrorKind.CONFLICT, () -> commit(writer, 5, null));
    }

    @Test
    void aForgottenClaimIsNeverTakenForOneThatDidNotLand() throws SQLException {
        String table = createTable(ORDERS);
        commitUpTo(table, 2);
        store.commits().markPublished(claim(table, 2));
        store.horizons().advance(table, 2, SILENCE);
        assertThat(store.commits().commitIdAt(table, 1)).contains("commit-1");

        after(3601).horizons().advance(table, 2, SILENCE);
        assertThat(query("SELECT version FROM kiln_claims")).containsExactly("2");
        assertRefused(ErrorKind.NOT_FOUND, () -> store.commits().commitIdAt(table, 1));
        assertThat(store.commits().commitIdAt(table, 3)).isEmpty();
    }

    @Test
    void onlyADroppedTableIsForgotten() throws SQLException {
        String table = createTable(ORDERS);
        store.horizons().forget(table);
        assertThat(store.commits().commitIdAt(table, 0)).isPresent();

        store.tables().drop(ORDERS);
        store.horizons().forget(table);
        assertThat(query("SELECT id FROM kiln_tables UNION ALL SELECT table_id FROM kiln_claims"))
                .isEmpty();
    }

    @Test
    void aWriterInAVersionOneMetastoreHoldsEveryVersionAfterTheMigration() throws SQLException {
        String table = createTable(ORDERS);
        commitUpTo(table, 2);
        store.commits().markPublished(claim(table, 2));
        store.close();
        execute("ALTER TABLE kiln_writers DROP COLUMN base_version");
        execute("ALTER TABLE kiln_writers DROP COLUMN rewrites");
        execute("ALTER TABLE kiln_writers DROP COLUMN job_id");
        execute("ALTER TABLE kiln_tables DROP COLUMN purging");
        execute("ALTER TABLE kiln_metastore DROP COLUMN warehouse_location");
        for (String later : List.of(
                "names",
                "dependencies",
                "view_failures",
                "shadows",
                "shadow_log",
                "shadow_parts",
                "shadow_pins",
                "jobs",
                "job_log",
                "schedules",
                "servers",
                "users",
                "grants",
                "plain_views",
                "tokens",
                "queries")) {
            execute("DROP TABLE kiln_" + later);
        }
        execute("UPDATE kiln_metastore SET schema_version = 1");
        execute("INSERT INTO kiln_writers VALUES ('old', '" + table + "', 0, " + START.toEpochMilli() + ", 'load')");

        Metastore migrated = after(1);

        assertThat(query("SELECT schema_version FROM kiln_metastore")).containsExactly("10");
        assertThat(migrated.tables().find(ORDERS)).isPresent();
        assertThat(migrated.horizons().advance(table, 2, SILENCE).oldestVersion())
                .isZero();
        assertThat(migrated.writers().live(table)).singleElement().returns(false, WriterRecord::rewrites);
    }

    private void commitUpTo(String table, long version) {
        try (Writer writer = store.writers().register(table, "insert")) {
            for (long next = store.commits().head(table).version() + 1; next <= version; next++) {
                assertThat(commit(writer, next, null)).isTrue();
            }
        }
    }
}

package dev.kiln.metadata.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.metadata.Role;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.job.JobFilter;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.metadata.job.JobRecord;
import dev.kiln.metadata.job.JobRequest;
import dev.kiln.metadata.job.JobSpec;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MetastoreCopyTest extends MetastoreFixture {
    @Test
    void everyTableOfTheSchemaIsCopiedOrKnownNotToBe() throws SQLException {
        List<String> tables = query(
                switch (backend) {
                    case SQLITE -> "SELECT name FROM sqlite_master WHERE type = 'table'";
                    case POSTGRESQL -> "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()";
                    case MARIADB -> "SHOW TABLES";
                });

        assertThat(tables)
                .containsAll(MetastoreCopy.TABLES)
                .filteredOn(table -> !MetastoreCopy.TABLES.contains(table))
                .allMatch(table ->
                        table.matches("kiln_(metastore|writers|reservations|leases|servers|queries|shadow.*)"));
    }

    @Test
    void goesThroughSqliteAndBackWithEveryValue() {
        createDatabase("Shop", "é😀");
        String id = createTable(new TableName("shop", "é😀", "Orders"));
        store.users().add("ann", "hash", false);
        store.users().grant("ann", "shop", Role.MANAGER);
        JobRecord job = store.jobs()
                .submit(new JobSpec(
                        JobKind.OPTIMIZE,
                        descriptor(id).tableName(),
                        id,
                        "ann",
                        new JobRequest(Map.of(), "UTC", true, Map.of())));

        try (Writer running = store.writers().register(id, "running");
                Metastore between = Metastore.open(Backend.SQLITE.create(directory), Map.of());
                Metastore target = Metastore.open(backend.create(directory), Map.of())) {
            commit(running, 1, null);
            MetastoreCopy.of(store).writeTo(between);
            MetastoreCopy.of(between).writeTo(target);

            assertThat(target.id()).isNotEqualTo(store.id());
            assertThat(target.tables().findById(id)).isEqualTo(store.tables().findById(id));
            assertThat(target.commits().unpublished(id)).containsExactly(claim(id, 0), claim(id, 1));
            assertThat(target.names().unpublished(id))
                    .isEqualTo(store.names().of(id))
                    .hasSize(1);
            assertThat(target.users().all()).isEqualTo(store.users().all());
            assertThat(target.jobs().list(JobFilter.ALL)).containsExactly(job);
            assertThat(target.writers().live(id)).isEmpty();
        }
    }

    @Test
    void holdsEveryReadableVersionOfEveryTableOrIsNotTaken() {
        String id = createTable(ORDERS);
        try (Writer writer = store.writers().register(id, "insert")) {
            commit(writer, 1, null);
        }
        store.commits().markPublished(claim(id, 1));
        assertThat(MetastoreCopy.holding(store, List.of())).isEmpty();

        try (Writer holder = store.writers().register(id, "backup")) {
            assertThat(MetastoreCopy.holding(store, List.of(holder))).isPresent();

            assertThat(store.horizons().advance(id, 1, Writers.LIVE_FOR).oldestVersion())
                    .isZero();
        }
    }
}

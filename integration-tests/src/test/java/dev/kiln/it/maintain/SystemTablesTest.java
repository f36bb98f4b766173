package dev.kiln.it.maintain;

import static dev.kiln.engine.sql.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class SystemTablesTest extends MaintenanceFixture {
    private static final String BYTES =
            "SELECT rows, live_bytes, history_bytes, shadow_bytes, other_bytes, held_by FROM system.tables";

    @Test
    void itShowsWhereTheBytesAre() throws IOException {
        sql("CREATE TABLE t AS SELECT id FROM range(1000)");
        String replaced = row("SELECT sum(bytes) FROM `t$parts`");
        sql("INSERT OVERWRITE t VALUES (1)");
        String live = row("SELECT sum(bytes) FROM `t$parts`");
        halfPart(stored().root().local(), UUID.randomUUID().toString());

        assertThat(row(BYTES)).isEqualTo("1|" + live + "|" + replaced + "|0|1|NULL");
        assertThat(row("SELECT live_bytes + history_bytes + other_bytes + log_bytes FROM system.tables"))
                .isEqualTo(Long.toString(
                        files().values().stream().mapToLong(Long::longValue).sum()));
        sql(VACUUM_NOW);
        assertThat(row(BYTES)).isEqualTo("1|" + live + "|0|0|0|NULL");
    }

    @Test
    void itIsTheSameFromEveryProject() {
        sql(
                "CREATE TABLE t (id int)",
                "CREATE NAMESPACE p",
                "CREATE NAMESPACE p.db",
                "USE p.db",
                "CREATE TABLE u (id int)");

        for (String name : List.of("system.tables", "SYSTEM.Tables", CATALOG + ".system.tables")) {
            assertThat(rows("SELECT name FROM " + name)).containsExactly("default.default.t", "p.db.u");
        }
        assertThat(rows("SHOW TABLES IN system"))
                .containsExactly(
                        "system|tables|false",
                        "system|views|false",
                        "system|jobs|false",
                        "system|job_log|false",
                        "system|queries|false");
        assertRefused("INSERT INTO system.tables SELECT * FROM system.tables", "does not support");
    }

    @Test
    void aDamagedDescriptorHidesNoOtherTable() throws SQLException {
        sql("CREATE TABLE t (id int)", "CREATE TABLE u (id int)");
        inMetastore("UPDATE kiln_tables SET descriptor = '{' WHERE name = 'u'");

        assertThat(rows("SELECT name, rows, error IS NULL FROM system.tables"))
                .containsExactly("default.default.t|0|true", "u|NULL|false");
        assertThat(call("CALL system.vacuum()", "table, error IS NULL"))
                .containsExactly("default.default.t|true", "u|false");
    }
}

package dev.kiln.it.rebuild;

import static dev.kiln.engine.sql.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.OtherProcess;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Batches that need more memory or time than there is. */
class BigBatchTest extends RebuildFixture {
    @Test
    void aBatchThatRunsOutOfMemoryIsHalvedAndOneThatCannotBeFailsWithTheReason() throws IOException {
        String wide = "SELECT max(length(md5(repeat(text, 500)))) AS longest, count(*) AS n FROM ";
        sql(
                "CREATE TABLE t AS SELECT /*+ COALESCE(1) */ md5(string(id)) AS text FROM range(40000)",
                "CREATE MATERIALIZED VIEW v AS " + wide + "t WITH NO DATA",
                "CREATE MATERIALIZED VIEW grouped AS " + wide + "(SELECT DISTINCT text FROM t) WITH NO DATA",
                "CREATE MATERIALIZED VIEW whole AS " + wide + "t WHERE text > (SELECT min(text) FROM t) WITH NO DATA");
        try (OtherProcess small = new OtherProcess(warehouse, "-Dspark.kiln.engine.memory=512m")) {
            assertThat(small.ask(call("v", ""))).matches("\\[swapped\\|1.0\\|([2-9]|1\\d)\\|.*");
            assertThat(small.ask(call("whole", ""))).contains("cannot be divided", "spark.kiln.engine.memory");
            // Spark takes these over.
            assertThat(small.ask(call("grouped", ""))).startsWith("[swapped|1.0|1|");
            assertThat(small.ask(wide + "t")).isEqualTo("[32|40000]");
        }
        assertThat(row("SELECT * FROM v")).isEqualTo("32|40000");
    }

    @Test
    @Timeout(value = 3, unit = TimeUnit.MINUTES)
    void aBatchIsCancelledWhenTheTimeIsUp() throws IOException {
        // The first row needs no work, and the second hours of it.
        sql(
                "CREATE TABLE t AS SELECT 0L AS id",
                "INSERT INTO t VALUES (1)",
                "CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM t, range(0, 100000000, 1, 1) r"
                        + " WHERE t.id > 0 AND sha2(repeat(string(r.id + t.id), 5000), 512) LIKE '0%' WITH NO DATA");
        assertThat(rebuild("v", "batch_rows => 1, max_runtime => '5 seconds'")).isEqualTo("paused|0.5|1");
        rebuild("v", "abort => true");
        assertVacuumLeavesOnly(List.of("t"));
    }
}

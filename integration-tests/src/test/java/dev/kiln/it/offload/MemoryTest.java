package dev.kiln.it.offload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.OtherProcess;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Queries that need more than the engine's memory, in a process whose engine has the least that it may. */
class MemoryTest {
    @Test
    void largeQueriesSpillOrAreFinishedBySpark(@TempDir Path warehouse) throws IOException {
        try (OtherProcess small = new OtherProcess(warehouse, "-Dspark.kiln.engine.memory=512m")) {
            // 600 MB of text.
            assertThat(small.ask(
                            "CREATE TABLE t AS SELECT id, concat(repeat('x', 600), id) AS text FROM range(1000000)"))
                    .isEqualTo("[]");

            assertThat(small.ask("SELECT count(DISTINCT text), count(*) FROM t"))
                    .isEqualTo("[1000000|1000000]");

            assertThat(small.ask("SELECT count(*), sum(a.id - b.id) FROM t a JOIN t b USING (text)"))
                    .isEqualTo("[1000000|0]");
            assertThat(small.ask("SELECT count(*) FROM t a LEFT ANTI JOIN t b ON a.text = b.text AND a.id + b.id > 9"))
                    .isEqualTo("[5]");
            assertThat(small.ask("SELECT sum(id), count(text) FROM (SELECT * FROM t ORDER BY text DESC LIMIT 999999)"))
                    .isEqualTo("[499999500000|999999]");

            // The engine needs all rows of one partition in memory together. Spark does not.
            assertThat(
                            small.ask(
                                    "SELECT count(*), max(total) FROM (SELECT text, sum(id) OVER () AS total FROM t) WHERE instr(text, total) = 0"))
                    .isEqualTo("[1000000|499999500000]");
            assertThat(small.ask("SELECT count(*) FROM t WHERE id < 5")).isEqualTo("[5]");
            assertThat(small.ask("SELECT count(DISTINCT text) FROM t")).isEqualTo("[1000000]");
        }
    }
}

package dev.kiln.it.maintain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LastGoodCopyTest extends MaintenanceFixture {
    private static final String MERGE = "CALL system.optimize('t', true)";

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "mergetree | CALL system.optimize('t', true)",
                "parquet   | CALL system.optimize('t', true)",
                "mergetree | INSERT INTO t REPLACE WHERE id IN (0, 50) SELECT * FROM t WHERE id = 0",
                "parquet   | UPDATE t SET id = id + 100",
                "mergetree | CALL system.rebuild('t', partition_by => 'truncate(1000, id)')",
                "mergetree | INSERT OVERWRITE t SELECT * FROM t"
            })
    void theInputsOfADamagedRewriteStay(String format, String rewrite) throws IOException {
        createTable(format);
        List<Path> inputs = liveParts();
        sql(rewrite);
        Path output = liveParts().get(0);
        byte[] whole = damage(output);

        assertRefused(VACUUM_NOW, output.getFileName().toString(), "is damaged", "default.default.t VERSION AS OF 1");
        assertThat(row("SELECT count(*), sum(id) FROM t VERSION AS OF 1")).isEqualTo("100|4950");
        assertRefused("SELECT * FROM t VERSION AS OF 0", "removed by vacuum");

        Files.write(valuesOf(output), whole);
        sql(VACUUM_NOW);
        assertThat(inputs).allSatisfy(input -> assertThat(input).doesNotExist());
    }

    @Test
    void aChainOfRewritesIsKeptBackToItsLastSoundLink() throws IOException {
        createTable("mergetree");
        sql(MERGE);
        Path first = liveParts().get(0);
        sql("INSERT INTO t VALUES 100", MERGE);
        damage(liveParts().get(0));
        damage(first);

        assertThat(call("CALL system.vacuum(retain_hours => 0)", "oldest_version, error IS NULL"))
                .containsExactly("1|false");

        restore(1);
        assertThat(call(VACUUM_NOW, "oldest_version")).containsExactly("5");
        assertThat(ids()).hasSize(100);
    }

    @Test
    void aDamagedPartThatIsNoLongerInUseHoldsItsInputsWithoutAnError() throws IOException {
        createTable("mergetree");
        sql(MERGE);
        damage(liveParts().get(0));
        sql("TRUNCATE TABLE t");
        for (int version = 0; version <= 2; version++) {
            backdate(version, Duration.ofDays(20 - version));
        }

        assertThat(call("CALL system.vacuum('t')", "oldest_version, held_by"))
                .singleElement()
                .asString()
                .startsWith("1|the damaged part");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mergetree", "parquet"})
    void anOutputWithNoChecksumsOfBlocksIsVerifiedToo(String format) throws IOException {
        createTable(format);
        sql(MERGE);
        edit(stored(), 2, "kiln.blockChecksums", "unknown");
        Path output = liveParts().get(0);
        byte[] whole = damage(output);

        assertRefused(VACUUM_NOW, output.getFileName().toString(), "VERSION AS OF 1");

        Files.write(valuesOf(output), whole);
        assertThat(call(VACUUM_NOW, "parts_deleted")).containsExactly("2");
    }

    @Test
    void aWriteLeavesARewriteThatIsTooLargeToVerify() throws IOException {
        createTable("mergetree");
        sql(MERGE, "ALTER TABLE t SET TBLPROPERTIES (retainHours = 0, autoOptimize = false)");
        Path commit = logFile(stored().root().local(), 2, "json");
        String text = Files.readString(commit);
        edit(stored(), 2, "\"size\":[0-9]+", "\"size\":" + (2L << 30));

        await().atMost(Duration.ofMinutes(1)).pollInSameThread().until(() -> {
            sql("INSERT INTO t VALUES 100");
            return stored().history().get(0).version() > 0;
        });

        assertThat(stored().history().get(0).version()).isEqualTo(1);
        Files.writeString(commit, text);
        assertThat(call(VACUUM_NOW, "parts_deleted")).containsExactly("2");
    }

    private void createTable(String format) {
        sql(
                "CREATE TABLE t USING " + format + " AS SELECT id FROM range(0, 50, 1, 1)",
                "INSERT INTO t SELECT id FROM range(50, 100, 1, 1)");
    }

    /** Returns the bytes as they were. */
    private static byte[] damage(Path part) throws IOException {
        byte[] whole = Files.readAllBytes(valuesOf(part));
        byte[] flipped = whole.clone();
        flipped[flipped.length / 2] ^= 1;
        Files.write(valuesOf(part), flipped);
        return whole;
    }

    private static Path valuesOf(Path part) {
        return Files.isDirectory(part) ? part.resolve("data.bin") : part;
    }
}

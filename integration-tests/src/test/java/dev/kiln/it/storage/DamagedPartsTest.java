package dev.kiln.it.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.kiln.engine.FileTrees;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.table.log.Part;
import dev.kiln.table.runtime.TaskEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

class DamagedPartsTest extends OwnWarehouse {
    private static final String ROWS =
            "SELECT id, if(id < $n, string(id), NULL) AS s, int(id % $n) AS p FROM range(0, $n * 100, 1, 1)";

    private final SoftAssertions softly = new SoftAssertions();

    @Test
    void aMissingOrShortenedPartIsAnErrorAndOtherPartitionsStayReadable() throws IOException {
        create(4);
        FileTrees.delete(part(0));
        Files.delete(part(1).resolve("data.bin"));
        shorten(part(2).resolve("data.bin"));

        assertRefused("SELECT * FROM t", "Cannot read default.default.t");
        for (int partition = 0; partition < 3; partition++) {
            String filter = " WHERE p = " + partition;
            assertReported(partition, catchThrowable(() -> read(filter)), filter);
        }
        softly.assertAll();
        assertThat(read(" WHERE p = 3")).hasSize(100);

        sql("INSERT OVERWRITE t PARTITION (p = 0) VALUES (1, 'repaired')");
        assertThat(read(" WHERE p = 0")).containsExactly("1|repaired|0");
    }

    @Test
    void damageToAPartThatIsAlreadyMountedIsFoundAndSoIsItsRepair() throws IOException {
        create(1);
        List<String> rows = read("");
        Path data = part(0).resolve("data.bin");
        byte[] whole = Files.readAllBytes(data);
        shorten(data);
        assertThat(read("")).as("the rows from the caches").isEqualTo(rows);
        sql("SET spark.kiln.resultCache.enabled = false");
        TaskEngine.engine().executeToEnd("SYSTEM DROP UNCOMPRESSED CACHE");
        assertReported(0, catchThrowable(() -> read("")), "shortened");
        softly.assertAll();

        Files.write(data, whole);
        assertThat(read("")).isEqualTo(rows);
    }

    @Test
    void noAlteredFileChangesAnAnswer() throws IOException {
        int partitions = 12;
        create(partitions);
        List<Path> files =
                FileTrees.list(part(0)).stream().map(Path::getFileName).sorted().toList();
        assertThat(files.size()).isLessThanOrEqualTo(partitions);
        for (int partition = 0; partition < files.size(); partition++) {
            Path file = part(partition).resolve(files.get(partition));
            byte[] bytes = Files.readAllBytes(file);
            // Where a file names the column s, this renames it.
            int name = new String(bytes, ISO_8859_1).replace('"', '`').indexOf("`s`");
            bytes[name >= 0 ? name + 1 : bytes.length / 2] ^= 1;
            Files.write(file, bytes);

            String filter = " WHERE id >= 0 AND p = " + partition;
            List<String> right = rows("SELECT * FROM (" + ROWS.replace("$n", "" + partitions) + ")" + filter);
            Throwable failure =
                    catchThrowable(() -> softly.assertThat(read(filter).equals(right))
                            .as("the answer after altering " + file.getFileName())
                            .isTrue());
            if (failure != null) {
                assertReported(partition, failure, file.getFileName().toString());
            }
        }
        softly.assertAll();
    }

    private void create(int partitions) {
        sql("CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES (orderByKey = 'id') AS "
                + ROWS.replace("$n", "" + partitions));
    }

    private List<String> read(String filter) {
        return rows("SELECT * FROM t" + filter);
    }

    private Path part(int partition) {
        Part part = table("t").snapshot().parts().stream()
                .filter(candidate -> candidate.group().partition().equals(List.of("" + partition)))
                .findFirst()
                .orElseThrow();
        return table("t").stored().root().local().resolve(part.path());
    }

    private void assertReported(int partition, Throwable failure, String damage) {
        assertThat(failure).as(damage).isNotNull();
        KilnException error = KilnException.causing(failure).orElseThrow(() -> new AssertionError(damage, failure));
        softly.assertThat(error.kind()).as(damage + ": " + error.getMessage()).isEqualTo(ErrorKind.DAMAGED);
        softly.assertThat(error.getMessage())
                .as(damage)
                .contains("default.default.t", part(partition).getFileName().toString());
    }

    private static void shorten(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        Files.write(file, Arrays.copyOf(bytes, bytes.length / 2));
    }
}

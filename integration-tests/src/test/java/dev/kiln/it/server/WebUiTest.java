package dev.kiln.it.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.testing.Services;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the Playwright tests in {@code server/web/e2e} against the shared server. */
class WebUiTest extends ServerFixture {
    private static final String MARKUP = "<img src=x onerror=\"alert(1)\">&amp; 100%25 #?/";

    @Test
    void chromiumWalksThroughEveryScreen(@TempDir Path scratch) throws Exception {
        Path chromium = Services.requireProgram("chromium");
        String source = "spark_catalog.default." + project + "_trips";
        sql(
                "CREATE TABLE " + source
                        + " USING parquet AS SELECT timestamp'2025-01-01 12:00:00' + make_interval(0, 0, 0, int(id)) AS ts,"
                        + " if(id % 2 = 0, 'north', 'south') AS region, id AS fare FROM range(0, 90, 1, 1)",
                "CREATE TABLE sales AS SELECT id % 3 AS shop, id AS amount FROM range(0, 3000, 1, 1)",
                "CREATE MATERIALIZED VIEW by_shop REFRESH MANUAL AS SELECT shop, sum(amount) AS total FROM sales GROUP BY 1 WITH NO DATA",
                "CREATE VIEW sold AS SELECT shop FROM by_shop");
        runJobs();
        Path file = Files.writeString(
                scratch.resolve("markup.json"), Client.JSON.writeValueAsString(Map.of(MARKUP, MARKUP)));
        try {
            runPlaywright(
                    scratch.resolve("playwright.log"),
                    Map.of(
                            "KILN_CHROMIUM",
                            chromium.toString(),
                            "KILN_URL",
                            server().url().toString(),
                            "KILN_PROJECT",
                            project,
                            "KILN_PASSWORD",
                            PASSWORD,
                            "KILN_MARKUP",
                            MARKUP,
                            "KILN_MARKUP_FILE",
                            file.toString()));

            assertThat(rows("SELECT * FROM trips"))
                    .containsExactlyInAnyOrderElementsOf(rows("SELECT * FROM " + source + " WHERE month(ts) > 1"));
            assertThat(rows("SELECT * FROM by_shop")).containsExactlyInAnyOrder("0|1498500", "1|1499500", "2|1500500");
        } finally {
            sql("DROP TABLE " + source);
        }
    }

    private static void runPlaywright(Path log, Map<String, String> environment)
            throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder("node", "node_modules/@playwright/test/cli.js", "test")
                .directory(Path.of(System.getProperty("kiln.root"), "server", "web")
                        .toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().putAll(environment);
        Process playwright = builder.start();
        try {
            boolean passed = playwright.waitFor(10, TimeUnit.MINUTES) && playwright.exitValue() == 0;
            String output = Files.readString(log);
            assertThat(passed).withFailMessage(() -> output).isTrue();
            System.out.print(output);
        } finally {
            playwright.descendants().forEach(ProcessHandle::destroyForcibly);
            playwright.destroyForcibly();
        }
    }
}

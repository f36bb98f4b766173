package dev.kiln.it.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.kiln.it.OtherProcess;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.server.Main;
import dev.kiln.server.access.Passwords;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code kiln serve} in a process of its own, with the scheduler that it chooses. */
class ServeTest {
    private static final String ENDLESS =
            "SELECT sum(a.id * b.id % 7 + c.id) FROM range(99999) a, range(99999) b, range(99999) c";

    @TempDir
    Path directory;

    private Process server;

    @AfterEach
    void killServer() {
        if (server != null) {
            server.destroyForcibly().onExit().join();
        }
    }

    @Test
    void passwordsDoNotCrossANetworkInTheClearUnlessThatIsAskedFor() throws Exception {
        server = start("serve", "--port=0", "--host=0.0.0.0");
        assertThat(server.waitFor()).isEqualTo(2);
        assertThat(log()).contains("--tls-keystore", "--no-tls");
    }

    @Test
    void oneUsersEndlessTasksKeepNoOtherFromSpark() throws Exception {
        try (Metastore metastore = Metastore.open("jdbc:sqlite:" + directory.resolve("metastore.db"), Map.of())) {
            Stream.of("heavy", "analyst")
                    .forEach(user -> metastore.users().add(user, new Passwords(4).hash(user), true));
        }
        server = start(
                "serve",
                "--port=0",
                "--sql-port=0",
                "--conf=spark.master=local[2]",
                "--conf=spark.sql.catalog.INTERNAL_CATALOG.metastore.url=jdbc:sqlite:"
                        + directory.resolve("metastore.db"),
                "--conf=spark.kiln.workload.reports.users=heavy",
                "--conf=spark.kiln.workload.reports.slots=1");
        String url = await().atMost(Duration.ofMinutes(3))
                .until(this::log, text -> text.contains("serving at"))
                .replaceFirst("(?s).*endpoint is at (\\S+).*", "$1");
        for (int client = 0; client < 2; client++) {
            Connection heavy = HiveJdbc.connect(url, "heavy", "heavy");
            new Thread(new FutureTask<>(() -> HiveJdbc.rows(heavy, ENDLESS))).start();
        }
        try (Connection analyst = HiveJdbc.connect(url, "analyst", "analyst")) {
            // Each of these needs a task, and the other user's hold both slots.
            await().atMost(Duration.ofMinutes(3))
                    .pollInSameThread()
                    .until(
                            () -> HiveJdbc.rows(
                                    analyst,
                                    "SELECT count(*) FROM system.queries WHERE workload = 'reports' AND state = 'running' AND ms > 3000"),
                            List.of("2")::equals);
            assertThat(HiveJdbc.rows(analyst, "SELECT sum(id) FROM range(5)")).containsExactly("10");
        }
    }

    private Process start(String... arguments) throws IOException {
        String[] all = Stream.concat(Stream.of(arguments), Stream.of("--home=" + directory.resolve("home")))
                .toArray(String[]::new);
        return new ProcessBuilder(OtherProcess.command(Main.class, all))
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("server.log").toFile())
                .start();
    }

    private String log() throws IOException {
        return Files.readString(directory.resolve("server.log"));
    }
}

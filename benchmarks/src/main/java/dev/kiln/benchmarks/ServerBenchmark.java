package dev.kiln.benchmarks;

import dev.kiln.loader.queue.Daemon;
import dev.kiln.server.access.Passwords;
import dev.kiln.server.http.Listening;
import dev.kiln.server.serve.KilnServer;
import dev.kiln.server.session.Backend;
import dev.kiln.server.session.Home;
import dev.kiln.server.session.SessionSettings;
import dev.kiln.server.session.Sessions;
import dev.kiln.table.setting.KilnSettings;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.spark.sql.SparkSession;

/** Many clients query and list through the API, each without a pause: first alone, and then while loads run. */
record ServerBenchmark(int clients, Duration length, long rows) {
    private static final Duration LONGEST_WARM_UP = Duration.ofSeconds(20);
    private static final double LEAST_SHARE_LOADING = 0.99;
    private static final String USER = "benchmark";

    /** The times of one kind of request, in milliseconds. */
    private record Timings(Collection<Double> millis) {
        Timings() {
            this(new ConcurrentLinkedQueue<>());
        }

        /** By nearest rank. */
        double percentile(int percent) {
            return millis.stream()
                    .sorted()
                    .skip((millis.size() * (long) percent + 99) / 100 - 1)
                    .findFirst()
                    .orElseThrow();
        }
    }

    private record Phase(Instant start, Instant end, Timings queries, Timings listings, List<Future<?>> clients) {
        /** Fails if any request did. */
        Phase await() throws InterruptedException {
            for (Future<?> client : clients) {
                try {
                    client.get();
                } catch (ExecutionException e) {
                    throw new IllegalStateException("A client got an error or a wrong answer", e.getCause());
                }
            }
            return this;
        }
    }

    /** Starts Spark, the server and its workers as {@code kiln serve} does, in a home of their own. */
    @SuppressWarnings("try")
    void run(Path home, PrintStream out) throws IOException, InterruptedException {
        SparkSession spark = Sessions.start(SessionSettings.of(
                        new Home(home),
                        Map.of(
                                KilnSettings.ENGINE_MEMORY.key(),
                                Peers.ENGINE_MEMORY,
                                KilnSettings.RESULT_CACHE_ENABLED.key(),
                                "false"))
                .forServer());
        Backend backend = Backend.of(spark, SessionSettings.CATALOG);
        ExecutorService threads = Executors.newFixedThreadPool(clients);
        try (KilnServer server = new KilnServer(backend, Listening.onLoopback(0), Passwords.STANDARD);
                Daemon daemon = Daemon.start(spark, backend.catalog())) {
            ServedEvents events = new ServedEvents(rows);
            events.create(spark);
            String password = UUID.randomUUID().toString();
            backend.metastore().users().add(USER, Passwords.STANDARD.hash(password), true);
            ApiClient client = new ApiClient(server.url(), USER, password);
            events.list(client);

            start(threads, client, events, Collections.min(List.of(length, LONGEST_WARM_UP)))
                    .await();
            Phase alone = start(threads, client, events, length).await();
            LoadStream loads = new LoadStream(client);
            loads.start();
            Phase loading = start(threads, client, events, length);
            loads.keepUpUntil(loading.end());
            loading.await();
            report(alone, loading, loads, out);
        } finally {
            threads.shutdownNow();
            Sessions.stop();
        }
    }

    private Phase start(ExecutorService threads, ApiClient client, ServedEvents events, Duration time) {
        Instant start = Instant.now();
        Phase phase = new Phase(start, start.plus(time), new Timings(), new Timings(), new ArrayList<>());
        for (int number = 0; number < clients; number++) {
            Random random = new Random(number);
            phase.clients().add(threads.submit(() -> {
                while (Instant.now().isBefore(phase.end())) {
                    long asked = System.nanoTime();
                    events.query(client, random);
                    long answered = System.nanoTime();
                    events.list(client);
                    phase.listings().millis().add((System.nanoTime() - answered) / 1e6);
                    phase.queries().millis().add((answered - asked) / 1e6);
                }
                return true;
            }));
        }
        return phase;
    }

    private void report(Phase alone, Phase loading, LoadStream loads, PrintStream out)
            throws IOException, InterruptedException {
        int count = loads.finish();
        double share = loads.shareOf(loading.start(), loading.end());
        if (share < LEAST_SHARE_LOADING) {
            throw new IllegalStateException("Loads ran for only " + share + " of the time");
        }
        out.printf(
                Locale.ROOT,
                "%d clients for %d s on %,d rows, %d cores.%n%n| Requests | Loads | Count | Median | 99th percentile |%n|---|---|--:|--:|--:|%n",
                clients,
                length.toSeconds(),
                rows,
                Runtime.getRuntime().availableProcessors());
        row("Queries | Running", loading.queries(), out);
        row("Queries | None", alone.queries(), out);
        row("Listings | Running", loading.listings(), out);
        row("Listings | None", alone.listings(), out);
        out.printf(
                Locale.ROOT,
                "%nNo request failed, and every answer was right. %d loads of half the table succeeded, and ran for %.1f%% of the time.%n",
                count,
                100 * share);
    }

    private static void row(String name, Timings timings, PrintStream out) {
        out.printf(
                Locale.ROOT,
                "| %s | %,d | %,.0f ms | %,.0f ms |%n",
                name,
                timings.millis().size(),
                timings.percentile(50),
                timings.percentile(99));
    }
}

package dev.kiln.benchmarks;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Many clients query and list through the API, each without a pause: first alone, and then while loads run. */
record ServerBenchmark(int clients, Duration length, long rows) {
    private static final Duration LONGEST_WARM_UP = Duration.ofSeconds(20);
    private static final double LEAST_SHARE_LOADING = 0.99;
    private static final String USER = "benchmark";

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

    void run(Path home, PrintStream out) throws IOException, InterruptedException {
        ExecutorService threads = Executors.newFixedThreadPool(clients);
        try (BenchmarkServer server = new BenchmarkServer(home)) {
            ServedEvents events = new ServedEvents(rows);
            events.create(server.spark());
            ApiClient client = server.api(server.addUser(USER));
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
        loading.queries().printRow("Queries | Running", out);
        alone.queries().printRow("Queries | None", out);
        loading.listings().printRow("Listings | Running", out);
        alone.listings().printRow("Listings | None", out);
        out.printf(
                Locale.ROOT,
                "%nNo request failed, and every answer was right. %d loads of half the table succeeded, and ran for %.1f%% of the time.%n",
                count,
                100 * share);
    }
}

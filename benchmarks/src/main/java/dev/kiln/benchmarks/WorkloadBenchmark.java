package dev.kiln.benchmarks;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.thrift.TException;

/**
 * One user's lookups through the SQL endpoint: on an idle server, and while another user keeps every slot that they can get busy
 * and loads run. Then a process with a small heap sends the whole table.
 */
record WorkloadBenchmark(Duration length, long rows) {
    private static final int HEAVY_CLIENTS = 8;
    private static final String STREAMING_HEAP = "1g";
    private static final long PAUSE_MILLIS = 20;
    private static final int WARM_UP_LOOKUPS = 3000;

    /** The first stays in the engine, and the second has Spark do most of its work. */
    private static final List<String> HEAVY = List.of(
            "SELECT kind, count(DISTINCT note) FROM events GROUP BY kind",
            "SELECT max(levenshtein(soundex(note), note)) FROM events");

    void run(Path home, PrintStream out) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(HEAVY_CLIENTS + 1);
        try (BenchmarkServer server = new BenchmarkServer(home)) {
            ServedEvents events = new ServedEvents(rows);
            events.create(server.spark());
            String heavy = server.addUser("heavy");
            try (EndpointClient analyst = server.connect(server.addUser("analyst"))) {
                Random random = new Random(0);
                for (int lookup = 0; lookup < WARM_UP_LOOKUPS * length.toSeconds() / 60; lookup++) {
                    events.lookUp(analyst, random);
                }
                Timings idle = lookUpUntil(Instant.now().plus(length), events, analyst);
                LoadStream loads = new LoadStream(server.api(server.addUser("loader")));
                loads.start();
                Instant end = Instant.now().plus(length);
                List<Future<Integer>> others = IntStream.range(0, HEAVY_CLIENTS)
                        .mapToObj(client -> threads.submit(
                                () -> repeatUntil(end, HEAVY.get(client % HEAVY.size()), server.connect(heavy))))
                        .toList();
                Future<Timings> busy = threads.submit(() -> lookUpUntil(end, events, analyst));
                loads.keepUpUntil(end);
                int heavyQueries = 0;
                for (Future<Integer> other : others) {
                    heavyQueries += other.get();
                }
                report(idle, busy.get(), out);
                out.printf(
                        Locale.ROOT,
                        "%nBeside them, %d heavy queries and %d loads of half the table succeeded.%n",
                        heavyQueries,
                        loads.finish());
            }
        } finally {
            threads.shutdownNow();
        }
        out.println(ChildJvm.run(
                        WorkloadBenchmark.class,
                        List.of("-Xmx" + STREAMING_HEAP),
                        System.getProperty("java.class.path"),
                        home.toString(),
                        Long.toString(rows))
                .orElseThrow(() -> new IllegalStateException("The whole table was not sent")));
    }

    /** The process with the small heap, which holds the server and its client. It takes the home and the number of rows. */
    public static void main(String[] arguments) throws TException, IOException {
        long rows = Long.parseLong(arguments[1]);
        LongSummaryStatistics ids = new LongSummaryStatistics();
        try (BenchmarkServer server = new BenchmarkServer(Path.of(arguments[0]));
                EndpointClient client = server.connect(server.addUser("exporter"))) {
            long started = System.nanoTime();
            client.query(
                    "SELECT * FROM events",
                    page -> page.get(0).getI64Val().getValues().forEach(ids::accept));
            if (ids.getCount() != rows || ids.getSum() != rows * (rows - 1) / 2) {
                throw new IllegalStateException("The rows that came are not the table's: " + ids);
            }
            System.out.printf(
                    Locale.ROOT,
                    "With a heap of %s, all %,d rows came in %s.%n",
                    STREAMING_HEAP,
                    rows,
                    Report.time((System.nanoTime() - started) / 1e6));
        }
    }

    private static Timings lookUpUntil(Instant end, ServedEvents events, EndpointClient client)
            throws TException, InterruptedException {
        Random random = new Random(end.toEpochMilli());
        Timings timings = new Timings();
        while (Instant.now().isBefore(end)) {
            long asked = System.nanoTime();
            events.lookUp(client, random);
            timings.millis().add((System.nanoTime() - asked) / 1e6);
            Thread.sleep(PAUSE_MILLIS);
        }
        return timings;
    }

    private static int repeatUntil(Instant end, String query, EndpointClient client) throws TException {
        try (client) {
            int runs = 0;
            for (; Instant.now().isBefore(end); runs++) {
                client.query(query, page -> {});
            }
            return runs;
        }
    }

    private void report(Timings idle, Timings busy, PrintStream out) {
        out.printf(
                Locale.ROOT,
                "Lookups for %d s each in %,d rows, %d cores.%n%n| Server | Count | Median | 99th percentile |%n|---|--:|--:|--:|%n",
                length.toSeconds(),
                rows,
                Runtime.getRuntime().availableProcessors());
        idle.printRow("Idle", out);
        busy.printRow("Busy", out);
        out.printf(
                Locale.ROOT,
                "| Busy / idle | | %.1f | %.1f |%n",
                busy.percentile(50) / idle.percentile(50),
                busy.percentile(99) / idle.percentile(99));
    }
}

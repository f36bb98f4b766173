package dev.kiln.benchmarks;

import dev.kiln.table.setting.KilnSettings;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Clients insert single rows without a pause, each with a request id: one client, and then many. */
record SharedInsertBenchmark(int clients, Duration length) {
    private static final int ROUNDS = 3;
    private static final String USER = "benchmark";

    private interface Inserter {
        void insert(int client, String table, long id) throws Exception;
    }

    void run(Path home, PrintStream out) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(clients);
        List<EndpointClient> sessions = new ArrayList<>();
        try (BenchmarkServer server = new BenchmarkServer(home)) {
            ApiClient api = server.api(server.addUser(USER));
            for (int client = 0; client < clients; client++) {
                sessions.add(server.connect(USER));
            }
            out.printf(
                    Locale.ROOT,
                    "Rows a second, as the median of %d rounds, on %d cores.%n%n| Through | 1 client | %d clients | Ratio |%n|---|--:|--:|--:|%n",
                    ROUNDS,
                    Runtime.getRuntime().availableProcessors(),
                    clients);
            compare(
                    "HTTP",
                    server,
                    threads,
                    out,
                    (client, table, id) -> api.post(
                            "/table/rows?project=default&database=default&table=" + table,
                            Map.of(
                                    "request_id",
                                    "row-" + id,
                                    "rows",
                                    List.of(Map.of("id", id, "note", "note " + id)))));
            compare("SQL", server, threads, out, (client, table, id) -> {
                sessions.get(client).query("SET " + KilnSettings.REQUEST_ID.key() + " = row-" + id, page -> {});
                sessions.get(client)
                        .query("INSERT INTO " + table + " VALUES (" + id + ", 'note " + id + "')", page -> {});
            });
            out.printf("%nEvery table had each acknowledged row once.%n");
        } finally {
            sessions.forEach(EndpointClient::close);
            threads.shutdownNow();
        }
    }

    /** The first round only warms up. */
    private void compare(
            String way, BenchmarkServer server, ExecutorService threads, PrintStream out, Inserter inserter)
            throws Exception {
        double[] alone = new double[ROUNDS + 1];
        double[] together = new double[ROUNDS + 1];
        for (int round = 0; round <= ROUNDS; round++) {
            alone[round] = rate(server.spark(), threads, "one_" + way + round, 1, inserter);
            together[round] = rate(server.spark(), threads, "many_" + way + round, clients, inserter);
        }
        out.printf(
                Locale.ROOT,
                "| %s | %.1f | %.0f | %.1f |%n",
                way,
                median(alone),
                median(together),
                median(together) / median(alone));
    }

    private double rate(SparkSession spark, ExecutorService threads, String table, int count, Inserter inserter)
            throws Exception {
        spark.sql("CREATE TABLE " + table + " (id bigint, note string) TBLPROPERTIES (orderByKey = 'id')");
        AtomicLong ids = new AtomicLong();
        long started = System.nanoTime();
        List<Future<Boolean>> running = IntStream.range(0, count)
                .mapToObj(client -> threads.submit(() -> {
                    while (System.nanoTime() - started < length.toNanos() / ROUNDS) {
                        inserter.insert(client, table, ids.getAndIncrement());
                    }
                    return true;
                }))
                .toList();
        for (Future<Boolean> client : running) {
            client.get();
        }
        double seconds = (System.nanoTime() - started) / 1e9;
        Row found =
                spark.sql("SELECT count(*), count(DISTINCT id) FROM " + table).first();
        if (found.getLong(0) != ids.get() || found.getLong(1) != ids.get()) {
            throw new IllegalStateException(table + " has the counts " + found + " after " + ids + " inserts");
        }
        return (double) ids.get() / seconds;
    }

    private static double median(double[] rounds) {
        return Arrays.stream(rounds).skip(1).sorted().toArray()[ROUNDS / 2];
    }
}

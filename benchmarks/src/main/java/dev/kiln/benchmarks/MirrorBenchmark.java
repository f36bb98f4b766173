package dev.kiln.benchmarks;

import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Mirrors the four tables of {@code pgbench} while that runs at full speed on the same cores. */
record MirrorBenchmark(SparkSession kiln, int scale, Duration length) {
    private static final List<String> TABLES =
            List.of("pgbench_accounts", "pgbench_tellers", "pgbench_branches", "pgbench_history");
    private static final String CATALOG = "kiln.default.default.";
    private static final int ROUNDS = 3;

    void run(PrintStream out) throws Exception {
        SparkSession.setActiveSession(kiln);
        ExecutorService thread = Executors.newSingleThreadExecutor();
        try (LocalPostgres postgres = new LocalPostgres()) {
            postgres.pgbench("-i", "-q", "-s", Integer.toString(scale));
            postgres.execute("ALTER TABLE pgbench_history ADD id bigserial PRIMARY KEY");
            TABLES.forEach(table -> create(table, table, "postgres", postgres));
            out.printf(
                    Locale.ROOT,
                    "pgbench at scale %d with %d clients, on %d cores. The first copy took %.1f s.%n%n",
                    scale,
                    clients(),
                    Runtime.getRuntime().availableProcessors(),
                    loadAll());
            backlog(postgres, out);
            alongside(postgres, thread, out);
            TABLES.forEach(table -> requireEqual(table, postgres));
            out.printf("%nEvery mirror ended equal to its source.%n");
        } finally {
            thread.shutdownNow();
        }
    }

    /** Each has the machine in turn. The first round only warms up. */
    private void backlog(LocalPostgres postgres, PrintStream out) throws Exception {
        record Round(double made, double applied) {}
        Duration turn = Duration.ofSeconds(Math.max(1, length.toSeconds() / ROUNDS));
        List<Round> rounds = new ArrayList<>();
        for (int round = 0; round <= ROUNDS; round++) {
            double transactions = (double) pgbench(postgres, turn);
            rounds.add(new Round(transactions / (double) turn.toSeconds(), transactions / loadAll()));
        }
        Round median = rounds.stream()
                .skip(1)
                .sorted(Comparator.comparingDouble(round -> round.applied() / round.made()))
                .toList()
                .get(ROUNDS / 2);
        out.printf(
                Locale.ROOT,
                "| Transactions a second, in turns of %d s | pgbench makes | The mirrors apply | Ratio |%n|---|--:|--:|--:|%n"
                        + "| The median of %d | %,.0f | %,.0f | %.1f |%n%n",
                turn.toSeconds(),
                ROUNDS,
                median.made(),
                median.applied(),
                median.applied() / median.made());
    }

    /** A round of loads takes in what the round before it missed, so mirrors that fall behind have ever longer rounds. */
    private void alongside(LocalPostgres postgres, ExecutorService thread, PrintStream out) throws Exception {
        Future<Long> transactions = thread.submit(() -> pgbench(postgres, length));
        List<Double> rounds = new ArrayList<>();
        do {
            rounds.add(loadAll());
        } while (!transactions.isDone());
        double catchUp = loadAll();
        int third = Math.max(1, rounds.size() / 3);
        out.printf(
                Locale.ROOT,
                "| Both at once for %d s | |%n|---|--:|%n| pgbench's transactions a second | %,.0f |%n"
                        + "| Rounds of loads | %d |%n| A round in the first third (median) | %.1f s |%n"
                        + "| A round in the last third (median) | %.1f s |%n| The longest round | %.1f s |%n"
                        + "| The round after pgbench had ended | %.1f s |%n",
                length.toSeconds(),
                (double) transactions.get() / (double) length.toSeconds(),
                rounds.size(),
                new Timings(rounds.subList(0, third)).percentile(50),
                new Timings(rounds.subList(rounds.size() - third, rounds.size())).percentile(50),
                Collections.max(rounds),
                catchUp);
    }

    /** Without {@code -n} it would first truncate the history. */
    private static long pgbench(LocalPostgres postgres, Duration duration) throws Exception {
        return postgres.pgbench(
                "-n", "-M", "prepared", "-c", Integer.toString(clients()), "-T", Long.toString(duration.toSeconds()));
    }

    private static int clients() {
        return 4 * Runtime.getRuntime().availableProcessors();
    }

    /** Returns the seconds that it took. */
    private double loadAll() {
        long started = System.nanoTime();
        TABLES.forEach(this::load);
        return (System.nanoTime() - started) / 1e9;
    }

    private void requireEqual(String table, LocalPostgres postgres) {
        create(table + "_copy", table, "jdbc", postgres);
        load(table + "_copy");
        if (!digest(table).equals(digest(table + "_copy"))) {
            throw new IllegalStateException("The mirror of " + table + " differs from its source");
        }
        if (!kiln.table(CATALOG + "`" + table + "$history`")
                .filter("map_contains_key(parameters, 'copied_because')")
                .isEmpty()) {
            throw new IllegalStateException("The mirror of " + table + " was copied again");
        }
    }

    private void create(String table, String source, String format, LocalPostgres postgres) {
        kiln.sql("CREATE TABLE " + CATALOG + table + " TBLPROPERTIES (sourceFormat = '" + format + "', source = '"
                + source + "', source.url = '" + postgres.url() + "')");
    }

    private void load(String table) {
        kiln.sql("CALL kiln.system.load(table => '" + CATALOG + table + "')").collectAsList();
    }

    private Row digest(String table) {
        return kiln.table(CATALOG + table)
                .selectExpr("count(*)", "bit_xor(xxhash64(*))")
                .first();
    }
}

package dev.kiln.benchmarks;

import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** What changing a few rows of a large table costs, and what their masks cost the queries afterwards. */
final class RowChangeBenchmark {
    private static final int MERGED_KEYS = 10_000;
    private static final String COLUMNS =
            "id, int(pmod(xxhash64(id), 1000)) AS shop, date'2025-01-01' + int(id % 365) AS day,"
                    + " CAST(pmod(xxhash64(id, 1), 100000) / 100 AS decimal(12, 2)) AS amount, concat('note ', pmod(xxhash64(id, 2), 1000000)) AS note";
    private static final String TOTALS = "SELECT count(*), sum(amount), sum(shop) FROM ";
    private static final List<String> AGGREGATES = List.of(
            "SELECT sum(amount) FROM %s",
            "SELECT shop, count(*), sum(amount), avg(amount) FROM %s GROUP BY shop",
            "SELECT month(day), count(DISTINCT shop), sum(amount) FROM %s WHERE note LIKE '%%7' GROUP BY 1");

    private final Peers peers;
    private final SparkSession kiln;
    private final long rows;
    private final Report report;

    RowChangeBenchmark(Peers peers, long rows, Report report) {
        this.peers = peers;
        this.kiln = peers.kiln();
        this.rows = rows;
        this.report = report;
    }

    void run() {
        kiln.sql("USE kiln");
        create("large", "orderByKey = 'id'", rows);
        create("small", "orderByKey = 'id'", rows / 10);
        updateOneRow();
        create("merged", "orderByKey = 'id'", rows);
        merge();
        create("plain", "orderByKey = 'id'", rows);
        create("masked", "orderByKey = 'id'", rows);
        aggregate();
        create("keyed", "uniqueKey = 'id'", rows);
        upsert();
    }

    private void create(String table, String properties, long count) {
        run(
                kiln,
                "CREATE TABLE " + table + " TBLPROPERTIES (" + properties + ") AS SELECT " + COLUMNS + " FROM range("
                        + count + ")");
        run(kiln, "CALL system.optimize('" + table + "', full => true)");
    }

    private void updateOneRow() {
        IntFunction<String> change = run -> " SET amount = -1 WHERE id = " + (run + 1L) * 7919 % (rows / 10);
        Race race = new Race("One-row UPDATE (peer: the same on a tenth of the rows)", 15, 25);
        long before =
                FileUtils.sizeOfDirectory(peers.home().resolve("kiln/tables").toFile());
        report.add(race.run(
                run -> run(kiln, "UPDATE large" + change.apply(run)),
                run -> run(kiln, "UPDATE small" + change.apply(run))));
        long written =
                FileUtils.sizeOfDirectory(peers.home().resolve("kiln/tables").toFile()) - before;
        report.note(String.format(
                Locale.ROOT,
                "A one-row UPDATE adds %,d bytes to the warehouse on average.",
                written / (2L * (race.warmUps() + race.runs()))));
    }

    private void merge() {
        SparkSession delta = peers.delta();
        run(
                delta,
                "CREATE TABLE merged USING delta TBLPROPERTIES (delta.enableDeletionVectors = true) AS SELECT "
                        + COLUMNS + " FROM range(" + rows + ")");
        IntFunction<String> merge = run -> "MERGE INTO merged t USING (" + changes(run) + ") s ON t.id = s.id"
                + " WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *";
        report.add(new Race("MERGE of 10,000 scattered keys (peer: delta-spark with deletion vectors)", 3, 5)
                .run(
                        run -> run(kiln, merge.apply(run)).isEmpty(),
                        run -> !run(delta, merge.apply(run)).isEmpty()));
        requireSame(run(kiln, TOTALS + "merged"), run(delta, TOTALS + "merged"));
    }

    private void upsert() {
        report.add(
                new Race("INSERT of the same keys into a table with a uniqueKey (peer: Kiln's MERGE)", 3, 5)
                        .run(
                                run -> run(kiln, "INSERT INTO keyed " + changes(run)),
                                run -> run(
                                        kiln,
                                        "MERGE INTO plain t USING (" + changes(run)
                                                + ") s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *")));
        requireSame(run(kiln, TOTALS + "keyed"), run(kiln, TOTALS + "plain"));
    }

    /** One in each stretch of the table, and the last hundredth beyond its end. */
    private String changes(int run) {
        long step = rows * 101 / 100 / MERGED_KEYS;
        return "SELECT id, shop, day, CAST(amount + " + (run + 1) + " AS decimal(12, 2)) AS amount, note FROM (SELECT "
                + COLUMNS + " FROM (SELECT id * " + step + " + pmod(xxhash64(id, " + run + "), " + step
                + ") AS id FROM range(" + MERGED_KEYS + ")))";
    }

    private void aggregate() {
        String deleted = "pmod(xxhash64(id, 3), 20) = 0";
        run(kiln, "DELETE FROM masked WHERE " + deleted);
        requireSame(run(kiln, TOTALS + "masked"), run(kiln, TOTALS + "plain WHERE NOT " + deleted));
        for (boolean afterCommit : List.of(false, true)) {
            for (int number = 0; number < AGGREGATES.size(); number++) {
                report.add(aggregate(number, afterCommit));
            }
        }
    }

    private Race.Result aggregate(int number, boolean afterCommit) {
        int warmUps = 5;
        double[] masked = new double[warmUps + 15];
        double[] plain = new double[masked.length];
        for (int run = 0; run < masked.length; run++) {
            if (afterCommit) {
                run(
                        kiln,
                        "DELETE FROM masked WHERE id BETWEEN " + (100 * number + 4 * run) + " AND "
                                + (100 * number + 4 * run + 3));
            }
            masked[run] = Race.millis(() -> run(kiln, AGGREGATES.get(number).formatted("masked")));
            plain[run] = Race.millis(() -> run(kiln, AGGREGATES.get(number).formatted("plain")));
        }
        return new Race.Result(
                "Aggregate " + (number + 1) + " with 5% of the rows masked"
                        + (afterCommit ? ", first after a DELETE" : "") + " (peer: none masked)",
                Race.median(masked, warmUps),
                Race.median(plain, warmUps));
    }

    private static void requireSame(List<Row> found, List<Row> expected) {
        if (!found.equals(expected)) {
            throw new IllegalStateException("Kiln has " + found + " and its peer " + expected);
        }
    }

    private static List<Row> run(SparkSession session, String statement) {
        SparkSession.setActiveSession(session);
        return session.sql(statement).collectAsList();
    }
}

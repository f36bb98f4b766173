package dev.kiln.benchmarks;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.table.log.Json;
import java.io.IOException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.thrift.TException;

/** The table that the server's clients ask about, and the right answers, which are worked out without Spark or Kiln. */
final class ServedEvents {
    static final int DAYS = 30;

    private static final LocalDate FIRST_DAY = LocalDate.of(2025, 3, 1);
    private static final int KINDS = 7;
    private static final int AMOUNTS = 1009;
    private static final int OTHER_TABLES = 19;

    private final long rows;
    private final long[][] counts = new long[DAYS][KINDS];
    private final long[][] sums = new long[DAYS][KINDS];

    ServedEvents(long rows) {
        this.rows = rows;
        for (long id = 0; id < rows; id++) {
            counts[dayOf(id)][(int) (id % KINDS)]++;
            sums[dayOf(id)][(int) (id % KINDS)] += id % AMOUNTS;
        }
    }

    static String day(int number) {
        return FIRST_DAY.plusDays(number).toString();
    }

    void create(SparkSession spark) {
        spark.sql(("CREATE TABLE spark_catalog.default.events USING parquet AS SELECT id,"
                        + " date_add(date'%s', int(id * %d DIV %d)) AS day, int(id %% %d) AS kind, id %% %d AS amount,"
                        + " md5(string(id)) AS note FROM range(%d)")
                .formatted(FIRST_DAY, DAYS, rows, KINDS, AMOUNTS, rows));
        spark.sql(
                "CREATE TABLE events PARTITIONED BY (day) TBLPROPERTIES (source = 'spark_catalog.default.events', orderByKey = 'id')");
        spark.sql("CALL system.load(table => 'events')");
        for (int table = 0; table < OTHER_TABLES; table++) {
            spark.sql("CREATE TABLE other_" + table + " (id bigint)");
        }
    }

    /** One day's totals by kind, one row by its key, or a week's total. */
    void query(ApiClient client, Random random) throws IOException, InterruptedException {
        int day = random.nextInt(DAYS - 6);
        long id = random.nextLong(rows);
        switch (random.nextInt(3)) {
            case 0 ->
                expect(
                        client,
                        "SELECT kind, count(*), sum(amount) FROM events WHERE day = '" + day(day)
                                + "' GROUP BY kind ORDER BY kind",
                        IntStream.range(0, KINDS)
                                .filter(kind -> counts[day][kind] > 0)
                                .mapToObj(kind -> texts(kind, counts[day][kind], sums[day][kind]))
                                .toList());
            case 1 ->
                expect(
                        client,
                        "SELECT kind, amount FROM events WHERE id = " + id,
                        List.of(texts(id % KINDS, id % AMOUNTS)));
            default ->
                expect(
                        client,
                        "SELECT sum(amount) FROM events WHERE day BETWEEN '" + day(day) + "' AND '" + day(day + 6)
                                + "'",
                        List.of(texts(Arrays.stream(sums, day, day + 7)
                                .flatMapToLong(Arrays::stream)
                                .sum())));
        }
    }

    /** One row by its key. */
    void lookUp(EndpointClient client, Random random) throws TException {
        long id = random.nextLong(rows);
        List<Long> found = new ArrayList<>();
        client.query(
                "SELECT amount, note FROM events WHERE id = " + id,
                page -> found.addAll(page.get(0).getI64Val().getValues()));
        if (!found.equals(List.of(id % AMOUNTS))) {
            throw new IllegalStateException("The row " + id + " has the amounts " + found);
        }
    }

    void list(ApiClient client) throws IOException, InterruptedException {
        JsonNode page = client.get("/tables?project=default");
        JsonNode first = page.at("/items/0");
        if (page.path("items").size() != OTHER_TABLES + 1
                || !first.path("table").asText().equals("events")
                || first.path("rows").asLong() != rows) {
            throw new IllegalStateException("The list of tables is wrong: " + page);
        }
    }

    private int dayOf(long id) {
        return (int) (id * DAYS / rows);
    }

    private static void expect(ApiClient client, String sql, List<List<String>> expected)
            throws IOException, InterruptedException {
        JsonNode found = client.post("/query", Map.of("sql", sql)).path("rows");
        if (!found.equals(Json.of(expected))) {
            throw new IllegalStateException(sql + " gave " + found + ", not " + expected);
        }
    }

    private static List<String> texts(long... numbers) {
        return Arrays.stream(numbers).mapToObj(Long::toString).toList();
    }
}

package dev.kiln.benchmarks;

import dev.kiln.table.setting.KilnSettings;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Literal$;

/** Loads lineitem in one sort order and queries it, beside Spark on Parquet sorted the same way. */
final class LineItemBenchmark {
    private static final int LOOKUPS = 200;
    private static final int DAYS = 200;
    private static final LocalDate FIRST_FULL_DAY = LocalDate.of(1992, 6, 1);

    private final SparkSession kiln;
    private final SparkSession spark;
    private final Path source;
    private final Path sorted;
    private final LineItems.Order order;
    private final Report report;

    LineItemBenchmark(Peers peers, Path source, LineItems.Order order, Report report) {
        this.kiln = peers.kiln();
        this.spark = peers.spark();
        this.source = source;
        this.sorted = peers.home().resolve("sorted");
        this.order = order;
        this.report = report;
    }

    void run() {
        LineItems.createTable(kiln, source, order);
        report.add(race("Load from Parquet", 0, 3).run(run -> load(), run -> writeSorted()));
        spark.read().parquet(sorted.toString()).createOrReplaceTempView("lineitem");
        query(race("Q1", 1, 3), run -> TpchQueries.text(1, 1));
        query(race("Q6", 100, 21), run -> TpchQueries.text(6, 1));
        if (order == LineItems.Order.SHIPDATE) {
            kiln.conf().set(KilnSettings.RESULT_CACHE_ENABLED.key(), true);
            query(race("Q6 again, with the result cache", 20, 21), run -> TpchQueries.text(6, 1));
            kiln.conf().set(KilnSettings.RESULT_CACHE_ENABLED.key(), false);
            query(
                    race("One-day aggregate", DAYS / 2, DAYS / 2),
                    run -> "SELECT count(*), sum(l_extendedprice * (1 - l_discount)) FROM lineitem WHERE l_shipdate = "
                            + literal(FIRST_FULL_DAY.plusDays(11L * run)));
        }
        List<Row> keys = spark.read()
                .parquet(source.toString())
                .select(order.first, order.second)
                .orderBy(org.apache.spark.sql.functions.expr("hash(" + order.first + ", " + order.second + ")"))
                .takeAsList(LOOKUPS);
        query(
                race("Key lookup", LOOKUPS / 2, LOOKUPS / 2),
                run -> "SELECT * FROM lineitem WHERE %s = %s AND %s = %s"
                        .formatted(
                                order.first,
                                literal(keys.get(run).get(0)),
                                order.second,
                                literal(keys.get(run).get(1))));
    }

    private Race race(String name, int warmUps, int runs) {
        return new Race(name + ", by " + order.first, warmUps, runs);
    }

    private long load() {
        Table.LINEITEM.loadIn(kiln);
        return kiln.table("lineitem").count();
    }

    /** Like a load, this sorts each file and not the whole, so there is no shuffle. */
    private long writeSorted() {
        spark.read()
                .parquet(source.toString())
                .sortWithinPartitions(order.first, order.second)
                .write()
                .mode(SaveMode.Overwrite)
                .parquet(sorted.toString());
        return spark.read().parquet(sorted.toString()).count();
    }

    private void query(Race race, IntFunction<String> sql) {
        report.add(race.run(run -> answer(kiln, sql.apply(run)), run -> answer(spark, sql.apply(run))));
    }

    private static List<String> answer(SparkSession session, String sql) {
        Stream<String> rows = session.sql(sql).collectAsList().stream().map(Row::toString);
        return (sql.contains("ORDER BY") ? rows : rows.sorted()).toList();
    }

    private static String literal(Object value) {
        return Literal$.MODULE$.apply(value).sql();
    }
}

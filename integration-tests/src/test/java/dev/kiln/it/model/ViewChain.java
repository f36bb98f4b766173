package dev.kiln.it.model;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.KilnSpark;
import dev.kiln.table.setting.KilnSettings;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** A chain of views over the table {@code t}, each with a query that gives the same straight from the table's rows. */
final class ViewChain {
    private record Link(String name, String clauses, String query, String oracle) {
        Link(String name, String clauses, String query) {
            this(name, clauses, query, query);
        }
    }

    private static final List<List<Link>> CHAINS = List.of(
            List.of(
                    new Link(
                            "fine",
                            "PARTITIONED BY (p)",
                            "SELECT p, grp, count(*) AS n, sum(amt) AS total, avg(amt) AS mean, count(DISTINCT id) AS ids FROM t GROUP BY p, grp"),
                    new Link(
                            "coarse",
                            "",
                            "SELECT grp, sum(total) AS total, merge_state(mean) AS mean, merge_state(ids) AS ids FROM fine GROUP BY grp",
                            "SELECT grp, sum(amt), avg(amt), count(DISTINCT id) FROM t GROUP BY grp")),
            List.of(
                    new Link("sorted", "TBLPROPERTIES (orderByKey = 'grp')", "SELECT grp, p, amt FROM t WHERE p < 2"),
                    new Link(
                            "large",
                            "",
                            "SELECT grp, min(amt) AS least, sum(amt) AS total FROM sorted GROUP BY grp HAVING count(*) > 1",
                            "SELECT grp, min(amt), sum(amt) FROM t WHERE p < 2 GROUP BY grp HAVING count(*) > 1"),
                    new Link(
                            "overall",
                            "",
                            "SELECT count(*) AS n, merge_state(least) AS least FROM large",
                            "SELECT count(*), min(least) FROM (SELECT min(amt) AS least FROM t WHERE p < 2 GROUP BY grp HAVING count(*) > 1)")));

    private static final List<String> QUERIES = List.of(
            "SELECT count(*), sum(amt) FROM t WHERE p = 1",
            "SELECT grp, avg(amt), count(DISTINCT id) FROM t GROUP BY grp",
            "SELECT amt FROM t WHERE p < 2 AND grp = 1",
            "SELECT grp, min(amt) FROM t WHERE p < 2 GROUP BY grp");

    private final List<Link> links;

    ViewChain(int seed) {
        links = CHAINS.get(seed % CHAINS.size());
    }

    void create(SparkSession spark) {
        links.forEach(link ->
                spark.sql("CREATE MATERIALIZED VIEW " + link.name() + " " + link.clauses() + " AS " + link.query()));
    }

    void drop(SparkSession spark) {
        spark.sql("DROP MATERIALIZED VIEW " + links.get(0).name() + " CASCADE");
    }

    /** A statement that looks after one of the views, and so changes no answer. */
    String maintenance(SplittableRandom random) {
        List<String> statements = List.of(
                "CALL system.optimize('%s', true)",
                "CALL system.vacuum('%s', 0)",
                "REFRESH MATERIALIZED VIEW %s FULL",
                "CALL system.rebuild(table => '%s')",
                "CALL system.rebuild(table => '%s', batch_rows => 3, max_batches => 1)");
        return statements
                .get(random.nextInt(statements.size()))
                .formatted(links.get(random.nextInt(links.size())).name());
    }

    /** {@code plain} is a session whose {@code t} is put in place here, from the model's rows. */
    void assertExact(
            SparkSession spark, SparkSession plain, Contents model, SplittableRandom random, Supplier<String> story) {
        StructType schema = StructType.fromDDL(
                model.columns().stream().map(column -> column + " int").collect(joining(", ")));
        plain.createDataFrame(
                        model.live().stream()
                                .map(row -> RowFactory.create(row.toArray()))
                                .toList(),
                        schema)
                .coalesce(1)
                .createOrReplaceTempView("t");
        for (Link link : links) {
            assertThat(KilnSpark.rows(spark.table(link.name())))
                    .as(() -> link.name() + " after " + story.get())
                    .containsExactlyInAnyOrderElementsOf(KilnSpark.rows(plain.sql(link.oracle())));
        }
        String query = QUERIES.get(random.nextInt(QUERIES.size()));
        List<String> expected = KilnSpark.rows(plain.sql(query));
        for (boolean rewrite : List.of(false, true)) {
            spark.conf().set(KilnSettings.REWRITE_ENABLED.key(), rewrite);
            assertThat(KilnSpark.rows(spark.sql(query)))
                    .as(() -> query + " after " + story.get())
                    .containsExactlyInAnyOrderElementsOf(expected);
        }
    }
}

package dev.kiln.it.offload;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.bridge.scan.ScanMetrics;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The plans that do less than Spark's, and give its answers. */
class CheaperPlansTest extends Differential {
    @Override
    boolean needsSecondTable() {
        return true;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void giveSparksAnswers(boolean ansi) {
        compareInBothModes(List.of());
        sql("SET spark.sql.ansi.enabled = " + ansi, "SET spark.kiln.offload.mode = single");
        Stream.of(
                        "SELECT c, b, f, grouping_id(), count(*), count(s), sum(m), avg(m), avg(y), min(s), max(d), sum(r) FROM $t GROUP BY CUBE (c, b, f)",
                        "SELECT c, y, sum(y), max(c), count(*) FILTER (WHERE y > 0), try_sum(abs(w)) FROM $t GROUP BY ROLLUP (c, y) HAVING count(*) > 1",
                        "SELECT y % 3, length(s), sum(i), avg(n) FROM $t GROUP BY y % 3, ROLLUP (length(s))",
                        "SELECT c, b, count(DISTINCT y), count(DISTINCT d), count(*) FROM $t GROUP BY ROLLUP (c, b)",
                        "SELECT c, count(*), sum(y) FROM $t WHERE id % 7 = 8 GROUP BY GROUPING SETS ((c), (), ())",
                        "SELECT c, b FROM $t GROUP BY ROLLUP (c, b)",
                        // Which error Spark raises for this overflow depends on how its tasks divide the rows.
                        "SELECT c, " + (ansi ? "max" : "sum") + "(abs(w)) FROM $t GROUP BY ROLLUP (c)",
                        "SELECT c, count(DISTINCT y), count(DISTINCT s), count(DISTINCT f), count(DISTINCT m), count(*), avg(y), max(s) FROM $t GROUP BY c",
                        "SELECT count(DISTINCT y), count(DISTINCT d) FILTER (WHERE b), count(*) FILTER (WHERE y > 0) FROM $t",
                        "SELECT count(DISTINCT y), count(DISTINCT length(s)), count(*), sum(y) FROM $t WHERE id % 7 = 8",
                        "SELECT f, count(DISTINCT f), count(DISTINCT r), sum(DISTINCT y), count(DISTINCT c, b) FROM $t GROUP BY f",
                        "SELECT y % 2, count(DISTINCT if(id < 0, s, NULL)), count(DISTINCT y % 2) + 1 FROM $t GROUP BY 1 HAVING count(DISTINCT c) > 0",
                        "SELECT regexp_replace(s || '/ab', '/', '[$0]'), regexp_replace(s || 'ab', 'ab', '$0$0'), regexp_replace(s, '(a)', '$0$1') FROM $t",
                        "SELECT regexp_replace(s || '.\\n', '\\n|[.]$', 'X') FROM $t",
                        "SELECT id, s FROM $t ORDER BY id DESC LIMIT 5 OFFSET 20",
                        "SELECT c, count(*) FROM $t GROUP BY c ORDER BY c LIMIT 3 OFFSET 1000",
                        "SELECT soundex(s), id FROM (SELECT * FROM $t ORDER BY id LIMIT 30 OFFSET 7) ORDER BY id LIMIT 4 OFFSET 2",
                        "SELECT count(*) FROM (SELECT id FROM $t LIMIT 50 OFFSET 280)",
                        "SELECT count(*), count(s), count(y), min(y), max(i), max(w), min(d), max(d) FROM $t",
                        "SELECT min(y) + 1, max(s), min(f), count(NULL) FROM $t",
                        "SELECT id FROM $t, (SELECT max(id) AS last, count(*) AS total FROM $u) WHERE id IN (last, total)",
                        "SELECT max(id) FROM $t UNION ALL SELECT count(s) FROM $u",
                        "SELECT (SELECT sum(y) FROM $t WHERE id > 9), (SELECT max(s) FROM $t WHERE id > 9), (SELECT count(*) FROM $t WHERE id > 9), (SELECT min(d) FROM $t WHERE id > 10)",
                        "SELECT p.id, q.id, r.id FROM $t p LEFT JOIN $t q ON p.y = q.y AND q.id < 20 JOIN $u r ON p.c = r.c AND r.b",
                        "SELECT p.id, q.id, r.id FROM $t p LEFT JOIN $u q ON p.y = q.y JOIN $u r ON p.c = r.c AND coalesce(q.id, 3) > r.id",
                        "SELECT p.id, q.id, z.id FROM $u r JOIN ($t p LEFT JOIN $u q ON p.y = q.y LEFT JOIN $u z ON z.c <=> q.c) ON p.id = r.id",
                        "SELECT p.id, r.id FROM $t p LEFT JOIN $u q ON p.y = q.y AND p.b JOIN $u r ON p.c = r.c WHERE q.y IS NULL",
                        "SELECT p.id, r.id FROM $t p LEFT JOIN $u q ON p.y <=> q.y JOIN $u r ON p.c = r.c WHERE q.y IS NULL",
                        "SELECT p.id, q.id FROM $t p LEFT JOIN $u q ON p.y = q.y WHERE NOT EXISTS (SELECT 1 FROM $u r WHERE r.id = q.id + 1)",
                        "SELECT sum(y + 1), sum(y + -7), sum(id + 5), sum(i + 1L) FROM $t",
                        "SELECT sum(i + 2147483647) FROM $t",
                        "SELECT sum(y + 1) FROM $t WHERE id % 7 = 8",
                        "SELECT id % 50, sum(y + 1), sum(if(b, y, NULL) + 3) FROM $t GROUP BY 1",
                        "SELECT id, sum(y + 2) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING) FROM $t",
                        "SELECT y, y + 1, y IS NULL, if(y > 0, c, 'x'), c, length(c), d, year(d), count(*) FROM $t GROUP BY ALL",
                        "SELECT /*+ BROADCAST(p) */ p.id, q.id FROM $t p JOIN $u q ON p.y = q.y AND p.id > q.id",
                        "SELECT /*+ BROADCAST(p) */ p.id, q.id FROM $u p CROSS JOIN $u q",
                        "SELECT /*+ SHUFFLE_HASH(q) */ p.id, q.id FROM $u p RIGHT JOIN $t q ON p.y = q.y",
                        "SELECT /*+ BROADCAST(q) */ p.id, q.id FROM $u p LEFT JOIN $t q ON p.y = q.y")
                .forEach(query -> compare(query, "ANSI " + ansi));
        outcome();
    }

    @Test
    void groupingSetsCopyGroupsAndNotRows() {
        sql("CREATE TABLE t AS SELECT id, id % 3 AS a, id % 5 AS b FROM range(100)");
        assertThat(engineSql("SELECT a, b, sum(id) FROM t GROUP BY ROLLUP (a, b)"))
                .matches(".*arrayJoin.*sum\\(.*`t`.*");
    }

    @Test
    void aStringWithFewValuesIsNotTakenForAKey() {
        sql(
                "CREATE TABLE orders AS SELECT id, id % 30000 AS customer, id % 3000 AS store FROM range(300000)",
                "CREATE TABLE customers AS SELECT id, 'country ' || id % 10 AS country FROM range(30000)",
                "CREATE TABLE stores AS SELECT id, 'country ' || id % 10 AS country FROM range(3000)");
        String query =
                "SELECT count(*) FROM orders o, customers c, stores s WHERE o.customer = c.id AND o.store = s.id AND c.country = s.country";
        assertThat(engineSql(query)).containsPattern("`orders`[^J]*INNER JOIN [^J]*`(customers|stores)`[^J]* ON ");
        assertThat(row(query)).isEqualTo("300000");
    }

    @Test
    void aHintNamesTheSideThatIsHeldInMemory() {
        sql("CREATE TABLE large AS SELECT id FROM range(5000)", "CREATE TABLE small AS SELECT id FROM range(10)");
        assertThat(engineSql("SELECT count(*) FROM small JOIN large USING (id)"))
                .matches(".*`large`.* JOIN .*`small`.*");
        assertThat(engineSql("SELECT count(*) FROM small JOIN large USING (id) WHERE large.id % 2 = 0"))
                .matches(".*`large`.* JOIN .*`small`.*");
        assertThat(engineSql("SELECT /*+ BROADCAST(large) */ count(*) FROM small JOIN large USING (id)"))
                .matches(".*`small`.* JOIN .*`large`.*");
    }

    @ParameterizedTest
    @ValueSource(strings = {"single", "distributed"})
    void aFilterOfACalendarSkipsFacts(String mode) {
        String facts = "SELECT id, if(id % 1000 = 0, NULL, int(id DIV 1000) - 300) AS day FROM range(600000)";
        String days =
                "SELECT if(id % 50 = 0, NULL, int(id) - 310) AS day, id % 365 DIV 31 AS month, id DIV 365 AS year FROM range(730)";
        sql(
                "CREATE TABLE subject TBLPROPERTIES (orderByKey = 'day') AS " + facts,
                "CREATE TABLE subject2 AS " + days,
                "SET spark.kiln.offload.mode = " + mode);
        setOracle(facts);
        setSecondOracle(days);
        String month = "SELECT count(*), sum(id) FROM subject JOIN subject2 USING (day) WHERE month = 2 AND year = 1";
        assertThat(Plans.metric(spark.sql(month), ScanMetrics.ROWS_READ)).isBetween(30_000L, 150_000L);
        assertThat(Plans.metric(
                        spark.sql(month.replace("SELECT", "SELECT /*+ BROADCAST(subject2) */")), ScanMetrics.ROWS_READ))
                .isBetween(30_000L, 150_000L);
        List<String> queries = Stream.of(
                        "= q.day AND month = 0 AND year = 0",
                        "= q.day AND month = 9",
                        "= q.day AND month = 11 AND year = 1",
                        "= q.day AND month = 3 AND year + month = 0",
                        "<=> q.day AND month = 1",
                        "= q.day + 40 AND month = 4",
                        "= q.day AND month = (SELECT max(year) FROM $u)")
                .map(condition -> "SELECT count(*), sum(id) FROM $t p JOIN $u q ON p.day " + condition)
                .toList();
        queries.forEach(query -> compare(query, mode));

        sql("INSERT INTO subject2 VALUES (299, 9, 0)", "DELETE FROM subject WHERE day = -20");
        setOracle(facts + " WHERE id DIV 1000 <> 280 OR id % 1000 = 0");
        setSecondOracle(days + " UNION ALL SELECT 299, 9, 0");
        queries.forEach(query -> compare(query, mode + ", after commits"));
        outcome();
    }

    private String engineSql(String query) {
        return Plans.engineNode(spark.sql(query)).work().sql();
    }

    @Test
    void factsAreGroupedBeforeTheyMeetTheirLabels() {
        compareOnLargeTables(
                query -> assertThat(engineSql(query)).as(query).matches(".*GROUP BY.*GROUP BY.*"),
                "SELECT name, kind, count(*), count(amount), sum(amount), avg(amount), avg(id), min(note), sum(id / 4) FROM $t JOIN $u USING (item) GROUP BY name, kind",
                "SELECT upper(name), day, max(id), count(*) FILTER (WHERE amount > 5) FROM $t f JOIN $u l ON f.item = l.item AND f.day <> l.kind GROUP BY 1, 2",
                "SELECT a.name, b.name, sum(amount) FROM $t f, $u a, $u b WHERE f.item = a.item AND a.kind = b.item AND f.day IN (SELECT kind FROM $u) GROUP BY 1, 2",
                "SELECT name, note, sum(amount) FROM $t JOIN $u USING (item) GROUP BY ROLLUP (name, note)");
    }

    @Test
    void factsAreJoinedFirstWhereTheJoinDropsManyOrAMeasureMayFail() {
        compareOnLargeTables(
                query -> assertThat(engineSql(query)).as(query).doesNotMatch(".*GROUP BY.*GROUP BY.*"),
                "SELECT name, sum(amount) FROM $t f JOIN $u l ON f.id % 1000 = l.item AND f.item = l.kind GROUP BY 1",
                "SELECT name, count(*) FROM $t f JOIN $u l ON f.item <=> l.item GROUP BY 1",
                "SELECT name, max(element_at(array(id), if(item < 50, 1, 0))) FROM $t JOIN $u USING (item) GROUP BY 1");
    }

    @Test
    void anAggregateThatIsUsedTwiceIsComputedOnce() {
        String totals =
                "WITH c AS (SELECT item, day, sum(amount) AS total, max(note) AS note, 1 AS one FROM $t WHERE id % 3 > 0 GROUP BY 1, 2) ";
        compareOnLargeTables(
                query -> assertThat(Plans.metric(spark.sql(query), ScanMetrics.ROWS_READ))
                        .as(query)
                        .isBetween(300_000L, 310_000L),
                totals + "SELECT * FROM (SELECT * FROM c UNION ALL SELECT * FROM c) ORDER BY item, day LIMIT 900",
                totals
                        + "SELECT count(*), sum(a.total), min(b.note) FROM (SELECT *, rank() OVER (ORDER BY item, day) AS n FROM c) a"
                        + " FULL JOIN (SELECT *, rank() OVER (ORDER BY item, day) AS n FROM c) b ON a.n = b.n + 1 AND a.note <= b.note AND a.total < b.total");
    }

    @Test
    void theLogGivesCountsAndExtremesAsTheTableChanges() {
        String query = "SELECT count(*), count(n), min(n), max(n) FROM t";
        sql("CREATE TABLE t (n int)");
        assertThat(row(query)).isEqualTo("0|0|NULL|NULL");
        sql("INSERT INTO t VALUES (5), (NULL), (-2)", "INSERT INTO t VALUES (NULL)", "INSERT INTO t VALUES (9)");
        assertThat(row(query)).isEqualTo("5|3|-2|9");
        assertThat(engineSql(query)).doesNotContain("`t`");
        sql("DELETE FROM t WHERE n = -2", "UPDATE t SET n = 7 WHERE n = 9");
        assertThat(row(query)).isEqualTo("4|2|5|7");
        sql("ALTER TABLE t ADD COLUMN later int", "INSERT INTO t VALUES (1, 3)");
        assertThat(row("SELECT count(later), max(later) FROM t")).isEqualTo("1|3");
        assertThat(row(query + " VERSION AS OF 1")).isEqualTo("3|2|-2|5");
    }

    @Test
    void totalsOfTheSameRowsAreReadOnce() {
        sql("CREATE TABLE t AS SELECT id, id % 3 AS a, id % 5 AS b FROM range(100)");
        assertThat(spark.sql("SELECT (SELECT sum(a) FROM t WHERE id > 9), (SELECT max(b) FROM t WHERE id > 9)")
                        .queryExecution()
                        .optimizedPlan()
                        .toString())
                .contains("mergedValue");
    }

    /** Some labels share an item, some items have none, and both have NULLs. */
    private void compareOnLargeTables(Consumer<String> checkPlan, String... queries) {
        String facts =
                "SELECT id, if(id % 97 = 0, NULL, int(id % 60)) AS item, int(id % 7) AS day, 'note ' || id % 3 AS note,"
                        + " if(id % 11 = 0, NULL, CAST(id % 1000 / 8 AS decimal(9, 3))) AS amount FROM range(300000)";
        String labels =
                "SELECT int(id % 50) AS item, if(id % 9 = 0, NULL, 'name ' || id % 20) AS name, int(id % 4) AS kind FROM range(70)";
        createTable("subject", "", List.of(facts));
        createTable("subject2", "", List.of(labels));
        setOracle(facts);
        setSecondOracle(labels);
        for (String query : queries) {
            checkPlan.accept(query.replace("$t", "subject").replace("$u", "subject2"));
            compare(query, "large tables");
        }
        outcome();
    }
}

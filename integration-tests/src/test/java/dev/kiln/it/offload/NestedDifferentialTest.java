package dev.kiln.it.offload;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Explode;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.JsonTuple;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.junit.jupiter.api.Test;

/** Operators over nested values, JSON and windows of time. */
class NestedDifferentialTest extends Differential {

    /** With the slots of {@link CallTemplates}. */
    private static final List<String> QUERIES = """
            SELECT id, «explode¦explode_outer¦posexplode¦posexplode_outer»(«ints¦grid¦items¦dict¦record.c¦words») FROM $t
            SELECT id, «inline¦inline_outer»(items) FROM $t WHERE small > 0
            SELECT id, stack(2, y, word, small) FROM (SELECT id, int(y) AS y, word, small, s FROM $t)
            SELECT e.sku, count(*), sum(e.qty), count(DISTINCT id) FROM $t LATERAL VIEW «¦OUTER» explode(items) v AS e GROUP BY 1
            SELECT id, p, e FROM $t LATERAL VIEW «¦OUTER» explode(grid) v AS row LATERAL VIEW «¦OUTER» posexplode(row) u AS p, e WHERE e > 0 OR p IS NULL
            SELECT id, e FROM $t LATERAL VIEW explode(«split(word, ',')¦sequence(0, small)¦from_json(json, 'c array<INT>').c») v AS e
            SELECT id, json_tuple(json, 'a', «'b'¦'c', 'd'¦'a'») FROM $t
            SELECT a, count(*) FROM $t LATERAL VIEW json_tuple(json, 'a', 'b') v AS a, e GROUP BY 1
            SELECT «ints¦grid¦items¦record¦record.d¦reals¦dict['a']¦map_keys(dict)», count(*), max(id) FROM $t GROUP BY 1
            SELECT count(DISTINCT «ints¦items¦record»), count(«ints¦dict¦record.d»), min(«ints¦grid¦items»), max(«words¦items») FROM $t
            SELECT small, max_by(«ints¦dict¦record», id), min_by(id, struct(word, id)) FROM $t GROUP BY 1
            SELECT small, sort_array(collect_list(«ints¦items¦struct(id, word)»)), sort_array(collect_set(«ints¦record.b¦price»)) FROM $t where id < 600 GROUP BY 1
            SELECT id, «ints¦grid¦items¦record» AS k FROM $t ORDER BY k «¦DESC¦NULLS LAST¦DESC NULLS FIRST», id LIMIT 200
            SELECT a.id, b.id, b.«dict¦record¦items» FROM $t a «¦LEFT¦FULL» JOIN $u b ON a.«ints = b.ints¦record.a = b.dict['a']¦id = b.id» where nvl(a.id, 0) < 600
            SELECT id, «ints¦dict¦record» FROM $t WHERE record.b = 'x' AND «dict['a'] > 0¦size(items) > 1¦record.d.e IS NULL»
            SELECT «ints FROM $t UNION ALL SELECT array(small)¦record FROM $t UNION ALL SELECT record¦grid FROM $t UNION SELECT array(ints)» FROM $u
            SELECT id, lag(«ints¦record¦dict») OVER w, first(«ints¦record.a») OVER w, collect_list(small) OVER w FROM $t where id < 600 WINDOW w AS (PARTITION BY «words¦record.a» ORDER BY id)
            SELECT id, count(*) OVER (PARTITION BY y ORDER BY «day RANGE 90 PRECEDING¦moment RANGE INTERVAL 1 HOUR PRECEDING¦moment RANGE INTERVAL 2 DAYS PRECEDING») FROM $t where id < 600
            SELECT window(«moment¦clock», «'1 hour'¦'1 day'¦'30 minutes', '10 minutes'¦'7 days', '7 days', '4 days'»), count(*) FROM $t GROUP BY 1
            SELECT small, session_window(moment, '20 minutes') AS w, count(*), sum(price) FROM $t GROUP BY small, session_window(moment, '20 minutes')
            SELECT y, approx_count_distinct(«word¦price¦id¦moment»), count(*) FROM $t GROUP BY 1
            SELECT b, mode(«if(id % 4 = 0, small, 3)¦if(id % 4 = 0, word, 'w')») FROM $t GROUP BY 1
            SELECT soundex(word), count(*), sum(price) FROM $t WHERE soundex(c) <> 'N630' GROUP BY 1
            SELECT soundex(a.word) AS k, sum(b.price) FROM $t a JOIN $u b ON a.id = b.id WHERE soundex(b.c) <> 'A000' GROUP BY 1
            """.lines().toList();

    private int turn;

    @Override
    boolean needsSecondTable() {
        return true;
    }

    @Test
    void everyQueryGivesSparksAnswer() {
        int queries = Integer.getInteger("kiln.queries", Math.max(16, 48 / seeds(3).length));

        assertThat(compareWithSpark(
                        RandomCalls::new,
                        generator -> generator.call(QUERIES.get(turn++ % QUERIES.size()), 0),
                        queries))
                .contains(Generate.class, Explode.class, GetStructField.class, JsonTuple.class);
    }
}

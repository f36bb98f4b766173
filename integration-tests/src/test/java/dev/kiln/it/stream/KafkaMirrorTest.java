package dev.kiln.it.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.embeddedkafka.KafkaBroker;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

/** Tables that must stay true to a topic while it is compacted, cut back, grown and created again. */
class KafkaMirrorTest extends KafkaLoads {
    private static final String REPLACING = ", mergeMode = 'replacing', orderByKey = 'id'";
    private static final String MIRROR = ", mergeMode = 'replacing', orderByKey = '_key', deletedColumn = '_tombstone'";

    private long clock = System.currentTimeMillis();

    @Test
    void theHighestOffsetWinsWhateverTheLayoutAndTheBatches() throws Exception {
        kafka.create("states", 3);
        Random random = new Random(7);
        Map<Integer, Integer> latest = new TreeMap<>();
        try (Producer<byte[], byte[]> producer =
                kafka.producer(Map.of("linger.ms", 20, "max.in.flight.requests.per.connection", 1))) {
            // The first partition is long enough to be divided between tasks. Timestamps are in no order.
            for (int number = 0; number < 130_000; number++) {
                int id = number % 10 == 0 ? random.nextInt(300) : 3 * random.nextInt(100);
                latest.put(id, number);
                producer.send(timed("states", id % 3, clock + random.nextInt(1000), id, number));
            }
        }
        List<String> expected = latest.entrySet().stream()
                .map(entry -> entry.getKey() + "|" + entry.getValue())
                .toList();
        String create = "CREATE OR REPLACE TABLE t (id int NOT NULL, n int, v int NOT NULL) %s TBLPROPERTIES ("
                + kafka.properties("states") + REPLACING + "%s)";
        String query = ", sourceSchema = 'id int, n int', sourceQuery = 'SELECT *, 1 AS v FROM source %s'";
        for (String table : List.of(
                create.formatted("PARTITIONED BY (truncate(100, id), bucket(2, id))", ""),
                create.formatted("PARTITIONED BY (bucket(3, id))", ", versionColumn = 'v'"),
                create.formatted("", query.formatted("ORDER BY n DESC")),
                create.formatted("", "").replace(REPLACING, ", uniqueKey = 'id', orderByKey = 'n'"))) {
            sql(table, LOAD);
            assertThat(rows("SELECT id, n FROM t ORDER BY id")).as(table).isEqualTo(expected);
        }
        sql(create.formatted("PARTITIONED BY (bucket(2, id))", ", onError = 'quarantine'"));
        load("max_rows => 60000");
        load("max_rows => 60000");
        load("");
        assertThat(rows("SELECT id, n FROM t ORDER BY id")).isEqualTo(expected);
    }

    @Test
    void betweenPartitionsTheLaterMessageWins() throws Exception {
        kafka.create("moving", 2);
        long now = System.currentTimeMillis();
        kafka.send(timed("moving", 1, now + 9, 1, 10));
        kafka.send(timed("moving", 1, now + 1, 1, 11));
        kafka.send(timed("moving", 0, now + 2, 1, 12));
        kafka.send(timed("moving", 0, now + 3, 2, 20));
        kafka.send(timed("moving", 1, now + 4, 2, 21));
        sql(
                "CREATE TABLE t (id int NOT NULL, n int) TBLPROPERTIES (" + kafka.properties("moving") + REPLACING
                        + ")",
                LOAD);
        assertThat(rows("SELECT * FROM t ORDER BY id")).containsExactly("1|12", "2|21");
    }

    @Test
    void aQueryThatLosesTheOrderMustGiveOneRowForEachKey() throws Exception {
        kafka.create("unordered", 1);
        kafka.send("unordered", 0, "{'id':1,'n':2}", "{'id':1,'n':1}");
        sql(
                "CREATE TABLE t TBLPROPERTIES (" + kafka.properties("unordered") + REPLACING
                        + ", sourceSchema = 'id int, n int, _offset bigint', sourceQuery = 'SELECT DISTINCT id, n FROM source')");
        assertRefused(LOAD, "different rows for the key '{\"id\":1}'", "max_by");
        sql(
                "ALTER TABLE t SET TBLPROPERTIES (sourceQuery = 'SELECT id, max_by(n, _offset) AS n FROM source GROUP BY id')",
                LOAD);
        assertThat(rows("SELECT * FROM t")).containsExactly("1|1");
    }

    @Test
    void aMirrorThatMayHaveMissedADeleteIsRefused() throws Exception {
        kafka.create(
                "people", 1, Map.of("cleanup.policy", "compact", "min.cleanable.dirty.ratio", "0", "segment.ms", "1"));
        put("people", "a", "{'n':1}");
        put("people", "b", "{'n':2}");
        String create = "CREATE TABLE %s (_key string NOT NULL, n int, _tombstone boolean) TBLPROPERTIES ("
                + kafka.properties("people") + MIRROR + ")";
        sql(create.formatted("t"), LOAD);

        // Compaction within the retention removes only what a later message outdates.
        put("people", "b", "{'n':3}");
        put("people", "b", "{'n':4}");
        put("people", "c", "{'n':5}");
        kafka.awaitCompaction("people", 0, 2);
        sql(LOAD);
        long version = table("t").snapshot().version();
        assertThat(load("")).isEqualTo("no_change|0|0");
        assertThat(table("t").snapshot().version()).isEqualTo(version);

        // Lag alone removes nothing.
        kafka.configure("people", "delete.retention.ms", "1");
        put("people", "d", "{'n':6}");
        assertThat(load("")).isEqualTo("loaded|1|0");

        put("people", "a", null);
        put("people", "e", "{'n':7}");
        put("people", "f", "{'n':8}");
        kafka.awaitCompaction("people", 0, 0);
        // The first compaction only dates the tombstone, and the next needs another closed segment.
        put("people", "f", "{'n':8}");
        kafka.awaitCompaction("people", 0, 6);
        assertRefused(
                LOAD,
                "Offset 6 of partition 0 of the topic people has no message",
                "delete.retention.ms",
                "full => true");
        kafka.configure("people", "delete.retention.ms", "86400000");
        assertRefused(LOAD, "lagged past the 1 ms");
        loadAcceptingLoss();
        assertThat(rows("SELECT _key FROM t ORDER BY _key")).containsExactly("a", "b", "c", "d", "e", "f");
        load("full => true");
        assertThat(rows("SELECT _key, n FROM t ORDER BY _key")).containsExactly("b|4", "c|5", "d|6", "e|7", "f|8");
    }

    @Test
    void aPositionWithNoTimeIsJudgedByTheMessagesAlsoWhereTheSettingsAreWithheld() throws Exception {
        kafka.create(
                "old", 1, Map.of("cleanup.policy", "compact", "min.cleanable.dirty.ratio", "0", "segment.ms", "1"));
        kafka.allowOnlyReading("old");
        spark.conf()
                .set(
                        "spark.kiln.secret.login",
                        "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"kiln\" password=\"open-sesame\";");
        long now = System.currentTimeMillis();
        put("old", 1_000, "a", "{'n':1}");
        sql(
                "CREATE TABLE t (_key string NOT NULL, n int, _tombstone boolean) TBLPROPERTIES ("
                        + kafka.properties("old").replace(kafka.address(), kafka.securedAddress()) + MIRROR
                        + ", 'source.kafka.security.protocol' = 'SASL_PLAINTEXT', 'source.kafka.sasl.mechanism' = 'PLAIN',"
                        + " 'source.kafka.sasl.jaas.config' = 'secret:login')",
                LOAD);
        storeAsFirstRelease();
        put("old", 2_000, "b", "{'n':2}");
        put("old", 3_000, "b", "{'n':3}");
        put("old", now, "c", "{'n':4}");
        kafka.awaitCompaction("old", 0, 1);
        assertRefused(LOAD, "Offset 1 of partition 0", "lagged past the 86400000 ms");

        load("full => true");
        storeAsFirstRelease();
        put("old", now + 10, "d", "{'n':5}");
        put("old", now + 20, "d", "{'n':6}");
        put("old", now + 30, "e", "{'n':7}");
        kafka.awaitCompaction("old", 0, 4);
        assertThat(load("")).isEqualTo("loaded|2|0");
    }

    @Test
    void aCutIsSeenAfterThePartitionHasGrownAgain() throws Exception {
        kafka.create("cut", 2);
        kafka.send("cut", 0, "{'id':1}");
        kafka.send("cut", 1, "{'id':2}", "{'id':3}");
        sql("CREATE TABLE t (id int) TBLPROPERTIES (" + kafka.properties("cut") + ")", LOAD);
        storeAsFirstRelease();
        kafka.send("cut", 1, "{'id':4}");
        assertThat(load("")).isEqualTo("loaded|1|0");
        sql(
                "CREATE TABLE versioned (id int NOT NULL, _offset bigint NOT NULL) TBLPROPERTIES ("
                        + kafka.properties("cut") + REPLACING
                        + ", versionColumn = '_offset', 'source.failOnDataLoss' = 'false')",
                "CALL system.load('versioned')");

        kafka.cutBack("cut", 1, 1);
        kafka.send("cut", 0, "{'id':5}");
        kafka.send("cut", 1, "{'id':6}", "{'id':7}", "{'id':8}");
        assertRefused(LOAD, "Partition 1 of the topic cut was loaded up to offset 3, but has been cut back to 1");
        assertRefused("CALL system.load('versioned')", "cut back to 1", "new messages would lose");
        loadAcceptingLoss();
        assertThat(rows("SELECT id FROM t ORDER BY id")).containsExactly("1", "2", "3", "4", "5", "6", "7", "8");
        assertThat(load("")).isEqualTo("no_change|0|0");
    }

    @Test
    void aCutIsSeenWhenAnEarlierLeaderComesBackWithALongerLog() throws Exception {
        kafka.create("twice", 2);
        kafka.send("twice", 0, "{'id':1}", "{'id':2}", "{'id':3}", "{'id':4}");
        kafka.send("twice", 1, "{'id':5}");
        Map<Path, byte[]> first = kafka.copyLog("twice", 0);
        Map<Path, byte[]> quiet = kafka.copyLog("twice", 1);
        kafka.cutBack("twice", 0, 1);
        kafka.send("twice", 0, "{'id':6}");
        sql("CREATE TABLE t (id int) TBLPROPERTIES (" + kafka.properties("twice") + ")", LOAD);

        // The other partition's log lacks the epoch of that load too, but nothing was written in it.
        first.putAll(quiet);
        kafka.electCopy(first);
        kafka.awaitEnd("twice", 0, 4);
        assertRefused(LOAD, "Partition 0 of the topic twice was loaded up to offset 2, but has been cut back to 1");
        loadAcceptingLoss();
        assertThat(rows("SELECT id FROM t ORDER BY id")).containsExactly("1", "2", "3", "4", "5", "6");
        assertThat(load("")).isEqualTo("no_change|0|0");
    }

    @Test
    void whatTransactionsLeaveIsNotTakenForCompaction() throws Exception {
        kafka.create("committed", 1, Map.of("cleanup.policy", "compact", "delete.retention.ms", "0"));
        sql("CREATE TABLE t (_key string NOT NULL, n int, _tombstone boolean) TBLPROPERTIES ("
                + kafka.properties("committed") + MIRROR + ")");
        try (Producer<byte[], byte[]> producer =
                kafka.producer(Map.of("transactional.id", "mirror", "compression.type", "gzip"))) {
            producer.initTransactions();
            for (String key : List.of("a", "aborted", "b", "c")) {
                producer.beginTransaction();
                producer.send(KafkaBroker.message("committed", 0, key, "{'n':1}"));
                producer.send(KafkaBroker.message("committed", 0, key, key.equals("b") ? null : "{'n':2}"));
                producer.flush();
                if (key.equals("aborted")) {
                    producer.abortTransaction();
                } else {
                    producer.commitTransaction();
                }
            }
        }
        kafka.awaitEnd("committed", 0, 12);
        load("max_rows => 4");
        sql(LOAD);
        assertThat(rows("SELECT _key, n FROM t ORDER BY _key")).containsExactly("a|2", "c|2");
    }

    @Test
    void offsetsThatStartAgainNeverLoseToOldRows() throws Exception {
        kafka.create("again", 1);
        kafka.send("again", 0, "{'id':1,'n':1}", "{'id':2,'n':2}");
        String properties = kafka.properties("again") + REPLACING + ", sourceSchema = 'id int, n int, _offset bigint',"
                + " sourceQuery = 'SELECT id, n, _offset + 1 AS v FROM source'";
        sql("CREATE TABLE t TBLPROPERTIES (" + properties + ", versionColumn = 'v')", LOAD);
        kafka.delete("again");
        kafka.create("again", 1);
        kafka.send("again", 0, "{'id':2,'n':3}");
        sql("ALTER TABLE t SET TBLPROPERTIES ('source.failOnDataLoss' = 'false')");
        assertRefused(LOAD, "created again", "new messages would lose", "no versionColumn", "full => true");

        sql("CREATE TABLE kept TBLPROPERTIES (" + properties + ") AS SELECT * FROM t", "CALL system.load('kept')");
        assertThat(rows("SELECT id, n FROM kept ORDER BY id")).containsExactly("1|1", "2|3");
        sql("ALTER TABLE t UNSET TBLPROPERTIES ('source.failOnDataLoss')");
        load("full => true");
        assertThat(rows("SELECT id, n FROM t")).containsExactly("2|3");

        kafka.send("again", 0, "{'id':2,'n':3}");
        kafka.grow("again", 2);
        load("");
        sql("CALL system.load('kept')");
        kafka.send("again", 1, "{'id':2,'n':4}");
        assertRefused(LOAD, "the key '{\"id\":2}' would lose", "no versionColumn");
        sql("CALL system.load('kept')");
        assertThat(rows("SELECT id, n FROM kept ORDER BY id")).containsExactly("1|1", "2|4");
    }

    @Test
    void aMessageThatWouldLoseByItsOffsetIsRefusedWithinALoadAndBetweenLoads() throws Exception {
        kafka.create("losing", 2);
        kafka.send(timed("losing", 0, clock, 1, 10));
        kafka.send(timed("losing", 0, clock, 2, 20));
        kafka.send(timed("losing", 0, clock, 3, 30));
        sql(
                "CREATE TABLE t (id int NOT NULL, n int, _offset bigint NOT NULL) TBLPROPERTIES ("
                        + kafka.properties("losing") + REPLACING
                        + ", versionColumn = '_offset', onError = 'quarantine')",
                LOAD);
        kafka.send("losing", 1, "bad");
        kafka.send(timed("losing", 1, clock + 1, 1, 11));
        assertThat(load("")).isEqualTo("loaded|1|1");

        kafka.send(timed("losing", 0, clock + 2, 3, 31));
        load("");
        kafka.send(timed("losing", 1, clock + 3, 3, 32));
        assertRefused(LOAD, "the key '{\"id\":3}' would lose", "no versionColumn");
        assertRefused("CALL system.load(table => 't', full => true)", "the key '{\"id\":3}' would lose");
        loadAcceptingLoss();
        assertThat(rows("SELECT id, n FROM t ORDER BY id")).containsExactly("1|11", "2|20", "3|31");

        sql("INSERT OVERWRITE t SELECT * FROM t");
        kafka.delete("losing");
        kafka.create("losing", 1);
        kafka.send(timed("losing", 0, clock + 4, 2, 21));
        assertRefused(LOAD, "the key '{\"id\":2}' would lose");
    }

    private static ProducerRecord<byte[], byte[]> timed(String topic, int partition, long time, int id, int number) {
        byte[] value = ("{\"id\":" + id + ",\"n\":" + number + ",\"v\":1}").getBytes(StandardCharsets.UTF_8);
        return new ProducerRecord<>(topic, partition, time, null, value);
    }

    /** Each is later than the last by more than {@code segment.ms}, so that it closes the segment before it. */
    private void put(String topic, String key, String value) throws Exception {
        clock += 10;
        put(topic, clock, key, value);
    }

    private static void put(String topic, long time, String key, String value) throws Exception {
        ProducerRecord<byte[], byte[]> message = KafkaBroker.message(topic, 0, key, value);
        kafka.send(new ProducerRecord<>(topic, 0, time, message.key(), message.value()));
    }
}

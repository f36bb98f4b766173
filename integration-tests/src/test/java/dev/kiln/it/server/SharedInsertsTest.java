package dev.kiln.it.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.bridge.write.SharedCommit;
import dev.kiln.bridge.write.SmallInsert;
import dev.kiln.it.storage.Held;
import dev.kiln.server.access.Caller;
import dev.kiln.server.http.Listening;
import dev.kiln.server.insert.ValuesInsert;
import dev.kiln.server.query.QueryEngine;
import dev.kiln.server.query.QueryLimits;
import dev.kiln.server.query.RunningQuery;
import dev.kiln.server.query.TypedRows;
import dev.kiln.server.query.UserSession;
import dev.kiln.server.serve.KilnServer;
import dev.kiln.table.journal.Receipts;
import dev.kiln.table.log.CommitSummary;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.Request;
import dev.kiln.table.store.Writes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.unsafe.types.UTF8String;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Small inserts through HTTP and the SQL endpoint, and the commits that they share. */
class SharedInsertsTest extends ApiFixture {
    private QueryEngine engine;

    @BeforeEach
    void startEngine() {
        engine = new QueryEngine(backend(), QueryLimits.of(shared()));
    }

    @AfterEach
    void stopEngine() {
        engine.close();
    }

    @Test
    void jsonRowsAreWhatSqlWouldHaveWritten() {
        String columns =
                " (id bigint NOT NULL, price decimal(38, 18), day date, at timestamp, code char(3), raw binary,"
                        + " tags array<string>, sizes map<int, double>, device struct<os: varchar(5), n: int>)";
        sql(
                "CREATE TABLE t" + columns + " PARTITIONED BY (months(day))",
                "CREATE TABLE expected" + columns,
                "INSERT INTO expected VALUES (9007199254740993, 12345678901234567890.123456789012345678, date'1920-01-01',"
                        + " timestamp'2025-03-01 10:00:00.5Z', 'é', X'00FF', array('a}', NULL), map(1, 0.1), named_struct('os', 'ios', 'n', NULL)),"
                        + " (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)");

        assertThat(post(
                                manager,
                                "{'rows': [{'ID': 9007199254740993, 'price': 12345678901234567890.123456789012345678, 'day': '1920-01-01',"
                                        + " 'at': '2025-03-01T10:00:00.5Z', 'code': 'é', 'raw': 'AP8=', 'tags': ['a}', null], 'sizes': {'1': 0.1}, 'device': {'os': 'ios'}},"
                                        + " {'id': 2}]}")
                        .expect(200))
                .isEqualTo(tree("{'version': 1, 'rows': 2, 'repeated': false}"));

        assertThat(rows("TABLE t")).containsExactlyInAnyOrderElementsOf(rows("TABLE expected"));
    }

    @Test
    void aColumnThatIsLeftOutGetsItsDefault() throws Exception {
        sql(
                "CREATE TABLE t (id int, n bigint NOT NULL DEFAULT 7, code string DEFAULT 'a', at timestamp DEFAULT current_timestamp())");
        String body = "{'rows': [{'id': 1}, {'id': 2, 'N': 8, 'code': null}], 'request_id': 'once'}";

        post(manager, body).expect(200);
        assertThat(post(manager, body).expect(200).get("repeated").asBoolean()).isTrue();
        post(manager, "{'rows': [{'id': 1, 'n': null}]}").expectError(400, "NOT NULL");
        run(session(), "INSERT INTO t (id, n) VALUES (3, DEFAULT)");

        assertThat(rows("SELECT id, n, code, at > '2020-01-01' FROM t ORDER BY id"))
                .containsExactly("1|7|a|true", "2|8|NULL|true", "3|7|a|true");
    }

    @Test
    void aBadRequestIsNamedAndWritesNothing() {
        sql(
                "CREATE TABLE t (id int NOT NULL, code varchar(2), p string) PARTITIONED BY (p)",
                "CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n FROM t");

        post(manager, "{'rows': [{'id': 1}, {'id': 1.5}]}").expectError(400, "rows[1]", "id", "1.5");
        post(manager, "{'rows': [{'code': 'a'}]}").expectError(400, "rows[0]", "NOT NULL");
        post(manager, "{'rows': [{'id': 1, 'typo': 2}]}").expectError(400, "typo", "does not have");
        post(manager, "{'rows': [{'id': 1, 'code': 'abc'}]}").expectError(400, "rows[0]", "length");
        post(manager, "{'rows': [{'id': 1, 'p': '" + "x".repeat(5000) + "'}]}").expectError(400, "partition column p");
        post(manager, "{'rows': [1]}").expectError(400, "rows[0]", "an object");
        post(manager, "{'rows': [{'id': 1}], 'request_id': ' '}").expectError(400, "request id");
        post(manager, "{'rows': [" + "{'id': 1},".repeat(10_000) + "{'id': 1}]}")
                .expectError(413, "fewer");
        manager.post(API + "/table/rows" + at("v"), json("{'rows': [{'n': 1}]}"))
                .expectError(400, "view");
        manager.post(API + "/table/rows" + at("none"), json("{'rows': []}")).expectError(404);
        assertThat(post(manager, "{'rows': []}").expect(200).get("rows").asInt())
                .isZero();

        assertThat(table("t").snapshot().version()).isZero();
    }

    @Test
    void aRepeatIsKnownWhicheverWayItComes() throws Exception {
        sql("CREATE TABLE t (id int, code char(3))");
        UserSession session = session();
        String first = "{'rows': [{'id': 1, 'code': 'a'}], 'request_id': 'first'}";
        post(manager, first).expect(200);
        sql("SET spark.kiln.write.requestId = second", "INSERT INTO t VALUES (2, 'b')");

        try (KilnServer other = new KilnServer(backend(), Listening.onLoopback(0), CHEAP)) {
            assertThat(post(new Client(other.url(), manager.headers()), first).expect(200))
                    .isEqualTo(tree("{'version': 1, 'rows': 1, 'repeated': true}"));
        }

        run(session, "SET spark.kiln.write.requestId = second");
        run(session, "INSERT INTO t VALUES (2, 'b')");
        run(session, "SET spark.kiln.write.requestId = third");
        run(session, "INSERT INTO t (code, id) VALUES (upper('c'), 3)");
        sql(
                "SET spark.kiln.write.requestId = third",
                "INSERT INTO t VALUES (3, 'C')",
                "ALTER TABLE t ADD COLUMN more int");
        assertThat(post(manager, first).expect(200).get("repeated").asBoolean()).isTrue();
        post(manager, "{'rows': [{'id': 4}], 'request_id': 'first'}").expectError(400, "different write", "version 1");

        assertThat(rows("SELECT id, trim(code) FROM t ORDER BY id")).containsExactly("1|a", "2|b", "3|C");
    }

    @Test
    void literalsThatAreNotAnalysedAgainGiveSparksRowsAndErrors() throws Exception {
        String columns = " (id int NOT NULL, price decimal(4, 1), code char(2), at timestamp)";
        sql("CREATE TABLE t" + columns, "CREATE TABLE expected" + columns);
        UserSession session = session();
        for (String statement : List.of(
                "INSERT INTO ? VALUES (1L, 1.25, 'a', date'2025-01-01')",
                "INSERT INTO ? VALUES (-2L, 2.35, 'bc ', date'2025-01-02'), (3, 1, '', date'2025-01-03')",
                "INSERT INTO ? VALUES (4L, 9.99, 'd', date'2025-01-04')",
                "INSERT INTO ? VALUES (5000000000L, 1.25, 'a', date'2025-01-01')",
                "INSERT INTO ? VALUES (5L, 1.25, 'long', date'2025-01-01')",
                "INSERT INTO ? VALUES (NULL, 1.25, 'a', date'2025-01-01')",
                "SET spark.sql.session.timeZone = Asia/Tokyo",
                "INSERT INTO ? VALUES (6L, 1.25, 'a', date'2025-01-01')",
                "INSERT INTO ? (id, price) VALUES (7, 8)",
                "INSERT INTO ? (price, id) VALUES (9, 10)",
                "INSERT INTO ? (price, id) VALUES (1000, 11)",
                "ALTER TABLE ? ALTER COLUMN price TYPE decimal(9, 2)",
                "INSERT INTO ? (price, id) VALUES (1000, 11)",
                "INSERT INTO ? (price, id) VALUES (1001, 12)")) {
            Throwable alone = catchThrowable(() -> sql(statement.replace("?", "expected")));
            Throwable shared = catchThrowable(() -> run(session, statement.replace("?", "t")));
            assertThat(shared == null).as(statement).isEqualTo(alone == null);
        }

        assertThat(rows("TABLE t")).hasSize(9).containsExactlyInAnyOrderElementsOf(rows("TABLE expected"));
        sql("DROP TABLE t");
        assertThatThrownBy(() -> run(session, "INSERT INTO t (price, id) VALUES (1, 1)"))
                .hasMessageContaining("cannot be found");
    }

    @Test
    void onlyLiteralsAreSparedAnalysis() throws Exception {
        sql("CREATE TABLE t (id int, at timestamp DEFAULT current_timestamp())");
        ValuesInsert values = new ValuesInsert(spark, catalog());
        String insert = "INSERT INTO " + catalog().name() + "." + table("t").name();
        List<Boolean> analysed = new ArrayList<>();
        for (String rest : List.of(
                " VALUES (1, NULL)",
                " VALUES (-2, NULL)",
                " (id) VALUES (3)",
                " (id) VALUES (4)",
                " VALUES (5, now())",
                " VALUES (6, now())")) {
            QueryExecution statement = spark.sessionState()
                    .executePlan(
                            spark.sessionState().sqlParser().parsePlan(insert + rest), CommandExecutionMode.SKIP());
            assertThat(spark.withActive(() -> values.of(statement, Optional.empty())))
                    .isPresent();
            analysed.add(statement.tracker().phases().contains("analysis"));
        }

        assertThat(analysed).containsExactly(true, false, true, true, true, true);
    }

    @Test
    void aRepeatWithOneKeyTwiceIsKnownEitherWay() throws Exception {
        String insert = "INSERT INTO t VALUES (1, 1), (1, 2)";
        sql(
                "CREATE TABLE t (id int, n int) TBLPROPERTIES (uniqueKey = 'id')",
                "SET spark.kiln.write.requestId = a",
                insert);
        UserSession session = session();

        for (String id : List.of("a", "b")) {
            run(session, "SET spark.kiln.write.requestId = " + id);
            run(session, insert);
        }
        sql("SET spark.kiln.write.requestId = b", insert);

        assertThat(table("t").snapshot().version()).isEqualTo(2);
        assertThat(row("TABLE t")).isEqualTo("1|2");
    }

    @Test
    void insertsThatWaitShareACommitInTheOrderOfTheirArrival() throws Exception {
        sql(
                "CREATE TABLE t (id int NOT NULL, n int) PARTITIONED BY (bucket(2, id)) TBLPROPERTIES (orderByKey = 'id', mergeMode = 'replacing')",
                "CREATE MATERIALIZED VIEW v AS SELECT count(*) AS ids, sum(n) AS total FROM t");
        List<RunningQuery<TypedRows>> waiting = new ArrayList<>();
        RunningQuery<TypedRows> cancelled;
        try (HeldCommit held = new HeldCommit()) {
            waiting.add(held.first);
            // More than there are slots.
            for (int n = 1; n <= 12; n++) {
                waiting.add(queued("INSERT INTO t VALUES (" + n % 3 + ", -1), (" + n % 3 + ", " + n + ")"));
            }
            assertThatThrownBy(() -> run(session(), "INSERT INTO t VALUES (NULL, 1)"))
                    .hasMessageContaining("NOT NULL");
            cancelled = queued("INSERT INTO t VALUES (7, 7)");
            cancelled.cancel();
            cancelled.await(() -> false);
            assertThat(waiting.get(1).endsWithin(Duration.ZERO)).isFalse();
        }
        for (RunningQuery<TypedRows> insert : waiting) {
            insert.await(() -> false);
            insert.result().close();
        }

        assertThatThrownBy(cancelled::result).hasMessageContaining("cancelled");
        assertThat(rows("SELECT * FROM t ORDER BY id")).containsExactly("0|12", "1|10", "2|11");
        assertThat(table("t").stored().history()).map(CommitSummary::rowsAdded).containsExactly(0L, 1L, 24L);
        assertThat(row("TABLE v")).isEqualTo("3|33");
    }

    @Test
    void anInsertThatFailsOnlyWhenItIsWrittenFailsAlone() {
        sql("CREATE TABLE t (id int) PARTITIONED BY (id)", "SET spark.kiln.limit.partitions = 3");

        List<CompletableFuture<SharedCommit.Receipt>> outcomes = new SharedCommit(spark, catalog())
                .write(List.of(
                        insert("a", 1), insert("a", 1), insert("b", 2, 3, 4, 5), insert("c", 6), insert("a", 7)));

        assertThat(outcomes)
                .map(CompletableFuture::isCompletedExceptionally)
                .containsExactly(false, false, true, false, true);
        assertThat(outcomes.get(1).join().repeated()).isTrue();
        assertThat(rows("SELECT id FROM t ORDER BY id")).containsExactly("1", "6");
    }

    @Test
    void theLaterInsertOfAUniqueKeyWinsInWhicheverPartition() {
        sql(
                "CREATE TABLE t (id int NOT NULL, p int) PARTITIONED BY (p) TBLPROPERTIES (uniqueKey = 'id')",
                "INSERT INTO t VALUES (0, 9)");
        List<SmallInsert> inserts = IntStream.of(3, 1, 4, 2, 7, 0, 6, 5)
                .mapToObj(p -> SmallInsert.of(
                                table("t"),
                                List.<InternalRow>of(new GenericInternalRow(new Object[] {p % 2, p}))
                                        .iterator(),
                                Optional.empty())
                        .orElseThrow())
                .toList();

        assertThat(new SharedCommit(spark, catalog()).write(inserts))
                .allMatch(outcome -> outcome.join().version() == 2);

        assertThat(rows("SELECT * FROM t ORDER BY id")).containsExactly("0|6", "1|5");
    }

    @Test
    void twoServersThatRaceForTheSameIdsWriteEachOnce() throws Exception {
        sql("CREATE TABLE t (id int)", "CREATE MATERIALIZED VIEW v AS SELECT count(*) AS n, sum(id) AS total FROM t");
        ExecutorService threads = Executors.newFixedThreadPool(16);
        try (KilnServer other = new KilnServer(backend(), Listening.onLoopback(0), CHEAP)) {
            List<Client> clients = List.of(manager, new Client(other.url(), manager.headers()));
            List<Future<JsonNode>> answers = IntStream.range(0, 80)
                    .mapToObj(n -> threads.submit(() -> post(
                                    clients.get(n % 2),
                                    "{'rows': [{'id': " + n / 2 + "}], 'request_id': 'r" + n / 2 + "'}")
                            .expect(200)))
                    .toList();
            for (int n = 0; n < answers.size(); n += 2) {
                JsonNode one = answers.get(n).get();
                JsonNode same = answers.get(n + 1).get();
                assertThat(one.get("version")).isEqualTo(same.get("version"));
                assertThat(one.get("repeated")).isNotEqualTo(same.get("repeated"));
            }
        } finally {
            threads.shutdownNow();
        }

        assertThat(row("SELECT count(*), count(DISTINCT id) FROM t")).isEqualTo("40|40");
        assertThat(row("TABLE v")).isEqualTo("40|780");
    }

    @Test
    void idsOutlastAVacuumAndAreForgottenAPageAtATime() {
        sql("CREATE TABLE t (id int)");
        for (int commit = 0; commit < 10; commit++) {
            List<Request> requests = IntStream.range(150 * commit, 150 * (commit + 1))
                    .mapToObj(id -> new Request("r" + id, "rows"))
                    .toList();
            Writes.run(
                    table("t").begin("test"),
                    open -> open.commit(newest -> Optional.of(new Receipts(open, newest)
                            .recordIn(Change.of("INSERT", Map.of()), requests, new Receipts.Window(400, 2), open))));
        }
        sql("CALL system.vacuum(table => 't', retain_hours => 0)");

        Receipts known = new Receipts(table("t"));
        assertThat(IntStream.range(0, 1501)
                        .mapToLong(id ->
                                known.versionOf(new Request("r" + id, "rows")).orElse(0)))
                .containsExactlyElementsOf(IntStream.range(0, 1501)
                        .mapToObj(id -> id < 450 || id == 1500 ? 0 : id / 150 + 1L)
                        .toList());
    }

    @Test
    void aTableThatIsHeldUpTakesOnlySoMuchMemory() throws Exception {
        sql("CREATE TABLE t (id int, n string)");
        SmallInsert large = SmallInsert.of(
                        table("t"),
                        List.<InternalRow>of(
                                        new GenericInternalRow(new Object[] {1, UTF8String.blankString(3_500_000)}))
                                .iterator(),
                        Optional.empty())
                .orElseThrow();
        List<CompletableFuture<Optional<SharedCommit.Receipt>>> accepted = new ArrayList<>();
        try (HeldCommit held = new HeldCommit()) {
            for (int count = 1; count <= 4; count++) {
                accepted.add(CompletableFuture.supplyAsync(
                        () -> engine.inserts().write(large, () -> {}), task -> new Thread(task).start()));
                awaitWaiting(count);
            }
            assertThat(engine.inserts().write(large, () -> {})).isEmpty();
            assertThat(held.first.endsWithin(Duration.ZERO)).isFalse();
        }

        assertThat(accepted).allMatch(outcome -> outcome.join().isPresent());
        assertThat(engine.inserts().write(large, () -> {})).isPresent();
        assertThat(row("SELECT count(*) FROM t")).isEqualTo("6");
    }

    /** Keeps the commit of one insert into {@code t} from ending, by filling Spark's slots. */
    private final class HeldCommit implements AutoCloseable {
        private final List<Held> tasks = IntStream.range(
                        0, shared().sparkContext().defaultParallelism())
                .mapToObj(slot -> new Held(
                        newSession(), "CREATE TABLE held" + slot + " AS SELECT hold(id) AS id FROM range(0, 1, 1, 1)"))
                .toList();
        private final RunningQuery<TypedRows> first = session().submit("INSERT INTO t VALUES (0, 0)", Duration.ZERO);

        HeldCommit() {
            await().atMost(Duration.ofMinutes(2))
                    .until(() -> !backend()
                            .metastore()
                            .writers()
                            .live(table("t").stored().id())
                            .isEmpty());
        }

        @Override
        public void close() {
            tasks.forEach(Held::finish);
        }
    }

    private RunningQuery<TypedRows> queued(String statement) {
        int before = engine.inserts().waitingFor(table("t").stored().id());
        RunningQuery<TypedRows> insert = session().submit(statement, Duration.ZERO);
        awaitWaiting(before + 1);
        return insert;
    }

    private void awaitWaiting(int count) {
        String id = table("t").stored().id();
        await().atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(5))
                .until(() -> engine.inserts().waitingFor(id) == count);
    }

    private UserSession session() {
        UserSession session = engine.open(() -> Caller.of(
                backend().metastore().users().find(userName("manager")).orElseThrow()));
        session.use(database);
        return session;
    }

    private static void run(UserSession session, String statement) throws InterruptedException {
        RunningQuery<TypedRows> query = session.submit(statement, Duration.ZERO);
        query.await(() -> false);
        query.result().close();
    }

    private SmallInsert insert(String id, int... values) {
        return SmallInsert.of(
                        table("t"),
                        IntStream.of(values)
                                .<InternalRow>mapToObj(value -> new GenericInternalRow(new Object[] {value}))
                                .iterator(),
                        Optional.of(id))
                .orElseThrow();
    }

    private Reply post(Client client, String body) {
        return client.post(API + "/table/rows" + at("t"), json(body));
    }
}

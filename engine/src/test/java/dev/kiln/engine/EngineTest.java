package dev.kiln.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Sql;
import dev.kiln.engine.wire.Block;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EngineTest {
    private final Engine engine = TestEngine.get();

    private String runningStatements() {
        return engine.execute("SELECT count() - 1 FROM system.processes", Cancellation.NEVER)
                .strip();
    }

    private static void assertFails(ErrorKind kind, Runnable work) {
        assertThatThrownBy(work::run)
                .isInstanceOfSatisfying(
                        KilnException.class, e -> assertThat(e.kind()).isEqualTo(kind));
    }

    @Test
    void streamsManyBlocksInOrder() {
        assertThat(TestEngine.longs(TestEngine.counting().limit(200_000)))
                .isEqualTo(LongStream.range(0, 200_000).boxed().toList());
    }

    @Test
    void aResultThatProvesLargeArrivesWholeAndOnce() {
        long rows = 0;
        try (ResultStream result = engine.fetch(TestEngine.counting().limit(3_000_000), 1, Cancellation.NEVER)) {
            for (Optional<Block> block = result.next(); block.isPresent(); block = result.next()) {
                rows += block.get().rows();
            }
        }
        assertThat(rows).isEqualTo(3_000_000);
    }

    @Test
    void rowsOfAnUnfinishedQueryNeverReachTheNext() {
        Expr failing = Expr.call("throwIf", Expr.column("number").infix("=", Literals.number(200_000)));
        Query query = TestEngine.counting().select(List.of(Expr.column("number"), failing));
        for (int round = 0; round < 12; round++) {
            try (ResultStream result = round % 2 == 0
                    ? engine.fetch(query, 1, Cancellation.NEVER)
                    : engine.stream(query, 1, Cancellation.NEVER)) {
                for (int blocks = 0; blocks <= round / 2; blocks++) {
                    assertThat(result.next()).isPresent();
                }
            } catch (KilnException e) {
                assertThat(e).hasMessageContaining("throwIf");
            }
            assertThat(TestEngine.longs(TestEngine.counting().limit(2))).containsExactly(0L, 1L);
        }
    }

    @Test
    void cancellationStopsAStatementThatYieldsNothing() {
        AtomicInteger polls = new AtomicInteger();
        Query endless = TestEngine.counting().select(List.of(Expr.call("sum", Expr.column("number"))));
        try (ResultStream stream = engine.stream(endless, 1, () -> polls.incrementAndGet() > 4)) {
            assertFails(ErrorKind.CANCELLED, stream::next);
            assertFails(ErrorKind.CANCELLED, stream::next);
        }
        assertThat(runningStatements()).isEqualTo("0");
    }

    @Test
    void interruptingTheCallerStopsItsStatement() throws InterruptedException {
        AtomicReference<Throwable> failure = new AtomicReference<>();
        Thread caller = new Thread(() -> engine.execute("SELECT sum(number) FROM system.numbers", Cancellation.NEVER));
        caller.setUncaughtExceptionHandler((thread, e) -> failure.set(e));
        caller.start();
        await().until(() -> runningStatements().equals("1"));
        caller.interrupt();
        caller.join();
        assertThat(failure.get()).hasMessageContaining("cancelled");
        assertThat(runningStatements()).isEqualTo("0");
    }

    @Test
    void aStreamKilledFromOutsideNeverLooksFinished() {
        Random random = new Random(7);
        for (int round = 0; round < 150; round++) {
            try (ResultStream stream = engine.stream(TestEngine.counting(), 1 + round % 2, Cancellation.NEVER)) {
                for (int blocks = 1 + random.nextInt(3); blocks > 0; blocks--) {
                    assertThat(stream.next()).isPresent();
                }
                engine.execute("KILL QUERY WHERE query LIKE 'SELECT `number`%' ASYNC", Cancellation.NEVER);
                assertThatThrownBy(() -> {
                            while (stream.next().isPresent()) {
                                Thread.onSpinWait();
                            }
                        })
                        .isInstanceOf(KilnException.class);
            }
        }
    }

    @Test
    void closingAStreamEarlyStopsItsQuery() {
        try (ResultStream stream = engine.stream(TestEngine.counting(), 2, Cancellation.NEVER)) {
            assertThat(stream.next()).isPresent();
        }
        assertThat(runningStatements()).isEqualTo("0");
    }

    @Test
    void theMemoryCapFailsOneStatementAndNamesTheSetting() {
        assertThatThrownBy(() -> engine.execute(
                        "SELECT length(groupArray(repeat('x', 1000) || toString(number))) FROM system.numbers",
                        Cancellation.NEVER))
                .hasMessageContaining("spark.kiln.engine.memory");
        assertThat(runningStatements()).isEqualTo("0");
        // This fits the cap even if none of the pages that it frees as it grows is purged in time.
        assertThat(engine.execute("SELECT length(groupArray(number)) FROM numbers(10000000)", Cancellation.NEVER))
                .isEqualTo("10000000\n");
        assertThat(TestEngine.longs(TestEngine.counting().limit(2))).containsExactly(0L, 1L);
    }

    @ParameterizedTest
    @ValueSource(longs = {256, 512})
    void anAggregateThatSpillsPeaksAtHalfOfItsShare(long mebibytes) {
        EngineSettings actual = engine.settings();
        EngineSettings oneCore = new EngineSettings(actual.library(), mebibytes << 20, actual.scratchRoot(), 1, false);
        String distinct = "SELECT count() FROM (SELECT repeat('x', 600) || toString(number) AS text"
                + " FROM numbers(600000) GROUP BY text) SETTINGS max_threads = 1, max_block_size = 8192";
        assertThat(engine.execute(
                        distinct + oneCore.spillSettings(TestEngine.counting(), Resources.of(1), 0)
                                + ", max_memory_usage = " + oneCore.memoryBytes() / 2,
                        Cancellation.NEVER))
                .isEqualTo("600000\n");
    }

    @Test
    void deepNestingDoesNotOverflowTheStack() {
        String nested = "SELECT * FROM (".repeat(130) + "SELECT 7" + ")".repeat(130);
        assertThat(engine.execute(nested + " SETTINGS max_subquery_depth = 1000", Cancellation.NEVER))
                .isEqualTo("7\n");
        assertFails(
                ErrorKind.FAILED,
                () -> engine.execute("SELECT " + "abs(".repeat(5000) + "1" + ")".repeat(5000), Cancellation.NEVER));
    }

    @Test
    void anyBytesAndAnyDoubleSurviveAsLiterals() {
        Random random = new Random(11);
        for (int round = 0; round < 200; round++) {
            byte[] bytes = new byte[random.nextInt(24)];
            random.nextBytes(bytes);
            double number = round % 2 == 0 ? Double.longBitsToDouble(random.nextLong() >>> 2) : -random.nextDouble();
            number = round < 4 ? new double[] {-0.0, Double.MIN_VALUE, Double.MAX_VALUE, 12}[round] : number;
            String sql = "SELECT hex(" + Sql.of(Literals.string(bytes)) + "), reinterpretAsInt64("
                    + Sql.of(Literals.floating(number, EngineType.Plain.FLOAT64)) + ")";
            assertThat(engine.execute(sql, Cancellation.NEVER))
                    .isEqualTo(HexFormat.of().withUpperCase().formatHex(bytes) + "\t"
                            + Double.doubleToRawLongBits(number) + "\n");
        }
    }

    @Test
    void timesBefore1970AreTheEarliestHoweverOftenAQueryRuns() {
        String sql =
                "SELECT toUnixTimestamp64Micro(min(t)), toUnixTimestamp64Micro(max(t)) FROM (SELECT number % 1 AS k,"
                        + " toNullable(fromUnixTimestamp64Micro(toInt64(number) - 5)) AS t FROM numbers(10)) GROUP BY toString(k)";
        for (int run = 0; run < 8; run++) {
            assertThat(engine.execute(sql, Cancellation.NEVER)).isEqualTo("-5\t4\n");
        }
    }

    @Test
    void aMissingLibraryIsExplained(@TempDir Path directory) {
        assertThatThrownBy(() -> LibChdb.load(directory.resolve("none.so"), directory))
                .hasMessageContaining("none.so")
                .hasMessageContaining("KILN_LIBCHDB");
    }
}

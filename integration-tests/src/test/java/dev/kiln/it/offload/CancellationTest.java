package dev.kiln.it.offload;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.kiln.engine.Cancellation;
import dev.kiln.it.KilnSpark;
import dev.kiln.table.runtime.TaskEngine;
import dev.kiln.table.setting.KilnSettings;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CancellationTest extends KilnSpark {
    private static String running() {
        return TaskEngine.engine()
                .execute("SELECT count() FROM system.processes WHERE query LIKE 'SELECT sum%'", Cancellation.NEVER)
                .strip();
    }

    @ParameterizedTest
    @ValueSource(strings = {"single", "distributed"})
    void aTimeoutStopsTheEngine(String mode) {
        sql(
                "CREATE TABLE t AS SELECT id FROM range(2000000)",
                "SET spark.kiln.offload.mode = " + mode,
                "SET spark.kiln.query.timeout = 500 milliseconds");

        assertRefused(
                "SELECT sum(a.id % 7 * (b.id % 5)) FROM t a, t b",
                "longer than spark.kiln.query.timeout", "500 milliseconds");
        await().until(() -> running().equals("0"));

        sql("SET spark.kiln.query.timeout = soon");
        assertRefused("SELECT count(*) FROM t", "spark.kiln.query.timeout cannot be 'soon'", "10 minutes");
        spark.conf().set(KilnSettings.QUERY_TIMEOUT.key(), "1h");
        assertThat(row("SELECT count(*) FROM t")).isEqualTo("2000000");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void cancellingAJobStopsTheEngine(boolean interruptThreads) {
        sql("CREATE TABLE t AS SELECT repeat('ab', 500) AS text FROM range(300000)");
        String slow = IntStream.range(0, 400)
                .mapToObj(index -> "if(contains(text, '" + "ab".repeat(20 + index % 200) + "b" + index + "'), 1, 0)")
                .map(term -> "sum(" + term + ")")
                .collect(joining(", "));
        CompletableFuture<List<Row>> query = CompletableFuture.supplyAsync(() -> {
            spark.sparkContext().setJobGroup("slow", "slow", interruptThreads);
            try {
                return spark.sql("SELECT " + slow + " FROM t").collectAsList();
            } finally {
                spark.sparkContext().clearJobGroup();
            }
        });
        await().atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(10))
                .until(() -> running().equals("1")
                        && spark.sparkContext().statusTracker().getActiveJobIds().length > 0);
        spark.sparkContext().cancelJobGroup("slow");
        assertThatThrownBy(query::join).hasMessageContaining("cancelled");
        await().until(() -> running().equals("0"));
        assertThat(row("SELECT count(*) FROM t")).isEqualTo("300000");
    }
}

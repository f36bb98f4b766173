package dev.kiln.server.query;

import dev.kiln.table.setting.KilnSettings;
import java.time.Duration;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;

/**
 * What one server gives to queries.
 *
 * @param time how long one may run; zero for no limit. If it is empty, one that came through HTTP has a minute
 * @param bytes how much text an answer through HTTP may hold
 * @param stored how much of each executor's disk a result may take
 * @param running how many run at once
 * @param waiting how many more of one user's may wait for their turn, through HTTP for no longer than {@code patience}
 */
public record QueryLimits(
        Optional<Duration> time, long bytes, long stored, int running, int waiting, Duration patience) {
    private static final Duration DEFAULT_TIME = Duration.ofMinutes(1);
    private static final long BYTES = 16L << 20;
    private static final int WAITING = 64;
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    public static QueryLimits of(SparkSession spark) {
        SQLConf conf = spark.sessionState().conf();
        return new QueryLimits(
                KilnSettings.QUERY_TIMEOUT.givenIn(conf),
                BYTES,
                KilnSettings.MAX_RESULT_BYTES.in(conf),
                Math.max(4, 2 * Runtime.getRuntime().availableProcessors()),
                WAITING,
                PATIENCE);
    }

    Duration timeThroughHttp() {
        return time.orElse(DEFAULT_TIME);
    }
}

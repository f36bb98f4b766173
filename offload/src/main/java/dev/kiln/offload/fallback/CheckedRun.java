package dev.kiln.offload.fallback;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kiln.bridge.scan.Fragment;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Sql;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Runs the engine's share of a query, and has Spark do it instead if the engine stops. No row is handed on before that is
 * known, so none is lost or doubled, and any error that the user sees is Spark's.
 */
public final class CheckedRun {
    public static final String FALLBACKS = "fallbacks";
    public static final String CACHED_RESULTS = "cachedResults";
    public static final String ODD_VALUES = "oddValues";

    private static final Logger LOG = LoggerFactory.getLogger(CheckedRun.class);

    /** A function of an odd string's value may meet another odd one. */
    private static final int MAX_SEARCHES = 3;

    /** The data and the engine's load change, so a query that stopped is tried again after a while. */
    private static final Cache<Attempt, String> STOPPED = Caffeine.newBuilder()
            .maximumSize(10_000)
            .expireAfterWrite(Duration.ofMinutes(10))
            .build();

    private static final Cache<List<String>, OddValues> FOUND = Caffeine.newBuilder()
            .maximumWeight(32 << 20)
            .<List<String>, OddValues>weigher(
                    (tables, values) -> Math.toIntExact(values.bytes() + 100L * values.count()))
            .expireAfterAccess(Duration.ofHours(1))
            .build();

    private final EngineJob job;
    private final List<String> tables;
    private final Function<String, SparkWork> inSpark;

    private record Attempt(List<String> tables, String digestOfSql) {}

    /** @param inSpark takes the reason for it */
    public CheckedRun(EngineJob job, List<String> tables, Function<String, SparkWork> inSpark) {
        this.job = job;
        this.tables = tables;
        this.inSpark = inSpark;
    }

    public InternalRow[] collect() {
        return run(EngineJob::collect, SparkWork::collect).toArray(InternalRow[]::new);
    }

    /** Empty if the rows prove to be many, or are Spark's to compute. */
    public Optional<InternalRow[]> collectIfSmall() {
        return run(
                attempt -> {
                    EngineJob.Outcome<List<InternalRow>> outcome = attempt.collectIfSmall();
                    return new EngineJob.Outcome<>(
                            Optional.ofNullable(outcome.result()).map(rows -> rows.toArray(InternalRow[]::new)),
                            outcome.stop());
                },
                work -> Optional.empty());
    }

    /** The fragment as it runs once the odd values that are known of its tables have been put in. */
    public static Fragment settled(Fragment fragment, List<String> tables) {
        return fragment.running(Objects.requireNonNullElse(FOUND.getIfPresent(tables), OddValues.NONE)
                .settle(fragment.query()));
    }

    /** @param columnar whether it is to hold batches */
    public RDD<InternalRow> rows(boolean columnar) {
        return run(attempt -> attempt.hold(columnar), work -> work.rows(columnar));
    }

    private <T> T run(Function<EngineJob, EngineJob.Outcome<T>> inEngine, Function<SparkWork, T> otherwise) {
        Query query = job.fragment().query();
        Supplier<Attempt> attempt = () -> new Attempt(tables, DigestUtils.sha256Hex(Sql.of(query)));
        String reason = STOPPED.estimatedSize() == 0 ? null : STOPPED.getIfPresent(attempt.get());
        OddValues odd = Objects.requireNonNullElse(FOUND.getIfPresent(tables), OddValues.NONE);
        for (int searches = 0; reason == null; searches++) {
            EngineJob settled = job.running(job.fragment().running(odd.settle(query)));
            EngineJob.Outcome<T> outcome = inEngine.apply(settled);
            Stop stop = outcome.stop();
            if (stop == null) {
                if (!settled.fragment().query().equals(query)) {
                    job.report(Map.of(ODD_VALUES, (long) odd.count()));
                }
                return requireNonNull(outcome.result());
            }
            OddValues more = stop.isCheck() && searches < MAX_SEARCHES
                    ? OddValues.search(settled, stop.reason())
                            .map(odd::plus)
                            .filter(OddValues::areFew)
                            .orElse(odd)
                    : odd;
            if (more.count() > odd.count()) {
                odd = more;
                FOUND.put(tables, more);
            } else {
                reason = stop.reason();
                STOPPED.put(attempt.get(), reason);
                LOG.atLevel(stop.isCheck() ? Level.INFO : Level.WARN)
                        .log("Spark does the engine's share of a query: {}", reason);
            }
        }
        job.report(Map.of(FALLBACKS, 1L));
        return otherwise.apply(inSpark.apply(reason));
    }
}

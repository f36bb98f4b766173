package dev.kiln.offload.fallback;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kiln.bridge.scan.Fragment;
import dev.kiln.bridge.scan.InputTable;
import dev.kiln.bridge.scan.Slice;
import dev.kiln.bridge.scan.TaskInput;
import dev.kiln.engine.sql.Sql;
import dev.kiln.table.setting.KilnSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The small results of the engine's latest queries. Each is kept under its query and the very parts that it read, which never
 * change, so none can be stale. It is asked only once a query has been analysed, and so after any check of the user's rights.
 */
final class ResultCache {
    private static final long MAX_BYTES = 64L << 20;
    private static final long MAX_BYTES_OF_ONE = 2L << 20;

    /** Roughly, for a part in a key, and for a character of its SQL, which is held as a tree. */
    private static final int BYTES_PER_PART = 400;

    private static final int BYTES_PER_CHARACTER = 8;

    private static final Cache<Key, Result> RESULTS = Caffeine.newBuilder()
            .maximumWeight(MAX_BYTES)
            .<Key, Result>weigher((key, result) -> result.weight())
            .expireAfterAccess(Duration.ofHours(1))
            .build();

    private record Key(Fragment fragment, List<Map<Integer, Slice>> tasks) {}

    private record Result(List<byte[]> blocks, int weight) {}

    private ResultCache() {}

    static EngineJob.Outcome<List<byte[]>> of(EngineJob job, Supplier<EngineJob.Outcome<List<byte[]>>> run) {
        if (!KilnSettings.RESULT_CACHE_ENABLED.get()
                || !job.fragment().inputs().values().stream().allMatch(InputTable::isImmutable)) {
            return run.get();
        }
        Key key = new Key(
                job.fragment(), job.tasks().stream().map(TaskInput::slices).toList());
        Result known = RESULTS.getIfPresent(key);
        if (known != null) {
            job.report(Map.of(CheckedRun.CACHED_RESULTS, 1L));
            return new EngineJob.Outcome<>(known.blocks(), null);
        }
        EngineJob.Outcome<List<byte[]>> outcome = run.get();
        Optional.ofNullable(outcome.result()).ifPresent(blocks -> keep(key, blocks));
        return outcome;
    }

    private static void keep(Key key, List<byte[]> blocks) {
        long parts = key.tasks().stream()
                .flatMap(task -> task.values().stream())
                .mapToLong(Slice::partsNamed)
                .sum();
        long bytes = blocks.stream().mapToLong(block -> block.length).sum()
                + parts * BYTES_PER_PART
                + (long) Sql.of(key.fragment().query()).length() * BYTES_PER_CHARACTER;
        if (bytes <= MAX_BYTES_OF_ONE) {
            RESULTS.put(key, new Result(blocks, (int) bytes));
        }
    }
}

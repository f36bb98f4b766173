package dev.kiln.bridge.cache;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.runtime.TaskEngine;
import dev.kiln.table.setting.KilnSettings;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** The cache of this executor. */
public final class ExecutorCache {
    /** A closed channel would give up its lock. */
    private static final List<FileChannel> LOCKS = new ArrayList<>();

    private static @Nullable PartCache cache;

    private ExecutorCache() {}

    public static synchronized PartCache get() {
        if (cache == null) {
            SparkConf conf = SparkEnv.get().conf();
            String configured = KilnSettings.CACHE_DIR.givenIn(conf).orElse("");
            try {
                cache = new PartCache(
                        configured.isEmpty()
                                ? TaskEngine.engine().directory().resolve("kiln-cache")
                                : freeSlotIn(Path.of(configured)),
                        KilnSettings.CACHE_MAX_BYTES.in(conf));
            } catch (IOException e) {
                throw ErrorCode.STORAGE_FAILED.error(
                        "Cannot make the cache of parts: " + e + ". Set " + KilnSettings.CACHE_DIR.key()
                                + " to a local directory that every executor can write to.",
                        e);
            }
        }
        return cache;
    }

    /** Empties the cache of each of the application's executors, but for the parts that are being read. */
    public static void clearAll(SparkSession spark) {
        List<Map.Entry<String, List<String>>> tasks = Affinity.now().executors().stream()
                .map(executor -> Map.entry(executor.id(), List.of(executor.location())))
                .toList();
        if (tasks.isEmpty()) {
            get().clear();
        } else {
            ScalaInterop.placed(spark.sparkContext(), tasks, String.class).foreach(executor -> get().clear());
        }
    }

    /** Executors on one host share the directory. Each locks a slot of it, and so inherits the parts of a former one. */
    private static Path freeSlotIn(Path shared) throws IOException {
        for (int number = 0; ; number++) {
            Path slot = Files.createDirectories(shared.toAbsolutePath().resolve("parts-v1-" + number));
            FileChannel channel =
                    FileChannel.open(slot.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            if (channel.tryLock() != null) {
                LOCKS.add(channel);
                return slot;
            }
            channel.close();
        }
    }
}

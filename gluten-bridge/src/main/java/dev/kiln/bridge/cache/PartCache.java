package dev.kiln.bridge.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.engine.FileTrees;
import dev.kiln.table.setting.KilnSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.apache.commons.collections4.map.LRUMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One process's copies of packed parts. The least recently used go when there are too many bytes of them, but never one
 * that is being read. A part always comes back at the same path, so a mount outlives the eviction of its parts.
 */
public final class PartCache {
    private static final Logger LOG = LoggerFactory.getLogger(PartCache.class);
    private static final Pattern COPY_NAME = Pattern.compile("[0-9a-f-]{36}");

    /** Each costs memory and directory entries, however small it is. */
    private static final int MAX_COPIES = 20_000;

    private final Path directory;
    private final long maxBytes;

    /** By directory name, least recently used first. */
    private final Map<String, PartCopy> copies = new LinkedHashMap<>(16, 0.75f, true);

    private final Map<PartCopy, Integer> readers = new HashMap<>();

    /** The directories of distrusted copies that have gone, so that a task's next attempt still gets the whole part. */
    private final Set<Path> distrusted = Collections.newSetFromMap(new LRUMap<>(MAX_COPIES));

    private long bytes;
    private boolean warned;

    /** Takes over the copies that are in the directory, which no other process may be using. */
    public PartCache(Path directory, long maxBytes) throws IOException {
        this.directory = Files.createDirectories(directory);
        this.maxBytes = maxBytes;
        List<Path> left = FileTrees.list(directory).stream()
                .filter(path -> COPY_NAME.matcher(path.getFileName().toString()).matches() && Files.isDirectory(path))
                .sorted(Comparator.comparingLong(path -> path.toFile().lastModified()))
                .toList();
        for (Path path : left) {
            PartCopy copy = new PartCopy(path, this::account);
            copy.recount();
            copies.put(path.getFileName().toString(), copy);
        }
        account(0);
    }

    public long maxBytes() {
        return maxBytes;
    }

    public synchronized long bytes() {
        return bytes;
    }

    /** Keeps a part's copy, which may be empty so far, until it is released. */
    synchronized PartCopy hold(StoredPart part) {
        PartCopy copy = copies.computeIfAbsent(
                UUID.nameUUIDFromBytes(part.directory().toString().getBytes(UTF_8))
                        .toString(),
                this::newCopy);
        readers.merge(copy, 1, Integer::sum);
        return copy;
    }

    synchronized void release(Collection<PartCopy> held) {
        held.forEach(copy -> readers.computeIfPresent(copy, (same, count) -> count == 1 ? null : count - 1));
        account(0);
    }

    private PartCopy newCopy(String name) {
        PartCopy copy = new PartCopy(directory.resolve(name), this::account);
        if (distrusted.remove(copy.directory())) {
            // No other thread has it yet, so its lock cannot be waited for.
            copy.distrust();
        }
        return copy;
    }

    /** Deletes every copy that is not being read. */
    synchronized void clear() {
        evictWhile(() -> true);
    }

    private synchronized void account(long change) {
        bytes += change;
        evictWhile(() -> bytes > maxBytes || copies.size() > MAX_COPIES);
        warnIfOverLimit();
    }

    private void evictWhile(BooleanSupplier wanted) {
        for (Iterator<PartCopy> oldest = copies.values().iterator(); wanted.getAsBoolean() && oldest.hasNext(); ) {
            PartCopy copy = oldest.next();
            if (!readers.containsKey(copy)) {
                oldest.remove();
                bytes -= copy.bytes();
                if (copy.isDistrusted()) {
                    distrusted.add(copy.directory());
                }
                delete(copy);
            }
        }
    }

    private void warnIfOverLimit() {
        if (bytes > maxBytes && !readers.isEmpty() && !warned) {
            warned = true;
            LOG.warn(
                    "Running tasks need {} bytes of parts, so {} is over its limit until they end. Raise {}.",
                    bytes,
                    directory,
                    KilnSettings.CACHE_MAX_BYTES.key());
        }
    }

    private static void delete(PartCopy copy) {
        try {
            FileTrees.delete(copy.directory());
        } catch (IOException e) {
            LOG.warn("Could not delete {} from the cache: {}", copy.directory(), e.toString());
        }
    }
}

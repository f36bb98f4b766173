package dev.kiln.engine;

import dev.kiln.engine.sql.Query;

/** The engine's cache of decompressed blocks. Only queries use it, so merges and checks read what is stored. */
final class BlockCache {
    /** A scan of more rows than fit at this size would only push other blocks out. */
    private static final int BYTES_PER_ROW = 32;

    private final Engine engine;
    private final long capacity;

    /** Blocks leave only to make room for others. */
    private volatile boolean isFull;

    BlockCache(Engine engine, long capacity) {
        this.engine = engine;
        this.capacity = capacity;
    }

    /** The settings of a query that reads through it, and may fill as much of it as it has of the cores. */
    String settingsFor(Query query, Resources resources) {
        EngineSettings settings = engine.settings();
        return settings.spillSettings(
                        query, resources, query.holdsRows() ? settings.shareOf(room(), resources.cores()) : 0)
                + ", use_uncompressed_cache = 1, merge_tree_max_rows_to_use_cache = "
                + settings.shareOf(capacity, resources.cores()) / BYTES_PER_ROW;
    }

    private long room() {
        if (isFull) {
            return 0;
        }
        long room = capacity
                - Long.parseLong(
                        engine.executeToEnd("SELECT value FROM system.metrics WHERE metric = 'UncompressedCacheBytes'")
                                .strip());
        isFull = room < capacity / 64;
        return Math.max(0, room);
    }
}

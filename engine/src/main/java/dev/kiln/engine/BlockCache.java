package dev.kiln.engine;

/** The engine's cache of decompressed blocks. Only queries use it, so merges and checks read what is stored. */
final class BlockCache {
    /** A scan of more rows than fit at this size would only push other blocks out. */
    static final int BYTES_PER_ROW = 16;

    private final Engine engine;
    private final long capacity;

    /** Blocks leave only to make room for others. */
    private volatile boolean isFull;

    BlockCache(Engine engine, long capacity) {
        this.engine = engine;
        this.capacity = capacity;
        this.isFull = capacity == 0;
    }

    /** The most by which a query can make it grow. */
    long room() {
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

package dev.kiln.engine;

/**
 * What one query may use of the engine.
 *
 * @param cores how many of the engine's it holds, and so how much of the memory it may fill before it spills
 * @param threads at most as many as its cores
 * @param mostMemory the fraction of the memory that it may hold at any time
 */
public record Resources(int cores, int threads, double mostMemory) {
    public static Resources of(int threads) {
        return new Resources(threads, threads, 1);
    }

    public Resources onOneCore() {
        return new Resources(1, 1, mostMemory);
    }
}

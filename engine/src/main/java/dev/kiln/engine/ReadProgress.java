package dev.kiln.engine;

/** How much a statement has read from storage, uncompressed, and the most memory that it has been seen to hold. */
public record ReadProgress(long rows, long bytes, long peakMemory) {
    public static final ReadProgress NONE = new ReadProgress(0, 0);

    public ReadProgress(long rows, long bytes) {
        this(rows, bytes, 0);
    }

    ReadProgress plus(ReadProgress more) {
        return new ReadProgress(rows + more.rows, bytes + more.bytes, Math.max(peakMemory, more.peakMemory));
    }

    ReadProgress atLeast(ReadProgress other) {
        return new ReadProgress(
                Math.max(rows, other.rows), Math.max(bytes, other.bytes), Math.max(peakMemory, other.peakMemory));
    }
}

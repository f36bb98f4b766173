package dev.kiln.engine.wire;

import java.util.Arrays;
import java.util.List;

/**
 * Some rows of a result, by column. The bytes are reused, so a block is valid only until the next is fetched.
 *
 * @param start where the block begins among the bytes
 */
@SuppressWarnings("ArrayRecordComponent")
public record Block(byte[] bytes, int start, int end, int rows, List<ColumnLayout> columns) {
    /** Bytes from which a {@link BlockReader} reads the block again. */
    public byte[] copy() {
        return Arrays.copyOfRange(bytes, start, end);
    }
}

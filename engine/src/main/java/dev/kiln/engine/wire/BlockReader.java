package dev.kiln.engine.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.engine.sql.EngineType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds the columns in ClickHouse's Native format without copying them.
 *
 * <p>Results travel in this format rather than as Arrow, whose streams in libchdb can end without an error when
 * killed, count against the query's memory after they are freed, and expand dictionaries.
 */
public final class BlockReader {
    private final ByteBuffer input;

    public BlockReader(byte[] bytes, int length) {
        input = ByteBuffer.wrap(bytes, 0, length).order(ByteOrder.LITTLE_ENDIAN);
    }

    public boolean hasNext() {
        return input.hasRemaining();
    }

    public Block next() {
        int start = input.position();
        int columnCount = readSize();
        int rows = readSize();
        List<ColumnLayout> columns = new ArrayList<>(columnCount);
        for (int column = 0; column < columnCount; column++) {
            skip(readSize());
            int typeLength = readSize();
            EngineType type = TypeParser.parse(new String(input.array(), skip(typeLength), typeLength, UTF_8));
            if (rows > 0) {
                columns.add(read(type, rows));
            }
        }
        return new Block(input.array(), start, input.position(), rows, columns);
    }

    private ColumnLayout read(EngineType type, int rows) {
        if (type instanceof EngineType.NullableOf nullable) {
            return new ColumnLayout.Masked(skip(rows), read(nullable.value(), rows));
        }
        if (type instanceof EngineType.LowCardinalityOf encoded) {
            return readEncoded(encoded.value(), rows);
        }
        if (type instanceof EngineType.ArrayOf array) {
            return readRepeated(array.element(), rows);
        }
        if (type instanceof EngineType.MapOf map) {
            return readRepeated(new EngineType.TupleOf(List.of(map.key(), map.value())), rows);
        }
        if (type instanceof EngineType.TupleOf tuple) {
            return new ColumnLayout.Fields(
                    tuple.fields().stream().map(field -> read(field, rows)).toList());
        }
        if (type == EngineType.Plain.STRING) {
            return readStrings(rows);
        }
        int width = type instanceof EngineType.DecimalOf decimal ? decimal.width() : ((EngineType.Plain) type).width();
        return new ColumnLayout.Fixed(type, skip(rows * width), width);
    }

    private ColumnLayout readStrings(int rows) {
        int[] bounds = new int[2 * rows];
        for (int index = 0; index < bounds.length; index += 2) {
            int length = readSize();
            bounds[index] = skip(length);
            bounds[index + 1] = length;
        }
        return new ColumnLayout.Strings(bounds);
    }

    private ColumnLayout readRepeated(EngineType element, int rows) {
        int ends = skip(rows * Long.BYTES);
        int elements = rows == 0 ? 0 : Math.toIntExact(input.getLong(input.position() - Long.BYTES));
        return new ColumnLayout.Repeated(ends, read(element, elements));
    }

    /** A version, flags whose low byte gives the width of a position, the dictionary, the row count, the positions. */
    private ColumnLayout readEncoded(EngineType value, int rows) {
        skip(Long.BYTES);
        int width = 1 << (int) (input.getLong() & 0xFF);
        EngineType entry = value instanceof EngineType.NullableOf nullable ? nullable.value() : value;
        ColumnLayout dictionary = read(entry, Math.toIntExact(input.getLong()));
        skip(Long.BYTES);
        return new ColumnLayout.Encoded(skip(rows * width), width, value instanceof EngineType.NullableOf, dictionary);
    }

    private int readSize() {
        int size = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = input.get();
            size |= (next & 0x7F) << shift;
            if (next >= 0) {
                return size;
            }
        }
    }

    /** Returns where the skipped bytes start. */
    private int skip(int length) {
        int start = input.position();
        input.position(start + length);
        return start;
    }
}

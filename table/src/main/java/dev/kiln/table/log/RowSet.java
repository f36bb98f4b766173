package dev.kiln.table.log;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.roaringbitmap.longlong.LongIterator;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** An immutable set of row numbers. */
@DefaultSerializer(JavaSerializer.class)
public final class RowSet implements Serializable {
    public static final RowSet EMPTY = new RowSet(newBitmap());

    /** Starts a bitmap in what Delta calls the portable format. */
    private static final int MAGIC = 1681511377;

    private final Roaring64NavigableMap rows;

    private RowSet(Roaring64NavigableMap rows) {
        this.rows = rows;
    }

    /** The numbers that something gives to a consumer, in any order. */
    public static RowSet collect(Consumer<LongConsumer> numbers) {
        Roaring64NavigableMap rows = newBitmap();
        numbers.accept(rows::addLong);
        return new RowSet(rows);
    }

    /** The numbers from 0 that are less than {@code count}. */
    public static RowSet first(long count) {
        Roaring64NavigableMap rows = newBitmap();
        if (count > 0) {
            rows.addRange(0, count);
        }
        return new RowSet(rows);
    }

    static RowSet fromBytes(byte[] bytes) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
        if (Integer.reverseBytes(in.readInt()) != MAGIC) {
            throw new IOException("it is not a bitmap");
        }
        Roaring64NavigableMap rows = newBitmap();
        rows.deserializePortable(in);
        return new RowSet(rows);
    }

    public long size() {
        return rows.getLongCardinality();
    }

    public boolean isEmpty() {
        return size() == 0;
    }

    public boolean contains(long row) {
        return rows.contains(row);
    }

    /** In rising order. */
    public void forEach(LongConsumer consumer) {
        rows.forEach(consumer::accept);
    }

    public RowSet plus(RowSet other) {
        Roaring64NavigableMap both = copy();
        both.or(other.rows);
        return new RowSet(both);
    }

    public RowSet minus(RowSet other) {
        Roaring64NavigableMap rest = copy();
        rest.andNot(other.rows);
        return new RowSet(rest);
    }

    public boolean overlaps(RowSet other) {
        return minus(other).size() < size();
    }

    /**
     * Divides the numbers between ranges that follow one another from 0, and counts each from the start of its range.
     */
    public List<RowSet> split(List<Long> lengths) {
        List<RowSet> pieces = new ArrayList<>();
        LongIterator numbers = rows.getLongIterator();
        long next = numbers.hasNext() ? numbers.next() : Long.MAX_VALUE;
        long start = 0;
        for (long length : lengths) {
            Roaring64NavigableMap piece = newBitmap();
            for (; next < start + length; next = numbers.hasNext() ? numbers.next() : Long.MAX_VALUE) {
                piece.addLong(next - start);
            }
            pieces.add(new RowSet(piece));
            start += length;
        }
        return pieces;
    }

    byte[] toBytes() {
        Roaring64NavigableMap packed = copy();
        packed.runOptimize();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeInt(Integer.reverseBytes(MAGIC));
            packed.serializePortable(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    private Roaring64NavigableMap copy() {
        Roaring64NavigableMap copy = newBitmap();
        copy.or(rows);
        return copy;
    }

    /** Without its cache of counts, a bitmap can be read by several threads. */
    private static Roaring64NavigableMap newBitmap() {
        return new Roaring64NavigableMap(false, false);
    }
}

package dev.kiln.server.thrift;

import dev.kiln.error.ErrorCode;
import dev.kiln.server.query.TypedRows;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.hive.service.rpc.thrift.TBinaryColumn;
import org.apache.hive.service.rpc.thrift.TBoolColumn;
import org.apache.hive.service.rpc.thrift.TByteColumn;
import org.apache.hive.service.rpc.thrift.TColumn;
import org.apache.hive.service.rpc.thrift.TDoubleColumn;
import org.apache.hive.service.rpc.thrift.TI16Column;
import org.apache.hive.service.rpc.thrift.TI32Column;
import org.apache.hive.service.rpc.thrift.TI64Column;
import org.apache.hive.service.rpc.thrift.TRowSet;
import org.apache.hive.service.rpc.thrift.TStringColumn;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;

/** Reads a result a page at a time, as the columns that the protocol sends. */
final class Pages {
    private static final int DEFAULT_ROWS = 1000;

    /** A page ends with the row that takes it past this, however many rows were asked for. */
    private static final int MOST_BYTES = 4 << 20;

    private final TypedRows result;
    private final Iterator<InternalRow> rows;
    private long position;
    private boolean isBroken;

    Pages(TypedRows result) {
        this.result = result;
        this.rows = result.rows().inOrder().iterator();
    }

    boolean hasNext() {
        return rows.hasNext();
    }

    /** After a page that has failed, no other is given as if nothing were missing. */
    TRowSet next(long mostRows) {
        if (isBroken) {
            throw ErrorCode.OPERATION_FAILED.error("A page of the result could not be read. Run the query again.");
        }
        isBroken = true;
        List<InternalRow> page = new ArrayList<>();
        long bytes = 0;
        while (page.size() < (mostRows > 0 ? mostRows : DEFAULT_ROWS) && bytes < MOST_BYTES && rows.hasNext()) {
            InternalRow row = rows.next();
            page.add(row);
            bytes += row instanceof UnsafeRow packed ? packed.getSizeInBytes() : (long) Long.BYTES * row.numFields();
        }
        TRowSet set = new TRowSet(position, List.of());
        position += page.size();
        for (int index = 0; index < result.schema().size(); index++) {
            set.addToColumns(column(page, index, result.schema().fields()[index].dataType()));
        }
        isBroken = false;
        return set;
    }

    private TColumn column(List<InternalRow> page, int index, DataType type) {
        BitSet missing = new BitSet();
        IntStream.range(0, page.size())
                .filter(row -> page.get(row).isNullAt(index))
                .forEach(missing::set);
        ByteBuffer nulls =
                ByteBuffer.wrap(Arrays.copyOf(missing.toByteArray(), (page.size() + Byte.SIZE - 1) / Byte.SIZE));
        return switch (HiveTypes.idOf(type)) {
            case BOOLEAN_TYPE ->
                TColumn.boolVal(new TBoolColumn(values(page, index, false, row -> row.getBoolean(index)), nulls));
            case TINYINT_TYPE ->
                TColumn.byteVal(new TByteColumn(values(page, index, (byte) 0, row -> row.getByte(index)), nulls));
            case SMALLINT_TYPE ->
                TColumn.i16Val(new TI16Column(values(page, index, (short) 0, row -> row.getShort(index)), nulls));
            case INT_TYPE -> TColumn.i32Val(new TI32Column(values(page, index, 0, row -> row.getInt(index)), nulls));
            case BIGINT_TYPE ->
                TColumn.i64Val(new TI64Column(values(page, index, 0L, row -> row.getLong(index)), nulls));
            case DOUBLE_TYPE ->
                TColumn.doubleVal(new TDoubleColumn(values(page, index, 0.0, row -> row.getDouble(index)), nulls));
            // The protocol has no floats. Through its text, 0.1 stays 0.1.
            case FLOAT_TYPE ->
                TColumn.doubleVal(new TDoubleColumn(
                        values(page, index, 0.0, row -> Double.parseDouble(Float.toString(row.getFloat(index)))),
                        nulls));
            case BINARY_TYPE ->
                TColumn.binaryVal(new TBinaryColumn(
                        values(page, index, ByteBuffer.allocate(0), row -> ByteBuffer.wrap(row.getBinary(index))),
                        nulls));
            default -> {
                Function<Object, String> text = ValueText.of(type, result.timeZone());
                yield TColumn.stringVal(new TStringColumn(
                        values(page, index, "", row -> text.apply(row.get(index, type))), nulls));
            }
        };
    }

    private static <T> List<T> values(List<InternalRow> page, int index, T forNull, Function<InternalRow, T> read) {
        return page.stream()
                .map(row -> row.isNullAt(index) ? forNull : read.apply(row))
                .toList();
    }
}

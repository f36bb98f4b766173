package dev.kiln.bridge.scan;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.execution.vectorized.ColumnVectorUtils;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** A column of an earlier Parquet file, as the table has it now: in wider types, and with the fields that it has now. */
final class EvolvedVector extends ColumnVector {
    private final ColumnVector stored;
    private final ColumnVector[] children;

    private EvolvedVector(ColumnVector stored, DataType type, ColumnVector... children) {
        super(type);
        this.stored = stored;
        this.children = children;
    }

    /** The fields of {@code type} are named as in the file. */
    static ColumnVector of(ColumnVector stored, DataType type) {
        if (stored.dataType().equals(type)) {
            return stored;
        }
        if (type instanceof ArrayType array) {
            return new EvolvedVector(stored, type, of(stored.getChild(0), array.elementType()));
        }
        if (type instanceof MapType map) {
            return new EvolvedVector(
                    stored, type, of(stored.getChild(0), map.keyType()), of(stored.getChild(1), map.valueType()));
        }
        if (!(type instanceof StructType struct)) {
            return new EvolvedVector(stored, type);
        }
        List<String> present = List.of(((StructType) stored.dataType()).fieldNames());
        return new EvolvedVector(
                stored,
                type,
                Arrays.stream(struct.fields())
                        .map(field -> present.contains(field.name())
                                ? of(stored.getChild(present.indexOf(field.name())), field.dataType())
                                : constant(null, field.dataType()))
                        .toArray(ColumnVector[]::new));
    }

    /** Takes NULL or a scalar. */
    static ColumnVector constant(@Nullable Object value, DataType type) {
        ConstantColumnVector vector = new ConstantColumnVector(Integer.MAX_VALUE, type);
        if (value == null) {
            vector.setNull();
        } else if (value instanceof byte[] bytes) {
            vector.setBinary(bytes);
        } else {
            ColumnVectorUtils.populate(vector, new GenericInternalRow(new Object[] {value}), 0);
        }
        return vector;
    }

    /** The reader owns what is stored. */
    @Override
    public void close() {}

    @Override
    public boolean hasNull() {
        return stored.hasNull();
    }

    @Override
    public int numNulls() {
        return stored.numNulls();
    }

    @Override
    public boolean isNullAt(int row) {
        return stored.isNullAt(row);
    }

    @Override
    public boolean getBoolean(int row) {
        return stored.getBoolean(row);
    }

    @Override
    public byte getByte(int row) {
        return stored.getByte(row);
    }

    @Override
    public short getShort(int row) {
        return (short) getLong(row);
    }

    @Override
    public int getInt(int row) {
        return (int) getLong(row);
    }

    @Override
    public long getLong(int row) {
        DataType narrow = stored.dataType();
        if (narrow instanceof IntegerType) {
            return stored.getInt(row);
        }
        return narrow instanceof ShortType
                ? stored.getShort(row)
                : narrow instanceof ByteType ? stored.getByte(row) : stored.getLong(row);
    }

    @Override
    public float getFloat(int row) {
        return stored.getFloat(row);
    }

    @Override
    public double getDouble(int row) {
        return stored.dataType() instanceof FloatType ? (double) stored.getFloat(row) : (double) getLong(row);
    }

    @Override
    public @Nullable Decimal getDecimal(int row, int precision, int scale) {
        if (isNullAt(row)) {
            return null;
        }
        BigDecimal value = stored.dataType() instanceof DecimalType narrow
                ? stored.getDecimal(row, narrow.precision(), narrow.scale()).toJavaBigDecimal()
                : BigDecimal.valueOf(getLong(row));
        return Decimal.apply(value, precision, scale);
    }

    @Override
    public UTF8String getUTF8String(int row) {
        return stored.getUTF8String(row);
    }

    @Override
    public byte[] getBinary(int row) {
        return stored.getBinary(row);
    }

    @Override
    public @Nullable ColumnarArray getArray(int row) {
        WritableColumnVector ranges = (WritableColumnVector) stored;
        return isNullAt(row)
                ? null
                : new ColumnarArray(children[0], ranges.getArrayOffset(row), ranges.getArrayLength(row));
    }

    @Override
    public @Nullable ColumnarMap getMap(int row) {
        WritableColumnVector ranges = (WritableColumnVector) stored;
        return isNullAt(row)
                ? null
                : new ColumnarMap(children[0], children[1], ranges.getArrayOffset(row), ranges.getArrayLength(row));
    }

    @Override
    public ColumnVector getChild(int index) {
        return children[index];
    }
}

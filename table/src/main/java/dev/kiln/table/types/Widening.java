package dev.kiln.table.types;

import java.math.BigDecimal;
import java.math.RoundingMode;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.ShortType;
import org.jspecify.annotations.Nullable;

/** The changes of a number's type that keep every value as it is. They are those of Delta's type widening. */
public final class Widening {
    private static final int INT_DIGITS = 10;
    private static final int LONG_DIGITS = 20;

    private Widening() {}

    public static boolean isWider(DataType from, DataType to) {
        if (to instanceof DecimalType wide) {
            int wholeDigits = wide.precision() - wide.scale();
            return from instanceof DecimalType narrow
                    ? !narrow.equals(wide)
                            && wide.scale() >= narrow.scale()
                            && wholeDigits >= narrow.precision() - narrow.scale()
                    : StoredTypes.isIntegral(from)
                            && wholeDigits >= (from instanceof LongType ? LONG_DIGITS : INT_DIGITS);
        }
        boolean isLarger = to.defaultSize() > from.defaultSize();
        return to instanceof DoubleType
                ? isLarger && (StoredTypes.isIntegral(from) || from instanceof FloatType)
                : isLarger && StoredTypes.isIntegral(from) && StoredTypes.isIntegral(to);
    }

    /** False only for a number that is held as another type's. */
    public static boolean isOfType(Object value, DataType type) {
        if (!(type instanceof NumericType)) {
            return true;
        }
        if (type instanceof DecimalType wanted) {
            return value instanceof Decimal decimal
                    && decimal.scale() == wanted.scale()
                    && decimal.precision() == wanted.precision();
        }
        return (type instanceof LongType && value instanceof Long)
                || (type instanceof IntegerType && value instanceof Integer)
                || (type instanceof DoubleType && value instanceof Double)
                || (type instanceof FloatType && value instanceof Float)
                || (type instanceof ShortType && value instanceof Short)
                || (type instanceof ByteType && value instanceof Byte);
    }

    /** A finite number in a wider type, or back in a narrower one. Null if an exact type has no such value. */
    public static @Nullable Object convert(Object value, DataType type) {
        BigDecimal number;
        if (value instanceof Decimal decimal) {
            number = decimal.toJavaBigDecimal();
        } else if (value instanceof Double || value instanceof Float) {
            number = new BigDecimal(((Number) value).doubleValue());
        } else if (value instanceof Number whole) {
            number = BigDecimal.valueOf(whole.longValue());
        } else {
            return null;
        }
        if (StoredTypes.isFloating(type)) {
            return type instanceof FloatType ? (Object) number.floatValue() : (Object) number.doubleValue();
        }
        try {
            int scale = type instanceof DecimalType decimal ? decimal.scale() : 0;
            return ScalarValues.parse(
                    number.setScale(scale, RoundingMode.UNNECESSARY).toPlainString(), type);
        } catch (ArithmeticException | NumberFormatException e) {
            return null;
        }
    }
}

package dev.kiln.catalog;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.types.StoredTypes;
import java.util.Map;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.CharType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.types.VarcharType;
import org.jspecify.annotations.Nullable;

/** A column's type as it was declared, with the measures that SQL's catalogs give of it. One that does not apply is null. */
public record TypeSize(DataType type) {
    private static final Map<DataType, Integer> DIGITS = Map.of(
            DataTypes.ByteType,
            3,
            DataTypes.ShortType,
            5,
            DataTypes.IntegerType,
            10,
            DataTypes.LongType,
            19,
            DataTypes.FloatType,
            7,
            DataTypes.DoubleType,
            15);

    public static TypeSize of(StructField column) {
        return new TypeSize(ScalaInterop.optional(CharVarcharUtils.getRawType(column.metadata()))
                .orElse(column.dataType()));
    }

    public @Nullable Integer characters() {
        if (type instanceof CharType fixed) {
            return fixed.length();
        }
        return type instanceof VarcharType varying ? Integer.valueOf(varying.length()) : null;
    }

    /** In decimal digits. */
    public @Nullable Integer precision() {
        return type instanceof DecimalType decimal ? Integer.valueOf(decimal.precision()) : DIGITS.get(type);
    }

    public @Nullable Integer scale() {
        if (type instanceof DecimalType decimal) {
            return decimal.scale();
        }
        return StoredTypes.isIntegral(type) ? Integer.valueOf(0) : null;
    }

    /** Of a second. */
    public @Nullable Integer fractionDigits() {
        return type instanceof TimestampType || type instanceof TimestampNTZType ? Integer.valueOf(6) : null;
    }
}

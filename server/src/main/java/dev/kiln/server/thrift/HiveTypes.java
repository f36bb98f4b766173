package dev.kiln.server.thrift;

import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hive.service.rpc.thrift.TCLIServiceConstants;
import org.apache.hive.service.rpc.thrift.TColumnDesc;
import org.apache.hive.service.rpc.thrift.TPrimitiveTypeEntry;
import org.apache.hive.service.rpc.thrift.TTableSchema;
import org.apache.hive.service.rpc.thrift.TTypeDesc;
import org.apache.hive.service.rpc.thrift.TTypeEntry;
import org.apache.hive.service.rpc.thrift.TTypeId;
import org.apache.hive.service.rpc.thrift.TTypeQualifierValue;
import org.apache.hive.service.rpc.thrift.TTypeQualifiers;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** How Spark's types are described to a client. One that Hive lacks is a string. */
final class HiveTypes {
    private static final Map<DataType, TTypeId> PLAIN = Map.ofEntries(
            Map.entry(DataTypes.NullType, TTypeId.NULL_TYPE),
            Map.entry(DataTypes.BooleanType, TTypeId.BOOLEAN_TYPE),
            Map.entry(DataTypes.ByteType, TTypeId.TINYINT_TYPE),
            Map.entry(DataTypes.ShortType, TTypeId.SMALLINT_TYPE),
            Map.entry(DataTypes.IntegerType, TTypeId.INT_TYPE),
            Map.entry(DataTypes.LongType, TTypeId.BIGINT_TYPE),
            Map.entry(DataTypes.FloatType, TTypeId.FLOAT_TYPE),
            Map.entry(DataTypes.DoubleType, TTypeId.DOUBLE_TYPE),
            Map.entry(DataTypes.BinaryType, TTypeId.BINARY_TYPE),
            Map.entry(DataTypes.DateType, TTypeId.DATE_TYPE),
            Map.entry(DataTypes.TimestampType, TTypeId.TIMESTAMP_TYPE),
            Map.entry(DataTypes.TimestampNTZType, TTypeId.TIMESTAMP_TYPE));

    private HiveTypes() {}

    static TTableSchema describe(StructType schema) {
        TTableSchema described = new TTableSchema(new ArrayList<>());
        for (StructField column : schema.fields()) {
            TPrimitiveTypeEntry type = new TPrimitiveTypeEntry(idOf(column.dataType()));
            if (column.dataType() instanceof DecimalType decimal) {
                type.setTypeQualifiers(new TTypeQualifiers(Map.of(
                        TCLIServiceConstants.PRECISION, TTypeQualifierValue.i32Value(decimal.precision()),
                        TCLIServiceConstants.SCALE, TTypeQualifierValue.i32Value(decimal.scale()))));
            }
            described.addToColumns(new TColumnDesc(
                    column.name(),
                    new TTypeDesc(List.of(TTypeEntry.primitiveEntry(type))),
                    described.getColumnsSize() + 1));
        }
        return described;
    }

    /** One of {@link Types}. */
    static int jdbcTypeOf(DataType type) {
        return switch (idOf(type)) {
            case NULL_TYPE -> Types.NULL;
            case BOOLEAN_TYPE -> Types.BOOLEAN;
            case TINYINT_TYPE -> Types.TINYINT;
            case SMALLINT_TYPE -> Types.SMALLINT;
            case INT_TYPE -> Types.INTEGER;
            case BIGINT_TYPE -> Types.BIGINT;
            case FLOAT_TYPE -> Types.FLOAT;
            case DOUBLE_TYPE -> Types.DOUBLE;
            case DECIMAL_TYPE -> Types.DECIMAL;
            case BINARY_TYPE -> Types.BINARY;
            case DATE_TYPE -> Types.DATE;
            case TIMESTAMP_TYPE -> Types.TIMESTAMP;
            case ARRAY_TYPE -> Types.ARRAY;
            case MAP_TYPE -> Types.JAVA_OBJECT;
            case STRUCT_TYPE -> Types.STRUCT;
            default -> Types.VARCHAR;
        };
    }

    static TTypeId idOf(DataType type) {
        if (type instanceof DecimalType) {
            return TTypeId.DECIMAL_TYPE;
        }
        if (type instanceof ArrayType) {
            return TTypeId.ARRAY_TYPE;
        }
        if (type instanceof MapType) {
            return TTypeId.MAP_TYPE;
        }
        return type instanceof StructType ? TTypeId.STRUCT_TYPE : PLAIN.getOrDefault(type, TTypeId.STRING_TYPE);
    }
}

package dev.kiln.table.types;

import dev.kiln.compat.SparkTypes;
import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.EngineType.Plain;
import dev.kiln.error.ErrorCode;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.AnsiIntervalType;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.types.UserDefinedType;
import org.apache.spark.sql.types.YearMonthIntervalType;

/**
 * Maps Spark's types to the engine's and the log's.
 *
 * <p>The engine has no nullable arrays, maps or tuples. A nullable one is stored as an array of one element, or of
 * none for NULL; which is also what the engine reads where a part lacks the column.
 */
public final class StoredTypes {
    private StoredTypes() {}

    /** The type whose values Spark holds in memory for this one: no user-defined types, no lengths on strings. */
    public static DataType erase(DataType type) {
        return rewrite(type, (field, index) -> field.name(), leaf -> leaf);
    }

    /** The erased type, with the names that a new column's fields have in parts. */
    public static DataType byPosition(DataType type) {
        return rewrite(type, (field, index) -> EngineType.TupleOf.fieldName(index), leaf -> leaf);
    }

    /** The type in those that a Delta log can spell. */
    public static DataType logType(DataType type) {
        return rewrite(type, (field, index) -> field.name(), leaf -> {
            if (SparkTypes.isVariant(leaf)) {
                return DataTypes.BinaryType;
            }
            if (leaf instanceof YearMonthIntervalType) {
                return DataTypes.IntegerType;
            }
            return leaf instanceof DayTimeIntervalType
                    ? DataTypes.LongType
                    : leaf instanceof NullType ? DataTypes.ByteType : leaf;
        });
    }

    /** As {@link #engineType(DataType, boolean)}, with the names that the type gives its fields. */
    public static EngineType namedEngineType(DataType type, boolean nullable) {
        Iterator<StructType> structs = structsIn(type).iterator();
        return engineType(type, nullable)
                .withFieldNames(tuple -> List.of(structs.next().fieldNames()));
    }

    /** From the outside in. */
    public static Stream<StructType> structsIn(DataType type) {
        if (type instanceof ArrayType array) {
            return structsIn(array.elementType());
        }
        if (type instanceof MapType map) {
            return Stream.concat(structsIn(map.keyType()), structsIn(map.valueType()));
        }
        return type instanceof StructType struct
                ? Stream.concat(
                        Stream.of(struct), Arrays.stream(struct.fields()).flatMap(field -> structsIn(field.dataType())))
                : Stream.empty();
    }

    public static boolean isNested(DataType type) {
        return type instanceof ArrayType || type instanceof MapType || type instanceof StructType;
    }

    public static boolean isIntegral(DataType type) {
        return type instanceof IntegralType;
    }

    public static boolean isFloating(DataType type) {
        return type instanceof FloatType || type instanceof DoubleType;
    }

    public static boolean isTimestamp(DataType type) {
        return type instanceof TimestampType || type instanceof TimestampNTZType;
    }

    /** Whether values of the type can be compared and sorted by the engine. */
    public static boolean isScalar(DataType type) {
        return type instanceof AtomicType && SparkTypes.isKnown(type);
    }

    public static boolean contains(DataType type, Predicate<DataType> test) {
        return type.existsRecursively(test::test);
    }

    /** Whether the engine can hold values of the type, as they are. */
    public static boolean canHold(DataType type) {
        return !contains(
                type,
                part -> part instanceof StructType struct
                        ? struct.isEmpty()
                        : part instanceof MapType map
                                ? map.keyType() instanceof NullType
                                : part instanceof DecimalType decimal
                                        ? decimal.scale() < 0
                                        : !(part instanceof ArrayType
                                                || part instanceof NullType
                                                || isScalar(part)
                                                || SparkTypes.isVariant(part)));
    }

    /** Takes an erased type. */
    public static EngineType engineType(DataType type, boolean nullable) {
        EngineType value = engineType(type);
        if (!nullable && !(type instanceof NullType)) {
            return value;
        }
        return isNested(type) ? new EngineType.ArrayOf(value) : new EngineType.NullableOf(value);
    }

    /** The engine's type for the values that are not NULL. */
    public static EngineType engineType(DataType type) {
        if (type instanceof DecimalType decimal && decimal.scale() >= 0) {
            return new EngineType.DecimalOf(decimal.precision(), decimal.scale());
        }
        if (type instanceof ArrayType array) {
            return new EngineType.ArrayOf(engineType(array.elementType(), array.containsNull()));
        }
        if (type instanceof MapType map && !(map.keyType() instanceof NullType)) {
            return new EngineType.MapOf(
                    engineType(map.keyType()), engineType(map.valueType(), map.valueContainsNull()));
        }
        if (type instanceof StructType struct && !struct.isEmpty()) {
            return new EngineType.TupleOf(Arrays.stream(struct.fields())
                    .map(field -> engineType(field.dataType(), field.nullable()))
                    .toList());
        }
        if (type instanceof AnsiIntervalType || type instanceof NullType) {
            return engineType(logType(type));
        }
        if (SparkTypes.isString(type) || SparkTypes.isVariant(type)) {
            return Plain.STRING;
        }
        return switch (SparkTypes.isKnown(type) ? type.typeName() : "") {
            case "boolean" -> Plain.BOOL;
            case "byte" -> Plain.INT8;
            case "short" -> Plain.INT16;
            case "integer" -> Plain.INT32;
            case "long" -> Plain.INT64;
            case "float" -> Plain.FLOAT32;
            case "double" -> Plain.FLOAT64;
            case "binary" -> Plain.STRING;
            case "date" -> Plain.DATE32;
            case "timestamp", "timestamp_ntz" -> Plain.DATETIME64;
            default -> throw ErrorCode.UNSUPPORTED_TYPE.error("the type " + type.catalogString() + " cannot be stored");
        };
    }

    private static DataType rewrite(
            DataType type, BiFunction<StructField, Integer, String> naming, UnaryOperator<DataType> leaves) {
        if (type instanceof UserDefinedType<?> custom) {
            return rewrite(custom.sqlType(), naming, leaves);
        }
        if (type instanceof ArrayType array) {
            return new ArrayType(rewrite(array.elementType(), naming, leaves), array.containsNull());
        }
        if (type instanceof MapType map) {
            return new MapType(
                    rewrite(map.keyType(), naming, leaves),
                    rewrite(map.valueType(), naming, leaves),
                    map.valueContainsNull());
        }
        if (type instanceof StructType struct) {
            StructField[] fields = struct.fields();
            return new StructType(IntStream.range(0, fields.length)
                    .mapToObj(index -> DataTypes.createStructField(
                            naming.apply(fields[index], index),
                            rewrite(fields[index].dataType(), naming, leaves),
                            fields[index].nullable()))
                    .toArray(StructField[]::new));
        }
        return leaves.apply(SparkTypes.isStringWithLength(type) ? DataTypes.StringType : type);
    }
}

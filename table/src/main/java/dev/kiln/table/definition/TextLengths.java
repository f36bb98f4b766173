package dev.kiln.table.definition;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkTypes;
import dev.kiln.table.types.Widening;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.CharType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VarcharType;

/** Compares the {@code char} and {@code varchar} lengths of columns that are otherwise stored alike. */
final class TextLengths {
    /** Where Spark keeps a type that has lengths, once it has replaced them by {@code string}. */
    private static final String RAW_TYPE = "__CHAR_VARCHAR_TYPE_STRING";

    private TextLengths() {}

    /** Whether every value of one column is a value of the other. */
    static boolean fit(TableColumn values, TableColumn column) {
        List<DataType> from = leaves(values);
        List<DataType> to = leaves(column);
        return from.size() == to.size()
                && IntStream.range(0, from.size()).allMatch(index -> fit(from.get(index), to.get(index)));
    }

    /** The same for columns whose fields may differ, and so cannot be paired. */
    static boolean fitOrHasNone(TableColumn values, TableColumn column) {
        return leaves(column).stream().noneMatch(SparkTypes::isStringWithLength)
                || (!column.evolution().isRestructured() && fit(values, column));
    }

    /** Spark pads a {@code char} as it reads it. */
    static boolean readAlike(TableColumn one, TableColumn other) {
        UnaryOperator<DataType> asRead = type -> type instanceof VarcharType ? DataTypes.StringType : type;
        return leaves(one).stream()
                .map(asRead)
                .toList()
                .equals(leaves(other).stream().map(asRead).toList());
    }

    /** For a field whose type has changed, and so outdated Spark's note of it. */
    static StructField withoutRawType(StructField field) {
        return new StructField(
                field.name(),
                field.dataType(),
                field.nullable(),
                new MetadataBuilder()
                        .withMetadata(field.metadata())
                        .remove(RAW_TYPE)
                        .build());
    }

    private static boolean fit(DataType from, DataType to) {
        int length = from instanceof CharType fixed
                ? fixed.length()
                : from instanceof VarcharType varying ? varying.length() : -1;
        return from.equals(to)
                || Widening.isWider(from, to)
                || (length >= 0
                        && (SparkTypes.isString(to) || (to instanceof VarcharType limit && length <= limit.length())));
    }

    /** With its lengths, wherever Spark has kept them. */
    static DataType declaredType(TableColumn column) {
        StructField field = column.field();
        return ScalaInterop.optional(CharVarcharUtils.getRawType(field.metadata()))
                .orElse(field.dataType());
    }

    private static List<DataType> leaves(TableColumn column) {
        return leaves(declaredType(column)).toList();
    }

    private static Stream<DataType> leaves(DataType type) {
        if (type instanceof ArrayType array) {
            return leaves(array.elementType());
        }
        if (type instanceof MapType map) {
            return Stream.concat(leaves(map.keyType()), leaves(map.valueType()));
        }
        return type instanceof StructType struct
                ? Arrays.stream(struct.fields()).flatMap(field -> leaves(field.dataType()))
                : Stream.of(type);
    }
}

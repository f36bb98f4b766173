package dev.kiln.server.thrift;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.compat.SparkTypes;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** Writes the values that travel as strings. Arrays, maps and structs are JSON. */
final class ValueText {
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
    private static final ObjectWriter WRITER =
            new ObjectMapper().writer().with(JsonGenerator.Feature.WRITE_BIGDECIMAL_AS_PLAIN);

    private ValueText() {}

    /** For values that are not NULL. */
    static Function<Object, String> of(DataType type, String timeZone) {
        if (type instanceof ArrayType || type instanceof MapType || type instanceof StructType) {
            Function<@Nullable Object, JsonNode> json = asJson(type, timeZone);
            return value -> write(json.apply(value));
        }
        if (type instanceof DecimalType) {
            return value -> ((Decimal) value).toJavaBigDecimal().toPlainString();
        }
        // A cast would give a variant's content rather than its JSON.
        if (SparkTypes.isString(type) || SparkTypes.isVariant(type)) {
            return Object::toString;
        }
        Expression cast = new Cast(new BoundReference(0, type, false), DataTypes.StringType, Option.apply(timeZone));
        return value -> cast.eval(new GenericInternalRow(new Object[] {value})).toString();
    }

    private static Function<@Nullable Object, JsonNode> asJson(DataType type, String timeZone) {
        Function<Object, JsonNode> present = presentAsJson(type, timeZone);
        return value -> value == null ? JSON.nullNode() : present.apply(value);
    }

    private static Function<Object, JsonNode> presentAsJson(DataType type, String timeZone) {
        if (type instanceof ArrayType array) {
            Function<@Nullable Object, JsonNode> item = asJson(array.elementType(), timeZone);
            return value -> JSON.arrayNode()
                    .addAll(items((ArrayData) value, array.elementType()).stream()
                            .map(item)
                            .toList());
        }
        if (type instanceof MapType map) {
            Function<Object, String> key = of(map.keyType(), timeZone);
            Function<@Nullable Object, JsonNode> item = asJson(map.valueType(), timeZone);
            return value -> {
                ObjectNode json = JSON.objectNode();
                Iterator<@Nullable Object> values =
                        items(((MapData) value).valueArray(), map.valueType()).iterator();
                items(((MapData) value).keyArray(), map.keyType())
                        .forEach(name -> json.set(key.apply(requireNonNull(name)), item.apply(values.next())));
                return json;
            };
        }
        if (type instanceof StructType struct) {
            StructField[] fields = struct.fields();
            List<Function<@Nullable Object, JsonNode>> writers = Stream.of(fields)
                    .map(field -> asJson(field.dataType(), timeZone))
                    .toList();
            return value -> {
                ObjectNode json = JSON.objectNode();
                InternalRow row = (InternalRow) value;
                for (int index = 0; index < fields.length; index++) {
                    json.set(
                            fields[index].name(),
                            writers.get(index)
                                    .apply(row.isNullAt(index) ? null : row.get(index, fields[index].dataType())));
                }
                return json;
            };
        }
        if (type instanceof DecimalType) {
            return value -> DecimalNode.valueOf(((Decimal) value).toJavaBigDecimal());
        }
        if (type instanceof NumericType || type instanceof BooleanType || type instanceof BinaryType) {
            return JSON::pojoNode;
        }
        return of(type, timeZone).andThen(JSON::textNode);
    }

    private static List<@Nullable Object> items(ArrayData array, DataType type) {
        List<@Nullable Object> items = new ArrayList<>();
        for (int index = 0; index < array.numElements(); index++) {
            items.add(array.isNullAt(index) ? null : array.get(index, type));
        }
        return items;
    }

    private static String write(JsonNode json) {
        try {
            return WRITER.writeValueAsString(json);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}

package dev.kiln.sources.cursor;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.compat.SparkTypes;
import dev.kiln.compat.failure.Advice;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The types that columns had when rows were {@linkplain RowHashes hashed}. Most changes of one would make the rows look new. */
record HashedTypes(SortedMap<String, String> byColumn) {
    static final HashedTypes UNKNOWN = new HashedTypes(new TreeMap<>());

    /** Leaves out nested types, which may gain fields. */
    static HashedTypes of(StructType schema, List<String> columns) {
        SortedMap<String, String> types = new TreeMap<>();
        Stream.of(schema.fields())
                .filter(field -> columns.contains(field.name()) && StoredTypes.isScalar(field.dataType()))
                .forEach(field -> types.put(field.name(), field.dataType().catalogString()));
        return new HashedTypes(types);
    }

    static HashedTypes in(JsonNode summary) {
        SortedMap<String, String> types = new TreeMap<>();
        JsonNode json = summary.path("hashed");
        json.fieldNames()
                .forEachRemaining(name -> types.put(name, json.get(name).asText()));
        return new HashedTypes(types);
    }

    void addTo(ObjectNode summary) {
        if (!byColumn.isEmpty()) {
            byColumn.forEach(summary.putObject("hashed")::put);
        }
    }

    void requireIn(StructType schema) {
        for (StructField field : schema.fields()) {
            String earlier = byColumn.get(field.name());
            if (earlier != null && !areSpeltAlike(DataType.fromDDL(earlier), field.dataType())) {
                throw ErrorCode.SOURCE_POSITION_LOST.error("The source's column " + field.name() + " was " + earlier
                        + " at the last load, and is now " + field.dataType().catalogString()
                        + ", so its rows cannot be told from those that are loaded. " + Advice.FULL_LOAD);
            }
        }
    }

    static boolean areSpeltAlike(DataType first, DataType second) {
        return spelling(first).equals(spelling(second));
    }

    private static String spelling(DataType type) {
        if (type instanceof DecimalType decimal) {
            return decimal.scale() + " places";
        }
        return StoredTypes.isIntegral(type) ? "0 places" : SparkTypes.isString(type) ? "text" : type.catalogString();
    }
}

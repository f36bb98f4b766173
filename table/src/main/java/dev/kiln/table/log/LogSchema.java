package dev.kiln.table.log;

import dev.kiln.table.definition.ColumnEvolution;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.types.StoredTypes;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** A table's columns as the log's {@code schemaString} has them: by their physical names, or with Delta's column mapping. */
final class LogSchema {
    private static final String NAME = "kiln.name";
    private static final String TYPE = "kiln.type";
    private static final String FIELD_METADATA = "kiln.metadata";
    private static final String EVOLUTION = "kiln.evolution";
    private static final String PHYSICAL_NAME = "delta.columnMapping.physicalName";
    private static final String ID = "delta.columnMapping.id";

    private final boolean mapped;
    private final boolean forDelta;
    private final StructType schema;

    /** Delta wants ids, though in this mode it finds columns by name alone. */
    private int lastId;

    LogSchema(LogMetadata metadata) {
        mapped = metadata.mapsColumns();
        forDelta = TableFeature.isForDeltaReaders(metadata.definition());
        schema = new StructType(
                metadata.definition().columns().stream().map(this::field).toArray(StructField[]::new));
    }

    static List<TableColumn> read(String json) {
        return Arrays.stream(((StructType) DataType.fromJson(json)).fields())
                .map(LogSchema::column)
                .toList();
    }

    String json() {
        return schema.json();
    }

    /** What the table's configuration must say of it. */
    Map<String, String> configuration() {
        return mapped
                ? new TreeMap<>(Map.of(
                        "delta.columnMapping.mode",
                        "name",
                        "delta.columnMapping.maxColumnId",
                        Integer.toString(lastId)))
                : Map.of();
    }

    private StructField field(TableColumn column) {
        StructField field = column.field();
        MetadataBuilder metadata = mapped ? mapping(column.physicalName()) : new MetadataBuilder();
        DataType type = mapped
                ? mappedType(column, List.of(), column.type(), column.storedType())
                : StoredTypes.logType(column.storedType());
        metadata.putString(NAME, field.name());
        if (!type.equals(field.dataType())) {
            metadata.putString(TYPE, field.dataType().json());
        }
        if (!field.metadata().equals(Metadata.empty())) {
            metadata.putString(FIELD_METADATA, field.metadata().json());
        }
        if (!column.evolution().equals(ColumnEvolution.NONE)) {
            metadata.putString(EVOLUTION, EvolutionJson.write(column.evolution()));
        }
        if (forDelta) {
            EvolutionJson.tellDelta(column, List.of(), metadata);
        }
        return new StructField(mapped ? field.name() : column.physicalName(), type, field.nullable(), metadata.build());
    }

    /** @param path where the type is in the column, in stored names */
    private DataType mappedType(TableColumn column, List<String> path, DataType erased, DataType stored) {
        if (erased instanceof ArrayType array) {
            return new ArrayType(
                    mappedType(column, below(path, "element"), array.elementType(), ((ArrayType) stored).elementType()),
                    array.containsNull());
        }
        if (erased instanceof MapType map) {
            return new MapType(
                    mappedType(column, below(path, "key"), map.keyType(), ((MapType) stored).keyType()),
                    mappedType(column, below(path, "value"), map.valueType(), ((MapType) stored).valueType()),
                    map.valueContainsNull());
        }
        if (!(erased instanceof StructType struct)) {
            return StoredTypes.logType(erased);
        }
        StructType named = new StructType();
        for (StructField field : struct.fields()) {
            StructField twin = ((StructType) stored).fields()[named.size()];
            MetadataBuilder metadata = mapping(twin.name());
            List<String> inner = below(path, twin.name());
            EvolutionJson.tellDelta(column, inner, metadata);
            named = named.add(
                    field.name(),
                    mappedType(column, inner, field.dataType(), twin.dataType()),
                    field.nullable(),
                    metadata.build());
        }
        return named;
    }

    private static List<String> below(List<String> path, String step) {
        return Stream.concat(path.stream(), Stream.of(step)).toList();
    }

    private MetadataBuilder mapping(String physicalName) {
        lastId++;
        return new MetadataBuilder().putLong(ID, lastId).putString(PHYSICAL_NAME, physicalName);
    }

    private static TableColumn column(StructField logField) {
        Metadata metadata = logField.metadata();
        StructField field = new StructField(
                metadata.getString(NAME),
                metadata.contains(TYPE) ? DataType.fromJson(metadata.getString(TYPE)) : logField.dataType(),
                logField.nullable(),
                metadata.contains(FIELD_METADATA)
                        ? Metadata.fromJson(metadata.getString(FIELD_METADATA))
                        : Metadata.empty());
        return TableColumn.of(
                field,
                metadata.contains(PHYSICAL_NAME) ? metadata.getString(PHYSICAL_NAME) : logField.name(),
                metadata.contains(EVOLUTION)
                        ? EvolutionJson.read(metadata.getString(EVOLUTION))
                        : ColumnEvolution.NONE);
    }
}

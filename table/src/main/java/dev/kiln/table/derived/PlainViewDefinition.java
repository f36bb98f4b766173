package dev.kiln.table.derived;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.compat.SparkTypes;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.PlainViewRecord;
import dev.kiln.table.log.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/**
 * What {@code CREATE VIEW} says.
 *
 * @param tables what each name in the query meant when the view was made
 * @param settings those of the session that bear on the query's result
 * @param schema the columns that readers see, with their comments
 * @param queryColumns for each of them, its name in the query's result
 * @param properties among them the comment and the owner
 */
public record PlainViewDefinition(
        String query,
        List<BoundName> tables,
        Map<String, String> settings,
        StructType schema,
        List<String> queryColumns,
        Map<String, String> properties) {
    private static final int FORMAT_VERSION = 1;

    public PlainViewDefinition {
        properties = Map.copyOf(properties);
    }

    /** If {@code inOwnCatalog}, the name leaves the catalog out, since sessions may call it differently. */
    public record BoundName(List<String> spelling, List<String> name, boolean inOwnCatalog) {
        public List<String> fullName(String ownCatalog) {
            return inOwnCatalog
                    ? Stream.concat(Stream.of(ownCatalog), name.stream()).toList()
                    : name;
        }

        /** Empty unless it is the name of a table or a view in the same warehouse. */
        public Optional<TableName> internal() {
            return inOwnCatalog && name.size() == 3
                    ? Optional.of(new TableName(name.get(0), name.get(1), name.get(2)))
                    : Optional.empty();
        }
    }

    public static PlainViewDefinition of(PlainViewRecord view) {
        return parse(view.definition(), "The definition of the view " + view.name());
    }

    static PlainViewDefinition parse(String text, String subject) {
        JsonNode json = Json.parseVersioned(text, FORMAT_VERSION, subject);
        List<BoundName> tables = new ArrayList<>();
        json.required("tables")
                .forEach(table -> tables.add(new BoundName(
                        ViewSource.names(table, "spelling"),
                        ViewSource.names(table, "name"),
                        table.required("inOwnCatalog").asBoolean())));
        return new PlainViewDefinition(
                json.required("query").asText(),
                List.copyOf(tables),
                Json.strings(json.required("settings")),
                schemaIn(json, subject),
                ViewSource.names(json, "queryColumns"),
                Json.strings(json.required("properties")));
    }

    public PlainViewDefinition withProperties(Map<String, String> changed) {
        return new PlainViewDefinition(query, tables, settings, schema, queryColumns, changed);
    }

    public PlainViewDefinition withColumns(StructType columns, List<String> namesInQuery) {
        return new PlainViewDefinition(query, tables, settings, columns, namesInQuery, properties);
    }

    /** Whether the two differ only in comments and properties. */
    public boolean givesSameRowsAs(PlainViewDefinition other) {
        return query.equals(other.query)
                && tables.equals(other.tables)
                && settings.equals(other.settings)
                && queryColumns.equals(other.queryColumns)
                && DataType.equalsIgnoreNullability(schema, other.schema);
    }

    public String toJson() {
        ObjectNode json = Json.versioned(FORMAT_VERSION)
                .put("query", query)
                .put("schema", SparkTypes.withoutDefaultCollation(schema).json());
        ArrayNode names = json.putArray("tables");
        for (BoundName table : tables) {
            ObjectNode name = names.addObject().put("inOwnCatalog", table.inOwnCatalog());
            name.set("spelling", Json.of(table.spelling()));
            name.set("name", Json.of(table.name()));
        }
        json.set("settings", Json.of(new TreeMap<>(settings)));
        json.set("queryColumns", Json.of(queryColumns));
        json.set("properties", Json.of(new TreeMap<>(properties)));
        return json.toString();
    }

    private static StructType schemaIn(JsonNode json, String subject) {
        try {
            return (StructType) DataType.fromJson(json.required("schema").asText());
        } catch (IllegalArgumentException e) {
            throw ErrorCode.UNSUPPORTED_TYPE.error(
                    subject + " has a type that this Spark does not. Use the view with the Spark that made it.", e);
        }
    }
}

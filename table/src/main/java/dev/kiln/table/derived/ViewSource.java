package dev.kiln.table.derived;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.compat.SparkTypes;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Json;
import dev.kiln.table.types.StoredTypes;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A table that a view's query names, as it was when the view was made. The query is always read against this, so the
 * table and its columns can be renamed, and a {@code *} keeps its meaning.
 *
 * @param spelling the name as the query has it
 * @param fullName from the catalog down, for the query's qualified columns
 * @param columns with their physical names. Those of a view are its visible ones
 * @param used the physical names of the columns that the query depends on
 * @param merged the columns of a view whose states the query merges
 */
public record ViewSource(
        String tableId,
        List<String> spelling,
        List<String> fullName,
        List<TableColumn> columns,
        List<String> used,
        List<String> merged) {
    /** It forgets the columns with variants, which no view uses and Spark 3.5 could not name. */
    public ViewSource using(Collection<String> physicalNames, Collection<String> mergedNames) {
        return new ViewSource(
                tableId,
                spelling,
                fullName,
                columns.stream()
                        .filter(column -> !StoredTypes.contains(column.type(), SparkTypes::isVariant))
                        .toList(),
                List.copyOf(new TreeSet<>(physicalNames)),
                List.copyOf(new TreeSet<>(mergedNames)));
    }

    /** What the table was called when the view was made. */
    public TableName name() {
        return new TableName(fullName.get(1), fullName.get(2), fullName.get(3));
    }

    public StructType schema() {
        return new StructType(columns.stream().map(TableColumn::field).toArray(StructField[]::new)).asNullable();
    }

    /** Whether a column that the query depends on has another type in this definition of the table. */
    public boolean isRetypedIn(TableDefinition table) {
        Map<String, DataType> types = ViewDefinition.visibleColumns(table).stream()
                .collect(Collectors.toMap(TableColumn::physicalName, TableColumn::type));
        return columns.stream()
                .filter(column -> used.contains(column.physicalName()))
                .anyMatch(column -> !DataType.equalsIgnoreNullability(
                        column.type(), types.getOrDefault(column.physicalName(), column.type())));
    }

    JsonNode toJson() {
        ObjectNode json = Json.object()
                .put("tableId", tableId)
                .put(
                        "schema",
                        new StructType(columns.stream().map(TableColumn::field).toArray(StructField[]::new)).json());
        json.set("spelling", Json.of(spelling));
        json.set("fullName", Json.of(fullName));
        json.set("physicalNames", Json.of(TableDefinition.physicalNames(columns)));
        json.set("used", Json.of(used));
        return json.set("merged", Json.of(merged));
    }

    static ViewSource fromJson(JsonNode json) {
        StructField[] fields =
                ((StructType) DataType.fromJson(json.required("schema").asText())).fields();
        List<String> physicalNames = names(json, "physicalNames");
        return new ViewSource(
                json.required("tableId").asText(),
                names(json, "spelling"),
                names(json, "fullName"),
                IntStream.range(0, fields.length)
                        .mapToObj(index -> new TableColumn(fields[index], physicalNames.get(index)))
                        .toList(),
                names(json, "used"),
                names(json, "merged"));
    }

    static List<String> names(JsonNode json, String key) {
        return Json.texts(json.required(key)).stream()
                .map(Objects::requireNonNull)
                .toList();
    }
}

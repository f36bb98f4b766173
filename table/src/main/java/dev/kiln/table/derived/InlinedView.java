package dev.kiln.table.derived;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.metadata.TableName;
import dev.kiln.table.log.Json;
import java.util.List;

/**
 * A plain view that a materialized view's query reads, as it was when that was made.
 *
 * @param spelling the name as the query has it, or in full if another plain view reads it
 */
public record InlinedView(List<String> spelling, String catalog, TableName name, PlainViewDefinition definition) {
    static InlinedView fromJson(JsonNode json) {
        List<String> name = ViewSource.names(json, "fullName");
        return new InlinedView(
                ViewSource.names(json, "spelling"),
                name.get(0),
                new TableName(name.get(1), name.get(2), name.get(3)),
                PlainViewDefinition.parse(
                        json.required("definition").asText(), "The definition of a materialized view"));
    }

    public List<String> fullName() {
        return List.of(catalog, name.project(), name.database(), name.table());
    }

    JsonNode toJson() {
        ObjectNode json = Json.object().put("definition", definition.toJson());
        json.set("spelling", Json.of(spelling));
        return json.set("fullName", Json.of(fullName()));
    }
}

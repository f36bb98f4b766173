package dev.kiln.table.derived;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.compat.SparkTypes;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Json;
import dev.kiln.table.log.KnownFormats;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/**
 * What {@code CREATE MATERIALIZED VIEW} says beyond a table's definition, in which it is kept as a property. The format
 * version also covers which states the query's aggregates have, and their order.
 *
 * @param settings those of the session that bear on the query's result
 * @param schema the columns that readers see
 * @param storesStates whether the table's own columns are keys and states, from which the visible ones are computed
 */
public record ViewDefinition(
        String query,
        List<ViewSource> sources,
        List<InlinedView> inlined,
        Map<String, String> settings,
        RefreshPolicy refresh,
        StructType schema,
        boolean storesStates) {
    private static final int FORMAT_VERSION = KnownFormats.VIEW;
    private static final int WITHOUT_INLINED_VIEWS = 1;

    /** Empty for a table that is not a view. */
    public static Optional<ViewDefinition> of(TableDefinition table) {
        return in(table.properties());
    }

    public static Optional<ViewDefinition> in(Map<String, String> properties) {
        return Optional.ofNullable(properties.get(TableDefinition.VIEW)).map(ViewDefinition::parse);
    }

    /** The columns of a table or a view as a query over it knows them. */
    public static List<TableColumn> visibleColumns(TableDefinition table) {
        return of(table)
                .map(view -> Arrays.stream(view.schema.fields())
                        .map(field -> new TableColumn(field, field.name()))
                        .toList())
                .orElse(table.columns());
    }

    public List<String> sourceIds() {
        return sources.stream().map(ViewSource::tableId).distinct().toList();
    }

    public String toJson() {
        ObjectNode json = Json.versioned(inlined.isEmpty() ? WITHOUT_INLINED_VIEWS : FORMAT_VERSION)
                .put("query", query)
                .put("schema", SparkTypes.withoutDefaultCollation(schema).json())
                .put("storesStates", storesStates)
                .put("refresh", refresh.trigger().name());
        if (refresh.interval() != null) {
            json.put("refreshSeconds", refresh.interval().toSeconds());
        }
        json.set("settings", Json.of(new TreeMap<>(settings)));
        json.putArray("sources").addAll(sources.stream().map(ViewSource::toJson).toList());
        if (!inlined.isEmpty()) {
            json.putArray("inlined")
                    .addAll(inlined.stream().map(InlinedView::toJson).toList());
        }
        return json.toString();
    }

    private static ViewDefinition parse(String text) {
        JsonNode json = Json.parseVersioned(text, FORMAT_VERSION, "The definition of a materialized view");
        List<ViewSource> sources = new ArrayList<>();
        json.required("sources").forEach(source -> sources.add(ViewSource.fromJson(source)));
        List<InlinedView> inlined = new ArrayList<>();
        json.path("inlined").forEach(view -> inlined.add(InlinedView.fromJson(view)));
        return new ViewDefinition(
                json.required("query").asText(),
                List.copyOf(sources),
                List.copyOf(inlined),
                Json.strings(json.required("settings")),
                new RefreshPolicy(
                        RefreshPolicy.Trigger.valueOf(json.required("refresh").asText()),
                        json.has("refreshSeconds")
                                ? Duration.ofSeconds(json.get("refreshSeconds").asLong())
                                : null),
                (StructType) DataType.fromJson(json.required("schema").asText()),
                json.required("storesStates").asBoolean());
    }
}

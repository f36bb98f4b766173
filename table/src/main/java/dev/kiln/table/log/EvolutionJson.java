package dev.kiln.table.log;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.table.definition.ColumnEvolution;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.types.ScalarValues;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.TimestampType;

/** A {@link ColumnEvolution} in the metadata of the log's schema, for Kiln and for Delta. */
final class EvolutionJson {
    private static final String STORED = "stored";
    private static final String LAST_FIELD = "lastField";
    private static final String WIDENINGS = "widenings";
    private static final String INITIAL_VALUE = "initialValue";
    private static final Set<String> IN_COLLECTIONS = Set.of("element", "key", "value");

    private EvolutionJson() {}

    static String write(ColumnEvolution evolution) {
        ObjectNode json = Json.object();
        DataType stored = evolution.stored();
        if (stored != null) {
            json.put(LAST_FIELD, evolution.lastField()).set(STORED, Json.parse(stored.json()));
        }
        for (ColumnEvolution.Widened change : evolution.widenings()) {
            json.withArray(WIDENINGS)
                    .addObject()
                    .put("from", change.from().typeName())
                    .put("to", change.to().typeName())
                    .set("path", Json.of(change.path()));
        }
        if (evolution.initialValue() != null) {
            json.put(INITIAL_VALUE, evolution.initialValue());
        }
        return json.toString();
    }

    static ColumnEvolution read(String text) {
        JsonNode json = Json.parse(text);
        List<ColumnEvolution.Widened> widenings = new ArrayList<>();
        for (JsonNode change : json.path(WIDENINGS)) {
            widenings.add(new ColumnEvolution.Widened(
                    Json.texts(change.required("path")).stream()
                            .map(Objects::requireNonNull)
                            .toList(),
                    DataType.fromJson(change.required("from").toString()),
                    DataType.fromJson(change.required("to").toString())));
        }
        return new ColumnEvolution(
                json.has(STORED) ? DataType.fromJson(json.get(STORED).toString()) : null,
                json.path(LAST_FIELD).asInt(),
                widenings,
                json.has(INITIAL_VALUE) ? json.get(INITIAL_VALUE).asText() : null);
    }

    /** Adds what Delta must know of the column, or of the field at a path in it, to read earlier files. */
    static void tellDelta(TableColumn column, List<String> path, MetadataBuilder metadata) {
        List<Metadata> changes = new ArrayList<>();
        for (ColumnEvolution.Widened change : column.evolution().widenings()) {
            if (Collections.indexOfSubList(change.path(), path) != 0) {
                continue;
            }
            List<String> rest = change.path().subList(path.size(), change.path().size());
            if (IN_COLLECTIONS.containsAll(rest)) {
                MetadataBuilder entry = new MetadataBuilder()
                        .putString("fromType", change.from().typeName())
                        .putString("toType", change.to().typeName());
                changes.add((rest.isEmpty() ? entry : entry.putString("fieldPath", String.join(".", rest))).build());
            }
        }
        if (path.isEmpty()) {
            column.initialValue()
                    .ifPresent(value ->
                            metadata.putString("EXISTS_DEFAULT", sqlOf(value, StoredTypes.logType(column.type()))));
        }
        if (!changes.isEmpty()) {
            metadata.putMetadataArray("delta.typeChanges", changes.toArray(Metadata[]::new));
        }
    }

    /** Spark would spell an instant in the session's time zone. */
    private static String sqlOf(Object value, DataType type) {
        return type instanceof TimestampType
                ? "TIMESTAMP '" + ScalarValues.format(value, type) + "'"
                : new Literal(value, type).sql();
    }
}

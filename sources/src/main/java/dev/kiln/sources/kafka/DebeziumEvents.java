package dev.kiln.sources.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Names;
import dev.kiln.sources.change.KeyedChanges;
import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.convert.Utf8Bytes;
import dev.kiln.table.log.Json;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Takes Debezium's change events out of their envelopes. Each becomes a plain JSON message with the row's fields and
 * those of {@link #MARKS}.
 */
final class DebeziumEvents implements Serializable {
    static final String TRUNCATES = "_kiln_truncates";
    static final StructType MARKS = new StructType()
            .add(KeyedChanges.DELETED, DataTypes.BooleanType)
            .add(KeyedChanges.UNCHANGED, DataTypes.createArrayType(DataTypes.StringType))
            .add(TRUNCATES, DataTypes.BooleanType);

    private static final long serialVersionUID = 1L;

    private final Typing typing;
    private final List<String> key;
    private final boolean onePartition;
    private final DebeziumValues values;

    /** Some JSON with the schema that the converter has put beside it, or else a missing node. */
    private record Described(JsonNode value, JsonNode schema) {
        static Described of(JsonNode json) {
            return json.size() == 2 && json.has("schema") && json.has("payload")
                    ? new Described(json.get("payload"), json.get("schema"))
                    : new Described(json, MissingNode.getInstance());
        }

        Described field(String name) {
            for (JsonNode field : schema.path("fields")) {
                if (field.path("field").asText().equals(name)) {
                    return new Described(value.path(name), field);
                }
            }
            return new Described(value.path(name), MissingNode.getInstance());
        }

        List<String> names() {
            return value.properties().stream().map(Map.Entry::getKey).toList();
        }
    }

    /** @param key the names of the columns of the table's unique key */
    DebeziumEvents(Typing typing, List<String> key, boolean onePartition, DebeziumOptions options) {
        this.typing = typing;
        this.key = key;
        this.onePartition = onePartition;
        this.values = new DebeziumValues(options);
    }

    Iterator<Message> unwrap(Message message) {
        try {
            return changesIn(message).stream()
                    .map(change -> message.unwrapped(change.toString().getBytes(UTF_8)))
                    .iterator();
        } catch (KilnException e) {
            return List.of(message.faulty(String.valueOf(e.getMessage()))).iterator();
        }
    }

    /** The deletes that keep the earlier row from passing for current, when one that {@link #unwrap} gave is bad. */
    Stream<Message> removalsFor(Message bad) {
        Stream<ObjectNode> deletes = bad.isSound()
                ? parsed(bad.value()).map(change -> keyIn(change.value()))
                : Stream.concat(
                                parsed(bad.key()),
                                parsed(bad.raw())
                                        .flatMap(event -> Stream.of(event.field("before"), event.field("after"))))
                        .flatMap(this::deleteIfKeyed);
        return deletes.distinct().map(change -> bad.unwrapped(change.toString().getBytes(UTF_8)));
    }

    private ObjectNode keyIn(JsonNode change) {
        ObjectNode delete = Json.object();
        change.properties().stream()
                .filter(field -> keysOf(key).contains(Names.key(field.getKey())))
                .forEach(field -> delete.set(field.getKey(), field.getValue()));
        return marked(delete, true, List.of());
    }

    private Stream<ObjectNode> deleteIfKeyed(Described row) {
        try {
            return Stream.of(delete(row));
        } catch (KilnException e) {
            return Stream.empty();
        }
    }

    private List<ObjectNode> changesIn(Message message) {
        Optional<Described> identity = keyOf(message);
        Described event = message.value() == null
                ? Described.of(MissingNode.getInstance())
                : parse(message.value()).orElseThrow(() -> bad("it is not JSON in UTF-8"));
        // Compaction may have removed the delete that a tombstone follows.
        if (message.value() == null || event.value().isNull()) {
            return List.of(delete(identity.orElseThrow(() -> bad("it is a tombstone, and has no key in JSON"))));
        }
        Described before = event.field("before");
        String operation = event.value().path("op").asText();
        return switch (operation) {
            case "c", "r" -> List.of(upsert(event.field("after"), false));
            case "u" -> {
                // Debezium itself sends a change of a message's key as a delete and a create.
                boolean moves = identity.isEmpty()
                        && before.value().isObject()
                        && !delete(before).equals(delete(event.field("after")));
                yield moves
                        ? List.of(delete(before), upsert(event.field("after"), false))
                        : List.of(upsert(event.field("after"), true));
            }
            case "d" -> List.of(delete(identity.orElse(before)));
            case "t" -> List.of(truncate());
            default ->
                throw bad("it is not one of Debezium's change events, whose op is c, r, u, d or t."
                        + " If the connector flattens them, use sourceValueFormat = 'json'");
        };
    }

    /** Empty for a table that has no primary key, and for a key that is not a JSON object. */
    private Optional<Described> keyOf(Message message) {
        Optional<Described> found = Optional.ofNullable(message.key())
                .flatMap(DebeziumEvents::parse)
                .filter(json -> json.value().isObject() && !json.value().isEmpty());
        // A connector that puts several tables in one topic adds a field of its own.
        List<String> names = found.map(Described::names).orElse(key).stream()
                .filter(name -> !name.startsWith("__dbz__"))
                .toList();
        if (!key.isEmpty() && !keysOf(names).equals(keysOf(key))) {
            throw bad("its key is " + String.join(", ", names) + ", and the table's uniqueKey is "
                    + String.join(", ", key) + ". Make the table with the messages' key");
        }
        return found;
    }

    private ObjectNode upsert(Described row, boolean hasEarlierRow) {
        if (!row.value().isObject() || !keysOf(row.names()).containsAll(keysOf(key))) {
            throw bad("its field after is not a row with " + String.join(", ", key));
        }
        ObjectNode change = Json.object();
        List<String> unchanged = new ArrayList<>();
        for (String name : row.names()) {
            if (!values.isUnavailable(row.value().path(name))) {
                change.set(name, plain(row, name));
            } else if (hasEarlierRow || !typing.takes(name)) {
                change.putNull(name);
                unchanged.add(typing.declared(name).map(StructField::name).orElse(name));
            } else {
                throw bad("it makes a row without the value of " + name + ", as after a change of the row's key."
                        + " Give the source REPLICA IDENTITY FULL");
            }
        }
        return marked(change, false, unchanged);
    }

    private ObjectNode delete(Described row) {
        ObjectNode change = Json.object();
        for (String column : key) {
            String name = row.names().stream()
                    .filter(found -> Names.key(found).equals(Names.key(column))
                            && row.value().hasNonNull(found))
                    .findFirst()
                    .orElseThrow(() -> bad("neither its key nor its field before has " + column));
            change.set(name, plain(row, name));
        }
        return marked(change, true, List.of());
    }

    private ObjectNode truncate() {
        if (!onePartition) {
            throw bad("it truncates the table, and nothing says which messages of the topic's other partitions came"
                    + " before it. Have the connector skip truncations, or give the topic one partition");
        }
        return marked(Json.object(), true, List.of()).put(TRUNCATES, true);
    }

    private JsonNode plain(Described row, String name) {
        Described field = row.field(name);
        return values.plain(
                name, field.value(), field.schema(), typing.declaredType(name).orElse(DataTypes.NullType));
    }

    private static ObjectNode marked(ObjectNode change, boolean deleted, List<String> unchanged) {
        change.set(KeyedChanges.UNCHANGED, Json.of(unchanged));
        return change.put(KeyedChanges.DELETED, deleted).put(TRUNCATES, false);
    }

    private static Set<String> keysOf(List<String> names) {
        return names.stream().map(Names::key).collect(Collectors.toSet());
    }

    private static Optional<Described> parse(byte[] json) {
        try {
            return Utf8Bytes.decode(ByteBuffer.wrap(json)).map(text -> Described.of(Json.parse(text.toString())));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    private static Stream<Described> parsed(byte @Nullable [] json) {
        return Optional.ofNullable(json).flatMap(DebeziumEvents::parse).stream();
    }

    private static KilnException bad(String clause) {
        return ErrorCode.BAD_INPUT.error(clause);
    }
}

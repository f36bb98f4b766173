package dev.kiln.sources.kafka;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.metadata.Names;
import dev.kiln.sources.convert.Conversions;
import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.json.JsonDocument;
import dev.kiln.sources.json.JsonTypes;
import dev.kiln.table.definition.OnSchemaChange;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.json.JSONOptions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.Utils;

/** Chooses how one load decodes JSON messages, so that the fields that its schema lacks follow {@code onSchemaChange}. */
public final class JsonMessages {
    private static final int MAX_REMEMBERED = 2_000;

    private final SparkSession spark;
    private final StructType schema;
    private final Conversions conversions;
    private final Typing typing;
    private final String wayOut;

    /** @param leftOut the fields to remember as left out, once the messages have been read in this format */
    public record Decoding(MessageFormat format, Supplier<List<String>> leftOut) {}

    /** @param wayOut how to take in a new field, as the start of a sentence */
    public JsonMessages(SparkSession spark, StructType schema, Conversions conversions, Typing typing, String wayOut) {
        this.spark = spark;
        this.schema = schema;
        this.conversions = conversions;
        this.typing = typing;
        this.wayOut = wayOut;
    }

    /**
     * With {@code add} this reads the messages, since the columns must be known before a row is written.
     *
     * @param earlier tell a first load, such as the first after an upgrade, which fields have always been left out
     */
    public Decoding decoding(Messages messages, Messages earlier) {
        boolean first = typing.known().isEmpty();
        List<String> known = new ArrayList<>(typing.known());
        known.addAll(List.of(typing.columns().fieldNames()));
        List<String> leftOut = new ArrayList<>(typing.known());
        if (first) {
            fieldsIn(earlier, known).stream()
                    .filter(field -> !typing.evolves() || !field.parent().isEmpty())
                    .forEach(field -> leftOut.add(field.path()));
            known.addAll(leftOut);
        }
        StructType widened = schema;
        if (typing.evolves()) {
            List<String> gained = fieldsIn(messages, known).stream()
                    .filter(field -> field.parent().isEmpty())
                    .map(OtherFields.Field::name)
                    .toList();
            known.addAll(gained);
            widened = gained.isEmpty() ? schema : withTypesOf(gained, messages);
        }
        OtherFields others = first || typing.onChange() == OnSchemaChange.IGNORE
                ? OtherFields.noting(spark, known)
                : OtherFields.refusing(known, wayOut);
        return new Decoding(
                MessageFormat.json(widened, conversions, others),
                () -> Stream.concat(leftOut.stream(), others.noted().stream().map(OtherFields.Field::path))
                        .limit(Math.max(MAX_REMEMBERED, typing.known().size()))
                        .toList());
    }

    private List<OtherFields.Field> fieldsIn(Messages messages, List<String> known) {
        OtherFields others = OtherFields.noting(spark, known);
        if (!messages.isEmpty()) {
            messages.rdd().foreach(MessageFormat.json(schema, conversions, others)::accepts);
        }
        return others.noted();
    }

    /** Names that differ only in case are one column. A field that is never more than {@code {}} has no type yet. */
    private StructType withTypesOf(List<String> names, Messages messages) {
        List<String> keys = names.stream().map(Names::key).toList();
        Map<String, StructField> gained = new LinkedHashMap<>();
        Arrays.stream(typesIn(messages).fields())
                .filter(field -> keys.contains(Names.key(field.name())))
                .forEach(field -> gained.merge(
                        Names.key(field.name()),
                        field,
                        (one, other) -> one.dataType().equals(other.dataType())
                                ? one
                                : DataTypes.createStructField(one.name(), DataTypes.StringType, true)));
        return new StructType(Stream.concat(Arrays.stream(schema.fields()), gained.values().stream())
                .toArray(StructField[]::new));
    }

    private StructType typesIn(Messages messages) {
        JsonTypes types = new JsonTypes(new JSONOptions(ScalaInterop.map(Map.of()), conversions.zone(), ""));
        messages.rdd()
                .filter(MessageFormat.json(schema, conversions)::accepts)
                .mapPartitions(good -> {
                    good.forEachRemaining(message -> Optional.ofNullable(message.value())
                            .flatMap(JsonDocument::of)
                            .ifPresent(json -> types.accept(json, (key, text) -> {})));
                    // As bytes, since Spark may be set to send results through Kryo.
                    return List.of(SerializationUtils.serialize(types)).iterator();
                })
                .collect()
                .forEach(found -> types.addAll(Utils.deserialize(found, JsonTypes.class.getClassLoader())));
        return types.schema();
    }
}

package dev.kiln.server.insert;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.compat.failure.Failure;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Names;
import dev.kiln.server.session.Backend;
import dev.kiln.sources.convert.Conversions;
import dev.kiln.sources.convert.Utf8Bytes;
import dev.kiln.sources.json.JsonDecoder;
import dev.kiln.table.definition.ColumnDefaults;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.types.StoredTypes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Makes a table's rows of JSON objects, by the rules by which a load reads JSON. For one thread. */
final class JsonRows {
    private static final JsonFactory JSON = new JsonFactory();

    private final SparkSession spark;
    private final PinnedTable table;
    private final StructType columns;

    /** The places of the columns that have defaults. */
    private final List<Integer> defaulted;

    private final Map<Integer, Optional<Object>> defaults = new HashMap<>();

    private final JsonDecoder decoder;
    private final UnaryOperator<InternalRow> fitText;

    /** The backend's session must be the active one. */
    JsonRows(Backend backend, PinnedTable table) {
        this.spark = backend.spark();
        this.table = table;
        this.columns = table.definition().schema();
        this.defaulted = IntStream.range(0, columns.size())
                .filter(index -> ColumnDefaults.sqlOf(columns.apply(index)).isPresent())
                .boxed()
                .toList();
        StructField[] decoded = ((StructType) StoredTypes.erase(columns)).fields();
        defaulted.forEach(index ->
                decoded[index] = DataTypes.createStructField(decoded[index].name(), decoded[index].dataType(), true));
        try {
            this.decoder = new JsonDecoder(
                    new StructType(decoded),
                    JSON,
                    Conversions.iso(backend.zone().getId()),
                    (parent, key) -> {
                        throw ErrorCode.BAD_INPUT.error(
                                "it has the field " + parent + key + ", which the table does not have");
                    },
                    Map.of());
        } catch (KilnException e) {
            throw ErrorCode.UNSUPPORTED_TYPE.error(
                    "Cannot write JSON rows to " + table.name() + ". "
                            + StringUtils.substringBeforeLast(e.getMessage(), ". ")
                            + ". Use INSERT on the SQL endpoint.",
                    e);
        }
        this.fitText = textFitter(columns);
    }

    /** The text of each item of an array that is a field of a body. Numbers keep every digit, as they would not in a tree. */
    static List<String> itemsOf(byte[] body, String field) {
        String text = StringUtils.removeStart(
                Utf8Bytes.decode(ByteBuffer.wrap(body))
                        .orElseThrow(() -> ErrorCode.INVALID_ARGUMENT.error(
                                "The request's body is not valid UTF-8. Send it in that encoding."))
                        .toString(),
                "\uFEFF");
        List<String> items = new ArrayList<>();
        try (JsonParser parser = JSON.createParser(text.toCharArray())) {
            parser.nextToken();
            while (parser.nextToken() == JsonToken.FIELD_NAME
                    && !parser.currentName().equals(field)) {
                parser.nextToken();
                parser.skipChildren();
            }
            parser.nextToken();
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                int start = (int) parser.currentTokenLocation().getCharOffset();
                parser.skipChildren();
                items.add(text.substring(
                        start, (int) parser.currentTokenLocation().getCharOffset() + 1));
            }
        } catch (IOException e) {
            throw ErrorCode.INVALID_ARGUMENT.error(
                    "The request's body is not JSON in UTF-8. Send it in that encoding.", e);
        }
        return items;
    }

    /** Takes an object's text, the names of its fields, and its place in its request. */
    InternalRow decode(String object, Set<String> fields, int index) {
        try {
            InternalRow row = decoder.decode(object.getBytes(UTF_8));
            Set<String> given = fields.stream().map(Names::key).collect(Collectors.toSet());
            defaulted.stream()
                    .filter(place ->
                            !given.contains(Names.key(columns.apply(place).name())))
                    .forEach(place -> row.update(
                            place,
                            defaults.computeIfAbsent(place, this::defaultAt).orElse(null)));
            return fitText.apply(row);
        } catch (RuntimeException e) {
            throw ErrorCode.BAD_INPUT.error(
                    "Cannot write rows[" + index + "] to " + table.name() + ": "
                            + StringUtils.removeEnd(Failure.of(e, "").message(), ".")
                            + ". Nothing was changed; correct the row or leave it out.",
                    e);
        }
    }

    private Optional<Object> defaultAt(int place) {
        LogicalPlan select = Trees.project(
                List.of(Catalyst.alias(ColumnDefaults.valueOf(columns.apply(place)), "value")),
                LocalRelation.fromExternalRows(
                        ScalaInterop.<Attribute>seq(List.of()), ScalaInterop.seq(List.of(RowFactory.create()))));
        LocalRelation value = (LocalRelation) ValuesInsert.evaluated(spark, select);
        return Optional.ofNullable(
                value.data().head().get(0, value.output().head().dataType()));
    }

    /** Checks the lengths of {@code VARCHAR} values and pads those of {@code CHAR}, as an {@code INSERT} does. */
    private static UnaryOperator<InternalRow> textFitter(StructType columns) {
        StructType declared = CharVarcharUtils.getRawSchema(columns);
        if (!CharVarcharUtils.hasCharVarchar(declared)) {
            return row -> row;
        }
        List<Expression> fitted = IntStream.range(0, columns.size())
                .mapToObj(index -> CharVarcharUtils.stringLengthCheck(
                        new BoundReference(
                                index, StoredTypes.erase(columns.apply(index).dataType()), true),
                        declared.apply(index).dataType()))
                .toList();
        return row -> new GenericInternalRow(
                fitted.stream().map(value -> value.eval(row)).toArray());
    }
}

package dev.kiln.server.insert;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.kiln.compat.failure.Failure;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.sources.convert.Conversions;
import dev.kiln.sources.convert.Utf8Bytes;
import dev.kiln.sources.json.JsonDecoder;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.types.StoredTypes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.StructType;

/** Makes a table's rows of JSON objects, by the rules by which a load reads JSON. For one thread. */
final class JsonRows {
    private static final JsonFactory JSON = new JsonFactory();

    private final PinnedTable table;

    private final JsonDecoder decoder;
    private final UnaryOperator<InternalRow> fitText;

    /** {@code zone} is that of times which name none. */
    JsonRows(PinnedTable table, ZoneId zone) {
        this.table = table;
        StructType columns = table.definition().schema();
        try {
            this.decoder = new JsonDecoder(
                    (StructType) StoredTypes.erase(columns),
                    JSON,
                    Conversions.iso(zone.getId()),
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

    /** {@code index} is the row's place in its request. */
    InternalRow decode(String object, int index) {
        try {
            return fitText.apply(decoder.decode(object.getBytes(UTF_8)));
        } catch (RuntimeException e) {
            throw ErrorCode.BAD_INPUT.error(
                    "Cannot write rows[" + index + "] to " + table.name() + ": "
                            + StringUtils.removeEnd(Failure.of(e, "").message(), ".")
                            + ". Nothing was changed; correct the row or leave it out.",
                    e);
        }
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

package dev.kiln.sources.kafka;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.sources.convert.Conversions;
import dev.kiln.sources.convert.Trace;
import dev.kiln.sources.convert.Utf8Bytes;
import dev.kiln.sources.json.JsonDecoder;
import dev.kiln.sources.json.OtherKeys;
import dev.kiln.table.types.StoredTypes;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.Map;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** How messages become rows. */
public final class MessageFormat implements Serializable {
    private static final long serialVersionUID = 1L;

    private final StructType columns;
    private final Values values;
    private final @Nullable OtherFields others;
    private final boolean ordered;

    private interface Values extends Serializable {
        /** Fills the start of a row, or throws a {@link KilnException} whose message is a clause that says what is wrong. */
        void fill(@Nullable Object[] row, Message message);
    }

    private MessageFormat(StructType columns, Values values, @Nullable OtherFields others, boolean ordered) {
        this.columns = columns;
        this.values = values;
        this.others = others;
        this.ordered = ordered;
    }

    /** The columns of Spark's own Kafka source, with the key and the value as they are. */
    public static MessageFormat bytes() {
        StructType columns = StructType.fromDDL(
                "key binary, value binary, topic string, partition int, offset bigint, timestamp timestamp, timestampType int");
        return new MessageFormat(columns, new Bytes(), null, false);
    }

    /** Columns from the fields of a JSON object, and from {@link MessageColumn}. Other fields are passed over. */
    public static MessageFormat json(StructType schema, Conversions conversions) {
        return json(schema, conversions, null);
    }

    static MessageFormat json(StructType schema, Conversions conversions, @Nullable OtherFields others) {
        StructType columns = (StructType) StoredTypes.erase(schema);
        return new MessageFormat(columns, new JsonObject(columns, conversions, others), others, false);
    }

    /** Whether a column of this name could not come from a message's value. */
    static boolean reserves(String name) {
        return MessageColumn.named(name).isPresent() || name.startsWith("_kiln_");
    }

    /** Also gives {@link Trace#ORDER}. */
    public MessageFormat withOrder() {
        return new MessageFormat(columns, values, others, true);
    }

    /** Its own columns, and then those of {@link Trace}. */
    StructType schema() {
        StructType schema = columns.asNullable();
        for (String name : Trace.COLUMNS) {
            schema = schema.add(name, DataTypes.StringType);
        }
        return ordered ? schema.add(Trace.ORDER, LatestMessages.ORDER) : schema;
    }

    boolean accepts(Message message) {
        return isGood(toRow(message));
    }

    boolean isGood(InternalRow row) {
        return row.isNullAt(columns.length() + 2);
    }

    InternalRow toRow(Message message) {
        int width = columns.length();
        @Nullable Object[] row = new Object[width + Trace.COLUMNS.size() + (ordered ? 1 : 0)];
        boolean isText = values instanceof JsonObject;
        try {
            message.requireSound();
            values.fill(row, message);
        } catch (KilnException e) {
            isText = false;
            row[width + 2] = UTF8String.fromString("A message cannot be loaded: " + e.getMessage()
                    + ". A table passes over such messages if it has onError = 'quarantine'.");
        }
        if (others != null) {
            others.settle(message);
        }
        row[width] = UTF8String.fromString(message.position());
        byte[] raw = message.raw();
        if (raw != null) {
            row[width + 1] = isText ? UTF8String.fromBytes(raw) : asText(raw);
        }
        if (ordered) {
            row[width + 3] =
                    new GenericInternalRow(new Object[] {message.partition(), message.offset(), message.timestamp()});
        }
        return new GenericInternalRow(row);
    }

    /** Keeps every byte, since the topic will not. */
    private static UTF8String asText(byte[] value) {
        return Utf8Bytes.decode(ByteBuffer.wrap(value)).isPresent()
                ? UTF8String.fromBytes(value)
                : UTF8String.fromString("base64:" + Base64.getEncoder().encodeToString(value));
    }

    private static final class Bytes implements Values {
        private static final long serialVersionUID = 1L;

        @Override
        public void fill(@Nullable Object[] row, Message message) {
            row[0] = message.key();
            row[1] = message.value();
            row[2] = UTF8String.fromString(message.topic());
            row[3] = message.partition();
            row[4] = message.offset();
            row[5] = MessageColumn.TIMESTAMP.valueIn(message, DataTypes.TimestampType);
            row[6] = message.timestampType();
        }
    }

    private static final class JsonObject implements Values {
        private static final long serialVersionUID = 1L;

        private static final JsonFactory JSON = JsonFactory.builder()
                .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
                .build();

        private final StructField[] fields;
        private final @Nullable MessageColumn[] fromKafka;
        private final boolean takesTombstones;
        private final @Nullable OtherFields others;
        private final JsonDecoder lenient;
        private final JsonDecoder decoder;

        JsonObject(StructType schema, Conversions conversions, @Nullable OtherFields others) {
            this.fields = schema.fields();
            this.fromKafka = new MessageColumn[fields.length];
            for (int index = 0; index < fields.length; index++) {
                fromKafka[index] = MessageColumn.of(fields[index]).orElse(null);
            }
            this.takesTombstones = Arrays.asList(fromKafka).contains(MessageColumn.TOMBSTONE);
            StructType inValue = new StructType(Arrays.stream(fields)
                    .filter(field -> MessageColumn.of(field).isEmpty())
                    .toArray(StructField[]::new));
            this.others = others;
            this.lenient = new JsonDecoder(inValue, JSON, conversions, OtherKeys.IGNORED, Map.of());
            this.decoder = others == null ? lenient : new JsonDecoder(inValue, JSON, conversions, others, Map.of());
        }

        @Override
        public void fill(@Nullable Object[] row, Message message) {
            if (message.value() == null && !takesTombstones) {
                throw ErrorCode.BAD_INPUT.error(
                        "it is a tombstone, which has no value. For a row, add _tombstone boolean to"
                                + " sourceSchema; for none, set 'source.tombstones' = 'skip'");
            }
            for (int index = 0; index < fields.length; index++) {
                MessageColumn column = fromKafka[index];
                if (column != null) {
                    row[index] = column.valueIn(message, fields[index].dataType());
                    if (row[index] == null && !fields[index].nullable()) {
                        throw ErrorCode.BAD_INPUT.error("it has no " + fields[index].name() + ", which is NOT NULL");
                    }
                }
            }
            if (message.value() != null) {
                InternalRow decoded = decode(message.value());
                int place = 0;
                for (int index = 0; index < fields.length; index++) {
                    if (fromKafka[index] == null) {
                        row[index] = decoded.get(place++, fields[index].dataType());
                    }
                }
            }
        }

        private InternalRow decode(byte[] value) {
            try {
                return decoder.decode(value);
            } catch (KilnException e) {
                if (others == null) {
                    throw e;
                }
                // If this one takes the value, all that was wrong with it is a new field.
                InternalRow decoded = lenient.decode(value);
                others.admit(() -> decoder.decode(value));
                return decoded;
            }
        }
    }
}

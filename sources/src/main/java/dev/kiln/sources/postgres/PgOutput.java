package dev.kiln.sources.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Decodes version 1 of the messages that PostgreSQL's plugin {@code pgoutput} sends within a transaction. */
final class PgOutput {
    sealed interface Event {
        /** Whether it changes rows of this table. */
        default boolean changes(int table) {
            return (this instanceof RowChange change && change.oid() == table)
                    || (this instanceof Truncate truncate && truncate.oids().contains(table));
        }
    }

    /** Describes the tuples of a table, until the next of its kind. */
    record Relation(int oid, List<Field> fields) implements Event {}

    /** @param identifies whether an old tuple has the column */
    record Field(String name, int type, boolean identifies) {}

    /**
     * An insert has no {@code before}, and a delete no {@code after}. An update has a {@code before} if it may have
     * changed the row's identity.
     */
    record RowChange(
            int oid, @Nullable Tuple before, @Nullable Tuple after) implements Event {}

    record Truncate(List<Integer> oids) implements Event {}

    /** Such as the name of a type. */
    record Other() implements Event {}

    /**
     * @param values as PostgreSQL prints them
     * @param unchanged the values that an update left alone and that were not sent, because they are stored out of line
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Tuple(@Nullable UTF8String[] values, BitSet unchanged) {}

    private PgOutput() {}

    /** The values share the message's bytes. */
    static Event decode(ByteBuffer message) {
        byte kind = message.get();
        return switch (kind) {
            case 'R' -> relation(message);
            case 'I', 'U', 'D' -> rowChange(message);
            case 'T' -> truncate(message);
            case 'O', 'Y', 'M' -> new Other();
            default -> throw unknown("message", kind);
        };
    }

    private static Relation relation(ByteBuffer message) {
        int oid = message.getInt();
        skipName(message);
        skipName(message);
        message.get();
        List<Field> fields = new ArrayList<>();
        for (int left = message.getShort(); left > 0; left--) {
            boolean identifies = (message.get() & 1) != 0;
            fields.add(new Field(name(message), message.getInt(), identifies));
            message.getInt();
        }
        return new Relation(oid, fields);
    }

    private static RowChange rowChange(ByteBuffer message) {
        int oid = message.getInt();
        Tuple before = null;
        Tuple after = null;
        while (message.hasRemaining()) {
            byte role = message.get();
            switch (role) {
                case 'K', 'O' -> before = tuple(message);
                case 'N' -> after = tuple(message);
                default -> throw unknown("tuple", role);
            }
        }
        return new RowChange(oid, before, after);
    }

    private static Truncate truncate(ByteBuffer message) {
        int count = message.getInt();
        message.get();
        return new Truncate(Stream.generate(message::getInt).limit(count).toList());
    }

    private static Tuple tuple(ByteBuffer message) {
        @Nullable UTF8String[] values = new UTF8String[message.getShort()];
        BitSet unchanged = new BitSet();
        for (int index = 0; index < values.length; index++) {
            byte kind = message.get();
            switch (kind) {
                case 'n' -> values[index] = null;
                case 'u' -> unchanged.set(index);
                case 't' -> {
                    int length = message.getInt();
                    values[index] =
                            UTF8String.fromBytes(message.array(), message.arrayOffset() + message.position(), length);
                    message.position(message.position() + length);
                }
                default -> throw unknown("value", kind);
            }
        }
        return new Tuple(values, unchanged);
    }

    private static String name(ByteBuffer message) {
        int start = message.position();
        skipName(message);
        return new String(message.array(), message.arrayOffset() + start, message.position() - start - 1, UTF_8);
    }

    private static void skipName(ByteBuffer message) {
        byte last;
        do {
            last = message.get();
        } while (last != 0);
    }

    private static KilnException unknown(String what, byte kind) {
        return ErrorCode.SOURCE_FAILED.error("PostgreSQL sent a " + what + " of the kind '" + (char) kind
                + "', which this release does not know. Nothing was changed. Load with full => true.");
    }
}

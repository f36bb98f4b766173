package dev.kiln.sources.kafka;

import dev.kiln.error.ErrorCode;
import org.jspecify.annotations.Nullable;

/** One record of a topic. The timestamp is in milliseconds, and negative if the record has none. */
@SuppressWarnings("ArrayRecordComponent")
record Message(
        String topic,
        int partition,
        long offset,
        long timestamp,
        int timestampType,
        byte @Nullable [] key,
        byte @Nullable [] value,
        @Nullable Envelope envelope) {

    /**
     * What the topic has, if the value was taken out of it.
     *
     * @param fault a clause that says why none could be
     */
    record Envelope(byte @Nullable [] value, @Nullable String fault) {}

    Message(
            String topic,
            int partition,
            long offset,
            long timestamp,
            int timestampType,
            byte @Nullable [] key,
            byte @Nullable [] value) {
        this(topic, partition, offset, timestamp, timestampType, key, value, null);
    }

    Message unwrapped(byte[] content) {
        return new Message(topic, partition, offset, timestamp, timestampType, key, content, new Envelope(raw(), null));
    }

    Message faulty(String fault) {
        return new Message(topic, partition, offset, timestamp, timestampType, key, value, new Envelope(value, fault));
    }

    /** The value as the topic has it. */
    byte @Nullable [] raw() {
        return envelope == null ? value : envelope.value();
    }

    boolean isSound() {
        return envelope == null || envelope.fault() == null;
    }

    void requireSound() {
        if (envelope != null && envelope.fault() != null) {
            throw ErrorCode.BAD_INPUT.error(envelope.fault());
        }
    }

    String position() {
        return "topic " + topic + ", partition " + partition + ", offset " + offset;
    }
}

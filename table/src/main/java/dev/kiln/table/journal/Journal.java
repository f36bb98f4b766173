package dev.kiln.table.journal;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.table.log.Json;
import dev.kiln.table.store.Transaction;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A list of lines, as a domain of the log holds it: the names of a few files, and the last lines themselves. Appending
 * merges files of like size, so their number grows with the logarithm of the list's length until they are large.
 */
public record Journal(List<Segment> segments, List<String> tail) {
    public static final Journal EMPTY = new Journal(List.of(), List.of());

    private static final int MAX_TAIL_CHARACTERS = 8192;

    @DefaultSerializer(JavaSerializer.class)
    public record Segment(String file, long bytes) implements Serializable {}

    public Journal {
        segments = List.copyOf(segments);
        tail = List.copyOf(tail);
    }

    public static Journal fromJson(JsonNode json) {
        List<Segment> segments = new ArrayList<>();
        json.required("segments")
                .forEach(segment -> segments.add(new Segment(
                        segment.required("file").asText(),
                        segment.required("bytes").asLong())));
        List<String> tail = new ArrayList<>();
        json.required("tail").forEach(line -> tail.add(line.asText()));
        return new Journal(segments, tail);
    }

    public JsonNode toJson() {
        ObjectNode json = Json.object();
        ArrayNode files = json.putArray("segments");
        segments.forEach(
                segment -> files.addObject().put("file", segment.file()).put("bytes", segment.bytes()));
        return json.set("tail", Json.of(tail));
    }

    public List<String> lines(JournalFiles files) {
        return Stream.concat(segments.stream().flatMap(segment -> files.lines(segment.file())), tail.stream())
                .toList();
    }

    /** Adds lines, which stay in the log while they are few. None may have a line break. */
    public Journal plus(List<String> lines, Transaction transaction) {
        List<String> longer = Stream.concat(tail.stream(), lines.stream()).toList();
        return longer.stream().mapToLong(String::length).sum() <= MAX_TAIL_CHARACTERS
                ? new Journal(segments, longer)
                : plusInFile(lines, transaction);
    }

    /** Adds lines that must not be in the log. */
    Journal plusInFile(List<String> lines, Transaction transaction) {
        byte[] bytes =
                JournalFiles.pack(Stream.concat(tail.stream(), lines.stream()).iterator(), Long.MAX_VALUE);
        return new Journal(segments, List.of()).plusPacked(bytes, transaction);
    }

    /** Adds the lines of files that the transaction has written, before the tail. */
    public Journal plusFiles(List<Segment> written, Transaction transaction) {
        Journal all = this;
        for (Segment segment : written) {
            all = isWorthMerging(all.segments, segment.bytes())
                    ? all.plusPacked(JournalFiles.of(transaction.table()).read(segment.file()), transaction)
                    : new Journal(
                            Stream.concat(all.segments.stream(), Stream.of(segment))
                                    .toList(),
                            tail);
        }
        return all;
    }

    private Journal plusPacked(byte[] packed, Transaction transaction) {
        JournalFiles files = JournalFiles.of(transaction.table());
        List<Segment> kept = new ArrayList<>(segments);
        byte[] bytes = packed;
        while (isWorthMerging(kept, bytes.length)) {
            // Gzip streams may be concatenated.
            bytes = org.apache.commons.lang3.ArrayUtils.addAll(
                    files.read(kept.remove(kept.size() - 1).file()), bytes);
        }
        kept.add(files.write(transaction.writer().id(), bytes));
        return new Journal(kept, tail);
    }

    private static boolean isWorthMerging(List<Segment> earlier, long bytes) {
        if (earlier.isEmpty()) {
            return false;
        }
        long last = earlier.get(earlier.size() - 1).bytes();
        return last < 2 * bytes && last + bytes <= JournalFiles.MAX_MERGED_BYTES;
    }
}

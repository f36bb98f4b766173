package dev.kiln.bridge.write;

import dev.kiln.table.log.Part;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.jspecify.annotations.Nullable;

/**
 * What a task, or all the tasks of a write, made.
 *
 * @param given how many rows there were, before those with the same key became one
 * @param checksum of the rows, whatever their order; 0 unless it was asked for
 */
public record WrittenRows(List<Part> parts, long given, long checksum) implements Serializable {
    public static final WrittenRows NONE = new WrittenRows(List.of(), 0, 0);

    /** A task that failed has no message. */
    static WrittenRows sum(@Nullable WriterCommitMessage[] messages) {
        List<WrittenRows> tasks = Arrays.stream(messages)
                .filter(Objects::nonNull)
                .map(message -> ((TaskReport) message).rows())
                .toList();
        return new WrittenRows(
                tasks.stream().flatMap(task -> task.parts.stream()).toList(),
                tasks.stream().mapToLong(WrittenRows::given).sum(),
                tasks.stream().mapToLong(WrittenRows::checksum).sum());
    }
}

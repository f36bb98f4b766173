package dev.kiln.table.log;

import static java.util.stream.Collectors.joining;

import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * Sums up which parts and state a snapshot has. A commit that may have a checkpoint records it, because Delta Kernel takes
 * a shortened commit file for a whole one and would put the loss in the checkpoint. It is stored, so it cannot change.
 */
final class SnapshotDigest {
    private SnapshotDigest() {}

    static String of(Snapshot snapshot) {
        Stream<String> parts = snapshot.parts().stream().map(part -> "part " + part.rows() + " " + part.identity());
        Stream<String> state =
                snapshot.state().entrySet().stream().map(entry -> "state " + entry.getKey() + " " + entry.getValue());
        String metadata = "created " + snapshot.metadata().createdAt() + "\n";
        return DigestUtils.sha256Hex(Stream.concat(parts, state).sorted().collect(joining("\n", metadata, "")));
    }
}

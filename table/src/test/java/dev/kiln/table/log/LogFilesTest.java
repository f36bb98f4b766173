package dev.kiln.table.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.files.Location;
import java.io.FileInputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogFilesTest {
    private static final TableDefinition DEFINITION = TableDefinition.of(
            new TableName("p", "d", "t"),
            StructType.fromDDL("id bigint, p string"),
            new Transform[] {Expressions.identity("p")},
            Map.of());
    private static final LogMetadata METADATA = LogMetadata.of("id", DEFINITION, 1);

    private final Random random = new Random(1);
    private Snapshot snapshot = Snapshot.beforeCreation(METADATA);

    @TempDir
    Path root;

    @Test
    void aLongLogIsReadFromItsLastCheckpoint() throws IOException {
        LogFiles log = new LogFiles(Location.of(root));
        commitUpTo(100, log);
        log.checkpointIfDue(snapshot);
        commitUpTo(210, log);
        log.checkpointIfDue(snapshot);
        commitUpTo(215, log);
        // Replaying from the start, or from the earlier checkpoint, would fail here.
        Files.delete(root.resolve("_delta_log/00000000000000000205.json"));

        assertThat(log.read(215, null, Map.of())).isEqualTo(snapshot);
    }

    @Test
    void aTableOfManyPartsIsCheckpointedLessOftenUnlessManyChange() throws IOException {
        LogFiles log = new LogFiles(Location.of(root));
        commitUpTo(0, log);
        commit(log, 7000, List.of());
        List<Long> checkpointed = new ArrayList<>();
        for (long version = 10; version <= 100; version += 10) {
            commitUpTo(version, log);
            log.checkpointIfDue(snapshot);
            if (log.hasCheckpoint(version)) {
                checkpointed.add(version);
            }
        }
        assertThat(checkpointed).containsExactly(10L, 70L, 100L);

        commitUpTo(110, log);
        log.secureCheckpoint(110);
        Files.delete(root.resolve("_delta_log/00000000000000000105.json"));
        assertThat(log.read(110, null, Map.of())).isEqualTo(snapshot);
    }

    @Test
    void aCheckpointBuildsOnTheLastThatIsNotEmpty() throws IOException {
        Path table = root.resolve("a b%20#+");
        LogFiles log = new LogFiles(Location.of(table));
        commitUpTo(10, log);
        log.checkpointIfDue(snapshot);
        commitUpTo(30, log);
        Files.delete(table.resolve("_delta_log/00000000000000000005.json"));
        Files.createFile(table.resolve("_delta_log/00000000000000000020.checkpoint.parquet"));

        log.secureCheckpoint(30);
        Files.delete(table.resolve("_delta_log/00000000000000000025.json"));
        assertThat(log.read(30, null, Map.of())).isEqualTo(snapshot);
    }

    @Test
    void noCheckpointIsWrittenOverAMissingCommit() throws IOException {
        LogFiles log = new LogFiles(Location.of(root));
        commitUpTo(10, log);
        log.checkpointIfDue(snapshot);
        commitUpTo(20, log);
        // Whatever follows the gap looks like a whole log if it defines the table again.
        Files.copy(
                root.resolve("_delta_log/00000000000000000000.json"),
                root.resolve("_delta_log/00000000000000000016.json"),
                StandardCopyOption.REPLACE_EXISTING);
        Files.delete(root.resolve("_delta_log/00000000000000000015.json"));

        log.checkpointIfDue(snapshot);
        assertThat(log.hasCheckpoint(20)).isFalse();
    }

    @Test
    void aDiskThatCannotReadACheckpointFailsNoCommit() throws IOException {
        LogFiles log = new LogFiles(Location.of(root));
        commitUpTo(10, log);
        log.checkpointIfDue(snapshot);
        commitUpTo(20, log);
        Configuration hadoop = new Configuration();
        hadoop.setClass("fs.bad.impl", BadDisk.class, FileSystem.class);
        LogFiles onBadDisk = new LogFiles(Location.parse("bad://" + root, () -> hadoop));

        onBadDisk.checkpointIfDue(snapshot);
        assertThat(log.hasCheckpoint(20)).isFalse();
        assertThatThrownBy(() -> onBadDisk.secureCheckpoint(10))
                .isInstanceOf(KilnException.class)
                .hasMessageContaining("FSError");
    }

    @Test
    void theDigestThatCommitsStoreDoesNotChange() {
        Part part = new Part(
                "p=a/x", new PartGroup(List.of("a"), PartGroup.NO_BUCKET), 3, 9, 2, 0, 0, Map.of(), 1, false, 0, null);
        assertThat(SnapshotDigest.of(new Snapshot(10, 0, METADATA, List.of(part), Map.of("kiln.k", "v"))))
                .isEqualTo("3a7f159f96df2592a5ad0d39a6fdc7aef4c4c321509e7be68311c8a1a45a6f3b");
    }

    /** Each commit adds a part, may remove one, and sets or removes a domain. */
    private void commitUpTo(long last, LogFiles log) throws IOException {
        for (long version = snapshot.version() + 1; version <= last; version++) {
            List<String> removed = version > 0 && random.nextBoolean()
                    ? List.of(snapshot.parts()
                            .get(random.nextInt(snapshot.parts().size()))
                            .path())
                    : List.of();
            commit(log, 1, removed);
        }
    }

    private void commit(LogFiles log, int added, List<String> removed) throws IOException {
        long version = snapshot.version() + 1;
        Commit commit = new Commit(
                new CommitSummary(version, "commit", version, "TEST", Map.of(), 0, 0, added, removed.size()),
                version == 0 ? METADATA : null,
                IntStream.range(0, added)
                        .mapToObj(number -> randomPart(version, number))
                        .toList(),
                removed,
                Map.of("kiln.key" + random.nextInt(5), Optional.of("" + version).filter(any -> random.nextBoolean())),
                Set.of(),
                Map.of());
        snapshot = snapshot.after(List.of(commit));
        log.publish(version, CommitJson.write(commit, snapshot, Location.of(root)));
    }

    private Part randomPart(long version, int number) {
        String value = random.ints(random.nextInt(4), 0, 0x180)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
        PartGroup group =
                new PartGroup(Collections.singletonList(version % 9 == 0 ? null : value), PartGroup.NO_BUCKET);
        return new Part(
                PartPaths.of(DEFINITION, group, "writer", version, number),
                group,
                5,
                100,
                2,
                random.nextInt(Integer.MAX_VALUE),
                version,
                Map.of("id", new ValueStats(5, 1, Long.MIN_VALUE, random.nextLong())),
                random.nextInt(50) + 1,
                random.nextBoolean(),
                random.nextInt(),
                null);
    }

    /** Hadoop throws {@link FSError} when a local read fails, as one of a closed file does. */
    static final class BadDisk extends RawLocalFileSystem {
        @Override
        public URI getUri() {
            return URI.create("bad:///");
        }

        @Override
        public FSDataInputStream open(org.apache.hadoop.fs.Path file, int bufferSize) throws IOException {
            FSDataInputStream in = super.open(file, bufferSize);
            if (!file.getName().endsWith(".parquet")) {
                return in;
            }
            new FileInputStream(in.getFileDescriptor()).close();
            return new FSDataInputStream(in) {
                @Override
                public void seek(long position) {
                    // It would fail before the read does, and with an ordinary exception.
                }
            };
        }
    }
}

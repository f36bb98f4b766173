package dev.kiln.offload.parquet;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;

/**
 * What the footer of a file says of some columns, which have passed the {@link FooterCheck}.
 *
 * @param ranges of the bytes that a reader of these columns may look at
 */
record FileLayout(long rows, List<Bytes> ranges) {

    private static final Cache<Key, FileLayout> KNOWN = Caffeine.newBuilder()
            .maximumWeight(1_000_000)
            .<Key, FileLayout>weigher(
                    (key, layout) -> 10 + key.columns().size() + layout.ranges().size())
            .build();

    record Bytes(long start, long end) {}

    private record Key(String file, long bytes, long writtenAt, List<FileColumn> columns) {}

    /** @throws Declined if the engine might read other values than Spark */
    static FileLayout of(org.apache.hadoop.fs.Path file, long bytes, long writtenAt, List<FileColumn> columns) {
        return KNOWN.get(new Key(file.toString(), bytes, writtenAt, columns), key -> {
            List<BlockMetaData> groups = FooterCheck.rowGroupsOf(file, columns);
            Set<String> names = columns.stream().map(FileColumn::name).collect(Collectors.toSet());
            List<Bytes> ranges = new ArrayList<>();
            long indexesStart = 0;
            for (BlockMetaData group : groups) {
                for (ColumnChunkMetaData chunk : group.getColumns()) {
                    long end = chunk.getStartingPos() + chunk.getTotalSize();
                    indexesStart = Math.max(indexesStart, end);
                    if (names.contains(chunk.getPath().toArray()[0])) {
                        ranges.add(new Bytes(chunk.getStartingPos(), end));
                    }
                }
            }
            ranges.add(new Bytes(indexesStart, bytes));
            return new FileLayout(
                    groups.stream().mapToLong(BlockMetaData::getRowCount).sum(), ranges);
        });
    }
}

package dev.kiln.table.log;

import static java.util.stream.Collectors.groupingBy;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.files.Location;
import java.io.Serializable;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * A part as the log records it.
 *
 * @param path its directory or Parquet file, relative to the table's directory
 * @param textChecksum see {@link dev.kiln.engine.part.PartFiles#textChecksumOf}; of a Parquet part, the CRC-32 of the file
 * @param storedRows with those that the mask hides
 * @param stats by physical column name. They are of the stored rows
 * @param sequence rises with the order of commits, and is given by the commit. A part that is made from others inherits
 *     their highest. Parts of a replacing table that share a group and a sequence have no key in common
 * @param distinctKeys whether it is a replacing table's part that is known to have one row for each of its keys
 * @param shapeChecksum of the columns and indexes that it was written with
 * @param blocks of a Parquet file, or of a local MergeTree part's files in the order of their names. Null for a packed
 *     part, which holds its own checksums, and for one from a release that recorded none
 * @param mask null if no row is deleted
 */
@DefaultSerializer(JavaSerializer.class)
public record Part(
        String path,
        PartGroup group,
        long storedRows,
        long bytes,
        long marks,
        long textChecksum,
        long writtenAt,
        Map<String, ValueStats> stats,
        long sequence,
        boolean distinctKeys,
        long shapeChecksum,
        @Nullable BlockChecksums blocks,
        @Nullable Mask mask)
        implements Serializable {
    public static final long UNCOMMITTED = 0;
    public static final Comparator<Part> OLDEST_FIRST = Comparator.comparingLong(Part::sequence)
            .thenComparingLong(Part::writtenAt)
            .thenComparing(Part::path);

    public Part {
        stats = Map.copyOf(stats);
    }

    /** A part of which no row is deleted. */
    public Part(
            String path,
            PartGroup group,
            long rows,
            long bytes,
            long marks,
            long textChecksum,
            long writtenAt,
            Map<String, ValueStats> stats,
            long sequence,
            boolean distinctKeys,
            long shapeChecksum,
            @Nullable BlockChecksums blocks) {
        this(
                path,
                group,
                rows,
                bytes,
                marks,
                textChecksum,
                writtenAt,
                stats,
                sequence,
                distinctKeys,
                shapeChecksum,
                blocks,
                null);
    }

    /** Those that are not deleted. */
    public long rows() {
        return storedRows - deletedRows();
    }

    public long deletedRows() {
        return mask == null ? 0 : mask.rows();
    }

    public boolean isMasked() {
        return mask != null;
    }

    /** Equal for parts of one table that have the same rows: the path with the mask. */
    public String identity() {
        return mask == null ? path : path + "\n" + mask.text();
    }

    /** The path in an {@link #identity}. No path has a line feed, which is escaped. */
    public static String pathIn(String identity) {
        return StringUtils.substringBefore(identity, '\n');
    }

    /** Relative to the table's directory, as the path is. */
    public Optional<String> maskFile() {
        return Optional.ofNullable(mask).flatMap(Mask::file);
    }

    /** Its directory or file, given the table's directory. */
    public Location locatedIn(Location root) {
        return PartPaths.locate(root, path);
    }

    public Part withMask(@Nullable Mask other) {
        return new Part(
                path,
                group,
                storedRows,
                bytes,
                marks,
                textChecksum,
                writtenAt,
                stats,
                sequence,
                distinctKeys,
                shapeChecksum,
                blocks,
                other);
    }

    public Part withSequence(long number) {
        return with(group, writtenAt, stats, number, distinctKeys, blocks);
    }

    public Part withWrittenAt(long time) {
        return with(group, time, stats, sequence, distinctKeys, blocks);
    }

    public Part measured(PartGroup found, Map<String, ValueStats> values) {
        return with(found, writtenAt, values, sequence, distinctKeys, blocks);
    }

    public Part withDistinctKeys() {
        return with(group, writtenAt, stats, sequence, true, blocks);
    }

    public Part withBlocks(BlockChecksums checksums) {
        return with(group, writtenAt, stats, sequence, distinctKeys, checksums);
    }

    /** What is known of a column, with bounds of its type, which may have changed since they were read. */
    public @Nullable ValueStats statsOf(TableColumn column) {
        ValueStats known = stats.get(column.physicalName());
        return known == null ? null : known.as(column.type());
    }

    private Part with(
            PartGroup place,
            long time,
            Map<String, ValueStats> values,
            long number,
            boolean distinct,
            @Nullable BlockChecksums sums) {
        return new Part(
                path,
                place,
                storedRows,
                bytes,
                marks,
                textChecksum,
                time,
                values,
                number,
                distinct,
                shapeChecksum,
                sums,
                mask);
    }

    public static long highestSequence(Collection<Part> parts) {
        return parts.stream().mapToLong(Part::sequence).max().orElse(UNCOMMITTED);
    }

    /** Whether parts of one group of a replacing table are known to have no two rows with the same key. */
    public static boolean haveDistinctKeys(List<Part> parts) {
        return parts.stream()
                .allMatch(part -> part.distinctKeys()
                        && part.sequence() == parts.get(0).sequence()
                        && part.sequence() != UNCOMMITTED);
    }

    /** Keeps their order within each group. */
    public static List<List<Part>> byGroup(Collection<Part> parts) {
        return List.copyOf(parts.stream()
                .collect(groupingBy(Part::group, LinkedHashMap::new, Collectors.toList()))
                .values());
    }

    public static Set<String> paths(Collection<Part> parts) {
        return parts.stream().map(Part::path).collect(Collectors.toSet());
    }

    public static Set<String> identities(Collection<Part> parts) {
        return parts.stream().map(Part::identity).collect(Collectors.toSet());
    }

    public static boolean anyMasked(Collection<Part> parts) {
        return parts.stream().anyMatch(Part::isMasked);
    }

    public static long totalStoredRows(Collection<Part> parts) {
        return parts.stream().mapToLong(Part::storedRows).sum();
    }

    public static long totalRows(Collection<Part> parts) {
        return parts.stream().mapToLong(Part::rows).sum();
    }

    public static long totalBytes(Collection<Part> parts) {
        return parts.stream().mapToLong(Part::bytes).sum();
    }

    /** A column's statistics over several parts; empty if any part lacks them. */
    public static Optional<ValueStats> statsOf(TableColumn column, Collection<Part> parts) {
        ValueStats total = ValueStats.NO_ROWS;
        for (Part part : parts) {
            ValueStats stats = part.statsOf(column);
            if (stats == null) {
                return Optional.empty();
            }
            total = total.plus(stats);
        }
        return Optional.of(total);
    }
}

package dev.kiln.offload.parquet;

import dev.kiln.bridge.cache.StoredMask;
import dev.kiln.bridge.cache.StoredPart;
import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.bridge.scan.Slice;
import dev.kiln.compat.Frames;
import dev.kiln.engine.sql.Expr;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.Hints;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Part;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.AnsiIntervalType;
import org.jspecify.annotations.Nullable;

/** Parquet files on a local or mounted disk, which the engine reads where they are. A task takes whole files. */
interface ParquetInput extends EngineInput {

    /** A task makes a link to each. */
    int MAX_FILES = 10_000;

    Location fileOf(Part part);

    default @Nullable StoredMask maskOf(Part part) {
        return null;
    }

    /** The engine takes a dot for nesting, and has columns of its own that start with an underscore. */
    static boolean canRead(TableColumn column) {
        return StoredTypes.isScalar(column.type())
                && !(column.type() instanceof AnsiIntervalType)
                && column.physicalName().matches("[^_.][^.]*");
    }

    @Override
    default boolean mayBeRefused() {
        return true;
    }

    @Override
    default boolean picksKeys() {
        return false;
    }

    @Override
    default Optional<TableColumn> firstSortColumn() {
        return Optional.empty();
    }

    @Override
    default List<Expr> hints(Condition filter) {
        return Hints.forFiles(filter, columns().stream().filter(this::isIndexed).toList());
    }

    @Override
    default EngineInput coveringRows(long rows) {
        return this;
    }

    @Override
    default Slice sliceOf(Predicate<Part> chosen) {
        return sliceOfAll(parts().stream().filter(chosen).toList());
    }

    @Override
    default List<Slice> slices() {
        SQLConf conf = SQLConf.get();
        long share = Part.totalBytes(parts()) / Frames.parallelism(SparkSession.active());
        return slicesOf(Math.min(conf.filesMaxPartitionBytes(), Math.max(conf.filesOpenCostInBytes(), share)));
    }

    @Override
    default List<Slice> slices(int tasks) {
        return slicesOf(Part.totalBytes(parts()) / tasks + 1);
    }

    /** Each has about so many bytes. */
    private List<Slice> slicesOf(long bytes) {
        Map<Long, List<Part>> bySlice = new TreeMap<>();
        long before = 0;
        for (Part part : parts()) {
            bySlice.computeIfAbsent((before + part.bytes() / 2) / Math.max(1, bytes), slice -> new ArrayList<>())
                    .add(part);
            before += part.bytes();
        }
        return bySlice.values().stream().map(this::sliceOfAll).toList();
    }

    private Slice sliceOfAll(List<Part> parts) {
        return new Slice(
                parts.stream()
                        .map(part -> new StoredPart(
                                fileOf(part),
                                part.storedRows(),
                                part.bytes(),
                                part.textChecksum(),
                                false,
                                maskOf(part)))
                        .toList(),
                List.of(),
                null);
    }
}

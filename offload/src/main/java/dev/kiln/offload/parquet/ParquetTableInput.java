package dev.kiln.offload.parquet;

import dev.kiln.bridge.cache.StoredMask;
import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.bridge.scan.InputTable;
import dev.kiln.bridge.scan.ParquetScan;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.engine.sql.Literals;
import dev.kiln.offload.expression.Value;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.PartMatcher;
import dev.kiln.table.definition.Bucketing;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Part;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.spark.sql.types.DateType;
import org.jspecify.annotations.Nullable;

/** The parts of a table of Kiln's that is stored as Parquet. */
public record ParquetTableInput(ParquetScan scan) implements ParquetInput {

    /** Empty where only Spark's reader can read the scan. */
    public static Optional<EngineInput> of(ParquetScan scan) {
        TableRead read = scan.read();
        boolean fits = read.givesLoggedRows()
                && !read.table().definition().isLink()
                && !read.hasRemoteParts(scan.parts())
                && scan.parts().size() <= MAX_FILES
                && scan.parts().stream().allMatch(part -> part.blocks() != null)
                && hasOnlyPresentTypes(scan)
                && scan.columns().stream()
                        .allMatch(column -> ParquetInput.canRead(column) && isInCalendar(column, scan.parts()));
        return fits ? Optional.of(new ParquetTableInput(scan)) : Optional.empty();
    }

    /** The engine is not trusted to widen what it reads from a file. */
    private static boolean hasOnlyPresentTypes(ParquetScan scan) {
        if (scan.columns().stream()
                .allMatch(column -> column.evolution().widenings().isEmpty())) {
            return true;
        }
        long shape = scan.table().definition().shape().checksum();
        return scan.parts().stream().allMatch(part -> part.shapeChecksum() == shape);
    }

    /** The engine's reader refuses other dates. A part from before the column was added has no statistics of it. */
    private static boolean isInCalendar(TableColumn column, List<Part> parts) {
        return Part.statsOf(column, parts)
                .filter(stats -> !(column.type() instanceof DateType)
                        || stats.isAllNull()
                        || (stats.min() instanceof Integer first
                                && first >= Literals.FIRST_CALENDAR_DAY
                                && stats.max() instanceof Integer last
                                && last <= Literals.LAST_CALENDAR_DAY))
                .isPresent();
    }

    @Override
    public Source source() {
        return scan.read().asSource();
    }

    @Override
    public long sourceRows() {
        return Part.totalRows(scan.table().snapshot().parts());
    }

    @Override
    public List<TableColumn> columns() {
        return scan.columns();
    }

    @Override
    public Condition condition() {
        return scan.condition();
    }

    @Override
    public List<Part> parts() {
        return scan.parts();
    }

    @Override
    public String describeParts() {
        return scan.describeParts() + " in Parquet";
    }

    @Override
    public Location fileOf(Part part) {
        return part.locatedIn(scan.read().partsRoot());
    }

    @Override
    public @Nullable StoredMask maskOf(Part part) {
        return StoredMask.of(scan.read().partsRoot(), part);
    }

    @Override
    public InputTable inputTable() {
        return new ParquetTable(
                scan.table().name().toString(),
                columns().stream()
                        .map(column -> new ParquetTable.Stored(
                                new FileColumn(column.physicalName(), column.type()),
                                Value.of(column, parts()).nullable()))
                        .toList(),
                List.of(),
                parts().stream()
                        .collect(Collectors.toMap(
                                this::fileOf,
                                part -> new ParquetTable.Known(part.writtenAt(), part.blocks(), List.of()))));
    }

    @Override
    public @Nullable Bucketing bucketing() {
        return scan.table().definition().bucketing();
    }

    /** Files have bounds for every column, which pay only where the rows are in its order. */
    @Override
    public boolean isIndexed(TableColumn column) {
        return scan.table().definition().keys().orderBy().contains(column);
    }

    @Override
    public EngineInput narrowedTo(Condition further) {
        PartMatcher matcher = new PartMatcher(scan.table().definition(), further);
        return new ParquetTableInput(new ParquetScan(
                scan.read(),
                columns(),
                new Condition.All(List.of(condition(), further)),
                parts().stream().filter(matcher::mayMatch).toList()));
    }
}

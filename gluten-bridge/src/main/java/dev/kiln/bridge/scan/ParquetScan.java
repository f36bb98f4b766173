package dev.kiln.bridge.scan;

import dev.kiln.compat.Frames;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.log.Part;
import dev.kiln.table.types.StoredTypes;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.internal.SQLConf;

/** A read of Parquet parts by Spark's vectorized reader, unless an offloaded plan takes its place. */
public record ParquetScan(TableRead read, List<TableColumn> columns, Condition condition, List<Part> parts)
        implements PartScan {
    /** Spark takes a scan's columns in any order, and its reader gives those that are not in the file last. */
    public ParquetScan {
        columns = columns.stream()
                .sorted(Comparator.comparing(
                        column -> ParquetReading.isConstant(column, read.table().definition())))
                .toList();
    }

    @Override
    public String description() {
        boolean hasNested = columns.stream().anyMatch(column -> StoredTypes.isNested(column.type()));
        return describeParts() + ": Parquet" + (hasNested ? " -- Spark reads nested columns from Parquet" : "")
                + (read.note().isEmpty() ? "" : " -- " + read.note());
    }

    @Override
    public ColumnarSupportMode columnarSupportMode() {
        return reading().goesByRow() ? ColumnarSupportMode.UNSUPPORTED : PartScan.super.columnarSupportMode();
    }

    /** Files are divided and packed as Spark's own are. */
    @Override
    public InputPartition[] planInputPartitions() {
        SparkSession spark = SparkSession.active();
        SQLConf conf = SQLConf.get();
        long openCost = conf.filesOpenCostInBytes();
        long perCore = (Part.totalBytes(parts) + openCost * parts.size()) / Frames.parallelism(spark);
        long maxBytes = range().isPresent()
                ? Part.totalBytes(parts)
                : Math.max(1, Math.min(conf.filesMaxPartitionBytes(), Math.max(openCost, perCore)));
        ParquetReading reading = reading();
        Map<String, Long> firstRows = RowColumn.startsIn(table().snapshot());
        List<PartitionedFile> pieces = parts.stream()
                .flatMap(part -> LongStream.iterate(0, start -> start < part.bytes(), start -> start + maxBytes)
                        .mapToObj(start -> reading.piece(
                                part,
                                firstRows.getOrDefault(part.path(), 0L),
                                start,
                                Math.min(maxBytes, part.bytes() - start))))
                .toList();
        return ScalaInterop.list(FilePartition.getFilePartitions(spark, ScalaInterop.seq(pieces), maxBytes))
                .toArray(InputPartition[]::new);
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
        return reading();
    }

    private ParquetReading reading() {
        return new ParquetReading(
                table().name(),
                read.partsRoot(),
                table().definition(),
                columns,
                condition,
                range().orElse(null),
                Part.anyMasked(parts));
    }

    private Optional<Portion> range() {
        return Optional.ofNullable(read.portion()).filter(Portion::isRange);
    }

    @Override
    public String toString() {
        return describeParts();
    }
}

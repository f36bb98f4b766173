package dev.kiln.bridge.scan;

import dev.kiln.bridge.cache.StoredMask;
import dev.kiln.bridge.vector.ResultColumn;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.metadata.TableName;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.definition.PartitionField;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.BlockChecksums;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.PartPaths;
import dev.kiln.table.types.ScalarValues;
import dev.kiln.table.types.StoredTypes;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.spark.paths.SparkPath;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * What tasks are to read from Parquet parts.
 *
 * @param columns with the {@linkplain #isConstant constant} ones last
 * @param condition lets row groups and pages be skipped
 * @param range if only some rows of a single part are wanted.
 * @param masked whether any of the parts has a mask
 */
public record ParquetReading(
        TableName table,
        Location root,
        TableDefinition definition,
        List<TableColumn> columns,
        Condition condition,
        @Nullable Portion range,
        boolean masked)
        implements PartitionReaderFactory {
    private static final String CHECK = "kiln.check";
    private static final String NUMBERING = "kiln.numbering";

    /** What a task is to compare a file with. It travels among the file's metadata. */
    private record Expected(
            String path, long checksum, @Nullable BlockChecksums blocks) implements Serializable {}

    /** Which of a file's rows are read, and the {@link RowColumn} of its first. It travels likewise. */
    record Numbering(long firstRow, @Nullable StoredMask mask) implements Serializable {}

    /** Every column of a portion of a table's own parts. */
    public static PartitionReader<InternalRow> rowsOf(
            TableName table, Location root, TableDefinition definition, Portion portion) {
        ParquetReading reading = new ParquetReading(
                table,
                root,
                definition,
                definition.columns(),
                Condition.always(true),
                portion.isRange() ? portion : null,
                Part.anyMasked(portion.parts()));
        return reading.createReader(new FilePartition(
                0,
                portion.parts().stream()
                        .map(part -> reading.piece(part, 0, 0, part.bytes()))
                        .toArray(PartitionedFile[]::new)));
    }

    /** The columns as files hold them: in the log's names and types, or in a link's files as they are seen. */
    public static StructType fileSchema(TableDefinition definition, List<TableColumn> columns) {
        return new StructType(columns.stream()
                        .map(column -> DataTypes.createStructField(
                                column.physicalName(),
                                definition.isLink() ? column.type() : StoredTypes.logType(column.storedType()),
                                true))
                        .toArray(StructField[]::new))
                .asNullable();
    }

    /** Whether the column's value comes from the log. Kylin's files lack their partition columns. */
    static boolean isConstant(TableColumn column, TableDefinition definition) {
        return column.physicalName().equals(PartColumn.PHYSICAL_NAME)
                || (definition.isLink() && definition.partitioning().contains(new PartitionField.ByValue(column)));
    }

    @Override
    public boolean supportColumnarReads(InputPartition task) {
        return !goesByRow();
    }

    @Override
    public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition task) {
        return new ParquetBatches(this, List.of(((FilePartition) task).files()));
    }

    @Override
    public PartitionReader<InternalRow> createReader(InputPartition task) {
        List<ResultColumn> results = columns.stream()
                .map(column -> new ResultColumn(column.type(), column.nullable()))
                .toList();
        return goesByRow()
                ? new NumberedRows(new ParquetBatches(this, List.of(((FilePartition) task).files())), this)
                : new RowReader(createColumnarReader(task), results);
    }

    /** Whether the positions of rows in their files matter. Such rows cannot be had as batches. */
    boolean goesByRow() {
        return range != null || masked || RowColumn.isAmong(columns);
    }

    static Numbering numberingOf(PartitionedFile piece) {
        return (Numbering) piece.otherConstantMetadataColumnValues().apply(NUMBERING);
    }

    /** The path by which to read a piece, which verifies what is read if the log has a checksum. */
    Path pathOf(PartitionedFile piece) throws IOException {
        Object note = ScalaInterop.optional(
                        piece.otherConstantMetadataColumnValues().get(CHECK))
                .orElse(null);
        if (!(note instanceof Expected expected)) {
            return piece.toPath();
        }
        Location file = PartPaths.locate(root, expected.path());
        BlockChecksums blocks = expected.blocks();
        return new VerifiedFile(
                file,
                piece.fileSize(),
                blocks != null ? blocks : ParquetChecksums.derive(file, piece.fileSize(), expected.checksum()));
    }

    /** The row groups whose middles lie in a range of a part's bytes. */
    PartitionedFile piece(Part part, long firstRow, long start, long length) {
        Numbering numbering = new Numbering(firstRow, StoredMask.of(root, part));
        boolean verified = ParquetChecksums.areRecorded(definition, part);
        List<TableColumn> constants = columnsWhere(true);
        GenericInternalRow values = new GenericInternalRow(constants.size());
        for (int index = 0; index < constants.size(); index++) {
            TableColumn column = constants.get(index);
            int level = definition.partitioning().indexOf(new PartitionField.ByValue(column));
            String text = level < 0 ? part.path() : part.group().partition().get(level);
            values.update(index, text == null ? null : ScalarValues.parse(text, column.type()));
        }
        return new PartitionedFile(
                values,
                SparkPath.fromPath(part.locatedIn(root).hadoop()),
                start,
                length,
                new String[0],
                part.writtenAt(),
                part.bytes(),
                verified
                        ? new scala.collection.immutable.Map.Map2<>(
                                NUMBERING,
                                numbering,
                                CHECK,
                                new Expected(part.path(), part.textChecksum(), part.blocks()))
                        : new scala.collection.immutable.Map.Map1<>(NUMBERING, numbering));
    }

    /** If it {@link #goesByRow}, the last column is each row's position in its file, which Spark's reader fills in. */
    StructType storedSchema() {
        StructType stored = fileSchema(definition, columnsWhere(false));
        return goesByRow()
                ? stored.add(ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME(), DataTypes.LongType)
                : stored;
    }

    StructType constantSchema() {
        return fileSchema(definition, columnsWhere(true));
    }

    List<TableColumn> columnsWhere(boolean constant) {
        return columns.stream()
                .filter(column -> isConstant(column, definition) == constant
                        && !column.physicalName().equals(RowColumn.PHYSICAL_NAME))
                .toList();
    }
}

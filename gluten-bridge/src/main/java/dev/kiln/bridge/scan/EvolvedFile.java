package dev.kiln.bridge.scan;

import static java.util.Objects.requireNonNull;

import dev.kiln.table.definition.TableColumn;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.schema.Type;
import org.apache.spark.sql.execution.datasources.parquet.ParquetReadSupport;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** How to read the columns from one Parquet file, which may have been written before some of them changed. */
final class EvolvedFile {
    private final List<TableColumn> columns;
    private final StructType wanted;
    private final StructField[] requested;
    private final Set<String> inFile;

    EvolvedFile(ParquetReading reading, FileMetaData file) {
        columns = reading.columnsWhere(false);
        wanted = reading.storedSchema();
        requested = wanted.fields().clone();
        inFile = file.getSchema().getFields().stream().map(Type::getName).collect(Collectors.toSet());
        for (int index = 0; index < columns.size(); index++) {
            TableColumn column = columns.get(index);
            if (column.evolution().isRetyped() && inFile.contains(column.physicalName())) {
                requested[index] = writtenAs(file).asNullable().apply(column.physicalName());
            }
        }
    }

    /** What to ask Spark's reader for: each column as the file has it. */
    StructType requested() {
        return new StructType(requested);
    }

    /** Those of which the file's own bounds speak, which are not in an earlier type. */
    List<String> comparable() {
        return IntStream.range(0, requested.length)
                .filter(index -> requested[index].dataType().equals(wanted.fields()[index].dataType()))
                .mapToObj(index -> requested[index].name())
                .toList();
    }

    /** The reader's batch with the columns as they are now. It shows each batch in turn, once it is given its size. */
    ColumnarBatch asWanted(ColumnarBatch read) {
        ColumnVector[] vectors = new ColumnVector[read.numCols()];
        Arrays.setAll(
                vectors, index -> index < columns.size() ? asWanted(read.column(index), index) : read.column(index));
        return new ColumnarBatch(vectors);
    }

    private ColumnVector asWanted(ColumnVector read, int index) {
        TableColumn column = columns.get(index);
        DataType type = wanted.fields()[index].dataType();
        if (inFile.contains(column.physicalName())) {
            return column.evolution().isRetyped() ? EvolvedVector.of(read, type) : read;
        }
        return column.initialValue()
                .map(value -> EvolvedVector.constant(value, type))
                .orElse(read);
    }

    private static StructType writtenAs(FileMetaData file) {
        return (StructType) DataType.fromJson(
                requireNonNull(file.getKeyValueMetaData().get(ParquetReadSupport.SPARK_METADATA_KEY())));
    }
}

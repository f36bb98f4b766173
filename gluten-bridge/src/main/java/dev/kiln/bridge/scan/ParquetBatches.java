package dev.kiln.bridge.scan;

import static java.util.Objects.requireNonNull;

import dev.kiln.compat.FileSources;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.table.runtime.TaskEngine;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.ParquetInputFormat;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.schema.MessageType;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.sql.catalyst.util.RebaseDateTime.RebaseSpec;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.execution.datasources.DataSourceUtils;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.parquet.ParquetReadSupport;
import org.apache.spark.sql.execution.datasources.parquet.VectorizedParquetRecordReader;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Runs Spark's vectorized reader over pieces of files, one after another. No setting makes it pass over a bad one. */
final class ParquetBatches implements PartitionReader<ColumnarBatch> {
    private final ParquetReading reading;
    private final Iterator<PartitionedFile> pieces;
    private final Configuration settings;
    private @Nullable PartitionedFile piece;
    private @Nullable VectorizedParquetRecordReader reader;
    private @Nullable ColumnarBatch batch;

    ParquetBatches(ParquetReading reading, List<PartitionedFile> pieces) {
        this.reading = reading;
        this.pieces = pieces.iterator();
        settings = new Configuration(reading.root().configuration());
        settings.set(ParquetInputFormat.READ_SUPPORT_CLASS, ParquetReadSupport.class.getName());

        settings.setBoolean(SQLConf.CASE_SENSITIVE().key(), false);
        settings.setBoolean(SQLConf.PARQUET_BINARY_AS_STRING().key(), false);
        settings.setBoolean(SQLConf.PARQUET_INT96_AS_TIMESTAMP().key(), true);
        settings.setBoolean(SQLConf.PARQUET_INFER_TIMESTAMP_NTZ_ENABLED().key(), true);
        settings.setBoolean(SQLConf.LEGACY_PARQUET_NANOS_AS_LONG().key(), false);
        settings.setBoolean(SQLConf.PARQUET_FIELD_ID_READ_ENABLED().key(), false);
    }

    @Override
    public boolean next() {
        try {
            while (reader == null || !reader.nextBatch()) {
                close();
                if (!pieces.hasNext()) {
                    return false;
                }
                piece = pieces.next();
                open(piece);
            }
            return true;
        } catch (KilnException e) {
            throw TaskEngine.explain(e, "read", reading.table().toString());
        } catch (IOException | InterruptedException | RuntimeException | FSError e) {
            throw explain(e);
        }
    }

    @Override
    public ColumnarBatch get() {
        requireNonNull(batch).setNumRows(requireNonNull(reader).resultBatch().numRows());
        return batch;
    }

    /** The piece that the batch is from. */
    PartitionedFile piece() {
        return requireNonNull(piece);
    }

    @Override
    public void close() throws IOException {
        VectorizedParquetRecordReader open = reader;
        reader = null;
        if (open != null) {
            open.close();
        }
    }

    private void open(PartitionedFile file) throws IOException, InterruptedException {
        Path path = reading.pathOf(file);
        ParquetMetadata footer = FileSources.footerOf(
                new FileStatus(file.fileSize(), false, 0, 0, file.modificationTime(), path),
                settings,
                ParquetMetadataConverter.range(file.start(), file.start() + file.length()));
        // Kiln's own files say that they need no rebasing. Kylin's may be in the Julian calendar.
        Map<String, String> notes = footer.getFileMetaData().getKeyValueMetaData();
        SQLConf conf = SQLConf.get();
        RebaseSpec calendar =
                DataSourceUtils.datetimeRebaseSpec(notes::get, modeOf(conf, SQLConf.PARQUET_REBASE_MODE_IN_READ()));
        RebaseSpec int96 =
                DataSourceUtils.int96RebaseSpec(notes::get, modeOf(conf, SQLConf.PARQUET_INT96_REBASE_MODE_IN_READ()));
        EvolvedFile columns = new EvolvedFile(reading, footer.getFileMetaData());
        Configuration ofFile = new Configuration(settings);
        ofFile.set(
                ParquetReadSupport.SPARK_ROW_REQUESTED_SCHEMA(),
                columns.requested().json());
        ofFile.setBoolean(ParquetInputFormat.PAGE_VERIFY_CHECKSUM_ENABLED, !(path instanceof VerifiedFile));
        RowGroupFilter.of(
                        reading.condition(),
                        readFrom(footer.getFileMetaData().getSchema(), columns.comparable()),
                        calendar)
                .ifPresent(filter -> ParquetInputFormat.setFilterPredicate(ofFile, filter));
        reader = new VectorizedParquetRecordReader(
                null,
                calendar.mode().toString(),
                calendar.timeZone(),
                int96.mode().toString(),
                int96.timeZone(),
                false,
                conf.parquetVectorizedReaderBatchSize());
        FileSources.initialize(reader, new FileSplit(path, file.start(), file.length(), new String[0]), ofFile, footer);
        reader.initBatch(reading.constantSchema(), file.partitionValues());
        batch = columns.asWanted(reader.resultBatch());
    }

    /** A filter takes any other column for NULL. Delta 4 writes the partition columns into its files, and they are not read. */
    private static MessageType readFrom(MessageType file, List<String> read) {
        return new MessageType(
                file.getName(),
                file.getFields().stream()
                        .filter(field -> read.stream().anyMatch(field.getName()::equalsIgnoreCase))
                        .toList());
    }

    /** Spark 3.5 has text here, and Spark 4 a constant of that name. */
    private static String modeOf(SQLConf conf, ConfigEntry<?> setting) {
        return String.valueOf((Object) conf.getConf(setting));
    }

    private KilnException explain(Throwable failure) {
        boolean missing = failure instanceof FileNotFoundException || failure instanceof NoSuchFileException;
        boolean unreachable = failure instanceof InterruptedException
                || failure instanceof FSError
                || (failure instanceof IOException && !(missing || failure instanceof EOFException));
        String fault = missing ? " is missing" : " cannot be read: " + failure;
        KilnException named = (unreachable ? ErrorCode.STORAGE_FAILED : ErrorCode.DAMAGED_PART)
                .error("Part " + requireNonNull(piece).toPath() + fault, failure);
        return TaskEngine.explain(named, "read", reading.table().toString());
    }
}

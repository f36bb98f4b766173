package dev.kiln.bridge.parts;

import dev.kiln.bridge.scan.ParquetChecksums;
import dev.kiln.table.log.BlockChecksums;
import dev.kiln.table.log.Tier;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import org.apache.commons.io.output.CloseShieldOutputStream;
import org.apache.commons.io.output.CountingOutputStream;
import org.apache.commons.io.output.TeeOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.DelegatingPositionOutputStream;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.parquet.ParquetWriteSupport;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Writes a file with Spark's own Parquet writer, in the same way whatever the session's settings. */
final class ParquetOutput implements AutoCloseable {
    /** A writing task holds one on the heap. */
    private static final long ROW_GROUP_BYTES = 64L << 20;

    private final CRC32 checksum = new CRC32();
    private final BlockChecksums.Recorder blocks = new BlockChecksums.Recorder(ParquetChecksums.BLOCK_BYTES);
    private final CountingOutputStream counted;
    private final ParquetWriter<InternalRow> writer;
    private long rows;

    /** Leaves the stream open. */
    ParquetOutput(OutputStream out, StructType schema, Tier tier) throws IOException {
        counted = new CountingOutputStream(new BufferedOutputStream(
                new CheckedOutputStream(new TeeOutputStream(CloseShieldOutputStream.wrap(out), blocks), checksum)));
        Configuration settings = new Configuration(false);
        ParquetWriteSupport.setSchema(schema, settings);
        settings.setBoolean(SQLConf.PARQUET_WRITE_LEGACY_FORMAT().key(), false);
        settings.setBoolean(SQLConf.PARQUET_FIELD_ID_WRITE_ENABLED().key(), false);
        settings.set(SQLConf.PARQUET_OUTPUT_TIMESTAMP_TYPE().key(), "TIMESTAMP_MICROS");
        // Spark 4 has no default for it here.
        settings.setBoolean("spark.sql.parquet.variant.annotateLogicalType.enabled", false);
        settings.setInt("parquet.compression.codec.zstd.level", 9);
        writer = new Builder(new Output(counted))
                .withConf(settings)
                .withCompressionCodec(tier.dense() ? CompressionCodecName.ZSTD : CompressionCodecName.SNAPPY)
                .withRowGroupSize(ROW_GROUP_BYTES)
                // By default a page has 100 rows or more, however large, and its decompression is quadratic in its
                // size.
                .withMinRowCountForPageSizeCheck(1)
                .build();
    }

    void write(ColumnarBatch batch) throws IOException {
        for (int row = 0; row < batch.numRows(); row++) {
            writer.write(batch.getRow(row));
        }
        rows += batch.numRows();
    }

    long rows() {
        return rows;
    }

    /** The size of the file, once it is closed. */
    long bytes() {
        return counted.getByteCount();
    }

    /** The CRC-32 of the file, once it is closed. */
    long checksum() {
        return checksum.getValue();
    }

    /** May be called once, when the file is closed. */
    BlockChecksums blocks() {
        return blocks.finish();
    }

    @Override
    public void close() throws IOException {
        writer.close();
    }

    private static final class Builder extends ParquetWriter.Builder<InternalRow, Builder> {
        Builder(OutputFile file) {
            super(file);
        }

        @Override
        protected Builder self() {
            return this;
        }

        /** It takes its calendar from the session, whose default is to refuse early dates. */
        @Override
        protected WriteSupport<InternalRow> getWriteSupport(Configuration settings) {
            SQLConf proleptic = new SQLConf();
            proleptic.setConfString(SQLConf.PARQUET_REBASE_MODE_IN_WRITE().key(), "CORRECTED");
            proleptic.setConfString(SQLConf.PARQUET_INT96_REBASE_MODE_IN_WRITE().key(), "CORRECTED");
            return SQLConf.withExistingConf(proleptic, ParquetWriteSupport::new);
        }
    }

    private record Output(CountingOutputStream counted) implements OutputFile {
        @Override
        public PositionOutputStream create(long blockSize) {
            return new DelegatingPositionOutputStream(counted) {
                @Override
                public long getPos() {
                    return counted.getByteCount();
                }
            };
        }

        @Override
        public PositionOutputStream createOrOverwrite(long blockSize) {
            return create(blockSize);
        }

        @Override
        public boolean supportsBlockSize() {
            return false;
        }

        @Override
        public long defaultBlockSize() {
            return 0;
        }
    }
}

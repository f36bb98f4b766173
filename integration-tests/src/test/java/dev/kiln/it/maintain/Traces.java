package dev.kiln.it.maintain;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.luben.zstd.Zstd;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import net.jpountz.lz4.LZ4Factory;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;

/** Looks for text in every name and byte under a directory, and in what ClickHouse, Parquet and gzip have compressed. */
final class Traces {
    private static final int CHECKSUM_BYTES = 16;
    private static final int HEADER_BYTES = 9;

    private Traces() {}

    /** The paths, relative to the directory. */
    static List<String> of(String text, Path directory) throws IOException {
        List<String> found = new ArrayList<>();
        try (Stream<Path> paths = Files.walk(directory)) {
            for (Path path : paths.toList()) {
                if (path.toString().contains(text)
                        || (Files.isRegularFile(path) && contentsOf(path).contains(text))) {
                    found.add(directory.relativize(path).toString());
                }
            }
        }
        return found;
    }

    private static String contentsOf(Path file) throws IOException {
        // Closing a file gives up the locks that SQLite holds on it in this process, so another process reads it.
        byte[] bytes = new ProcessBuilder("cat", file.toString())
                .start()
                .getInputStream()
                .readAllBytes();
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        all.write(bytes);
        String name = file.getFileName().toString();
        if (name.endsWith(".gz")) {
            all.write(new GZIPInputStream(new ByteArrayInputStream(bytes)).readAllBytes());
        } else if (name.endsWith(".parquet")) {
            writePages(file, all);
        } else if (name.matches("(?!deletion_vector).*\\.(bin|cidx|idx2?|cmrk\\d)")) {
            writeFrames(bytes, all);
        }
        return all.toString(ISO_8859_1);
    }

    private static void writeFrames(byte[] bytes, ByteArrayOutputStream out) throws IOException {
        ByteBuffer file = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        for (int at = CHECKSUM_BYTES; at < bytes.length; at += file.getInt(at + 1) + CHECKSUM_BYTES) {
            byte[] packed = Arrays.copyOfRange(bytes, at + HEADER_BYTES, at + file.getInt(at + 1));
            int size = file.getInt(at + 5);
            out.write(
                    switch (Byte.toUnsignedInt(bytes[at])) {
                        case 0x82 ->
                            LZ4Factory.safeInstance().safeDecompressor().decompress(packed, size);
                        case 0x90 -> Zstd.decompress(packed, size);
                        case 0x02 -> packed;
                        default -> throw new IOException("An unknown codec: " + bytes[at]);
                    });
        }
    }

    private static void writePages(Path file, ByteArrayOutputStream out) throws IOException {
        try (ParquetFileReader reader = ParquetFileReader.open(
                HadoopInputFile.fromPath(new org.apache.hadoop.fs.Path(file.toUri()), new Configuration()))) {
            for (PageReadStore group = reader.readNextRowGroup(); group != null; group = reader.readNextRowGroup()) {
                for (ColumnDescriptor column :
                        reader.getFileMetaData().getSchema().getColumns()) {
                    PageReader pages = group.getPageReader(column);
                    DictionaryPage dictionary = pages.readDictionaryPage();
                    if (dictionary != null) {
                        dictionary.getBytes().writeAllTo(out);
                    }
                    for (DataPage page = pages.readPage(); page != null; page = pages.readPage()) {
                        ((DataPageV1) page).getBytes().writeAllTo(out);
                    }
                }
            }
        }
    }
}

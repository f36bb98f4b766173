package dev.kiln.bridge.scan;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.BlockChecksums;
import dev.kiln.table.log.Part;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Compares Parquet parts with the checksums in the log. Parquet's own cover the values in pages, but neither the headers
 * of pages nor the footer, where one wrong letter turns a column into NULLs.
 */
public final class ParquetChecksums {
    /** A query reads at most two of these beyond each run of bytes that it needs. */
    public static final int BLOCK_BYTES = 256 << 10;

    /** For the parts whose log has only the checksum of the whole file. */
    private static final Cache<WholeFile, Derived> DERIVED =
            Caffeine.newBuilder().maximumSize(100_000).build();

    private record WholeFile(Location file, long bytes, long checksum) {}

    private record Sums(long bytes, long whole, BlockChecksums blocks) {}

    private ParquetChecksums() {}

    /** False for a file of Kylin's that was linked by a release which did not measure it. */
    public static boolean areRecorded(TableDefinition definition, Part part) {
        return !definition.isLink() || part.blocks() != null;
    }

    /** What is wrong with a stored file, if anything. Reads every byte. */
    public static Optional<String> fault(Location root, Part part) {
        Location file = part.locatedIn(root);
        BlockChecksums blocks = part.blocks();
        try {
            Sums found = read(file, blocks == null ? BLOCK_BYTES : blocks.blockBytes());
            return mismatch(
                    found,
                    part.bytes(),
                    blocks == null
                            ? found.whole() == part.textChecksum()
                            : found.blocks().equals(blocks));
        } catch (NoSuchFileException | FileNotFoundException e) {
            return Optional.of("It is missing");
        } catch (IOException e) {
            file.requireNoOutage(e);
            return Optional.of("It cannot be read: " + e);
        }
    }

    /** The checksums of a file as it is now. */
    public static BlockChecksums measure(Location file) throws IOException {
        return read(file, BLOCK_BYTES).blocks();
    }

    /** A path to a part through which every byte that is read is compared with the log. It is for one thread. */
    public static org.apache.hadoop.fs.Path verifying(Location file, long bytes, BlockChecksums blocks) {
        return new VerifiedFile(file, bytes, blocks);
    }

    /**
     * The checksums of the blocks of a file for which the log has only one. A process reads a file of several blocks
     * whole the first time, and refuses it if it is not the log's.
     */
    static BlockChecksums derive(Location file, long bytes, long checksum) throws IOException {
        if (bytes <= BLOCK_BYTES) {
            return BlockChecksums.ofWhole(BLOCK_BYTES, checksum);
        }

        return DERIVED.get(new WholeFile(file, bytes, checksum), Derived::new).blocks();
    }

    private static Optional<String> mismatch(Sums found, long bytes, boolean sumsAgree) {
        if (found.bytes() != bytes) {
            return Optional.of("It has " + found.bytes() + " bytes, where the log says " + bytes);
        }
        return sumsAgree ? Optional.empty() : Optional.of("Its checksum is not the log's");
    }

    private static Sums read(Location file, int blockBytes) throws IOException {
        CRC32 whole = new CRC32();
        BlockChecksums.Recorder blocks = new BlockChecksums.Recorder(blockBytes);
        try (InputStream in = new CheckedInputStream(file.open(), whole)) {
            long bytes = IOUtils.copyLarge(in, blocks, new byte[BLOCK_BYTES]);
            return new Sums(bytes, whole.getValue(), blocks.finish());
        }
    }

    /** The tasks that share a file wait for one of them to read it. */
    private static final class Derived {
        private final WholeFile expected;
        private @Nullable BlockChecksums blocks;

        Derived(WholeFile expected) {
            this.expected = expected;
        }

        synchronized BlockChecksums blocks() throws IOException {
            if (blocks == null) {
                Sums found = read(expected.file(), BLOCK_BYTES);
                Optional<String> fault = mismatch(found, expected.bytes(), found.whole() == expected.checksum());
                if (fault.isPresent()) {
                    throw ErrorCode.DAMAGED_PART.error("Part " + expected.file() + " is damaged. " + fault.get());
                }
                blocks = found.blocks();
            }
            return blocks;
        }
    }
}

package dev.kiln.bridge.parts;

import dev.kiln.bridge.cache.StoredPart;
import dev.kiln.bridge.cache.StoredPartCheck;
import dev.kiln.bridge.scan.ParquetChecksums;
import dev.kiln.engine.FileTrees;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.BlockChecksums;
import dev.kiln.table.log.Part;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.apache.commons.io.IOUtils;

/** Tells whether a stored part still has the bytes that were written, with no Spark job and no room on any disk. */
public final class PartBytes {
    /** Nothing reads a block of a MergeTree part alone, so one is enough for most. */
    private static final int BLOCK_BYTES = 1 << 30;

    private static final int BUFFER_BYTES = 64 << 10;

    private PartBytes() {}

    /**
     * What is wrong with a part of a table's own, if anything. Reads every byte. A local MergeTree part that has no
     * {@link Part#blocks} is left to the engine, which does need its scratch directory.
     */
    public static Optional<String> fault(Location root, TableDefinition definition, Part part) {
        if (definition.format().isParquet()) {
            return ParquetChecksums.fault(root, part);
        }
        List<StoredPart> stored = StoredPart.of(root, List.of(part));
        if (stored.get(0).isPacked()) {
            return StoredPartCheck.faultInObjects(stored.get(0));
        }
        if (part.blocks() == null) {
            return StoredPartCheck.faults(definition.shape(), stored).values().stream()
                    .findFirst();
        }
        try {
            return checksumsOf(part.locatedIn(root).local()).equals(part.blocks())
                    ? Optional.empty()
                    : Optional.of("Its checksum is not the log's");
        } catch (NoSuchFileException e) {
            return Optional.of("It is missing");
        } catch (IOException | UncheckedIOException e) {
            return Optional.of("It cannot be read: " + e);
        }
    }

    /** Passes over hidden files, as a mount does. */
    static BlockChecksums checksumsOf(Path directory) throws IOException {
        BlockChecksums.Recorder recorder = new BlockChecksums.Recorder(BLOCK_BYTES);
        byte[] buffer = new byte[BUFFER_BYTES];
        for (Path file : FileTrees.list(directory).stream().sorted().toList()) {
            if (!file.getFileName().toString().startsWith(".")) {
                try (InputStream in = Files.newInputStream(file)) {
                    IOUtils.copyLarge(in, recorder, buffer);
                }
            }
        }
        return recorder.finish();
    }
}

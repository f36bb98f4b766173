package dev.kiln.bridge.cache;

import dev.kiln.engine.part.PartFiles;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Part;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a task needs to know of a part in order to mount it. */
public record StoredPart(
        Location directory,
        long rows,
        long bytes,
        long textChecksum,
        boolean distinctKeys,
        @Nullable StoredMask mask) implements Serializable {

    /** {@code rows} are the stored ones. */
    public StoredPart(Location directory, long rows, long bytes, long textChecksum, boolean distinctKeys) {
        this(directory, rows, bytes, textChecksum, distinctKeys, null);
    }

    public static List<StoredPart> of(Location root, List<Part> parts) {
        return parts.stream()
                .map(part -> new StoredPart(
                        part.locatedIn(root),
                        part.storedRows(),
                        part.bytes(),
                        part.textChecksum(),
                        part.distinctKeys(),
                        StoredMask.of(root, part)))
                .toList();
    }

    public boolean isPacked() {
        return !directory.isLocal();
    }

    PartFiles filesIn(Path local) {
        return new PartFiles(local, directory.toString(), rows, bytes, textChecksum, distinctKeys);
    }
}

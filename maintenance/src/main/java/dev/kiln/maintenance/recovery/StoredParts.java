package dev.kiln.maintenance.recovery;

import dev.kiln.table.files.Location;
import dev.kiln.table.log.Commit;
import dev.kiln.table.log.LogEntry;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.RetainedLog;
import dev.kiln.table.store.TableFiles;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** How many bytes each part in a table's directory has, as they were listed. */
final class StoredParts {
    private final Map<String, Long> bytesByPath;
    private final Set<String> masks;

    /** The highest version that a vacuum has set out to make the oldest, as far as the files say. */
    private final long marked;

    private StoredParts(Location root, TableFiles files) {
        this.masks =
                files.masks().stream().map(file -> root.pathTo(file.location())).collect(Collectors.toSet());
        this.bytesByPath = files.parts().stream()
                .collect(Collectors.toMap(TableFiles.ListedPart::path, TableFiles.ListedPart::bytes));
        this.marked =
                files.vacuumMarks().stream().mapToLong(LogEntry::version).max().orElse(0);
    }

    static StoredParts in(Location table) {
        return new StoredParts(table, TableFiles.list(table));
    }

    List<Part> missingFrom(RetainedLog log) {
        return log.ownParts().stream()
                .map(RetainedLog.OwnPart::part)
                .filter(part ->
                        !has(part) || !part.maskFile().map(masks::contains).orElse(true))
                .toList();
    }

    /**
     * The oldest version that a vacuum has left. It deletes all that the versions before one had to themselves, so a
     * part that is missing among others that are not is damage, and can still be put back. Only up to its mark may a
     * vacuum have been cut short.
     */
    long oldestAfterVacuum(RetainedLog log) {
        Set<String> missing = new HashSet<>(Part.paths(log.ownParts().stream()
                .map(RetainedLog.OwnPart::part)
                .filter(part -> !has(part))
                .toList()));
        log.masksFrom(log.oldest().version()).stream()
                .flatMap(mask -> mask.file().stream())
                .filter(file -> !masks.contains(file))
                .forEach(missing::add);
        Map<String, Long> lastAdded = new HashMap<>();
        log.commits()
                .forEach(commit -> commit.added()
                        .forEach(part -> Stream.concat(Stream.of(part.path()), part.maskFile().stream())
                                .forEach(path ->
                                        lastAdded.put(path, commit.summary().version()))));
        long oldest = log.oldest().version();
        for (Commit commit : log.commits()) {
            long version = commit.summary().version();
            List<String> replaced = Stream.concat(
                            commit.removedPaths().stream(),
                            commit.removedMasks().values().stream().flatMap(mask -> mask.file().stream()))
                    .filter(path -> lastAdded.getOrDefault(path, -1L) < version)
                    .toList();
            if (version > marked && !missing.containsAll(replaced)) {
                break;
            }
            oldest = replaced.stream().anyMatch(missing::contains) ? version : oldest;
        }
        return oldest;
    }

    private boolean has(Part part) {
        return bytesByPath.getOrDefault(part.path(), 0L) >= part.bytes();
    }
}

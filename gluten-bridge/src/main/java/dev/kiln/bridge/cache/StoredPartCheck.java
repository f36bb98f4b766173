package dev.kiln.bridge.cache;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.part.PartCheck;
import dev.kiln.engine.part.PartFiles;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.table.runtime.TaskEngine;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.commons.io.FileUtils;

/** Verifies every stored byte of parts. Packed ones are fetched anew, one at a time, as a cached copy proves nothing. */
public final class StoredPartCheck {
    private StoredPartCheck() {}

    /** What is wrong with each part that fails, in their order. */
    public static Map<StoredPart, String> faults(TableShape shape, List<StoredPart> parts) {
        List<PartFiles> local = parts.stream()
                .filter(part -> !part.isPacked())
                .map(part -> part.filesIn(part.directory().local()))
                .toList();
        Map<PartFiles, String> found = local.isEmpty() ? Map.of() : check(shape, local);
        Map<StoredPart, String> faults = new LinkedHashMap<>();
        for (StoredPart part : parts) {
            Optional<String> fault = part.isPacked()
                    ? faultOfPacked(shape, part)
                    : Optional.ofNullable(
                            found.get(part.filesIn(part.directory().local())));
            fault.ifPresent(cause -> faults.put(part, cause));
        }
        return faults;
    }

    /** Compares a packed part's files with their checksums as they stream by, without the engine. */
    public static Optional<String> faultInObjects(StoredPart part) {
        return damageOr(() -> {
            PackedPart packed = PackedPart.open(part, Cancellation.NEVER);
            packed.fetch(packed.files(), file -> OutputStream.nullOutputStream(), Cancellation.NEVER);
            return Optional.empty();
        });
    }

    private static Optional<String> faultOfPacked(TableShape shape, StoredPart part) {
        Path directory = TaskEngine.engine().directory().resolve("kiln-check-" + UUID.randomUUID());
        try {
            return damageOr(() -> {
                new PartCopy(directory, bytes -> {}).fill(part, ColumnChoice.ALL, TaskEngine.cancellation());
                return check(shape, List.of(part.filesIn(directory))).values().stream()
                        .findFirst();
            });
        } finally {
            FileUtils.deleteQuietly(directory.toFile());
        }
    }

    private static Optional<String> damageOr(Supplier<Optional<String>> search) {
        try {
            return search.get();
        } catch (KilnException e) {
            if (e.kind() != ErrorKind.DAMAGED) {
                throw e;
            }
            return Optional.of(e.getMessage());
        }
    }

    private static Map<PartFiles, String> check(TableShape shape, List<PartFiles> files) {
        return PartCheck.faults(TaskEngine.engine(), shape, files, TaskEngine.cancellation());
    }
}

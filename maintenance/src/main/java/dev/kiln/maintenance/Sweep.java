package dev.kiln.maintenance;

import dev.kiln.error.ErrorCode;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.LogEntry;
import dev.kiln.table.store.TableFiles;
import dev.kiln.table.store.TableFiles.ListedPart;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Deletes files of one table and counts them, or in a dry run only counts. What is already gone is no failure. */
final class Sweep {
    private final boolean dryRun;
    private long parts;
    private long logFiles;
    private long bytes;
    private long failures;
    private @Nullable IOException firstFailure;

    Sweep(boolean dryRun) {
        this.dryRun = dryRun;
    }

    /** Kiln puts only plain files in a part, so anything else stays, and the directory with it. */
    void deletePart(ListedPart part) {
        List<Location.Entry> files = part.files();
        long deleted = files.stream().filter(this::deleteFile).count();
        if (part.entry().isDirectory()) {
            deleteIfEmpty(part.entry().location());
        }
        if (deleted > 0 && deleted == files.size()) {
            parts++;
        }
    }

    void deleteLogFile(LogEntry entry) {
        deleteLogFile(entry.file());
    }

    void deleteLogFile(Location.Entry file) {
        if (deleteFile(file)) {
            logFiles++;
        }
    }

    void deleteUncounted(LogEntry entry) {
        delete(entry.file().location());
    }

    void deleteUncounted(Location file) {
        delete(file);
    }

    void deleteIfEmpty(Location directory) {
        try {
            if (directory.find().filter(Location.Entry::isDirectory).isPresent()
                    && directory.list().isEmpty()) {
                delete(directory);
            }
        } catch (IOException e) {
            note(e);
        }
    }

    /** For a directory that holds only files of Kiln's. */
    void deleteWithFiles(Location directory) {
        if (!directory.isLocal() || !Files.isSymbolicLink(directory.local())) {
            TableFiles.entries(directory).stream()
                    .filter(Location.Entry::isFile)
                    .forEach(this::deleteFile);
            deleteIfEmpty(directory);
        }
    }

    long parts() {
        return parts;
    }

    long logFiles() {
        return logFiles;
    }

    long bytes() {
        return bytes;
    }

    void requireNoFailure() {
        if (firstFailure != null) {
            throw ErrorCode.STORAGE_FAILED.error(
                    failures + " of its files could not be deleted, the first with " + firstFailure
                            + ". Check their permissions, and vacuum again.",
                    firstFailure);
        }
    }

    static void requireNotCancelled() {
        if (Thread.currentThread().isInterrupted()) {
            throw ErrorCode.CANCELLED.error("The vacuum was cancelled. The next one deletes what it left.");
        }
    }

    private boolean deleteFile(Location.Entry file) {
        boolean deleted = delete(file.location());
        bytes += deleted ? file.size() : 0;
        return deleted;
    }

    private boolean delete(Location path) {
        requireNotCancelled();
        try {
            return dryRun || path.delete();
        } catch (IOException e) {
            note(e);
            return false;
        }
    }

    private void note(IOException failure) {
        failures++;
        firstFailure = Objects.requireNonNullElse(firstFailure, failure);
    }
}

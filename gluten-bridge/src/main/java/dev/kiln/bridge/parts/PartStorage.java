package dev.kiln.bridge.parts;

import dev.kiln.bridge.cache.PackedPart;
import dev.kiln.engine.FileTrees;
import dev.kiln.engine.part.BuiltPart;
import dev.kiln.engine.part.PartFiles;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.retry.Retry;
import dev.kiln.table.files.Location;
import dev.kiln.table.files.Uploads;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/** Puts built parts in a table's directory, durably. */
final class PartStorage {
    private static final Executor THREADS = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work, "kiln-store-parts");
        thread.setDaemon(true);
        return thread;
    });

    private static final int MAX_CREATIONS = 100;

    /** A file system serves the syncs that wait together with one write to its journal. */
    private static final int SYNCS_AT_ONCE = 16;

    private PartStorage() {}

    /** Works in the background, because it mostly waits for the disk. Gives each part's files by its name in the engine, once the directories up to {@code top} have them. */
    static CompletableFuture<Map<String, WrittenPart>> store(Map<BuiltPart, Location> directories, Location top) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return storeAll(directories, top);
                    } catch (IOException e) {
                        throw failure(e);
                    }
                },
                THREADS);
    }

    private static Map<String, WrittenPart> storeAll(Map<BuiltPart, Location> directories, Location top)
            throws IOException {
        Map<String, WrittenPart> stored = new HashMap<>();
        List<Location> linked = new ArrayList<>();
        for (Map.Entry<BuiltPart, Location> entry : directories.entrySet()) {
            BuiltPart part = entry.getKey();
            Location directory = entry.getValue();
            long bytes = top.isLocal() ? link(part, directory, linked) : PackedPart.pack(part.directory(), directory);
            stored.put(
                    part.name(),
                    new WrittenPart(
                            directory,
                            bytes,
                            PartFiles.textChecksumOf(part.directory()),
                            top.isLocal() ? PartBytes.checksumsOf(part.directory()) : null));
        }
        syncAll(linked);
        syncUpTo(top, directories.values());
        return stored;
    }

    static KilnException failure(IOException cause) {
        return ErrorCode.STORAGE_FAILED.error(
                "Storing a part failed: " + cause + ". Check that the warehouse is writable and has room.", cause);
    }

    /** Writes a part that is a single file. It is durable after {@link #syncUpTo}. */
    static void write(Location file, Uploads.Contents contents) throws IOException {
        if (!file.isLocal()) {
            Uploads.write(file, contents);
            return;
        }
        despiteVacuum(
                () -> Files.write(Files.createDirectories(file.parent().local()).resolve(file.name()), new byte[0]));
        try (OutputStream out = Files.newOutputStream(file.local())) {
            contents.writeTo(out);
        }
    }

    static void syncUpTo(Location top, Collection<Location> directories) throws IOException {
        Set<Location> changed = new HashSet<>();
        for (Location directory : directories) {
            Stream.iterate(directory, above -> !above.equals(top), Location::parent)
                    .forEach(changed::add);
            changed.add(top);
        }
        syncAll(changed);
    }

    /** Only a local disk needs it. Waits for every sync, even after a failure, or clean-up would race with them. */
    private static void syncAll(Collection<Location> places) throws IOException {
        List<Location> local = places.stream().filter(Location::isLocal).toList();
        Queue<Location> waiting = new ConcurrentLinkedQueue<>(local);
        Runnable drain = () -> {
            try {
                for (Location next = waiting.poll(); next != null; next = waiting.poll()) {
                    next.sync();
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
        try {
            CompletableFuture.allOf(Stream.generate(() -> CompletableFuture.runAsync(drain, THREADS))
                            .limit(Math.min(local.size(), SYNCS_AT_ONCE))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof UncheckedIOException failure) {
                throw failure.getCause();
            }
            throw e;
        }
    }

    /** A vacuum may remove a partition's directory for as long as it is empty. */
    private static void despiteVacuum(Retry.Attempt<Path, IOException> creation) throws IOException {
        Retry.times(MAX_CREATIONS)
                .despite(e -> e instanceof NoSuchFileException || e instanceof FileAlreadyExistsException, creation);
    }

    /** Returns the size of the part, and adds its files, which have yet to be synced, to a list. */
    private static long link(BuiltPart part, Location place, List<Location> linked) throws IOException {
        Path directory = place.local();
        despiteVacuum(() -> Files.createDirectories(directory));
        long bytes = 0;
        for (Path file : FileTrees.list(part.directory())) {
            Path copy = directory.resolve(file.getFileName());
            try {
                Files.createLink(copy, file);
            } catch (FileSystemException | UnsupportedOperationException otherFileSystem) {
                Files.copy(file, copy);
            }
            linked.add(Location.of(copy));
            bytes += Files.size(copy);
        }
        return bytes;
    }
}

package dev.kiln.table.files;

import dev.kiln.engine.FileTrees;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.jspecify.annotations.Nullable;

/** A place on a disk that every process has at the same absolute path. Two are equal if their paths are. */
record LocalLocation(String path, @Nullable HadoopSettings remote) implements Location {
    private static final Configuration NO_CHECKSUM_FILES = withoutChecksumFiles();

    @Override
    public Location resolve(String relative) {
        return new LocalLocation(path.endsWith("/") ? path + relative : path + "/" + relative, remote);
    }

    @Override
    public Location parent() {
        return Location.of(local().resolve(".."));
    }

    @Override
    public Location reaching(Supplier<Configuration> hadoop) {
        return remote == null ? new LocalLocation(path, new HadoopSettings(hadoop.get())) : this;
    }

    @Override
    public Location elsewhere(String text) {
        return Location.parse(text, () -> remote == null ? new Configuration() : remote.configuration());
    }

    @Override
    public Path local() {
        return Path.of(path);
    }

    @Override
    public String qualified() {
        return "file:" + path;
    }

    @Override
    public Configuration configuration() {
        return NO_CHECKSUM_FILES;
    }

    @Override
    public byte[] read() throws IOException {
        return Files.readAllBytes(local());
    }

    @Override
    public InputStream open() throws IOException {
        return Files.newInputStream(local());
    }

    @Override
    public void put(Uploads.Contents contents) throws IOException {
        Path draft = draft();
        try {
            try (OutputStream out = Files.newOutputStream(draft)) {
                contents.writeTo(out);
            }
            FileTrees.sync(draft);
            Files.move(draft, local(), StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
        parent().sync();
    }

    @Override
    public boolean putIfAbsent(byte[] bytes) throws IOException {
        Path draft = draft();
        boolean made = true;
        try {
            FileTrees.sync(Files.write(draft, bytes));
            // Unlike a rename, a link fails if another process got there first.
            Files.createLink(local(), draft);
        } catch (FileAlreadyExistsException e) {
            made = false;
        } finally {
            Files.deleteIfExists(draft);
        }
        // Also for another's file, since the caller goes on to rely on it.
        parent().sync();
        return made;
    }

    @Override
    public void sync() throws IOException {
        FileTrees.sync(local());
    }

    @Override
    public Optional<Entry> find() throws IOException {
        try {
            BasicFileAttributes found =
                    Files.readAttributes(local(), BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            return Optional.of(new Entry(
                    this,
                    found.isRegularFile(),
                    found.isDirectory(),
                    found.size(),
                    found.lastModifiedTime().toInstant()));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    @Override
    public List<Entry> list() throws IOException {
        try {
            List<Entry> entries = new ArrayList<>();
            for (Path entry : FileTrees.list(local())) {
                new LocalLocation(entry.toString(), remote).find().ifPresent(entries::add);
            }
            return entries;
        } catch (NoSuchFileException e) {
            return List.of();
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    @Override
    public List<Entry> listFiles() throws IOException {
        List<Entry> files = new ArrayList<>();
        for (Entry entry : list()) {
            if (entry.isFile()) {
                files.add(entry);
            } else if (entry.isDirectory()) {
                files.addAll(entry.location().listFiles());
            }
        }
        return files;
    }

    @Override
    public boolean delete() throws IOException {
        try {
            return Files.deleteIfExists(local());
        } catch (DirectoryNotEmptyException e) {
            return false;
        }
    }

    @Override
    public void deleteTree() throws IOException {
        FileTrees.delete(local());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LocalLocation that && path.equals(that.path);
    }

    @Override
    public int hashCode() {
        return path.hashCode();
    }

    @Override
    public String toString() {
        return path;
    }

    private Path draft() throws IOException {
        return Files.createDirectories(parent().local()).resolve("." + UUID.randomUUID() + ".tmp");
    }

    private static Configuration withoutChecksumFiles() {
        Configuration configuration = new Configuration();
        configuration.set("fs.file.impl", RawLocalFileSystem.class.getName());
        configuration.setBoolean("fs.file.impl.disable.cache", true);
        return configuration;
    }
}

package dev.kiln.table.files;

import dev.kiln.error.ErrorCode;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.net.URI;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;

/**
 * A file or directory, with what a task needs to reach it. It offers only what an object store does well, and so no
 * rename. {@code toString} gives a plain path if it is local, and otherwise a URL.
 */
public sealed interface Location extends Serializable permits LocalLocation, HadoopLocation {
    /** A file or directory as it was when listed. A symbolic link is neither. */
    record Entry(Location location, boolean isFile, boolean isDirectory, long size, Instant modifiedAt) {}

    static Location of(Path local) {
        return new LocalLocation(local.toAbsolutePath().normalize().toString(), null);
    }

    /** Text with no scheme is a local path, whatever Hadoop's default file system is. */
    static Location parse(String text, Supplier<Configuration> hadoop) {
        URI uri = new org.apache.hadoop.fs.Path(text).toUri();
        if (uri.getScheme() != null && !uri.getScheme().equalsIgnoreCase("file")) {
            return HadoopLocation.of(uri, hadoop.get());
        }
        if (uri.getAuthority() != null && !uri.getAuthority().equalsIgnoreCase("localhost")) {
            throw ErrorCode.INVALID_SETTING.error("The location " + text + " names the host " + uri.getAuthority()
                    + ". Write a local directory as /path or file:///path.");
        }
        return of(Path.of(uri.getPath()));
    }

    /** {@code relative} is one name, or several with slashes between. */
    Location resolve(String relative);

    Location parent();

    /** The same place, with settings for {@link #elsewhere} unless it has some. Places within it inherit them. */
    Location reaching(Supplier<Configuration> hadoop);

    /** Another place, as {@link #parse} reads it, under this one's settings. */
    Location elsewhere(String text);

    default String name() {
        return toString().substring(toString().lastIndexOf('/') + 1);
    }

    /** The path from this directory to something within it. */
    default String pathTo(Location inside) {
        return inside.toString().substring(resolve("_").toString().length() - 1);
    }

    default boolean isLocal() {
        return this instanceof LocalLocation;
    }

    /** Only if it {@link #isLocal}. */
    Path local();

    /** As Hadoop prints it, always with a scheme. */
    String qualified();

    default org.apache.hadoop.fs.Path hadoop() {
        return new org.apache.hadoop.fs.Path(qualified());
    }

    /** Shared, so copy it before changing it. Under it Hadoop leaves no checksum files on a local disk. */
    Configuration configuration();

    default FileSystem fileSystem() throws IOException {
        return hadoop().getFileSystem(configuration());
    }

    /** Throws if a read of this failed for want of the network or the store, and so says nothing of the file. */
    default void requireNoOutage(IOException failure) {
        if (!isLocal()
                && !(failure instanceof NoSuchFileException
                        || failure instanceof FileNotFoundException
                        || failure instanceof EOFException)) {
            throw ErrorCode.STORAGE_FAILED.error(
                    "Cannot read " + this + ": " + failure + ". Check that the warehouse can be reached.", failure);
        }
    }

    /** Throws {@link java.nio.file.NoSuchFileException} if it is missing, and only then. */
    byte[] read() throws IOException;

    /** As {@link #read}, for a file of any size. */
    InputStream open() throws IOException;

    /** Writes a file durably, whole or not at all, in the place of any earlier one, and makes its directories. */
    void put(Uploads.Contents contents) throws IOException;

    default void put(byte[] bytes) throws IOException {
        put(out -> out.write(bytes));
    }

    /**
     * As {@link #put}, but leaves whatever is there already and then returns false. On an object store, two at the same
     * moment may both write.
     */
    boolean putIfAbsent(byte[] bytes) throws IOException;

    /** Publishes a file that never changes. Returns false, having changed nothing, if it is there with other bytes. */
    default boolean putOnce(byte[] bytes) throws IOException {
        return putIfAbsent(bytes) || Arrays.equals(read(), bytes);
    }

    /** Makes a file that was written and closed, or a directory's entries, outlast a crash. */
    void sync() throws IOException;

    Optional<Entry> find() throws IOException;

    default boolean exists() throws IOException {
        return find().isPresent();
    }

    /** Empty for a directory that is not there. */
    List<Entry> list() throws IOException;

    /** The files at any depth below a directory, which need not be there. */
    List<Entry> listFiles() throws IOException;

    /** Deletes a file or an empty directory. False if it is missing or not empty. */
    boolean delete() throws IOException;

    /** Deletes it with all that it holds, if it is there. */
    void deleteTree() throws IOException;
}

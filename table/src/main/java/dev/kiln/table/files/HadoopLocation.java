package dev.kiln.table.files;

import dev.kiln.error.ErrorCode;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.NoSuchFileException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CommonPathCapabilities;
import org.apache.hadoop.fs.FileContext;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.LocatedFileStatus;
import org.apache.hadoop.fs.Options;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.PathIsNotEmptyDirectoryException;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.fs.UnsupportedFileSystemException;
import org.jspecify.annotations.Nullable;

/** A place on HDFS, S3 or another of Hadoop's file systems. Two are equal if their URLs are. */
final class HadoopLocation implements Location {
    private static final long serialVersionUID = 1;

    private final String url;
    private final HadoopSettings settings;

    private HadoopLocation(String url, HadoopSettings settings) {
        this.url = url;
        this.settings = settings;
    }

    static HadoopLocation of(URI uri, Configuration driver) {
        String scheme = uri.getScheme();
        if (hasCredentials(uri)) {
            throw ErrorCode.INVALID_SETTING.error(
                    "A location on " + scheme + " has credentials in it, which would be stored in"
                            + " every table's log. Give them as spark.hadoop settings, for S3 fs.s3a.access.key and secret.key.");
        }
        HadoopSettings settings = new HadoopSettings(driver);
        Path path = new Path(uri);
        try {
            return new HadoopLocation(
                    path.getFileSystem(settings.configuration())
                            .makeQualified(path)
                            .toString(),
                    settings);
        } catch (IOException | RuntimeException | LinkageError e) {
            if (e instanceof UnsupportedFileSystemException || e.getCause() instanceof ClassNotFoundException) {
                throw ErrorCode.UNSUPPORTED_ENVIRONMENT.error(
                        "Spark has no file system for " + path + " (" + e.getMessage()
                                + "). Add its connector to Spark."
                                + " For S3, write s3a:// and add hadoop-aws in the version of Spark's Hadoop.",
                        e);
            }
            throw ErrorCode.STORAGE_FAILED.error(
                    "Cannot reach " + path + ": " + e + ". Check its address and the spark.hadoop settings for it.", e);
        }
    }

    @Override
    public Location resolve(String relative) {
        return new HadoopLocation(url.endsWith("/") ? url + relative : url + "/" + relative, settings);
    }

    @Override
    public Location parent() {
        Path parent = hadoop().getParent();
        return parent == null ? this : new HadoopLocation(parent.toString(), settings);
    }

    @Override
    public Location reaching(Supplier<Configuration> hadoop) {
        return this;
    }

    @Override
    public Location elsewhere(String text) {
        return Location.parse(text, settings::configuration);
    }

    @Override
    public java.nio.file.Path local() {
        throw new IllegalStateException(url + " is not local");
    }

    @Override
    public String qualified() {
        return url;
    }

    @Override
    public Configuration configuration() {
        return settings.configuration();
    }

    @Override
    public byte[] read() throws IOException {
        try (InputStream bytes = open()) {
            return bytes.readAllBytes();
        }
    }

    @Override
    public InputStream open() throws IOException {
        try {
            return fileSystem().open(hadoop());
        } catch (FileNotFoundException e) {
            throw (NoSuchFileException) new NoSuchFileException(url).initCause(e);
        }
    }

    @Override
    public void put(Uploads.Contents contents) throws IOException {
        putThrough(contents, draft -> {
            if (!fileSystem().rename(draft, hadoop())) {
                FileContext.getFileContext(hadoop().toUri(), configuration())
                        .rename(draft, hadoop(), Options.Rename.OVERWRITE);
            }
            return true;
        });
    }

    @Override
    public boolean putIfAbsent(byte[] bytes) throws IOException {
        return !exists()
                && putThrough(out -> out.write(bytes), draft -> {
                    // This kind of rename replaces nothing, and does not say why it has failed.
                    boolean renamed = fileSystem().rename(draft, hadoop());
                    if (!renamed && !exists()) {
                        throw new IOException("Cannot rename " + draft + " to " + name());
                    }
                    return renamed;
                });
    }

    @Override
    public void sync() {
        // Closing a file is what makes it last.
    }

    @Override
    public Optional<Entry> find() throws IOException {
        try {
            return Optional.of(entry(this, fileSystem().getFileStatus(hadoop())));
        } catch (FileNotFoundException e) {
            return Optional.empty();
        }
    }

    @Override
    public List<Entry> list() throws IOException {
        try {
            return Arrays.stream(fileSystem().listStatus(hadoop()))
                    .map(status -> entry(resolve(status.getPath().getName()), status))
                    .toList();
        } catch (FileNotFoundException e) {
            return List.of();
        }
    }

    @Override
    public List<Entry> listFiles() throws IOException {
        List<Entry> files = new ArrayList<>();
        RemoteIterator<LocatedFileStatus> listing;
        try {
            listing = fileSystem().listFiles(hadoop(), true);
        } catch (FileNotFoundException e) {
            return files;
        }
        while (listing.hasNext()) {
            FileStatus status = listing.next();
            files.add(entry(new HadoopLocation(status.getPath().toString(), settings), status));
        }
        return files;
    }

    @Override
    public boolean delete() throws IOException {
        try {
            return fileSystem().delete(hadoop(), false);
        } catch (IOException e) {
            // Each file system has its own way to say that a directory is not empty.
            if (e instanceof PathIsNotEmptyDirectoryException
                    || (find().filter(Entry::isDirectory).isPresent() && !list().isEmpty())) {
                return false;
            }
            throw e;
        }
    }

    @Override
    public void deleteTree() throws IOException {
        fileSystem().delete(hadoop(), true);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof HadoopLocation that && url.equals(that.url);
    }

    @Override
    public int hashCode() {
        return url.hashCode();
    }

    @Override
    public String toString() {
        return url;
    }

    private interface Placement {
        boolean place(Path draft) throws IOException;
    }

    /** An object appears whole by itself. Elsewhere a draft is written, and deleted unless it has been placed. */
    private boolean putThrough(Uploads.Contents contents, Placement placement) throws IOException {
        if (fileSystem().hasPathCapability(hadoop(), CommonPathCapabilities.ABORTABLE_STREAM)) {
            Uploads.write(this, contents);
            return true;
        }
        Location draft = parent().resolve("." + UUID.randomUUID() + ".tmp");
        boolean placed = false;
        try {
            Uploads.write(draft, contents);
            placed = placement.place(draft.hadoop());
            return placed;
        } finally {
            if (!placed) {
                draft.delete();
            }
        }
    }

    /** A slash in an S3 secret ends the authority before its {@code @}. Azure has a container there, with no colon. */
    private static boolean hasCredentials(URI uri) {
        boolean s3 = uri.getScheme().regionMatches(true, 0, "s3", 0, 2);
        return String.valueOf(uri.getAuthority()).matches(s3 ? ".*[:@].*" : ".*:.*@.*");
    }

    private static Entry entry(Location location, FileStatus status) {
        return new Entry(
                location,
                status.isFile(),
                status.isDirectory(),
                status.getLen(),
                Instant.ofEpochMilli(status.getModificationTime()));
    }
}

package dev.kiln.metadata.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.zaxxer.hikari.HikariConfig;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.retry.Retry;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Pattern;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteDataSource;
import org.sqlite.SQLiteErrorCode;

/** Everything that is particular to SQLite. */
final class SqliteDialect implements Dialect {

    private static final String PREFIX = "jdbc:sqlite:";

    private static final Set<String> FIXED_SETTINGS = Set.of("journal_mode", "synchronous", "locking_mode");
    /** As Linux names them. Write-ahead logging shares memory through a file, which none of these keeps coherent. */
    private static final Pattern NETWORK_FILE_SYSTEM = Pattern.compile(
            "nfs4?|cifs|smb(3|fs)|afs|ceph|lustre|gpfs|beegfs"
                    + "|(fuse\\.)?(glusterfs|sshfs|s3fs|rclone|gcsfuse|juicefs|ceph-fuse|blobfuse2?|goofys|mountpoint-s3)");

    private static final Duration CHECKPOINT_WAIT = Duration.ofMillis(200);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(10);

    private final String file;
    private final String query;

    private SqliteDialect(String file, String query) {
        this.file = file;
        this.query = query;
    }

    /** Takes what follows the URL's subprotocol. */
    static SqliteDialect of(String url) {
        String[] parts = url.split("\\?", 2);
        SqliteDialect dialect = new SqliteDialect(parts[0], parts.length == 1 ? "" : "?" + parts[1]);
        if (parts[0].isBlank() || parts[0].startsWith(":")) {
            throw dialect.notShareable();
        }
        return dialect;
    }

    @Override
    public String location() {
        return file;
    }

    @Override
    public void configure(HikariConfig pool, Map<String, String> connectionProperties) {
        requireLocalDisk();
        Properties settings = new Properties();
        settings.putAll(connectionProperties);
        for (String fixed : FIXED_SETTINGS) {
            if (settings.containsKey(fixed) || isInUrl(fixed)) {
                throw ErrorCode.INVALID_SETTING.error("The metastore setting " + fixed
                        + " cannot be changed, because commits depend on it. Leave it out.");
            }
        }
        settings.put("synchronous", "FULL");
        if (!isInUrl("busy_timeout")) {
            settings.putIfAbsent("busy_timeout", Long.toString(LOCK_TIMEOUT.toMillis()));
        }
        SQLiteDataSource source = new SQLiteDataSource(new SQLiteConfig(settings));
        // Given a plain path to a missing file, the driver creates and deletes it to test for access, which can
        // unlink the database that another process has just opened. It does not do so for a URI.
        source.setUrl(PREFIX
                + (file.startsWith("file:") ? file : Path.of(file).toUri().toString())
                + query);
        pool.setDataSource(source);
    }

    /** Switches the file to write-ahead logging, under which readers never wait for a writer. */
    @Override
    public void prepare(SqlRunner sql) throws SQLException {
        // The switch upgrades a read lock, so SQLite fails at once instead of using the busy timeout.
        List<String> modes = Retry.within(LOCK_TIMEOUT)
                .pausing(RETRY_PAUSE, () -> "Interrupted while opening the metastore " + location() + ".")
                .despite(
                        e -> e instanceof SQLException failure
                                && failure.getErrorCode() == SQLiteErrorCode.SQLITE_BUSY.code,
                        () -> sql.list("PRAGMA journal_mode = WAL", row -> row.getString(1)));
        if (!modes.contains("wal")) {
            throw notShareable();
        }
    }

    @Override
    public void beginWrite(SqlRunner sql) throws SQLException {
        sql.execute("BEGIN IMMEDIATE");
    }

    @Override
    public boolean hasTable(SqlRunner sql, String name) throws SQLException {
        return sql.exists("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", name);
    }

    @Override
    public void compact(SqlRunner sql, List<String> tables) throws SQLException {
        sql.execute("VACUUM");
        Retry.within(LOCK_TIMEOUT)
                .pausing(RETRY_PAUSE, () -> "Interrupted while compacting the metastore " + location() + ".")
                .despite(SQLTimeoutException.class::isInstance, () -> {
                    if (!checkpoint(sql)) {
                        throw new SQLTimeoutException(
                                "a process that is reading it keeps its write-ahead log from being emptied");
                    }
                    return true;
                });
    }

    @Override
    public String wayOut(SQLException failure) {
        int code = failure.getErrorCode();
        if (code == SQLiteErrorCode.SQLITE_CORRUPT.code || code == SQLiteErrorCode.SQLITE_NOTADB.code) {
            return ". If it is the right file, it is damaged: move it aside with its -wal and -shm files, and run kiln recover.";
        }
        return code == SQLiteErrorCode.SQLITE_FULL.code || code == SQLiteErrorCode.SQLITE_IOERR.code
                ? ". Check that its disk has room. DROP TABLE and system.vacuum work on a full one."
                : "";
    }

    /** A database in a file has no clock of its own, so its file system stamps a new file. That fails on a full disk. */
    @Override
    public Optional<Instant> now(SqlRunner sql) throws SQLException {
        return sql.find(
                        "SELECT file FROM pragma_database_list WHERE name = 'main' AND file <> ''",
                        row -> row.getString(1))
                .flatMap(FileSystemClock::beside);
    }

    /** Returns whether the write-ahead log is now empty. It hardly waits for other processes. */
    boolean checkpoint(SqlRunner sql) throws SQLException {
        long patience = sql.find("PRAGMA busy_timeout", row -> row.getLong(1)).orElseThrow();
        sql.execute("PRAGMA busy_timeout = " + CHECKPOINT_WAIT.toMillis());
        try {
            return sql.find("PRAGMA wal_checkpoint(TRUNCATE)", row -> row.getInt(1) == 0)
                    .orElseThrow();
        } finally {
            sql.execute("PRAGMA busy_timeout = " + patience);
        }
    }

    Path path() {
        // SQLite takes spaces in a URI as they are, and reads a plus as a plus.
        return Path.of(
                        file.startsWith("file:")
                                ? URLDecoder.decode(
                                        file.replaceFirst("^file:(//(localhost)?(?=/))?", "")
                                                .replace("+", "%2B"),
                                        UTF_8)
                                : file)
                .toAbsolutePath();
    }

    static boolean isNetwork(String fileSystemType) {
        return NETWORK_FILE_SYSTEM.matcher(fileSystemType).matches();
    }

    private void requireLocalDisk() {
        Path path = path();
        String type;
        try {
            type = Files.getFileStore(Files.exists(path) ? path : path.resolveSibling("."))
                    .type();
        } catch (IOException e) {
            // A missing directory is for the driver to report, and a container may hide its mounts.
            return;
        }
        if (isNetwork(type)) {
            throw ErrorCode.UNSUPPORTED_ENVIRONMENT.error(
                    "The SQLite metastore " + path + " is on a network file system (" + type
                            + "), where it can lose commits. Stop what uses it, move it with any -wal file to a local disk, and"
                            + " set the catalog's metastore.url to jdbc:sqlite:<that path>.");
        }
    }

    private boolean isInUrl(String setting) {
        return Pattern.compile("[?&]\\s*" + setting + "\\s*=", Pattern.CASE_INSENSITIVE)
                .matcher(query)
                .find();
    }

    private KilnException notShareable() {
        return ErrorCode.INVALID_SETTING.error("The metastore " + PREFIX + file
                + " is not a file that connections can share. Use jdbc:sqlite:<path to a file on a local disk>.");
    }
}

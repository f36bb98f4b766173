package dev.kiln.engine;

import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.engine.sql.Sql;
import dev.kiln.error.ErrorCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The embedded ClickHouse. A process has one, which starts on first use and stops when the JVM exits. */
public final class Engine {
    /** The database that holds mounts and the tables in which parts are built. */
    public static final String DATABASE = "kiln";

    /** A system property, since that is what all class loaders share. */
    private static final String OWNER = "kiln.engine.owner";

    private static @Nullable Engine running;
    private static boolean hasDatabase;

    private final EngineSettings settings;
    private final ScratchDirectory scratch;
    private final ConnectionPool pool;
    private final BlockCache cache;

    private Engine(EngineSettings settings) throws IOException {
        this.settings = settings;
        cache = new BlockCache(this, settings.cacheBytes());
        scratch = ScratchDirectory.createIn(settings.scratchRoot().toAbsolutePath());
        try {
            LibChdb library = LibChdb.load(settings.library(), scratch.path());
            Path configuration =
                    Files.writeString(scratch.path().resolve("engine.xml"), settings.serverConfiguration());
            // On a terminal, the engine would log the normal end of every streamed insert as fatal.
            List<String> arguments =
                    List.of("kiln", "--log-level=none", "--path=" + dataDirectory(), "--config-file=" + configuration);
            pool = new ConnectionPool(library, arguments, settings.sessionSettings(), settings.favoursShort());
        } catch (IOException | RuntimeException e) {
            scratch.delete();
            throw e;
        }
    }

    /** Returns the engine, starting it with these settings if it is not running. */
    public static synchronized Engine start(Supplier<EngineSettings> settings) {
        if (running == null) {
            running = boot(settings.get());
        }
        // An engine cannot start twice, so after a failure, as on a full disk, only this is tried again.
        if (!hasDatabase) {
            running.executeToEnd("CREATE DATABASE IF NOT EXISTS " + DATABASE + " ENGINE = Atomic");
            hasDatabase = true;
        }
        return running;
    }

    private static Engine boot(EngineSettings settings) {
        if (System.getProperty(OWNER) != null) {
            throw ErrorCode.UNSUPPORTED_ENVIRONMENT.error(
                    "Another copy of Kiln, in another class loader, already runs the engine in this"
                            + " process, and there can be only one. Put Kiln's jars on spark.driver.extraClassPath and"
                            + " spark.executor.extraClassPath, so that all sessions share one copy.");
        }
        // The engine starts once for everyone, so the cancellation of whoever came first must not break it.
        boolean interrupted = Thread.interrupted();
        try {
            Engine engine = new Engine(settings);
            Runtime.getRuntime().addShutdownHook(new Thread(engine::stop, "kiln-engine-stop"));
            System.setProperty(OWNER, String.valueOf(Engine.class.getClassLoader()));
            return engine;
        } catch (IOException e) {
            throw ErrorCode.STORAGE_FAILED.error(
                    "Cannot make the engine's scratch directory in " + settings.scratchRoot() + ": " + e
                            + ". Point spark.local.dir at a writable directory with room.",
                    e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    public EngineSettings settings() {
        return settings;
    }

    /** A directory of this process's own, which goes when it ends. */
    public Path directory() {
        return scratch.path();
    }

    /** Runs a statement with a small result, and returns it as tab-separated lines. */
    public String execute(String sql, Cancellation cancellation) {
        return borrowing(connection -> connection.call(() -> connection.text(sql), cancellation));
    }

    /** Runs a long statement, and tells the watcher now and then how far it has read. */
    public void execute(String sql, Cancellation cancellation, Consumer<ReadProgress> watcher) {
        borrowing(connection -> connection.call(() -> connection.text(sql), cancellation, watcher));
    }

    /** Runs a short statement, such as clean-up, that must happen even in a cancelled task. */
    public String executeToEnd(String sql) {
        return borrowing(connection -> connection.callToEnd(() -> connection.text(sql)));
    }

    public ResultStream stream(Query query, int threads, Cancellation cancellation) {
        return read(query, Resources.of(threads), false, false, cancellation);
    }

    /** As {@link #stream}, for a query whose result is likely to be small. */
    public ResultStream fetch(Query query, int threads, Cancellation cancellation) {
        return read(query, Resources.of(threads), true, false, cancellation);
    }

    /** @param cached whether it goes through the cache of blocks, for parts that later queries may read again */
    public ResultStream read(
            Query query, Resources resources, boolean fewRows, boolean cached, Cancellation cancellation) {
        return new ResultStream(
                pool,
                query,
                sqlOf(query, resources, cached),
                fewRows,
                query.maySpill() ? new WriteWatch(this) : null,
                cancellation);
    }

    /** Runs a query for the engine's own account of the rows and the time of each of its steps. */
    public String profile(Query query, Resources resources, boolean cached, Cancellation cancellation) {
        return execute("EXPLAIN ANALYZE " + sqlOf(query, resources, cached), cancellation);
    }

    public InsertStream insertInto(Relation.EngineTable table, Cancellation cancellation) {
        return new InsertStream(pool, "INSERT INTO " + Sql.of(table), cancellation);
    }

    /** Where the engine keeps the table with this id. */
    public Path tableDirectory(UUID id) {
        return dataDirectory()
                .resolve("store")
                .resolve(id.toString().substring(0, 3))
                .resolve(id.toString());
    }

    /** Makes a directory that goes with the process, if its user does not remove it sooner. */
    public Path newTemporaryDirectory() throws IOException {
        return Files.createTempDirectory(scratch.path(), "files");
    }

    private String sqlOf(Query query, Resources resources, boolean cached) {
        return Sql.withSettings(query, resources.threads())
                + (cached && settings.cacheBytes() > 0
                        ? cache.settingsFor(query, resources)
                        : settings.spillSettings(query, resources, 0));
    }

    private Path dataDirectory() {
        return scratch.path().resolve("data");
    }

    private <T> T borrowing(Function<Connection, T> work) {
        Connection connection = pool.borrow();
        try {
            return work.apply(connection);
        } finally {
            pool.giveBack(connection);
        }
    }

    private void stop() {
        try {
            // Killing a statement does not end its merge.
            executeToEnd("SYSTEM STOP MERGES");
        } finally {
            pool.close();
            scratch.delete();
        }
    }
}

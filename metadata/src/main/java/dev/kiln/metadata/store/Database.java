package dev.kiln.metadata.store;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.retry.Retry;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/** The connection pool and its transactions. Every failure of the database leaves here as {@code FAILED}. */
final class Database implements AutoCloseable {
    private static final int POOL_SIZE = 8;

    private final Dialect dialect;
    private final HikariDataSource pool;
    private final MetastoreClock clock = new MetastoreClock(Clock.systemUTC());
    /** This process's writers queue here, in order and without holding connections that readers need. */
    private final ReentrantLock writeTurn = new ReentrantLock(true);

    private Database(Dialect dialect, HikariDataSource pool) {
        this.dialect = dialect;
        this.pool = pool;
    }

    /** Connects, and brings the schema up to date. */
    static Database open(String url, Map<String, String> connectionProperties) {
        Dialect dialect = Dialect.of(url);
        Database database = new Database(dialect, connect(dialect, connectionProperties));
        try {
            database.migrate();
            return database;
        } catch (RuntimeException e) {
            database.close();
            throw e;
        }
    }

    /** Each use of the database keeps it in step. */
    MetastoreClock clock() {
        return clock;
    }

    /** Takes no lock. Each statement sees everything committed before it began. */
    <T> T read(Work<T> work) {
        return withConnection(connection -> {
            try {
                return work.run(new SqlRunner(connection));
            } catch (SQLException e) {
                throw new NothingDone(e);
            }
        });
    }

    /** Runs alone among all writers of all processes. If {@code work} throws, nothing is changed. */
    <T> T write(Work<T> work) {
        return exclusively(sql -> {
            // A newer release may have migrated the metastore since this process opened it.
            Migrations.requireKnown(Migrations.storedVersion(sql), dialect);
            return work.run(sql);
        });
    }

    /** A {@link #write} with no result. */
    void change(Change change) {
        write(sql -> {
            change.apply(sql);
            return true;
        });
    }

    void flush() {
        if (dialect instanceof SqliteDialect sqlite) {
            read(sqlite::checkpoint);
        }
    }

    void compact(List<String> tables) {
        read(sql -> {
            dialect.compact(sql, tables);
            return true;
        });
    }

    @Override
    public void close() {
        pool.close();
    }

    private static HikariDataSource connect(Dialect dialect, Map<String, String> connectionProperties) {
        try {
            HikariConfig config = new HikariConfig();
            config.setPoolName("kiln-metastore");
            dialect.configure(config, connectionProperties);
            config.setMinimumIdle(1);
            config.setMaximumPoolSize(POOL_SIZE);
            return new HikariDataSource(config);
        } catch (KilnException e) {
            throw e;
        } catch (RuntimeException e) {
            String wayOut = e.getCause() instanceof SQLException failure ? dialect.wayOut(failure) : "";
            String advice = dialect instanceof SqliteDialect
                    ? ". Check the URL, and that its directory exists and is writable."
                    : ". Check the URL, and that the database exists and takes this user and password.";
            throw ErrorCode.METASTORE_FAILED.error(
                    "Cannot open the metastore " + dialect.location() + ": " + e.getMessage()
                            + (wayOut.isEmpty() ? advice : wayOut),
                    e);
        }
    }

    private void migrate() {
        boolean current = read(sql -> {
            dialect.prepare(sql);
            return Migrations.isCurrent(sql, dialect);
        });
        if (!current) {
            exclusively(sql -> Migrations.apply(sql, dialect));
        }
    }

    private <T> T exclusively(Work<T> work) {
        awaitWriteTurn();
        try {
            return withConnection(connection -> inTransaction(connection, work));
        } finally {
            writeTurn.unlock();
        }
    }

    private void awaitWriteTurn() {
        if (writeTurn.isHeldByCurrentThread()) {
            throw new IllegalStateException("A metastore transaction cannot start another");
        }
        // A thread that was cancelled earlier must still be able to clean up after itself.
        boolean interrupted = Thread.interrupted();
        try {
            if (!writeTurn.tryLock(Dialect.LOCK_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
                throw ErrorCode.METASTORE_FAILED.error("The metastore " + dialect.location() + " stayed locked for "
                        + Dialect.LOCK_TIMEOUT.toSeconds()
                        + " seconds. Look for a stalled process that uses it.");
            }
        } catch (InterruptedException e) {
            interrupted = true;
            throw ErrorCode.CANCELLED.error(
                    "Interrupted while waiting for the metastore " + dialect.location() + ". Nothing was changed.", e);
        } finally {
            restoreInterrupt(interrupted);
        }
    }

    private <T> T inTransaction(Connection connection, Work<T> work) throws SQLException {
        SqlRunner sql = new SqlRunner(connection);
        try {
            dialect.beginWrite(sql);
        } catch (SQLException e) {
            // It may have begun a transaction, or been granted the lock too late.
            pool.evictConnection(connection);
            throw new NothingDone(e);
        }
        try {
            T result = work.run(sql);
            sql.execute("COMMIT");
            return result;
        } catch (SQLException | RuntimeException | Error failure) {
            try {
                sql.execute("ROLLBACK");
            } catch (SQLException rollbackFailure) {
                // The transaction may still be open, so nobody else may be handed this connection.
                pool.evictConnection(connection);
                failure.addSuppressed(rollbackFailure);
            }
            throw failure;
        } finally {
            endWrite(connection);
        }
    }

    /** The outcome is known by now, and closing the connection frees its lock too. */
    private void endWrite(Connection connection) {
        try {
            dialect.endWrite(new SqlRunner(connection));
        } catch (SQLException e) {
            pool.evictConnection(connection);
        }
    }

    private <T> T withConnection(ConnectionWork<T> work) {
        boolean interrupted = Thread.interrupted();
        try {
            return onLiveConnection(work);
        } catch (SQLException e) {
            throw ErrorCode.METASTORE_FAILED.error(
                    "The metastore " + dialect.location() + " failed: " + e.getMessage() + dialect.wayOut(e), e);
        } finally {
            restoreInterrupt(interrupted);
        }
    }

    /** After the server has restarted, every connection in the pool is dead, and shows it only when it is used. */
    private <T> T onLiveConnection(ConnectionWork<T> work) throws SQLException {
        return Retry.times(POOL_SIZE + 1)
                .despite(e -> e instanceof NothingDone failure && failure.isLostConnection(), () -> {
                    try (Connection connection = pool.getConnection()) {
                        compareClocks(connection);
                        return work.run(connection);
                    }
                });
    }

    private void compareClocks(Connection connection) throws NothingDone {
        try {
            clock.compareWith(() -> dialect.now(new SqlRunner(connection)));
        } catch (SQLException e) {
            throw new NothingDone(e);
        }
    }

    private static void restoreInterrupt(boolean interrupted) {
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** A failure of work that has certainly changed nothing. */
    private static final class NothingDone extends SQLException {
        private static final long serialVersionUID = 1L;

        NothingDone(SQLException cause) {
            super(cause.getMessage(), cause.getSQLState(), cause.getErrorCode(), cause);
        }

        /** The class 08 is for connections, and 57P0 for those that PostgreSQL ends itself. */
        boolean isLostConnection() {
            return String.valueOf(getSQLState()).matches("(08|57P0).*");
        }
    }

    @FunctionalInterface
    interface Work<T> {
        T run(SqlRunner sql) throws SQLException;
    }

    @FunctionalInterface
    interface Change {
        void apply(SqlRunner sql) throws SQLException;
    }

    @FunctionalInterface
    private interface ConnectionWork<T> {
        T run(Connection connection) throws SQLException;
    }
}

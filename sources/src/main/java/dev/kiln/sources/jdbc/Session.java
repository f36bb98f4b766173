package dev.kiln.sources.jdbc;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.sources.jdbc.JdbcOptions.Access;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.function.FailableFunction;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection to a source, for one thread, in a transaction that is committed only on request. Every wait for the database ends
 * at the source's timeout, or when the job or task is cancelled.
 */
public final class Session implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Session.class);

    private final Access access;
    private final Connection connection;
    private final Watchdog watchdog;
    private volatile SourceDialect dialect = SourceDialect.OTHER;
    private volatile @Nullable Statement latest;
    private boolean streaming;

    private Session(Access access, Connection connection) {
        this.access = access;
        this.connection = connection;
        this.watchdog = new Watchdog(access.timeout(), this::cancel, this::abort);
    }

    public static Session open(Access access) throws SQLException {
        Session session = new Session(access, Watchdog.connect(access.endpoint(), access.timeout()));
        try {
            session.dialect = session.call(SourceDialect::of);
            session.begin();
            return session;
        } catch (SQLException | RuntimeException e) {
            session.close();
            throw e;
        }
    }

    /** A connection to PostgreSQL that takes the commands of logical replication, and is in no transaction. */
    public static Session openForReplication(Access access) throws SQLException {
        Session session = new Session(access, Watchdog.connect(access.endpoint().forReplication(), access.timeout()));
        try {
            session.dialect = SourceDialect.POSTGRESQL;
            session.execute("SET lock_timeout = " + access.lockTimeout().toMillis()
                    + "; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET application_name = '"
                    + SourceDialect.APPLICATION + "'");
            return session;
        } catch (SQLException | RuntimeException e) {
            session.close();
            throw e;
        }
    }

    /** Does some work in a session of its own. */
    public static <T> T with(Access access, String table, FailableFunction<Session, T, SQLException> work) {
        try (Session session = open(access)) {
            return work.apply(session);
        } catch (SQLException e) {
            throw failure(table, e);
        }
    }

    public static KilnException failure(String table, SQLException cause) {
        String heading = "Cannot read the source " + table + ": ";
        if (SourceDialect.isLockTimeout(cause)) {
            return ErrorCode.SOURCE_BUSY.error(
                    heading + "another session has it locked. Nothing was loaded. Load again when the lock is free, or"
                            + " raise source.lockTimeout.",
                    cause);
        }
        return ErrorCode.SOURCE_FAILED.error(
                heading
                        + StringUtils.removeEnd(
                                String.valueOf(cause.getMessage()).strip(), ".")
                        + ". Check the database, and source and its options.",
                cause);
    }

    SourceDialect dialect() {
        return dialect;
    }

    /** Ends the transaction, and starts another. */
    public void restart() throws SQLException {
        watchdog.await(() -> {
            connection.rollback();
            return true;
        });
        begin();
    }

    /** Commits the transaction, and starts another. */
    public void commit() throws SQLException {
        watchdog.await(() -> {
            connection.commit();
            return true;
        });
        begin();
    }

    /** For what the driver may ask the database by itself. */
    public <T> T call(FailableFunction<Connection, T, SQLException> work) throws SQLException {
        return watchdog.await(() -> work.apply(connection));
    }

    public void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            latest = statement;
            watchdog.await(() -> statement.execute(sql));
        }
    }

    /** Runs a command that cannot be prepared, and gives its one row to a reader. */
    public <T> T command(String text, FailableFunction<ResultSet, T, SQLException> reader) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            latest = statement;
            return watchdog.await(() -> {
                ResultSet row = statement.executeQuery(text);
                row.next();
                return reader.apply(row);
            });
        }
    }

    /** Gives all of a small result to a reader. */
    <T> T query(Clause select, FailableFunction<ResultSet, T, SQLException> reader) throws SQLException {
        try (PreparedStatement statement = select.prepare(connection)) {
            latest = statement;
            return watchdog.await(() -> reader.apply(statement.executeQuery()));
        }
    }

    public <T> List<T> list(Clause select, FailableFunction<ResultSet, T, SQLException> row) throws SQLException {
        return query(select, rows -> {
            List<T> found = new ArrayList<>();
            while (rows.next()) {
                found.add(row.apply(rows));
            }
            return found;
        });
    }

    /** A result of any size, to be read with {@link #next}. It is the session's last statement. */
    ResultSet stream(Clause select, int fetchSize) throws SQLException {
        PreparedStatement statement = call(select::prepare);
        // MySQL's own driver holds the whole result unless it is given this number, which the others refuse.
        boolean isConnectorJ = connection.getMetaData().getDriverName().startsWith("MySQL Connector");
        statement.setFetchSize(isConnectorJ ? Integer.MIN_VALUE : fetchSize);
        latest = statement;
        ResultSet rows = watchdog.await(statement::executeQuery);
        streaming = true;
        return rows;
    }

    boolean next(ResultSet rows) throws SQLException {
        streaming = watchdog.await(rows::next);
        return streaming;
    }

    @Override
    public void close() {
        try (watchdog) {
            if (streaming && dialect == SourceDialect.MYSQL) {
                // These drivers would first read the rest of the result.
                watchdog.fire();
            } else {
                connection.close();
            }
        } catch (SQLException e) {
            LOG.debug("A source's connection did not close", e);
        }
    }

    private void begin() throws SQLException {
        watchdog.await(() -> {
            connection.setAutoCommit(false);
            return true;
        });
        try {
            for (String sql : dialect.preamble(access.lockTimeout())) {
                execute(sql);
            }
        } catch (SQLException e) {
            LOG.debug("A source goes by the name of {} and lacks its settings", dialect, e);
            dialect = SourceDialect.OTHER;
            restart();
        }
    }

    /** Otherwise the database would go on working, or waiting for a lock, for a client that has gone. */
    private void cancel() {
        try {
            Statement statement = latest;
            if (dialect == SourceDialect.POSTGRESQL
                    && connection.getClass().getName().startsWith("org.postgresql.")) {
                // Its statements ignore a cancel between their first rows and their last.
                MethodUtils.invokeMethod(connection, "cancelQuery");
            } else if (statement != null) {
                statement.cancel();
            }
        } catch (SQLException | ReflectiveOperationException e) {
            LOG.debug("A source's statement could not be cancelled", e);
        }
    }

    private void abort() {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException e) {
            LOG.debug("A source's connection could not be aborted", e);
        }
    }
}

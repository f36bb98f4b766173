package dev.kiln.sources.postgres;

import dev.kiln.sources.jdbc.JdbcOptions;
import dev.kiln.sources.jdbc.Session;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.jspecify.annotations.Nullable;

/**
 * The {@code pgoutput} messages of the transactions that committed between two places in the log. Reading them confirms
 * nothing, so they can be read again.
 *
 * <p>It uses the driver's {@code CopyDual} and not the {@code PGReplicationStream} above that, which hides the
 * keepalives that tell where an idle stream ends, and confirms positions by itself. The driver may belong to another
 * class loader, so it is called by reflection.
 */
final class WalStream implements AutoCloseable {
    private static final byte KEEPALIVE = 'k';
    private static final byte STATUS = 'r';
    private static final byte BEGIN = 'B';
    private static final byte COMMIT = 'C';
    private static final int DATA_HEADER_BYTES = 25;
    private static final int STATUS_BYTES = 34;
    private static final Instant EPOCH = Instant.parse("2000-01-01T00:00:00Z");

    private final Session session;
    private final Object copy;
    private final Method read;
    private final Lsn end;
    private Lsn position;
    private Instant committedAt = EPOCH;
    private boolean inTransaction;
    private boolean ending;
    private @Nullable Lsn waitingAt;

    private WalStream(Session session, Object copy, Lsn start, Lsn end) {
        this.session = session;
        this.copy = copy;
        this.read = MethodUtils.getAccessibleMethod(copy.getClass(), "readFromCopy");
        this.position = start;
        this.end = end;
    }

    /** Takes the slot, which one session can have at a time, until it is closed. */
    static WalStream open(JdbcOptions.Access access, String slot, String publication, Lsn start, Lsn end)
            throws SQLException {
        String command = "START_REPLICATION SLOT " + slot + " LOGICAL " + start
                + " (proto_version '1', publication_names '"
                + Publication.quote(publication).replace("'", "''") + "')";
        Session session = Session.openForReplication(access);
        try {
            return new WalStream(session, session.call(connection -> start(connection, command)), start, end);
        } catch (SQLException | RuntimeException e) {
            session.close();
            throw e;
        }
    }

    /** The next message within a transaction, or null at the end. */
    @Nullable
    ByteBuffer next() throws SQLException {
        while (inTransaction || (!ending && end.isAfter(position))) {
            ByteBuffer frame = receive();
            if (frame.get() == KEEPALIVE) {
                keepAlive(frame);
                continue;
            }
            waitingAt = null;
            ByteBuffer message = frame.position(DATA_HEADER_BYTES).slice();
            switch (message.get(0)) {
                case BEGIN -> begin(new Lsn(message.getLong(1)), message.getLong(9));
                case COMMIT -> {
                    inTransaction = false;
                    position = position.orLater(new Lsn(message.getLong(10)));
                }
                default -> {
                    return message;
                }
            }
        }
        return null;
    }

    /** Makes the current transaction the last. */
    void endEarly() {
        ending = true;
    }

    /** Every transaction whose commit starts before this has been read, and at the end no other has. */
    Lsn position() {
        return position;
    }

    /** When the current transaction committed. */
    Instant committedAt() {
        return committedAt;
    }

    /** Hangs up, since the driver would end the copy only after taking in the rest of a transaction. */
    @Override
    public void close() {
        session.close();
    }

    private void begin(Lsn commit, long micros) {
        position = position.orLater(commit);
        inTransaction = end.isAfter(commit);
        committedAt = EPOCH.plus(micros, ChronoUnit.MICROS);
    }

    /**
     * The end may lie within a record whose rest is not flushed yet. The server then waits short of it, and answers
     * each status with the same position.
     */
    private void keepAlive(ByteBuffer frame) throws SQLException {
        Lsn sent = new Lsn(frame.getLong());
        boolean asksForStatus = frame.get(frame.limit() - 1) != 0;
        if (!inTransaction) {
            position = position.orLater(sent);
            if (!asksForStatus) {
                ending |= sent.equals(waitingAt);
                waitingAt = sent;
            }
        }
        // Its positions are all zero, which confirms nothing.
        byte[] status = ByteBuffer.allocate(STATUS_BYTES).put(STATUS).array();
        session.call(connection -> {
            call(() -> MethodUtils.invokeMethod(copy, "writeToCopy", status, 0, status.length));
            return call(() -> MethodUtils.invokeMethod(copy, "flushCopy"));
        });
    }

    private ByteBuffer receive() throws SQLException {
        return ByteBuffer.wrap((byte[]) session.call(connection -> call(() -> read.invoke(copy)))
                .orElseThrow(() -> new SQLException("the server ended the replication")));
    }

    private static Object start(Connection connection, String command) throws SQLException {
        Object manager =
                call(() -> MethodUtils.invokeMethod(connection, "getCopyAPI")).orElseThrow();
        return call(() -> MethodUtils.invokeMethod(manager, "copyDual", command))
                .orElseThrow();
    }

    private interface DriverCall {
        @Nullable
        Object run() throws ReflectiveOperationException;
    }

    private static Optional<Object> call(DriverCall call) throws SQLException {
        try {
            return Optional.ofNullable(call.run());
        } catch (InvocationTargetException e) {
            return ExceptionUtils.rethrow(e.getTargetException());
        } catch (ReflectiveOperationException e) {
            throw new SQLException("replication needs PostgreSQL's own JDBC driver", e);
        }
    }
}

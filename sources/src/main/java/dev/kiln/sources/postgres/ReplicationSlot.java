package dev.kiln.sources.postgres;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.retry.Retry;
import dev.kiln.sources.jdbc.Clause;
import dev.kiln.sources.jdbc.JdbcOptions;
import dev.kiln.sources.jdbc.JdbcTable;
import dev.kiln.sources.jdbc.Session;
import dev.kiln.sources.jdbc.SharedSnapshot;
import java.io.Serializable;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.function.FailableFunction;

/**
 * A mirror's slot, for which PostgreSQL keeps the log after the place that was last confirmed.
 *
 * @param table the source's name, for errors
 */
record ReplicationSlot(String name, String table, JdbcOptions.Access access) implements Serializable {
    static final String MOVED_ON =
            "its replication slot no longer has the changes since the table's last load, as after a new copy that failed";

    private static final String IN_USE = "55006";
    private static final String NO_PRIVILEGE = "42501";
    private static final String NONE_FREE = "53400";
    private static final String LOCK_TIMEOUT = "55P03";
    private static final Duration POLL = Duration.ofMillis(20);

    /** The snapshot has exactly the transactions that committed before the slot's start. */
    record Start(Lsn position, SharedSnapshot snapshot) {}

    boolean exists(Session session) throws SQLException {
        return !session.list(
                        Clause.of("SELECT 1 FROM pg_catalog.pg_replication_slots WHERE slot_name = ?", name),
                        row -> true)
                .isEmpty();
    }

    /** Where a stream can start at the earliest. Empty if there is no such slot, or its log has been removed. */
    Optional<Lsn> confirmed(Session session) throws SQLException {
        Clause select = Clause.of("""
                SELECT confirmed_flush_lsn FROM pg_catalog.pg_replication_slots
                WHERE slot_name = ? AND database = current_database() AND plugin = 'pgoutput'
                  AND restart_lsn IS NOT NULL AND confirmed_flush_lsn IS NOT NULL AND wal_status <> 'lost'""", name);
        return session.list(select, row -> Lsn.parse(row.getString(1))).stream().findFirst();
    }

    /** Whether it has every change after a position. */
    boolean reaches(Session session, Lsn position) throws SQLException {
        return confirmed(session).filter(found -> !found.isAfter(position)).isPresent();
    }

    /** Waits for the transactions that are open. */
    Start create(JdbcTable source) {
        try (Session session = Session.openForReplication(access)) {
            List<String> made = session.command(
                    "CREATE_REPLICATION_SLOT " + name + " LOGICAL pgoutput EXPORT_SNAPSHOT",
                    row -> List.of(row.getString("consistent_point"), row.getString("snapshot_name")));
            return new Start(Lsn.parse(made.get(0)), SharedSnapshot.adopt(source, made.get(1)));
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    /** Empty if it no longer reaches the start. The server would then begin later, and not say so. */
    Optional<WalStream> stream(String publication, Lsn start, Lsn end) {
        WalStream stream = whenFree(() -> WalStream.open(access, name, publication, start, end));
        boolean reaches = false;
        try {
            reaches = Session.with(access, table, session -> reaches(session, start));
            return reaches ? Optional.of(stream) : Optional.empty();
        } finally {
            if (!reaches) {
                stream.close();
            }
        }
    }

    /** Lets the server remove the log before a position. Returns whether the slot reaches it. */
    boolean confirm(Lsn position) {
        return inSession(session -> {
            Optional<Lsn> confirmed = confirmed(session);
            if (confirmed.filter(position::isAfter).isPresent()) {
                session.list(
                        Clause.of(
                                "SELECT pg_catalog.pg_replication_slot_advance(?, ?::pg_lsn)",
                                name,
                                position.toString()),
                        row -> true);
            }
            return confirmed.filter(found -> !found.isAfter(position)).isPresent();
        });
    }

    void drop() {
        inSession(session -> session.list(
                Clause.of(
                        "SELECT pg_catalog.pg_drop_replication_slot(slot_name) FROM pg_catalog.pg_replication_slots"
                                + " WHERE slot_name = ?",
                        name),
                row -> true));
    }

    private <T> T inSession(FailableFunction<Session, T, SQLException> work) {
        return whenFree(() -> {
            try (Session session = Session.open(access)) {
                return work.apply(session);
            }
        });
    }

    /** The server takes a moment to notice that the slot's last user has gone. */
    private <T> T whenFree(Retry.Attempt<T, SQLException> work) {
        try {
            return Retry.within(access.lockTimeout())
                    .pausing(
                            failed -> POLL.multipliedBy(Math.min(failed, 50)),
                            () -> "The wait for the replication slot " + name + " was cancelled.")
                    .despite(e -> e instanceof SQLException refusal && IN_USE.equals(refusal.getSQLState()), work);
        } catch (SQLException e) {
            throw failure(e);
        }
    }

    private KilnException failure(SQLException cause) {
        String heading = "Cannot follow the source " + table + ": ";
        return switch (String.valueOf(cause.getSQLState())) {
            case IN_USE ->
                ErrorCode.SOURCE_BUSY.error(
                        heading + "another session is using the replication slot " + name
                                + ". Try again when it has ended, or raise source.lockTimeout.",
                        cause);
            case NO_PRIVILEGE ->
                ErrorCode.SOURCE_FAILED.error(
                        heading + "its user lacks a privilege (" + cause.getMessage()
                                + "). It needs SELECT on the table, and ALTER ROLE ... REPLICATION.",
                        cause);
            case NONE_FREE ->
                ErrorCode.LIMIT_EXCEEDED.error(
                        heading + "the server has no free replication slot, and each mirror needs one."
                                + " Raise its max_replication_slots, or drop a slot that nobody uses.",
                        cause);
            case LOCK_TIMEOUT ->
                ErrorCode.SOURCE_BUSY.error(
                        heading + "a copy starts only when the server's open transactions have ended, and they did not."
                                + " Nothing was loaded. Load again when they have, or raise source.lockTimeout.",
                        cause);
            default -> Session.failure(table, cause);
        };
    }
}

package dev.kiln.sources.postgres;

import dev.kiln.sources.jdbc.Session;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.apache.commons.lang3.function.FailableFunction;
import org.jspecify.annotations.Nullable;

/** What one mirror holds in its source: a replication slot, and a publication unless the user has named one. */
public final class Subscription {
    /** For what is done on the side, and must not hold up its caller. */
    private static final Duration SHORT_WAIT = Duration.ofSeconds(30);

    private final ReplicationSlot slot;
    private final Publication publication;

    /**
     * How far a mirror is behind.
     *
     * @param since when the oldest change that it lacks was committed; null if it has them all, or has lost its slot
     * @param bytes of log that the server keeps for it
     */
    public record Lag(boolean slotLost, @Nullable Instant since, long bytes) {}

    /** Makes no connection. */
    public Subscription(String source, PostgresOptions options, String tableId) {
        this.slot = new ReplicationSlot(nameFor(tableId), source, options.jdbc().access());
        this.publication = options.publication()
                .map(name -> new Publication(name, false))
                .orElse(new Publication(slot.name(), true));
    }

    /** The name of a table's slot, and of its own publication. */
    public static String nameFor(String tableId) {
        return "kiln_" + tableId.replace("-", "");
    }

    /**
     * Lets the server remove the log before a position, which must have been committed. A slot that does not reach
     * it, or that no position needs, is of no use, and is released.
     */
    public void settle(Optional<MirrorPosition> committed) {
        if (committed.isEmpty() || !slot.confirm(committed.get().lsn())) {
            release();
        }
    }

    /** After a load that has failed, perhaps in a copy, and perhaps because the server does not answer. */
    public void releaseUnlessNeeded(Optional<MirrorPosition> committed) {
        if (committed.isEmpty()
                || !inShortSession(
                        session -> slot.reaches(session, committed.get().lsn()))) {
            release();
        }
    }

    public void release() {
        impatient().drop();
        inShortSession(session -> {
            new Publication(slot.name(), true).drop(session);
            return true;
        });
    }

    public boolean hasSlot() {
        return inShortSession(slot::exists);
    }

    /** How to do by hand what {@link #release} does, as a clause. */
    public static String statementsToRelease(String tableId) {
        return "run SELECT pg_drop_replication_slot('%1$s') and DROP PUBLICATION IF EXISTS %1$s in the source"
                .formatted(nameFor(tableId));
    }

    /** Whether both are in the same database, as far as their URLs tell. */
    public boolean isBeside(Subscription other) {
        return slot.access()
                .endpoint()
                .address()
                .equals(other.slot.access().endpoint().address());
    }

    /** Reads the log up to the first change that the mirror lacks, and confirms nothing. */
    public Lag lagOf(MirrorPosition position) {
        Optional<Lsn> end = inShortSession(session -> slot.reaches(session, position.lsn())
                ? Optional.of(ServerState.of(session, slot.table()).flushed())
                : Optional.empty());
        Optional<WalStream> opened =
                end.flatMap(found -> impatient().stream(publication.name(), position.lsn(), found));
        if (opened.isEmpty()) {
            return new Lag(true, null, 0);
        }
        int table = (int) position.provenance().table();
        try (WalStream stream = opened.get()) {
            ByteBuffer message = stream.next();
            while (message != null && !PgOutput.decode(message).changes(table)) {
                message = stream.next();
            }
            return new Lag(
                    false,
                    message == null ? null : stream.committedAt(),
                    end.orElseThrow().bytesSince(position.lsn()));
        } catch (SQLException e) {
            throw Session.failure(slot.table(), e);
        }
    }

    ReplicationSlot slot() {
        return slot;
    }

    Publication publication() {
        return publication;
    }

    private ReplicationSlot impatient() {
        return new ReplicationSlot(slot.name(), slot.table(), slot.access().within(SHORT_WAIT));
    }

    private <T> T inShortSession(FailableFunction<Session, T, SQLException> work) {
        return Session.with(impatient().access(), slot.table(), work);
    }
}

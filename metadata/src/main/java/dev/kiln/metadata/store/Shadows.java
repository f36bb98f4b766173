package dev.kiln.metadata.store;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.job.JobState;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The private logs of rebuilds. A table has at most one shadow, which only the holder of its lease {@link #LEASE} can
 * change. A shadow outlives its writers, and keeps vacuum from its parts and its pinned versions. It ends in the
 * transaction of a claim that is fenced by the lease.
 */
public final class Shadows {
    public static final String LEASE = "rebuild";

    private static final List<String> TABLES =
            List.of("kiln_shadows", "kiln_shadow_log", "kiln_shadow_parts", "kiln_shadow_pins");

    private final Database database;
    private final Clock clock;

    Shadows(Database database, Clock clock) {
        this.database = database;
        this.clock = clock;
    }

    public boolean exists(String tableId) {
        return database.read(sql -> exists(sql, tableId));
    }

    /** The contents of the entries, oldest first. Empty if the table has no shadow. */
    public List<String> log(String tableId) {
        return database.read(sql -> sql.list(
                "SELECT content FROM kiln_shadow_log WHERE table_id = ? ORDER BY entry",
                row -> row.getString(1),
                tableId));
    }

    /** The sizes of the shadow's parts, by path. */
    public Map<String, Long> parts(String tableId) {
        return database.read(sql -> partsOf(sql, tableId));
    }

    /** The registered writer that last took the lease, live or not. */
    public Optional<WriterRecord> leaseHolder(String tableId) {
        return database.read(sql -> {
            Optional<String> holder = sql.find(
                    "SELECT holder_id FROM kiln_leases WHERE table_id = ? AND name = ?",
                    row -> row.getString(1),
                    tableId,
                    LEASE);
            return Writers.of(sql, tableId).stream()
                    .filter(writer -> holder.equals(Optional.of(writer.id())))
                    .findFirst();
        });
    }

    /** Starts a shadow in place of any other. */
    public void open(Lease lease, ShadowEntry first) {
        database.change(sql -> {
            requireHeld(sql, lease);

            delete(sql, lease.tableId());
            sql.update("INSERT INTO kiln_shadows (table_id, opened_at) VALUES (?, ?)", lease.tableId(), clock.millis());
            insert(sql, lease.tableId(), 0, first);
        });
    }

    /**
     * Throws {@code CONFLICT} if the lease is lost, or the log has another length than its holder knows. After {@code
     * FAILED}, the entry may or may not be stored.
     */
    public void append(Lease lease, long entriesBefore, ShadowEntry entry) {
        database.change(sql -> {
            requireHeld(sql, lease);
            if (length(sql, lease.tableId()) != entriesBefore) {
                throw ErrorCode.CONCURRENT_WRITE.error(
                        "The metastore has forgotten steps of the rebuild, as after a failover."
                                + " Nothing was changed; run the statement again.");
            }
            insert(sql, lease.tableId(), entriesBefore, entry);
        });
    }

    /** Gives the shadow up, and leaves its parts to vacuum. */
    public void discard(Lease lease) {
        database.change(sql -> {
            Leases.requireHeld(sql, lease);
            delete(sql, lease.tableId());
        });
    }

    /** As {@link #discard}, for anybody: a rebuild that is running loses its lease. Returns false if there was no shadow. */
    public boolean abort(String tableId) {
        return database.write(sql -> abort(sql, tableId, clock.millis()));
    }

    /** Asks the table's other writers to put off their commits until the swap, for at most so long. */
    public void holdWriters(Lease lease, Writer swapper, Duration atMost) {
        database.change(sql -> {
            requireHeld(sql, lease);
            sql.update(
                    "UPDATE kiln_shadows SET swapper_id = ?, writers_wait_until = ? WHERE table_id = ?",
                    swapper.id(),
                    clock.millis() + atMost.toMillis(),
                    lease.tableId());
        });
    }

    /** How much longer a live swapper asks this writer to wait; zero if none does. No commit's safety depends on it. */
    public Duration waitFor(Writer writer) {
        long now = clock.millis();
        return database.read(sql -> sql.find(
                        "SELECT s.writers_wait_until FROM kiln_shadows s JOIN kiln_writers w ON w.id = s.swapper_id"
                                + " WHERE s.table_id = ? AND w.id <> ? AND w.heartbeat_at >= ? AND s.writers_wait_until > ?",
                        row -> Duration.ofMillis(row.getLong(1) - now),
                        writer.tableId(),
                        writer.id(),
                        now - Writers.LIVE_FOR.toMillis(),
                        now)
                .orElse(Duration.ZERO));
    }

    static boolean abort(SqlRunner sql, String tableId, long now) throws SQLException {
        boolean existed = exists(sql, tableId);
        Leases.revoke(sql, tableId, LEASE);
        delete(sql, tableId);
        JobTransitions.endRebuilds(
                sql,
                tableId,
                EnumSet.of(JobState.PENDING, JobState.RUNNING, JobState.PAUSED),
                JobState.CANCELLED,
                "The rebuild was given up.",
                now);
        return existed;
    }

    /** Ends the transaction of a swap's claim. The sources that a view's shadow has pinned become the view's own. */
    static void swapIn(SqlRunner sql, String tableId, long now) throws SQLException {
        JobTransitions.endRebuilds(
                sql,
                tableId,
                EnumSet.of(JobState.PENDING, JobState.PAUSED),
                JobState.SUCCEEDED,
                "Another job finished the rebuild.",
                now);
        Map<String, Long> pins =
                pairs(sql, "SELECT source_id, version FROM kiln_shadow_pins WHERE table_id = ?", tableId);
        if (!pins.isEmpty()) {
            requireReadable(sql, pins);
            Dependencies.replace(sql, tableId, pins);
        }
        delete(sql, tableId);
    }

    static Map<String, Long> partsOf(SqlRunner sql, String tableId) throws SQLException {
        return pairs(
                sql,
                "SELECT p.path, p.bytes FROM kiln_shadow_parts p JOIN kiln_tables t ON t.id = p.table_id AND t.dropped_at IS NULL WHERE p.table_id = ?",
                tableId);
    }

    static List<Hold> holdsOn(SqlRunner sql, String sourceId) throws SQLException {
        return sql.list(
                "SELECT p.version, v.descriptor FROM kiln_shadow_pins p JOIN kiln_tables v ON v.id = p.table_id"
                        + " AND v.dropped_at IS NULL WHERE p.source_id = ? ORDER BY v.name_key",
                row -> new Hold(
                        row.getLong(1),
                        "the rebuild of "
                                + TableDescriptor.fromJson(row.getString(2)).tableName()),
                sourceId);
    }

    static void delete(SqlRunner sql, String tableId) throws SQLException {
        for (String table : TABLES) {
            sql.update("DELETE FROM " + table + " WHERE table_id = ?", tableId);
        }
    }

    static boolean exists(SqlRunner sql, String tableId) throws SQLException {
        return sql.exists("SELECT 1 FROM kiln_shadows WHERE table_id = ?", tableId);
    }

    private static long length(SqlRunner sql, String tableId) throws SQLException {
        return sql.find("SELECT COUNT(*) FROM kiln_shadow_log WHERE table_id = ?", row -> row.getLong(1), tableId)
                .orElseThrow();
    }

    private static void insert(SqlRunner sql, String tableId, long number, ShadowEntry entry) throws SQLException {
        requireReadable(sql, entry.pins());
        sql.update(
                "INSERT INTO kiln_shadow_log (table_id, entry, content) VALUES (?, ?, ?)",
                tableId,
                number,
                entry.content());
        for (String path : entry.removedParts()) {
            sql.update("DELETE FROM kiln_shadow_parts WHERE table_id = ? AND path = ?", tableId, path);
        }
        for (Map.Entry<String, Long> part : entry.addedParts().entrySet()) {
            sql.update(
                    "INSERT INTO kiln_shadow_parts (table_id, path, bytes) VALUES (?, ?, ?)",
                    tableId,
                    part.getKey(),
                    part.getValue());
        }
        sql.update("DELETE FROM kiln_shadow_pins WHERE table_id = ?", tableId);
        for (Map.Entry<String, Long> pin : entry.pins().entrySet()) {
            sql.update(
                    "INSERT INTO kiln_shadow_pins (table_id, source_id, version) VALUES (?, ?, ?)",
                    tableId,
                    pin.getKey(),
                    pin.getValue());
        }
    }

    private static void requireHeld(SqlRunner sql, Lease lease) throws SQLException {
        if (TableRows.head(sql, lease.tableId()).dropped()) {
            throw ErrorCode.TABLE_NOT_FOUND.error("It was dropped while it was being rebuilt.");
        }
        Leases.requireHeld(sql, lease);
    }

    private static void requireReadable(SqlRunner sql, Map<String, Long> pins) throws SQLException {
        for (Map.Entry<String, Long> pin : pins.entrySet()) {
            TableHead source = TableRows.head(sql, pin.getKey());
            if (source.dropped() || source.oldestReadableVersion() > pin.getValue()) {
                throw ErrorCode.CONCURRENT_WRITE.error(
                        "A table that the view reads has just been dropped or vacuumed. Nothing was changed; run the statement again.");
            }
        }
    }

    private static Map<String, Long> pairs(SqlRunner sql, String query, String tableId) throws SQLException {
        return sql.list(query, row -> Map.entry(row.getString(1), row.getLong(2)), tableId).stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}

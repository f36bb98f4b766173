package dev.kiln.metadata.store;

import dev.kiln.error.ErrorCode;
import java.sql.SQLException;
import java.util.Optional;

/** The statements on {@code kiln_leases}. A row outlives its holder, so that its token never repeats. */
final class Leases {
    private static final String HOLDERS =
            "SELECT 1 FROM kiln_leases l JOIN kiln_writers w ON w.id = l.holder_id WHERE l.table_id = ? AND l.name = ?";

    private Leases() {}

    static Optional<Lease> acquire(SqlRunner sql, Writer holder, String name, long liveSince) throws SQLException {
        String tableId = holder.tableId();
        if (sql.exists(HOLDERS + " AND w.id <> ? AND w.heartbeat_at >= ?", tableId, name, holder.id(), liveSince)) {
            return Optional.empty();
        }
        if (sql.exists("SELECT 1 FROM kiln_leases WHERE table_id = ? AND name = ?", tableId, name)) {
            sql.update(
                    "UPDATE kiln_leases SET token = token + 1, holder_id = ? WHERE table_id = ? AND name = ? AND holder_id <> ?",
                    holder.id(),
                    tableId,
                    name,
                    holder.id());
        } else {
            sql.update(
                    "INSERT INTO kiln_leases (table_id, name, token, holder_id) VALUES (?, ?, 1, ?)",
                    tableId,
                    name,
                    holder.id());
        }
        return sql.find(
                "SELECT token FROM kiln_leases WHERE table_id = ? AND name = ?",
                row -> new Lease(tableId, name, row.getLong(1)),
                tableId,
                name);
    }

    static void revoke(SqlRunner sql, String tableId, String name) throws SQLException {
        sql.update(
                "UPDATE kiln_leases SET token = token + 1, holder_id = '' WHERE table_id = ? AND name = ?",
                tableId,
                name);
    }

    static boolean hasLiveHolder(SqlRunner sql, String tableId, String name, long liveSince) throws SQLException {
        return sql.exists(HOLDERS + " AND w.heartbeat_at >= ?", tableId, name, liveSince);
    }

    static void requireHeld(SqlRunner sql, Lease lease) throws SQLException {
        if (!sql.exists(HOLDERS + " AND l.token = ?", lease.tableId(), lease.name(), lease.token())) {
            throw ErrorCode.WRITER_EXPIRED.error("The lease " + lease.name() + " on table " + lease.tableId()
                    + " was released or taken over, so nothing was committed. Run the statement again.");
        }
    }
}

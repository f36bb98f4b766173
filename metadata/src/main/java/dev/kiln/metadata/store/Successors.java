package dev.kiln.metadata.store;

import dev.kiln.error.ErrorCode;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The tables that have taken the names of a materialized view's sources. A successor is appointed together with the change
 * of name, and is forgotten by the commit that makes the view anew over it.
 */
final class Successors {
    private Successors() {}

    /** By the id of the source. */
    static Map<String, String> of(SqlRunner sql, String viewId) throws SQLException {
        return sql
                .list(
                        "SELECT source_id, successor_id FROM kiln_dependencies WHERE view_id = ? AND successor_id IS NOT NULL",
                        row -> Map.entry(row.getString(1), row.getString(2)),
                        viewId)
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** The live views that read either table, or are to. */
    static List<String> viewsOver(SqlRunner sql, String first, String second) throws SQLException {
        return sql.list(
                "SELECT DISTINCT v.id" + Dependencies.OF_LIVE_VIEWS
                        + " WHERE COALESCE(d.successor_id, d.source_id) IN (?, ?)",
                row -> row.getString(1),
                first,
                second);
    }

    /** Throws {@code CONFLICT} while the view is being rebuilt, and ends a rebuild that has stalled: its commit would forget these. */
    static void appoint(SqlRunner sql, String viewId, Map<String, String> changes, long now) throws SQLException {
        Map<String, String> before = of(sql, viewId);
        if (Leases.hasLiveHolder(sql, viewId, Shadows.LEASE, now - Writers.LIVE_FOR.toMillis())) {
            throw ErrorCode.CONCURRENT_WRITE.error(
                    "The materialized view " + TableRows.naming(sql, viewId).name()
                            + " is being rebuilt, so it cannot follow a change of names. Nothing was changed; run the statement again afterwards.");
        }
        // With no shadow, a running job has yet to read the names, or has made its swap.
        if (Shadows.exists(sql, viewId)) {
            Shadows.abort(sql, viewId, now);
        } else {
            Leases.revoke(sql, viewId, Shadows.LEASE);
        }
        for (String source : sql.list(
                "SELECT source_id FROM kiln_dependencies WHERE view_id = ?", row -> row.getString(1), viewId)) {
            String current = before.getOrDefault(source, source);
            String next = changes.getOrDefault(current, current);
            sql.update(
                    "UPDATE kiln_dependencies SET successor_id = ? WHERE view_id = ? AND source_id = ?",
                    next.equals(source) ? null : next,
                    viewId,
                    source);
        }
    }
}

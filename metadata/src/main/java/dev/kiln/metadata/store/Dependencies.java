package dev.kiln.metadata.store;

import static java.util.stream.Collectors.joining;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Which views read which tables. A dependency keeps its source from being dropped, and keeps vacuum from the version
 * that the view last reflected. That version follows the view's log, and may lag behind it.
 */
public final class Dependencies {
    static final String OF_LIVE_VIEWS =
            " FROM kiln_dependencies d JOIN kiln_tables v ON v.id = d.view_id AND v.dropped_at IS NULL";

    private final Database database;
    private final Clock clock;

    /** Why the last refresh failed. */
    public record Failure(Instant at, String message) {}

    Dependencies(Database database, Clock clock) {
        this.database = database;
        this.clock = clock;
    }

    /**
     * Records that a view, which a registered writer may still be creating, reads these tables from these versions on.
     * Throws {@code CONFLICT} if one has been dropped.
     */
    public void add(String viewId, Map<String, Long> sourceVersions) {
        database.change(sql -> {
            for (Map.Entry<String, Long> source : sourceVersions.entrySet()) {
                if (TableRows.head(sql, source.getKey()).dropped()) {
                    throw ErrorCode.CONCURRENT_WRITE.error(
                            "A table that the view reads has just been dropped. Nothing was changed; run the statement again.");
                }
                if (!sql.exists(
                        "SELECT 1 FROM kiln_dependencies WHERE view_id = ? AND source_id = ?",
                        viewId,
                        source.getKey())) {
                    sql.update(
                            "INSERT INTO kiln_dependencies (view_id, source_id, version) VALUES (?, ?, ?)",
                            viewId,
                            source.getKey(),
                            source.getValue());
                }
            }
        });
    }

    /** Undoes {@link #add} for a view that was not created after all. */
    public void abandon(String viewId) {
        database.change(sql -> {
            forget(sql, viewId);
        });
    }

    /** Follows a refresh: the view needs no earlier versions than these, and has not failed. */
    public void advance(String viewId, Map<String, Long> sourceVersions) {
        database.change(sql -> {
            for (Map.Entry<String, Long> source : sourceVersions.entrySet()) {
                sql.update(
                        "UPDATE kiln_dependencies SET version = ? WHERE view_id = ? AND source_id = ? AND version < ?",
                        source.getValue(),
                        viewId,
                        source.getKey(),
                        source.getValue());
            }
            sql.update("DELETE FROM kiln_view_failures WHERE view_id = ?", viewId);
        });
    }

    /** Refuses sources that are the view itself or above it. A swap checks again, within its claim. */
    public void requireNoCycle(String viewId, Collection<String> sourceIds) {
        database.read(sql -> {
            requireNoCycle(sql, viewId, sourceIds);
            return true;
        });
    }

    /** The ids of the views that read a table directly, by their names. */
    public List<String> viewsOf(String sourceId) {
        return database.read(sql -> sql.list(
                "SELECT v.id" + OF_LIVE_VIEWS + " WHERE d.source_id = ? ORDER BY v.name_key, v.id",
                row -> row.getString(1),
                sourceId));
    }

    /** The ids of the dropped views that read a table directly, and have not been vacuumed yet. */
    public List<String> droppedViewsOf(String sourceId) {
        return database.read(sql -> sql.list(
                "SELECT v.id FROM kiln_dependencies d JOIN kiln_tables v ON v.id = d.view_id AND v.dropped_at IS NOT NULL WHERE d.source_id = ?",
                row -> row.getString(1),
                sourceId));
    }

    /** The tables that a view is to read in place of its sources, by the id of the source. */
    public Map<String, String> successors(String viewId) {
        return database.read(sql -> Successors.of(sql, viewId));
    }

    /** The ids of the views that read either table, or are to. */
    public List<String> viewsOver(String first, String second) {
        return database.read(sql -> Successors.viewsOver(sql, first, second));
    }

    /** The ids of all views, by their names. */
    public List<String> views() {
        return database.read(sql -> sql.list(
                "SELECT DISTINCT v.name_key, v.id" + OF_LIVE_VIEWS + " ORDER BY v.name_key, v.id",
                row -> row.getString(2)));
    }

    public void recordFailure(String viewId, String message) {
        database.change(sql -> {
            sql.update("DELETE FROM kiln_view_failures WHERE view_id = ?", viewId);
            sql.update(
                    "INSERT INTO kiln_view_failures (view_id, failed_at, message) VALUES (?, ?, ?)",
                    viewId,
                    clock.millis(),
                    message);
        });
    }

    /** Empty if a refresh has succeeded since. */
    public Optional<Failure> failureOf(String viewId) {
        return database.read(sql -> sql.find(
                "SELECT failed_at, message FROM kiln_view_failures WHERE view_id = ?",
                row -> new Failure(Instant.ofEpochMilli(row.getLong(1)), row.getString(2)),
                viewId));
    }

    /** What a vacuum's report may call a view that reads its table. Its reader may have no role in any other project. */
    private static String label(TableName view, TableName source) {
        return Names.key(view.project()).equals(Names.key(source.project()))
                ? view.toString()
                : "<one of another project, which a global admin finds in system.views>";
    }

    /** Follows a swap, after which the view reads only these tables and has not failed. */
    static void replace(SqlRunner sql, String viewId, Map<String, Long> sourceVersions) throws SQLException {
        requireNoCycle(sql, viewId, sourceVersions.keySet());
        sql.update("DELETE FROM kiln_dependencies WHERE view_id = ?", viewId);
        sql.update("DELETE FROM kiln_view_failures WHERE view_id = ?", viewId);
        for (Map.Entry<String, Long> source : sourceVersions.entrySet()) {
            sql.update(
                    "INSERT INTO kiln_dependencies (view_id, source_id, version) VALUES (?, ?, ?)",
                    viewId,
                    source.getKey(),
                    source.getValue());
        }
    }

    private static void requireNoCycle(SqlRunner sql, String viewId, Collection<String> sourceIds) throws SQLException {
        List<String> above = new ArrayList<>(List.of(viewId));
        for (int next = 0; next < above.size(); next++) {
            String id = above.get(next);
            if (sourceIds.contains(id)) {
                TableName source =
                        TableRows.findById(sql, id).orElseThrow().descriptor().tableName();
                throw ErrorCode.INVALID_VIEW.error("Its query reads " + source + ", which is "
                        + (next == 0 ? "the view itself" : "computed from the view")
                        + ". Views cannot form a cycle: read the tables below it.");
            }
            List<String> readers =
                    sql.list("SELECT v.id" + OF_LIVE_VIEWS + " WHERE d.source_id = ?", row -> row.getString(1), id);
            above.addAll(
                    readers.stream().filter(reader -> !above.contains(reader)).toList());
        }
    }

    static List<Hold> holdsOn(SqlRunner sql, String sourceId) throws SQLException {
        List<Hold> holds = new ArrayList<>(sql.list(
                "SELECT d.version, v.descriptor, s.descriptor" + OF_LIVE_VIEWS
                        + " JOIN kiln_tables s ON s.id = d.source_id WHERE d.source_id = ? ORDER BY v.name_key",
                row -> new Hold(
                        row.getLong(1),
                        "the materialized view " + label(nameIn(row.getString(2)), nameIn(row.getString(3)))),
                sourceId));
        holds.addAll(sql.list(
                "SELECT d.version FROM kiln_dependencies d JOIN kiln_writers w ON w.table_id = d.view_id WHERE d.source_id = ?"
                        + " AND NOT EXISTS (SELECT 1 FROM kiln_tables v WHERE v.id = d.view_id)",
                row -> new Hold(row.getLong(1), "a materialized view that is being created"),
                sourceId));
        return holds;
    }

    /** Ends a transaction that drops tables or creates a view. */
    static void requireNoneBroken(SqlRunner sql) throws SQLException {
        List<List<TableName>> broken = sql.list(
                "SELECT s.descriptor, v.descriptor" + OF_LIVE_VIEWS
                        + " JOIN kiln_tables s ON s.id IN (d.source_id, d.successor_id) AND s.dropped_at IS NOT NULL ORDER BY v.name_key",
                row -> List.of(nameIn(row.getString(1)), nameIn(row.getString(2))));
        if (!broken.isEmpty()) {
            TableName source = broken.get(0).get(0);
            String views = broken.stream()
                    .filter(pair -> pair.get(0).equals(source))
                    .map(pair -> pair.get(1).toString())
                    .collect(joining(", "));
            throw ErrorCode.NEEDED_BY_VIEW.error(
                    "Cannot do without " + source + ", which these materialized views read: "
                            + views + ". Nothing was changed. Drop them first, with DROP MATERIALIZED VIEW ... CASCADE,"
                            + " after copying any groups that they have frozen.");
        }
    }

    static void forget(SqlRunner sql, String tableId) throws SQLException {
        sql.update("DELETE FROM kiln_dependencies WHERE view_id = ? OR source_id = ?", tableId, tableId);
        sql.update("DELETE FROM kiln_view_failures WHERE view_id = ?", tableId);
    }

    private static TableName nameIn(String descriptor) {
        return TableDescriptor.fromJson(descriptor).tableName();
    }
}

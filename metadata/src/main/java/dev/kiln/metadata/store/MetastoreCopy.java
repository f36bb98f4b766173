package dev.kiln.metadata.store;

import java.sql.Blob;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The rows of a metastore at one moment, which any kind of database can take. Running work and the query log are left out, and so are
 * rebuilds, whose parts no version names.
 */
public final class MetastoreCopy {
    static final List<String> TABLES = List.of(
            "kiln_namespaces",
            "kiln_tables",
            "kiln_plain_views",
            "kiln_names",
            "kiln_claims",
            "kiln_dependencies",
            "kiln_view_failures",
            "kiln_jobs",
            "kiln_job_log",
            "kiln_schedules",
            "kiln_users",
            "kiln_grants",
            "kiln_tokens");

    private final Map<String, List<Map<String, Object>>> rows;
    private final List<String> rebuilding;

    private MetastoreCopy(Map<String, List<Map<String, Object>>> rows, List<String> rebuilding) {
        this.rows = rows;
        this.rebuilding = rebuilding;
    }

    public static MetastoreCopy of(Metastore source) {
        return source.database().write(MetastoreCopy::read);
    }

    /**
     * Copies, and in the same transaction makes each writer hold every readable version of its table. Empty if some
     * table has none of the writers, having just been made.
     */
    public static Optional<MetastoreCopy> holding(Metastore source, Collection<Writer> holders) {
        return source.database().write(sql -> {
            Set<String> unheld = new HashSet<>(sql.list("SELECT id FROM kiln_tables", row -> row.getString(1)));
            holders.forEach(holder -> unheld.remove(holder.tableId()));
            if (!unheld.isEmpty()) {
                return Optional.empty();
            }
            for (Writer holder : holders) {
                sql.update(
                        "UPDATE kiln_writers SET base_version ="
                                + " COALESCE((SELECT oldest_readable_version FROM kiln_tables WHERE id = ?), 0) WHERE id = ?",
                        holder.tableId(),
                        holder.id());
            }
            return Optional.of(read(sql));
        });
    }

    /** Replaces all that a metastore has, apart from its identity. Its warehouse has none of the names yet. */
    public void writeTo(Metastore target) {
        target.database().change(sql -> {
            for (Map.Entry<String, List<Map<String, Object>>> table : rows.entrySet()) {
                sql.update("DELETE FROM " + table.getKey());
                for (Map<String, Object> row : table.getValue()) {
                    sql.update(
                            "INSERT INTO " + table.getKey() + " (" + String.join(", ", row.keySet()) + ") VALUES ("
                                    + String.join(", ", Collections.nCopies(row.size(), "?")) + ")",
                            row.values().toArray());
                }
            }
            sql.update("UPDATE kiln_names SET published = 0");
            for (String tableId : rebuilding) {
                Shadows.abort(sql, tableId, target.clock().millis());
            }
        });
    }

    private static MetastoreCopy read(SqlRunner sql) throws SQLException {
        Map<String, List<Map<String, Object>>> rows = new LinkedHashMap<>();
        for (String table : TABLES) {
            rows.put(table, sql.list("SELECT * FROM " + table, MetastoreCopy::valuesIn));
        }
        return new MetastoreCopy(rows, sql.list("SELECT table_id FROM kiln_shadows", row -> row.getString(1)));
    }

    /** Leaves out NULLs, which no column has a default in place of. */
    private static Map<String, Object> valuesIn(ResultSet row) throws SQLException {
        ResultSetMetaData columns = row.getMetaData();
        Map<String, Object> values = new LinkedHashMap<>();
        for (int index = 1; index <= columns.getColumnCount(); index++) {
            Object value = row.getObject(index);
            if (value != null) {
                values.put(columns.getColumnName(index), value instanceof Blob ? row.getBytes(index) : value);
            }
        }
        return values;
    }
}

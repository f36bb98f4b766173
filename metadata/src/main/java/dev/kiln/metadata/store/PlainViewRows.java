package dev.kiln.metadata.store;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** The statements on {@code kiln_plain_views}. Views and tables share their names. */
final class PlainViewRows {
    private static final String SELECT = "SELECT p.name, d.name, v.name, v.definition FROM kiln_plain_views v"
            + " JOIN kiln_namespaces d ON d.id = v.namespace_id JOIN kiln_namespaces p ON p.id = d.parent_id";

    private PlainViewRows() {}

    static Optional<PlainViewRecord> find(SqlRunner sql, TableName name) throws SQLException {
        return sql.find(
                SELECT + " WHERE p.name_key = ? AND d.name_key = ? AND v.name_key = ?",
                PlainViewRows::read,
                Names.key(name.project()),
                Names.key(name.database()),
                Names.key(name.table()));
    }

    static List<PlainViewRecord> in(SqlRunner sql, NamespaceRow database) throws SQLException {
        return sql.list(SELECT + " WHERE d.id = ? ORDER BY v.name_key", PlainViewRows::read, database.id());
    }

    static List<PlainViewRecord> all(SqlRunner sql) throws SQLException {
        return sql.list(SELECT + " ORDER BY p.name_key, d.name_key, v.name_key", PlainViewRows::read);
    }

    /** Takes the place of any view that has the name. Throws {@code ALREADY_EXISTS} if a table has it. */
    static void put(SqlRunner sql, NamespaceRow database, String view, String definition) throws SQLException {
        TableRows.requireNoOtherTable(sql, database, view, "");
        deleteRow(sql, database, view);
        sql.update(
                "INSERT INTO kiln_plain_views (namespace_id, name_key, name, definition) VALUES (?, ?, ?, ?)",
                database.id(),
                Names.key(view),
                view,
                definition);
        NameRevisions.record(sql, new ViewNaming(database.tableName(view), definition));
    }

    /** Returns whether there was such a view. */
    static boolean delete(SqlRunner sql, TableName name) throws SQLException {
        Optional<PlainViewRecord> view = find(sql, name);
        if (view.isPresent()) {
            deleteRow(sql, NamespaceRow.require(sql, name.namespace()), name.table());
            NameRevisions.record(sql, new ViewNaming(view.get().name(), null));
        }
        return view.isPresent();
    }

    static void requireNone(SqlRunner sql, TableName name) throws SQLException {
        Optional<PlainViewRecord> holder = find(sql, name);
        if (holder.isPresent()) {
            throw ErrorCode.TABLE_ALREADY_EXISTS.error(
                    "The view " + holder.get().name() + " already exists. Choose another name.");
        }
    }

    private static void deleteRow(SqlRunner sql, NamespaceRow database, String view) throws SQLException {
        sql.update(
                "DELETE FROM kiln_plain_views WHERE namespace_id = ? AND name_key = ?", database.id(), Names.key(view));
    }

    private static PlainViewRecord read(ResultSet row) throws SQLException {
        return new PlainViewRecord(
                new TableName(row.getString(1), row.getString(2), row.getString(3)), row.getString(4));
    }
}

package dev.kiln.metadata.store;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The statements on {@code kiln_tables} that several facets share. A dropped table belongs to no namespace. */
final class TableRows {
    private static final String HEAD = "version, published_version, oldest_readable_version, dropped_at";
    private static final String SELECT = "SELECT " + HEAD + ", id, name, descriptor FROM kiln_tables";

    /** By their text. Every query looks up each of its tables several times. */
    private static final LoadingCache<String, TableDescriptor> PARSED = Caffeine.newBuilder()
            .maximumWeight(4 << 20)
            .<String, TableDescriptor>weigher((text, table) -> text.length())
            .build(TableDescriptor::fromJson);

    private TableRows() {}

    static TableHead head(SqlRunner sql, String id) throws SQLException {
        return findHead(sql, id).orElseThrow(() -> unknown(id));
    }

    static Optional<TableHead> findHead(SqlRunner sql, String id) throws SQLException {
        return sql.find("SELECT " + HEAD + " FROM kiln_tables WHERE id = ?", TableRows::readHead, id);
    }

    static Optional<TableRecord> findById(SqlRunner sql, String id) throws SQLException {
        return sql.find(SELECT + " WHERE id = ?", TableRows::readRecord, id);
    }

    static Optional<TableRecord> find(SqlRunner sql, TableName name) throws SQLException {
        return sql.find(
                SELECT + " WHERE namespace_id = (" + NamespaceRow.DATABASE_ID + ") AND name_key = ?",
                TableRows::readRecord,
                Names.key(name.project()),
                Names.key(name.database()),
                Names.key(name.table()));
    }

    /** Throws {@code ALREADY_EXISTS} if a table other than {@code id} has the name. */
    static void requireNoOtherTable(SqlRunner sql, NamespaceRow namespace, String table, String id)
            throws SQLException {
        Optional<String> holder = sql.find(
                "SELECT name FROM kiln_tables WHERE namespace_id = ? AND name_key = ? AND id <> ?",
                row -> row.getString(1),
                namespace.id(),
                Names.key(table),
                id);
        if (holder.isPresent()) {
            throw ErrorCode.TABLE_ALREADY_EXISTS.error(
                    "The table " + namespace.tableName(holder.get()) + " already exists. Choose another name.");
        }
    }

    private static void requireNameFree(SqlRunner sql, NamespaceRow namespace, String table, String id)
            throws SQLException {
        requireNoOtherTable(sql, namespace, table, id);
        PlainViewRows.requireNone(sql, namespace.tableName(table));
    }

    static List<TableRecord> dropped(SqlRunner sql, TableName name) throws SQLException {
        return sql
                .list(
                        SELECT
                                + " WHERE name_key = ? AND dropped_at IS NOT NULL AND purging = 0 ORDER BY dropped_at DESC",
                        TableRows::readRecord,
                        Names.key(name.table()))
                .stream()
                .filter(table -> table.descriptor().tableName().equals(name))
                .toList();
    }

    static Map<String, Long> versions(SqlRunner sql) throws SQLException {
        return sql
                .list(
                        "SELECT id, version FROM kiln_tables WHERE dropped_at IS NULL",
                        row -> Map.entry(row.getString(1), row.getLong(2)))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** Reads the descriptor only of a dropped table, so that a table with a damaged one can be dropped. */
    static TableNaming naming(SqlRunner sql, String id) throws SQLException {
        return sql.find(
                        "SELECT p.name, d.name, t.name, t.dropped_at, t.descriptor FROM kiln_tables t"
                                + " LEFT JOIN kiln_namespaces d ON d.id = t.namespace_id"
                                + " LEFT JOIN kiln_namespaces p ON p.id = d.parent_id WHERE t.id = ?",
                        row -> row.getObject(4) == null
                                ? new TableNaming(
                                        new TableName(row.getString(1), row.getString(2), row.getString(3)), null)
                                : new TableNaming(
                                        TableDescriptor.fromJson(row.getString(5))
                                                .tableName(),
                                        Instant.ofEpochMilli(row.getLong(4))),
                        id)
                .orElseThrow(() -> unknown(id));
    }

    /** Adds a table under its descriptor's name, with the namespace's spelling. Throws {@code ALREADY_EXISTS}. */
    static void insert(SqlRunner sql, NamespaceRow namespace, TableDescriptor table, TableHead head)
            throws SQLException {
        TableName name = namespace.tableName(table.tableName().table());
        requireNameFree(sql, namespace, name.table(), table.id());
        insert(sql, namespace.id(), table.withName(name), head, null);
    }

    static void insertDropped(SqlRunner sql, TableDescriptor table, TableHead head, Instant droppedAt)
            throws SQLException {
        insert(sql, null, table, head, droppedAt);
    }

    /** Gives a table, which may have been dropped, a name that must be free. */
    static void name(SqlRunner sql, TableDescriptor table, NamespaceRow namespace, String name, long now)
            throws SQLException {
        requireNameFree(sql, namespace, name, table.id());
        TableDescriptor named = table.withName(namespace.tableName(name)).withLastModified(now);
        sql.update(
                "UPDATE kiln_tables SET namespace_id = ?, name_key = ?, name = ?, descriptor = ?, dropped_at = NULL WHERE id = ?",
                namespace.id(),
                Names.key(name),
                name,
                named.toJson(),
                table.id());
        NameRevisions.record(sql, table.id(), new TableNaming(named.tableName(), null));
        JobRows.rename(sql, table.id(), named.tableName());
    }

    /** Drops the live tables that meet a condition, and returns whether there were any. */
    static boolean dropWhere(SqlRunner sql, long now, String condition, Object... parameters) throws SQLException {
        List<String> ids = sql.list(
                "SELECT id FROM kiln_tables WHERE dropped_at IS NULL AND " + condition,
                row -> row.getString(1),
                parameters);
        for (String id : ids) {
            NameRevisions.record(sql, id, new TableNaming(naming(sql, id).name(), Instant.ofEpochMilli(now)));
            sql.update("UPDATE kiln_tables SET namespace_id = NULL, dropped_at = ? WHERE id = ?", now, id);
        }
        return !ids.isEmpty();
    }

    static KilnException unknown(String id) {
        return ErrorCode.TABLE_NOT_FOUND.error(
                "The metastore has no table with the id " + id + ". Look the table up by its name again.");
    }

    private static void insert(
            SqlRunner sql,
            @Nullable String namespaceId,
            TableDescriptor table,
            TableHead head,
            @Nullable Instant droppedAt)
            throws SQLException {
        TableName name = table.tableName();
        sql.update(
                "INSERT INTO kiln_tables (id, namespace_id, name_key, name, descriptor, " + HEAD
                        + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                table.id(),
                namespaceId,
                Names.key(name.table()),
                name.table(),
                table.toJson(),
                head.version(),
                head.publishedVersion(),
                head.oldestReadableVersion(),
                droppedAt == null ? null : droppedAt.toEpochMilli());
        NameRevisions.record(sql, table.id(), new TableNaming(name, droppedAt));
    }

    private static TableHead readHead(ResultSet row) throws SQLException {
        return new TableHead(
                row.getLong("version"),
                row.getLong("published_version"),
                row.getLong("oldest_readable_version"),
                row.getObject("dropped_at") != null);
    }

    private static TableRecord readRecord(ResultSet row) throws SQLException {
        try {
            return new TableRecord(PARSED.get(row.getString("descriptor")), readHead(row));
        } catch (KilnException e) {
            throw e.code()
                    .error("Table " + row.getString("name") + " (" + row.getString("id") + "): " + e.getMessage(), e);
        }
    }
}

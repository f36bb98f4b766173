package dev.kiln.metadata.store;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/** Tables by name and by id. They are created and changed through {@link Commits}. */
public final class Tables {
    private final Database database;
    private final NameRevisions names;
    private final Clock clock;

    Tables(Database database, NameRevisions names, Clock clock) {
        this.database = database;
        this.names = names;
        this.clock = clock;
    }

    public Optional<TableRecord> find(TableName name) {
        return database.read(sql -> TableRows.find(sql, name));
    }

    /** Finds dropped tables too. */
    public Optional<TableRecord> findById(String id) {
        return database.read(sql -> TableRows.findById(sql, id));
    }

    /** Throws {@code NOT_FOUND} for an unknown id. */
    public TableNaming naming(String id) {
        return database.read(sql -> TableRows.naming(sql, id));
    }

    /** A database's tables, sorted ignoring case; a project itself holds none. Throws {@code NOT_FOUND}. */
    public List<TableName> list(Namespace namespace) {
        return database.read(sql -> NamespaceRow.require(sql, namespace).tables(sql));
    }

    /** Every table, dropped ones too, sorted by name ignoring case. */
    public List<TableEntry> all() {
        return database.read(sql -> sql.list(
                "SELECT id, name, dropped_at FROM kiln_tables ORDER BY name_key, id",
                row -> new TableEntry(
                        row.getString(1),
                        row.getString(2),
                        row.getObject(3) == null ? null : Instant.ofEpochMilli(row.getLong(3)))));
    }

    /** The directories in which tables were made, from the descriptors that can be read. */
    public List<String> locations() {
        List<String> locations = new ArrayList<>();
        for (String json :
                database.read(sql -> sql.list("SELECT descriptor FROM kiln_tables", row -> row.getString(1)))) {
            try {
                locations.add(TableDescriptor.fromJson(json).location());
            } catch (KilnException e) {
                LoggerFactory.getLogger(Tables.class).debug("Passing over a descriptor", e);
            }
        }
        return locations.stream().filter(location -> !location.isEmpty()).toList();
    }

    /** The newest version of each table that has not been dropped, by its id. */
    public Map<String, Long> versions() {
        return database.read(TableRows::versions);
    }

    /**
     * Moves a table to any free name in any database, keeping its id, location and history.
     *
     * @param followers the materialized views that are to read it from now on, each with the source that it replaces
     */
    public void rename(TableName from, TableName to, Map<String, String> followers) {
        to.requireCreatable();
        names.change(sql -> {
            TableDescriptor table = require(sql, "rename", from);
            TableRows.name(sql, table, NamespaceRow.toHold(sql, to), to.table(), clock.millis());
            for (Map.Entry<String, String> follower : followers.entrySet()) {
                Successors.appoint(sql, follower.getKey(), Map.of(follower.getValue(), table.id()), clock.millis());
            }
        });
    }

    /** Exchanges the names of two tables. The materialized views of each are to read the other from now on. */
    public void swap(TableName first, TableName second) {
        names.change(sql -> {
            TableDescriptor one = require(sql, "swap", first);
            TableDescriptor other = require(sql, "swap", second);
            long now = clock.millis();
            sql.update("UPDATE kiln_tables SET namespace_id = NULL WHERE id = ?", one.id());
            TableRows.name(
                    sql, other, NamespaceRow.toHold(sql, first), one.tableName().table(), now);
            TableRows.name(
                    sql,
                    one,
                    NamespaceRow.toHold(sql, second),
                    other.tableName().table(),
                    now);
            Map<String, String> exchange = Map.of(one.id(), other.id(), other.id(), one.id());
            for (String view : Successors.viewsOver(sql, one.id(), other.id())) {
                Successors.appoint(sql, view, exchange, now);
            }
        });
    }

    /** The ids of the sources of views whose last name, before the one that they have, was this. */
    public List<String> lastNamed(TableName name) {
        return database.read(sql -> {
            List<String> ids = new ArrayList<>();
            for (String id : sql.list("SELECT DISTINCT source_id FROM kiln_dependencies", row -> row.getString(1))) {
                List<NameRevision> revisions = NameRevisions.of(sql, id);
                if (revisions.size() > 1
                        && TableNaming.in(revisions.get(revisions.size() - 2))
                                .name()
                                .equals(name)) {
                    ids.add(id);
                }
            }
            return ids;
        });
    }

    /** Frees the name and keeps the record, marked as dropped, for vacuum. Returns false if there is no such table. */
    public boolean drop(TableName name) {
        return names.write(sql -> {
            Optional<NamespaceRow> namespace = NamespaceRow.find(sql, name.namespace());
            boolean dropped = namespace.isPresent()
                    && TableRows.dropWhere(
                            sql,
                            clock.millis(),
                            "namespace_id = ? AND name_key = ?",
                            namespace.get().id(),
                            Names.key(name.table()));
            Dependencies.requireNoneBroken(sql);
            return dropped;
        });
    }

    /** Drops tables by id, all or none. */
    public void dropAll(Collection<String> ids) {
        names.change(sql -> {
            long now = clock.millis();
            for (String id : ids) {
                TableRows.dropWhere(sql, now, "id = ?", id);
            }
            Dependencies.requireNoneBroken(sql);
        });
    }

    /** The dropped tables that had a name and that vacuum has not begun to delete, the last one dropped first. */
    public List<TableRecord> dropped(TableName name) {
        return database.read(sql -> TableRows.dropped(sql, name));
    }

    /**
     * Gives a dropped table its name back, and makes its project and database if they have gone. Throws
     * {@code ALREADY_EXISTS} if the name is taken, and {@code NOT_FOUND} if vacuum has begun to delete the table.
     */
    public void undrop(TableDescriptor table) {
        TableName name = table.tableName();
        names.change(sql -> {
            TableRecord stored = TableRows.dropped(sql, name).stream()
                    .filter(found -> found.descriptor().id().equals(table.id()))
                    .findFirst()
                    .orElseThrow(() -> ErrorCode.TABLE_NOT_FOUND.error(
                            "The dropped table " + name + " has just been vacuumed or brought back."));
            long now = clock.millis();
            TableRows.name(sql, stored.descriptor(), NamespaceRow.ensure(sql, name.namespace()), name.table(), now);
            Shadows.abort(sql, table.id(), now);
        });
    }

    /**
     * Makes a drop final, so that the table's files may be deleted. Returns false if the table has been brought back
     * since it was dropped at this time, or if a writer is registered for it.
     */
    public boolean beginPurge(String id, Instant droppedAt) {
        return database.write(sql -> Writers.of(sql, id).isEmpty()
                && sql.update(
                                "UPDATE kiln_tables SET purging = 1 WHERE id = ? AND dropped_at = ?",
                                id,
                                droppedAt.toEpochMilli())
                        > 0);
    }

    /** Whether vacuum has begun to delete a dropped table. */
    public boolean isPurging(String id) {
        return database.read(sql -> sql.exists("SELECT 1 FROM kiln_tables WHERE id = ? AND purging = 1", id));
    }

    /**
     * The tables that may have a property which ends in this dotted name, whatever its case and backquotes. It spares
     * reading every descriptor, and the caller must look at each that it gets.
     */
    public List<TableDescriptor> mentioning(List<String> name) {
        String pattern = "%" + String.join(".", name).toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9_.]", "%") + "\"%";
        return database.read(sql -> sql.list(
                "SELECT descriptor FROM kiln_tables WHERE dropped_at IS NULL AND LOWER(REPLACE(descriptor, '`', '')) LIKE ?",
                row -> TableDescriptor.fromJson(row.getString(1)),
                pattern));
    }

    private static TableDescriptor require(SqlRunner sql, String action, TableName name) throws SQLException {
        return TableRows.find(sql, name)
                .orElseThrow(() -> ErrorCode.TABLE_NOT_FOUND.error("Cannot " + action + " the table " + name
                        + ": it does not exist. SHOW TABLES lists those that do."))
                .descriptor();
    }
}

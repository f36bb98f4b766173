package dev.kiln.metadata.store;

import dev.kiln.error.KilnException;
import dev.kiln.metadata.store.NameRevision.Subject;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the {@link NameRevision}s, and has each published as soon as it has landed. */
public final class NameRevisions {
    private static final Logger LOG = LoggerFactory.getLogger(NameRevisions.class);
    private static final String SELECT = "SELECT subject, id, revision, content FROM kiln_names WHERE ";
    private static final String WITHOUT_REVISION =
            "SELECT id FROM kiln_tables t WHERE NOT EXISTS (SELECT 1 FROM kiln_names n WHERE n.id = t.id)";

    private final Database database;
    private volatile @Nullable Publisher publisher;

    /** Stores a revision durably, and throws if it cannot, or if another is in its place. */
    public interface Publisher {
        void publish(NameRevision revision) throws IOException;
    }

    NameRevisions(Database database) {
        this.database = database;
    }

    /** Publishes from now on, beginning with what is waiting and with the names from before there were revisions. */
    public void publishTo(Publisher warehouse) {
        publisher = warehouse;
        if (database.read(
                sql -> sql.exists(WITHOUT_REVISION) || !sql.exists(SELECT + "subject = 'NAMESPACE' LIMIT 1"))) {
            database.change(NameRevisions::recordExisting);
        }
        publish(database.read(NameRevisions::unpublished));
    }

    /** The revisions of one table or namespace, oldest first. */
    public List<NameRevision> of(String id) {
        return database.read(sql -> of(sql, id));
    }

    /** The number of the last revision, or 0. */
    public long last(String id) {
        return database.read(sql -> sql.find(
                        "SELECT COALESCE(MAX(revision), 0) FROM kiln_names WHERE id = ?", row -> row.getLong(1), id)
                .orElseThrow());
    }

    public List<NameRevision> unpublished(String id) {
        return database.read(
                sql -> sql.list(SELECT + "id = ? AND published = 0 ORDER BY revision", NameRevisions::read, id));
    }

    /** A revision that cannot be published has landed all the same, and is tried again with the next. */
    public void publish(List<NameRevision> revisions) {
        Publisher warehouse = publisher;
        if (warehouse == null) {
            return;
        }
        List<NameRevision> published = new ArrayList<>();
        Set<String> failed = new HashSet<>();
        for (NameRevision revision : revisions) {
            try {
                if (!failed.contains(revision.id())) {
                    warehouse.publish(revision);
                    published.add(revision);
                }
            } catch (IOException | KilnException e) {
                failed.add(revision.id());
                LOG.warn("The name of {} could not be written to the warehouse yet: {}", revision.id(), e.toString());
            }
        }
        if (!published.isEmpty()) {
            markPublished(published);
        }
    }

    /** Runs a write that may record revisions, and publishes them. */
    <T> T write(Database.Work<T> work) {
        List<NameRevision> waiting = new ArrayList<>();
        T result = database.write(sql -> {
            T done = work.run(sql);
            // Read here, since a metastore that fails over a moment later would no longer have them.
            waiting.addAll(unpublished(sql));
            return done;
        });
        publish(waiting);
        return result;
    }

    void change(Database.Change change) {
        write(sql -> {
            change.apply(sql);
            return true;
        });
    }

    static void record(SqlRunner sql, String tableId, TableNaming naming) throws SQLException {
        append(sql, Subject.TABLE, tableId, naming.toJson());
    }

    static void record(SqlRunner sql, NamespaceNaming naming) throws SQLException {
        append(sql, Subject.NAMESPACE, naming.id(), naming.toJson());
    }

    static void record(SqlRunner sql, ViewNaming naming) throws SQLException {
        append(sql, Subject.VIEW, naming.id(), naming.toJson());
    }

    static List<NameRevision> of(SqlRunner sql, String id) throws SQLException {
        return sql.list(SELECT + "id = ? ORDER BY revision", NameRevisions::read, id);
    }

    /** Takes these for all the revisions that there have been. Publishing them again does no harm. */
    static void replace(SqlRunner sql, String id, List<NameRevision> revisions) throws SQLException {
        forget(sql, id);
        for (NameRevision revision : revisions) {
            insert(sql, revision);
        }
    }

    static void forget(SqlRunner sql, String id) throws SQLException {
        sql.update("DELETE FROM kiln_names WHERE id = ?", id);
    }

    private void markPublished(List<NameRevision> revisions) {
        try {
            database.change(sql -> {
                for (NameRevision revision : revisions) {
                    sql.update(
                            "UPDATE kiln_names SET published = 1 WHERE id = ? AND revision = ? AND content = ?",
                            revision.id(),
                            revision.number(),
                            revision.content());
                }
            });
        } catch (KilnException e) {
            LOG.debug("Published names will be published again", e);
        }
    }

    /** A record that cannot be read is left out, so that it stops nothing but its own table. */
    private static void recordExisting(SqlRunner sql) throws SQLException {
        for (NamespaceRow namespace : NamespaceRow.all(sql)) {
            try {
                record(sql, namespace.naming());
            } catch (KilnException e) {
                LOG.warn("{} is not recorded in the warehouse: {}", namespace.name(), e.getMessage());
            }
        }
        for (String id : sql.list(WITHOUT_REVISION, row -> row.getString(1))) {
            try {
                record(sql, id, TableRows.naming(sql, id));
            } catch (KilnException e) {
                LOG.warn("The name of table {} is not recorded in the warehouse: {}", id, e.getMessage());
            }
        }
    }

    private static void append(SqlRunner sql, Subject subject, String id, String content) throws SQLException {
        Optional<NameRevision> last =
                sql.find(SELECT + "id = ? ORDER BY revision DESC LIMIT 1", NameRevisions::read, id);
        if (last.isEmpty() || !last.get().content().equals(content)) {
            insert(
                    sql,
                    new NameRevision(subject, id, last.map(NameRevision::number).orElse(0L) + 1, content));
        }
    }

    private static void insert(SqlRunner sql, NameRevision revision) throws SQLException {
        sql.update(
                "INSERT INTO kiln_names (subject, id, revision, content, published) VALUES (?, ?, ?, ?, 0)",
                revision.subject().name(),
                revision.id(),
                revision.number(),
                revision.content());
    }

    private static List<NameRevision> unpublished(SqlRunner sql) throws SQLException {
        return sql.list(SELECT + "published = 0 ORDER BY id, revision", NameRevisions::read);
    }

    private static NameRevision read(ResultSet row) throws SQLException {
        return new NameRevision(Subject.valueOf(row.getString(1)), row.getString(2), row.getLong(3), row.getString(4));
    }
}

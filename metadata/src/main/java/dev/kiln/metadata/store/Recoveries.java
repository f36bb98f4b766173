package dev.kiln.metadata.store;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.job.JobRecord;
import dev.kiln.metadata.job.JobState;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Brings the metastore up to what the warehouse's files have. */
public final class Recoveries {
    private final NameRevisions names;
    private final Clock clock;

    Recoveries(NameRevisions names, Clock clock) {
        this.names = names;
        this.clock = clock;
    }

    /**
     * Adopts all or nothing, so that tables can exchange their names. Throws {@code CONFLICT} if one of the tables has
     * changed since it was seen.
     *
     * @param namespaces the revisions of each. One that was dropped stays if it holds anything
     */
    public void adopt(List<List<NameRevision>> namespaces, List<RecoveredTable> tables) {
        names.change(sql -> {
            for (RecoveredTable table : tables) {
                requireAsSeen(sql, table);
                sql.update("DELETE FROM kiln_tables WHERE id = ?", table.id());
            }
            List<NamespaceNaming> namings = new ArrayList<>();
            for (List<NameRevision> revisions : namespaces) {
                NameRevision last = revisions.get(revisions.size() - 1);
                NameRevisions.replace(sql, last.id(), revisions);
                namings.add(NamespaceNaming.in(last));
            }
            // Projects are made before their databases, and dropped after them.
            namings.sort(Comparator.comparing(naming -> naming.name().isProject() == naming.dropped()));
            for (NamespaceNaming naming : namings) {
                if (!naming.dropped()) {
                    put(sql, naming);
                }
            }
            for (RecoveredTable table : tables) {
                adopt(sql, table);
            }
            for (NamespaceNaming naming : namings) {
                if (naming.dropped()) {
                    dropIfEmpty(sql, naming.name());
                }
            }
        });
    }

    private static void requireAsSeen(SqlRunner sql, RecoveredTable table) throws SQLException {
        if (!Objects.equals(TableRows.findHead(sql, table.id()).orElse(null), table.seen())
                || !NameRevisions.of(sql, table.id()).equals(table.seenNames())) {
            throw ErrorCode.CONCURRENT_WRITE.error(table.naming().name()
                    + " changed while it was being recovered. Nothing was changed; recover again.");
        }
    }

    private void adopt(SqlRunner sql, RecoveredTable table) throws SQLException {
        long now = clock.millis();
        String id = table.id();
        NameRevisions.replace(sql, id, table.names());
        TableName name = table.naming().name();
        Instant droppedAt = table.naming().droppedAt();
        TableHead head = new TableHead(table.version(), table.version(), table.oldestVersion(), droppedAt != null);
        TableDescriptor descriptor = table.descriptor().withName(name).withLastModified(now);
        if (droppedAt == null) {
            TableRows.insert(sql, NamespaceRow.ensure(sql, name.namespace()), descriptor, head);
            JobRows.rename(sql, id, name);
        } else {
            TableRows.insertDropped(sql, descriptor, head, droppedAt);
        }
        sql.update("DELETE FROM kiln_claims WHERE table_id = ?", id);
        for (Map.Entry<Long, String> commit : table.commitIds().entrySet()) {
            sql.update(
                    "INSERT INTO kiln_claims (table_id, version, commit_id, claimed_at) VALUES (?, ?, ?, ?)",
                    id,
                    commit.getKey(),
                    commit.getValue(),
                    now);
        }
        Dependencies.replace(sql, id, table.sources());
        stopWork(sql, id, now);
    }

    /** What the metastore takes to be running or waiting may be long done, and must not commit a second time. */
    private static void stopWork(SqlRunner sql, String tableId, long now) throws SQLException {
        Shadows.abort(sql, tableId, now);
        for (JobRecord job : JobRows.where(sql, "table_id = ? AND ended_at IS NULL", tableId)) {
            JobTransitions.move(
                    sql,
                    job,
                    JobState.CANCELLED,
                    "Its table was recovered. Look in the table's history for its commit.",
                    now);
        }
        for (WriterRecord writer : Writers.of(sql, tableId)) {
            Writers.delete(sql, writer.id());
        }
    }

    private static void put(SqlRunner sql, NamespaceNaming naming) throws SQLException {
        Optional<NamespaceRow> row = NamespaceRow.find(sql, naming.name());
        if (row.isPresent()) {
            row.get().setProperties(sql, naming.properties());
            return;
        }
        if (!naming.name().isProject()) {
            NamespaceRow.ensure(sql, Namespace.ofProject(naming.name().project()));
        }
        NamespaceRow.insert(sql, naming.name(), naming.properties());
    }

    private static void dropIfEmpty(SqlRunner sql, Namespace name) throws SQLException {
        Optional<NamespaceRow> row = NamespaceRow.find(sql, name);
        if (row.isPresent() && row.get().databases(sql).isEmpty() && row.get().isEmpty(sql)) {
            row.get().delete(sql);
        } else if (row.isPresent()) {
            NameRevisions.record(sql, row.get().naming());
        }
    }
}

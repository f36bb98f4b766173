package dev.kiln.metadata.store;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import java.sql.SQLException;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * Decides who wins each version of a table, and holds the winning log entries until they are published.
 *
 * <p>When {@link #create} or {@link #claim} throws {@code FAILED}, the commit may or may not have landed, and
 * {@link #commitIdAt} tells which. Any other kind of error means that it certainly has not.
 */
public final class Commits {
    private final Database database;
    private final NameRevisions names;
    private final Clock clock;

    Commits(Database database, NameRevisions names, Clock clock) {
        this.database = database;
        this.names = names;
        this.clock = clock;
    }

    /** Takes no lock. Throws {@code NOT_FOUND} for an unknown id. */
    public TableHead head(String tableId) {
        return database.read(sql -> TableRows.head(sql, tableId));
    }

    /** Names a new table and commits its version 0, both or neither. */
    public void create(TableDescriptor table, Claim versionZero, Writer writer) {
        TableName name = table.tableName();
        name.requireCreatable();
        requireSameTable(versionZero, table.id(), "the descriptor of " + name);
        requireSameTable(versionZero, writer.tableId(), writer.toString());
        if (versionZero.version() != 0) {
            throw ErrorCode.INVALID_ARGUMENT.error(
                    "Cannot create " + name + " with " + versionZero + ". Start at version 0.");
        }
        names.change(sql -> {
            long now = clock.millis();
            Writers.requireRegistered(sql, writer, now);
            NamespaceRow namespace = NamespaceRow.toHold(sql, name);
            if (sql.exists("SELECT 1 FROM kiln_tables WHERE id = ?", table.id())) {
                throw ErrorCode.TABLE_ALREADY_EXISTS.error(
                        "Cannot create " + name + ": the id " + table.id() + " is taken. Give each table a new id.");
            }
            TableRows.insert(sql, namespace, table.withLastModified(now), new TableHead(0, -1, 0, false));
            insert(sql, versionZero, now);
            JobTransitions.noteCommit(sql, writer, 0);
            Dependencies.requireNoneBroken(sql);
        });
    }

    /**
     * The commit point. One that is fenced by {@link Shadows#LEASE} also ends the table's shadow.
     * Throws {@code CONFLICT} if the writer has expired or the precondition fails, and {@code NOT_FOUND}
     * if the table is dropped.
     *
     * @param update changes the descriptor as it is stored now, apart from its name. It runs inside the transaction,
     *     so it must be quick and do no I/O
     * @return false, with nothing committed, if the claim is not for the version after the head
     */
    public boolean claim(Claim claim, Writer writer, Precondition precondition, UnaryOperator<TableDescriptor> update) {
        Lease fence = precondition.lease();
        OptionalLong restored = precondition.readableVersion();
        requireSameTable(claim, writer.tableId(), writer.toString());
        if (fence != null) {
            requireSameTable(claim, fence.tableId(), "the lease " + fence.name());
        }
        return database.write(sql -> {
            long now = clock.millis();
            Writers.requireRegistered(sql, writer, now);
            if (fence != null) {
                Leases.requireHeld(sql, fence);
            }
            TableRecord table =
                    TableRows.findById(sql, claim.tableId()).orElseThrow(() -> TableRows.unknown(claim.tableId()));
            TableName name = table.descriptor().tableName();
            if (table.head().dropped()) {
                throw ErrorCode.TABLE_NOT_FOUND.error(
                        "The table " + name
                                + " was dropped while this write ran, so nothing was committed. Create it again to write to it.");
            }
            if (claim.version() != table.head().version() + 1) {
                return false;
            }
            if (restored.isPresent() && restored.getAsLong() < table.head().oldestReadableVersion()) {
                throw ErrorCode.CONCURRENT_WRITE.error("Version " + restored.getAsLong() + " of " + name
                        + " was removed by vacuum while it was being restored, so nothing was committed. The oldest readable version is now "
                        + table.head().oldestReadableVersion() + ".");
            }
            TableDescriptor updated =
                    update.apply(table.descriptor()).withName(name).withLastModified(now);
            requireSameTable(claim, updated.id(), "the updated descriptor");
            insert(sql, claim, now);
            JobTransitions.noteCommit(sql, writer, claim.version());
            sql.update(
                    "UPDATE kiln_tables SET version = ?, descriptor = ? WHERE id = ?",
                    claim.version(),
                    updated.toJson(),
                    claim.tableId());
            if (fence != null && fence.name().equals(Shadows.LEASE)) {
                Shadows.swapIn(sql, claim.tableId(), now);
            }
            return true;
        });
    }

    /** The commit that won a version, published or not; empty if none has. Throws if vacuum has forgotten which. */
    public Optional<String> commitIdAt(String tableId, long version) {
        return database.read(sql -> {
            Optional<String> winner = sql.find(
                    "SELECT commit_id FROM kiln_claims WHERE table_id = ? AND version = ?",
                    row -> row.getString(1),
                    tableId,
                    version);
            if (winner.isEmpty()
                    && sql.exists(
                            "SELECT 1 FROM kiln_tables WHERE id = ? AND oldest_readable_version > ?",
                            tableId,
                            version)) {
                throw ErrorCode.VERSION_NOT_FOUND.error(
                        "Vacuum has removed the record of version " + version + " of table " + tableId + ".");
            }
            return winner;
        });
    }

    /** Whether a version is known to have been won by another commit than this. */
    public boolean isAnothers(String tableId, long version, String commitId) {
        return database.read(sql -> sql.exists(
                "SELECT 1 FROM kiln_claims WHERE table_id = ? AND version = ? AND commit_id <> ?",
                tableId,
                version,
                commitId));
    }

    /** The commit that won each readable version. */
    public Map<Long, String> commitIds(String tableId) {
        return database
                .read(sql -> sql.list(
                        "SELECT c.version, c.commit_id FROM kiln_tables t JOIN kiln_claims c"
                                + " ON c.table_id = t.id AND c.version >= t.oldest_readable_version WHERE t.id = ?",
                        row -> Map.entry(row.getLong(1), row.getString(2)),
                        tableId))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** The committed versions that may be missing from the table's log, oldest first. */
    public List<Claim> unpublished(String tableId) {
        return database.read(sql -> sql.list(
                "SELECT c.version, c.commit_id, c.content FROM kiln_tables t JOIN kiln_claims c"
                        + " ON c.table_id = t.id AND c.version > t.published_version WHERE t.id = ? ORDER BY c.version",
                row -> new Claim(tableId, row.getLong(1), row.getString(2), row.getBytes(3)),
                tableId));
    }

    /**
     * Records that the log durably holds every version up to this claim's, and forgets their bytes. Never moves back.
     * Throws {@code INVALID} unless the claim has won its version.
     */
    public void markPublished(Claim claim) {
        String tableId = claim.tableId();
        database.change(sql -> {
            TableHead head = TableRows.head(sql, tableId);
            if (claim.version() <= head.publishedVersion()) {
                return;
            }
            if (!sql.exists(
                    "SELECT 1 FROM kiln_claims WHERE table_id = ? AND version = ? AND commit_id = ?",
                    tableId,
                    claim.version(),
                    claim.commitId())) {
                throw ErrorCode.INVALID_ARGUMENT.error(
                        "Cannot mark " + claim + " as published: the metastore has no such claim.");
            }
            sql.update(
                    "UPDATE kiln_claims SET content = NULL WHERE table_id = ? AND version > ? AND version <= ?",
                    tableId,
                    head.publishedVersion(),
                    claim.version());
            sql.update("UPDATE kiln_tables SET published_version = ? WHERE id = ?", claim.version(), tableId);
        });
    }

    private static void insert(SqlRunner sql, Claim claim, long now) throws SQLException {
        sql.update(
                "INSERT INTO kiln_claims (table_id, version, commit_id, claimed_at, content) VALUES (?, ?, ?, ?, ?)",
                claim.tableId(),
                claim.version(),
                claim.commitId(),
                now,
                claim.bytes());
    }

    private static void requireSameTable(Claim claim, String tableId, String owner) {
        if (!claim.tableId().equals(tableId)) {
            throw ErrorCode.INVALID_ARGUMENT.error(
                    "Cannot " + claim + ": " + owner + " belongs to table " + tableId + ".");
        }
    }
}

package dev.kiln.metadata.store;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Namespace;
import java.sql.SQLException;
import java.time.Clock;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Projects and their databases. Lists are sorted by name, ignoring case. */
public final class Namespaces {
    private final Database database;
    private final NameRevisions revisions;
    private final Clock clock;

    Namespaces(Database database, NameRevisions revisions, Clock clock) {
        this.database = database;
        this.revisions = revisions;
        this.clock = clock;
    }

    /** Throws {@code ALREADY_EXISTS}, or {@code NOT_FOUND} for a database whose project is missing. */
    public void create(Namespace name, Map<String, String> properties) {
        name.requireCreatable();
        revisions.change(sql -> {
            Optional<NamespaceRow> existing = NamespaceRow.find(sql, name);
            if (existing.isPresent()) {
                throw ErrorCode.NAMESPACE_ALREADY_EXISTS.error(
                        "The " + NamespaceRow.describe(existing.get().name())
                                + " already exists. Use it, or choose another name.");
            }
            NamespaceRow.insert(sql, name, properties);
        });
    }

    /** Throws {@code NOT_FOUND} for a database whose project is missing. */
    public void createIfMissing(Namespace name) {
        try {
            create(name, Map.of());
        } catch (KilnException e) {
            if (e.kind() != ErrorKind.ALREADY_EXISTS) {
                throw e;
            }
        }
    }

    public Optional<NamespaceRecord> find(Namespace name) {
        return database.read(sql -> NamespaceRow.find(sql, name)).map(Namespaces::toRecord);
    }

    public List<Namespace> projects() {
        return names(database.read(NamespaceRow::projects));
    }

    /** Every project, each followed by its databases. */
    public List<Namespace> all() {
        return names(database.read(NamespaceRow::all));
    }

    public List<NamespaceRecord> projectRecords() {
        return database.read(NamespaceRow::projects).stream()
                .map(Namespaces::toRecord)
                .toList();
    }

    /** Throws {@code NOT_FOUND} if the project is missing. */
    public List<Namespace> databases(String project) {
        return names(database.read(
                sql -> NamespaceRow.require(sql, Namespace.ofProject(project)).databases(sql)));
    }

    /** Replaces the properties atomically by what {@code update} makes of a copy of them. Throws {@code NOT_FOUND}. */
    public void updateProperties(Namespace name, UnaryOperator<Map<String, String>> update) {
        revisions.change(sql -> {
            NamespaceRow row = NamespaceRow.require(sql, name);
            row.setProperties(sql, update.apply(new LinkedHashMap<>(row.properties())));
        });
    }

    /** Whether a project has no databases, or a database no tables or views. Throws {@code NOT_FOUND}. */
    public boolean isEmpty(Namespace name) {
        return database.read(sql -> NamespaceRow.require(sql, name).isEmpty(sql));
    }

    /** Returns false if there is no such namespace. Throws {@code INVALID} if it is not empty. */
    public boolean drop(Namespace name) {
        requireDroppable(name);
        return revisions.write(sql -> {
            Optional<NamespaceRow> row = NamespaceRow.find(sql, name);
            if (row.isPresent() && !row.get().isEmpty(sql)) {
                throw ErrorCode.NAMESPACE_IN_USE.error(
                        "Cannot drop the " + NamespaceRow.describe(row.get().name())
                                + ": it is not empty. Drop its " + (name.isProject() ? "databases" : "tables")
                                + " first, or use CASCADE.");
            }
            return row.isPresent() && delete(sql, row.get());
        });
    }

    /** Drops a namespace and everything in it at once. Returns false if there is no such namespace. */
    public boolean dropCascade(Namespace name) {
        requireDroppable(name);
        return revisions.write(sql -> {
            Optional<NamespaceRow> row = NamespaceRow.find(sql, name);
            boolean dropped = row.isPresent() && delete(sql, row.get());
            Dependencies.requireNoneBroken(sql);
            return dropped;
        });
    }

    private boolean delete(SqlRunner sql, NamespaceRow row) throws SQLException {
        for (NamespaceRow child : row.databases(sql)) {
            delete(sql, child);
        }
        TableRows.dropWhere(sql, clock.millis(), "namespace_id = ?", row.id());
        for (PlainViewRecord view : PlainViewRows.in(sql, row)) {
            PlainViewRows.delete(sql, view.name());
        }
        row.delete(sql);
        return true;
    }

    private static void requireDroppable(Namespace name) {
        if (name.equals(Namespace.DEFAULT) || name.equals(Namespace.ofProject(Namespace.DEFAULT.project()))) {
            throw ErrorCode.NAMESPACE_IN_USE.error("Cannot drop the " + NamespaceRow.describe(name)
                    + ": it always exists. Drop what is in it instead.");
        }
    }

    private static List<Namespace> names(List<NamespaceRow> rows) {
        return rows.stream().map(NamespaceRow::name).toList();
    }

    private static NamespaceRecord toRecord(NamespaceRow row) {
        return new NamespaceRecord(row.name(), row.properties());
    }
}

package dev.kiln.metadata.store;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** The views that store no rows. Lists are sorted by name, ignoring case. */
public final class PlainViews {
    private final Database database;
    private final NameRevisions names;

    PlainViews(Database database, NameRevisions names) {
        this.database = database;
        this.names = names;
    }

    public Optional<PlainViewRecord> find(TableName name) {
        return database.read(sql -> PlainViewRows.find(sql, name));
    }

    /** Throws {@code NOT_FOUND} if the database is missing. */
    public List<PlainViewRecord> list(Namespace namespace) {
        return database.read(sql -> PlainViewRows.in(sql, NamespaceRow.require(sql, namespace)));
    }

    public List<PlainViewRecord> all() {
        return database.read(PlainViewRows::all);
    }

    /** Throws {@code ALREADY_EXISTS} if a table has the name, or a view that is not to be replaced. */
    public void create(TableName name, String definition, boolean replace) {
        name.requireCreatable();
        names.change(sql -> {
            if (!replace) {
                PlainViewRows.requireNone(sql, name);
            }
            PlainViewRows.put(sql, NamespaceRow.toHold(sql, name), name.table(), definition);
        });
    }

    /** Replaces the definition atomically. Throws {@code NOT_FOUND}. */
    public void update(TableName name, UnaryOperator<String> change) {
        names.change(sql -> {
            PlainViewRecord view = require(sql, name);
            PlainViewRows.put(
                    sql, NamespaceRow.toHold(sql, name), view.name().table(), change.apply(view.definition()));
        });
    }

    public void rename(TableName from, TableName to) {
        to.requireCreatable();
        names.change(sql -> {
            PlainViewRecord view = require(sql, from);
            PlainViewRows.delete(sql, from);
            PlainViewRows.requireNone(sql, to);
            PlainViewRows.put(sql, NamespaceRow.toHold(sql, to), to.table(), view.definition());
        });
    }

    /** Returns false if there is no such view. */
    public boolean drop(TableName name) {
        return names.write(sql -> PlainViewRows.delete(sql, name));
    }

    /** Takes a view's published revisions for all that there have been. A table that has its name keeps it. */
    public void recover(List<NameRevision> revisions) {
        ViewNaming last = ViewNaming.in(revisions.get(revisions.size() - 1));
        TableName name = last.name();
        String definition = last.definition();
        names.change(sql -> {
            NameRevisions.replace(sql, last.id(), revisions);
            if (definition == null || TableRows.find(sql, name).isPresent()) {
                PlainViewRows.delete(sql, name);
            } else {
                PlainViewRows.put(sql, NamespaceRow.ensure(sql, name.namespace()), name.table(), definition);
            }
        });
    }

    private static PlainViewRecord require(SqlRunner sql, TableName name) throws SQLException {
        return PlainViewRows.find(sql, name)
                .orElseThrow(() -> ErrorCode.TABLE_NOT_FOUND.error(
                        "The view " + name + " does not exist. SHOW VIEWS lists those that do."));
    }
}

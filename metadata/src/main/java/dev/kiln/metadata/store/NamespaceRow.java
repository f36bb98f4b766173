package dev.kiln.metadata.store;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;

/** A row of {@code kiln_namespaces}. Its name has the stored spelling. */
record NamespaceRow(String id, Namespace name, String propertiesJson) {
    /** The {@code parent_id} of a project. Not null, which a unique constraint would pass over. */
    private static final String NO_PARENT = "";

    /** Takes the keys of a project and of a database. */
    static final String DATABASE_ID = "SELECT d.id FROM kiln_namespaces d JOIN kiln_namespaces p ON p.id = d.parent_id"
            + " WHERE p.parent_id = '" + NO_PARENT + "' AND p.name_key = ? AND d.name_key = ?";

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final TypeReference<Map<String, String>> PROPERTIES = new TypeReference<>() {};
    private static final String SELECT = "SELECT id, name, properties FROM kiln_namespaces WHERE parent_id = ?";

    static Optional<NamespaceRow> find(SqlRunner sql, Namespace name) throws SQLException {
        String byName = SELECT + " AND name_key = ?";
        Optional<NamespaceRow> project =
                sql.find(byName, NamespaceRow::readProject, NO_PARENT, Names.key(name.project()));
        String database = name.database();
        if (project.isEmpty() || database == null) {
            return project;
        }
        return sql.find(byName, project.get()::readDatabase, project.get().id, Names.key(database));
    }

    static NamespaceRow require(SqlRunner sql, Namespace name) throws SQLException {
        Optional<NamespaceRow> found = find(sql, name);
        if (found.isPresent()) {
            return found.get();
        }
        Namespace project = Namespace.ofProject(name.project());
        Namespace missing = find(sql, project).isEmpty() ? project : name;
        throw ErrorCode.NAMESPACE_NOT_FOUND.error(
                "The " + describe(missing) + " does not exist. Create it with CREATE NAMESPACE " + missing + ".");
    }

    static List<NamespaceRow> projects(SqlRunner sql) throws SQLException {
        return sql.list(SELECT + " ORDER BY name_key", NamespaceRow::readProject, NO_PARENT);
    }

    static List<NamespaceRow> all(SqlRunner sql) throws SQLException {
        List<NamespaceRow> all = new ArrayList<>();
        for (NamespaceRow project : projects(sql)) {
            all.add(project);
            all.addAll(project.databases(sql));
        }
        return all;
    }

    /** Throws {@code NOT_FOUND} for a database whose project is missing. */
    static NamespaceRow insert(SqlRunner sql, Namespace name, Map<String, String> properties) throws SQLException {
        String parentId = name.isProject()
                ? NO_PARENT
                : require(sql, Namespace.ofProject(name.project())).id();
        String ownName = Objects.requireNonNullElse(name.database(), name.project());
        sql.update(
                "INSERT INTO kiln_namespaces (id, parent_id, name_key, name, properties) VALUES (?, ?, ?, ?, ?)",
                UUID.randomUUID().toString(),
                parentId,
                Names.key(ownName),
                ownName,
                JSON.valueToTree(properties).toString());
        NamespaceRow made = require(sql, name);
        NameRevisions.record(sql, made.naming());
        return made;
    }

    /** Makes it, and its project, if they are missing. */
    static NamespaceRow ensure(SqlRunner sql, Namespace name) throws SQLException {
        Optional<NamespaceRow> found = find(sql, name);
        if (found.isEmpty() && !name.isProject()) {
            ensure(sql, Namespace.ofProject(name.project()));
        }
        return found.isPresent() ? found.get() : insert(sql, name, Map.of());
    }

    /** The database in which a table or a view is to have this name. A project's default one is made when it is first needed. */
    static NamespaceRow toHold(SqlRunner sql, TableName name) throws SQLException {
        Namespace database = name.namespace();
        return database.isDefault()
                        && find(sql, Namespace.ofProject(name.project())).isPresent()
                ? ensure(sql, database)
                : require(sql, database);
    }

    static String describe(Namespace name) {
        return (name.isProject() ? "project " : "database ") + name;
    }

    Map<String, String> properties() {
        try {
            return JSON.readValue(propertiesJson, PROPERTIES);
        } catch (JsonProcessingException e) {
            // Jackson's own message quotes the text, which may be secret.
            throw ErrorCode.DAMAGED_METASTORE.error("The properties of the " + describe(name)
                    + " are not valid JSON. Restore the metastore from a backup, and run kiln recover.");
        }
    }

    NamespaceNaming naming() {
        return new NamespaceNaming(name, properties(), false);
    }

    void setProperties(SqlRunner sql, Map<String, String> properties) throws SQLException {
        sql.update(
                "UPDATE kiln_namespaces SET properties = ? WHERE id = ?",
                JSON.valueToTree(properties).toString(),
                id);
        NameRevisions.record(sql, new NamespaceNaming(name, properties, false));
    }

    /** Deletes one that is empty, with the grants and the jobs of a project. */
    void delete(SqlRunner sql) throws SQLException {
        sql.update("DELETE FROM kiln_grants WHERE project_id = ?", id);
        if (name.isProject()) {
            JobRows.deleteAllOf(sql, name.project());
        }
        sql.update("DELETE FROM kiln_namespaces WHERE id = ?", id);
        NameRevisions.record(sql, new NamespaceNaming(name, Map.of(), true));
    }

    /** Empty unless this is a project. */
    List<NamespaceRow> databases(SqlRunner sql) throws SQLException {
        return sql.list(SELECT + " ORDER BY name_key", this::readDatabase, id);
    }

    /** Empty unless this is a database. */
    List<TableName> tables(SqlRunner sql) throws SQLException {
        return sql.list(
                "SELECT name FROM kiln_tables WHERE namespace_id = ? ORDER BY name_key",
                row -> tableName(row.getString("name")),
                id);
    }

    /** A default database that holds nothing does not count, since nobody may have asked for it. */
    boolean isEmpty(SqlRunner sql) throws SQLException {
        for (NamespaceRow database : databases(sql)) {
            if (!database.name.isDefault() || !database.isEmpty(sql)) {
                return false;
            }
        }
        return tables(sql).isEmpty() && PlainViewRows.in(sql, this).isEmpty();
    }

    TableName tableName(String table) {
        return new TableName(name.project(), Objects.requireNonNull(name.database()), table);
    }

    private static NamespaceRow readProject(ResultSet row) throws SQLException {
        return new NamespaceRow(
                row.getString("id"), Namespace.ofProject(row.getString("name")), row.getString("properties"));
    }

    private NamespaceRow readDatabase(ResultSet row) throws SQLException {
        return new NamespaceRow(
                row.getString("id"), new Namespace(name.project(), row.getString("name")), row.getString("properties"));
    }
}

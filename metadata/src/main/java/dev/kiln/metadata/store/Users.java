package dev.kiln.metadata.store;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.Role;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The server's users and their roles. Names match ignoring case. Each change to a missing user throws {@code NOT_FOUND}. */
public final class Users {
    private static final String SELECT = "SELECT name, password_hash, admin FROM kiln_users";

    private final Database database;

    Users(Database database) {
        this.database = database;
    }

    /** Throws {@code INVALID} unless a user may have this name. */
    public static void requireCreatable(String name) {
        Names.requireCreatable("user", name);
        if (name.contains(":")) {
            throw ErrorCode.INVALID_NAME.error(
                    "The user name " + name + " has a colon, which HTTP Basic cannot carry. Choose another name.");
        }
    }

    public void add(String name, String passwordHash, boolean admin) {
        requireCreatable(name);
        database.change(sql -> {
            if (find(sql, name).isPresent()) {
                throw ErrorCode.USER_ALREADY_EXISTS.error("The user " + name + " already exists. Choose another name.");
            }
            insert(sql, name, passwordHash, admin);
        });
    }

    /** Adds a global admin, unless there is one or the name is taken. Returns whether it did. */
    public boolean addFirstAdmin(String name, String passwordHash) {
        return database.write(sql -> {
            boolean first = !sql.exists(SELECT + " WHERE admin = 1 OR name_key = ?", Names.key(name));
            if (first) {
                insert(sql, name, passwordHash, true);
            }
            return first;
        });
    }

    public Optional<UserRecord> find(String name) {
        return database.read(sql -> find(sql, name));
    }

    public UserRecord require(String name) {
        return database.read(sql -> require(sql, name));
    }

    /** Sorted by name, ignoring case. */
    public List<UserRecord> all() {
        return database.read(sql -> sql.list(SELECT + " ORDER BY name_key", row -> read(sql, row)));
    }

    public void setPasswordHash(String name, String passwordHash) {
        change(
                name,
                (sql, key) ->
                        sql.update("UPDATE kiln_users SET password_hash = ? WHERE name_key = ?", passwordHash, key));
    }

    public void setAdmin(String name, boolean admin) {
        change(
                name,
                (sql, key) -> sql.update("UPDATE kiln_users SET admin = ? WHERE name_key = ?", admin ? 1 : 0, key));
    }

    /** Replaces the user's role in a project, which must exist. The grant ends when the project is dropped. */
    public void grant(String name, String project, Role role) {
        change(name, (sql, key) -> {
            String projectId =
                    NamespaceRow.require(sql, Namespace.ofProject(project)).id();
            deleteGrant(sql, key, projectId);
            sql.update(
                    "INSERT INTO kiln_grants (user_key, project_id, role) VALUES (?, ?, ?)",
                    key,
                    projectId,
                    role.toString());
        });
    }

    public void revoke(String name, String project) {
        change(
                name,
                (sql, key) -> deleteGrant(
                        sql,
                        key,
                        NamespaceRow.require(sql, Namespace.ofProject(project)).id()));
    }

    public void remove(String name) {
        change(name, (sql, key) -> {
            sql.update("DELETE FROM kiln_grants WHERE user_key = ?", key);
            sql.update("DELETE FROM kiln_tokens WHERE user_key = ?", key);
            sql.update("DELETE FROM kiln_users WHERE name_key = ?", key);
        });
    }

    private void change(String name, UserChange change) {
        database.change(sql -> change.apply(sql, Names.key(require(sql, name).name())));
    }

    private static void insert(SqlRunner sql, String name, String passwordHash, boolean admin) throws SQLException {
        sql.update(
                "INSERT INTO kiln_users (name_key, name, password_hash, admin) VALUES (?, ?, ?, ?)",
                Names.key(name),
                name,
                passwordHash,
                admin ? 1 : 0);
    }

    private static void deleteGrant(SqlRunner sql, String userKey, String projectId) throws SQLException {
        sql.update("DELETE FROM kiln_grants WHERE user_key = ? AND project_id = ?", userKey, projectId);
    }

    static UserRecord require(SqlRunner sql, String name) throws SQLException {
        return find(sql, name)
                .orElseThrow(() -> ErrorCode.USER_NOT_FOUND.error(
                        "There is no user " + name + ". 'kiln user list' shows those there are."));
    }

    static Optional<UserRecord> find(SqlRunner sql, String name) throws SQLException {
        return sql.find(SELECT + " WHERE name_key = ?", row -> read(sql, row), Names.key(name));
    }

    private static UserRecord read(SqlRunner sql, ResultSet user) throws SQLException {
        Map<Namespace, Role> grants = new LinkedHashMap<>();
        sql.list(
                        "SELECT p.name, g.role FROM kiln_grants g JOIN kiln_namespaces p ON p.id = g.project_id"
                                + " WHERE g.user_key = ? ORDER BY p.name_key",
                        row -> Map.entry(
                                Namespace.ofProject(row.getString(1)),
                                Role.valueOf(row.getString(2).toUpperCase(Locale.ROOT))),
                        Names.key(user.getString("name")))
                .forEach(grant -> grants.put(grant.getKey(), grant.getValue()));
        return new UserRecord(
                user.getString("name"), user.getString("password_hash"), user.getInt("admin") == 1, grants);
    }

    @FunctionalInterface
    private interface UserChange {
        void apply(SqlRunner sql, String userKey) throws SQLException;
    }
}

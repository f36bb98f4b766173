package dev.kiln.metadata.store;

import dev.kiln.error.ErrorCode;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;

/** The schema's history. Step {@code n} leads to version {@code n}; a released step is never edited. */
final class Migrations {
    private static final List<Step> STEPS = List.of(
            Migrations::createSchema,
            Migrations::recordWhatWritersRead,
            Migrations::addViews,
            Migrations::addShadows,
            Migrations::addJobs,
            Migrations::addUsers,
            Migrations::addRecovery,
            Migrations::addPlainViews,
            Migrations::addTokens,
            Migrations::addQueries);

    private static final List<String> FIRST_SCHEMA = List.of("""
            CREATE TABLE kiln_metastore (
              id VARCHAR(36) NOT NULL PRIMARY KEY,
              schema_version INTEGER NOT NULL)""", """
            CREATE TABLE kiln_namespaces (
              id VARCHAR(36) NOT NULL PRIMARY KEY,
              parent_id VARCHAR(36) NOT NULL,
              name_key VARCHAR(256) NOT NULL,
              name VARCHAR(128) NOT NULL,
              properties TEXT NOT NULL,
              UNIQUE (parent_id, name_key))""", """
            CREATE TABLE kiln_tables (
              id VARCHAR(36) NOT NULL PRIMARY KEY,
              namespace_id VARCHAR(36),
              name_key VARCHAR(256) NOT NULL,
              name VARCHAR(128) NOT NULL,
              version BIGINT NOT NULL,
              published_version BIGINT NOT NULL,
              oldest_readable_version BIGINT NOT NULL,
              dropped_at BIGINT,
              descriptor TEXT NOT NULL,
              UNIQUE (namespace_id, name_key))""", """
            CREATE TABLE kiln_claims (
              table_id VARCHAR(36) NOT NULL,
              version BIGINT NOT NULL,
              commit_id VARCHAR(255) NOT NULL,
              claimed_at BIGINT NOT NULL,
              content BLOB,
              PRIMARY KEY (table_id, version))""", """
            CREATE TABLE kiln_writers (
              id VARCHAR(36) NOT NULL PRIMARY KEY,
              table_id VARCHAR(36) NOT NULL,
              registered_at BIGINT NOT NULL,
              heartbeat_at BIGINT NOT NULL,
              description TEXT NOT NULL)""", """
            CREATE TABLE kiln_reservations (
              id VARCHAR(36) NOT NULL PRIMARY KEY,
              writer_id VARCHAR(36) NOT NULL,
              scope TEXT NOT NULL)""", """
            CREATE TABLE kiln_leases (
              table_id VARCHAR(36) NOT NULL,
              name VARCHAR(128) NOT NULL,
              token BIGINT NOT NULL,
              holder_id VARCHAR(36) NOT NULL,
              PRIMARY KEY (table_id, name))""");

    private Migrations() {}

    static boolean isCurrent(SqlRunner sql, Dialect dialect) throws SQLException {
        return knownVersion(sql, dialect) == STEPS.size();
    }

    /** Applies the missing steps, which another process may have just done, and returns the version reached. */
    static int apply(SqlRunner sql, Dialect dialect) throws SQLException {
        for (int version = knownVersion(sql, dialect); version < STEPS.size(); version++) {
            STEPS.get(version).apply(sql, dialect);
            sql.update("UPDATE kiln_metastore SET schema_version = ?", version + 1);
        }
        return STEPS.size();
    }

    static int storedVersion(SqlRunner sql) throws SQLException {
        return sql.find("SELECT schema_version FROM kiln_metastore", row -> row.getInt(1))
                .orElseThrow(
                        () -> ErrorCode.DAMAGED_METASTORE.error(
                                "The metastore's table kiln_metastore is empty. Restore the metastore from a backup, and run kiln recover."));
    }

    static void requireKnown(int version, Dialect dialect) {
        if (version > STEPS.size()) {
            throw ErrorCode.NEWER_FORMAT.error("The metastore " + dialect.location() + " has schema version " + version
                    + ", and this release reads up to " + STEPS.size() + ". Upgrade Kiln.");
        }
    }

    private static int knownVersion(SqlRunner sql, Dialect dialect) throws SQLException {
        // In MySQL the first tables can be seen before their first rows.
        boolean begun = dialect.hasTable(sql, "kiln_metastore")
                && (sql.exists("SELECT 1 FROM kiln_metastore")
                        || (dialect.hasTable(sql, "kiln_namespaces") && sql.exists("SELECT 1 FROM kiln_namespaces")));
        int version = begun ? storedVersion(sql) : 0;
        requireKnown(version, dialect);
        return version;
    }

    private static void recordWhatWritersRead(SqlRunner sql, Dialect dialect) throws SQLException {
        dialect.define(sql, "ALTER TABLE kiln_writers ADD COLUMN base_version BIGINT NOT NULL DEFAULT 0");
        dialect.define(sql, "ALTER TABLE kiln_writers ADD COLUMN rewrites INTEGER NOT NULL DEFAULT 0");
    }

    private static void addViews(SqlRunner sql, Dialect dialect) throws SQLException {
        dialect.define(sql, """
                CREATE TABLE kiln_dependencies (
                    view_id VARCHAR(36) NOT NULL,
                    source_id VARCHAR(36) NOT NULL,
                    version BIGINT NOT NULL,
                    PRIMARY KEY (source_id, view_id))""");
        dialect.define(sql, """
                CREATE TABLE kiln_view_failures (
                    view_id VARCHAR(36) NOT NULL PRIMARY KEY,
                    failed_at BIGINT NOT NULL,
                    message TEXT NOT NULL)""");
    }

    private static void addShadows(SqlRunner sql, Dialect dialect) throws SQLException {
        dialect.define(sql, """
                CREATE TABLE kiln_shadows (
                  table_id VARCHAR(36) NOT NULL PRIMARY KEY,
                  opened_at BIGINT NOT NULL,
                  swapper_id VARCHAR(36),
                  writers_wait_until BIGINT)""");
        dialect.define(sql, """
                CREATE TABLE kiln_shadow_log (
                  table_id VARCHAR(36) NOT NULL,
                  entry BIGINT NOT NULL,
                  content TEXT NOT NULL,
                  PRIMARY KEY (table_id, entry))""");
        dialect.define(sql, """
                CREATE TABLE kiln_shadow_parts (
                  table_id VARCHAR(36) NOT NULL,
                  path TEXT NOT NULL,
                  bytes BIGINT NOT NULL)""");
        // A path may be too long for a key.
        dialect.define(sql, "CREATE INDEX kiln_shadow_parts_by_table ON kiln_shadow_parts (table_id)");
        dialect.define(sql, """
                CREATE TABLE kiln_shadow_pins (
                  table_id VARCHAR(36) NOT NULL,
                  source_id VARCHAR(36) NOT NULL,
                  version BIGINT NOT NULL,
                  PRIMARY KEY (table_id, source_id))""");
    }

    private static void addJobs(SqlRunner sql, Dialect dialect) throws SQLException {
        dialect.define(sql, """
                CREATE TABLE kiln_jobs (
                  id VARCHAR(36) NOT NULL PRIMARY KEY,
                  kind VARCHAR(32) NOT NULL,
                  state VARCHAR(16) NOT NULL,
                  table_id VARCHAR(36),
                  project VARCHAR(128),
                  project_key VARCHAR(256),
                  database_name VARCHAR(128),
                  table_name VARCHAR(128),
                  submitter TEXT NOT NULL,
                  request TEXT NOT NULL,
                  parent_id VARCHAR(36),
                  queued INTEGER NOT NULL,
                  attempt INTEGER NOT NULL,
                  failures INTEGER NOT NULL,
                  runner VARCHAR(64),
                  created_at BIGINT NOT NULL,
                  due_at BIGINT NOT NULL,
                  started_at BIGINT,
                  ended_at BIGINT,
                  heartbeat_at BIGINT,
                  updated_at BIGINT NOT NULL,
                  progress DOUBLE PRECISION NOT NULL,
                  steps TEXT NOT NULL,
                  committed_version BIGINT,
                  result TEXT NOT NULL,
                  error_kind VARCHAR(32),
                  error TEXT)""");
        dialect.define(sql, "CREATE INDEX kiln_jobs_by_state ON kiln_jobs (state, due_at)");
        dialect.define(sql, "CREATE INDEX kiln_jobs_by_table ON kiln_jobs (table_id, kind)");
        dialect.define(sql, "CREATE INDEX kiln_jobs_by_start ON kiln_jobs (created_at)");
        dialect.define(sql, "CREATE INDEX kiln_jobs_by_end ON kiln_jobs (ended_at)");
        dialect.define(sql, """
                CREATE TABLE kiln_job_log (
                  job_id VARCHAR(36) NOT NULL,
                  line BIGINT NOT NULL,
                  logged_at BIGINT NOT NULL,
                  step TEXT NOT NULL,
                  message TEXT NOT NULL,
                  PRIMARY KEY (job_id, line))""");
        dialect.define(sql, """
                CREATE TABLE kiln_schedules (
                  table_id VARCHAR(36) NOT NULL,
                  kind VARCHAR(32) NOT NULL,
                  schedule TEXT NOT NULL,
                  table_version BIGINT NOT NULL,
                  due_at BIGINT NOT NULL,
                  job_id VARCHAR(36),
                  PRIMARY KEY (table_id, kind))""");
        dialect.define(
                sql, "CREATE TABLE kiln_servers (id VARCHAR(36) NOT NULL PRIMARY KEY, heartbeat_at BIGINT NOT NULL)");
        dialect.define(sql, "ALTER TABLE kiln_writers ADD COLUMN job_id VARCHAR(36)");
    }

    private static void addUsers(SqlRunner sql, Dialect dialect) throws SQLException {
        dialect.define(sql, """
                CREATE TABLE kiln_users (
                    name_key VARCHAR(256) NOT NULL PRIMARY KEY,
                    name VARCHAR(128) NOT NULL,
                    password_hash VARCHAR(255) NOT NULL,
                    admin INTEGER NOT NULL)""");
        dialect.define(sql, """
                CREATE TABLE kiln_grants (
                    user_key VARCHAR(256) NOT NULL,
                    project_id VARCHAR(36) NOT NULL,
                    role VARCHAR(32) NOT NULL,
                    PRIMARY KEY (user_key, project_id))""");
    }

    private static void addRecovery(SqlRunner sql, Dialect dialect) throws SQLException {
        dialect.define(sql, """
                CREATE TABLE kiln_names (
                  id VARCHAR(36) NOT NULL,
                  revision BIGINT NOT NULL,
                  subject VARCHAR(16) NOT NULL,
                  content TEXT NOT NULL,
                  published INTEGER NOT NULL,
                  PRIMARY KEY (id, revision))""");
        dialect.define(sql, "CREATE INDEX kiln_names_by_published ON kiln_names (published)");
        dialect.define(sql, "ALTER TABLE kiln_tables ADD COLUMN purging INTEGER NOT NULL DEFAULT 0");
        dialect.define(sql, "ALTER TABLE kiln_metastore ADD COLUMN warehouse_location TEXT");
    }

    private static void addPlainViews(SqlRunner sql, Dialect dialect) throws SQLException {
        dialect.define(sql, """
                CREATE TABLE kiln_plain_views (
                    namespace_id VARCHAR(36) NOT NULL,
                    name_key VARCHAR(256) NOT NULL,
                    name VARCHAR(128) NOT NULL,
                    definition TEXT NOT NULL,
                    PRIMARY KEY (namespace_id, name_key))""");
        dialect.define(sql, "ALTER TABLE kiln_dependencies ADD COLUMN successor_id VARCHAR(36)");
    }

    private static void addTokens(SqlRunner sql, Dialect dialect) throws SQLException {
        dialect.define(sql, """
                CREATE TABLE kiln_tokens (
                    digest VARCHAR(64) NOT NULL PRIMARY KEY,
                    user_key VARCHAR(256) NOT NULL,
                    name VARCHAR(128) NOT NULL,
                    created_at BIGINT NOT NULL,
                    expires_at BIGINT,
                    UNIQUE (user_key, name))""");
    }

    private static void addQueries(SqlRunner sql, Dialect dialect) throws SQLException {
        dialect.define(sql, """
                CREATE TABLE kiln_queries (
                    id VARCHAR(36) NOT NULL PRIMARY KEY,
                    user_key VARCHAR(256) NOT NULL,
                    state VARCHAR(16) NOT NULL,
                    started_at BIGINT NOT NULL,
                    heartbeat_at BIGINT NOT NULL,
                    cancel_asked INTEGER NOT NULL,
                    characters INTEGER NOT NULL,
                    content TEXT NOT NULL)""");
        dialect.define(sql, "CREATE INDEX kiln_queries_by_start ON kiln_queries (started_at)");
        dialect.define(sql, "CREATE INDEX kiln_queries_by_cancel ON kiln_queries (cancel_asked)");
    }

    private static void createSchema(SqlRunner sql, Dialect dialect) throws SQLException {
        for (String table : FIRST_SCHEMA) {
            dialect.define(sql, table);
        }
        sql.update(
                "INSERT INTO kiln_metastore (id, schema_version) VALUES (?, 0)",
                UUID.randomUUID().toString());
        String insertDefault = "INSERT INTO kiln_namespaces (id, parent_id, name_key, name, properties)"
                + " VALUES (?, ?, 'default', 'default', '{}')";
        String projectId = UUID.randomUUID().toString();
        sql.update(insertDefault, projectId, "");
        sql.update(insertDefault, UUID.randomUUID().toString(), projectId);
    }

    @FunctionalInterface
    private interface Step {
        void apply(SqlRunner sql, Dialect dialect) throws SQLException;
    }
}

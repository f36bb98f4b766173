package dev.kiln.metadata.store;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** Everything that is particular to PostgreSQL. */
final class PostgresDialect extends ServerDialect {
    /** The first half of the advisory lock's key: "kiln" in ASCII. The second is the schema. */
    private static final int LOCK_CLASS = 0x6b696c6e;

    PostgresDialect(String url) {
        super(url);
    }

    @Override
    String subprotocol() {
        return "postgresql";
    }

    @Override
    String driver() {
        return "org.postgresql.Driver";
    }

    @Override
    Map<String, String> defaults() {
        return Map.of("ApplicationName", "Kiln", "socketTimeout", Long.toString(REPLY_LIMIT.toSeconds()));
    }

    @Override
    String sessionSettings() {
        return "SET lock_timeout = " + LOCK_TIMEOUT.toMillis() + "; SET idle_in_transaction_session_timeout = "
                + IDLE_LIMIT.toMillis()
                + "; SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";
    }

    @Override
    String currentMillis() {
        return "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)";
    }

    /** At a stricter level, the transaction would not see what was committed while it waited for the lock. */
    @Override
    public void beginWrite(SqlRunner sql) throws SQLException {
        sql.execute("BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(" + LOCK_CLASS
                + ", hashtext(current_schema()))");
    }

    @Override
    public boolean hasTable(SqlRunner sql, String name) throws SQLException {
        return sql.exists("SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?", name);
    }

    @Override
    public void compact(SqlRunner sql, List<String> tables) throws SQLException {
        sql.execute("VACUUM (FULL, ANALYZE) " + String.join(", ", tables));
    }

    /** Names sort by code point, whatever the database's locale. */
    @Override
    public void define(SqlRunner sql, String statement) throws SQLException {
        sql.execute(
                statement.replaceAll("VARCHAR\\(\\d+\\)", "$0 COLLATE \"C\"").replace(" BLOB", " BYTEA"));
    }
}

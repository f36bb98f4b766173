package dev.kiln.metadata.store;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Everything that is particular to MySQL and MariaDB. MariaDB's driver serves both. */
final class MysqlDialect extends ServerDialect {
    /** Locks are named across the server, in at most 64 characters. */
    private static final String LOCK = "CONCAT('kiln:', RIGHT(DATABASE(), 58))";

    /** The error codes for a table, a column and an index that are there already. */
    private static final Set<Integer> ALREADY_DEFINED = Set.of(1050, 1060, 1061);

    MysqlDialect(String url) {
        super(url);
    }

    @Override
    String subprotocol() {
        return "mariadb";
    }

    @Override
    String driver() {
        return "org.mariadb.jdbc.Driver";
    }

    @Override
    Map<String, String> defaults() {
        return Map.of("socketTimeout", Long.toString(REPLY_LIMIT.toMillis()));
    }

    @Override
    String sessionSettings() {
        return "SET SESSION wait_timeout = " + IDLE_LIMIT.toSeconds()
                + ", sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'";
    }

    /** {@code UNIX_TIMESTAMP} goes through the session's zone, in which an hour may come twice. */
    @Override
    String currentMillis() {
        return "TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) DIV 1000";
    }

    /** The lock is the connection's, and not a row's, so that it also covers the making of the tables. */
    @Override
    public void beginWrite(SqlRunner sql) throws SQLException {
        if (!sql.find("SELECT GET_LOCK(" + LOCK + ", ?)", row -> row.getInt(1) == 1, LOCK_TIMEOUT.toSeconds())
                .orElse(false)) {
            throw new SQLException(
                    "it stayed locked for " + LOCK_TIMEOUT.toSeconds() + " seconds, or the URL names no database");
        }
        sql.execute("START TRANSACTION");
    }

    @Override
    public void endWrite(SqlRunner sql) throws SQLException {
        sql.execute("DO RELEASE_LOCK(" + LOCK + ")");
    }

    @Override
    public boolean hasTable(SqlRunner sql, String name) throws SQLException {
        return sql.exists(
                "SELECT 1 FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?", name);
    }

    @Override
    public void compact(SqlRunner sql, List<String> tables) throws SQLException {
        sql.execute("OPTIMIZE TABLE " + String.join(", ", tables));
    }

    /** Each definition commits at once, so a migration that was cut short may have made it already. */
    @Override
    public void define(SqlRunner sql, String statement) throws SQLException {
        String options = statement.startsWith("CREATE TABLE")
                ? " ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE " + exactCollation(sql)
                : "";
        try {
            sql.execute(statement.replaceAll(" (TEXT|BLOB)\\b", " LONG$1") + options);
        } catch (SQLException e) {
            if (!ALREADY_DEFINED.contains(e.getErrorCode())) {
                throw e;
            }
        }
        sql.execute("START TRANSACTION");
    }

    /** The usual ones ignore case, accents or trailing spaces, and would take two names for one. */
    private static String exactCollation(SqlRunner sql) throws SQLException {
        return sql.find(
                        "SELECT collation_name FROM information_schema.collations WHERE collation_name IN ('utf8mb4_nopad_bin', 'utf8mb4_0900_bin')",
                        row -> row.getString(1))
                .orElseThrow(
                        () -> new SQLException("it has no exact collation. Use MySQL 8.0.17, MariaDB 10.5 or later"));
    }
}

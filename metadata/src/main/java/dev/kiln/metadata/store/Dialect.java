package dev.kiln.metadata.store;

import com.zaxxer.hikari.HikariConfig;
import dev.kiln.error.ErrorCode;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What is particular to one kind of database. All other SQL is written once, for all of them. */
sealed interface Dialect permits SqliteDialect, ServerDialect {
    /** How long a write waits for its turn. */
    Duration LOCK_TIMEOUT = Duration.ofSeconds(60);

    static Dialect of(String url) {
        Matcher subprotocol = Pattern.compile("(?i)jdbc:(\\w+):").matcher(url);
        String kind = subprotocol.lookingAt() ? subprotocol.group(1).toLowerCase(Locale.ROOT) : "";
        String rest = kind.isEmpty() ? "" : url.substring(subprotocol.end());
        return switch (kind) {
            case "sqlite" -> SqliteDialect.of(rest);
            case "postgresql" -> new PostgresDialect(rest);
            case "mysql", "mariadb" -> new MysqlDialect(rest);
            default ->
                throw ErrorCode.UNSUPPORTED_ENVIRONMENT.error(
                        "The metastore URL is " + (kind.isEmpty() ? "not a JDBC URL" : "of the kind jdbc:" + kind)
                                + ". Use jdbc:sqlite:<path to a file>, jdbc:postgresql://<host>/<database>, or the same with mysql or mariadb.");
        };
    }

    /** Names the database in messages, without the URL's parameters. */
    String location();

    /** Says how the pool is to connect. */
    void configure(HikariConfig pool, Map<String, String> connectionProperties);

    /** Readies the database itself, each time that it is opened. */
    default void prepare(SqlRunner sql) throws SQLException {}

    /**
     * Starts a transaction that excludes every other writer, so that what it reads stays true until it commits. If this
     * throws, the connection is not used again.
     */
    void beginWrite(SqlRunner sql) throws SQLException;

    /** Follows the commit or the rollback. */
    default void endWrite(SqlRunner sql) throws SQLException {}

    /** Rewrites tables so that their files keep nothing of deleted or replaced rows. It runs outside any transaction. */
    void compact(SqlRunner sql, List<String> tables) throws SQLException;

    /** What may help after a failure, to follow its message, or nothing. */
    default String wayOut(SQLException failure) {
        return "";
    }

    /** The time by a clock that is not this process's, if one can be read. */
    Optional<Instant> now(SqlRunner sql) throws SQLException;

    boolean hasTable(SqlRunner sql, String name) throws SQLException;

    /** Runs a {@code CREATE} or an {@code ALTER}, written for SQLite, within a write. */
    default void define(SqlRunner sql, String statement) throws SQLException {
        sql.execute(statement);
    }
}

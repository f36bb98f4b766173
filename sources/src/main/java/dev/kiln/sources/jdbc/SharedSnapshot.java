package dev.kiln.sources.jdbc;

import dev.kiln.error.ErrorCode;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;

/** One state of a PostgreSQL database, which any session can read for as long as this is open. */
public final class SharedSnapshot implements AutoCloseable {
    /** An undefined function, an unsupported feature, and no privilege. */
    private static final Set<String> REFUSALS = Set.of("42883", "0A000", "42501");

    private final Session holder;
    private final String id;

    private SharedSnapshot(Session holder, String id) {
        this.holder = holder;
        this.id = id;
    }

    /** Empty if the database has no such thing. */
    public static Optional<SharedSnapshot> export(JdbcTable table) {
        return table.dialect() == SourceDialect.POSTGRESQL
                ? hold(table, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
                : Optional.empty();
    }

    /**
     * Keeps a state that another session has exported, beyond that session's end. The table is locked only from now
     * on, so the caller must check that it has not been truncated or rewritten since.
     */
    public static SharedSnapshot adopt(JdbcTable table, String id) {
        return hold(table, importing(id))
                .orElseThrow(() -> ErrorCode.SOURCE_FAILED.error("Cannot copy the source " + table.name()
                        + ": its user may not call pg_export_snapshot. Grant EXECUTE on that function."));
    }

    private static Optional<SharedSnapshot> hold(JdbcTable table, String firstStatement) {
        try {
            Session holder = Session.open(table.options().access());
            Optional<String> id = Optional.empty();
            try {
                holder.execute(firstStatement);
                id = export(holder, table.name());
                return id.map(found -> new SharedSnapshot(holder, found));
            } finally {
                if (id.isEmpty()) {
                    holder.close();
                }
            }
        } catch (SQLException e) {
            throw Session.failure(table.name(), e);
        }
    }

    private static String importing(String id) {
        return "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '" + id.replace("'", "''")
                + "'";
    }

    /** Must come before the session's first query. */
    static void enter(Session session, String id) throws SQLException {
        // The holder has the locks already. So this session could wait only behind one that waits for the holder, which
        // would stop the source's other users until the timeout.
        session.execute(importing(id) + "; SELECT set_config('lock_timeout', least(setting::int, 5000)::text, true)"
                + " FROM pg_catalog.pg_settings WHERE name = 'lock_timeout'");
    }

    String id() {
        return id;
    }

    @Override
    public void close() {
        holder.close();
    }

    private static Optional<String> export(Session holder, String table) throws SQLException {
        // A table that is truncated or rewritten looks empty to older snapshots, so it is locked before one is taken.
        holder.list(Clause.of("SELECT 1 FROM " + table + " LIMIT 0"), row -> true);
        try {
            return holder.list(Clause.of("SELECT pg_catalog.pg_export_snapshot()"), row -> row.getString(1)).stream()
                    .findFirst();
        } catch (SQLException e) {
            if (REFUSALS.contains(String.valueOf(e.getSQLState()))) {
                return Optional.empty();
            }
            throw e;
        }
    }
}

package dev.kiln.sources.postgres;

import dev.kiln.sources.jdbc.Clause;
import dev.kiln.sources.jdbc.Session;
import java.sql.SQLException;
import java.util.Optional;

/**
 * A server from which tables can be replicated.
 *
 * @param identity differs between clusters, their timelines and their databases
 * @param flushed the end of its log, as far as that is on disk
 */
record ServerState(String identity, Lsn flushed) {
    private static final String FAULT = """
            SELECT CASE
              WHEN current_setting('server_version_num')::int < 130000 THEN
                'its server is older than PostgreSQL 13. Upgrade it, or load the table through JDBC'
              WHEN pg_is_in_recovery() THEN 'its server is a standby. Have source.url lead to the primary'
              WHEN current_setting('wal_level') <> 'logical' THEN
                'its server does not log enough. Run ALTER SYSTEM SET wal_level = logical there, and restart it'
            END""";

    private static final String STATE = """
            SELECT concat_ws('.', system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8), d.oid),
              pg_current_wal_flush_lsn()
            FROM pg_catalog.pg_control_system(), pg_catalog.pg_database d WHERE d.datname = current_database()""";

    static ServerState of(Session session, String source) throws SQLException {
        Optional<String> fault = session.list(Clause.of(FAULT), row -> Optional.ofNullable(row.getString(1)))
                .get(0);
        if (fault.isPresent()) {
            throw PublishedTable.refusal(source, fault.get());
        }
        return session.list(Clause.of(STATE), row -> new ServerState(row.getString(1), Lsn.parse(row.getString(2))))
                .get(0);
    }
}

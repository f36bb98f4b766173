package dev.kiln.sources.postgres;

import dev.kiln.error.ErrorCode;
import dev.kiln.sources.jdbc.Clause;
import dev.kiln.sources.jdbc.Session;
import java.sql.SQLException;
import java.util.Optional;

/**
 * What tells PostgreSQL to send a table's changes.
 *
 * @param managed whether it is the mirror's own, or one that the user has made and that is never altered
 */
record Publication(String name, boolean managed) {
    private static final String NO_PRIVILEGE = "42501";

    /**
     * It must name the table. One that is published with its schema or database can leave and come back without a trace,
     * as by being unlogged for a while. The row filter and the list of columns are read through JSON, since servers
     * before 15 have neither.
     */
    private static final String DESCRIBE = """
            SELECT concat_ws('.', p.oid, p.xmin, r.oid) FROM pg_catalog.pg_publication p
            JOIN pg_catalog.pg_class t ON t.oid = ?::oid
            JOIN pg_catalog.pg_namespace n ON n.oid = t.relnamespace
            JOIN pg_catalog.pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = t.oid
            WHERE p.pubname = ? AND p.pubinsert AND p.pubupdate AND p.pubdelete AND p.pubtruncate
              AND to_jsonb(r) ->> 'prqual' IS NULL AND to_jsonb(r) ->> 'prattrs' IS NULL
              AND EXISTS (
                SELECT FROM pg_catalog.pg_publication_tables l
                WHERE l.pubname = p.pubname AND l.schemaname = n.nspname AND l.tablename = t.relname)""";

    static String quote(String name) {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    /**
     * Text that stays the same for as long as it has published every change of the table. Empty if it is the mirror's
     * own and does not do so now.
     */
    Optional<String> version(Session session, PublishedTable table) throws SQLException {
        Optional<String> version =
                session.list(Clause.of(DESCRIBE, table.oid(), name), row -> row.getString(1)).stream()
                        .findFirst();
        if (version.isEmpty() && !managed) {
            throw ErrorCode.INVALID_SOURCE.error("source.publication is " + name
                    + ", which does not exist or does not publish every change of " + table.name()
                    + ", by its name and with all its rows and columns. Have the table's owner run " + definition(table)
                    + ".");
        }
        return version;
    }

    /** The table must have been checked, since PostgreSQL refuses to update one that is published without an identity. */
    void create(Session session, PublishedTable table) throws SQLException {
        if (!managed) {
            return;
        }
        try {
            session.execute(definition(table));
            session.commit();
        } catch (SQLException e) {
            if (!NO_PRIVILEGE.equals(e.getSQLState())) {
                throw e;
            }
            throw ErrorCode.SOURCE_FAILED.error(
                    "Cannot publish the source " + table.name() + ": its user must own the table and have CREATE on the"
                            + " database. Or have the owner run " + new Publication("kiln", false).definition(table)
                            + ", and set source.publication = 'kiln'.",
                    e);
        }
    }

    void drop(Session session) throws SQLException {
        if (managed) {
            session.execute("DROP PUBLICATION IF EXISTS " + quote(name));
            session.commit();
        }
    }

    private String definition(PublishedTable table) {
        return "CREATE PUBLICATION " + quote(name) + " FOR TABLE " + table.name()
                + " WITH (publish_via_partition_root = true)";
    }
}

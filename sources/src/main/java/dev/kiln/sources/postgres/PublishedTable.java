package dev.kiln.sources.postgres;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.sources.jdbc.Clause;
import dev.kiln.sources.jdbc.Session;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A table as PostgreSQL's catalog describes it.
 *
 * @param name with its schema, as SQL
 * @param attributes with those that were dropped
 * @param leaves the table itself, or its partitions
 * @param types a digest of each enumeration and composite type in its columns, by their ids
 */
record PublishedTable(
        long oid,
        String name,
        boolean partitioned,
        List<Attribute> attributes,
        List<Leaf> leaves,
        List<UniqueIndex> indexes,
        Map<String, String> types) {

    private static final String TABLE = """
            SELECT t.oid, format('%I.%I', n.nspname, t.relname), t.relkind, t.relhassubclass AND t.relkind = 'r'
                AND EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = t.oid), row_security_active(t.oid)
            FROM pg_catalog.pg_class t JOIN pg_catalog.pg_namespace n ON n.oid = t.relnamespace
            WHERE t.oid = to_regclass(?)""";

    /** The table and all below it. {@code pg_partition_tree} would wait for a lock on each. */
    private static final String TREE = """
            WITH RECURSIVE tree(oid) AS (
              SELECT ?::oid UNION ALL SELECT inhrelid FROM pg_catalog.pg_inherits JOIN tree ON inhparent = tree.oid)
            """;

    private static final String ATTRIBUTES = TREE + """
            SELECT a.attnum, a.attname, a.atttypid, a.xmin::text, a.attisdropped, a.attgenerated <> '', EXISTS (
              SELECT FROM pg_catalog.pg_attribute b JOIN tree ON tree.oid = b.attrelid
              WHERE b.attname = a.attname AND b.atthasmissing)
            FROM pg_catalog.pg_attribute a WHERE a.attrelid = ?::oid AND a.attnum > 0 ORDER BY a.attnum""";

    /** An index that is deferrable or not valid is no replica identity, whatever the table says. */
    private static final String LEAVES = TREE + """
            SELECT t.oid, t.oid::regclass::text,
              concat_ws('.', t.relfilenode, (
                SELECT h.xmin FROM pg_catalog.pg_inherits h WHERE h.inhrelid = t.oid AND t.relispartition)),
              t.relkind = 'p', t.relkind <> 'f' AND t.relpersistence = 'p',
              ARRAY(
                SELECT a.attname::text FROM pg_catalog.pg_attribute a
                WHERE a.attrelid = t.oid AND a.attnum > 0 AND (t.relreplident = 'f' OR EXISTS (
                  SELECT FROM pg_catalog.pg_index i
                  WHERE i.indrelid = t.oid AND i.indimmediate AND i.indisvalid
                    AND a.attnum = ANY (i.indkey[0:i.indnkeyatts - 1])
                    AND CASE t.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END))
                ORDER BY a.attnum)
            FROM tree JOIN pg_catalog.pg_class t USING (oid) ORDER BY t.oid""";

    private static final String INDEXES = """
            SELECT i.indisreplident, i.indisprimary, array_agg(a.attname::text ORDER BY k.place)
            FROM pg_catalog.pg_index i
            CROSS JOIN unnest(i.indkey[0:i.indnkeyatts - 1]) WITH ORDINALITY k(number, place)
            LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.number
            WHERE i.indrelid = ?::oid AND i.indisunique AND i.indimmediate AND i.indisvalid AND i.indpred IS NULL
            GROUP BY i.indexrelid, 1, 2 HAVING bool_and(coalesce(a.attnotnull, false))
            ORDER BY 1 DESC, 2 DESC, i.indexrelid""";

    /**
     * Goes down through arrays, domains, fields and ranges; servers before 14 have no multiranges. A value's text lacks
     * the names of its fields, and a field that was dropped has the type 0.
     */
    private static final String TYPES = """
            WITH RECURSIVE used(oid) AS (
              SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = ?::oid AND attnum > 0
              UNION
              SELECT part.oid FROM used JOIN pg_catalog.pg_type t ON t.oid = used.oid CROSS JOIN LATERAL (
                VALUES (t.typelem), (t.typbasetype)
                UNION ALL SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = t.typrelid AND attnum > 0
                UNION ALL SELECT r.rngsubtype FROM pg_catalog.pg_range r
                WHERE r.rngtypid = t.oid OR (t.typtype = 'm' AND to_jsonb(r) ->> 'rngmultitypid' = t.oid::text)) part(oid))
            SELECT t.oid::text, encode(sha256(convert_to(concat(
              ARRAY(SELECT (e.oid, e.enumlabel)::text FROM pg_catalog.pg_enum e WHERE e.enumtypid = t.oid ORDER BY e.oid),
              ARRAY(SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 ORDER BY attnum)),
              'UTF8')), 'base64')
            FROM used JOIN pg_catalog.pg_type t ON t.oid = used.oid WHERE t.typtype IN ('e', 'c')""";

    /**
     * @param version changes when the column is altered
     * @param backfilled whether rows that are older than the column have its default
     */
    record Attribute(
            int number,
            String name,
            long type,
            String version,
            boolean dropped,
            boolean generated,
            boolean backfilled) {}

    /**
     * @param file changes when the rows are truncated or rewritten, and when a partition is attached again
     * @param identity the columns that the log has of a row that is deleted
     */
    record Leaf(long oid, String name, String file, boolean partitioned, boolean logged, List<String> identity) {}

    /** One that no row escapes, not even within a transaction. */
    record UniqueIndex(List<String> columns) {}

    /** Refuses a table of which replication would not show what a query does. */
    static PublishedTable describe(Session session, String source) throws SQLException {
        record Found(long oid, String name, String kind, boolean inherited, boolean secured) {}
        Found found = session
                .list(
                        Clause.of(TABLE, source),
                        row -> new Found(
                                row.getLong(1),
                                row.getString(2),
                                row.getString(3),
                                row.getBoolean(4),
                                row.getBoolean(5)))
                .stream()
                .findFirst()
                .orElseThrow(() -> ErrorCode.SOURCE_NOT_FOUND.error(
                        "The database has no table " + source + ". Check source and source.url."));
        if (!List.of("r", "p").contains(found.kind())) {
            throw refusal(found.name(), "it is not a table. Load it with sourceFormat = 'jdbc'");
        }
        if (found.inherited()) {
            throw refusal(
                    found.name(), "other tables inherit from it. Mirror those, or load it with sourceFormat = 'jdbc'");
        }
        if (found.secured()) {
            throw refusal(
                    found.name(),
                    "its row security hides rows from this user, and replication would not. Connect as its owner,"
                            + " or as a user with BYPASSRLS");
        }
        long oid = found.oid();
        return new PublishedTable(
                oid,
                found.name(),
                found.kind().equals("p"),
                session.list(
                        Clause.of(ATTRIBUTES, oid, oid),
                        row -> new Attribute(
                                row.getInt(1),
                                row.getString(2),
                                row.getLong(3),
                                row.getString(4),
                                row.getBoolean(5),
                                row.getBoolean(6),
                                row.getBoolean(7))),
                session.list(
                        Clause.of(LEAVES, oid),
                        row -> new Leaf(
                                row.getLong(1),
                                row.getString(2),
                                row.getString(3),
                                row.getBoolean(4),
                                row.getBoolean(5),
                                names(row, 6))),
                session.list(Clause.of(INDEXES, oid), row -> new UniqueIndex(names(row, 3))),
                session.list(Clause.of(TYPES, oid), row -> Map.entry(row.getString(1), row.getString(2))).stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }

    /** The columns that replication sends. */
    List<Attribute> published() {
        return attributes.stream()
                .filter(column -> !column.dropped() && !column.generated())
                .toList();
    }

    List<String> generated() {
        return attributes.stream()
                .filter(column -> column.generated() && !column.dropped())
                .map(Attribute::name)
                .toList();
    }

    /** The key for a mirror that names none: the replica identity's index, or else the primary key, or any other. */
    List<String> key() {
        List<String> key = indexes.stream()
                .findFirst()
                .orElseThrow(() -> refusal(
                        name,
                        "it has no primary key, or only a deferrable one, so nothing says which row a change is of."
                                + " Give it one, or load it with sourceFormat = 'jdbc'"))
                .columns();
        requireIdentity(key);
        return key;
    }

    /** Refuses unless each change tells which value of these columns it is of, and no two rows ever share one. */
    void requireKey(List<String> key) {
        if (indexes.stream().noneMatch(index -> key.containsAll(index.columns()))) {
            throw refusal(
                    name,
                    "no index keeps " + String.join(", ", key) + " unique there. Make the table with uniqueKey = '"
                            + String.join(",", key()) + "'");
        }
        requireIdentity(key);
    }

    private void requireIdentity(List<String> key) {
        for (Leaf leaf : leaves) {
            if (!leaf.logged()) {
                throw refusal(
                        name,
                        leaf.name() + " is unlogged, temporary or foreign, so its changes are not in the log."
                                + " Load it with sourceFormat = 'jdbc'");
            }
            if (!leaf.identity().containsAll(key)) {
                String fault = leaf.identity().isEmpty()
                        ? " has no replica identity, so PostgreSQL would refuse its updates and deletes once it is published"
                        : " has a replica identity that lacks some of " + String.join(", ", key);
                throw refusal(
                        name,
                        leaf.name() + fault + ". Use its primary key with REPLICA IDENTITY DEFAULT, or run ALTER TABLE "
                                + leaf.name() + " REPLICA IDENTITY FULL");
            }
        }
    }

    static KilnException refusal(String table, String reason) {
        return ErrorCode.INVALID_SOURCE.error("The source " + table + " cannot be mirrored: " + reason + ".");
    }

    private static List<String> names(ResultSet row, int index) throws SQLException {
        return List.of((String[]) row.getArray(index).getArray());
    }
}

package dev.kiln.metadata.store;

import dev.kiln.metadata.Names;
import dev.kiln.metadata.query.QueryRecord;
import dev.kiln.metadata.query.QueryState;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The running and recent queries of every process. */
public final class Queries {
    static final int MAX_KEPT = 10_000;
    static final Duration MAX_AGE = Duration.ofDays(7);
    private static final long MAX_CHARACTERS = 32 << 20;

    private static final String SELECT = "SELECT id, state, started_at, heartbeat_at, content FROM kiln_queries";

    private final Database database;
    private final Clock clock;

    Queries(Database database, Clock clock) {
        this.database = database;
        this.clock = clock;
    }

    /**
     * Adds or replaces queries. One that is running must be saved every few seconds, or its process is taken for dead.
     * Returns the ids of the running queries, of any process, that are to be cancelled.
     */
    public List<String> save(List<QueryRecord> queries) {
        return database.write(sql -> {
            long now = clock.millis();
            for (QueryRecord query : queries) {
                save(sql, query, now);
            }
            return sql.list(
                    "SELECT id FROM kiln_queries WHERE cancel_asked = 1 AND state = 'running'",
                    row -> row.getString(1));
        });
    }

    /** Those of one user, or of all, newest first. */
    public List<QueryRecord> list(Optional<String> user) {
        String order = " ORDER BY started_at DESC, id";
        return database
                .read(sql -> user.isEmpty()
                        ? sql.list(SELECT + order, this::read)
                        : sql.list(SELECT + " WHERE user_key = ?" + order, this::read, keyOf(user.get())))
                .stream()
                .flatMap(Optional::stream)
                .toList();
    }

    public Optional<QueryRecord> find(String id) {
        return database.read(sql -> sql.find(SELECT + " WHERE id = ?", this::read, id))
                .flatMap(found -> found);
    }

    /** The process that runs the query learns of it when it next saves. */
    public void askToCancel(String id) {
        database.change(
                sql -> sql.update("UPDATE kiln_queries SET cancel_asked = 1 WHERE id = ? AND state = 'running'", id));
    }

    /** Forgets the oldest of the queries that have ended, until the log is within its bounds. */
    public void trim() {
        database.change(sql -> {
            long now = clock.millis();
            long oldestKept = now - MAX_AGE.toMillis();
            int count = 0;
            long characters = 0;
            for (Map.Entry<Long, Integer> query : sql.list(
                    "SELECT started_at, characters FROM kiln_queries ORDER BY started_at DESC",
                    row -> Map.entry(row.getLong(1), row.getInt(2)))) {
                characters += query.getValue();
                if (++count > MAX_KEPT || characters > MAX_CHARACTERS) {
                    oldestKept = Math.max(oldestKept, query.getKey() + 1);
                    break;
                }
            }
            sql.update(
                    "DELETE FROM kiln_queries WHERE started_at < ? AND (state <> 'running' OR heartbeat_at < ?)",
                    oldestKept,
                    now - Writers.LIVE_FOR.toMillis());
        });
    }

    /** Takes the values out of every query that has ended. One that this release cannot read is forgotten. */
    public void eraseValues() {
        database.change(sql -> {
            for (Map.Entry<String, Optional<QueryRecord>> found :
                    sql.list(SELECT, row -> Map.entry(row.getString(1), read(row)))) {
                QueryRecord query = found.getValue().orElse(null);
                if (query == null) {
                    sql.update("DELETE FROM kiln_queries WHERE id = ?", found.getKey());
                } else if (query.state() != QueryState.RUNNING
                        && !query.withoutValues().equals(query)) {
                    save(sql, query.withoutValues(), clock.millis());
                }
            }
        });
    }

    private static void save(SqlRunner sql, QueryRecord query, long now) throws SQLException {
        String content = QueryJson.write(query);
        String state = query.state().toString();
        if (sql.update(
                        "UPDATE kiln_queries SET state = ?, heartbeat_at = ?, characters = ?, content = ? WHERE id = ?",
                        state,
                        now,
                        content.length(),
                        content,
                        query.id())
                == 0) {
            sql.update(
                    "INSERT INTO kiln_queries (id, user_key, state, started_at, heartbeat_at, cancel_asked, characters, content)"
                            + " VALUES (?, ?, ?, ?, ?, 0, ?, ?)",
                    query.id(),
                    keyOf(query.origin().user()),
                    state,
                    query.startedAt().toEpochMilli(),
                    now,
                    content.length(),
                    content);
        }
    }

    private static String keyOf(String user) {
        String key = Names.key(user);
        return key.substring(0, Math.min(key.length(), 256));
    }

    private Optional<QueryRecord> read(ResultSet row) throws SQLException {
        QueryState state = QueryState.valueOf(row.getString(2).toUpperCase(Locale.ROOT));
        boolean abandoned =
                state == QueryState.RUNNING && row.getLong(4) < clock.millis() - Writers.LIVE_FOR.toMillis();
        return QueryJson.read(row.getString(1), state, Instant.ofEpochMilli(row.getLong(3)), row.getString(5))
                .map(query -> abandoned ? abandoned(query) : query);
    }

    private static QueryRecord abandoned(QueryRecord query) {
        return new QueryRecord(
                query.id(),
                query.origin(),
                query.text(),
                QueryState.FAILED,
                query.startedAt(),
                query.elapsed(),
                query.waited(),
                query.usage(),
                "Its process has died, or cannot reach the metastore.");
    }
}

package dev.kiln.catalog.queries;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.query.QueryOrigin;
import dev.kiln.metadata.query.QueryRecord;
import dev.kiln.metadata.query.QueryState;
import dev.kiln.metadata.store.Queries;
import dev.kiln.retry.Retry;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.store.Warehouse;
import dev.kiln.views.definition.VisibleProjects;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.util.ThreadUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This process's part in a warehouse's query log. A query only leaves a note in memory, and a thread of the log's own saves the
 * notes once a second, so that no query waits for the metastore or fails with it.
 */
public final class QueryLog {
    private static final Logger LOG = LoggerFactory.getLogger(QueryLog.class);

    private static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final Duration BETWEEN_TRIMS = Duration.ofSeconds(30);

    /** How long a query is remembered after its end, for what Spark reports late and for a metastore that is away. */
    private static final Duration LINGER = Duration.ofSeconds(30);

    private static final Duration CANCEL_PATIENCE = Duration.ofSeconds(5);
    private static final Duration POLL = Duration.ofMillis(50);

    private static final Map<Warehouse, QueryLog> OPEN = new ConcurrentHashMap<>();

    static {
        startSaving();
    }

    private final Warehouse warehouse;
    private final Queries stored;
    private final Map<String, LoggedQuery> recent = new ConcurrentHashMap<>();
    private Instant trimmedAt = Instant.EPOCH;

    private QueryLog(Warehouse warehouse) {
        this.warehouse = warehouse;
        this.stored = warehouse.metastore().queries();
    }

    public static QueryLog of(Warehouse warehouse) {
        return OPEN.computeIfAbsent(warehouse, QueryLog::new);
    }

    /** The one user whose queries a session may see and cancel. Empty if it may do so for all. */
    public static Optional<String> confinedUser(SparkSession spark) {
        return KilnSettings.USER
                .givenIn(spark.sessionState().conf())
                .filter(user -> !VisibleProjects.in(spark).areAll());
    }

    /** For a session that serves one user. */
    public static QueryOrigin originOf(SparkSession spark, String client) {
        CatalogManager catalogs = spark.sessionState().catalogManager();
        return new QueryOrigin(KilnSettings.userOf(spark), client, null, String.join(".", catalogs.currentNamespace()));
    }

    /** Logs a statement that the caller runs under its {@link LoggedQuery#tag}, and must end. */
    public LoggedQuery begin(SparkSession spark, QueryOrigin origin, String text) {
        return begin(spark, origin, text, Instant.now());
    }

    LoggedQuery begin(SparkSession spark, QueryOrigin origin, String text, Instant startedAt) {
        // A bad value must not stop the statement that corrects it.
        boolean isKept = !KilnSettings.QUERY_LOG_ENABLED.textIn(spark).strip().equalsIgnoreCase("false");
        LoggedQuery query = new LoggedQuery(origin, text, startedAt, isKept);
        recent.put(query.id(), query);
        return query;
    }

    /** Those of one user, or of all, newest first. They include all that this process has run so far. */
    public List<QueryRecord> list(SparkSession spark, Optional<String> user) {
        QueryWatcher.catchUp(spark.sparkContext());
        save();
        return stored.list(user);
    }

    /** Cancels a query of any process, and waits a little for its end. Throws {@code NOT_FOUND} for that of another user. */
    public QueryState cancel(String id, Optional<String> user) {
        Optional<LoggedQuery> own = Optional.ofNullable(recent.get(id));
        Optional<String> owner = own.map(LoggedQuery::user)
                .or(() -> stored.find(id).map(query -> query.origin().user()));
        if (owner.isEmpty()
                || !user.map(Names::key).map(Names.key(owner.get())::equals).orElse(true)) {
            throw ErrorCode.QUERY_NOT_FOUND.error(
                    "There is no query " + id + " that you may cancel. system.queries lists those that there are.");
        }
        Supplier<QueryState> state = () -> own.map(LoggedQuery::state)
                .or(() -> stored.find(id).map(QueryRecord::state))
                .orElse(QueryState.CANCELLED);
        if (state.get() == QueryState.RUNNING) {
            own.ifPresentOrElse(LoggedQuery::cancel, () -> stored.askToCancel(id));
            Retry.within(CANCEL_PATIENCE)
                    .pausing(POLL, () -> "The wait for the end of the query " + id + " was cancelled.")
                    .until(() -> state.get() != QueryState.RUNNING);
        }
        return state.get();
    }

    /** Takes the values out of the queries that had ended at a time, for which it waits until other processes have saved theirs. */
    public void eraseValues(SparkSession spark, Instant endedBy) {
        Instant saved = endedBy.plus(INTERVAL.multipliedBy(2));
        Retry.within(INTERVAL.multipliedBy(2))
                .pausing(POLL, () -> "The wait for the query log was cancelled.")
                .until(() -> Instant.now().isAfter(saved));
        QueryWatcher.catchUp(spark.sparkContext());
        synchronized (this) {
            Instant now = Instant.now();
            save();
            recent.values().removeIf(query -> query.endedBefore(now));
            stored.eraseValues();
        }
    }

    /** Also for the end of the process. */
    public static void saveAll() {
        OPEN.keySet().removeIf(Warehouse::isGone);
        OPEN.values().forEach(QueryLog::save);
    }

    static Optional<LoggedQuery> tagged(String tag) {
        String id = StringUtils.removeStart(tag, LoggedQuery.TAG_PREFIX);
        return OPEN.values().stream()
                .flatMap(log -> Stream.ofNullable(log.recent.get(id)))
                .findFirst();
    }

    private synchronized void save() {
        Instant now = Instant.now();
        List<QueryRecord> changed = new ArrayList<>();
        try {
            recent.values().forEach(query -> query.takeUnsaved().ifPresent(changed::add));
            if (!changed.isEmpty()) {
                stored.save(changed)
                        .forEach(id -> Optional.ofNullable(recent.get(id)).ifPresent(LoggedQuery::cancel));
                if (trimmedAt.plus(BETWEEN_TRIMS).isBefore(now)) {
                    trimmedAt = now;
                    stored.trim();
                }
            }
        } catch (RuntimeException | VirtualMachineError e) {
            // Anything that escaped would end the schedule for good.
            changed.forEach(query -> Optional.ofNullable(recent.get(query.id())).ifPresent(LoggedQuery::markUnsaved));
            LOG.debug("The query log of {} was not saved", warehouse.root(), e);
        }
        recent.values().removeIf(query -> query.endedBefore(now.minus(LINGER)));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The task logs its own failures.
    private static void startSaving() {
        ThreadUtils.newDaemonSingleThreadScheduledExecutor("kiln-query-log")
                .scheduleWithFixedDelay(
                        QueryLog::saveAll, INTERVAL.toMillis(), INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }
}

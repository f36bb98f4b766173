package dev.kiln.server.query;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kiln.catalog.queries.LoggedQuery;
import dev.kiln.catalog.queries.QueryLog;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkUser;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.query.QueryOrigin;
import dev.kiln.server.access.Caller;
import dev.kiln.server.access.Credential;
import dev.kiln.server.access.HiddenViews;
import dev.kiln.server.access.Refusal;
import dev.kiln.server.guard.QueryGuard;
import dev.kiln.server.insert.InsertQueue;
import dev.kiln.server.session.Backend;
import dev.kiln.server.session.SchedulerPools;
import dev.kiln.server.sql.JobGroup;
import dev.kiln.server.workload.Preemption;
import dev.kiln.server.workload.Slots;
import dev.kiln.server.workload.WorkloadClass;
import dev.kiln.server.workload.Workloads;
import dev.kiln.table.setting.KilnSettings;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.util.ThreadUtils;

/** Runs users' statements within the server's limits and their class's share, each on a thread of its own, and logs them. */
public final class QueryEngine implements AutoCloseable {
    private static final int MAX_SHARED_SESSIONS = 128;

    /** What lets a user look around and cancel while their other queries fill their slots. A query gains one slot by posing as it. */
    private static final Pattern LIGHT = Pattern.compile(
            "(?is)\\A\\s*(?:SET|RESET|USE|SHOW|DESC|DESCRIBE)\\b|\\bsystem\\s*\\.\\s*(?:queries|cancel)\\b");

    private final Backend backend;
    private final QueryLimits limits;
    private final Workloads workloads;
    private final Slots slots;
    private final Preemption preemption;
    private final InsertQueue inserts;
    private final Cache<Caller, SparkSession> shared =
            Caffeine.newBuilder().maximumSize(MAX_SHARED_SESSIONS).build();
    private final Set<RunningQuery<?>> running = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = ThreadUtils.newDaemonCachedThreadPool("kiln-query");

    /**
     * A statement with where it comes from.
     *
     * @param time how long it may run, and {@code patience} how long it may wait for that; zero for no limit
     */
    record Submission(
            SparkSession spark,
            Caller caller,
            String client,
            String namespace,
            String sql,
            Duration time,
            Duration patience) {}

    /** What a statement does on its thread, once it has a slot. */
    interface Work<T> {
        T run(RunningQuery<T> query) throws ParseException;

        /** For a result that has come too late. */
        default void discard(T result) {}
    }

    public QueryEngine(Backend backend, QueryLimits limits) {
        this.backend = backend;
        this.limits = limits;
        this.workloads =
                new Workloads(ScalaInterop.asJava(backend.spark().conf().getAll()), limits.running());
        this.slots = new Slots(limits.running(), limits.waiting());
        this.preemption = new Preemption(backend.spark().sparkContext());
        this.inserts = new InsertQueue(backend);
    }

    public Workloads workloads() {
        return workloads;
    }

    public InsertQueue inserts() {
        return inserts;
    }

    /**
     * Runs a query that comes alone, in a session that no query can change and that has no temporary views or functions. Throws a
     * {@link Refusal} or a {@link KilnException}. An interrupt cancels the query.
     */
    public QueryResult run(Caller caller, QueryRequest request, BooleanSupplier clientIsGone)
            throws InterruptedException {
        SparkSession spark = shared.get(caller, this::newSession);
        Namespace current = new Namespace(request.project(), request.database());
        RunningQuery<QueryResult> query = submit(
                new Submission(
                        spark,
                        caller,
                        "http",
                        request.project() + "." + request.database(),
                        request.sql(),
                        limits.timeThroughHttp(),
                        limits.patience()),
                self -> TextAnswer.of(QueryGuard.alone(spark, backend.catalog(), caller, current), request, limits));
        query.await(clientIsGone);
        return query.result();
    }

    /** Throws a {@link Refusal}. */
    public UserSession open(Credential credential) {
        Caller caller = credential.caller();
        return new UserSession(this, newSession(caller), backend.catalog().name(), credential, caller);
    }

    @Override
    public void close() {
        threads.shutdown();
        preemption.close();
        running.forEach(query -> query.cancel(stopping()));
    }

    QueryLimits limits() {
        return limits;
    }

    /** Throws a {@link Refusal} if too many wait already. */
    <T> RunningQuery<T> submit(Submission statement, Work<T> work) {
        String user = statement.caller().name();
        WorkloadClass workload = workloads.of(user);
        LoggedQuery logged = QueryLog.of(backend.catalog().warehouse())
                .begin(
                        statement.spark(),
                        new QueryOrigin(user, statement.client(), workload.name(), statement.namespace()),
                        statement.sql());
        RunningQuery<T> query = new RunningQuery<>(logged);
        Slots.Ticket ticket;
        try {
            ticket =
                    slots.request(workload, user, LIGHT.matcher(statement.sql()).find());
        } catch (Refusal e) {
            query.fail(e, statement.sql());
            throw e;
        }
        running.add(query);
        try {
            threads.execute(() -> carryOut(statement, work, ticket, logged, query));
        } catch (RejectedExecutionException e) {
            ticket.close();
            query.cancel(stopping());
        }
        return query;
    }

    private <T> void carryOut(
            Submission statement, Work<T> work, Slots.Ticket ticket, LoggedQuery logged, RunningQuery<T> query) {
        SparkSession spark = statement.spark();
        SparkContext context = spark.sparkContext();
        String user = statement.caller().name();
        try (ticket;
                JobGroup jobs = new JobGroup(context)) {
            logged.onCancel(jobs::cancel);
            ticket.await(statement.patience());
            logged.admit();
            query.holds(ticket);
            query.limitTo(
                    statement.time(),
                    () -> ErrorCode.TIMED_OUT.error("The query was cancelled after "
                            + statement.time().toMillis() / 1000.0
                            + " seconds, the server's limit. Read less, or start the server with a longer "
                            + KilnSettings.QUERY_TIMEOUT.key() + "."));
            context.clearJobTags();
            context.addJobTag(logged.tag());
            SchedulerPools.enter(
                    context,
                    workloads.of(user).groupOf(user),
                    workloads.of(user).cores());
            Preemption.allow(context, true);
            T result = SparkUser.acting(user, () -> spark.withActive(() -> unchecked(work, query)));
            if (!query.succeed(result)) {
                work.discard(result);
            }
        } catch (Exception | VirtualMachineError | LinkageError | AssertionError e) {
            query.fail(
                    HiddenViews.maskedIn(e, statement.caller()::visibleProjects, backend.metastore()), statement.sql());
        } finally {
            running.remove(query);
        }
    }

    private static <T> T unchecked(Work<T> work, RunningQuery<T> query) {
        try {
            return work.run(query);
        } catch (ParseException e) {
            return ExceptionUtils.rethrow(e);
        }
    }

    private SparkSession newSession(Caller caller) {
        SparkSession spark = backend.newSession(caller.visibleProjects());
        spark.conf().set(KilnSettings.USER.key(), caller.name());
        spark.conf().set(SQLConf.VARIABLE_SUBSTITUTE_ENABLED().key(), false);
        spark.conf().set(SQLConf.RUN_SQL_ON_FILES().key(), false);
        spark.conf().unset(KilnSettings.QUERY_TIMEOUT.key());
        workloads.of(caller.name()).allowanceOf(caller.name()).applyTo(spark);
        return spark;
    }

    private static KilnException stopping() {
        return ErrorCode.CANCELLED.error("The server is stopping. Send the query again later.");
    }
}

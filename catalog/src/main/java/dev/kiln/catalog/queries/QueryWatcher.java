package dev.kiln.catalog.queries;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.StatementText;
import dev.kiln.compat.Trees;
import dev.kiln.metadata.query.QueryUsage;
import dev.kiln.table.store.Warehouse;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.CommandResult;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Follows what Spark executes. It adds the usage to the queries that a server has logged, and itself logs
 * those of any other program that are about a Kiln catalog. Spark calls it on one thread, after the event.
 */
public final class QueryWatcher extends SparkListener {
    /** The job tag of work that is no query, such as a queued job's. */
    public static final String UNLOGGED = "kiln-unlogged";

    private static final long CATCH_UP_MILLIS = 1000;

    /** A process has one context at a time. */
    private static final AtomicReference<@Nullable SparkContext> WATCHED = new AtomicReference<>();

    private final SparkContext spark;
    private final Function<CatalogPlugin, Optional<Warehouse>> warehouses;

    /** By the id of each of a statement's executions, and of each of its running stages. */
    private final Map<Long, Watched> byExecution = new HashMap<>();

    private final Map<Integer, Watched> byStage = new HashMap<>();

    private QueryWatcher(SparkContext spark, Function<CatalogPlugin, Optional<Warehouse>> warehouses) {
        this.spark = spark;
        this.warehouses = warehouses;
    }

    /** {@code warehouses} gives that of a Kiln catalog. */
    public static void watch(SparkContext spark, Function<CatalogPlugin, Optional<Warehouse>> warehouses) {
        if (!spark.equals(WATCHED.getAndSet(spark))) {
            spark.addSparkListener(new QueryWatcher(spark, warehouses));
        }
    }

    static void catchUp(SparkContext spark) {
        try {
            spark.listenerBus().waitUntilEmpty(CATCH_UP_MILLIS);
        } catch (TimeoutException e) {
            LoggerFactory.getLogger(QueryWatcher.class).debug("The query log is behind", e);
        }
    }

    @Override
    public void onOtherEvent(SparkListenerEvent event) {
        if (event instanceof SparkListenerSQLExecutionStart start) {
            start(start);
        } else if (event instanceof SparkListenerSQLExecutionEnd end) {
            Optional.ofNullable(byExecution.remove(end.executionId())).ifPresent(watched -> end(watched, end));
        }
    }

    /** Spark ignores the cancellation of a job that has ended. */
    @Override
    public void onJobStart(SparkListenerJobStart job) {
        int id = job.jobId();
        watchedBy(job.properties())
                .flatMap(watched -> watched.query)
                .ifPresent(query -> query.onCancel(() -> spark.cancelJob(id, "by system.cancel")));
    }

    @Override
    public void onStageSubmitted(SparkListenerStageSubmitted stage) {
        watchedBy(stage.properties())
                .ifPresent(watched -> byStage.put(stage.stageInfo().stageId(), watched));
    }

    @Override
    public void onStageCompleted(SparkListenerStageCompleted stage) {
        byStage.remove(stage.stageInfo().stageId());
    }

    @Override
    public void onTaskEnd(SparkListenerTaskEnd task) {
        Watched watched = byStage.get(task.stageId());
        if (watched != null && task.taskMetrics() != null) {
            watched.add(QueryUsage.ofPeak(task.taskMetrics().peakExecutionMemory()));
        }
    }

    private void start(SparkListenerSQLExecutionStart start) {
        long id = start.executionId();
        long root = ScalaInterop.optional(start.rootExecutionId())
                .map(Long.class::cast)
                .orElse(id);
        Set<String> tags = ScalaInterop.asJava(start.jobTags());
        if (root != id) {
            Optional.ofNullable(byExecution.get(root)).ifPresent(watched -> byExecution.put(id, watched));
            return;
        }
        Optional<String> tag = tags.stream()
                .filter(name -> name.startsWith(LoggedQuery.TAG_PREFIX))
                .findFirst();
        if (tag.isPresent()) {
            byExecution.put(id, new Watched(Optional.empty(), tag.flatMap(QueryLog::tagged)));
        } else if (!tags.contains(UNLOGGED)) {
            Watched watched = new Watched(Optional.of(start), Optional.empty());
            byExecution.put(id, watched);
            // A short one has ended by now, and is logged with its end.
            Optional.ofNullable(SQLExecution.getQueryExecution(id)).ifPresent(execution -> log(watched, execution));
        }
    }

    private void end(Watched watched, SparkListenerSQLExecutionEnd end) {
        QueryExecution execution = end.qe();
        boolean isOwn = watched.own
                .filter(start -> start.executionId() == end.executionId())
                .isPresent();
        if (execution != null) {
            if (isOwn) {
                log(watched, execution);
            }
            watched.add(PlanUsage.of(execution));
        }
        if (isOwn) {
            watched.query.ifPresent(query ->
                    query.end(ScalaInterop.optional(end.executionFailure()), Instant.ofEpochMilli(end.time())));
        }
    }

    private void log(Watched watched, QueryExecution execution) {
        if (watched.query.isPresent() || !isStatement(execution)) {
            return;
        }
        SparkSession session = execution.sparkSession();
        SparkListenerSQLExecutionStart start = watched.own.orElseThrow();
        watched.query = session.withActive(() -> warehouseOf(execution)
                .map(warehouse -> QueryLog.of(warehouse)
                        .begin(
                                session,
                                QueryLog.originOf(session, "spark"),
                                StatementText.of(execution.logical()).orElse(start.description()),
                                Instant.ofEpochMilli(start.time()))));
        watched.add(QueryUsage.NONE);
    }

    /** A command runs in an execution of its own, before the one that hands over its result. Micro-batches would flood the log. */
    private static boolean isStatement(QueryExecution execution) {
        return !(execution.mode().equals(CommandExecutionMode.ALL()) && execution.analyzed() instanceof Command)
                && Catalyst.nodes(execution.logical()).noneMatch(CommandResult.class::isInstance)
                && !execution.getClass().getSimpleName().equals("IncrementalExecution");
    }

    /** That of its first internal table, or else that of the session's current catalog. */
    private Optional<Warehouse> warehouseOf(QueryExecution execution) {
        LogicalPlan plan = PlanUsage.isPlanned(execution) ? execution.normalized() : execution.analyzed();
        Stream<LogicalPlan> written =
                plan instanceof V2WriteCommand write ? Stream.of((LogicalPlan) write.table()) : Stream.empty();
        return Stream.concat(written, Trees.nodes(plan))
                .flatMap(node -> node instanceof DataSourceV2Relation relation
                                && relation.table() instanceof ClickHouseTableV2 table
                        ? Stream.of(table.pinned().stored().warehouse())
                        : Stream.empty())
                .findFirst()
                .or(() -> warehouses.apply(
                        execution.sparkSession().sessionState().catalogManager().currentCatalog()));
    }

    private Optional<Watched> watchedBy(@Nullable Properties properties) {
        return Optional.ofNullable(properties)
                .map(found -> found.getProperty(SQLExecution.EXECUTION_ID_KEY()))
                .map(id -> byExecution.get(Long.valueOf(id)));
    }

    /** {@code own} is the start of a statement that this listener is to log itself. */
    private static final class Watched {
        private final Optional<SparkListenerSQLExecutionStart> own;
        private Optional<LoggedQuery> query;
        private QueryUsage unreported = QueryUsage.NONE;

        Watched(Optional<SparkListenerSQLExecutionStart> own, Optional<LoggedQuery> query) {
            this.own = own;
            this.query = query;
        }

        void add(QueryUsage usage) {
            unreported = unreported.plus(usage);
            if (query.isPresent()) {
                query.get().add(unreported);
                unreported = QueryUsage.NONE;
            }
        }
    }
}

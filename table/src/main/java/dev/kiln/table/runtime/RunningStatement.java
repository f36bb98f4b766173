package dev.kiln.table.runtime;

import dev.kiln.compat.ScalaInterop;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.CacheManager;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.command.ExplainCommand;
import org.jspecify.annotations.Nullable;

/** Finds out what Spark's connector API does not say of the statement that it calls a table for. */
public final class RunningStatement {
    /** The local property of jobs whose tasks a server may stop, and start again later. */
    public static final String PREEMPTIBLE = "kiln.statement.preemptible";

    private static final String COMMAND = "kiln.statement.command";

    private RunningStatement() {}

    /** Empty unless a statement is being executed on this thread. */
    public static Optional<LogicalPlan> plan() {
        return ScalaInterop.optional(SparkSession.getActiveSession())
                .map(session -> session.sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY()))
                .map(id -> SQLExecution.getQueryExecution(Long.parseLong(id)))
                .map(QueryExecution::logical);
    }

    /** {@code MERGE}, {@code ANALYZE TABLE} and others do their work by running queries. */
    public static boolean isPartOfCommand(SparkSession spark) {
        return spark.sparkContext().getLocalProperty(COMMAND) != null
                || Optional.ofNullable(spark.sparkContext().getLocalProperty(SQLExecution.EXECUTION_ROOT_ID_KEY()))
                        .map(id -> SQLExecution.getQueryExecution(Long.parseLong(id)))
                        .map(QueryExecution::logical)
                        .filter(root -> root instanceof Command && !(root instanceof ExplainCommand))
                        .isPresent();
    }

    /** Does work that was not asked for in SQL as one command. Spark hands the mark on to the threads that help with it. */
    public static <T> T asCommand(SparkSession spark, Supplier<T> work) {
        return with(spark, COMMAND, "true", work);
    }

    /** Plans a query as if no command were running. */
    public static <T> T asQuery(SparkSession spark, Supplier<T> work) {
        return with(spark, SQLExecution.EXECUTION_ROOT_ID_KEY(), null, work);
    }

    /** Does work within a query whose tasks must not be {@link #PREEMPTIBLE}. */
    public static void writing(SparkSession spark, Runnable work) {
        with(spark, PREEMPTIBLE, null, () -> {
            work.run();
            return true;
        });
    }

    private static <T> T with(SparkSession spark, String property, @Nullable String value, Supplier<T> work) {
        String outer = spark.sparkContext().getLocalProperty(property);
        spark.sparkContext().setLocalProperty(property, value);
        try {
            return work.get();
        } finally {
            spark.sparkContext().setLocalProperty(property, outer);
        }
    }

    /** Spark's cache serves every session, and refills an entry under the plan that it had. No hook tells of either. */
    public static boolean isFillingCache() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(CacheManager.class.getName())));
    }

    /** Spark 4 runs the rules that normalise a plan also to look for the plan in its cache, where it reads no row. */
    public static boolean isSearchingCache() {
        return StackWalker.getInstance()
                .walk(frames -> frames.filter(frame -> frame.getClassName().equals(CacheManager.class.getName())
                                || frame.getClassName().equals(QueryExecution.class.getName()))
                        .findFirst()
                        .filter(frame -> frame.getClassName().equals(CacheManager.class.getName())
                                && !frame.getMethodName().equals("cacheQuery"))
                        .isPresent());
    }
}

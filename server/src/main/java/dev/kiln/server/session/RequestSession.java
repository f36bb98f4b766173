package dev.kiln.server.session;

import dev.kiln.views.definition.VisibleProjects;
import org.apache.spark.sql.SparkSession;

/** A Spark session for one request. It is the current thread's active session until it is closed. */
public final class RequestSession implements AutoCloseable {
    private final SparkSession spark;

    public RequestSession(Backend backend, VisibleProjects visible) {
        spark = backend.newSession(visible);
        SparkSession.setActiveSession(spark);
        SchedulerPools.enterNext(spark.sparkContext());
    }

    public SparkSession spark() {
        return spark;
    }

    @Override
    public void close() {
        SchedulerPools.leave(spark.sparkContext());
        SparkSession.clearActiveSession();
    }
}

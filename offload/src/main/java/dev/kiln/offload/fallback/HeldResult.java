package dev.kiln.offload.fallback;

import java.lang.ref.WeakReference;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd;

/**
 * Frees a held result when the statement that has read it ends. One that is read later, as by {@code toLocalIterator}, is left
 * to Spark's cleaner. A result that has been freed can still be read, by running the engine again.
 */
final class HeldResult extends SparkListener {
    private final SparkContext spark;
    private final long statement;
    private final WeakReference<RDD<?>> held;
    private final int reader;
    private boolean wasRead;

    private HeldResult(RDD<?> held, RDD<?> reader, long statement) {
        this.spark = held.sparkContext();
        this.statement = statement;
        this.held = new WeakReference<>(held);
        this.reader = reader.id();
    }

    static void releaseAfterUse(RDD<?> held, RDD<?> reader) {
        String statement = held.sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY());
        if (statement != null) {
            held.sparkContext().addSparkListener(new HeldResult(held, reader, Long.parseLong(statement)));
        }
    }

    @Override
    public void onStageSubmitted(SparkListenerStageSubmitted stage) {
        wasRead |= stage.stageInfo().rddInfos().exists(rdd -> rdd.id() == reader);
    }

    @Override
    public void onOtherEvent(SparkListenerEvent event) {
        if (event instanceof SparkListenerSQLExecutionEnd end && end.executionId() == statement) {
            spark.removeSparkListener(this);
            RDD<?> result = held.get();
            if (wasRead && result != null && !spark.isStopped()) {
                result.unpersist(false);
            }
        }
    }
}

package dev.kiln.offload.plan;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.scan.Fragment;
import dev.kiln.bridge.scan.ScanMetrics;
import dev.kiln.bridge.scan.TaskInput;
import dev.kiln.compat.LeafExec;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.offload.fallback.CheckedRun;
import dev.kiln.offload.fallback.EngineJob;
import dev.kiln.offload.fallback.SparkWork;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.plans.physical.SinglePartition$;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.execution.ExplainUtils;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/** The part of a physical plan that runs inside the engine. */
public final class MergeTreeExec extends LeafExec {
    private static final long serialVersionUID = 1L;

    private final Seq<Attribute> output;
    private final EngineWork work;
    /** Those of the work. Spark finds them here, plans them, and runs them before this node. */
    private final Seq<Expression> subqueryResults;

    /** Not guarded by this node's lock, which Spark holds while it waits for subqueries that ask for the metrics. */
    private final AtomicReference<@Nullable Map<String, SQLMetric>> metrics = new AtomicReference<>();

    private transient volatile @Nullable String fallback;

    public MergeTreeExec(
            scala.collection.Seq<Attribute> output, EngineWork work, scala.collection.Seq<Expression> subqueryResults) {
        this.output = ScalaInterop.seq(output);
        this.work = work;
        this.subqueryResults = ScalaInterop.seq(subqueryResults);
        if (subqueryResults.nonEmpty()) {
            computeLazyValues();
        }
    }

    static MergeTreeExec of(Seq<Attribute> output, EngineWork work) {
        return new MergeTreeExec(output, work, ScalaInterop.seq(work.launch().subqueries()));
    }

    public EngineWork work() {
        return work;
    }

    @Override
    public Seq<Attribute> output() {
        return output;
    }

    @Override
    public Partitioning outputPartitioning() {
        return work.tasks() == 1 ? SinglePartition$.MODULE$ : new UnknownPartitioning(work.tasks());
    }

    @Override
    public boolean supportsColumnar() {
        return !work.isBrief();
    }

    @Override
    public InternalRow[] executeCollect() {
        if (!work.isBrief()) {
            return super.executeCollect();
        }
        return executeQuery(() -> checked().collect());
    }

    /** As {@link #executeCollect}, which holds any number of rows. Empty unless they take only a few megabytes. */
    public Optional<InternalRow[]> collectIfSmall() {
        return work.isBrief() && work.launch().fragment().fewRows()
                ? executeQuery(() -> checked().collectIfSmall())
                : Optional.empty();
    }

    @Override
    public Map<String, SQLMetric> metrics() {
        return requireNonNull(metrics.updateAndGet(known -> known == null ? newMetrics() : known));
    }

    private Map<String, SQLMetric> newMetrics() {
        return ScalaInterop.map(java.util.Map.of(
                ScanMetrics.ROWS_READ,
                SQLMetrics.createMetric(sparkContext(), new ScanMetrics.RowsRead().description()),
                ScanMetrics.BYTES_READ,
                SQLMetrics.createSizeMetric(sparkContext(), new ScanMetrics.BytesRead().description(), 0),
                ScanMetrics.PEAK_MEMORY,
                SQLMetrics.createSizeMetric(sparkContext(), "peak memory of the engine", 0),
                ScanMetrics.ROWS_GIVEN,
                SQLMetrics.createMetric(sparkContext(), "rows given by the engine"),
                ScanMetrics.TIME,
                SQLMetrics.createNanoTimingMetric(sparkContext(), "time in the engine", 0),
                CheckedRun.FALLBACKS,
                SQLMetrics.createMetric(sparkContext(), "times that Spark did the engine's work"),
                CheckedRun.CACHED_RESULTS,
                SQLMetrics.createMetric(sparkContext(), "results that came from the cache"),
                CheckedRun.ODD_VALUES,
                SQLMetrics.createMetric(sparkContext(), "odd values that Spark read for the engine")));
    }

    /**
     * Spark 3.5 locks this node while it waits for the subqueries. They print the plan, for which they need these lazy values,
     * and a thread that has begun to ask for one of those waits for the lock.
     */
    private void computeLazyValues() {
        subqueries();
        missingInput();
        schema();
        treePatternBits();
    }

    @Override
    public RDD<InternalRow> doExecute() {
        return read(false);
    }

    /** In columnar mode Spark's RDD holds batches, whatever its type says. */
    @Override
    @SuppressWarnings("unchecked")
    public RDD<ColumnarBatch> doExecuteColumnar() {
        return (RDD<ColumnarBatch>) (RDD<?>) read(true);
    }

    /** Why Spark did this node's work the last time that it ran, if it did. */
    public Optional<String> fallback() {
        return Optional.ofNullable(fallback);
    }

    /** What this node has read, and the engine's own account of its steps, for which its first task runs again. */
    public String profile() {
        String heading = "Reads: " + work.description()
                + work.reason().map(reason -> "\n" + reason).orElse("") + "\n";
        if (fallback != null) {
            return heading + "Spark did this work: " + fallback;
        }
        // Adaptive execution drops the steps that it finds it does not need, and their subqueries.
        if (metrics().apply(ScanMetrics.TIME).value() <= 0) {
            return heading + "The engine did not run.";
        }
        List<Expression> executed = ScalaInterop.list(subqueryResults);
        List<TaskInput> tasks = work.launch().tasks(executed);
        Fragment fragment = CheckedRun.settled(work.launch().fragment(executed), work.tableIds());
        return heading
                + (tasks.size() > 1 ? "The first of " + tasks.size() + " tasks, run again:\n" : "Run again:\n")
                + JavaSparkContext.fromSparkContext(sparkContext())
                        .parallelize(new ArrayList<>(tasks.subList(0, 1)), 1)
                        .map(fragment::profile)
                        .first();
    }

    private CheckedRun checked() {
        List<Expression> executed = ScalaInterop.list(subqueryResults);
        fallback = null;
        EngineJob job = new EngineJob(
                sparkContext(),
                work.launch().fragment(executed),
                TaskInput.nearTheirParts(work.launch().tasks(executed)),
                metrics());
        return new CheckedRun(job, work.tableIds(), reason -> {
            fallback = reason;
            return new SparkWork(session(), work.forSpark(executed), work.tasks() == 1);
        });
    }

    private RDD<InternalRow> read(boolean columnar) {
        if (work.mayStop()) {
            return checked().rows(columnar);
        }
        List<Expression> executed = ScalaInterop.list(subqueryResults);
        return PlanNodes.readInTasks(
                sparkContext(),
                TaskInput.nearTheirParts(work.launch().tasks(executed)),
                work.launch().fragment(executed),
                columnar,
                metrics());
    }

    @Override
    public String nodeName() {
        return "MergeTreeExec";
    }

    @Override
    public String simpleString(int maxFields) {
        return nodeName() + " " + output.mkString("[", ", ", "] ") + work
                + fallback().map(reason -> " -- Spark did this work: " + reason).orElse("");
    }

    @Override
    public String verboseStringWithOperatorId() {
        return formattedNodeName() + "\n" + ExplainUtils.generateFieldString("Output", output) + "\nReads: "
                + work.description() + "\nSQL: " + work.sql()
                + work.reason().map(reason -> "\n" + reason).orElse("") + "\n";
    }

    @Override
    public AttributeSet producedAttributes() {
        return Trees.both(outputSet(), AttributeSet.apply(subqueryResults));
    }

    @Override
    protected List<Object> constructorArguments() {
        return List.of(output, work, subqueryResults);
    }
}

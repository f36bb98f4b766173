package dev.kiln.bridge.write;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.parts.PartDestination;
import dev.kiln.bridge.parts.PartitionCount;
import dev.kiln.bridge.parts.SmallParts;
import dev.kiln.bridge.parts.WriteLimits;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.store.Transaction;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.distributions.Distribution;
import org.apache.spark.sql.connector.distributions.Distributions;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.SortDirection;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.RequiresDistributionAndOrdering;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.connector.write.streaming.StreamingWrite;
import org.jspecify.annotations.Nullable;

/**
 * Has Spark bring each partition's and bucket's rows to one task, one group after another. That bounds a task's memory
 * whatever the number of groups. Sorting within a group is the engine's work.
 */
public final class MergeTreeWrite implements RequiresDistributionAndOrdering, BatchWrite {
    private static final long TASK_BYTES = 256L << 20;

    private final WriteTarget target;
    private final List<Expression> grouping;
    private final boolean upserts;
    private final WriteLimits limits;
    private final PartitionCount partitions;
    private TableDefinition definition;
    private @Nullable LogicalPlan query;
    private @Nullable Transaction transaction;

    public MergeTreeWrite(WriteTarget target) {
        this.target = target;
        this.definition = target.definition();
        this.upserts = definition.keys().unique() != null && target.mayRepeatKeys();
        this.grouping = upserts ? List.of() : GroupingFunctions.groupingOf(definition);
        this.limits = WriteLimits.of(definition);
        this.partitions = new PartitionCount(target.tableName(), limits);
    }

    void takesRowsFrom(LogicalPlan rows) {
        query = rows;
    }

    @Override
    public Distribution requiredDistribution() {
        int fields = definition.partitioning().size();
        List<Expression> keys = new ArrayList<>(grouping);
        if (fields > 0 && !upserts) {
            keys.set(
                    0, CountingKey.of(target.tableName().toString(), limits.partitions(), grouping.subList(0, fields)));
        }
        return keys.isEmpty() ? Distributions.unspecified() : Distributions.clustered(keys.toArray(Expression[]::new));
    }

    /** Lets Spark split a large group between tasks. */
    @Override
    public boolean distributionStrictlyRequired() {
        return false;
    }

    @Override
    public long advisoryPartitionSizeInBytes() {
        return grouping.isEmpty() ? 0 : TASK_BYTES;
    }

    @Override
    public SortOrder[] requiredOrdering() {
        return grouping.stream()
                .map(key -> Expressions.sort(key, SortDirection.ASCENDING))
                .toArray(SortOrder[]::new);
    }

    @Override
    public BatchWrite toBatch() {
        return this;
    }

    /** Micro-batches have a write of their own. */
    @Override
    public StreamingWrite toStreaming() {
        throw ErrorCode.UNSUPPORTED_OPERATION.error(
                "A continuous trigger is not supported, because it may repeat rows. Use Trigger.ProcessingTime or Trigger.AvailableNow.");
    }

    /** Only parts that the driver is told of are committed, and Spark tells it of one attempt at each task. */
    @Override
    public boolean useCommitCoordinator() {
        return false;
    }

    @Override
    public DataWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
        if (query != null && target.fillsTable()) {
            definition = AutoLowCardinality.choose(definition, query);
        }
        transaction = target.begin();
        return new RowWriter.Factory(
                PartDestination.of(transaction, upserts ? new Upsert(definition).firstWrittenAs() : definition),
                limits,
                target.needsChecksum());
    }

    /**
     * Spark's scheduler calls this, though not for a stream. If it threw, the other tasks would run on and the user
     * would read only "Execution error".
     */
    @Override
    public void onDataWriterCommit(WriterCommitMessage message) {
        TaskReport report = (TaskReport) message;
        if (!partitions.admits(report.rows().parts())) {
            SparkContext.getOrCreate().cancelStage(report.stage(), "because " + partitions.excess());
        }
    }

    @Override
    public void commit(WriterCommitMessage[] messages) {
        WrittenRows written = WrittenRows.sum(messages);
        requireNonNull(transaction).own(written.parts());
        partitions.require(written.parts());
        target.finish(
                new WrittenRows(
                        upserts
                                ? new Upsert(definition).finish(transaction, written.parts())
                                : SmallParts.merge(transaction, definition, written.parts()),
                        written.given(),
                        written.checksum()),
                definition);
    }

    @Override
    public void abort(WriterCommitMessage[] messages) {
        requireNonNull(transaction).own(WrittenRows.sum(messages).parts());
        target.abort();
    }

    @Override
    public String toString() {
        return "MergeTreeWrite";
    }
}

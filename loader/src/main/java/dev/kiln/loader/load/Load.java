package dev.kiln.loader.load;

import dev.kiln.bridge.parts.NewParts;
import dev.kiln.bridge.parts.RowRemoval;
import dev.kiln.bridge.write.AutoLowCardinality;
import dev.kiln.bridge.write.PendingRows;
import dev.kiln.bridge.write.SessionRequest;
import dev.kiln.catalog.InternalCatalog;
import dev.kiln.compat.failure.Failures;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.metadata.job.JobState;
import dev.kiln.offload.parquet.DirectParquet;
import dev.kiln.sources.Faults;
import dev.kiln.sources.SourceRows;
import dev.kiln.sources.SourceSpec;
import dev.kiln.sources.cursor.Spools;
import dev.kiln.sources.region.Region;
import dev.kiln.table.condition.ConditionSql;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.job.Job;
import dev.kiln.table.job.Results;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.runtime.RunningStatement;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.WriterRole;
import dev.kiln.table.store.Writes;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;

/**
 * Replaces a region of a table with the source's rows for it, in one commit.
 *
 * <ol>
 *   <li>The region is reserved before the source is looked at, so of two overlapping loads the later one also read
 *       later.
 *   <li>The rows are written as parts that no reader sees.
 *   <li>What to remove is worked out from the newest snapshot, and again if another writer commits first. So loads of
 *       different ranges may share a partition.
 * </ol>
 *
 * <p>An incremental load removes nothing. It reserves the whole table, and its {@link PositionChange} refuses the commit
 * if another write has moved the position that it read from.
 */
public final class Load {
    private final SparkSession spark;
    private final LoadSpec request;
    private final LoadListener listener;
    private final Spools spools = new Spools();

    private Load(SparkSession spark, LoadSpec request, LoadListener listener) {
        this.spark = spark;
        this.request = request;
        this.listener = listener;
    }

    public static LoadOutcome run(SparkSession spark, LoadSpec request, LoadListener listener) {
        return spark.withActive(() -> {
            SessionRequest session = SessionRequest.ofActiveSession();
            Load load = new Load(spark, request.orWithId(session.id()), listener);
            LoadOutcome result = Failures.explaining(
                    "Cannot load " + request.table() + ".", () -> RunningStatement.asCommand(spark, load::run));
            if (!request.dryRun()) {
                session.useUp();
            }
            return result;
        });
    }

    /** As {@link #run}, recorded as a job. For callers other than {@code system.load}, which is one already. */
    public static LoadOutcome runAsJob(SparkSession spark, LoadSpec request, LoadListener listener) {
        if (request.dryRun()) {
            return run(spark, request, listener);
        }
        return spark.withActive(() -> Job.run(
                request.table().catalog().warehouse().metastore(),
                request.table().job(spark, JobKind.LOAD, Optional.empty()),
                () -> run(spark, request, listener),
                result -> Results.of(JobState.SUCCEEDED, LoadOutcome.SCHEMA, List.of(result.toRow()))));
    }

    /** Refuses what is wrong with a request for a table that exists, without looking at its source. */
    public static void check(SparkSession spark, LoadSpec request) {
        Failures.explaining("Cannot load " + request.table() + ".", () -> {
            PinnedTable table = request.table().pinToChange();
            return new LoadPlan(spark, request, table.name(), table.definition()).replayIn(table.snapshot());
        });
    }

    private LoadOutcome run() {
        Optional<FileImport> files = request.files();
        if (files.isPresent() && request.table().find().isEmpty()) {
            return create(files.get());
        }
        PinnedTable table = request.table().pinToChange();
        files.ifPresent(found -> found.requireAgreesWith(table));
        LoadPlan plan = new LoadPlan(spark, request, table.name(), table.definition());
        return plan.replayIn(table.snapshot())
                .orElseGet(
                        () -> request.dryRun() ? rehearse(plan, table.snapshot(), table.stored()) : load(plan, table));
    }

    private LoadOutcome create(FileImport files) {
        InternalCatalog catalog = request.table().catalog();
        TableName name;
        try {
            name = catalog.creatableName(request.table().identifier());
        } catch (NoSuchNamespaceException e) {
            throw ErrorCode.NAMESPACE_NOT_FOUND.error("Its database does not exist. Make it with CREATE NAMESPACE.", e);
        }
        TableDefinition definition = files.define(spark, name);
        LoadPlan plan = new LoadPlan(spark, request, name, definition);
        String id = UUID.randomUUID().toString();
        Snapshot nothing = Snapshot.beforeCreation(LogMetadata.of(id, definition, 0));
        if (request.dryRun()) {
            return rehearse(plan, nothing, catalog.warehouse().table(id));
        }
        return Writes.call(
                catalog.warehouse().table(id).beginCreating(name, "load of a new table", WriterRole.ORDINARY),
                transaction -> {
                    Written written = write(plan, nothing, transaction);
                    Change change = written.withState(
                            written.intake().describe().adding(written.parts()), nothing, transaction);
                    long version = transaction
                            .create(written.withLearnt(written.definition(), transaction), change)
                            .version();
                    return new LoadOutcome(
                            transaction.jobId(),
                            LoadOutcome.Status.LOADED,
                            version,
                            change.rowsAdded(),
                            0,
                            written.rejects().size());
                });
    }

    private LoadOutcome load(LoadPlan plan, PinnedTable table) {
        plan.requireNoRowsUnlessTold(table.snapshot());
        try (spools) {
            return Writes.call(table.begin("load of " + plan.region().describe()), transaction -> {
                if (!request.appends()) {
                    Reservation.take(spark, transaction, plan.region().scope(), listener);
                }
                // The load that this one waited for may have been the same request.
                Snapshot reserved = table.stored().newest();
                return plan.replayIn(reserved).orElseGet(() -> {
                    requireSameDefinition(plan, reserved, transaction);
                    LoadPlan current = plan.under(reserved.definition());
                    return new MirrorUpkeep(spark, current.source(), table.stored())
                            .around(() -> commit(write(current, reserved, transaction), transaction));
                });
            });
        }
    }

    private Written write(LoadPlan plan, Snapshot snapshot, Transaction transaction) {
        Job.step("Read the source");
        return reading(
                plan,
                snapshot,
                transaction.table(),
                intake -> write(intake.keptFor(transaction, spools), snapshot, transaction));
    }

    /** Everything that touches the source goes through here, so that its failures name lines and show no secrets. */
    private <T> T reading(LoadPlan plan, Snapshot snapshot, StoredTable table, Function<Intake, T> work) {
        SourceSpec source = plan.source();
        LoadPlan guarded = plan.knowingInferred(snapshot);
        return source.hidingSecrets(
                spark, () -> Faults.tracing(source, traced -> guarded.reading(snapshot, table, traced, work)));
    }

    private Written write(Intake intake, Snapshot snapshot, Transaction transaction) {
        LoadPlan plan = intake.plan();
        Optional<SourceRows> source = intake.rows();
        if (source.isEmpty()) {
            return new Written(intake, snapshot.definition(), List.of(), List.of());
        }
        LoadPlan widened = plan.widenedFor(source.get(), snapshot);
        Dataset<Row> rows = widened.select(source.get(), listener);
        boolean fillsTable = snapshot.parts().isEmpty() || intake.clears();
        TableDefinition definition = fillsTable
                ? AutoLowCardinality.choose(
                        widened.definition(), rows.queryExecution().optimizedPlan())
                : widened.definition();
        List<Part> parts = Job.stepOfTasks(
                "Write parts",
                0.05,
                0.95,
                () -> DirectParquet.write(transaction, definition, rows)
                        .orElseGet(() -> PendingRows.write(
                                transaction, definition, request.table().catalog(), rows)));
        Job.log(String.format(
                Locale.ROOT,
                "Rows written: %,d. Parts: %,d. Bytes: %,d.",
                Part.totalRows(parts),
                parts.size(),
                Part.totalBytes(parts)));
        Job.step(Job.COMMIT);
        plan.requireDates(parts);
        return new Written(intake, definition, parts, source.get().rejects());
    }

    private LoadOutcome commit(Written written, Transaction transaction) {
        LoadPlan plan = written.intake().plan();
        RowRemoval removal =
                new RowRemoval(transaction, plan.definition(), plan.region().condition());

        Change blank = written.intake().describe();
        NewParts added = new NewParts(transaction, written.definition(), written.parts());
        AtomicReference<LoadOutcome> result = new AtomicReference<>();
        transaction.commit(newest -> {
            Optional<LoadOutcome> replay = plan.replayIn(newest);
            if (replay.isPresent()) {
                result.set(replay.get());
                return Optional.empty();
            }
            requireSameDefinition(plan, newest, transaction);
            plan.requireNoRowsUnlessTold(newest);
            Change removing = written.intake().clears()
                    ? blank.clearing(newest)
                    : plan.appends() ? written.withDeletes(blank, newest, transaction) : removal.addTo(blank, newest);
            Change change = added.addTo(written.withDefinition(removing, newest, transaction), newest);
            written.intake().requireRowsUnlessAllowed(change.rowsAdded(), change.rowsRemoved());
            boolean changes = change.rowsAdded() > 0
                    || change.rowsRemoved() > 0
                    || !written.rejects().isEmpty();
            // A request id is recorded even so: its repeat must not load rows that have arrived since.
            boolean commits = changes
                    || request.requestId().isPresent()
                    || written.position().moves(newest);
            result.set(new LoadOutcome(
                    transaction.jobId(),
                    changes ? LoadOutcome.Status.LOADED : LoadOutcome.Status.NO_CHANGE,
                    newest.version() + (commits ? 1 : 0),
                    change.rowsAdded(),
                    change.rowsRemoved(),
                    written.rejects().size()));
            if (!commits) {
                transaction.repeatEarlierCommit();
            }
            return commits ? Optional.of(written.withState(change, newest, transaction)) : Optional.empty();
        });
        return Objects.requireNonNull(result.get());
    }

    private LoadOutcome rehearse(LoadPlan plan, Snapshot snapshot, StoredTable table) {
        plan.requireNoRowsUnlessTold(snapshot);
        return reading(plan, snapshot, table, intake -> {
            Counted counted = count(intake, snapshot);
            long added = counted.count();
            long removed = intake.plan().appends() && !intake.clears() ? 0 : rowsReplacedBy(intake.plan(), snapshot);
            intake.requireRowsUnlessAllowed(added, removed);
            Long version = snapshot.version() < 0 ? null : snapshot.version();
            int rejected = intake.rows().map(rows -> rows.rejects().size()).orElse(0);
            counted.rows().ifPresent(listener::rehearsed);
            return new LoadOutcome(null, LoadOutcome.Status.DRY_RUN, version, added, removed, rejected);
        });
    }

    private record Counted(Optional<Dataset<Row>> rows, long count) {}

    private Counted count(Intake intake, Snapshot snapshot) {
        return intake.rows()
                .map(source -> {
                    LoadPlan widened = intake.plan().widenedFor(source, snapshot);
                    Dataset<Row> rows = widened.select(source, listener);
                    return new Counted(Optional.of(rows), widened.rehearse(rows));
                })
                .orElse(new Counted(Optional.empty(), 0));
    }

    private static long rowsReplacedBy(LoadPlan plan, Snapshot snapshot) {
        Region region = plan.region();
        if (region.isEverything() || snapshot.parts().isEmpty()) {
            return snapshot.rows();
        }
        return plan.storedRows()
                .filter(ConditionSql.forSpark(region.condition()))
                .count();
    }

    /** Rows read from one source, or for dates in one format, must not be committed under another. */
    private static void requireSameDefinition(LoadPlan plan, Snapshot newest, Transaction transaction) {
        TableDefinition planned = plan.definition();
        TableDefinition now = newest.definition();
        transaction.requireLayout(planned, newest);
        if (!SourceSpec.in(planned.properties())
                        .map(SourceSpec::asDefined)
                        .equals(SourceSpec.in(now.properties()).map(SourceSpec::asDefined))
                || !planned.property(TableProperty.DATE_PARTITION_FORMAT)
                        .equals(now.property(TableProperty.DATE_PARTITION_FORMAT))) {
            throw transaction.conflict("its source or datePartitionFormat changed meanwhile");
        }
    }
}

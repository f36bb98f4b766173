package dev.kiln.maintenance;

import static java.util.stream.Collectors.joining;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import dev.kiln.bridge.cache.StoredPart;
import dev.kiln.bridge.cache.StoredPartCheck;
import dev.kiln.bridge.scan.LinkedFiles;
import dev.kiln.bridge.scan.ParquetChecksums;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.catalog.TableTarget;
import dev.kiln.compat.failure.Failures;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.MetastoreClock;
import dev.kiln.table.definition.StorageFormat;
import dev.kiln.table.files.Location;
import dev.kiln.table.job.Job;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.PartPaths;
import dev.kiln.table.log.RetainedLog;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.runtime.TaskEngine;
import dev.kiln.table.store.CommitTimes;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.views.definition.View;
import java.io.Serializable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Verifies that a table's log reads afresh as it did, every byte of its live parts, and a view's rows. Changes nothing. */
public final class Check {
    private static final Logger LOG = LoggerFactory.getLogger(Check.class);
    private static final int PARTS_PER_MOUNT = 64;
    private static final int TASKS_PER_CORE = 4;
    private static final int MAX_NAMED = 20;
    private static final int MAX_FAULT_LENGTH = 400;

    public record Result(long version, long parts, long rows, long bytes) {}

    @DefaultSerializer(JavaSerializer.class)
    private record Fault(String path, String cause) implements Serializable {}

    private Check() {}

    public static Result run(SparkSession spark, TableTarget target) {
        return Failures.explaining("Cannot check " + target + ".", () -> run(spark, target.pin()));
    }

    private static Result run(SparkSession spark, PinnedTable table) {
        // Registering keeps vacuum from the parts, whose loss would look like damage.
        try (Transaction holding = table.begin("check")) {
            Snapshot snapshot = holding.table().newest();
            RetainedLog log = holding.table().readAfresh();
            if (!log.at(snapshot.version()).agreesWith(snapshot)) {
                throw ErrorCode.DAMAGED_LOG.error(
                        "The log of " + table.name() + " in " + table.stored().root()
                                + " no longer says what was committed as version " + snapshot.version()
                                + ". Put its files back from a backup, or copy the table from this session, which still has that version.");
            }
            warnOfWrongTimes(table, log);
            LinkedFiles.requirePresent(table.at(snapshot), snapshot.parts());
            List<Fault> faults =
                    new ArrayList<>(Job.stepOfTasks("Verify parts", 0, 0.9, () -> faults(spark, table.at(snapshot))));
            snapshot.parts()
                    .forEach(part -> Optional.ofNullable(part.mask())
                            .flatMap(table.stored().masks()::fault)
                            .ifPresent(cause -> faults.add(new Fault(part.path(), cause))));
            if (!faults.isEmpty()) {
                requireStillHeld(table, snapshot);
                throw damage(table.at(snapshot), faults, log);
            }
            View.of(table.at(snapshot)).ifPresent(view -> ViewCheck.run(spark, view));
            return new Result(
                    snapshot.version(), snapshot.parts().size(), snapshot.rows(), Part.totalBytes(snapshot.parts()));
        }
    }

    /** They are no damage, since every reader mends them, but they tell of a clock that may still be wrong. */
    private static void warnOfWrongTimes(PinnedTable table, RetainedLog log) {
        CommitTimes times = CommitTimes.of(table.stored(), log);
        LongStream.rangeClosed(log.oldest().version(), log.newestVersion())
                .filter(version ->
                        Math.abs(times.of(version) - log.stampOf(version)) > MetastoreClock.TOLERANCE.toMillis())
                .findFirst()
                .ifPresent(version -> {
                    String warning = "Version " + version + " of " + table.name() + " was dated "
                            + Instant.ofEpochMilli(log.stampOf(version))
                            + " by a wrong clock, and counts as committed at " + Instant.ofEpochMilli(times.of(version))
                            + ". Check the clocks of its writers.";
                    LOG.warn("{}", warning);
                    Job.log(warning);
                });
    }

    /** A check that stalls loses its hold, and must not then report as damage what vacuum has deleted. */
    private static void requireStillHeld(PinnedTable table, Snapshot checked) {
        StoredTable stored = table.stored();
        if (stored.metastore().commits().head(stored.id()).oldestReadableVersion() > checked.version()) {
            throw ErrorCode.WRITER_EXPIRED.error(
                    "Cannot check " + table.name() + ": the check was taken for dead, and vacuum" + " removed version "
                            + checked.version() + " under it. Run it again.");
        }
    }

    private static List<Fault> faults(SparkSession spark, PinnedTable table) {
        StorageFormat format = table.definition().format();
        List<Part> parts = table.snapshot().parts().stream()
                .filter(part -> !format.isParquet() || ParquetChecksums.areRecorded(table.definition(), part))
                .toList();
        if (parts.isEmpty()) {
            return List.of();
        }
        JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
        int tasks = Math.max(context.defaultParallelism() * TASKS_PER_CORE, parts.size() / PARTS_PER_MOUNT + 1);
        return context.parallelize(parts, Math.min(tasks, parts.size()))
                .mapPartitions(
                        switch (format) {
                            case MERGETREE ->
                                new Verifier(
                                        table.name(),
                                        TableRead.of(table).partsRoot(),
                                        table.definition().shape());
                            case PARQUET, DELTA ->
                                new FileVerifier(TableRead.of(table).partsRoot());
                        })
                .collect();
    }

    private static KilnException damage(PinnedTable table, List<Fault> faults, RetainedLog log) {
        Snapshot snapshot = table.snapshot();
        String named = faults.stream()
                .limit(MAX_NAMED)
                .map(fault -> "  " + fault.path() + ": " + fault.cause() + "\n")
                .collect(joining());
        String more = faults.size() > MAX_NAMED ? "  and " + (faults.size() - MAX_NAMED) + " more\n" : "";
        String restore = log.newestWithout(faults.stream().map(Fault::path).collect(Collectors.toSet()))
                .filter(earlier -> earlier.version() < snapshot.version()
                        && !earlier.parts().isEmpty())
                .map(earlier -> " Version " + earlier.version() + " has none of them: system.restore with version => "
                        + earlier.version() + " brings it back, and undoes every later commit.")
                .orElse("");
        return ErrorCode.DAMAGED_PART.error(table.name() + " fails its check at version " + snapshot.version() + ", in "
                + faults.size() + " of the "
                + snapshot.parts().size() + " parts under "
                + TableRead.of(table).partsRoot() + ":\n" + named + more
                + (faults.stream().anyMatch(fault -> PartPaths.isCold(fault.path()))
                        ? "Some are in its coldLocation, so first check that this is mounted and can be reached. If it can: "
                        : "")
                + "Put them back from a backup. Or replace their partitions, which $parts shows, by a load or an"
                + " overwrite, which keeps only the rows that it writes."
                + restore);
    }

    private record FileVerifier(Location root) implements FlatMapFunction<Iterator<Part>, Fault> {
        @Override
        public Iterator<Fault> call(Iterator<Part> assigned) {
            List<Fault> faults = new ArrayList<>();
            assigned.forEachRemaining(part ->
                    ParquetChecksums.fault(root, part).ifPresent(cause -> faults.add(new Fault(part.path(), cause))));
            return faults.iterator();
        }
    }

    private record Verifier(TableName table, Location root, TableShape shape)
            implements FlatMapFunction<Iterator<Part>, Fault> {
        @Override
        public Iterator<Fault> call(Iterator<Part> assigned) {
            List<Part> parts = new ArrayList<>();
            assigned.forEachRemaining(parts::add);
            try {
                Map<StoredPart, String> faults = StoredPartCheck.faults(shape, StoredPart.of(root, parts));
                return faults.entrySet().stream()
                        .map(found -> fault(found.getKey(), found.getValue()))
                        .iterator();
            } catch (KilnException e) {
                throw TaskEngine.explain(e, "check", table.toString());
            }
        }

        private Fault fault(StoredPart part, String cause) {
            String brief = cause.replace("Part " + part.directory(), "It")
                    .replace(root + "/", "")
                    .lines()
                    .findFirst()
                    .orElse("");
            return new Fault(
                    PartPaths.pathAt(root, part.directory().toString()),
                    StringUtils.abbreviate(brief, MAX_FAULT_LENGTH));
        }
    }
}

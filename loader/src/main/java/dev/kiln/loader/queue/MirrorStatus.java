package dev.kiln.loader.queue;

import dev.kiln.error.KilnException;
import dev.kiln.loader.load.MirrorUpkeep;
import dev.kiln.loader.queue.Status.Problem;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.job.JobFilter;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.metadata.job.JobState;
import dev.kiln.metadata.store.Jobs;
import dev.kiln.metadata.store.TableEntry;
import dev.kiln.metadata.store.TableRecord;
import dev.kiln.metadata.store.Tables;
import dev.kiln.sources.Mirrors;
import dev.kiln.sources.SourceSpec;
import dev.kiln.sources.postgres.Subscription;
import dev.kiln.table.definition.SourceFormat;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.store.Warehouse;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.spark.sql.SparkSession;

/** Finds the mirrors that are behind their sources. Unlike {@link Status}, it connects to those. */
public final class MirrorStatus {
    /** A load takes time too, however often it is scheduled. */
    private static final Duration LEAST_FOR_A_SCHEDULE = Duration.ofMinutes(1);

    /** A mirror that lacks no change, and that nothing loads, still makes its source keep the log of other tables. */
    private static final long MOST_QUIET_BYTES = 1L << 30;

    private MirrorStatus() {}

    /** Without {@code maxLag}, a mirror may lag as far as its schedule explains. */
    public static List<Problem> of(SparkSession spark, Warehouse warehouse, Optional<Duration> maxLag) {
        List<Problem> problems = new ArrayList<>();
        for (TableDescriptor table :
                warehouse.metastore().tables().mentioning(List.of(SourceFormat.POSTGRES.sparkName()))) {
            String name = table.tableName().toString();
            try {
                SourceSpec.in(table.properties())
                        .filter(SourceSpec::isMirrored)
                        .flatMap(source -> new MirrorUpkeep(spark, source, warehouse.table(table.id()))
                                .lag()
                                .map(lag -> judge(name, lag, maxLag.orElseGet(() -> expectedLag(table))))
                                .orElseGet(() ->
                                        unusedSlot(spark, warehouse.metastore().jobs(), table)))
                        .ifPresent(problems::add);
            } catch (KilnException e) {
                problems.add(new Problem("unchecked mirror", name, null, e.getMessage()));
            }
        }
        problems.addAll(leftoverSlots(spark, warehouse.metastore().tables()));
        return problems;
    }

    /** For a mirror that has no position, as when its first copy was killed. One that is still running needs the slot. */
    private static Optional<Problem> unusedSlot(SparkSession spark, Jobs jobs, TableDescriptor table) {
        JobFilter loads =
                JobFilter.ALL.onTable(table.id()).ofKinds(List.of(JobKind.LOAD)).inStates(List.of(JobState.RUNNING));
        if (!jobs.list(loads).stream().allMatch(jobs::isSilent)
                || !Mirrors.hasSlot(spark, table.id(), table.properties())) {
            return Optional.empty();
        }
        return Optional.of(
                new Problem(
                        "leftover slot",
                        table.tableName().toString(),
                        null,
                        "It has no finished copy of its source, which keeps the log for it all the same. Load it with full => true, or drop it."));
    }

    private static List<Problem> leftoverSlots(SparkSession spark, Tables tables) {
        List<Problem> problems = new ArrayList<>();
        for (TableEntry entry : tables.all()) {
            Optional.of(entry)
                    .filter(table -> table.droppedAt() != null)
                    .flatMap(table -> readable(tables, table.id()))
                    .filter(table -> Mirrors.hasSlot(spark, table.id(), table.properties()))
                    .ifPresent(table -> problems.add(new Problem(
                            "leftover slot",
                            table.tableName().toString(),
                            entry.droppedAt(),
                            "It was dropped, and its source still keeps the log for it. To end that, "
                                    + Subscription.statementsToRelease(table.id()) + ".")));
        }
        return problems;
    }

    private static Optional<TableDescriptor> readable(Tables tables, String id) {
        try {
            return tables.findById(id).map(TableRecord::descriptor);
        } catch (KilnException e) {
            return Optional.empty();
        }
    }

    private static Optional<Problem> judge(String table, Subscription.Lag lag, Duration allowed) {
        if (lag.slotLost()) {
            return Optional.of(new Problem(
                    "lost slot", table, null, "Its source no longer has its changes. The next load is a full copy."));
        }
        Instant since = lag.since();
        boolean lags = since == null
                ? lag.bytes() > MOST_QUIET_BYTES && allowed.isZero()
                : allowed.isZero() || since.plus(allowed).isBefore(Instant.now());
        String detail = String.format(
                Locale.ROOT,
                "It is %,d bytes of log behind its source, which keeps them. Run CALL system.load.",
                lag.bytes());
        return lags ? Optional.of(new Problem("lagging mirror", table, since, detail)) : Optional.empty();
    }

    /** Twice the time between two scheduled loads. */
    private static Duration expectedLag(TableDescriptor table) {
        return TableProperty.LOAD_EVERY
                .givenIn(table.properties())
                .flatMap(schedule -> schedule.after(ZonedDateTime.now(ZoneOffset.UTC))
                        .flatMap(next -> schedule.after(next).map(later -> Duration.between(next, later))))
                .map(interval -> ObjectUtils.max(interval.multipliedBy(2), LEAST_FOR_A_SCHEDULE))
                .orElse(Duration.ZERO);
    }
}

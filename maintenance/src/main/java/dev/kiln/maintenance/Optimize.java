package dev.kiln.maintenance;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.parts.Ageing;
import dev.kiln.bridge.parts.MergePolicy;
import dev.kiln.bridge.parts.Merges;
import dev.kiln.bridge.parts.Removal;
import dev.kiln.bridge.parts.RowRemoval;
import dev.kiln.catalog.TableTarget;
import dev.kiln.compat.failure.Failures;
import dev.kiln.table.condition.Comparison;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.Tombstones;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.job.Job;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.Writes;
import dev.kiln.table.types.ScalarValues;
import dev.kiln.views.definition.View;
import dev.kiln.views.refresh.Compaction;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;

/**
 * Removes the rows past a table's {@code ttl}, purges its expired tombstones, merges its parts, and recompresses or moves the old ones. Each is a commit of its
 * own, and none holds up a reader or an append.
 */
public final class Optimize {
    /** Merges are chosen again after each round, for those that were dropped or that the last round made possible. */
    private static final int MAX_ROUNDS = 4;

    private final PinnedTable table;
    private final List<Change> changes = new ArrayList<>();

    public record Result(long version, long partsRemoved, long partsAdded, long bytesWritten, long rowsExpired) {}

    private Optimize(PinnedTable table) {
        this.table = table;
    }

    public static Result run(SparkSession spark, TableTarget target, MergePolicy policy) {
        ZoneId zone = DateTimeUtils.getZoneId(spark.sessionState().conf().sessionLocalTimeZone());
        return spark.withActive(() -> Failures.explaining(
                "Cannot optimize " + target + ".", () -> new Optimize(target.pin()).run(policy, zone)));
    }

    private Result run(MergePolicy policy, ZoneId zone) {
        ZonedDateTime now = table.stored().metastore().clock().earliest().atZone(zone);
        if (table.definition().isLink()) {
            return new Result(table.snapshot().version(), 0, 0, 0, 0);
        }
        if (table.definition().ttl().isPresent()) {
            Job.step("Expire rows");
            inTransaction((transaction, snapshot) -> expire(transaction, snapshot, now));
        }
        long rowsExpired = changes.stream().mapToLong(Change::rowsRemoved).sum();
        if (TableProperty.TOMBSTONE_RETENTION
                .givenIn(table.definition().properties())
                .isPresent()) {
            Job.step("Purge tombstones");
            inTransaction((transaction, snapshot) -> purge(transaction, snapshot, now.toInstant()));
        }
        Job.step("Merge parts");
        merge(policy, now);
        age(policy, now);
        return new Result(
                table.stored().newest().version(),
                changes.stream().mapToLong(change -> change.removed().size()).sum(),
                changes.stream().mapToLong(change -> change.added().size()).sum(),
                changes.stream()
                        .mapToLong(change -> Part.totalBytes(change.added()))
                        .sum(),
                rowsExpired);
    }

    private void expire(Transaction transaction, Snapshot snapshot, ZonedDateTime now) {
        TableDefinition definition = snapshot.definition();
        definition.ttl().ifPresent(ttl -> {
            Object cutoff = ttl.cutoff(now);
            RowRemoval removal = new RowRemoval(
                    transaction, definition, new Condition.Compare(ttl.column(), Comparison.LESS, cutoff));
            Change blank = Change.of(
                    "EXPIRE",
                    Map.of(
                            "column",
                            ttl.column().name(),
                            "before",
                            ScalarValues.format(cutoff, ttl.column().type())));
            commit(transaction, newest -> {
                if (!newest.definition().ttl().equals(definition.ttl())) {
                    throw transaction.conflict("its ttl changed meanwhile");
                }
                return removal.addTo(blank, newest);
            });
        });
    }

    private void purge(Transaction transaction, Snapshot snapshot, Instant now) {
        Optional<Duration> retention =
                TableProperty.TOMBSTONE_RETENTION.givenIn(snapshot.definition().properties());
        retention.map(now::minus).ifPresent(before -> {
            BiFunction<Change, Snapshot, Change> purges = removalOfTombstones(transaction, table.at(snapshot), before);
            commit(transaction, newest -> {
                if (!TableProperty.TOMBSTONE_RETENTION
                        .givenIn(newest.definition().properties())
                        .equals(retention)) {
                    throw transaction.conflict("its tombstoneRetention changed meanwhile");
                }
                return purges.apply(Change.of("PURGE TOMBSTONES", Map.of("before", before.toString())), newest);
            });
        });
    }

    /** What adds the removal to a change. With a unique key, a tombstone is as old as its part. */
    private static BiFunction<Change, Snapshot, Change> removalOfTombstones(
            Transaction transaction, PinnedTable table, Instant before) {
        if (table.definition().replacing().isPresent()) {
            return Merges.purge(transaction, table.snapshot(), before)::addTo;
        }
        return (change, newest) -> {
            List<Part> old = newest.parts().stream()
                    .filter(part -> part.writtenAt() < before.toEpochMilli())
                    .toList();
            return Removal.masking(transaction, newest.definition(), Tombstones.in(newest.definition()))
                    .addTo(change, table.at(newest).only(old).snapshot());
        };
    }

    /** Leaves alone what is appended once it has begun, or it might never end. */
    private void merge(MergePolicy policy, ZonedDateTime now) {
        long lastSequence = Part.highestSequence(table.stored().newest().parts());
        boolean hasStates =
                View.of(table).filter(view -> view.definition().storesStates()).isPresent();
        Function<Snapshot, List<List<Part>>> choice = snapshot -> {
            List<Part> parts = snapshot.parts().stream()
                    .filter(part -> part.sequence() <= lastSequence)
                    .toList();
            // A group's states may be in any parts, however large, and even twice in one.
            return hasStates && policy == MergePolicy.FULL
                    ? Part.byGroup(parts)
                    : new Ageing(table.at(snapshot), policy, now).plainMerges(parts);
        };
        // Merged states are new parts, which a further round would leave alone.
        int rounds = hasStates ? 1 : MAX_ROUNDS;
        Change blank = Change.of("OPTIMIZE", Map.of("full", Boolean.toString(policy == MergePolicy.FULL)));
        for (int round = 0;
                round < rounds && !choice.apply(table.stored().newest()).isEmpty();
                round++) {
            inTransaction((transaction, snapshot) -> {
                Merges merges = Compaction.run(transaction, table.at(snapshot), choice.apply(snapshot));
                commit(transaction, newest -> merges.addTo(blank, newest));
            });
        }
    }

    /** It comes last, so that a cold location which cannot be reached holds up nothing else. */
    private void age(MergePolicy policy, ZonedDateTime now) {
        long lastSequence = Part.highestSequence(table.stored().newest().parts());
        Function<Snapshot, List<List<Part>>> choice = snapshot -> new Ageing(table.at(snapshot), policy, now)
                .ageingMerges(snapshot.parts().stream()
                        .filter(part -> part.sequence() <= lastSequence)
                        .toList());
        for (int round = 0;
                round < MAX_ROUNDS && !choice.apply(table.stored().newest()).isEmpty();
                round++) {
            if (round == 0) {
                Job.step("Age parts");
            }
            inTransaction((transaction, snapshot) -> {
                Merges merges = new Ageing(table.at(snapshot), policy, now).run(transaction, choice.apply(snapshot));
                commit(transaction, newest -> merges.addTo(Change.of("AGE", Map.of()), newest));
            });
        }
    }

    private void inTransaction(BiConsumer<Transaction, Snapshot> work) {
        Writes.run(table.begin("optimize"), transaction -> {
            transaction.announceRewrite();
            work.accept(transaction, table.stored().newest());
        });
    }

    private void commit(Transaction transaction, Function<Snapshot, Change> plan) {
        AtomicReference<Optional<Change>> last = new AtomicReference<>(Optional.empty());
        transaction.commit(newest -> last.updateAndGet(earlier -> Optional.of(plan.apply(newest))
                .filter(change -> !change.removed().isEmpty())));
        requireNonNull(last.get()).ifPresent(change -> {
            changes.add(change);
            Job.log("Parts removed: " + change.removed().size() + ". Parts added: "
                    + change.added().size() + ".");
        });
    }
}

package dev.kiln.maintenance;

import dev.kiln.bridge.parts.Ageing;
import dev.kiln.bridge.parts.MergePolicy;
import dev.kiln.bridge.parts.Merges;
import dev.kiln.bridge.parts.Removal;
import dev.kiln.catalog.routing.SourceCopy;
import dev.kiln.error.ErrorCode;
import dev.kiln.retry.Retry;
import dev.kiln.table.condition.Tombstones;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.journal.Rejects;
import dev.kiln.table.log.LogFiles;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.Writes;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.internal.SQLConf;

/** Leaves one table a newest version that has nothing of its deleted rows, and from which its log can start. */
final class Scrub {
    private static final int MAX_ROUNDS = 5;
    private static final Change BLANK = Change.of("PURGE", Map.of());

    private final PinnedTable table;

    /** Their masks hide only rows that were deleted since the purge began. */
    private final Set<String> written = new HashSet<>();

    Scrub(PinnedTable table) {
        this.table = table;
    }

    long partsRewritten() {
        return written.size();
    }

    /** Returns the version that must become the oldest. */
    long run() {
        table.stored().metastore().shadows().abort(table.stored().id());
        if (table.definition().replacing().isPresent()) {
            mergeUntilNoneIsDropped((transaction, snapshot) ->
                    Merges.purge(transaction, snapshot, Instant.ofEpochMilli(Long.MAX_VALUE)));
        } else {
            Writes.run(
                    table.begin("purge"),
                    transaction -> commit(
                            transaction,
                            newest -> Removal.masking(
                                            transaction, newest.definition(), Tombstones.in(newest.definition()))
                                    .addTo(BLANK, newest)));
        }
        mergeUntilNoneIsDropped((transaction, snapshot) ->
                new Ageing(table.at(snapshot), MergePolicy.TIERED, now()).run(transaction, taintedIn(snapshot)));
        return padLog();
    }

    /** The merges that leave no deleted row, superseded version or dropped column. */
    private List<List<Part>> taintedIn(Snapshot snapshot) {
        TableDefinition definition = snapshot.definition();
        long shape = definition.shape().checksum();
        return definition.replacing().isPresent()
                ? MergePolicy.FULL.choose(definition, snapshot.parts())
                : snapshot.parts().stream()
                        .filter(part ->
                                (part.isMasked() || part.shapeChecksum() != shape) && !written.contains(part.path()))
                        .map(List::of)
                        .toList();
    }

    /** Another's merge may have put the same rows into a part of its own, so each round chooses anew. */
    private void mergeUntilNoneIsDropped(BiFunction<Transaction, Snapshot, Merges> round) {
        boolean done = Retry.times(MAX_ROUNDS)
                .until(() -> Writes.call(table.begin("purge"), transaction -> {
                    transaction.announceRewrite();
                    Merges merges = round.apply(transaction, table.stored().newest());
                    commit(transaction, newest -> merges.addTo(BLANK, newest));
                    merges.outputs().forEach(part -> written.add(part.path()));
                    return !merges.hasDropped();
                }));
        if (!done) {
            throw ErrorCode.CONCURRENT_WRITE.error("Other writes kept changing the parts of " + table.name()
                    + " that have deleted rows. The purge is not complete; run it again when they are fewer.");
        }
    }

    private static void commit(Transaction transaction, Function<Snapshot, Change> plan) {
        transaction.commit(newest -> Optional.of(plan.apply(newest))
                .filter(change -> !change.removed().isEmpty()));
    }

    private ZonedDateTime now() {
        return table.stored()
                .metastore()
                .clock()
                .earliest()
                .atZone(DateTimeUtils.getZoneId(SQLConf.get().sessionLocalTimeZone()));
    }

    /** A log can be trimmed only to a checkpoint, so empty commits follow until a version may have one. */
    private long padLog() {
        long clean = table.stored().newest().version() + 1;
        long reached = clean - 1;
        while (LogFiles.checkpointBefore(reached) < clean) {
            reached = Writes.call(
                    table.begin("purge"),
                    transaction -> transaction
                            .commit(newest ->
                                    Optional.of(SourceCopy.afterPurge(Rejects.forgetIn(BLANK, newest), newest)))
                            .version());
        }
        return LogFiles.checkpointBefore(reached);
    }
}

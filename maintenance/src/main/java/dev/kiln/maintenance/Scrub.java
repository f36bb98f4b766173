package dev.kiln.maintenance;

import dev.kiln.bridge.parts.Ageing;
import dev.kiln.bridge.parts.MergePolicy;
import dev.kiln.catalog.routing.SourceCopy;
import dev.kiln.error.ErrorCode;
import dev.kiln.retry.Retry;
import dev.kiln.table.definition.Replacing;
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
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.internal.SQLConf;

/** Leaves one table a newest version that has nothing of its deleted rows, and from which its log can start. */
final class Scrub {
    private static final int MAX_ROUNDS = 5;
    private static final Change BLANK = Change.of("PURGE", Map.of());

    private final PinnedTable table;
    private long partsRewritten;

    Scrub(PinnedTable table) {
        this.table = table;
    }

    long partsRewritten() {
        return partsRewritten;
    }

    /** Returns the version that must become the oldest. */
    long run() {
        table.stored().metastore().shadows().abort(table.stored().id());
        removeTombstones();
        Set<String> tainted = Part.paths(taintedIn(table.stored().newest()));
        partsRewritten = tainted.size();
        if (!Retry.times(MAX_ROUNDS).until(() -> rewrite(tainted))) {
            throw ErrorCode.CONCURRENT_WRITE.error("Other writes kept changing the parts of " + table.name()
                    + " that have deleted rows. The purge is not complete; run it again when they are fewer.");
        }
        return padLog();
    }

    private void removeTombstones() {
        if (table.definition().keys().rule().map(Replacing::deleted).isPresent()) {
            commit((transaction, snapshot) -> Optimize.removalOfTombstones(
                    transaction, table.at(snapshot), Instant.ofEpochMilli(Long.MAX_VALUE)));
        }
    }

    /** Parts with deleted rows, superseded versions or dropped columns. */
    private static List<Part> taintedIn(Snapshot snapshot) {
        TableDefinition definition = snapshot.definition();
        long shape = definition.shape().checksum();
        return definition.replacing().isPresent()
                ? MergePolicy.FULL.choose(definition, snapshot.parts()).stream()
                        .flatMap(List::stream)
                        .toList()
                : snapshot.parts().stream()
                        .filter(part -> part.isMasked() || part.shapeChecksum() != shape)
                        .toList();
    }

    /** Returns whether none of the parts is left. */
    private boolean rewrite(Set<String> paths) {
        commit((transaction, snapshot) -> {
            TableDefinition definition = snapshot.definition();
            List<List<Part>> merges = definition.replacing().isPresent()
                    ? MergePolicy.FULL.choose(definition, snapshot.parts())
                    : snapshot.parts().stream()
                            .filter(part -> paths.contains(part.path()))
                            .map(List::of)
                            .toList();
            ZonedDateTime now = table.stored()
                    .metastore()
                    .clock()
                    .earliest()
                    .atZone(DateTimeUtils.getZoneId(SQLConf.get().sessionLocalTimeZone()));
            return new Ageing(table.at(snapshot), MergePolicy.TIERED, now).run(transaction, merges)::addTo;
        });
        return Collections.disjoint(paths, Part.paths(table.stored().newest().parts()));
    }

    private void commit(BiFunction<Transaction, Snapshot, BiFunction<Change, Snapshot, Change>> work) {
        Writes.run(table.begin("purge"), transaction -> {
            transaction.announceRewrite();
            BiFunction<Change, Snapshot, Change> plan =
                    work.apply(transaction, table.stored().newest());
            transaction.commit(newest -> Optional.of(plan.apply(BLANK, newest))
                    .filter(change -> !change.removed().isEmpty()));
        });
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

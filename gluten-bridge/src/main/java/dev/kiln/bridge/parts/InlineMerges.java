package dev.kiln.bridge.parts;

import dev.kiln.error.KilnException;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.Transaction;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import org.apache.spark.SparkException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Merges the small parts that earlier writes left in the groups that a write adds to, in that write's own commit. So the
 * number of parts stays bounded with no scheduler, and each statement still makes one version.
 */
public final class InlineMerges {
    private static final Logger LOG = LoggerFactory.getLogger(InlineMerges.class);

    private final Transaction transaction;
    private final BiFunction<Snapshot, List<List<Part>>, Merges> merger;
    private @Nullable Merges merges;
    private boolean tried;

    InlineMerges(Transaction transaction) {
        this(transaction, (snapshot, inputs) -> Merges.run(transaction, snapshot.definition(), inputs));
    }

    /** {@code merger} runs the merges that were chosen among a snapshot's parts. */
    public InlineMerges(Transaction transaction, BiFunction<Snapshot, List<List<Part>>, Merges> merger) {
        this.transaction = transaction;
        this.merger = merger;
    }

    /** Takes a change that has everything else in it. A failed merge never fails it, but a cancelled one does. */
    public Change addTo(Change change, Snapshot snapshot) {
        if (!tried) {
            tried = true;
            try {
                merges = merge(change, snapshot);
            } catch (Exception e) {
                if (isCancellation(e)) {
                    throw e;
                }
                LOG.warn(
                        "The small parts of {} could not be merged, and stay as they are: {}",
                        transaction.tableName(),
                        KilnException.causing(e).map(KilnException::getMessage).orElseGet(e::toString));
            }
        }
        return merges == null ? change : merges.addTo(change, snapshot);
    }

    /** Spark has no type for a cancelled job. */
    private static boolean isCancellation(Exception failure) {
        return failure instanceof InterruptedException
                || (failure instanceof SparkException
                        && String.valueOf(failure.getMessage())
                                .matches("(?s)(\\[SPARK_JOB_CANCELLED] )?Job \\d+ cancelled.*"));
    }

    private @Nullable Merges merge(Change change, Snapshot snapshot) {
        TableDefinition definition = snapshot.definition();
        if (change.metadata() != null || !definition.value(TableProperty.AUTO_OPTIMIZE)) {
            return null;
        }
        Set<PartGroup> written = change.added().stream().map(Part::group).collect(Collectors.toSet());

        List<Part> candidates = Ageing.leavingAgedAlone(
                definition,
                change.partsLeftOf(snapshot).stream()
                        .filter(part -> written.contains(part.group()))
                        .toList());
        // The rewrite of a replacing table's part keeps its place in the sequence, which may be in the middle of a
        // merge.
        boolean reorders =
                definition.replacing().isPresent() && !change.removed().isEmpty();
        if (reorders || MergePolicy.AFTER_WRITES.choose(definition, candidates).isEmpty()) {
            return null;
        }
        long spokenFor = transaction.table().metastore().writers().rewritingBeside(transaction.writer()).stream()
                .mapToLong(writer -> writer.registeredAt().toEpochMilli())
                .max()
                .orElse(Long.MIN_VALUE);
        long lastSpokenFor = Part.highestSequence(candidates.stream()
                .filter(part -> part.writtenAt() <= spokenFor)
                .toList());
        return merger.apply(
                snapshot,
                MergePolicy.AFTER_WRITES.choose(
                        definition,
                        candidates.stream()
                                .filter(part -> part.sequence() > lastSpokenFor)
                                .toList()));
    }
}

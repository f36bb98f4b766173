package dev.kiln.bridge.parts;

import static java.util.stream.Collectors.groupingBy;

import dev.kiln.engine.sql.TableShape;
import dev.kiln.table.condition.Tombstones;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Masks;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.log.Tier;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.Transaction;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Finished merges on their way into a commit. One whose inputs another writer has replaced meanwhile is dropped, as is
 * one whose inputs have lost rows, unless the table has a unique key.
 */
public final class Merges {
    private final Transaction transaction;
    private final TableShape shape;
    private final List<Merge> merges = new ArrayList<>();
    private final boolean purging;
    private boolean hasDropped;

    private record Merge(List<Part> inputs, List<Part> outputs) {}

    private Merges(Transaction transaction, TableDefinition definition, boolean purging) {
        this.transaction = transaction;
        this.shape = definition.shape();
        this.purging = purging;
    }

    private Merges(
            Transaction transaction,
            TableDefinition definition,
            List<List<Part>> inputs,
            Function<List<Part>, PartTask> task,
            boolean purging) {
        this(transaction, definition, purging);
        Iterator<Optional<List<Part>>> results = PartJob.run(
                        transaction, definition, inputs.stream().map(task).toList())
                .iterator();
        inputs.forEach(parts -> results.next().ifPresent(outputs -> merges.add(new Merge(parts, outputs))));
    }

    /** Runs one task for each list of parts, as {@link MergePolicy#choose} gives them. */
    public static Merges run(Transaction transaction, TableDefinition definition, List<List<Part>> inputs) {
        return into(transaction, definition, inputs, parts -> Tier.PLAIN);
    }

    /** As {@link #run}, where each merge's output is kept in a tier. */
    static Merges into(
            Transaction transaction,
            TableDefinition definition,
            List<List<Part>> inputs,
            Function<List<Part>, Tier> tier) {
        return new Merges(transaction, definition, inputs, parts -> new MergeParts(parts, tier.apply(parts)), false);
    }

    /** Merges that were made some other way: for the inputs of each, which share a group, its outputs. */
    public static Merges finished(
            Transaction transaction, TableDefinition definition, Map<List<Part>, List<Part>> outputs) {
        Merges finished = new Merges(transaction, definition, false);
        outputs.forEach((inputs, merged) -> finished.merges.add(new Merge(inputs, merged)));
        return finished;
    }

    /** Rewrites the groups that have tombstones from before a time, without those. */
    public static Merges purge(Transaction transaction, Snapshot snapshot, Instant before) {
        TableDefinition definition = snapshot.definition();
        List<List<Part>> groups = Part.byGroup(snapshot.parts()).stream()
                .filter(group -> group.stream().anyMatch(part -> Tombstones.mayBeIn(part, definition)))
                .toList();
        return new Merges(
                transaction, definition, groups, group -> new PurgeTombstones(group, before.toEpochMilli()), true);
    }

    public boolean isEmpty() {
        return merges.isEmpty();
    }

    public boolean hasDropped() {
        return hasDropped;
    }

    public Stream<Part> outputs() {
        return merges.stream().flatMap(merge -> merge.outputs().stream());
    }

    /** Adds the merges that still stand to a change that has all its other removals. */
    public Change addTo(Change change, Snapshot snapshot) {
        Set<String> masked = Part.paths(change.removed());
        Map<PartGroup, List<Part>> staying =
                change.partsLeftOf(snapshot).stream().collect(groupingBy(Part::group));
        Change folded = change;
        boolean sameShape = shape.equals(snapshot.definition().shape());
        List<Part> inputs = new ArrayList<>();
        List<Part> outputs = new ArrayList<>();
        boolean mayUncover = false;
        for (Iterator<Merge> each = merges.iterator(); each.hasNext(); ) {
            Merge merge = each.next();
            List<Part> group = staying.getOrDefault(merge.inputs().get(0).group(), List.of());
            Optional<Merge> current = !sameShape
                    ? Optional.empty()
                    : stands(merge, group) ? Optional.of(merge) : caughtUp(merge, group, snapshot.definition());
            if (current.isPresent() && !Collections.disjoint(masked, Part.paths(merge.inputs()))) {
                // It leaves out rows that this very change deletes.
                folded = folded.narrowing(current.get().inputs(), current.get().outputs());
            } else if (current.isPresent()) {
                inputs.addAll(current.get().inputs());
                outputs.addAll(current.get().outputs());
                mayUncover |= purging && group.size() > merge.inputs().size();
            } else {
                transaction.discard(merge.outputs());
                each.remove();
                hasDropped = true;
            }
        }
        // A version that has arrived during a purge is no longer hidden by the tombstones that it drops.
        return mayUncover ? folded.rewriting(inputs, outputs) : folded.rearranging(inputs, outputs);
    }

    /** With a unique key, the rows that the inputs have lost meanwhile can be found in the outputs, and masked there. */
    private Optional<Merge> caughtUp(Merge merge, List<Part> group, TableDefinition definition) {
        Set<String> paths = Part.paths(merge.inputs());
        List<Part> now =
                group.stream().filter(part -> paths.contains(part.path())).toList();
        Masks masks = transaction.table().masks();
        return UniqueRows.of(transaction, definition)
                .filter(unique -> now.size() == paths.size()
                        && masks.onlyIn(now, merge.inputs()).isEmpty())
                .map(unique ->
                        new Merge(now, unique.without(merge.outputs(), definition, masks.onlyIn(merge.inputs(), now))));
    }

    /** A restore may have put a part between those of a replacing table's merge, or before those of a purge. */
    private boolean stands(Merge merge, List<Part> group) {
        Set<String> inputs = Part.identities(merge.inputs());
        if (shape.versions() == null) {
            return Part.identities(group).containsAll(inputs);
        }
        long first = purging ? Long.MIN_VALUE : merge.inputs().get(0).sequence();
        long last = Part.highestSequence(merge.inputs());
        return Part.identities(group.stream()
                        .filter(part -> part.sequence() >= first && part.sequence() <= last)
                        .toList())
                .equals(inputs);
    }
}

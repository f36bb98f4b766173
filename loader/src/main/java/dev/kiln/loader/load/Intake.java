package dev.kiln.loader.load;

import dev.kiln.compat.failure.Advice;
import dev.kiln.error.ErrorCode;
import dev.kiln.loader.load.PositionChange.Stored;
import dev.kiln.sources.SourceReader;
import dev.kiln.sources.SourceRows;
import dev.kiln.sources.change.SourceDeletes;
import dev.kiln.sources.cursor.Spools;
import dev.kiln.sources.region.Selection;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.store.Transaction;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * What a load takes from its source.
 *
 * @param plan the request's, narrowed if the source decides what is replaced
 * @param rows empty if there are none, nor any columns
 */
record Intake(LoadPlan plan, Optional<SourceRows> rows, PositionChange position, SourceDeletes deletes) {
    Intake(LoadPlan plan, Optional<SourceRows> rows, PositionChange position) {
        this(plan, rows, position, SourceDeletes.NONE);
    }

    /** Reads nothing but what it takes to fix the rows. */
    static Intake of(LoadPlan plan, SourceReader source, Snapshot snapshot, StoredTable table) {
        LoadHabit habit = new LoadHabit(snapshot, table);
        if (plan.mode() == LoadMode.AS_BEFORE) {
            return of(plan.inMode(habit.continued(plan, source)), source, snapshot, table);
        }
        if (plan.isBare()) {
            habit.requireNotADrop(plan, source);
        }
        if (plan.mode() == LoadMode.INCREMENTAL) {
            return incremental(plan, source, snapshot, PositionChange.storedIn(snapshot, table));
        }
        if (plan.mode() == LoadMode.CHANGED) {
            return changed(plan, source, snapshot, PositionChange.storedIn(snapshot, table));
        }
        if (plan.replacesAll()) {
            return full(plan, source);
        }
        if (plan.appends() && !plan.importsFromSource()) {
            return new Intake(plan, source.asItStands().rows(), PositionChange.NONE);
        }
        Optional<Stored> stored = PositionChange.storedIn(snapshot, table);
        SourceReader.Read read = stored.filter(found -> found.source().equals(source.identity()))
                .map(found -> source.again(found.position()))
                .orElseGet(source::asItStands);
        return new Intake(plan, read.rows(), PositionChange.adjusting(source.identity(), stored, read.position()));
    }

    /** Stores what the commit needs, which comes after the source has been closed. */
    Intake keptFor(Transaction transaction, Spools spools) {
        return new Intake(
                plan,
                rows,
                position.archivedBy(transaction),
                deletes.keys().map(spools::keep).map(SourceDeletes::of).orElse(deletes));
    }

    /** Whether the load removes every earlier row. */
    boolean clears() {
        return plan.replacesAll() || deletes.all();
    }

    void requireRowsUnlessAllowed(long rowsAdded, long rowsRemoved) {
        if (!deletes.areStated()) {
            plan.requireRowsUnlessAllowed(rowsAdded, rowsRemoved);
        }
    }

    /** A change that has no rows yet. */
    Change describe() {
        Map<String, String> parameters = new TreeMap<>(position.parameters());
        deletes.recopied().ifPresent(reason -> parameters.put("copied_because", reason));
        return plan.describe(parameters);
    }

    private static Intake full(LoadPlan plan, SourceReader source) {
        SourceReader.Read read = source.all();
        return new Intake(plan, read.rows(), PositionChange.reset(source.identity(), read.position()));
    }

    private static Intake incremental(LoadPlan plan, SourceReader source, Snapshot snapshot, Optional<Stored> stored) {
        String wayOut = " " + Advice.FULL_LOAD
                + (plan.source().isStream() && !plan.source().isMirrored()
                        ? " Or, to keep its rows and add the stream's, set 'source.startBesideRows' = '"
                                + snapshot.rows() + "'."
                        : "");
        Optional<Stored> own = stored.filter(found -> found.source().equals(source.identity()));
        if (stored.isPresent() && own.isEmpty() && !source.mayStartBesideRows(snapshot.rows())) {
            throw ErrorCode.SOURCE_POSITION_LOST.error(
                    "Its last load was of " + stored.get().source() + ", so it has no position in " + source.identity()
                            + " to continue from." + wayOut);
        }
        // Rows that a mirror has beforehand would outlast its first copy, though the source lacks them.
        boolean harmless =
                (plan.definition().keys().rule().isPresent() && !plan.source().isMirrored())
                        || source.mayStartBesideRows(snapshot.rows());
        if (stored.isEmpty() && snapshot.rows() > 0 && !harmless) {
            throw ErrorCode.SOURCE_POSITION_LOST.error(
                    "It has rows, but no record of how far its source has been read, so an"
                            + " incremental load could add them again." + wayOut);
        }
        SourceReader.Read read = source.after(own.map(Stored::position), plan.maxRows());
        PositionChange position = stored.isEmpty() && !harmless
                ? PositionChange.starting(source.identity(), read.position())
                : PositionChange.continuing(source.identity(), stored, read.position());
        return new Intake(plan, read.rows(), position, read.deletes());
    }

    private static Intake changed(LoadPlan plan, SourceReader source, Snapshot snapshot, Optional<Stored> stored) {
        if (stored.filter(found -> found.source().equals(source.identity())).isEmpty()) {
            return full(plan, source);
        }
        SourceReader.FileChanges changes =
                source.changesSince(stored.orElseThrow().position());
        PositionChange position = PositionChange.continuing(source.identity(), stored, Optional.of(changes.now()));
        Optional<Selection> replaced = new ChangedPartitions(plan, source, snapshot).of(changes);
        // Files that give no partition a row may still have records to reject.
        Optional<SourceRows> rows = replaced.isPresent() ? source.asItStands().rows() : source.rowsOf(changes);
        return new Intake(plan.replacing(replaced), rows, position);
    }
}

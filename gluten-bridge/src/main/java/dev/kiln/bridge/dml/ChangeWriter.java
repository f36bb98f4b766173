package dev.kiln.bridge.dml;

import dev.kiln.bridge.change.ChangeRules;
import dev.kiln.bridge.change.PartSwap;
import dev.kiln.bridge.change.ReadSet;
import dev.kiln.bridge.parts.FoundRows;
import dev.kiln.bridge.scan.Reading;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.PartMatcher;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import java.util.ArrayList;
import java.util.List;

/** Runs the queries of a row change, and writes the parts that it adds. */
record ChangeWriter(Transaction transaction, RowStatement change, ChangeTarget target) {

    /** {@code readsItself} says whether a subquery or the source reads the table too. */
    PartSwap write(boolean readsItself) {
        PinnedTable table = target.table();
        PartMatcher matcher = new PartMatcher(
                table.definition(), readsItself ? Condition.always(true) : target.conditionFor(change.scope()));
        return change instanceof Delete delete && table.definition().replacing().isPresent()
                ? rewrite(delete, new ReadSet(table, matcher::mayMatch))
                : mask(new ReadSet(table, matcher::mayMatch, !readsItself && !(change instanceof Merge)));
    }

    private PartSwap mask(ReadSet readSet) {
        FoundRows changed = change.changed(target).map(target::find).orElse(FoundRows.NONE);
        List<Part> written = new ArrayList<>();
        if (!changed.isEmpty()) {
            change.updated(target, target.rowsOf(changed))
                    .ifPresent(rows -> written.addAll(target.write(transaction, rows)));
        }
        change.inserted().ifPresent(rows -> written.addAll(target.write(transaction, rows)));
        return new PartSwap(readSet, List.of(), written, 0, changed);
    }

    /** Every stored row counts, so that a key is forgotten even if only its tombstone is left. */
    private PartSwap rewrite(Delete delete, ReadSet readSet) {
        FoundRows changed =
                target.find(delete.changed(target.reading(Reading.STORED)).orElseThrow());
        List<Part> replaced = ChangeRules.partsToReplace(target.table(), changed.parts());
        List<Part> read = replaced.stream()
                .filter(part -> changed.countIn(part) < part.rows())
                .toList();
        List<Part> written =
                read.isEmpty() ? List.of() : target.write(transaction, delete.kept(target, target.rowsOf(read)));
        long unchanged = Part.totalRows(replaced)
                - replaced.stream().mapToLong(changed::countIn).sum();
        return new PartSwap(readSet, replaced, written, Math.min(unchanged, Part.totalRows(written)));
    }
}

package dev.kiln.bridge.dml;

import dev.kiln.bridge.change.ChangeRules;
import dev.kiln.bridge.change.PartSwap;
import dev.kiln.bridge.change.ReadSet;
import dev.kiln.bridge.parts.FoundRows;
import dev.kiln.bridge.parts.UniqueRows;
import dev.kiln.bridge.scan.Reading;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.PartMatcher;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;

/** Runs the queries of a row change, and writes the parts that it adds. */
record ChangeWriter(Transaction transaction, RowStatement change, ChangeTarget target) {

    /** {@code readsItself} says whether a subquery or the source reads the table too. */
    PartSwap write(boolean readsItself) {
        PinnedTable table = target.table();
        boolean readsAll = readsItself || changesKeys();
        PartMatcher matcher = new PartMatcher(
                table.definition(), readsAll ? Condition.always(true) : target.conditionFor(change.scope()));
        return change instanceof Delete delete && table.definition().replacing().isPresent()
                ? rewrite(delete, new ReadSet(table, matcher::mayMatch))
                : mask(new ReadSet(table, matcher::mayMatch, !readsAll && !(change instanceof Merge)));
    }

    private PartSwap mask(ReadSet readSet) {
        RowStatement.Found found = change.search(target, transaction);
        List<Part> updated =
                found.updated().map(rows -> target.writeEach(transaction, rows)).orElse(List.of());
        if (!change.deletes() && Part.totalRows(updated) != found.changed().count()) {
            throw transaction.conflict("its source or a subquery gave different rows each time that it was read");
        }
        Optional<UniqueRows> unique = UniqueRows.of(transaction, target.table().definition());
        unique.filter(rows -> changesKeys()).ifPresent(rows -> requireFreeKeys(rows, updated, found.changed()));
        List<Part> inserted =
                found.inserted().map(rows -> target.write(transaction, rows)).orElse(List.of());
        List<Part> written = Stream.concat(updated.stream(), inserted.stream()).toList();
        FoundRows losers =
                unique.map(rows -> rows.losersAmong(updated, inserted)).orElse(FoundRows.NONE);
        return new PartSwap(readSet, List.of(), losers.deleteIn(written, transaction), 0, found.changed());
    }

    private boolean changesKeys() {
        return change.assigns(target.uniqueKey());
    }

    /** An insert replaces a row on purpose, but an update that did would lose one. */
    private void requireFreeKeys(UniqueRows unique, List<Part> updated, FoundRows changed) {
        List<Part> others = changed.deleteIn(target.table().snapshot().parts(), transaction);
        if (!unique.repeatsIn(updated).isEmpty()
                || !unique.losersAmong(others, updated).isEmpty()) {
            throw Clauses.refusal(
                    target,
                    "it would leave two rows with the same uniqueKey ("
                            + target.uniqueKey().stream().map(Attribute::name).collect(Collectors.joining(", "))
                            + "). Nothing was changed. Delete the other row first, which may be a tombstone in $versions, or INSERT a row to replace it");
        }
    }

    private PartSwap rewrite(Delete delete, ReadSet readSet) {
        FoundRows changed = delete.search(target, transaction).changed();
        List<Part> replaced = ChangeRules.partsToReplace(target.table(), changed.parts());
        List<Part> read = replaced.stream()
                .filter(part -> changed.countIn(part) < part.rows())
                .toList();
        List<Part> written = read.isEmpty()
                ? List.of()
                : target.write(
                        transaction,
                        delete.kept(target, target.reading(Reading.LATEST).rowsOf(read)));
        long unchanged = Part.totalRows(replaced)
                - replaced.stream().mapToLong(changed::countIn).sum();
        return new PartSwap(readSet, replaced, written, Math.min(unchanged, Part.totalRows(written)));
    }
}

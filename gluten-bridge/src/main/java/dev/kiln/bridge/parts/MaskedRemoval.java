package dev.kiln.bridge.parts;

import dev.kiln.bridge.scan.NumberedTable;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.PartMatcher;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Marks the rows to remove in the masks of their parts. */
record MaskedRemoval(Transaction transaction, TableDefinition definition, Condition condition, PartMatcher matcher)
        implements Removal {
    MaskedRemoval(Transaction transaction, TableDefinition definition, Condition condition) {
        this(transaction, definition, condition, new PartMatcher(definition, condition));
    }

    @Override
    public boolean mayTouch(Part part) {
        return matcher.mayMatch(part);
    }

    @Override
    public Change addTo(Change change, Snapshot snapshot) {
        RowRemoval.requireFits(transaction, definition, condition, snapshot);
        Map<PartMatcher.Match, List<Part>> parts =
                snapshot.parts().stream().collect(Collectors.groupingBy(matcher::match));
        Change whole = change.removing(parts.getOrDefault(PartMatcher.Match.ALL, List.of()));
        List<Part> mixed = parts.get(PartMatcher.Match.SOME);
        if (mixed == null) {
            return whole;
        }
        PinnedTable table = transaction.pin(snapshot.definition(), mixed);
        NumberedTable.Rows rows = NumberedTable.of(table, mixed);
        return FoundRows.by(table.snapshot(), rows.number(), rows.where(condition))
                .deleteIn(whole, snapshot, transaction);
    }
}

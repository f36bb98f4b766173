package dev.kiln.bridge.write;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.parts.NewParts;
import dev.kiln.bridge.parts.RowRemoval;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.Writes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Commits an {@code INSERT} or an overwrite. An insert goes in whatever else has committed. An overwrite may have been
 * computed from the rows that it replaces, so it is refused if they have changed since the statement began.
 */
final class TableWrite implements WriteTarget {
    private final PinnedTable table;
    private final WriteMode mode;
    private final SessionRequest request = SessionRequest.ofActiveSession();
    private @Nullable Transaction transaction;

    TableWrite(PinnedTable table, WriteMode mode) {
        this.table = table;
        this.mode = mode;
    }

    @Override
    public TableName tableName() {
        return table.name();
    }

    @Override
    public TableDefinition definition() {
        return table.definition();
    }

    @Override
    public Transaction begin() {
        transaction = table.begin(mode.operation());
        return transaction;
    }

    @Override
    public boolean needsChecksum() {
        return request.isSet();
    }

    @Override
    public boolean fillsTable() {
        return replacesAll() || table.snapshot().parts().isEmpty();
    }

    @Override
    public void finish(WrittenRows rows, TableDefinition writtenAs) {
        Writes.run(requireNonNull(transaction), open -> {
            Map<String, String> parameters =
                    mode instanceof WriteMode.ReplaceWhere where ? Map.of("where", where.description()) : Map.of();
            Function<Snapshot, Change> removal = removal(open, Change.of(mode.operation(), parameters), rows.parts());
            NewParts added = new NewParts(open, writtenAs, rows.parts());
            request.commit(open, rows, mode.operation() + parameters, newest -> {
                NewParts.requireFit(open, definition(), newest.definition());
                return Optional.of(added.addTo(removal.apply(newest), newest))
                        .filter(change -> request.isSet()
                                || !change.added().isEmpty()
                                || !change.removed().isEmpty()
                                || !change.state().isEmpty());
            });
        });
    }

    @Override
    public void abort() {
        requireNonNull(transaction).close();
    }

    private boolean replacesAll() {
        return mode instanceof WriteMode.ReplaceAll
                || (mode instanceof WriteMode.ReplacePartitions
                        && definition().partitioning().isEmpty());
    }

    private Function<Snapshot, Change> removal(Transaction open, Change blank, List<Part> added) {
        if (mode instanceof WriteMode.Append) {
            return newest -> blank;
        }
        if (mode instanceof WriteMode.ReplaceWhere where) {
            RowRemoval removal = new RowRemoval(open, definition(), where.condition());
            return newest -> {
                open.requireUnchanged(table.snapshot(), newest, removal::mayTouch);
                return removal.addTo(blank, newest);
            };
        }
        boolean whole = replacesAll();
        Set<List<@Nullable String>> written =
                added.stream().map(part -> part.group().partition()).collect(Collectors.toSet());
        Predicate<Part> replaced =
                part -> whole || written.contains(part.group().partition());
        return newest -> {
            open.requireUnchanged(table.snapshot(), newest, replaced);
            return whole
                    ? blank.clearing(newest)
                    : blank.removing(newest.parts().stream().filter(replaced).toList());
        };
    }
}

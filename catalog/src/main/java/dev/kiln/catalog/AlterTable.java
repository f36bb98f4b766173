package dev.kiln.catalog;

import static java.util.stream.Collectors.joining;

import dev.kiln.bridge.write.GroupingFunctions;
import dev.kiln.bridge.write.PendingRows;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.Alteration;
import dev.kiln.table.definition.Compatibility;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.LinkGuard;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.Writes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.spark.sql.connector.catalog.TableChange;

/** {@code ALTER TABLE}: one commit that changes the definition, and no part unless the session allows it. */
final class AlterTable {
    private AlterTable() {}

    static void apply(PinnedTable table, List<TableChange> changes) {
        LinkGuard.requireOwned(table.name(), table.definition());
        ViewAlterations.requireAllowed(table, changes);
        Change blank = describe(changes);
        Writes.run(table.begin(blank.operation()), transaction -> {
            PinnedTable current = table.at(table.stored().newest());
            Optional<TableDefinition> rewritten = KilnSettings.ALTER_REWRITES_ROWS.get()
                            && !current.snapshot().parts().isEmpty()
                    ? Alteration.afterRewrite(table.name(), current.definition(), changes)
                    : Optional.empty();
            if (rewritten.isPresent()) {
                rewrite(transaction, current, rewritten.get(), blank);
            } else {
                redefine(transaction, changes, blank);
            }
        });
    }

    /** Unlike a replacement, it keeps the log's records of loads, streams and requests, so nothing is taken in twice. */
    private static void rewrite(Transaction transaction, PinnedTable table, TableDefinition after, Change blank) {
        table.requireWritable();
        transaction.announceRewrite();
        List<Part> parts =
                PendingRows.write(transaction, after, GroupingFunctions.catalog(), AlteredRows.of(table, after));
        transaction.commit(newest -> {
            if (!newest.definition().equals(table.definition())) {
                throw transaction.conflict("its definition changed meanwhile");
            }
            transaction.requireUnchanged(table.snapshot(), newest, part -> true);
            return Optional.of(blank.removing(newest.parts())
                    .adding(parts)
                    .withMetadata(newest.metadata().replacedBy(after)));
        });
    }

    private static void redefine(Transaction transaction, List<TableChange> changes, Change blank) {
        TableName name = transaction.tableName();
        transaction.commit(newest -> {
            TableDefinition before = newest.definition();
            TableDefinition after =
                    Alteration.apply(name, before, changes, !newest.parts().isEmpty());
            requireColumnInEachPart(name, newest, after);
            LogMetadata metadata =
                    newest.metadata().withDefinition(after, newest.metadata().createdAt());
            return after.equals(before)
                    ? Optional.empty()
                    : Optional.of(describing(blank, before, after).withMetadata(metadata));
        });
    }

    /** To views and other copies, rows in other types or with other fields are other rows. */
    private static Change describing(Change blank, TableDefinition before, TableDefinition after) {
        return Compatibility.storeAlike(before, after) ? blank : blank.changingRows();
    }

    /** The engine cannot read a part that has none of the table's columns. */
    private static void requireColumnInEachPart(TableName name, Snapshot snapshot, TableDefinition after) {
        TableDefinition before = snapshot.definition();
        List<TableColumn> kept = Compatibility.kept(before, after);
        if (kept.size() == before.columns().size()
                || snapshot.parts().isEmpty()
                || kept.stream()
                        .anyMatch(column ->
                                !column.nullable() && column.initialValue().isEmpty())) {
            return;
        }
        if (kept.isEmpty()) {
            throw ErrorCode.INVALID_DEFINITION.error("Cannot alter " + name
                    + ": it has rows, and would lose every column that they have. Keep one of them.");
        }
        long shape = before.shape().checksum();
        Predicate<Part> keepsColumn = part -> part.shapeChecksum() == shape
                || kept.stream().anyMatch(column -> part.stats().containsKey(column.physicalName()));
        if (!snapshot.parts().stream().allMatch(keepsColumn)) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "Cannot alter " + name + ": some rows may be older than every column that would be left."
                            + " First rewrite them with CALL system.optimize(table => '" + name + "', full => true).");
        }
    }

    private static Change describe(List<TableChange> changes) {
        List<String> operations =
                changes.stream().map(AlterTable::operationOf).distinct().toList();
        String columns = changes.stream()
                .filter(TableChange.ColumnChange.class::isInstance)
                .map(change -> String.join(".", ((TableChange.ColumnChange) change).fieldNames()))
                .distinct()
                .collect(joining(", "));
        return Change.of(
                operations.size() == 1 ? operations.get(0) : "ALTER TABLE",
                columns.isEmpty() ? Map.of() : Map.of("columns", columns));
    }

    private static String operationOf(TableChange change) {
        if (change instanceof TableChange.AddColumn) {
            return "ADD COLUMNS";
        }
        if (change instanceof TableChange.DeleteColumn) {
            return "DROP COLUMNS";
        }
        if (change instanceof TableChange.RenameColumn) {
            return "RENAME COLUMN";
        }
        return change instanceof TableChange.ColumnChange ? "ALTER COLUMN" : "SET PROPERTIES";
    }
}

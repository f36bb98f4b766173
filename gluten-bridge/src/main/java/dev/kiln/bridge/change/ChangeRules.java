package dev.kiln.bridge.change;

import dev.kiln.bridge.parts.RowRemoval;
import dev.kiln.bridge.scan.PartColumn;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.definition.Compatibility;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.PinnedTable;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connector.write.RowLevelOperation;

/** What a row change may do to a table, whoever plans it. */
public final class ChangeRules {
    private ChangeRules() {}

    public static void requireAllowed(PinnedTable table, RowLevelOperation.Command command) {
        if (command != RowLevelOperation.Command.DELETE
                && table.definition().replacing().isPresent()) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(command + " is not supported on the replacing table "
                    + table.name() + ". To add or change a row, INSERT a newer version with the same key.");
        }
    }

    /** Refuses to delete from a replacing table by anything but its key. */
    public static void requireDeletableBy(PinnedTable table, Expression condition) {
        TableDefinition definition = table.definition();
        List<Condition> uses = ScalaInterop.list(condition.references().toSeq()).stream()
                .map(column -> definition
                        .findColumn(column.name())
                        .orElseGet(() -> PartColumn.of(definition).asColumn()))
                .<Condition>map(column -> new Condition.IsNull(column, true))
                .toList();
        RowRemoval.requireAllowed(table.name(), definition, new Condition.All(uses));
    }

    /** The table at the version to change. Rows that were copied without a column added since would lose its values. */
    public static PinnedTable pinForRewrite(PinnedTable analysed, Snapshot newest) {
        if (!Compatibility.acceptsPlansFor(newest.definition(), analysed.definition())) {
            throw ErrorCode.DEFINITION_CHANGED.error("Cannot write to " + analysed.name()
                    + ": its columns or layout changed meanwhile. Nothing was changed; run the statement again.");
        }
        return analysed.at(newest);
    }

    /** The parts to replace in order to change these. Spark mixes the rows of a replacing table's group, so it goes whole. */
    public static List<Part> partsToReplace(PinnedTable table, List<Part> changed) {
        if (table.definition().replacing().isEmpty()) {
            return changed;
        }
        Set<PartGroup> groups = changed.stream().map(Part::group).collect(Collectors.toSet());
        return table.snapshot().parts().stream()
                .filter(part -> groups.contains(part.group()))
                .toList();
    }
}

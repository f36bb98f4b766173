package dev.kiln.sources.change;

import dev.kiln.error.ErrorCode;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * The table into which a load brings changes.
 *
 * @param rows those that it has at the position from which the load starts
 * @param dryRun whether the load must leave the source as it is
 */
public record Destination(String tableId, TableDefinition definition, Supplier<Dataset<Row>> rows, boolean dryRun) {

    /** Refuses a table that has none. */
    public List<TableColumn> key() {
        if (definition.keys().unique() == null) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "Its source gives updates and deletes, and the table has no"
                            + " uniqueKey to say which rows they are of. Make it with the source's primary key as its uniqueKey.");
        }
        return definition.keys().rowKey();
    }
}

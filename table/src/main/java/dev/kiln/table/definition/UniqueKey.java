package dev.kiln.table.definition;

import dev.kiln.error.ErrorCode;
import dev.kiln.table.types.StoredTypes;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The columns that identify a row, whatever the table's sort order and partitions. Each commit masks the rows that lose
 * by the rule, so no two live rows have the same key.
 */
public record UniqueKey(List<TableColumn> columns, Replacing rule) implements Serializable {

    /** Null if the table has none. */
    static @Nullable UniqueKey resolve(ColumnFinder finder, Map<String, String> properties) {
        Optional<String> names = TableProperty.UNIQUE_KEY.in(properties);
        if (names.isEmpty()) {
            return null;
        }
        if (TableProperty.MERGE_MODE.valueIn(properties) == MergeMode.REPLACING) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "uniqueKey and mergeMode = 'replacing' both say which rows are versions of one another. Keep one;"
                            + " system.rebuild with unique_key converts a replacing table");
        }
        if (properties.containsKey(TableDefinition.VIEW)) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "a materialized view has the rows of its query. Leave uniqueKey out");
        }
        List<TableColumn> columns = List.copyOf(finder.findAll(
                TableProperty.UNIQUE_KEY.key(),
                ColumnFinder.split(names.get()),
                StoredTypes::isScalar,
                "columns that are not arrays, maps or structs"));
        return new UniqueKey(columns, Replacing.forKey(TableProperty.UNIQUE_KEY, columns, finder, properties));
    }
}

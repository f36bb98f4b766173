package dev.kiln.table.condition;

import dev.kiln.table.definition.Replacing;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.ValueStats;
import dev.kiln.table.types.ScalarValues;
import org.apache.spark.sql.types.BooleanType;
import org.jspecify.annotations.Nullable;

/** What the log knows of the rows that a table's {@code deletedColumn} marks. */
public final class Tombstones {
    private Tombstones() {}

    public static boolean mayBeIn(Part part, TableDefinition definition) {
        TableColumn flag = definition.keys().rule().map(Replacing::deleted).orElse(null);
        if (flag == null) {
            return false;
        }
        ValueStats stats = part.stats().get(flag.physicalName());
        return stats == null || !(stats.isAllNull() || (isUnset(stats.min()) && isUnset(stats.max())));
    }

    /** The rows that are marked. */
    public static Condition in(TableDefinition definition) {
        return definition
                .keys()
                .rule()
                .map(Replacing::deleted)
                .<Condition>map(flag -> new Condition.Compare(
                        flag,
                        Comparison.NOT_EQUAL,
                        ScalarValues.parse(flag.type() instanceof BooleanType ? "false" : "0", flag.type())))
                .orElse(Condition.always(false));
    }

    private static boolean isUnset(@Nullable Object bound) {
        return (bound instanceof Boolean set && !set) || (bound instanceof Number number && number.longValue() == 0);
    }
}

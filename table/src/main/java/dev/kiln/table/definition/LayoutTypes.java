package dev.kiln.table.definition;

import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.ShortType;

/** Finds where a table's layout depends on the type of a column, and not only on its values. */
final class LayoutTypes {
    private LayoutTypes() {}

    /** Why parts are out of place once a column is widened, although they can be read. */
    static Optional<String> obstacle(TableDefinition table, TableColumn before, TableColumn after) {
        if (before.isStoredAs(after)) {
            return Optional.empty();
        }
        Predicate<TableColumn> isIt = column -> column.physicalName().equals(before.physicalName());
        Bucketing buckets = table.bucketing();
        if (buckets != null && buckets.columns().stream().anyMatch(isIt) && !hashAlike(before.type(), after.type())) {
            return Optional.of("the bucket of each depends on the type of " + before.name());
        }
        if (table.partitioning().stream().map(PartitionField::column).anyMatch(isIt)
                && !spellAlike(before.type(), after.type())) {
            return Optional.of("the names of its partitions depend on the type of " + before.name());
        }

        for (KeyExpression field : KeyExpression.within(before, false).toList()) {
            TableColumn key = field.asColumn();
            if (TableDefinition.physicalNames(table.keys().orderBy()).contains(key.physicalName())
                    && field.among(List.of(after))
                            .filter(now -> !now.operand().type().equals(key.type()))
                            .isPresent()) {
                return Optional.of("its parts are sorted by " + key.name() + " in its present type");
            }
        }
        if (table.replacing().isPresent() && table.keys().orderBy().stream().anyMatch(isIt)) {
            return Optional.of("the versions of a row are compared in one type of the key column " + before.name());
        }
        return Optional.empty();
    }

    /** Spark hashes the integers up to {@code int} as one, and a decimal by its digits, in one way for up to 18. */
    private static boolean hashAlike(DataType from, DataType to) {
        if (from instanceof DecimalType narrow && to instanceof DecimalType wide) {
            return narrow.scale() == wide.scale()
                    && (narrow.precision() > Decimal.MAX_LONG_DIGITS())
                            == (wide.precision() > Decimal.MAX_LONG_DIGITS());
        }
        return from.equals(to) || to instanceof ShortType || to instanceof IntegerType;
    }

    private static boolean spellAlike(DataType from, DataType to) {
        return from.equals(to) || (!StoredTypes.isFloating(to) && scaleOf(from) == scaleOf(to));
    }

    private static int scaleOf(DataType type) {
        return type instanceof DecimalType decimal ? decimal.scale() : 0;
    }
}

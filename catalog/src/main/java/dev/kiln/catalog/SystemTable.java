package dev.kiln.catalog;

import dev.kiln.table.store.Warehouse;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** A table of the database {@code system} or {@code information_schema}. To add one, implement this and list it in {@link SystemTables}. */
interface SystemTable {
    /** In lower case. */
    String name();

    StructType schema();

    Stream<Row> rows(Request request);

    /** Whether it shows each user of a server only what they may see, so that all may read it. */
    default boolean isOpenToAll() {
        return false;
    }

    /** {@code equalities} are the strings that columns must equal. A table may pass them over. */
    record Request(InternalCatalog catalog, SparkSession spark, Map<String, String> equalities) {
        Warehouse warehouse() {
            return catalog.warehouse();
        }

        boolean allows(String column, String value) {
            return equalities.getOrDefault(column, value).equals(value);
        }
    }
}

package dev.kiln.server.thrift;

import dev.kiln.server.query.TypedRows;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.types.StructType;

/**
 * Gives PyHive's dialect for SQLAlchemy, and so Superset, the answers of Hive where it cannot read those of Spark. It is known
 * by asking for the oldest protocol, which JDBC and ODBC drivers do not.
 */
record HiveShapes(boolean areWanted, String sql) {
    private static final Pattern SHOW_TABLES = Pattern.compile("SHOW TABLES(?: IN `.*`)?");
    private static final Pattern DESCRIBE = Pattern.compile("DESCRIBE (\\S+)");

    private static final String OF_TRANSFORMS = "# Partitioning";

    /** The dialect takes the first column for a table's name, and the heading over a table's transforms for a column. */
    TypedRows of(TypedRows result) {
        if (areWanted && SHOW_TABLES.matcher(sql).matches()) {
            return TypedRows.of(
                    StructType.fromDDL("tab_name string"),
                    texts(result).map(row -> RowFactory.create(row.get(1))).toList());
        }
        if (areWanted && DESCRIBE.matcher(sql).matches()) {
            List<Row> rows = texts(result)
                    .takeWhile(row -> !OF_TRANSFORMS.equals(row.get(0)))
                    .toList();
            return TypedRows.of(result.schema(), rows);
        }
        return result;
    }

    /** The dialect knows a missing table by Hive's words for it. */
    String of(String error) {
        Matcher describe = DESCRIBE.matcher(sql);
        return areWanted && describe.matches() && error.contains("TABLE_OR_VIEW_NOT_FOUND")
                ? error + " (SemanticException: Table not found " + describe.group(1) + ")"
                : error;
    }

    private static Stream<Row> texts(TypedRows result) {
        scala.Function1<Object, Object> toRow = CatalystTypeConverters.createToScalaConverter(result.schema());
        return StreamSupport.stream(result.rows().inOrder().spliterator(), false)
                .map(row -> (Row) toRow.apply(row));
    }
}

package dev.kiln.server.query;

import dev.kiln.server.sql.Rows;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/** The whole result of a statement. {@code timeZone} is that in which its times are to be shown. */
public record TypedRows(StructType schema, Rows rows, String timeZone) implements AutoCloseable {
    /** For rows that have no times. */
    public static TypedRows of(StructType schema, List<Row> rows) {
        scala.Function1<Object, Object> toInternal = CatalystTypeConverters.createToCatalystConverter(schema);
        return new TypedRows(
                schema,
                new Rows.Collected(rows.stream()
                        .map(row -> (InternalRow) toInternal.apply(row))
                        .toList()),
                "UTC");
    }

    @Override
    public void close() {
        rows.close();
    }
}

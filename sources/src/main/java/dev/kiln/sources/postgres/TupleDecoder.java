package dev.kiln.sources.postgres;

import dev.kiln.compat.Frames;
import dev.kiln.error.KilnException;
import dev.kiln.sources.change.KeyedChanges;
import dev.kiln.sources.convert.Trace;
import dev.kiln.sources.jdbc.ColumnForms;
import dev.kiln.sources.jdbc.PostgresText;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Gives the text of a {@link Backlog} its types, and the columns that {@link KeyedChanges} takes. */
final class TupleDecoder implements Serializable {
    private static final long serialVersionUID = 1L;

    private final PostgresText[] readers;
    private final int[] places;
    private final int[] keyPlaces;
    private final int width;
    private final StructType schema;

    /** The columns that the load does not use are NULL. */
    TupleDecoder(TupleLayout layout, ColumnForms forms) {
        List<String> names =
                layout.columns().stream().map(TupleLayout.Column::name).toList();
        this.readers =
                layout.used().stream().map(name -> PostgresText.of(forms, name)).toArray(PostgresText[]::new);
        this.places = layout.used().stream().mapToInt(names::indexOf).toArray();
        this.keyPlaces = layout.key().stream().mapToInt(layout.used()::indexOf).toArray();
        this.width = names.size();
        StructType columns = new StructType();
        for (String name : names) {
            columns = columns.add(name, PostgresText.of(forms, name).type());
        }
        StructType key = new StructType();
        for (int place : keyPlaces) {
            key = key.add("_" + key.size(), readers[place].type());
        }
        this.schema = columns.add(KeyedChanges.DELETED, DataTypes.BooleanType)
                .add(KeyedChanges.UNCHANGED, DataTypes.createArrayType(DataTypes.StringType))
                .add(KeyedChanges.ORIGIN, key)
                .add(Trace.POSITION, DataTypes.StringType)
                .add(Trace.ERROR, DataTypes.StringType);
    }

    Dataset<Row> decode(Dataset<Row> text) {
        return Frames.of(
                text.sparkSession(),
                text.queryExecution().toRdd().toJavaRDD().map(this::toRow).rdd(),
                schema);
    }

    private InternalRow toRow(InternalRow text) {
        @Nullable Object[] row = new Object[schema.size()];
        boolean deleted = text.getBoolean(readers.length);
        for (int index = 0; index < readers.length; index++) {
            try {
                row[places[index]] = text.isNullAt(index) ? null : readers[index].read(text.getUTF8String(index));
            } catch (KilnException e) {
                // A key that does not fit the table was never in it, so its delete is harmless.
                row[width + 4] = deleted ? null : UTF8String.fromString(e.getMessage());
            }
        }
        row[width] = deleted;
        row[width + 1] = text.getArray(readers.length + 1).copy();
        if (!text.isNullAt(readers.length + 2)) {
            ArrayData origin = text.getArray(readers.length + 2);
            row[width + 2] = keyOf(origin);
        }
        return new GenericInternalRow(row);
    }

    /** One that cannot be read is all NULL, and so is no row's. */
    private InternalRow keyOf(ArrayData text) {
        try {
            return new GenericInternalRow(IntStream.range(0, keyPlaces.length)
                    .mapToObj(index -> readers[keyPlaces[index]].read(text.getUTF8String(index)))
                    .toArray());
        } catch (KilnException e) {
            return new GenericInternalRow(keyPlaces.length);
        }
    }
}

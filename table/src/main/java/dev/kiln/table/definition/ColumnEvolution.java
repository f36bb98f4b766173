package dev.kiln.table.definition;

import dev.kiln.table.types.ScalarValues;
import dev.kiln.table.types.StoredTypes;
import java.io.Serializable;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * What has been done to a column that parts written before do not reflect.
 *
 * @param stored its erased type with the names that its fields have in parts, if parts may hold it in another type
 * @param lastField the highest number in such a name so far. None is given out twice
 * @param widenings oldest first
 * @param initialValue what the rows from before it was added have in it, if that is not NULL, as the log spells it
 */
public record ColumnEvolution(
        @Nullable DataType stored,
        int lastField,
        List<Widened> widenings,
        @Nullable String initialValue) implements Serializable {
    public static final ColumnEvolution NONE = new ColumnEvolution(null, 0, List.of(), null);

    /** @param path within the column: the stored names of fields, {@code element}, {@code key} and {@code value} */
    public record Widened(List<String> path, DataType from, DataType to) implements Serializable {
        public Widened {
            path = List.copyOf(path);
        }
    }

    public ColumnEvolution {
        widenings = List.copyOf(widenings);
    }

    /** For a column that is added with a default. Empty if the log cannot spell that value. */
    static Optional<ColumnEvolution> startingWith(Object value, DataType type) {
        if (!StoredTypes.isScalar(type) || (value instanceof UTF8String text && !ScalarValues.isText(text))) {
            return Optional.empty();
        }
        // A float is spelt in full, so that it is the same number once the column is a double.
        String text = value instanceof byte[] bytes
                ? HexFormat.of().formatHex(bytes)
                : ScalarValues.format(value instanceof Float number ? (Object) number.doubleValue() : value, type);
        return Optional.of(new ColumnEvolution(null, 0, List.of(), text));
    }

    Optional<Object> initialValueAs(DataType type) {
        return Optional.ofNullable(initialValue)
                .map(text ->
                        type instanceof BinaryType ? HexFormat.of().parseHex(text) : ScalarValues.parse(text, type));
    }

    public boolean isRetyped() {
        return stored != null;
    }

    /** Whether parts may hold other fields in it than it has, or hold them in other types. */
    public boolean isRestructured() {
        return stored != null && StoredTypes.isNested(stored);
    }

    public boolean wasFloat() {
        return widenings.stream().anyMatch(change -> change.from() instanceof FloatType);
    }
}

package dev.kiln.sources.convert;

import dev.kiln.compat.SparkTypes;
import dev.kiln.metadata.Names;
import dev.kiln.table.definition.OnSchemaChange;
import dev.kiln.table.types.StoredTypes;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * What a load wants of a source whose values have no types of their own.
 *
 * @param columns the table's, or those of them that are known
 * @param infers whether values need types of their own, for a query or a new table; if not, they stay text until they
 *     are converted to the table's types
 * @param known the columns that the source had at the last load, with those that the table leaves out
 * @param traced whether text is read with the columns of {@link Trace}, which is slower
 */
public record Typing(StructType columns, boolean infers, OnSchemaChange onChange, List<String> known, boolean traced)
        implements Serializable {
    public Typing {
        known = List.copyOf(known);
    }

    public Typing(StructType columns, boolean infers) {
        this(columns, infers, OnSchemaChange.FAIL, List.of(), false);
    }

    public Typing withTrace(boolean wanted) {
        return new Typing(columns, infers, onChange, known, wanted);
    }

    /** Whether files may be older than some columns, and have NULL for them. */
    public boolean evolves() {
        return onChange == OnSchemaChange.ADD;
    }

    public Optional<StructField> declared(String name) {
        return Arrays.stream(columns.fields())
                .filter(field -> Names.key(field.name()).equals(Names.key(name)))
                .findFirst();
    }

    public Optional<DataType> declaredType(String name) {
        return declared(name).map(field -> StoredTypes.erase(field.dataType()));
    }

    public boolean isText(String name) {
        return declaredType(name).filter(SparkTypes::isString).isPresent();
    }

    /** Whether neither the table nor an earlier load has a column of this name. */
    public boolean isNew(String name) {
        String key = Names.key(name.strip());
        return declared(name).isEmpty()
                && known.stream().noneMatch(other -> Names.key(other.strip()).equals(key));
    }

    /** Whether the table has a column of this name, or is to get one. */
    public boolean takes(String name) {
        return columns.isEmpty() || declared(name).isPresent() || (evolves() && isNew(name));
    }
}

package dev.kiln.table.definition;

import dev.kiln.engine.sql.EngineType;
import dev.kiln.table.types.StoredTypes;
import dev.kiln.table.types.Widening;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Follows a column's fields through one change, and finds out whether its parts can be read as it is afterwards. */
final class StoredChange {
    private static final String STORED_NAME = "kiln.storedName";

    private final TableColumn before;
    private final boolean isParquet;
    private final List<ColumnEvolution.Widened> widenings;
    private int lastField;
    private @Nullable String obstacle;

    /** @param obstacle why parts that hold the column as it was cannot be read any more */
    record Outcome(ColumnEvolution evolution, Optional<String> obstacle) {}

    private StoredChange(TableColumn before, StorageFormat format) {
        this.before = before;
        this.isParquet = format.isParquet();
        this.widenings = new ArrayList<>(before.evolution().widenings());
        this.lastField = Math.max(
                before.evolution().lastField(),
                StoredTypes.structsIn(before.type())
                        .mapToInt(StructType::size)
                        .max()
                        .orElse(0));
    }

    /** {@code change} is given the column's erased field, and must keep the metadata of the fields in it. */
    static Outcome of(TableColumn column, UnaryOperator<StructField> change, String path, StorageFormat format) {
        StoredChange walk = new StoredChange(column, format);
        StructField changed = change.apply(DataTypes.createStructField(
                column.name(), marked(column.type(), column.storedType()), column.nullable()));
        DataType stored = walk.named(
                StoredTypes.isNested(changed.dataType()) ? changed.dataType() : StoredTypes.erase(changed.dataType()));
        if (stored.equals(column.storedType()) && changed.nullable() == column.nullable()) {
            return new Outcome(column.evolution(), Optional.empty());
        }
        walk.compare(List.of(), column.storedType(), column.nullable(), stored, changed.nullable());
        return walk.outcome(stored, path);
    }

    /** Whether parts that were written with one column can be read as the other, which is of the same lineage. */
    static boolean isReadable(TableColumn written, TableColumn current, StorageFormat format) {
        StoredChange walk = new StoredChange(written, format);
        walk.compare(List.of(), written.storedType(), written.nullable(), current.storedType(), current.nullable());
        return walk.obstacle == null && current.evolution().isRetyped();
    }

    private Outcome outcome(DataType stored, String path) {
        return new Outcome(
                new ColumnEvolution(
                        stored, lastField, widenings, before.evolution().initialValue()),
                Optional.ofNullable(obstacle).map(reason -> reason.formatted(path)));
    }

    /** The type with each field's stored name in its metadata. */
    private static DataType marked(DataType type, DataType stored) {
        if (type instanceof ArrayType array) {
            return new ArrayType(marked(array.elementType(), ((ArrayType) stored).elementType()), array.containsNull());
        }
        if (type instanceof MapType map) {
            MapType storedMap = (MapType) stored;
            return new MapType(
                    marked(map.keyType(), storedMap.keyType()),
                    marked(map.valueType(), storedMap.valueType()),
                    map.valueContainsNull());
        }
        if (!(type instanceof StructType struct)) {
            return type;
        }
        StructType marked = new StructType();
        for (StructField field : struct.fields()) {
            StructField twin = ((StructType) stored).fields()[marked.size()];
            marked = marked.add(
                    field.name(),
                    marked(field.dataType(), twin.dataType()),
                    field.nullable(),
                    new MetadataBuilder().putString(STORED_NAME, twin.name()).build());
        }
        return marked;
    }

    /** The erased type with its stored names. A field that has none is new, and takes the next. */
    private DataType named(DataType type) {
        if (type instanceof ArrayType array) {
            return new ArrayType(named(array.elementType()), array.containsNull());
        }
        if (type instanceof MapType map) {
            return new MapType(named(map.keyType()), named(map.valueType()), map.valueContainsNull());
        }
        if (!(type instanceof StructType struct)) {
            return StoredTypes.byPosition(type);
        }
        StructType named = new StructType();
        for (StructField field : struct.fields()) {
            named = field.metadata().contains(STORED_NAME)
                    ? named.add(field.metadata().getString(STORED_NAME), named(field.dataType()), field.nullable())
                    : named.add(
                            EngineType.TupleOf.fieldName(lastField++), newlyNamed(field.dataType()), field.nullable());
        }
        return named;
    }

    private DataType newlyNamed(DataType type) {
        StoredTypes.structsIn(StoredTypes.erase(type))
                .forEach(struct -> lastField = Math.max(lastField, struct.size()));
        return StoredTypes.byPosition(type);
    }

    private void compare(List<String> path, DataType from, boolean wasNullable, DataType to, boolean isNullable) {
        if (wasNullable && !isNullable) {
            obstacle = "%s may have NULLs";
        } else if (wasNullable != isNullable && StoredTypes.isNested(from) && !isParquet) {
            obstacle = "%s is an array, a map or a struct, which is stored in another way if it may be NULL";
        } else if (from instanceof ArrayType old && to instanceof ArrayType array) {
            compare(
                    below(path, "element"),
                    old.elementType(),
                    old.containsNull(),
                    array.elementType(),
                    array.containsNull());
        } else if (from instanceof MapType old && to instanceof MapType map) {
            compare(below(path, "key"), old.keyType(), false, map.keyType(), false);
            compare(
                    below(path, "value"),
                    old.valueType(),
                    old.valueContainsNull(),
                    map.valueType(),
                    map.valueContainsNull());
        } else if (from instanceof StructType old && to instanceof StructType struct) {
            compareFields(path, old, struct);
        } else if (Widening.isWider(from, to)) {
            widenings.add(new ColumnEvolution.Widened(path, from, to));
        } else if (!from.equals(to)) {
            obstacle =
                    "the values of %s are stored as " + from.typeName() + ", which does not widen to " + to.typeName();
        }
    }

    private void compareFields(List<String> path, StructType old, StructType struct) {
        if (path.contains("key") && !Set.of(struct.fieldNames()).containsAll(List.of(old.fieldNames()))) {
            obstacle = "two keys of a map could become one without %s";
        }
        for (StructField field : struct.fields()) {
            if (old.getFieldIndex(field.name()).isDefined()) {
                StructField was = old.apply(field.name());
                compare(below(path, field.name()), was.dataType(), was.nullable(), field.dataType(), field.nullable());
            } else if (!field.nullable()) {
                obstacle = "its rows have no value for %s";
            }
        }
    }

    private static List<String> below(List<String> path, String step) {
        return Stream.concat(path.stream(), Stream.of(step)).toList();
    }
}

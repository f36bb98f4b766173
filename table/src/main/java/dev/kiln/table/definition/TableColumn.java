package dev.kiln.table.definition;

import dev.kiln.compat.SparkTypes;
import dev.kiln.engine.sql.ColumnShape;
import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.table.types.ScalarValues;
import dev.kiln.table.types.StoredTypes;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;

/**
 * A column as users see it, and the name under which parts and the log hold it.
 *
 * @param type the field's type, erased
 * @param reference how the engine reads it
 * @param evolution how earlier parts may differ from it
 */
public record TableColumn(
        StructField field, String physicalName, DataType type, Expr reference, ColumnEvolution evolution)
        implements Serializable {
    public TableColumn {
        field = SparkTypes.withoutDefaultCollation(field);
        type = SparkTypes.withoutDefaultCollation(type);
    }

    public TableColumn(StructField field, String physicalName, DataType type, Expr reference) {
        this(field, physicalName, type, reference, ColumnEvolution.NONE);
    }

    public TableColumn(StructField field, String physicalName) {
        this(field, physicalName, StoredTypes.erase(field.dataType()), Expr.column(physicalName));
    }

    /** A column that parts may hold as it once was. */
    public static TableColumn of(StructField field, String physicalName, ColumnEvolution evolution) {
        TableColumn plain = new TableColumn(field, physicalName);
        Expr reference = evolution.isRestructured() ? plain.byPosition(plain.reference) : plain.reference;
        return new TableColumn(field, physicalName, plain.type, reference, evolution);
    }

    /**
     * A value of this column with no names for its fields, which therefore go by position. The engine then reads a stored
     * one whole, as it must: it fails to read by itself a field that a part lacks.
     */
    public Expr byPosition(Expr value) {
        EngineType unnamed = StoredTypes.engineType(type, nullable()).withFieldNames(tuple -> List.of());
        return new Expr.Relabelled(value, unnamed);
    }

    /** Its erased type, with the names that its fields have in parts. */
    public DataType storedType() {
        DataType stored = evolution.stored();
        return stored != null ? stored : StoredTypes.byPosition(type);
    }

    /** What the rows from before it was added have in it. Empty for NULL. */
    public Optional<Object> initialValue() {
        return evolution.initialValueAs(type);
    }

    /** Whether new parts hold both in the same way, and old parts give the same values for both. */
    boolean isStoredAs(TableColumn other) {
        return nullable() == other.nullable()
                && evolution.equals(other.evolution)
                && storedType().equals(other.storedType());
    }

    ColumnShape shape(boolean withDictionary) {
        EngineType values = evolution.isRestructured()
                ? StoredTypes.namedEngineType(storedType(), nullable())
                : StoredTypes.engineType(type, nullable());
        return new ColumnShape(
                physicalName,
                withDictionary ? new EngineType.LowCardinalityOf(values) : values,
                initialValue().map(value -> ScalarValues.literal(value, type)).orElse(null),
                evolution.isRetyped());
    }

    TableColumn with(StructField changed) {
        return of(changed, physicalName, evolution);
    }

    public String name() {
        return field.name();
    }

    /** The name as Spark's parsers take it. */
    public String quotedName() {
        return "`" + name().replace("`", "``") + "`";
    }

    TableColumn named(String name) {
        return new TableColumn(
                new StructField(name, field.dataType(), field.nullable(), field.metadata()),
                physicalName,
                type,
                reference,
                evolution);
    }

    public boolean nullable() {
        return field.nullable();
    }
}

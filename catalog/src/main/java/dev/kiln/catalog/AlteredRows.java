package dev.kiln.catalog;

import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.map_from_arrays;
import static org.apache.spark.sql.functions.map_keys;
import static org.apache.spark.sql.functions.map_values;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.transform;
import static org.apache.spark.sql.functions.when;

import dev.kiln.annotation.Internal;
import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.bridge.scan.Reading;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.compat.Frames;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.definition.ColumnDefaults;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.store.PinnedTable;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UpCast;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/** A table's rows, tombstones included, in the columns of an altered definition. A new column has its default, and a new field is NULL. */
@Internal
public final class AlteredRows {
    private final BiFunction<Expression, DataType, Expression> cast;

    private AlteredRows(BiFunction<Expression, DataType, Expression> cast) {
        this.cast = cast;
    }

    /** With only the casts that lose nothing. */
    static Dataset<Row> of(PinnedTable table, TableDefinition altered) {
        return new AlteredRows((value, type) -> new UpCast(value, type, ScalaInterop.seq(List.of())))
                .rows(TableRead.of(table, Reading.LATEST), altered);
    }

    /** With ANSI casts, which fail on a value that does not fit. */
    public static Dataset<Row> cast(TableRead read, TableDefinition altered, String zone) {
        return new AlteredRows((value, type) -> new Cast(value, type, Option.apply(zone), EvalMode.ANSI()))
                .rows(read, altered);
    }

    private Dataset<Row> rows(TableRead read, TableDefinition altered) {

        Dataset<Row> rows = Frames.of(SparkSession.active(), ClickHouseTableV2.relationOf(read));
        List<String> stored =
                TableDefinition.physicalNames(read.table().definition().columns());
        Column[] values = altered.columns().stream()
                .map(column -> valueOf(column, Frames.planOf(rows), stored.indexOf(column.physicalName())))
                .toArray(Column[]::new);
        return rows.select(values);
    }

    private Column valueOf(TableColumn column, LogicalPlan rows, int position) {
        DataType type =
                CharVarcharUtils.replaceCharVarcharWithString(column.field().dataType());
        if (position < 0) {
            return Frames.column(ColumnDefaults.valueOf(column.field())).cast(type);
        }
        Column old = Frames.column(rows.output().apply(position));
        return convert(
                old,
                CharVarcharUtils.replaceCharVarcharWithString(
                        Frames.expressionOf(old).dataType()),
                type);
    }

    /** Fields go by name, where a cast would take them by position. */
    private Column convert(Column value, DataType from, DataType to) {
        if (DataType.equalsIgnoreNullability(from, to)) {
            return value;
        }
        if (from instanceof StructType old && to instanceof StructType altered) {
            Column[] fields = Arrays.stream(altered.fields())
                    .map(field -> fieldOf(value, old, field).as(field.name()))
                    .toArray(Column[]::new);
            return when(value.isNotNull(), struct(fields));
        }
        if (from instanceof ArrayType old && to instanceof ArrayType altered) {
            return convertEach(value, old.elementType(), altered.elementType());
        }
        if (from instanceof MapType old && to instanceof MapType altered) {
            return map_from_arrays(
                    convertEach(map_keys(value), old.keyType(), altered.keyType()),
                    convertEach(map_values(value), old.valueType(), altered.valueType()));
        }
        return Frames.column(cast.apply(Frames.expressionOf(value), to));
    }

    private Column convertEach(Column array, DataType from, DataType to) {
        return transform(array, (Column element) -> convert(element, from, to));
    }

    private Column fieldOf(Column struct, StructType old, StructField field) {
        return old.getFieldIndex(field.name()).isEmpty()
                ? lit(null).cast(field.dataType())
                : convert(struct.getField(field.name()), old.apply(field.name()).dataType(), field.dataType());
    }
}

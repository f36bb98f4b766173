package dev.kiln.bridge.scan;

import dev.kiln.compat.Trees;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.ConditionExpressions;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.PinnedTable;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.Option;

/** Some stored rows of a table with their {@link RowColumn}, for Kiln's own queries. No rule takes it for the table. */
public final class NumberedTable implements SupportsRead {
    private final TableRead read;

    private NumberedTable(TableRead read) {
        this.read = read;
    }

    /** A plan with the table's columns, and last the number. */
    public record Rows(TableDefinition definition, LogicalPlan plan) {
        public Expression column(TableColumn column) {
            return plan.output()
                    .apply(TableDefinition.physicalNames(definition.columns()).indexOf(column.physicalName()));
        }

        public List<Expression> columns(List<TableColumn> columns) {
            return columns.stream().map(this::column).toList();
        }

        public Attribute number() {
            return plan.output().last();
        }

        public LogicalPlan where(Condition condition) {
            return Trees.filter(ConditionExpressions.of(condition, this::column), plan);
        }
    }

    /** The rows of some of the table's parts that no mask hides, tombstones too. They are numbered among all its parts. */
    public static Rows of(PinnedTable table, List<Part> parts) {
        TableRead read = TableRead.of(table, Reading.STORED);
        NumberedTable some =
                new NumberedTable(parts.size() == read.parts().size() ? read : read.within(Portion.of(parts)));
        return new Rows(table.definition(), DataSourceV2Relation.create(some, Option.empty(), Option.empty()));
    }

    @Override
    public String name() {
        return read.toString();
    }

    /** Without a column's metadata, by which Spark would pad a {@code char} that is stored padded. */
    @Override
    @SuppressWarnings("deprecation")
    public StructType schema() {
        TableDefinition definition = read.table().definition();
        return new StructType(Stream.concat(
                        definition.columns().stream(),
                        Stream.of(RowColumn.of(definition).asColumn()))
                .map(column -> DataTypes.createStructField(
                        column.name(),
                        CharVarcharUtils.replaceCharVarcharWithString(
                                column.field().dataType()),
                        column.nullable()))
                .toArray(StructField[]::new));
    }

    @Override
    public Set<TableCapability> capabilities() {
        return Set.of(TableCapability.BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
        return new PartScanBuilder(read);
    }
}

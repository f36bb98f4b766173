package dev.kiln.compat;

import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.analysis.NamedRelation;
import org.apache.spark.sql.catalyst.analysis.TableOutputResolver;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.CreateTable;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeAction;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTable;
import org.apache.spark.sql.catalyst.plans.logical.TableSpec;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedTableSpec;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import scala.collection.Seq;

/** Makes and copies the statements whose fields differ between Spark's lines. A copy keeps the fields that it does not name. */
public final class CommandNodes {
    private CommandNodes() {}

    public static AppendData appendByName(NamedRelation table, LogicalPlan rows) {
        return AppendData.byName(table, rows, ScalaInterop.map(Map.of()));
    }

    public static AppendData appendByPosition(NamedRelation table, LogicalPlan rows) {
        return AppendData.byPosition(table, rows, ScalaInterop.map(Map.of()));
    }

    /** Casts and checks rows by position, as inserting them into a table with these columns would. */
    public static LogicalPlan castForInsert(
            String table, StructType columns, boolean byName, LogicalPlan rows, SQLConf conf) {
        return TableOutputResolver.resolveOutputColumns(
                table,
                ScalaInterop.<Attribute>seq(ScalaInterop.list(DataTypeUtils.toAttributes(columns))),
                rows,
                byName,
                conf,
                false);
    }

    public static InsertIntoStatement withRows(InsertIntoStatement insert, List<String> columns, LogicalPlan rows) {
        return insert.copy(
                insert.table(),
                insert.partitionSpec(),
                ScalaInterop.seq(columns),
                rows,
                insert.overwrite(),
                insert.ifPartitionNotExists(),
                insert.byName());
    }

    /** The statement with only its {@code WHEN NOT MATCHED} clauses, and another condition. */
    public static MergeIntoTable onlyInserts(MergeIntoTable merge, Expression condition) {
        Seq<MergeAction> none = ScalaInterop.seq(List.of());
        return new MergeIntoTable(
                merge.targetTable(), merge.sourceTable(), condition, none, merge.notMatchedActions(), none);
    }

    /** A step of a merge that gives these values for the rows that pass a condition. */
    public static MergeRows.Instruction keep(Expression condition, List<? extends Expression> values) {
        return new MergeRows.Keep(condition, ScalaInterop.seq(values));
    }

    public static TableSpec withProperties(TableSpec spec, Map<String, String> properties) {
        return spec.copy(
                ScalaInterop.map(properties),
                spec.provider(),
                spec.options(),
                spec.location(),
                spec.comment(),
                spec.serde(),
                spec.external());
    }

    /** The columns count only for a statement that lists none. */
    public static CreateTable withTable(
            CreateTable create, StructType columns, Seq<Transform> partitioning, TableSpec spec) {
        return create.copy(
                create.name(),
                create.tableSchema().isEmpty() ? columns : create.tableSchema(),
                partitioning,
                spec,
                create.ignoreIfExists());
    }

    /** The columns count only for a statement that lists none. */
    public static ReplaceTable withTable(ReplaceTable replace, StructType columns, TableSpec spec) {
        return replace.copy(
                replace.name(),
                replace.tableSchema().isEmpty() ? columns : replace.tableSchema(),
                replace.partitioning(),
                spec,
                replace.orCreate());
    }

    public static boolean listsColumns(CreateTable create) {
        return !create.tableSchema().isEmpty();
    }

    public static boolean listsColumns(ReplaceTable replace) {
        return !replace.tableSchema().isEmpty();
    }

    /** Whether a table is given something that Spark 3.5 has no clause for, such as a default collation. */
    public static boolean hasNewClauses(UnresolvedTableSpec spec) {
        return false;
    }

    /** Whether a statement takes effect when it is merely analysed, as none does on this line. */
    public static boolean runsInAnalysis(LogicalPlan parsed) {
        return false;
    }
}

package dev.kiln.compat;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.NamedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedExecuteImmediate;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser$;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.ColumnDefinition;
import org.apache.spark.sql.catalyst.plans.logical.CreateTable;
import org.apache.spark.sql.catalyst.plans.logical.ExecutableDuringAnalysis;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeAction;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTable;
import org.apache.spark.sql.catalyst.plans.logical.TableSpec;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedTableSpec;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import scala.collection.Seq;

/** Makes and copies the statements whose fields differ between Spark's lines. A copy keeps the fields that it does not name. */
public final class CommandNodes {
    private CommandNodes() {}

    public static AppendData appendByName(NamedRelation table, LogicalPlan rows) {
        return Minor.appendByName(table, rows);
    }

    public static AppendData appendByPosition(NamedRelation table, LogicalPlan rows) {
        return Minor.appendByPosition(table, rows);
    }

    /** Casts and checks rows by position, as inserting them into a table with these columns would. */
    public static LogicalPlan castForInsert(
            String table, StructType columns, boolean byName, LogicalPlan rows, SQLConf conf) {
        return Minor.castForInsert(table, columns, byName, rows, conf);
    }

    public static InsertIntoStatement withRows(InsertIntoStatement insert, List<String> columns, LogicalPlan rows) {
        return Minor.withRows(insert, columns, rows);
    }

    /** The statement with only its {@code WHEN NOT MATCHED} clauses, and another condition. */
    public static MergeIntoTable onlyInserts(MergeIntoTable merge, Expression condition) {
        scala.collection.immutable.Seq<MergeAction> none = ScalaInterop.seq(List.of());
        return new MergeIntoTable(
                merge.targetTable(), merge.sourceTable(), condition, none, merge.notMatchedActions(), none, false);
    }

    /** A step of a merge that gives these values for the rows that pass a condition. */
    public static MergeRows.Instruction keep(Expression condition, List<? extends Expression> values) {
        return new MergeRows.Keep(MergeRows.Update$.MODULE$, condition, ScalaInterop.seq(values));
    }

    public static TableSpec withProperties(TableSpec spec, Map<String, String> properties) {
        return spec.copy(
                ScalaInterop.map(properties),
                spec.provider(),
                spec.options(),
                spec.location(),
                spec.comment(),
                spec.collation(),
                spec.serde(),
                spec.external(),
                spec.constraints());
    }

    /** The columns count only for a statement that lists none. */
    public static CreateTable withTable(
            CreateTable create, StructType columns, Seq<Transform> partitioning, TableSpec spec) {
        return create.copy(
                create.name(),
                create.columns().isEmpty() ? definitionsOf(columns) : create.columns(),
                ScalaInterop.seq(partitioning),
                spec,
                create.ignoreIfExists());
    }

    /** The columns count only for a statement that lists none. */
    public static ReplaceTable withTable(ReplaceTable replace, StructType columns, TableSpec spec) {
        return replace.copy(
                replace.name(),
                replace.columns().isEmpty() ? definitionsOf(columns) : replace.columns(),
                replace.partitioning(),
                spec,
                replace.orCreate());
    }

    public static boolean listsColumns(CreateTable create) {
        return !create.columns().isEmpty();
    }

    public static boolean listsColumns(ReplaceTable replace) {
        return !replace.columns().isEmpty();
    }

    /** Whether a table is given something that Spark 3.5 has no clause for, such as a default collation. */
    public static boolean hasNewClauses(UnresolvedTableSpec spec) {
        return spec.collation().isDefined() || !spec.constraints().isEmpty();
    }

    /** Whether a statement takes effect when it is merely analysed. */
    public static boolean runsInAnalysis(LogicalPlan parsed) {
        return parsed.exists(
                node -> node instanceof ExecutableDuringAnalysis || node instanceof UnresolvedExecuteImmediate);
    }

    private static scala.collection.immutable.Seq<ColumnDefinition> definitionsOf(StructType columns) {
        return ScalaInterop.seq(Stream.of(columns.fields())
                .map(field -> ColumnDefinition.fromV1Column(field, CatalystSqlParser$.MODULE$))
                .toList());
    }
}

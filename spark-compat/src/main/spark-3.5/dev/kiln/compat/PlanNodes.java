package dev.kiln.compat;

import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.TimeTravelSpec;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.optimizer.InlineCTE;
import org.apache.spark.sql.catalyst.optimizer.ReplaceExpressions;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedWith;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.connector.catalog.CatalogV2Util;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceRDD;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.Option;
import scala.Tuple2;
import scala.collection.Seq;

/** Makes and copies the operators whose fields differ between Spark's lines. A copy keeps the fields that it does not name. */
public final class PlanNodes {
    private PlanNodes() {}

    public static Aggregate aggregate(
            List<? extends Expression> keys, List<? extends NamedExpression> results, LogicalPlan child) {
        return new Aggregate(ScalaInterop.seq(keys), ScalaInterop.seq(results), child);
    }

    public static Sort sort(Seq<SortOrder> order, LogicalPlan child) {
        return new Sort(order, true, child);
    }

    public static LocalRelation noRows(List<? extends Attribute> output) {
        return rows(output, List.of());
    }

    public static LocalRelation rows(List<? extends Attribute> output, List<InternalRow> rows) {
        return new LocalRelation(ScalaInterop.seq(output), ScalaInterop.seq(rows), false);
    }

    public static LogicalRDD rddRelation(SparkSession spark, Seq<Attribute> output, RDD<InternalRow> rows) {
        return new LogicalRDD(
                output,
                rows,
                new UnknownPartitioning(0),
                ScalaInterop.seq(List.of()),
                false,
                spark,
                Option.empty(),
                Option.empty());
    }

    public static LogicalRelation relation(BaseRelation source, Seq<AttributeReference> output) {
        return new LogicalRelation(source, output, Option.empty(), false);
    }

    public static LogicalRelation withSource(
            LogicalRelation scan, BaseRelation source, Seq<AttributeReference> output) {
        return scan.copy(source, output, scan.catalogTable(), scan.isStreaming());
    }

    public static DataSourceV2Relation withTable(DataSourceV2Relation relation, Table table) {
        return withTable(relation, table, relation.output());
    }

    public static DataSourceV2Relation withTable(
            DataSourceV2Relation relation, Table table, Seq<AttributeReference> output) {
        return relation.copy(table, output, relation.catalog(), relation.identifier(), relation.options());
    }

    /** A new relation for a named table at a time or a version, with other options. */
    public static DataSourceV2Relation travelled(
            DataSourceV2Relation relation,
            Option<Expression> time,
            Option<String> version,
            CaseInsensitiveStringMap options) {
        Option<TimeTravelSpec> when = TimeTravelSpec.create(time, version, SQLConf.get());
        Table table = CatalogV2Util.getTable(
                relation.catalog().get(), relation.identifier().get(), when, Option.empty());
        return DataSourceV2Relation.create(table, relation.catalog(), relation.identifier(), options);
    }

    public static DataSourceV2ScanRelation withScan(
            DataSourceV2ScanRelation relation, Scan scan, Seq<AttributeReference> output) {
        return relation.copy(relation.relation(), scan, output, relation.keyGroupedPartitioning(), relation.ordering());
    }

    /** A parsed query in which a name stands for some rows. */
    public static LogicalPlan withCte(LogicalPlan query, String name, SubqueryAlias rows) {
        return new UnresolvedWith(query, ScalaInterop.seq(List.of(new Tuple2<>(name, rows))));
    }

    /** Puts every common table expression in the place of its uses, or only those that Spark's optimizer would. */
    public static LogicalPlan inlineCtes(LogicalPlan plan, boolean all) {
        return new InlineCTE(all).apply(plan);
    }

    /** Rewrites the functions that only stand for others, as the optimizer does first. */
    public static LogicalPlan withPlainExpressions(LogicalPlan plan) {
        return ReplaceExpressions.apply(plan);
    }

    /** The rows of one partition for each task. */
    public static RDD<InternalRow> readInTasks(
            SparkContext spark,
            List<? extends InputPartition> tasks,
            PartitionReaderFactory readers,
            boolean columnar,
            scala.collection.immutable.Map<String, SQLMetric> metrics) {
        return new DataSourceRDD(
                spark,
                ScalaInterop.seq(tasks.stream()
                        .map(task -> ScalaInterop.<InputPartition>seq(List.of(task)))
                        .toList()),
                readers,
                columnar,
                metrics);
    }
}

package dev.kiln.compat;

import java.util.List;
import java.util.Map;
import org.apache.parquet.schema.MessageType;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.NamedRelation;
import org.apache.spark.sql.catalyst.analysis.TableOutputResolver;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Ceil;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Floor;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.optimizer.InlineCTE;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.catalyst.util.RebaseDateTime.RebaseSpec;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFilters;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.immutable.Seq;

/** What differs between the minor releases of Spark 4. The classes that call it have the contracts. */
final class Minor {
    static final String LINE = "4.3";

    private Minor() {}

    static LogicalRDD rddRelation(SparkSession spark, Seq<Attribute> output, RDD<InternalRow> rows) {
        return new LogicalRDD(
                output,
                rows,
                new UnknownPartitioning(0),
                ScalaInterop.seq(List.of()),
                false,
                Option.empty(),
                Frames.classic(spark),
                Option.empty(),
                Option.empty(),
                false);
    }

    static DataSourceV2ScanRelation withScan(
            DataSourceV2ScanRelation relation, Scan scan, Seq<AttributeReference> output) {
        return relation.copy(
                relation.relation(),
                scan,
                output,
                relation.keyGroupedPartitioning(),
                relation.ordering(),
                relation.pushedFilters(),
                relation.mergeableScan());
    }

    static InlineCTE inlining(boolean all) {
        return new InlineCTE(all, false, false);
    }

    static Option<InputPartition> inputOfTask(InputPartition partition) {
        return Option.apply(partition);
    }

    static AppendData appendByName(NamedRelation table, LogicalPlan rows) {
        return AppendData.byName(table, rows, ScalaInterop.map(Map.of()), false);
    }

    static AppendData appendByPosition(NamedRelation table, LogicalPlan rows) {
        return AppendData.byPosition(table, rows, ScalaInterop.map(Map.of()), false);
    }

    static LogicalPlan castForInsert(String table, StructType columns, boolean byName, LogicalPlan rows, SQLConf conf) {
        return TableOutputResolver.resolveOutputColumns(
                table,
                ScalaInterop.<Attribute>seq(ScalaInterop.list(DataTypeUtils.toAttributes(columns))),
                rows,
                byName,
                conf,
                TableOutputResolver.resolveOutputColumns$default$6());
    }

    static InsertIntoStatement withRows(InsertIntoStatement insert, List<String> columns, LogicalPlan rows) {
        return insert.copy(
                insert.table(),
                insert.partitionSpec(),
                ScalaInterop.seq(columns),
                rows,
                insert.overwrite(),
                insert.ifPartitionNotExists(),
                insert.byName(),
                insert.replaceCriteriaOpt(),
                insert.withSchemaEvolution());
    }

    static Expression amongBroadcastKeys(
            Expression value, LogicalPlan side, Seq<Expression> keys, int key, boolean onlyInBroadcast) {
        return new DynamicPruningSubquery(
                value,
                side,
                keys,
                ScalaInterop.seq(List.of(key)),
                onlyInBroadcast,
                NamedExpression.newExprId(),
                Option.empty(),
                Option.empty());
    }

    static HadoopFsRelation list(
            SparkSession spark, String format, String path, StructType schema, Map<String, String> options) {
        DataSource source = new DataSource(
                spark,
                format,
                ScalaInterop.seq(List.of(path)),
                Option.apply(schema),
                ScalaInterop.seq(List.of()),
                Option.empty(),
                ScalaInterop.map(options),
                Option.empty(),
                Option.empty());
        return (HadoopFsRelation) source.resolveRelation(true, true, source.resolveRelation$default$3());
    }

    static FileSourceScanExec withFiles(FileSourceScanExec scan, HadoopFsRelation files) {
        return scan.copy(
                files,
                scan.stream(),
                scan.output(),
                scan.requiredSchema(),
                scan.partitionFilters(),
                scan.optionalBucketSet(),
                scan.optionalNumCoalescedBuckets(),
                scan.dataFilters(),
                scan.tableIdentifier(),
                scan.disableBucketedScan(),
                scan.markedForSingleTaskExecution());
    }

    static ParquetFilters comparisonsOn(MessageType file, RebaseSpec calendar) {
        return new ParquetFilters(file, true, true, true, false, 0, false, calendar, Option.empty());
    }

    static Expression floor(Expression number) {
        return new Floor(number, false);
    }

    static Expression ceil(Expression number) {
        return new Ceil(number, false);
    }
}

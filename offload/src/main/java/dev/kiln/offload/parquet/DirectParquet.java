package dev.kiln.offload.parquet;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.parts.Bins;
import dev.kiln.bridge.parts.PartJob;
import dev.kiln.bridge.parts.PartitionCount;
import dev.kiln.bridge.parts.SmallParts;
import dev.kiln.bridge.parts.WriteLimits;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.Expr;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Translator;
import dev.kiln.offload.expression.Value;
import dev.kiln.offload.implication.Implications;
import dev.kiln.offload.parquet.FileQuery.ParquetFile;
import dev.kiln.table.condition.Hints;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.types.StoredTypes;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.planning.PhysicalOperation;
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.PartitionDirectory;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a filtered projection of local Parquet files as parts, with no row passing through the JVM. */
public final class DirectParquet {
    private static final Logger LOG = LoggerFactory.getLogger(DirectParquet.class);

    /** A task's rows wait in its scratch directory until it ends. */
    private static final long MAX_TASK_BYTES = 1L << 30;

    private static final long MIN_TASK_BYTES = 128L << 20;
    private static final int MAX_TASK_FILES = 2000;

    private DirectParquet() {}

    /** Returns nothing, having written nothing, where Spark must read the rows. Its errors are then Spark's too. */
    public static Optional<List<Part>> write(Transaction transaction, TableDefinition definition, Dataset<Row> rows) {
        WriteLimits limits = WriteLimits.of(definition);
        List<LoadFiles> tasks;
        try {
            Declined.unless(KilnSettings.OFFLOAD_ENABLED.get(), KilnSettings.OFFLOAD_ENABLED.key() + " is false");
            tasks = plan(definition, rows, limits);
        } catch (Declined declined) {
            LOG.info("Spark will read the rows for {}: {}", transaction.tableName(), declined.reason());
            return Optional.empty();
        }
        List<Optional<List<Part>>> results = PartJob.run(transaction, definition, tasks);
        List<Part> parts =
                results.stream().flatMap(Optional::stream).flatMap(List::stream).toList();
        if (results.stream().anyMatch(Optional::isEmpty)) {
            transaction.discard(parts);
            return Optional.empty();
        }
        new PartitionCount(transaction.tableName(), limits).require(parts);
        return Optional.of(SmallParts.merge(transaction, definition, parts));
    }

    private static List<LoadFiles> plan(TableDefinition definition, Dataset<Row> rows, WriteLimits limits) {
        Declined.unless(definition.bucketing() == null, "the table has buckets");
        Declined.unless(
                definition.keys().unique() == null, "the table has a uniqueKey, so the order of the rows matters");
        var shape =
                PhysicalOperation.unapply(rows.queryExecution().optimizedPlan()).get();
        if (!(shape._3() instanceof LogicalRelation scan
                && scan.relation() instanceof HadoopFsRelation files
                && (files.fileFormat() instanceof CheckedParquetFormat
                        || files.fileFormat().getClass() == ParquetFileFormat.class))) {
            throw new Declined("they are not a filtered projection of Parquet files");
        }
        SQLConf conf = files.sparkSession().sessionState().conf();
        Declined.unless(
                !conf.isParquetINT96TimestampConversion() && !conf.parquetFieldIdReadEnabled(),
                "a setting changes how Spark reads Parquet");
        List<Expression> select = ScalaInterop.list(shape._1()).stream()
                .map(Expression.class::cast)
                .toList();
        List<Expression> where = ScalaInterop.list(shape._2());
        AttributeSet used = AttributeSet.apply(
                ScalaInterop.seq(Stream.concat(select.stream(), where.stream()).toList()));
        Map<Boolean, List<Attribute>> inputs = ScalaInterop.list(scan.output()).stream()
                .filter(used::contains)
                .map(Attribute.class::cast)
                .collect(Collectors.partitioningBy(input ->
                        files.partitionSchema().getFieldIndex(input.name()).isDefined()));
        List<Attribute> fromDirectories = requireNonNull(inputs.get(true));
        DirectoryValues directories = new DirectoryValues(files.partitionSchema(), fromDirectories);
        List<Expression> values = select.stream().map(directories::extractFrom).toList();
        List<Expression> conditions =
                where.stream().map(directories::extractFrom).toList();
        FileQuery query =
                translate(definition, requireNonNull(inputs.get(false)), directories.inputs(), values, conditions);
        List<ParquetFile> found = list(files, where, fromDirectories, directories);
        found.stream().findFirst().ifPresent(first -> FooterCheck.rowsOf(first.path(), query.columns()));
        return divide(query, found, limits, rows.sparkSession().sparkContext());
    }

    private static FileQuery translate(
            TableDefinition definition,
            List<Attribute> stored,
            List<Attribute> fromDirectories,
            List<Expression> select,
            List<Expression> where) {
        Declined.unless(!stored.isEmpty(), "no column of the files is read");
        Map<ExprId, Value> inputs = new HashMap<>();
        for (Attribute input :
                Stream.concat(stored.stream(), fromDirectories.stream()).toList()) {
            // The engine takes a dot for nesting, and has columns of its own that start with an underscore.
            Declined.unless(
                    StoredTypes.isScalar(input.dataType()) && input.name().matches("[^_.][^.]*"),
                    "the engine cannot read the column " + input.name());
            inputs.put(input.exprId(), Value.of(FileQuery.input(inputs.size()), input.dataType(), true));
        }
        Translator translator = new Translator(inputs);
        List<Value> values = select.stream().map(translator::translate).toList();
        // A column with a length, such as varchar(5), has another type than any value, and needs Spark's check.
        Declined.unless(
                values.stream()
                        .map(Value::type)
                        .toList()
                        .equals(definition.columns().stream()
                                .map(column -> column.field().dataType())
                                .toList()),
                "their types are not exactly the table's");
        List<FileColumn> columns = stored.stream()
                .map(input -> new FileColumn(input.name(), input.dataType()))
                .toList();
        return new FileQuery(
                columns,
                values.stream().map(Value::expr).toList(),
                where.stream()
                        .map(condition -> translator.translate(condition).expr())
                        .toList(),
                hints(stored, columns, where),
                new Partitions(definition.partitioning())
                        .keysOver(column -> values.get(definition.columns().indexOf(column))));
    }

    private static List<Expr> hints(List<Attribute> stored, List<FileColumn> columns, List<Expression> where) {
        Map<ExprId, TableColumn> read = new HashMap<>();
        for (int index = 0; index < stored.size(); index++) {
            read.put(stored.get(index).exprId(), columns.get(index).asRead());
        }
        Implications implications =
                new Implications(input -> Optional.ofNullable(read.get(input.exprId())), column -> Optional.empty());
        return Hints.forFiles(implications.of(where), read.values());
    }

    private static List<ParquetFile> list(
            HadoopFsRelation relation,
            List<Expression> where,
            List<Attribute> fromDirectories,
            DirectoryValues values) {
        AttributeSet inNames = AttributeSet.apply(ScalaInterop.seq(fromDirectories));
        List<Expression> pruning = where.stream()
                .filter(condition -> condition.references().nonEmpty()
                        && condition.references().subsetOf(inNames))
                .toList();
        List<ParquetFile> files = new ArrayList<>();
        for (PartitionDirectory directory : ScalaInterop.list(
                relation.location().listFiles(ScalaInterop.seq(pruning), ScalaInterop.seq(List.of())))) {
            List<Expr> constants = values.of(directory.values());
            for (FileStatusWithMetadata file : ScalaInterop.list(directory.files())) {
                URI location = file.getPath().toUri();
                Declined.unless("file".equals(location.getScheme()), "the files are not on a local or mounted disk");
                files.add(new ParquetFile(location.getPath(), file.getLen(), constants));
            }
        }
        return files;
    }

    /** One executor does best with few tasks of many threads, which make the fewest parts. */
    private static List<LoadFiles> divide(
            FileQuery query, List<ParquetFile> files, WriteLimits limits, SparkContext spark) {
        long share = files.stream().mapToLong(ParquetFile::bytes).sum() / spark.defaultParallelism();
        long maxBytes = spark.isLocal() ? MAX_TASK_BYTES : Math.min(MAX_TASK_BYTES, Math.max(MIN_TASK_BYTES, share));
        return Bins.pack(files, ParquetFile::bytes, maxBytes, MAX_TASK_FILES).stream()
                .map(bin -> new LoadFiles(query, bin, limits))
                .toList();
    }
}

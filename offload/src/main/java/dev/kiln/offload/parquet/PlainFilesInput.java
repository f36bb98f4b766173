package dev.kiln.offload.parquet;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.bridge.scan.InputTable;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.engine.sql.Expr;
import dev.kiln.offload.expression.Declined;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.definition.Bucketing;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Part;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.PartitionDirectory;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** Parquet files that are none of Kiln's. Nothing is known of their values. */
public final class PlainFilesInput implements ParquetInput {

    /** The driver reads the footer of each. */
    private static final int MAX_LISTED = 1000;

    private final HadoopFsRelation relation;
    private final List<TableColumn> columns;
    private final List<Part> parts = new ArrayList<>();
    private final Map<Location, ParquetTable.Known> known = new HashMap<>();

    private PlainFilesInput(
            HadoopFsRelation relation, List<Attribute> used, List<Expression> conjuncts, AttributeSet inNames) {
        this.relation = relation;
        this.columns = used.stream()
                .map(column -> new TableColumn(
                        DataTypes.createStructField(column.name(), column.dataType(), true), column.name()))
                .toList();
        columns.forEach(column -> Declined.unless(
                ParquetInput.canRead(column)
                        && relation.schema().getFieldIndex(column.name()).isDefined(),
                "the engine cannot read the column " + column.name()));
        DirectoryValues values = new DirectoryValues(
                relation.partitionSchema(),
                used.stream().filter(inNames::contains).toList());
        List<Expression> pruning = conjuncts.stream()
                .filter(term -> term.deterministic()
                        && !term.containsPattern(TreePattern.PLAN_EXPRESSION())
                        && term.references().nonEmpty()
                        && term.references().subsetOf(inNames))
                .toList();
        List<PartitionDirectory> directories = ScalaInterop.list(
                relation.location().listFiles(ScalaInterop.seq(pruning), ScalaInterop.seq(List.of())));
        Declined.unless(
                directories.stream()
                                .mapToInt(directory -> directory.files().size())
                                .sum()
                        <= MAX_LISTED,
                "it reads very many files");
        for (PartitionDirectory directory : directories) {
            List<Expr> constants = values.of(directory.values());
            ScalaInterop.list(directory.files()).forEach(file -> add(file, constants));
        }
    }

    /** Whether a leaf reads Parquet files of a local or mounted disk in Spark's ordinary way. */
    public static boolean fits(LogicalPlan leaf) {
        SQLConf conf = SQLConf.get();
        return leaf instanceof LogicalRelation scan
                && !scan.isStreaming()
                && scan.relation() instanceof HadoopFsRelation files
                && files.fileFormat().getClass() == ParquetFileFormat.class
                && files.location()
                        .rootPaths()
                        .forall(root -> "file".equals(root.toUri().getScheme()))
                && !files.options()
                        .keys()
                        .exists(option -> !option.matches(
                                "(?i)paths?|basePath|mergeSchema|pathGlobFilter|recursiveFileLookup|compression"))
                && !conf.isParquetINT96TimestampConversion()
                && !conf.parquetFieldIdReadEnabled();
    }

    /**
     * Takes a leaf that {@link #fits}, and conditions that its rows will be filtered by.
     *
     * @throws Declined if the engine might read other values than Spark
     */
    public static EngineInput of(LogicalPlan leaf, List<Attribute> used, List<Expression> conjuncts) {
        HadoopFsRelation relation = (HadoopFsRelation) ((LogicalRelation) leaf).relation();
        List<Attribute> inNames = Trees.output(leaf).stream()
                .filter(column ->
                        relation.partitionSchema().getFieldIndex(column.name()).isDefined())
                .toList();
        return new PlainFilesInput(relation, used, conjuncts, AttributeSet.apply(ScalaInterop.seq(inNames)));
    }

    private void add(FileStatusWithMetadata file, List<Expr> constants) {
        URI address = file.getPath().toUri();
        Declined.unless("file".equals(address.getScheme()), "the files are not on a local or mounted disk");
        long rows = FileLayout.of(file.getPath(), file.getLen(), file.getModificationTime(), stored())
                .rows();
        Part part = new Part(
                address.getPath(),
                new PartGroup(List.of(), PartGroup.NO_BUCKET),
                rows,
                file.getLen(),
                0,
                0,
                file.getModificationTime(),
                Map.of(),
                Part.UNCOMMITTED,
                false,
                0,
                null);
        // Spark reads a file once for each time that it is named.
        Declined.unless(
                known.put(fileOf(part), new ParquetTable.Known(file.getModificationTime(), null, constants)) == null,
                "it reads a file twice");
        parts.add(part);
    }

    private List<FileColumn> stored() {
        return columns.stream()
                .filter(this::isInFiles)
                .map(column -> new FileColumn(column.name(), column.type()))
                .toList();
    }

    private boolean isInFiles(TableColumn column) {
        return relation.partitionSchema().getFieldIndex(column.name()).isEmpty();
    }

    @Override
    public Source source() {
        return new Source(known, relation.location().rootPaths().mkString(","), "files", "");
    }

    @Override
    public long sourceRows() {
        return Part.totalRows(parts);
    }

    @Override
    public List<TableColumn> columns() {
        return columns;
    }

    @Override
    public Condition condition() {
        return Condition.always(true);
    }

    @Override
    public List<Part> parts() {
        return Collections.unmodifiableList(parts);
    }

    @Override
    public String describeParts() {
        return parts.size() + (parts.size() == 1 ? " Parquet file" : " Parquet files");
    }

    @Override
    public Location fileOf(Part part) {
        return Location.of(java.nio.file.Path.of(part.path()));
    }

    @Override
    public InputTable inputTable() {
        return new ParquetTable(
                describeParts(),
                stored().stream()
                        .map(column -> new ParquetTable.Stored(column, true))
                        .toList(),
                columns.stream()
                        .filter(column -> !isInFiles(column))
                        .map(column -> new FileColumn(column.name(), column.type()))
                        .toList(),
                known);
    }

    @Override
    public @Nullable Bucketing bucketing() {
        return null;
    }

    @Override
    public boolean isIndexed(TableColumn column) {
        return isInFiles(column);
    }

    @Override
    public EngineInput narrowedTo(Condition further) {
        return this;
    }
}

package dev.kiln.sources;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.catalog.routing.SourceTable;
import dev.kiln.compat.Frames;
import dev.kiln.sources.convert.BadRowFilter;
import dev.kiln.sources.convert.ColumnMatcher;
import dev.kiln.sources.convert.Quarantine;
import dev.kiln.sources.convert.TextComparisons;
import dev.kiln.sources.convert.Trace;
import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.spelling.SourceForm;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.ConditionSql;
import dev.kiln.table.definition.SourceFormat;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.journal.Reject;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** A source as it is now, after its query. Nothing is remembered between loads, so files are listed afresh. */
public final class SourceRows {
    private final SourceSpec spec;
    private final Dataset<Row> read;
    private final Dataset<Row> rows;
    private final Optional<Quarantine> quarantine;
    private final Supplier<List<String>> leftOut;

    SourceRows(SourceSpec spec, Dataset<Row> read) {
        this(spec, read, List::of);
    }

    SourceRows(SourceSpec spec, Dataset<Row> read, Supplier<List<String>> leftOut) {
        this.leftOut = leftOut;
        this.spec = spec;
        this.read = read;
        this.quarantine = spec.quarantines() ? Optional.of(new Quarantine(read.sparkSession())) : Optional.empty();
        this.rows = CheckedScans.in(spec.query()
                .map(text -> Trace.isIn(read)
                        ? Trace.through(query(text, Trace.without(BadRowFilter.decoded(read, quarantine))))
                        : query(text, read))
                .orElse(read));
    }

    private Dataset<Row> query(String text, Dataset<Row> source) {
        Dataset<Row> result = SourceQuery.apply(text, source);
        return spec.isText() ? TextComparisons.exactIn(result) : result;
    }

    /**
     * Opens a source for a table with these columns, which decide how text is read. Empty if the source is a directory
     * or files that hold neither rows nor the names of columns.
     */
    public static Optional<SourceRows> open(SparkSession spark, SourceSpec spec, StructType columns) {
        return peek(spark, spec, new Typing(columns, spec.query().isPresent()).withTrace(true));
    }

    static Optional<SourceRows> peek(SparkSession spark, SourceSpec spec, Typing typing) {
        return spec.hidingSecrets(spark, () -> {
            Source source = spec.open(spark, Optional.empty());
            return source.peek(typing).map(rows -> new SourceRows(spec.withForm(source.form()), rows));
        });
    }

    private Dataset<Row> visible() {
        return Trace.without(rows);
    }

    /** What {@code onError} has set aside from the rows that {@link #select} gave, once they have been read. */
    public List<Reject> rejects() {
        return quarantine.map(Quarantine::rejects).orElse(List.of());
    }

    /** Whether each row comes from one row of the source, whatever the others are. */
    public boolean isRowByRow() {
        return spec.query()
                .map(text -> SourceQuery.isRowByRow(SourceQuery.apply(text, Trace.without(read)), read))
                .orElse(true);
    }

    /**
     * Of the rows that {@link #select} gave, those that no later message of a stream outdates.
     *
     * @param stored the table's rows, if it has any that stay
     */
    public Dataset<Row> latestAmong(
            Dataset<Row> selected, TableDefinition table, Supplier<Optional<Dataset<Row>>> stored) {
        return spec.isStream() && !spec.givesChanges()
                ? new KafkaSource(rows.sparkSession(), spec).latestAmong(selected, rows, table, stored)
                : selected;
    }

    public List<String> columnNames() {
        return List.of(visible().columns());
    }

    /** Its columns, and the fields that reading them has passed over. */
    public List<String> namesRead() {
        return Stream.concat(columnNames().stream(), leftOut.get().stream())
                .distinct()
                .toList();
    }

    /** The types that a new table would give some of the columns. */
    public StructType typesOf(List<String> names) {
        return new StructType(Arrays.stream(rows.schema().fields())
                .filter(column -> names.contains(column.name()))
                .toArray(StructField[]::new));
    }

    /** Those of some columns whose types were inferred from text: a text file's values, or the names of directories. */
    public StructType inferredAmong(List<String> names) {
        List<String> directories = SourceQuery.nodes(Frames.planOf(read))
                .flatMap(node ->
                        node instanceof LogicalRelation scan && scan.relation() instanceof HadoopFsRelation files
                                ? Arrays.stream(files.partitionSchema().fieldNames())
                                : Stream.empty())
                .toList();
        return typesOf(names.stream()
                .filter(name -> spec.isText() || (spec.isFiles() && directories.contains(name)))
                .toList());
    }

    /** The form of the table's text files, with what these have settled. */
    public SourceForm form() {
        return spec.form();
    }

    /** The table whose rows these are, if nothing is done to them on the way. */
    public Optional<SourceTable> table() {
        boolean asItStands = spec.format().isEmpty()
                && spec.query().isEmpty()
                && spec.options().isEmpty()
                && quarantine.isEmpty();
        return asItStands ? SourceTable.named(Frames.planOf(rows)) : Optional.empty();
    }

    public boolean reads(String tableId) {
        return Stream.of(read, rows)
                .flatMap(plan -> SourceQuery.nodes(Frames.planOf(plan)))
                .anyMatch(node -> node instanceof DataSourceV2Relation relation
                        && relation.table() instanceof ClickHouseTableV2 table
                        && table.pinned().stored().id().equals(tableId));
    }

    /** The rows that pass a condition, with exactly these columns. */
    public Dataset<Row> select(List<TableColumn> columns, Condition condition) {
        Dataset<Row> pinned = CheckedScans.pinned(rows);
        if (quarantine.isPresent() || Trace.isIn(rows)) {
            return BadRowFilter.converted(
                    pinned,
                    columns,
                    ConditionSql.forSpark(condition),
                    spec.conversions(rows.sparkSession()),
                    quarantine);
        }
        Dataset<Row> matched = ColumnMatcher.match(pinned, columns, spec.conversions(rows.sparkSession()));
        Dataset<Row> wanted =
                condition.equals(Condition.always(true)) ? matched : matched.filter(ConditionSql.forSpark(condition));
        // A plain plan over Parquet can be left to the engine. Its NULLs are checked when they are written.
        return spec.format().equals(Optional.of(SourceFormat.PARQUET))
                ? wanted
                : ColumnMatcher.requireValues(wanted, columns);
    }

    /** The number of rows, where statistics or Parquet footers give it. */
    public OptionalLong expectedRows() {
        return spec.query().isPresent() ? OptionalLong.empty() : RowEstimate.of(rows);
    }
}

package dev.kiln.bridge.scan;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.cache.Affinity;
import dev.kiln.bridge.vector.ResultColumn;
import dev.kiln.compat.Frames;
import dev.kiln.engine.part.RowFilter;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Sql;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.ConditionSql;
import dev.kiln.table.condition.Hints;
import dev.kiln.table.condition.PartMatcher;
import dev.kiln.table.condition.Tombstones;
import dev.kiln.table.definition.Bucketing;
import dev.kiln.table.definition.KeyExpression;
import dev.kiln.table.definition.Keys;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Part;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;

/** A read of MergeTree parts by the engine. Offloaded plans start from one too. */
public record MergeTreeScan(TableRead read, List<TableColumn> columns, Condition condition, List<Part> parts)
        implements PartScan, EngineInput {

    @Override
    public String description() {
        return describeParts() + ": " + Sql.of(query()) + (read.note().isEmpty() ? "" : " -- " + read.note());
    }

    @Override
    public CustomMetric[] supportedCustomMetrics() {
        return ScanMetrics.all();
    }

    @Override
    public InputPartition[] planInputPartitions() {
        return TaskInput.nearTheirParts(slices().stream()
                        .map(slice -> new TaskInput(Map.of(0, slice)))
                        .toList())
                .toArray(InputPartition[]::new);
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
        List<ResultColumn> results = columns.stream()
                .map(column -> new ResultColumn(column.type(), column.nullable()))
                .toList();
        return new Fragment(
                Map.of(0, inputTable()),
                query(),
                results,
                false,
                Part.totalRows(parts) <= Fragment.FEW_ROWS || picksKeys());
    }

    @Override
    public Source source() {
        return read.asSource();
    }

    @Override
    public long sourceRows() {
        return Part.totalRows(table().snapshot().parts());
    }

    @Override
    public String describeParts() {
        return PartScan.super.describeParts();
    }

    @Override
    public InputTable inputTable() {
        return new MergeTreeTable(
                table().name(),
                table().definition().shape(),
                namesParts() ? read.partsRoot() : null,
                RowColumn.isAmong(columns) ? firstRows() : null);
    }

    @Override
    public boolean mayBeRefused() {
        return false;
    }

    @Override
    public Optional<TableColumn> firstSortColumn() {
        return table().definition().keys().orderBy().stream().findFirst().filter(key -> !KeyExpression.isComputed(key));
    }

    @Override
    public @Nullable Bucketing bucketing() {
        return table().definition().bucketing();
    }

    @Override
    public boolean picksKeys() {
        return lookup().picksKeys();
    }

    @Override
    public boolean isIndexed(TableColumn column) {
        Keys keys = table().definition().keys();
        return keys.orderBy().contains(column)
                || keys.indexes().values().stream().anyMatch(indexed -> indexed.contains(column))
                || keys.tokenized().contains(KeyExpression.lowerOf(column));
    }

    @Override
    public List<Expr> hints(Condition filter) {
        Keys keys = table().definition().keys();
        // What Spark has pushed down is what speaks of expressions.
        return keys.arePlain()
                ? Hints.forParts(filter, keys, parts)
                : Hints.forParts(new Condition.All(List.of(filter, condition)), keys, parts).stream()
                        .distinct()
                        .toList();
    }

    /** This scan of only the columns with these names. */
    public MergeTreeScan keeping(Set<String> names) {
        return new MergeTreeScan(
                read,
                columns.stream().filter(column -> names.contains(column.name())).toList(),
                condition,
                parts);
    }

    @Override
    public MergeTreeScan narrowedTo(Condition further) {
        PartMatcher matcher = new PartMatcher(table().definition(), further);
        return new MergeTreeScan(
                read,
                columns,
                new Condition.All(List.of(condition, further)),
                parts.stream().filter(matcher::mayMatch).toList());
    }

    @Override
    public Slice sliceOf(Predicate<Part> chosen) {
        return slicing().apply(parts.stream().filter(chosen).toList());
    }

    @Override
    public MergeTreeScan coveringRows(long rows) {
        if (!read.givesLoggedRows()) {
            return this;
        }
        int count = 0;
        for (long covered = 0; covered < rows && count < parts.size(); count++) {
            covered += parts.get(count).rows();
        }
        return new MergeTreeScan(read, columns, condition, parts.subList(0, count));
    }

    @Override
    public List<Slice> slices() {
        return slices(SQLConf.get().filesMaxPartitionBytes(), Frames.parallelism(SparkSession.active()));
    }

    @Override
    public List<Slice> slices(int tasks) {
        return slices(Long.MAX_VALUE, tasks);
    }

    private List<Slice> slices(long maxBytes, int tasks) {
        Portion portion = read.portion();
        if (portion != null && portion.isRange() && !parts.isEmpty()) {
            return portion.split(tasks).stream()
                    .map(range -> range.narrow(slicingWholeParts().apply(parts)))
                    .toList();
        }
        if ((lookup().isNarrow() || (Part.anyMasked(parts) && Part.totalRows(parts) <= RowFilter.MAX_LISTED))
                && !parts.isEmpty()) {
            return List.of(wholeSlice());
        }
        SQLConf conf = SQLConf.get();
        long minBytes = Math.min(conf.filesOpenCostInBytes(), conf.filesMaxPartitionBytes());
        return Slicer.slice(slicing(), partsInTaskOrder(), minBytes, maxBytes, tasks);
    }

    private Function<List<Part>, Slice> slicing() {
        Portion portion = read.portion();
        return portion == null ? slicingWholeParts() : slicingWholeParts().andThen(portion::narrow);
    }

    private Function<List<Part>, Slice> slicingWholeParts() {
        return read.choosesVersions()
                ? VersionChoice.of(read, condition)::sliceOf
                : some -> Slice.of(read.partsRoot(), some).where(withoutTombstones(some));
    }

    private List<Expr> withoutTombstones(List<Part> some) {
        TableDefinition definition = table().definition();
        return read.hidesTombstones() && some.stream().anyMatch(part -> Tombstones.mayBeIn(part, definition))
                ? List.of(
                        Expr.call("not", definition.keys().rule().orElseThrow().isTombstone()))
                : List.of();
    }

    /** A task chooses among the versions of every group that it has a part of, and fetches what its executor lacks. */
    private List<Part> partsInTaskOrder() {
        Location root = read.partsRoot();
        List<List<Part>> together = read.choosesVersions()
                ? Part.byGroup(parts)
                : read.hasRemoteParts(parts) ? Affinity.now().byHome(root, parts) : List.of(parts);
        return together.stream().flatMap(List::stream).toList();
    }

    private boolean namesParts() {
        return columns.stream().anyMatch(column -> column.physicalName().equals(PartColumn.PHYSICAL_NAME));
    }

    private Map<String, Long> firstRows() {
        Map<String, Long> starts = RowColumn.startsIn(table().snapshot());
        return parts.stream()
                .collect(Collectors.toMap(
                        part -> part.locatedIn(read.partsRoot()).toString(),
                        part -> requireNonNull(starts.get(part.path()))));
    }

    private KeyLookup lookup() {
        return new KeyLookup(table().definition().keys().orderBy(), condition, parts);
    }

    private Query query() {
        return Query.from(input(0))
                .select(
                        columns.isEmpty()
                                ? List.of(Literals.TRUE)
                                : columns.stream().map(TableColumn::reference).toList())
                .where(ConditionSql.asPrefilter(condition, parts))
                .where(hints(condition));
    }

    /** The parts are many, and follow from the rest unless they were chosen by name. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof MergeTreeScan that
                && read.equals(that.read)
                && columns.equals(that.columns)
                && condition.equals(that.condition)
                && (!namesParts() || parts.equals(that.parts));
    }

    @Override
    public int hashCode() {
        return Objects.hash(read, columns.size());
    }

    @Override
    public String toString() {
        return describeParts();
    }
}

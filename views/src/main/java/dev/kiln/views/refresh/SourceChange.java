package dev.kiln.views.refresh;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.bridge.scan.Reading;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ExpressionNodes;
import dev.kiln.compat.Trees;
import dev.kiln.offload.expression.Declined;
import dev.kiln.table.definition.PartitionField;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.derived.ViewDefinition;
import dev.kiln.table.derived.ViewSource;
import dev.kiln.table.derived.ViewState;
import dev.kiln.table.log.CommitSummary;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.RowChanges;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.CommitTimes;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.types.StoredTypes;
import dev.kiln.views.definition.SourceStub;
import dev.kiln.views.definition.View;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.FloatType;

/**
 * What happened to one source between the version that a view reflects and a later one.
 *
 * @param commits only those that changed rows. A part whose mask changed shows just the rows that came or went
 */
record SourceChange(PinnedTable before, PinnedTable after, List<RowChanges> commits) {
    /** The rows that these remove may be those that they add, as far as a view can see. */
    private static final Set<String> ROW_LEVEL = Set.of("DELETE", "UPDATE", "MERGE", "EXPIRE");

    /** @throws Declined if the changes cannot be told */
    static SourceChange since(long version, PinnedTable after) {
        if (after.snapshot().rowsChangedAt() <= version) {
            return new SourceChange(after, after, List.of());
        }
        List<RowChanges> commits = commitsSince(version, after);
        Snapshot before = after.stored().at(version);
        Declined.unless(
                ViewState.of(before).isPresent()
                        == ViewState.of(after.snapshot()).isPresent(),
                after.name() + " was filled");
        Declined.unless(
                commits.stream()
                        .map(RowChanges::metadata)
                        .filter(Objects::nonNull)
                        .allMatch(changed -> readsAlike(before.metadata(), changed)),
                after.name() + " was replaced or given a new layout");
        return new SourceChange(
                after.at(before),
                after,
                changingRows(commits).stream()
                        .map(commit -> commit.net(after.stored().masks()))
                        .toList());
    }

    /**
     * The commits that changed rows, also where only a full refresh can follow them.
     *
     * @throws Declined if vacuum has removed some
     */
    static List<RowChanges> rowChangesSince(long version, PinnedTable after) {
        return after.snapshot().rowsChangedAt() <= version ? List.of() : changingRows(commitsSince(version, after));
    }

    private static List<RowChanges> commitsSince(long version, PinnedTable after) {
        StoredTable table = after.stored();
        String gone = "the history of " + after.name() + " has been vacuumed";
        Declined.unless(table.metastore().commits().head(table.id()).oldestReadableVersion() <= version, gone);
        return withTrueTimes(
                table,
                table.changesAfter(table.at(version), after.snapshot().version())
                        .orElseThrow(() -> new Declined(gone)));
    }

    private static List<RowChanges> changingRows(List<RowChanges> commits) {
        return commits.stream().filter(commit -> commit.touches(part -> true)).toList();
    }

    /** Groups freeze by these times, and must not follow a wrong clock. */
    private static List<RowChanges> withTrueTimes(StoredTable table, List<RowChanges> commits) {
        List<CommitSummary> mended = CommitTimes.mend(
                table, commits.stream().map(RowChanges::summary).toList());
        return IntStream.range(0, commits.size())
                .mapToObj(index -> commits.get(index).with(mended.get(index)))
                .toList();
    }

    boolean isNone() {
        return commits.isEmpty();
    }

    /** A field that was dropped and then added again has its type, but not its values. */
    void requireSameFields(ViewSource source) {
        Function<PinnedTable, Map<String, DataType>> stored = table -> table.definition().columns().stream()
                .filter(column -> source.used().contains(column.physicalName()))
                .collect(Collectors.toMap(
                        TableColumn::physicalName, column -> column.storedType().asNullable()));
        Declined.unless(stored.apply(before).equals(stored.apply(after)), "the fields of " + after.name() + " changed");
    }

    /** Why its rows cannot be said to have only been added to. */
    Optional<String> whyNotAppended() {
        if (isNone()) {
            return Optional.empty();
        }
        if (after.definition().replacing().isPresent()) {
            return Optional.of(after.name() + " is a replacing table");
        }
        if (storesStates()) {
            return Optional.of("groups of the view " + after.name() + " changed");
        }
        return parts(RowChanges::removed).isEmpty()
                ? Optional.empty()
                : Optional.of("rows of " + after.name() + " were removed or replaced");
    }

    /** The time from which groups may count as frozen: after the first change was made, and not before rows had gone. */
    static Optional<Instant> freezingTime(List<RowChanges> commits) {
        return commits.stream()
                .filter(commit -> !commit.removed().isEmpty())
                .reduce((earlier, later) -> later)
                .or(() -> commits.stream().findFirst())
                .map(commit -> Instant.ofEpochMilli(commit.summary().committedAt()));
    }

    LogicalPlan appended(SourceStub stub, LogicalPlan node) {
        return stub.read(node, after.only(eachOnce(parts(RowChanges::added))));
    }

    /** Plans with a stub's output that between them hold every row, old or new, that came or went. */
    List<LogicalPlan> touched(SparkSession session, SourceStub stub, LogicalPlan node) {
        if (isNone()) {
            return List.of();
        }
        List<Part> added = parts(RowChanges::added);
        List<Part> removed = parts(RowChanges::removed);
        TableRead changed = TableRead.of(
                after.only(
                        eachOnce(Stream.concat(added.stream(), removed.stream()).toList())),
                Reading.STORED);
        if (storesStates()) {
            AffectedGroups groups = AffectedGroups.of(
                    session,
                    after.definition(),
                    Trees::output,
                    View.of(after).orElseThrow().plan().keys().size(),
                    List.of(ClickHouseTableV2.relationOf(changed)));
            UnaryOperator<LogicalPlan> narrowing = stored -> Trees.filter(groups.on(Trees.output(stored)), stored);
            return List.of(
                    stub.read(node, TableRead.of(before), narrowing), stub.read(node, TableRead.of(after), narrowing));
        }
        if (after.definition().replacing().isPresent()) {
            // Versions that had lost already only make the region larger, and cost less than choosing would.
            return List.of(
                    stub.read(node, changed, UnaryOperator.identity()),
                    stub.read(node, TableRead.of(before, Reading.STORED), stored -> withKeysOf(changed, stored)));
        }
        // A restore can bring a row twice, which a scan would read once.
        boolean eachOnce =
                Stream.of(added, removed).allMatch(parts -> Part.totalRows(eachOnce(parts)) == Part.totalRows(parts));
        boolean mostSurvive = eachOnce
                && !added.isEmpty()
                && !removed.isEmpty()
                && commits.stream()
                        .anyMatch(commit -> ROW_LEVEL.contains(commit.summary().operation())
                                || commit.summary().rowsRemoved() < Part.totalRows(commit.removed()));
        if (!mostSurvive
                || !usedColumns(stub.source()).stream().allMatch(column -> StoredTypes.isScalar(column.type()))) {
            return List.of(stub.read(node, changed, UnaryOperator.identity()));
        }
        LogicalPlan unbalanced = stub.read(
                node,
                TableRead.of(after.only(eachOnce(added))),
                stored ->
                        difference(stub.source(), stored, ClickHouseTableV2.relationOf(after.only(eachOnce(removed)))));
        List<Integer> floats = usedColumns(stub.source()).stream()
                .filter(column -> StoredTypes.isFloating(column.type()))
                .map(ViewDefinition.visibleColumns(after.definition())::indexOf)
                .toList();
        // Grouping takes the two zeros for one, so rows that have either are given as they are.
        return floats.isEmpty()
                ? List.of(unbalanced)
                : List.of(unbalanced, stub.read(node, changed, stored -> withZero(floats, stored)));
    }

    private static LogicalPlan withZero(List<Integer> columns, LogicalPlan stored) {
        return Trees.filter(
                columns.stream()
                        .map(Trees.output(stored)::get)
                        .<Expression>map(column -> new EqualTo(
                                column,
                                new Literal(
                                        column.dataType() instanceof FloatType ? (Object) 0f : (Object) 0d,
                                        column.dataType())))
                        .reduce(Or::new)
                        .orElseThrow(),
                stored);
    }

    private LogicalPlan withKeysOf(TableRead changed, LogicalPlan stored) {
        LogicalPlan keys = ClickHouseTableV2.relationOf(changed);
        return Trees.join(
                stored, LeftSemi$.MODULE$, keys, Trees.allEqual(keyOf(stored, before), keyOf(keys, changed.table())));
    }

    private static List<Attribute> keyOf(LogicalPlan relation, PinnedTable table) {
        return table.definition().keys().orderBy().stream()
                .map(column ->
                        relation.output().apply(table.definition().columns().indexOf(column)))
                .toList();
    }

    /** The rows that the two do not have equally often, going by the columns that the view uses. The others are NULL. */
    private LogicalPlan difference(ViewSource source, LogicalPlan added, LogicalPlan removed) {
        List<TableColumn> visible = ViewDefinition.visibleColumns(after.definition());
        List<Integer> used = usedColumns(source).stream().map(visible::indexOf).toList();
        BiFunction<LogicalPlan, Integer, LogicalPlan> signed = (rows, sign) -> Trees.project(
                Stream.<Expression>concat(
                                used.stream().map(Trees.output(rows)::get),
                                Stream.of(new Literal(sign, DataTypes.IntegerType)))
                        .map(value -> Catalyst.alias(value, "value"))
                        .toList(),
                rows);
        LogicalPlan both = Trees.union(List.of(signed.apply(added, 1), signed.apply(removed, -1)));
        List<Attribute> keys = Trees.output(both).subList(0, used.size());
        Alias balance = Catalyst.alias(
                ExpressionNodes.sum(both.output().last(), EvalMode.LEGACY()).toAggregateExpression(), "balance");
        Expression differs = new Not(new EqualTo(balance.toAttribute(), new Literal(0L, DataTypes.LongType)));
        List<Alias> columns = IntStream.range(0, visible.size())
                .mapToObj(index -> Catalyst.alias(
                        used.contains(index)
                                ? keys.get(used.indexOf(index))
                                : Trees.nullOf(added.output().apply(index)),
                        "value"))
                .toList();
        return Trees.project(
                columns,
                Trees.filter(
                        differs,
                        Trees.aggregate(
                                keys,
                                Stream.<NamedExpression>concat(keys.stream(), Stream.of(balance))
                                        .toList(),
                                both)));
    }

    private List<TableColumn> usedColumns(ViewSource source) {
        return ViewDefinition.visibleColumns(after.definition()).stream()
                .filter(column -> source.used().contains(column.physicalName()))
                .toList();
    }

    private boolean storesStates() {
        return ViewDefinition.of(after.definition())
                .filter(ViewDefinition::storesStates)
                .isPresent();
    }

    private List<Part> parts(Function<RowChanges, List<Part>> chosen) {
        return commits.stream().flatMap(commit -> chosen.apply(commit).stream()).toList();
    }

    private List<Part> eachOnce(List<Part> parts) {
        return after.stored().masks().union(parts);
    }

    /** Whether the parts of both can be read together, and mean the same. */
    private static boolean readsAlike(LogMetadata first, LogMetadata second) {
        Function<TableDefinition, List<Object>> layout = table -> List.of(
                TableDefinition.physicalNames(table.keys().orderBy()),
                TableDefinition.physicalNames(table.keys().primaryKey()),
                TableDefinition.physicalNames(table.lowCardinality()),
                table.transformSpecs().stream()
                        .map(transform -> transform.name() + transform.number())
                        .toList(),
                Stream.concat(
                                table.partitioning().stream().map(PartitionField::column),
                                Stream.ofNullable(table.bucketing()).flatMap(buckets -> buckets.columns().stream()))
                        .map(TableColumn::physicalName)
                        .toList(),
                table.replacing().isPresent(),
                table.history().lineage(),
                table.properties().getOrDefault(TableDefinition.VIEW, ""));
        return first.createdAt() == second.createdAt()
                && layout.apply(first.definition()).equals(layout.apply(second.definition()));
    }
}

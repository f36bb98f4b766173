package dev.kiln.bridge.parts;

import dev.kiln.bridge.scan.NumberedTable;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.Frames;
import dev.kiln.compat.Trees;
import dev.kiln.table.condition.Comparison;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.PartMatcher;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.UniqueKey;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.log.ValueStats;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;

/** Finds and masks the rows that lose to another with the same {@link UniqueKey}. */
public final class UniqueRows {
    /** So many keys are looked up by the indexes. For more, the key columns are scanned. */
    private static final int MAX_LOOKED_UP = 2000;

    /** Scanning the keys of so few rows is quicker than the query that lists the keys to look up. */
    private static final long FEW_ROWS = 200_000;

    private final Transaction transaction;
    private final TableDefinition definition;
    private final UniqueKey key;

    private UniqueRows(Transaction transaction, TableDefinition definition, UniqueKey key) {
        this.transaction = transaction;
        this.definition = definition;
        this.key = key;
    }

    /** Empty for a table with no unique key. */
    public static Optional<UniqueRows> of(Transaction transaction, TableDefinition definition) {
        return Optional.ofNullable(definition.keys().unique()).map(key -> new UniqueRows(transaction, definition, key));
    }

    /** The same for parts that have the table's columns in another layout. */
    public UniqueRows storedAs(TableDefinition other) {
        return new UniqueRows(transaction, other, key);
    }

    /** Leaves uncommitted parts, oldest first, one row for each key: that of the highest version, and then the last. */
    public List<Part> distinct(List<Part> parts) {
        return repeatsIn(parts).deleteIn(parts, transaction);
    }

    /** The rows that {@link #distinct} would mask. */
    public FoundRows repeatsIn(List<Part> parts) {
        if (Part.totalRows(parts) < 2) {
            return FoundRows.NONE;
        }
        PinnedTable table = inOrder(parts);
        NumberedTable.Rows rows = NumberedTable.of(table, table.snapshot().parts());
        Column[] newestFirst = Stream.concat(
                        Stream.ofNullable(key.rule().version()).map(rows::column), Stream.of(rows.number()))
                .map(column -> Frames.column(column).desc())
                .toArray(Column[]::new);
        Column rank = functions
                .row_number()
                .over(Window.partitionBy(rows.columns(key.columns()).stream()
                                .map(Frames::column)
                                .toArray(Column[]::new))
                        .orderBy(newestFirst));
        Dataset<Row> losers = Frames.of(SparkSession.active(), rows.plan())
                .select(Frames.column(rows.number()), rank.as("rank"))
                .where(functions.col("rank").gt(1));
        return FoundRows.by(table.snapshot(), rows.number(), Frames.planOf(losers));
    }

    /** Of each pair of rows with one key, the loser. Neither list has a key twice, and the later one wins ties. */
    public FoundRows losersAmong(List<Part> earlier, List<Part> later) {

        PartMatcher within = new PartMatcher(definition, boundsOf(later));
        List<Part> rivals = earlier.stream().filter(within::mayMatch).toList();
        if (rivals.isEmpty() || later.isEmpty()) {
            return FoundRows.NONE;
        }
        PinnedTable table =
                inOrder(Stream.concat(rivals.stream(), later.stream()).toList());
        List<Part> parts = table.snapshot().parts();
        NumberedTable.Rows old = NumberedTable.of(table, parts.subList(0, rivals.size()));
        NumberedTable.Rows fresh = NumberedTable.of(table, parts.subList(rivals.size(), parts.size()));
        List<Expression> keys = fresh.columns(key.columns());
        LogicalPlan near = old.where(
                Part.totalRows(rivals) > FEW_ROWS && Part.totalRows(later) <= MAX_LOOKED_UP
                        ? valuesOf(keys, fresh.plan())
                        : Condition.always(true));
        Expression sameKey = Trees.allEqual(old.columns(key.columns()), keys);
        TableColumn version = key.rule().version();
        return version == null
                ? FoundRows.by(
                        table.snapshot(), old.number(), Trees.join(near, LeftSemi$.MODULE$, fresh.plan(), sameKey))
                : FoundRows.by(
                        table.snapshot(),
                        new If(
                                new GreaterThanOrEqual(fresh.column(version), old.column(version)),
                                old.number(),
                                fresh.number()),
                        Trees.join(near, Inner$.MODULE$, fresh.plan(), sameKey));
    }

    /** What is left of some parts without the keys that other parts, of a table in any layout, have. */
    public List<Part> without(List<Part> parts, TableDefinition layout, List<Part> others) {
        if (others.isEmpty()) {
            return parts;
        }
        NumberedTable.Rows rows = NumberedTable.of(transaction.pin(layout, others), others);
        return withKeys(parts, rows.columns(key.columns()), rows.plan()).deleteIn(parts, transaction);
    }

    /**
     * Adds to a change the deletion of the rows that it leaves with these keys, whatever their versions.
     *
     * @param keys has just the key's columns, in order and in their types
     */
    public Change deleting(Dataset<Row> keys, Change change, Snapshot snapshot) {
        LogicalPlan listed = Frames.planOf(keys);
        return withKeys(change.partsAfter(snapshot), List.copyOf(Trees.output(listed)), listed)
                .deleteIn(change, snapshot, transaction);
    }

    /** Takes a change that adds these parts, which have no key twice. */
    Change superseding(List<Part> added, Change change, Snapshot snapshot) {
        Set<String> paths = Part.paths(added);
        List<Part> earlier = change.partsAfter(snapshot).stream()
                .filter(part -> !paths.contains(part.path()))
                .toList();
        return losersAmong(earlier, added).deleteIn(change, snapshot, transaction);
    }

    private FoundRows withKeys(List<Part> among, List<Expression> keys, LogicalPlan listed) {
        Condition values = valuesOf(keys, listed);
        List<Part> parts = among.stream()
                .filter(new PartMatcher(definition, values)::mayMatch)
                .toList();
        if (parts.isEmpty()) {
            return FoundRows.NONE;
        }
        PinnedTable table = inOrder(parts);
        NumberedTable.Rows rows = NumberedTable.of(table, table.snapshot().parts());
        Expression sameKey = Trees.allEqual(rows.columns(key.columns()), keys);
        return FoundRows.by(
                table.snapshot(), rows.number(), Trees.join(rows.where(values), LeftSemi$.MODULE$, listed, sameKey));
    }

    /** A table of just these parts, whose rows are numbered in this order. */
    private PinnedTable inOrder(List<Part> parts) {
        List<Part> numbered = IntStream.range(0, parts.size())
                .mapToObj(index -> parts.get(index).withSequence(index + 1L))
                .toList();
        return transaction.pin(definition, numbered);
    }

    private Condition boundsOf(List<Part> parts) {
        List<Condition> bounds = new ArrayList<>();
        for (TableColumn column : key.columns()) {
            ValueStats stats = Part.statsOf(column, parts).orElse(ValueStats.NO_ROWS);
            if (stats.min() != null && stats.max() != null) {
                bounds.add(new Condition.Compare(column, Comparison.GREATER_OR_EQUAL, stats.min()));
                bounds.add(new Condition.Compare(column, Comparison.LESS_OR_EQUAL, stats.max()));
            }
        }
        return new Condition.All(bounds);
    }

    /** That each column of the key has one of the values that it has in some rows, if they are few. */
    private Condition valuesOf(List<Expression> keys, LogicalPlan rows) {
        LogicalPlan values = Trees.project(
                keys.stream().map(value -> Catalyst.alias(value, "key")).toList(), rows);
        List<InternalRow> found = List.of(Frames.of(SparkSession.active(), values)
                .limit(MAX_LOOKED_UP + 1)
                .queryExecution()
                .executedPlan()
                .executeCollect());
        List<Condition> lists = new ArrayList<>();
        for (TableColumn column : found.size() > MAX_LOOKED_UP ? List.<TableColumn>of() : key.columns()) {
            int index = lists.size();
            lists.add(new Condition.Any(found.stream()
                    .map(row -> Condition.equalTo(column, EngineRows.value(row, index, column.type())))
                    .distinct()
                    .toList()));
        }
        return new Condition.All(lists);
    }
}

package dev.kiln.bridge.parts;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.Frames;
import dev.kiln.compat.Trees;
import dev.kiln.table.log.Masks;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.RowSet;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import scala.Option;

/** Some stored rows of a table, by the parts in which a query found them. */
public final class FoundRows {
    public static final FoundRows NONE = new FoundRows(Map.of());

    private record InPart(Part part, RowSet rows) {}

    /** By path. */
    private final Map<String, InPart> found;

    /** By the identity of a part, what is left of it. A commit that is worked out again writes no mask twice. */
    private final Map<String, Optional<Part>> masked = new ConcurrentHashMap<>();

    private FoundRows(Map<String, InPart> found) {
        this.found = found;
    }

    /** Runs a query. Only a bitmap of the rows reaches the driver, however many they are.
     *
     * @param number the {@link RowColumn} of this snapshot
     */
    public static FoundRows by(Snapshot snapshot, Expression number, LogicalPlan rows) {
        LogicalPlan numbers = Trees.project(List.of(Catalyst.alias(number, "number")), rows);
        QueryExecution query = Frames.of(SparkSession.active(), numbers).queryExecution();
        RowSet all = SQLExecution.withNewExecutionId(
                query,
                Option.apply("find rows"),
                () -> query.toRdd()
                        .toJavaRDD()
                        .mapPartitions(FoundRows::asBitmap)
                        .fold(RowSet.EMPTY, RowSet::plus));
        List<Part> parts = snapshot.parts();
        Iterator<RowSet> pieces =
                all.split(parts.stream().map(Part::storedRows).toList()).iterator();
        Map<String, InPart> found = new LinkedHashMap<>();
        parts.forEach(part -> found.put(part.path(), new InPart(part, pieces.next())));
        found.values().removeIf(some -> some.rows().isEmpty());
        return new FoundRows(found);
    }

    public boolean isEmpty() {
        return found.isEmpty();
    }

    public long count() {
        return found.values().stream().mapToLong(some -> some.rows().size()).sum();
    }

    /** Those that have any of the rows, as they were then. */
    public List<Part> parts() {
        return found.values().stream().map(InPart::part).toList();
    }

    public long countIn(Part part) {
        InPart some = found.get(part.path());
        return some == null ? 0 : some.rows().size();
    }

    /** The table as if it had no other rows. */
    public PinnedTable aloneIn(PinnedTable table) {
        return table.only(found.values().stream()
                .map(some -> Masks.showing(some.part(), some.rows()).orElseThrow())
                .toList());
    }

    /** Whether a later snapshot has all of them where they were. Its parts may have lost other rows. */
    public boolean areLiveIn(Snapshot snapshot, Masks masks) {
        Map<String, Part> live = snapshot.parts().stream().collect(Collectors.toMap(Part::path, part -> part));
        return found.values().stream().allMatch(some -> {
            Part now = live.get(some.part().path());
            return now != null
                    && (now.identity().equals(some.part().identity())
                            || !masks.deletedIn(now).overlaps(some.rows()));
        });
    }

    /** Adds their deletion to a change of a snapshot. */
    public Change deleteIn(Change change, Snapshot snapshot, Transaction transaction) {
        List<Part> touched = change.partsAfter(snapshot).stream()
                .filter(part -> found.containsKey(part.path()))
                .toList();
        return touched.isEmpty() ? change : change.narrowing(touched, deleteIn(touched, transaction));
    }

    /** What is left of parts without them. */
    public List<Part> deleteIn(List<Part> parts, Transaction transaction) {
        return parts.stream()
                .flatMap(part -> without(part, transaction).stream())
                .toList();
    }

    private Optional<Part> without(Part part, Transaction transaction) {
        InPart some = found.get(part.path());
        return some == null
                ? Optional.of(part)
                : masked.computeIfAbsent(
                        part.identity(),
                        identity -> transaction
                                .table()
                                .masks()
                                .deleting(
                                        part, some.rows(), transaction.writer().id()));
    }

    private static Iterator<RowSet> asBitmap(Iterator<InternalRow> numbers) {
        return List.of(RowSet.collect(set -> numbers.forEachRemaining(row -> set.accept(row.getLong(0)))))
                .iterator();
    }
}

package dev.kiln.bridge.write;

import dev.kiln.bridge.parts.NewParts;
import dev.kiln.compat.Frames;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.journal.Receipts;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.Request;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.Writes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.connector.catalog.FunctionCatalog;

/**
 * Writes many clients' inserts into one table with as few commits as it can, which is usually one. The result is what
 * they would have given one after another: a later row replaces an earlier one, a repeat adds nothing, and an insert
 * that is at fault fails alone.
 */
public final class SharedCommit {
    private final SparkSession spark;
    private final FunctionCatalog catalog;

    /** What became of an insert. A {@code repeated} one was written by an earlier request, at that version. */
    public record Receipt(long version, long rows, boolean repeated) {}

    private record Entry(SmallInsert insert, CompletableFuture<Receipt> outcome) {}

    /**
     * @param spark must be the active session during {@link #write}
     * @param catalog serves {@link GroupingFunctions}
     */
    public SharedCommit(SparkSession spark, FunctionCatalog catalog) {
        this.spark = spark;
        this.catalog = catalog;
    }

    /** Takes inserts in the order of their arrival, and returns the finished outcome of each. */
    public List<CompletableFuture<Receipt>> write(List<SmallInsert> inserts) {
        List<Entry> entries = inserts.stream()
                .map(insert -> new Entry(insert, new CompletableFuture<>()))
                .toList();
        List<Entry> run = new ArrayList<>();
        Set<String> ids = new HashSet<>();
        for (Entry entry : entries) {
            Optional<String> id = entry.insert().request().map(Request::id);
            if (!run.isEmpty()
                    && (id.filter(ids::contains).isPresent()
                            || !definitionOf(entry).equals(definitionOf(run.get(0))))) {
                writeTogether(run);
                run = new ArrayList<>();
                ids.clear();
            }
            run.add(entry);
            id.ifPresent(ids::add);
        }
        if (!run.isEmpty()) {
            writeTogether(run);
        }
        return entries.stream().map(Entry::outcome).toList();
    }

    /** Takes entries with one definition and no id twice. */
    private void writeTogether(List<Entry> entries) {
        Attempt attempt = new Attempt(entries);
        Optional<Throwable> failure = Optional.empty();
        try {
            Writes.run(entries.get(0).insert().table().begin(Attempt.OPERATION), attempt::run);
        } catch (Exception | VirtualMachineError | LinkageError | AssertionError e) {
            failure = Optional.of(e);
        }
        attempt.receipts.forEach((entry, receipt) -> entry.outcome().complete(receipt));
        List<Entry> left =
                entries.stream().filter(entry -> !entry.outcome().isDone()).toList();
        if (left.isEmpty()) {
            return;
        }
        if (failure.isEmpty()) {
            writeTogether(left);
        } else if (left.size() > 1 && attempt.isBuildingParts && mayComeFromRows(failure.get())) {
            writeTogether(left.subList(0, left.size() / 2));
            writeTogether(left.subList(left.size() / 2, left.size()));
        } else {
            Throwable cause = failure.get();
            left.forEach(entry -> entry.outcome().completeExceptionally(cause));
        }
    }

    private static boolean mayComeFromRows(Throwable failure) {
        return KilnException.causing(failure)
                .map(KilnException::code)
                .filter(code -> code == ErrorCode.STORAGE_FAILED || code == ErrorCode.METASTORE_FAILED)
                .isEmpty();
    }

    private static TableDefinition definitionOf(Entry entry) {
        return entry.insert().table().definition();
    }

    /** One transaction. If it ends without a failure, it has settled at least one entry. */
    private final class Attempt {
        static final String OPERATION = "INSERT";

        private final List<Entry> entries;
        private final IdentityHashMap<Entry, Receipt> receipts = new IdentityHashMap<>();
        private boolean isBuildingParts;

        Attempt(List<Entry> entries) {
            this.entries = entries;
        }

        void run(Transaction transaction) {
            Snapshot seen = transaction.table().newest();
            List<Entry> fresh = withoutRepeats(entries, new Receipts(transaction, seen), transaction);
            if (fresh.isEmpty()) {
                return;
            }
            TableDefinition definition = definitionOf(fresh.get(0));
            isBuildingParts = true;
            List<Part> parts = build(transaction, definition, fresh);
            isBuildingParts = false;

            NewParts added = new NewParts(transaction, definition, parts);
            List<Request> requests = fresh.stream()
                    .flatMap(entry -> entry.insert().request().stream())
                    .toList();
            Change blank = Change.of(
                    OPERATION, fresh.size() > 1 ? Map.of("inserts", Integer.toString(fresh.size())) : Map.of());
            Snapshot committed = transaction.commit(newest -> {
                Receipts known = new Receipts(transaction, newest);
                // Another process has just written one of them. The rest start again, since the parts have its rows
                // too.
                if (newest.version() != seen.version()
                        && withoutRepeats(fresh, known, transaction).size() < fresh.size()) {
                    return Optional.empty();
                }
                return parts.isEmpty() && requests.isEmpty()
                        ? Optional.empty()
                        : Optional.of(known.recordIn(
                                added.addTo(blank, newest), requests, Receipts.Window.STANDARD, transaction));
            });
            if (fresh.stream()
                    .noneMatch(entry ->
                            receipts.containsKey(entry) || entry.outcome().isDone())) {
                fresh.forEach(entry -> receipts.put(
                        entry,
                        new Receipt(committed.version(), entry.insert().rows().size(), false)));
            }
        }

        private List<Entry> withoutRepeats(List<Entry> candidates, Receipts known, Transaction transaction) {
            List<Entry> fresh = new ArrayList<>();
            for (Entry entry : candidates) {
                try {
                    OptionalLong first =
                            entry.insert().request().map(known::versionOf).orElse(OptionalLong.empty());
                    if (first.isEmpty()) {
                        fresh.add(entry);
                    } else {
                        receipts.put(
                                entry,
                                new Receipt(
                                        first.getAsLong(), entry.insert().rows().size(), true));
                        transaction.repeatEarlierCommit();
                    }
                } catch (KilnException e) {
                    entry.outcome().completeExceptionally(e);
                }
            }
            return fresh;
        }

        /** The rows start in one partition, which keeps their order. */
        private List<Part> build(Transaction transaction, TableDefinition definition, List<Entry> fresh) {
            List<InternalRow> rows = fresh.stream()
                    .<InternalRow>flatMap(entry -> entry.insert().rows().stream())
                    .toList();
            if (rows.isEmpty()) {
                return List.of();
            }
            RDD<InternalRow> ordered = JavaSparkContext.fromSparkContext(spark.sparkContext())
                    .parallelize(rows, 1)
                    .rdd();
            return PendingRows.write(
                    transaction,
                    definition,
                    catalog,
                    Frames.of(
                            spark,
                            ordered,
                            CharVarcharUtils.replaceCharVarcharWithStringInSchema(definition.schema())));
        }
    }
}

package dev.kiln.bridge.parts;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.cache.ColumnChoice;
import dev.kiln.bridge.cache.LocalParts;
import dev.kiln.bridge.cache.StoredPart;
import dev.kiln.bridge.scan.Portion;
import dev.kiln.engine.InsertStream;
import dev.kiln.engine.part.BuiltPart;
import dev.kiln.engine.part.PartBuilder;
import dev.kiln.engine.part.PartFiles;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.KilnException;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.ColdStore;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.PartPaths;
import dev.kiln.table.log.Tier;
import dev.kiln.table.log.ValueStats;
import dev.kiln.table.runtime.TaskEngine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.LongConsumer;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes one task's parts, a group at a time, and moves them from the engine to the table's directory. Closing it
 * before {@link #finish} removes them again.
 */
public final class PartWriter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PartWriter.class);

    /** The engine keeps every part of a table open, so they are moved out once there are this many. */
    private static final int MAX_PARTS_IN_ENGINE = 128;

    /** From this size it pays to find out that a part of a replacing table has no key twice. */
    private static final int LARGE_PART_ROWS = 500_000;

    private final PartDestination destination;
    private final int threads;
    private final Map<String, PartGroup> groups = new HashMap<>();
    private final List<Part> stored = new ArrayList<>();
    private final List<Location> unclaimed = new ArrayList<>();
    private TableShape shape;
    private Tier tier = Tier.PLAIN;
    private @Nullable PartBuilder builder;
    private int partNumber;
    private long rowsStored;

    public PartWriter(PartDestination destination, int threads) {
        this.destination = destination;
        this.threads = threads;
        this.shape = destination.definition().shape();
    }

    /** Starts a group's rows. Finish the stream, then call {@link #endGroup}. */
    public InsertStream openInsert() {
        return builder().openInsert();
    }

    /** Writes a query's result, all of which belongs to the group. */
    public void insert(PartGroup group, Query rows, LongConsumer rowsRead) {
        builder().insert(rows, threads, rowsRead);
        endGroup(group);
    }

    /** Has the engine merge stored parts of one group, oldest first, into one. */
    public void merge(List<Part> parts) {
        moveOut();
        switch (destination.definition().format()) {
            case MERGETREE -> {
                if (Part.anyMasked(parts)) {
                    mergeLiveRows(parts);
                } else {
                    mergeStored(parts);
                }
            }
            case PARQUET, DELTA -> {
                ParquetParts.load(destination, Portion.of(parts), builder());
                mergeInserted(parts.get(0).group());
            }
        }
    }

    /** The engine's merge knows no masks, so the rows are copied first. */
    private void mergeLiveRows(List<Part> parts) {
        OpenParts stored = OpenParts.of(destination, Portion.of(parts), shape, threads);
        try (stored) {
            builder().insert(stored.rows(), threads, read -> {});
        } catch (KilnException e) {
            throw stored.explain(e);
        }
        mergeInserted(parts.get(0).group());
    }

    private void mergeInserted(PartGroup group) {
        builder().mergeAll();
        builder().parts().forEach(part -> groups.put(part.name(), group));
        moveOut();
    }

    private void mergeStored(List<Part> parts) {
        try (LocalParts local = new LocalParts()) {
            List<PartFiles> files = local.fetch(StoredPart.of(destination.directory(), parts), ColumnChoice.ALL);
            try {
                builder = PartBuilder.merging(TaskEngine.engine(), shape, files, layout(), TaskEngine.cancellation());
            } catch (KilnException e) {
                local.distrust();
                throw e;
            }
            endGroup(parts.get(0).group());
            moveOut();
        }
    }

    /** Until the next {@link #finish}, writes parts in a shape that has the table's columns and then more. */
    public void useShape(TableShape wider) {
        moveOut();
        shape = wider;
    }

    /** Until the next {@link #finish}, keeps parts in this way. For a cold one, the transaction must have its {@link ColdStore}. */
    void useTier(Tier other) {
        moveOut();
        tier = other;
    }

    public void endGroup(PartGroup group) {
        builder().newPartNames().forEach(name -> groups.put(name, group));
        if (groups.size() >= MAX_PARTS_IN_ENGINE) {
            moveOut();
        }
    }

    /** As {@link #finish}, for parts that take the place of others and hold one version of each of their keys. */
    public List<Part> finishInPlaceOf(List<Part> replaced) {
        long sequence = Part.highestSequence(replaced);
        return finish().stream()
                .map(part -> part.withSequence(sequence))
                .map(part -> shape.versions() == null ? part : part.withDistinctKeys())
                .toList();
    }

    /** Returns the parts made since the last call, synced to storage. They are now the caller's. */
    public List<Part> finish() {
        moveOut();
        List<Part> parts = List.copyOf(stored);
        forgetStored();
        unclaimed.clear();
        shape = destination.definition().shape();
        tier = Tier.PLAIN;
        return parts;
    }

    public int threads() {
        return threads;
    }

    /** The rows of the parts that have been stored since the last {@link #finish}. */
    public long rowsMade() {
        return rowsStored;
    }

    @Override
    public void close() {
        discard();
    }

    /** Removes what was made since the last {@link #finish}. */
    public void discard() {
        forgetStored();
        closeBuilder();
        for (Location directory : unclaimed) {
            try {
                directory.deleteTree();
            } catch (IOException e) {
                LOG.warn("Could not delete {}, which no table uses: {}", directory, e.toString());
            }
        }
        unclaimed.clear();
    }

    private PartBuilder builder() {
        if (builder == null) {
            builder = PartBuilder.empty(TaskEngine.engine(), shape, layout(), TaskEngine.cancellation());
        }
        return builder;
    }

    private PartBuilder.Layout layout() {
        PartBuilder.Layout layout =
                top().isLocal() ? PartBuilder.Layout.FEW_FILES : PartBuilder.Layout.SEPARATE_COLUMNS;
        return tier.dense() && !destination.definition().format().isParquet() ? layout.densely() : layout;
    }

    /** The highest directory that storing a part may change. */
    private Location top() {
        return tier.cold()
                ? ColdStore.of(destination.directory(), destination.writerId())
                        .directory()
                        .parent()
                        .parent()
                : destination.directory().parent();
    }

    private void forgetStored() {
        stored.clear();
        rowsStored = 0;
    }

    private void closeBuilder() {
        if (builder != null) {
            builder.close();
            builder = null;
        }
        groups.clear();
    }

    private void moveOut() {
        if (builder == null) {
            return;
        }
        List<BuiltPart> built = builder.parts();
        Location root = destination.directory();
        Map<BuiltPart, Location> directories = new HashMap<>();
        for (BuiltPart part : built) {
            directories.put(
                    part,
                    PartPaths.locate(
                            root,
                            PartPaths.of(
                                    destination.definition(),
                                    groupOf(part),
                                    tier,
                                    destination.writerId(),
                                    TaskContext.get().taskAttemptId(),
                                    ++partNumber)));
        }
        unclaimed.addAll(directories.values());
        CompletableFuture<Map<String, WrittenPart>> storing =
                switch (destination.definition().format()) {
                    case MERGETREE -> PartStorage.store(directories, top());
                    case PARQUET, DELTA ->
                        CompletableFuture.completedFuture(
                                ParquetParts.store(destination.definition(), tier, builder, directories, top()));
                };
        Map<String, Map<String, ValueStats>> stats;
        try {
            stats = new PartStatsQuery(destination.definition()).run(builder.source(), built, threads);
        } finally {
            // Even after a failure, or clean-up would race with it.
            storing.exceptionally(failure -> Map.of()).join();
        }
        Map<String, WrittenPart> filesByName = outcome(storing);
        long shapeChecksum = destination.definition().shape().checksum();
        for (BuiltPart part : built) {
            WrittenPart files = requireNonNull(filesByName.get(part.name()));
            rowsStored += part.rows();
            stored.add(new Part(
                    PartPaths.pathAt(root, files.location().toString()),
                    groupOf(part),
                    part.rows(),
                    files.bytes(),
                    destination.definition().format().isParquet() ? 0 : part.marks(),
                    files.textChecksum(),
                    System.currentTimeMillis(),
                    requireNonNull(stats.get(part.name())),
                    Part.UNCOMMITTED,
                    shape.versions() != null
                            && part.rows() >= LARGE_PART_ROWS
                            && builder.hasDistinctKeys(part, threads),
                    shapeChecksum,
                    files.blocks()));
        }
        closeBuilder();
    }

    private PartGroup groupOf(BuiltPart part) {
        return requireNonNull(groups.get(part.name()));
    }

    private static <T> T outcome(CompletableFuture<T> finished) {
        try {
            return finished.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof KilnException cause ? cause : e;
        }
    }
}

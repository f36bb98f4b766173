package dev.kiln.loader.rebuild;

import static java.util.stream.Collectors.groupingBy;

import dev.kiln.bridge.parts.Bins;
import dev.kiln.bridge.parts.FoundRows;
import dev.kiln.bridge.parts.PartJob;
import dev.kiln.bridge.parts.SortParts;
import dev.kiln.bridge.parts.UniqueRows;
import dev.kiln.bridge.scan.Portion;
import dev.kiln.bridge.scan.Reading;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.bridge.write.PendingRows;
import dev.kiln.catalog.AlteredRows;
import dev.kiln.compat.Frames;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.ErrorCode;
import dev.kiln.sources.region.LoadedRanges;
import dev.kiln.table.definition.Layout;
import dev.kiln.table.definition.Retyping;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import java.time.ZoneId;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.connector.read.Batch;

/**
 * Copies a table's live parts into a layout. It follows other writers by parts alone: a copy of a part that has gone is
 * dropped, and a part that has come is copied.
 */
final class TableBackfill implements Backfill {
    /** What one task copies, and so the most that the loss of one small part undoes. */
    private static final long TASK_BYTES = 256L << 20;

    private static final int TASK_PARTS = 1000;

    private final Shadow shadow;
    private final Copies copies;
    private PinnedTable table;

    TableBackfill(Shadow shadow, PinnedTable table) {
        this.shadow = shadow;
        this.table = table;
        this.copies = new Copies(shadow);
        copies.keepOnlyThoseOf(table.snapshot());
    }

    @Override
    public Optional<Batch> next(long maxRows) {
        ToLongFunction<Part> copied = copies.rowsCopied();
        List<Part> open = table.snapshot().parts().stream()
                .filter(part -> copied.applyAsLong(part) < part.storedRows())
                .toList();
        if (open.isEmpty()) {
            return Optional.empty();
        }
        List<Part> candidates = Stream.concat(
                        open.stream().limit(1), open.stream().skip(1).filter(part -> copied.applyAsLong(part) == 0))
                .toList();
        Portion portion = keepingTies(Portion.next(candidates, copied.applyAsLong(open.get(0)), maxRows));
        return Optional.of(new Batch(portion.rows(), true, () -> {
            TableDefinition target = shadow.targetOver(table.snapshot());
            Map<Portion, List<Part>> made = !shadow.blueprint().convertsRows()
                            && target.replacing().isPresent()
                                    == table.definition().replacing().isPresent()
                            && Layout.of(target).groupsAs(Layout.of(table.definition()))
                    ? sortInEngine(portion, target)
                    : Map.of(portion, regroup(portion, target));
            return () -> copies.add(made, table.snapshot());
        }));
    }

    @Override
    public double progress() {
        Snapshot snapshot = table.snapshot();
        return snapshot.rows() == 0
                ? 1
                : (double) snapshot.parts().stream()
                                .mapToLong(copies.rowsCopied())
                                .sum()
                        / (double) Part.totalStoredRows(snapshot.parts());
    }

    @Override
    public boolean catchUp() {
        long before = table.snapshot().version();
        reach(table.stored().newest());
        return table.snapshot().version() != before;
    }

    @Override
    public void reach(Snapshot live) {
        shadow.targetOver(live);
        table = table.at(live);
        copies.keepOnlyThoseOf(live);
    }

    @Override
    public Change swap(Change change, Snapshot live) {
        List<Part> parts = copies.partsFor(live);
        long lost = live.rows() - Part.totalRows(parts);
        if (lost < 0 || (lost > 0 && live.definition().replacing().isEmpty())) {
            throw new IllegalStateException("Copying " + live.rows() + " rows gave " + Part.totalRows(parts));
        }
        Change swap = change.rearranging(live.parts(), withUniqueKeys(parts, live));
        LogMetadata metadata = change.metadata();
        if (metadata == null) {
            return swap;
        }
        ZoneId zone = DateTimeUtils.getZoneId(
                SparkSession.active().sessionState().conf().sessionLocalTimeZone());
        // To views and other copies, rows in other types are other rows.
        boolean sameRows =
                Retyping.between(live.definition(), metadata.definition()).equals(Retyping.NONE);
        return LoadedRanges.afterNewLayout(
                sameRows ? swap : swap.changingRows(),
                live,
                new Snapshot(live.version(), live.committedAt(), metadata, List.of(), live.state()),
                zone);
    }

    /** The copies of a replacing table may have several versions of a key. In any other, those are rows of their own. */
    private List<Part> withUniqueKeys(List<Part> parts, Snapshot live) {
        TableDefinition target = shadow.targetOver(live);
        Optional<UniqueRows> unique = UniqueRows.of(shadow.transaction(), target);
        if (unique.isEmpty()
                || Layout.of(target)
                        .uniqueKey()
                        .equals(Layout.of(live.definition()).uniqueKey())) {
            return parts;
        }
        FoundRows repeats =
                unique.get().repeatsIn(parts.stream().sorted(Part.OLDEST_FIRST).toList());
        if (!repeats.isEmpty() && live.definition().replacing().isEmpty()) {
            throw ErrorCode.ROWS_AT_RISK.error(
                    "Several rows have the same ("
                            + target.property(TableProperty.UNIQUE_KEY).orElseThrow()
                            + "), so that cannot be its uniqueKey. Nothing was changed. Find them with GROUP BY, and keep one of each.");
        }
        return repeats.deleteIn(parts, shadow.transaction());
    }

    /** Ends a portion of a replacing table before the first sequence of which it lacks a part. See {@link Copies}. */
    private Portion keepingTies(Portion portion) {
        if (table.definition().replacing().isEmpty() || portion.parts().size() == 1) {
            return portion;
        }
        long first = portion.parts().get(0).sequence();
        Set<String> taken = Part.paths(portion.parts());
        long gap = table.snapshot().parts().stream()
                .filter(part -> part.sequence() >= first && !taken.contains(part.path()))
                .mapToLong(Part::sequence)
                .min()
                .orElse(Long.MAX_VALUE);
        return Portion.of(portion.parts().stream()
                .filter(part -> part.sequence() == first || part.sequence() < gap)
                .toList());
    }

    private Map<Portion, List<Part>> sortInEngine(Portion portion, TableDefinition target) {
        List<Portion> tasks = portion.isRange()
                ? portion.split(Frames.parallelism(SparkSession.active()))
                : Part.byGroup(portion.parts()).stream()
                        .flatMap(group ->
                                Bins.pack(inseparable(group), Part::totalBytes, TASK_BYTES, TASK_PARTS).stream())
                        .map(bin ->
                                Portion.of(bin.stream().flatMap(List::stream).toList()))
                        .toList();
        TableShape stored = table.definition().shape();
        Iterator<Optional<List<Part>>> results = PartJob.run(
                        shadow.transaction(),
                        target,
                        tasks.stream().map(task -> new SortParts(task, stored)).toList())
                .iterator();
        Map<Portion, List<Part>> made = new LinkedHashMap<>();
        tasks.forEach(task -> made.put(task, results.next().orElseThrow()));
        return made;
    }

    private List<List<Part>> inseparable(List<Part> group) {
        return table.definition().replacing().isEmpty()
                ? group.stream().map(List::of).toList()
                : List.copyOf(group.stream()
                        .collect(groupingBy(Part::sequence, TreeMap::new, Collectors.toList()))
                        .values());
    }

    private List<Part> regroup(Portion portion, TableDefinition target) {
        TableRead read =
                TableRead.of(table.only(portion.parts()), Reading.LATEST).within(portion);
        Dataset<Row> rows = AlteredRows.cast(read, target, shadow.blueprint().zone());
        long sequence = Part.highestSequence(portion.parts());
        return PendingRows.writeDistinct(shadow.transaction(), target, rows).stream()
                .map(part -> part.withSequence(sequence))
                .map(part -> target.replacing().isPresent() ? part.withDistinctKeys() : part)
                .toList();
    }
}

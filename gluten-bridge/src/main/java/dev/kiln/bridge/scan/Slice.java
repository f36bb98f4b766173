package dev.kiln.bridge.scan;

import dev.kiln.bridge.cache.ColumnChoice;
import dev.kiln.bridge.cache.LocalParts;
import dev.kiln.bridge.cache.StoredMask;
import dev.kiln.bridge.cache.StoredPart;
import dev.kiln.engine.Cancellation;
import dev.kiln.engine.part.DeletedRows;
import dev.kiln.engine.part.LatestVersions;
import dev.kiln.engine.part.MountedParts;
import dev.kiln.engine.part.PartFiles;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Part;
import dev.kiln.table.runtime.TaskEngine;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One task's share of a table: the rows of some parts that pass the conditions.
 *
 * @param versioned null if every stored row counts
 */
public record Slice(
        List<StoredPart> parts,
        List<Expr> conditions,
        @Nullable VersionedParts versioned) implements Serializable {
    public static final Slice EMPTY = new Slice(List.of(), List.of(), null);

    /** A {@link LatestVersions} that can travel to a task. The rows of the slice's parts that are not among the candidates all win. */
    record VersionedParts(List<StoredPart> candidates, List<Expr> keys, Expr shown, boolean small)
            implements Serializable {}

    /** Every row of the parts that no mask hides. */
    public static Slice of(Location root, List<Part> parts) {
        return new Slice(StoredPart.of(root, parts), List.of(), null);
    }

    /** The rows that parts of one group, oldest first, would leave if they were merged. */
    public static Slice ofMerged(Location root, TableDefinition definition, List<Part> parts) {
        return definition.replacing().isEmpty()
                ? of(root, parts)
                : new VersionChoice(root, parts, List.of(), Literals.TRUE, false).sliceOf(parts);
    }

    public Slice where(List<Expr> more) {
        return new Slice(
                parts, Stream.concat(conditions.stream(), more.stream()).toList(), versioned);
    }

    /** With those among which it chooses versions. */
    public int partsNamed() {
        return parts.size() + (versioned == null ? 0 : versioned.candidates().size());
    }

    /** Whether it is read through the cache. */
    boolean isPacked() {
        return parts.stream().anyMatch(StoredPart::isPacked);
    }

    /** The threads are for choosing among versions, if that has not been done yet. */
    public MountedParts mount(TableShape shape, int threads) {
        return mount(shape, threads, column -> true, TaskEngine.cancellation());
    }

    /** Of packed parts, only the columns that pass, and those that this slice needs itself, can be read. */
    MountedParts mount(TableShape shape, int threads, Predicate<String> isRead, Cancellation cancellation) {
        ColumnChoice columns =
                isPacked() ? ColumnChoice.of(shape, isRead.or(ownColumns()::contains)) : ColumnChoice.ALL;
        LocalParts local = new LocalParts();
        try {
            List<PartFiles> files = local.fetch(parts, columns);
            MountedParts mounted = versioned == null
                    ? mountWhole(shape, files, cancellation)
                    : mountWinners(shape, files, latestOf(versioned, shape, local), threads, cancellation);
            return withoutDeleted(mounted, files, cancellation)
                    .where(conditions)
                    .readFrom(local);
        } catch (RuntimeException e) {
            if (e instanceof KilnException known && known.kind() == ErrorKind.DAMAGED) {
                local.distrust();
            }
            local.release();
            throw e;
        }
    }

    private MountedParts withoutDeleted(MountedParts mounted, List<PartFiles> files, Cancellation cancellation) {
        Map<PartFiles, DeletedRows> deleted = new HashMap<>();
        for (int index = 0; index < parts.size(); index++) {
            StoredMask mask = parts.get(index).mask();
            if (mask != null) {
                deleted.put(files.get(index), mask);
            }
        }
        return deleted.isEmpty() ? mounted : mounted.without(deleted, TaskEngine.rowFilters(), cancellation);
    }

    private Set<String> ownColumns() {
        return Query.from(Relation.EngineTable.ONE_ROW)
                .where(conditions)
                .where(versioned == null ? List.of() : List.of(versioned.shown()))
                .columnNames();
    }

    private LatestVersions latestOf(VersionedParts versions, TableShape shape, LocalParts local) {
        Set<String> own = ownColumns();
        ColumnChoice deciding =
                ColumnChoice.of(shape, column -> own.contains(column) || shape.decidesVersionsBy(column));
        return new LatestVersions(
                local.fetch(versions.candidates(), deciding), versions.keys(), versions.shown(), versions.small());
    }

    private static MountedParts mountWinners(
            TableShape shape, List<PartFiles> files, LatestVersions versions, int threads, Cancellation cancellation) {
        Set<PartFiles> candidates = Set.copyOf(versions.candidates());
        List<PartFiles> overlapping =
                files.stream().filter(candidates::contains).toList();
        List<PartFiles> settled =
                files.stream().filter(part -> !candidates.contains(part)).toList();
        List<Expr> shown = versions.shown().equals(Literals.TRUE) ? List.of() : List.of(versions.shown());
        if (overlapping.isEmpty()) {
            return mountWhole(shape, settled, cancellation).where(shown);
        }
        MountedParts winners = TaskEngine.mounts().mountWinners(shape, overlapping, versions, threads, cancellation);
        try {
            return settled.isEmpty()
                    ? winners
                    : winners.and(mountWhole(shape, settled, cancellation).where(shown));
        } catch (RuntimeException e) {
            winners.close();
            throw e;
        }
    }

    private static MountedParts mountWhole(TableShape shape, List<PartFiles> files, Cancellation cancellation) {
        return TaskEngine.mounts().mount(shape, files, cancellation);
    }
}

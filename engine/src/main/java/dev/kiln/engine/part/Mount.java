package dev.kiln.engine.part;

import static java.util.Objects.requireNonNull;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.Engine;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.FormerType;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.KilnException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Stored parts as a read-only table of the engine. */
final class Mount {
    private static final Expr PART = Expr.column("_part");

    private final Engine engine;
    private final ScratchTable table;
    private final TableShape shape;
    private final LinkedParts links;
    private final Relation.EngineTable source;
    /** Set, if at all, before the mount is shared. */
    private @Nullable RowMask mask;

    private Mount(Engine engine, TableShape shape, Collection<PartFiles> parts, List<FormerType> formerTypes) {
        this.engine = engine;
        this.table = new ScratchTable(engine);
        this.shape = shape;
        this.links = new LinkedParts(table, parts);
        this.source = new Relation.EngineTable(
                table.source().database(), table.source().name(), formerTypes);
    }

    /** The parts must have their sort key in one type. A skip index that they have in several is not used. */
    static Mount attach(Engine engine, TableShape shape, Collection<PartFiles> parts, Cancellation cancellation) {
        Set<List<FormerType>> kinds = IndexedTypes.group(shape, parts).keySet();
        Predicate<FormerType> isShared = former -> kinds.stream().allMatch(kind -> kind.contains(former));
        List<FormerType> shared =
                kinds.iterator().next().stream().filter(isShared).toList();
        Set<String> mixed = kinds.stream()
                .flatMap(List::stream)
                .filter(isShared.negate())
                .map(former -> former.column().name())
                .collect(Collectors.toSet());
        if (!Collections.disjoint(mixed, shape.orderBy())) {
            throw new IllegalArgumentException("The parts are sorted in several types of " + mixed);
        }
        Mount mount = new Mount(engine, shape, parts, shared);
        try {
            mount.links.attach(
                    engine,
                    shape.withoutIndexesOn(mixed).forQueries(shared),
                    List.of("table_readonly = 1"),
                    cancellation);
            return mount;
        } catch (RuntimeException e) {
            mount.drop();
            throw e;
        }
    }

    /** Keeps the outcome of a choice among exactly the mounted parts. A failure drops the mount. */
    void settle(LatestVersions versions, int threads, Cancellation cancellation) {
        try {
            mask = RowMask.decide(engine, table.source(), versions, threads, cancellation);
        } catch (KilnException e) {
            drop();
            throw e.code().error(withStoredNames(e.getMessage()), e);
        }
    }

    Set<PartFiles> parts() {
        return links.parts();
    }

    TableShape shape() {
        return shape;
    }

    long maskBytes() {
        return mask == null ? 0 : mask.bytes();
    }

    boolean canDecide(LatestVersions versions) {
        return versions.small()
                ? parts().size() == versions.candidates().size()
                        && List.copyOf(parts()).equals(versions.candidates())
                : mask != null && mask.versions().settles(versions);
    }

    /** The conditions that the winners of a choice pass, which this mount {@link #canDecide}. */
    List<Expr> winning(LatestVersions versions) {
        return versions.small()
                ? Expr.hinted(
                        LatestVersions.ROW_NUMBER.infix("IN", new Expr.Nested(versions.winnersIn(table.source()))))
                : List.of(requireNonNull(mask).isSet());
    }

    /** The rows of some of the mounted parts. */
    Query rowsOf(Collection<PartFiles> parts) {
        Query all = Query.from(source);
        if (parts.size() == parts().size()) {
            return all;
        }
        // No part has an empty name. The engine would read every part to apply a constant, which it is not shown.
        List<Expr> names = parts.isEmpty()
                ? List.of(Literals.string(""))
                : parts.stream().map(links::nameOf).toList();
        return all.where(MountedParts.partIsAmong(names));
    }

    /** Numbers the stored rows of all its parts, in their order. */
    Expr rowNumber() {
        return parts().size() == 1 ? MountedParts.POSITION : LatestVersions.ROW_NUMBER;
    }

    /** Where the rows of some of its parts are among the {@link #rowNumber}s. */
    List<RowFilter.Placed> place(Collection<PartFiles> chosen, Map<PartFiles, DeletedRows> deleted) {
        Set<PartFiles> wanted = Set.copyOf(chosen);
        List<RowFilter.Placed> placed = new ArrayList<>();
        long start = 0;
        for (PartFiles part : parts()) {
            if (wanted.contains(part)) {
                placed.add(new RowFilter.Placed(start, part.rows(), deleted.get(part)));
            }
            start += part.rows();
        }
        return placed;
    }

    /** For each row of these parts, a constant that depends on its part. */
    Expr byPart(List<PartFiles> parts, Function<PartFiles, Expr> value, Expr otherwise) {
        return parts.isEmpty()
                ? otherwise
                : Expr.call(
                        "transform",
                        PART,
                        new Expr.Call("array", parts.stream().map(links::nameOf).toList()),
                        new Expr.Call("array", parts.stream().map(value).toList()),
                        otherwise);
    }

    boolean isNamedIn(String message) {
        return message.contains(table.directory().getFileName().toString());
    }

    String withStoredNames(String message) {
        return links.withStoredNames(message);
    }

    void drop() {
        if (mask != null) {
            mask.drop();
        }
        table.close();
    }
}

package dev.kiln.engine.part;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.error.KilnException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Parts that the engine can read until this is closed. */
public final class MountedParts implements AutoCloseable {
    /** Where a row is among the stored rows of its part, from 0. */
    public static final Expr POSITION = Expr.column("_part_offset");

    private final Mounts owner;
    private final List<Piece> pieces;
    private final List<Copies> copies;
    private boolean closed;

    /** What must stay while the parts are read, such as the copies of remote ones. */
    public interface Copies {
        void release();

        /** Follows a sign of damage, which may be in the copies alone. */
        default void distrust() {}
    }

    /** The rows of some of a mount's parts that pass the conditions. */
    record Piece(Mount mount, List<PartFiles> parts, List<Expr> conditions) {
        Query rows() {
            return mount.rowsOf(parts).where(conditions);
        }

        Piece where(List<Expr> more) {
            return new Piece(
                    mount,
                    parts,
                    Stream.concat(conditions.stream(), more.stream()).toList());
        }
    }

    MountedParts(Mounts owner, List<Piece> pieces) {
        this(owner, pieces, List.of());
    }

    private MountedParts(Mounts owner, List<Piece> pieces, List<Copies> copies) {
        this.owner = owner;
        this.pieces = List.copyOf(pieces);
        this.copies = copies;
    }

    /** The same rows, which when closed release the copies too. Close the result in place of this. */
    public MountedParts readFrom(Copies held) {
        return new MountedParts(
                owner, pieces, Stream.concat(copies.stream(), Stream.of(held)).toList());
    }

    /** The rows, for {@link Query#bind}. */
    public Query rows() {
        List<Query> queries = pieces.stream().map(Piece::rows).toList();
        return queries.size() == 1 ? queries.get(0) : Query.from(new Relation.UnionAll(queries));
    }

    /** A column that is computed from a constant for each part. {@code ofNoPart} gives the constants' type. */
    public record ByPart(String column, Function<PartFiles, Expr> constant, Expr ofNoPart, UnaryOperator<Expr> value) {
        public ByPart(String column, Function<PartFiles, Expr> constant, Expr ofNoPart) {
            this(column, constant, ofNoPart, UnaryOperator.identity());
        }
    }

    /** The rows with more columns. */
    public Query rowsWith(List<ByPart> columns) {
        return Query.from(new Relation.UnionAll(pieces.stream()
                .map(piece -> piece.rows()
                        .select(Stream.<Expr>concat(
                                        Stream.of(new Expr.Constant("*")),
                                        columns.stream()
                                                .map(added -> added.value()
                                                        .apply(piece.mount()
                                                                .byPart(
                                                                        piece.parts(),
                                                                        added.constant(),
                                                                        added.ofNoPart()))
                                                        .infix("AS", Expr.column(added.column()))))
                                .toList()))
                .toList()));
    }

    /** Only the rows that are not deleted. Close the result in place of this, which a failure closes. */
    public MountedParts without(Map<PartFiles, DeletedRows> deleted, RowFilters filters, Cancellation cancellation) {
        List<Piece> live = new ArrayList<>();
        List<Copies> held = new ArrayList<>(copies);
        try {
            for (Piece piece : pieces) {
                RowFilters.Held filter = filters.hold(
                        piece.mount().place(piece.parts(), deleted),
                        piece.mount().rowNumber(),
                        cancellation);
                held.add(filter::close);
                live.add(piece.where(filter.conditions()));
            }
        } catch (RuntimeException e) {
            new MountedParts(owner, pieces, held).close();
            throw e;
        }
        return new MountedParts(owner, live, held);
    }

    /** Only the rows that pass. Close the result in place of this. */
    public MountedParts where(List<Expr> conditions) {
        return new MountedParts(
                owner, pieces.stream().map(piece -> piece.where(conditions)).toList(), copies);
    }

    /** The rows of both. Close the result in place of them. */
    public MountedParts and(MountedParts other) {
        return new MountedParts(
                owner,
                Stream.concat(pieces.stream(), other.pieces.stream()).toList(),
                Stream.concat(copies.stream(), other.copies.stream()).toList());
    }

    /** The conditions for rows {@code [from, to)} where there is only one part. */
    public static List<Expr> rowsBetween(long from, long to) {
        return Stream.of(POSITION.infix(">=", Literals.number(from)), POSITION.infix("<", Literals.number(to)))
                .flatMap(bound -> Expr.hinted(bound).stream())
                .toList();
    }

    /** The conditions for the rows of the parts that the engine knows by these names. */
    public static List<Expr> partIsAmong(List<Expr> names) {
        return Expr.hinted(Expr.column("_part").in(names));
    }

    public boolean isNamedIn(KilnException failure) {
        return mounts().stream().anyMatch(mount -> mount.isNamedIn(failure.getMessage()));
    }

    /** Takes the mounts out of use after damage was found, so that a repair is seen, and names the stored part. */
    public KilnException discardAfter(KilnException damage) {
        mounts().forEach(owner::retire);
        copies.forEach(Copies::distrust);
        String message = damage.getMessage();
        for (Mount mount : mounts()) {
            if (pieces.size() == 1 || mount.isNamedIn(message)) {
                return damage.code().error(mount.withStoredNames(message));
            }
        }
        return damage;
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            try {
                owner.release(mounts());
            } finally {
                copies.forEach(Copies::release);
            }
        }
    }

    private List<Mount> mounts() {
        return pieces.stream().map(Piece::mount).toList();
    }
}

package dev.kiln.engine.part;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.Engine;
import dev.kiln.engine.InsertStream;
import dev.kiln.engine.sql.ColumnShape;
import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Relation;
import dev.kiln.engine.wire.BlockWriter;
import dev.kiln.engine.wire.ValueBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Tells the live rows of some parts from the deleted ones by their numbers. The engine holds whichever are fewer, in a
 * dictionary that has a bit for each number and no values, so a test costs less than the filtering that follows it.
 */
public final class RowFilter {

    /** So few live rows are named in the query, which then reads only their granules. */
    public static final int MAX_LISTED = 1000;

    /** A part whose stored rows are numbered from {@code start}. {@code deleted} is null if all are live. */
    public record Placed(long start, long rows, @Nullable DeletedRows deleted) {
        private long hidden() {
            return deleted == null ? 0 : deleted.count();
        }

        private void forEach(boolean shown, LongConsumer number) {
            LongConsumer shifted = position -> number.accept(start + position);
            if (deleted == null) {
                LongStream.range(0, shown ? rows : 0).forEach(shifted);
            } else if (shown) {
                deleted.forEachShown(shifted);
            } else {
                deleted.forEachHidden(shifted);
            }
        }
    }

    private final Engine engine;
    private final List<Placed> parts;
    private final long shown;
    private final boolean holdsShown;
    private final FlatDictionary dictionary;
    private final List<Expr> listed = new ArrayList<>();
    private LongSummaryStatistics held = new LongSummaryStatistics();
    private boolean loaded;

    RowFilter(Engine engine, List<Placed> parts) {
        long hidden = parts.stream().mapToLong(Placed::hidden).sum();
        this.engine = engine;
        this.dictionary = new FlatDictionary(engine);
        this.parts = parts;
        this.shown = parts.stream().mapToLong(Placed::rows).sum() - hidden;
        this.holdsShown = shown < hidden;
    }

    /** At most what it takes of the engine's memory. */
    long bytes() {
        return isListed()
                ? 0
                : parts.stream()
                                .mapToLong(part -> part.start() + part.rows())
                                .max()
                                .orElse(0)
                        / Byte.SIZE;
    }

    /** The conditions that the live rows pass. The first caller fills the dictionary. */
    synchronized List<Expr> conditions(Expr number, Cancellation cancellation) {
        if (!loaded) {
            load(cancellation);
            loaded = true;
        }
        if (isListed()) {
            return Expr.hinted(number.in(List.copyOf(listed)));
        }
        Expr isHeld = Expr.call("dictHas", dictionary.reference(), number);
        return holdsShown
                ? List.of(
                        new Expr.Hint(number.infix(">=", Literals.number(held.getMin()))),
                        new Expr.Hint(number.infix("<=", Literals.number(held.getMax()))),
                        isHeld)
                : List.of(Expr.call("not", isHeld));
    }

    void drop() {
        if (!isListed()) {
            dictionary.drop();
        }
    }

    private boolean isListed() {
        return holdsShown && shown <= MAX_LISTED;
    }

    private void load(Cancellation cancellation) {
        if (isListed()) {
            listed.clear();
            parts.forEach(part -> part.forEach(true, number -> listed.add(Literals.number(number))));
            return;
        }
        dictionary.load(
                "n UInt64",
                numbers -> {
                    held = insertInto(numbers, cancellation);
                    return held.getMax();
                },
                cancellation);
    }

    private LongSummaryStatistics insertInto(Relation.EngineTable table, Cancellation cancellation) {
        LongSummaryStatistics sent = new LongSummaryStatistics();
        BlockWriter block = new BlockWriter(List.of(new ColumnShape("n", EngineType.Plain.UINT64)));
        ValueBuffer values = block.column(0).values();
        try (InsertStream insert = engine.insertInto(table, cancellation)) {
            parts.forEach(part -> part.forEach(holdsShown, number -> {
                sent.accept(number);
                values.putLong(number);
                block.endRow();
                if (block.isFull()) {
                    insert.append(block);
                }
            }));
            insert.append(block);
            insert.finish();
        }
        return sent;
    }
}

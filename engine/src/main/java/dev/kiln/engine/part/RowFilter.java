package dev.kiln.engine.part;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.Engine;
import dev.kiln.engine.InsertStream;
import dev.kiln.engine.sql.ColumnShape;
import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Relation;
import dev.kiln.engine.sql.Sql;
import dev.kiln.engine.wire.BlockWriter;
import dev.kiln.engine.wire.ValueBuffer;
import dev.kiln.error.KilnException;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.UUID;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the live rows of some parts from the deleted ones by their numbers. The engine holds whichever are fewer, in a
 * dictionary that has a bit for each number and no values, so a test costs less than the filtering that follows it.
 */
public final class RowFilter {
    private static final Logger LOG = LoggerFactory.getLogger(RowFilter.class);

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
    private final Relation.EngineTable dictionary = new Relation.EngineTable(
            Engine.DATABASE, "d_" + UUID.randomUUID().toString().replace("-", ""));
    private final List<Expr> listed = new ArrayList<>();
    private LongSummaryStatistics held = new LongSummaryStatistics();
    private boolean loaded;

    RowFilter(Engine engine, List<Placed> parts) {
        long hidden = parts.stream().mapToLong(Placed::hidden).sum();
        this.engine = engine;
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
        Expr isHeld = Expr.call("dictHas", Literals.string(dictionary.database() + "." + dictionary.name()), number);
        return holdsShown
                ? List.of(
                        new Expr.Hint(number.infix(">=", Literals.number(held.getMin()))),
                        new Expr.Hint(number.infix("<=", Literals.number(held.getMax()))),
                        isHeld)
                : List.of(Expr.call("not", isHeld));
    }

    void drop() {
        if (!isListed()) {
            discard("DICTIONARY", dictionary);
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
        Relation.EngineTable numbers = new Relation.EngineTable(dictionary.database(), dictionary.name() + "_numbers");
        try {
            engine.execute("CREATE TABLE " + Sql.of(numbers) + " (n UInt64) ENGINE = Memory", cancellation);
            held = insertInto(numbers, cancellation);
            long size = held.getMax() + 2;
            engine.execute(
                    "CREATE OR REPLACE DICTIONARY " + Sql.of(dictionary)
                            + " (n UInt64) PRIMARY KEY n SOURCE(CLICKHOUSE(DB '"
                            + numbers.database() + "' TABLE '" + numbers.name() + "')) LAYOUT(FLAT(INITIAL_ARRAY_SIZE "
                            + size
                            + " MAX_ARRAY_SIZE " + size + ")) LIFETIME(0)",
                    cancellation);
            engine.execute("SYSTEM RELOAD DICTIONARY " + Sql.of(dictionary), cancellation);
        } finally {
            discard("TABLE", numbers);
        }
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

    private void discard(String kind, Relation.EngineTable name) {
        try {
            engine.executeToEnd(
                    "DROP " + kind + " IF EXISTS " + Sql.of(name) + " SYNC SETTINGS check_table_dependencies = 0");
        } catch (KilnException e) {
            LOG.debug("Left {} to go with the engine", name, e);
        }
    }
}

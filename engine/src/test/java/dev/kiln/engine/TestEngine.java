package dev.kiln.engine;

import dev.kiln.engine.sql.ColumnShape;
import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.engine.wire.Block;
import dev.kiln.engine.wire.BlockWriter;
import dev.kiln.engine.wire.ColumnLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

public final class TestEngine {
    public static final TableShape NUMBERS =
            new TableShape(List.of(new ColumnShape("n", EngineType.Plain.INT64)), List.of("n"), List.of(), List.of());

    private TestEngine() {}

    /** Rows of {@link #NUMBERS}. */
    public static BlockWriter numbers(LongStream values) {
        BlockWriter block = new BlockWriter(NUMBERS.columns());
        values.forEach(value -> {
            block.column(0).values().putLong(value);
            block.endRow();
        });
        return block;
    }

    public static EngineSettings settings(Path scratchRoot) {
        return new EngineSettings(Path.of(System.getenv("KILN_LIBCHDB")), 768L << 20, scratchRoot, 2, false);
    }

    public static Engine get() {
        return Engine.start(() -> settings(Path.of(System.getProperty("java.io.tmpdir"))));
    }

    /** A query over one of the engine's endless generators. */
    public static Query counting() {
        return Query.from(new Relation.EngineTable("system", "numbers")).select(List.of(Expr.column("number")));
    }

    /** The first column of a query, which must be 64-bit integers. */
    public static List<Long> longs(Query query) {
        List<Long> values = new ArrayList<>();
        try (ResultStream stream = get().stream(query, 1, Cancellation.NEVER)) {
            for (Optional<Block> next = stream.next(); next.isPresent(); next = stream.next()) {
                Block block = next.get();
                int offset = ((ColumnLayout.Fixed) block.columns().get(0)).offset();
                ByteBuffer bytes = ByteBuffer.wrap(block.bytes()).order(ByteOrder.LITTLE_ENDIAN);
                IntStream.range(0, block.rows()).forEach(row -> values.add(bytes.getLong(offset + 8 * row)));
            }
        }
        return values;
    }
}

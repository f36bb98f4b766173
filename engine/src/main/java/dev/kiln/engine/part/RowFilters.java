package dev.kiln.engine.part;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.Engine;
import dev.kiln.engine.sql.Expr;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The {@link RowFilter}s of an engine, kept for later queries and dropped when least recently used. */
public final class RowFilters {
    private static final int MAX_KEPT = 256;

    /** Those that nobody is using may fill one in so many bytes of the engine's memory. */
    private static final int MEMORY_SHARE = 16;

    private final Engine engine;
    private final Map<List<RowFilter.Placed>, RowFilter> filters = new LinkedHashMap<>(16, 0.75f, true);
    private final Map<RowFilter, Integer> users = new HashMap<>();

    /** The conditions for the live rows, which hold until this is closed. */
    public record Held(List<Expr> conditions, Runnable release) implements AutoCloseable {
        public static final Held ALL_ROWS = new Held(List.of(), () -> {});

        @Override
        public void close() {
            release.run();
        }
    }

    public RowFilters(Engine engine) {
        this.engine = engine;
    }

    /** {@code number} gives each row of the parts its number. */
    public Held hold(List<RowFilter.Placed> parts, Expr number, Cancellation cancellation) {
        if (parts.stream().allMatch(part -> part.deleted() == null)) {
            return Held.ALL_ROWS;
        }
        RowFilter filter = use(List.copyOf(parts));
        Runnable release = () -> evictAfterReleasing(filter).forEach(RowFilter::drop);
        try {
            return new Held(filter.conditions(number, cancellation), release);
        } catch (RuntimeException e) {
            release.run();
            throw e;
        }
    }

    private synchronized RowFilter use(List<RowFilter.Placed> parts) {
        RowFilter filter = filters.computeIfAbsent(parts, placed -> new RowFilter(engine, placed));
        users.merge(filter, 1, Integer::sum);
        return filter;
    }

    private synchronized List<RowFilter> evictAfterReleasing(RowFilter released) {
        users.computeIfPresent(released, (filter, count) -> count == 1 ? null : count - 1);
        long spare = engine.settings().memoryBytes() / MEMORY_SHARE
                - filters.values().stream().mapToLong(RowFilter::bytes).sum();
        List<RowFilter> evicted = new ArrayList<>();
        for (Iterator<RowFilter> oldest = filters.values().iterator();
                oldest.hasNext() && (spare < 0 || filters.size() > MAX_KEPT); ) {
            RowFilter filter = oldest.next();
            if (!users.containsKey(filter)) {
                oldest.remove();
                spare += filter.bytes();
                evicted.add(filter);
            }
        }
        return evicted;
    }
}

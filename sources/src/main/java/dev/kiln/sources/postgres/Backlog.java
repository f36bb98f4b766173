package dev.kiln.sources.postgres;

import dev.kiln.sources.change.KeyedChanges;
import dev.kiln.sources.postgres.PgOutput.Event;
import dev.kiln.sources.postgres.PgOutput.Relation;
import dev.kiln.sources.postgres.PgOutput.RowChange;
import dev.kiln.sources.postgres.PgOutput.Truncate;
import dev.kiln.sources.postgres.PgOutput.Tuple;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Folds a table's changes into the last one for each key, as text. It holds one segment of them in memory. If there
 * are several, a key may be in each, and {@link KeyedChanges#latest} finishes the work.
 */
final class Backlog {
    static final String SEGMENT = "_kiln_segment";

    private static final long SEGMENT_BYTES = 32L << 20;
    private static final int BYTES_FOR_A_VALUE = 48;
    private static final int BYTES_FOR_A_ROW = 200;

    /**
     * What a key has come to.
     *
     * @param unchanged the values that are those of an earlier segment, or of the mirror
     * @param origin the key under which those are, if it is another
     */
    @SuppressWarnings("ArrayRecordComponent")
    private record Latest(
            @Nullable UTF8String[] values,
            boolean deleted,
            BitSet unchanged,
            @Nullable List<UTF8String> origin) {}

    private final TupleLayout layout;
    private final Set<Integer> relations;
    private final int[] keyPlaces;
    private final Set<String> unchangedColumns = new TreeSet<>();
    private Map<List<UTF8String>, Latest> held = new HashMap<>();
    private int[] places = {};
    private long heldBytes;
    private int segment;
    private long changes;
    private boolean deletes;
    private int truncatedIn = -1;
    private @Nullable Relation described;
    private @Nullable String obstacle;

    /** @param relations the table, and the partitions that it has had throughout */
    Backlog(TupleLayout layout, Set<Integer> relations) {
        this.layout = layout;
        this.relations = relations;
        this.keyPlaces = layout.key().stream().mapToInt(layout.used()::indexOf).toArray();
    }

    /** The columns of {@link #takeSegment}. */
    static StructType schema(TupleLayout layout) {
        StructType schema = new StructType();
        for (String name : layout.used()) {
            schema = schema.add(name, DataTypes.StringType);
        }
        return schema.add(KeyedChanges.DELETED, DataTypes.BooleanType)
                .add(KeyedChanges.UNCHANGED, DataTypes.createArrayType(DataTypes.StringType))
                .add(KeyedChanges.ORIGIN, DataTypes.createArrayType(DataTypes.StringType))
                .add(SEGMENT, DataTypes.IntegerType);
    }

    void add(ByteBuffer message) {
        Event event = PgOutput.decode(message);
        watchPartitions(event);
        if (event instanceof Relation relation && relation.oid() == layout.oid()) {
            layout.placesIn(relation)
                    .ifPresentOrElse(
                            found -> places = found, () -> obstacle = "its columns or its replica identity changed");
        } else if (event instanceof RowChange change && change.changes(layout.oid())) {
            changes++;
            heldBytes += message.limit() + BYTES_FOR_A_ROW + (long) BYTES_FOR_A_VALUE * places.length;
            apply(change);
        } else if (event instanceof Truncate && event.changes(layout.oid())) {
            changes++;
            truncatedIn = segment;
            held.clear();
            heldBytes = 0;
        }
    }

    long changes() {
        return changes;
    }

    boolean isFull() {
        return heldBytes >= SEGMENT_BYTES;
    }

    /** Whether the changes cannot be applied, so that there is no use in adding more. */
    boolean isBlocked() {
        return obstacle != null;
    }

    /** The values of the rows that are held, which it then forgets. */
    Iterator<@Nullable Object[]> takeSegment() {
        Collection<Latest> taken = held.values();
        int number = segment++;
        for (Latest latest : taken) {
            deletes |= latest.deleted();
            latest.unchanged().stream().mapToObj(layout.used()::get).forEach(unchangedColumns::add);
        }
        held = new HashMap<>();
        heldBytes = 0;
        return taken.stream().map(latest -> toRow(latest, number)).iterator();
    }

    /** Once every segment has been taken. */
    BacklogSummary summary(Lsn end) {
        return new BacklogSummary(end, changes, segment, truncatedIn, deletes, List.copyOf(unchangedColumns), obstacle);
    }

    /**
     * A partition's change is sent as its root's, but the first one comes right after a description of the partition.
     * The log does not tell when a partition is truncated, detached or dropped.
     */
    private void watchPartitions(Event event) {
        if (event instanceof RowChange
                && described != null
                && relations.contains(described.oid()) != event.changes(layout.oid())) {
            obstacle = "rows changed in a partition that was not there at the last load";
        }
        described = event instanceof Relation relation ? relation : null;
    }

    private void apply(RowChange change) {
        Tuple before = change.before() == null ? null : used(change.before());
        Tuple after = change.after() == null ? null : used(change.after());
        if (before != null && after != null) {
            fill(after, before.values(), place -> before.values()[place] != null);
        }
        Tuple first = Objects.requireNonNull(before != null ? before : after);
        List<UTF8String> from = keyOf(first);
        List<UTF8String> to = after == null ? from : keyOf(after);
        if (from.size() < keyPlaces.length || to.size() < keyPlaces.length) {
            obstacle = "a change did not have the key of its row";
            return;
        }
        Latest earlier = held.get(from);
        boolean moves = !to.equals(from);
        if (after == null || moves) {
            held.put(from, new Latest(onlyKey(first), true, new BitSet(), null));
        }
        if (after == null) {
            return;
        }
        List<UTF8String> origin = moves ? from : null;
        if (earlier != null && !earlier.deleted()) {
            fill(after, earlier.values(), place -> !earlier.unchanged().get(place));
            origin = earlier.origin() != null ? earlier.origin() : origin;
        }
        boolean complete = after.unchanged().isEmpty();
        if (!complete && moves && segment > 0) {
            obstacle = "a long run of changes gave new keys to rows that have large values";
        }
        held.put(to, new Latest(after.values(), false, after.unchanged(), complete ? null : origin));
    }

    private static void fill(Tuple tuple, @Nullable UTF8String[] earlier, IntPredicate isKnown) {
        for (int place : tuple.unchanged().stream().filter(isKnown).toArray()) {
            tuple.values()[place] = earlier[place];
            tuple.unchanged().clear(place);
        }
    }

    private Tuple used(Tuple sent) {
        Tuple tuple = new Tuple(new UTF8String[places.length], new BitSet());
        for (int index = 0; index < places.length; index++) {
            if (places[index] != TupleLayout.ABSENT) {
                tuple.values()[index] = sent.values()[places[index]];
                tuple.unchanged().set(index, sent.unchanged().get(places[index]));
            }
        }
        return tuple;
    }

    /** Shorter than the key if a value is missing. */
    private List<UTF8String> keyOf(Tuple tuple) {
        List<UTF8String> key = new ArrayList<>(keyPlaces.length);
        for (int place : keyPlaces) {
            UTF8String value = tuple.values()[place];
            if (value != null) {
                key.add(value);
            }
        }
        return key;
    }

    private @Nullable UTF8String[] onlyKey(Tuple tuple) {
        @Nullable UTF8String[] values = new UTF8String[places.length];
        for (int place : keyPlaces) {
            values[place] = tuple.values()[place];
        }
        return values;
    }

    private @Nullable Object[] toRow(Latest latest, int number) {
        int width = latest.values().length;
        @Nullable Object[] row = Arrays.copyOf(latest.values(), width + 4, Object[].class);
        row[width] = latest.deleted();
        row[width + 1] = new GenericArrayData(latest.unchanged().stream()
                .mapToObj(place -> UTF8String.fromString(layout.used().get(place)))
                .toArray());
        row[width + 2] = latest.origin() == null
                ? null
                : new GenericArrayData(latest.origin().toArray());
        row[width + 3] = number;
        return row;
    }
}

package dev.kiln.table.condition;

import dev.kiln.compat.SparkTypes;
import dev.kiln.table.definition.Bucketing;
import dev.kiln.table.definition.PartitionField;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.ValueStats;
import dev.kiln.table.types.ScalarValues;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides from the log alone, by partition, bucket and column bounds, how a condition bears on a part. */
public final class PartMatcher {
    private static final int MAX_BUCKET_KEYS = 10_000;

    private final TableDefinition definition;
    private final Condition condition;
    private final Optional<Set<Integer>> buckets;

    /** How many of a part's rows pass. {@link #SOME} means that only reading the part can tell. */
    public enum Match {
        NONE,
        SOME,
        ALL
    }

    public PartMatcher(TableDefinition definition, Condition condition) {
        this.definition = definition;
        this.condition = condition;
        this.buckets = Optional.ofNullable(definition.bucketing()).flatMap(this::possibleBuckets);
    }

    public boolean mayMatch(Part part) {
        return match(part) != Match.NONE;
    }

    public Match match(Part part) {
        boolean otherBucket =
                buckets.isPresent() && !buckets.get().contains(part.group().bucket());
        return otherBucket ? Match.NONE : match(condition, part);
    }

    /** The only values, NULL among them, that a column can have in a row that passes; empty if there is no such list. */
    public static Optional<List<@Nullable Object>> possibleValues(Condition condition, TableColumn column) {
        if (condition instanceof Condition.Compare compare) {
            return compare.column().equals(column) && compare.comparison() == Comparison.EQUAL
                    ? Optional.of(Collections.singletonList(compare.value()))
                    : Optional.empty();
        }
        if (condition instanceof Condition.IsNull test
                && test.wanted()
                && test.column().equals(column)) {
            return Optional.of(Collections.singletonList(null));
        }
        if (condition instanceof Condition.All all) {
            return all.terms().stream()
                    .flatMap(term -> possibleValues(term, column).stream())
                    .min(Comparator.comparingInt(List::size));
        }
        if (condition instanceof Condition.Any any) {
            List<@Nullable Object> union = new ArrayList<>();
            for (Condition term : any.terms()) {
                Optional<List<@Nullable Object>> values = possibleValues(term, column);
                if (values.isEmpty()) {
                    return values;
                }
                union.addAll(values.get());
            }
            return Optional.of(union);
        }
        return Optional.empty();
    }

    private Optional<Set<Integer>> possibleBuckets(Bucketing bucketing) {
        List<List<@Nullable Object>> keys = List.of(List.of());
        for (TableColumn column : bucketing.columns()) {
            // Equal floating-point values can hash differently.
            Optional<List<@Nullable Object>> values =
                    StoredTypes.isFloating(column.type()) ? Optional.empty() : possibleValues(condition, column);
            if (values.isEmpty() || (long) keys.size() * values.get().size() > MAX_BUCKET_KEYS) {
                return Optional.empty();
            }
            keys = keys.stream()
                    .flatMap(key -> values.get().stream()
                            .map(value -> Stream.concat(key.stream(), Stream.of(value))
                                    .toList()))
                    .toList();
        }
        return Optional.of(keys.stream()
                .map(key -> Bucketing.bucketOf(bucketing.types(), key::get, bucketing.count()))
                .collect(Collectors.toSet()));
    }

    private Match match(Condition term, Part part) {
        if (term instanceof Condition.All all) {
            return combine(all.terms(), part, Match.ALL, Match.NONE);
        }
        if (term instanceof Condition.Any any) {
            return combine(any.terms(), part, Match.NONE, Match.ALL);
        }
        if (term instanceof Condition.IsNull test) {
            ValueStats stats = stats(test.column(), part);
            if (stats == null || (stats.nulls() > 0 && !stats.isAllNull())) {
                return Match.SOME;
            }
            return stats.isAllNull() == test.wanted() ? Match.ALL : Match.NONE;
        }
        return term instanceof Condition.Compare compare ? match(compare, stats(compare.column(), part)) : Match.SOME;
    }

    private Match combine(List<Condition> terms, Part part, Match neutral, Match decisive) {
        Match combined = neutral;
        for (Condition term : terms) {
            Match next = match(term, part);
            if (next == decisive) {
                return next;
            }
            combined = next == Match.SOME ? next : combined;
        }
        return combined;
    }

    private static Match match(Condition.Compare compare, @Nullable ValueStats stats) {
        if (stats != null && stats.isAllNull()) {
            return Match.NONE;
        }
        if (stats == null || stats.min() == null || stats.max() == null) {
            return Match.SOME;
        }
        int low = ScalarValues.compare(stats.min(), compare.value());
        int high = ScalarValues.compare(stats.max(), compare.value());
        if (holdsThroughout(compare.comparison().negated(), low, high)) {
            return Match.NONE;
        }
        return stats.nulls() == 0 && holdsThroughout(compare.comparison(), low, high) ? Match.ALL : Match.SOME;
    }

    /** {@code low} and {@code high} compare the bounds with the constant. */
    private static boolean holdsThroughout(Comparison comparison, int low, int high) {
        return switch (comparison) {
            case EQUAL -> low == 0 && high == 0;
            case NOT_EQUAL -> low > 0 || high < 0;
            case LESS -> high < 0;
            case LESS_OR_EQUAL -> high <= 0;
            case GREATER -> low > 0;
            case GREATER_OR_EQUAL -> low >= 0;
        };
    }

    /** A partition's label is its whole value, where a long string's bounds are cut short and a linked file has none. */
    private @Nullable ValueStats stats(TableColumn column, Part part) {
        ValueStats measured = part.statsOf(column);
        int level = measured == null || SparkTypes.isString(column.type())
                ? definition.partitioning().indexOf(new PartitionField.ByValue(column))
                : -1;
        if (level < 0) {
            return measured;
        }
        String label = part.group().partition().get(level);
        if (label == null) {
            return measured == null ? new ValueStats(part.rows(), part.rows(), null, null) : measured;
        }
        Object value = ScalarValues.parse(label, column.type());
        return new ValueStats(part.rows(), 0, value, value);
    }
}

package dev.kiln.table.condition;

import dev.kiln.table.definition.TableColumn;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * A test of a row. Negations are pushed down to the comparisons, so a test that SQL would find NULL counts as false.
 * Values are in Spark's internal form, of exactly the column's type.
 */
public sealed interface Condition extends Serializable {
    static Condition always(boolean outcome) {
        return outcome ? new All(List.of()) : new Any(List.of());
    }

    /** Rows with {@code start <= column < end}. */
    static Condition between(TableColumn column, Object start, Object end) {
        return new All(List.of(
                new Compare(column, Comparison.GREATER_OR_EQUAL, start), new Compare(column, Comparison.LESS, end)));
    }

    static Condition equalTo(TableColumn column, @Nullable Object value) {
        return value == null ? new IsNull(column, true) : new Compare(column, Comparison.EQUAL, value);
    }

    static Condition startsWith(TableColumn column, UTF8String prefix) {
        byte[] above = prefix.getBytes().clone();
        for (int last = above.length - 1; last >= 0; last--) {
            if (++above[last] != 0) {
                return between(column, prefix, UTF8String.fromBytes(Arrays.copyOf(above, last + 1)));
            }
        }
        return new Compare(column, Comparison.GREATER_OR_EQUAL, prefix);
    }

    /** Whether this is the whole test, with no {@link Unknown} in it. */
    default boolean isExact() {
        return true;
    }

    /** What this says of some columns alone: every row that passes this passes the result. */
    default Condition restrictedTo(Collection<TableColumn> columns) {
        if (this instanceof All all) {
            return new All(all.terms().stream()
                    .map(term -> term.restrictedTo(columns))
                    .filter(term -> !(term instanceof Unknown))
                    .toList());
        }
        if (this instanceof Any any) {
            List<Condition> terms =
                    any.terms().stream().map(term -> term.restrictedTo(columns)).toList();
            return terms.contains(new Unknown()) ? new Unknown() : new Any(terms);
        }
        boolean kept = (this instanceof IsNull test && columns.contains(test.column()))
                || (this instanceof Compare compare && columns.contains(compare.column()));
        return kept ? this : new Unknown();
    }

    record All(List<Condition> terms) implements Condition {
        public All {
            terms = List.copyOf(terms);
        }

        @Override
        public boolean isExact() {
            return terms.stream().allMatch(Condition::isExact);
        }
    }

    record Any(List<Condition> terms) implements Condition {
        public Any {
            terms = List.copyOf(terms);
        }

        @Override
        public boolean isExact() {
            return terms.stream().allMatch(Condition::isExact);
        }
    }

    /** {@code IS NULL}, or when not {@code wanted}, {@code IS NOT NULL}. */
    record IsNull(TableColumn column, boolean wanted) implements Condition {}

    record Compare(TableColumn column, Comparison comparison, Object value) implements Condition {}

    /**
     * A string has this form, in which {@link #ANYTHING} stands for any characters or none. Only a token index makes use
     * of it, and to all else it is {@link Unknown}.
     */
    record Resembles(TableColumn column, String pattern) implements Condition {
        /** It is what bytes that are not UTF-8 become, too. */
        public static final String ANYTHING = "\uFFFD";

        /** For Spark's {@code lower} of a column, of whose index only the ASCII characters are Spark's. */
        public static Resembles lowered(TableColumn lower, String pattern) {
            return new Resembles(lower, pattern.replaceAll("\\P{ASCII}", ANYTHING));
        }

        @Override
        public boolean isExact() {
            return false;
        }
    }

    /** A test that only Spark can make, which any row may pass. */
    record Unknown() implements Condition {
        @Override
        public boolean isExact() {
            return false;
        }
    }
}

package dev.kiln.table.definition;

import static java.util.stream.Collectors.joining;

import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.KilnException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The places where a definition names its columns: its partitioning, its buckets and some of its properties. */
record ColumnMentions(List<TransformSpec> transforms, Map<String, String> properties) {
    /** A column that one of these names cannot be dropped. */
    private static final List<TableProperty<?>> BINDING = List.of(
            TableProperty.ORDER_BY_KEY,
            TableProperty.PRIMARY_KEY,
            TableProperty.UNIQUE_KEY,
            TableProperty.BUCKET_COL,
            TableProperty.VERSION_COLUMN,
            TableProperty.DELETED_COLUMN,
            TableProperty.TTL,
            TableProperty.RECOMPRESS_AFTER,
            TableProperty.MOVE_AFTER);

    /** These name a column and then an age. */
    static final List<TableProperty<?>> AGES =
            List.of(TableProperty.TTL, TableProperty.RECOMPRESS_AFTER, TableProperty.MOVE_AFTER);

    private static final List<TableProperty<?>> OPTIONAL = List.of(
            TableProperty.LOW_CARD_KEY,
            TableProperty.MINMAX_INDEX_KEY,
            TableProperty.BLOOMFILTER_INDEX_KEY,
            TableProperty.SET_INDEX_KEY,
            TableProperty.TOKEN_INDEX_KEY,
            TableProperty.INFERRED_COLUMNS);

    private static final List<TableProperty<?>> WITH_EXPRESSIONS = Stream.concat(
                    Stream.of(TableProperty.ORDER_BY_KEY, TableProperty.PRIMARY_KEY),
                    Arrays.stream(TableShape.IndexKind.values()).<TableProperty<?>>map(Keys::propertyOf))
            .toList();

    static ColumnMentions of(TableDefinition definition) {
        ColumnMentions all = new ColumnMentions(definition.transformSpecs(), definition.properties());
        return all.withProperties(definition.properties());
    }

    /** Buckets that {@code bucketCol} gives are kept there alone, so that they change with it. */
    ColumnMentions withProperties(Map<String, String> changed) {
        boolean bucketsInProperty = TableProperty.BUCKET_COL.in(changed).isPresent();
        return new ColumnMentions(
                transforms.stream()
                        .filter(transform ->
                                !(bucketsInProperty && transform.name().equals(TransformSpec.BUCKET)))
                        .toList(),
                changed);
    }

    /** Renames all at once, so names may be swapped. The keys are the old names in lower case. */
    ColumnMentions renaming(Map<String, String> newNames) {
        UnaryOperator<List<String>> rename = names -> names.stream()
                .map(name -> newNames.getOrDefault(ColumnHistory.key(name), name))
                .toList();
        return new ColumnMentions(
                transforms.stream()
                        .map(transform -> new TransformSpec(
                                transform.name(), rename.apply(transform.columns()), transform.number()))
                        .toList(),
                rewrite(Stream.concat(BINDING.stream(), OPTIONAL.stream()).toList(), rename));
    }

    /** Takes a column out of the properties that can do without it. */
    ColumnMentions without(String column) {
        return new ColumnMentions(
                transforms,
                rewrite(
                        OPTIONAL,
                        names -> names.stream().filter(sameAs(column).negate()).toList()));
    }

    /**
     * Has each {@link KeyExpression} follow a rename or a drop of columns or fields. An index goes with what it is on.
     *
     * @param refusal gives the error for an expression of the sort key that has lost what it names
     */
    ColumnMentions following(
            List<TableColumn> before, List<TableColumn> after, Function<String, KilnException> refusal) {
        Map<String, String> changed = new TreeMap<>(properties);
        for (TableProperty<?> property : WITH_EXPRESSIONS) {
            List<String> items = new ArrayList<>();
            boolean differs = false;
            for (String name : namesIn(property)) {
                Optional<KeyExpression> was = KeyExpression.find(name, before);
                Optional<String> now =
                        was.flatMap(expression -> expression.among(after)).map(KeyExpression::spelling);
                if (was.isPresent() && now.isEmpty() && BINDING.contains(property)) {
                    throw refusal.apply(name);
                }
                differs |= !now.equals(was.map(KeyExpression::spelling));
                (was.isEmpty() ? Optional.of(quote(name)) : now).ifPresent(items::add);
            }
            if (differs) {
                changed.compute(property.key(), (key, old) -> items.isEmpty() ? null : String.join(",", items));
            }
        }
        return new ColumnMentions(transforms, changed);
    }

    /** The clause or property that cannot do without a column. */
    Optional<String> needing(String column) {
        return Stream.concat(
                        transforms.stream()
                                .filter(transform ->
                                        transform.columns().stream().anyMatch(sameAs(column)))
                                .map(transform -> transform.name().equals(TransformSpec.BUCKET)
                                        ? "CLUSTERED BY"
                                        : "PARTITIONED BY"),
                        BINDING.stream()
                                .filter(property -> namesIn(property).stream().anyMatch(sameAs(column)))
                                .map(TableProperty::key))
                .findFirst();
    }

    TableDefinition resolve(List<TableColumn> columns) {
        return TableDefinition.resolve(columns, transforms, properties);
    }

    /** A property that keeps its names keeps its spelling too. */
    private Map<String, String> rewrite(List<TableProperty<?>> lists, UnaryOperator<List<String>> change) {
        Map<String, String> rewritten = new TreeMap<>(properties);
        for (TableProperty<?> property : lists) {
            List<String> before = namesIn(property);
            List<String> after = change.apply(before);
            if (after.equals(before)) {
                continue;
            }
            if (after.isEmpty()) {
                rewritten.remove(property.key());
            } else {
                String rest = property.in(properties)
                        .map(text -> text.substring(endOfNames(property, text)))
                        .orElse("");
                rewritten.put(
                        property.key(),
                        after.stream().map(ColumnMentions::quote).collect(joining(","))
                                + (rest.isEmpty() ? "" : " " + rest));
            }
        }
        return rewritten;
    }

    private List<String> namesIn(TableProperty<?> property) {
        return property.in(properties)
                .map(text -> ColumnFinder.split(text.substring(0, endOfNames(property, text))))
                .orElse(List.of());
    }

    private static int endOfNames(TableProperty<?> property, String text) {
        return AGES.contains(property) && text.contains("+") ? text.lastIndexOf('+') : text.length();
    }

    private static Predicate<String> sameAs(String column) {
        return name -> ColumnHistory.key(name).equals(ColumnHistory.key(column));
    }

    static String quote(String name) {
        return name.matches("\\w+") ? name : "`" + name.replace("`", "``") + "`";
    }
}

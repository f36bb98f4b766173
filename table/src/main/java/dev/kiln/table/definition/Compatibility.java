package dev.kiln.table.definition;

import dev.kiln.error.ErrorCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides what carries over from one definition of a table to another. Columns are told apart by physical name. */
public final class Compatibility {
    private static final String GROUPS = "the partitions or buckets";

    /** The differences in layout that a rebuild can make. */
    static final Set<String> ARRANGEMENT = Set.of(TableProperty.ORDER_BY_KEY.key(), GROUPS);

    private Compatibility() {}

    /**
     * Whether rows that were written for one definition can join a table that has the other by now. Their dictionaries
     * may still differ.
     */
    public static boolean accepts(TableDefinition current, TableDefinition written) {
        return acceptsParts(current, written) && storeAlike(current, written);
    }

    /** As {@link #accepts}, for finished parts, which are read as any others are once a column has been widened or given other fields. */
    public static boolean acceptsParts(TableDefinition current, TableDefinition written) {
        if (!sameLineage(current, written)) {
            return current.hasLayoutOf(written);
        }
        Counterparts inCurrent = Counterparts.in(current);
        Counterparts inWritten = Counterparts.in(written);
        return differenceInLayout(written, current).isEmpty()
                // The engine cannot read a part that has none of the table's columns.
                && !kept(written, current).isEmpty()
                && written.columns().stream()
                        .allMatch(column -> inCurrent
                                .of(column)
                                .map(now -> now.isStoredAs(column)
                                        ? TextLengths.fit(column, now)
                                        : StoredChange.isReadable(column, now, current.format())
                                                && TextLengths.fitOrHasNone(column, now))
                                .orElseGet(() -> current.history().hasRetired(column)))
                // A restore brings a retired column back with its values, which rewritten rows would have lost.
                && current.columns().stream()
                        .filter(column -> !inWritten.has(column))
                        .allMatch(column ->
                                (column.nullable() || column.initialValue().isPresent())
                                        && !written.history().hasRetired(column));
    }

    /** Whether a plan that copies whole rows of one definition does so for the other: no column differs but in its comment or default. */
    public static boolean acceptsPlansFor(TableDefinition current, TableDefinition analysed) {
        return accepts(current, analysed) && uncommented(current).equals(uncommented(analysed));
    }

    /** The columns of one definition that another has too. */
    public static List<TableColumn> kept(TableDefinition from, TableDefinition to) {
        return counterparts(to.columns(), from);
    }

    /** Whether the columns that both have are of one type in both, with the same fields. */
    public static boolean storeAlike(TableDefinition one, TableDefinition other) {
        Counterparts inOther = Counterparts.in(other);
        return one.columns().stream()
                .allMatch(column -> inOther.of(column).map(column::isStoredAs).orElse(true));
    }

    /** Whether the columns that both have are stored with a dictionary in both or in neither. */
    public static boolean encodeAlike(TableDefinition one, TableDefinition other) {
        return Set.copyOf(counterparts(one.lowCardinality(), other))
                .equals(other.lowCardinality().stream()
                        .filter(Counterparts.in(one)::has)
                        .collect(Collectors.toSet()));
    }

    /** Those of a definition's columns that have the physical names of these, in its order. */
    public static List<TableColumn> counterparts(List<TableColumn> columns, TableDefinition definition) {
        Set<String> names = Set.copyOf(TableDefinition.physicalNames(columns));
        return definition.columns().stream()
                .filter(column -> names.contains(column.physicalName()))
                .toList();
    }

    /**
     * The current definition as a plan that was analysed with another must see it. Each of the plan's names means the
     * column that it meant then, or none.
     */
    public static TableDefinition seenFrom(TableDefinition analysed, TableDefinition current) {
        if (analysed.columns().equals(current.columns())) {
            return current;
        }
        Set<String> taken = new HashSet<>();
        Stream.concat(analysed.columns().stream(), current.columns().stream())
                .forEach(column -> taken.add(ColumnHistory.key(column.name())));
        Counterparts inAnalysed = Counterparts.in(analysed);
        List<TableColumn> columns = new ArrayList<>();
        Map<String, String> newNames = new HashMap<>();
        for (TableColumn column : current.columns()) {
            TableColumn seen = inAnalysed
                    .of(column)
                    .filter(then -> sameLineage(analysed, current)
                            ? then.isStoredAs(column) && TextLengths.readAlike(then, column)
                            : then.equals(column))
                    .orElseGet(
                            () -> analysed.findColumn(column.name()).isEmpty() ? column : outOfTheWay(column, taken));
            columns.add(seen);
            newNames.put(ColumnHistory.key(column.name()), seen.name());
        }
        TableDefinition renamed = ColumnMentions.of(current)
                .following(
                        current.columns(),
                        columns,
                        expression -> ErrorCode.DEFINITION_CHANGED.error("The table's sort key " + expression
                                + " has changed since this query was analysed. Run it again from its text."))
                .renaming(newNames)
                .resolve(columns);
        return renamed.withHistory(current.history())
                .withAutoLowCardinality(counterparts(current.autoLowCardinality(), renamed));
    }

    /** Names the first difference in how rows are divided, sorted or replaced. */
    static Optional<String> differenceInLayout(TableDefinition one, TableDefinition other) {
        return firstDifference(layout(one), layout(other));
    }

    /** Names the first difference in how one row is chosen among the versions of a key. */
    static Optional<String> differenceInRowsThatCount(TableDefinition one, TableDefinition other) {
        return firstDifference(replacingRule(one), replacingRule(other));
    }

    private static Optional<String> firstDifference(Map<String, List<?>> aspects, Map<String, List<?>> others) {
        return aspects.entrySet().stream()
                .filter(aspect -> !aspect.getValue().equals(others.get(aspect.getKey())))
                .map(Map.Entry::getKey)
                .findFirst();
    }

    private static List<TableColumn> uncommented(TableDefinition definition) {
        return definition.columns().stream()
                .map(column -> column.with(ColumnDefaults.with(column.field().withComment(""), null)))
                .toList();
    }

    private static Map<String, List<?>> replacingRule(TableDefinition definition) {
        Optional<Replacing> replacing = definition.replacing();
        Function<Function<Replacing, @Nullable TableColumn>, List<?>> role = column -> TableDefinition.physicalNames(
                definition.keys().rule().map(column).stream().toList());
        List<TableColumn> key = replacing.isPresent() ? definition.keys().orderBy() : List.of();
        Map<String, List<?>> rule = new LinkedHashMap<>();
        rule.put(TableProperty.MERGE_MODE.key(), List.of(replacing.isPresent()));
        rule.put(
                TableProperty.UNIQUE_KEY.key(),
                replacing.isPresent()
                        ? List.of()
                        : TableDefinition.physicalNames(definition.keys().rowKey()).stream()
                                .sorted()
                                .toList());
        rule.put(TableProperty.VERSION_COLUMN.key(), role.apply(Replacing::version));
        rule.put(TableProperty.DELETED_COLUMN.key(), role.apply(Replacing::deleted));
        rule.put(
                TableProperty.ORDER_BY_KEY.key(),
                TableDefinition.physicalNames(key).stream().sorted().toList());
        return rule;
    }

    private static Map<String, List<?>> layout(TableDefinition definition) {
        Keys keys = definition.keys();
        Map<String, List<?>> layout = replacingRule(definition);
        layout.put(TableProperty.ORDER_BY_KEY.key(), TableDefinition.physicalNames(keys.orderBy()));
        layout.put(
                TableProperty.PRIMARY_KEY.key(),
                TableDefinition.physicalNames(keys.primaryKey().isEmpty() ? keys.orderBy() : keys.primaryKey()));
        layout.put(
                GROUPS,
                definition.transformSpecs().stream()
                        .map(transform -> new TransformSpec(
                                transform.name(),
                                transform.columns().stream()
                                        .map(name -> definition
                                                .findColumn(name)
                                                .orElseThrow()
                                                .physicalName())
                                        .toList(),
                                transform.number()))
                        .toList());
        return layout;
    }

    private static boolean sameLineage(TableDefinition one, TableDefinition other) {
        return one.history().lineage().equals(other.history().lineage());
    }

    private static TableColumn outOfTheWay(TableColumn column, Set<String> taken) {
        String name = column.name();
        while (!taken.add(ColumnHistory.key(name))) {
            name += "_new";
        }
        return column.named(name);
    }

    /** A definition's columns by physical name. */
    private record Counterparts(Map<String, TableColumn> columns) {
        static Counterparts in(TableDefinition definition) {
            return new Counterparts(definition.columns().stream()
                    .collect(Collectors.toMap(TableColumn::physicalName, Function.identity())));
        }

        Optional<TableColumn> of(TableColumn column) {
            return Optional.ofNullable(columns.get(column.physicalName()));
        }

        boolean has(TableColumn column) {
            return columns.containsKey(column.physicalName());
        }
    }
}

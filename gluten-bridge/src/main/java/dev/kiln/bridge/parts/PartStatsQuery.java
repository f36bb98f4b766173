package dev.kiln.bridge.parts;

import static java.util.Objects.requireNonNull;

import dev.kiln.compat.SparkTypes;
import dev.kiln.engine.part.BuiltPart;
import dev.kiln.engine.part.MountedParts;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.table.definition.AgeRules;
import dev.kiln.table.definition.PartitionField;
import dev.kiln.table.definition.StructFields;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.ValueStats;
import dev.kiln.table.types.ScalarValues;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Has the engine measure the columns of the parts that it has just built. */
final class PartStatsQuery {
    /** Statistics are in every log entry, so a wide table has them for its keys and only this many other columns. */
    private static final int LEADING_COLUMNS = 100;

    static final int MAX_STRING_BYTES = 64;
    private static final int RESULTS_PER_COLUMN = 5;
    private static final Expr PART = Expr.column("_part");

    /** A part of this size gets a query to itself, because the engine aggregates twice as fast without groups. */
    private static final int LARGE_PART_ROWS = 100_000;

    private final List<TableColumn> columns;

    /** Bounding strings is a sixth of a load's work, and in a large part those not sorted by span nearly all values. */
    private final Set<TableColumn> unboundedInLargeParts;

    PartStatsQuery(TableDefinition definition) {
        List<TableColumn> keys = Stream.of(
                        definition.partitioning().stream().map(PartitionField::column),
                        AgeRules.of(definition).columns(),
                        definition.keys().orderBy().stream(),
                        definition.keys().indexes().getOrDefault(TableShape.IndexKind.MINMAX, List.of()).stream())
                .flatMap(some -> some)
                .toList();
        columns = Stream.of(
                        definition.columns().stream().limit(LEADING_COLUMNS),
                        keys.stream(),
                        StructFields.of(definition).values().stream())
                .flatMap(some -> some)
                .filter(column -> StoredTypes.isScalar(column.type()))
                .distinct()
                .toList();
        unboundedInLargeParts = columns.stream()
                .filter(column -> SparkTypes.isString(column.type()) && !keys.contains(column))
                .collect(Collectors.toSet());
    }

    /** Returns statistics by part name and physical column name. */
    Map<String, Map<String, ValueStats>> run(Relation source, List<BuiltPart> parts, int threads) {
        Map<String, Map<String, ValueStats>> byPart = new HashMap<>();
        List<Expr> small = new ArrayList<>();
        for (BuiltPart part : parts) {
            Expr name = Literals.string(part.name());
            if (part.rows() < LARGE_PART_ROWS) {
                small.add(name);
            } else {
                byPart.put(
                        part.name(),
                        ofOne(Query.from(source).where(MountedParts.partIsAmong(List.of(name))), part.rows(), threads));
            }
        }
        if (!small.isEmpty()) {
            measure(
                    Query.from(source).where(MountedParts.partIsAmong(small)).groupBy(List.of(PART)),
                    PART,
                    Set.of(),
                    threads,
                    byPart);
        }
        return byPart;
    }

    /** The statistics of one stored part, by physical column name. */
    Map<String, ValueStats> run(Query rows, Part part, int threads) {
        return ofOne(rows, part.rows(), threads);
    }

    private Map<String, ValueStats> ofOne(Query rows, long count, int threads) {
        Set<TableColumn> skipped = count < LARGE_PART_ROWS ? Set.of() : unboundedInLargeParts;
        Map<String, Map<String, ValueStats>> only = new HashMap<>();
        measure(rows, Literals.string(""), skipped, threads, only);
        Map<String, ValueStats> stats = requireNonNull(only.get(""));
        DistinctCounts.fromFirstRows(rows, count, List.copyOf(skipped))
                .forEach((column, distinct) ->
                        stats.computeIfPresent(column.physicalName(), (name, known) -> known.withDistinct(distinct)));
        return stats;
    }

    private void measure(
            Query rows,
            Expr partName,
            Set<TableColumn> skipped,
            int threads,
            Map<String, Map<String, ValueStats>> byPart) {
        List<Expr> select = new ArrayList<>(List.of(partName, Expr.call("count")));
        List<DataType> types = new ArrayList<>(List.of(DataTypes.StringType, DataTypes.LongType));
        for (TableColumn column : columns) {
            select.add(Expr.call("count", column.reference()));
            select.addAll(
                    column.type() instanceof BinaryType || skipped.contains(column)
                            ? List.of(Literals.string(""), Literals.string(""), Literals.TRUE)
                            : List.of(bound("min", column), bound("max", column), unbounded(column)));
            select.add(skipped.contains(column) ? DistinctCounts.UNKNOWN : DistinctCounts.of(column));
            types.addAll(List.of(
                    DataTypes.LongType, column.type(), column.type(), DataTypes.BooleanType, DataTypes.LongType));
        }
        EngineRows.forEach(rows.select(select), types, threads, row -> {
            Map<String, ValueStats> stats = new HashMap<>();
            for (int index = 0; index < columns.size(); index++) {
                int first = 2 + index * RESULTS_PER_COLUMN;
                stats.put(
                        columns.get(index).physicalName(),
                        read(row, first, columns.get(index)).withDistinct(row.getLong(first + 4)));
            }
            byPart.put(row.getString(0), stats);
        });
    }

    private static Expr bound(String function, TableColumn column) {
        Expr bound = Expr.call(function, column.reference());
        return SparkTypes.isString(column.type())
                ? Expr.call("substring", bound, Literals.number(1), Literals.number(MAX_STRING_BYTES + 1))
                : bound;
    }

    private static Expr unbounded(TableColumn column) {
        if (!StoredTypes.isFloating(column.type())) {
            return Literals.FALSE;
        }
        return Expr.call("countIf", Expr.call("not", Expr.call("isFinite", column.reference())))
                .infix(">", Literals.number(0));
    }

    private static ValueStats read(InternalRow row, int first, TableColumn column) {
        long rows = row.getLong(1);
        long nulls = rows - row.getLong(first);
        if (nulls == rows || row.getBoolean(first + 3)) {
            return new ValueStats(rows, nulls, null, null);
        }
        Object min = requireNonNull(EngineRows.value(row, first + 1, column.type()));
        Object max = requireNonNull(EngineRows.value(row, first + 2, column.type()));
        if (min instanceof UTF8String low && max instanceof UTF8String high) {
            UTF8String above = textAtOrAbove(high);
            return new ValueStats(rows, nulls, above == null ? null : textPrefix(low), above);
        }
        return new ValueStats(rows, nulls, min, max);
    }

    /** The longest prefix that is short enough and is valid UTF-8. */
    private static UTF8String textPrefix(UTF8String value) {
        for (int length = Math.min(value.numBytes(), MAX_STRING_BYTES); ; length--) {
            UTF8String prefix = UTF8String.fromBytes(Arrays.copyOf(value.getBytes(), length));
            if (ScalarValues.isText(prefix)) {
                return prefix;
            }
        }
    }

    private static @Nullable UTF8String textAtOrAbove(UTF8String value) {
        UTF8String prefix = textPrefix(value);
        if (prefix.equals(value)) {
            return value;
        }
        int[] characters = prefix.toString().codePoints().toArray();
        int last = characters.length - 1;
        if (last < 0 || characters[last] == Character.MAX_CODE_POINT) {
            return null;
        }
        characters[last] =
                characters[last] + 1 == Character.MIN_SURROGATE ? Character.MAX_SURROGATE + 1 : characters[last] + 1;
        return UTF8String.fromString(new String(characters, 0, characters.length));
    }
}

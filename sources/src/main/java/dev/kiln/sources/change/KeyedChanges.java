package dev.kiln.sources.change;

import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.array_compact;
import static org.apache.spark.sql.functions.array_contains;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.first;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.max_by;
import static org.apache.spark.sql.functions.not;
import static org.apache.spark.sql.functions.size;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.when;

import dev.kiln.compat.Frames;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.sources.convert.ColumnMatcher;
import dev.kiln.sources.convert.Conversions;
import dev.kiln.sources.convert.Trace;
import dev.kiln.sources.cursor.Spools;
import dev.kiln.table.definition.TableColumn;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.CharType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.VarcharType;

/**
 * What each key of a source has come to. The rows have the source's columns, {@link #DELETED}, {@link #UNCHANGED},
 * those of {@link Trace} and perhaps {@link #ORIGIN}.
 */
public final class KeyedChanges {
    /** Whether the key is gone. Its other values then mean nothing. */
    public static final String DELETED = "_kiln_deleted";

    /** The names of the columns that have the value of the key's earlier row, which the change does not repeat. */
    public static final String UNCHANGED = "_kiln_unchanged";

    /** The key of that earlier row, in fields named {@code _0} and so on, or NULL unless the change gave it another. */
    public static final String ORIGIN = "_kiln_origin";

    private static final String NO_EARLIER_ROW = "A message cannot be loaded: it leaves out a large value, and the"
            + " row that has that is neither in an earlier message nor in the table. Have the connector take a"
            + " snapshot. A table passes over such messages if it has onError = 'quarantine'.";
    private static final String VALUE = "value";
    private static final String LOST = "lost";
    private static final String LAST = "_kiln_last";
    private static final String KNOWN = "_kiln_known_";
    private static final String KEY = "_kiln_key_";
    private static final String FOUND = "_kiln_found";
    private static final long MAX_BROADCAST_KEYS = 500_000;

    private final Dataset<Row> rows;
    private final Destination table;
    private final Conversions conversions;

    /** @param rows at most one for each key, apart from those that have a {@link Trace#ERROR} */
    public KeyedChanges(Dataset<Row> rows, Destination table, Conversions conversions) {
        this.rows = rows;
        this.table = table;
        this.conversions = conversions;
    }

    /**
     * The last of each group's changes, in which an unchanged column has the last value that one of them gave it. No
     * value outlasts a delete, so a change that needs one from before gets a {@link Trace#ERROR}, if there is that column.
     *
     * @param sparse the columns that any change lists as unchanged
     */
    public static Dataset<Row> latest(Dataset<Row> changes, List<Column> group, Column order, List<String> sparse) {
        List<String> names = List.of(changes.columns());
        List<Column> aggregates = new ArrayList<>();
        List<Column> stillUnchanged = new ArrayList<>(List.of(lit(null).cast(DataTypes.StringType)));
        Column loses =
                names.contains(Trace.ERROR) ? col(DELETED).or(col(Trace.ERROR).isNotNull()) : col(DELETED);
        List<Column> errors = new ArrayList<>(List.of(col(LAST).getField(Trace.ERROR)));
        for (String name : sparse) {
            String known = KNOWN + sparse.indexOf(name);
            Column settles = loses.or(not(array_contains(col(UNCHANGED), name)));
            aggregates.add(max_by(struct(named(name).as(VALUE), loses.as(LOST)), when(settles, order))
                    .as(known));
            errors.add(when(col(known).getField(LOST).and(not(col(LAST).getField(DELETED))), NO_EARLIER_ROW));
            stillUnchanged.add(when(col(known).isNull().and(not(col(LAST).getField(DELETED))), name));
        }
        if (names.contains(ORIGIN)) {
            aggregates.add(first(col(ORIGIN), true).as(ORIGIN));
        }
        Function<String, Column> result = name -> switch (name) {
            case UNCHANGED -> array_compact(array(columns(stillUnchanged.stream())));
            case ORIGIN -> col(ORIGIN);
            case Trace.ERROR -> coalesce(columns(errors.stream()));
            default -> {
                Column last = col(LAST).getField(name);
                Column known = col(KNOWN + sparse.indexOf(name));
                yield sparse.contains(name) ? when(known.isNull(), last).otherwise(known.getField(VALUE)) : last;
            }
        };
        Column whole = struct(columns(names.stream().map(KeyedChanges::named)));
        return changes.groupBy(columns(group.stream()))
                .agg(max_by(whole, order).as(LAST), columns(aggregates.stream()))
                .select(columns(names.stream().map(name -> result.apply(name).as(name))));
    }

    public static Column named(String column) {
        return col("`" + column.replace("`", "``") + "`");
    }

    /**
     * Takes the unchanged values from the table's rows, which it reads now. A change whose earlier row is not there
     * stays incomplete. A column that the table is only gaining stays NULL, as it is in that row.
     */
    public KeyedChanges completed(List<String> sparse, Spools spools) {
        Map<String, TableColumn> wanted = new LinkedHashMap<>();
        sparse.forEach(name -> table.definition().findColumn(name).ifPresent(column -> wanted.put(name, column)));
        Dataset<Row> typed = rows;
        for (Map.Entry<String, TableColumn> column : wanted.entrySet()) {
            Column fault = faultIn(typed, column.getKey(), column.getValue());
            typed = converted(
                    typed.withColumn(Trace.ERROR, coalesce(col(Trace.ERROR), when(fault.notEqual(""), fault))),
                    column.getKey(),
                    column.getValue());
        }
        Dataset<Row> pending = withStoredKeys(
                typed.filter(isIncomplete()), List.of(rows.columns()).contains(ORIGIN));
        String[] keys = numbered(KEY, table.key().size());
        Dataset<Row> sought = pending.select(columns(Stream.of(keys).map(functions::col)));
        long count = sparse.isEmpty() ? 0 : sought.count();
        if (count == 0) {
            return this;
        }
        Dataset<Row> earlier = spools.keep(storedRows(List.copyOf(wanted.values()))
                .join(count <= MAX_BROADCAST_KEYS ? functions.broadcast(sought) : sought, keys, "left_semi"));
        Dataset<Row> joined = pending.join(earlier.withColumn(FOUND, lit(true)), keys, "left_outer");
        int place = 0;
        for (String name : wanted.keySet()) {
            joined = joined.withColumn(
                    name,
                    when(array_contains(col(UNCHANGED), name), col(KNOWN + place++))
                            .otherwise(named(name)));
        }
        Dataset<Row> filled = joined.withColumn(
                        UNCHANGED,
                        when(col(FOUND).isNull(), col(UNCHANGED)).otherwise(functions.slice(col(UNCHANGED), 1, 0)))
                .drop(keys)
                .drop(numbered(KNOWN, wanted.size()))
                .drop(FOUND);
        return new KeyedChanges(typed.filter(not(isIncomplete())).union(filled), table, conversions);
    }

    public boolean hasIncomplete() {
        return !rows.filter(isIncomplete()).isEmpty();
    }

    /** Makes bad rows of those that are incomplete. */
    public KeyedChanges rejectingIncomplete() {
        return new KeyedChanges(
                rows.withColumn(Trace.ERROR, coalesce(col(Trace.ERROR), when(isIncomplete(), NO_EARLIER_ROW))),
                table,
                conversions);
    }

    /** The rows to write, with those that are bad. */
    public Dataset<Row> upserts() {
        return rows.filter(not(col(DELETED)).or(col(Trace.ERROR).isNotNull())).drop(DELETED, UNCHANGED, ORIGIN);
    }

    /**
     * Without those that do not fit the table, and so were never in it.
     *
     * @param quarantines whether a row may yet be set aside, and must not leave its earlier self behind
     */
    public Dataset<Row> deletedKeys(boolean quarantines) {
        List<TableColumn> key = table.key();
        Dataset<Row> gone = withStoredKeys(quarantines ? rows : rows.filter(col(DELETED)), false);
        for (String name : numbered(KEY, key.size())) {
            gone = gone.filter(col(name).isNotNull());
        }
        return gone.select(columns(
                key.stream().map(column -> col(KEY + key.indexOf(column)).as(column.name()))));
    }

    private static Column isIncomplete() {
        return col(Trace.ERROR).isNull().and(size(col(UNCHANGED)).gt(0));
    }

    /** Adds each change's key as the table would have it, or else that of its {@link #ORIGIN}. */
    private Dataset<Row> withStoredKeys(Dataset<Row> changes, boolean ofOrigins) {
        Dataset<Row> keyed = changes;
        for (int index = 0; index < table.key().size(); index++) {
            TableColumn column = table.key().get(index);
            Column own = col(column.quotedName());
            Column value = ofOrigins
                    ? when(col(ORIGIN).isNull(), own).otherwise(col(ORIGIN).getField("_" + index))
                    : own;
            keyed = converted(keyed.withColumn(KEY + index, value), KEY + index, column)
                    .withColumn(KEY + index, asStored(col(KEY + index), column));
        }
        return keyed;
    }

    private Dataset<Row> storedRows(List<TableColumn> wanted) {
        List<TableColumn> key = table.key();
        return table.rows()
                .get()
                .select(columns(Stream.concat(
                        key.stream().map(column -> col(column.quotedName()).as(KEY + key.indexOf(column))),
                        wanted.stream().map(column -> col(column.quotedName()).as(KNOWN + wanted.indexOf(column))))));
    }

    /** A value that does not fit becomes NULL. */
    private Dataset<Row> converted(Dataset<Row> changes, String name, TableColumn column) {
        Column value = Frames.column(ColumnMatcher.convert(attribute(changes, name), column, conversions));
        return changes.withColumn(name, when(faultIn(changes, name, column).equalTo(""), value));
    }

    private Column faultIn(Dataset<Row> changes, String name, TableColumn column) {
        return Frames.column(ColumnMatcher.faultIn(attribute(changes, name), column, conversions));
    }

    private static Attribute attribute(Dataset<Row> changes, String name) {
        return Trees.output(Frames.planOf(changes)).stream()
                .filter(attribute -> attribute.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** A write pads text for a column of {@code char}, and cuts off the spaces that are too many for a {@code varchar}. */
    private static Column asStored(Column value, TableColumn column) {
        DataType declared = ScalaInterop.optional(
                        CharVarcharUtils.getRawType(column.field().metadata()))
                .orElse(column.field().dataType());
        if (declared instanceof VarcharType limited) {
            return functions.substring(value, 1, limited.length());
        }
        return declared instanceof CharType fixed ? functions.rpad(value, fixed.length(), " ") : value;
    }

    private static String[] numbered(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(index -> prefix + index).toArray(String[]::new);
    }

    private static Column[] columns(Stream<Column> columns) {
        return columns.toArray(Column[]::new);
    }
}

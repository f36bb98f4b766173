package dev.kiln.sources.kafka;

import static org.apache.spark.sql.functions.col;

import dev.kiln.sources.change.Destination;
import dev.kiln.sources.change.KeyedChanges;
import dev.kiln.sources.change.SourceDeletes;
import dev.kiln.sources.convert.Conversions;
import dev.kiln.sources.convert.Trace;
import dev.kiln.sources.cursor.Spools;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** What the keys of some of Debezium's events have come to. */
public final class DebeziumChanges implements AutoCloseable {

    private final Destination table;
    private final Conversions conversions;
    private final boolean quarantines;
    private final Spools spools = new Spools();

    public record Result(Dataset<Row> rows, SourceDeletes deletes) {}

    public DebeziumChanges(Destination table, Conversions conversions, boolean quarantines) {
        this.table = table;
        this.conversions = conversions;
        this.quarantines = quarantines;
    }

    /** What to decode of the messages that {@link Messages#unwrapped} gives. A delete has only its key. */
    public static StructType schema(StructType columns) {
        StructType schema = columns.asNullable();
        for (StructField mark : DebeziumEvents.MARKS.fields()) {
            schema = schema.add(mark);
        }
        return schema;
    }

    /** Every row that the events state, for a preview. */
    public static Dataset<Row> everyRow(Dataset<Row> events) {
        return events.filter(functions.not(col(KeyedChanges.DELETED).eqNullSafe(true)))
                .drop(DebeziumEvents.MARKS.fieldNames());
    }

    /**
     * Reads the messages now.
     *
     * @param decoded in that schema, with {@link Trace#ORDER}
     * @param continues whether the table's rows stay
     */
    public Result fold(Dataset<Row> decoded, boolean continues) {
        Dataset<Row> events = spools.keep(decoded);
        Column offset = col(Trace.ORDER).getField("offset");
        Row summary = events.agg(
                        functions.array_distinct(functions.flatten(functions.collect_set(KeyedChanges.UNCHANGED))),
                        functions.max(functions.when(col(DebeziumEvents.TRUNCATES), offset)),
                        functions.count(functions.when(col(KeyedChanges.DELETED), 1)))
                .first();
        List<String> sparse = summary.<String>getList(0).stream()
                .filter(List.of(events.columns())::contains)
                .toList();
        boolean truncates = !summary.isNullAt(1);
        Dataset<Row> good =
                events.filter(col(Trace.ERROR).isNull().and(offset.gt(truncates ? summary.getLong(1) : -1)));
        KeyedChanges changes = new KeyedChanges(
                spools.keep(latest(good, sparse))
                        .union(events.filter(col(Trace.ERROR).isNotNull()))
                        .drop(Trace.ORDER, DebeziumEvents.TRUNCATES),
                table,
                conversions);
        KeyedChanges complete =
                (continues && !truncates ? changes.completed(sparse, spools) : changes).rejectingIncomplete();
        SourceDeletes deletes = truncates
                ? SourceDeletes.TRUNCATION
                : summary.getLong(2) > 0 || quarantines
                        ? SourceDeletes.of(complete.deletedKeys(quarantines))
                        : SourceDeletes.NONE;
        return new Result(complete.upserts(), deletes);
    }

    @Override
    public void close() {
        spools.close();
    }

    /** In the order of {@link LatestMessages}: by offset within a partition, and then by time. */
    private Dataset<Row> latest(Dataset<Row> events, List<String> sparse) {
        List<Column> key =
                table.key().stream().map(column -> col(column.quotedName())).toList();
        Column order = col(Trace.ORDER);
        Dataset<Row> ofPartitions = KeyedChanges.latest(
                events,
                Stream.concat(key.stream(), Stream.of(order.getField("partition")))
                        .toList(),
                order.getField("offset"),
                sparse);
        return KeyedChanges.latest(
                ofPartitions,
                key,
                functions.struct(order.getField("timestamp"), order.getField("offset"), order.getField("partition")),
                sparse);
    }
}

package dev.kiln.sources.kafka;

import static org.apache.spark.sql.functions.lead;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.monotonically_increasing_id;
import static org.apache.spark.sql.functions.row_number;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.to_json;

import dev.kiln.compat.Frames;
import dev.kiln.error.ErrorCode;
import dev.kiln.sources.convert.ColumnMatcher;
import dev.kiln.sources.convert.Conversion;
import dev.kiln.sources.convert.RowCheck;
import dev.kiln.sources.convert.Trace;
import dev.kiln.table.definition.Replacing;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.expressions.WindowSpec;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Leaves a load into a keyed table one row for each key and version, since a write does not keep the order of its
 * rows. Within a partition of the topic the highest offset wins. Between partitions, which have no order, the later
 * timestamp does.
 */
public final class LatestMessages {
    /** The type of {@link Trace#ORDER}. */
    static final StructType ORDER = StructType.fromDDL("partition int, offset bigint, timestamp bigint");

    private static final String ROW = "_kiln_row";
    private static final String WINS = "_kiln_wins";
    private static final Map<String, String> EXACT_TIMES = Map.of(
            "timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX", "timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS");

    private LatestMessages() {}

    /** Takes rows that have the table's columns, and {@link Trace#ORDER} if each comes from one message. */
    public static Dataset<Row> of(Dataset<Row> rows, TableDefinition table) {
        if (table.keys().rule().isEmpty()) {
            return rows;
        }
        Optional<TableColumn> version = table.keys().rule().map(Replacing::version);
        Column[] sameKey = columns(Stream.concat(table.keys().rowKey().stream(), version.stream()));
        if (List.of(rows.columns()).contains(Trace.ORDER)) {
            return latest(rows, Window.partitionBy(sameKey));
        }
        return version.isPresent() ? rows : unambiguous(rows, sameKey, columns(table.columns().stream()));
    }

    static Dataset<Row> latest(Dataset<Row> rows, WindowSpec sameKey) {
        Column order = functions.col(Trace.ORDER);
        Column partition = order.getField("partition");
        Column offset = order.getField("offset");
        // A sourceQuery may make several rows of one message.
        WindowSpec asWritten = sameKey.orderBy(partition, offset, functions.col(ROW));
        WindowSpec newestFirst = sameKey.orderBy(order.getField("timestamp").desc(), offset.desc(), partition.desc());
        Column isSuperseded =
                partition.equalTo(lead(partition, 1).over(asWritten)).eqNullSafe(true);
        return rows.withColumn(ROW, monotonically_increasing_id())
                .withColumn(WINS, functions.not(isSuperseded))
                .filter(WINS)
                .withColumn(WINS, row_number().over(newestFirst).equalTo(1))
                .filter(WINS)
                .drop(Trace.ORDER, ROW, WINS);
    }

    private static Dataset<Row> unambiguous(Dataset<Row> rows, Column[] key, Column[] all) {
        WindowSpec sameKey = Window.partitionBy(key);
        Column content = to_json(struct(all), EXACT_TIMES);
        Column contested = functions.when(
                min(content).over(sameKey).notEqual(max(content).over(sameKey)), to_json(struct(key), EXACT_TIMES));
        return refusing(rows, contested, found -> {
            throw ErrorCode.INVALID_SOURCE.error(
                    "Its sourceQuery gives different rows for the key " + ColumnMatcher.quote(found)
                            + ", and does not keep the order of the messages, so nothing says which is the latest. Have it"
                            + " give one row for each key, as max_by(value, _offset) does, or only filter, compute and join.");
        });
    }

    /** The same rows, of which any whose {@code fault} is not NULL gives it to the refusal when it is read. */
    static Dataset<Row> refusing(Dataset<Row> rows, Column fault, Conversion refusal) {
        Dataset<Row> marked = rows.withColumn(ROW, fault);
        Column check =
                Frames.column(new RowCheck(Frames.expressionOf(marked.col(ROW)), DataTypes.BooleanType, refusal));
        return marked.filter(check.isNull()).drop(ROW);
    }

    static Column[] columns(Stream<TableColumn> columns) {
        return columns.map(column -> functions.col(column.quotedName())).toArray(Column[]::new);
    }
}

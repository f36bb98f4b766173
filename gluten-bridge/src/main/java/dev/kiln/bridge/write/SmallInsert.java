package dev.kiln.bridge.write;

import dev.kiln.bridge.parts.WriteLimits;
import dev.kiln.engine.wire.BlockWriter;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.Limit;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.runtime.TaskEngine;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Request;
import dev.kiln.table.types.RowChecksum;
import dev.kiln.table.types.RowEncoder;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InterpretedUnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;

/**
 * One client's rows for a {@link SharedCommit}, held by the driver. They have passed the checks of a write, so that a
 * bad one fails before it meets the rows of others.
 *
 * @param table as it was when the rows were made
 * @param bytes about how much memory it holds
 */
public record SmallInsert(PinnedTable table, List<UnsafeRow> rows, Optional<Request> request, long bytes) {
    public static final int MAX_ROWS = 10_000;
    public static final int MAX_BYTES = 4 << 20;

    private static final int BYTES_PER_INSERT = 2048;
    private static final int BYTES_PER_ROW = 64;

    /** As a {@link TableWrite} spells it, so that an insert is known again whichever way it is repeated. */
    private static final String KIND = new WriteMode.Append().operation() + Map.of();

    /**
     * Takes rows with the table's columns and types, under the limits of the active session. Empty if they are too many
     * or too large.
     */
    public static Optional<SmallInsert> of(PinnedTable table, Iterator<InternalRow> given, Optional<String> requestId) {
        table.requireWritable();
        Checks checks = new Checks(table.definition());
        RowChecksum checksums = new RowChecksum(checks.schema);
        UnsafeProjection compact = compacting(checks.schema);
        List<UnsafeRow> rows = new ArrayList<>();
        long bytes = 0;
        long checksum = 0;
        while (given.hasNext()) {
            InternalRow row = given.next();
            checks.require(row, table.name());
            UnsafeRow held = compact.apply(row);
            bytes += held.getSizeInBytes();
            if (rows.size() == MAX_ROWS || bytes > MAX_BYTES) {
                return Optional.empty();
            }
            rows.add(held.copy());
            checksum += checksums.of(held);
        }
        long sum = checksum;
        return Optional.of(new SmallInsert(
                table,
                List.copyOf(rows),
                requestId.map(id -> SessionRequest.request(id, KIND, rows.size(), sum)),
                BYTES_PER_INSERT + bytes + (long) BYTES_PER_ROW * rows.size()));
    }

    /** The same rows, where a repeat is told by other means than their values. */
    public SmallInsert knownAs(Optional<Request> other) {
        return new SmallInsert(table, rows, other, bytes);
    }

    /** To generate code for it would cost more than all else that is done to a few rows. */
    private static UnsafeProjection compacting(StructType schema) {
        return new InterpretedUnsafeProjection(IntStream.range(0, schema.length())
                .mapToObj(index -> new BoundReference(index, schema.fields()[index].dataType(), true))
                .toArray(Expression[]::new));
    }

    /** Does to a row what a {@link RowWriter} will. */
    private static final class Checks {
        private final StructType schema;
        private final RowEncoder encoder;
        private final RowGroups groups;

        Checks(TableDefinition definition) {
            WriteLimits limits = WriteLimits.of(definition);
            schema = (StructType) StoredTypes.erase(definition.schema());
            encoder = new RowEncoder(
                    schema,
                    new BlockWriter(definition.shape().columns()),
                    limits.valueBytes(),
                    column -> Limit.VALUE_BYTES.exceededBy("A value of " + column, limits.valueBytes()));
            // The rows are not yet in the order of their partitions, so those cannot be counted here.
            groups = new RowGroups(
                    definition, new WriteLimits(Integer.MAX_VALUE, limits.partitionValue(), limits.valueBytes()));
        }

        void require(InternalRow row, TableName table) {
            try {
                encoder.put(row);
                if (groups.moveTo(row)) {
                    groups.current();
                }
            } catch (KilnException e) {
                throw TaskEngine.explain(e, "write to", table.toString());
            }
        }
    }
}

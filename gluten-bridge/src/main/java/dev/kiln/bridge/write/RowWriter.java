package dev.kiln.bridge.write;

import dev.kiln.bridge.parts.PartDestination;
import dev.kiln.bridge.parts.PartWriter;
import dev.kiln.bridge.parts.WriteLimits;
import dev.kiln.engine.InsertStream;
import dev.kiln.engine.wire.BlockWriter;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.Limit;
import dev.kiln.table.definition.PartGroup;
import dev.kiln.table.log.Part;
import dev.kiln.table.runtime.TaskEngine;
import dev.kiln.table.types.RowChecksum;
import dev.kiln.table.types.RowEncoder;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.write.DataWriter;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Streams a task's rows into the engine. They arrive a group at a time, so only one insert is ever open. */
final class RowWriter implements DataWriter<InternalRow> {

    private final TableName table;
    private final @Nullable RowChecksum checksums;
    private final RowEncoder encoder;
    private final RowGroups groups;
    private final PartWriter parts;
    private final BlockWriter block;
    private @Nullable OpenGroup open;
    private long rows;
    private long checksum;

    private record OpenGroup(PartGroup group, InsertStream insert) {}

    record Factory(PartDestination destination, WriteLimits limits, boolean checksummed) implements DataWriterFactory {
        @Override
        public DataWriter<InternalRow> createWriter(int partition, long taskId) {
            return new RowWriter(destination, limits, checksummed);
        }
    }

    private RowWriter(PartDestination destination, WriteLimits limits, boolean checksummed) {
        this.table = destination.table();
        StructType schema =
                (StructType) StoredTypes.erase(destination.definition().schema());
        this.checksums = checksummed ? new RowChecksum(schema) : null;
        this.block = new BlockWriter(destination.definition().shape().columns());
        this.encoder = new RowEncoder(
                schema,
                block,
                limits.valueBytes(),
                column -> Limit.VALUE_BYTES.exceededBy("A value of " + column, limits.valueBytes()));
        this.groups = new RowGroups(destination.definition(), limits);
        this.parts = new PartWriter(destination, 1);
    }

    @Override
    public void write(InternalRow row) {
        try {
            if (groups.moveTo(row)) {
                endGroup();
            }
            if (open == null) {
                open = new OpenGroup(groups.current(), parts.openInsert());
            }
            encoder.put(row);
            rows++;
            if (checksums != null) {
                checksum += checksums.of(row);
            }
            if (block.isFull()) {
                send(open.insert());
            }
        } catch (KilnException e) {
            throw TaskEngine.explain(e, "write to", table.toString());
        }
    }

    @Override
    public WriterCommitMessage commit() {
        try {
            endGroup();
            List<Part> written = parts.finish();
            if (Part.totalRows(written) != rows) {
                throw new IllegalStateException(
                        "The engine stored " + Part.totalRows(written) + " of " + rows + " rows");
            }
            return new TaskReport(
                    new WrittenRows(written, rows, checksum), TaskContext.get().stageId());
        } catch (KilnException e) {
            throw TaskEngine.explain(e, "write to", table.toString());
        }
    }

    @Override
    public void abort() {
        close();
    }

    @Override
    public void close() {
        try (parts) {
            if (open != null) {
                open.insert().close();
            }
        }
    }

    private void send(InsertStream insert) {
        insert.append(block);
        TaskContext.get().taskMetrics().outputMetrics().setRecordsWritten(rows);
    }

    private void endGroup() {
        if (open != null) {
            send(open.insert());
            open.insert().finish();
            parts.endGroup(open.group());
            open = null;
        }
    }
}

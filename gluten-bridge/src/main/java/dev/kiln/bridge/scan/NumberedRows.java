package dev.kiln.bridge.scan;

import dev.kiln.bridge.cache.StoredMask;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.KilnException;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.log.RowSet;
import dev.kiln.table.runtime.TaskEngine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.jspecify.annotations.Nullable;

/** Reads Parquet parts by row, where masks, a range or the {@link RowColumn} need each row's position in its file. */
final class NumberedRows implements PartitionReader<InternalRow> {
    private final ParquetBatches batches;
    private final ParquetReading reading;
    private final int positionColumn;
    private final boolean givesNumbers;
    private final UnsafeProjection copy;
    private @Nullable PartitionedFile piece;
    private RowSet deleted = RowSet.EMPTY;
    private long firstRow;
    private Iterator<InternalRow> rows = Collections.emptyIterator();
    private InternalRow row = InternalRow.empty();

    NumberedRows(ParquetBatches batches, ParquetReading reading) {
        this.batches = batches;
        this.reading = reading;
        this.positionColumn = reading.storedSchema().length() - 1;
        this.givesNumbers = RowColumn.isAmong(reading.columns());
        List<Expression> columns = new ArrayList<>();
        for (TableColumn column : reading.columns()) {
            int index = columns.size();
            columns.add(new BoundReference(
                    index < positionColumn || givesNumbers ? index : index + 1, column.type(), true));
        }
        this.copy = UnsafeProjection.create(ScalaInterop.seq(columns));
    }

    @Override
    public boolean next() {
        Portion range = reading.range();
        while (rows.hasNext() || nextBatch()) {
            InternalRow next = rows.next();
            long position = next.getLong(positionColumn);
            if (range != null && position >= range.to()) {
                break;
            }
            if ((range == null || position >= range.from()) && !deleted.contains(position)) {
                row = copy.apply(next);
                if (givesNumbers) {
                    row.setLong(positionColumn, firstRow + position);
                }
                return true;
            }
        }
        return false;
    }

    @Override
    public InternalRow get() {
        return row;
    }

    @Override
    public void close() throws IOException {
        batches.close();
    }

    private boolean nextBatch() {
        while (!rows.hasNext() && batches.next()) {
            if (!batches.piece().equals(piece)) {
                piece = batches.piece();
                start(ParquetReading.numberingOf(piece));
            }
            rows = batches.get().rowIterator();
        }
        return rows.hasNext();
    }

    private void start(ParquetReading.Numbering file) {
        StoredMask mask = file.mask();
        firstRow = file.firstRow();
        try {
            deleted = mask == null ? RowSet.EMPTY : mask.read();
        } catch (KilnException e) {
            throw TaskEngine.explain(e, "read", reading.table().toString());
        }
    }
}

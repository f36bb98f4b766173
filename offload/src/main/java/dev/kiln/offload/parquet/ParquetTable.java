package dev.kiln.offload.parquet;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.cache.StoredPart;
import dev.kiln.bridge.scan.InputTable;
import dev.kiln.bridge.scan.ParquetChecksums;
import dev.kiln.bridge.scan.Slice;
import dev.kiln.engine.Cancellation;
import dev.kiln.engine.part.RowFilter;
import dev.kiln.engine.part.RowFilters;
import dev.kiln.engine.sql.ColumnShape;
import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Value;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.BlockChecksums;
import dev.kiln.table.runtime.TaskEngine;
import dev.kiln.table.types.StoredTypes;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FSDataInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Opens the slices of a {@link ParquetInput}. Whatever the engine cannot read is left to Spark's reader, so that the
 * answer or the error is that reader's.
 *
 * @param named the columns that the names of directories give
 */
record ParquetTable(String title, List<Stored> stored, List<FileColumn> named, Map<Location, Known> files)
        implements InputTable {

    record Stored(FileColumn column, boolean nullable) implements Serializable {

        ColumnShape shape() {
            return new ColumnShape(column.name(), StoredTypes.engineType(column.type(), nullable));
        }
    }

    /** @param blocks null for a file of which there are no checksums */
    record Known(long writtenAt, @Nullable BlockChecksums blocks, List<Expr> directoryValues) implements Serializable {}

    /** The engine must be asked for some column, and gives NULL for one that no file has. */
    private static final ColumnShape ABSENT =
            new ColumnShape("kiln: no column", new EngineType.NullableOf(EngineType.Plain.INT8));

    @Override
    public Opened open(Slice slice, int threads, Predicate<String> isRead, Cancellation cancellation) {
        try {
            for (StoredPart file : slice.parts()) {
                check(file);
            }
            FileLinks links = FileLinks.to(
                    slice.parts().stream().map(file -> file.directory().local()).toList());
            try {
                RowFilters.Held live = liveRowsOf(slice, cancellation);
                return new Linked(links, live, rowsOf(links, slice.where(live.conditions())));
            } catch (RuntimeException e) {
                links.close();
                throw e;
            }
        } catch (Declined | IOException e) {
            throw ErrorCode.ENGINE_FAILED.error("The engine cannot read the files: " + e.getMessage(), e);
        }
    }

    private Query rowsOf(FileLinks links, Slice slice) {
        Query rows = Query.from(links.rows(
                stored.isEmpty()
                        ? List.of(ABSENT)
                        : stored.stream().map(Stored::shape).toList()));
        if (named.isEmpty()) {
            return rows.where(slice.conditions());
        }
        List<Expr> columns = new ArrayList<>(List.of(new Expr.Constant("*")));
        for (int index = 0; index < named.size(); index++) {
            int position = index;
            List<Expr> values = Stream.concat(
                            slice.parts().stream()
                                    .map(file -> known(file).directoryValues().get(position)),
                            // It gives the type where there is no file.
                            Stream.of(Value.constant(null, named.get(index).type())
                                    .expr()))
                    .toList();
            columns.add(FileLinks.byFile(values)
                    .infix("AS", Expr.column(named.get(index).name())));
        }
        return Query.from(new Relation.UnionAll(List.of(rows.select(columns)))).where(slice.conditions());
    }

    private static RowFilters.Held liveRowsOf(Slice slice, Cancellation cancellation) {
        List<RowFilter.Placed> placed = new ArrayList<>();
        long start = 0;
        for (StoredPart file : slice.parts()) {
            placed.add(new RowFilter.Placed(start, file.rows(), file.mask()));
            start += file.rows();
        }
        Expr first = FileLinks.byFile(
                placed.stream().map(file -> Literals.number(file.start())).toList());
        Expr position = Expr.call("assumeNotNull", Expr.column("_row_number"));
        return TaskEngine.rowFilters()
                .hold(
                        placed,
                        Expr.call("toUInt64", placed.size() == 1 ? position : first.infix("+", position)),
                        cancellation);
    }

    /** The engine knows nothing of the log's checksums, so what it will read is compared with them first. */
    private void check(StoredPart file) throws IOException {
        Known known = known(file);
        BlockChecksums blocks = known.blocks();
        org.apache.hadoop.fs.Path path = blocks == null
                ? file.directory().hadoop()
                : ParquetChecksums.verifying(file.directory(), file.bytes(), blocks);
        Declined.unless(Files.size(file.directory().local()) == file.bytes(), file.directory() + " has changed");
        FileLayout layout = FileLayout.of(
                path,
                file.bytes(),
                known.writtenAt(),
                stored.stream().map(Stored::column).toList());
        if (blocks == null) {
            return;
        }
        try (FSDataInputStream bytes =
                path.getFileSystem(file.directory().configuration()).open(path)) {
            for (FileLayout.Bytes range : layout.ranges()) {
                for (long at = range.start() - range.start() % blocks.blockBytes();
                        at < range.end();
                        at += blocks.blockBytes()) {
                    bytes.seek(at);
                    bytes.readByte();
                }
            }
        } catch (KilnException damage) {
            // Spark's reader may skip the damaged rows, and otherwise names the way out.
            throw new Declined(damage.getMessage());
        }
    }

    private Known known(StoredPart file) {
        return requireNonNull(files.get(file.directory()));
    }

    private record Linked(FileLinks links, RowFilters.Held live, Query rows) implements Opened {

        @Override
        public boolean isNamedIn(KilnException failure) {
            return links.isNamedIn(failure.getMessage());
        }

        @Override
        public KilnException discardAfter(KilnException damage) {
            return ErrorCode.ENGINE_FAILED.error(damage.getMessage(), damage);
        }

        @Override
        public void close() {
            links.close();
            live.close();
        }
    }
}

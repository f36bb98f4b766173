package dev.kiln.offload.parquet;

import dev.kiln.bridge.parts.PartDestination;
import dev.kiln.bridge.parts.PartTask;
import dev.kiln.bridge.parts.PartWriter;
import dev.kiln.bridge.parts.WriteLimits;
import dev.kiln.engine.part.PartBuilder;
import dev.kiln.engine.sql.EngineType;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.KilnException;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.parquet.FileQuery.ParquetFile;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.runtime.TaskEngine;
import dev.kiln.table.types.StoredTypes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes parts of some Parquet files. It yields nothing if the engine cannot read them as Spark would, or if they are
 * past a limit, which the write through Spark then names.
 */
record LoadFiles(FileQuery query, List<ParquetFile> files, WriteLimits limits) implements PartTask {
    private static final Logger LOG = LoggerFactory.getLogger(LoadFiles.class);

    /** For up to this many partitions, reading the files once for each costs less than sorting them out first. */
    private static final int FEW_PARTITIONS = 2;

    @Override
    public Optional<List<Part>> run(PartDestination destination, PartWriter writer) {
        try {
            long fileRows = files.stream()
                    .mapToLong(file -> FooterCheck.rowsOf(file.path(), query.columns()))
                    .sum();
            try (FileLinks links = FileLinks.to(
                    files.stream().map(file -> Path.of(file.path())).toList())) {
                write(query.rowsOf(links, files), destination.definition(), writer);
            }
            List<Part> parts = writer.finish();
            if (query.where().isEmpty() && Part.totalRows(parts) != fileRows) {
                throw new IllegalStateException(
                        "The engine stored " + Part.totalRows(parts) + " of " + fileRows + " rows");
            }
            report(fileRows, Part.totalRows(parts));
            return Optional.of(parts);
        } catch (Declined | KilnException | IOException e) {
            TaskContext.get().killTaskIfInterrupted();
            LOG.info("Spark will read the files for {}: {}", destination.table(), e.getMessage());
            writer.discard();
            return Optional.empty();
        }
    }

    private void write(Query rows, TableDefinition definition, PartWriter writer) {
        Partitions partitions = new Partitions(definition.partitioning());
        List<List<@Nullable Object>> present =
                partitions.presentIn(rows, query.partitionKeys(), limits.partitions() + 1L, writer.threads());
        Declined.unless(present.size() <= limits.partitions(), "they have too many partitions");
        present.forEach(key -> limits.checked(partitions.group(key), definition.partitioning()));
        List<Expr> values = IntStream.range(0, query.select().size())
                .mapToObj(index ->
                        bounded(query.select().get(index), definition.columns().get(index)))
                .toList();
        if (present.size() <= FEW_PARTITIONS) {
            for (List<@Nullable Object> key : present) {
                Query ofPartition = present.size() == 1 ? rows : rows.where(partitions.is(query.partitionKeys(), key));
                writer.insert(partitions.group(key), ofPartition.select(values), read -> report(read, read));
            }
            return;
        }
        TableShape byPartition = partitions.sortingShape(definition.shape());
        List<Expr> keys = byPartition.orderBy().stream().map(Expr::column).toList();
        try (PartBuilder sorted = PartBuilder.empty(TaskEngine.engine(), byPartition, TaskEngine.cancellation())) {
            sorted.insert(
                    rows.select(Stream.concat(values.stream(), query.partitionKeys().stream())
                            .toList()),
                    writer.threads(),
                    read -> report(read, 0));
            Query staged = Query.from(sorted.source());
            List<Expr> columns =
                    definition.columns().stream().map(TableColumn::reference).toList();
            for (List<@Nullable Object> key : partitions.presentIn(staged, keys, Integer.MAX_VALUE, writer.threads())) {
                List<Expr> ofPartition = partitions.is(keys, key).stream()
                        .flatMap(test -> Expr.hinted(test).stream())
                        .toList();
                writer.insert(partitions.group(key), staged.where(ofPartition).select(columns), read -> {});
                report(0, writer.rowsMade());
            }
        }
    }

    /** Fails on a value that is too large. The tuple has the engine run the check without copying the column. */
    private Expr bounded(Expr value, TableColumn column) {
        if (column.evolution().isRestructured()) {
            return column.byPosition(value);
        }
        if (StoredTypes.engineType(column.type()) != EngineType.Plain.STRING) {
            return value;
        }
        Expr tooLarge = Expr.call("ifNull", Expr.call("length", value), Literals.number(0))
                .infix(">", Literals.number(limits.valueBytes()));
        return Expr.call("tupleElement", Expr.call("tuple", value, Expr.call("throwIf", tooLarge)), Literals.number(1));
    }

    /** Counts only rise, and heartbeats carry them to the driver's progress bar. */
    private static void report(long read, long written) {
        org.apache.spark.executor.TaskMetrics metrics = TaskContext.get().taskMetrics();
        metrics.inputMetrics()
                .incRecordsRead(Math.max(0, read - metrics.inputMetrics().recordsRead()));
        metrics.outputMetrics()
                .setRecordsWritten(Math.max(written, metrics.outputMetrics().recordsWritten()));
    }
}

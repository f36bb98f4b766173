package dev.kiln.bridge.parts;

import dev.kiln.bridge.scan.ParquetReading;
import dev.kiln.bridge.scan.Portion;
import dev.kiln.bridge.vector.BlockVectors;
import dev.kiln.bridge.vector.ResultColumn;
import dev.kiln.engine.InsertStream;
import dev.kiln.engine.ResultStream;
import dev.kiln.engine.part.BuiltPart;
import dev.kiln.engine.part.MountedParts;
import dev.kiln.engine.part.PartBuilder;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.wire.Block;
import dev.kiln.engine.wire.BlockWriter;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Tier;
import dev.kiln.table.runtime.TaskEngine;
import dev.kiln.table.types.RowEncoder;
import dev.kiln.table.types.StoredTypes;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.types.StructType;

/**
 * Turns the engine's parts into Parquet files and back. So the engine sorts, measures, merges and filters them as it
 * does its own, and only Spark's code ever encodes or decodes a value in Parquet.
 */
public final class ParquetParts {

    private ParquetParts() {}

    /** Writes each part as a file, durably. Gives the files by their parts' names in the engine. */
    static Map<String, WrittenPart> store(
            TableDefinition definition, Tier tier, PartBuilder builder, Map<BuiltPart, Location> files, Location top) {
        Map<String, WrittenPart> stored = new HashMap<>();
        try {
            for (Map.Entry<BuiltPart, Location> entry : files.entrySet()) {
                BuiltPart part = entry.getKey();
                PartStorage.write(entry.getValue(), out -> {
                    ParquetOutput file = copy(definition, tier, builder, part, out);
                    stored.put(
                            part.name(),
                            new WrittenPart(entry.getValue(), file.bytes(), file.checksum(), file.blocks()));
                });
            }
            PartStorage.syncUpTo(top, files.values());
        } catch (IOException e) {
            throw PartStorage.failure(e);
        }
        return stored;
    }

    /** Inserts the rows of stored files into a builder that has the table's columns. */
    static void load(PartDestination destination, Portion portion, PartBuilder builder) {
        TableDefinition definition = destination.definition();
        BlockWriter block = new BlockWriter(definition.shape().columns());
        RowEncoder encoder = new RowEncoder((StructType) StoredTypes.erase(definition.schema()), block);
        try (PartitionReader<InternalRow> rows =
                        ParquetReading.rowsOf(destination.table(), destination.directory(), definition, portion);
                InsertStream insert = builder.openInsert()) {
            while (rows.next()) {
                encoder.put(rows.get());
                if (block.isFull()) {
                    insert.append(block);
                }
            }
            insert.append(block);
            insert.finish();
        } catch (IOException e) {
            throw ErrorCode.STORAGE_FAILED.error(
                    "Reading a part in " + destination.directory() + " failed: " + e + ".", e);
        }
    }

    /** One thread reads a part in its order. */
    private static ParquetOutput copy(
            TableDefinition definition, Tier tier, PartBuilder builder, BuiltPart part, OutputStream out)
            throws IOException {
        List<TableColumn> columns = definition.columns();
        List<ResultColumn> results = columns.stream()
                .map(column -> new ResultColumn(column.type(), column.nullable()))
                .toList();
        Query query = Query.from(builder.source())
                .select(columns.stream().map(TableColumn::reference).toList())
                .where(MountedParts.partIsAmong(List.of(Literals.string(part.name()))));
        ParquetOutput file = new ParquetOutput(out, ParquetReading.fileSchema(definition, columns), tier);
        try (file;
                ResultStream blocks = TaskEngine.engine().stream(query, 1, TaskEngine.cancellation())) {
            for (Optional<Block> block = blocks.next(); block.isPresent(); block = blocks.next()) {
                file.write(BlockVectors.batch(block.get(), results));
            }
        }
        if (file.rows() != part.rows()) {
            throw new IllegalStateException("A part of " + part.rows() + " rows gave a file of " + file.rows());
        }
        return file;
    }
}

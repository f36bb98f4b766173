package dev.kiln.sources;

import dev.kiln.sources.change.SourceDeletes;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * What a source gives one load.
 *
 * @param rows empty if there is nothing to read
 * @param position where the next incremental load starts; empty if there can be none
 * @param leftOut the fields that the rows have no column for, which are known once they have been read
 * @param deletes what an incremental load removes
 */
record Extract(
        Optional<Dataset<Row>> rows,
        Optional<Position> position,
        Supplier<List<String>> leftOut,
        SourceDeletes deletes) {
    Extract(Optional<Dataset<Row>> rows, Optional<Position> position, Supplier<List<String>> leftOut) {
        this(rows, position, leftOut, SourceDeletes.NONE);
    }

    Extract(Optional<Dataset<Row>> rows, Optional<Position> position) {
        this(rows, position, List::of);
    }
}

package dev.kiln.sources.cursor;

import dev.kiln.compat.Frames;
import dev.kiln.table.runtime.HeldBlocks;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.LogicalRDD;

/** Keeps rows on the executors until it is closed, so that every pass sees the same ones. Losing them fails the load. */
public final class Spools implements AutoCloseable {
    private final List<RDD<?>> kept = new ArrayList<>();

    /** Reads the rows now. */
    public Dataset<Row> keep(Dataset<Row> rows) {
        Dataset<Row> fixed = HeldBlocks.store(rows::localCheckpoint);
        kept.add(((LogicalRDD) Frames.planOf(fixed)).rdd());
        return fixed;
    }

    @Override
    public void close() {
        // An RDD's own unpersist would warn that it cannot be computed again.
        kept.forEach(rows -> rows.sparkContext().unpersistRDD(rows.id(), false));
        kept.clear();
    }
}

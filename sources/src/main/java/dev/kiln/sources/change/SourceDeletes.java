package dev.kiln.sources.change;

import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Which of a table's earlier rows an incremental load removes.
 *
 * @param all whether it removes every one
 * @param keys values of the unique key, with its columns' names and types. The load's own rows stay
 * @param recopied why the load is a new copy of the source, if it is
 */
public record SourceDeletes(boolean all, Optional<Dataset<Row>> keys, Optional<String> recopied) {
    public static final SourceDeletes NONE = new SourceDeletes(false, Optional.empty(), Optional.empty());
    public static final SourceDeletes TRUNCATION = new SourceDeletes(true, Optional.empty(), Optional.empty());

    public static SourceDeletes of(Dataset<Row> keys) {
        return new SourceDeletes(false, Optional.of(keys), Optional.empty());
    }

    public static SourceDeletes forNewCopy(String reason) {
        return new SourceDeletes(true, Optional.empty(), Optional.of(reason));
    }

    /** Whether the source has itself said that the rows are gone, so that a load may remove some and add none. */
    public boolean areStated() {
        return recopied.isEmpty() && (all || keys.isPresent());
    }
}

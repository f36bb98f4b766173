package dev.kiln.loader.load;

import dev.kiln.sources.Mirrors;
import dev.kiln.sources.Position;
import dev.kiln.sources.SourceSpec;
import dev.kiln.sources.postgres.Subscription;
import dev.kiln.table.store.StoredTable;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;

/** Ties what a mirror holds in its source to the position that the table has committed. */
public record MirrorUpkeep(SparkSession spark, SourceSpec source, StoredTable table) {

    /** Connects to the source. Empty unless the table is a mirror that has been loaded. */
    public Optional<Subscription.Lag> lag() {
        return committed()
                .filter(position -> source.isMirrored())
                .map(position -> Mirrors.lagOf(spark, source, table.id(), position));
    }

    /** Runs a load that has its reservation, and then tells the source what the table has, however the load has ended. */
    <T> T around(Supplier<T> load) {
        boolean succeeded = false;
        try {
            T outcome = load.get();
            succeeded = true;
            return outcome;
        } finally {
            if (succeeded) {
                Mirrors.settle(spark, source, table.id(), this::committed);
            } else {
                Mirrors.cleanUp(spark, source, table.id(), this::committed);
            }
        }
    }

    private Optional<Position> committed() {
        boolean exists = table.metastore().tables().findById(table.id()).stream()
                .anyMatch(found -> !found.head().dropped());
        return exists
                ? PositionChange.storedIn(table.newest(), table)
                        .filter(stored -> stored.source().equals(Mirrors.IDENTITY))
                        .map(PositionChange.Stored::position)
                : Optional.empty();
    }
}

package dev.kiln.sources;

import dev.kiln.catalog.SourceHolds;
import dev.kiln.error.KilnException;
import dev.kiln.sources.postgres.PostgresOptions;
import dev.kiln.sources.postgres.Subscription;
import dev.kiln.table.definition.SourceFormat;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.job.Job;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks after what mirrors hold in PostgreSQL, outside the reading of a load. It does nothing for any other source. */
public final class Mirrors implements SourceHolds {
    /** The {@link Source#identity} of every mirror. */
    public static final String IDENTITY = "PostgreSQL's log";

    private static final Logger LOG = LoggerFactory.getLogger(Mirrors.class);
    private static final String UNTIL_NEXT_LOAD = "The next load tries again.";

    /** After a load, while it still keeps others out. It does not throw, since the load's outcome stands. */
    public static void settle(
            SparkSession spark, SourceSpec source, String tableId, Supplier<Optional<Position>> committed) {
        attempt(
                spark,
                source,
                tableId,
                UNTIL_NEXT_LOAD,
                subscription -> subscription.settle(committed.get().map(PostgresSource::parse)));
    }

    /** The same, after a load that has failed or was cancelled. */
    public static void cleanUp(
            SparkSession spark, SourceSpec source, String tableId, Supplier<Optional<Position>> committed) {
        boolean interrupted = Thread.interrupted();
        attempt(
                spark,
                source,
                tableId,
                UNTIL_NEXT_LOAD,
                subscription -> subscription.releaseUnlessNeeded(committed.get().map(PostgresSource::parse)));
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Connects to the source. */
    public static Subscription.Lag lagOf(SparkSession spark, SourceSpec source, String tableId, Position committed) {
        return source.hidingSecrets(
                spark,
                () -> new Subscription(source.location(), PostgresOptions.of(source.optionsWithSecrets(spark)), tableId)
                        .lagOf(PostgresSource.parse(committed)));
    }

    /** Whether the source has a slot for a table with these properties. False if it cannot be asked. */
    public static boolean hasSlot(SparkSession spark, String tableId, Map<String, String> properties) {
        try {
            return mirroredIn(properties)
                    .filter(source -> subscription(spark, source, tableId).hasSlot())
                    .isPresent();
        } catch (KilnException e) {
            return false;
        }
    }

    @Override
    public void release(String tableId, Map<String, String> before, Map<String, String> after) {
        Optional<SourceSpec> held = mirroredIn(before);
        Optional<SourceSpec> needed = mirroredIn(after);
        if (held.isEmpty() || held.map(Mirrors::urlOf).equals(needed.map(Mirrors::urlOf))) {
            return;
        }
        SparkSession spark = SparkSession.active();
        attempt(
                spark,
                held.get(),
                tableId,
                "Unless the table was never loaded, " + Subscription.statementsToRelease(tableId) + ".",
                subscription -> {
                    if (needed.filter(next -> isBeside(spark, subscription, next, tableId))
                            .isEmpty()) {
                        subscription.release();
                    }
                });
    }

    private static boolean isBeside(SparkSession spark, Subscription held, SourceSpec next, String tableId) {
        try {
            return held.isBeside(subscription(spark, next, tableId));
        } catch (KilnException e) {
            return false;
        }
    }

    private static Optional<SourceSpec> mirroredIn(Map<String, String> properties) {
        return TableProperty.SOURCE_FORMAT.in(properties).equals(Optional.of(SourceFormat.POSTGRES.sparkName()))
                ? SourceSpec.in(properties)
                : Optional.empty();
    }

    private static String urlOf(SourceSpec source) {
        return source.options().getOrDefault("url", "");
    }

    private static void attempt(
            SparkSession spark, SourceSpec source, String tableId, String wayOut, Consumer<Subscription> work) {
        if (!source.isMirrored()) {
            return;
        }
        try {
            source.hidingSecrets(spark, () -> {
                work.accept(subscription(spark, source, tableId));
                return true;
            });
        } catch (RuntimeException e) {
            String warning = "The replication slot " + Subscription.nameFor(tableId) + " may still make the server of "
                    + source.location() + " keep its log. " + e.getMessage() + " " + wayOut;
            LOG.warn(warning);
            Job.log(warning);
        }
    }

    private static Subscription subscription(SparkSession spark, SourceSpec source, String tableId) {
        return new Subscription(
                source.location(), PostgresOptions.toConnect(source.optionsWithSecrets(spark)), tableId);
    }
}

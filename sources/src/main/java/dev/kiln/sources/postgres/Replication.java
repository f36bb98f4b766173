package dev.kiln.sources.postgres;

import dev.kiln.sources.change.Destination;
import dev.kiln.sources.change.KeyedChanges;
import dev.kiln.sources.change.SourceDeletes;
import dev.kiln.sources.convert.Conversions;
import dev.kiln.sources.cursor.Spools;
import dev.kiln.sources.jdbc.Clause;
import dev.kiln.sources.jdbc.Session;
import dev.kiln.sources.jdbc.SharedSnapshot;
import dev.kiln.table.job.Job;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.slf4j.LoggerFactory;

/**
 * One load of a mirror.
 *
 * <p>A copy makes a new slot, and reads the snapshot at which that starts. A later load reads the slot's changes from
 * the table's position on. Neither confirms anything: {@link Subscription#settle} does, once the position is committed.
 */
public final class Replication implements AutoCloseable {
    /** A load that finds no change commits a new position only when that frees about a file of the server's log. */
    private static final long IDLE_BYTES = 16L << 20;

    private final SparkSession spark;
    private final MirrorSource source;
    private final Destination mirror;
    private final Conversions conversions;
    private final boolean quarantines;
    private final TupleLayout layout;
    private final Subscription subscription;
    private final Spools spools = new Spools();
    private Optional<SharedSnapshot> snapshot = Optional.empty();

    /** @param position empty for a dry run of a copy */
    public record Step(Optional<Dataset<Row>> rows, SourceDeletes deletes, Optional<MirrorPosition> position) {}

    public Replication(
            SparkSession spark, MirrorSource source, Destination mirror, Conversions conversions, boolean quarantines) {
        this.spark = spark;
        this.source = source;
        this.mirror = mirror;
        this.conversions = conversions;
        this.quarantines = quarantines;
        this.layout = source.layoutFor(mirror);
        this.subscription = source.subscriptionOf(mirror);
    }

    public Step copy() {
        return copy(SourceDeletes.NONE);
    }

    /** The changes so far, or a new copy if they would not make the mirror equal to its source. */
    public Step after(MirrorPosition from, OptionalLong maxChanges) {
        record Outlook(Provenance provenance, Optional<String> obstacle) {}
        Outlook outlook = source.inSession(session -> {
            Provenance now = source.provenanceOf(
                    mirror,
                    subscription.publication().version(session, source.table()).orElse(""));
            boolean reached = subscription.slot().reaches(session, from.lsn())
                    && !from.lsn().isAfter(source.end());
            return new Outlook(
                    now,
                    reached
                            ? now.breakSince(
                                    from.provenance(),
                                    source.table(),
                                    mirror.definition(),
                                    leaf -> hasRows(session, leaf))
                            : Optional.of(ReplicationSlot.MOVED_ON));
        });
        if (outlook.obstacle().isPresent()) {
            return copyAgain(outlook.obstacle().get());
        }
        BacklogRead.Result backlog = new BacklogRead(
                        subscription.slot(),
                        subscription.publication().name(),
                        layout,
                        from.provenance().relations(),
                        from.lsn(),
                        source.end(),
                        maxChanges.orElse(Long.MAX_VALUE))
                .run(spark, spools);
        BacklogSummary summary = backlog.summary();
        if (summary.obstacle() != null) {
            return copyAgain(summary.obstacle());
        }
        Provenance provenance = summary.changes() < maxChanges.orElse(Long.MAX_VALUE)
                ? outlook.provenance()
                : outlook.provenance().withPartitionsOf(from.provenance());
        Optional<MirrorPosition> end = Optional.of(new MirrorPosition(summary.end(), provenance));
        if (summary.changes() == 0 && provenance.equals(from.provenance())) {
            return new Step(
                    Optional.empty(),
                    SourceDeletes.NONE,
                    summary.end().bytesSince(from.lsn()) < IDLE_BYTES ? Optional.of(from) : end);
        }
        Job.log(String.format(Locale.ROOT, "Changes read: %,d, up to %s.", summary.changes(), summary.end()));
        KeyedChanges changes = fold(backlog.rows(), summary);
        if (!summary.unchangedColumns().isEmpty() && changes.hasIncomplete()) {
            return copyAgain("an update left large values as they were, in a row that the table does not have");
        }
        return new Step(Optional.of(changes.upserts()), deletesOf(changes, summary), end);
    }

    @Override
    public void close() {
        snapshot.ifPresent(SharedSnapshot::close);
        spools.close();
    }

    private KeyedChanges fold(Dataset<Row> text, BacklogSummary summary) {
        Column segment = functions.col(Backlog.SEGMENT);
        Dataset<Row> latest = summary.segments() == 1
                ? text
                : spools.keep(KeyedChanges.latest(
                        text.filter(segment.geq(summary.truncatedIn())),
                        layout.key().stream().map(KeyedChanges::named).toList(),
                        segment,
                        summary.unchangedColumns()));
        return new KeyedChanges(new TupleDecoder(layout, source.forms()).decode(latest), mirror, conversions)
                .completed(summary.unchangedColumns(), spools);
    }

    private SourceDeletes deletesOf(KeyedChanges changes, BacklogSummary summary) {
        if (summary.truncates()) {
            return SourceDeletes.TRUNCATION;
        }
        return summary.deletes() || quarantines
                ? SourceDeletes.of(changes.deletedKeys(quarantines))
                : SourceDeletes.NONE;
    }

    private Step copyAgain(String reason) {
        String warning = "Copying " + source.table().name() + " again in full, because " + reason + ".";
        LoggerFactory.getLogger(Replication.class).warn(warning);
        Job.log(warning);
        return copy(SourceDeletes.forNewCopy(reason));
    }

    /** The slot comes after the publication, since the server cannot decode a change that is older than that. */
    private Step copy(SourceDeletes deletes) {
        if (mirror.dryRun()) {
            return new Step(Optional.of(source.rows(spark, quarantines)), deletes, Optional.empty());
        }
        Publication publication = subscription.publication();
        String version = source.inSession(session -> {
            publication.version(session, source.table());
            session.restart();
            subscription.release();
            publication.create(session, source.table());
            return publication.version(session, source.table()).orElseThrow();
        });
        ReplicationSlot.Start start = subscription.slot().create(source.columns());
        snapshot = Optional.of(start.snapshot());
        source.inSession(session -> {
            source.requireUnaltered(session);
            return true;
        });
        return new Step(
                Optional.of(source.rows(spark, snapshot, quarantines)),
                deletes,
                Optional.of(new MirrorPosition(start.position(), source.provenanceOf(mirror, version))));
    }

    private static boolean hasRows(Session session, PublishedTable.Leaf leaf) {
        try {
            return !session.list(Clause.of("SELECT 1 FROM " + leaf.name() + " LIMIT 1"), row -> true)
                    .isEmpty();
        } catch (SQLException e) {
            throw Session.failure(leaf.name(), e);
        }
    }
}

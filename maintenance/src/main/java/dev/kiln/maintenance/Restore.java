package dev.kiln.maintenance;

import static java.util.Objects.requireNonNull;

import dev.kiln.catalog.SourceHolds;
import dev.kiln.catalog.TableTarget;
import dev.kiln.catalog.routing.SourceCopy;
import dev.kiln.compat.failure.Failures;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.store.Precondition;
import dev.kiln.sources.region.LoadedRanges;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.files.Location;
import dev.kiln.table.job.Job;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.log.Masks;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.TableFiles;
import dev.kiln.table.store.WriterRole;
import dev.kiln.table.store.Writes;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;

/** Makes an earlier version the newest again, by a commit that lists only the parts that differ. */
public final class Restore {
    public record Result(
            long version, long restoredVersion, long partsAdded, long partsRemoved, long rowsAdded, long rowsRemoved) {}

    private Restore() {}

    public static Result run(SparkSession spark, TableTarget target, long version) {
        ZoneId zone = DateTimeUtils.getZoneId(spark.sessionState().conf().sessionLocalTimeZone());
        return Failures.explaining("Cannot restore " + target + ".", () -> {
            PinnedTable table = target.pinToChange();
            Result result = run(table, version, zone);
            SourceHolds.releaseUnneeded(table);
            return result;
        });
    }

    private static Result run(PinnedTable table, long version, ZoneId zone) {
        return Writes.call(table.begin("restore", WriterRole.RESTORER), transaction -> {
            Snapshot earlier = table.stored().at(version);
            if (earlier.definition().isLink()) {
                throw ErrorCode.INVALID_VERSION.error("Version " + version + " was a link to Kylin's files."
                        + " For a link, rename the table and run kiln import-kylin with --mode link.");
            }

            List<List<String>> ranges =
                    LoadedRanges.of(earlier, zone).map(LoadedRanges::spelt).orElse(List.of());
            Job.step(Job.COMMIT);
            AtomicReference<Change> last = new AtomicReference<>();
            Snapshot made = transaction.commit(Precondition.readable(version), newest -> {
                Change change = SourceCopy.afterRestore(
                                difference(newest, earlier, table.stored().masks()), newest, earlier)
                        .withLoadedRanges(ranges);
                requireOnDisk(table, version, change.added());
                last.set(change);
                return Optional.of(change);
            });
            Change change = requireNonNull(last.get());
            return new Result(
                    made.version(),
                    version,
                    change.added().size(),
                    change.removed().size(),
                    change.rowsAdded(),
                    change.rowsRemoved());
        });
    }

    private static Change difference(Snapshot newest, Snapshot earlier, Masks masks) {
        List<Part> added = partsOnlyIn(earlier, newest);
        List<Part> removed = partsOnlyIn(newest, earlier);
        Change change = Change.of("RESTORE", Map.of("version", Long.toString(earlier.version())))
                .adding(added)
                .removing(removed)
                .moving(Part.totalRows(added) - Part.totalRows(masks.onlyIn(added, removed)))
                .replacingState(newest, earlier.state());
        LogMetadata metadata = restoredMetadata(newest.metadata(), earlier.metadata());
        return metadata.equals(newest.metadata()) ? change : change.withMetadata(metadata);
    }

    private static List<Part> partsOnlyIn(Snapshot one, Snapshot other) {
        Set<String> shared = Part.identities(other.parts());
        return one.parts().stream()
                .filter(part -> !shared.contains(part.identity()))
                .toList();
    }

    /** To Gluten's caches, a table with another layout, or from before a replacement, must be a new table. */
    private static LogMetadata restoredMetadata(LogMetadata now, LogMetadata earlier) {
        TableDefinition definition = earlier.definition().restoredAfter(now.definition());
        boolean sameTable = earlier.createdAt() == now.createdAt()
                && definition.shape().equals(now.definition().shape());
        return now.withDefinition(
                definition, sameTable ? now.createdAt() : Math.max(System.currentTimeMillis(), now.createdAt() + 1));
    }

    private static void requireOnDisk(PinnedTable table, long version, List<Part> parts) {
        for (Part part : parts) {
            Location stored = part.locatedIn(table.stored().root());
            if (!TableFiles.hasPart(table.stored().root(), part)) {
                table.stored().requireReadable(version);
                throw ErrorCode.DAMAGED_PART.error(
                        "Cannot restore version " + version + " of " + table.name() + ": its part " + stored
                                + (part.isMasked() ? ", or its mask," : "")
                                + " is missing. Nothing was changed. Put the part back from a backup, or choose another version.");
            }
        }
    }
}

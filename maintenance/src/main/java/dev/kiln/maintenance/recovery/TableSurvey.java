package dev.kiln.maintenance.recovery;

import static java.util.stream.Collectors.joining;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.metadata.store.NameRevision;
import dev.kiln.metadata.store.NameRevision.Subject;
import dev.kiln.metadata.store.RecoveredTable;
import dev.kiln.metadata.store.TableRecord;
import dev.kiln.sources.region.LoadedRanges;
import dev.kiln.table.derived.ViewDefinition;
import dev.kiln.table.derived.ViewState;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.LogFiles;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.RetainedLog;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Descriptors;
import dev.kiln.table.store.Warehouse;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compares one table's files with the metastore, and changes nothing. The files are listed first and the metastore is
 * read afterwards, so that nothing which a running writer or vacuum does looks like something lost.
 */
final class TableSurvey {
    private final String id;
    private final Location root;
    private final ZoneId zone;
    private final StoredParts parts;
    private final @Nullable TableRecord known;
    private final NameSurvey names;
    private final LogSurvey log;

    TableSurvey(Warehouse warehouse, String id, ZoneId zone) {
        this.id = id;
        this.root = warehouse.table(id).root();
        this.zone = zone;
        long lastCommit = new LogFiles(root).lastCommit();
        List<NameRevision> namesInFiles = warehouse.nameFiles().read(Subject.TABLE, id);
        this.parts = StoredParts.in(root);

        Metastore metastore = warehouse.metastore();
        this.known = metastore.tables().findById(id).orElse(null);
        this.names = new NameSurvey(
                id,
                namesInFiles,
                metastore.names().of(id),
                known == null ? null : metastore.tables().naming(id));
        this.log = new LogSurvey(
                root,
                lastCommit,
                known == null ? null : known.head(),
                metastore.commits().unpublished(id),
                metastore.commits().commitIds(id));
    }

    /** Empty if the metastore has all that the files do. */
    Optional<Discrepancy> discrepancy() {
        if (known == null && log.lastCommit() < 0) {
            return Optional.empty();
        }
        boolean dropped = names.naming().isDropped();
        if (dropped && !names.isAhead() && !log.isAhead()) {
            return Optional.empty();
        }
        try {
            return compare(dropped);
        } catch (KilnException e) {
            return Optional.of(dropped && e.kind() == ErrorKind.DAMAGED ? remnant() : failure(e));
        }
    }

    private Optional<Discrepancy> compare(boolean dropped) {
        log.requirePublished();
        if (log.lastCommit() < log.knownOldest() && log.knownOldest() > 0 && !names.isAhead()) {
            // A writer and a vacuum have passed all that was listed.
            return Optional.empty();
        }
        LogSurvey.History history = log.read();
        RetainedLog versions = history.log();
        long first = versions.oldest().version();
        // The parts of a commit that came after the listing are not in it.
        long listed = Math.max(first, Math.min(log.lastCommit(), versions.newestVersion()));
        long oldest = parts.oldestAfterVacuum(versions.between(first, listed));
        KilnException damage =
                dropped || listed > log.lastCommit() ? null : missingParts(versions.between(oldest, listed));
        Optional<String> vacuumed = known != null && oldest > log.knownOldest()
                ? Optional.of("versions before " + oldest + " have been vacuumed")
                : Optional.empty();
        String change = Stream.of(history.change(), names.change(), vacuumed)
                .flatMap(Optional::stream)
                .collect(joining("; "));
        if (change.isEmpty()) {
            return Optional.ofNullable(damage).map(this::failure);
        }
        Snapshot newest = versions.newest();
        RecoveredTable table = new RecoveredTable(
                log.head(),
                names.known(),
                Descriptors.describing(
                        descriptor(),
                        newest,
                        LoadedRanges.of(newest, zone).map(LoadedRanges::spelt).orElse(List.of())),
                names.naming(),
                names.revisions(),
                newest.version(),
                oldest,
                new TreeMap<>(history.commitIds()).tailMap(oldest),
                sourcesOf(newest));
        return Optional.of(
                new Discrepancy(names.names(), table, history.waiting(), result(newest.version(), change, damage)));
    }

    /** A dropped table's log need not be whole: that may be why it was dropped, or vacuum may have begun on it. */
    private Discrepancy remnant() {
        long version =
                Math.max(log.lastCommit(), known == null ? 0 : known.head().version());
        RecoveredTable table = new RecoveredTable(
                log.head(),
                names.known(),
                descriptor(),
                names.naming(),
                names.revisions(),
                version,
                version,
                Map.of(),
                Map.of());
        return new Discrepancy(names.names(), table, List.of(), result(version, "dropped, and no longer whole", null));
    }

    private Discrepancy failure(KilnException cause) {
        return new Discrepancy(names.names(), null, List.of(), result(null, null, cause));
    }

    private @Nullable KilnException missingParts(RetainedLog readable) {
        List<Part> missing = parts.missingFrom(readable);
        return missing.isEmpty()
                ? null
                : ErrorCode.DAMAGED_PART.error(missing.size() + " of its parts are missing or short, such as "
                        + missing.get(0).locatedIn(root)
                        + ". Put them back from a backup. system.check names other ways to mend it.");
    }

    /** A view that has never been filled holds its sources from the start, until its next look at them. */
    private static Map<String, Long> sourcesOf(Snapshot table) {
        Optional<ViewState> state = ViewState.of(table);
        return ViewDefinition.of(table.definition()).stream()
                .flatMap(view -> view.sourceIds().stream())
                .collect(Collectors.toMap(
                        source -> source,
                        source -> state.map(found -> found.versionOf(source)).orElse(0L)));
    }

    private TableDescriptor descriptor() {
        return known == null ? TableDescriptor.create(id, names.naming().name(), root.qualified()) : known.descriptor();
    }

    private RecoveryResult result(@Nullable Long version, @Nullable String change, @Nullable KilnException failure) {
        return new RecoveryResult(
                names.naming().name().toString(),
                known == null ? null : known.head().version(),
                version,
                change,
                failure);
    }
}

package dev.kiln.maintenance;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.maintenance.Rewrites.Damage;
import dev.kiln.maintenance.VacuumResult.State;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.store.Hold;
import dev.kiln.metadata.store.NameRevision;
import dev.kiln.metadata.store.TableEntry;
import dev.kiln.metadata.store.TableHead;
import dev.kiln.metadata.store.TableRecord;
import dev.kiln.metadata.store.Tables;
import dev.kiln.metadata.store.VacuumHorizon;
import dev.kiln.metadata.store.VacuumHorizons;
import dev.kiln.metadata.store.Writers;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.files.Location;
import dev.kiln.table.journal.JournalFiles;
import dev.kiln.table.log.ColdStore;
import dev.kiln.table.log.LogEntry;
import dev.kiln.table.log.LogFiles;
import dev.kiln.table.log.Mask;
import dev.kiln.table.log.Masks;
import dev.kiln.table.log.PartPaths;
import dev.kiln.table.log.RetainedLog;
import dev.kiln.table.store.CommitTimes;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.store.TableFiles;
import dev.kiln.table.store.TableFiles.ListedPart;
import dev.kiln.table.store.Warehouse;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The vacuum of one table's directory. Its order is what makes it safe:
 *
 * <ol>
 *   <li>The files are listed, and only these can be deleted. Whoever wrote one had registered before.
 *   <li>The {@link Rewrites} whose inputs are due are verified. A damaged one keeps the version before it readable.
 *   <li>One metastore transaction expires dead writers, raises the oldest readable version and gives the {@link VacuumHorizon}.
 *       The writer of a listed part is now either still registered, or can add nothing more to the log or to a shadow.
 *   <li>The log is read at least up to the horizon's head, so it has the commits of the latter.
 *   <li>Parts that no readable version, shadow or registered writer has are deleted. No later commit can name one,
 *       because a restore of an unreadable version is refused.
 * </ol>
 *
 * <p>Each step may be repeated, or run beside another vacuum's.
 */
final class TableVacuum {
    /** A writer that is silent for this long is dead. With a shorter retention it is expired as soon as it is not live. */
    private static final Duration LONGEST_SILENCE = Duration.ofMinutes(10);

    /** Readers publish commits too and do not register, so only its age shows that a draft was abandoned. */
    private static final Duration DRAFT_LIFE = Duration.ofHours(1);

    private static final Logger LOG = LoggerFactory.getLogger(TableVacuum.class);

    private final Warehouse warehouse;
    private final StoredTable table;
    private final VacuumRequest request;
    private final Sweep sweep;
    private final Instant now;
    private final long bytesToVerify;
    private String name;
    private State state = State.UNCOMMITTED;
    private @Nullable Long oldestVersion;
    private List<Hold> holds = List.of();

    private TableVacuum(Warehouse warehouse, String id, VacuumRequest request, VacuumBounds bounds) {
        this.now = bounds.now();
        this.bytesToVerify = bounds.bytesToVerify();
        this.warehouse = warehouse;
        this.table = warehouse.table(id);
        this.request = request;
        this.sweep = new Sweep(request.dryRun());
        this.name = warehouse.root().pathTo(table.root());
    }

    static VacuumResult ofTable(Warehouse warehouse, TableEntry entry, VacuumRequest request) {
        return ofTable(warehouse, entry, request, VacuumBounds.widest(warehouse));
    }

    static VacuumResult ofTable(Warehouse warehouse, TableEntry entry, VacuumRequest request, VacuumBounds bounds) {
        TableVacuum vacuum = new TableVacuum(warehouse, entry.id(), request, bounds);
        return vacuum.report(() -> vacuum.vacuumTable(entry));
    }

    /** For a directory whose id the metastore did not know. */
    static VacuumResult ofDirectory(Warehouse warehouse, String id, VacuumRequest request) {
        TableVacuum vacuum = new TableVacuum(warehouse, id, request, VacuumBounds.widest(warehouse));
        return vacuum.report(vacuum::vacuumUncommitted);
    }

    private VacuumResult report(Runnable work) {
        KilnException failure = null;
        try {
            work.run();
            sweep.requireNoFailure();
        } catch (KilnException e) {
            if (e.kind() == ErrorKind.CANCELLED) {
                throw e;
            }
            // An interrupt fails whichever read or sync it meets, which says nothing of that file.
            Sweep.requireNotCancelled();
            failure = e;
        }
        return new VacuumResult(
                name, state, oldestVersion, sweep.parts(), sweep.logFiles(), sweep.bytes(), holds, failure);
    }

    private void vacuumTable(TableEntry entry) {
        Instant droppedAt = entry.droppedAt();
        name = entry.name();
        state = droppedAt == null ? State.LIVE : State.DROPPED;
        Optional<TableDescriptor> descriptor =
                warehouse.metastore().tables().findById(entry.id()).map(TableRecord::descriptor);
        if (descriptor.isEmpty()) {
            state = State.REMOVED;
            return;
        }
        name = descriptor.get().tableName().toString();
        Duration retention = request.retention()
                .orElseGet(() ->
                        TableProperty.RETAIN_HOURS.valueIn(descriptor.get().properties()));
        if (droppedAt == null) {
            vacuumLive(retention);
        } else if (retention.isZero() || droppedAt.plus(retention).isBefore(now)) {
            vacuumDropped(droppedAt, retention);
        }
    }

    private void vacuumLive(Duration retention) {
        if (!request.dryRun()) {
            table.publishPending();
        }
        TableFiles files = TableFiles.list(table.root());
        RetainedLog log = table.readAfresh();

        // Commit times may run ahead of this clock, which must not keep a version when none is to be kept.
        long due = retention.isZero()
                ? log.newestVersion()
                : CommitTimes.of(table, log).certainlyReachedBy(now.minus(retention));
        // What is held anyway need not be verified yet.
        long unheld = Math.min(
                due,
                warehouse
                        .metastore()
                        .horizons()
                        .preview(table.id(), due, silence(retention))
                        .oldestVersion());
        Rewrites rewrites = new Rewrites(table, log);
        long wanted = rewrites.furthestWithin(unheld, bytesToVerify);
        List<Damage> damage = rewrites.damageUpTo(wanted);
        VacuumHorizon horizon = advance(Rewrites.versionToKeep(damage, wanted), retention);
        holds = Stream.concat(holds.stream(), damage.stream().map(Damage::hold)).toList();
        TableHead head = horizon.head();
        if (head == null || head.version() > log.newestVersion()) {
            log = table.readAfresh();
        }
        long oldest = Math.max(horizon.oldestVersion(), log.oldest().version());
        oldestVersion = oldest;

        NeededParts needed = new NeededParts(log.partsFrom(oldest).keySet(), horizon);
        List<Location.Entry> masks = unneededMasks(files, log.masksFrom(oldest), horizon);
        if (!request.dryRun()
                && oldest > 0
                && !(masks.isEmpty() && files.parts().stream().allMatch(needed::include))) {
            leaveMark(files.vacuumMarks(), oldest);
        }
        deleteParts(files, needed);
        masks.forEach(sweep::deleteLogFile);
        deleteJournal(files, JournalFiles.namedFrom(log, oldest), horizon);
        trimLog(files, LogFiles.checkpointBefore(oldest));
        Optional<Damage> inUse = damage.stream().filter(Damage::live).findFirst();
        if (inUse.isPresent()) {
            throw inUse.get().toError(name);
        }
    }

    /** Needs no log, so that a table with a damaged one can be got rid of. The rows go last, so that a kill leaks nothing. */
    private void vacuumDropped(Instant droppedAt, Duration retention) {
        TableFiles files = TableFiles.list(table.root());
        VacuumHorizon horizon = advance(0, retention);
        if (!horizon.writerIds().isEmpty() || !beginPurge(droppedAt)) {
            return;
        }
        deleteParts(files, new NeededParts(Set.of(), horizon));
        unneededMasks(files, Set.of(), horizon).forEach(sweep::deleteLogFile);
        deleteJournal(files, Set.of(), horizon);
        files.log().forEach(sweep::deleteLogFile);
        deleteDirectory();
        if (!request.dryRun()) {
            warehouse.metastore().horizons().forget(table.id());
        }
        state = State.REMOVED;
    }

    /** False if the table has been brought back or is held, or if another vacuum has removed it. */
    private boolean beginPurge(Instant droppedAt) {
        Tables tables = warehouse.metastore().tables();
        try {
            table.requireNothingToRecover();
        } catch (KilnException e) {
            if (tables.findById(table.id()).isPresent()) {
                throw e;
            }
            state = State.REMOVED;
            return false;
        }
        return request.dryRun() || warehouse.reserve().spendOn(() -> tables.beginPurge(table.id(), droppedAt));
    }

    private void vacuumUncommitted() {
        TableFiles files = TableFiles.list(table.root());
        VacuumHorizon horizon = advance(0, request.retention().orElse(LONGEST_SILENCE));
        if (horizon.head() != null) {
            state = State.LIVE;
        } else if (horizon.writerIds().isEmpty()) {
            // Listed again, since another vacuum may have removed a dropped table meanwhile.
            requireNoCommit();
            deleteParts(files, new NeededParts(Set.of(), horizon));
            unneededMasks(files, Set.of(), horizon).forEach(sweep::deleteLogFile);
            deleteJournal(files, Set.of(), horizon);
            deleteDirectory();
        }
    }

    /** A table that the metastore has lost looks like a creation that never committed, but for its log. */
    private void requireNoCommit() {
        long last = new LogFiles(table.root()).lastCommit();
        if (last >= 0) {
            throw ErrorCode.METASTORE_BEHIND.error(
                    "The log in " + table.root() + " has version " + last
                            + ", which the metastore does not know, so nothing was deleted. Run CALL system.recover() to adopt the table.");
        }
    }

    /** For how long a writer may be silent. */
    static Duration silence(Duration retention) {
        return Collections.max(List.of(Writers.LIVE_FOR, Collections.min(List.of(retention, LONGEST_SILENCE))));
    }

    private VacuumHorizon advance(long wanted, Duration retention) {
        Duration silence = silence(retention);
        // After the listing: another metastore's writers are unknown to this one.
        warehouse.ownership().requireStillOwner();
        VacuumHorizons horizons = warehouse.metastore().horizons();
        VacuumHorizon horizon = request.dryRun()
                ? horizons.preview(table.id(), wanted, silence)
                : warehouse.reserve().spendOn(() -> horizons.advance(table.id(), wanted, silence));
        holds = horizon.holds();
        return horizon;
    }

    /** If the metastore forgets a vacuum that was cut short, a recovery could not otherwise tell its work from damage. */
    private void leaveMark(List<LogEntry> marks, long oldest) {
        if (marks.stream().allMatch(mark -> mark.version() < oldest) && new LogFiles(table.root()).markVacuum(oldest)) {
            marks.forEach(sweep::deleteUncounted);
        }
    }

    private void deleteParts(TableFiles files, NeededParts needed) {
        Set<String> borrowed = files.stores().stream()
                .filter(store -> !store.isOwnedBy(table.root()))
                .map(ColdStore::writerId)
                .collect(Collectors.toSet());
        files.parts().stream()
                .filter(part ->
                        !needed.include(part) && !(PartPaths.isCold(part.path()) && borrowed.contains(part.writerId())))
                .forEach(sweep::deletePart);
        files.groups().forEach(sweep::deleteIfEmpty);
        deleteStores(files.stores(), needed, borrowed);
    }

    /** A pointer goes last, since nothing else leads to what is in its store. A copy of the table only lets go of the original's. */
    private void deleteStores(List<ColdStore> stores, NeededParts needed, Set<String> borrowed) {
        if (stores.isEmpty()) {
            return;
        }
        sweep.requireNoFailure();
        Set<String> inUse = needed.coldWriters();
        for (ColdStore store : stores) {
            if (inUse.contains(store.writerId())) {
                continue;
            }
            if (borrowed.contains(store.writerId())) {
                LOG.warn(
                        "{} no longer needs {}, which is left for the warehouse that this one is a copy of. If that is gone, delete it.",
                        name,
                        store.directory());
                sweep.deleteUncounted(store.pointer());
            } else {
                // The writer may have opened the store, or stored more, between the listing and its end.
                store.afresh(table.root())
                        .filter(ended -> TableFiles.partsIn(table.root(), ended).isEmpty())
                        .ifPresent(this::deleteEmptied);
            }
        }
    }

    /** Only a mark and empty directories are left, which are not worth a vacuum that fails for as long as they are out of reach. */
    private void deleteEmptied(ColdStore store) {
        if (request.dryRun()) {
            return;
        }
        store.recordEmptied();
        Sweep remains = new Sweep(false);
        remains.deleteUncounted(store.mark());
        remains.deleteIfEmpty(store.directory());
        remains.deleteIfEmpty(store.directory().parent());
        sweep.deleteUncounted(store.pointer());
    }

    /** By the same rule as parts. */
    private List<Location.Entry> unneededMasks(TableFiles files, Set<Mask> needed, VacuumHorizon horizon) {
        Set<String> named =
                needed.stream().flatMap(mask -> mask.file().stream()).collect(Collectors.toSet());
        return files.masks().stream()
                .filter(file -> !named.contains(table.root().pathTo(file.location()))
                        && Masks.isOfNoneOf(horizon.writerIds(), file.location().name()))
                .toList();
    }

    /** By the same rule as parts. */
    private void deleteJournal(TableFiles files, Set<String> named, VacuumHorizon horizon) {
        files.journal().stream()
                .filter(file -> !named.contains(file.location().name()))
                .filter(file -> JournalFiles.writerOf(file.location().name())
                        .filter(writer -> !horizon.writerIds().contains(writer))
                        .isPresent())
                .forEach(sweep::deleteLogFile);
    }

    /** Follows the parts, because a checkpoint may need the room. */
    private void trimLog(TableFiles files, long checkpoint) {
        files.log().stream()
                .filter(entry -> entry.kind() == LogEntry.Kind.DRAFT
                        && entry.file().modifiedAt().isBefore(now.minus(DRAFT_LIFE)))
                .forEach(sweep::deleteLogFile);
        List<LogEntry> replaced = files.log().stream()
                .filter(entry -> entry.isCommitOrCheckpoint() && entry.version() < checkpoint)
                .toList();
        if (!replaced.isEmpty() && secure(checkpoint)) {
            replaced.forEach(sweep::deleteLogFile);
        }
    }

    /** Returns false if another vacuum has gone further, and so trims the log itself. */
    private boolean secure(long checkpoint) {
        LogFiles log = new LogFiles(table.root());
        try {
            if (!request.dryRun() || log.hasCheckpoint(checkpoint)) {
                log.secureCheckpoint(checkpoint);
            }
            return true;
        } catch (KilnException e) {
            if (LogFiles.checkpointBefore(
                            warehouse.metastore().horizons().current(table.id()).oldestVersion())
                    > checkpoint) {
                return false;
            }
            throw e;
        }
    }

    /** The name goes last, so that a recovery does not take what is left for a table that was never dropped. */
    private void deleteDirectory() {
        sweep.requireNoFailure();
        sweep.deleteWithFiles(warehouse.nameFiles().directory(NameRevision.Subject.TABLE, table.id()));
        sweep.deleteIfEmpty(JournalFiles.of(table).directory());
        sweep.deleteIfEmpty(table.root().resolve(Mask.DIRECTORY));
        sweep.deleteIfEmpty(table.root().resolve(ColdStore.DIRECTORY));
        sweep.deleteIfEmpty(table.root().resolve(LogEntry.DIRECTORY));
        sweep.deleteIfEmpty(table.root());
        sweep.requireNoFailure();
    }

    /** Every reason to keep a part. */
    private record NeededParts(Set<String> inReadableVersions, VacuumHorizon horizon) {
        Set<String> coldWriters() {
            Stream<String> named = inReadableVersions.stream()
                    .filter(PartPaths::isCold)
                    .flatMap(path -> PartPaths.writerOf(StringUtils.substringAfterLast(path, "/")).stream());
            return Stream.concat(named, horizon.writerIds().stream()).collect(Collectors.toSet());
        }

        boolean include(ListedPart part) {
            return inReadableVersions.contains(part.path())
                    || horizon.shadowParts().contains(part.path())
                    || horizon.writerIds().contains(part.writerId());
        }
    }
}

package dev.kiln.maintenance.recovery;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.Claim;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.metadata.store.NameRevision;
import dev.kiln.metadata.store.NameRevision.Subject;
import dev.kiln.metadata.store.NamespaceNaming;
import dev.kiln.metadata.store.NamespaceRecord;
import dev.kiln.metadata.store.RecoveredTable;
import dev.kiln.retry.Retry;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.LogFiles;
import dev.kiln.table.store.Warehouse;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Brings a metastore up to its warehouse's files. It deletes no file, and is safe beside running work. */
public final class Recovery {
    private static final int ATTEMPTS = 3;

    private final Warehouse warehouse;
    private final ZoneId zone;

    /** The zone is that in which loaded ranges are spelt. */
    public Recovery(Warehouse warehouse, ZoneId zone) {
        this.warehouse = warehouse;
        this.zone = zone;
    }

    /** Recovers everything. A table's failure is only reported. */
    public List<RecoveryResult> ofWarehouse(boolean dryRun) {
        return run(discrepancies -> discrepancies, dryRun);
    }

    /** Recovers the tables that have or had a name, with their views and sources. A failure among them is thrown. */
    public List<RecoveryResult> ofTable(TableName name, boolean dryRun) {
        Optional<String> id =
                metastore().tables().find(name).map(table -> table.descriptor().id());
        List<RecoveryResult> results = run(
                discrepancies -> withRelated(
                        discrepancies,
                        discrepancy -> discrepancy.names().contains(name)
                                || id.filter(discrepancy::reads).isPresent()),
                dryRun);
        if (id.isEmpty() && results.stream().allMatch(result -> result.version() == null && result.failure() == null)) {
            throw ErrorCode.TABLE_NOT_FOUND.error("Cannot recover " + name
                    + ": neither the metastore nor the files have it. Check its name, or name none to recover all.");
        }
        for (RecoveryResult result : results) {
            KilnException failure = result.failure();
            if (failure != null && result.change() == null) {
                throw failure.code().error("Cannot recover " + result.name() + ". " + failure.getMessage(), failure);
            }
        }
        return results;
    }

    /** Names a table that lacks a file of some version that the metastore has, and says which. */
    Optional<String> firstGap() {
        return surveyTables().stream()
                .filter(discrepancy -> discrepancy.result().failure() != null || discrepancy.losesHistory())
                .map(discrepancy -> discrepancy.result().name() + ". "
                        + Objects.requireNonNullElse(discrepancy.result().error(), "Its older versions are not there."))
                .findFirst();
    }

    private List<RecoveryResult> run(UnaryOperator<List<Discrepancy>> choice, boolean dryRun) {
        return Retry.times(ATTEMPTS).despite(Recovery::isRace, () -> {
            List<RecoveryResult> results = new ArrayList<>();
            List<List<NameRevision>> namespaces = surveyNamespaces(results);
            ViewSurvey views = ViewSurvey.of(warehouse);
            results.addAll(views.results());
            List<Discrepancy> discrepancies =
                    withDistinctNames(withoutOrphanedViews(choice.apply(surveyTables())), views);
            discrepancies.forEach(discrepancy -> results.add(discrepancy.result()));
            results.sort(Comparator.comparing(RecoveryResult::name));
            if (!dryRun) {
                views.adoptDropped();
                adopt(namespaces, discrepancies);
                views.adoptLive();
            }
            return results;
        });
    }

    private static boolean isRace(Exception failure) {
        return failure instanceof KilnException known
                && (known.kind() == ErrorKind.CONFLICT || known.kind() == ErrorKind.ALREADY_EXISTS);
    }

    private void adopt(List<List<NameRevision>> namespaces, List<Discrepancy> discrepancies) {
        discrepancies.stream()
                .flatMap(discrepancy -> discrepancy.unpublished().stream())
                .forEach(this::publish);
        metastore().recoveries().adopt(namespaces, recoveredIn(discrepancies));
    }

    private void publish(Claim claim) {
        LogFiles log = new LogFiles(warehouse.table(claim.tableId()).root());
        try {
            if (!log.publish(claim.version(), claim.bytes())) {
                throw ErrorCode.CONCURRENT_WRITE.error(
                        log.commitFile(claim.version()) + " appeared during the recovery. Recover again.");
            }
        } catch (IOException e) {
            throw ErrorCode.STORAGE_FAILED.error(
                    "Cannot write " + log.commitFile(claim.version()) + ": " + e
                            + ". Check that the warehouse is writable and has room, and recover again.",
                    e);
        }
    }

    private List<List<NameRevision>> surveyNamespaces(List<RecoveryResult> results) {
        List<List<NameRevision>> behind = new ArrayList<>();
        for (String id : warehouse.nameFiles().namespaceIds()) {
            try {
                List<NameRevision> inFiles = warehouse.nameFiles().read(Subject.NAMESPACE, id);
                if (!metastore().names().of(id).containsAll(inFiles)) {
                    NamespaceNaming naming = NamespaceNaming.in(inFiles.get(inFiles.size() - 1));
                    behind.add(inFiles);
                    changeOf(naming)
                            .ifPresent(change -> results.add(
                                    new RecoveryResult(naming.name().toString(), null, null, change, null)));
                }
            } catch (KilnException e) {
                results.add(failed(warehouse.nameFiles().directory(Subject.NAMESPACE, id), e));
            }
        }
        return behind;
    }

    private Optional<String> changeOf(NamespaceNaming naming) {
        Optional<NamespaceRecord> known = metastore().namespaces().find(naming.name());
        if (naming.dropped()) {
            return known.map(found -> "dropped, if it is empty");
        }
        return known.isEmpty()
                ? Optional.of("added")
                : known.filter(found -> !found.properties().equals(naming.properties()))
                        .map(found -> "adopted its properties");
    }

    private List<Discrepancy> surveyTables() {
        Set<String> ids = new TreeSet<>(warehouse.tableDirectories());
        metastore().tables().all().forEach(table -> ids.add(table.id()));
        // A vacuum that trims the log can fail one look at a sound table.
        return ids.stream()
                .flatMap(
                        id -> survey(id)
                                .flatMap(first -> first.result().failure() == null ? Optional.of(first) : survey(id))
                                .stream())
                .toList();
    }

    private Optional<Discrepancy> survey(String id) {
        try {
            return new TableSurvey(warehouse, id, zone).discrepancy();
        } catch (KilnException e) {
            return Optional.of(new Discrepancy(
                    Set.of(), null, List.of(), failed(warehouse.table(id).root(), e)));
        }
    }

    private RecoveryResult failed(Location directory, KilnException failure) {
        return new RecoveryResult(warehouse.root().pathTo(directory), null, null, null, failure);
    }

    private static List<Discrepancy> withRelated(List<Discrepancy> all, Predicate<Discrepancy> wanted) {
        List<Discrepancy> chosen = new ArrayList<>(all.stream().filter(wanted).toList());
        for (int next = 0; next < chosen.size(); next++) {
            Discrepancy known = chosen.get(next);
            chosen.addAll(all.stream()
                    .filter(other -> other.isRelatedTo(known) && !chosen.contains(other))
                    .toList());
        }
        return chosen;
    }

    /** A source can be dropped while the metastore knows nothing of its view. */
    private List<Discrepancy> withoutOrphanedViews(List<Discrepancy> discrepancies) {
        Set<String> dropped = new HashSet<>();
        metastore().tables().all().stream()
                .filter(table -> table.droppedAt() != null)
                .forEach(table -> dropped.add(table.id()));
        for (RecoveredTable table : recoveredIn(discrepancies)) {
            if (table.naming().isDropped()) {
                dropped.add(table.id());
            } else {
                dropped.remove(table.id());
            }
        }
        List<Discrepancy> next = discrepancies.stream()
                .map(discrepancy -> discrepancy.isLive() && dropped.stream().anyMatch(discrepancy::reads)
                        ? discrepancy.droppedAt(
                                Instant.ofEpochMilli(metastore().clock().millis()))
                        : discrepancy)
                .toList();
        return next.equals(discrepancies) ? discrepancies : withoutOrphanedViews(next);
    }

    private static List<RecoveredTable> recoveredIn(List<Discrepancy> discrepancies) {
        return discrepancies.stream()
                .flatMap(discrepancy -> Stream.ofNullable(discrepancy.recovered()))
                .toList();
    }

    /** A table that has been given a name since the metastore went back keeps it, as people are using it. */
    private List<Discrepancy> withDistinctNames(List<Discrepancy> discrepancies, ViewSurvey views) {
        Set<String> adopted =
                recoveredIn(discrepancies).stream().map(RecoveredTable::id).collect(Collectors.toSet());
        Set<TableName> taken = new HashSet<>();
        List<Discrepancy> distinct = new ArrayList<>();
        for (Discrepancy discrepancy : discrepancies.stream()
                .sorted(Comparator.comparingInt((Discrepancy one) -> one.names().size())
                        .thenComparing(one -> one.result().knownVersion() == null))
                .toList()) {
            RecoveredTable table = discrepancy.recovered();
            boolean clashes = table != null
                    && !table.naming().isDropped()
                    && (metastore()
                                    .tables()
                                    .find(table.naming().name())
                                    .filter(holder -> !adopted.contains(
                                            holder.descriptor().id()))
                                    .isPresent()
                            || views.keeps(table.naming().name())
                            || !taken.add(table.naming().name()));
            distinct.add(
                    table != null && clashes
                            ? discrepancy.renamedTo(
                                    NameSurvey.standIn(table.naming().name(), table.id()))
                            : discrepancy);
        }
        return distinct;
    }

    private Metastore metastore() {
        return warehouse.metastore();
    }
}

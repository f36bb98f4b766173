package dev.kiln.maintenance.recovery;

import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.metadata.store.NameRevision;
import dev.kiln.metadata.store.NameRevision.Subject;
import dev.kiln.metadata.store.PlainViewRecord;
import dev.kiln.metadata.store.ViewNaming;
import dev.kiln.table.files.Location;
import dev.kiln.table.store.Warehouse;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The plain views of which the files know more than the metastore.
 *
 * @param behind the published revisions of each
 */
record ViewSurvey(Metastore metastore, List<List<NameRevision>> behind, List<RecoveryResult> results) {
    static ViewSurvey of(Warehouse warehouse) {
        Metastore metastore = warehouse.metastore();
        List<List<NameRevision>> behind = new ArrayList<>();
        List<RecoveryResult> results = new ArrayList<>();
        for (String id : warehouse.nameFiles().viewIds()) {
            try {
                List<NameRevision> inFiles = warehouse.nameFiles().read(Subject.VIEW, id);
                if (!metastore.names().of(id).containsAll(inFiles)) {
                    ViewNaming view = lastOf(inFiles);
                    behind.add(inFiles);
                    changeOf(view, metastore.plainViews().find(view.name()))
                            .ifPresent(change ->
                                    results.add(new RecoveryResult(view.name().toString(), null, null, change, null)));
                }
            } catch (KilnException e) {
                Location directory = warehouse.nameFiles().directory(Subject.VIEW, id);
                results.add(new RecoveryResult(warehouse.root().pathTo(directory), null, null, null, e));
            }
        }
        return new ViewSurvey(metastore, behind, results);
    }

    /** Whether a view has this name, and will still have it. */
    boolean keeps(TableName name) {
        return metastore.plainViews().find(name).isPresent()
                && behind.stream().map(ViewSurvey::lastOf).noneMatch(new ViewNaming(name, null)::equals);
    }

    /** Comes before the tables, which may have taken these names. */
    void adoptDropped() {
        behind.stream().filter(view -> lastOf(view).definition() == null).forEach(metastore.plainViews()::recover);
    }

    /** Comes after the tables, which may have given these names up. */
    void adoptLive() {
        behind.stream().filter(view -> lastOf(view).definition() != null).forEach(metastore.plainViews()::recover);
    }

    private static Optional<String> changeOf(ViewNaming view, Optional<PlainViewRecord> known) {
        if (view.definition() == null) {
            return known.map(found -> "dropped");
        }
        return known.isEmpty()
                ? Optional.of("added")
                : known.filter(found -> !found.definition().equals(view.definition()))
                        .map(found -> "adopted its definition");
    }

    private static ViewNaming lastOf(List<NameRevision> revisions) {
        return ViewNaming.in(revisions.get(revisions.size() - 1));
    }
}

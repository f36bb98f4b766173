package dev.kiln.loader.view;

import dev.kiln.catalog.TableTarget;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.store.Dependencies;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.metadata.store.TableRecord;
import dev.kiln.table.definition.TableDefinition;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** {@code DROP MATERIALIZED VIEW}. With {@code cascade}, the views above it go at the same moment. */
public record DropView(TableTarget target, boolean ifExists, boolean cascade) {
    /** The view, and those that would go with it. */
    public List<TableTarget> targets() {
        Metastore metastore = target.catalog().warehouse().metastore();
        Set<String> doomed = new HashSet<>();
        target.descriptor().ifPresent(view -> collect(view.id(), metastore.dependencies(), doomed));
        return Stream.concat(
                        Stream.of(target),
                        doomed.stream()
                                .map(id -> TableTarget.of(
                                        target.catalog(),
                                        metastore.tables().naming(id).name())))
                .toList();
    }

    public void run() {
        Metastore metastore = target.catalog().warehouse().metastore();
        // The metastore alone is asked, so that a view with a damaged log can be got rid of.
        Optional<TableDescriptor> found =
                target.name().flatMap(metastore.tables()::find).map(TableRecord::descriptor);
        if (target.plainView().isPresent()) {
            throw ErrorCode.INVALID_SQL.error(
                    "Cannot drop " + target + " as a materialized view: it stores no rows. Use DROP VIEW.");
        }
        if (found.isEmpty()) {
            if (!ifExists) {
                throw ErrorCode.TABLE_NOT_FOUND.error("Cannot drop the materialized view " + target
                        + ": it does not exist. SHOW MATERIALIZED VIEWS lists those that do.");
            }
            return;
        }
        if (!found.get().properties().containsKey(TableDefinition.VIEW)) {
            throw ErrorCode.INVALID_SQL.error("Cannot drop " + found.get().tableName()
                    + " as a materialized view: it is a table. Use DROP TABLE.");
        }
        Set<String> doomed = new HashSet<>();
        collect(found.get().id(), metastore.dependencies(), doomed);
        target.catalog().warehouse().reserve().spendIfFull(() -> {
            metastore.tables().dropAll(doomed);
            return doomed;
        });
    }

    private void collect(String id, Dependencies dependencies, Set<String> doomed) {
        if (doomed.add(id) && cascade) {
            dependencies.viewsOf(id).forEach(above -> collect(above, dependencies, doomed));
        }
    }
}

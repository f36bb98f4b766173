package dev.kiln.loader.view;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.SourceNames;
import dev.kiln.catalog.TableTarget;
import dev.kiln.compat.failure.Failures;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.loader.rebuild.Rebuild;
import dev.kiln.loader.rebuild.RebuildListener;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.metadata.job.JobOutcome;
import dev.kiln.table.derived.InlinedView;
import dev.kiln.table.job.Job;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.WriterRole;
import dev.kiln.table.store.Writes;
import dev.kiln.views.definition.View;
import dev.kiln.views.definition.ViewChains;
import dev.kiln.views.definition.ViewDraft;
import dev.kiln.views.definition.VisibleProjects;
import dev.kiln.views.refresh.Refresh;
import dev.kiln.views.refresh.RefreshStep;
import dev.kiln.views.refresh.ViewKeeper;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;

/** {@code CREATE MATERIALIZED VIEW}. The view appears together with its rows, or not at all. */
public record CreateView(
        TableTarget target, String query, ViewDraft.Options options, IfExists ifExists, boolean withData) {
    public enum IfExists {
        FAIL,
        SKIP,
        REPLACE;

        public static IfExists of(boolean orReplace, boolean ifNotExists) {
            return orReplace ? REPLACE : ifNotExists ? SKIP : FAIL;
        }
    }

    public void run(SparkSession spark) {
        spark.withActive(() -> Failures.explaining("Cannot create the materialized view " + target + ".", () -> {
            Optional<PinnedTable> existing = target.find();
            if (target.plainView().isPresent()) {
                if (ifExists != IfExists.SKIP) {
                    throw ErrorCode.TABLE_ALREADY_EXISTS.error(
                            "A plain view has its name. Drop that, or choose another name.");
                }
            } else if (existing.isEmpty()) {
                ViewDraft draft = draftOverCurrentViews(spark);
                asJob(spark, JobKind.REFRESH, () -> create(draft));
            } else if (ifExists == IfExists.FAIL) {
                throw ErrorCode.TABLE_ALREADY_EXISTS.error(existing.get().name()
                        + " already exists. Say OR REPLACE or IF NOT EXISTS, or choose another name.");
            } else if (ifExists == IfExists.REPLACE) {
                View view = View.of(existing.get())
                        .orElseThrow(
                                () -> ErrorCode.ROWS_AT_RISK.error(
                                        existing.get().name()
                                                + " is a table, whose rows OR REPLACE would lose. Choose another name, or rename the table first."));
                ViewDraft draft = draftOverCurrentViews(spark);
                asJob(
                        spark,
                        JobKind.REBUILD,
                        () -> Rebuild.replace(spark, view, draft, withData, RebuildListener.REPORTING));
            }
            return target;
        }));
    }

    /** The view as it would be made. */
    public ViewDraft draft(SparkSession spark) {
        try {
            ViewDraft draft = ViewDraft.of(
                    target.catalog().creatableName(target.identifier()),
                    query,
                    options,
                    // The query is analysed in a copy of the session, which has no current project.
                    new ViewDraft.Sources() {
                        @Override
                        public Optional<InlinedView> view(List<String> spelling) {
                            return spark.withActive(() -> inlined(resolve(spark, spelling), spelling));
                        }

                        @Override
                        public ViewDraft.Found find(List<String> spelling) {
                            return spark.withActive(() -> found(resolve(spark, spelling), spelling));
                        }
                    });
            ViewChains.requireShort(
                    target.catalog().warehouse(),
                    draft.definition(),
                    target.find().flatMap(View::of));
            return draft;
        } catch (NoSuchNamespaceException e) {
            throw ErrorCode.NAMESPACE_NOT_FOUND.error("Its database does not exist. Make it with CREATE NAMESPACE.", e);
        }
    }

    /** Filling it refreshes the views below, which may give their columns other types. */
    private ViewDraft draftOverCurrentViews(SparkSession spark) {
        ViewDraft draft = draft(spark);
        List<PinnedTable> sources = draft.definition().sourceIds().stream()
                .map(target.catalog().warehouse()::pin)
                .toList();
        return withData && Refresh.remakeAmong(sources) ? draft(spark) : draft;
    }

    private void asJob(SparkSession spark, JobKind kind, Runnable work) {
        Job.run(
                target.catalog().warehouse().metastore(),
                target.job(spark, kind, Optional.empty()),
                () -> {
                    work.run();
                    return JobOutcome.DONE;
                },
                outcome -> outcome);
    }

    private void create(ViewDraft draft) {
        StoredTable stored =
                target.catalog().warehouse().table(UUID.randomUUID().toString());
        Snapshot nothing = Snapshot.beforeCreation(LogMetadata.of(stored.id(), draft.table(), 0));
        View view = View.of(new PinnedTable(draft.name(), stored, nothing)).orElseThrow();
        try {
            Writes.run(
                    stored.beginCreating(draft.name(), "CREATE MATERIALIZED VIEW", WriterRole.VIEW_KEEPER),
                    transaction -> fill(transaction, view, draft));
        } catch (KilnException e) {
            if (e.kind() != ErrorKind.ALREADY_EXISTS || ifExists != IfExists.SKIP) {
                throw e;
            }
            return;
        }
        // Those who wrote to its sources meanwhile did not know of it.
        ViewKeeper.catchUp(view.at(stored.newest()));
    }

    private void fill(Transaction transaction, View view, ViewDraft draft) {
        StoredTable stored = transaction.table();
        stored.metastore().dependencies().add(stored.id(), Refresh.versionsOf(view.newestSources()));
        Change change = Change.of("CREATE MATERIALIZED VIEW", Map.of());
        try {
            if (withData) {
                Job.step("Backfill");
                view.newestSources()
                        .values()
                        .forEach(source -> View.of(source).ifPresent(below -> Refresh.withThoseBelow(below, false)));
                change = RefreshStep.inFull(transaction, view, view.newestSources(), "it was created")
                        .addTo(change, view.table().snapshot());
            }
        } catch (Exception e) {
            stored.metastore().dependencies().abandon(stored.id());
            throw e;
        }
        transaction.create(draft.table(), change);
    }

    private TableTarget resolve(SparkSession spark, List<String> spelling) {
        SourceNames names = new SourceNames(spark);
        SourceNames.Resolved name = names.resolve(spelling);
        if (names.isTemporaryView(spelling)
                || !(name.catalog() instanceof InternalCatalog catalog)
                || !catalog.warehouse()
                        .root()
                        .equals(target.catalog().warehouse().root())) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "Its query reads " + String.join(".", spelling)
                            + ", which is not an internal table of the same catalog, so its changes cannot be followed. Load it into one first.");
        }
        TableTarget source = new TableTarget(catalog, name.identifier());
        if (!source.name().map(VisibleProjects.toUserOf(spark)::include).orElse(true)) {
            throw ErrorCode.INVALID_VIEW.error("Its query reads a table outside your projects. Ask for a role there.");
        }
        return source;
    }

    private static Optional<InlinedView> inlined(TableTarget source, List<String> spelling) {
        return source.plainView()
                .map(view -> new InlinedView(spelling, source.catalog().name(), view.name(), view.definition()));
    }

    private static ViewDraft.Found found(TableTarget source, List<String> spelling) {
        String written = String.join(".", spelling);
        PinnedTable table = source.find()
                .orElseThrow(() -> ErrorCode.TABLE_NOT_FOUND.error("Its query reads " + written
                        + ", which is no table or view. SHOW TABLES lists those that there are."));
        if (table.definition().isLink()) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "Its query reads " + written + ", which is a link to Kylin's files, so its"
                            + " changes cannot be followed. Import it with --mode copy first.");
        }
        return ViewDraft.Found.of(source.catalog().name(), table);
    }
}

package dev.kiln.views.definition;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ChangedDefault;
import dev.kiln.compat.Trees;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.derived.InlinedView;
import dev.kiln.table.derived.ViewDefinition;
import dev.kiln.table.derived.ViewSource;
import dev.kiln.table.derived.ViewState;
import dev.kiln.table.log.CommitSummary;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.PinnedTable;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;

/** A materialized view at one version. */
public final class View {

    /** By the stored definitions of the view and of those whose states it merges. A plan does not depend on the sources' versions or on the session. */
    private static final Cache<List<String>, ViewPlan> PLANS =
            Caffeine.newBuilder().maximumSize(256).build();

    private final PinnedTable table;
    private final ViewDefinition definition;

    private View(PinnedTable table, ViewDefinition definition) {
        this.table = table;
        this.definition = definition;
    }

    /** Empty for a table that is not a view. */
    public static Optional<View> of(PinnedTable table) {
        return ViewDefinition.of(table.definition()).map(definition -> new View(table, definition));
    }

    public PinnedTable table() {
        return table;
    }

    public TableName name() {
        return table.name();
    }

    public ViewDefinition definition() {
        return definition;
    }

    /** Empty if it has never been filled. */
    public Optional<ViewState> state() {
        return ViewState.of(table.snapshot());
    }

    /** The time by the metastore's clock. */
    public Instant now() {
        return table.stored().metastore().clock().instant();
    }

    /** Whether a wrong clock has made groups final that are still open. They may have missed changes since. */
    public boolean isFrozenEarly() {
        return state().filter(state -> EarlyFreeze.isIn(table, state)).isPresent();
    }

    /** The time from which {@code freezeAfter} is counted back, once any early freeze has been undone. */
    public Instant frozenAt() {
        return isFrozenEarly() ? now() : state().map(ViewState::frozenAt).orElse(Instant.EPOCH);
    }

    /** The time to record for a refresh that ends now. One before {@code frozenAt} would look like an early freeze. */
    public Instant timeOfRefresh(Instant frozenAt) {
        return table.definition().property(TableProperty.FREEZE_AFTER).isEmpty()
                ? now()
                : Collections.max(List.of(now(), frozenAt));
    }

    public View at(Snapshot snapshot) {
        return of(table.at(snapshot)).orElseThrow();
    }

    /** Empty if the view stores its query's own rows. */
    public Optional<Grouping> grouping() {
        return definition.storesStates() ? Optional.ofNullable(plan().grouping()) : Optional.empty();
    }

    /** A new relation each time, with the table's own columns. */
    public LogicalPlan storedRows() {
        return ClickHouseTableV2.relationOf(table);
    }

    /** Each source at its newest version, by id. */
    public Map<String, PinnedTable> newestSources() {
        return definition.sourceIds().stream()
                .collect(Collectors.toMap(
                        id -> id, table.stored().warehouse()::pin, (first, second) -> first, LinkedHashMap::new));
    }

    /** When it, or a view below it, first fell behind its sources. Empty if it has what its query gives now. */
    public Optional<Instant> staleSince() {
        Optional<ViewState> state = state();
        if (state.isEmpty()) {
            return Optional.of(Instant.ofEpochMilli(table.snapshot().metadata().createdAt()));
        }
        if (isFrozenEarly() || Rebinding.of(this).isDue()) {
            return Optional.of(
                    Collections.min(List.of(now(), state.get().lastRefresh().at())));
        }
        return newestSources().values().stream()
                .flatMap(source -> Stream.concat(
                        state.get().reflects(source.snapshot())
                                ? Stream.empty()
                                : Stream.of(firstChangeAfter(
                                        state.get().versionOf(source.stored().id()), source)),
                        of(source).flatMap(View::staleSince).stream()))
                .min(Comparator.naturalOrder());
    }

    /** How {@code merge_state} computes a column, in a form that is equal for two definitions if their states can be mixed. */
    public Optional<Expression> mergeFormula(String column) {
        return grouping()
                .filter(found -> definition.schema().getFieldIndex(column).isDefined())
                .map(found -> MergeStates.formula(this, found, column));
    }

    public ViewPlan plan() {
        ViewPlan plan = compiled();
        if (!isStoredBy(plan)) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "The materialized view " + name() + " stores other states than its query now needs. "
                            + (mergesStates()
                                    ? "Run REFRESH MATERIALIZED VIEW."
                                    : "Rebuild it with CREATE OR REPLACE MATERIALIZED VIEW."));
        }
        return plan;
    }

    /** Whether the states that it merges have other types by now, so that it cannot be read until it is made anew. */
    public boolean hasOutdatedStates() {
        return mergesStates() && !isStoredBy(compiled());
    }

    private boolean mergesStates() {
        return definition.sources().stream().anyMatch(source -> !source.merged().isEmpty());
    }

    private boolean isStoredBy(ViewPlan plan) {
        return DataType.equalsIgnoreNullability(
                plan.storedSchema(), table.definition().schema());
    }

    private ViewPlan compiled() {
        List<String> key = Stream.concat(
                        Stream.of(table),
                        definition.sources().stream()
                                .filter(source -> !source.merged().isEmpty())
                                .map(source -> table.stored().warehouse().pin(source.tableId())))
                .map(view -> requireNonNull(view.definition().properties().get(TableDefinition.VIEW)))
                .toList();
        // Compiling asks for the plans of the views below, which a cache's own loader must not do.
        ViewPlan plan = PLANS.getIfPresent(key);
        if (plan == null) {
            plan = compile();
            PLANS.put(key, plan);
        }
        return plan;
    }

    /** The plan, for computing rows from the sources. Throws if this Spark would give other rows than the one that made the view. */
    public ViewPlan planToCompute() {
        ViewPlan plan = plan();
        for (ChangedDefault setting : ChangedDefault.ALL) {
            String value = definition.settings().getOrDefault(setting.key(), setting.oldValue());
            if (setting.isSupported() || value.equalsIgnoreCase(setting.oldValue())) {
                continue;
            }
            Optional<Expression> reader = Trees.nodes(plan.query())
                    .flatMap(Trees::expressionsOf)
                    .filter(setting::isReadBy)
                    .findFirst();
            if (reader.isPresent()) {
                throw ErrorCode.UNSUPPORTED_OPERATION.error("The materialized view " + name() + " computes "
                        + reader.get().prettyName()
                        + " with " + setting.key() + " = " + value
                        + ", which this Spark does not have. Refresh it with Spark 4, or make it anew"
                        + " here with CREATE OR REPLACE MATERIALIZED VIEW, after which both can.");
            }
        }
        return plan;
    }

    private static Instant firstChangeAfter(long version, PinnedTable source) {
        return Instant.ofEpochMilli(source.stored().history().stream()
                .filter(commit -> commit.version() > version && (commit.rowsAdded() > 0 || commit.rowsRemoved() > 0))
                .mapToLong(CommitSummary::committedAt)
                .findFirst()
                .orElse(source.snapshot().committedAt()));
    }

    private ViewPlan compile() {
        ViewPlan plan = ViewSettings.applying(
                definition.settings(),
                session -> ViewPlan.of(
                        analyse(session), id -> of(table.stored().warehouse().pin(id))));
        if (Trees.nodes(plan.query()).flatMap(Trees::expressionsOf).anyMatch(Catalyst::isUserDefined)) {
            throw ErrorCode.INVALID_VIEW.error(
                    "A function of this session hides one of Spark's that the materialized view " + name()
                            + " uses. Give it another name.");
        }
        return plan;
    }

    private LogicalPlan analyse(SparkSession session) {
        try {
            return ViewPlan.analyse(session, definition.query(), new ViewPlan.Scope() {
                @Override
                public Optional<InlinedView> view(List<String> spelling) {
                    return definition.inlined().stream()
                            .filter(view -> view.spelling().equals(spelling))
                            .findFirst();
                }

                @Override
                public ViewSource source(List<String> spelling) {
                    return definition.sources().stream()
                            .filter(source -> source.spelling().equals(spelling))
                            .findFirst()
                            .orElseThrow();
                }
            });
        } catch (Exception e) {
            // Spark throws checked exceptions without declaring them.
            if (e instanceof AnalysisException unknown) {
                throw ErrorCode.UNSUPPORTED_OPERATION.error(
                        "This Spark cannot analyse the query of the materialized view " + name()
                                + ". Use the view with the Spark that made it, or make it anew here with CREATE OR REPLACE MATERIALIZED VIEW. "
                                + unknown.getSimpleMessage(),
                        e);
            }
            throw e;
        }
    }
}

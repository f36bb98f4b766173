package dev.kiln.views.definition;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.TableName;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.definition.ViewProperties;
import dev.kiln.table.derived.InlinedView;
import dev.kiln.table.derived.RefreshPolicy;
import dev.kiln.table.derived.ViewDefinition;
import dev.kiln.table.derived.ViewSource;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.types.StoredTypes;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.optimizer.ColumnPruning;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;

/** A view that is being defined: its query bound to tables, and the table that will store it. */
public record ViewDraft(TableName name, TableDefinition table, ViewDefinition definition, ViewPlan plan) {
    /** Finds what a query names. */
    public interface Sources {
        Optional<InlinedView> view(List<String> spelling);

        /** For a name that is not a plain view's. Throws if it is no table's either. */
        Found find(List<String> spelling);
    }

    /** {@code fullName} starts with the catalog, and the columns have the names that the query knows them by. */
    public record Found(PinnedTable table, List<String> fullName, List<TableColumn> columns) {
        public static Found of(String catalog, PinnedTable table) {
            TableName name = table.name();
            return new Found(
                    table,
                    List.of(catalog, name.project(), name.database(), name.table()),
                    ViewDefinition.visibleColumns(table.definition()));
        }
    }

    /** What a statement says besides the query. */
    public record Options(List<Transform> partitioning, Map<String, String> properties, RefreshPolicy refresh) {
        /** Those that would make this view again. */
        public static Options of(View view) {
            TableDefinition table = view.table().definition();
            Map<String, String> properties = new TreeMap<>(table.properties());
            properties.remove(TableDefinition.VIEW);
            // Only the default order can name a key that is not a column.
            if (table.keys().orderBy().stream()
                    .anyMatch(key ->
                            view.definition().schema().getFieldIndex(key.name()).isEmpty())) {
                properties.remove(TableProperty.ORDER_BY_KEY.key());
            }
            return new Options(
                    List.of(table.transforms()), properties, view.definition().refresh());
        }
    }

    public static ViewDraft of(TableName name, String query, Options options, Sources tables) {
        ViewProperties.requireNotDefinition(name, options.properties().keySet());
        Map<String, String> settings = ViewSettings.of(SparkSession.active());
        Resolution resolve = new Resolution(tables);
        Function<String, Optional<View>> views = id -> View.of(requireNonNull(resolve.pinned.get(id)));
        return ViewSettings.applying(settings, session -> {
            LogicalPlan analysed = analyse(session, query, resolve);
            Determinism.require(query, analysed);
            resolve.inlined
                    .values()
                    .forEach(view -> Determinism.require(view.definition().query(), analysed));
            requireOnlySources(analysed);
            if (!Trees.hasOnlyKnownTypes(analysed)) {
                throw ErrorCode.UNSUPPORTED_TYPE.error(
                        "Its query computes with a type that views do not support, such as a string with a collation or a VARIANT. Write it without.");
            }
            ViewPlan first = ViewPlan.of(analysed, views);
            resolve.named.replaceAll(
                    (spelling, source) -> source.using(usedOf(source, analysed), mergedOf(source, first)));
            ViewPlan plan = ViewPlan.of(ViewPlan.analyse(session, query, resolve), views);
            ViewDefinition definition = new ViewDefinition(
                    query,
                    List.copyOf(resolve.named.values()),
                    List.copyOf(resolve.inlined.values()),
                    settings,
                    options.refresh(),
                    plan.schema(),
                    plan.grouping() != null);
            return new ViewDraft(name, storage(name, definition, plan, options), definition, plan);
        });
    }

    private static LogicalPlan analyse(SparkSession session, String query, ViewPlan.Scope sources) {
        try {
            return ViewPlan.analyse(session, query, sources);
        } catch (Exception e) {
            if (e instanceof AnalysisException mistake
                    && KilnException.causing(e).isEmpty()) {
                throw ErrorCode.INVALID_VIEW.error("Its query is not valid: " + mistake.getSimpleMessage(), e);
            }
            throw e;
        }
    }

    private static TableDefinition storage(TableName name, ViewDefinition definition, ViewPlan plan, Options options) {
        Set<String> names = new HashSet<>();
        for (String column : definition.schema().fieldNames()) {
            if (!names.add(Names.key(column))) {
                throw ErrorCode.INVALID_VIEW.error("Its query has two columns named " + column
                        + ", and names match ignoring case. Name one otherwise, with AS.");
            }
        }
        // The visible columns are checked as a table's would be.
        TableDefinition.of(name, definition.schema(), new Transform[0], Map.of());
        StructType stored = plan.storedSchema();
        ViewProperties.requireStored(definition.schema(), stored, options.partitioning(), options.properties());
        Map<String, String> properties = new TreeMap<>(options.properties());
        Grouping grouping = plan.grouping();
        if (grouping != null && TableProperty.ORDER_BY_KEY.in(properties).isEmpty()) {
            properties.put(
                    TableProperty.ORDER_BY_KEY.key(),
                    Arrays.stream(stored.fields())
                            .limit(grouping.keys().size())
                            .filter(key -> StoredTypes.isScalar(key.dataType()))
                            .map(key -> QuotingUtils.quoteIfNeeded(key.name()))
                            .collect(joining(",")));
            properties.remove(TableProperty.ORDER_BY_KEY.key(), "");
        }
        return TableDefinition.ofView(
                name, stored, options.partitioning().toArray(Transform[]::new), properties, definition.toJson());
    }

    private static void requireOnlySources(LogicalPlan analysed) {
        if (Trees.nodes(analysed).noneMatch(node -> SourceStub.in(node).isPresent())) {
            throw ErrorCode.INVALID_VIEW.error(
                    "Its query reads no internal table. Name one, or use CREATE TABLE ... AS SELECT.");
        }
        Trees.nodes(analysed)
                .filter(node -> node.children().isEmpty() && SourceStub.in(node).isEmpty())
                .filter(leaf -> !(leaf instanceof LocalRelation
                        || leaf instanceof OneRowRelation
                        || leaf instanceof CTERelationRef
                        || leaf instanceof org.apache.spark.sql.catalyst.plans.logical.Range))
                .findFirst()
                .ifPresent(leaf -> {
                    throw ErrorCode.UNSUPPORTED_OPERATION.error("Its query reads a " + leaf.nodeName()
                            + " that it does not name outright. Name internal tables plainly.");
                });
    }

    /** Errs towards too many. */
    private static Set<String> usedOf(ViewSource source, LogicalPlan analysed) {
        LogicalPlan pruned = Trees.mapUp(
                ViewPlan.simplified(analysed), node -> node instanceof SubqueryAlias alias ? alias.child() : node);
        for (long pass = Catalyst.nodes(pruned).count(); pass > 0; pass--) {
            pruned = ColumnPruning.apply(pruned);
        }
        Set<String> used = new HashSet<>();
        Stream.concat(Stream.of(pruned), ScalaInterop.list(pruned.subqueriesAll()).stream())
                .forEach(plan -> collectUsed(plan, plan.outputSet(), source, used));
        return used;
    }

    private static void collectUsed(LogicalPlan node, AttributeSet needed, ViewSource source, Set<String> used) {
        if (SourceStub.in(node).filter(stub -> stub.source().equals(source)).isPresent()) {
            IntStream.range(0, source.columns().size())
                    .filter(index -> needed.contains(node.output().apply(index)))
                    .forEach(index -> used.add(source.columns().get(index).physicalName()));
        }
        for (LogicalPlan child : ScalaInterop.list(node.children())) {
            AttributeSet below = node instanceof Project || node instanceof Aggregate
                    ? node.references()
                    : node instanceof Filter ? Trees.both(node.references(), needed) : child.outputSet();
            collectUsed(child, below, source, used);
        }
    }

    private static List<String> mergedOf(ViewSource source, ViewPlan plan) {
        return Trees.nodes(plan.query())
                .flatMap(node -> SourceStub.in(node).stream())
                .filter(stub -> stub.source().equals(source))
                .flatMap(stub -> stub.exposedStates().columns().stream())
                .toList();
    }

    /** Looks each name up once, and remembers what it has found. */
    private static final class Resolution implements ViewPlan.Scope {
        private final Sources tables;
        private final Map<List<String>, InlinedView> inlined = new LinkedHashMap<>();
        private final Map<List<String>, ViewSource> named = new LinkedHashMap<>();
        private final Map<String, PinnedTable> pinned = new HashMap<>();

        Resolution(Sources tables) {
            this.tables = tables;
        }

        @Override
        public Optional<InlinedView> view(List<String> spelling) {
            if (!named.containsKey(spelling) && !inlined.containsKey(spelling)) {
                tables.view(spelling).ifPresent(view -> inlined.put(spelling, view));
            }
            return Optional.ofNullable(inlined.get(spelling));
        }

        @Override
        public ViewSource source(List<String> spelling) {
            return named.computeIfAbsent(spelling, same -> {
                Found found = tables.find(spelling);
                String id = found.table().stored().id();
                pinned.put(id, found.table());
                return new ViewSource(id, spelling, found.fullName(), found.columns(), List.of(), List.of());
            });
        }
    }
}

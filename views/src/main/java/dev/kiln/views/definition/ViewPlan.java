package dev.kiln.views.definition;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.Relations;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableName;
import dev.kiln.offload.expression.Declined;
import dev.kiln.table.derived.InlinedView;
import dev.kiln.table.derived.ViewSource;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.FullOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Distinct;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.ResolvedHint;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * A view's query, analysed over {@link SourceStub}s.
 *
 * @param grouping null if the view stores the query's own rows
 * @param whyAlwaysFull null if changes to the sources can be followed
 */
public record ViewPlan(
        LogicalPlan query,
        @Nullable Grouping grouping,
        @Nullable String whyAlwaysFull) {
    private static final List<Class<?>> ROW_BY_ROW = List.of(
            Project.class,
            Filter.class,
            SubqueryAlias.class,
            Expand.class,
            Generate.class,
            Union.class,
            Join.class,
            ResolvedHint.class,
            DataSourceV2Relation.class,
            LocalRelation.class,
            OneRowRelation.class,
            org.apache.spark.sql.catalyst.plans.logical.Range.class);

    /** Says what a name means, as a query spells it. */
    interface Scope {
        Optional<InlinedView> view(List<String> spelling);

        /** For a name that is not a plain view's. */
        ViewSource source(List<String> spelling);
    }

    /** Analyses a query in a session that has its settings. */
    static LogicalPlan analyse(SparkSession session, String query, Scope scope) {
        return StoredQuery.analyse(
                session, query, (spelling, node) -> stubbed(session, scope, spelling, node, List.of()));
    }

    private static LogicalPlan stubbed(
            SparkSession session, Scope scope, List<String> spelling, LogicalPlan node, List<TableName> within) {
        if (!(node instanceof UnresolvedRelation table)) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "A view follows the newest version of its sources. Leave out AS OF, or use CREATE TABLE ... AS SELECT.");
        }
        if (!table.options().isEmpty() || table.isStreaming()) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "A view reads the newest version of its sources, whole. Leave out STREAM and the options of "
                            + table.tableName() + ".");
        }
        List<String> written = ScalaInterop.list(table.multipartIdentifier());
        Optional<InlinedView> inlined = scope.view(spelling);
        if (inlined.isPresent()) {
            InlinedView view = inlined.get();
            PlainView plain = new PlainView(view.name(), view.definition());
            List<TableName> path = plain.below(within);
            return Relations.aliased(
                    written,
                    view.fullName(),
                    plain.rows(
                            session,
                            (inner, read) -> stubbed(session, scope, inner.fullName(view.catalog()), read, path)));
        }
        ViewSource source = scope.source(spelling);
        return Relations.aliased(
                written,
                source.fullName(),
                DataSourceV2Relation.create(
                        new SourceStub(source, ExposedStates.NONE), Option.empty(), Option.empty()));
    }

    /** Takes what {@link #analyse} gave. {@code views} gives a source that is a view, by its id. */
    static ViewPlan of(LogicalPlan analysed, Function<String, Optional<View>> views) {
        LogicalPlan query = new MergeStates(
                        node -> SourceStub.in(node)
                                .flatMap(stub -> views.apply(stub.source().tableId())),
                        ViewPlan::expose)
                .replaceIn(simplified(analysed));
        if (!query.subqueriesAll().isEmpty()) {
            return new ViewPlan(query, null, "its query has a subquery in an expression");
        }
        try {
            Grouping grouping = Grouping.of(query).orElse(null);
            return new ViewPlan(
                    query,
                    grouping,
                    Catalyst.nodes(grouping == null ? query : grouping.rows())
                            .flatMap(node -> obstacleIn(node).stream())
                            .findFirst()
                            .orElse(null));
        } catch (Declined declined) {
            return new ViewPlan(query, null, declined.reason());
        }
    }

    /** What the aggregate reads, or with no states the whole query. */
    public LogicalPlan rows() {
        return grouping == null ? query : grouping.rows();
    }

    /** Over {@link #rows}, the values of the leading stored columns that tell groups apart. */
    public List<Expression> keys() {
        return grouping == null ? List.copyOf(Trees.output(query)) : grouping.keys();
    }

    /** The {@link #keys}, and after them the members if each is a plain value: what tells stored rows apart. */
    public List<Expression> regionKeys() {
        return grouping != null
                        && grouping.members().stream()
                                .allMatch(member -> StandIns.valueBehind(member).equals(member))
                ? grouping.storedKeys()
                : keys();
    }

    /** Computes stored rows from a plan that has the output of {@link #rows}. */
    public LogicalPlan build(LogicalPlan someRows) {
        return grouping == null ? someRows : grouping.build(someRows);
    }

    /** The columns that readers see. */
    StructType schema() {
        return new StructType(Trees.output(query).stream()
                        .map(column -> DataTypes.createStructField(column.name(), column.dataType(), true))
                        .toArray(StructField[]::new))
                .asNullable();
    }

    StructType storedSchema() {
        return grouping == null ? schema() : grouping.storedSchema(schema());
    }

    static LogicalPlan simplified(LogicalPlan analysed) {
        LogicalPlan plan = PlanNodes.inlineCtes(analysed, true);
        plan = Trees.mapUp(
                plan,
                node -> node instanceof Distinct distinct
                        ? Trees.aggregate(Trees.output(distinct), Trees.output(distinct), distinct.child())
                        : node);
        return unsorted(PlanNodes.withPlainExpressions(plan));
    }

    /** A table has no order. */
    private static LogicalPlan unsorted(LogicalPlan plan) {
        return plan instanceof Sort sort
                ? unsorted(sort.child())
                : plan instanceof Project || plan instanceof SubqueryAlias
                        ? plan.mapChildren(ViewPlan::unsorted)
                        : plan;
    }

    private static LogicalPlan expose(
            DataSourceV2Relation relation, ExposedStates exposedStates, List<Attribute> hidden) {
        List<AttributeReference> output = Stream.concat(Trees.output(relation).stream(), hidden.stream())
                .map(AttributeReference.class::cast)
                .toList();
        return PlanNodes.withTable(
                relation,
                new SourceStub(SourceStub.in(relation).orElseThrow().source(), exposedStates),
                ScalaInterop.seq(output));
    }

    private static Optional<String> obstacleIn(LogicalPlan node) {
        if (node instanceof Join join && join.joinType().equals(FullOuter$.MODULE$)) {
            return Optional.of("its query has a full outer join");
        }
        String name = node instanceof Aggregate
                ? "an aggregate that is not its last step"
                : node instanceof GlobalLimit ? "a LIMIT" : "the operator " + node.nodeName();
        return ROW_BY_ROW.contains(node.getClass()) ? Optional.empty() : Optional.of("its query has " + name);
    }
}

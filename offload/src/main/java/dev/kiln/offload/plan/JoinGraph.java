package dev.kiln.offload.plan;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.LeftAnti$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import scala.Option;

/**
 * A run of inner joins, and of semi, anti and left joins on their rows, which give the same rows in any order.
 *
 * @param filters the semi, anti and left joins, of which only the right side and the condition count
 */
record JoinGraph(List<LogicalPlan> relations, List<Expression> conjuncts, List<Join> filters) {
    static boolean canReorder(Join join) {
        return (join.joinType() instanceof InnerLike && HeldSide.of(join) == HeldSide.SMALLER) || isSemiOrAnti(join);
    }

    static List<Expression> conjunctsOf(Join join) {
        return join.condition().isDefined() ? Catalyst.operands(join.condition().get(), And.class) : List.of();
    }

    static JoinGraph of(Join top) {
        return Stream.of(true, false)
                .map(withOuter -> around(top, side -> flatten(side, withOuter)))
                .filter(graph -> !graph.sharesColumns() && !graph.joinsByPaddedColumns())
                .findFirst()
                .map(JoinGraph::withoutRepeatedFilters)
                .orElseGet(() -> around(top, JoinGraph::ofRelation));
    }

    static boolean isLeftOuter(Join join) {
        return join.joinType().equals(LeftOuter$.MODULE$);
    }

    /** The relations, and after them the right side of each filter. */
    List<LogicalPlan> inputs() {
        return concat(relations, filters.stream().map(Join::right).toList());
    }

    /** Without some relations, and the conjuncts that read them. */
    JoinGraph without(List<LogicalPlan> dropped) {
        return new JoinGraph(
                relations.stream()
                        .filter(relation -> dropped.stream().noneMatch(other -> other == relation))
                        .toList(),
                conjuncts.stream()
                        .filter(conjunct ->
                                dropped.stream().noneMatch(relation -> reads(conjunct.references(), relation)))
                        .toList(),
                filters);
    }

    /** Whether the relation is joined to just one other, and no filter reads it. */
    boolean hangsByOne(LogicalPlan relation) {
        AttributeSet joined = Trees.attributes(conjuncts.stream()
                .filter(conjunct -> reads(conjunct.references(), relation))
                .toList());
        return relations.stream().filter(other -> reads(joined, other)).count() == 2
                && filters.stream().noneMatch(filter -> reads(filter.references(), relation));
    }

    /** A plan of which this is the graph, with at least those of its columns that are needed. */
    LogicalPlan toPlan(AttributeSet needed) {
        List<Expression> open = new ArrayList<>(conjuncts);
        AttributeSet kept = filters.stream().map(Join::references).reduce(needed, Trees::both);
        LogicalPlan plan = relations.get(0);
        for (LogicalPlan relation : relations.subList(1, relations.size())) {
            AttributeSet known = Trees.both(plan.outputSet(), relation.outputSet());
            List<Expression> decided = open.stream()
                    .filter(conjunct -> conjunct.references().subsetOf(known))
                    .toList();
            open.removeAll(decided);
            Join joined = new Join(
                    plan,
                    relation,
                    Inner$.MODULE$,
                    decided.isEmpty() ? Option.empty() : Option.apply(Trees.and(decided)),
                    JoinHint.NONE());
            AttributeSet read = Trees.both(kept, Trees.attributes(open));
            plan = new Project(
                    ScalaInterop.<NamedExpression>seq(
                            Trees.output(joined).stream().filter(read::contains).toList()),
                    joined);
        }
        for (Join filter : filters) {
            plan = filter.withNewChildren(ScalaInterop.seq(List.of(plan, filter.right())));
        }
        return open.isEmpty() ? plan : new Filter(Trees.and(open), plan);
    }

    private static boolean reads(AttributeSet columns, LogicalPlan relation) {
        return columns.exists(relation.outputSet()::contains);
    }

    /** Projections that only drop columns are passed over, because each join keeps only the columns still needed. */
    private static JoinGraph flatten(LogicalPlan plan, boolean withOuter) {
        LogicalPlan below =
                plan instanceof Project project && project.projectList().forall(Attribute.class::isInstance)
                        ? unmatched(project).orElse(project.child())
                        : plan;
        return below instanceof Join join
                        && (canReorder(join)
                                || (withOuter && isLeftOuter(join) && HeldSide.of(join) == HeldSide.SMALLER))
                ? around(join, side -> flatten(side, withOuter))
                : ofRelation(plan);
    }

    /** The anti join for a left join of which only the rows without a match are kept. */
    private static Optional<LogicalPlan> unmatched(Project project) {
        return project.child() instanceof Filter filter
                        && filter.child() instanceof Join join
                        && isLeftOuter(join)
                        && project.references().subsetOf(join.left().outputSet())
                        && filter.condition() instanceof IsNull test
                        && test.child() instanceof Attribute key
                        && join.right().outputSet().contains(key)
                        && conjunctsOf(join).stream()
                                .anyMatch(conjunct -> conjunct instanceof EqualTo
                                        && conjunct.children().exists(key::semanticEquals))
                ? Optional.of(new Join(join.left(), join.right(), LeftAnti$.MODULE$, join.condition(), join.hint()))
                : Optional.empty();
    }

    /** Such a condition must follow the left join, and there may be no inner join left to take it. */
    private boolean joinsByPaddedColumns() {
        AttributeSet joined = Trees.attributes(conjuncts);
        return filters.stream().anyMatch(filter -> isLeftOuter(filter) && reads(joined, filter.right()));
    }

    private static JoinGraph ofRelation(LogicalPlan relation) {
        return new JoinGraph(List.of(relation), List.of(), List.of());
    }

    private static JoinGraph around(Join join, Function<LogicalPlan, JoinGraph> sides) {
        JoinGraph left = sides.apply(join.left());
        if (isSemiOrAnti(join) || isLeftOuter(join)) {
            return new JoinGraph(left.relations, left.conjuncts, concat(left.filters, List.of(join)));
        }
        JoinGraph right = sides.apply(join.right());
        return new JoinGraph(
                concat(left.relations, right.relations),
                concat(concat(left.conjuncts, right.conjuncts), conjunctsOf(join)),
                concat(left.filters, right.filters));
    }

    /** Two inputs can, where a projection or a semi join between them hid the one from the other. */
    boolean sharesColumns() {
        AttributeSet seen = Trees.attributes(List.of());
        for (LogicalPlan relation : concat(
                relations,
                filters.stream().filter(JoinGraph::isLeftOuter).map(Join::right).toList())) {
            if (!relation.outputSet().intersect(seen).isEmpty()) {
                return true;
            }
            seen = Trees.both(seen, relation.outputSet());
        }
        AttributeSet all = seen;
        return filters.stream().anyMatch(filter -> isSemiOrAnti(filter) && reads(all, filter.right()));
    }

    /** Spark copies an {@code IN} subquery to both sides of an equality, which would have it run twice. */
    private JoinGraph withoutRepeatedFilters() {
        List<Join> kept = new ArrayList<>();
        for (Join filter : filters) {
            if (kept.stream().noneMatch(earlier -> implies(earlier, filter))) {
                kept.add(filter);
            }
        }
        return new JoinGraph(relations, conjuncts, kept);
    }

    private boolean implies(Join first, Join second) {
        return isSemiOrAnti(first)
                && first.joinType().equals(second.joinType())
                && first.condition().getOrElse(() -> null) instanceof EqualTo ours
                && second.condition().getOrElse(() -> null) instanceof EqualTo theirs
                && ours.right() instanceof Attribute listed
                && first.right().output().contains(listed)
                && first.right().output().indexOf(listed)
                        == second.right().output().indexOf(theirs.right())
                && conjuncts.stream().anyMatch(new EqualTo(ours.left(), theirs.left())::semanticEquals)
                && first.right().sameResult(second.right());
    }

    private static boolean isSemiOrAnti(Join join) {
        return join.joinType().equals(LeftSemi$.MODULE$) || SubqueryJoins.isAnti(join);
    }

    private static <T> List<T> concat(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}

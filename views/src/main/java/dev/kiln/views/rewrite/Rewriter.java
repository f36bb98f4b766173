package dev.kiln.views.rewrite;

import static java.util.stream.Collectors.joining;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.offload.expression.Declined;
import dev.kiln.views.definition.MergeState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.ResolvedHint;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Rewrites one query, from the top down, so that a view takes the place of as much as it can. */
final class Rewriter {
    private static final Logger LOG = LoggerFactory.getLogger(Rewriter.class);
    private static final int MAX_REASONS = 20;

    /** Operators that hand on whichever columns their children have. */
    private static final List<Class<?>> PASSING = List.of(
            Filter.class,
            Join.class,
            Sort.class,
            GlobalLimit.class,
            LocalLimit.class,
            Window.class,
            SubqueryAlias.class,
            View.class,
            ResolvedHint.class);

    private final Map<String, List<Candidate>> candidates;
    private final SessionFit session;

    /** {@code candidates} are by the id of the queried table. */
    Rewriter(Map<String, List<Candidate>> candidates, SessionFit session) {
        this.candidates = candidates;
        this.session = session;
    }

    LogicalPlan rewrite(LogicalPlan plan) {
        return rewrite(plan, plan.outputSet());
    }

    /** The result may lack columns that are not needed. */
    private LogicalPlan rewrite(LogicalPlan node, AttributeSet needed) {
        if (node instanceof Sample || !node.expressions().forall(Expression::deterministic)) {
            return leftAlone(node, "the query is not deterministic");
        }
        if (node instanceof Aggregate && Trees.expressionsOf(node).anyMatch(MergeState.class::isInstance)) {
            return leftAlone(node, "the query has merge_state");
        }
        Question question = Question.at(node, needed);
        List<LogicalPlan> inputs = QueryBlock.inputsOf(question.rows()).toList();
        Map<String, Candidate> possible = new LinkedHashMap<>();
        inputs.stream()
                .flatMap(input -> QueriedTable.at(input).stream())
                .flatMap(this::candidatesOf)
                .forEach(candidate -> possible.putIfAbsent(candidate.path(), candidate));
        Map<String, String> reasons = new HashMap<>();
        Optional<ViewAnswer> best = best(question, possible.values(), reasons);
        if (best.isPresent()) {
            ViewAnswer answer = best.get();
            answer.replaced().forEach(QueriedTable::checkOptions);
            String others = passedOver(
                    answer.replaced().stream()
                            .flatMap(this::candidatesOf)
                            .filter(other ->
                                    !other.id().equals(answer.candidate().id())),
                    other -> reasons.get(other.path()));
            // Another view may do for the tables that are left.
            return rewrite(
                    answer.noting(
                            AnswerFromViews.NOTE + answer.candidate().name() + (others.isEmpty() ? "" : "; " + others)),
                    needed);
        }
        if (inputs.contains(node) && QueriedTable.at(node).isEmpty()) {
            return withChildren(node, needed, this::rewrite);
        }
        return explained(node, needed, inputs, reasons);
    }

    /** Notes in {@code reasons} why each of the others is not it. */
    private Optional<ViewAnswer> best(Question question, Collection<Candidate> possible, Map<String, String> reasons) {
        List<ViewAnswer> answers = new ArrayList<>();
        QueryBlock block = null;
        for (Candidate candidate : possible) {
            try {
                block = block == null ? QueryBlock.of(question.rows()) : block;
                answers.add(ViewAnswer.of(question, block, candidate, session));
            } catch (Declined declined) {
                reasons.put(candidate.path(), declined.reason());
            } catch (Exception | StackOverflowError e) {
                // Spark throws checked exceptions without declaring them.
                LOG.warn("A query was not answered from the materialized view {}: {}", candidate.name(), e.toString());
                reasons.put(candidate.path(), "it could not be compared with the query, as the log explains");
            }
        }
        Optional<ViewAnswer> best =
                answers.stream().reduce((first, next) -> next.saving() > first.saving() ? next : first);
        answers.forEach(answer -> reasons.put(answer.candidate().path(), "it has no fewer rows to read"));
        return best;
    }

    /** Keeps a question's own operators, gives its tables the reasons, and goes on into its other inputs. */
    private LogicalPlan explained(
            LogicalPlan node, AttributeSet needed, List<LogicalPlan> inputs, Map<String, String> reasons) {
        Optional<QueriedTable> table = QueriedTable.at(node);
        if (table.isPresent()) {
            return noted(table.get(), candidate -> reasons.get(candidate.path()));
        }
        return inputs.contains(node)
                ? rewrite(node, needed)
                : withChildren(node, needed, (child, used) -> explained(child, used, inputs, reasons));
    }

    private LogicalPlan withChildren(
            LogicalPlan node, AttributeSet needed, BiFunction<LogicalPlan, AttributeSet, LogicalPlan> change) {
        LogicalPlan changed = node instanceof Project project
                ? withChild(project, needed, change)
                : node.mapChildren(child -> change.apply(
                        child,
                        node instanceof Aggregate
                                ? node.references()
                                : PASSING.contains(node.getClass())
                                        ? Trees.both(node.references(), needed)
                                        : child.outputSet()));
        return !node.containsPattern(TreePattern.PLAN_EXPRESSION())
                ? changed
                : changed.mapExpressions(expression -> Catalyst.replace(
                        expression,
                        part -> part instanceof SubqueryExpression subquery
                                ? Optional.of(subquery.withNewPlan(rewrite(subquery.plan())))
                                : Optional.empty()));
    }

    /** A projection keeps the columns that are not needed if it still can, so that it matches what Spark has cached. */
    private static LogicalPlan withChild(
            Project project, AttributeSet needed, BiFunction<LogicalPlan, AttributeSet, LogicalPlan> change) {
        LogicalPlan narrow = Trees.project(
                ScalaInterop.list(project.projectList()).stream()
                        .filter(needed::contains)
                        .toList(),
                project.child());
        LogicalPlan child = change.apply(project.child(), narrow.references());
        return (project.references().subsetOf(child.outputSet()) ? project : narrow).mapChildren(same -> child);
    }

    private LogicalPlan leftAlone(LogicalPlan plan, String reason) {
        return Trees.mapUp(
                plan,
                node -> QueriedTable.at(node)
                        .map(table -> noted(table, candidate -> reason))
                        .orElse(node));
    }

    private LogicalPlan noted(QueriedTable table, Function<Candidate, @Nullable String> reason) {
        String note = passedOver(candidatesOf(table), reason);
        return note.isEmpty() ? table.relation() : table.noting(note);
    }

    private Stream<Candidate> candidatesOf(QueriedTable table) {
        return candidates.getOrDefault(table.id(), List.of()).stream();
    }

    private static String passedOver(Stream<Candidate> views, Function<Candidate, @Nullable String> reason) {
        Map<String, String> byName = new TreeMap<>();
        views.forEach(view -> byName.putIfAbsent(view.name(), view.name() + " (" + reason.apply(view) + ")"));
        return byName.isEmpty()
                ? ""
                : byName.values().stream()
                        .limit(MAX_REASONS)
                        .collect(joining(
                                ", ",
                                "passed over ",
                                byName.size() > MAX_REASONS ? " and " + (byName.size() - MAX_REASONS) + " more" : ""));
    }
}

package dev.kiln.bridge.dml;

import static java.util.stream.Collectors.joining;

import dev.kiln.bridge.change.Intent;
import dev.kiln.bridge.parts.FoundRows;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.bridge.write.NotNullChecks;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.CommandNodes;
import dev.kiln.compat.Frames;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.table.store.Transaction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.RewriteMergeIntoTable;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MonotonicallyIncreasingID;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.ExistenceJoin;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftAnti$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.logical.Assignment;
import org.apache.spark.sql.catalyst.plans.logical.DeleteAction;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.HintInfo;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeAction;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.NO_BROADCAST_AND_REPLICATION$;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.UpdateAction;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.connector.write.RowLevelOperation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.functions;
import scala.Option;
import scala.collection.Seq;

/**
 * {@code MERGE}. One search finds the rows that change, and its updates and inserts then each join the source
 * with those alone. So no other row is read whole, and no full outer join is needed.
 */
record Merge(MergeIntoTable statement) implements RowStatement {
    @Override
    public Intent intent() {
        Map<String, String> parameters = new HashMap<>(Map.of(
                "on", Intent.describe(statement.mergeCondition()),
                "matched", describe(statement.matchedActions()),
                "notMatched", describe(statement.notMatchedActions()),
                "notMatchedBySource", describe(statement.notMatchedBySourceActions())));
        parameters.values().removeIf(String::isEmpty);
        return new Intent(
                RowLevelOperation.Command.MERGE,
                parameters,
                assignments()
                        .map(assignment -> Intent.describe(assignment.value()))
                        .collect(joining(", ")));
    }

    @Override
    public void check(ChangeTarget target) {
        // Spark's own rewrite is run for its checks of the conditions.
        RewriteMergeIntoTable.apply(statement);
        assignments().forEach(assignment -> Clauses.checkValue(target, assignment.value()));

        Stream.of(statement.matchedActions(), statement.notMatchedBySourceActions())
                .flatMap(actions -> ScalaInterop.list(actions).stream())
                .filter(action -> !action.deterministic())
                .findFirst()
                .ifPresent(action -> {
                    throw Clauses.refusal(
                            target,
                            "a value in UPDATE SET is not deterministic. Compute it in the source of the MERGE");
                });
        target.query(merged(target, target.relation()));
    }

    @Override
    public Expression scope() {
        return statement.notMatchedBySourceActions().isEmpty() ? on() : Literal.TrueLiteral();
    }

    @Override
    public boolean deletes() {
        return statement.matchedActions().exists(DeleteAction.class::isInstance)
                || statement.notMatchedBySourceActions().exists(DeleteAction.class::isInstance);
    }

    @Override
    public boolean assigns(List<Attribute> columns) {
        return Stream.concat(
                        updatesIn(statement.matchedActions()).filter(update -> !isEquatedByOn(update)),
                        updatesIn(statement.notMatchedBySourceActions()))
                .anyMatch(update -> Clauses.changes(update) && Trees.indexOf(columns, update.key()) >= 0);
    }

    private boolean isEquatedByOn(Assignment update) {
        Expression value = NotNullChecks.unchecked(update.value());
        return Catalyst.operands(on(), And.class).stream().anyMatch(new EqualTo(update.key(), value)::semanticEquals);
    }

    private static Stream<Assignment> updatesIn(Seq<MergeAction> actions) {
        return ScalaInterop.list(actions).stream().flatMap(Merge::updatesOf);
    }

    private static Stream<Assignment> updatesOf(MergeAction action) {
        return action instanceof UpdateAction update
                ? ScalaInterop.list(update.assignments()).stream()
                : Stream.empty();
    }

    @Override
    public Found search(ChangeTarget target, Transaction transaction) {
        Expression applies = anyApplies(statement.matchedActions());
        boolean changesAllMatches =
                statement.matchedActions().exists(action -> action.condition().isEmpty());
        boolean changesAny = statement.matchedActions().nonEmpty()
                || statement.notMatchedBySourceActions().nonEmpty();
        LogicalPlan source = statement.sourceTable();
        AttributeSet used = Trees.attributes(List.of(on(), applies));
        try (SearchSource stored = new SearchSource(
                transaction,
                target,
                source,
                Trees.output(source).stream().filter(used::contains).toList())) {
            FoundRows changed = changesAny ? target.find(changedBy(stored.rows(), target)) : FoundRows.NONE;
            // Where a delete has a condition, the plan of updates is also what refuses a row with two matches.
            boolean updates = !changed.isEmpty()
                    && (usesSourceRow()
                            || statement.notMatchedBySourceActions().exists(UpdateAction.class::isInstance));
            return new Found(
                    changed,
                    updates ? Optional.of(merged(target, target.rowsOf(changed))) : Optional.empty(),
                    statement.notMatchedActions().isEmpty()
                            ? Optional.empty()
                            : Optional.of(inserted(
                                    target,
                                    changesAllMatches
                                            ? changed
                                            : target.find(Trees.join(
                                                    target.relation(), LeftSemi$.MODULE$, stored.rows(), on())))));
        }
    }

    private LogicalPlan changedBy(LogicalPlan source, ChangeTarget target) {
        List<LogicalPlan> found = new ArrayList<>();
        if (!statement.matchedActions().isEmpty()) {
            found.add(Trees.join(
                    target.relation(),
                    LeftSemi$.MODULE$,
                    source,
                    new And(on(), anyApplies(statement.matchedActions()))));
        }
        if (!statement.notMatchedBySourceActions().isEmpty()) {
            found.add(new Filter(
                    anyApplies(statement.notMatchedBySourceActions()),
                    Trees.join(target.relation(), LeftAnti$.MODULE$, source, on())));
        }
        found.replaceAll(rows -> Trees.project(List.of(target.number()), rows));
        return found.size() > 1 ? Trees.union(found) : found.get(0);
    }

    private boolean usesSourceRow() {
        return ScalaInterop.list(statement.matchedActions()).stream()
                .anyMatch(action ->
                        !(action instanceof DeleteAction && action.condition().isEmpty()));
    }

    private LogicalPlan merged(ChangeTarget target, LogicalPlan changed) {
        boolean usesSourceRow = usesSourceRow();
        AttributeSet used =
                Trees.attributes(Stream.of(statement.matchedActions(), statement.notMatchedBySourceActions())
                        .flatMap(actions -> ScalaInterop.list(actions).stream())
                        .<Expression>flatMap(action -> Stream.concat(
                                Stream.of(Clauses.conditionOrTrue(action.condition())), valuesOf(action).stream()))
                        .toList());
        LogicalPlan rows = Trees.project(
                Trees.output(changed).stream()
                        .filter(column ->
                                used.contains(column) || on().references().contains(column))
                        .toList(),
                changed);
        NamedExpression marker = Catalyst.alias(Literal.TrueLiteral(), "matched");
        Attribute matched = marker.toAttribute();
        return new MergeRows(
                usesSourceRow ? new IsNotNull(matched.withNullability(true)) : matched,
                Literal.TrueLiteral(),
                instructions(statement.matchedActions()),
                ScalaInterop.seq(List.of()),
                instructions(statement.notMatchedBySourceActions()),
                usesSourceRow,
                ScalaInterop.seq(
                        target.columns().stream().map(Attribute::newInstance).toList()),
                usesSourceRow ? withSourceRows(rows, marker) : join(rows, new ExistenceJoin(matched), on()));
    }

    /** Takes rows of the table among which are all that have a match. */
    private LogicalPlan inserted(ChangeTarget target, FoundRows found) {
        LogicalPlan matches = SteadyInputs.fix(
                (DataSourceV2Relation) statement.targetTable(), TableRead.of(found.aloneIn(target.table())));
        LogicalPlan inserts = CommandNodes.onlyInserts(statement, on())
                .withNewChildren(ScalaInterop.seq(List.of(matches, statement.sourceTable())));
        return ((V2WriteCommand) RewriteMergeIntoTable.apply(inserts)).query();
    }

    /** The same for the same rows in any order. */
    String sourceChecksum(SparkSession spark) {
        Column[] texts = ScalaInterop.list(statement.sourceTable().output()).stream()
                .map(column -> functions.xxhash64(Frames.column(column).cast("string")))
                .toArray(Column[]::new);
        return Frames.of(spark, statement.sourceTable())
                .agg(functions.sum(functions.xxhash64(texts).cast("decimal(28, 0)")))
                .first()
                .mkString();
    }

    private Expression on() {
        return Clauses.condition(statement.mergeCondition());
    }

    private LogicalPlan join(LogicalPlan rows, JoinType type, Expression condition) {
        return new Join(rows, statement.sourceTable(), type, Option.apply(condition), JoinHint.NONE());
    }

    /** Spark refuses a row that has two matches, which it can see only if the row has an id and stays in one task. */
    private LogicalPlan withSourceRows(LogicalPlan rows, NamedExpression marker) {
        JoinHint inOneTask = new JoinHint(
                Option.apply(new HintInfo(Option.apply(NO_BROADCAST_AND_REPLICATION$.MODULE$))), Option.empty());
        return new Join(
                prefixed(Catalyst.alias(new MonotonicallyIncreasingID(), MergeRows.ROW_ID()), rows),
                prefixed(marker, statement.sourceTable()),
                LeftOuter$.MODULE$,
                Option.apply(on()),
                inOneTask);
    }

    private Stream<Assignment> assignments() {
        return ScalaInterop.list(statement.expressions()).stream()
                .flatMap(Catalyst::nodes)
                .filter(Assignment.class::isInstance)
                .map(Assignment.class::cast);
    }

    private static LogicalPlan prefixed(NamedExpression column, LogicalPlan rows) {
        List<NamedExpression> columns = new ArrayList<>(List.of(column));
        columns.addAll(ScalaInterop.list(rows.output()));
        return new Project(ScalaInterop.seq(columns), rows);
    }

    /** The first that applies wins. */
    private static scala.collection.immutable.Seq<MergeRows.Instruction> instructions(Seq<MergeAction> actions) {
        List<MergeRows.Instruction> instructions = new ArrayList<>();
        for (MergeAction action : ScalaInterop.list(actions)) {
            Expression condition = Clauses.conditionOrTrue(action.condition());
            instructions.add(
                    action instanceof UpdateAction
                            ? CommandNodes.keep(condition, valuesOf(action))
                            : new MergeRows.Discard(condition));
        }
        instructions.add(new MergeRows.Discard(Literal.TrueLiteral()));
        return ScalaInterop.seq(instructions);
    }

    private static List<Expression> valuesOf(MergeAction action) {
        return updatesOf(action).map(Assignment::value).toList();
    }

    private static Expression anyApplies(Seq<MergeAction> actions) {
        return Clauses.anyOf(
                ScalaInterop.list(actions).stream().map(action -> Clauses.conditionOrTrue(action.condition())));
    }

    /** Such as {@code DELETE IF s.gone, UPDATE}. */
    private static String describe(Seq<MergeAction> actions) {
        return ScalaInterop.list(actions).stream()
                .map(action -> (action instanceof DeleteAction
                                ? "DELETE"
                                : action instanceof UpdateAction ? "UPDATE" : "INSERT")
                        + ScalaInterop.optional(action.condition())
                                .map(condition -> " IF " + Intent.describe(condition))
                                .orElse(""))
                .collect(joining(", "));
    }
}

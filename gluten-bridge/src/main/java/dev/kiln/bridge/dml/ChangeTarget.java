package dev.kiln.bridge.dml;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.bridge.SpellOutConditions;
import dev.kiln.bridge.parts.FoundRows;
import dev.kiln.bridge.scan.Reading;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.bridge.write.PendingRows;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.Frames;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.Predicates;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Assignment;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Strategy$;
import org.apache.spark.unsafe.types.UTF8String;
import scala.collection.immutable.Seq;

/**
 * The table that a statement changes, as its queries read and write it.
 *
 * @param relation has the table's columns, and then the hidden ones: the row's number and its part
 */
record ChangeTarget(SparkSession spark, DataSourceV2Relation relation) {
    static ChangeTarget of(SparkSession spark, LogicalPlan statement) {
        return new ChangeTarget(
                spark, ((DataSourceV2Relation) statement.children().head()).withMetadataColumns());
    }

    PinnedTable table() {
        return ((ClickHouseTableV2) relation.table()).pinned();
    }

    ChangeTarget reading(Reading rows) {
        return new ChangeTarget(
                spark,
                SteadyInputs.fix(
                        relation, ((ClickHouseTableV2) relation.table()).read().giving(rows)));
    }

    List<Attribute> columns() {
        return List.copyOf(ScalaInterop.list(relation.output())
                .subList(0, relation.output().size() - 2));
    }

    Attribute number() {
        return relation.output().apply(relation.output().size() - 2);
    }

    Attribute part() {
        return relation.output().last();
    }

    Attribute columnFor(Assignment assignment) {
        return relation.output()
                .find(column -> column.exprId().equals(((Attribute) assignment.key()).exprId()))
                .get();
    }

    /** Analyses a plan, and throws Spark's error if it is wrong. */
    Dataset<Row> query(LogicalPlan plan) {
        return Frames.of(spark, plan);
    }

    LogicalPlan rowsOf(List<Part> parts) {
        Seq<Object> paths = ScalaInterop.seq(
                parts.stream().map(part -> UTF8String.fromString(part.path())).toList());
        return parts.size() == table().snapshot().parts().size()
                ? relation
                : new Filter(new InSet(part(), paths.toSet()), relation);
    }

    /** Runs a plan that gives some of the table's rows. */
    FoundRows find(LogicalPlan rows) {
        return FoundRows.by(table().snapshot(), number(), rows);
    }

    LogicalPlan rowsOf(FoundRows found) {
        return SteadyInputs.fix(relation, TableRead.of(found.aloneIn(table())));
    }

    List<Part> write(Transaction transaction, LogicalPlan rows) {
        return PendingRows.write(
                transaction, table().definition(), relation.funCatalog().get(), query(rows));
    }

    /** Unlike {@link #write}, it lets no row replace another. */
    List<Part> writeEach(Transaction transaction, LogicalPlan rows) {
        return PendingRows.writeDistinct(transaction, table().definition(), query(rows));
    }

    List<Attribute> uniqueKey() {
        TableDefinition definition = table().definition();
        return Stream.ofNullable(definition.keys().unique())
                .flatMap(key -> key.columns().stream())
                .map(column -> columns().get(definition.columns().indexOf(column)))
                .toList();
    }

    /** What the log and the engine can judge of a condition. The result is exact if that is all of it. */
    Condition conditionFor(Expression condition) {
        Map<Boolean, List<Expression>> terms = Catalyst.operands(condition, And.class).stream()
                .collect(Collectors.partitioningBy(term ->
                        term.references().subsetOf(relation.outputSet()) && !SubqueryExpression.hasSubquery(term)));
        Condition known = requireNonNull(terms.get(true)).stream()
                .reduce(And::new)
                .map(this::simplified)
                .orElse(Condition.always(true));
        return requireNonNull(terms.get(false)).isEmpty()
                ? known
                : new Condition.All(List.of(known, new Condition.Unknown()));
    }

    /** Spark's optimizer folds the constants and takes the casts off the columns. */
    private Condition simplified(Expression condition) {
        LogicalPlan plan = spark.sessionState()
                .optimizer()
                .execute(query(new Filter(condition, relation)).queryExecution().analyzed());
        if (plan instanceof LocalRelation none && none.data().isEmpty()) {
            return Condition.always(false);
        }
        Predicates predicates = new Predicates(table().definition());
        List<Condition> terms = new ArrayList<>();
        for (LogicalPlan node : Catalyst.nodes(plan).toList()) {
            if (node instanceof Filter filter) {
                // The optimizer ends by folding constants, which undoes the rule's work on a NULL.
                Catalyst.operands(SpellOutConditions.spellOut(filter.condition()), And.class)
                        .forEach(term ->
                                terms.add(ScalaInterop.optional(DataSourceV2Strategy$.MODULE$.translateFilterV2(term))
                                        .map(predicates::allOf)
                                        .orElse(new Condition.Unknown())));
            } else if (!(node instanceof Project || node instanceof DataSourceV2ScanRelation)) {
                return new Condition.Unknown();
            }
        }
        return new Condition.All(terms);
    }
}

package dev.kiln.bridge.stream;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.CommandNodes;
import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Names;
import dev.kiln.table.definition.ColumnDefaults;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/**
 * How a stream's columns become a table's. Spark hands a sink its rows unchecked, so this has the analyser resolve an
 * insert by name, and keeps the casts and checks that it adds.
 *
 * @param values one for each of the table's columns, bound to the stream's row
 */
record StreamColumns(List<Expression> values) implements Serializable {
    static StreamColumns match(StructType stream, Table table, TableDefinition definition) {
        for (String name : stream.fieldNames()) {
            if (definition.findColumn(name).isEmpty()) {
                throw refusal(
                        table,
                        "it has no column " + name
                                + ". Add it with ALTER TABLE, or rename it or leave it out in the stream's query");
            }
        }
        List<Attribute> given = List.copyOf(ScalaInterop.list(DataTypeUtils.toAttributes(stream)));
        List<NamedExpression> filled = new ArrayList<>(given);
        for (TableColumn column : definition.columns()) {
            if (given.stream().noneMatch(value -> isNamed(column, value.name()))) {
                requireOptional(column, table, definition);
                filled.add(Catalyst.alias(ColumnDefaults.valueOf(column.field()), column.name()));
            }
        }
        LogicalPlan rows = new Project(ScalaInterop.seq(filled), PlanNodes.noRows(given));
        LogicalPlan insert =
                CommandNodes.appendByName(DataSourceV2Relation.create(table, Option.empty(), Option.empty()), rows);
        AppendData resolved = (AppendData) SparkSession.active()
                .sessionState()
                .analyzer()
                .executeAndCheck(insert, new QueryPlanningTracker(Option.empty()));
        return new StreamColumns(bind(PlanNodes.withPlainExpressions(resolved.query())));
    }

    /** For one task. Each call overwrites the row that the last returned. */
    UnaryOperator<InternalRow> projection() {
        UnsafeProjection projection = UnsafeProjection.create(ScalaInterop.<Expression>seq(values));
        return projection::apply;
    }

    private static void requireOptional(TableColumn column, Table table, TableDefinition definition) {
        boolean groups = definition.transformSpecs().stream()
                .flatMap(transform -> transform.columns().stream())
                .anyMatch(name -> isNamed(column, name));
        if ((groups || !column.nullable())
                && ColumnDefaults.sqlOf(column.field()).isEmpty()) {
            throw refusal(
                    table,
                    "the stream has no column " + column.name() + ", which "
                            + (groups ? "the table is partitioned or bucketed by" : "is NOT NULL")
                            + ". Add it to the stream's query");
        }
    }

    /** Folds projections over one relation into expressions of that relation's row. */
    private static List<Expression> bind(LogicalPlan plan) {
        if (!(plan instanceof Project project)) {
            List<Attribute> columns = ScalaInterop.list(plan.output());
            return IntStream.range(0, columns.size())
                    .<Expression>mapToObj(index ->
                            new BoundReference(index, columns.get(index).dataType(), true))
                    .toList();
        }
        List<Expression> below = bind(project.child());
        List<ExprId> inputs = ScalaInterop.list(project.child().output()).stream()
                .map(Attribute::exprId)
                .toList();
        return ScalaInterop.list(project.projectList()).stream()
                .map(column -> Catalyst.replace(
                        (Expression) column,
                        node -> node instanceof Attribute input
                                ? Optional.of(below.get(inputs.indexOf(input.exprId())))
                                : Optional.empty()))
                .toList();
    }

    private static boolean isNamed(TableColumn column, String name) {
        return Names.key(column.name()).equals(Names.key(name));
    }

    private static KilnException refusal(Table table, String causeAndWayOut) {
        return ErrorCode.STREAM_MISMATCH.error("Cannot stream to " + table.name() + ": " + causeAndWayOut
                + ", and start the stream again from its checkpoint.");
    }
}

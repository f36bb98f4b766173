package dev.kiln.catalog;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.CommandNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.definition.ColumnDefaults;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructField;
import scala.runtime.AbstractPartialFunction;

/**
 * Gives their defaults, or NULL, to the columns that an {@code INSERT} with a column list or {@code BY NAME} leaves out. Spark does
 * that only for its own tables, so adding a column would otherwise break every such statement.
 */
public final class FillOmittedColumns extends Rule<LogicalPlan> {
    @Override
    public LogicalPlan apply(LogicalPlan plan) {
        return plan.resolveOperatorsUp(new AbstractPartialFunction<>() {
            @Override
            public boolean isDefinedAt(LogicalPlan node) {
                return node instanceof InsertIntoStatement insert
                        && insert.table() instanceof DataSourceV2Relation relation
                        && relation.table() instanceof ClickHouseTableV2
                        && insert.query().resolved()
                        && conf().useNullsForMissingDefaultColumnValues();
            }

            @Override
            public LogicalPlan apply(LogicalPlan node) {
                return fill((InsertIntoStatement) node);
            }
        });
    }

    private InsertIntoStatement fill(InsertIntoStatement insert) {
        List<Attribute> values = ScalaInterop.list(insert.query().output());
        List<String> listed = new ArrayList<>(ScalaInterop.list(insert.userSpecifiedCols()));
        List<String> named =
                insert.byName() ? values.stream().map(Attribute::name).toList() : listed;
        List<Attribute> columns = ScalaInterop.list(insert.table().output());
        // Spark's errors are clearer about the statement as it was written.
        if (named.size() != values.size()
                || columns.stream().filter(column -> isAmong(column, named)).count() != named.size()) {
            return insert;
        }
        List<String> constant = ScalaInterop.list(insert.partitionSpec().keys().toSeq()).stream()
                .filter(name -> insert.partitionSpec().apply(name).isDefined())
                .toList();
        List<Attribute> omitted = columns.stream()
                .filter(column -> (column.nullable()
                                || ColumnDefaults.sqlOf(fieldOf(column)).isPresent())
                        && !isAmong(column, named)
                        && !isAmong(column, constant))
                .toList();
        if (omitted.isEmpty()) {
            return insert;
        }
        List<NamedExpression> filled = new ArrayList<>(values);
        omitted.forEach(column -> filled.add(Catalyst.alias(ColumnDefaults.valueOf(fieldOf(column)), column.name())));
        if (!insert.byName()) {
            omitted.forEach(column -> listed.add(column.name()));
        }
        return CommandNodes.withRows(insert, listed, new Project(ScalaInterop.seq(filled), insert.query()));
    }

    private boolean isAmong(Attribute column, List<String> names) {
        return names.stream().anyMatch(name -> (Boolean) conf().resolver().apply(name, column.name()));
    }

    private static StructField fieldOf(Attribute column) {
        return new StructField(column.name(), column.dataType(), column.nullable(), column.metadata());
    }
}

package dev.kiln.offload.plan;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.engine.sql.Relation;
import dev.kiln.offload.expression.Value;
import dev.kiln.offload.placement.Origin;
import dev.kiln.table.definition.TableColumn;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;

/** A pipeline's result columns: how the engine computes each, and which are unchanged copies of stored columns. */
record Columns(List<Attribute> output, Map<ExprId, Value> values, Map<ExprId, Origin> origins) {
    static final Columns NONE = new Columns(List.of(), Map.of(), Map.of());

    static Columns ofScan(int input, EngineInput scan, List<Attribute> output) {
        Map<ExprId, Value> values = new HashMap<>();
        Map<ExprId, Origin> origins = new HashMap<>();
        Map<String, TableColumn> stored =
                scan.columns().stream().collect(Collectors.toMap(TableColumn::name, column -> column));
        for (Attribute attribute : output) {
            TableColumn column = requireNonNull(stored.get(attribute.name()));
            values.put(attribute.exprId(), Value.of(column, scan.parts()));
            origins.put(attribute.exprId(), new Origin(input, column));
        }
        return new Columns(output, values, origins);
    }

    Value valueOf(Attribute attribute) {
        return requireNonNull(values.get(attribute.exprId()));
    }

    Optional<Origin> originOf(Expression expression) {
        return (expression instanceof Alias alias ? alias.child() : expression) instanceof Attribute attribute
                ? Optional.ofNullable(origins.get(attribute.exprId()))
                : Optional.empty();
    }

    /** The columns that these expressions over the present ones define, with the values given. */
    Columns redefined(List<? extends NamedExpression> definitions, List<Value> computed) {
        Map<ExprId, Value> newValues = new HashMap<>();
        Map<ExprId, Origin> newOrigins = new HashMap<>();
        for (int index = 0; index < definitions.size(); index++) {
            NamedExpression definition = definitions.get(index);
            newValues.put(definition.exprId(), computed.get(index));
            originOf((Expression) definition).ifPresent(origin -> newOrigins.put(definition.exprId(), origin));
        }
        return new Columns(
                definitions.stream().map(NamedExpression::toAttribute).toList(), newValues, newOrigins);
    }

    Columns keeping(AttributeSet needed) {
        List<Attribute> kept =
                output.stream().filter(needed::contains).distinct().toList();
        return redefined(kept, kept.stream().map(this::valueOf).toList());
    }

    Columns map(UnaryOperator<Value> change) {
        return redefined(output, output.stream().map(this::valueOf).map(change).toList());
    }

    /** As they are seen from outside a subquery that selects them. */
    Columns outside(Relation.Subquery subquery) {
        return redefined(
                output,
                IntStream.range(0, output.size())
                        .mapToObj(index -> valueOf(output.get(index)).withExpr(subquery.column(index)))
                        .toList());
    }

    Columns plus(Columns others) {
        Map<ExprId, Value> allValues = new HashMap<>(values);
        allValues.putAll(others.values);
        Map<ExprId, Origin> allOrigins = new HashMap<>(origins);
        allOrigins.putAll(others.origins);
        return new Columns(
                Stream.concat(output.stream(), others.output.stream()).toList(), allValues, allOrigins);
    }

    boolean has(AttributeSet attributes) {
        return attributes.forall(attribute -> values.containsKey(attribute.exprId()));
    }
}

package dev.kiln.table.condition;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;

/** Spells an exact condition for Spark. */
public final class ConditionExpressions {
    private ConditionExpressions() {}

    public static Expression of(Condition condition, Function<TableColumn, Expression> columns) {
        if (condition instanceof Condition.All all) {
            return Trees.and(all.terms().stream().map(term -> of(term, columns)).toList());
        }
        if (condition instanceof Condition.Any any) {
            return anyOf(any.terms(), columns);
        }
        if (condition instanceof Condition.IsNull test) {
            Expression column = columns.apply(test.column());
            return test.wanted() ? new IsNull(column) : new IsNotNull(column);
        }
        Condition.Compare compare = (Condition.Compare) condition;
        Expression column = columns.apply(compare.column());
        Expression value = new Literal(compare.value(), column.dataType());
        return switch (compare.comparison()) {
            case EQUAL -> new EqualTo(column, value);
            case NOT_EQUAL -> new Not(new EqualTo(column, value));
            case LESS -> new LessThan(column, value);
            case LESS_OR_EQUAL -> new LessThanOrEqual(column, value);
            case GREATER -> new GreaterThan(column, value);
            case GREATER_OR_EQUAL -> new GreaterThanOrEqual(column, value);
        };
    }

    /** Equalities become lists, which may be long. Spark's test of a long list tells the two zeros apart. */
    private static Expression anyOf(List<Condition> terms, Function<TableColumn, Expression> columns) {
        Map<Expression, List<Expression>> lists = new LinkedHashMap<>();
        List<Expression> others = new ArrayList<>();
        for (Condition term : terms) {
            Expression spelt = of(term, columns);
            if (spelt instanceof EqualTo equal
                    && !StoredTypes.isFloating(equal.left().dataType())) {
                lists.computeIfAbsent(equal.left(), column -> new ArrayList<>()).add(equal.right());
            } else {
                others.add(spelt);
            }
        }
        lists.forEach((column, values) -> others.add(new In(column, ScalaInterop.seq(values))));
        return balanced(others);
    }

    private static Expression balanced(List<Expression> alternatives) {
        int half = alternatives.size() / 2;
        return half == 0
                ? alternatives.stream().findFirst().orElse(Literal.FalseLiteral())
                : new Or(
                        balanced(alternatives.subList(0, half)),
                        balanced(alternatives.subList(half, alternatives.size())));
    }
}

package dev.kiln.compat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.types.DataType;
import scala.Option;
import scala.collection.immutable.Seq;

/** Builds and rewrites Spark's expressions from Java. */
public final class Catalyst {
    private Catalyst() {}

    public static Alias alias(Expression expression, String name) {
        Seq<String> none = ScalaInterop.seq(List.of());
        return new Alias(expression, name, NamedExpression.newExprId(), none, Option.empty(), none);
    }

    public static Expression cast(Expression expression, DataType type) {
        return expression.dataType().equals(type)
                ? expression
                : new Cast(expression, type, Option.empty(), EvalMode.LEGACY());
    }

    /** Every node of a plan or an expression. */
    public static <T extends TreeNode<T>> Stream<T> nodes(T tree) {
        return ScalaInterop.list(tree.<T>map(node -> node)).stream();
    }

    /** Replaces the outermost subexpressions for which there is a replacement, and does not look inside those. */
    public static Expression replace(
            Expression expression, Function<Expression, Optional<? extends Expression>> replacement) {
        Optional<? extends Expression> replaced = replacement.apply(expression);
        return replaced.isPresent() ? replaced.get() : expression.mapChildren(child -> replace(child, replacement));
    }

    /** With these expressions in the place of the columns that have their ids. */
    public static Expression substitute(Expression expression, Map<ExprId, ? extends Expression> columns) {
        return replace(
                expression,
                part -> part instanceof Attribute column
                        ? Optional.ofNullable(columns.get(column.exprId()))
                        : Optional.empty());
    }

    /** Rewrites an output column, which keeps its name and identity. */
    public static NamedExpression rewrite(
            NamedExpression column, Function<Expression, Optional<? extends Expression>> replacement) {
        if (column instanceof Alias alias) {
            return (NamedExpression)
                    alias.withNewChildren(ScalaInterop.seq(List.of(replace(alias.child(), replacement))));
        }
        Expression replaced = replace((Expression) column, replacement);
        Seq<String> none = ScalaInterop.seq(List.of());
        return new Alias(
                replaced, column.name(), column.exprId(), column.qualifier(), Option.apply(column.metadata()), none);
    }

    /** The operands of a chain of one connective, found without recursion because a chain may be very long. */
    public static List<Expression> operands(Expression chain, Class<? extends Expression> connective) {
        List<Expression> operands = new ArrayList<>();
        Deque<Expression> pending = new ArrayDeque<>(List.of(chain));
        while (!pending.isEmpty()) {
            Expression next = pending.pop();
            if (connective.isInstance(next)) {
                pending.push(next.children().last());
                pending.push(next.children().head());
            } else {
                operands.add(next);
            }
        }
        return operands;
    }

    /** Whether it is a call of a function that a user has defined, in any language. */
    public static boolean isUserDefined(TreeNode<?> node) {
        return node instanceof UserDefinedExpression || SparkLine.SQL_FUNCTIONS.contains(node.getClass());
    }
}

package dev.kiln.offload.plan;

import dev.kiln.engine.sql.Expr;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Ordering;
import dev.kiln.offload.expression.Translator;
import dev.kiln.offload.expression.Value;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.optimizer.NormalizeFloatingNumbers$;
import org.apache.spark.sql.types.DataTypes;

/** An equality between the two sides of a join, by which the engine can hash. */
record JoinKey(Expression left, Expression right, boolean nullsMatch) {
    static Optional<JoinKey> in(Expression conjunct, Columns left, Columns right) {
        if (!(conjunct instanceof EqualTo || conjunct instanceof EqualNullSafe)) {
            return Optional.empty();
        }
        Expression first = conjunct.children().head();
        Expression second = conjunct.children().last();
        return Stream.of(
                        new JoinKey(first, second, conjunct instanceof EqualNullSafe),
                        new JoinKey(second, first, conjunct instanceof EqualNullSafe))
                .filter(key -> isOver(key.left, left) && isOver(key.right, right))
                .findFirst();
    }

    static List<JoinKey> in(List<Expression> conjuncts, Columns left, Columns right) {
        return conjuncts.stream()
                .flatMap(conjunct -> in(conjunct, left, right).stream())
                .toList();
    }

    /** A side's value in a form whose bits are equal just when Spark finds the values equal. */
    static Value hashable(Expression side, Translator translator) {
        Value key = translator
                .translate(NormalizeFloatingNumbers$.MODULE$.normalize(side))
                .canonical();
        if (StoredTypes.isNested(key.type())) {
            Declined.unless(
                    Ordering.hashesAlike(key.type()) && !key.nullable(),
                    "it joins on a nested value that may be NULL or floating point");
            return key.withExpr(Ordering.keyOfPresent(key));
        }
        return StoredTypes.isFloating(key.type())
                ? Value.of(
                        Expr.call("reinterpretAsInt64", Expr.call("toFloat64", key.expr())),
                        DataTypes.LongType,
                        key.nullable())
                : key;
    }

    private static boolean isOver(Expression expression, Columns side) {
        return !expression.references().isEmpty() && side.has(expression.references());
    }
}

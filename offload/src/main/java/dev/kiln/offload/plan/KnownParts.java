package dev.kiln.offload.plan;

import static java.util.Objects.requireNonNull;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.engine.sql.Expr;
import dev.kiln.offload.expression.Declined;
import dev.kiln.offload.expression.Doubts;
import dev.kiln.offload.expression.Translator;
import dev.kiln.offload.expression.Value;
import dev.kiln.table.types.StoredTypes;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.NonSQLExpression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.jspecify.annotations.Nullable;

/** Cuts expressions that have no translation into the largest parts that have one, and what Spark makes of those. */
final class KnownParts {
    private final Translator translator;
    private final Map<Expression, NamedExpression> parts = new LinkedHashMap<>();
    private @Nullable String reason;

    KnownParts(Translator translator) {
        this.translator = translator;
    }

    /** For the columns of a plan, of which only the types are known. */
    static KnownParts over(List<Attribute> columns) {
        Map<ExprId, Value> values = new HashMap<>();
        columns.stream()
                .filter(column -> StoredTypes.canHold(column.dataType()))
                .forEach(column -> values.put(column.exprId(), Value.of(Expr.column("_"), column.dataType(), true)));
        return new KnownParts(new Translator(values));
    }

    /** Whether the whole of it has a translation. */
    boolean knows(Expression expression) {
        try {
            translator.translate(expression);
            return true;
        } catch (Declined declined) {
            reason = reason == null ? declined.reason() : reason;
            return false;
        }
    }

    /** Why the first expression that was not known is not. */
    String reason() {
        return requireNonNull(reason);
    }

    /** The expression over its parts. */
    Expression cut(Expression expression) {
        return Catalyst.replace(
                expression,
                part -> isPart(part)
                        ? Optional.of(add(part))
                        : isOpaque(part) ? Optional.of(keeping(part)) : Optional.empty());
    }

    /** Makes all of an expression a part. */
    Attribute add(Expression part) {
        return parts.computeIfAbsent(
                        part.canonicalized(),
                        same -> part instanceof Attribute column ? column : Catalyst.alias(part, part.prettyName()))
                .toAttribute();
    }

    List<NamedExpression> parts() {
        return List.copyOf(parts.values());
    }

    /** A part is computed for every row, so it must not raise an error where Spark would not have evaluated it. */
    private boolean isPart(Expression part) {
        if (part instanceof Attribute
                || part.references().isEmpty()
                || part instanceof LambdaFunction
                || part instanceof NamedExpression) {
            return part instanceof Attribute;
        }
        try {
            return !Doubts.mayRaise(translator.translate(part).expr());
        } catch (Declined declined) {
            return false;
        }
    }

    /** Some functions take their arguments apart, or need them to be as they were written. */
    private static boolean isOpaque(Expression part) {
        return part instanceof SubqueryExpression || part instanceof NonSQLExpression;
    }

    private Expression keeping(Expression opaque) {
        ScalaInterop.list(opaque.references().toSeq()).forEach(this::add);
        return opaque;
    }
}

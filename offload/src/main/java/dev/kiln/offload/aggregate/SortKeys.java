package dev.kiln.offload.aggregate;

import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Query;
import dev.kiln.offload.expression.Ordering;
import dev.kiln.offload.expression.Translator;
import dev.kiln.offload.expression.Value;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;

/** Translates {@code ORDER BY}. */
public final class SortKeys {
    private SortKeys() {}

    /** Keys under which the engine orders rows as Spark does, and takes the same rows to be peers. */
    public static List<Query.Order> of(List<SortOrder> orders, Translator translator) {
        List<Query.Order> keys = new ArrayList<>();
        for (SortOrder order : orders) {
            Value key = translator.translate(order.child());
            boolean nullsFirst = key.nullable() && order.nullOrdering().equals(NullsFirst$.MODULE$);
            if (StoredTypes.isNested(key.type())) {
                if (key.nullable()) {
                    keys.add(new Query.Order(key.isNull(), !nullsFirst, false));
                }
                keys.add(new Query.Order(Ordering.key(key), order.isAscending(), false));
                continue;
            }
            if (key.mayBeNaN()) {
                // The engine puts NaN beside NULL, where Spark puts it above every number.
                keys.add(new Query.Order(Expr.call("isNaN", key.expr()), order.isAscending(), nullsFirst));
            }
            keys.add(new Query.Order(key.expr(), order.isAscending(), nullsFirst));
        }
        return keys;
    }
}

package dev.kiln.server.guard;

import dev.kiln.compat.ScalaInterop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import scala.Option;
import scala.Product;

/** Lists all that a plan holds. Spark's own walks pass over named windows, CTEs and what is under time travel. */
final class PlanParts {
    private PlanParts() {}

    /** Every operator and expression, in whichever field of another it is. */
    static List<TreeNode<?>> of(LogicalPlan plan) {
        List<TreeNode<?>> parts = new ArrayList<>();
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        Deque<Object> open = new ArrayDeque<>(List.of(plan));
        while (!open.isEmpty()) {
            Object next = open.remove();
            if (seen.add(next)) {
                if (next instanceof TreeNode<?> node) {
                    parts.add(node);
                }
                ScalaInterop.asJava(fieldsOf(next)).forEachRemaining(field -> {
                    if (field != null) {
                        open.add(field);
                    }
                });
            }
        }
        return parts;
    }

    private static scala.collection.Iterator<?> fieldsOf(Object value) {
        if (value instanceof scala.collection.Iterable<?> items) {
            return items.iterator();
        }
        return value instanceof Product product
                ? product.productIterator()
                : Option.empty().iterator();
    }
}

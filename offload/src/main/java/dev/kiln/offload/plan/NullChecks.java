package dev.kiln.offload.plan;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.offload.expression.Value;
import dev.kiln.offload.placement.Placement;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.types.StoredTypes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The engine is faster when it is told which nullable columns the log shows to have no NULLs. */
final class NullChecks {
    private NullChecks() {}

    static Query removeFrom(Query query, Placement placement) {
        return query.mapQueries(inner -> inner.from() instanceof Relation.Input input
                ? removeFromScan(inner, requireNonNull(placement.inputs().get(input.number())))
                : inner);
    }

    /** A condition that is also a hint, like a sort, must name the bare column for the index to serve it. */
    private static Query removeFromScan(Query query, EngineInput scan) {
        Map<Expr, Expr> plain = new HashMap<>();
        for (TableColumn column : scan.columns()) {
            if (column.nullable()
                    && StoredTypes.isScalar(column.type())
                    && !Value.of(column, scan.parts()).nullable()) {
                plain.put(column.reference(), Expr.call("assumeNotNull", column.reference()));
            }
        }
        Set<Expr> conjuncts = Set.copyOf(query.where());
        return new Query(
                query.from(),
                replace(query.select(), plain),
                query.where().stream()
                        .map(term -> conjuncts.contains(new Expr.Hint(term)) ? term : replace(term, plain))
                        .toList(),
                replace(query.groupBy(), plain),
                query.orderBy(),
                query.limit(),
                query.offset());
    }

    private static List<Expr> replace(List<Expr> expressions, Map<Expr, Expr> columns) {
        return expressions.stream().map(expr -> replace(expr, columns)).toList();
    }

    private static Expr replace(Expr expr, Map<Expr, Expr> columns) {
        return expr instanceof Expr.ColumnRef
                ? columns.getOrDefault(expr, expr)
                : expr.mapArguments(argument -> replace(argument, columns));
    }
}

package dev.kiln.offload.plan;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.scan.EngineInput;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.offload.placement.Placement;
import dev.kiln.table.definition.StructFields;
import dev.kiln.table.log.Part;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** A struct whose fields have changed is read whole. A field that the log shows every part to have is read by itself after all. */
final class FieldReads {
    private FieldReads() {}

    static Query narrowIn(Query query, Placement placement) {
        return query.mapQueries(inner -> inner.from() instanceof Relation.Input input
                ? narrowInScan(inner, requireNonNull(placement.inputs().get(input.number())))
                : inner);
    }

    private static Query narrowInScan(Query query, EngineInput scan) {
        Map<Expr, Expr> subcolumns = new HashMap<>();
        scan.columns().stream()
                .filter(column -> column.evolution().isRestructured())
                .flatMap(StructFields::in)
                .filter(field -> Part.statsOf(field.column(), scan.parts()).isPresent())
                .forEach(field -> {
                    List<String> names = List.of(field.column().physicalName().split("\\.", -1));
                    subcolumns.put(field.values(), new Expr.ColumnRef(names.get(0), names.subList(1, names.size())));
                });
        if (subcolumns.isEmpty()) {
            return query;
        }
        UnaryOperator<List<Expr>> narrow = expressions -> expressions.stream()
                .map(expr -> expr.transform(part -> subcolumns.getOrDefault(part, part)))
                .toList();
        return new Query(
                query.from(),
                narrow.apply(query.select()),
                narrow.apply(query.where()),
                narrow.apply(query.groupBy()),
                query.orderBy().stream()
                        .map(order -> new Query.Order(
                                narrow.apply(List.of(order.key())).get(0), order.ascending(), order.nullsFirst()))
                        .toList(),
                query.limit(),
                query.offset());
    }
}

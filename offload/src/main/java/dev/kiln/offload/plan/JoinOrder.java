package dev.kiln.offload.plan;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.engine.sql.JoinKind;
import dev.kiln.offload.expression.Declined;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Join;

/** Joins a graph's inputs, taking next whichever join is likely to give the fewest rows. */
final class JoinOrder {
    static final int MAX_INPUTS = 48;

    private record Filtering(Join join, Pipeline list) {
        AttributeSet reads() {
            return join.references().filter(column -> !join.right().outputSet().contains(column));
        }
    }

    /** A join that could come next. {@code take} removes what it uses up, and makes it with the columns still needed. */
    private record Move(boolean hasKeys, double rows, Runnable take, Function<AttributeSet, Pipeline> make) {}

    private final List<Pipeline> pieces;
    private final List<Expression> conjuncts;
    private final List<Filtering> filters = new ArrayList<>();

    JoinOrder(JoinGraph graph, List<Pipeline> inputs) {
        Declined.unless(inputs.size() <= MAX_INPUTS, "it joins more than " + MAX_INPUTS + " tables");
        Declined.unless(!graph.sharesColumns(), "its sides share a column");
        pieces = new ArrayList<>(
                DimensionHints.addTo(inputs.subList(0, graph.relations().size()), graph.conjuncts()));
        conjuncts = new ArrayList<>(graph.conjuncts());
        for (Join filter : graph.filters()) {
            filters.add(new Filtering(filter, inputs.get(pieces.size() + filters.size())));
        }
    }

    Pipeline build(AttributeSet output) {
        while (pieces.size() > 1 || !filters.isEmpty()) {
            Move best = Collections.min(
                    moves(),
                    Comparator.<Move, Boolean>comparing(move -> !move.hasKeys()).thenComparingDouble(Move::rows));
            best.take().run();
            AttributeSet needed = Trees.both(output, AttributeSet.apply(ScalaInterop.seq(conjuncts)));
            for (Filtering filter : filters) {
                needed = Trees.both(needed, filter.reads());
            }
            pieces.add(best.make().apply(needed));
        }
        return pieces.get(0);
    }

    private List<Move> moves() {
        List<Move> moves = new ArrayList<>();
        for (int index = 0; index < pieces.size(); index++) {
            Pipeline piece = pieces.get(index);
            pieces.subList(index + 1, pieces.size()).forEach(other -> moves.add(joining(piece, other)));
            filters.stream()
                    .filter(filter -> piece.columns().has(filter.reads()))
                    .forEach(filter -> moves.add(filtering(piece, filter)));
        }
        return moves;
    }

    private Move joining(Pipeline left, Pipeline right) {
        Columns both = left.columns().plus(right.columns());
        List<Expression> decided = conjuncts.stream()
                .filter(conjunct -> both.has(conjunct.references()))
                .toList();
        EngineJoin join = new EngineJoin(JoinKind.INNER, left, right, decided);
        Runnable take = () -> {
            pieces.remove(left);
            pieces.remove(right);
            conjuncts.removeAll(decided);
        };
        return new Move(join.hasKeys(), join.size().likely(), take, join::build);
    }

    private Move filtering(Pipeline piece, Filtering filter) {
        boolean isOuter = JoinGraph.isLeftOuter(filter.join());
        EngineJoin join = isOuter
                ? new EngineJoin(JoinKind.LEFT, piece, filter.list(), JoinGraph.conjunctsOf(filter.join()))
                : SubqueryJoins.filtering(filter.join(), piece, filter.list());
        Runnable take = () -> {
            pieces.remove(piece);
            filters.remove(filter);
        };
        return new Move(
                join.hasKeys(),
                join.size().likely(),
                take,
                isOuter ? join::build : needed -> SubqueryJoins.filter(filter.join(), piece, filter.list(), needed));
    }
}

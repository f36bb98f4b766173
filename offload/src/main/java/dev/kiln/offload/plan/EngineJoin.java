package dev.kiln.offload.plan;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.JoinKind;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.offload.expression.Doubts;
import dev.kiln.offload.expression.NestedValues;
import dev.kiln.offload.expression.Translator;
import dev.kiln.offload.placement.JoinShape;
import dev.kiln.offload.placement.Placement;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;

/** One join of two pipelines. */
final class EngineJoin {
    private static final double UNKNOWN_SHARE = 0.5;

    private final JoinKind kind;
    private final Pipeline left;
    private final Pipeline right;
    private final List<JoinKey> keys;
    private final List<Expression> others;

    /** A side as a subquery, with the columns and keys that it shows. */
    private record Side(Relation.Subquery subquery, Columns columns, List<Expr> keys) {}

    /** Takes the kinds that have no other with the sides exchanged, or that start with {@code LEFT}. */
    EngineJoin(JoinKind kind, Pipeline left, Pipeline right, List<Expression> conjuncts) {
        this.left = left;
        this.right = right;
        this.keys = JoinKey.in(conjuncts, left.columns(), right.columns());
        this.others = conjuncts.stream()
                .filter(conjunct ->
                        JoinKey.in(conjunct, left.columns(), right.columns()).isEmpty())
                .toList();
        this.kind = kind == JoinKind.INNER && keys.isEmpty() ? JoinKind.CROSS : kind;
    }

    boolean hasKeys() {
        return !keys.isEmpty();
    }

    Size size() {
        Size ofLeft = left.size();
        Size ofRight = right.size();
        double matchesPerRow =
                ofRight.likely() / Estimates.keyDomain(left, right, keys) * (others.isEmpty() ? 1 : UNKNOWN_SHARE);
        double pairs = (double) Math.max(1, ofLeft.max()) * Math.max(1, ofRight.max());
        double matches = ofLeft.likely() * matchesPerRow;
        return switch (kind) {
            case LEFT_SEMI -> ofLeft.likely(Math.min(ofLeft.likely(), matches));
            case LEFT_ANTI -> ofLeft.likely(ofLeft.likely() * UNKNOWN_SHARE);
            case LEFT_ANY -> ofLeft;
            case LEFT -> Size.of(pairs, Math.max(matches, ofLeft.likely()));
            case FULL ->
                Size.of(pairs + ofLeft.max() + ofRight.max(), Math.max(matches, ofLeft.likely() + ofRight.likely()));
            default -> Size.of(pairs, matches);
        };
    }

    /** The join, with those of its columns that are needed. The side with fewer rows is the one held in memory. */
    Pipeline build(AttributeSet needed) {
        return build(needed, HeldSide.SMALLER);
    }

    Pipeline build(AttributeSet needed, HeldSide held) {
        AttributeSet read = Trees.both(needed, AttributeSet.apply(ScalaInterop.seq(others)));
        boolean padsLeft = kind == JoinKind.FULL;
        boolean padsRight = kind == JoinKind.FULL || kind == JoinKind.LEFT || kind == JoinKind.LEFT_ANY;
        Side first = side(left, JoinKey::left, read, padsLeft, UnaryOperator.identity());
        Side second = side(right, JoinKey::right, read, padsRight, Relation.Subquery::onTheRight);

        Translator translator =
                new Translator(first.columns().plus(second.columns()).values());
        List<Expr> tests = Doubts.inTurn(
                others.stream().map(test -> translator.translate(test).expr()).toList(), test -> test);
        List<Expr> on = new ArrayList<>();
        for (int key = 0; key < first.keys().size(); key++) {
            on.add(first.keys()
                    .get(key)
                    .infix(
                            hasKeys() && keys.get(key).nullsMatch() ? "<=>" : "=",
                            second.keys().get(key)));
        }
        if (!isInner()) {
            tests.forEach(test -> on.add(hasKeys() && hasAlternatives(test) ? Expr.call("identity", test) : test));
        }
        // The engine makes a hash table for each alternative that it sees, and RIGHT SEMI then loses and doubles rows.
        boolean mayMirror =
                kind != JoinKind.LEFT_SEMI || hasKeys() || tests.stream().noneMatch(EngineJoin::hasAlternatives);
        Relation.Join join = kind.mirrored()
                .filter(mirrored -> mayMirror
                        && (held == HeldSide.SMALLER
                                ? left.size().likely() < right.size().likely()
                                : held == HeldSide.LEFT))
                .map(mirrored -> new Relation.Join(mirrored, second.subquery(), first.subquery(), Expr.and(on), (long)
                        left.size().likely()))
                .orElseGet(() -> new Relation.Join(kind, first.subquery(), second.subquery(), Expr.and(on), (long)
                        right.size().likely()));

        Columns columns = padded(first.columns(), padsLeft)
                .plus(
                        kind == JoinKind.LEFT_SEMI || kind == JoinKind.LEFT_ANTI
                                ? Columns.NONE
                                : padded(second.columns(), padsRight));
        return new Pipeline(
                Query.from(join).where(isInner() ? tests : List.of()),
                Pipeline.Stage.ROWS,
                columns.keeping(needed),
                size(),
                placement());
    }

    private static boolean hasAlternatives(Expr test) {
        return test.contains(
                part -> part instanceof Expr.Infix infix && infix.operator().equals("OR"));
    }

    private boolean isInner() {
        return kind == JoinKind.INNER || kind == JoinKind.CROSS;
    }

    private Side side(
            Pipeline input,
            Function<JoinKey, Expression> keyOf,
            AttributeSet read,
            boolean padded,
            UnaryOperator<Relation.Subquery> naming) {
        List<Expression> expressions = keys.stream().map(keyOf).toList();
        // A total is one row only while an aggregate is selected, and the join may need none.
        boolean inPlace =
                input.stage() != Pipeline.Stage.TOTALLED && expressions.stream().allMatch(Attribute.class::isInstance);
        Pipeline open = inPlace ? input : input.opened();
        // The engine pads with an empty array, which is NULL only in a nested type's nullable form.
        Columns kept = open.columns()
                .keeping(read)
                .map(value -> padded && StoredTypes.isNested(value.type()) ? NestedValues.nullable(value) : value);
        List<Expr> select = new ArrayList<>(kept.output().stream()
                .map(column -> kept.valueOf(column).expr())
                .toList());
        // Only a cross join can do without a key, so the others get one that every row has.
        List<Expr> keyValues = hasKeys() || isInner()
                ? expressions.stream()
                        .map(key -> JoinKey.hashable(key, open.translator()).expr())
                        .toList()
                : List.of(Expr.call("materialize", Literals.number(0)));
        keyValues.stream().distinct().filter(key -> !select.contains(key)).forEachOrdered(select::add);
        Relation.Subquery subquery = naming.apply(open.toSubquery(select));
        return new Side(
                subquery,
                kept.outside(subquery),
                keyValues.stream()
                        .map(key -> subquery.column(select.indexOf(key)))
                        .toList());
    }

    private static Columns padded(Columns columns, boolean padded) {
        return padded ? columns.map(value -> value.withNullable(true)) : columns;
    }

    private Placement placement() {
        List<JoinShape.Equality> equalities = new ArrayList<>();
        for (JoinKey key : keys) {
            left.columns()
                    .originOf(key.left())
                    .ifPresent(ours -> right.columns()
                            .originOf(key.right())
                            .ifPresent(theirs -> equalities.add(new JoinShape.Equality(ours, theirs))));
        }
        return left.placement().join(right.placement(), new JoinShape(!isInner(), kind == JoinKind.FULL, equalities));
    }
}

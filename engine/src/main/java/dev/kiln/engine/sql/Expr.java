package dev.kiln.engine.sql;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A ClickHouse expression. Users' text enters only through {@link Literals}, which escapes it. */
public sealed interface Expr extends Serializable {
    static Expr column(String name) {
        return new ColumnRef(name, List.of());
    }

    static Expr call(String function, Expr... arguments) {
        return new Call(function, List.of(arguments));
    }

    static Expr and(List<Expr> terms) {
        return terms.isEmpty() ? Literals.TRUE : terms.size() == 1 ? terms.get(0) : new Infix("AND", terms);
    }

    static Expr or(List<Expr> terms) {
        return terms.isEmpty() ? Literals.FALSE : terms.size() == 1 ? terms.get(0) : new Infix("OR", terms);
    }

    /** The conjuncts for a condition that both decides rows and is fit to be a {@link Hint}. */
    static List<Expr> hinted(Expr condition) {
        return List.of(condition, new Hint(condition));
    }

    default Expr infix(String operator, Expr right) {
        return new Infix(operator, List.of(this, right));
    }

    /** Tests membership in a non-empty list of constants. */
    default Expr in(List<Expr> constants) {
        return infix("IN", new Call("", constants));
    }

    /** Whether repeating the expression costs nothing. */
    default boolean isTrivial() {
        return (this instanceof Relabelled same && same.value().isTrivial())
                || this instanceof ColumnRef
                || this instanceof Constant
                || this instanceof Parameter
                || this instanceof Variable;
    }

    /** The number of nodes, counting a shared one each time that it is used. */
    default int size() {
        return 1 + arguments().stream().mapToInt(Expr::size).sum();
    }

    /** Whether the test holds for this node or any below it. */
    default boolean contains(Predicate<Expr> test) {
        return test.test(this) || arguments().stream().anyMatch(argument -> argument.contains(test));
    }

    default int depth() {
        return 1 + arguments().stream().mapToInt(Expr::depth).max().orElse(0);
    }

    default List<Expr> arguments() {
        return List.of();
    }

    /** The same node with each argument rewritten. */
    default Expr mapArguments(UnaryOperator<Expr> rewrite) {
        return this;
    }

    /** This node and all below it. */
    default Stream<Expr> nodes() {
        List<Expr> nodes = new ArrayList<>(List.of(this));
        for (int next = 0; next < nodes.size(); next++) {
            nodes.addAll(nodes.get(next).arguments());
        }
        return nodes.stream();
    }

    /** Rewrites every node, from the leaves upwards. */
    default Expr transform(UnaryOperator<Expr> rewrite) {
        return rewrite.apply(mapArguments(argument -> argument.transform(rewrite)));
    }

    /** A column, or with a path one of the subcolumns in which the engine stores a nested one. */
    record ColumnRef(String name, List<String> path) implements Expr {
        public ColumnRef {
            path = List.copyOf(path);
        }

        public ColumnRef subcolumn(String part) {
            return new ColumnRef(
                    name, Stream.concat(path.stream(), Stream.of(part)).toList());
        }
    }

    /** A value in a type that differs from its own only in the names of fields, which costs nothing. */
    record Relabelled(Expr value, EngineType type) implements Expr {
        @Override
        public List<Expr> arguments() {
            return List.of(value);
        }

        @Override
        public Expr mapArguments(UnaryOperator<Expr> rewrite) {
            return new Relabelled(rewrite.apply(value), type);
        }
    }

    /** A parameter of a lambda. */
    record Variable(String name) implements Expr {}

    /**
     * A value that is right only where the doubt is not true. A row for which it is stops the query with a
     * {@link FailedCheck} that has the reason.
     *
     * @param mayRaise whether such a row may be an error, and not only of a form that the value does not cover
     */
    record Check(
            Expr value,
            Expr doubt,
            String reason,
            boolean mayRaise,
            @Nullable Appeal appeal) implements Expr {
        /**
         * For a function of one string, where the right value for a doubtful argument can be had.
         *
         * @param variable stands for the argument in the value and the doubt
         */
        public record Appeal(Expr variable, Expr argument, Referee referee) implements Serializable {}

        public Check with(Expr otherValue, Expr otherDoubt) {
            return new Check(otherValue, otherDoubt, reason, mayRaise, appeal);
        }

        /** The value or the doubt, as an expression that can stand in the check's place. */
        public Expr closed(Expr part) {
            return appeal == null
                    ? part
                    : call(
                            "arrayElement",
                            call("arrayMap", appeal.variable().infix("->", part), call("array", appeal.argument())),
                            Literals.number(1));
        }

        @Override
        public List<Expr> arguments() {
            return appeal == null ? List.of(value, doubt) : List.of(value, doubt, appeal.variable(), appeal.argument());
        }

        @Override
        public Expr mapArguments(UnaryOperator<Expr> rewrite) {
            return new Check(
                    rewrite.apply(value),
                    rewrite.apply(doubt),
                    reason,
                    mayRaise,
                    appeal == null
                            ? null
                            : new Appeal(appeal.variable(), rewrite.apply(appeal.argument()), appeal.referee()));
        }
    }

    /** A value that is known only when the query runs. {@link Query#replace} puts a constant in its place. */
    record Parameter(String name) implements Expr {}

    /**
     * A conjunct of a table's {@code WHERE} that lets the engine skip granules, but need not remove any row. Index
     * analysis sees nothing else, so this must only compare stored columns with constants of their own type, or with a query of such values.
     */
    record Hint(Expr condition) implements Expr {}

    /** A query used as a value, or as the set on the right of {@code IN}. It refers to nothing outside itself. */
    record Nested(Query query) implements Expr {}

    /** A window function. An empty {@code frame} is the default one. */
    record Over(Expr function, List<Expr> partition, List<Query.Order> order, String frame) implements Expr {
        @Override
        public List<Expr> arguments() {
            return Stream.of(
                            Stream.of(function),
                            partition.stream(),
                            order.stream().map(Query.Order::key))
                    .flatMap(some -> some)
                    .toList();
        }

        @Override
        public Expr mapArguments(UnaryOperator<Expr> rewrite) {
            return new Over(
                    rewrite.apply(function),
                    partition.stream().map(rewrite).toList(),
                    order.stream().map(key -> key.mapKey(rewrite)).toList(),
                    frame);
        }
    }

    /** SQL text made by {@link Literals}. */
    record Constant(String sql) implements Expr {}

    record Call(String function, List<Expr> arguments) implements Expr {
        public Call {
            arguments = List.copyOf(arguments);
        }

        @Override
        public Expr mapArguments(UnaryOperator<Expr> rewrite) {
            return new Call(function, arguments.stream().map(rewrite).toList());
        }
    }

    record Infix(String operator, List<Expr> arguments) implements Expr {
        public Infix {
            arguments = List.copyOf(arguments);
        }

        @Override
        public Expr mapArguments(UnaryOperator<Expr> rewrite) {
            return new Infix(operator, arguments.stream().map(rewrite).toList());
        }
    }
}

package dev.kiln.engine.sql;

import java.io.Serializable;
import java.util.List;
import java.util.function.UnaryOperator;

/** What a {@link Query} reads. */
public sealed interface Relation extends Serializable {
    /** How many subqueries lie one within another here. */
    default int depth() {
        return queries().stream().mapToInt(query -> query.from().depth()).max().orElse(0);
    }

    /** The queries that this reads directly. */
    default List<Query> queries() {
        return List.of();
    }

    default Relation mapQueries(UnaryOperator<Query> rewrite) {
        return this;
    }

    /** Rows that are not in the engine yet. {@link Query#bind} puts a real source in its place. */
    record Input(int number, String label) implements Relation {}

    /** {@code formerTypes} are those in which its parts are indexed, to which hints are adapted. */
    record EngineTable(String database, String name, List<FormerType> formerTypes) implements Relation {
        public static final EngineTable ONE_ROW = new EngineTable("system", "one");

        public EngineTable {
            formerTypes = List.copyOf(formerTypes);
        }

        public EngineTable(String database, String name) {
            this(database, name, List.of());
        }
    }

    /** The winning version of each key of a table with {@link TableShape.Versions}. */
    record Final(EngineTable table) implements Relation {}

    /** Aliases start with an underscore and differ at each depth and on each side of a join, so none hides another. */
    record Subquery(Query query, int depth, String side) implements Relation {
        public Subquery(Query query) {
            this(query, query.from().depth() + 1, "");
        }

        public Subquery onTheRight() {
            return new Subquery(query, depth, "r");
        }

        public Expr column(int index) {
            return Expr.column("_" + depth + side + "_" + index);
        }

        @Override
        public List<Query> queries() {
            return List.of(query);
        }

        @Override
        public Subquery mapQueries(UnaryOperator<Query> rewrite) {
            return new Subquery(rewrite.apply(query), depth, side);
        }
    }

    /** The engine holds {@code build} in memory, as the right side, and streams {@code probe} past it. */
    record Join(JoinKind kind, Subquery probe, Subquery build, Expr on, long likelyBuildRows) implements Relation {
        @Override
        public int depth() {
            return Math.max(probe.depth(), build.depth());
        }

        @Override
        public List<Query> queries() {
            return List.of(probe.query(), build.query());
        }

        @Override
        public Relation mapQueries(UnaryOperator<Query> rewrite) {
            return new Join(kind, probe.mapQueries(rewrite), build.mapQueries(rewrite), on, likelyBuildRows);
        }
    }

    /** The rows of several queries with the same columns, which have the names that the first gives them. */
    record UnionAll(List<Query> queries) implements Relation {
        public UnionAll {
            queries = List.copyOf(queries);
        }

        @Override
        public Relation mapQueries(UnaryOperator<Query> rewrite) {
            return new UnionAll(queries.stream().map(rewrite).toList());
        }
    }

    /** One of the {@link SharedQueries}. */
    record Shared(int number) implements Relation {}

    record ParquetFiles(String glob, List<ColumnShape> columns) implements Relation {
        public ParquetFiles {
            columns = List.copyOf(columns);
        }
    }
}

package dev.kiln.engine.sql;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Renders queries and table definitions as ClickHouse SQL. */
public final class Sql {
    private static final long LEAST_ROWS_FOR_PARALLEL_BUILD = 400_000;

    private Sql() {}

    public static String of(Query query) {
        return select(query, list(query.select(), Sql::of));
    }

    /** The query with a {@code SETTINGS} clause, to which more can be added. */
    public static String withSettings(Query query, int threads) {
        // A query that has met its memory limit runs again on one thread, and then holds no more than it must.
        SharedQueries parts = threads > 1 ? SharedQueries.in(query) : new SharedQueries(List.of(), query);
        return with(parts.shared()) + of(parts.main()) + " SETTINGS max_threads = " + threads
                + (parts.shared().isEmpty() ? "" : ", enable_materialized_cte = 1")
                // A join's runtime filter pays for a step of its own, after which fewer rows are read.
                + (query.joins() > 0 ? ", enable_multiple_prewhere_read_steps = 1" : "")
                + (buildsInParallel(query, threads) ? "" : ", join_algorithm = 'hash'")
                // A replacing table's mask skips no granule, and takes twice as long to apply while reading as
                // afterwards.
                + (filtersOnlyByPosition(query) ? ", optimize_move_to_prewhere = 0" : "")
                // On one thread, rows must come in one order.
                + (threads == 1 && query.withInner().anyMatch(inner -> inner.from() instanceof Relation.ParquetFiles)
                        ? ", input_format_parquet_preserve_order = 1"
                        : "")
                // The engine misjudges the order of functions of the key, and where they put NULL and NaN.
                + (sortsStoredColumns(query) ? ", optimize_read_in_order = 1, use_top_k_dynamic_filtering = 1" : "");
    }

    private static String with(List<Query> shared) {
        return shared.isEmpty()
                ? ""
                : IntStream.range(0, shared.size())
                        .mapToObj(number -> of(new Relation.Shared(number)) + " AS MATERIALIZED "
                                + of(new Relation.Subquery(shared.get(number))))
                        .collect(joining(", ", "WITH ", " "));
    }

    /** A hash table that several threads build takes a while to set up, and is slower to probe. */
    private static boolean buildsInParallel(Query query, int threads) {
        return threads > 1
                && query.withInner()
                        .anyMatch(inner -> inner.from() instanceof Relation.Join join
                                && join.likelyBuildRows() >= LEAST_ROWS_FOR_PARALLEL_BUILD);
    }

    private static boolean filtersOnlyByPosition(Query query) {
        List<Expr> conditions =
                query.withInner().flatMap(inner -> inner.where().stream()).toList();
        return !conditions.isEmpty()
                && query.joins() == 0
                && conditions.stream()
                        .noneMatch(condition -> condition.contains(part -> part instanceof Expr.ColumnRef column
                                && !column.name().startsWith("_part")));
    }

    private static boolean sortsStoredColumns(Query query) {
        return query.from() instanceof Relation.EngineTable
                && !query.orderBy().isEmpty()
                && query.orderBy().stream().allMatch(order -> order.key() instanceof Expr.ColumnRef)
                && !query.contains(Expr.Over.class::isInstance);
    }

    public static String of(Expr expr) {
        if (expr instanceof Expr.ColumnRef column) {
            return Stream.concat(Stream.of(column.name()), column.path().stream())
                    .map(Sql::identifier)
                    .collect(joining("."));
        }
        if (expr instanceof Expr.Relabelled same) {
            return of(
                    Expr.call("CAST", same.value(), Literals.string(same.type().sql())));
        }
        if (expr instanceof Expr.Variable variable) {
            return variable.name();
        }
        if (expr instanceof Expr.Check check) {
            return of(FailedCheck.spell(check));
        }
        if (expr instanceof Expr.Call call && call.function().equals("not")) {
            // The engine reads it as an operator, which binds more loosely than a comparison.
            return "(NOT (" + of(call.arguments().get(0)) + "))";
        }
        if (expr instanceof Expr.Call call) {
            return call.function() + "(" + list(call.arguments(), Sql::of) + ")";
        }
        if (expr instanceof Expr.Infix infix) {
            return infix.arguments().stream()
                    .map(operand -> operand instanceof Expr.Infix ? "(" + of(operand) + ")" : of(operand))
                    .collect(joining(" " + infix.operator() + " "));
        }
        if (expr instanceof Expr.Over over) {
            return of(over.function()) + " OVER (" + window(over).strip() + ")";
        }
        if (expr instanceof Expr.Nested nested) {
            return "(" + of(nested.query()) + ")";
        }
        return expr instanceof Expr.Parameter parameter ? "{" + parameter.name() + "}" : ((Expr.Constant) expr).sql();
    }

    public static String of(Relation source) {
        if (source instanceof Relation.EngineTable table) {
            return identifier(table.database()) + "." + identifier(table.name());
        }
        if (source instanceof Relation.Final latest) {
            return of(latest.table()) + " FINAL";
        }
        if (source instanceof Relation.Subquery subquery) {
            List<Expr> columns = subquery.query().select();
            String aliased = IntStream.range(0, columns.size())
                    .mapToObj(index -> of(columns.get(index)) + " AS " + of(subquery.column(index)))
                    .collect(joining(", "));
            return "(" + select(subquery.query(), aliased) + ")";
        }
        if (source instanceof Relation.Join join) {
            return of(join.probe()) + " " + join.kind().sql() + " " + of(join.build())
                    + (join.kind() == JoinKind.CROSS ? "" : " ON " + of(Conditions.on(join)));
        }
        if (source instanceof Relation.UnionAll union) {
            return union.queries().stream().map(Sql::of).collect(joining(" UNION ALL ", "(", ")"));
        }
        if (source instanceof Relation.ParquetFiles files) {
            Expr structure = Literals.string(list(files.columns(), Sql::definition));
            return of(Expr.call("file", Literals.string(files.glob()), Literals.string("Parquet"), structure));
        }
        return identifier(
                source instanceof Relation.Shared shared
                        ? "_shared" + shared.number()
                        : ((Relation.Input) source).label());
    }

    /** The part of {@code CREATE TABLE} and {@code ATTACH TABLE} from the column list to the keys. */
    public static String of(TableShape shape) {
        String members = Stream.concat(
                        shape.columns().stream().map(Sql::definition),
                        shape.indexes().stream().map(Sql::definition))
                .collect(joining(", "));
        String primaryKey = shape.primaryKey().isEmpty() ? "" : " PRIMARY KEY " + key(shape, shape.primaryKey());
        TableShape.Versions versions = shape.versions();
        String engine = versions == null
                ? "MergeTree"
                : "ReplacingMergeTree(" + (versions.column() == null ? "" : identifier(versions.column())) + ")";
        return "(" + members + ") ENGINE = " + engine + " ORDER BY " + key(shape, shape.orderBy()) + primaryKey;
    }

    private static String select(Query given, String columns) {
        Query query = given.withHintsOnTables();
        List<Expr> conjuncts = Conditions.where(query.where(), query.from());
        List<Expr> where = readsParquet(query.from()) ? Conditions.inOneStep(conjuncts) : conjuncts;
        return "SELECT " + (columns.isEmpty() ? "*" : columns) + " FROM " + of(query.from())
                + (where.isEmpty() ? "" : " WHERE " + of(Expr.and(where)))
                + (query.groupBy().isEmpty() ? "" : " GROUP BY " + list(query.groupBy(), Sql::of))
                + (query.orderBy().isEmpty() ? "" : " ORDER BY " + list(query.orderBy(), Sql::order))
                + (query.limit() == null ? "" : " LIMIT " + query.limit())
                + (query.offset() == 0 ? "" : " OFFSET " + query.offset());
    }

    private static boolean readsParquet(Relation source) {
        return source instanceof Relation.ParquetFiles
                || (!(source instanceof Relation.Join)
                        && source.queries().stream().anyMatch(inner -> readsParquet(inner.from())));
    }

    private static String window(Expr.Over over) {
        return (over.partition().isEmpty() ? "" : "PARTITION BY " + list(over.partition(), Sql::of))
                + (over.order().isEmpty() ? "" : " ORDER BY " + list(over.order(), Sql::order))
                + " " + over.frame();
    }

    private static String order(Query.Order order) {
        return of(order.key()) + (order.ascending() ? " ASC" : " DESC") + (order.nullsFirst() ? " NULLS FIRST" : "");
    }

    private static String key(TableShape shape, List<String> names) {
        return names.isEmpty() ? "tuple()" : "(" + list(names, name -> of(shape.key(name))) + ")";
    }

    private static String definition(ColumnShape column) {
        return identifier(column.name()) + " " + column.type().sql()
                + (column.ifMissing() == null ? "" : " DEFAULT " + of(column.ifMissing()));
    }

    private static String definition(TableShape.SkipIndex index) {
        return "INDEX " + identifier(index.kind().namePrefix + index.column()) + " " + of(index.key()) + " TYPE "
                + index.kind().definition + " GRANULARITY 1";
    }

    private static String identifier(String name) {
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`";
    }

    private static <T> String list(List<T> items, Function<T, String> render) {
        return items.stream().map(render).collect(joining(", "));
    }
}

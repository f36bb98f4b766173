package dev.kiln.it.model;

import static java.util.stream.Collectors.joining;

import dev.kiln.it.KilnSpark;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * What a table holds at one version, in plain collections. Every column is an integer, and the first are {@link #FIXED}.
 * The table also has a {@code day} long ago, by which its parts are due to be moved.
 *
 * @param stored in the order in which they were written, superseded and deleted ones included
 */
record Contents(Kind kind, List<String> columns, List<List<Integer>> stored) {
    /** A unique key is {@code id} alone. */
    enum Kind {
        APPEND,
        REPLACING,
        UNIQUE
    }

    static final List<String> FIXED = List.of("p", "id", "ver", "del", "grp", "amt");
    static final int P = 0;
    static final int ID = 1;
    static final int VER = 2;
    static final int DEL = 3;
    static final int GRP = 4;
    static final int AMT = 5;

    /** The rows that a query sees. A replacing table's key is {@code p, id}. */
    List<List<Integer>> live() {
        if (kind != Kind.REPLACING) {
            return stored.stream().filter(this::isLive).toList();
        }
        return winners(stored, P).stream().filter(this::isLive).toList();
    }

    /** As {@link #shown(Dataset)} shows the table. */
    List<String> shown() {
        return Stream.concat(
                        Stream.of(String.join("|", columns)),
                        live().stream()
                                .map(row -> row.stream()
                                        .map(value -> Objects.toString(value, "NULL"))
                                        .collect(joining("|")))
                                .sorted())
                .toList();
    }

    static List<String> shown(Dataset<Row> dated) {
        Dataset<Row> table = dated.drop("day");
        return Stream.concat(
                        Stream.of(String.join("|", table.columns())),
                        KilnSpark.rows(table).stream().sorted())
                .toList();
    }

    Contents plus(List<List<Integer>> rows) {
        List<List<Integer>> all = Stream.concat(stored.stream(), rows.stream().map(row -> resized(row, columns.size())))
                .toList();
        return new Contents(kind, columns, kind == Kind.UNIQUE ? winners(all, ID) : all);
    }

    boolean isLive(List<Integer> row) {
        return kind == Kind.APPEND || row.get(DEL) == 0;
    }

    /** The key is the columns from one up to {@code id}. */
    private static List<List<Integer>> winners(List<List<Integer>> rows, int keyStart) {
        Map<List<Integer>, List<Integer>> latest = new HashMap<>();
        rows.forEach(row -> latest.merge(
                row.subList(keyStart, ID + 1),
                row,
                (earlier, later) -> later.get(VER) >= earlier.get(VER) ? later : earlier));
        return List.copyOf(latest.values());
    }

    Contents without(Predicate<List<Integer>> chosen) {
        return new Contents(
                kind, columns, stored.stream().filter(chosen.negate()).toList());
    }

    Contents setting(int column, Predicate<List<Integer>> chosen, Function<List<Integer>, Integer> value) {
        return changing(columns, row -> {
            if (isLive(row) && chosen.test(row)) {
                row.set(column, value.apply(row));
            }
        });
    }

    Contents withColumn(String name) {
        return changing(Stream.concat(columns.stream(), Stream.of(name)).toList(), row -> row.add(null));
    }

    Contents withoutColumn(String name) {
        return changing(
                columns.stream().filter(column -> !column.equals(name)).toList(),
                row -> row.remove(columns.indexOf(name)));
    }

    Contents renaming(String from, String to) {
        return new Contents(
                kind,
                columns.stream()
                        .map(column -> column.equals(from) ? to : column)
                        .toList(),
                stored);
    }

    private Contents changing(List<String> newColumns, Consumer<List<Integer>> change) {
        List<List<Integer>> rows =
                stored.stream().map(row -> resized(row, row.size())).toList();
        rows.forEach(change);
        return new Contents(kind, newColumns, rows);
    }

    private static List<Integer> resized(List<Integer> row, int size) {
        return new ArrayList<>(Arrays.asList(Arrays.copyOf(row.toArray(Integer[]::new), size)));
    }
}

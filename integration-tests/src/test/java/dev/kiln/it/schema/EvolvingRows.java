package dev.kiln.it.schema;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A table's columns and rows as SQL, from which plain Spark computes what the table must have. */
record EvolvingRows(List<Leaf> leaves, List<Map<Integer, String>> rows) {
    static final List<String> STRUCTS = List.of("s.", "s.inner.", "a.element.", "m.value.");

    /** A scalar column, or a field of one of the {@link #STRUCTS}. Rows have its value under its id. */
    record Leaf(int id, String parent, String name, String type, boolean nullable) {
        String path() {
            return parent + name;
        }

        String read() {
            return parent.replace("a.element", "a[0]").replace("m.value", "m['one']") + name;
        }

        String declaration() {
            return name + " " + type + (nullable ? "" : " NOT NULL");
        }
    }

    String columns() {
        return declare("") + ", s struct<" + declare("s.") + ", inner struct<" + declare("s.inner.")
                + ">>, a array<struct<" + declare("a.element.") + ">>, m map<string, struct<" + declare("m.value.")
                + ">>";
    }

    /** With the columns named, in an order of its own. */
    String query(List<Map<Integer, String>> some) {
        return "SELECT * FROM VALUES " + some.stream().map(this::tuple).collect(joining(", ")) + " v(" + names() + ")";
    }

    String names() {
        return in("").map(Leaf::name).collect(joining(", ")) + ", s, a, m";
    }

    Stream<Leaf> in(String parent) {
        return leaves.stream().filter(leaf -> leaf.parent().equals(parent));
    }

    EvolvingRows adding(List<Map<Integer, String>> more) {
        return new EvolvingRows(
                leaves, Stream.concat(rows.stream(), more.stream()).toList());
    }

    /** The leaf is the last of its struct, unless it is to be the first. */
    EvolvingRows adding(Leaf leaf, boolean first, String value) {
        List<Leaf> all = new ArrayList<>(leaves);
        all.add(first ? 0 : all.size(), leaf);
        return new EvolvingRows(all, rows).mapping(leaf, none -> value);
    }

    EvolvingRows replacing(Leaf old, Leaf leaf) {
        return new EvolvingRows(
                        leaves.stream()
                                .map(each -> each.equals(old) ? leaf : each)
                                .toList(),
                        rows)
                .mapping(leaf, value -> "CAST(" + value + " AS " + old.type() + ")");
    }

    EvolvingRows without(Leaf leaf) {
        return new EvolvingRows(
                leaves.stream().filter(each -> !each.equals(leaf)).toList(), rows);
    }

    private EvolvingRows mapping(Leaf leaf, UnaryOperator<String> change) {
        return new EvolvingRows(
                leaves,
                rows.stream()
                        .map(row -> {
                            Map<Integer, String> changed = new HashMap<>(row);
                            changed.put(leaf.id(), change.apply(row.get(leaf.id())));
                            return changed;
                        })
                        .toList());
    }

    private String declare(String parent) {
        return in(parent).map(Leaf::declaration).collect(joining(", "));
    }

    /** Some of each kind of struct are NULL, going by the row's number, which it has under the id 0. */
    private String tuple(Map<Integer, String> row) {
        int number = Integer.parseInt(row.get(0));
        Function<String, String> fields = parent ->
                in(parent).map(leaf -> value(leaf, row) + " AS " + leaf.name()).collect(joining(", "));
        BiFunction<Integer, String, String> sometimes =
                (nth, value) -> "if(" + (number % nth == 0) + ", NULL, " + value + ")";
        String element = "struct(" + fields.apply("a.element.") + ")";
        return in("").map(leaf -> value(leaf, row)).collect(joining(", ", "(", ", "))
                + sometimes.apply(
                        5,
                        "struct(" + fields.apply("s.") + ", "
                                + sometimes.apply(3, "struct(" + fields.apply("s.inner.") + ")") + " AS inner)")
                + ", "
                + sometimes.apply(4, "array(" + element + ", " + sometimes.apply(2, element) + ")") + ", "
                + sometimes.apply(7, "map('one', struct(" + fields.apply("m.value.") + "), 'none', NULL)") + ")";
    }

    private static String value(Leaf leaf, Map<Integer, String> row) {
        return "CAST(" + row.get(leaf.id()) + " AS " + leaf.type() + ")";
    }
}

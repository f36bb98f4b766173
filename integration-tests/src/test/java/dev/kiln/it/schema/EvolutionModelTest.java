package dev.kiln.it.schema;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.it.KilnSpark;
import dev.kiln.it.schema.EvolvingRows.Leaf;
import dev.kiln.table.log.LogFiles;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random changes of types and fields among writes, merges and restores, against plain Spark on the same values. */
class EvolutionModelTest extends KilnSpark {
    private static final Map<String, List<String>> WIDER = Map.of(
            "tinyint", List.of("smallint", "int", "bigint"),
            "smallint", List.of("int", "bigint", "double"),
            "int", List.of("bigint", "bigint", "double", "decimal(12,2)"),
            "bigint", List.of("decimal(30,4)"),
            "float", List.of("double"),
            "decimal(5,1)", List.of("decimal(9,1)", "decimal(12,2)", "decimal(30,4)"),
            "decimal(9,1)", List.of("decimal(12,2)"),
            "decimal(12,2)", List.of("decimal(30,4)"));
    private static final Map<String, String> EXTREME = Map.of(
            "tinyint",
            "127",
            "smallint",
            "32767",
            "int",
            "2147483647",
            "bigint",
            "4294967299",
            "float",
            "3e38",
            "double",
            "1e300",
            "decimal(5,1)",
            "9999.9",
            "decimal(9,1)",
            "99999999.9",
            "decimal(12,2)",
            "9999999999.99",
            "decimal(30,4)",
            "99999999999999999999999.0001");
    private static final List<String> NEW_TYPES = List.of("tinyint", "int", "float", "decimal(5,1)");
    private static final List<String> LAYOUTS = List.of(
            "TBLPROPERTIES (orderByKey = 'k,d', minmaxIndexKey = 'f,t', bloomfilterIndexKey = 'b', setIndexKey = 'b,t', lowCardKey = 'b'",
            "USING parquet TBLPROPERTIES (orderByKey = 'k'",
            "TBLPROPERTIES (orderByKey = 'n', mergeMode = 'replacing', minmaxIndexKey = 'k,d', bloomfilterIndexKey = 'b', setIndexKey = 'f'");

    private final List<String> done = new ArrayList<>();
    private final Map<Long, EvolvingRows> byVersion = new HashMap<>();
    private Random random;
    private EvolvingRows model;
    private int lastId;
    private int lastRow;

    static IntStream seeds() {
        int first = Integer.getInteger("kiln.firstSeed", 0);
        return IntStream.range(first, first + Integer.getInteger("kiln.seeds", LAYOUTS.size()));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theTableAgreesWithSpark(int seed) {
        random = new Random(seed * 7919L);
        List<Leaf> leaves = new ArrayList<>(List.of(
                new Leaf(0, "", "n", "int", false),
                leaf("", "k", "int", false),
                leaf("", "t", "tinyint", false),
                leaf("", "b", "tinyint", true),
                leaf("", "f", "float", true),
                leaf("", "d", "decimal(5,1)", true)));
        EvolvingRows.STRUCTS.forEach(struct ->
                leaves.addAll(List.of(leaf(struct, "x", "smallint", true), leaf(struct, "y", "float", true))));
        model = new EvolvingRows(leaves, List.of());
        sql("SET spark.sql.codegen.wholeStage = false", "SET spark.sql.codegen.factoryMode = NO_CODEGEN");
        run("CREATE TABLE t (" + model.columns() + ") " + LAYOUTS.get(seed % LAYOUTS.size())
                + ", autoOptimize = false)");
        insert();
        for (int step = 1; step <= Integer.getInteger("kiln.steps", 16); step++) {
            byVersion.put(table("t").snapshot().version(), model);
            step();
            if (step % 4 == 0) {
                compare("t", model);
            }
        }
        long version = pick(List.copyOf(byVersion.keySet()));
        compare("t VERSION AS OF " + version, byVersion.get(version));
        run("CALL system.check('t')");
        assertThat(new LogFiles(table("t").stored().root())
                        .read(table("t").snapshot().version(), null, Map.of())
                        .definition())
                .isEqualTo(table("t").definition());
    }

    private void step() {
        Leaf leaf = pick(model.leaves().stream()
                .filter(each -> each.id() != 0 && (each.parent().isEmpty() || random.nextBoolean()))
                .toList());
        int action = random.nextInt(20);
        if (action < 7 && WIDER.containsKey(leaf.type())) {
            String type = leaf.path().equals("b") ? "bigint" : pick(WIDER.get(leaf.type()));
            alter(
                    "ALTER COLUMN " + leaf.path() + " TYPE " + type,
                    model.replacing(leaf, new Leaf(leaf.id(), leaf.parent(), leaf.name(), type, leaf.nullable())));
        } else if (action < 10 && !leaf.nullable()) {
            alter(
                    "ALTER COLUMN " + leaf.path() + " DROP NOT NULL",
                    model.replacing(leaf, new Leaf(leaf.id(), leaf.parent(), leaf.name(), leaf.type(), true)));
        } else if (action < 10
                && !leaf.parent().isEmpty()
                && model.in(leaf.parent()).count() > 1) {
            alter("DROP COLUMN " + leaf.path(), model.without(leaf));
        } else if (action < 12) {
            add(leaf.parent());
        } else if (action == 12) {
            run("CALL system.optimize(table => 't', full => true)");
        } else if (action == 13) {
            long version = pick(List.copyOf(byVersion.keySet()));
            run("CALL system.restore(table => 't', version => " + version + ")");
            model = byVersion.get(version);
        } else if (action == 14 && model.rows().size() > 1) {
            Map<Integer, String> row = pick(model.rows());
            run("DELETE FROM t WHERE n = " + row.get(0));
            model = new EvolvingRows(
                    model.leaves(),
                    model.rows().stream().filter(each -> !each.equals(row)).toList());
        } else if (action == 15 && random.nextBoolean()) {
            run("CALL system.rebuild('t')");
        } else {
            insert();
        }
    }

    /** The names are few, so that a dropped one comes back. */
    private void add(String parent) {
        String name = Stream.of("x", "y", "z", "z" + lastId)
                .filter(free -> model.in(parent).noneMatch(leaf -> leaf.name().equals(free)))
                .findFirst()
                .orElseThrow();
        Leaf added = leaf(parent, name, pick(NEW_TYPES), true);
        boolean first = parent.equals("s.") || random.nextBoolean();
        String value = parent.isEmpty() ? "CAST(2.7 AS " + added.type() + ")" : "NULL";
        alter(
                "ADD COLUMN " + added.path() + " " + added.type() + (parent.isEmpty() ? " DEFAULT " + value : "")
                        + (first ? " FIRST" : ""),
                model.adding(added, first, value));
    }

    private void alter(String change, EvolvingRows after) {
        List<String> parts = rows("SELECT path FROM `t$parts`");
        run("ALTER TABLE t " + change);
        assertThat(rows("SELECT path FROM `t$parts`")).containsExactlyInAnyOrderElementsOf(parts);
        model = after;
    }

    private void insert() {
        List<Map<Integer, String>> rows = Stream.generate(() -> {
                    Map<Integer, String> row = new HashMap<>();
                    model.leaves()
                            .forEach(leaf -> row.put(
                                    leaf.id(), leaf.nullable() && random.nextInt(5) == 0 ? "NULL" : value(leaf)));
                    row.put(0, Integer.toString(++lastRow));
                    return row;
                })
                .limit(3)
                .toList();
        done.add("INSERT up to " + lastRow);
        sql("INSERT INTO t (" + model.names() + ") " + model.query(rows));
        model = model.adding(rows);
    }

    private String value(Leaf leaf) {
        return (random.nextBoolean() ? "-" : "")
                + (random.nextInt(4) == 0 ? EXTREME.get(leaf.type()) : random.nextInt(4) + ".1");
    }

    private void compare(String table, EvolvingRows expected) {
        Dataset<Row> oracle = spark.sql(expected.query(expected.rows()));
        spark.createDataFrame(oracle.collectAsList(), oracle.schema()).createOrReplaceTempView("oracle");
        List<String> queries = new ArrayList<>(List.of(
                "SELECT " + expected.names() + " FROM $t",
                "SELECT " + expected.leaves().stream().map(Leaf::read).collect(joining(", "))
                        + " FROM $t WHERE n % 100 > 0"));
        for (int query = 0; query < 4; query++) {
            Leaf leaf = pick(expected.leaves().stream()
                    .filter(each -> each.parent().isEmpty() || random.nextInt(3) == 0)
                    .toList());
            Supplier<String> constant = () -> "CAST("
                    + (random.nextBoolean()
                            ? value(leaf)
                            : pick(expected.rows()).get(leaf.id())) + " AS " + leaf.type() + ")";
            String test =
                    pick(List.of(" = %s", " < %s", " >= %s", " != %s", " IN (%s, %s, %s)", " IS NULL", " IS NOT NULL"));
            queries.add("SELECT count(*), sum(n), min(%1$s), max(%1$s) FROM $t WHERE %1$s".formatted(leaf.read())
                    + test.formatted(constant.get(), constant.get(), constant.get()));
        }
        for (String query : queries) {
            sql("SET spark.kiln.offload.enabled = " + (random.nextInt(4) > 0));
            Dataset<Row> result = spark.sql(query.replace("$t", table));
            assertThat(rows(result))
                    .as("%s after %s", query, done)
                    .containsExactlyInAnyOrderElementsOf(rows(query.replace("$t", "oracle")));
        }
    }

    private Leaf leaf(String parent, String name, String type, boolean nullable) {
        return new Leaf(++lastId, parent, name, type, nullable);
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private void run(String statement) {
        done.add(statement);
        sql(statement);
    }
}

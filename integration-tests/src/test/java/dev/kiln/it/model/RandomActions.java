package dev.kiln.it.model;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Makes statements on the table {@code t}. */
final class RandomActions {
    private static final List<String> SPARE_NAMES = List.of("a", "b", "c");
    private static final int IDS = 12;
    private static final int PARTITIONS = 3;

    private final SplittableRandom random;
    private final Contents.Kind kind;
    private final boolean replacing;
    private final Path cold;
    private int freshId = 100;

    private record Where(String sql, Predicate<List<Integer>> holds) {}

    RandomActions(SplittableRandom random, Contents.Kind kind, Path cold) {
        this.random = random;
        this.kind = kind;
        this.replacing = kind == Contents.Kind.REPLACING;
        this.cold = cold;
    }

    String createTable() {
        return "CREATE TABLE t (p int NOT NULL, id int NOT NULL, ver int NOT NULL, del int NOT NULL, grp int, amt int, day date DEFAULT date'2001-01-01') "
                + pick(List.of("", "PARTITIONED BY (p)", "CLUSTERED BY (id) INTO 2 BUCKETS"))
                + " TBLPROPERTIES (orderByKey = 'p,id', primaryKey = 'p'"
                + switch (kind) {
                    case APPEND -> ")";
                    case REPLACING -> ", mergeMode = 'replacing', versionColumn = 'ver', deletedColumn = 'del')";
                    case UNIQUE -> ", uniqueKey = 'id', versionColumn = 'ver', deletedColumn = 'del')";
                };
    }

    Action any(Contents now) {
        return switch (random.nextInt(18)) {
            case 0, 1, 2, 3, 4 -> insert(now, rows(now));
            case 5, 6, 7, 8 -> rowChange(now);
            case 9 -> random.nextInt(3) == 0 ? overwrite(now) : rowChange(now);
            case 10, 11, 12 -> alter(now);
            case 13 -> rebuild();
            case 14 -> widen();
            case 15 -> age();
            default -> optimize();
        };
    }

    /**
     * Statements whose outcome is that of some order of them. An insert may count as later than a row change that commits
     * after it, so these have rows that no row change matches.
     */
    List<Action> concurrent(Contents now) {
        List<List<Integer>> fresh = rows(now);
        fresh.forEach(row -> row.set(Contents.ID, freshId++));
        Action last =
                switch (random.nextInt(6)) {
                    case 0 -> vacuum();
                    case 1, 3 -> rowChange(now);
                    case 2 -> random.nextBoolean() ? index(now) : widen();
                    default -> optimize();
                };
        return List.of(insert(now, fresh), rowChange(now), last);
    }

    Action vacuum() {
        return Action.harmless(
                "CALL system.vacuum(table => 't'" + (random.nextInt(4) == 0 ? ")" : ", retain_hours => 0)"));
    }

    private Action rebuild() {
        return Action.harmless("CALL system.rebuild(table => 't', batch_rows => 8, "
                + pick(List.of(
                        "order_by => 'id,p'",
                        "partition_by => 'p'",
                        "partition_by => ''",
                        "bucket_by => 'id INTO 3 BUCKETS'"))
                + ")");
    }

    private Action optimize() {
        return Action.harmless("CALL system.optimize(table => 't', full => " + random.nextBoolean() + ")");
    }

    private Action widen() {
        return Action.harmless("ALTER TABLE t ALTER COLUMN " + pick(List.of("amt", "grp", "ver")) + " TYPE bigint");
    }

    /** Each later {@code optimize} applies it. */
    Action age() {
        return Action.harmless(
                "ALTER TABLE t SET TBLPROPERTIES (" + pick(List.of("moveAfter", "moveAfter", "recompressAfter"))
                        + " = 'day + 1 day', coldLocation = '" + cold.resolve(pick(SPARE_NAMES)) + "')");
    }

    private Action insert(Contents now, List<List<Integer>> rows) {
        return new Action(
                "INSERT INTO t (" + String.join(", ", now.columns()) + ") " + values(rows), table -> table.plus(rows));
    }

    private Action overwrite(Contents now) {
        List<List<Integer>> rows = rows(now);
        return new Action(
                "INSERT OVERWRITE t (" + String.join(", ", now.columns()) + ") " + values(rows),
                table -> table.without(row -> true).plus(rows));
    }

    private Action rowChange(Contents now) {
        Where where = where();
        int step = 1 + random.nextInt(5);
        return switch (replacing ? 0 : random.nextInt(5)) {
            case 0, 1 -> new Action("DELETE FROM t WHERE " + where.sql(), table -> table.without(where.holds()));
            case 2 ->
                new Action(
                        "UPDATE t SET amt = amt + " + step + " WHERE " + where.sql(),
                        table -> table.setting(
                                Contents.AMT,
                                where.holds(),
                                row -> row.get(Contents.AMT) == null ? null : row.get(Contents.AMT) + step));
            case 3 ->
                new Action(
                        "UPDATE t SET p = (p + 1) % " + PARTITIONS + " WHERE " + where.sql(),
                        table -> table.setting(
                                Contents.P, where.holds(), row -> (row.get(Contents.P) + 1) % PARTITIONS));
            default -> merge(now);
        };
    }

    private Action merge(Contents now) {
        Map<Integer, List<Integer>> source = rows(now).stream()
                .collect(Collectors.toMap(
                        row -> row.get(Contents.ID), row -> row, (first, second) -> first, LinkedHashMap::new));
        boolean changesMatches = random.nextInt(3) > 0;
        Predicate<List<Integer>> matched = row -> changesMatches && source.containsKey(row.get(Contents.ID));
        return new Action(
                "MERGE INTO t USING (SELECT * FROM " + values(List.copyOf(source.values())) + " AS v("
                        + String.join(", ", now.columns()) + ")) s ON t.id = s.id "
                        + (changesMatches
                                ? "WHEN MATCHED AND s.del = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET grp = s.grp "
                                : "")
                        + "WHEN NOT MATCHED THEN INSERT (" + String.join(", ", now.columns()) + ") VALUES (s."
                        + String.join(", s.", now.columns()) + ")",
                table -> table.without(matched.and(table::isLive)
                                .and(row -> source.get(row.get(Contents.ID)).get(Contents.DEL) == 1))
                        .setting(
                                Contents.GRP,
                                matched,
                                row -> source.get(row.get(Contents.ID)).get(Contents.GRP))
                        .plus(source.values().stream()
                                .filter(row -> table.live().stream()
                                        .noneMatch(old -> old.get(Contents.ID).equals(row.get(Contents.ID))))
                                .toList()));
    }

    private Action alter(Contents now) {
        String name = pick(SPARE_NAMES);
        String other = pick(SPARE_NAMES);
        if (!now.columns().contains(name)) {
            return new Action("ALTER TABLE t ADD COLUMN " + name + " int", table -> table.withColumn(name));
        }
        if (!now.columns().contains(other) && random.nextBoolean()) {
            return new Action(
                    "ALTER TABLE t RENAME COLUMN " + name + " TO " + other, table -> table.renaming(name, other));
        }
        return random.nextInt(4) == 0
                ? index(now)
                : new Action("ALTER TABLE t DROP COLUMN " + name, table -> table.withoutColumn(name));
    }

    private Action index(Contents now) {
        return Action.harmless("ALTER TABLE t SET TBLPROPERTIES ("
                + pick(List.of("minmaxIndexKey", "bloomfilterIndexKey", "setIndexKey")) + " = '" + pick(now.columns())
                + "')");
    }

    /** None holds for a row with a fresh id that is being inserted meanwhile. */
    private Where where() {
        int id = random.nextInt(IDS);
        int small = random.nextInt(PARTITIONS);
        int known = freshId - 10;
        return switch (random.nextInt(replacing ? 4 : 6)) {
            case 0 -> new Where("id = " + id, row -> row.get(Contents.ID) == id);
            case 1 ->
                new Where(
                        "p = " + small + " AND id < " + known,
                        row -> row.get(Contents.P) == small && row.get(Contents.ID) < known);
            case 2 ->
                new Where(
                        "id % 4 = " + small + " AND id < " + known,
                        row -> row.get(Contents.ID) % 4 == small && row.get(Contents.ID) < known);
            case 3 ->
                new Where(
                        "id IN (SELECT id FROM range(" + id + ", " + (id + 2) + "))",
                        row -> row.get(Contents.ID) == id || row.get(Contents.ID) == id + 1);
            case 4 ->
                new Where(
                        "grp != " + small + " AND id < " + id,
                        row -> row.get(Contents.GRP) != null
                                && row.get(Contents.GRP) != small
                                && row.get(Contents.ID) < id);
            default ->
                new Where(
                        "amt IS NULL AND id < " + known,
                        row -> row.get(Contents.AMT) == null && row.get(Contents.ID) < known);
        };
    }

    /** Two rows of one statement never tie, because which of them wins depends on the layout. */
    private List<List<Integer>> rows(Contents now) {
        Map<List<Integer>, List<Integer>> rows = new LinkedHashMap<>();
        for (int count = 1 + random.nextInt(6); count > 0; count--) {
            List<Integer> row = new ArrayList<>(List.of(
                    random.nextInt(PARTITIONS),
                    random.nextInt(replacing ? IDS / 2 : IDS),
                    random.nextInt(4),
                    random.nextInt(4) / 3));
            while (row.size() < now.columns().size()) {
                row.add(random.nextInt(5) == 0 ? null : random.nextInt(row.size() == Contents.GRP ? 4 : 100));
            }
            rows.put(List.copyOf(row.subList(0, Contents.VER + 1)), row);
        }
        return List.copyOf(rows.values());
    }

    private static String values(List<List<Integer>> rows) {
        return rows.stream()
                .map(row -> row.stream()
                        .map(value -> Objects.toString(value, "int(NULL)"))
                        .collect(joining(", ", "(", ")")))
                .collect(joining(", ", "VALUES ", ""));
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}

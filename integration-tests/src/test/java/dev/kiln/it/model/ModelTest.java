package dev.kiln.it.model;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.kiln.error.KilnException;
import dev.kiln.it.KilnSpark;
import dev.kiln.table.log.CommitSummary;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.store.TableFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs random statements against a plain model. For a long run: {@code -Dkiln.seeds=100 -Dkiln.firstSeed=1000}. */
class ModelTest extends KilnSpark {
    private static final int STEPS = Integer.getInteger("kiln.steps", 8);

    private final NavigableMap<Long, Contents> versions = new TreeMap<>();
    private final List<Object> done = new ArrayList<>();

    static IntStream seeds() {
        int first = Integer.getInteger("kiln.firstSeed", 0);
        return IntStream.range(first, first + Integer.getInteger("kiln.seeds", 3));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyRetainedVersionIsWhatTheModelSays(int seed, @TempDir Path cold) {
        SplittableRandom random = new SplittableRandom(seed);
        Contents.Kind kind = Contents.Kind.values()[seed % 3];
        RandomActions actions = new RandomActions(random, kind, cold);
        run(Action.harmless(actions.createTable()), new Contents(kind, Contents.FIXED, List.of()));
        if (random.nextBoolean()) {
            run(actions.age(), newest());
        }
        ViewChain views = new ViewChain(seed);
        SparkSession plain = newSession();
        int stepsWithoutViews = random.nextInt(STEPS / 2);
        for (int step = 0; step < STEPS; step++) {
            if (step == stepsWithoutViews) {
                views.create(spark);
            }
            spark.conf().set(KilnSettings.OFFLOAD_MODE.key(), random.nextBoolean() ? "single" : "distributed");
            spark.conf().set(KilnSettings.OFFLOAD_ENABLED.key(), random.nextInt(6) > 0);
            spark.conf().set("spark.sql.adaptive.enabled", random.nextBoolean());
            switch (random.nextInt(16)) {
                case 0 -> run(restore(random), newest());
                case 1 -> vacuum(actions.vacuum());
                case 2, 3, 4 -> runTogether(actions.concurrent(newest()));
                default -> run(actions.any(newest()), newest());
            }
            assertLookups(random);
            if (step >= stepsWithoutViews) {
                if (random.nextInt(4) == 0) {
                    run(Action.harmless(views.maintenance(random)), newest());
                }
                views.assertExact(spark, plain, newest(), random, this::story);
            }
        }
        assertEveryRetainedVersion();
        vacuum(Action.harmless("CALL system.vacuum(table => 't', retain_hours => 0)"));
        sql("CALL system.check('t')");
        // Its cold parts go with the test's directory, and a later vacuum must not look for them.
        views.drop(spark);
        sql("DROP TABLE t", "CALL system.vacuum('t', 0)");
    }

    private Contents newest() {
        return versions.lastEntry().getValue();
    }

    private Action restore(SplittableRandom random) {
        List<Long> retained = retained();
        long version = retained.get(random.nextInt(retained.size()));
        Contents then = versions.get(version);
        return new Action("CALL system.restore('t', " + version + ")", now -> then);
    }

    private void run(Action action, Contents before) {
        done.add(action);
        assertThatCode(() -> sql(action.sql())).as(this::story).doesNotThrowAnyException();
        Contents after = action.effect().apply(before);
        long newest = table("t").snapshot().version();
        // A statement that changes no live row need not commit, and one that looks after the table may commit often.
        for (long version = Math.min(newest, versions.isEmpty() ? 0 : versions.lastKey() + 1);
                version <= newest;
                version++) {
            versions.put(version, after);
        }
        assertThat(Contents.shown(spark.table("t"))).as(this::story).isEqualTo(after.shown());
    }

    private void vacuum(Action vacuum) {
        assertEveryRetainedVersion();
        run(vacuum, newest());
        assertEveryRetainedVersion();
        if (retained().size() == 1) {
            assertThat(TableFiles.list(table("t").stored().root()).parts())
                    .as(this::story)
                    .hasSameSizeAs(table("t").snapshot().parts());
        }
    }

    /** Some order of the statements that succeeded must lead through the versions that were committed. */
    private void runTogether(List<Action> actions) {
        done.add(actions);
        List<CompletableFuture<Boolean>> running = actions.stream()
                .map(action -> {
                    SparkSession session = newSession();
                    return CompletableFuture.supplyAsync(
                            () -> succeeds(session, action), task -> new Thread(task).start());
                })
                .toList();
        List<Action> succeeded = IntStream.range(0, actions.size())
                .filter(index -> running.get(index).join())
                .mapToObj(actions::get)
                .toList();
        assertThat(succeeded).as("the insert, in " + story()).contains(actions.get(0));
        Map<Long, List<String>> seen = new TreeMap<>();
        retained().stream()
                .filter(version -> version >= versions.lastKey())
                .forEach(version -> seen.put(version, shownAt(version)));
        versions.putAll(explain(newest(), succeeded, List.copyOf(seen.entrySet()))
                .orElseThrow(() -> new AssertionError("No order gives " + seen + " after " + story())));
    }

    private static Optional<Map<Long, Contents>> explain(
            Contents now, List<Action> left, List<Map.Entry<Long, List<String>>> seen) {
        if (now.shown().equals(seen.get(0).getValue()) && (seen.size() > 1 || left.isEmpty())) {
            Optional<Map<Long, Contents>> rest =
                    seen.size() == 1 ? Optional.of(new HashMap<>()) : explain(now, left, seen.subList(1, seen.size()));
            if (rest.isPresent()) {
                rest.get().put(seen.get(0).getKey(), now);
                return rest;
            }
        }
        return left.stream()
                .flatMap(next ->
                        explain(
                                next.effect().apply(now),
                                left.stream().filter(other -> other != next).toList(),
                                seen)
                                .stream())
                .findFirst();
    }

    private boolean succeeds(SparkSession session, Action action) {
        try {
            session.withActive(() -> session.sql(action.sql()).collectAsList());
            return true;
        } catch (Exception e) {
            if (KilnException.causing(e).filter(KilnException::isSafeToRetry).isEmpty()) {
                throw new AssertionError(action + " failed in " + story(), e);
            }
            return false;
        }
    }

    /** These go by the log's bounds and the parts' indexes. */
    private void assertLookups(SplittableRandom random) {
        List<List<Integer>> live = newest().live();
        int column = random.nextInt(newest().columns().size());
        Integer value =
                live.isEmpty() ? null : live.get(random.nextInt(live.size())).get(column);
        assertThat(row("SELECT count(*) FROM t WHERE " + newest().columns().get(column) + " <=> " + value))
                .as(this::story)
                .isEqualTo(""
                        + live.stream()
                                .filter(row -> Objects.equals(row.get(column), value))
                                .count());
    }

    private void assertEveryRetainedVersion() {
        List<Long> retained = retained();
        retained.forEach(version -> assertThat(shownAt(version))
                .as(() -> "version " + version + " after " + story())
                .isEqualTo(versions.get(version).shown()));
        if (retained.get(0) > 0) {
            assertRefused("SELECT * FROM t VERSION AS OF " + (retained.get(0) - 1), "" + retained.get(0));
        }
    }

    private List<Long> retained() {
        return table("t").stored().history().stream()
                .map(CommitSummary::version)
                .toList();
    }

    private List<String> shownAt(long version) {
        return Contents.shown(spark.sql("SELECT * FROM t VERSION AS OF " + version));
    }

    private String story() {
        return done.stream().map(Object::toString).collect(joining(";\n", "\n", ""));
    }
}

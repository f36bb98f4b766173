package dev.kiln.it.offload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.fail;

import dev.kiln.it.KilnSpark;
import dev.kiln.table.setting.KilnSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Compares Kiln with plain Spark on the same rows. For a long run: {@code -Dkiln.seeds=100 -Dkiln.firstSeed=1000}. */
abstract class Differential extends KilnSpark {
    private static final int SEVERAL_GRANULES = 17_000;

    /** The share of queries that may go unjudged, because Spark failed on a row that Kiln need not reach. */
    private static final double MAX_SKIPPED = 0.05;

    private static final int SLICES = 64;

    private final Set<Class<?>> offloaded = new HashSet<>();
    private final List<String> faults = new ArrayList<>();
    /** What Spark made of each query, with the current tables and settings. */
    private final Map<String, List<String>> sparksAnswers = new HashMap<>();

    private final List<String> skipped = new ArrayList<>();

    private int compared;
    private int fellBack;
    private String layout;

    /**
     * Runs generated queries on {@code $t} in every mode, and returns the classes of operator and expression that the
     * engine ran. A query's rows must be fully determined, and if it has {@code ORDER BY} outside brackets, their order too.
     */
    <T extends RandomTables> Set<Class<?>> compareWithSpark(
            LongFunction<T> generators, Function<T, String> query, int queriesPerSeed) {
        for (int seed : seeds(3)) {
            T generator = generators.apply(seed);
            createTables(seed, generator);
            SplittableRandom settings = new SplittableRandom(~seed);
            for (int round = 0; round < queriesPerSeed; round++) {
                String context = "seed " + seed + ", " + layout + ", " + configure(settings);
                compare(query.apply(generator), context);
            }
        }
        return outcome();
    }

    static int[] seeds(int byDefault) {
        int first = Integer.getInteger("kiln.firstSeed", 0);
        return IntStream.range(first, first + Integer.getInteger("kiln.seeds", byDefault))
                .toArray();
    }

    /** Fails if any comparison so far did, or too many were skipped. Otherwise returns what the engine ran. */
    Set<Class<?>> outcome() {
        System.out.println(getClass().getSimpleName() + ": " + compared + " queries, " + faults.size() + " mismatches, "
                + skipped.size() + " skipped, " + fellBack + " done by Spark");
        if (!faults.isEmpty()) {
            fail(String.join("\n\n", faults));
        }
        assertThat(skipped).as("queries of %s that only Spark failed", compared).hasSizeLessThanOrEqualTo((int)
                Math.ceil(MAX_SKIPPED * compared));
        return offloaded;
    }

    /** As {@link #compareWithSpark}, for given queries over a table with edge values, in one task and in several. */
    Set<Class<?>> compareInBothModes(List<String> queries) {
        createTables(0, new RandomTables(0));
        for (String mode : List.of("single", "distributed")) {
            spark.conf().set(KilnSettings.OFFLOAD_MODE.key(), mode);
            queries.forEach(query -> compare(query, layout + ", " + mode));
        }
        return outcome();
    }

    private void createTables(int seed, RandomTables generator) {
        layout = generator.layout();
        String ordinary = generator.rows(0, 150, false);
        String second = generator.rows(150, seed % 3 == 2 ? SEVERAL_GRANULES : 150, seed % 2 == 0);
        sql(
                "SET spark.sql.ansi.enabled = false",
                "SET spark.sql.session.timeZone = UTC",
                "SET spark.sql.files.maxPartitionBytes = 100000");
        createTable("subject", layout, List.of(ordinary, second));

        setOracle(ordinary + " UNION ALL " + second);
        if (needsSecondTable()) {
            String few =
                    generator.rows(0, 15, false) + " UNION ALL " + generator.rows(155, seed % 3 == 1 ? 0 : 15, true);
            createTable("subject2", layout, List.of(few));
            setSecondOracle(few);
        }
    }

    /** Gives Spark alone the rows that the table {@code subject} should have. */
    void setOracle(String rows) {
        setOracle("", rows);
    }

    /** The same for {@code subject2}. */
    void setSecondOracle(String rows) {
        setOracle("2", rows);
    }

    private void setOracle(String suffix, String rows) {
        sparksAnswers.clear();
        spark.sql(rows)
                .to(spark.table("subject" + suffix).schema().asNullable())
                .localCheckpoint()
                .createOrReplaceTempView("oracle" + suffix);
    }

    /** Makes a table or a view that has the rows of the queries. */
    void createTable(String name, String layout, List<String> batches) {
        sql("CREATE OR REPLACE TABLE " + name + " " + layout + " AS " + batches.get(0));
        batches.stream().skip(1).forEach(batch -> sql("INSERT INTO " + name + " " + batch));
    }

    /** Whether queries also read {@code $u}, a smaller table of the same layout. */
    boolean needsSecondTable() {
        return false;
    }

    /** Smaller queries to compare too, where one part of this one, by failing or falling back, hides the others. */
    List<String> partsOf(String query) {
        return List.of();
    }

    private Dataset<Row> run(String query, String table) {
        return spark.sql(query.replace("$t", table).replace("$u", table + "2"));
    }

    Map<String, String> configure(SplittableRandom settings) {
        Map<String, String> chosen = Map.of(
                "spark.sql.ansi.enabled",
                String.valueOf(settings.nextInt(4) == 0),
                "spark.sql.adaptive.enabled",
                String.valueOf(settings.nextBoolean()),
                "spark.sql.session.timeZone",
                List.of("UTC", "UTC", "+05:30", "Europe/London").get(settings.nextInt(4)),
                KilnSettings.MAX_REPLICATED.key(),
                settings.nextInt(3) == 0 ? "0" : "1g",
                KilnSettings.OFFLOAD_ENABLED.key(),
                String.valueOf(settings.nextInt(8) > 0),
                KilnSettings.OFFLOAD_MODE.key(),
                List.of("auto", "single", "distributed").get(settings.nextInt(3)));
        chosen.forEach(spark.conf()::set);
        sparksAnswers.clear();
        return chosen;
    }

    void compare(String query, String context) {
        compared++;
        List<String> expected;
        try {
            expected = sparksAnswers.computeIfAbsent(query, same -> answer(run(query, "oracle"), query));
        } catch (Exception failure) {
            compareFailures(query, context, failure);
            partsOf(query).forEach(part -> compare(part, context));
            return;
        }
        Dataset<Row> subject = run(query, "subject");
        try {
            List<String> actual = answer(subject, query);
            List<String> fallbacks = Plans.fallbacks(subject);
            boolean agrees = query.contains(Rounding.MARK) ? Rounding.agree(expected, actual) : actual.equals(expected);
            if ((!agrees || !fallbacks.isEmpty()) && !partsOf(query).isEmpty()) {
                int before = faults.size();
                partsOf(query).forEach(part -> compare(part, context));
                if (faults.size() > before) {
                    return;
                }
            }
            // Spark's answer would hide that the engine cannot run what it was given.
            fallbacks.stream()
                    .filter(reason -> reason.contains("Code: ") && !reason.contains("out of allowed Date32 range"))
                    .forEach(reason -> faults.add(query + "\n" + context + "\n" + reason));
            fellBack += fallbacks.isEmpty() ? 0 : 1;
            if (!agrees) {
                faults.add(query + "\n" + context + "\nmissing " + difference(expected, actual) + "\nextra "
                        + difference(actual, expected) + "\n"
                        + subject.queryExecution().sparkPlan());
            }
        } catch (Exception e) {
            faults.add(query + "\n" + context + "\n" + firstLine(e));
            return;
        }
        noteOffloaded(subject);
    }

    private void compareFailures(String query, String context, Exception ofSpark) {
        String where = query + "\n" + context + "\n";
        if (ofSpark instanceof AnalysisException) {
            faults.add(where + firstLine(ofSpark));
            return;
        }
        String expected = SparkErrors.classOf(ofSpark);
        Throwable ofKiln = catchThrowable(() -> run(query, "subject").collectAsList());
        if (ofKiln == null) {
            // Whether the failing row is reached can depend on the order of filters.
            boolean mayMissRows = query.contains("WHERE") || query.contains("LIMIT");
            (mayMissRows ? skipped : faults).add(where + "only Spark failed, with " + expected);
            return;
        }
        String actual = SparkErrors.classOf(ofKiln);
        if (!actual.equals(expected) && !sparkCanFailWith(actual, query)) {
            faults.add(where + "Spark failed with " + expected + ", and Kiln with " + firstLine(ofKiln));
        }
    }

    /** Where rows fail in different ways, the order of rows decides. So this tries Spark on some of them at a time. */
    private boolean sparkCanFailWith(String errorClass, String query) {
        return IntStream.range(0, SLICES).anyMatch(slice -> {
            spark.sql("SELECT * FROM oracle WHERE pmod(hash(id), " + SLICES + ") = " + slice)
                    .createOrReplaceTempView("slice");
            Throwable failure = catchThrowable(
                    () -> run(query.replace("$t", "slice"), "oracle").collectAsList());
            return failure != null && SparkErrors.classOf(failure).equals(errorClass);
        });
    }

    private static String firstLine(Throwable failure) {
        return failure.toString().lines().findFirst().orElseThrow();
    }

    private void noteOffloaded(Dataset<Row> query) {
        if (Plans.sparkOperators(query).isEmpty()) {
            offloaded.addAll(Plans.classesIn(query));
        }
    }

    /** The two zeros are equal, so which of them a minimum or a maximum returns depends on order. */
    private static List<String> answer(Dataset<Row> result, String query) {
        boolean picksAmongEquals = query.contains("min(") || query.contains("max(");
        Stream<String> rows =
                rows(result).stream().map(row -> picksAmongEquals ? row.replaceAll("-0\\.0(?!\\d)", "0.0") : row);
        return (query.matches("(?s).*ORDER BY [^()]*") ? rows : rows.sorted()).toList();
    }

    private static List<String> difference(List<String> all, List<String> without) {
        return all.stream().filter(row -> !without.contains(row)).limit(4).toList();
    }
}

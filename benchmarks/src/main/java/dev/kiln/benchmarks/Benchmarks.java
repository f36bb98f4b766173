package dev.kiln.benchmarks;

import dev.kiln.engine.FileTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What {@code bin/benchmark} runs. It prints Markdown, and fails if any answer is wrong. */
@Command(name = "benchmark", mixinStandardHelpOptions = true, showDefaultValues = true)
public final class Benchmarks implements Callable<Integer> {
    enum Suite {
        TPCH,
        TPCDS,
        WEB,
        SCALING,
        EVENTS,
        ANSI,
        LINEITEM,
        FILES,
        WRITES,
        CHANGES,
        MASKS,
        KAFKA,
        AGEING,
        GROWTH,
        VIEWS,
        SERVER,
        INSERTS,
        MIRROR,
        WORKLOADS,
        DEPLOYMENT;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    @Option(names = "--suite", split = ",", description = "What to measure: ${COMPLETION-CANDIDATES}.")
    List<Suite> suites = List.of(Suite.TPCH, Suite.LINEITEM, Suite.WRITES);

    @Option(
            names = "--scale",
            description = "The scale factor, which unless given is 1 for tpcds, web and ansi, and 3 for the others.")
    @Nullable
    Double scale;

    @Option(names = "--scales", split = ",", description = "The scale factors of scaling.")
    List<Double> scales = List.of(1.0, 3.0, 10.0);

    @Option(names = "--dir", description = "Where the generated data is kept between runs.")
    Path directory = Path.of("target", "benchmark");

    @Option(names = "--out", description = "Where every timed run goes as CSV, and the chart as SVG.")
    Path results = Path.of("target", "benchmark-results");

    @Option(
            names = "--contenders",
            split = ",",
            description = "Who runs tpch, tpcds and web. Answers are checked against the first's.")
    List<Contender> contenders = Contender.USUAL;

    @Option(
            names = "--queries",
            split = ",",
            description = "The positions of some queries of tpch, tpcds, web or scaling, from 1.")
    List<Integer> queries = List.of();

    @Option(names = "--warm-ups", description = "Passes over the queries at a small scale before any is timed.")
    int warmUps = 1;

    @Option(names = "--runs", description = "Timed runs of each query. The median counts.")
    int runs = 3;

    @Option(names = "--order", split = ",", description = "The sort orders of lineitem: ${COMPLETION-CANDIDATES}.")
    List<LineItems.Order> orders = List.of(LineItems.Order.values());

    @Option(
            names = "--rows",
            description =
                    "The size of the table of events, server, mirror, masks, workloads and changes, where each batch is a hundredth of it.")
    long rows = 10_000_000;

    @Option(names = "--messages", description = "How many messages the topic of kafka has.")
    int messages = 1_000_000;

    @Option(names = "--formats", split = ",", description = "What files loads: ${COMPLETION-CANDIDATES}.")
    List<FileLoadBenchmark.Format> formats = List.of(FileLoadBenchmark.Format.values());

    @Option(names = "--inserts", description = "How many small inserts the old table of ageing has had.")
    int inserts = 2000;

    @Option(names = "--dimensions", split = ",", description = "What grows in growth: ${COMPLETION-CANDIDATES}.")
    List<GrowthBenchmark.Dimension> dimensions = List.of(GrowthBenchmark.Dimension.values());

    @Option(
            names = "--size",
            description = "A factor for the sizes of growth and files, such as 0.1 for a quick trial.")
    double size = 1;

    @Option(names = "--clients", description = "How many clients call the API in server and inserts.")
    int clients = 32;

    @Option(names = "--seconds", description = "For how long server, inserts, mirror and workloads measure each case.")
    int seconds = 60;

    @Option(
            names = "--settings",
            description = "For deployment: a file with spark.master and the spark.hadoop settings for S3.")
    String settingsFile = "";

    @Option(names = "--warehouse", description = "For deployment: an s3a:// directory under which it may write.")
    String warehouse = "";

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Benchmarks())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws Exception {
        List<Workload> workloads = Stream.of(Workload.values())
                .filter(workload -> suites.contains(Suite.valueOf(workload.name())))
                .toList();
        if (runs < 1
                || !(workloads.isEmpty() ? List.of(Workload.TPCH) : workloads)
                        .stream().allMatch(workload -> workload.numbers().containsAll(queries))) {
            System.err.println("--runs must be at least 1, and --queries from 1 to the number of the suite's queries.");
            return CommandLine.ExitCode.USAGE;
        }
        if (contenders.contains(Contender.ENGINE) && !List.of(Workload.TPCH).containsAll(workloads)) {
            System.err.println("The bare engine runs only tpch.");
            return CommandLine.ExitCode.USAGE;
        }
        if (contenders.contains(Contender.COMET)
                && !org.apache.spark.package$.MODULE$.SPARK_VERSION().startsWith("4.1.")) {
            System.err.println("Comet runs on Spark 4.1. Set the environment variable KILN_SPARK to 4.1.");
            return CommandLine.ExitCode.USAGE;
        }
        if (clients < 1 || seconds < 1 || (suites.contains(Suite.SERVER) && rows < 1000)) {
            System.err.println("--clients and --seconds must be at least 1, and --rows 1000 for server.");
            return CommandLine.ExitCode.USAGE;
        }
        if (!Contender.SELF_CONTAINED.containsAll(contenders)
                || (suites.contains(Suite.DEPLOYMENT)
                        && (settingsFile.isEmpty() || warehouse.isEmpty() || System.getenv("SPARK_HOME") == null))) {
            System.err.println(
                    "S3 and a cluster are measured by --suite deployment, with --settings, --warehouse and SPARK_HOME.");
            return CommandLine.ExitCode.USAGE;
        }
        Path cache = Files.createDirectories(directory.toAbsolutePath());
        Files.createDirectories(results);
        Method method = methodFor(Workload.TPCH);
        List<Standings> measured = new ArrayList<>();
        for (Workload workload : workloads) {
            measured.add(compare(workload, cache));
        }
        if (suites.contains(Suite.SCALING)) {
            measured.addAll(scaling(method, cache));
        }
        if (suites.contains(Suite.DEPLOYMENT)) {
            measured.add(deployment(method, cache));
        }
        if (!List.of(
                        Suite.TPCH,
                        Suite.TPCDS,
                        Suite.WEB,
                        Suite.SCALING,
                        Suite.GROWTH,
                        Suite.SERVER,
                        Suite.INSERTS,
                        Suite.MIRROR,
                        Suite.WORKLOADS,
                        Suite.DEPLOYMENT)
                .containsAll(suites)) {
            races(cache);
        }
        if (suites.contains(Suite.GROWTH)) {
            growth(cache);
        }
        if (suites.contains(Suite.SERVER)) {
            server(cache);
        }
        if (suites.contains(Suite.INSERTS)) {
            inserts(cache);
        }
        if (suites.contains(Suite.MIRROR)) {
            mirror(cache);
        }
        if (suites.contains(Suite.WORKLOADS)) {
            workloads(cache);
        }
        return measured.stream().allMatch(standings -> standings.faults().isEmpty()) ? 0 : 1;
    }

    private Method methodFor(Workload workload) {
        return new Method(
                workload,
                queries.isEmpty()
                        ? workload.numbers()
                        : queries.stream().distinct().toList(),
                warmUps,
                runs);
    }

    private double scaleOf(Workload workload) {
        return scale == null ? workload.usualScale() : scale;
    }

    private Standings compare(Workload workload, Path cache) throws IOException, InterruptedException {
        Standings standings = Standings.measure(contenders, scaleOf(workload), methodFor(workload), cache);
        new StandingsReport(System.out).queries(standings);
        Standings.save(List.of(standings), results.resolve(workload + ".csv"));
        if (workload == Workload.TPCH) {
            Files.deleteIfExists(results.resolve("tpch.svg"));
            if (standings.faults().isEmpty()) {
                Files.writeString(results.resolve("tpch.svg"), Chart.of(standings));
            }
        }
        return standings;
    }

    /** The bare engine gives the answers, because Spark would take several times as long as everything else. */
    private List<Standings> scaling(Method method, Path cache) throws IOException, InterruptedException {
        List<Standings> all = new ArrayList<>();
        for (double factor : scales) {
            all.add(Standings.measure(List.of(Contender.ENGINE, Contender.KILN), factor, method, cache));
        }
        new StandingsReport(System.out).scaling(all);
        Standings.save(all, results.resolve("scaling.csv"));
        return all;
    }

    private Standings deployment(Method method, Path cache) throws IOException, InterruptedException {
        double factor = scaleOf(Workload.TPCH);
        Path home = Files.createTempDirectory(cache, "run");
        Deployment deployment =
                new Deployment(Path.of(settingsFile).toAbsolutePath().toString(), warehouse + "/" + home.getFileName());
        try {
            Standings standings = Standings.measure(
                    List.of(Contender.CLUSTER_SPARK, Contender.KILN, Contender.REMOTE, Contender.CLUSTER_KILN),
                    factor,
                    method,
                    cache,
                    home,
                    deployment);
            new StandingsReport(System.out).queries(standings);
            Standings.save(List.of(standings), results.resolve("deployment.csv"));
            ColdRead.measure(deployment, factor, cache, home, System.out);
            return standings;
        } finally {
            FileTrees.delete(home);
            deployment.deleteWarehouse();
        }
    }

    private void growth(Path cache) throws IOException {
        Path home = Files.createTempDirectory(cache, "growth");
        try (Peers peers = new Peers(home, Map.of())) {
            GrowthBenchmark benchmark = new GrowthBenchmark(peers.kiln(), home, System.out);
            dimensions.stream().distinct().forEach(dimension -> benchmark.run(dimension, size));
        } finally {
            FileTrees.delete(home);
        }
    }

    private void server(Path cache) throws IOException, InterruptedException {
        Path home = Files.createTempDirectory(cache, "server");
        try {
            new ServerBenchmark(clients, Duration.ofSeconds(seconds), rows).run(home, System.out);
        } finally {
            FileTrees.delete(home);
        }
    }

    private void inserts(Path cache) throws Exception {
        Path home = Files.createTempDirectory(cache, "inserts");
        try {
            new SharedInsertBenchmark(clients, Duration.ofSeconds(seconds)).run(home, System.out);
        } finally {
            FileTrees.delete(home);
        }
    }

    private void mirror(Path cache) throws Exception {
        Path home = Files.createTempDirectory(cache, "mirror");
        try (Peers peers = new Peers(home, Map.of())) {
            new MirrorBenchmark(peers.kiln(), (int) Math.max(1, rows / 100_000), Duration.ofSeconds(seconds))
                    .run(System.out);
        } finally {
            FileTrees.delete(home);
        }
    }

    private void workloads(Path cache) throws Exception {
        Path home = Files.createTempDirectory(cache, "workloads");
        try {
            new WorkloadBenchmark(Duration.ofSeconds(seconds), rows).run(home, System.out);
        } finally {
            FileTrees.delete(home);
        }
    }

    private void races(Path cache) throws IOException, InterruptedException {
        double factor = scaleOf(Workload.TPCH);
        Path home = Files.createTempDirectory(cache, "run");
        try (Peers peers = new Peers(home, Map.of())) {
            Report report = new Report(System.out);
            report.start(
                    suites.contains(Suite.LINEITEM) || suites.contains(Suite.VIEWS)
                            ? "TPC-H lineitem at scale " + factor
                            : "Generated rows");
            if (suites.contains(Suite.LINEITEM)) {
                Path source = Table.LINEITEM.generate(peers.spark(), factor, cache);
                for (LineItems.Order order : orders) {
                    new LineItemBenchmark(peers, source, order, report).run();
                }
            }
            if (suites.contains(Suite.EVENTS)) {
                new EventsBenchmark(peers, cache).run(rows, runs, report);
            }
            if (suites.contains(Suite.ANSI)) {
                new AnsiBenchmark(peers, cache, report).run(scaleOf(Workload.TPCDS), runs);
            }
            if (suites.contains(Suite.FILES)) {
                for (FileLoadBenchmark.Format format : formats) {
                    new FileLoadBenchmark(peers, format, report).run(cache, size);
                }
            }
            if (suites.contains(Suite.WRITES)) {
                report.add(SmallWriteBenchmark.run(peers));
            }
            if (suites.contains(Suite.CHANGES)) {
                new ChangeStreamBenchmark(peers, rows, report).run();
            }
            if (suites.contains(Suite.MASKS)) {
                new RowChangeBenchmark(peers, rows, report).run();
            }
            if (suites.contains(Suite.KAFKA)) {
                new KafkaBenchmark(peers, messages, report).run();
            }
            if (suites.contains(Suite.VIEWS)) {
                new ViewBenchmark(peers, cache, report).run(factor);
            }
            if (suites.contains(Suite.AGEING)) {
                new AgeingBenchmark(peers, inserts, report).run();
            }
            if (suites.contains(Suite.LINEITEM)) {
                report.note(LoadMemory.measure(Table.LINEITEM.filesIn(cache, factor), home, orders.get(0)));
            }
            report.finish();
        } finally {
            FileTrees.delete(home);
        }
    }
}
